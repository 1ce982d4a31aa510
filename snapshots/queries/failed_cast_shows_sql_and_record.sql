CREATE TEMP VIEW harvest USING csv OPTIONS (path '../examples/data/harvest.csv', header 'true');
SELECT sum(crates::double) FROM harvest;
