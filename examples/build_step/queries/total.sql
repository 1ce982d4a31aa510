SELECT count(*) AS records, or_zero(sum(crates)) AS crates, max(picked) AS last_picked
FROM read_files(:path, schema => 'fruit STRING, crates INT, picked DATE', mode => 'DROPMALFORMED');
