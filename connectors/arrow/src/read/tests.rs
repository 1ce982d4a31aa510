//! Each layout gives the values that it stands for, from memory and from both kinds of file.

use std::{fs, sync::Arc};

use arrow_array::{types::*, *};
use arrow_buffer::{NullBuffer, OffsetBuffer, i256};
use arrow_ipc::writer::{FileWriter, StreamWriter};
use arrow_schema::Field;
use sparkql_runtime::{
    Arena, Context, Options, Result, Settings, Type, Value, Worker,
    scan::{Slot, Table},
};

use super::{Batches, open, sql_type};

/// The values of the column `c` in what is at `path`, each as Rust shows it.
fn read(context: &Context, path: &str, ty: Type) -> Result<Vec<String>> {
    let table = Table::new(0, vec![Slot::read("c", ty)].leak());
    let (scan, mut found) = (open(context, &table, &Options::new(&[("path", path)]))?, Vec::new());
    scan.each_block(&Worker::alone(context), &mut |block| {
        let arena = Arena::new();
        found.extend(block.columns[0].values(block.rows, &arena).iter().map(|value| format!("{value:?}")));
        Ok(())
    })?;
    Ok(found)
}

fn files_of(batch: &RecordBatch) -> [Vec<u8>; 2] {
    let mut file = FileWriter::try_new(Vec::new(), batch.schema_ref()).unwrap();
    let mut stream = StreamWriter::try_new(Vec::new(), batch.schema_ref()).unwrap();
    file.write(batch).and(stream.write(batch)).unwrap();
    [file.into_inner().unwrap(), stream.into_inner().unwrap()]
}

/// The first row is cut off, so that each array has an offset.
#[track_caller]
fn check(array: impl Array + 'static, ty: &str, wanted: &[Value]) {
    let batch = RecordBatch::try_from_iter([("C", Arc::new(array) as ArrayRef)]).unwrap().slice(1, wanted.len());
    let inferred = sql_type(batch.schema_ref().field(0)).unwrap();
    assert_eq!(inferred.to_string(), ty);
    let (context, saved) = (&Context::new(Settings::default()), tempfile::NamedTempFile::new().unwrap());
    let wanted = Ok(Vec::from_iter(wanted.iter().map(|value| format!("{value:?}"))));
    for bytes in files_of(&batch) {
        fs::write(&saved, &bytes).unwrap();
        assert_eq!(read(context, saved.path().to_str().unwrap(), inferred), wanted);
        context.inputs().bind("pipe", std::io::Cursor::new(bytes));
        assert_eq!(read(context, "pipe", inferred), wanted);
    }
    Batches::new([Ok(batch)].into_iter()).bind(context, "memory");
    assert_eq!(read(context, "memory", inferred), wanted);
}

fn item(array: &dyn Array) -> Arc<Field> {
    Arc::new(Field::new("item", array.data_type().clone(), true))
}

#[test]
fn numbers_and_times() {
    check(UInt8Array::from(vec![Some(0), Some(255), None]), "smallint", &[Value::I16(255), Value::Null]);
    check(UInt64Array::from(vec![0, u64::MAX]), "decimal(20,0)", &[Value::I128(u64::MAX.into())]);
    check(BooleanArray::from(vec![false, true]), "boolean", &[Value::Bool(true)]);
    let narrow = Decimal32Array::from(vec![0, -5]).with_precision_and_scale(4, 1).unwrap();
    check(narrow, "decimal(4,1)", &[Value::I128(-5)]);
    let wide = Decimal256Array::from(vec![i256::ZERO, i256::MINUS_ONE]).with_precision_and_scale(38, 2).unwrap();
    check(wide, "decimal(38,2)", &[Value::I128(-1)]);
    check(Date64Array::from(vec![0, -86_400_000]), "date", &[Value::I32(-1)]);
    check(TimestampNanosecondArray::from(vec![0, -1, 1999]), "timestamp_ntz", &[Value::I64(-1), Value::I64(1)]);
    check(DurationMillisecondArray::from(vec![0, 2]), "interval day to second", &[Value::I64(2000)]);
    let beneath_a_null = TimestampSecondArray::new(vec![0, i64::MAX, 1].into(), Some(vec![true, false, true].into()));
    check(beneath_a_null.with_timezone("+02:00"), "timestamp", &[Value::Null, Value::I64(1_000_000)]);
    check(NullArray::new(2), "void", &[Value::Null]);
}

#[test]
fn strings_in_every_layout() {
    let texts = [Some("cut"), Some("longer than twelve bytes"), None, Some("é")];
    let wanted = &texts.map(Value::or_null)[1..];
    check(StringArray::from_iter(texts), "string", wanted);
    check(LargeStringArray::from_iter(texts), "string", wanted);
    check(StringViewArray::from_iter(texts), "string", wanted);
    check(DictionaryArray::<UInt8Type>::from_iter(texts), "string", wanted);
    check(RunArray::<Int16Type>::from_iter(texts), "string", wanted);
    let keys = Int8Array::new(vec![0, 1, 100, 2].into(), Some(vec![true, true, false, true].into()));
    let values = Arc::new(StringArray::from_iter(texts));
    check(DictionaryArray::new(keys, values), "string", &[wanted[0], Value::Null, Value::Null]);
}

#[test]
fn nested_values() {
    let numbers: ArrayRef = Arc::new(Int32Array::from(vec![Some(0), Some(1), None, Some(3)]));
    let nulls = || Some(NullBuffer::from(vec![true, true, false, true]));
    let [one, three] = [Value::I32(1), Value::I32(3)];
    let offsets = || OffsetBuffer::<i32>::from_lengths([1; 4]);
    let lists = [Value::List(&[one]), Value::Null, Value::List(&[three])];
    check(ListArray::new(item(&numbers), offsets(), numbers.clone(), nulls()), "array<int>", &lists);
    check(FixedSizeListArray::new(item(&numbers), 1, numbers.clone(), nulls()), "array<int>", &lists);
    check(StructArray::new([item(&numbers)].into(), vec![numbers.clone()], nulls()), "struct<item:int>", &lists);
    let overlapping =
        ListViewArray::new(item(&numbers), vec![0, 2, 1].into(), vec![0, 2, 2].into(), numbers.clone(), None);
    check(overlapping, "array<int>", &[Value::List(&[Value::Null, three]), Value::List(&[one, Value::Null])]);
    let map = MapArray::new_from_strings(["a", "b", "c", "d"].into_iter(), &numbers, &[0, 1, 1, 3]).unwrap();
    let entries = [(Value::Str("b"), one), (Value::Str("c"), Value::Null)];
    check(map, "map<string,int>", &[Value::Map(&[]), Value::Map(&entries)]);
}

#[test]
fn a_file_that_is_cut_off_anywhere_is_an_error_and_no_damage_is_a_panic() {
    let texts = DictionaryArray::<Int8Type>::from_iter(["a", "b", "a"]);
    let batch = RecordBatch::try_from_iter([("c", Arc::new(texts) as ArrayRef)]).unwrap();
    let (context, saved) = (&Context::new(Settings::default()), tempfile::NamedTempFile::new().unwrap());
    let path = saved.path().to_str().unwrap();
    let read = |bytes: &[u8]| fs::write(path, bytes).map(|()| read(context, path, Type::String)).unwrap();
    for sound in files_of(&batch) {
        for at in 0..sound.len() {
            assert!(read(&sound[..at]).is_err_and(|error| error.message().contains(path)), "cut at {at}");
            let mut bytes = sound.clone();
            bytes[at] ^= 0x81;
            assert!(read(&bytes).err().is_none_or(|error| error.message().contains(path)), "changed at {at}");
        }
    }
}
