SELECT id FROM range(3)
WHERE (id > 1;
