CREATE TEMP VIEW harvest (fruit STRING, crates INT, picked DATE) USING csv OPTIONS (path '../examples/data/harvest.csv', header 'true');
SELECT a.fruit, (SELECT count(*) FROM harvest b WHERE b.crates > a.crates) AS ahead FROM harvest a;
