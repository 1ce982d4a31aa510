//! Literals: their types, and their values from their text.

use sparkql_runtime::{
    Decimal, Error, Type, Value,
    datetime::{self, Zone},
    error::quoted,
    function::Prepare,
    number,
};

use crate::{
    Diagnostic, Result, Span,
    plan::{Expr, Literal},
    syntax,
};

type Typed = sparkql_runtime::Result<(Type, Value<'static>)>;

pub(super) fn zone(name: &str, span: Span) -> Result<Zone> {
    Zone::prepare(name).map_err(Diagnostic::at(span))
}

/// The default of a parameter.
pub(super) fn default(written: Option<&syntax::Literal>, span: Span) -> Result<Expr> {
    typed(written.unwrap_or(&syntax::Literal::Null), "UTC", span)
}

pub(super) fn typed(written: &syntax::Literal, zone_name: &str, span: Span) -> Result<Expr> {
    let typed = match written {
        syntax::Literal::Null => return Ok(Expr::null(Type::Void, span)),
        syntax::Literal::Boolean(value) => return Ok(Expr::boolean(*value, span)),
        syntax::Literal::String(text) => return Ok(Expr::string(text, span)),
        syntax::Literal::Typed(Type::Binary, text) => {
            let bytes = hexadecimal(text).ok_or_else(|| Diagnostic::at(span)(invalid(Type::Binary, text)))?;
            return Ok(Expr::literal(Literal::Bytes(bytes), Type::Binary, span));
        }
        syntax::Literal::Number(text) => numeric(text),
        syntax::Literal::Typed(Type::Interval, text) => {
            datetime::interval_literal(text).map_err(|error| invalid(Type::Interval, text).with_note(error.message()))
        }
        syntax::Literal::Typed(ty, text) => moment(*ty, text, &zone(zone_name, span)?),
        syntax::Literal::Interval(parts) => {
            let parts: Vec<_> = parts.iter().map(|(amount, unit)| format!("{amount} {unit}")).collect();
            datetime::interval_literal(&parts.join(" "))
        }
        syntax::Literal::IntervalRange { negated, text, ty } => interval_range(*negated, text, *ty),
    };
    let (ty, value) = typed.map_err(Diagnostic::at(span))?;
    Ok(Expr::literal(Literal::from_value(value).unwrap_or(Literal::Null), ty, span))
}

fn invalid(ty: Type, text: &str) -> Error {
    Error::new("INVALID_TYPED_LITERAL", format!("{} is not a literal of the type {}", quoted(text), ty.sql()))
}

fn numeric(text: &str) -> Typed {
    let digits = text.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let double = || number::parse_double(digits).filter(|value| value.is_finite()).map(Value::F64);
    let (ty, value) = match &text[digits.len()..] {
        "Y" => (Type::TinyInt, number::parse_integer(digits).map(Value::I8)),
        "S" => (Type::SmallInt, number::parse_integer(digits).map(Value::I16)),
        "L" => (Type::BigInt, number::parse_integer(digits).map(Value::I64)),
        "F" => (Type::Float, number::parse_float(digits).filter(|value| value.is_finite()).map(Value::F32)),
        "D" => (Type::Double, double()),
        "" if digits.contains('E') => (Type::Double, double()),
        "" => match (number::parse_integer(digits), number::parse_integer(digits)) {
            (Some(value), _) => (Type::Int, Some(Value::I32(value))),
            (_, Some(value)) => (Type::BigInt, Some(Value::I64(value))),
            _ => return decimal(digits),
        },
        _ => return decimal(digits),
    };
    let message = || format!("the number {} is outside the range of {}", quoted(digits), ty.sql());
    Ok((ty, value.ok_or_else(|| Error::new("INVALID_NUMERIC_LITERAL_RANGE", message()))?))
}

fn decimal(text: &str) -> Typed {
    let message = || format!("the number {} has more than the 38 digits of a decimal", quoted(text));
    let value = Decimal::parse(text).map_err(|_| Error::new("DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION", message()))?;
    Ok((value.ty(), Value::I128(value.digits)))
}

fn moment(ty: Type, text: &str, zone: &Zone) -> Typed {
    let value = match ty {
        Type::Date => datetime::parse_date(text).map(Value::I32),
        Type::Timestamp => datetime::parse_timestamp(text, zone).map(Value::I64),
        _ => datetime::parse_timestamp_ntz(text).map(Value::I64),
    };
    Ok((ty, value.ok_or_else(|| invalid(ty, text))?))
}

fn interval_range(negated: bool, text: &str, ty: Type) -> Typed {
    let text = match (negated, text.trim().strip_prefix('-')) {
        (false, _) => text.to_owned(),
        (true, Some(positive)) => positive.to_owned(),
        (true, None) => format!("-{}", text.trim().trim_start_matches('+')),
    };
    let value = match ty {
        Type::YearMonth(from, to) => Value::I32(datetime::parse_year_month(&text, from, to)?),
        Type::DayTime(from, to) => Value::I64(datetime::parse_day_time(&text, from, to)?),
        _ => return Err(invalid(ty, &text)),
    };
    Ok((ty, value))
}

/// With an odd number of digits, the first is a byte by itself.
fn hexadecimal(text: &str) -> Option<Vec<u8>> {
    sparkql_runtime::function::string::encode::unhex(text, &sparkql_runtime::Arena::new()).map(<[u8]>::to_vec)
}
