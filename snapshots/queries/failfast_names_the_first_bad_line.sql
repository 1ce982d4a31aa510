CREATE TEMP VIEW harvest (fruit STRING, crates INT, picked DATE) USING csv OPTIONS (path '../examples/data/harvest.csv', header 'true', mode 'FAILFAST');
SELECT count(*) FROM harvest;
