use std::{collections::HashSet, env, fs, io::Write, path::Path, sync::Arc, time::Duration};

use s3_server::Fault;
use sparkql::sparkql;

use super::{assert_fails, lines, numbers, numbers_of, query};
use crate::bucket::{on_any_server, on_our_server, put, put_all};

const ROWS: i64 = 20_000;
/// So little memory makes the requests small, and many.
const LITTLE: u64 = 4 << 20;

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
    encoder.write_all(text.as_bytes()).and_then(|()| encoder.finish()).unwrap()
}

fn put_large() -> [&'static str; 2] {
    put_all([("large/a.json", lines(0..ROWS).into_bytes()), ("large/a.json.gz", gzip(&lines(0..ROWS)))]);
    ["s3://bucket/large/a.json", "s3://bucket/large/a.json.gz"]
}

fn is_later_range(request: &str) -> bool {
    request.contains("bytes=") && !request.contains("bytes=0-")
}

#[test]
fn each_row_arrives_once_and_in_order() {
    on_any_server(&[], || {
        for path in put_large() {
            for threads in [1, 5] {
                let found = numbers_of(query(path).threads(threads).memory_limit(LITTLE)).unwrap();
                assert!(found.into_iter().eq(0..ROWS), "{path}");
            }
        }
    });
}

#[test]
fn a_record_may_be_longer_than_all_that_is_read_ahead() {
    on_any_server(&[], || {
        put("long/a.json", format!("{}{{\"pad\":\"{}\",\"n\":5}}\n{}", lines(0..5), "x".repeat(4 << 20), lines(6..9)));
        let found = numbers_of(query("s3://bucket/long/a.json").threads(2).memory_limit(LITTLE));
        assert_eq!(found.unwrap(), Vec::from_iter(0..9));
    });
}

#[test]
fn requests_are_few_and_go_out_together() {
    on_our_server(&[], |server| {
        let [large, _] = put_large();
        put_all((0..40).map(|n| (format!("small/{n:02}.json"), lines([n]))));
        let ranges = |query| {
            server.take_requests();
            server.take_most_at_once();
            numbers_of(query).unwrap();
            let ranges: Vec<_> = server.take_requests().into_iter().filter(|it| it.contains("bytes=")).collect();
            assert_eq!(ranges.len(), HashSet::<_>::from_iter(&ranges).len());
            (ranges.len(), server.take_most_at_once())
        };
        server.inject(|request| request.contains("bytes=").then_some(Fault::Delay(Duration::from_millis(300))));
        assert_eq!(ranges(query(large).threads(2).memory_limit(1 << 30)), (1, 1));
        assert!(matches!(ranges(query(large).threads(2).memory_limit(LITTLE)), (8, 2..)));
        assert!(matches!(ranges(query("s3://bucket/small").threads(1)), (40, 2..)));
    });
}

#[test]
fn a_dropped_connection_or_a_503_loses_and_repeats_nothing() {
    on_our_server(&[], |server| {
        for path in put_large() {
            for fault in [Fault::Cut, Fault::BUSY] {
                // A request that is made again ends where it did.
                let mut seen = HashSet::new();
                server.inject(move |request| {
                    let is_new = seen.insert(request.rsplit('-').next()?.to_owned());
                    (is_new && is_later_range(request)).then(|| fault.clone())
                });
                server.take_requests();
                assert!(numbers_of(query(path).memory_limit(LITTLE)).unwrap().into_iter().eq(0..ROWS), "{path}");
                assert!(server.take_requests().iter().filter(|request| is_later_range(request)).count() >= 14);
            }
        }
    });
}

#[test]
fn an_object_that_is_replaced_in_mid_read_is_an_error() {
    on_our_server(&[], |server| {
        // As long as the old one, and with no tag that the server remembers.
        let file = Path::new(&env::var("SERVED_FOLDER").unwrap()).join("bucket/a.json");
        fs::write(&file, lines(0..ROWS + 5000)).unwrap();
        let replace = Fault::Before(Arc::new(move || {
            fs::write(file.with_extension("new"), lines(0..ROWS + 5000).replace("pad", "new")).unwrap();
            fs::rename(file.with_extension("new"), &file).unwrap();
        }));
        server.inject(move |request| request.contains("bytes=2097152-").then(|| replace.clone()));
        let outcome = numbers_of(query("s3://bucket/a.json").threads(1).memory_limit(LITTLE));
        assert_fails(outcome, "FAILED_READ_FILE", "s3://bucket/a.json: it was replaced while it was being read");
    });
}

#[test]
fn a_store_that_fails_is_no_corrupt_file() {
    on_our_server(&[], |server| {
        let paths = put_large();
        server.inject(|request| is_later_range(request).then_some(Fault::Reply(400, "<Code>Odd</Code>")));
        for path in paths {
            let count = sparkql!(
                "SELECT count(*) AS n FROM read_files(:path, format => 'json', schema => 'n INT', ignoreCorruptFiles => true)",
                path
            );
            let words = format!("{path}: the store answered 400 Bad Request (Odd)");
            assert_fails(count.memory_limit(LITTLE).collect(), "FAILED_READ_FILE", &words);
        }
    });
}

#[test]
fn an_object_that_is_gone_is_missing() {
    on_our_server(&[], |server| {
        put_all([("logs/a.json", lines([1])), ("logs/b.json", lines([2]))]);
        server.inject(|request| request.contains("a.json").then_some(Fault::Reply(404, "<Code>NoSuchKey</Code>")));
        assert_fails(numbers("s3://bucket/logs"), "FAILED_READ_FILE", "logs/a.json: it does not exist");
        let rows = sparkql!(
            "SELECT n FROM read_files('s3://bucket/logs', format => 'json', schema => 'n INT', ignoreMissingFiles => true)"
        );
        assert_eq!(Vec::from_iter(rows.collect().unwrap().iter().map(|row| row.n)), [Some(2)]);
    });
}
