//! Decimals: up to 38 digits in an `i128`, with a precision and a scale that their type fixes. Halves round away from zero.

mod arithmetic;
mod text;

use std::{cmp::Ordering, fmt};

pub use arithmetic::{add, divide, divide_wide, multiply, quotient, remainder};
pub use text::{ParseError, parse, write, write_scientific};

use crate::{Error, Result, Type};

pub const MAX_PRECISION: u8 = 38;

/// The number `digits / 10^scale`, of the type `DECIMAL(precision, scale)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decimal {
    pub digits: i128,
    pub precision: u8,
    pub scale: u8,
}

/// Ten to the power of `exponent`, which is at most 38.
#[inline]
pub const fn pow10(exponent: u8) -> i128 {
    const POWERS: &[i128; 39] = &{
        let (mut powers, mut at) = ([1; 39], 1);
        while at < powers.len() {
            powers[at] = powers[at - 1] * 10;
            at += 1;
        }
        powers
    };
    POWERS[exponent as usize]
}

/// `digits`, if there are at most `precision` of them.
#[inline]
pub fn fit(digits: i128, precision: u8) -> Option<i128> {
    (digits.unsigned_abs() < pow10(precision) as u128).then_some(digits)
}

/// How many digits `digits` has. Zero has one.
pub fn count_digits(digits: i128) -> u8 {
    digits.unsigned_abs().checked_ilog10().unwrap_or(0) as u8 + 1
}

/// The quotient, with a half rounded away from zero. `divisor` is not zero.
#[inline]
pub fn divide_rounded(dividend: i128, divisor: i128) -> i128 {
    let (top, bottom) = (dividend.unsigned_abs(), divisor.unsigned_abs());
    let size = match u64::try_from(top | bottom) {
        Ok(_) => u128::from(top as u64 / bottom as u64),
        Err(_) => top / bottom,
    };
    let rest = top - size * bottom;
    let size = (size + u128::from(rest >= bottom - rest)) as i128;
    if (dividend < 0) == (divisor < 0) { size } else { -size }
}

impl Decimal {
    /// The digits for a parameter of type `ty`. Rounding is refused, since it would change what a comparison means.
    pub fn exactly(self, ty: Type) -> Result<i128> {
        let digits = self.to_type(ty)?;
        if Decimal::of(digits, ty).rescale(MAX_PRECISION, self.scale) == Some(self.digits) {
            return Ok(digits);
        }
        let error = Error::new("INVALID_PARAMETER_VALUE", format!("{self} has more places than {} holds", ty.sql()));
        Err(error.with_help("a cast in the SQL gives the parameter another type"))
    }

    #[inline]
    pub const fn new(digits: i128, precision: u8, scale: u8) -> Decimal {
        Decimal { digits, precision, scale }
    }

    /// `digits` in the decimal type `ty`.
    #[inline]
    pub fn of(digits: i128, ty: Type) -> Decimal {
        let (precision, scale) = shape(ty);
        Decimal { digits, precision, scale }
    }

    /// `digits / 10^scale`, in the narrowest type that holds it.
    pub fn narrowest(digits: i128, scale: u8) -> Decimal {
        Decimal::new(digits, count_digits(digits).max(scale), scale)
    }

    /// A number with all the digits that it is written with, in the narrowest type that holds them.
    pub fn parse(text: &str) -> Result<Decimal, ParseError> {
        let scale = text::written_scale(text)?;
        parse(text, MAX_PRECISION, scale).map(|digits| Decimal::narrowest(digits, scale))
    }

    /// The number that `value` prints as, rounded to `scale`. `None` if it does not fit, or is not finite.
    pub fn from_f64(value: f64, precision: u8, scale: u8) -> Option<Decimal> {
        let digits = parse(zmij::Buffer::new().format(value), precision, scale).ok()?;
        Some(Decimal { digits, precision, scale })
    }

    pub fn ty(self) -> Type {
        Type::Decimal(self.precision, self.scale)
    }

    /// The digits in another type, rounded. `None` if they do not fit.
    #[inline]
    pub fn rescale(self, precision: u8, scale: u8) -> Option<i128> {
        match scale.cmp(&self.scale) {
            Ordering::Equal => fit(self.digits, precision),
            Ordering::Less => fit(divide_rounded(self.digits, pow10(self.scale - scale)), precision),
            Ordering::Greater => {
                let zeros = scale - self.scale;
                fit(self.digits, precision.saturating_sub(zeros)).map(|digits| digits * pow10(zeros))
            }
        }
    }

    /// The digits in the decimal type `ty`, rounded, or Spark's error if they do not fit.
    #[inline]
    pub fn to_type(self, ty: Type) -> Result<i128> {
        let (precision, scale) = shape(ty);
        self.rescale(precision, scale).ok_or_else(|| out_of_range(&self, ty))
    }

    /// The part before the point.
    #[inline]
    pub fn truncated(self) -> i128 {
        self.digits / pow10(self.scale)
    }

    /// The nearest double.
    #[inline]
    pub fn to_f64(self) -> f64 {
        // A quotient of two exact doubles is correctly rounded.
        if self.digits.unsigned_abs() < 1 << 53 && self.scale <= 22 {
            self.digits as i64 as f64 / pow10(self.scale) as f64
        } else {
            self.through_text()
        }
    }

    /// The nearest float.
    #[inline]
    pub fn to_f32(self) -> f32 {
        if self.digits.unsigned_abs() < 1 << 24 && self.scale <= 10 {
            self.digits as i32 as f32 / pow10(self.scale) as f32
        } else {
            self.through_text()
        }
    }

    fn through_text<F: fast_float2::FastFloat>(self) -> F {
        let (mut digits, mut scale, mut text) = (itoa::Buffer::new(), itoa::Buffer::new(), [0; 48]);
        let parts = [digits.format(self.digits), "e-", scale.format(self.scale)];
        let length =
            text.iter_mut().zip(parts.iter().flat_map(|part| part.bytes())).map(|(to, from)| *to = from).count();
        fast_float2::parse(&text[..length]).expect("digits and an exponent are a number")
    }
}

/// Without an exponent, as a cast to a string gives it.
impl fmt::Display for Decimal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut text = String::new();
        write(&mut text, self.digits, self.scale);
        out.write_str(&text)
    }
}

/// The precision and scale of a decimal type, or of the one that holds an integer type.
#[inline]
pub const fn shape(ty: Type) -> (u8, u8) {
    match ty {
        Type::Decimal(precision, scale) => (precision, scale),
        Type::TinyInt => (3, 0),
        Type::SmallInt => (5, 0),
        Type::Int => (10, 0),
        Type::BigInt => (20, 0),
        _ => (MAX_PRECISION, 18),
    }
}

/// The type with this precision and scale, each cut to 38.
pub fn bounded(precision: u8, scale: u8) -> Type {
    Type::Decimal(precision.min(MAX_PRECISION), scale.min(MAX_PRECISION))
}

/// The type of a result that needs this precision and scale. Past 38 digits the fraction gives way, down to six.
pub fn adjusted(precision: u8, scale: u8) -> Type {
    let excess = precision.saturating_sub(MAX_PRECISION);
    Type::Decimal(precision - excess, scale.saturating_sub(excess).max(scale.min(6)))
}

/// The error for a number that the decimal type `ty` cannot hold.
#[cold]
pub fn out_of_range(value: &dyn fmt::Display, ty: Type) -> Error {
    Error::new("NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION", format!("{value} does not fit in {}", ty.sql()))
}
