//! Parsing, printing, expanding and routing, through the public tree.

mod expand;
#[path = "../../../runtime/src/testing.rs"]
mod testing;

use std::{fs, path::Path};

use sparkql_compiler::syntax::{
    Body, Expr, ExprKind, Query, Relation, Tree, parse, parse_expression, parse_schema, parse_type,
};

const SPELLINGS: &str = include_str!("spellings.sql");

#[track_caller]
fn assert_round_trip(sql: &str) {
    let tree = parse(sql).unwrap_or_else(|error| panic!("{sql}\n{}", error.error));
    let printed = tree.to_string();
    let again = parse(&printed).unwrap_or_else(|error| panic!("{sql}\n{printed}\n{}", error.error));
    assert!(tree == again, "{sql}\nprints as\n{printed}\nwhich is read as\n{again}");
}

fn statements() -> impl Iterator<Item = &'static str> {
    SPELLINGS.lines().skip(1)
}

#[test]
fn every_spelling_survives_printing() {
    statements().for_each(assert_round_trip);
}

#[test]
fn conformance_scripts_survive_printing() {
    let mut count = 0;
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../conformance")).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_none_or(|extension| extension != "sql") {
            continue;
        }
        let suite = fs::read_to_string(path).unwrap().replace("\n-- setup", "\n-- case:");
        for case in suite.split("\n-- case:").skip(1) {
            let sql = format!("--{}", case.split("\n-- spark:").next().unwrap());
            let expects = |condition| case.contains(&format!("-- error: {condition}"));
            match parse(&sql) {
                Err(error) if expects(error.error.condition()) || expects("any") => {}
                _ => assert_round_trip(&sql),
            }
            count += 1;
        }
    }
    assert!(count > 500, "only {count} scripts were found");
}

#[test]
fn mutated_statements_are_refused_or_survive_printing() {
    let split = |sql: &'static str| sql.split_inclusive([' ', '(', ')', ',']).collect::<Vec<_>>();
    let statements: Vec<_> = statements().map(split).collect();
    let pieces = statements.concat();
    let mut accepted = 0;
    testing::check(2500, |random| {
        let mut sql = random.choice(&statements).unwrap().clone();
        let (at, from) = (random.usize(..sql.len()), random.usize(..pieces.len() - 3));
        let removed = at..sql.len().min(at + random.usize(..3));
        sql.splice(removed, pieces[from..from + random.usize(..3)].iter().copied());
        let mut bytes = sql.concat().into_bytes();
        if random.u8(..5) == 0 {
            testing::damage(random, &mut bytes, b"()[]<>'\"`\\/*-:.,; e0\xc3\xa9");
        }
        let sql = String::from_utf8_lossy(&bytes);
        match parse(&sql) {
            Ok(_) => {
                assert_round_trip(&sql);
                accepted += 1;
            }
            Err(error) => assert!(error.span.start <= sql.len(), "{sql}"),
        }
    });
    assert!(accepted > 300, "only {accepted} mutations were valid");
}

#[test]
fn spellings_mean_their_plain_forms() {
    for (written, plain) in [
        ("a + b * c || d << 1 & e = f", "((((a + (b * c)) || d) << 1) & e) = f"),
        ("NOT a = b IS NULL OR c AND d", "(NOT ((a = b) IS NULL)) OR (c AND d)"),
        ("-a::int", "-(CAST(a AS INT))"),
        ("-1::string", "CAST(-1 AS STRING)"),
        ("a -1", "a - 1"),
        ("a IS DISTINCT FROM b", "NOT a <=> b"),
        ("v:a[0].b::int", "CAST((v:['a'][0]['b']) AS INT)"),
        ("trim(LEADING 'x' FROM s)", "ltrim('x', s)"),
        ("date_add(hour, 1, t)", "timestampadd('hour', 1, t)"),
        (r"'\101\u00e9\uD83D\uDE00\U0001F600\q\%' 'it''s'", r#""Aé😀😀q\\%it's""#),
        ("INTERVAL -'-1' DAYS", "INTERVAL 1 DAY"),
    ] {
        assert_eq!(parse_expression(written).unwrap(), parse_expression(plain).unwrap(), "{written}");
    }
    let intersect_first = parse("SELECT 1 UNION (SELECT 2 INTERSECT SELECT 3)").unwrap();
    assert_eq!(parse("SELECT 1 UNION SELECT 2 INTERSECT SELECT 3").unwrap(), intersect_first);
}

#[test]
fn schemas_and_types_parse_alone() {
    let columns = parse_schema("id INT NOT NULL, `a b`: STRUCT<c: ARRAY<LONG>>").unwrap();
    let columns: Vec<_> = columns.iter().map(|column| (column.name, column.ty.to_string(), column.nullable)).collect();
    assert_eq!(columns, [("id", "int".into(), false), ("a b", "struct<c:array<bigint>>".into(), true)]);
    assert_eq!(parse_schema("struct<a:int>").unwrap(), parse_schema("a INT").unwrap());
    assert_eq!(parse_type("numeric").unwrap().to_string(), "decimal(10,0)");
}

#[test]
fn errors_point_at_the_token() {
    let mut wrong = Vec::new();
    for (sql, token, message) in [
        ("SELECT a FROM t WHERE (b > 1;", ";", "[PARSE_SYNTAX_ERROR] syntax error at or near ';': missing ')'"),
        ("SELECT * FROM 'a.csv'", "'a.csv'", "a path goes in read_files(...)"),
        ("SELEC 1", "SELEC", "expected a statement"),
        ("SELECT 1 +", "", "end of input: expected an expression"),
        ("SELECT a b c FROM t", "c", "near 'c'"),
        ("SELECT a FROM t WHERE x = = 1", "=", "expected an expression"),
        ("SELECT a FROM t ORDER BY", "", "expected an expression"),
        ("SELECT CASE WHEN a THEN 1 FROM t", "FROM", "expected WHEN, ELSE or END"),
        ("SELECT CAST(a AS 1)", "1", "expected a type"),
        ("SELECT f(a b)", "b", "expected ')'"),
        ("SELECT (a b)", "b", "near 'b'"),
        ("SELECT f(a FROM b)", "FROM", "near 'FROM'"),
        ("SELECT a, FROM t", ",", "TRAILING_COMMA_IN_SELECT"),
        ("SELECT 'é", "'", "no closing quote"),
        ("SELECT 1 /* a", "/", "UNCLOSED_BRACKETED_COMMENT"),
        ("SELECT a::text", "text", "UNSUPPORTED_DATATYPE"),
        ("SELECT * FROM a JOIN 1", "1", "expected a table"),
        ("SELECT a FROM t JOIN u ON", "", "expected an expression"),
        ("SELECT a FROM t WHERE b GROUP a", "a", "expected BY"),
        ("SELECT a FROM t WHERE b c", "c", "near 'c'"),
        ("SELECT a FROM t LIMIT 1 UNION SELECT 2", "UNION", "near 'UNION'"),
        ("SELECT 1; CREATE TEMP VIEW v SELECT 1", "SELECT", "near 'SELECT'"),
        ("SELECT ?", "?", "`:name`"),
    ] {
        let error = parse(sql).unwrap_err();
        let (found, said) = (&sql[error.span.start..error.span.end], error.error.to_string());
        if found != token || !said.contains(message) {
            wrong.push(format!("{sql}: at {found:?}, {said}"));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn spans_leave_out_spaces_and_comments() {
    let sql = "SELECT f(a) /* c */ + b -- d\n FROM t  WHERE x ";
    let script = parse(sql).unwrap();
    assert_eq!(
        script.collect(|expr: &Expr| Some(&sql[expr.span.start..expr.span.end])),
        ["f(a) /* c */ + b", "f(a)", "a", "b", "x"]
    );
    assert_eq!(script.collect(|table: &Relation| Some(&sql[table.span.start..table.span.end])), ["t"]);
}

/// What goes before the nesting, what opens a level, the core, and what closes a level.
const NESTINGS: [(&str, &str, &str, &str); 17] = [
    ("SELECT ", "(", "1", ")"),
    ("SELECT ", "f(", "1", ")"),
    ("SELECT ", "NOT (", "1", ")"),
    ("SELECT ", "CAST(", "1", " AS INT)"),
    ("SELECT ", "struct(", "1", ")"),
    ("SELECT ", "CASE WHEN a THEN ", "1", " END"),
    ("SELECT ", "CASE ", "1", " WHEN a THEN b END"),
    ("SELECT ", "(SELECT ", "1", ")"),
    ("SELECT ", "EXISTS (SELECT ", "1", ")"),
    ("SELECT ", "a IN (", "1", ")"),
    ("SELECT ", "x -> ", "1", ""),
    ("SELECT a::", "array<", "int", ">"),
    ("", "(", "SELECT 1", ")"),
    ("", "SELECT * FROM (", "SELECT 1", ") t"),
    ("", "FROM VALUES 1, (", "SELECT 1", ")"),
    ("", "WITH a AS (", "SELECT 1", ") TABLE a"),
    ("SELECT * FROM ", "(", "t", ")"),
];

/// Any backtracking over nested text would keep this from ending.
#[test]
fn nesting_takes_linear_time_and_is_limited() {
    for (start, open, core, close) in NESTINGS {
        let nested = |core, depth| format!("{start}{}{core}{}", open.repeat(depth), close.repeat(depth));
        assert_round_trip(&nested(core, 50));
        assert!(parse(&nested(core, 256)).is_ok(), "{open}");
        assert_eq!(parse(&nested("#", 256)).unwrap_err().error.condition(), "PARSE_SYNTAX_ERROR", "{open}");
        assert!(parse(&nested(core, 257)).unwrap_err().error.message().contains("256 deep"), "{open}");
    }
    for open in ["(", "/*"] {
        assert!(parse(&open.repeat(100_000)).unwrap_err().error.message().contains("256 deep"), "{open}");
    }
}

#[test]
fn long_lists_are_flat_and_long_chains_are_limited() {
    let ors = parse_expression(&["a"; 10_000].join(" OR ")).unwrap();
    assert!(matches!(ors.kind, ExprKind::Or(terms) if terms.len() == 10_000));
    let unions = parse(&["TABLE t"; 10_000].join(" UNION ALL ")).unwrap();
    assert!(unions.exists(|query: &Query| matches!(&query.body, Body::Set { rest, .. } if rest.len() == 9_999)));
    for (start, link) in [("SELECT a", " + a"), ("SELECT a", "[0]"), ("FROM t", " JOIN t"), ("SELECT ", "NOT ")] {
        let chain = |length| format!("{start}{} x", link.repeat(length));
        assert_round_trip(&chain(1000));
        assert!(parse(&chain(1001)).unwrap_err().error.message().contains("1000 operators"), "{link}");
    }
}
