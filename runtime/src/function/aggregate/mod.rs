//! The aggregate functions. [`declare`] says how to add one.
//!
//! Clauses that are not arguments in SQL are arguments here:
//!
//! | SQL | arguments |
//! | --- | --- |
//! | `count(*)` | `count(1)` |
//! | `first(x) IGNORE NULLS` | `first(x, true)` |
//! | `collect_list(x) RESPECT NULLS` | `collect_list(x, true)` |
//! | `percentile_cont(p) WITHIN GROUP (ORDER BY x DESC)` | `percentile_cont(x, p, true)` |
//! | `mode() WITHIN GROUP (ORDER BY x DESC)` | `mode(x, true, true)` |

pub mod collect;
pub mod count;
pub mod declare;
pub mod elementwise;
pub mod estimate;
mod keep;
pub mod percentile;
pub mod pick;
pub mod schema;
pub mod statistics;
pub mod sum;
pub mod tally;
#[cfg(test)]
mod tests;

pub(crate) use declare::aggregates;
pub use declare::{Call, Position, WithinGroup};
pub use keep::{Keep, KeptNumber, KeptText, KeptValue};

use crate::{Error, Type, Typed, Unit, Value, decimal::Decimal};

/// A number, or the integer that holds a date, a timestamp or an interval.
#[inline(always)]
fn to_double(number: Typed) -> f64 {
    match number.value {
        Value::I8(value) => value.into(),
        Value::I16(value) => value.into(),
        Value::I32(value) => value.into(),
        Value::I64(value) => value as f64,
        Value::I128(digits) => Decimal::of(digits, number.ty).to_f64(),
        Value::F32(value) => value.into(),
        Value::F64(value) => value,
        _ => f64::NAN,
    }
}

/// `value` in `ty`, which an integer holds and which is wide enough.
fn integer_in(ty: Type, value: i64) -> Value<'static> {
    match ty {
        Type::TinyInt => Value::I8(value as i8),
        Type::SmallInt => Value::I16(value as i16),
        Type::Int | Type::Date | Type::YearMonth(..) => Value::I32(value as i32),
        _ => Value::I64(value),
    }
}

fn out_of_range(message: &str) -> Error {
    Error::new("DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE", message)
}

/// The type of an interval that is computed from others of type `ty`.
fn widest_interval(ty: Type) -> Type {
    match ty {
        Type::YearMonth(..) => Type::YearMonth(Unit::Year, Unit::Month),
        Type::DayTime(..) => Type::DayTime(Unit::Day, Unit::Second),
        _ => ty,
    }
}
