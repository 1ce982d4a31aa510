-- Two records of this file are malformed. PERMISSIVE keeps them with nulls, and DROPMALFORMED leaves them out. Both
-- report them. With mode => 'FAILFAST' the run stops at line 3.
CREATE MACRO harvest(how) AS TABLE
  SELECT how AS mode, count(*) AS records, sum(crates) AS crates
  FROM read_files('../data/harvest.csv', schema => 'fruit STRING, crates INT, picked DATE', mode => how);
SELECT * FROM harvest('PERMISSIVE') UNION ALL SELECT * FROM harvest('DROPMALFORMED');
