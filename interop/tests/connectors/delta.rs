//! `delta_tables.py` wrote the tables in `fixtures/delta`, and compares many more.

use std::{
    fs,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use sparkql::{Result, sparkql};
use tempfile::TempDir;

use crate::{
    assert_fails,
    bucket::{on_any_server, put_all},
    host::{Connected, columns},
};

/// Each file of a fixture, by its path in it.
fn files_of(fixture: &str) -> impl Iterator<Item = (PathBuf, Vec<u8>)> {
    let root = Path::new("fixtures/delta").join(fixture);
    let files = walkdir::WalkDir::new(&root).into_iter().map(|entry| entry.unwrap().into_path());
    files
        .filter(|path| path.is_file())
        .map(move |path| (path.strip_prefix(&root).unwrap().to_owned(), fs::read(path).unwrap()))
}

fn copy_of(fixture: &str) -> TempDir {
    let copy = tempfile::tempdir().unwrap();
    for (path, bytes) in files_of(fixture) {
        fs::create_dir_all(copy.path().join(&path).parent().unwrap()).unwrap();
        fs::write(copy.path().join(path), bytes).unwrap();
    }
    copy
}

fn commit(table: &TempDir, version: u64) -> PathBuf {
    table.path().join(format!("_delta_log/{version:020}.json"))
}

fn ids(path: impl AsRef<Path>, version: i64) -> Result<Vec<i64>> {
    let rows = sparkql!(
        "CREATE TEMP VIEW t (id BIGINT NOT NULL) USING delta OPTIONS (path :path);
         SELECT id FROM t VERSION AS OF :version::bigint ORDER BY id",
        path = path.as_ref(),
        version
    );
    Ok(rows.collect()?.into_iter().map(|row| row.id).collect())
}

#[test]
fn a_table_s_columns_are_those_of_the_version_and_in_its_order() {
    let columns = |relation| columns(relation, &mut Connected::default());
    assert_eq!(columns("delta.`fixtures/delta/sales`"), "id BIGINT, price BIGINT, shop STRING, note STRING");
    assert_eq!(columns("delta.`fixtures/delta/sales` VERSION AS OF 1"), "id BIGINT, shop STRING, price BIGINT");
}

#[test]
fn the_latest_version_is_read_through_its_checkpoint() {
    let rows = sparkql!(
        "CREATE TABLE sales (id BIGINT, price BIGINT, note STRING, shop STRING) USING delta PARTITIONED BY (shop) LOCATION :path;
         SELECT concat_ws(' ', id, shop, note) AS line FROM sales ORDER BY id",
        path = "fixtures/delta/sales"
    );
    assert_eq!(
        Vec::from_iter(rows.collect().unwrap().into_iter().map(|row| row.line)),
        ["1 a b", "3", "4 c", "5 a b new"]
    );
}

#[test]
fn earlier_versions_are_read_while_the_log_has_them() {
    assert_eq!(ids("fixtures/delta/sales", 1).unwrap(), [1, 2, 3, 4]);
    assert_eq!(ids("fixtures/delta/sales", 2).unwrap(), [1, 3, 4]);
    for version in [0, 9] {
        assert_fails(
            ids("fixtures/delta/sales", version),
            "DELTA_VERSION_NOT_FOUND",
            &format!("lacks version {version}"),
        );
    }
    assert_fails(ids("fixtures", 0), "DELTA_MISSING_DELTA_TABLE", "is not a Delta table");
}

#[test]
fn a_timestamp_names_the_last_version_before_it() {
    let table = copy_of("sales");
    for day in 1..4 {
        let time = SystemTime::UNIX_EPOCH + Duration::from_hours(24 * day);
        fs::File::open(commit(&table, day)).unwrap().set_modified(time).unwrap();
    }
    let count = |at: &str| {
        let count = sparkql!(
            "CREATE TEMP VIEW t (id BIGINT) USING delta OPTIONS (path :path); SELECT count(*) AS n FROM t TIMESTAMP AS OF :at",
            path = table.path(),
            at
        );
        count.collect().map(|rows| rows[0].n)
    };
    assert_eq!([count("1970-01-02 23:59").unwrap(), count("1970-01-03").unwrap()], [4, 3]);
    assert_fails(count("1970-01-01"), "DELTA_TIMESTAMP_EARLIER_THAN_COMMIT_RETENTION", "before the oldest");
    assert_fails(count("1970-01-05"), "DELTA_TIMESTAMP_GREATER_THAN_COMMIT", "VERSION AS OF 3");
}

#[test]
fn a_partition_that_is_not_wanted_is_not_opened() {
    let table = copy_of("sales");
    fs::remove_dir_all(table.path().join("shop=c")).unwrap();
    let total = |shop: &str| {
        let total = sparkql!(
            "CREATE TABLE sales (price BIGINT, shop STRING) USING delta PARTITIONED BY (shop) LOCATION :path;
             SELECT sum(price) AS total FROM sales VERSION AS OF 3 WHERE shop = :shop",
            path = table.path(),
            shop
        );
        total.collect().map(|rows| rows[0].total)
    };
    assert_eq!(total("a b").unwrap(), Some(60));
    assert_fails(total("c"), "FAILED_READ_FILE", "shop=c");
}

#[test]
fn deletion_vectors_leave_rows_out() {
    assert_eq!(ids("fixtures/delta/vectors", 2).unwrap(), Vec::from_iter(1..20));
    assert_eq!(ids("fixtures/delta/vectors", 4).unwrap(), [1, 2, 4, 5, 6, 7, 8, 10, 12, 14, 16, 18]);
    let counts = sparkql!(
        "CREATE TEMP VIEW t (id BIGINT) USING delta OPTIONS (path 'fixtures/delta/vectors');
         SELECT count(*) AS n FROM t UNION ALL SELECT count(*) FROM t WHERE id BETWEEN 3 AND 11"
    );
    assert_eq!(Vec::from_iter(counts.collect().unwrap().iter().map(|row| row.n)), [12, 6]);
}

#[test]
fn renamed_columns_and_fields_are_found() {
    for path in ["fixtures/delta/mapped", "fixtures/delta/mapped_by_id"] {
        let mut rows = sparkql!(
            "CREATE TABLE t (a STRING, b STRING, pairs ARRAY<STRUCT<x: BIGINT, y: BIGINT>>, part STRING)
             USING delta PARTITIONED BY (part) LOCATION :path;
             SELECT concat_ws(' ', part, a, b, pairs[0].x) AS line FROM t WHERE a = 'b2'",
            path
        )
        .rows()
        .unwrap();
        assert_eq!(Vec::from_iter(rows.by_ref().map(|row| row.unwrap().line)), ["q b2 a2 2"]);
        assert!(rows.report().is_empty());
    }
}

#[test]
fn history_and_detail_describe_the_log() {
    let history = sparkql!("DESCRIBE HISTORY delta.`fixtures/delta/sales` LIMIT 2").collect().unwrap();
    let commits = Vec::from_iter(history.iter().map(|row| (row.version.unwrap(), row.operation.as_deref().unwrap())));
    assert_eq!(commits, [(3, "WRITE"), (2, "DELETE")]);
    let detail = sparkql!(
        "SELECT concat_ws(' ', name, numFiles, partitionColumns, minWriterVersion, tableFeatures) AS line
         FROM delta_detail.`fixtures/delta/sales`"
    );
    assert_eq!(detail.collect().unwrap()[0].line, "sales 4 shop 2 appendOnly invariants");
}

#[test]
fn a_feature_that_is_not_honoured_is_refused_by_name() {
    for feature in ["timeLoops", "catalogManaged"] {
        let table = copy_of("sales");
        let features = format!(r#""readerFeatures":["{feature}"],"writerFeatures":["{feature}","inCommitTimestamp"]"#);
        let protocol = format!(r#"{{"protocol":{{"minReaderVersion":3,"minWriterVersion":7,{features}}}}}"#);
        let last = fs::read_to_string(commit(&table, 3)).unwrap();
        let metadata = last.lines().find(|line| line.contains("metaData")).unwrap();
        let metadata =
            metadata.replace(r#""configuration":{"#, r#""configuration":{"delta.enableInCommitTimestamps":"true""#);
        fs::write(commit(&table, 4), [protocol, metadata].join("\n")).unwrap();
        assert_fails(ids(&table, 4), "DELTA_UNSUPPORTED_FEATURES_FOR_READ", feature);
    }
}

/// A table of one file that sparkql has written. `fields` have their names, their types now, and any before.
fn table_of_old_types(fields: &[(&str, &str, Option<&str>)]) -> TempDir {
    let table = tempfile::tempdir().unwrap();
    let write = sparkql!(
        r#"INSERT OVERWRITE DIRECTORY USING parquet OPTIONS (path :path)
        SELECT -3Y AS id, 7 AS n, 1.5 AS price, 0.5F AS share, DATE'2024-03-05' AS day, parse_json('{"a":[1]}') AS v"#,
        path = table.path().join("data")
    );
    write.execute().unwrap();
    let file = table.path().join("data").read_dir().unwrap().flatten().find(|it| it.file_name() != "_SUCCESS").unwrap();
    let field = |&(name, ty, before): &(&str, &str, Option<&str>)| {
        let change = before.map(|before| format!(r#""delta.typeChanges":[{{"fromType":"{before}","toType":"{ty}"}}]"#));
        format!(r#"{{"name":"{name}","type":"{ty}","nullable":true,"metadata":{{{}}}}}"#, change.unwrap_or_default())
    };
    let schema = format!(r#"{{"type":"struct","fields":[{}]}}"#, Vec::from_iter(fields.iter().map(field)).join(","));
    let features = r#"["typeWidening","timestampNtz","variantType"]"#;
    let (name, size) = (file.file_name().into_string().unwrap(), file.metadata().unwrap().len());
    let log = format!(
        r#"{{"protocol":{{"minReaderVersion":3,"minWriterVersion":7,"readerFeatures":{features},"writerFeatures":{features}}}}}
        {{"metaData":{{"id":"1","format":{{"provider":"parquet","options":{{}}}},"schemaString":{schema:?},"partitionColumns":[],"configuration":{{}}}}}}
        {{"add":{{"path":"data/{name}","partitionValues":{{}},"size":{size},"modificationTime":0,"dataChange":true}}}}"#
    );
    fs::create_dir(table.path().join("_delta_log")).and_then(|()| fs::write(commit(&table, 0), log)).unwrap();
    table
}

#[test]
fn variants_and_widened_types_are_read_and_other_changes_refused() {
    let table = table_of_old_types(&[
        ("id", "long", Some("byte")),
        ("n", "decimal(12,2)", Some("integer")),
        ("price", "decimal(20,3)", Some("decimal(2,1)")),
        ("share", "double", Some("float")),
        ("day", "timestamp_ntz", Some("date")),
        ("v", "variant", None),
    ]);
    let rows = sparkql!(
        "CREATE TEMP VIEW t (id BIGINT, n DECIMAL(12,2), price DECIMAL(20,3), share DOUBLE, day TIMESTAMP_NTZ, v VARIANT)
         USING delta OPTIONS (path :path);
         SELECT concat_ws(' ', id, n, price, share, day, v:a[0]::int) AS line FROM t
         WHERE n > 6.5 AND price >= 1.5 AND day > TIMESTAMP_NTZ'2024-03-04 23:00'",
        path = table.path()
    );
    assert_eq!(rows.collect().unwrap()[0].line, "-3 7.00 1.500 0.5 2024-03-05 00:00:00 1");
    let table = table_of_old_types(&[("id", "long", Some("date"))]);
    assert_fails(ids(&table, 0), "DELTA_UNSUPPORTED_FEATURES_FOR_READ", r#"a change of id from "date" to "long""#);
}

#[test]
fn damage_is_an_error() {
    let table = copy_of("vectors");
    let vectors = files_of("vectors").filter(|(path, _)| path.extension().is_some_and(|end| end == "bin"));
    vectors.for_each(|(path, bytes)| fs::write(table.path().join(path), &bytes[..bytes.len() - 6]).unwrap());
    assert_fails(ids(&table, 4), "FAILED_READ_FILE", "cannot read the Delta table");
    fs::write(commit(&table, 2), r#"{"add":{"path":"#).unwrap();
    assert_fails(ids(&table, 2), "FAILED_READ_FILE", "cannot read the Delta table");
    fs::remove_file(commit(&table, 1)).unwrap();
    assert_fails(ids(&table, 2), "DELTA_VERSION_NOT_FOUND", "lacks version 1");
}

#[test]
fn a_written_schema_must_be_the_table_s() {
    let path = "fixtures/delta/sales";
    let unknown = sparkql!("FROM read_files(:path, format => 'delta', schema => 'cost BIGINT')", path);
    assert_fails(unknown.collect(), "DELTA_SCHEMA_MISMATCH", "there is no column or field cost");
    let partition = sparkql!("FROM read_files(:path, format => 'delta', schema => 'shop STRING')", path);
    assert_fails(partition.collect(), "DELTA_SCHEMA_MISMATCH", "PARTITIONED BY (shop)");
}

fn assert_kept_from_plain_readers_and_writers(table: &str) {
    for below in ["", "/shop=c", "/*/*.parquet"] {
        let path = format!("{table}{below}");
        let plain = sparkql!("FROM read_files(:path, format => 'parquet', schema => 'id BIGINT')", path);
        assert_fails(plain.collect(), "DELTA_INVALID_FORMAT", &format!("read it as delta.`{table}`"));
    }
    let path = format!("{table}/shop=c");
    let write = sparkql!("INSERT OVERWRITE DIRECTORY USING parquet OPTIONS (path :path) SELECT 1", path);
    assert_fails(write.execute(), "UNSUPPORTED_FEATURE", "writing to a Delta table");
}

#[test]
fn a_table_is_no_folder_of_parquet() {
    assert_kept_from_plain_readers_and_writers(copy_of("sales").path().to_str().unwrap());
}

#[test]
fn tables_are_read_on_a_store() {
    on_any_server(&[], || {
        for fixture in ["sales", "vectors"] {
            put_all(files_of(fixture).map(|(path, bytes)| (format!("la ké/{fixture}/{}", path.display()), bytes)));
        }
        assert_eq!(ids("s3://bucket/la ké/sales/", 3).unwrap(), [1, 3, 4, 5]);
        assert_eq!(ids("s3a://bucket/la ké/vectors", 4).unwrap().len(), 12);
        assert_eq!(sparkql!("DESCRIBE HISTORY 's3://bucket/la ké/vectors'").collect().unwrap().len(), 5);
        assert_fails(ids("s3://no-such-bucket/sales", 0), "FAILED_READ_FILE", "its bucket does not exist");
        assert_kept_from_plain_readers_and_writers("s3://bucket/la ké/sales");
    });
}
