//! Any value as a string.

use crate::{
    Arena, Type, Value,
    datetime::{self, Zone},
    decimal,
    error::quoted,
    number,
};

/// `CAST(value AS STRING)`, of a value that is not null.
pub fn to_text<'a>(value: Value<'a>, ty: Type, zone: &Zone, arena: &'a Arena) -> &'a str {
    match value {
        Value::Str(text) => text,
        Value::Bytes(bytes) => str::from_utf8(bytes).unwrap_or_else(|_| arena.str(&String::from_utf8_lossy(bytes))),
        _ => arena.text(|out| write_text(out, value, ty, zone)),
    }
}

/// Writes `value` as a cast to a string spells it. A null is `null`, as it is inside a nested value.
pub fn write_text(out: &mut String, value: Value, ty: Type, zone: &Zone) {
    match (value, ty) {
        (Value::Str(text), _) => out.push_str(text),
        (Value::Bytes(bytes), _) => out.push_str(&String::from_utf8_lossy(bytes)),
        (Value::Bool(value), _) => out.push_str(if value { "true" } else { "false" }),
        (Value::F32(value), _) => number::write_float(out, value),
        (Value::F64(value), _) => number::write_double(out, value),
        (Value::I128(digits), _) => decimal::write(out, digits, decimal::shape(ty).1),
        (Value::I32(days), Type::Date) => datetime::write_date(out, days),
        (Value::I64(instant), Type::Timestamp) => datetime::write_timestamp(out, instant, zone),
        (Value::I64(wall), Type::TimestampNtz) => datetime::write_timestamp_ntz(out, wall),
        (Value::I32(months), Type::YearMonth(first, last)) => datetime::write_year_month(out, months, first, last),
        (Value::I64(micros), Type::DayTime(first, last)) => datetime::write_day_time(out, micros, first, last),
        (Value::Interval(interval), _) => datetime::write_interval(out, interval),
        (Value::Variant(variant), _) => variant.write_json(out, zone, &Arena::new()),
        (Value::List(items), Type::Array(element)) => {
            write_list(out, ['[', ']'], items, |out, &item| write_text(out, item, *element, zone));
        }
        (Value::List(items), Type::Struct(fields)) => {
            let fields = items.iter().zip(fields);
            write_list(out, ['{', '}'], fields, |out, (&item, field)| write_text(out, item, field.ty, zone));
        }
        (Value::Map(entries), Type::Map(keys, values)) => write_list(out, ['{', '}'], entries, |out, &(key, value)| {
            write_text(out, key, *keys, zone);
            out.push_str(" -> ");
            write_text(out, value, *values, zone);
        }),
        _ => match value.integer() {
            Some(integer) => number::write_integer(out, integer),
            None => out.push_str("null"),
        },
    }
}

fn write_list<I: IntoIterator>(
    out: &mut String,
    [open, close]: [char; 2],
    items: I,
    write: impl Fn(&mut String, I::Item),
) {
    out.push(open);
    for (at, item) in items.into_iter().enumerate() {
        out.push_str(if at == 0 { "" } else { ", " });
        write(out, item);
    }
    out.push(close);
}

/// A value for an error's message: a number as it is, anything else in quotes and cut short.
pub fn shown(value: Value, ty: Type) -> String {
    let mut text = String::new();
    write_text(&mut text, value, ty, Zone::UTC);
    if ty.is_numeric() { text } else { quoted(&text) }
}
