//! SQL types as Arrow's, as Spark maps them.

use std::{collections::HashMap, sync::Arc};

use arrow_schema::{DataType, Field, IntervalUnit, TimeUnit, extension::EXTENSION_TYPE_NAME_KEY};
use sparkql_runtime::{Type, datetime::Zone};

/// `zone` is the one that timestamps are shown in.
pub fn field(name: &str, ty: Type, nullable: bool, zone: &Zone) -> Field {
    let field = Field::new(name, data_type(ty, zone), nullable);
    match ty {
        Type::Variant => field.with_metadata(entry(EXTENSION_TYPE_NAME_KEY, "arrow.parquet.variant")),
        _ => field,
    }
}

fn entry(key: &str, value: &str) -> HashMap<String, String> {
    HashMap::from([(key.to_owned(), value.to_owned())])
}

fn data_type(ty: Type, zone: &Zone) -> DataType {
    match ty {
        Type::Void => DataType::Null,
        Type::Boolean => DataType::Boolean,
        Type::TinyInt => DataType::Int8,
        Type::SmallInt => DataType::Int16,
        Type::Int => DataType::Int32,
        Type::BigInt => DataType::Int64,
        Type::Float => DataType::Float32,
        Type::Double => DataType::Float64,
        Type::Decimal(precision, scale) => DataType::Decimal128(precision, scale as i8),
        Type::String => DataType::Utf8,
        Type::Binary => DataType::Binary,
        Type::Date => DataType::Date32,
        Type::Timestamp => DataType::Timestamp(TimeUnit::Microsecond, Some(zone_name(zone).into())),
        Type::TimestampNtz => DataType::Timestamp(TimeUnit::Microsecond, None),
        Type::YearMonth(..) => DataType::Interval(IntervalUnit::YearMonth),
        Type::DayTime(..) => DataType::Duration(TimeUnit::Microsecond),
        Type::Interval => DataType::Interval(IntervalUnit::MonthDayNano),
        Type::Variant => {
            // Spark knows a variant by this mark, and not by the extension type.
            let metadata = Field::new("metadata", DataType::Binary, false).with_metadata(entry("variant", "true"));
            DataType::Struct(vec![metadata, Field::new("value", DataType::Binary, false)].into())
        }
        Type::Array(&element) => DataType::List(Arc::new(field("element", element, true, zone))),
        Type::Map(&key, &value) => {
            let pair = vec![field("key", key, false, zone), field("value", value, true, zone)];
            DataType::Map(Arc::new(Field::new("entries", DataType::Struct(pair.into()), false)), false)
        }
        Type::Struct(fields) => DataType::Struct(fields.iter().map(|it| field(it.name, it.ty, true, zone)).collect()),
    }
}

/// Arrow takes a region's name, or an offset in hours and minutes. Spark has other spellings, such as `GMT+8`.
fn zone_name(zone: &Zone) -> String {
    match zone.fixed_offset() {
        None => zone.id().to_owned(),
        Some(offset) if offset == 0 || offset % 60 != 0 => "UTC".to_owned(),
        Some(offset) => {
            format!("{}{:02}:{:02}", if offset < 0 { '-' } else { '+' }, offset.abs() / 3600, offset.abs() / 60 % 60)
        }
    }
}
