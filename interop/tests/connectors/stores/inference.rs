//! What the compiler learns of a store through a host such as the command line.

use sparkql::sparkql;
use sparkql_compiler::plan::Connector;

use crate::{
    bucket::{on_any_server, on_our_server, put, put_all},
    host::{Connected, Offline, columns, planned},
};

#[test]
fn formats_columns_and_partitions_are_inferred() {
    on_any_server(&[], || {
        put_all([("seen/json/day=1/a.json", r#"{"a":1}"#), ("seen/json/day=2/a.json", r#"{"b":"x"}"#)]);
        put("seen/csv/a.csv", "n,at\n1.5,2024-03-05\n");
        let write = sparkql!(
            "CREATE TABLE t USING parquet PARTITIONED BY (p) LOCATION 's3://bucket/seen/parquet' AS SELECT 1Y AS n, 'a' AS p"
        );
        write.execute().unwrap();
        for (relation, wanted) in [
            ("tubi_json.`s3://bucket/seen/json`", "a BIGINT, b STRING, day INT"),
            ("read_files('s3://bucket/seen/json', schema => 'a INT')", "a INT, day INT"),
            ("read_files('s3://bucket/seen/csv')", "n DOUBLE, at DATE"),
            ("read_files('s3://bucket/seen/parquet')", "n TINYINT, p STRING"),
        ] {
            assert_eq!(columns(relation, &mut Connected::default()), wanted);
        }
    });
}

#[test]
fn a_schema_is_remembered_until_the_objects_change() {
    on_our_server(&[], |server| {
        let (host, relation) = (&mut Connected::default(), "json.`s3://bucket/logs`");
        put("logs/a.json", r#"{"a":1}"#);
        columns(relation, host);
        server.take_requests();
        assert_eq!((columns(relation, host).as_str(), server.take_requests().len()), ("a BIGINT", 1));
        put("logs/b.json", r#"{"b":1}"#);
        assert_eq!(columns(relation, host), "a BIGINT, b BIGINT");
    });
}

#[test]
fn a_script_needs_the_connector_where_a_path_shows_it() {
    let needs = |path: &str| {
        let script = planned(
            &format!("SELECT n FROM read_files({path}, schema => 'n INT') WHERE 's3://b' > :day"),
            &mut Offline,
        );
        script.unwrap().connectors().contains(&Connector::Stores)
    };
    assert!(needs("'s3://b/dt=' || :day") && needs("'a.csv', badRecordsPath => 'gs://b/bad'") && !needs(":day"));
    let message = planned("FROM json.`s3://b/logs`", &mut Offline).unwrap_err();
    assert!(message.contains("compiled without the network"), "{message}");
}

#[test]
fn a_credential_in_a_script_is_refused_and_not_shown() {
    for sql in [
        "FROM csv.`https://me:hush@127.0.0.1/a.csv`",
        "FROM read_files('https://127.0.0.1/a.csv?X-Amz-Signature=hush', schema => 'n INT')",
        "INSERT OVERWRITE DIRECTORY 's3a://key:hush@bucket/' || :day USING json SELECT 1",
        "SELECT * FROM FROM 'https://me:hush@127.0.0.1/a.csv'",
    ] {
        let message = planned(sql, &mut Offline).unwrap_err();
        assert!(!message.contains("hush") && message.contains("****"), "{message}");
    }
}
