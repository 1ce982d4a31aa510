//! Threads read ahead of a limit, and nothing that they meet there is told.

mod common;

use std::{fmt::Write, fs};

use common::{run, sparkql};

#[test]
fn a_limit_gives_the_same_rows_and_report_on_any_number_of_threads() {
    let folder = tempfile::tempdir().unwrap();
    for file in 0..6 {
        let mut text = format!("Title {file},\nid,n\n");
        for id in file * 60_000..(file + 1) * 60_000 {
            writeln!(text, "{id},{}", if id % 1000 == 1 { "bad" } else { "1" }).unwrap();
        }
        fs::write(folder.path().join(format!("{file}.csv")), text).unwrap();
    }
    let sql = format!(
        "SELECT id FROM read_files('{}', format => 'csv', schema => 'id INT, n INT', mode => 'DROPMALFORMED')
         WHERE id % 50000 = 10000 OR id > 110000 AND id / 0 > 0 LIMIT 3",
        folder.path().display()
    );
    assert_eq!(run(&sql), "{\"id\":10000}\n{\"id\":60000}\n{\"id\":110000}\n");
    let told = |threads| sparkql().args(["run", "--threads", threads, "-e", &sql]).output().unwrap().stderr;
    let alone = String::from_utf8(told("1")).unwrap();
    assert!(alone.contains("110 malformed") && !alone.contains("2.csv"), "{alone}");
    for threads in ["2", "3", "8"] {
        assert_eq!(String::from_utf8(told(threads)).unwrap(), alone);
    }
}
