//! Spark's ANSI casts.
//!
//! A cast between scalars gives an `Option`, so that `try_cast` builds no error, and [`failure`] says what a `None`
//! means. [`value`] and [`try_value`] do any cast by way of those. The compiler has refused the casts that Spark does.

mod scalar;
mod text;
mod variant;

pub use scalar::{double_to_integer, text_to_boolean, text_to_decimal, text_to_double, text_to_float, text_to_integer};
pub use text::{shown, to_text, write_text};
pub use variant::{Direct, try_variant_to, variant_to, variant_to_text};

use crate::{
    Arena, Error, Result, Type, Typed, Value, Variant,
    datetime::{self, Zone},
    decimal::{self, ParseError},
    number,
};

/// `CAST(value AS to)`
pub fn value<'a>(value: Value<'a>, from: Type, to: Type, zone: &Zone, arena: &'a Arena) -> Result<Value<'a>> {
    Cast { zone, arena, or_null: false }.apply(value, from, to)
}

/// `TRY_CAST(value AS to)`. Inside a nested value, only the part that fails is null.
pub fn try_value<'a>(value: Value<'a>, from: Type, to: Type, zone: &Zone, arena: &'a Arena) -> Value<'a> {
    Cast { zone, arena, or_null: true }.apply(value, from, to).unwrap_or_default()
}

struct Cast<'a, 'z> {
    zone: &'z Zone,
    arena: &'a Arena,
    or_null: bool,
}

impl<'a> Cast<'a, '_> {
    fn apply(&self, value: Value<'a>, from: Type, to: Type) -> Result<Value<'a>> {
        let arena = self.arena;
        Ok(match (value, from, to) {
            (Value::Null, ..) => value,
            (Value::Variant(variant), ..) => self.variant(variant, to)?,
            (_, ty, Type::Variant) => Value::Variant(Variant::of(Typed { value, ty }, arena)?),
            (_, _, Type::String) => Value::Str(to_text(value, from, self.zone, arena)),
            (Value::List(items), Type::Array(from), Type::Array(to)) => {
                Value::List(arena.try_collect(items.iter().map(|&item| self.apply(item, *from, *to)))?)
            }
            (Value::List(items), Type::Struct(from), Type::Struct(to)) => {
                let fields = items.iter().zip(from).zip(to);
                Value::List(arena.try_collect(fields.map(|((&item, from), to)| self.apply(item, from.ty, to.ty)))?)
            }
            (Value::Map(entries), Type::Map(from_key, from_value), Type::Map(to_key, to_value)) => {
                let keys = Cast { or_null: false, ..*self };
                let entry = |&(key, value)| match keys.apply(key, *from_key, *to_key)? {
                    Value::Null => Err(crate::function::map::null_key()),
                    key => Ok((key, self.apply(value, *from_value, *to_value)?)),
                };
                Value::Map(arena.try_collect(entries.iter().map(entry))?)
            }
            _ if from == to => value,
            _ => match scalar::convert(value, from, to, self.zone) {
                Some(converted) => converted,
                None if self.or_null => Value::Null,
                None => return Err(failure(value, from, to)),
            },
        })
    }
}

/// Why the scalar `value` cannot be cast.
#[cold]
pub fn failure(value: Value, from: Type, to: Type) -> Error {
    let text = shown(value, from);
    let invalid = || Error::new("CAST_INVALID_INPUT", format!("{text} cannot be cast to {}", to.sql()));
    let error = match (value, to) {
        (Value::Str(written), Type::Decimal(..)) => match decimal::parse(number::trim(written), 38, 0) {
            Err(ParseError::NotANumber) => invalid(),
            Err(ParseError::OutOfRange) => {
                Error::new("NUMERIC_OUT_OF_SUPPORTED_RANGE", format!("{text} has more than the 38 digits of a decimal"))
            }
            Ok(_) => decimal::out_of_range(&text, to),
        },
        (Value::Str(written), Type::YearMonth(first, last) | Type::DayTime(first, last)) => {
            datetime::parse_day_time(written, first, last).err().unwrap_or_else(invalid)
        }
        (Value::Str(_), _) => invalid(),
        (_, Type::Decimal(..)) => decimal::out_of_range(&text, to),
        (Value::F32(number), Type::Timestamp) if !number.is_finite() => invalid(),
        (Value::F64(number), Type::Timestamp) if !number.is_finite() => invalid(),
        _ => Error::new("CAST_OVERFLOW", format!("the {} {text} does not fit in {}", from.sql(), to.sql())),
    };
    error.with_help(format!("try_cast(... AS {}) gives NULL instead", to.sql()))
}
