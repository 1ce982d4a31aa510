//! The functions' declarations are the source of `docs/functions.md`, and their examples are tests.

mod common;

use std::{fmt::Write, fs, path::Path};

use sparkql_compiler::typing::{SPECIAL_FORMS, Signature};
use sparkql_runtime::function::{AGGREGATES, Declaration, FAMILIES};

/// What the reference says about one declaration or special form.
struct Entry {
    family: &'static str,
    sql: &'static [&'static str],
    doc: &'static str,
    examples: &'static [(&'static str, &'static str)],
}

const AGGREGATE: &str = "Aggregates";

fn entries() -> Vec<Entry> {
    let entry = |family, &Declaration { sql, doc, examples, .. }: &_| Entry { family, sql, doc, examples };
    let forms = SPECIAL_FORMS.iter().map(|form| Entry {
        family: form.family,
        sql: form.sql,
        doc: form.doc,
        examples: std::slice::from_ref(&form.example),
    });
    let scalars = FAMILIES.iter().flat_map(|&(family, all)| all.iter().map(move |each| entry(family, each)));
    let aggregates = AGGREGATES.iter().copied().flatten().map(|each| entry(AGGREGATE, each));
    forms.chain(scalars).chain(aggregates).filter(|entry| !entry.examples.is_empty()).collect()
}

const INTRODUCTION: &str = "# Functions

Each function gives what Spark 4.3 gives in ANSI mode. A null argument makes the result null, unless the description
says otherwise. [The dialect](dialect.md#functions) lists window functions and generators. Spark's other functions are
[refused by name](spark.md#what-is-refused) when the query is compiled.

| in a signature | means |
| --- | --- |
| `STRING`, `ARRAY<INT>` | that type, or one that Spark casts to it implicitly |
| `STRICT INT` | that type, or one that widens to it |
| `NUMERIC`, `INTEGRAL`, `DECIMAL`, `YEAR_MONTH`, `DAY_TIME`, `ANY` | any type of that kind |
| `T`, `U`, `K`, `V` | any type, the same at each use. `ORDERED` rules out maps and variants |
| `(T) -> U` | a lambda, as in `x -> x + 1` |
| `CONST` | only a constant |
| `= 1`, `...` | an argument that may be left out, or repeated |
| `input:` | an argument that may be given by name, as `input => x` |
| `-> ?` | a type that depends on the arguments |

This page is made from the declarations in the source, and each example is a test. To bring it up to date:
`SPARKQL_ACCEPT=1 cargo test -p sparkql-cli --test functions reference`.
";

fn reference() -> String {
    let mut entries = entries();
    entries.sort_by_key(|entry| (entry.family, Signature::name_in(entry.sql[0])));
    let code = |text: &str| if text.contains('`') { format!("`` {text} ``") } else { format!("`{text}`") };
    let mut page = INTRODUCTION.to_owned();
    for family in entries.chunk_by(|left, right| left.family == right.family) {
        writeln!(page, "\n## {}\n\n| function | gives | example |\n| --- | --- | --- |", family[0].family).unwrap();
        for Entry { sql, doc, examples, .. } in family {
            let sql: Vec<_> = sql.iter().map(|text| code(text)).collect();
            let doc: Vec<_> = doc.split_whitespace().collect();
            let examples: Vec<_> =
                examples.iter().map(|(call, answer)| format!("{} is {}", code(call), code(answer))).collect();
            let cells = [sql.join("<br>"), doc.join(" "), examples.join("<br>")];
            writeln!(page, "| {} |", cells.map(|cell| cell.replace('|', "\\|").replace('\n', "\\n")).join(" | "))
                .unwrap();
        }
    }
    page
}

#[test]
fn the_reference_is_current() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/functions.md");
    if std::env::var_os("SPARKQL_ACCEPT").is_some() {
        fs::write(&path, reference()).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap() == reference(),
        "docs/functions.md is stale: its introduction says what to run"
    );
}

/// Runs the examples in batches, each as the query that `query` makes of their calls. It must give one row for each.
fn check_examples(aggregates: bool, query: fn(&[&str]) -> String) {
    let entries = entries();
    let chosen = entries.iter().filter(|entry| (entry.family == AGGREGATE) == aggregates);
    let examples: Vec<_> = chosen.flat_map(|entry| entry.examples).collect();
    let mut wrong = Vec::new();
    for batch in examples.chunks(150) {
        let calls: Vec<_> = batch.iter().map(|(call, _)| *call).collect();
        let output = common::run(&query(&calls));
        assert_eq!(output.lines().count(), batch.len());
        for ((call, expected), line) in batch.iter().zip(output.lines()) {
            let row: serde_json::Value = serde_json::from_str(line).unwrap();
            let answer = row["answer"].as_str().unwrap_or("NULL");
            if answer != *expected {
                wrong.push(format!("{call} is {answer}, not {expected}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn the_scalar_examples_hold() {
    check_examples(false, |calls| {
        let answers: Vec<_> = calls.iter().map(|call| format!("string({call})")).collect();
        format!("SELECT explode(array({})) AS answer", answers.join(",\n"))
    });
}

#[test]
fn the_aggregate_examples_hold() {
    check_examples(true, |calls| {
        let select = |call| format!("SELECT string(value) AS answer FROM (SELECT {call}) AS example(value)");
        calls.iter().map(select).collect::<Vec<_>>().join("\nUNION ALL ")
    });
}
