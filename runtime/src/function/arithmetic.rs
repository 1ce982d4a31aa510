//! The arithmetic and bit operators on numbers. The compiler gives both operands one type, or makes both decimals.

use std::fmt::Display;

use super::functions;
use crate::{Error, Result};

#[cold]
fn overflow(operation: impl Display, ty: &str) -> Error {
    let condition =
        if matches!(ty, "TINYINT" | "SMALLINT") { "BINARY_ARITHMETIC_OVERFLOW" } else { "ARITHMETIC_OVERFLOW" };
    Error::new(condition, format!("{operation} overflows {ty}"))
}

#[cold]
fn overflow_of(left: i64, symbol: char, right: i64, ty: &str) -> Error {
    let help = match symbol {
        '+' => "try_add",
        '-' => "try_subtract",
        _ => "try_multiply",
    };
    overflow(format_args!("{left} {symbol} {right}"), ty).with_help(format!("{help} gives NULL instead"))
}

#[cold]
fn division_by_zero() -> Error {
    Error::new("DIVIDE_BY_ZERO", "division by zero").with_help("try_divide gives NULL instead")
}

#[cold]
fn remainder_by_zero() -> Error {
    Error::new("REMAINDER_BY_ZERO", "the remainder of a division by zero").with_help("try_mod gives NULL instead")
}

functions!(
    #[sql("/(DOUBLE, DOUBLE) -> DOUBLE")]
    #[inline]
    pub fn divide(left: f64, right: f64) -> Result<f64> {
        if right == 0.0 { Err(division_by_zero()) } else { Ok(left / right) }
    }

    #[sql("div(BIGINT, BIGINT) -> BIGINT")]
    #[inline]
    pub fn quotient(left: i64, right: i64) -> Result<i64> {
        let failure = || if right == 0 { division_by_zero() } else { overflow("the division", "BIGINT") };
        left.checked_div(right).ok_or_else(failure)
    }

    /// The bits moved left, by the distance modulo the type's width. Also `<<`.
    #[sql("shiftleft(INT, INT) -> INT")]
    #[sql("<<(INT, INT) -> INT")]
    #[example("shiftleft(3, 33)", "6")]
    #[inline]
    pub fn shift_left(value: i32, distance: i32) -> i32 {
        value.wrapping_shl(distance as u32)
    }

    #[sql("shiftleft(STRICT BIGINT, INT) -> BIGINT")]
    #[sql("<<(STRICT BIGINT, INT) -> BIGINT")]
    #[example("3L << 33", "25769803776")]
    #[inline]
    pub fn shift_left_long(value: i64, distance: i32) -> i64 {
        value.wrapping_shl(distance as u32)
    }

    /// The bits moved right, keeping the sign. Also `>>`.
    #[sql("shiftright(INT, INT) -> INT")]
    #[sql(">>(INT, INT) -> INT")]
    #[example("shiftright(-8, 1)", "-4")]
    #[inline]
    pub fn shift_right(value: i32, distance: i32) -> i32 {
        value.wrapping_shr(distance as u32)
    }

    #[sql("shiftright(STRICT BIGINT, INT) -> BIGINT")]
    #[sql(">>(STRICT BIGINT, INT) -> BIGINT")]
    #[example("-8L >> 65", "-4")]
    #[inline]
    pub fn shift_right_long(value: i64, distance: i32) -> i64 {
        value.wrapping_shr(distance as u32)
    }

    /// The bits moved right, with zeros moving in. Also `>>>`.
    #[sql("shiftrightunsigned(INT, INT) -> INT")]
    #[sql(">>>(INT, INT) -> INT")]
    #[example("shiftrightunsigned(-1, 28)", "15")]
    #[inline]
    pub fn shift_right_unsigned(value: i32, distance: i32) -> i32 {
        (value as u32).wrapping_shr(distance as u32) as i32
    }

    #[sql("shiftrightunsigned(STRICT BIGINT, INT) -> BIGINT")]
    #[sql(">>>(STRICT BIGINT, INT) -> BIGINT")]
    #[example("-1L >>> 60", "15")]
    #[inline]
    pub fn shift_right_unsigned_long(value: i64, distance: i32) -> i64 {
        (value as u64).wrapping_shr(distance as u32) as i64
    }
);

/// The signature of an operator whose operands and result have one type.
macro_rules! binary {
    ($name:literal, $sql:literal) => {
        concat!($name, "(", $sql, ", ", $sql, ") -> ", $sql)
    };
}

macro_rules! integers {
    ($($module:ident: $rust:ty = $sql:literal),*) => {$(
        pub mod $module {
            use super::*;

            functions!(
                #[sql(binary!("+", $sql))]
                #[inline]
                pub fn add(left: $rust, right: $rust) -> Result<$rust> {
                    left.checked_add(right).ok_or_else(|| overflow_of(left.into(), '+', right.into(), $sql))
                }

                #[sql(binary!("-", $sql))]
                #[inline]
                pub fn subtract(left: $rust, right: $rust) -> Result<$rust> {
                    left.checked_sub(right).ok_or_else(|| overflow_of(left.into(), '-', right.into(), $sql))
                }

                #[sql(binary!("*", $sql))]
                #[inline]
                pub fn multiply(left: $rust, right: $rust) -> Result<$rust> {
                    left.checked_mul(right).ok_or_else(|| overflow_of(left.into(), '*', right.into(), $sql))
                }

                #[sql(binary!("%", $sql))]
                #[inline]
                pub fn remainder(left: $rust, right: $rust) -> Result<$rust> {
                    if right == 0 { Err(remainder_by_zero()) } else { Ok(left.wrapping_rem(right)) }
                }

                #[sql(binary!("pmod", $sql))]
                #[inline]
                pub fn pmod(left: $rust, right: $rust) -> Result<$rust> {
                    let rest = remainder(left, right)?;
                    Ok(if rest < 0 { rest.wrapping_add(right).wrapping_rem(right) } else { rest })
                }

                #[sql(concat!("negative(STRICT ", $sql, ") -> ", $sql))]
                #[inline]
                pub fn negative(value: $rust) -> Result<$rust> {
                    let failure = || Error::new("ARITHMETIC_OVERFLOW", concat!("the negation overflows ", $sql));
                    value.checked_neg().ok_or_else(failure)
                }

                #[sql(binary!("&", $sql))]
                #[inline]
                pub fn bit_and(left: $rust, right: $rust) -> $rust {
                    left & right
                }

                #[sql(binary!("|", $sql))]
                #[inline]
                pub fn bit_or(left: $rust, right: $rust) -> $rust {
                    left | right
                }

                #[sql(binary!("^", $sql))]
                #[inline]
                pub fn bit_xor(left: $rust, right: $rust) -> $rust {
                    left ^ right
                }

                #[sql(concat!("~(STRICT ", $sql, ") -> ", $sql))]
                #[inline]
                pub fn bit_not(value: $rust) -> $rust {
                    !value
                }
            );
        }
    )*};
}

integers!(tinyint: i8 = "TINYINT", smallint: i16 = "SMALLINT", int: i32 = "INT", bigint: i64 = "BIGINT");

macro_rules! floats {
    ($($module:ident: $rust:ty = $sql:literal),*) => {$(
        pub mod $module {
            use super::*;

            functions!(
                #[sql(binary!("+", $sql))]
                #[inline]
                pub fn add(left: $rust, right: $rust) -> $rust {
                    left + right
                }

                #[sql(binary!("-", $sql))]
                #[inline]
                pub fn subtract(left: $rust, right: $rust) -> $rust {
                    left - right
                }

                #[sql(binary!("*", $sql))]
                #[inline]
                pub fn multiply(left: $rust, right: $rust) -> $rust {
                    left * right
                }

                #[sql(binary!("%", $sql))]
                #[inline]
                pub fn remainder(left: $rust, right: $rust) -> Result<$rust> {
                    if right == 0.0 { Err(remainder_by_zero()) } else { Ok(left % right) }
                }

                #[sql(binary!("pmod", $sql))]
                #[inline]
                pub fn pmod(left: $rust, right: $rust) -> Result<$rust> {
                    let rest = remainder(left, right)?;
                    Ok(if rest < 0.0 { (rest + right) % right } else { rest })
                }

                #[sql(concat!("negative(", $sql, ") -> ", $sql))]
                #[inline]
                pub fn negative(value: $rust) -> $rust {
                    -value
                }
            );
        }
    )*};
}

floats!(float: f32 = "FLOAT", double: f64 = "DOUBLE");

pub mod decimal {
    use super::{division_by_zero, functions, overflow, remainder_by_zero};
    use crate::{
        Decimal, Error, Result, Type,
        decimal::{self, adjusted, shape},
        function::Argument,
    };

    /// The digits before the point and the scale, of each operand.
    fn parts(args: &[Argument]) -> [(u8, u8); 2] {
        [0, 1].map(|side| shape(args[side].ty)).map(|(precision, scale)| (precision - scale, scale))
    }

    fn sum_type(args: &[Argument]) -> Result<Type> {
        let [(w1, s1), (w2, s2)] = parts(args);
        Ok(adjusted(w1.max(w2) + s1.max(s2) + 1, s1.max(s2)))
    }

    fn product_type(args: &[Argument]) -> Result<Type> {
        let [(w1, s1), (w2, s2)] = parts(args);
        Ok(adjusted(w1 + s1 + w2 + s2 + 1, s1 + s2))
    }

    fn quotient_type(args: &[Argument]) -> Result<Type> {
        let [(w1, s1), (w2, s2)] = parts(args);
        let scale = (s1 + w2 + s2 + 1).max(6);
        Ok(adjusted(w1 + s2 + scale, scale))
    }

    fn remainder_type(args: &[Argument]) -> Result<Type> {
        let [(w1, s1), (w2, s2)] = parts(args);
        Ok(adjusted(w1.min(w2) + s1.max(s2), s1.max(s2)))
    }

    /// The result of an operation, or its error. Only numbers go on to the cold path: a struct that did would have to
    /// be in memory on the hot one too, and its precision would no longer be a constant.
    #[inline(always)]
    fn fitting(result: Option<i128>, left: Decimal, symbol: char, right: Decimal, ty: Type) -> Result<i128> {
        #[cold]
        fn failure(left: i128, symbol: char, right: i128, scales: [u8; 2], (precision, scale): (u8, u8)) -> Error {
            let (left, right) = (Decimal::narrowest(left, scales[0]), Decimal::narrowest(right, scales[1]));
            decimal::out_of_range(&format_args!("{left} {symbol} {right}"), Type::Decimal(precision, scale))
        }
        match result {
            Some(digits) => Ok(digits),
            None => Err(failure(left.digits, symbol, right.digits, [left.scale, right.scale], shape(ty))),
        }
    }

    functions!(
        #[sql("+(DECIMAL, DECIMAL) -> ?")]
        #[typed(sum_type)]
        #[inline(always)]
        pub fn add(left: Decimal, right: Decimal, ty: Type) -> Result<i128> {
            let (precision, scale) = shape(ty);
            fitting(decimal::add(left, right, precision, scale), left, '+', right, ty)
        }

        #[sql("-(DECIMAL, DECIMAL) -> ?")]
        #[typed(sum_type)]
        #[inline(always)]
        pub fn subtract(left: Decimal, right: Decimal, ty: Type) -> Result<i128> {
            let ((precision, scale), negated) = (shape(ty), Decimal { digits: -right.digits, ..right });
            fitting(decimal::add(left, negated, precision, scale), left, '-', right, ty)
        }

        #[sql("*(DECIMAL, DECIMAL) -> ?")]
        #[typed(product_type)]
        #[inline(always)]
        pub fn multiply(left: Decimal, right: Decimal, ty: Type) -> Result<i128> {
            let (precision, scale) = shape(ty);
            fitting(decimal::multiply(left, right, precision, scale), left, '*', right, ty)
        }

        #[sql("/(DECIMAL, DECIMAL) -> ?")]
        #[typed(quotient_type)]
        pub fn divide(left: Decimal, right: Decimal, ty: Type) -> Result<i128> {
            if right.digits == 0 {
                return Err(division_by_zero());
            }
            let (precision, scale) = shape(ty);
            fitting(decimal::divide(left, right, precision, scale), left, '/', right, ty)
        }

        #[sql("div(DECIMAL, DECIMAL) -> BIGINT")]
        pub fn quotient(left: Decimal, right: Decimal) -> Result<i64> {
            if right.digits == 0 {
                return Err(division_by_zero());
            }
            decimal::quotient(left, right).ok_or_else(|| overflow(format_args!("{left} div {right}"), "BIGINT"))
        }

        #[sql("%(DECIMAL, DECIMAL) -> ?")]
        #[typed(remainder_type)]
        pub fn remainder(left: Decimal, right: Decimal, ty: Type) -> Result<i128> {
            if right.digits == 0 { Err(remainder_by_zero()) } else { decimal::remainder(left, right).to_type(ty) }
        }

        #[sql("pmod(DECIMAL, DECIMAL) -> ?")]
        #[typed(remainder_type)]
        pub fn pmod(left: Decimal, right: Decimal, ty: Type) -> Result<i128> {
            let rest = remainder(left, right, ty)?;
            if rest < 0 && right.digits > 0 { add(Decimal::of(rest, ty), right, ty) } else { Ok(rest) }
        }

        /// The number or interval with its sign turned, as `-x`.
        #[sql("negative(DECIMAL) -> ?")]
        #[typed(|args| Ok(args[0].ty))]
        #[example("negative(1.50)", "-1.50")]
        #[inline]
        pub fn negative(digits: i128) -> i128 {
            -digits
        }
    );
}
