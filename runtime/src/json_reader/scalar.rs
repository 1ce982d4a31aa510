//! Which JSON values each plain type takes.

use base64::{Engine, prelude::BASE64_STANDARD};

use crate::{
    Arena, Type, Value, Variant,
    decimal::{self, ParseError},
    field::{Flaw, Origin, Rules},
    json::{self, Kind, Node},
    number,
};

/// 0000-01-01 and 10000-01-01, in seconds since 1970.
const SECONDS: std::ops::Range<i64> = -62_167_219_200..253_402_300_800;

/// `value` is not JSON's null, unless the type is variant.
pub(super) fn read<'a>(
    value: Node<'a>,
    ty: Type,
    origin: Origin,
    rules: &Rules,
    arena: &'a Arena,
) -> Result<Value<'a>, Flaw> {
    let is_file = origin == Origin::File;
    match (ty, value.kind()) {
        (Type::Variant, _) if is_file || json::repeated_key(value, arena).is_none() => {
            Ok(Value::Variant(Variant::from(value)))
        }
        (Type::Variant, _) => Err(Flaw::Spelling),
        (_, Kind::String) => from_string(value.string(arena).unwrap_or_default(), ty, origin, rules, arena),
        (Type::Boolean, Kind::Bool) => Ok(Value::or_null(value.boolean())),
        (Type::String, _) if is_file => Ok(Value::Str(value.raw())),
        (Type::String, _) => Ok(Value::Str(json::to_text(value, arena))),
        (Type::TinyInt, Kind::Number) if is_file => integer(value).map(Value::I8),
        // Spark's parser takes a byte to be signed or not, as the number needs.
        (Type::TinyInt, Kind::Number) => integer(value).or_else(|_| integer(value).map(u8::cast_signed)).map(Value::I8),
        (Type::SmallInt, Kind::Number) => integer(value).map(Value::I16),
        (Type::Int, Kind::Number) => integer(value).map(Value::I32),
        (Type::BigInt, Kind::Number) => integer(value).map(Value::I64),
        (Type::Double, Kind::Number) => floating(value, value.double(), origin).map(Value::F64),
        (Type::Float, Kind::Number) => {
            let number = number::parse_float(value.raw()).map(f64::from);
            floating(value, number, origin).map(|number| Value::F32(number as f32))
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

fn integer<T: TryFrom<i64>>(value: Node) -> Result<T, Flaw> {
    value.integer().and_then(|integer| integer.try_into().ok()).ok_or_else(|| {
        let is_whole = value.raw().bytes().all(|byte| byte.is_ascii_digit() || byte == b'-');
        if is_whole { Flaw::OutOfRange } else { Flaw::Spelling }
    })
}

fn floating(value: Node, number: Option<f64>, origin: Origin) -> Result<f64, Flaw> {
    match number.ok_or(Flaw::Spelling)? {
        number if number.is_infinite() && origin == Origin::File && !value.raw().ends_with("Infinity") => {
            Err(Flaw::OutOfRange)
        }
        number => Ok(number),
    }
}

fn from_string<'a>(
    text: &'a str,
    ty: Type,
    origin: Origin,
    rules: &Rules,
    arena: &'a Arena,
) -> Result<Value<'a>, Flaw> {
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
            let bytes = arena.bytes(|out| outcome = BASE64_STANDARD.decode_vec(text, out));
            outcome.map(|()| Value::Bytes(bytes)).map_err(|_| Flaw::Spelling)
        }
        _ if ty.is_integer() || ty.is_nested() || matches!(ty, Type::Boolean | Type::Void) => Err(Flaw::Spelling),
        _ => rules.read(text, ty).map_err(|cause| cause.flaw).or_else(|flaw| match ty {
            // Spark 1.5 wrote a date as its number of days.
            Type::Date if origin == Origin::Function => number::parse_integer(text).map(Value::I32).ok_or(flaw),
            _ => Err(flaw),
        }),
    }
}
