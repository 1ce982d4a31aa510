use sparkql_compiler::{
    Result,
    expand::{Macros, expand},
    route::route,
    syntax::{Script, StatementKind, parse},
};

fn prepare(sql: &str) -> Result<Script> {
    route(expand(parse(sql)?, &Macros::default())?)
}

#[track_caller]
fn assert_becomes(sql: &str, expected: &str) {
    assert_eq!(prepare(sql).unwrap().to_string(), parse(expected).unwrap().to_string());
}

#[track_caller]
fn assert_refused(sql: &str, condition: &str, mentions: &str) {
    let error = prepare(sql).unwrap_err().error;
    assert!(error.condition() == condition && error.message().contains(mentions), "{sql}: {error}");
}

#[test]
fn arguments_stay_whole() {
    assert_becomes("CREATE MACRO less(a, b) AS a - b; SELECT less(b, LESS(a, 1)) * 2", "SELECT (b - (a - 1)) * 2");
    assert_becomes(
        "CREATE MACRO m(x) AS x.x || 'x' || x:x; SELECT m(t.s), m(f())",
        "SELECT t.s.x || 'x' || t.s:x, f().x || 'x' || f():x",
    );
}

#[test]
fn numbers_do_not_become_positions() {
    assert_becomes("CREATE MACRO two() AS 2; SELECT a, b ORDER BY two(), 1", "SELECT a, b ORDER BY +2, 1");
    assert_becomes("CREATE MACRO m(k) AS TABLE SELECT k GROUP BY k; FROM m(5)", "FROM (SELECT 5 AS k GROUP BY +5) m");
}

#[test]
fn lambdas_capture_nothing() {
    assert_becomes(
        "CREATE MACRO m(a, n) AS f(a, id -> id + n + id_, n -> n); SELECT m(xs, ID)",
        "SELECT f(xs, id__ -> id__ + ID + id_, n -> n)",
    );
}

#[test]
fn tables_in_the_body_capture_nothing() {
    let define = "CREATE MACRO size(t) AS (SELECT count(*) FROM staff WHERE team = t);";
    assert_becomes(&format!("{define} SELECT size(1)"), "SELECT (SELECT count(*) FROM staff WHERE team = 1)");
    assert_becomes(
        &format!("{define} SELECT size(team) FROM teams"),
        "SELECT (SELECT (SELECT count(*) FROM staff WHERE team = arguments.t) FROM (SELECT team AS t) arguments) FROM teams",
    );
    assert_becomes(
        "CREATE MACRO m(t, n) AS TABLE SELECT id FROM range(n) WHERE id > t LIMIT n; FROM u, LATERAL m(id, 3)",
        "FROM u, LATERAL (SELECT rows.* FROM (SELECT id AS t) arguments,
             LATERAL (SELECT id FROM range(3) WHERE id > arguments.t LIMIT 3) rows) m",
    );
}

#[test]
fn functions_cast_and_take_defaults_and_names() {
    let define = "CREATE TEMPORARY FUNCTION f(a INT, b INT DEFAULT 2) RETURNS STRING RETURN a + f.b;";
    assert_becomes(
        &format!("{define} SELECT f(1), f(b => x, a => y) AS z"),
        "SELECT (1::int + 2::int)::string AS `f(1)`, (y::int + x::int)::string AS z",
    );
    assert_refused(&format!("{define} SELECT f()"), "WRONG_NUM_ARGS", "f(a, b)");
    assert_refused(&format!("{define} SELECT f(1, a => 1)"), "DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT", "twice");
    assert_refused(&format!("{define} SELECT f(c => 1)"), "UNRECOGNIZED_PARAMETER_NAME", "called c");
    assert_refused(&format!("{define} SELECT * FROM f(1)"), "NOT_A_TABLE_FUNCTION", "FROM");
    assert_refused(&format!("{define} {define}"), "ROUTINE_ALREADY_EXISTS", "f is");
    assert_becomes(&format!("{define} DROP TEMPORARY FUNCTION F; SELECT f(1)"), "SELECT f(1)");
    assert_becomes(
        "CREATE TEMPORARY FUNCTION t(a INT) RETURNS TABLE (x STRING) RETURN SELECT a; FROM t(1)",
        "FROM (SELECT x::string AS x FROM (SELECT 1::int AS a) t(x)) t",
    );
}

#[test]
fn functions_put_columns_first_and_evaluate_arguments_once() {
    assert_becomes(
        "CREATE TEMPORARY FUNCTION f(id INT) RETURN SELECT max(id) FROM t WHERE id < f.id; SELECT f(1) AS x",
        "SELECT (SELECT (SELECT max(id) FROM t WHERE id < 1::int) FROM (SELECT 1::int AS id) arguments) AS x",
    );
    assert_becomes(
        "CREATE TEMPORARY FUNCTION f(a DOUBLE) RETURN a = a; SELECT f(rand()) AS x",
        "SELECT transform(array(rand()::double), a_ -> a_ = a_)[0] AS x",
    );
}

#[test]
fn endless_and_huge_expansions_are_refused() {
    assert_refused("CREATE MACRO a() AS b(); CREATE MACRO b() AS a(); SELECT a()", "RECURSIVE_MACRO", "a -> b -> a");
    let doubled = format!("CREATE MACRO d(x) AS x + x; SELECT {}1{}", "d(".repeat(60), ")".repeat(60));
    assert_refused(&doubled, "MACRO_TOO_LARGE", "d expands to more than");
    let deep = format!("CREATE MACRO d(x) AS x{}; SELECT d(d(d(1)))", " + 1".repeat(900));
    assert_refused(&deep, "MACRO_TOO_LARGE", "levels deep");
}

#[test]
fn a_macro_in_rust_can_give_a_table() {
    let mut macros = Macros::default();
    macros.table("numbers", |_| match parse("SELECT one()")?.statements.remove(0).kind {
        StatementKind::Query(query) => Ok(*query),
        other => panic!("{other:?}"),
    });
    let script = expand(parse("CREATE MACRO one() AS 1; FROM NUMBERS() n").unwrap(), &macros).unwrap();
    assert_eq!(script, parse("FROM (SELECT 1) n").unwrap());
}

#[test]
fn all_columns_except_is_a_star() {
    assert_becomes("SELECT all_columns_except('T', \"a b\", 'c', 'C') FROM t", "SELECT T.* EXCEPT (`a b`, c) FROM t");
    assert_becomes("SELECT all_columns_except('t') FROM u, t AS x", "SELECT x.* FROM u, t AS x");
    assert_refused("SELECT all_columns_except('t') FROM t x, t y", "AMBIGUOUS_REFERENCE", "twice");
    assert_refused("SELECT all_columns_except(t, a) FROM t", "INVALID_PARAMETER_VALUE", "in quotes");
}

#[test]
fn statements_are_routed() {
    for sql in ["DROP TABLE t", "truncate table t", "DELETE FROM t", "ALTER TABLE t RENAME TO u", "DROP VIEW stored"] {
        assert_refused(&format!("SELECT 1; {sql}"), "FORBIDDEN_STATEMENT", "stored data");
    }
    assert_becomes(
        "CREATE TEMP VIEW v USING Tubi_Json; CACHE TABLE v; DROP VIEW V; DROP VIEW IF EXISTS w; FROM tubi_json.`a`",
        "CREATE TEMP VIEW v USING json; DROP VIEW V; DROP VIEW IF EXISTS w; FROM json.`a`",
    );
    for (sql, name) in
        [("DESC t", "DESCRIBE"), ("show tables", "SHOW"), ("FROM a JOIN b EXACT NEAREST BY DISTANCE x", "NEAREST")]
    {
        assert_refused(sql, "UNSUPPORTED_FEATURE", name);
    }
    for (sql, command) in [("DESC t", "sparkql schema"), ("EXPLAIN SELECT 1", "sparkql explain")] {
        assert!(prepare(sql).unwrap_err().error.to_string().contains(command), "{sql}");
    }
}

#[test]
fn what_only_delta_has_becomes_a_read() {
    let table = "CREATE TABLE t USING delta LOCATION :path";
    assert_becomes(
        &format!(
            "{table}; DESC HISTORY T LIMIT 1; DESCRIBE DETAIL 'd'; FROM t VERSION AS OF 3, delta.`d` TIMESTAMP AS OF :at x"
        ),
        &format!(
            "{table}; SELECT * FROM read_files(:path, format => 'delta_history') LIMIT 1;
             SELECT * FROM read_files('d', format => 'delta_detail');
             FROM read_files(:path, format => 'delta', versionAsOf => 3) t,
                  read_files('d', format => 'delta', timestampAsOf => :at) x"
        ),
    );
    assert_refused("CREATE TEMP VIEW t USING json; DESC HISTORY t", "DELTA_ONLY_OPERATION", "t is none");
    assert_refused("FROM json.`d` VERSION AS OF 1", "UNSUPPORTED_FEATURE", "no Delta table");
    for write in [
        "INSERT INTO t VALUES (1)",
        "INSERT OVERWRITE delta.`d` VALUES (1)",
        "INSERT OVERWRITE DIRECTORY 'd' USING delta VALUES (1)",
        "CREATE TABLE u USING delta LOCATION 'd' AS VALUES (1)",
    ] {
        assert_refused(&format!("{table}; {write}"), "UNSUPPORTED_FEATURE", "writing to a Delta table");
    }
}
