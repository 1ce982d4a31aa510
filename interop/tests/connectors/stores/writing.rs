use std::io::{self, Read};

use s3_server::Fault;
use sparkql::{Report, Result, sparkql};

use super::{assert_fails, lines, numbers};
use crate::bucket::{clear, keys, on_any_server, on_our_server, put, text_of};

/// Rows that make more than one part.
const MANY: i64 = 900;
/// A server that is not optimised is slow to check the signature of so many bytes.
const UNSIGNED: &[(&str, &str)] = &[("AWS_UNSIGNED_PAYLOAD", "true")];

/// Writes the numbers below `count`, and fails at `bad`.
fn overwrite(path: &str, count: i64, bad: i64) -> Result<Report> {
    let write = sparkql!(
        "INSERT OVERWRITE DIRECTORY USING json OPTIONS (path :path)
         SELECT id AS n, repeat('x', 10000) AS pad, assert_true(id <> :bad)::int AS ok FROM range(:count)",
        path,
        count,
        bad
    );
    write.threads(1).execute()
}

fn position(requests: &[String], start: &str, part: &str) -> usize {
    requests.iter().position(|request| request.starts_with(start) && request.contains(part)).expect(part)
}

#[test]
fn a_write_replaces_what_was_there() {
    on_any_server(UNSIGNED, || {
        for count in [3, MANY, 0] {
            overwrite("s3://bucket/out", count, -1).unwrap();
            assert!(numbers("s3://bucket/out").unwrap().into_iter().eq(0..count));
            assert!(
                matches!(&keys("out/")[..], [mark, part] if mark == "out/_SUCCESS" && part.starts_with("out/part-"))
            );
        }
    });
}

#[test]
fn new_files_are_complete_before_old_ones_go_and_the_mark_comes_last() {
    on_our_server(UNSIGNED, |server| {
        overwrite("s3://bucket/out", 1, -1).unwrap();
        server.take_requests();
        let mut refused = false;
        server.inject(move |request| {
            (request.contains("partNumber=2") && !std::mem::replace(&mut refused, true)).then_some(Fault::BUSY)
        });
        overwrite("s3://bucket/out", MANY, -1).unwrap();
        let requests = server.take_requests();
        assert_eq!(requests.iter().filter(|request| request.contains("partNumber")).count(), 3);
        let [complete, delete, mark] = requests.last_chunk().unwrap();
        assert!(complete.starts_with("POST /bucket/out/part-") && complete.contains("uploadId"), "{requests:?}");
        assert!(delete.starts_with("POST /bucket?delete") && mark == "PUT /bucket/out/_SUCCESS", "{requests:?}");
    });
}

#[test]
fn a_write_that_fails_aborts_its_upload_and_leaves_what_was_there() {
    on_our_server(UNSIGNED, |server| {
        overwrite("s3://bucket/out", 2, -1).unwrap();
        let before = keys("out/");
        let check = || {
            let requests = server.take_requests();
            assert!(position(&requests, "POST", "?uploads") < position(&requests, "DELETE", "uploadId"));
            assert_eq!(keys("out/"), before);
        };
        assert_fails(overwrite("s3://bucket/out", MANY, MANY - 1), "USER_RAISED_EXCEPTION", "");
        check();
        for part in ["partNumber=1", "partNumber=2"] {
            server.inject(move |request| request.contains(part).then_some(Fault::DENIED));
            assert_fails(overwrite("s3://bucket/out", MANY, -1), "TASK_WRITE_FAILED", "access is denied");
            check();
        }
    });
}

#[test]
fn partitions_are_replaced_one_by_one_or_added_to() {
    on_any_server(&[], || {
        clear("days/");
        let rows = sparkql!(
            "CREATE TABLE t (n INT, day STRING) USING csv PARTITIONED BY (day) LOCATION 's3://bucket/days';
             INSERT INTO t VALUES (1, 'mon'), (2, 'monday'), (3, 'a/b c%');
             INSERT OVERWRITE t VALUES (4, 'mon'), (5, NULL);
             INSERT INTO t VALUES (6, 'mon');
             SELECT * FROM t ORDER BY n"
        );
        let rows = rows.collect().unwrap();
        let found = Vec::from_iter(rows.iter().map(|row| (row.n.unwrap(), row.day.as_deref())));
        assert_eq!(found, [(2, Some("monday")), (3, Some("a/b c%")), (4, Some("mon")), (5, None), (6, Some("mon"))]);
    });
}

#[test]
fn files_of_a_write_that_could_not_finish_are_taken_back() {
    on_our_server(&[], |server| {
        server.inject(|request| (request.starts_with("PUT") && request.contains("day%3D2")).then_some(Fault::DENIED));
        let write = sparkql!(
            "CREATE TABLE t USING json PARTITIONED BY (day) LOCATION 's3://bucket/days'
             AS SELECT id AS n, id AS day FROM range(4)"
        );
        assert_fails(write.execute(), "TASK_WRITE_FAILED", "s3://bucket/days could not be written: access is denied");
        assert_eq!(keys("days"), [""; 0]);
    });
}

#[test]
fn parquet_is_written_and_read_back() {
    on_any_server(&[], || {
        let rows = sparkql!(
            "INSERT OVERWRITE DIRECTORY 's3://bucket/columns' USING parquet SELECT id, id % 7 AS rest FROM range(5000);
             SELECT count(*) AS count FROM read_files('s3://bucket/columns', format => 'parquet', schema => 'id BIGINT, rest BIGINT')
             WHERE rest = 0 AND id >= 7"
        );
        assert_eq!(rows.collect().unwrap()[0].count, 714);
    });
}

#[test]
fn overwriting_refuses_what_it_refuses_on_disk() {
    on_any_server(&[], || {
        put("mine/notes.txt", "keep");
        put("nested/below/part-00000.json", lines([1]));
        put("input/part-00000.json", lines([1]));
        assert_fails(overwrite("s3://bucket/mine", 1, -1), "UNSUPPORTED_OVERWRITE", "it holds notes.txt");
        assert_fails(overwrite("s3://bucket/nested/", 1, -1), "UNSUPPORTED_OVERWRITE", "it holds below/");
        assert_fails(overwrite("s3://bucket", 1, -1), "UNSUPPORTED_OVERWRITE", "which no such write makes");
        assert_fails(overwrite("s3://bucket/mine/notes.txt", 1, -1), "TASK_WRITE_FAILED", "not a directory");
        assert_fails(overwrite("s3://no-such-bucket/out", 1, -1), "TASK_WRITE_FAILED", "its bucket does not exist");
        let copy = sparkql!(
            "INSERT OVERWRITE DIRECTORY USING json OPTIONS (path :to)
             SELECT * FROM read_files(:from, format => 'json', schema => 'n INT')",
            from = "s3a://bucket/input/part*",
            to = "s3://bucket/input"
        );
        assert_fails(copy.execute(), "UNSUPPORTED_OVERWRITE", "the same statement reads it");
        assert_eq!((text_of("mine/notes.txt"), keys("input/")), ("keep".into(), vec!["input/part-00000.json".into()]));
    });
}

#[test]
fn bad_records_reach_a_store_even_if_the_run_fails() {
    on_any_server(&[], || {
        put("mixed/a.json", lines([1]) + "oops\n");
        for allowed in [1, 0] {
            clear("bad/");
            let read = sparkql!(
                "SELECT n FROM read_files('s3://bucket/mixed', format => 'json', schema => 'n INT',
                                          badRecordsPath => 's3://bucket/bad')"
            );
            assert_eq!(read.max_malformed(allowed).collect().is_ok(), allowed == 1);
            let [file] = &keys("bad/")[..] else { panic!("{:?}", keys("bad/")) };
            assert!(text_of(file).starts_with(r#"{"path":"s3://bucket/mixed/a.json","line":2,"record":"oops""#));
        }
    });
}

#[test]
fn a_signal_aborts_the_uploads_of_rows_and_of_bad_records() {
    /// Does at the end of the input what a program's signal handler does.
    struct Interrupt;

    impl Read for Interrupt {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Ok(sparkql_runtime::write::abandon(|| 0))
        }
    }

    on_our_server(UNSIGNED, |server| {
        let pair = format!("{{\"pad\":\"{0}\"}}\n{0}\n", "x".repeat(10_000));
        let write = sparkql!(
            "INSERT OVERWRITE DIRECTORY 's3://bucket/out' USING json
             SELECT * FROM read_files(:path, format => 'json', schema => 'pad STRING', badRecordsPath => 's3://bucket/bad')",
            path = sparkql::Source::reader(io::Cursor::new(pair.repeat(MANY as usize + 200)).chain(Interrupt))
        );
        assert_fails(write.threads(1).execute(), "TASK_WRITE_FAILED", "given up");
        let requests = server.take_requests();
        assert_eq!(requests.iter().filter(|it| it.starts_with("DELETE") && it.contains("uploadId")).count(), 2);
        assert_eq!(keys(""), [""; 0]);
    });
}
