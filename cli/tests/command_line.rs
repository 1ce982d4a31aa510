//! The commands, their flags and their statuses.

mod common;

use std::{
    fs,
    io::{self, Read, Write},
    path::Path,
    process::{Command, Stdio},
};

use common::{run, sparkql};

/// The status, standard output and standard error.
fn outcome(command: &mut Command) -> (i32, String, String) {
    let output = command.output().unwrap();
    let [out, said] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (output.status.code().unwrap(), out, said)
}

#[test]
fn the_examples_give_their_snapshots() {
    let (status, out, said) =
        outcome(sparkql().arg("test").arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/sql")));
    assert_eq!(status, 0, "{out}{said}");
}

#[test]
fn a_snapshot_that_differs_is_shown_and_kept_until_it_is_accepted() {
    let folder = tempfile::tempdir().unwrap();
    let (query, snapshot) = (folder.path().join("q.sql"), folder.path().join("q.snap"));
    let test = |flags: &[&str]| outcome(sparkql().arg("test").arg(folder.path()).args(flags));
    fs::write(&query, "-- param: n=2\nSELECT :n::int AS n").unwrap();
    assert_eq!(test(&[]).0, 1);
    let closed_pipe = io::pipe().unwrap().1;
    assert_eq!(outcome(sparkql().arg("test").arg(folder.path()).stdout(closed_pipe)).0, 1);
    assert_eq!(test(&["--accept"]).0, 0);
    let stored = "sparkql snapshot 1\nschema: struct<n:int>\nmalformed: 0\n{\"n\":2}\n";
    assert_eq!(fs::read_to_string(&snapshot).unwrap(), stored);
    fs::write(&query, "-- param: n=3\nSELECT :n::int AS n").unwrap();
    let (status, out, _) = test(&[]);
    assert!(status == 1 && out.contains("-{\"n\":2}") && out.contains("+{\"n\":3}"), "{out}");
    assert_eq!(fs::read_to_string(&snapshot).unwrap(), stored);
}

#[test]
fn parameters_are_bound_when_the_program_runs() {
    let query = "SELECT id FROM range(9) WHERE id IN (:ids) AND id > :min";
    let call = |flags: &[&str]| outcome(sparkql().args(["run", "--format=csv", "-e", query]).args(flags));
    assert_eq!(call(&["--param=ids=1,4,7", "--param=min=2"]).1, "id\n4\n7\n");
    // Nothing is built for other values, so no rustc is needed.
    let cached = outcome(sparkql().env("RUSTC", "absent").args([
        "run",
        "--format=csv",
        "-e",
        query,
        "--param=ids=[8]",
        "--param=min=0",
    ]));
    assert_eq!(cached.1, "id\n8\n");
    for (flags, words) in [
        (&["--param=ids=1"][..], ":min has no value"),
        (&["--param=ids=1", "--param=min=two"], ":min must be BIGINT"),
        (&["--param=ids=1", "--param=mni=2"], "did you mean :min?"),
    ] {
        let (status, _, said) = call(flags);
        assert!(status == 2 && said.contains(words), "{status}: {said}");
    }
}

#[test]
fn a_missing_rustc_is_named() {
    let (status, _, said) = outcome(sparkql().env("RUSTC", "absent").args(["run", "-e", "SELECT 'never built'"]));
    assert!(status == 1 && said.contains("needs Rust"), "{said}");
}

#[test]
fn check_lists_every_mistake() {
    let (status, _, said) = outcome(sparkql().args([
        "check",
        "-e",
        "CREATE TEMP VIEW v AS SELECT nope AS a; SELECT upper(), a + nah FROM v",
    ]));
    assert!(status == 1 && ["`nope`", "WRONG_NUM_ARGS", "`nah`"].iter().all(|words| said.contains(words)), "{said}");
    assert_eq!(said.matches("error: ").count(), 3, "{said}");
}

#[test]
fn check_knows_the_options_of_a_connectors_writer() {
    for (storage, words) in [
        ("parquet OPTIONS (compression 'lzo')", "CODEC_NOT_AVAILABLE"),
        ("parquet OPTIONS (compresion 'zstd')", "no option 'compresion'"),
        ("arrow OPTIONS (compression 'snappy')", "'snappy'"),
    ] {
        let script = format!("INSERT OVERWRITE DIRECTORY 'out' USING {storage} SELECT 1 AS n");
        let (status, _, said) = outcome(sparkql().args(["check", "-e", &script]));
        assert!(status == 1 && said.contains(words), "{said}");
    }
}

#[test]
fn schema_prints_sparks_tree() {
    let tree = "root\n |-- id: long (nullable = false)\n |-- tags: array (nullable = false)\n |    |-- element: string (containsNull = true)\n";
    assert_eq!(outcome(sparkql().args(["schema", "-e", "SELECT id, array('a', NULL) AS tags FROM range(1)"])).1, tree);
}

#[test]
fn standard_input_is_read_for_its_schema_and_then_for_its_rows() {
    let mut command = sparkql();
    command.args(["run", "--format=json", "-e", "SELECT sum(n) AS total FROM read_files('-', format => 'csv')"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(b"n\n1\n2.5\n").unwrap();
    assert_eq!(child.wait_with_output().unwrap().stdout, b"{\"total\":3.5}\n");
}

#[test]
fn standard_input_serves_every_stage() {
    let query = "SELECT * FROM read_files('-', schema => 'k STRING, v INT') PIVOT (sum(v) FOR k IN (ANY))";
    let mut child = sparkql()
        .args(["run", "--format=json", "-e", query])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(b"k,v\na,2\n").unwrap();
    assert_eq!(child.wait_with_output().unwrap().stdout, b"{\"a\":2}\n");
}

#[test]
fn a_named_pipe_is_not_read_again_as_if_it_were_empty() {
    let pivot = "SELECT * FROM read_files(:p, schema => 'k STRING, v INT') PIVOT (sum(v) FOR k IN (ANY))";
    let union =
        "SELECT * FROM read_files(:p, format => 'csv') UNION SELECT * FROM read_files(:p, schema => 'k STRING, v INT')";
    let beside = union.replace(":p, schema", "'-', schema");
    for (query, words) in [(pivot, "only once"), (union, "only once"), (&beside, "beside standard input")] {
        let (reader, mut writer) = io::pipe().unwrap();
        writer.write_all(b"k,v\na,2\n").unwrap();
        drop(writer);
        let (status, _, said) = outcome(sparkql().args(["run", "--param=p=/dev/fd/0", "-e", query]).stdin(reader));
        assert!(status == 1 && said.contains(words), "{said}");
    }
}

#[test]
fn a_built_program_finds_a_pivots_columns_and_names_a_connector_that_it_lacks() {
    let folder = tempfile::tempdir().unwrap();
    let query = "SELECT * FROM (SELECT id % 2 AS odd, id FROM range(:n))
        PIVOT (count(*) AS n, max(string(id)) AS text FOR id IN (ANY)) ORDER BY odd";
    let program = folder.path().join("wide");
    assert_eq!(outcome(sparkql().args(["build", "-e", query, "-o"]).arg(&program)).0, 0);
    let call = |flags: [&str; 2]| outcome(Command::new(&program).args(flags));
    assert_eq!(call(["--param=n=2", "--format=csv"]).1, "odd,0_n,0_text,1_n,1_text\n0,1,0,0,\n1,0,,1,1\n");
    for (flags, status, words) in [
        (["--param=n=5001", "--format=csv"], 1, "more than 10000 columns"),
        (["--param=n=2", "--format=parquet"], 2, "--with parquet"),
        (["--param=n=2", "--output=out.arrow.gz"], 2, "would not be a gzip file"),
    ] {
        let (ended, _, said) = call(flags);
        assert!(ended == status && said.contains(words), "{ended}: {said}");
    }
}

#[test]
fn a_closed_pipe_is_a_quiet_end() {
    let mut command = sparkql();
    command.args(["run", "--format=csv", "-e", "SELECT id FROM range(1000000000000)"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]));
}

#[test]
fn names_and_strings_never_become_code() {
    let hostile = "*/ \"} fn main() {\u{202e}";
    let view =
        format!("CREATE TEMP VIEW `{hostile}\n` AS SELECT r'{hostile}' AS `{hostile}`; SELECT * FROM `{hostile}\n`");
    assert_eq!(serde_json::from_str::<serde_json::Value>(&run(&view)).unwrap(), serde_json::json!({hostile: hostile}));
}
