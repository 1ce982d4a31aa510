CREATE TEMP VIEW events USING json OPTIONS (path 'firehose.jsonl', singleVariantColumn 'e');
SELECT e:commit.collection::string AS event, count(*) AS n FROM events GROUP BY 1 ORDER BY n DESC, event
