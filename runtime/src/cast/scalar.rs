//! Casts between scalars. `None` is a cast that fails.

use crate::{
    Decimal, Type, Unit, Value,
    datetime::{self, MICROS_PER_SECOND, Zone, unit_size},
    decimal, number,
};

#[inline]
pub fn text_to_integer<T: TryFrom<i64>>(text: &str) -> Option<T> {
    #[cold]
    fn padded(text: &str) -> Option<i64> {
        number::parse_integer(trim_all(text))
    }
    number::parse_integer::<i64>(text).or_else(|| padded(text))?.try_into().ok()
}

#[inline]
pub fn text_to_double(text: &str) -> Option<f64> {
    number::parse_double(text).or_else(|| number::parse_special(text))
}

#[inline]
pub fn text_to_float(text: &str) -> Option<f32> {
    number::parse_float(text).or_else(|| number::parse_special(text).map(|value| value as f32))
}

#[inline]
pub fn text_to_decimal(text: &str, precision: u8, scale: u8) -> Option<i128> {
    decimal::parse(number::trim(text), precision, scale).ok()
}

pub fn text_to_boolean(text: &str) -> Option<bool> {
    let text = trim_all(text);
    let among = |words: [&str; 5]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    if among(["true", "t", "yes", "y", "1"]) {
        Some(true)
    } else {
        among(["false", "f", "no", "n", "0"]).then_some(false)
    }
}

fn trim_all(text: &str) -> &str {
    text.trim_matches(|c: char| c == ' ' || c.is_ascii_control())
}

/// The part before the point.
#[inline]
pub fn double_to_integer<T: TryFrom<i64>>(value: f64) -> Option<T> {
    // As a double the greatest bigint is 2^63, and Spark lets that through.
    (value.abs() <= i64::MAX as f64).then_some(value as i64)?.try_into().ok()
}

/// Any cast between two scalar types, but those to a string and those of variants.
pub(super) fn convert<'a>(value: Value<'a>, from: Type, to: Type, zone: &Zone) -> Option<Value<'a>> {
    match (value, from) {
        (Value::Str(text), _) => from_text(text, to, zone),
        (Value::I32(days), Type::Date) => from_wall(datetime::midnight(days)?, to, zone),
        (Value::I64(wall), Type::TimestampNtz) => from_wall(wall, to, zone),
        (Value::I64(instant), Type::Timestamp) => match to {
            Type::Date | Type::TimestampNtz => from_wall(zone.wall(instant), to, zone),
            _ if to.is_integer() => from_integer(instant.div_euclid(MICROS_PER_SECOND), to),
            _ => from_double(instant as f64 / MICROS_PER_SECOND as f64, to),
        },
        (Value::I32(months), Type::YearMonth(_, last)) => from_interval(months.into(), last, to),
        (Value::I64(micros), Type::DayTime(_, last)) => from_interval(micros, last, to),
        (Value::Bool(value), _) => from_integer(value.into(), to),
        (Value::F32(value), _) => from_double(value.into(), to),
        (Value::F64(value), _) => from_double(value, to),
        (Value::I128(digits), _) => from_decimal(Decimal::of(digits, from), to),
        _ => from_integer(value.integer()?, to),
    }
}

fn from_text<'a>(text: &'a str, to: Type, zone: &Zone) -> Option<Value<'a>> {
    match to {
        Type::Boolean => text_to_boolean(text).map(Value::Bool),
        Type::Float => text_to_float(text).map(Value::F32),
        Type::Double => text_to_double(text).map(Value::F64),
        Type::Decimal(precision, scale) => text_to_decimal(text, precision, scale).map(Value::I128),
        Type::Binary => Some(Value::Bytes(text.as_bytes())),
        Type::Date => datetime::parse_date(text).map(Value::I32),
        Type::Timestamp => datetime::parse_timestamp(text, zone).map(Value::I64),
        Type::TimestampNtz => datetime::parse_timestamp_ntz(text).map(Value::I64),
        Type::YearMonth(first, last) => datetime::parse_year_month(text, first, last).ok().map(Value::I32),
        Type::DayTime(first, last) => datetime::parse_day_time(text, first, last).ok().map(Value::I64),
        // Spark gives null for this one, even in ANSI mode.
        Type::Interval => Some(Value::or_null(datetime::parse_interval(text).ok())),
        _ => Value::from_integer(text_to_integer(text)?, to),
    }
}

fn from_wall(wall: i64, to: Type, zone: &Zone) -> Option<Value<'static>> {
    match to {
        Type::Date => Some(Value::I32(datetime::days_of(wall))),
        Type::Timestamp => zone.instant(wall).map(Value::I64),
        _ => Some(Value::I64(wall)),
    }
}

fn from_integer(value: i64, to: Type) -> Option<Value<'static>> {
    match to {
        Type::Boolean => Some(Value::Bool(value != 0)),
        Type::Float => Some(Value::F32(value as f32)),
        Type::Double => Some(Value::F64(value as f64)),
        Type::Decimal(precision, scale) => Decimal::new(value.into(), 20, 0).rescale(precision, scale).map(Value::I128),
        Type::Timestamp => Some(Value::I64(value.saturating_mul(MICROS_PER_SECOND))),
        Type::YearMonth(_, last) | Type::DayTime(_, last) => {
            Value::from_integer(value.checked_mul(unit_size(last))?, to)
        }
        _ => Value::from_integer(value, to),
    }
}

fn from_double(value: f64, to: Type) -> Option<Value<'static>> {
    match to {
        Type::Boolean => Some(Value::Bool(value != 0.0)),
        Type::Float => Some(Value::F32(value as f32)),
        Type::Double => Some(Value::F64(value)),
        Type::Decimal(..) if !value.is_finite() => Some(Value::Null),
        Type::Decimal(precision, scale) => Some(Value::I128(Decimal::from_f64(value, precision, scale)?.digits)),
        Type::Timestamp => double_to_integer(value * MICROS_PER_SECOND as f64).map(Value::I64),
        _ => Value::from_integer(double_to_integer(value)?, to),
    }
}

fn from_decimal(value: Decimal, to: Type) -> Option<Value<'static>> {
    let times = |factor: i64| ethnum::I256::from(value.digits) * i128::from(factor);
    let one = decimal::pow10(value.scale);
    match to {
        Type::Boolean => Some(Value::Bool(value.digits != 0)),
        Type::Float => Some(Value::F32(value.to_f32())),
        Type::Double => Some(Value::F64(value.to_f64())),
        Type::Decimal(precision, scale) => value.rescale(precision, scale).map(Value::I128),
        Type::Timestamp => (times(MICROS_PER_SECOND) / one).try_into().ok().map(Value::I64),
        Type::YearMonth(_, last) | Type::DayTime(_, last) => {
            Value::from_integer(decimal::divide_wide(times(unit_size(last)), one.into()).try_into().ok()?, to)
        }
        _ => Value::from_integer(value.truncated().try_into().ok()?, to),
    }
}

/// As a number, an interval counts its `last` unit.
fn from_interval(length: i64, last: Unit, to: Type) -> Option<Value<'static>> {
    match to {
        Type::YearMonth(_, last) | Type::DayTime(_, last) => {
            Value::from_integer(length - length % unit_size_kept(last), to)
        }
        Type::Decimal(..) if last == Unit::Second => from_decimal(Decimal::new(length.into(), 19, 6), to),
        _ => from_integer(length / unit_size(last), to),
    }
}

/// The smallest step of an interval that ends in `last`: seconds have a fraction.
fn unit_size_kept(last: Unit) -> i64 {
    if last == Unit::Second { 1 } else { unit_size(last) }
}
