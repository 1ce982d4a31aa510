SELECT id, id NOT IN (SELECT * FROM VALUES (1L), (NULL)) AS absent FROM range(2) AS own
WHERE EXISTS (SELECT 1 FROM range(5) AS other WHERE other.id = own.id + 3);
