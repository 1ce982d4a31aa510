//! Parquet and Arrow as sources of `sparkql!`.

use std::{fs::File, io, sync::Arc};

use sparkql::{
    Source,
    arrow_array::{ArrayRef, Int32Array, RecordBatch, StringArray},
    sparkql,
};

fn batch(ids: impl IntoIterator<Item = Option<i32>>) -> RecordBatch {
    let ids = Int32Array::from_iter(ids);
    let names = StringArray::from_iter(ids.iter().map(|id| id.map(|id| format!("shop {}", id % 2))));
    RecordBatch::try_from_iter([("Shop", Arc::new(names) as ArrayRef), ("id", Arc::new(ids))]).unwrap()
}

sparkql!(mod ids = "SELECT id FROM read_files(:rows, format => 'arrow', schema => 'id BIGINT NOT NULL') WHERE id >= :least");

#[test]
fn batches_keep_their_order_and_a_null_that_may_not_be_is_reported() {
    let rows = vec![batch([None, Some(-1)]), batch((0..200_000).map(Some))].into();
    let mut rows = ids::query(ids::Params { rows, least: 5 }).threads(3).rows().unwrap();
    assert!(rows.by_ref().map(|row| row.unwrap().id).eq(5..200_000));
    assert_eq!(rows.report().malformed(), 1);
}

#[test]
fn an_error_among_the_batches_ends_the_query() {
    let rows = Source::batches([Ok(batch([Some(1)])), Err(io::Error::other("the feed broke"))]);
    let error = ids::query(ids::Params { rows, least: 0 }).collect().unwrap_err();
    assert!(error.message().contains("the feed broke"), "{error}");
}

#[test]
fn batches_can_be_scanned_twice() {
    let rows = sparkql!(
        "CREATE TEMP VIEW sales (id INT, shop STRING) USING arrow OPTIONS (path :sales);
         SELECT shop FROM sales WHERE id = (SELECT max(id) FROM sales)",
        sales = Source::batches((0..4).map(|id| io::Result::Ok(batch([Some(id)])))),
    );
    assert_eq!(rows.collect().unwrap()[0].shop.as_deref(), Some("shop 1"));
}

#[test]
fn batches_are_no_text() {
    let rows = sparkql!("SELECT id FROM read_files(:rows, schema => 'id INT')", rows = batch([Some(1)]));
    assert!(rows.collect().is_err_and(|error| error.message().contains("its format must be 'arrow'")));
}

#[test]
fn a_sample_gives_the_schema_of_parquet_from_a_reader() {
    let rows = sparkql!(
        "SELECT id, address.city FROM read_files(:people, sample => 'fixtures/people.parquet') WHERE id IN (:ids)",
        people = File::open("fixtures/people.parquet").unwrap(),
        ids = [2, 9],
    );
    let rows: Vec<_> = rows.collect().unwrap().into_iter().map(|row| (row.id, row.city)).collect();
    assert_eq!(rows, [(Some(2i64), Some("Pokhara".to_owned()))]);
}
