CREATE TEMP VIEW events USING json OPTIONS (path :input, singleVariantColumn 'e', mode 'DROPMALFORMED');
SELECT e:did::string AS did, count(*) AS posts
FROM events WHERE e:commit.collection::string = 'app.bsky.feed.post'
GROUP BY ALL ORDER BY posts DESC LIMIT 3;
-- param: input=../data/events.jsonl
