//! Choosing among values, and failing on purpose.

use super::functions;
use crate::{Error, Result, Value};

functions!(
    /// The greatest argument. Nulls are passed over.
    #[sql("greatest(ORDERED T, T, T...) -> T")]
    #[example("greatest(1, NULL, 2.5)", "2.5")]
    #[inline]
    pub fn greatest<'a>(values: &[Value<'a>]) -> Value<'a> {
        values.iter().copied().reduce(|best, value| if value > best { value } else { best }).unwrap_or_default()
    }

    /// The least argument. Nulls are passed over.
    #[sql("least(ORDERED T, T, T...) -> T")]
    #[example("least('b', NULL, 'a')", "a")]
    #[inline]
    pub fn least<'a>(values: &[Value<'a>]) -> Value<'a> {
        values.iter().copied().filter(|value| !value.is_null()).min().unwrap_or_default()
    }

    /// Whether the number is NaN. A null is not.
    #[sql("isnan(DOUBLE) -> BOOLEAN")]
    #[example("isnan(double('NaN'))", "true")]
    #[inline]
    pub fn isnan(value: Option<f64>) -> bool {
        value.is_some_and(f64::is_nan)
    }

    /// The first argument, or the second if the first is NaN.
    #[sql("nanvl(DOUBLE, DOUBLE) -> DOUBLE")]
    #[sql("nanvl(STRICT FLOAT, STRICT FLOAT) -> FLOAT")]
    #[example("nanvl(double('NaN'), 0)", "0.0")]
    #[inline]
    pub fn nanvl<'a>(value: Value<'a>, otherwise: Value<'a>) -> Value<'a> {
        match value {
            Value::F64(number) if number.is_nan() => otherwise,
            Value::F32(number) if number.is_nan() => otherwise,
            _ => value,
        }
    }

    /// Stops the query with the message.
    #[sql("raise_error(STRING) -> VOID")]
    #[example("if(1 > 2, raise_error('out of order'), 'fine')", "fine")]
    pub fn raise_error(message: Option<&str>) -> Result<Option<()>> {
        Err(Error::new("USER_RAISED_EXCEPTION", message.unwrap_or("null")))
    }

    /// What `try_add` and its like put around their operator.
    #[sql("try?(() -> T) -> T")]
    #[inline]
    pub fn or_null<'a>(attempt: &mut dyn FnMut() -> Result<Value<'a>>) -> Value<'a> {
        attempt().unwrap_or_default()
    }
);
