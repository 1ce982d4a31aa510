//! Which JSON values each plain type takes.

use base64::{Engine, prelude::BASE64_STANDARD};

use super::convert::Converter;
use crate::{
    Type, Value, Variant,
    decimal::{self, ParseError},
    field::{Flaw, Origin},
    json::{self, Kind, Node},
    number,
};

/// 0000-01-01 and 10000-01-01, in seconds since 1970.
const SECONDS: std::ops::Range<i64> = -62_167_219_200..253_402_300_800;

#[inline]
pub(super) fn read<'a>(value: Node<'a>, ty: Type, converter: &Converter<'a, '_>) -> Result<Value<'a>, Flaw> {
    match (ty, value.kind()) {
        (Type::String, Kind::String) => Ok(Value::or_null(value.string(converter.arena))),
        (Type::BigInt, Kind::Number) => integer(value).map(Value::I64),
        (Type::Int, Kind::Number) => integer(value).map(Value::I32),
        (Type::Double, Kind::Number) => floating(value, value.double(), converter).map(Value::F64),
        (Type::Boolean, Kind::Bool) => Ok(Value::or_null(value.boolean())),
        (_, Kind::String) if !matches!(ty, Type::Variant) => {
            from_string(value.string(converter.arena).unwrap_or_default(), ty, converter)
        }
        _ => less_common(value, ty, converter),
    }
}

fn less_common<'a>(value: Node<'a>, ty: Type, converter: &Converter<'a, '_>) -> Result<Value<'a>, Flaw> {
    let is_file = converter.origin == Origin::File;
    match (ty, value.kind()) {
        (Type::Variant, _) if is_file || json::repeated_key(value, converter.arena).is_none() => {
            Ok(Value::Variant(Variant::from(value)))
        }
        (Type::String, _) if is_file => Ok(Value::Str(value.raw())),
        (Type::String, _) => Ok(Value::Str(json::to_text(value, converter.arena))),
        (Type::TinyInt, Kind::Number) if is_file => integer(value).map(Value::I8),
        // Spark's parser takes a byte to be signed or not, as the number needs.
        (Type::TinyInt, Kind::Number) => integer(value).or_else(|_| integer(value).map(u8::cast_signed)).map(Value::I8),
        (Type::SmallInt, Kind::Number) => integer(value).map(Value::I16),
        (Type::Float, Kind::Number) => {
            let number = number::parse_float(value.raw()).map(f64::from);
            floating(value, number, converter).map(|number| Value::F32(number as f32))
        }
        (Type::Decimal(precision, scale), Kind::Number) => match decimal::parse(value.raw(), precision, scale) {
            Ok(digits) => Ok(Value::I128(digits)),
            Err(ParseError::OutOfRange) => Err(Flaw::OutOfRange),
            Err(ParseError::NotANumber) => Err(Flaw::Spelling),
        },
        (Type::Timestamp, Kind::Number) => match integer::<i64>(value)? {
            seconds if is_file && !SECONDS.contains(&seconds) => Err(Flaw::OutOfRange),
            seconds => Ok(Value::I64(seconds.wrapping_mul(1_000_000))),
        },
        _ => Err(Flaw::Spelling),
    }
}

#[inline]
fn integer<T: TryFrom<i64>>(value: Node) -> Result<T, Flaw> {
    value.integer().and_then(|integer| integer.try_into().ok()).ok_or_else(|| {
        let is_whole = value.raw().bytes().all(|byte| byte.is_ascii_digit() || byte == b'-');
        if is_whole { Flaw::OutOfRange } else { Flaw::Spelling }
    })
}

#[inline]
fn floating(value: Node, number: Option<f64>, converter: &Converter) -> Result<f64, Flaw> {
    match number.ok_or(Flaw::Spelling)? {
        number if number.is_infinite() && converter.origin == Origin::File && !value.raw().ends_with("Infinity") => {
            Err(Flaw::OutOfRange)
        }
        number => Ok(number),
    }
}

fn from_string<'a>(text: &'a str, ty: Type, converter: &Converter<'a, '_>) -> Result<Value<'a>, Flaw> {
    let special = || match text {
        "NaN" => Ok(f64::NAN),
        "Infinity" | "+Infinity" | "+INF" => Ok(f64::INFINITY),
        "-Infinity" | "-INF" => Ok(f64::NEG_INFINITY),
        _ => Err(Flaw::Spelling),
    };
    match ty {
        Type::Double => special().map(Value::F64),
        Type::Float => special().map(|number| Value::F32(number as f32)),
        Type::Binary => {
            let mut outcome = Ok(());
            let bytes = converter.arena.bytes(|out| outcome = BASE64_STANDARD.decode_vec(text, out));
            outcome.map(|()| Value::Bytes(bytes)).map_err(|_| Flaw::Spelling)
        }
        _ if ty.is_integer() || matches!(ty, Type::Boolean | Type::Void) => Err(Flaw::Spelling),
        _ => converter.rules.read(text, ty).map_err(|cause| cause.flaw).or_else(|flaw| match ty {
            // Spark 1.5 wrote a date as its number of days.
            Type::Date if converter.origin == Origin::Function => {
                number::parse_integer(text).map(Value::I32).ok_or(flaw)
            }
            _ => Err(flaw),
        }),
    }
}
