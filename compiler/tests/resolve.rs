//! What resolution promises beyond a query's rows: stages, parameters, nullability, messages and size.

use std::rc::Rc;

use sparkql_compiler::{
    Diagnostic, Host,
    plan::{Plan, Script, Target},
    resolve, syntax,
};
use sparkql_runtime::Type;

struct Fixed;

impl Host for Fixed {}

/// Answers each stage with `cells`, and notes for each of its statements whether it writes.
#[derive(Default)]
struct Staged {
    cells: Vec<Vec<Option<String>>>,
    stages: Vec<Vec<bool>>,
}

impl Host for Staged {
    fn may_write(&self) -> bool {
        true
    }

    fn run(&mut self, stage: Script) -> Option<sparkql_runtime::Result<Vec<Vec<Option<String>>>>> {
        self.stages.push(stage.statements.iter().map(|each| matches!(each.target, Target::Files(_))).collect());
        Some(Ok(self.cells.clone()))
    }
}

fn resolved_by(host: &mut dyn Host, sql: &str) -> Result<Script, Diagnostic> {
    resolve::script(&syntax::parse(sql).unwrap(), host)
}

fn resolved(sql: &str) -> Script {
    resolved_by(&mut Fixed, sql).unwrap()
}

fn refusal(sql: &str) -> String {
    resolved_by(&mut Fixed, sql).unwrap_err().error.to_string()
}

/// The result's columns, with `?` after those that can be null.
fn columns(script: &Script) -> String {
    let columns = script.statements.last().unwrap().query.columns.iter();
    let columns = columns.map(|column| format!("{}{}", column.name, if column.nullable { "?" } else { "" }));
    columns.collect::<Vec<_>>().join(" ")
}

#[test]
fn a_column_is_nullable_only_where_a_null_can_reach_it() {
    let table = "CREATE TEMP VIEW t AS SELECT * FROM VALUES (1, 2), (3, NULL) AS v(a, b);";
    for (query, expected) in [
        ("SELECT a, b, a + 1 AS c, coalesce(b, a) AS d FROM t", "a b? c d"),
        ("SELECT l.a, r.a FROM t l LEFT JOIN t r ON l.a = r.b", "a a?"),
        ("SELECT l.a, r.a FROM t l RIGHT JOIN t r ON l.a = r.b", "a? a"),
        ("SELECT a, count(*) AS n, max(b) AS m FROM t GROUP BY a", "a n m?"),
        ("SELECT a, a + 1 AS c, c * 2 AS d, a IS NULL AS e FROM t GROUP BY ROLLUP (a)", "a? c? d? e"),
        ("SELECT a, a + 1 AS c FROM t GROUP BY a, ROLLUP (b)", "a c"),
        ("SELECT a, a AS c FROM t UNION ALL SELECT a, b FROM t", "a c?"),
        (
            "SELECT x.pos, y.pos FROM t, LATERAL posexplode(array(a)) x, LATERAL posexplode_outer(array(a)) y",
            "pos pos?",
        ),
        ("SELECT rank() OVER (ORDER BY a) AS r, lag(a) OVER (ORDER BY a) AS l FROM t", "r l?"),
    ] {
        assert_eq!(columns(&resolved(&format!("{table} {query}"))), expected, "{query}");
    }
}

#[test]
fn a_parameter_takes_its_type_from_its_first_use() {
    let script = resolved(
        "SELECT :name AS name, CAST(:day AS DATE) AS day
         FROM read_files('logs/' || :folder, format => 'json', schema => 'id BIGINT')
         WHERE id > :least AND id IN (:ids) AND :least < 1.5 LIMIT :rows",
    );
    let types: Vec<_> = script.parameters.iter().map(|each| (each.name.as_str(), each.ty)).collect();
    let expected = [
        ("folder", Type::String),
        ("least", Type::BigInt),
        ("ids", Type::array(Type::BigInt)),
        ("name", Type::String),
        ("day", Type::Date),
        ("rows", Type::Int),
    ];
    assert_eq!(types, expected);
}

#[test]
fn each_use_of_a_view_has_its_own_columns_and_the_same_source() {
    let script = resolved(
        "CREATE TEMP VIEW v AS SELECT * FROM read_files(:path, format => 'json', schema => 'id INT');
         SELECT * FROM v UNION ALL SELECT * FROM v",
    );
    let mut scans = Vec::new();
    script.statements[0].query.plan.visit(&mut |plan| {
        if let Plan::Scan(scan) = plan {
            scans.push(scan);
        }
    });
    assert!(Rc::ptr_eq(&scans[0].source, &scans[1].source));
    assert_ne!(scans[0].columns[0].0, scans[1].columns[0].0);
}

#[test]
fn a_pivots_values_are_found_once_and_after_the_writes_before_them() {
    let sql = "INSERT OVERWRITE DIRECTORY 'first' USING json SELECT 1 AS id;
        CREATE TEMP VIEW wide AS SELECT * FROM range(3) PIVOT (count(*) FOR id IN (ANY));
        INSERT OVERWRITE DIRECTORY 'second' USING json SELECT * FROM wide;
        SELECT * FROM wide, wide";
    let mut host = Staged { cells: vec![vec![None], vec![Some("7".into())]], ..Staged::default() };
    let script = resolved_by(&mut host, sql).unwrap();
    assert_eq!(host.stages, [[true, false]]);
    assert_eq!(script.statements.len(), 2);
    assert_eq!(columns(&script), "null? 7? null? 7?");
    assert!(refusal(sql).contains("does not support PIVOT ... IN (ANY)"));
}

#[test]
fn a_pivot_that_cannot_see_the_data_must_give_the_result() {
    let wide = "CREATE TEMP VIEW wide AS SELECT * FROM (SELECT id % 2 AS k, id FROM range(3)) PIVOT (count(*) FOR id IN (ANY));";
    let script = resolved(&format!("{wide} SELECT 1, * FROM wide WHERE k > 0 ORDER BY k LIMIT 1"));
    assert_eq!(script.pivot.map(|pivot| pivot.position), Some(2));
    for later in [
        "SELECT `1` FROM wide",
        "SELECT hash(*) FROM wide",
        "SELECT *, * FROM wide",
        "SELECT DISTINCT * FROM wide",
        "SELECT * FROM wide ORDER BY 2",
        "SELECT * FROM wide WHERE k IN (SELECT hash(*) FROM wide)",
        "SELECT * FROM wide UNION ALL SELECT * FROM wide",
    ] {
        assert!(refusal(&format!("{wide} {later}")).contains("does not support PIVOT ... IN (ANY)"), "{later}");
    }
}

#[test]
fn only_the_last_query_runs() {
    assert_eq!(resolved("SELECT 1; SELECT 2; SET spark.sql.shuffle.partitions = 8").statements.len(), 1);
    assert!(refusal("SELECT nope; SELECT 2").starts_with("[UNRESOLVED_COLUMN"));
}

#[test]
fn what_would_see_a_later_write_is_refused() {
    let table = "CREATE TEMP VIEW t (id INT) USING json OPTIONS (path :path);";
    let write = "INSERT INTO t VALUES (1);";
    assert!(refusal(&format!("{table} SELECT * FROM t; {write}")).contains("a later statement writes"));
    let variable = "DECLARE top = (SELECT max(id) FROM t);";
    assert!(refusal(&format!("{table} {variable} {write} SELECT top")).contains("after a write"));
    assert_eq!(resolved(&format!("{table} SELECT * FROM t; {write} SELECT * FROM t")).statements.len(), 2);
}

#[test]
fn a_setting_that_changes_results_is_refused() {
    assert!(resolved("SET spark.sql.ansi.enabled = true; SET spark.executor.memory = 4g").statements.is_empty());
    assert!(refusal("SET spark.sql.ansi.enabled = false").contains("it is always true"));
    assert!(refusal("SET spark.sql.legacy.sizeOfNull = true").contains("it could change a result"));
}

#[test]
fn check_tells_each_mistake_once() {
    let sql = "CREATE TEMP VIEW v AS SELECT nope; SELECT * FROM v; SELECT 1; SELECT * FROM w";
    let mistakes = resolve::check(&syntax::parse(sql).unwrap(), &mut Fixed);
    let conditions: Vec<_> = mistakes.iter().map(|mistake| mistake.error.condition()).collect();
    assert_eq!(conditions, ["UNRESOLVED_COLUMN", "TABLE_OR_VIEW_NOT_FOUND"]);
}

#[test]
fn a_views_columns_can_be_asked_for() {
    let script = syntax::parse("CREATE TEMP VIEW v (a, b) AS SELECT 1, 'x'; SELECT 2").unwrap();
    let columns = resolve::view_columns(&script, &mut Fixed, "V").unwrap();
    assert_eq!(
        columns.iter().map(|each| (each.name, each.ty)).collect::<Vec<_>>(),
        [("a", Type::Int), ("b", Type::String)]
    );
}

#[test]
fn a_misspelling_gets_a_suggestion() {
    let table = "CREATE TEMP VIEW staff AS SELECT 1 AS id, 'Ana' AS name;";
    for (query, expected) in [
        ("SELECT nmae FROM staff", "did you mean `name`?"),
        ("SELECT s.nmae FROM staff s", "did you mean `name`?"),
        ("SELECT staff.name FROM staff s", "did you mean `s.name`?"),
        ("SELECT * FROM staf", "did you mean `staff`?"),
        ("WITH people AS (SELECT 1) SELECT * FROM peple", "did you mean `people`?"),
        ("SELECT zzz FROM staff", "the names here are `id`, `name`"),
    ] {
        let message = refusal(&format!("{table} {query}"));
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_chain_of_unions_is_one_operator() {
    let branches: Vec<_> = (0..5000).map(|number| format!("SELECT {number} AS n")).collect();
    let script = resolved(&branches.join(" UNION ALL "));
    assert!(matches!(&script.statements[0].query.plan, Plan::Union { inputs, .. } if inputs.len() == 5000));
}

#[test]
fn a_query_that_doubles_at_each_step_is_refused() {
    let mut steps = vec![format!("t0 AS (SELECT {})", vec!["1"; 100].join(", "))];
    steps.extend((0..60).map(|step| format!("t{} AS (TABLE t{step} UNION ALL TABLE t{step})", step + 1)));
    assert!(refusal(&format!("WITH {} TABLE t60", steps.join(", "))).contains("a statement of more than"));
}
