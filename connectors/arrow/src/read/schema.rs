//! Arrow's types as SQL's, and which of those may stand for which.

use arrow_schema::{DataType, Field, FieldRef, IntervalUnit};
use sparkql_runtime::{self as rt, Error, Result, Type, Unit, decimal::MAX_PRECISION, types::same_name};

/// The extension type of sixteen bytes that are read as text.
pub const UUID: &str = "arrow.uuid";

pub const VARIANT: &str = "arrow.parquet.variant";

/// The SQL type that holds all the values of `field`. Only a time finer than a microsecond is cut.
pub fn sql_type(field: &Field) -> Result<Type> {
    Ok(match (decoded(field.data_type()), inner_fields(field.data_type())) {
        _ if is_variant(field) => Type::Variant,
        (DataType::FixedSizeBinary(16), _) if field.extension_type_name() == Some(UUID) => Type::String,
        (DataType::Struct(_), fields) => {
            let typed = |field: &FieldRef| Ok(rt::Field::new(field.name(), sql_type(field)?));
            Type::structure(fields.iter().map(typed).collect::<Result<Vec<_>>>()?)
        }
        (_, [key, value]) => Type::map(sql_type(key)?, sql_type(value)?),
        (_, [element]) => Type::array(sql_type(element)?),
        (other, _) => scalar_type(other).ok_or_else(|| {
            Error::unsupported(format_args!("the type {other}, which {} has", field.name()))
                .with_help("write a schema that leaves it out")
        })?,
    })
}

pub(super) fn scalar_type(ty: &DataType) -> Option<Type> {
    use DataType::*;
    Some(match *ty {
        Null => Type::Void,
        Boolean => Type::Boolean,
        Int8 => Type::TinyInt,
        Int16 | UInt8 => Type::SmallInt,
        Int32 | UInt16 => Type::Int,
        Int64 | UInt32 => Type::BigInt,
        UInt64 => Type::Decimal(20, 0),
        Float16 | Float32 => Type::Float,
        Float64 => Type::Double,
        Decimal32(precision, scale)
        | Decimal64(precision, scale)
        | Decimal128(precision, scale)
        | Decimal256(precision, scale)
            if (1..=MAX_PRECISION).contains(&precision) =>
        {
            Type::Decimal(precision, scale.try_into().ok().filter(|&scale| scale <= precision)?)
        }
        Utf8 | LargeUtf8 | Utf8View => Type::String,
        Binary | LargeBinary | BinaryView | FixedSizeBinary(_) => Type::Binary,
        Date32 | Date64 => Type::Date,
        Timestamp(_, Some(_)) => Type::Timestamp,
        Timestamp(_, None) => Type::TimestampNtz,
        Duration(_) => Type::DayTime(Unit::Day, Unit::Second),
        Interval(IntervalUnit::YearMonth) => Type::YearMonth(Unit::Year, Unit::Month),
        Interval(_) => Type::Interval,
        _ => return None,
    })
}

pub(super) fn is_variant(field: &Field) -> bool {
    matches!(field.extension_type_name(), Some(VARIANT | "parquet.variant"))
}

/// The type of the values, past any dictionary or runs.
pub(super) fn decoded(ty: &DataType) -> &DataType {
    match ty {
        DataType::Dictionary(_, values) => decoded(values),
        DataType::RunEndEncoded(_, values) => decoded(values.data_type()),
        _ => ty,
    }
}

/// A struct's fields, a list's element, or a map's key and value.
pub fn inner_fields(ty: &DataType) -> &[FieldRef] {
    match decoded(ty) {
        DataType::Struct(fields) => fields,
        DataType::Map(entries, _) => inner_fields(entries.data_type()),
        DataType::List(element)
        | DataType::LargeList(element)
        | DataType::ListView(element)
        | DataType::LargeListView(element)
        | DataType::FixedSizeList(element, _) => std::slice::from_ref(element),
        _ => &[],
    }
}

/// Whether Spark reads what is `stored` into a column that is `declared`. Where that narrows, each value is checked.
pub fn may_be_read_as(stored: Type, declared: Type) -> bool {
    use Type::*;
    match (stored, declared) {
        (TinyInt | SmallInt | Int, TinyInt | SmallInt | Int | BigInt | Double) => true,
        (TinyInt | SmallInt | Int, Decimal(precision, scale)) => precision - scale >= 10,
        (BigInt, Decimal(precision, scale)) => precision - scale >= 20,
        (Decimal(digits, places), Decimal(precision, scale)) => scale >= places && precision - scale >= digits - places,
        (Int | YearMonth(..), YearMonth(..)) | (BigInt | DayTime(..), DayTime(..)) => true,
        (Int, Date) | (Date, Int | TimestampNtz) | (Timestamp | TimestampNtz, Timestamp | TimestampNtz) => true,
        (Float, Double) | (String | Binary, String | Binary) => true,
        _ => stored == declared,
    }
}

/// The type that has the fields of both, in the order that they were met.
pub(super) fn merged(left: Type, right: Type) -> Result<Type, String> {
    Ok(match (left, right) {
        _ if left == right => left,
        (Type::Void, other) | (other, Type::Void) => other,
        (Type::Decimal(left, scale), Type::Decimal(right, same)) if scale == same => {
            Type::Decimal(left.max(right), scale)
        }
        (Type::Array(&left), Type::Array(&right)) => Type::array(merged(left, right)?),
        (Type::Map(&keys, &values), Type::Map(&other_keys, &other_values)) => {
            Type::map(merged(keys, other_keys)?, merged(values, other_values)?)
        }
        (Type::Struct(left), Type::Struct(right)) => {
            let mut fields = left.to_vec();
            for field in right {
                match fields.iter_mut().find(|known| same_name(known.name, field.name)) {
                    Some(known) => {
                        known.ty = merged(known.ty, field.ty).map_err(|why| format!("{}: {why}", field.name))?;
                    }
                    None => fields.push(*field),
                }
            }
            Type::structure(fields)
        }
        _ => return Err(format!("{} against {}", left.sql(), right.sql())),
    })
}
