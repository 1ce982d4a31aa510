//! Arrays of what is not nested, as SQL's values.

use arrow_array::{Array, ArrowPrimitiveType, cast::AsArray, types::*};
use arrow_schema::{DataType, IntervalUnit, TimeUnit};
use sparkql_runtime::{
    Arena, Error, Interval, Result, Type,
    datetime::{MICROS_PER_DAY, midnight},
    decimal::pow10,
    variant::write_uuid,
};

use super::{
    Calendar,
    vector::{Cells, Column, Rows, Vector, out_of_range},
};

/// The values in the type that is `stored`.
pub(super) fn vector<'a>(array: &'a dyn Array, stored: Type, rows: Rows, arena: &'a Arena) -> Result<Vector<'a>> {
    let nulls = rows.nulls(array, arena);
    macro_rules! same {
        ($arrow:ty) => {
            Column { values: rows.of(values::<$arrow>(array), arena), nulls }
        };
    }
    macro_rules! converted {
        ($arrow:ty, $convert:expr) => {
            Vector::new(rows.converted(values::<$arrow>(array), arena, $convert), nulls)
        };
    }
    macro_rules! each {
        ($array:expr) => {{
            let array = $array;
            Vector::new(rows.map(arena, |row| array.value(row)), nulls)
        }};
    }
    let micros = |times: Column<'a, i64>, unit| {
        let scaled =
            |factor| move |time: i64| time.checked_mul(factor).ok_or_else(|| out_of_range(time, &stored.sql()));
        match unit {
            TimeUnit::Second => times.try_map(arena, scaled(1_000_000)),
            TimeUnit::Millisecond => times.try_map(arena, scaled(1000)),
            TimeUnit::Microsecond => Ok(times.into()),
            TimeUnit::Nanosecond => Ok(times.map(arena, |nanos| nanos.div_euclid(1000))),
        }
    };
    Ok(match *array.data_type() {
        DataType::Boolean => each!(array.as_boolean()),
        DataType::Int8 => same!(Int8Type).into(),
        DataType::Int16 => same!(Int16Type).into(),
        DataType::Int32 => same!(Int32Type).into(),
        DataType::Int64 => same!(Int64Type).into(),
        DataType::UInt8 => converted!(UInt8Type, i16::from),
        DataType::UInt16 => converted!(UInt16Type, i32::from),
        DataType::UInt32 => converted!(UInt32Type, i64::from),
        DataType::UInt64 => converted!(UInt64Type, i128::from),
        DataType::Float16 => converted!(Float16Type, f32::from),
        DataType::Float32 => same!(Float32Type).into(),
        DataType::Float64 => same!(Float64Type).into(),
        DataType::Decimal32(..) => converted!(Decimal32Type, i128::from),
        DataType::Decimal64(..) => converted!(Decimal64Type, i128::from),
        DataType::Decimal128(..) => same!(Decimal128Type).into(),
        DataType::Decimal256(..) => same!(Decimal256Type)
            .try_map(arena, |digits| digits.to_i128().ok_or_else(|| out_of_range(digits, &stored.sql())))?,
        DataType::Utf8 => each!(array.as_string::<i32>()),
        DataType::LargeUtf8 => each!(array.as_string::<i64>()),
        DataType::Utf8View => each!(array.as_string_view()),
        DataType::Binary => each!(array.as_binary::<i32>()),
        DataType::LargeBinary => each!(array.as_binary::<i64>()),
        DataType::BinaryView => each!(array.as_binary_view()),
        DataType::FixedSizeBinary(_) if stored == Type::String => {
            let text = |bytes: &[u8]| arena.text(|out| write_uuid(out, uuid(bytes)));
            each!(array.as_fixed_size_binary()).column().map(arena, text)
        }
        DataType::FixedSizeBinary(_) => each!(array.as_fixed_size_binary()),
        DataType::Date32 => same!(Date32Type).into(),
        DataType::Date64 => same!(Date64Type).try_map(arena, |millis| {
            i32::try_from(millis.div_euclid(MICROS_PER_DAY / 1000)).map_err(|_| out_of_range(millis, "DATE"))
        })?,
        DataType::Timestamp(unit @ TimeUnit::Second, _) => micros(same!(TimestampSecondType), unit)?,
        DataType::Timestamp(unit @ TimeUnit::Millisecond, _) => micros(same!(TimestampMillisecondType), unit)?,
        DataType::Timestamp(unit @ TimeUnit::Microsecond, _) => micros(same!(TimestampMicrosecondType), unit)?,
        DataType::Timestamp(unit @ TimeUnit::Nanosecond, _) => micros(same!(TimestampNanosecondType), unit)?,
        DataType::Duration(unit @ TimeUnit::Second) => micros(same!(DurationSecondType), unit)?,
        DataType::Duration(unit @ TimeUnit::Millisecond) => micros(same!(DurationMillisecondType), unit)?,
        DataType::Duration(unit @ TimeUnit::Microsecond) => micros(same!(DurationMicrosecondType), unit)?,
        DataType::Duration(unit @ TimeUnit::Nanosecond) => micros(same!(DurationNanosecondType), unit)?,
        DataType::Interval(IntervalUnit::YearMonth) => same!(IntervalYearMonthType).into(),
        DataType::Interval(IntervalUnit::DayTime) => converted!(IntervalDayTimeType, |it: IntervalDayTime| {
            Interval { months: 0, days: it.days, micros: i64::from(it.milliseconds) * 1000 }
        }),
        DataType::Interval(IntervalUnit::MonthDayNano) => {
            converted!(IntervalMonthDayNanoType, |it: IntervalMonthDayNano| {
                Interval { months: it.months, days: it.days, micros: it.nanoseconds / 1000 }
            })
        }
        DataType::Null => Vector::NULLS,
        ref other => return Err(Error::unsupported(format_args!("the type {other}"))),
    })
}

fn values<T: ArrowPrimitiveType>(array: &dyn Array) -> &[T::Native] {
    array.as_primitive::<T>().values()
}

pub(super) fn uuid(bytes: &[u8]) -> u128 {
    bytes.first_chunk().map_or(0, |&bytes| u128::from_be_bytes(bytes))
}

/// Dates and timestamps by the calendar of today.
pub(super) fn rebased<'a>(vector: Vector<'a>, calendar: Calendar, arena: &'a Arena) -> Result<Vector<'a>> {
    match vector.cells {
        _ if calendar == Calendar::Gregorian => Ok(vector),
        Cells::I32(_) => vector.column().try_map(arena, |days| calendar.date(days)),
        Cells::I64(_) => vector.column().try_map(arena, |micros| calendar.timestamp(micros)),
        _ => Ok(vector),
    }
}

/// The values in the type that is `declared`, as which the `stored` one may be read.
pub(super) fn widened<'a>(vector: Vector<'a>, stored: Type, declared: Type, arena: &'a Arena) -> Result<Vector<'a>> {
    let beyond = |value: i32| out_of_range(value, &declared.sql());
    let integers = || vector.column::<i32>();
    Ok(match (stored, declared) {
        _ if stored == declared => vector,
        (Type::TinyInt, _) => widened(vector.column::<i8>().map(arena, i32::from), Type::Int, declared, arena)?,
        (Type::SmallInt, _) => widened(vector.column::<i16>().map(arena, i32::from), Type::Int, declared, arena)?,
        (Type::Int, Type::TinyInt) => integers().try_map(arena, |it| i8::try_from(it).map_err(|_| beyond(it)))?,
        (Type::Int, Type::SmallInt) => integers().try_map(arena, |it| i16::try_from(it).map_err(|_| beyond(it)))?,
        (Type::Int, Type::BigInt) => integers().map(arena, i64::from),
        (Type::Int, Type::Double) => integers().map(arena, f64::from),
        (Type::Int, Type::Decimal(_, scale)) => integers().map(arena, |it| i128::from(it) * pow10(scale)),
        (Type::BigInt, Type::Decimal(_, scale)) => vector.column().map(arena, |it: i64| i128::from(it) * pow10(scale)),
        (Type::Decimal(_, places), Type::Decimal(_, scale)) if scale > places => {
            vector.column().map(arena, |digits: i128| digits.wrapping_mul(pow10(scale - places)))
        }
        (Type::Float, Type::Double) => vector.column::<f32>().map(arena, f64::from),
        (Type::Date, Type::TimestampNtz) => integers().try_map(arena, |it| midnight(it).ok_or_else(|| beyond(it)))?,
        (Type::String, Type::Binary) => vector.column().map(arena, str::as_bytes),
        (Type::Binary, Type::String) => vector.column().try_map(arena, |bytes| {
            str::from_utf8(bytes).map_err(|_| {
                Error::new("FAILED_READ_FILE.NO_HINT", "a value is not UTF-8").with_help("declare the column as BINARY")
            })
        })?,
        _ => vector,
    })
}
