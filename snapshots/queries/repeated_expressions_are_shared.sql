SELECT id * 7 + 1 AS a, (id * 7 + 1) % 2 AS b, if(id > 0, 6 div id, 0) + if(id > 1, 6 div id, 0) AS guarded
FROM range(3) WHERE id * 7 + 1 > 0;
