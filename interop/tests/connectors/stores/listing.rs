use s3_server::Fault;
use sparkql::sparkql;

use super::{assert_fails, lines, numbers, query};
use crate::bucket::{on_any_server, on_our_server, put, put_all};

#[test]
fn a_glob_takes_every_page_of_keys() {
    on_any_server(&[], || {
        put_all((0..1100).map(|n| (format!("logs/2020-12-13-{n:04}.json"), lines([n]))));
        put_all(["logs/2020-12-12.json", "logs/2020-12-14.json"].map(|key| (key, lines([-1]))));
        let rows = sparkql!(
            "SELECT e:n::bigint AS n FROM tubi_json.`s3://bucket/logs/2020-12-13*` WITH (singleVariantColumn 'e')"
        );
        let found: Vec<_> = rows.collect().unwrap().into_iter().filter_map(|row| row.n).collect();
        assert_eq!(found, Vec::from_iter(0..1100));
    });
}

#[test]
fn a_glob_lists_only_its_fixed_prefix() {
    on_our_server(&[], |server| {
        put_all((10..16).map(|day| (format!("logs/2020-12-{day}/a.json"), lines([day]))));
        let prefixes = |path, wanted: &[i64]| {
            server.take_requests();
            assert_eq!(numbers(path).unwrap(), wanted);
            let prefix = |request: &String| Some(request.split_once("prefix=")?.1.replace("%2F", "/"));
            server.take_requests().iter().filter_map(prefix).collect::<Vec<_>>()
        };
        assert_eq!(prefixes("s3://bucket/logs/2020-12-13*", &[13]), ["logs/2020-12-13"]);
        let choices = prefixes("s3://bucket/logs/2020-12-{11,14}/*.json", &[11, 14]);
        assert_eq!(choices[1..], ["logs/2020-12-11/", "logs/2020-12-14/"]);
    });
}

#[test]
fn an_empty_page_is_not_the_end() {
    const EMPTY: &str = "<ListBucketResult><IsTruncated>true</IsTruncated>\
                         <NextContinuationToken>a</NextContinuationToken></ListBucketResult>";
    on_our_server(&[], |server| {
        put("logs/a.json", lines([1]));
        server.inject(|request| {
            (request.contains("list-type") && !request.contains("continuation")).then_some(Fault::Reply(200, EMPTY))
        });
        assert_eq!(numbers("s3://bucket/logs").unwrap(), [1]);
    });
}

#[test]
fn a_folder_s_marker_is_no_file() {
    const MARKED: &str = "<ListBucketResult>\
        <Contents><Key>logs/</Key><Size>0</Size><LastModified>2024-01-01T00:00:00Z</LastModified></Contents>\
        <Contents><Key>logs/day=1/</Key><Size>0</Size><LastModified>2024-01-01T00:00:00Z</LastModified></Contents>\
        </ListBucketResult>";
    on_our_server(&[], |server| {
        server.inject(|request| {
            Some(if request.contains("list-type") { Fault::Reply(200, MARKED) } else { Fault::DENIED })
        });
        for path in ["s3://bucket/logs", "s3://bucket/logs/", "s3://bucket/logs/*"] {
            assert!(numbers(path).unwrap().is_empty());
        }
    });
}

#[test]
fn paths_name_objects_as_they_do_files() {
    on_any_server(&[], || {
        let names = ["a.json", "b[1].json", "b1.json", "_meta.json", ".hidden", "_temporary/0/x.json", "plain/c.json"];
        put_all(names.iter().zip(1..).map(|(name, n)| (format!("tree/{name}"), lines([n]))));
        put_all([("tree/empty.json", String::new()), ("tree-two/a.json", lines([99]))]);
        for (path, wanted) in [
            ("tree", &[1, 3, 2][..]),
            ("tree//", &[1, 3, 2]),
            ("tree/*", &[1, 3, 2, 7]),
            ("tree/b[1].json", &[2]),
            ("tree/b[0-9].json", &[3]),
            ("tree/_meta.json", &[4]),
            ("tree/_m*", &[4]),
            ("tr?e/{a.json,plain/*,a.*}", &[1, 7]),
            ("tree/empty.json", &[]),
        ] {
            assert_eq!(numbers(&format!("s3a://bucket/{path}")).unwrap(), wanted, "{path}");
        }
        let notes = query("s3://bucket/tree").execute().unwrap().notes();
        assert!(matches!(&notes[..], [note] if note.starts_with("skipped s3://bucket/tree/plain: it is a folder")));
        for path in ["s3://bucket/tre", "s3://bucket/tree/z*", "s3://bucket/tree/a.json/"] {
            assert_fails(numbers(path), "PATH_NOT_FOUND", path);
        }
        let deep = sparkql!(
            "SELECT n FROM read_files('s3://bucket/tree', format => 'json', schema => 'n INT',
                                      recursiveFileLookup => true, pathGlobFilter => '[ac].json')"
        );
        assert_eq!(Vec::from_iter(deep.collect().unwrap().iter().map(|row| row.n)), [Some(1), Some(7)]);
    });
}

#[test]
fn odd_keys_are_read_and_named() {
    on_any_server(&[], || {
        let names = ["50%25 off.json", "a b.json", "a#b&c=<d>.json", "a+b.json", "données-東京.json"];
        put_all(names.iter().zip(0..).map(|(name, n)| (format!("odd +%/{name}"), lines([n]))));
        for (name, n) in names.iter().zip(0..) {
            assert_eq!(numbers(&format!("s3://bucket/odd +%/{name}")).unwrap(), [n]);
        }
        assert_eq!(numbers("s3://bucket/odd +%/*").unwrap(), [0, 1, 2, 3, 4]);
        let rows = sparkql!(
            "SELECT input_file_name() AS url, _metadata.file_name AS name, _metadata.file_size AS size,
                    _metadata.file_modification_time > TIMESTAMP'2020-01-01' AS is_recent
             FROM read_files('s3://bucket/odd +%/a b*', format => 'json', schema => 'n INT')"
        );
        let row = &rows.collect().unwrap()[0];
        assert_eq!(row.url, "s3://bucket/odd%20+%25/a%20b.json");
        let size = lines([1]).len() as i64;
        assert_eq!((row.name.as_deref(), row.size, row.is_recent), (Some("a%20b.json"), Some(size), Some(true)));
    });
}

#[test]
fn a_partition_that_is_not_wanted_is_not_fetched() {
    on_our_server(&[], |server| {
        put_all((1..5).map(|day| (format!("sales/day={day}/shop=a%2Fb/part.json"), lines([day * 10]))));
        server.take_requests();
        let rows = sparkql!(
            "CREATE TABLE sales (n INT, day INT, shop STRING) USING json PARTITIONED BY (day, shop)
             OPTIONS (basePath 's3://bucket/sales') LOCATION 's3://bucket/sales/day=*';
             SELECT * FROM sales WHERE day = 3"
        );
        let row = &rows.collect().unwrap()[0];
        assert_eq!((row.n, row.day, row.shop.as_deref()), (Some(30), Some(3), Some("a/b")));
        assert_eq!(server.take_requests().iter().filter(|request| request.contains("bytes=")).count(), 1);
    });
}

#[test]
fn a_missing_bucket_is_named_as_such() {
    on_any_server(&[], || {
        for path in ["s3://no-such-bucket/logs/*", "s3://no-such-bucket/a.json"] {
            assert_fails(numbers(path), "FAILED_READ_FILE", &format!("cannot read {path}: its bucket does not exist"));
        }
    });
}
