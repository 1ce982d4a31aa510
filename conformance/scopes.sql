-- What a name means in each clause, and the names that columns get: aliases, ordinals, qualifiers, stars and outer columns.

-- setup
CREATE TEMP VIEW emp AS SELECT * FROM VALUES (1, 'Ana', 10, 300, DATE '2020-01-05'), (2, 'Bo', 10, NULL, DATE '2021-03-01'), (3, 'Cy', 20, 500, NULL),
  (4, 'Di', NULL, 300, DATE '2020-01-07'), (5, 'Ed', 20, 100, DATE '2022-12-31') AS t(id, name, dept, pay, hired);
CREATE TEMP VIEW dept AS SELECT * FROM VALUES (10, 'ops', array('a', 'b'), named_struct('city', 'Oslo', 'zip', 1), map('k', 1)),
  (20, 'dev', array(), NULL, map('k', 2, 'j', 3)), (30, 'art', NULL, named_struct('city', 'Rome', 'zip', 3), NULL) AS t(dept, label, tags, site, m);

-- case: aggregate-filter-subquery
SELECT count(*) FILTER (WHERE dept IN (SELECT dept FROM dept WHERE label = 'ops')) AS n FROM emp;
-- schema: struct<n:bigint>
-- row: [2]

-- case: aggregate-in-lambda
SELECT transform(array(1, 2), x -> x + sum(pay)) AS a FROM emp;
-- schema: struct<a:array<bigint>>
-- row: [[1201,1202]]

-- case: aggregate-count-nothing
SELECT count() FROM emp;
-- error: WRONG_NUM_ARGS

-- case: aggregate-sum-star
SELECT sum(*) FROM (SELECT id FROM emp);
-- schema: struct<sum(id):bigint>
-- row: [15]

-- case: aggregate-no-from
SELECT count(*), sum(1), max(NULL), count(NULL) WHERE false;
-- schema: struct<count(1):bigint,sum(1):bigint,max(NULL):void,count(NULL):bigint>
-- row: [0, null, null, 0]

-- case: aggregate-listagg-distinct-cast
SELECT listagg(DISTINCT pay, ',') WITHIN GROUP (ORDER BY pay) AS l FROM emp;
-- schema: struct<l:string>
-- row: ["100,300,500"]

-- case: aggregate-parameter-like
SELECT percentile(pay, 1 / 2) AS p, percentile_approx(pay, array(0.25, 0.5 + 0.25)) AS q FROM emp;
-- schema: struct<p:double,q:array<int>>
-- row: [300.0, [100,300]]

-- case: alias-hides-the-name
SELECT emp.id FROM emp e;
-- error: UNRESOLVED_COLUMN

-- case: alias-chain
SELECT id + 1 AS a, a * 2 AS b, struct(a, b) AS s, s.b + a AS c, transform(array(1), x -> x + c) AS d FROM emp WHERE id = 1;
-- schema: struct<a:int,b:int,s:struct<a:int,b:int>,c:int,d:array<int>>
-- row: [2, 4, {"a":2,"b":4}, 6, [7]]

-- case: alias-before-outer
SELECT (SELECT y FROM (SELECT 7 AS pay, pay + 1 AS y)) AS z FROM emp WHERE id = 1;
-- schema: struct<z:int>
-- row: [8]

-- case: alias-of-field-read-later
SELECT site.zip, zip + 1 AS z FROM dept;
-- schema: struct<zip:int,z:int>
-- row: [1, 2]
-- row: [null, null]
-- row: [3, 4]

-- case: alias-of-path-read-later
SELECT parse_json('{"a":1}'):a, a::int AS z;
-- schema: struct<a:variant,z:int>
-- row: [1, 1]

-- case: alias-of-bare-function
SELECT 1 AS current_date, current_date IS NOT NULL AS b;
-- schema: struct<current_date:int,b:boolean>
-- row: [1, true]

-- case: alias-in-aggregate
SELECT pay + 1 AS p, sum(p) FROM emp GROUP BY pay;
-- error: UNSUPPORTED_FEATURE

-- case: alias-in-window-partition
SELECT dept AS d, count(*) OVER (PARTITION BY d) AS n FROM emp;
-- error: UNSUPPORTED_FEATURE

-- case: alias-in-window-of-grouped
SELECT dept, sum(pay) AS s, rank() OVER (ORDER BY s) AS r FROM emp GROUP BY dept;
-- error: UNSUPPORTED_FEATURE

-- case: aliased-join
SELECT j.id, j.label FROM (emp JOIN dept USING (dept)) AS j;
-- schema: struct<id:int,label:string>
-- row: [2, "ops"]
-- row: [1, "ops"]
-- row: [5, "dev"]
-- row: [3, "dev"]

-- case: comma-then-join
SELECT count(*) AS n FROM emp a, dept d JOIN emp b ON a.id = b.id;
-- schema: struct<n:bigint>
-- row: [15]

-- case: distinct-with-limit-offset
SELECT DISTINCT pay FROM emp ORDER BY 1 LIMIT 2 OFFSET 1;
-- schema: struct<pay:int>
-- row: [100]
-- row: [300]

-- case: distinct-count-order
SELECT DISTINCT dept, count(*) OVER (PARTITION BY dept) AS n FROM emp ORDER BY n DESC, emp.dept;
-- schema: struct<dept:int,n:bigint>
-- row: [10, 2]
-- row: [20, 2]
-- row: [null, 1]

-- case: distinct-ordered-by-source
SELECT DISTINCT dept AS d FROM emp ORDER BY dept;
-- error: UNRESOLVED_COLUMN

-- case: distinct-ordered-by-expression
SELECT DISTINCT dept FROM emp ORDER BY -dept;
-- schema: struct<dept:int>
-- row: [null]
-- row: [20]
-- row: [10]

-- case: distinct-with-group-order
SELECT DISTINCT dept FROM emp GROUP BY dept, pay ORDER BY pay;
-- error: UNRESOLVED_COLUMN

-- case: duplicate-columns-in-subquery
SELECT * FROM (SELECT id, id, pay AS id FROM emp WHERE id = 1);
-- schema: struct<id:int,id:int,id:int>
-- row: [1, 1, 300]

-- case: group-by-alias-in-expression
SELECT pay div 200 AS b, count(*) AS n FROM emp GROUP BY b, b + 1;
-- schema: struct<b:bigint,n:bigint>
-- row: [1, 2]
-- row: [null, 1]
-- row: [2, 1]
-- row: [0, 1]

-- case: group-by-case
SELECT CASE dept + 1 WHEN 11 THEN 'a' ELSE 'b' END AS k, nullif(pay + 1, 301) AS p, count(*) AS n FROM emp GROUP BY CASE dept + 1 WHEN 11 THEN 'a' ELSE 'b' END, nullif(pay + 1, 301);
-- schema: struct<k:string,p:int,n:bigint>
-- row: ["a", null, 2]
-- row: ["b", 501, 1]
-- row: ["b", null, 1]
-- row: ["b", 101, 1]

-- case: group-by-lambda
SELECT transform(tags, t -> t || 'x') AS k, count(*) AS n FROM dept GROUP BY transform(tags, u -> u || 'x');
-- schema: struct<k:array<string>,n:bigint>
-- row: [["ax","bx"], 1]
-- row: [[], 1]
-- row: [null, 1]

-- case: group-by-constant-that-is-an-argument
SELECT 1 AS one, round(avg(pay) / 7, 1) AS a FROM emp GROUP BY 1;
-- schema: struct<one:int,a:double>
-- row: [1, 42.9]

-- case: group-by-constant-of-nothing
SELECT 'x' AS k, count(*) AS n FROM emp WHERE id < 0 GROUP BY k;
-- schema: struct<k:string,n:bigint>

-- case: group-by-all-constant-of-nothing
SELECT 'x' AS k, count(*) AS n FROM emp WHERE id < 0 GROUP BY ALL;
-- schema: struct<k:string,n:bigint>

-- case: group-by-sum-in-another-order
SELECT id + 1 + pay AS s FROM emp GROUP BY pay + (1 + id);
-- schema: struct<s:int>
-- row: [302]
-- row: [null]
-- row: [504]
-- row: [305]
-- row: [106]

-- case: group-by-field
SELECT site.city, count(*) AS n FROM dept GROUP BY site.city HAVING site.city IS NOT NULL;
-- schema: struct<city:string,n:bigint>
-- row: ["Oslo", 1]
-- row: ["Rome", 1]

-- case: group-by-map
SELECT m, count(*) AS n FROM dept GROUP BY m;
-- schema: struct<m:map<string,int>,n:bigint>
-- row: [{"k":1}, 1]
-- row: [{"j":3,"k":2}, 1]
-- row: [null, 1]

-- case: group-by-subquery
SELECT (SELECT max(label) FROM dept d WHERE d.dept = e.dept) AS l, count(*) AS n FROM emp e GROUP BY 1;
-- schema: struct<l:string,n:bigint>
-- row: ["ops", 2]
-- row: ["dev", 2]
-- row: [null, 1]

-- case: group-by-subquery-written-twice
SELECT (SELECT max(dept) FROM dept) + id % 2 AS l, count(*) AS n FROM emp e GROUP BY (SELECT max(dept) FROM dept) + id % 2;
-- error: MISSING_AGGREGATION

-- case: group-by-parenthesised
SELECT dept, pay, count(*) AS n FROM emp GROUP BY (dept, pay);
-- error: MISSING_AGGREGATION

-- case: group-by-column-named-all
SELECT all, count(*) AS n FROM (SELECT dept AS all FROM emp) GROUP BY all;
-- schema: struct<all:int,n:bigint>
-- row: [10, 2]
-- row: [20, 2]
-- row: [null, 1]

-- case: group-by-all-with-star
SELECT *, count(*) AS n FROM emp GROUP BY ALL;
-- schema: struct<id:int,name:string,dept:int,pay:int,hired:date,n:bigint>
-- row: [1, "Ana", 10, 300, "2020-01-05", 1]
-- row: [2, "Bo", 10, null, "2021-03-01", 1]
-- row: [3, "Cy", 20, 500, null, 1]
-- row: [4, "Di", null, 300, "2020-01-07", 1]
-- row: [5, "Ed", 20, 100, "2022-12-31", 1]

-- case: group-by-all-mixed
SELECT dept, dept + count(*) AS n FROM emp GROUP BY ALL;
-- schema: struct<dept:int,n:bigint>
-- row: [10, 12]
-- row: [20, 22]
-- row: [null, null]

-- case: group-by-all-mixed-without-key
SELECT dept + count(*) AS n FROM emp GROUP BY ALL;
-- error: UNRESOLVED_ALL_IN_GROUP_BY

-- case: group-by-all-subquery
SELECT (SELECT max(dept) FROM dept) AS m, count(*) AS n FROM emp GROUP BY ALL;
-- schema: struct<m:int,n:bigint>
-- row: [30, 5]

-- case: group-by-all-lateral-of-aggregate
SELECT dept, sum(pay) AS s, s / count(*) AS a FROM emp GROUP BY ALL;
-- schema: struct<dept:int,s:bigint,a:double>
-- row: [10, 300, 150.0]
-- row: [20, 600, 300.0]
-- row: [null, 300, 300.0]

-- case: group-by-all-lateral-of-key
SELECT dept + 1 AS d, d * 2 AS e, count(*) AS n FROM emp GROUP BY ALL;
-- error: UNSUPPORTED_FEATURE

-- case: group-by-all-having-order
SELECT dept, count(*) AS n FROM emp GROUP BY ALL HAVING max(pay) > 0 ORDER BY ALL DESC NULLS FIRST;
-- schema: struct<dept:int,n:bigint>
-- row: [null, 1]
-- row: [20, 2]
-- row: [10, 2]

-- case: group-by-all-window
SELECT dept, count(*) AS n, sum(count(*)) OVER () AS total FROM emp GROUP BY ALL;
-- schema: struct<dept:int,n:bigint,total:bigint>
-- row: [10, 2, 5]
-- row: [20, 2, 5]
-- row: [null, 1, 5]

-- case: group-by-alias-lateral-use
SELECT dept + 1 AS d, d * 2 AS e, count(*) AS n FROM emp GROUP BY d;
-- schema: struct<d:int,e:int,n:bigint>
-- row: [11, 22, 2]
-- row: [21, 42, 2]
-- row: [null, null, 1]

-- case: group-by-alias-shadowed-expression
SELECT pay div 200 AS pay, count(*) AS n FROM emp GROUP BY pay div 200 ORDER BY pay;
-- schema: struct<pay:bigint,n:bigint>
-- row: [null, 1]
-- row: [0, 1]
-- row: [1, 2]
-- row: [2, 1]

-- case: group-by-shadowed-in-order
SELECT pay div 200 AS pay, count(*) AS n FROM emp GROUP BY pay div 200 ORDER BY pay div 200 DESC, n;
-- schema: struct<pay:bigint,n:bigint>
-- row: [2, 1]
-- row: [0, 1]
-- row: [1, 2]
-- row: [null, 1]

-- case: group-by-shadowed-in-having
SELECT pay div 200 AS pay, count(*) AS n FROM emp GROUP BY pay div 200 HAVING pay div 200 = 1;
-- schema: struct<pay:bigint,n:bigint>
-- row: [1, 2]

-- case: group-by-shadowed-coalesce
SELECT coalesce(dept, 0) AS dept, count(*) AS n FROM emp GROUP BY coalesce(dept, 0) HAVING dept = 0;
-- schema: struct<dept:int,n:bigint>
-- row: [0, 1]

-- case: group-by-field-alias
SELECT site.city, count(*) AS n FROM dept GROUP BY city;
-- schema: struct<city:string,n:bigint>
-- row: ["Oslo", 1]
-- row: [null, 1]
-- row: ["Rome", 1]

-- case: group-by-field-name-in-having
SELECT count(*) AS n FROM dept GROUP BY site.city HAVING city = 'Oslo';
-- error: UNRESOLVED_COLUMN

-- case: group-by-field-name-in-order
SELECT count(*) AS n, max(dept) AS d FROM dept GROUP BY site.city ORDER BY site.city;
-- schema: struct<n:bigint,d:int>
-- row: [1, 20]
-- row: [1, 10]
-- row: [1, 30]

-- case: group-by-automatic-name
SELECT dept + 1, count(*) FROM emp GROUP BY `(dept + 1)` ORDER BY `count(1)`, 1;
-- schema: struct<(dept + 1):int,count(1):bigint>
-- row: [null, 1]
-- row: [11, 2]
-- row: [21, 2]

-- case: group-by-cast-name
SELECT cast(dept AS string), count(*) AS n FROM emp GROUP BY dept ORDER BY dept;
-- schema: struct<dept:string,n:bigint>
-- row: [null, 1]
-- row: ["10", 2]
-- row: ["20", 2]

-- case: group-by-case-of-struct
SELECT struct(DEPT) AS s, count(*) AS n FROM emp GROUP BY struct(dept);
-- error: MISSING_AGGREGATION

-- case: group-by-and-part
SELECT id > 1 AND pay > 100 AND count(*) > 1 AS a FROM emp GROUP BY id > 1 AND pay > 100;
-- schema: struct<a:boolean>
-- row: [false]
-- row: [false]
-- row: [true]

-- case: group-by-variant-path
SELECT v:a::int + 1 AS k, count(*) AS n FROM (SELECT parse_json('{"a":1}') AS v) GROUP BY v:a::int;
-- schema: struct<k:int,n:bigint>
-- row: [2, 1]

-- case: group-by-concat-prefix
SELECT name || 'a' || 'b' AS k FROM emp GROUP BY name || 'a';
-- schema: struct<k:string>
-- row: ["Anaab"]
-- row: ["Boab"]
-- row: ["Cyab"]
-- row: ["Diab"]
-- row: ["Edab"]

-- case: group-by-between-of-key
SELECT pay + 1 BETWEEN 1 AND 200 AS k FROM emp GROUP BY pay + 1;
-- schema: struct<k:boolean>
-- row: [false]
-- row: [null]
-- row: [false]
-- row: [true]

-- case: group-by-interval
SELECT make_interval(id % 2) IS NULL AS k, count(*) AS n FROM emp GROUP BY make_interval(id % 2);
-- schema: struct<k:boolean,n:bigint>
-- row: [false, 3]
-- row: [false, 2]

-- case: group-by-null
SELECT count(*) AS n FROM emp GROUP BY NULL;
-- schema: struct<n:bigint>
-- row: [5]

-- case: group-by-current-date
SELECT current_date IS NULL AS a, count(*) AS n FROM emp;
-- schema: struct<a:boolean,n:bigint>
-- row: [false, 5]

-- case: grouping-sets-repeat
SELECT dept, count(*) AS n, grouping__id FROM emp GROUP BY GROUPING SETS ((dept), (dept), ());
-- schema: struct<dept:int,n:bigint,grouping__id:bigint>
-- row: [10, 2, 0]
-- row: [10, 2, 0]
-- row: [null, 5, 1]
-- row: [20, 2, 0]
-- row: [20, 2, 0]
-- row: [null, 1, 0]
-- row: [null, 1, 0]

-- case: grouping-sets-nested
SELECT dept, pay, count(*) AS n, grouping_id() AS g FROM emp WHERE id < 3 GROUP BY GROUPING SETS (ROLLUP (dept, pay), CUBE (pay));
-- schema: struct<dept:int,pay:int,n:bigint,g:bigint>
-- row: [10, 300, 1, 0]
-- row: [10, null, 2, 1]
-- row: [null, null, 2, 3]
-- row: [null, 300, 1, 2]
-- row: [null, null, 2, 3]
-- row: [10, null, 1, 0]
-- row: [null, null, 1, 2]

-- case: grouping-sets-listed-keys
SELECT dept, pay, grouping_id() AS g FROM emp WHERE id = 1 GROUP BY pay, dept GROUPING SETS ((dept));
-- schema: struct<dept:int,pay:int,g:bigint>
-- row: [10, null, 2]

-- case: grouping-id-with-plain-key-last
SELECT dept, pay, grouping_id() AS g FROM emp WHERE id = 1 GROUP BY ROLLUP (dept), pay;
-- schema: struct<dept:int,pay:int,g:bigint>
-- row: [10, 300, 0]
-- row: [null, 300, 2]

-- case: having-subquery-reads-key
SELECT dept FROM emp e GROUP BY dept HAVING sum(pay) > (SELECT max(site.zip) FROM dept d WHERE d.dept = e.dept);
-- schema: struct<dept:int>
-- row: [10]

-- case: having-outer-aggregate
SELECT dept FROM emp e GROUP BY dept HAVING EXISTS (SELECT 1 FROM dept d WHERE d.dept * 20 > max(e.pay) + 100);
-- schema: struct<dept:int>
-- row: [10]
-- row: [null]

-- case: having-key-before-alias
SELECT -dept AS dept FROM emp GROUP BY dept HAVING dept > 10;
-- schema: struct<dept:int>
-- row: [-20]

-- case: having-column-inside-aggregate
SELECT dept, -sum(pay) AS pay FROM emp GROUP BY dept HAVING max(pay) > 300;
-- schema: struct<dept:int,pay:bigint>
-- row: [20, -600]

-- case: having-lateral-alias
SELECT dept, sum(pay) AS s, s * 2 AS t FROM emp GROUP BY dept HAVING t > 600;
-- schema: struct<dept:int,s:bigint,t:bigint>
-- row: [20, 600, 1200]

-- case: having-without-group
SELECT 1 AS one FROM emp HAVING count(*) > 4;
-- schema: struct<one:int>
-- row: [1]

-- case: having-without-aggregate
SELECT id FROM emp HAVING id > 1;
-- error: MISSING_GROUP_BY

-- case: having-with-distinct
SELECT DISTINCT count(*) AS n FROM emp GROUP BY dept HAVING max(id) > 1;
-- schema: struct<n:bigint>
-- row: [2]
-- row: [1]

-- case: having-with-window
SELECT dept, sum(pay) AS s, rank() OVER (ORDER BY sum(pay)) AS r FROM emp GROUP BY dept HAVING s > 300;
-- schema: struct<dept:int,s:bigint,r:int>
-- row: [20, 600, 1]

-- case: having-with-window-unselected
SELECT dept, rank() OVER (ORDER BY dept) AS r FROM emp GROUP BY dept HAVING min(id) > 1;
-- schema: struct<dept:int,r:int>
-- row: [null, 1]
-- row: [20, 2]

-- case: having-ordinal
SELECT dept FROM emp GROUP BY dept HAVING 1;
-- schema: struct<dept:int>
-- row: [10]
-- row: [20]
-- row: [null]

-- case: having-in-subquery-on-alias
SELECT dept, max(pay) AS top FROM emp GROUP BY dept HAVING top IN (SELECT pay FROM emp WHERE id = 3);
-- schema: struct<dept:int,top:int>
-- row: [20, 500]

-- case: having-aggregate-in-in
SELECT dept FROM emp GROUP BY dept HAVING max(pay) IN (SELECT pay FROM emp WHERE id = 3);
-- schema: struct<dept:int>
-- row: [20]

-- case: having-rollup-key
SELECT dept, count(*) AS n FROM emp GROUP BY ROLLUP (dept) HAVING dept IS NULL AND sum(dept) > 0;
-- schema: struct<dept:int,n:bigint>
-- row: [null, 5]

-- case: name-of-lateral-alias
SELECT id AS z, z, z + 1, cast(z AS string) FROM emp WHERE id = 1;
-- schema: struct<z:int,z:int,(lateralAliasReference(z) + 1):int,z:string>
-- row: [1, 1, 2, "1"]

-- case: name-of-outer-column
SELECT * FROM dept d, LATERAL (SELECT d.dept + 1, label, d.site.city, length(label)) WHERE d.dept = 10;
-- schema: struct<dept:int,label:string,tags:array<string>,site:struct<city:string,zip:int>,m:map<string,int>,(outer(d.dept) + 1):int,label:string,city:string,length(outer(d.label)):int>
-- row: [10, "ops", ["a","b"], {"city":"Oslo","zip":1}, {"k":1}, 11, "ops", "Oslo", 3]

-- case: names-of-casts-and-fields
SELECT cast(dept AS string), cast(site.zip AS bigint), int(dept) + 1, site['city'], m.k, m.k + 1, tags[0], d.site.CITY, site.zip + 1, try_cast(label AS int) FROM dept d WHERE dept = 10;
-- schema: struct<dept:string,CAST(site.zip AS BIGINT):bigint,(dept + 1):int,site.city:string,k:int,(m[k] + 1):int,tags[0]:string,CITY:string,(site.zip + 1):int,label:int>
-- row: ["10", 1, 11, "Oslo", 1, 2, "a", "Oslo", 2, null]

-- case: names-of-literals
SELECT 1L, 1e3, 1.5F, -1, NULL, true, DATE '2020-1-1', TIMESTAMP '2020-01-01 00:00:00', TIMESTAMP_NTZ '2020-01-01 01:02:03.5', X'ab', INTERVAL 1 DAY 2 HOURS, INTERVAL '1-2' YEAR TO MONTH, .5, 1e10;
-- schema: struct<1:bigint,1000.0:double,1.5:float,-1:int,NULL:void,true:boolean,DATE '2020-01-01':date,TIMESTAMP '2020-01-01 00:00:00':timestamp,TIMESTAMP_NTZ '2020-01-01 01:02:03.5':timestamp_ntz,X'AB':binary,INTERVAL '1 02' DAY TO HOUR:interval day to hour,INTERVAL '1-2' YEAR TO MONTH:interval year to month,0.5:decimal(1,1),1.0E10:double>
-- row: [1, 1000.0, 1.5, -1, null, true, "2020-01-01", "2020-01-01T00:00:00.000000Z", "2020-01-01T01:02:03.500000", "qw==", "INTERVAL '1 02' DAY TO HOUR", "INTERVAL '1-2' YEAR TO MONTH", 0.5, 1.0E10]

-- case: names-of-dates
SELECT hired + 1, hired - 1, hired - hired, hired + INTERVAL 1 DAY, hired - INTERVAL 1 MONTH, hired + INTERVAL 1 HOUR, hired - INTERVAL 1 DAY, current_date > hired, extract(YEAR FROM hired), 1 + hired, hired + INTERVAL 1 YEAR FROM emp WHERE id = 1;
-- schema: struct<date_add(hired, 1):date,date_sub(hired, 1):date,(hired - hired):interval day,date_add(hired, extractansiintervaldays(INTERVAL '1' DAY)):date,hired - INTERVAL '1' MONTH:date,hired + INTERVAL '01' HOUR:timestamp,date_add(hired, (- extractansiintervaldays(INTERVAL '1' DAY))):date,(current_date() > hired):boolean,extract(YEAR FROM hired):int,date_add(hired, 1):date,hired + INTERVAL '1' YEAR:date>
-- row: ["2020-01-06", "2020-01-04", "INTERVAL '0' DAY", "2020-01-06", "2019-12-05", "2020-01-05T01:00:00.000000Z", "2020-01-04", true, 2020, "2020-01-06", "2021-01-05"]

-- case: names-of-windows
SELECT rank() OVER (PARTITION BY dept ORDER BY id DESC), lag(id) OVER (ORDER BY id), sum(id) OVER (), count(*) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND UNBOUNDED FOLLOWING), nth_value(id, 1) IGNORE NULLS OVER (ORDER BY id), first(id) IGNORE NULLS OVER (ORDER BY id) FROM emp WHERE id = 1;
-- schema: struct<RANK() OVER (PARTITION BY dept ORDER BY id DESC NULLS LAST ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW):int,lag(id, 1, NULL) OVER (ORDER BY id ASC NULLS FIRST ROWS BETWEEN -1 FOLLOWING AND -1 FOLLOWING):int,sum(id) OVER (ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING):bigint,count(1) OVER (ORDER BY id ASC NULLS FIRST ROWS BETWEEN 1 PRECEDING AND UNBOUNDED FOLLOWING):bigint,nth_value(id, 1) ignore nulls OVER (ORDER BY id ASC NULLS FIRST RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW):int,first(id) OVER (ORDER BY id ASC NULLS FIRST RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW):int>
-- row: [1, null, 1, 1, 1, 1]

-- case: natural-without-common
SELECT * FROM (SELECT 1 AS a) NATURAL JOIN (SELECT 2 AS b);
-- schema: struct<a:int,b:int>
-- row: [1, 2]

-- case: natural-using-case
SELECT * FROM (SELECT 1 AS A, 2 AS b) NATURAL FULL JOIN (SELECT 2 AS B, 1 AS a, 3 AS c);
-- schema: struct<A:int,b:int,c:int>
-- row: [1, 2, 3]

-- case: order-by-ambiguous
SELECT e.dept, d.dept FROM emp e, dept d ORDER BY dept;
-- error: UNRESOLVED_COLUMN

-- case: order-by-hidden-in-parentheses
(SELECT id FROM emp) ORDER BY name DESC;
-- schema: struct<id:int>
-- row: [5]
-- row: [4]
-- row: [3]
-- row: [2]
-- row: [1]

-- case: order-by-qualified-behind-alias
SELECT -id AS id FROM emp e ORDER BY e.id;
-- schema: struct<id:int>
-- row: [-1]
-- row: [-2]
-- row: [-3]
-- row: [-4]
-- row: [-5]

-- case: order-by-expression-of-alias
SELECT id AS k FROM emp ORDER BY k % 2, -k + coalesce(pay, 0);
-- schema: struct<k:int>
-- row: [2]
-- row: [4]
-- row: [5]
-- row: [1]
-- row: [3]

-- case: order-by-grouped-expression
SELECT pay div 200, count(*) FROM emp GROUP BY pay div 200 ORDER BY pay div 200 DESC;
-- schema: struct<(pay div 200):bigint,count(1):bigint>
-- row: [2, 1]
-- row: [1, 2]
-- row: [0, 1]
-- row: [null, 1]

-- case: order-by-unselected-key
SELECT count(*) AS n FROM emp GROUP BY dept ORDER BY dept DESC;
-- schema: struct<n:bigint>
-- row: [2]
-- row: [2]
-- row: [1]

-- case: order-by-struct-field-of-alias
SELECT site AS s FROM dept ORDER BY s.city DESC;
-- schema: struct<s:struct<city:string,zip:int>>
-- row: [{"city":"Rome","zip":3}]
-- row: [{"city":"Oslo","zip":1}]
-- row: [null]

-- case: order-by-window
SELECT id FROM emp ORDER BY row_number() OVER (ORDER BY id DESC);
-- error: UNSUPPORTED_EXPR_FOR_OPERATOR

-- case: order-by-selected-window
SELECT id, row_number() OVER (ORDER BY id DESC) FROM emp ORDER BY row_number() OVER (ORDER BY id DESC);
-- error: UNSUPPORTED_EXPR_FOR_OPERATOR

-- case: order-by-selected-expression-with-distinct
SELECT DISTINCT upper(name) FROM emp ORDER BY upper(name);
-- error: UNRESOLVED_COLUMN

-- case: order-by-aggregate-with-distinct
SELECT DISTINCT dept, count(*) FROM emp GROUP BY dept ORDER BY count(*), dept;
-- error: UNSUPPORTED_EXPR_FOR_OPERATOR

-- case: order-by-negative-ordinal
SELECT id FROM emp ORDER BY -1;
-- error: ORDER_BY_POS_OUT_OF_RANGE

-- case: order-by-constant
SELECT id FROM emp ORDER BY 'a', 1L, id;
-- schema: struct<id:int>
-- row: [1]
-- row: [2]
-- row: [3]
-- row: [4]
-- row: [5]

-- case: order-by-generator-column
SELECT explode(tags) AS t FROM dept ORDER BY t DESC, label;
-- schema: struct<t:string>
-- row: ["b"]
-- row: ["a"]

-- case: order-by-star-and-alias
SELECT *, -id AS id FROM emp ORDER BY id;
-- schema: struct<id:int,name:string,dept:int,pay:int,hired:date,id:int>
-- row: [1, "Ana", 10, 300, "2020-01-05", -1]
-- row: [2, "Bo", 10, null, "2021-03-01", -2]
-- row: [3, "Cy", 20, 500, null, -3]
-- row: [4, "Di", null, 300, "2020-01-07", -4]
-- row: [5, "Ed", 20, 100, "2022-12-31", -5]

-- case: order-by-global-aggregate
SELECT count(*) AS n FROM emp ORDER BY max(pay);
-- schema: struct<n:bigint>
-- row: [5]

-- case: order-by-all-with-column
SELECT dept AS all, id FROM emp ORDER BY all DESC, id;
-- schema: struct<all:int,id:int>
-- row: [20, 3]
-- row: [20, 5]
-- row: [10, 1]
-- row: [10, 2]
-- row: [null, 4]

-- case: order-by-in-view
CREATE TEMP VIEW v AS SELECT id FROM emp ORDER BY pay DESC, id;
SELECT * FROM v LIMIT 2;
-- schema: struct<id:int>
-- row: [3]
-- row: [1]

-- case: order-by-after-qualify
SELECT name FROM emp QUALIFY row_number() OVER (PARTITION BY dept ORDER BY id) = 1 ORDER BY id DESC;
-- schema: struct<name:string>
-- row: ["Di"]
-- row: ["Cy"]
-- row: ["Ana"]

-- case: order-by-outer-in-exists
SELECT id FROM emp e WHERE EXISTS (SELECT 1 FROM dept d WHERE d.dept = e.dept ORDER BY label LIMIT 1);
-- schema: struct<id:int>
-- row: [1]
-- row: [2]
-- row: [3]
-- row: [5]

-- case: qualify-column-before-alias
SELECT -id AS id FROM emp QUALIFY row_number() OVER (ORDER BY id) = 1;
-- schema: struct<id:int>
-- row: [-1]

-- case: qualify-unselected
SELECT name FROM emp QUALIFY pay = max(pay) OVER (PARTITION BY dept);
-- schema: struct<name:string>
-- row: ["Di"]
-- row: ["Ana"]
-- row: ["Cy"]

-- case: qualify-with-distinct
SELECT DISTINCT pay FROM emp QUALIFY count(*) OVER (PARTITION BY pay) > 1;
-- schema: struct<pay:int>
-- row: [300]

-- case: qualify-alias-in-window
SELECT id, pay * 2 AS twice FROM emp QUALIFY row_number() OVER (ORDER BY twice DESC, id) = 1;
-- schema: struct<id:int,twice:int>
-- row: [3, 1000]

-- case: qualify-unselected-grouped
SELECT count(*) AS n FROM emp GROUP BY dept QUALIFY row_number() OVER (ORDER BY dept DESC) = 1;
-- schema: struct<n:bigint>
-- row: [2]

-- case: semi-hides-the-right
SELECT label FROM emp e SEMI JOIN dept d ON e.dept = d.dept;
-- error: UNRESOLVED_COLUMN

-- case: star-except-on-null-struct
SELECT * EXCEPT (site.zip, tags, m) FROM dept;
-- schema: struct<dept:int,label:string,site:struct<city:string>>
-- row: [10, "ops", {"city":"Oslo"}]
-- row: [20, "dev", {"city":null}]
-- row: [30, "art", {"city":"Rome"}]

-- case: star-in-functions
SELECT count(*) AS a, count(DISTINCT *) AS b, max(struct(*)).id AS c, count(* EXCEPT (pay)) AS d FROM emp;
-- schema: struct<a:bigint,b:bigint,c:int,d:bigint>
-- row: [5, 2, 5, 3]

-- case: star-except-qualified
SELECT * EXCEPT (e.dept, d.tags, m, site) FROM emp e JOIN dept d ON e.dept = d.dept;
-- schema: struct<id:int,name:string,pay:int,hired:date,dept:int,label:string>
-- row: [1, "Ana", 300, "2020-01-05", 10, "ops"]
-- row: [2, "Bo", null, "2021-03-01", 10, "ops"]
-- row: [3, "Cy", 500, null, 20, "dev"]
-- row: [5, "Ed", 100, "2022-12-31", 20, "dev"]

-- case: star-except-ambiguous
SELECT * EXCEPT (dept) FROM emp e JOIN dept d ON e.dept = d.dept;
-- error: AMBIGUOUS_REFERENCE

-- case: star-except-all-fields
SELECT * EXCEPT (site.city, site.zip, tags, m) FROM dept;
-- schema: struct<dept:int,label:string,site:struct<>>
-- row: [10, "ops", {}]
-- row: [20, "dev", {}]
-- row: [30, "art", {}]

-- case: star-except-in-struct-star
SELECT site.* EXCEPT (site.zip) FROM dept;
-- error: UNRESOLVED_COLUMN

-- case: star-except-array-field
SELECT * EXCEPT (a.zip) FROM (SELECT array(site) AS a FROM dept);
-- error: EXCEPT_NESTED_COLUMN_INVALID_TYPE

-- case: struct-named-as-table
SELECT site.city, site.site.city FROM dept site;
-- schema: struct<city:string,city:string>
-- row: ["Oslo", "Oslo"]
-- row: [null, null]
-- row: ["Rome", "Rome"]

-- case: subquery-in-aggregate
SELECT sum((SELECT max(site.zip) FROM dept d WHERE d.dept = e.dept)) AS s FROM emp e;
-- schema: struct<s:bigint>
-- row: [2]

-- case: subquery-shadowed-qualifier
SELECT id FROM emp e WHERE EXISTS (SELECT 1 FROM dept e WHERE e.id = 1);
-- schema: struct<id:int>
-- row: [1]

-- case: subquery-in-from-sees-outer
SELECT id FROM emp e WHERE EXISTS (SELECT 1 FROM (SELECT * FROM dept d WHERE d.dept = e.dept));
-- schema: struct<id:int>
-- row: [1]
-- row: [2]
-- row: [3]
-- row: [5]

-- case: subquery-in-window
SELECT id, sum(pay) OVER (PARTITION BY (SELECT max(dept) FROM dept)) AS s FROM emp;
-- schema: struct<id:int,s:bigint>
-- row: [1, 1200]
-- row: [2, 1200]
-- row: [3, 1200]
-- row: [4, 1200]
-- row: [5, 1200]

-- case: subquery-in-limit
SELECT id FROM emp LIMIT (SELECT 1);
-- error: INVALID_LIMIT_LIKE_EXPRESSION

-- case: table-named-as-column
SELECT dept.dept, dept FROM dept ORDER BY dept.label;
-- schema: struct<dept:int,dept:int>
-- row: [30, 30]
-- row: [20, 20]
-- row: [10, 10]

-- case: using-chain
SELECT * FROM emp JOIN dept USING (dept) FULL JOIN (SELECT 30L AS dept, 1 AS x) USING (dept);
-- schema: struct<dept:bigint,id:int,name:string,pay:int,hired:date,label:string,tags:array<string>,site:struct<city:string,zip:int>,m:map<string,int>,x:int>
-- row: [10, 2, "Bo", null, "2021-03-01", "ops", ["a","b"], {"city":"Oslo","zip":1}, {"k":1}, null]
-- row: [10, 1, "Ana", 300, "2020-01-05", "ops", ["a","b"], {"city":"Oslo","zip":1}, {"k":1}, null]
-- row: [20, 5, "Ed", 100, "2022-12-31", "dev", [], null, {"k":2,"j":3}, null]
-- row: [20, 3, "Cy", 500, null, "dev", [], null, {"k":2,"j":3}, null]
-- row: [30, null, null, null, null, null, null, null, null, 1]

-- case: using-stars
SELECT e.*, d.dept FROM emp e RIGHT JOIN dept d USING (dept);
-- schema: struct<dept:int,id:int,name:string,pay:int,hired:date,dept:int>
-- row: [10, 2, "Bo", null, "2021-03-01", 10]
-- row: [10, 1, "Ana", 300, "2020-01-05", 10]
-- row: [20, 5, "Ed", 100, "2022-12-31", 20]
-- row: [20, 3, "Cy", 500, null, 20]
-- row: [null, null, null, null, null, 30]

-- case: using-hidden-in-order
SELECT id FROM emp e FULL JOIN dept d USING (dept) ORDER BY d.dept, e.dept, id;
-- schema: struct<id:int>
-- row: [4]
-- row: [1]
-- row: [2]
-- row: [3]
-- row: [5]
-- row: [null]

-- case: using-hidden-in-group
SELECT d.dept, count(*) AS n FROM emp e LEFT JOIN dept d USING (dept) GROUP BY d.dept;
-- schema: struct<dept:int,n:bigint>
-- row: [10, 2]
-- row: [20, 2]
-- row: [null, 1]

-- case: using-key-grouped-by-its-side
SELECT dept, count(*) AS n FROM emp e JOIN dept d USING (dept) GROUP BY e.dept;
-- schema: struct<dept:int,n:bigint>
-- row: [10, 2]
-- row: [20, 2]

-- case: using-ambiguous
SELECT 1 FROM emp a JOIN emp b ON a.id = b.id JOIN dept USING (dept);
-- schema: struct<1:int>
-- row: [1]
-- row: [1]
-- row: [1]
-- row: [1]

-- case: using-in-subquery-alias
SELECT s.* FROM (SELECT * FROM emp LEFT JOIN dept USING (dept)) s WHERE s.dept = 10;
-- schema: struct<dept:int,id:int,name:string,pay:int,hired:date,label:string,tags:array<string>,site:struct<city:string,zip:int>,m:map<string,int>>
-- row: [10, 1, "Ana", 300, "2020-01-05", "ops", ["a","b"], {"city":"Oslo","zip":1}, {"k":1}]
-- row: [10, 2, "Bo", null, "2021-03-01", "ops", ["a","b"], {"city":"Oslo","zip":1}, {"k":1}]

-- case: using-twice
SELECT * FROM (SELECT 1 AS a) JOIN (SELECT 1 AS a) USING (a, a);
-- schema: struct<a:int,a:int>
-- row: [1, 1]

-- case: using-third-on-hidden
SELECT e.id FROM emp e FULL JOIN dept d USING (dept) JOIN dept x ON x.dept = d.dept AND x.dept = e.dept;
-- schema: struct<id:int>
-- row: [1]
-- row: [2]
-- row: [3]
-- row: [5]

-- case: using-in-having
SELECT count(*) AS n FROM emp e FULL JOIN dept d USING (dept) GROUP BY d.dept HAVING d.dept = 30;
-- schema: struct<n:bigint>
-- row: [1]

-- case: using-anti
SELECT * FROM dept ANTI JOIN emp USING (dept);
-- schema: struct<dept:int,label:string,tags:array<string>,site:struct<city:string,zip:int>,m:map<string,int>>
-- row: [30, "art", null, {"city":"Rome","zip":3}, null]

-- case: where-outer-aggregate
SELECT id FROM emp e WHERE EXISTS (SELECT 1 FROM dept d WHERE d.dept > max(e.pay));
-- error: INVALID_WHERE_CONDITION

-- case: where-string
SELECT id FROM emp WHERE 'true';
-- error: DATATYPE_MISMATCH

-- setup
CREATE TEMP VIEW sales AS SELECT id % 7 AS shop, id % 3 AS till, id AS amount FROM range(100);
CREATE TEMP VIEW totals AS SELECT shop, sum(amount) AS total, count(*) AS n FROM sales GROUP BY shop;

-- case: repeated-aggregate-against-its-own-greatest
SELECT shop, total FROM totals WHERE total = (SELECT max(total) FROM totals);
-- schema: struct<shop:bigint,total:bigint>
-- row: [1, 750]

-- case: repeated-aggregate-with-other-filters
SELECT a.total AS a, b.total AS b FROM totals a JOIN totals b ON a.shop + 1 = b.shop WHERE a.shop < 2 AND b.shop < 3;
-- schema: struct<a:bigint,b:bigint>
-- row: [735, 750]
-- row: [750, 665]

-- case: repeated-aggregate-within-a-repeated-aggregate
WITH sizes AS (SELECT n, sum(total) AS total FROM totals GROUP BY n)
SELECT n, total FROM sizes UNION ALL SELECT n, total FROM sizes UNION ALL SELECT n, total FROM totals WHERE total > 720;
-- schema: struct<n:bigint,total:bigint>
-- row: [15, 1485]
-- row: [14, 3465]
-- row: [15, 1485]
-- row: [14, 3465]
-- row: [15, 735]
-- row: [15, 750]
-- row: [14, 721]

-- case: repeated-aggregate-on-an-outer-side
SELECT a.shop, a.total, b.total AS next FROM totals a LEFT JOIN totals b ON b.shop = a.shop + 5;
-- schema: struct<shop:bigint,total:bigint,next:bigint>
-- row: [0, 735, 707]
-- row: [1, 750, 721]
-- row: [2, 665, null]
-- row: [3, 679, null]
-- row: [4, 693, null]
-- row: [5, 707, null]
-- row: [6, 721, null]

-- case: repeated-aggregate-in-a-recursive-query
WITH RECURSIVE walk(shop, total) AS (
  SELECT shop, total FROM totals WHERE total > 740
  UNION ALL SELECT t.shop, w.total + t.total FROM walk w JOIN totals t ON t.shop = w.shop + 2)
SELECT * FROM walk;
-- schema: struct<shop:bigint,total:bigint>
-- row: [1, 750]
-- row: [3, 1429]
-- row: [5, 2136]
