CREATE TEMP VIEW harvest (fruit STRING, crates INT, picked DATE) USING csv OPTIONS (path '../examples/data/harvest.csv', header 'true', mdoe 'FAILFAST');
SELECT * FROM harvest;
