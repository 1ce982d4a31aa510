//! Writes rows, and reads them back with the parquet crate.

use std::{fs::File, path::Path};

use arrow_array::{Array, cast::AsArray, types::*};
use fastrand::Rng;
use parquet::{
    arrow::arrow_reader::ParquetRecordBatchReaderBuilder,
    basic::Encoding,
    file::{metadata::ParquetMetaData, statistics::Statistics},
};
use sparkql_runtime::{
    Arena, Column, Context, Field, Options, Settings, Sink, Type, Typed, Unit, Value, Variant,
    datetime::Zone,
    write::{Files, Layout},
};

const SCALARS: [Type; 20] = [
    Type::Void,
    Type::Boolean,
    Type::TinyInt,
    Type::SmallInt,
    Type::Int,
    Type::BigInt,
    Type::Float,
    Type::Double,
    Type::Decimal(9, 2),
    Type::Decimal(18, 0),
    Type::Decimal(19, 4),
    Type::Decimal(38, 10),
    Type::String,
    Type::Binary,
    Type::Date,
    Type::Timestamp,
    Type::TimestampNtz,
    Type::YearMonth(Unit::Year, Unit::Month),
    Type::DayTime(Unit::Day, Unit::Second),
    Type::Variant,
];

type MakeRow<'m> = &'m (dyn for<'a> Fn(u64, &'a Arena) -> Vec<Value<'a>> + Sync);

/// Writes `rows` rows on three threads, in pieces of `piece` rows.
fn write(path: &Path, types: &[Type], partition_by: &[usize], codec: &str, (rows, piece): (u64, u64), make: MakeRow) {
    let context = Context::new(Settings { threads: 3, ..Settings::default() });
    let columns: Vec<_> = types.iter().enumerate().map(|(at, &ty)| Column::new(&format!("c{at}"), ty, true)).collect();
    let options = Options::new(&[("path", path.to_str().unwrap()), ("compression", codec)]);
    let layout = if partition_by.is_empty() { Layout::File } else { Layout::Overwrite };
    let files = Files::new(&context, super::format, &columns, partition_by, &options, Zone::UTC, layout);
    let files = files.and_then(Files::for_rows).unwrap();
    let outcome = context.pipeline(usize::MAX, &|worker| {
        let mut lane = files.lane(worker);
        while let Some(first) = worker.next_piece()?.map(|number| number * piece).filter(|&first| first < rows) {
            let arena = Arena::new();
            (first..rows.min(first + piece)).try_for_each(|row| lane.push(&make(row, &arena)))?;
            lane.end_block()?;
        }
        lane.finish()
    });
    outcome.and_then(|()| files.publish()).unwrap();
}

/// Holds the file to the rows with these numbers.
fn check(path: &Path, types: &[Type], mut numbers: impl Iterator<Item = u64>, make: MakeRow) -> ParquetMetaData {
    let reader = ParquetRecordBatchReaderBuilder::try_new(File::open(path).unwrap()).unwrap();
    let metadata = ParquetMetaData::clone(reader.metadata());
    for batch in reader.build().unwrap() {
        let (batch, arena) = (batch.unwrap(), Arena::new());
        for (at, number) in (0..batch.num_rows()).map(|at| (at, numbers.next().unwrap())) {
            for ((column, &ty), expected) in batch.columns().iter().zip(types).zip(make(number, &arena)) {
                assert_eq!(read(column, at, ty, &arena), comparable(expected, &arena), "{ty} in row {number}");
            }
        }
    }
    assert_eq!(numbers.next(), None);
    metadata
}

/// With each variant as its two parts.
fn comparable<'a>(value: Value<'a>, arena: &'a Arena) -> Value<'a> {
    let again = |value| comparable(value, arena);
    match value {
        Value::Variant(variant) => variant.with_parts(|metadata, value| {
            Value::List(arena.list(&[metadata, value].map(|part| Value::Bytes(arena.slice(part)))))
        }),
        Value::List(values) => Value::List(arena.collect(values.iter().copied().map(again))),
        Value::Map(entries) => Value::Map(arena.collect(entries.iter().map(|&(key, value)| (key, again(value))))),
        _ => value,
    }
}

fn read<'a>(array: &dyn Array, at: usize, ty: Type, arena: &'a Arena) -> Value<'a> {
    let all = |array: &dyn Array, ty| arena.collect((0..array.len()).map(|at| read(array, at, ty, arena)));
    let field = |position, ty| read(array.as_struct().column(position), at, ty, arena);
    match ty {
        _ if array.is_null(at) => Value::Null,
        Type::Void | Type::Interval => Value::Null,
        Type::Boolean => Value::of(array.as_boolean().value(at)),
        Type::TinyInt => Value::of(array.as_primitive::<Int8Type>().value(at)),
        Type::SmallInt => Value::of(array.as_primitive::<Int16Type>().value(at)),
        Type::Int | Type::YearMonth(..) => Value::of(array.as_primitive::<Int32Type>().value(at)),
        Type::BigInt | Type::DayTime(..) => Value::of(array.as_primitive::<Int64Type>().value(at)),
        Type::Float => Value::of(array.as_primitive::<Float32Type>().value(at)),
        Type::Double => Value::of(array.as_primitive::<Float64Type>().value(at)),
        Type::Decimal(..) => Value::of(array.as_primitive::<Decimal128Type>().value(at)),
        Type::String => Value::Str(arena.str(array.as_string::<i32>().value(at))),
        Type::Binary => Value::Bytes(arena.slice(array.as_binary::<i32>().value(at))),
        Type::Date => Value::of(array.as_primitive::<Date32Type>().value(at)),
        Type::Timestamp | Type::TimestampNtz => Value::of(array.as_primitive::<TimestampMicrosecondType>().value(at)),
        Type::Variant => Value::List(arena.list(&[field(0, Type::Binary), field(1, Type::Binary)])),
        Type::Array(&element) => Value::List(all(&array.as_list::<i32>().value(at), element)),
        Type::Map(&key, &value) => {
            let entries = array.as_map().value(at);
            let (keys, values) = (all(entries.column(0), key), all(entries.column(1), value));
            Value::Map(arena.collect(keys.iter().copied().zip(values.iter().copied())))
        }
        Type::Struct(fields) => Value::List(arena.collect(fields.iter().enumerate().map(|(at, it)| field(at, it.ty)))),
    }
}

fn any_type(rng: &mut Rng, depth: u32) -> Type {
    match if depth == 0 { 3 } else { rng.u8(..5) } {
        0 => Type::array(any_type(rng, depth - 1)),
        1 => Type::map(Type::Int, any_type(rng, depth - 1)),
        2 => Type::structure(["a", "b"].map(|name| Field::new(name, any_type(rng, depth - 1)))),
        _ => SCALARS[rng.usize(..SCALARS.len())],
    }
}

/// Its scalars are made of `bits` random bits, and `nulls` in 256 of its parts are null.
fn any_value<'a>(rng: &mut Rng, ty: Type, (bits, nulls): (u32, u8), arena: &'a Arena) -> Value<'a> {
    let (number, length, is_null) = (rng.i64(..) >> (64 - bits), rng.i32(0..4), rng.u8(..) < nulls);
    let mut inner = |ty| any_value(rng, ty, (bits, nulls), arena);
    let text = || arena.str(&number.to_string().repeat(number.unsigned_abs() as usize % 6));
    match ty {
        _ if is_null => Value::Null,
        Type::Void | Type::Interval => Value::Null,
        Type::Boolean => Value::Bool(number < 0),
        Type::TinyInt => Value::I8(number as i8),
        Type::SmallInt => Value::I16(number as i16),
        Type::Int | Type::Date | Type::YearMonth(..) => Value::I32(number as i32),
        Type::BigInt | Type::Timestamp | Type::TimestampNtz | Type::DayTime(..) => Value::I64(number),
        Type::Float => Value::F32(f32::from_bits(number as u32)),
        Type::Double => Value::F64(f64::from_bits(number as u64)),
        Type::Decimal(precision, _) => Value::I128((i128::from(number) << 63) % 10i128.pow(precision.into())),
        Type::String => Value::Str(text()),
        Type::Binary => Value::Bytes(text().as_bytes()),
        Type::Variant => Value::of(Variant::of(Typed { value: Value::I64(number), ty: Type::BigInt }, arena).unwrap()),
        Type::Array(&element) => Value::List(arena.collect((0..length).map(|_| inner(element)))),
        Type::Map(_, &value) => Value::Map(arena.collect((0..length).map(|key| (Value::I32(key), inner(value))))),
        Type::Struct(fields) => Value::List(arena.collect(fields.iter().map(|field| inner(field.ty)))),
    }
}

#[test]
fn every_type_reads_back() {
    let (folder, mut rng) = (tempfile::tempdir().unwrap(), Rng::with_seed(7));
    let path = folder.path().join("out");
    for round in 0..24 {
        let types = if round % 2 == 0 { SCALARS.to_vec() } else { (0..5).map(|_| any_type(&mut rng, 4)).collect() };
        let spreads: Vec<_> = types.iter().map(|_| (rng.u32(1..=64), [0, 0, 2, 60, 255][rng.usize(..5)])).collect();
        let make: MakeRow = &|row, arena| {
            let mut rng = Rng::with_seed(row);
            types.iter().zip(&spreads).map(|(&ty, &spread)| any_value(&mut rng, ty, spread, arena)).collect()
        };
        let rows = [0, 1, 129, 1000][round / 6];
        let codec = ["snappy", "none", "zstd", "gzip", "lz4", "brotli"][round % 6];
        write(&path, &types, &[], codec, (rows, rng.u64(1..300)), make);
        check(&path, &types, 0..rows, make);
    }
}

#[test]
fn integers_of_every_width_read_back() {
    let (folder, types) = (tempfile::tempdir().unwrap(), [[Type::BigInt; 64], [Type::Int; 64]].concat());
    // Most differences are small, so that they are packed however wide the others are.
    let make: MakeRow = &|row, _| {
        let mut rng = Rng::with_seed(row);
        let numbers: Vec<_> = (0..64).map(|shift| if row < 128 { rng.i64(..) >> shift } else { row as i64 }).collect();
        numbers
            .iter()
            .map(|&number| Value::I64(number))
            .chain(numbers.iter().map(|&it| Value::I32(it as i32)))
            .collect()
    };
    write(&folder.path().join("out"), &types, &[], "none", (700, 700), make);
    let metadata = check(&folder.path().join("out"), &types, 0..700, make);
    let is_packed = |encoding| encoding == Encoding::DELTA_BINARY_PACKED;
    assert!(metadata.row_group(0).columns().iter().all(|column| column.encodings().any(is_packed)));
}

/// A number, one of three short strings, and a long string of its own.
fn long_row(row: u64, arena: &Arena) -> Vec<Value<'_>> {
    let long = arena.str(&format!("{row:08}é").repeat(100));
    vec![Value::I64(row as i64), Value::Str(["", "ab", "abcdefghi"][row as usize % 3]), Value::Str(long)]
}

#[test]
fn row_groups_keep_the_order_and_have_bounds() {
    let (folder, types) = (tempfile::tempdir().unwrap(), [Type::BigInt, Type::String, Type::String]);
    write(&folder.path().join("out"), &types, &[], "none", (60_000, 700), &long_row);
    let metadata = check(&folder.path().join("out"), &types, 0..60_000, &long_row);
    assert_eq!(metadata.num_row_groups(), 4);
    let mut first = 0;
    for group in metadata.row_groups() {
        let last = first + group.num_rows() - 1;
        let bounds = |column: usize| {
            let statistics = group.column(column).statistics().unwrap();
            (statistics.min_bytes_opt().unwrap(), statistics.max_bytes_opt().unwrap())
        };
        assert_eq!(bounds(0), (&first.to_le_bytes()[..], &last.to_le_bytes()[..]));
        assert_eq!(bounds(1), (&b""[..], &b"abcdefghi"[..]));
        let cut = |row: i64, more| format!("{row:08}é").repeat(6) + &format!("{:04}", row / 10_000 + more);
        assert_eq!(bounds(2), (cut(first, 0).as_bytes(), cut(last, 1).as_bytes()));
        let has_dictionary = |column: usize| group.column(column).dictionary_page_offset().is_some();
        assert_eq!([0, 1, 2].map(has_dictionary), [false, true, false]);
        first = last + 1;
    }
}

#[test]
fn bounds_are_safe_for_any_reader() {
    let (folder, types) =
        (tempfile::tempdir().unwrap(), [Type::Double, Type::Double, Type::Decimal(30, 0), Type::String]);
    let make: MakeRow = &|row, arena| {
        let (row, greatest) = (row as usize, arena.str(&format!("a{}", "\u{10ffff}".repeat(20))));
        let digits = [Value::I128(-5), Value::Null, Value::I128(3)][row];
        vec![Value::F64([1.0, f64::NAN, 2.0][row]), Value::F64([0.0, 7.0, 3.0][row]), digits, Value::Str(greatest)]
    };
    write(&folder.path().join("out"), &types, &[], "snappy", (3, 1), make);
    let metadata = check(&folder.path().join("out"), &types, 0..3, make);
    let found: Vec<&Statistics> = metadata.row_group(0).columns().iter().flat_map(|it| it.statistics()).collect();
    assert_eq!(found[0].max_bytes_opt(), None);
    assert_eq!(found[1].min_bytes_opt(), Some(&(-0f64).to_le_bytes()[..]));
    assert_eq!((found[2].min_bytes_opt(), found[2].null_count_opt()), (Some(&(-5i128).to_be_bytes()[3..]), Some(1)));
    assert_eq!((found[3].max_bytes_opt(), found[3].max_is_exact()), (Some(&b"b"[..]), false));
}

#[test]
fn partitions_that_outgrow_the_memory_still_get_whole_row_groups() {
    let (folder, types) = (tempfile::tempdir().unwrap(), [Type::BigInt, Type::String, Type::String, Type::BigInt]);
    let make: MakeRow = &|row, arena| [long_row(row, arena), vec![Value::I64(row as i64 % 50)]].concat();
    write(&folder.path().join("out"), &types, &[3], "none", (30_000, 120), make);
    for partition in 0..50 {
        let mut files = folder.path().join(format!("out/c3={partition}")).read_dir().unwrap();
        let metadata =
            check(&files.next().unwrap().unwrap().path(), &types[..3], (partition..30_000).step_by(50), make);
        assert_eq!(metadata.num_row_groups(), 1);
    }
}
