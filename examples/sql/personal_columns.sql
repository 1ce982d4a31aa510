-- Name the columns to hide, and not the many to keep. `SELECT * EXCEPT (email, phone)` says the same.
CREATE TEMP VIEW viewers AS SELECT * FROM read_files('../data/viewers.csv');
SELECT all_columns_except('viewers', 'email', 'phone') FROM viewers;
