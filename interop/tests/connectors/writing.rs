//! Arrow's batches and files, and Parquet files, as a query in Rust makes them.

use std::{
    io::{self, Read},
    sync::mpsc,
};

use parquet_variant::Variant;
use sparkql::{
    arrow_array::{
        Array, RecordBatch, RecordBatchReader,
        cast::AsArray,
        types::{Decimal128Type, Int32Type, Int64Type, IntervalMonthDayNanoType},
    },
    arrow_schema::{DataType, TimeUnit},
    sparkql,
};

fn all(batches: sparkql::Result<sparkql::Batches>) -> Vec<RecordBatch> {
    batches.unwrap().map(Result::unwrap).collect()
}

#[test]
fn batches_keep_the_order_and_stay_small() {
    let batches = all(sparkql!("SELECT id, repeat('x', 500) AS text FROM range(40000)").threads(3).batches());
    let ids = batches.iter().flat_map(|batch| batch.column(0).as_primitive::<Int64Type>().values());
    assert!(ids.copied().eq(0..40_000));
    assert!(batches.iter().all(|batch| (1..2200).contains(&batch.num_rows())));
}

#[test]
fn nested_values_and_their_nulls_become_arrays() {
    let query = sparkql!(
        r#"SET TIME ZONE 'GMT+8';
        SELECT if(id = 0, NULL, array(named_struct('n', int(id), 'v', parse_json('{"a":7}')), NULL)) AS items,
            if(id = 0, NULL, map('k', 1.50)) AS prices, timestamp_micros(id) AS at, make_interval(0, 1, 0, 2, 0, 0, 3) AS gap
        FROM range(2)"#
    );
    let [batch] = &all(query.batches())[..] else { panic!("there is not one batch") };
    batch.columns().iter().for_each(|column| column.to_data().validate_full().unwrap());

    let (lists, maps) = (batch.column(0).as_list::<i32>(), batch.column(1).as_map());
    assert_eq!((lists.value_offsets(), lists.is_null(0), maps.is_null(0)), (&[0, 0, 2][..], true, true));
    let items = lists.values().as_struct();
    assert_eq!(Vec::from_iter(items.column(0).as_primitive::<Int32Type>()), [Some(1), None]);
    assert_eq!(items.fields()[1].extension_type_name(), Some("arrow.parquet.variant"));
    let part = |name| items.column(1).as_struct().column_by_name(name).unwrap().as_binary::<i32>().value(0);
    let variant = Variant::try_new(part("metadata"), part("value")).unwrap();
    assert_eq!(variant.get_object_field("a"), Some(Variant::Int8(7)));
    assert_eq!(maps.values().as_primitive::<Decimal128Type>().value_as_string(0), "1.50");
    assert_eq!(batch.column(2).data_type(), &DataType::Timestamp(TimeUnit::Microsecond, Some("+08:00".into())));
    let gap = batch.column(3).as_primitive::<IntervalMonthDayNanoType>().value(1);
    assert_eq!((gap.months, gap.days, gap.nanoseconds), (1, 2, 3_000_000_000));
}

#[test]
fn a_result_with_no_rows_has_a_schema_and_a_report() {
    let query = sparkql!("SELECT n FROM read_files(:path, schema => 'n INT NOT NULL')", path = &b"n\nx\n"[..]);
    let batches = query.batches().unwrap();
    assert_eq!(batches.report().malformed(), 1);
    let reader = batches.into_reader();
    assert!(!reader.schema().field(0).is_nullable());
    assert_eq!(reader.count(), 0);
}

#[test]
fn an_error_is_the_last_batch() {
    let mut batches = sparkql!("SELECT 1 DIV (id - 400000) AS n FROM range(900000)").batches().unwrap();
    assert_eq!(batches.find_map(Result::err).unwrap().condition(), "DIVIDE_BY_ZERO");
    assert!(batches.next().is_none());
}

#[test]
fn dropping_the_batches_stops_the_query() {
    /// Lines with no end. The channel closes when the query lets go of them.
    struct Endless {
        _alive: mpsc::Sender<()>,
    }

    impl Read for Endless {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            buffer.iter_mut().zip(b"a line\n".iter().cycle()).for_each(|(byte, &next)| *byte = next);
            Ok(buffer.len())
        }
    }

    let (_alive, closed) = mpsc::channel();
    drop(
        sparkql!("SELECT value FROM read_files(:path, format => 'text')", path = Endless { _alive }).batches().unwrap(),
    );
    assert!(closed.recv().is_err());
}

#[test]
fn the_data_decides_a_pivots_columns() {
    let query = sparkql!(
        "SELECT * FROM read_files(:path, schema => 'shop STRING, day STRING, sold INT')
        PIVOT (sum(sold) FOR day IN (ANY)) ORDER BY shop",
        path = &b"shop,day,sold\nb,tue,1\na,mon,2\nb,tue,3\n"[..],
    );
    let [batch] = &all(query.batches())[..] else { panic!("there is not one batch") };
    let column = |name: &str| Vec::from_iter(batch[name].as_primitive::<Int64Type>());
    assert_eq!((batch.num_columns(), column("mon"), column("tue")), (3, vec![Some(2), None], vec![None, Some(4)]));
}

#[test]
fn partitioned_tables_read_back() {
    let folder = tempfile::tempdir().unwrap();
    let query = sparkql!(
        "CREATE TABLE p (id BIGINT, tags ARRAY<STRING>, shop INT) USING parquet PARTITIONED BY (shop) OPTIONS (path :p);
        CREATE TABLE a (id BIGINT, tags ARRAY<STRING>, shop INT) USING arrow PARTITIONED BY (shop)
            OPTIONS (path :a, compression 'zstd');
        INSERT INTO p SELECT id, array(string(id), NULL), id % 7 FROM range(1000);
        INSERT INTO a SELECT * FROM p;
        SELECT count_if(tags[0] = string(id) AND tags[1] IS NULL AND shop = id % 7) AS n FROM a",
        p = folder.path().join("p"),
        a = folder.path().join("a"),
    );
    assert_eq!(query.collect().unwrap()[0].n, 1000);
}
