-- The less common forms of queries: grouping sets, time windows, generators, set operations, recursion, frames, pivots, pipes, views and variables.

-- setup
CREATE TEMP VIEW emp AS SELECT * FROM VALUES (1, 'Ana', 10, 300, DATE '2020-01-05'), (2, 'Bo', 10, NULL, DATE '2021-03-01'), (3, 'Cy', 20, 500, NULL),
  (4, 'Di', NULL, 300, DATE '2020-01-07'), (5, 'Ed', 20, 100, DATE '2022-12-31') AS t(id, name, dept, pay, hired);
CREATE TEMP VIEW dept AS SELECT * FROM VALUES (10, 'ops', array('a', 'b'), named_struct('city', 'Oslo', 'zip', 1), map('k', 1)),
  (20, 'dev', array(), NULL, map('k', 2, 'j', 3)), (30, 'art', NULL, named_struct('city', 'Rome', 'zip', 3), NULL) AS t(dept, label, tags, site, m);

-- case: cluster-by
SELECT id FROM emp CLUSTER BY id;
-- schema: struct<id:int>
-- row: [1]
-- row: [2]
-- row: [3]
-- row: [4]
-- row: [5]

-- case: cte-in-subquery
SELECT id FROM emp e WHERE id IN (WITH x AS (SELECT e.id AS k WHERE e.id > 3) SELECT k FROM x);
-- schema: struct<id:int>
-- row: [4]
-- row: [5]

-- case: cte-unused-is-checked
WITH x AS (SELECT nope) SELECT 1;
-- error: UNRESOLVED_COLUMN

-- case: cte-forward-reference
WITH a AS (SELECT * FROM b), b AS (SELECT 1) SELECT * FROM a;
-- error: TABLE_OR_VIEW_NOT_FOUND

-- case: cte-column-count
WITH x(a) AS (SELECT 1, 2) SELECT * FROM x;
-- error: ASSIGNMENT_ARITY_MISMATCH

-- case: cte-duplicate-columns
WITH x(a, a) AS (SELECT 1, 2) SELECT * FROM x;
-- schema: struct<a:int,a:int>
-- row: [1, 2]

-- case: cte-in-view
CREATE TEMP VIEW v AS SELECT count(*) AS n FROM emp;
WITH emp AS (SELECT 1) SELECT * FROM v;
-- schema: struct<n:bigint>
-- row: [5]

-- case: cte-inner-wins
WITH t AS (SELECT 1 AS c) SELECT * FROM (WITH t AS (SELECT c + 1 AS c FROM t) SELECT * FROM t);
-- schema: struct<c:int>
-- row: [2]

-- case: except-widens
SELECT id, name FROM emp EXCEPT SELECT 1.0, 'Ana';
-- schema: struct<id:decimal(11,1),name:string>
-- row: [2.0, "Bo"]
-- row: [3.0, "Cy"]
-- row: [4.0, "Di"]
-- row: [5.0, "Ed"]

-- case: generator-then-window
SELECT explode(array(1, 2)) AS e, count(*) OVER () AS n;
-- schema: struct<e:int,n:bigint>
-- row: [1, 2]
-- row: [2, 2]

-- case: generator-alias-read-later
SELECT explode(tags) AS t, upper(t) AS u FROM dept;
-- schema: struct<t:string,u:string>
-- row: ["a", "A"]
-- row: ["b", "B"]

-- case: generator-with-distinct
SELECT DISTINCT explode(array(dept, 10)) AS d FROM emp;
-- schema: struct<d:int>
-- row: [10]
-- row: [20]
-- row: [null]

-- case: generator-with-group
SELECT dept, explode(collect_list(id)) AS id FROM emp GROUP BY dept;
-- schema: struct<dept:int,id:int>
-- row: [10, 1]
-- row: [10, 2]
-- row: [20, 3]
-- row: [20, 5]
-- row: [null, 4]

-- case: generator-with-star
SELECT *, inline(array(struct(1 AS a, 'x' AS b))) FROM emp WHERE id = 1;
-- schema: struct<id:int,name:string,dept:int,pay:int,hired:date,a:int,b:string>
-- row: [1, "Ana", 10, 300, "2020-01-05", 1, "x"]

-- case: generator-in-expression
SELECT explode(tags) || 'x' FROM dept;
-- error: UNSUPPORTED_GENERATOR

-- case: generator-cast
SELECT cast(explode(array(1, 2)) AS string) AS s;
-- error: UNSUPPORTED_GENERATOR

-- case: generator-in-where
SELECT 1 FROM dept WHERE explode(tags) = 'a';
-- error: UNSUPPORTED_GENERATOR

-- case: generator-unknown
SELECT 1 FROM dept LATERAL VIEW nope(tags) x AS t;
-- error: ROUTINE_NOT_FOUND

-- case: generator-aliases
SELECT posexplode(tags) AS t FROM dept;
-- error: UDTF_ALIAS_NUMBER_MISMATCH

-- case: generator-two-then-alias
SELECT posexplode(tags), explode(m) AS (k, v), pos + v AS s FROM dept;
-- schema: struct<pos:int,col:string,k:string,v:int,s:int>
-- row: [0, "a", "k", 1, 1]
-- row: [1, "b", "k", 1, 2]

-- case: generator-reads-generator
SELECT explode(array(tags)) AS a, explode(a) AS b FROM dept;
-- schema: struct<a:array<string>,b:string>
-- row: [["a","b"], "a"]
-- row: [["a","b"], "b"]

-- case: generator-same-name-as-column
SELECT explode(tags) AS tags FROM dept ORDER BY tags DESC;
-- schema: struct<tags:string>
-- row: ["b"]
-- row: ["a"]

-- case: generator-alias-and-column
SELECT explode(tags) AS tags, size(tags) AS n FROM dept;
-- schema: struct<tags:string,n:int>
-- row: ["a", 2]
-- row: ["b", 2]

-- case: generator-where-on-alias
SELECT explode(tags) AS t FROM dept WHERE t = 'a';
-- error: UNRESOLVED_COLUMN

-- case: generator-group-by-all
SELECT explode(tags) AS t, count(*) AS n FROM dept GROUP BY ALL;
-- schema: struct<t:string,n:bigint>
-- row: ["a", 1]
-- row: ["b", 1]

-- case: generator-in-aggregate
SELECT count(explode(tags)) FROM dept;
-- error: UNSUPPORTED_GENERATOR

-- case: generator-ordinal
SELECT dept, explode(tags) FROM dept ORDER BY 2 DESC;
-- schema: struct<dept:int,col:string>
-- row: [10, "b"]
-- row: [10, "a"]

-- case: generator-stack-aggregates
SELECT stack(2, 'min', min(pay), 'max', max(pay)) AS (stat, pay) FROM emp;
-- schema: struct<stat:string,pay:int>
-- row: ["min", 100]
-- row: ["max", 500]

-- case: generator-json-tuple-names
SELECT json_tuple('{"a":1}', 'a', 'b') AS (a, b), json_tuple('{"c":2}', 'c');
-- schema: struct<a:string,b:string,c0:string>
-- row: ["1", null, "2"]

-- case: generator-null-array
SELECT explode(array()), inline_outer(array(cast(NULL AS struct<a: int>)));
-- schema: struct<col:void,a:int>

-- case: generator-stack-decimals
SELECT stack(2, 1.5, 10.25);
-- error: DATATYPE_MISMATCH

-- case: generator-stack-one-arg
SELECT stack(1);
-- error: WRONG_NUM_ARGS

-- case: intersect-binds-tighter
SELECT 1 AS a UNION SELECT 2 INTERSECT SELECT 3;
-- schema: struct<a:int>
-- row: [1]

-- case: lateral-left-of-outer-column
SELECT d.dept, x.dept AS again FROM dept d LEFT JOIN LATERAL (SELECT d.dept WHERE d.dept > 10) x;
-- schema: struct<dept:int,again:int>
-- row: [10, null]
-- row: [20, 20]
-- row: [30, 30]

-- case: lateral-left-generator
SELECT dept, t FROM dept LEFT JOIN LATERAL explode(tags) x(t) ON t = 'b';
-- schema: struct<dept:int,t:string>
-- row: [10, "b"]
-- row: [20, null]
-- row: [30, null]

-- case: lateral-left-generator-plain
SELECT dept, t FROM dept LEFT JOIN LATERAL explode(tags) x(t);
-- schema: struct<dept:int,t:string>
-- row: [10, "a"]
-- row: [10, "b"]

-- case: lateral-star
SELECT x.* FROM dept d, LATERAL (SELECT d.*) x WHERE d.dept = 10;
-- schema: struct<dept:int,label:string,tags:array<string>,site:struct<city:string,zip:int>,m:map<string,int>>
-- row: [10, "ops", ["a","b"], {"city":"Oslo","zip":1}, {"k":1}]

-- case: lateral-union
SELECT id, v FROM emp, LATERAL (SELECT id AS v UNION ALL SELECT pay) WHERE id < 3;
-- schema: struct<id:int,v:int>
-- row: [1, 1]
-- row: [2, 2]
-- row: [1, 300]
-- row: [2, null]

-- case: lateral-left-on-true
SELECT dept, t FROM dept LEFT JOIN LATERAL explode(tags) x(t) ON true;
-- schema: struct<dept:int,t:string>
-- row: [10, "b"]
-- row: [10, "a"]
-- row: [20, null]
-- row: [30, null]

-- case: lateral-star-alone
SELECT * FROM emp, LATERAL (SELECT *) WHERE id = 1;
-- schema: struct<id:int,name:string,dept:int,pay:int,hired:date>
-- row: [1, "Ana", 10, 300, "2020-01-05"]

-- case: lateral-struct-star
SELECT x.* FROM dept, LATERAL (SELECT site.*) x;
-- schema: struct<city:string,zip:int>
-- row: ["Oslo", 1]
-- row: [null, null]
-- row: ["Rome", 3]

-- case: lateral-nested
SELECT id, b FROM emp, LATERAL (SELECT * FROM (SELECT id + 1 AS a), LATERAL (SELECT a + 1 AS b));
-- schema: struct<id:int,b:int>
-- row: [1, 3]
-- row: [2, 4]
-- row: [3, 5]
-- row: [4, 6]
-- row: [5, 7]

-- case: lateral-first
SELECT * FROM LATERAL explode(array(1, 2));
-- schema: struct<col:int>
-- row: [1]
-- row: [2]

-- case: lateral-aggregate-of-outer
SELECT * FROM emp, LATERAL (SELECT max(pay));
-- error: UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY

-- case: lateral-view-after-join
SELECT e.id, t FROM dept d JOIN emp e USING (dept) LATERAL VIEW explode(d.tags) x AS t WHERE e.dept = d.dept;
-- schema: struct<id:int,t:string>
-- row: [1, "a"]
-- row: [1, "b"]
-- row: [2, "a"]
-- row: [2, "b"]

-- case: lateral-view-shadows
SELECT label FROM dept LATERAL VIEW explode(tags) x AS label;
-- error: AMBIGUOUS_REFERENCE

-- case: lateral-view-without-table
SELECT t FROM dept LATERAL VIEW explode(tags) AS t;
-- schema: struct<t:string>
-- row: ["a"]
-- row: ["b"]

-- case: lateral-view-inline
SELECT x.* FROM dept LATERAL VIEW OUTER inline(array(site)) x;
-- schema: struct<city:string,zip:int>
-- row: ["Oslo", 1]
-- row: [null, null]
-- row: ["Rome", 3]

-- case: limit-expression
SELECT id FROM emp ORDER BY id LIMIT 1 + 1;
-- schema: struct<id:int>
-- row: [1]
-- row: [2]

-- case: limit-function
SELECT id FROM emp ORDER BY id LIMIT length('ab');
-- schema: struct<id:int>
-- row: [1]
-- row: [2]

-- case: pipe-set-drop-extend
FROM emp |> SET pay = pay + 1, pay = pay * 2 |> EXTEND pay + id AS z, z + 1 AS y |> DROP hired, name |> WHERE id < 3;
-- schema: struct<id:int,dept:int,pay:int,z:int,y:int>
-- row: [1, 10, 602, 603, 604]
-- row: [2, 10, null, null, null]

-- case: pipe-dropped-by-qualifier
FROM emp e |> DROP pay |> WHERE e.pay = 500;
-- error: UNRESOLVED_COLUMN

-- case: pipe-set-by-qualifier
FROM emp e |> SET pay = 0 |> SELECT e.pay, pay;
-- error: UNRESOLVED_COLUMN

-- case: pipe-join-using
FROM emp e |> LEFT JOIN dept d USING (dept) |> SELECT e.id, d.dept, dept |> ORDER BY id |> LIMIT 2;
-- schema: struct<id:int,dept:int,dept:int>
-- row: [1, 10, 10]
-- row: [2, 10, 10]

-- case: pipe-aggregate-ordinal
FROM emp |> AGGREGATE count(*), max(pay) + 1 AS m GROUP BY 3, id % 2;
-- schema: struct<dept:int,(id % 2):int,count(1):bigint,m:int>
-- row: [10, 1, 1, 301]
-- row: [10, 0, 1, null]
-- row: [20, 1, 2, 501]
-- row: [null, 0, 1, 301]

-- case: pipe-aggregate-only-keys
FROM emp |> AGGREGATE GROUP BY dept AS d;
-- schema: struct<d:int>
-- row: [10]
-- row: [20]
-- row: [null]

-- case: pipe-select-window
FROM emp |> SELECT id, sum(id) OVER w AS s WINDOW w AS (ORDER BY id) |> WHERE s > 3 |> UNION ALL (SELECT 0, 0);
-- schema: struct<id:int,s:bigint>
-- row: [3, 6]
-- row: [4, 10]
-- row: [5, 15]
-- row: [0, 0]

-- case: pipe-pivot
FROM emp |> SELECT dept, pay |> PIVOT (sum(pay) FOR dept IN (10, 20));
-- schema: struct<10:bigint,20:bigint>
-- row: [300, 600]

-- case: pipe-select-distinct
TABLE emp |> SELECT DISTINCT pay |> ORDER BY pay DESC |> LIMIT 1 OFFSET 1;
-- schema: struct<pay:int>
-- row: [300]

-- case: pipe-where-after-aggregate
FROM emp |> AGGREGATE sum(pay) AS s GROUP BY dept |> WHERE s > 300 |> ORDER BY dept;
-- schema: struct<dept:int,s:bigint>
-- row: [20, 600]

-- case: pipe-aggregate-rollup
FROM emp |> AGGREGATE sum(pay) AS s GROUP BY ROLLUP (dept);
-- error: UNSUPPORTED_FEATURE

-- case: pipe-aggregate-alias-shadows
FROM emp |> AGGREGATE sum(pay) AS pay GROUP BY pay div 200 AS band, dept + 1 AS dept;
-- schema: struct<band:bigint,dept:int,pay:bigint>
-- row: [1, 11, 300]
-- row: [null, 11, null]
-- row: [2, 21, 500]
-- row: [1, null, 300]
-- row: [0, 21, 100]

-- case: pipe-aggregate-reads-key-alias
FROM emp |> AGGREGATE sum(pay) + band AS s GROUP BY pay div 200 AS band;
-- schema: struct<band:bigint,s:bigint>
-- row: [1, 601]
-- row: [null, null]
-- row: [2, 502]
-- row: [0, 100]

-- case: pipe-extend-window-generator
FROM dept |> EXTEND explode(tags) AS t |> EXTEND row_number() OVER (ORDER BY t) AS r |> SELECT dept, t, r;
-- schema: struct<dept:int,t:string,r:int>
-- row: [10, "a", 1]
-- row: [10, "b", 2]

-- case: pipe-select-keeps-qualifier
FROM emp e |> SELECT id, pay |> WHERE e.id = 1;
-- schema: struct<id:int,pay:int>
-- row: [1, 300]

-- case: pipe-order-after-limit
FROM emp e |> LIMIT 5 |> ORDER BY e.id DESC |> SELECT e.name;
-- schema: struct<name:string>
-- row: ["Ed"]
-- row: ["Di"]
-- row: ["Cy"]
-- row: ["Bo"]
-- row: ["Ana"]

-- case: pipe-drop-field
FROM dept |> DROP site.zip, tags, m;
-- schema: struct<dept:int,label:string,site:struct<city:string>>
-- row: [10, "ops", {"city":"Oslo"}]
-- row: [20, "dev", {"city":null}]
-- row: [30, "art", {"city":"Rome"}]

-- case: pipe-in-subquery
SELECT id FROM emp e WHERE EXISTS (FROM dept d |> WHERE d.dept = e.dept |> EXTEND e.id + 1 AS z);
-- schema: struct<id:int>
-- row: [1]
-- row: [2]
-- row: [3]
-- row: [5]

-- case: pipe-values
VALUES (1, 2) t(a, b) |> SET a = b, b = a |> AS z |> SELECT z.*;
-- schema: struct<a:int,b:int>
-- row: [2, 2]

-- case: pivot-unnamed-aggregates
SELECT * FROM (SELECT dept, pay FROM emp) PIVOT (count(*), sum(pay) + 1, coalesce(max(pay), 0) FOR dept IN (10, 30, 10 + 10));
-- schema: struct<10_count(1):bigint,10_(sum(pay) + 1):bigint,10_coalesce(max(pay), 0):int,30_count(1):bigint,30_(sum(pay) + 1):bigint,30_coalesce(max(pay), 0):int,20_count(1):bigint,20_(sum(pay) + 1):bigint,20_coalesce(max(pay), 0):int>
-- row: [2, 301, 300, null, null, null, 2, 601, 500]

-- case: pivot-with-text-cell
SELECT * FROM (SELECT dept, name FROM emp) PIVOT (count(name) AS n, min(name) AS who FOR dept IN (10, 30));
-- schema: struct<10_n:bigint,10_who:string,30_n:bigint,30_who:string>
-- row: [2, "Ana", 0, null]

-- case: pivot-of-timestamps
SELECT * FROM (SELECT cast(hired AS timestamp) AS at FROM emp) PIVOT (count(*) FOR at IN (TIMESTAMP '2020-01-05 00:00:00'));
-- schema: struct<2020-01-05 00:00:00:bigint>
-- row: [1]

-- case: pivot-array-value
SELECT * FROM (SELECT tags, dept FROM dept) PIVOT (max(dept) FOR tags IN (array('a', 'b')));
-- schema: struct<[a, b]:int>
-- row: [10]

-- case: pivot-struct-value
SELECT * FROM (SELECT site, dept FROM dept) PIVOT (max(dept) FOR site IN (('Oslo', 1)));
-- schema: struct<{Oslo, 1}:int>
-- row: [10]

-- case: pivot-then-unpivot
SELECT * FROM (SELECT dept, pay FROM emp) PIVOT (sum(pay) FOR dept IN (10 AS a, 20 AS b)) UNPIVOT (pay FOR dept IN (a, b));
-- schema: struct<dept:string,pay:bigint>
-- row: ["a", 300]
-- row: ["b", 600]

-- case: pivot-same-column
SELECT * FROM (SELECT dept FROM emp) PIVOT (count(dept) FOR dept IN (10, 20));
-- schema: struct<10:bigint,20:bigint>
-- row: [2, 2]

-- case: pivot-after-join
SELECT * FROM (SELECT dept, pay FROM emp) e JOIN (SELECT dept, label FROM dept) d USING (dept) PIVOT (sum(pay) FOR label IN ('ops', 'dev'));
-- schema: struct<dept:int,ops:bigint,dev:bigint>
-- row: [10, 300, null]
-- row: [20, null, 600]

-- case: pivot-first-text
SELECT * FROM (SELECT dept, name FROM emp WHERE id IN (1, 3)) PIVOT (first(name) FOR dept IN (10, 20));
-- schema: struct<10:string,20:string>
-- row: ["Ana", "Cy"]

-- case: pivot-coalesce-inside
SELECT * FROM (SELECT dept, name FROM emp) PIVOT (count(*) AS n, min(coalesce(name, '')) AS m FOR dept IN (10, 30));
-- schema: struct<10_n:bigint,10_m:string,30_n:bigint,30_m:string>
-- row: [2, "Ana", 0, null]

-- case: pivot-with-map-key
SELECT * FROM (SELECT m, dept FROM dept) PIVOT (count(*) FOR dept IN (10));
-- schema: struct<m:map<string,int>,10:bigint>
-- row: [{"k":1}, 1]
-- row: [{"j":3,"k":2}, null]
-- row: [null, null]

-- case: recursive-with-limit
WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT * FROM r LIMIT 3;
-- schema: struct<n:int>
-- row: [1]
-- row: [2]
-- row: [3]

-- case: recursive-too-deep
WITH RECURSIVE r(n) MAX RECURSION LEVEL 3 AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 9) SELECT * FROM r;
-- error: RECURSION_LEVEL_LIMIT_EXCEEDED

-- case: recursive-values
WITH RECURSIVE r(a, b) AS (VALUES (0, 1) UNION ALL SELECT b, a + b FROM r WHERE b < 9) SELECT a FROM r ORDER BY a;
-- schema: struct<a:int>
-- row: [0]
-- row: [1]
-- row: [1]
-- row: [2]
-- row: [3]
-- row: [5]
-- row: [8]

-- case: recursive-in-parentheses
WITH RECURSIVE r(n) AS ((SELECT 1) UNION ALL (WITH s AS (SELECT n + 1 AS n FROM r) SELECT n FROM s WHERE n < 3)) SELECT * FROM r;
-- schema: struct<n:int>
-- row: [1]
-- row: [2]

-- case: recursive-not-really
WITH RECURSIVE r AS (SELECT 1 AS n UNION SELECT 1) SELECT * FROM r;
-- schema: struct<n:int>
-- row: [1]

-- case: recursive-null-seed
WITH RECURSIVE r(n, p) AS (SELECT 1, NULL UNION ALL SELECT n + 1, n FROM r WHERE n < 3) SELECT * FROM r;
-- error: CANNOT_MERGE_INCOMPATIBLE_DATA_TYPE

-- case: recursive-decimal
WITH RECURSIVE r(n) AS (SELECT 1.5 UNION ALL SELECT n + 1 FROM r WHERE n < 3) SELECT * FROM r;
-- error: CANNOT_MERGE_INCOMPATIBLE_DATA_TYPE

-- case: recursive-two-anchors
WITH RECURSIVE r(n) AS (SELECT 1 UNION SELECT 2 UNION ALL SELECT n + 2 FROM r WHERE n < 3) SELECT * FROM r;
-- schema: struct<n:int>
-- row: [1]
-- row: [2]
-- row: [3]
-- row: [4]

-- case: recursive-two-steps
WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 3 UNION ALL SELECT n + 5 FROM r WHERE n < 2) SELECT * FROM r;
-- error: INVALID_RECURSIVE_CTE

-- case: recursive-in-subquery
WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT id FROM emp WHERE id IN (SELECT n + 1 FROM r)) SELECT * FROM r;
-- schema: struct<n:int>
-- row: [1]
-- row: [2]
-- row: [3]
-- row: [4]
-- row: [5]

-- case: recursive-array-path
WITH RECURSIVE r AS (SELECT 1 AS n, array(1) AS path UNION ALL SELECT n + 1, concat(path, array(n + 1)) FROM r WHERE n < 3) SELECT * FROM r;
-- schema: struct<n:int,path:array<int>>
-- row: [1, [1]]
-- row: [2, [1,2]]
-- row: [3, [1,2,3]]

-- case: recursive-string-int
WITH RECURSIVE r(n) AS (SELECT '1' UNION ALL SELECT 2 FROM r WHERE n = '1') SELECT * FROM r;
-- error: CANNOT_MERGE_INCOMPATIBLE_DATA_TYPE

-- case: recursive-names-the-view
WITH RECURSIVE emp AS (SELECT * FROM emp) SELECT 1 FROM emp;
-- error: INVALID_RECURSIVE_CTE

-- case: recursive-grouped-step
WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT DISTINCT n + 1 FROM r, emp WHERE n < 3) SELECT * FROM r;
-- schema: struct<n:int>
-- row: [1]
-- row: [2]
-- row: [3]

-- case: recursive-step-aggregates-other
WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r JOIN (SELECT max(id) AS top FROM emp) ON n < top) SELECT sum(n) AS s FROM r;
-- schema: struct<s:bigint>
-- row: [15]

-- case: rollup-makes-keys-null
SELECT id % 2 AS odd, coalesce(name, 'all') AS who, id % 2 + 1 AS more, CASE name WHEN 'Bo' THEN 1 ELSE 0 END AS bo, name IS NULL AS total, count(*) AS n FROM emp WHERE id < 3 GROUP BY ROLLUP (id % 2, name);
-- schema: struct<odd:int,who:string,more:int,bo:int,total:boolean,n:bigint>
-- row: [1, "Ana", 2, 0, false, 1]
-- row: [1, "all", 2, 0, true, 1]
-- row: [null, "all", null, 0, true, 2]
-- row: [0, "Bo", 1, 1, false, 1]
-- row: [0, "all", 1, 0, true, 1]

-- case: rollup-by-alias-and-ordinal
SELECT dept AS d, pay AS p, grouping(dept) AS g, count(*) AS n FROM emp GROUP BY ROLLUP (d, 2);
-- schema: struct<d:int,p:int,g:tinyint,n:bigint>
-- row: [10, 300, 0, 1]
-- row: [10, null, 0, 2]
-- row: [null, null, 1, 5]
-- row: [10, null, 0, 1]
-- row: [20, 500, 0, 1]
-- row: [20, null, 0, 2]
-- row: [null, 300, 0, 1]
-- row: [null, null, 0, 1]
-- row: [20, 100, 0, 1]

-- case: rollup-of-constant
SELECT 'x' AS k, count(*) AS n FROM emp GROUP BY ROLLUP (k);
-- schema: struct<k:string,n:bigint>
-- row: ["x", 5]
-- row: [null, 5]

-- case: rollup-with-window
SELECT dept, sum(pay) AS s, rank() OVER (PARTITION BY grouping(dept) ORDER BY sum(pay) DESC) AS r FROM emp GROUP BY ROLLUP (dept);
-- schema: struct<dept:int,s:bigint,r:int>
-- row: [20, 600, 1]
-- row: [10, 300, 2]
-- row: [null, 300, 2]
-- row: [null, 1200, 1]

-- case: sample-whole
SELECT count(*) AS n FROM emp TABLESAMPLE (100 PERCENT), dept TABLESAMPLE (2 ROWS);
-- schema: struct<n:bigint>
-- row: [10]

-- case: select-no-columns-distinct
SELECT count(*) AS n FROM (SELECT DISTINCT * EXCEPT (id) FROM (SELECT id FROM emp));
-- schema: struct<n:bigint>
-- row: [1]

-- case: session-window
SELECT dept IS NULL AS loose, session_window.start, session_window.end, count(*) AS n FROM emp GROUP BY dept IS NULL, session_window(hired, '421 days');
-- schema: struct<loose:boolean,start:timestamp,end:timestamp,n:bigint>
-- row: [false, "2020-01-05T00:00:00.000000Z", "2022-04-26T00:00:00.000000Z", 2]
-- row: [false, "2022-12-31T00:00:00.000000Z", "2024-02-25T00:00:00.000000Z", 1]
-- row: [true, "2020-01-07T00:00:00.000000Z", "2021-03-03T00:00:00.000000Z", 1]

-- case: sort-by-ordinal
SELECT id FROM emp DISTRIBUTE BY 1 SORT BY 1 DESC;
-- schema: struct<id:int>
-- row: [5]
-- row: [4]
-- row: [3]
-- row: [2]
-- row: [1]

-- case: table-function-alias-only
SELECT t.col, t.* FROM explode(array(1)) t;
-- schema: struct<col:int,col:int>
-- row: [1, 1]

-- case: table-function-range-alias
SELECT r.n FROM range(1, 4, 1, 2) r(n);
-- schema: struct<n:bigint>
-- row: [1]
-- row: [2]
-- row: [3]

-- case: time-window-slides
SELECT window.start, window.end, count(*) AS n FROM emp WHERE id IN (1, 3, 4) GROUP BY window(hired, '3 days', '2 days', '1 hour');
-- schema: struct<start:timestamp,end:timestamp,n:bigint>
-- row: ["2020-01-03T01:00:00.000000Z", "2020-01-06T01:00:00.000000Z", 1]
-- row: ["2020-01-05T01:00:00.000000Z", "2020-01-08T01:00:00.000000Z", 1]

-- case: time-window-in-select
SELECT id, window(cast(hired AS timestamp_ntz), '1 week') FROM emp;
-- schema: struct<id:int,window:struct<start:timestamp_ntz,end:timestamp_ntz>>
-- row: [1, {"start":"2020-01-02T00:00:00.000000","end":"2020-01-09T00:00:00.000000"}]
-- row: [2, {"start":"2021-02-25T00:00:00.000000","end":"2021-03-04T00:00:00.000000"}]
-- row: [4, {"start":"2020-01-02T00:00:00.000000","end":"2020-01-09T00:00:00.000000"}]
-- row: [5, {"start":"2022-12-29T00:00:00.000000","end":"2023-01-05T00:00:00.000000"}]

-- case: time-window-aliased
SELECT window(hired, '365 days').start AS s, count(*) AS n FROM emp GROUP BY window(hired, '365 days') ORDER BY s;
-- schema: struct<s:timestamp,n:bigint>
-- row: ["2019-12-20T00:00:00.000000Z", 2]
-- row: ["2020-12-19T00:00:00.000000Z", 1]
-- row: ["2022-12-19T00:00:00.000000Z", 1]

-- case: union-mixed-chain
SELECT 1 AS a UNION SELECT 1 UNION ALL SELECT 1 UNION ALL SELECT 2.5 EXCEPT ALL SELECT 1;
-- schema: struct<a:decimal(11,1)>
-- row: [1.0]
-- row: [2.5]

-- case: union-string-and-int
SELECT 1 AS a UNION ALL SELECT '2';
-- schema: struct<a:bigint>
-- row: [1]
-- row: [2]

-- case: union-maps
SELECT m FROM dept UNION SELECT m FROM dept;
-- error: UNSUPPORTED_FEATURE

-- case: union-ordered-by-expression
SELECT id FROM emp UNION SELECT dept FROM dept ORDER BY -id LIMIT 2;
-- schema: struct<id:int>
-- row: [30]
-- row: [20]

-- case: union-null-columns
SELECT NULL AS a, array() AS b, map() AS c UNION ALL SELECT 1, array('x'), map(1, 2);
-- schema: struct<a:int,b:array<string>,c:map<int,int>>
-- row: [null, [], {}]
-- row: [1, ["x"], {"1":2}]

-- case: union-variant
SELECT parse_json('1') AS v UNION ALL SELECT NULL;
-- schema: struct<v:variant>
-- row: [1]
-- row: [null]

-- case: union-date-string
SELECT DATE '2020-01-01' AS a UNION SELECT '2020-1-1';
-- schema: struct<a:date>
-- row: ["2020-01-01"]

-- case: union-boolean-int
SELECT true UNION ALL SELECT 1;
-- error: INCOMPATIBLE_COLUMN_TYPE

-- case: union-struct-widen
SELECT named_struct('a', 1) AS s UNION ALL SELECT named_struct('A', 2.5);
-- schema: struct<s:struct<a:decimal(11,1)>>
-- row: [{"a":1.0}]
-- row: [{"a":2.5}]

-- case: union-same-column-twice
SELECT id, id FROM emp WHERE id = 1 UNION SELECT 1, 2;
-- schema: struct<id:int,id:int>
-- row: [1, 1]
-- row: [1, 2]

-- case: union-ordered-by-source
SELECT id AS a FROM emp UNION ALL SELECT dept FROM dept ORDER BY id;
-- error: UNRESOLVED_COLUMN

-- case: unpivot-null-type
SELECT * FROM (SELECT NULL AS a, 1 AS b) UNPIVOT INCLUDE NULLS (v FOR k IN (a, b));
-- schema: struct<k:string,v:int>
-- row: ["a", null]
-- row: ["b", 1]

-- case: unpivot-case
SELECT * FROM (SELECT 1 AS Jan) UNPIVOT (v FOR k IN (JAN));
-- schema: struct<k:string,v:int>
-- row: ["JAN", 1]

-- case: values-with-aliases
SELECT * FROM VALUES (1 AS a, 2 AS b), (3, 4);
-- schema: struct<col1:int,col2:int>
-- row: [1, 2]
-- row: [3, 4]

-- case: values-of-structs
SELECT * FROM VALUES named_struct('a', 1, 'b', 2), named_struct('a', 3, 'b', 4);
-- schema: struct<col1:struct<a:int,b:int>>
-- row: [{"a":1,"b":2}]
-- row: [{"a":3,"b":4}]

-- case: values-alias-count
SELECT * FROM VALUES (1, 2) AS t(a);
-- error: INVALID_INLINE_TABLE

-- case: values-date-and-string
SELECT * FROM VALUES (DATE '2020-01-01'), ('2020-01-02');
-- error: INVALID_INLINE_TABLE

-- case: variable-declared
DECLARE OR REPLACE least_pay INT DEFAULT 200;
SET VAR least_pay = least_pay + 101;
SELECT id, least_pay FROM emp WHERE pay > session.least_pay;
-- schema: struct<id:int,least_pay:int>
-- row: [3, 301]

-- case: variable-from-query
DECLARE OR REPLACE lo INT;
DECLARE OR REPLACE hi INT;
SET VAR (lo, hi) = (SELECT min(pay), max(pay) FROM emp);
SET VAR lo = lo + (SELECT count(*) FROM emp);
SELECT lo, hi;
-- schema: struct<lo:int,hi:int>
-- row: [105, 500]

-- case: variable-behind-column
DECLARE OR REPLACE id = 9;
SELECT id, session.id AS v FROM emp WHERE id = 1;
-- schema: struct<id:int,v:int>
-- row: [1, 9]

-- case: variable-as-limit
DECLARE OR REPLACE n = 2;
SELECT id FROM emp ORDER BY id LIMIT n;
-- schema: struct<id:int>
-- row: [1]
-- row: [2]

-- case: view-outer-stack
SELECT dept, a FROM dept LATERAL VIEW OUTER stack(2, dept, NULL) x AS a;
-- schema: struct<dept:int,a:int>
-- row: [10, 10]
-- row: [10, null]
-- row: [20, 20]
-- row: [20, null]
-- row: [30, 30]
-- row: [30, null]

-- case: view-follows-replacement
CREATE TEMP VIEW v1 AS SELECT 1 AS a;
CREATE TEMP VIEW v2(b) AS SELECT * FROM v1;
CREATE OR REPLACE TEMP VIEW v1 AS SELECT 0 AS z, 2Y AS a;
SELECT * FROM v2;
-- schema: struct<b:int>
-- row: [2]

-- case: view-reads-itself
CREATE TEMP VIEW v1 AS SELECT 1 AS a;
CREATE OR REPLACE TEMP VIEW v1 AS SELECT a + 1 AS a FROM v1;
SELECT * FROM v1;
-- error: RECURSIVE_VIEW

-- case: view-with-automatic-names
CREATE TEMP VIEW v1 AS SELECT dept, count(*) FROM emp GROUP BY dept;
SELECT `count(1)` FROM v1;
-- schema: struct<count(1):bigint>
-- row: [2]
-- row: [2]
-- row: [1]

-- case: view-global
CREATE OR REPLACE GLOBAL TEMP VIEW g AS SELECT 1 AS a;
SELECT g.a, global_temp.g.a, global_temp.g.* FROM global_temp.g;
-- schema: struct<a:int,a:int,a:int>
-- row: [1, 1, 1]

-- case: window-in-window
SELECT id, sum(row_number() OVER (ORDER BY id)) OVER (ORDER BY id) AS s FROM emp;
-- schema: struct<id:int,s:bigint>
-- row: [1, 1]
-- row: [2, 3]
-- row: [3, 6]
-- row: [4, 10]
-- row: [5, 15]

-- case: window-alias-read-later
SELECT id, lag(pay) OVER (ORDER BY id) AS before, pay - before AS change FROM emp;
-- schema: struct<id:int,before:int,change:int>
-- row: [1, null, null]
-- row: [2, 300, null]
-- row: [3, null, null]
-- row: [4, 500, -200]
-- row: [5, 300, -200]

-- case: window-of-lateral-alias
SELECT id + 1 AS z, rank() OVER (ORDER BY z) AS r FROM emp;
-- error: UNSUPPORTED_FEATURE

-- case: window-names-another
SELECT id, sum(id) OVER b AS s FROM emp WINDOW a AS (ORDER BY id), b AS a;
-- schema: struct<id:int,s:bigint>
-- row: [1, 1]
-- row: [2, 3]
-- row: [3, 6]
-- row: [4, 10]
-- row: [5, 15]

-- case: window-decimal-range
SELECT x, count(*) OVER (ORDER BY x RANGE BETWEEN 0.5 PRECEDING AND 1 FOLLOWING) AS n FROM VALUES (9.9), (9.5), (8.0) t(x);
-- schema: struct<x:decimal(2,1),n:bigint>
-- row: [8.0, 1]
-- row: [9.5, 2]
-- row: [9.9, 2]

-- case: window-current-range-unordered
SELECT count(*) OVER (RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS n FROM emp;
-- error: DATATYPE_MISMATCH

-- case: window-rows-unordered
SELECT count(*) OVER (PARTITION BY id ROWS 1 PRECEDING) AS n FROM emp;
-- schema: struct<n:bigint>
-- row: [1]
-- row: [1]
-- row: [1]
-- row: [1]
-- row: [1]

-- case: window-median-ordered
SELECT median(pay) OVER (ORDER BY id) AS n FROM emp;
-- error: INVALID_WINDOW_SPEC_FOR_AGGREGATION_FUNC

-- case: window-percentile-ordered
SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY pay) OVER (ORDER BY id) AS n FROM emp;
-- error: INVALID_WINDOW_SPEC_FOR_AGGREGATION_FUNC

-- case: window-listagg-ordered
SELECT listagg(name) WITHIN GROUP (ORDER BY name DESC) OVER (ORDER BY id) AS n FROM emp;
-- error: INVALID_WINDOW_SPEC_FOR_AGGREGATION_FUNC

-- case: window-lag-default-types
SELECT lag(id, 1, 1.5) OVER (ORDER BY id) AS a, lag(id, 1, '7') OVER (ORDER BY id) AS b, lead(name, 1, 0) OVER (ORDER BY id) AS c FROM emp;
-- schema: struct<a:int,b:int,c:string>
-- row: [1, 7, "Bo"]
-- row: [1, 1, "Cy"]
-- row: [2, 2, "Di"]
-- row: [3, 3, "Ed"]
-- row: [4, 4, "0"]

-- case: window-without-group-key
SELECT dept, sum(pay) OVER () FROM emp GROUP BY dept;
-- error: MISSING_AGGREGATION

-- case: window-with-global-aggregate
SELECT sum(pay) AS s, count(*) OVER () AS n FROM emp;
-- schema: struct<s:bigint,n:bigint>
-- row: [1200, 1]

-- case: window-string-range
SELECT count(*) OVER (ORDER BY name RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING) AS n FROM emp;
-- schema: struct<n:bigint>
-- row: [5]
-- row: [4]
-- row: [3]
-- row: [2]
-- row: [1]

-- case: window-unbounded-range-unordered
SELECT count(*) OVER (RANGE BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) AS n FROM emp;
-- schema: struct<n:bigint>
-- row: [5]
-- row: [5]
-- row: [5]
-- row: [5]
-- row: [5]

-- case: window-rank-own-frame
SELECT row_number() OVER (ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS n FROM emp;
-- schema: struct<n:int>
-- row: [1]
-- row: [2]
-- row: [3]
-- row: [4]
-- row: [5]

-- case: window-order-constant
SELECT row_number() OVER (ORDER BY (SELECT NULL)) > 0 AS a, row_number() OVER (PARTITION BY 1 ORDER BY NULL) > 0 AS b FROM emp;
-- schema: struct<a:boolean,b:boolean>
-- row: [true, true]
-- row: [true, true]
-- row: [true, true]
-- row: [true, true]
-- row: [true, true]

-- case: window-nth-unordered
SELECT nth_value(id, 1) OVER (PARTITION BY id) AS n FROM emp;
-- error: WINDOW_FUNCTION_FRAME_NOT_ORDERED

-- case: window-range-int-max
SELECT sum(id) OVER (ORDER BY id RANGE BETWEEN CURRENT ROW AND 2147483647 FOLLOWING) AS n FROM emp;
-- error: ARITHMETIC_OVERFLOW

-- case: window-range-timestamp-int
SELECT count(*) OVER (ORDER BY timestamp(hired) RANGE 5 PRECEDING) AS n FROM emp;
-- error: DATATYPE_MISMATCH

-- case: window-range-date-hours
SELECT count(*) OVER (ORDER BY hired RANGE INTERVAL 48 HOURS PRECEDING) AS n FROM emp;
-- error: DATATYPE_MISMATCH

-- case: window-range-date-months
SELECT id, count(*) OVER (ORDER BY hired RANGE INTERVAL 14 MONTHS PRECEDING) AS n FROM emp;
-- schema: struct<id:int,n:bigint>
-- row: [3, 1]
-- row: [1, 1]
-- row: [4, 2]
-- row: [2, 3]
-- row: [5, 1]

-- case: window-range-double
SELECT id, count(*) OVER (ORDER BY pay / 100 DESC RANGE BETWEEN 2 PRECEDING AND 0.5 FOLLOWING) AS n FROM emp;
-- schema: struct<id:int,n:bigint>
-- row: [3, 1]
-- row: [1, 3]
-- row: [4, 3]
-- row: [5, 3]
-- row: [2, 1]

-- case: window-ntile-zero
SELECT ntile(0) OVER (ORDER BY id) FROM emp;
-- error: DATATYPE_MISMATCH

-- case: window-duplicate-name
SELECT sum(id) OVER w FROM emp WINDOW w AS (), w AS ();
-- error: INVALID_SQL_SYNTAX

-- case: window-name-in-qualify
SELECT id FROM emp WINDOW w AS (PARTITION BY dept ORDER BY id) QUALIFY row_number() OVER w = 1;
-- schema: struct<id:int>
-- row: [4]
-- row: [1]
-- row: [3]

-- case: clock-is-a-constant
DECLARE OR REPLACE today = current_date;
SELECT max(datediff(current_date, today)) AS days, count(*) AS n FROM VALUES (now()), (current_date) GROUP BY col1 <= now();
-- schema: struct<days:int,n:bigint>
-- row: [0, 2]

-- case: words-for-moments
SET TIME ZONE 'Asia/Tokyo';
SELECT DATE 'today' = current_date() AS a, TIMESTAMP 'Yesterday' = CAST(current_date() - 1 AS TIMESTAMP) AS b,
  datediff(CAST(' tomorrow ' AS DATE), DATE 'now') AS c, try_cast('now' AS TIMESTAMP) > TIMESTAMP '2020-01-01' AS d,
  CAST('epoch' AS TIMESTAMP) AS e, TIMESTAMP_NTZ 'epoch' AS f, DATE 'epoch';
-- schema: struct<a:boolean,b:boolean,c:int,d:boolean,e:timestamp,f:timestamp_ntz,DATE '1970-01-01':date>
-- row: [true, true, 1, true, "1970-01-01T09:00:00.000000+09:00", "1970-01-01T00:00:00.000000", "1970-01-01"]

-- case: names-of-casts-to-nested-types-and-of-rewritten-calls
SELECT CAST(array(1) AS ARRAY<STRING>), try_cast(NULL AS MAP<INT, INT>), reduce(array(1), 0, (a, b) -> a + b),
  to_char(DATE '2020-01-01', 'y'), 0.00000001, 1.50;
-- schema: struct<array(1):array<string>,NULL:map<int,int>,reduce(array(1), 0, lambdafunction((namedlambdavariable() + namedlambdavariable()), namedlambdavariable(), namedlambdavariable()), lambdafunction(namedlambdavariable(), namedlambdavariable())):int,date_format(DATE '2020-01-01', y):string,1E-8:decimal(8,8),1.50:decimal(3,2)>
-- row: [["1"], null, 1, "2020", 1E-8, 1.50]

-- case: functions-of-strings-are-constants
SELECT named_struct(upper('a'), 1, trim(replace(' b-c ', '-', '_')), 2) AS s, from_json('{"a": 1}', lower('A INT')) AS j,
  round(1.2345, length('ab')) AS r;
-- schema: struct<s:struct<A:int,b_c:int>,j:struct<a:int>,r:decimal(4,2)>
-- row: [{"A":1,"b_c":2}, {"a":1}, 1.23]

-- setup

-- case: computed-constant-arguments
SELECT id, round(1.23456 * id, abs(-2)) a, round(id / 3, CASE WHEN 1 IN (2, 1) AND NOT 2 < 1 THEN 1 ELSE 1 / 0 END::int) b, lag(id, greatest(1, 2)) OVER (ORDER BY id) c, ntile(int(sqrt(4))) OVER (ORDER BY id) d, bround(id * 1.255, coalesce(NULL, size(array(1, 2)))) e, from_json('{"a":1}', concat_ws(' ', 'a', substr('xint', 2))) f, named_struct(lower(translate('A-B', '-', '_')), id) g, date_part(initcap('year'), DATE '2020-01-01') h, to_number('12', repeat('9', 1 + 2)) i, array(abs(-1), pow(2, 3), year(DATE '2020-01-01'), hash('a', 1), mod(5, 3)) k FROM range(3) ORDER BY id LIMIT abs(-3);
-- schema: struct<id:bigint,a:decimal(25,2),b:double,c:bigint,d:int,e:decimal(25,2),f:struct<a:int>,g:struct<a_b:bigint>,h:int,i:decimal(3,0),k:array<double>>
-- row: [0, 0.00, 0.0, null, 1, 0.00, {"a":1}, {"a_b":0}, 2020, 12, [1.0,8.0,2020.0,5.32252686E8,2.0]]
-- row: [1, 1.23, 0.3, null, 1, 1.26, {"a":1}, {"a_b":1}, 2020, 12, [1.0,8.0,2020.0,5.32252686E8,2.0]]
-- row: [2, 2.47, 0.7, 0, 2, 2.51, {"a":1}, {"a_b":2}, 2020, 12, [1.0,8.0,2020.0,5.32252686E8,2.0]]

-- case: random-constant-argument
SELECT round(1.5, int(rand()));
-- error: DATATYPE_MISMATCH

-- case: named-moments-in-calls
SELECT to_date('epoch') a, date('epoch') b, to_timestamp(' Epoch') c, timestamp('epoch') d, to_timestamp_ntz('epoch') e, try_to_timestamp('epoch') f, date_add('epoch', 1) g, DATE '2020-01-01' < 'today' h, datediff('tomorrow', 'yesterday') i, try_cast('epoch' AS date) j, cast('epoch' AS timestamp) k;
-- schema: struct<a:date,b:date,c:timestamp,d:timestamp,e:timestamp_ntz,f:timestamp,g:date,h:boolean,i:int,j:date,k:timestamp>
-- row: ["1970-01-01", "1970-01-01", "1970-01-01T00:00:00.000000Z", "1970-01-01T00:00:00.000000Z", "1970-01-01T00:00:00.000000", "1970-01-01T00:00:00.000000Z", "1970-01-02", true, 2, "1970-01-01", "1970-01-01T00:00:00.000000Z"]

-- case: bare-expression-as-lambda
SELECT transform(array(1, 2), 5) a, filter(array(1), id > 0) b, aggregate(array(1), 0, 3) c, zip_with(array(1), array(2), id) d, transform_values(map(1, 2), NULL) e, transform(array(1), x -> transform(array(2), x)) f FROM range(2);
-- schema: struct<a:array<int>,b:array<int>,c:int,d:array<bigint>,e:map<int,void>,f:array<array<int>>>
-- row: [[5,5], [], 3, [0], {"1":null}, [[1]]]
-- row: [[5,5], [1], 3, [1], {"1":null}, [[1]]]

-- case: identifier-clause-in-aliases
WITH IDENTIFIER('w') (IDENTIFIER('n')) AS (SELECT 1) SELECT n AS IDENTIFIER('a'), IDENTIFIER('t.id'), id AS identifier('`b c`') FROM range(1) AS IDENTIFIER('t'), IDENTIFIER('w');
-- schema: struct<a:int,id:bigint,b c:bigint>
-- row: [1, 0, 0]

-- case: group-by-empty-parentheses
SELECT count(*) FROM range(3) GROUP BY ();
-- error: PARSE_SYNTAX_ERROR

-- case: parse-json-of-a-number
SELECT parse_json(1);
-- error: DATATYPE_MISMATCH

-- setup
-- case: asof-join-is-refused
SELECT * FROM range(2) a LEFT ASOF JOIN range(2) b MATCH_CONDITION (a.id >= b.id);
-- error: UNSUPPORTED_FEATURE

-- case: bin-by-is-refused
SELECT * FROM (SELECT TIMESTAMP '2031-01-01' a, TIMESTAMP '2031-01-02' b, 6D v)
BIN BY (RANGE a TO b BIN WIDTH INTERVAL '8' HOUR DISTRIBUTE UNIFORM (v));
-- error: UNSUPPORTED_FEATURE

-- case: block-sample-is-refused
SELECT * FROM (SELECT 1 AS id) TABLESAMPLE SYSTEM (50 PERCENT);
-- error: UNSUPPORTED_FEATURE

-- case: bernoulli-sample-and-its-words-as-names
SELECT bin.id AS asof, transform(array(id), system -> system + 1) AS transform FROM (SELECT 1 AS id) TABLESAMPLE BERNOULLI (100 PERCENT) bin;
-- schema: struct<asof:int,transform:array<int>>
-- row: [1, [2]]

-- case: pipe-select-groups
FROM range(5) |> SELECT id % 2 AS odd, sum(id) AS total GROUP BY ROLLUP(id % 2) |> WHERE total > 4;
-- schema: struct<odd:bigint,total:bigint>
-- row: [0, 6]
-- row: [null, 10]

-- case: pipe-aggregate-refuses-all
FROM range(5) |> AGGREGATE count(*) GROUP BY ALL;
-- error: UNSUPPORTED_FEATURE

-- case: identifier-of-variables
CREATE TEMP VIEW sales_2031 AS SELECT 4 AS net, 5 AS gross;
DECLARE yr = '2031';
DECLARE measure = 'net';
SET VAR measure = 'gr' || 'oss';
SELECT IDENTIFIER(measure), IDENTIFIER(concat('s.', 'net')) + 1 FROM IDENTIFIER('sales_' || session.yr) s;
-- schema: struct<gross:int,(net + 1):int>
-- row: [5, 5]

-- case: set-does-not-change-a-variable
DECLARE level = 1;
SET level = 2;
SELECT level;
-- error: UNSUPPORTED_FEATURE

-- case: view-follows-a-replaced-function
CREATE TEMP FUNCTION fee(x INT) RETURN x + 1;
CREATE TEMP VIEW fees AS SELECT fee(10) AS due;
CREATE OR REPLACE TEMP FUNCTION fee(x INT) RETURN x + 2;
SELECT * FROM fees;
-- schema: struct<due:int>
-- row: [12]

-- case: built-in-function-comes-first
CREATE TEMP FUNCTION mask(x STRING) RETURN '***';
SELECT mask('Ab') AS plain, session.mask('Ab') AS own;
-- schema: struct<plain:string,own:string>
-- row: ["Xx", "***"]

-- case: window-of-windows-in-the-select-list
SELECT window(window, '1 day').start AS day, sum(n) AS n
FROM (SELECT window, count(*) AS n FROM (SELECT timestamp_seconds(id * 30000) AS at FROM range(5)) GROUP BY window(at, '1 hour'))
GROUP BY window(window, '1 day');
-- schema: struct<day:timestamp,n:bigint>
-- row: ["1970-01-01T00:00:00.000000Z", 3]
-- row: ["1970-01-02T00:00:00.000000Z", 2]
