//! Output appears whole or not at all.

#![cfg(unix)]

mod common;

use std::{
    collections::BTreeMap,
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::{Child, Command, Output, Stdio},
    thread,
    time::Duration,
};

use common::{run, sparkql};
use tempfile::{TempDir, tempdir};

const COPY: &str = "INSERT OVERWRITE DIRECTORY 'out' USING json
                    SELECT 1000000 div n AS share FROM read_files(:input, schema => 'n INT', header => false)";

fn command(folder: &TempDir, sql: &str, flags: &[&str]) -> Command {
    let mut command = sparkql();
    command.current_dir(folder).args(["run", "-e", sql]).args(flags);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn numbers(count: usize) -> String {
    (1..=count).map(|n| format!("{n}\n")).collect()
}

/// All the files below `folder`, hidden ones too.
fn files(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let found = walkdir::WalkDir::new(folder).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    found
        .filter_map(|file| Some((file.path().strip_prefix(folder).ok()?.to_owned(), fs::read(file.path()).ok()?)))
        .collect()
}

fn with_old_output() -> (TempDir, BTreeMap<PathBuf, Vec<u8>>) {
    let folder = tempdir().unwrap();
    let mut first = command(&folder, COPY, &["--param=input=-"]).spawn().unwrap();
    first.stdin.take().unwrap().write_all(b"5\n").unwrap();
    assert!(first.wait().unwrap().success());
    let old = files(folder.path());
    assert_eq!(old.values().flatten().copied().collect::<Vec<_>>(), b"{\"share\":200000}\n");
    (folder, old)
}

fn wait_for_new_rows(folder: &TempDir, child: &mut Child) {
    while files(folder.path()).values().all(|content| content.len() < 1000) {
        assert!(child.try_wait().unwrap().is_none(), "the run ended first");
        thread::sleep(Duration::from_millis(5));
    }
}

/// A run that has written some rows, and waits for more input.
fn halfway(folder: &TempDir) -> Child {
    let mut child = command(folder, COPY, &["--param=input=-"]).spawn().unwrap();
    child.stdin.as_mut().unwrap().write_all(numbers(400_000).as_bytes()).unwrap();
    wait_for_new_rows(folder, &mut child);
    child
}

fn assert_refused(output: &Output, words: &str) {
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(1) && said.contains(words), "{}: {said}", output.status);
}

#[test]
fn a_killed_run_leaves_the_old_output_and_the_next_run_cleans_up() {
    let (folder, old) = with_old_output();
    let mut child = halfway(&folder);
    child.kill().unwrap();
    child.wait().unwrap();
    let visible = files(folder.path()).into_iter().filter(|(path, _)| path.starts_with("out"));
    assert_eq!(visible.collect::<BTreeMap<_, _>>(), old);
    assert!(command(&folder, COPY, &["--param=input=-"]).output().unwrap().status.success());
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn a_run_that_is_told_to_stop_leaves_nothing_behind() {
    let (folder, old) = with_old_output();
    let mut child = halfway(&folder);
    let _open = child.stdin.take();
    assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success());
    assert!(!child.wait().unwrap().success());
    assert_eq!(files(folder.path()), old);
}

#[test]
fn a_run_that_fails_midway_leaves_the_old_output() {
    let (folder, old) = with_old_output();
    let mut child = halfway(&folder);
    child.stdin.take().unwrap().write_all(b"0\n").unwrap();
    assert_refused(&child.wait_with_output().unwrap(), "DIVIDE_BY_ZERO");
    assert_eq!(files(folder.path()), old);
}

#[test]
fn a_write_that_the_system_refuses_midway_leaves_the_old_output() {
    let ((folder, old), inputs) = (with_old_output(), tempdir().unwrap());
    let (input, program) = (inputs.path().join("in.csv"), inputs.path().join("copy"));
    fs::write(&input, numbers(200_000)).unwrap();
    assert!(sparkql().args(["build", "-e", COPY, "-o"]).arg(&program).status().unwrap().success());
    let limited = "trap '' XFSZ; ulimit -f 1000; exec \"$0\" --param \"input=$1\"";
    let output = Command::new("sh").args(["-c", limited]).args([program, input]).current_dir(&folder).output().unwrap();
    assert_refused(&output, "TASK_WRITE_FAILED");
    assert_eq!(files(folder.path()), old);
}

#[test]
fn an_input_that_is_cut_short_while_it_is_read_leaves_the_old_output() {
    let ((folder, old), inputs) = (with_old_output(), tempdir().unwrap());
    let input = inputs.path().join("in.csv");
    fs::write(&input, numbers(1000).repeat(20_000)).unwrap();
    let mut child = command(&folder, COPY, &[&format!("--param=input={}", input.display())]).spawn().unwrap();
    wait_for_new_rows(&folder, &mut child);
    fs::File::create(&input).unwrap();
    assert_refused(&child.wait_with_output().unwrap(), "in.csv");
    assert_eq!(files(folder.path()), old);
}

#[test]
fn too_many_malformed_records_publish_nothing() {
    let (folder, old) = with_old_output();
    for limit in ["--max-malformed=0", "--max-malformed=10%"] {
        let mut child = command(&folder, COPY, &["--param=input=-", limit]).spawn().unwrap();
        child.stdin.take().unwrap().write_all(b"1\n2\nthree\n").unwrap();
        assert_refused(&child.wait_with_output().unwrap(), "malformed");
        assert_eq!(files(folder.path()), old);
    }
}

#[test]
fn output_reads_back_in_order_whatever_its_compression() {
    let folder = tempdir().unwrap();
    for name in ["rows.csv", "rows.tsv.gz", "rows.csv.zst", "rows.csv.bz2"] {
        let output =
            command(&folder, "SELECT id, id % 3 AS rest FROM range(40000)", &["--output", name, "--threads=3"])
                .output();
        assert!(output.unwrap().status.success());
        let back =
            "SELECT collect_list(id) = sequence(0, 39999) AS same FROM read_files(:path, schema => 'id INT, rest INT')";
        let back = command(&folder, back, &["--format=json", &format!("--param=path={name}")]).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&back.stdout), "{\"same\":true}\n", "{name}");
    }
}

#[test]
fn partitions_stay_inside_their_folder() {
    let folder = tempdir().unwrap();
    let rows = "SELECT * FROM VALUES (1, '../up'), (2, NULL), (3, '../up') AS t(id, place)";
    assert!(
        command(&folder, rows, &["--output=out", "--format=csv", "--partition-by=place"]).status().unwrap().success()
    );
    let folders: Vec<_> = files(folder.path()).into_keys().map(|path| path.with_file_name("")).collect();
    assert_eq!(folders, ["out", "out/place=..%2Fup", "out/place=__HIVE_DEFAULT_PARTITION__"].map(PathBuf::from));
    let back =
        run(&format!("SELECT id, place FROM read_files('{}/out') ORDER BY id DESC LIMIT 2", folder.path().display()));
    assert_eq!(back, "{\"id\":3,\"place\":\"../up\"}\n{\"id\":2,\"place\":null}\n");
}

#[test]
fn the_current_folder_is_not_replaced() {
    let folder = tempdir().unwrap();
    let flags = ["--output=.", "--format=csv", "--partition-by=k"];
    assert_refused(&command(&folder, "SELECT 1 AS k, 2 AS v", &flags).output().unwrap(), "current folder");
}

#[test]
fn output_does_not_replace_its_own_input() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("in.csv"), "n\n1\n").unwrap();
    let output =
        command(&folder, "SELECT n + 1 AS n FROM read_files('in.csv')", &["--output=./in.csv"]).output().unwrap();
    assert_refused(&output, "UNSUPPORTED_OVERWRITE");
    assert_eq!(files(folder.path()), BTreeMap::from([("in.csv".into(), b"n\n1\n".to_vec())]));
}
