-- Rows of more than 32 columns, which generated code passes on as one list.

-- setup
-- file: a.csv
-- | 2,s2,2.5,2024-01-02,2.25,,2,2,2.5,2024-02-02 03:04:05,2,2,,2.5,2024-01-02,2.25,true,2,2,,2024-02-02 03:04:05,2,2,s2,2.5,2024-01-02,,true,2,2,2.5,2024-02-02 03:04:05,2,
-- | 1,s1,1.5,2024-01-01,1.25,false,,1,1.5,2024-02-01 03:04:05,1,1,s1,,2024-01-01,1.25,false,1,1,1.5,,1,1,s1,1.5,2024-01-01,1.25,,1,1,1.5,2024-02-01 03:04:05,1,1
-- file: b.jsonl
-- | {"c0": 2, "c1": "two", "c33": 7}
-- | {"c0": 3, "c2": 0.5}
CREATE TEMP VIEW a (c0 INT, c1 STRING, c2 DOUBLE, c3 DATE, c4 DECIMAL(5,2), c5 BOOLEAN, c6 BIGINT, c7 TINYINT, c8 FLOAT, c9 TIMESTAMP, c10 SMALLINT, c11 INT, c12 STRING, c13 DOUBLE, c14 DATE, c15 DECIMAL(5,2), c16 BOOLEAN, c17 BIGINT, c18 TINYINT, c19 FLOAT, c20 TIMESTAMP, c21 SMALLINT, c22 INT, c23 STRING, c24 DOUBLE, c25 DATE, c26 DECIMAL(5,2), c27 BOOLEAN, c28 BIGINT, c29 TINYINT, c30 FLOAT, c31 TIMESTAMP, c32 SMALLINT, c33 INT) USING csv OPTIONS (path 'a.csv');
CREATE TEMP VIEW b (c0 INT, c1 STRING, c2 DOUBLE, c3 DATE, c4 DECIMAL(5,2), c5 BOOLEAN, c6 BIGINT, c7 TINYINT, c8 FLOAT, c9 TIMESTAMP, c10 SMALLINT, c11 INT, c12 STRING, c13 DOUBLE, c14 DATE, c15 DECIMAL(5,2), c16 BOOLEAN, c17 BIGINT, c18 TINYINT, c19 FLOAT, c20 TIMESTAMP, c21 SMALLINT, c22 INT, c23 STRING, c24 DOUBLE, c25 DATE, c26 DECIMAL(5,2), c27 BOOLEAN, c28 BIGINT, c29 TINYINT, c30 FLOAT, c31 TIMESTAMP, c32 SMALLINT, c33 INT) USING json OPTIONS (path 'b.jsonl');

-- case: some-left-out-and-one-added
SELECT * EXCEPT (c5, c6), c0 + 1 AS next, c1 AS again FROM a ORDER BY c0;
-- schema: struct<c0:int,c1:string,c2:double,c3:date,c4:decimal(5,2),c7:tinyint,c8:float,c9:timestamp,c10:smallint,c11:int,c12:string,c13:double,c14:date,c15:decimal(5,2),c16:boolean,c17:bigint,c18:tinyint,c19:float,c20:timestamp,c21:smallint,c22:int,c23:string,c24:double,c25:date,c26:decimal(5,2),c27:boolean,c28:bigint,c29:tinyint,c30:float,c31:timestamp,c32:smallint,c33:int,next:int,again:string>
-- row: [1, "s1", 1.5, "2024-01-01", 1.25, 1, 1.5, "2024-02-01T03:04:05.000000Z", 1, 1, "s1", null, "2024-01-01", 1.25, false, 1, 1, 1.5, null, 1, 1, "s1", 1.5, "2024-01-01", 1.25, null, 1, 1, 1.5, "2024-02-01T03:04:05.000000Z", 1, 1, 2, "s1"]
-- row: [2, "s2", 2.5, "2024-01-02", 2.25, 2, 2.5, "2024-02-02T03:04:05.000000Z", 2, 2, null, 2.5, "2024-01-02", 2.25, true, 2, 2, null, "2024-02-02T03:04:05.000000Z", 2, 2, "s2", 2.5, "2024-01-02", null, true, 2, 2, 2.5, "2024-02-02T03:04:05.000000Z", 2, null, 3, "s2"]

-- case: union
SELECT * FROM a UNION ALL SELECT * FROM b ORDER BY c0, c1;
-- schema: struct<c0:int,c1:string,c2:double,c3:date,c4:decimal(5,2),c5:boolean,c6:bigint,c7:tinyint,c8:float,c9:timestamp,c10:smallint,c11:int,c12:string,c13:double,c14:date,c15:decimal(5,2),c16:boolean,c17:bigint,c18:tinyint,c19:float,c20:timestamp,c21:smallint,c22:int,c23:string,c24:double,c25:date,c26:decimal(5,2),c27:boolean,c28:bigint,c29:tinyint,c30:float,c31:timestamp,c32:smallint,c33:int>
-- row: [1, "s1", 1.5, "2024-01-01", 1.25, false, null, 1, 1.5, "2024-02-01T03:04:05.000000Z", 1, 1, "s1", null, "2024-01-01", 1.25, false, 1, 1, 1.5, null, 1, 1, "s1", 1.5, "2024-01-01", 1.25, null, 1, 1, 1.5, "2024-02-01T03:04:05.000000Z", 1, 1]
-- row: [2, "s2", 2.5, "2024-01-02", 2.25, null, 2, 2, 2.5, "2024-02-02T03:04:05.000000Z", 2, 2, null, 2.5, "2024-01-02", 2.25, true, 2, 2, null, "2024-02-02T03:04:05.000000Z", 2, 2, "s2", 2.5, "2024-01-02", null, true, 2, 2, 2.5, "2024-02-02T03:04:05.000000Z", 2, null]
-- row: [2, "two", null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, 7]
-- row: [3, null, 0.5, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null]

-- case: full-join
SELECT * FROM a FULL JOIN b USING (c0) ORDER BY c0;
-- schema: struct<c0:int,c1:string,c2:double,c3:date,c4:decimal(5,2),c5:boolean,c6:bigint,c7:tinyint,c8:float,c9:timestamp,c10:smallint,c11:int,c12:string,c13:double,c14:date,c15:decimal(5,2),c16:boolean,c17:bigint,c18:tinyint,c19:float,c20:timestamp,c21:smallint,c22:int,c23:string,c24:double,c25:date,c26:decimal(5,2),c27:boolean,c28:bigint,c29:tinyint,c30:float,c31:timestamp,c32:smallint,c33:int,c1:string,c2:double,c3:date,c4:decimal(5,2),c5:boolean,c6:bigint,c7:tinyint,c8:float,c9:timestamp,c10:smallint,c11:int,c12:string,c13:double,c14:date,c15:decimal(5,2),c16:boolean,c17:bigint,c18:tinyint,c19:float,c20:timestamp,c21:smallint,c22:int,c23:string,c24:double,c25:date,c26:decimal(5,2),c27:boolean,c28:bigint,c29:tinyint,c30:float,c31:timestamp,c32:smallint,c33:int>
-- row: [1, "s1", 1.5, "2024-01-01", 1.25, false, null, 1, 1.5, "2024-02-01T03:04:05.000000Z", 1, 1, "s1", null, "2024-01-01", 1.25, false, 1, 1, 1.5, null, 1, 1, "s1", 1.5, "2024-01-01", 1.25, null, 1, 1, 1.5, "2024-02-01T03:04:05.000000Z", 1, 1, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null]
-- row: [2, "s2", 2.5, "2024-01-02", 2.25, null, 2, 2, 2.5, "2024-02-02T03:04:05.000000Z", 2, 2, null, 2.5, "2024-01-02", 2.25, true, 2, 2, null, "2024-02-02T03:04:05.000000Z", 2, 2, "s2", 2.5, "2024-01-02", null, true, 2, 2, 2.5, "2024-02-02T03:04:05.000000Z", 2, null, "two", null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, 7]
-- row: [3, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, 0.5, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null]

-- case: right-join
SELECT a.* FROM a RIGHT JOIN b ON a.c0 = b.c0 ORDER BY b.c0;
-- schema: struct<c0:int,c1:string,c2:double,c3:date,c4:decimal(5,2),c5:boolean,c6:bigint,c7:tinyint,c8:float,c9:timestamp,c10:smallint,c11:int,c12:string,c13:double,c14:date,c15:decimal(5,2),c16:boolean,c17:bigint,c18:tinyint,c19:float,c20:timestamp,c21:smallint,c22:int,c23:string,c24:double,c25:date,c26:decimal(5,2),c27:boolean,c28:bigint,c29:tinyint,c30:float,c31:timestamp,c32:smallint,c33:int>
-- row: [2, "s2", 2.5, "2024-01-02", 2.25, null, 2, 2, 2.5, "2024-02-02T03:04:05.000000Z", 2, 2, null, 2.5, "2024-01-02", 2.25, true, 2, 2, null, "2024-02-02T03:04:05.000000Z", 2, 2, "s2", 2.5, "2024-01-02", null, true, 2, 2, 2.5, "2024-02-02T03:04:05.000000Z", 2, null]
-- row: [null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null]

-- case: left-join
SELECT a.* FROM a LEFT JOIN b ON a.c0 = b.c0 ORDER BY a.c0;
-- schema: struct<c0:int,c1:string,c2:double,c3:date,c4:decimal(5,2),c5:boolean,c6:bigint,c7:tinyint,c8:float,c9:timestamp,c10:smallint,c11:int,c12:string,c13:double,c14:date,c15:decimal(5,2),c16:boolean,c17:bigint,c18:tinyint,c19:float,c20:timestamp,c21:smallint,c22:int,c23:string,c24:double,c25:date,c26:decimal(5,2),c27:boolean,c28:bigint,c29:tinyint,c30:float,c31:timestamp,c32:smallint,c33:int>
-- row: [1, "s1", 1.5, "2024-01-01", 1.25, false, null, 1, 1.5, "2024-02-01T03:04:05.000000Z", 1, 1, "s1", null, "2024-01-01", 1.25, false, 1, 1, 1.5, null, 1, 1, "s1", 1.5, "2024-01-01", 1.25, null, 1, 1, 1.5, "2024-02-01T03:04:05.000000Z", 1, 1]
-- row: [2, "s2", 2.5, "2024-01-02", 2.25, null, 2, 2, 2.5, "2024-02-02T03:04:05.000000Z", 2, 2, null, 2.5, "2024-01-02", 2.25, true, 2, 2, null, "2024-02-02T03:04:05.000000Z", 2, 2, "s2", 2.5, "2024-01-02", null, true, 2, 2, 2.5, "2024-02-02T03:04:05.000000Z", 2, null]

-- case: window
SELECT *, lag(c1) OVER (ORDER BY c0) AS before FROM a ORDER BY c0;
-- schema: struct<c0:int,c1:string,c2:double,c3:date,c4:decimal(5,2),c5:boolean,c6:bigint,c7:tinyint,c8:float,c9:timestamp,c10:smallint,c11:int,c12:string,c13:double,c14:date,c15:decimal(5,2),c16:boolean,c17:bigint,c18:tinyint,c19:float,c20:timestamp,c21:smallint,c22:int,c23:string,c24:double,c25:date,c26:decimal(5,2),c27:boolean,c28:bigint,c29:tinyint,c30:float,c31:timestamp,c32:smallint,c33:int,before:string>
-- row: [1, "s1", 1.5, "2024-01-01", 1.25, false, null, 1, 1.5, "2024-02-01T03:04:05.000000Z", 1, 1, "s1", null, "2024-01-01", 1.25, false, 1, 1, 1.5, null, 1, 1, "s1", 1.5, "2024-01-01", 1.25, null, 1, 1, 1.5, "2024-02-01T03:04:05.000000Z", 1, 1, null]
-- row: [2, "s2", 2.5, "2024-01-02", 2.25, null, 2, 2, 2.5, "2024-02-02T03:04:05.000000Z", 2, 2, null, 2.5, "2024-01-02", 2.25, true, 2, 2, null, "2024-02-02T03:04:05.000000Z", 2, 2, "s2", 2.5, "2024-01-02", null, true, 2, 2, 2.5, "2024-02-02T03:04:05.000000Z", 2, null, "s1"]

-- case: distinct
SELECT DISTINCT * FROM b ORDER BY c0;
-- schema: struct<c0:int,c1:string,c2:double,c3:date,c4:decimal(5,2),c5:boolean,c6:bigint,c7:tinyint,c8:float,c9:timestamp,c10:smallint,c11:int,c12:string,c13:double,c14:date,c15:decimal(5,2),c16:boolean,c17:bigint,c18:tinyint,c19:float,c20:timestamp,c21:smallint,c22:int,c23:string,c24:double,c25:date,c26:decimal(5,2),c27:boolean,c28:bigint,c29:tinyint,c30:float,c31:timestamp,c32:smallint,c33:int>
-- row: [2, "two", null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, 7]
-- row: [3, null, 0.5, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null, null]

-- case: explode
SELECT * FROM a LATERAL VIEW OUTER explode(array(c0, c11)) t AS item WHERE c0 = 1;
-- schema: struct<c0:int,c1:string,c2:double,c3:date,c4:decimal(5,2),c5:boolean,c6:bigint,c7:tinyint,c8:float,c9:timestamp,c10:smallint,c11:int,c12:string,c13:double,c14:date,c15:decimal(5,2),c16:boolean,c17:bigint,c18:tinyint,c19:float,c20:timestamp,c21:smallint,c22:int,c23:string,c24:double,c25:date,c26:decimal(5,2),c27:boolean,c28:bigint,c29:tinyint,c30:float,c31:timestamp,c32:smallint,c33:int,item:int>
-- row: [1, "s1", 1.5, "2024-01-01", 1.25, false, null, 1, 1.5, "2024-02-01T03:04:05.000000Z", 1, 1, "s1", null, "2024-01-01", 1.25, false, 1, 1, 1.5, null, 1, 1, "s1", 1.5, "2024-01-01", 1.25, null, 1, 1, 1.5, "2024-02-01T03:04:05.000000Z", 1, 1, 1]
-- row: [1, "s1", 1.5, "2024-01-01", 1.25, false, null, 1, 1.5, "2024-02-01T03:04:05.000000Z", 1, 1, "s1", null, "2024-01-01", 1.25, false, 1, 1, 1.5, null, 1, 1, "s1", 1.5, "2024-01-01", 1.25, null, 1, 1, 1.5, "2024-02-01T03:04:05.000000Z", 1, 1, 1]
