CREATE TEMP VIEW harvest (fruit STRING, crates INT, picked DATE) USING csv OPTIONS (path '../examples/data/harvest.csv', header 'true', mode 'DROPMALFORMED');
SELECT fruit FROM harvest ORDER BY crates DESC LIMIT 1;
