//! Holds the reader to the rows that the `parquet` crate was given, however they are stored, cut and skipped.

use std::{
    fs,
    path::Path,
    sync::{Arc, Mutex},
};

use arrow_array::{
    Array, ArrayRef, Float64Array, Int64Array, ListArray, RecordBatch, StringArray, StructArray, UInt32Array,
    types::Int64Type,
};
use arrow_schema::Field as ArrowField;
use fastrand::Rng;
use parquet::{
    arrow::ArrowWriter,
    basic::Compression,
    file::properties::{WriterProperties, WriterVersion},
};
use sparkql_runtime::{
    Arena, Context, Field, List, Options, Result, Settings, Type, Value,
    exec::locked,
    operator::join::{Join, KeySet, Shape},
    scan::{Slot, Table, Test},
};

use crate::Scan;

const PAIR: Type = Type::Struct(&[Field { name: "skipped", ty: Type::String }, Field { name: "n", ty: Type::BigInt }]);
static TABLE: Table = Table::new(
    0,
    &[
        Slot::read("id", Type::BigInt),
        Slot::read("unsigned", Type::BigInt),
        Slot::read("real", Type::Double),
        Slot::read("text", Type::String),
        Slot::read("pair", PAIR).only(&[&[1]]),
        Slot::read("list", Type::Array(&Type::BigInt)),
    ],
);
const TEXTS: [&str; 5] = ["", "a", "a longer text, which statistics cut short", "zz", "é"];
const REALS: [f64; 6] = [f64::NEG_INFINITY, -0.0, 0.0, 1.5, f64::INFINITY, f64::NAN];
const UNSIGNED: [u32; 4] = [0, 7, 1 << 31, u32::MAX];

struct Row {
    id: i64,
    unsigned: Option<u32>,
    real: Option<f64>,
    text: Option<&'static str>,
    pair: Option<Option<i64>>,
    list: Option<Vec<Option<i64>>>,
}

fn maybe<T: Copy>(rng: &mut Rng, choices: &[T]) -> Option<T> {
    choices.get(rng.usize(..=choices.len())).copied()
}

/// Values come in runs, so that statistics differ from group to group.
fn random_rows(rng: &mut Rng, count: i64) -> Vec<Row> {
    let mut seed = 0;
    let row = |id| {
        seed = if rng.u8(..30) == 0 { rng.u64(..) } else { seed };
        let same = &mut Rng::with_seed(seed);
        Row {
            id,
            unsigned: maybe(same, &UNSIGNED),
            real: maybe(same, &REALS),
            text: maybe(same, &TEXTS),
            pair: maybe(same, &[None, Some(0), Some(7)]),
            list: maybe(rng, &[0, 1, 3]).map(|length| (0..length).map(|_| maybe(rng, &[id])).collect()),
        }
    };
    (0..count).map(row).collect()
}

impl Row {
    fn values<'a>(&self, arena: &'a Arena) -> [Value<'a>; 6] {
        let list = |list: &Vec<_>| &*arena.collect(list.iter().map(|&it| Value::or_null(it)));
        [
            Value::I64(self.id),
            Value::or_null(self.unsigned.map(i64::from)),
            Value::or_null(self.real),
            Value::or_null(self.text),
            Value::or_null(self.pair.map(|n| arena.list(&[Value::Null, Value::or_null(n)]))),
            Value::or_null(self.list.as_ref().map(list)),
        ]
    }
}

fn encoded(rows: &[Row], rng: &mut Rng) -> Vec<u8> {
    let field = |name, array: ArrayRef, id: i32| {
        let field = ArrowField::new(name, array.data_type().clone(), true);
        (field.with_metadata([("PARQUET:field_id", id.to_string())]), array)
    };
    let structure = |columns: Vec<(ArrowField, ArrayRef)>, nulls| {
        let (fields, arrays): (Vec<_>, _) = columns.into_iter().unzip();
        StructArray::new(fields.into(), arrays, nulls)
    };
    let pair = vec![
        field("skipped", Arc::new(StringArray::from_iter(rows.iter().map(|row| row.text))), 10),
        field("N", Arc::new(Int64Array::from_iter(rows.iter().map(|row| row.pair.flatten()))), 11),
    ];
    let lists = ListArray::from_iter_primitive::<Int64Type, _, _>(rows.iter().map(|row| row.list.clone()));
    let columns = vec![
        field("list", Arc::new(lists), 5),
        field("pair", Arc::new(structure(pair, Some(rows.iter().map(|row| row.pair.is_some()).collect()))), 4),
        field("id", Arc::new(Int64Array::from_iter_values(rows.iter().map(|row| row.id))), 0),
        field("unsigned", Arc::new(UInt32Array::from_iter(rows.iter().map(|row| row.unsigned))), 1),
        field("real", Arc::new(Float64Array::from_iter(rows.iter().map(|row| row.real))), 2),
        field("text", Arc::new(StringArray::from_iter(rows.iter().map(|row| row.text))), 3),
    ];
    let properties = WriterProperties::builder()
        .set_max_row_group_row_count(maybe(rng, &[20, 300]))
        .set_data_page_row_count_limit(rng.usize(1..200))
        .set_write_batch_size(7)
        .set_dictionary_enabled(rng.bool())
        .set_dictionary_page_size_limit(if rng.bool() { 1 << 20 } else { rng.usize(..400) })
        .set_statistics_truncate_length(Some(4))
        .set_compression(if rng.bool() { Compression::SNAPPY } else { Compression::UNCOMPRESSED })
        .set_writer_version(if rng.bool() { WriterVersion::PARQUET_1_0 } else { WriterVersion::PARQUET_2_0 });
    let batch = RecordBatch::from(structure(columns, None));
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties.build())).unwrap();
    writer.write(&batch).unwrap();
    writer.into_inner().unwrap()
}

fn open(path: &Path, rng: &mut Rng) -> Scan {
    let settings = Settings { threads: rng.usize(1..4), piece_size: 128 << rng.u8(..8), ..Settings::default() };
    crate::open(&Context::new(settings), &TABLE, &Options::new(&[("path", path.to_str().unwrap())])).unwrap()
}

/// The text of each row that the scan gives and `wanted` keeps.
fn read(scan: &Scan, wanted: &(dyn Fn(&[Value]) -> bool + Sync)) -> Result<Vec<String>> {
    let all = Mutex::new(Vec::new());
    scan.files().context().pipeline(usize::MAX, &|worker| {
        scan.each_block(worker, &mut |block| {
            worker.wait_for_turn()?;
            while let Some(row) = block.next_record()? {
                let values = [
                    Value::or_null(block.column::<i64>(0).get(row)),
                    Value::or_null(block.column::<i64>(1).get(row)),
                    Value::or_null(block.column::<f64>(2).get(row)),
                    Value::or_null(block.column::<&str>(3).get(row)),
                    Value::or_null(block.column::<List>(4).get(row)),
                    Value::or_null(block.column::<List>(5).get(row)),
                ];
                locked(&all).extend(wanted(&values).then(|| format!("{values:?}")));
            }
            Ok(())
        })
    })?;
    Ok(all.into_inner().unwrap())
}

fn expected<'a>(rows: impl IntoIterator<Item = &'a Row>, wanted: &dyn Fn(&[Value]) -> bool) -> Vec<String> {
    let arena = &Arena::new();
    rows.into_iter().map(|row| row.values(arena)).filter(|it| wanted(it)).map(|values| format!("{values:?}")).collect()
}

fn passes(value: Value, test: Test, operands: &[Value]) -> bool {
    let compares = |holds: fn(&Value, &Value) -> bool| {
        !value.is_null() && operands.iter().any(|operand| !operand.is_null() && holds(&value, operand))
    };
    match test {
        Test::Null => value.is_null(),
        Test::NotNull => !value.is_null(),
        Test::Less => compares(|value, operand| value < operand),
        Test::AtMost => compares(|value, operand| value <= operand),
        Test::AtLeast => compares(|value, operand| value >= operand),
        Test::Greater => compares(|value, operand| value > operand),
        Test::Among => compares(|value, operand| value == operand),
    }
}

#[test]
fn no_wanted_row_is_skipped_and_the_order_stays() {
    let (folder, rng) = (tempfile::tempdir().unwrap(), &mut Rng::with_seed(7));
    for _ in 0..20 {
        let rows = random_rows(rng, 700);
        let cut = rng.usize(..rows.len());
        fs::write(folder.path().join("a.parquet"), encoded(&rows[..cut], rng)).unwrap();
        fs::write(folder.path().join("b.parquet"), encoded(&rows[cut..], rng)).unwrap();
        assert_eq!(read(&open(folder.path(), rng), &|_| true).unwrap(), expected(&rows, &|_| true));
        for test in [Test::Null, Test::NotNull, Test::Less, Test::AtMost, Test::AtLeast, Test::Greater, Test::Among] {
            let (column, arena) = (rng.usize(..5), &Arena::new());
            let mut operand = || match rows[rng.usize(..rows.len())].values(arena)[column] {
                Value::List(pair) => pair[1],
                value => value,
            };
            let operands = &if test == Test::Among { vec![operand(), operand()] } else { vec![operand()] };
            let wanted = &|row: &[Value]| match row[column] {
                Value::List(pair) => passes(pair[1], test, operands),
                value => passes(value, test, operands),
            };
            let fields: &[usize] = if column == 4 { &[1] } else { &[] };
            let scan = open(folder.path(), rng).only_where(column, fields, test, Ok(operands));
            assert_eq!(read(&scan, wanted).unwrap(), expected(&rows, wanted), "{column} {test:?} {operands:?}");
        }
    }
}

fn key_set(keys: &[i64]) -> Option<Arc<KeySet>> {
    let context = Context::new(Settings::default());
    let join = Join::new(&context, Shape { keeps_left: false, keeps_right: false, keys_only: true, key_sets: 1 });
    let fill = |worker: &_| {
        let mut lane = join.lane(worker);
        for &key in keys {
            lane.key().put(key);
            lane.row(true);
            lane.push()?;
        }
        lane.finish()
    };
    context.pipeline(1, &fill).unwrap();
    join.finish().unwrap().key_set(0)
}

#[test]
fn a_join_loses_no_row_that_has_one_of_its_keys_and_is_spared_most_others() {
    let (file, rng) = (tempfile::NamedTempFile::new().unwrap(), &mut Rng::with_seed(8));
    let mut given = 0;
    for column in [0, 1].repeat(15) {
        let rows = random_rows(rng, 700);
        fs::write(&file, encoded(&rows, rng)).unwrap();
        let key = |rng: &mut Rng| if column == 0 { rng.i64(-9..700) } else { UNSIGNED[rng.usize(..4)].into() };
        let keys = Vec::from_iter((0..rng.usize(..if column == 0 { 60 } else { 3 })).map(|_| key(rng)));
        let wanted = &|row: &[Value]| row[column].integer().is_some_and(|key| keys.contains(&key));
        let mut sifted = || open(file.path(), rng).only_among(column, key_set(&keys));
        assert_eq!(read(&sifted(), wanted).unwrap(), expected(&rows, wanted), "{column} {keys:?}");
        given += read(&sifted(), &|_| true).unwrap().len();
    }
    assert!(given < 30 * 700 / 2, "{given}");
}

#[test]
fn groups_that_hold_no_wanted_row_are_not_read() {
    let (file, rng) = (tempfile::NamedTempFile::new().unwrap(), &mut Rng::with_seed(1));
    for _ in 0..5 {
        fs::write(&file, encoded(&random_rows(rng, 600), rng)).unwrap();
        let scan = open(file.path(), rng).only_where(0, &[], Test::Greater, Ok(&[Value::I64(599)]));
        assert_eq!((read(&scan, &|_| true).unwrap().len(), scan.files().context().report().records()), (0, 0));
    }
}

#[test]
fn columns_are_found_by_id_and_deleted_rows_are_left_out() {
    let (file, rng) = (tempfile::NamedTempFile::new().unwrap(), &mut Rng::with_seed(2));
    let rows = random_rows(rng, 500);
    fs::write(&file, encoded(&rows, rng)).unwrap();
    let mut scan = open(file.path(), rng).without_rows(Box::new(|_| Ok((0..500).step_by(3).collect())));
    for (id, shape) in (0..).zip(scan.shapes_mut()) {
        (shape.name, shape.id) = ("renamed".into(), Some(id));
    }
    let n = &mut scan.shapes_mut()[4].inner[1];
    (n.name, n.id) = ("renamed".into(), Some(11));
    assert_eq!(read(&scan, &|_| true).unwrap(), expected(rows.iter().filter(|row| row.id % 3 != 0), &|_| true));
}

#[test]
fn damage_is_an_error_that_names_the_file() {
    let (file, rng) = (tempfile::NamedTempFile::new().unwrap(), &mut Rng::with_seed(3));
    let (name, mut failures) = (file.path().to_str().unwrap(), 0);
    for _ in 0..10 {
        let sound = encoded(&random_rows(rng, 40), rng);
        for round in 0..100 {
            let (mut bytes, at) = (sound.clone(), rng.usize(..sound.len()));
            if round == 0 {
                bytes.truncate(at)
            } else {
                bytes[at] = rng.u8(..)
            }
            fs::write(&file, bytes).unwrap();
            match read(&open(file.path(), rng).only_where(3, &[], Test::AtLeast, Ok(&[Value::Str("a")])), &|_| true) {
                Ok(_) => assert_ne!(round, 0),
                Err(error) => {
                    assert!(error.message().contains(name), "{error}");
                    failures += 1;
                }
            }
        }
    }
    assert!(failures > 100);
}
