SELECT count(*) AS n FROM range(10) AS small, range(30000) AS large, range(3000) AS medium
WHERE small.id = medium.id % 10 AND medium.id = large.id % 3000;
