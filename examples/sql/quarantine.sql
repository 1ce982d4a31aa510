-- The corrupt-record column holds the text of each malformed record, so that a query can set those apart. The option
-- badRecordsPath 'rejects' would write them to files in that folder instead, each with its line and its reason.
CREATE TEMP VIEW harvest (fruit STRING, crates INT, picked DATE, _corrupt_record STRING)
USING csv OPTIONS (path '../data/harvest.csv', header 'true');
SELECT _corrupt_record AS rejected FROM harvest WHERE _corrupt_record IS NOT NULL;
