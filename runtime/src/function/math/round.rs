//! Rounding, and sizes without their signs.

use crate::{
    Decimal, Error, Result, Type, Typed, Value,
    decimal::{self, MAX_PRECISION, pow10},
    function::{Argument, NotNull, functions},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    HalfUp,
    HalfEven,
    Floor,
    Ceiling,
}

/// `digits` without its last `dropped` digits.
#[inline]
pub(crate) fn shorten(digits: i128, dropped: u32, mode: Mode) -> i128 {
    let (size, negative) = (digits.unsigned_abs(), digits < 0);
    let unit = if dropped <= 38 { pow10(dropped as u8) as u128 } else { u128::MAX };
    let kept = u64::try_from(size | unit).map_or_else(|_| size / unit, |_| (size as u64 / unit as u64).into());
    let rest = size - kept * unit;
    let away = match mode {
        Mode::HalfUp => rest >= unit - rest,
        Mode::HalfEven => rest + kept % 2 > unit - rest,
        Mode::Floor => negative && rest > 0,
        Mode::Ceiling => !negative && rest > 0,
    };
    digits.signum() * (kept + u128::from(away)) as i128
}

/// The digits of `digits / 10^scale` to `places` places, at that scale or at scale 0 if it is negative.
#[inline]
fn to_places(digits: i128, scale: u8, places: i32, mode: Mode) -> Option<i128> {
    let kept = shorten(digits, i32::from(scale).saturating_sub(places).max(0) as u32, mode);
    if places >= 0 || kept == 0 { Some(kept) } else { kept.checked_mul(10_i128.checked_pow(places.unsigned_abs())?) }
}

#[inline]
fn rounded_decimal(value: Decimal, places: i32, mode: Mode, ty: Type) -> Result<i128> {
    let digits = to_places(value.digits, value.scale, places, mode);
    digits
        .and_then(|digits| decimal::fit(digits, decimal::shape(ty).0))
        .ok_or_else(|| decimal::out_of_range(&value, ty))
}

fn rounded_integer(value: Typed, places: i32, mode: Mode) -> Result<NotNull<Value<'static>>> {
    let whole = value.value.integer().unwrap_or(0);
    let rounded = to_places(whole.into(), 0, places, mode).and_then(|digits| digits.try_into().ok());
    rounded.and_then(|rounded| Value::from_integer(rounded, value.ty)).ok_or_else(|| {
        Error::new("ARITHMETIC_OVERFLOW", format!("{whole}, rounded to {places} places, overflows {}", value.ty.sql()))
    })
}

/// Spark rounds the digits that a double prints as. Away from a half, plain arithmetic comes to the same.
#[inline]
fn rounded_double(value: f64, places: i32, mode: Mode) -> f64 {
    if (0..=18).contains(&places) {
        let unit = pow10(places as u8) as i64 as f64;
        let scaled = value * unit;
        let nearest = (scaled + 0.5_f64.copysign(scaled)) as i64 as f64;
        if scaled.abs() < 1e12 && (scaled - nearest).abs() < 0.499 {
            return nearest / unit;
        }
    }
    rounded_as_printed(value, places, mode)
}

fn rounded_as_printed(value: f64, places: i32, mode: Mode) -> f64 {
    if !value.is_finite() {
        return value;
    }
    let (digits, exponent) = crate::number::shortest_digits(value);
    let dropped = (-exponent).saturating_sub(places).clamp(0, 400);
    let (kept, exponent) = (shorten(digits.into(), dropped as u32, mode) as i64, exponent + dropped);
    match exponent {
        -18..=0 if kept.abs() < 1 << 53 => kept as f64 / pow10(-exponent as u8) as f64,
        _ => format!("{kept}e{exponent}").parse().unwrap_or(value),
    }
}

#[inline]
fn as_bigint(whole: f64) -> Result<i64> {
    #[cold]
    fn overflow(whole: f64) -> Error {
        Error::new("ARITHMETIC_OVERFLOW", format!("{whole:E} overflows BIGINT"))
    }
    if whole >= -(i64::MIN as f64) || whole < i64::MIN as f64 { Err(overflow(whole)) } else { Ok(whole as i64) }
}

fn rounded_type(arguments: &[Argument]) -> Result<Type> {
    let Type::Decimal(precision, scale) = arguments[0].ty else { return Ok(arguments[0].ty) };
    let places = arguments.get(1).and_then(|places| places.constant?.integer()).unwrap_or(0);
    let (whole, scale) = (i64::from(precision - scale) + 1, places.clamp(0, scale.into()));
    Ok(Type::Decimal((whole.max(1 - places) + scale).min(MAX_PRECISION.into()) as u8, scale as u8))
}

fn whole_type(arguments: &[Argument]) -> Result<Type> {
    if decimal::shape(arguments[0].ty).1 == 0 { Ok(arguments[0].ty) } else { rounded_type(arguments) }
}

fn same_type(arguments: &[Argument]) -> Result<Type> {
    Ok(arguments[0].ty)
}

#[cold]
fn has_no_opposite(ty: Type) -> Error {
    Error::new("ARITHMETIC_OVERFLOW", format!("the size of the least {} overflows it", ty.sql()))
}

functions!(
    /// A number rounded to some places after the point, or before it if they are negative. Halves go away from zero.
    #[sql("round(DOUBLE, CONST INT = 0) -> DOUBLE")]
    #[example("round(2.675D, 2)", "2.68")]
    #[inline]
    pub fn round(value: f64, places: i32) -> f64 {
        rounded_double(value, places, Mode::HalfUp)
    }

    #[sql("round(STRICT FLOAT, CONST INT = 0) -> FLOAT")]
    pub fn round_float(value: f32, places: i32) -> f32 {
        round(value.into(), places) as f32
    }

    #[sql("round(INTEGRAL, CONST INT = 0) -> ?")]
    #[typed(same_type)]
    pub fn round_integer(value: NotNull<Typed>, places: i32) -> Result<NotNull<Value<'static>>> {
        rounded_integer(value, places, Mode::HalfUp)
    }

    #[sql("round(DECIMAL, CONST INT = 0) -> ?")]
    #[typed(rounded_type)]
    pub fn round_decimal(value: Decimal, places: i32, ty: Type) -> Result<i128> {
        rounded_decimal(value, places, Mode::HalfUp, ty)
    }

    /// As `round`, but halves go to the even digit.
    #[sql("bround(DOUBLE, CONST INT = 0) -> DOUBLE")]
    #[example("bround(2.5)", "2")]
    pub fn bround(value: f64, places: i32) -> f64 {
        rounded_double(value, places, Mode::HalfEven)
    }

    #[sql("bround(STRICT FLOAT, CONST INT = 0) -> FLOAT")]
    pub fn bround_float(value: f32, places: i32) -> f32 {
        bround(value.into(), places) as f32
    }

    #[sql("bround(INTEGRAL, CONST INT = 0) -> ?")]
    #[typed(same_type)]
    pub fn bround_integer(value: NotNull<Typed>, places: i32) -> Result<NotNull<Value<'static>>> {
        rounded_integer(value, places, Mode::HalfEven)
    }

    #[sql("bround(DECIMAL, CONST INT = 0) -> ?")]
    #[typed(rounded_type)]
    pub fn bround_decimal(value: Decimal, places: i32, ty: Type) -> Result<i128> {
        rounded_decimal(value, places, Mode::HalfEven, ty)
    }

    /// The greatest whole number that is not above the value.
    #[sql("floor(DOUBLE) -> BIGINT")]
    #[example("floor(-0.5D)", "-1")]
    #[inline]
    pub fn floor(value: f64) -> Result<i64> {
        as_bigint(value.floor())
    }

    /// The least whole number that is not below the value.
    #[sql("ceil(DOUBLE) -> BIGINT")]
    #[sql("ceiling(DOUBLE) -> BIGINT")]
    #[example("ceil(2.1D)", "3")]
    #[inline]
    pub fn ceil(value: f64) -> Result<i64> {
        as_bigint(value.ceil())
    }

    #[sql("floor(STRICT BIGINT) -> BIGINT")]
    #[sql("ceil(STRICT BIGINT) -> BIGINT")]
    #[sql("ceiling(STRICT BIGINT) -> BIGINT")]
    #[inline]
    pub fn already_whole(value: i64) -> i64 {
        value
    }

    #[sql("floor(DECIMAL) -> ?")]
    #[typed(whole_type)]
    pub fn floor_decimal(value: Decimal, ty: Type) -> Result<i128> {
        floor_to(value, 0, ty)
    }

    #[sql("ceil(DECIMAL) -> ?")]
    #[sql("ceiling(DECIMAL) -> ?")]
    #[typed(whole_type)]
    pub fn ceil_decimal(value: Decimal, ty: Type) -> Result<i128> {
        ceil_to(value, 0, ty)
    }

    /// A number rounded down to some places.
    #[sql("floor(DECIMAL, CONST STRICT INT) -> ?")]
    #[typed(rounded_type)]
    #[example("floor(3.149, 2)", "3.14")]
    pub fn floor_to(value: Decimal, places: i32, ty: Type) -> Result<i128> {
        rounded_decimal(value, places, Mode::Floor, ty)
    }

    /// A number rounded up to some places.
    #[sql("ceil(DECIMAL, CONST STRICT INT) -> ?")]
    #[sql("ceiling(DECIMAL, CONST STRICT INT) -> ?")]
    #[typed(rounded_type)]
    #[example("ceil(1249, -2)", "1300")]
    pub fn ceil_to(value: Decimal, places: i32, ty: Type) -> Result<i128> {
        rounded_decimal(value, places, Mode::Ceiling, ty)
    }

    /// A number or an interval without its sign.
    #[sql("abs(DOUBLE) -> DOUBLE")]
    #[example("abs(-3)", "3")]
    #[inline]
    pub fn abs(value: f64) -> f64 {
        value.abs()
    }

    #[sql("abs(STRICT FLOAT) -> FLOAT")]
    #[inline]
    pub fn abs_float(value: f32) -> f32 {
        value.abs()
    }

    #[sql("abs(INTEGRAL) -> ?")]
    #[sql("abs(YEAR_MONTH) -> ?")]
    #[sql("abs(DAY_TIME) -> ?")]
    #[typed(same_type)]
    #[inline]
    pub fn abs_integer(value: NotNull<Value>, ty: Type) -> Result<NotNull<Value<'static>>> {
        let size = value.integer().and_then(i64::checked_abs);
        size.and_then(|size| Value::from_integer(size, ty)).ok_or_else(|| has_no_opposite(ty))
    }

    #[sql("abs(DECIMAL) -> ?")]
    #[typed(same_type)]
    #[inline]
    pub fn abs_decimal(value: i128) -> i128 {
        value.abs()
    }
);

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::check;

    #[test]
    fn quick_rounding_agrees_with_rounding_the_printed_digits() {
        check(20_000, |rng| {
            let value = (rng.i64(..) >> rng.u32(..64)) as f64 / 10_f64.powi(rng.i32(0..10));
            let (places, mode) = (rng.i32(0..10), if rng.bool() { Mode::HalfUp } else { Mode::HalfEven });
            assert_eq!(
                rounded_double(value, places, mode).to_bits(),
                rounded_as_printed(value, places, mode).to_bits()
            );
        });
    }
}
