//! Functions of doubles.

use std::f64::consts;

use crate::{
    Value,
    function::{NotNull, functions},
};

/// Declares functions from one double to another, each by its names, an example and a method of `f64` or a closure.
macro_rules! of_one_double {
    ($($(#[doc = $doc:literal])+
       $name:ident $(| $alias:ident)? ($argument:literal) = $answer:literal by $how:expr;)*) => {
        functions!($(
            $(#[doc = $doc])+
            #[sql(concat!(stringify!($name), "(DOUBLE) -> DOUBLE"))]
            $(#[sql(concat!(stringify!($alias), "(DOUBLE) -> DOUBLE"))])?
            #[example(concat!("round(", stringify!($name), "(", $argument, "), 4)"), $answer)]
            #[inline]
            pub fn $name(value: f64) -> f64 {
                const HOW: fn(f64) -> f64 = $how;
                HOW(value)
            }
        )*);
    };
}

pub mod unary {
    use super::{consts, functions};

    /// Past this, the standard library's inverse hyperbolic functions overflow on the way to their result.
    const HUGE: f64 = 1e300;

    fn ln_of_twice(value: f64) -> f64 {
        value.ln() + consts::LN_2
    }

    of_one_double! {
        /// The square root.
        sqrt("2") = "1.4142" by f64::sqrt;
        /// The cube root.
        cbrt("-8") = "-2.0" by f64::cbrt;
        /// e to a power.
        exp("1") = "2.7183" by f64::exp;
        /// e to a power, less one.
        expm1("1") = "1.7183" by f64::exp_m1;
        /// The sine of an angle in radians.
        sin("1") = "0.8415" by f64::sin;
        /// The cosine of an angle in radians.
        cos("1") = "0.5403" by f64::cos;
        /// The tangent of an angle in radians.
        tan("1") = "1.5574" by f64::tan;
        /// The cotangent of an angle in radians.
        cot("1") = "0.6421" by |angle| 1.0 / angle.tan();
        /// The secant of an angle in radians.
        sec("1") = "1.8508" by |angle| 1.0 / angle.cos();
        /// The cosecant of an angle in radians.
        csc("1") = "1.1884" by |angle| 1.0 / angle.sin();
        /// The angle that has a sine.
        asin("1") = "1.5708" by f64::asin;
        /// The angle that has a cosine.
        acos("0") = "1.5708" by f64::acos;
        /// The angle that has a tangent.
        atan("1") = "0.7854" by f64::atan;
        /// The hyperbolic sine.
        sinh("1") = "1.1752" by f64::sinh;
        /// The hyperbolic cosine.
        cosh("1") = "1.5431" by f64::cosh;
        /// The hyperbolic tangent.
        tanh("1") = "0.7616" by f64::tanh;
        /// The inverse hyperbolic sine.
        asinh("1") = "0.8814" by |value| if value.abs() > HUGE { value.signum() * ln_of_twice(value.abs()) }
            else { value.asinh() };
        /// The inverse hyperbolic cosine.
        acosh("2") = "1.317" by |value| if value > HUGE { ln_of_twice(value) } else { value.acosh() };
        /// The inverse hyperbolic tangent.
        atanh("0.5") = "0.5493" by f64::atanh;
        /// Radians as degrees.
        degrees("1") = "57.2958" by f64::to_degrees;
        /// Degrees as radians.
        radians("180") = "3.1416" by f64::to_radians;
        /// The nearest whole number, or the even one of two.
        rint("2.5") = "2.0" by f64::round_ties_even;
        /// -1, 0 or 1, as the number is negative, zero or positive.
        signum | sign("-7") = "-1.0" by |value| if value == 0.0 { value } else { value.signum() };
    }
}

#[inline]
fn above(value: f64, limit: f64) -> Option<f64> {
    if value <= limit { None } else { Some(value) }
}

functions!(
    /// The number e.
    #[sql("e() -> DOUBLE")]
    #[example("e()", "2.718281828459045")]
    pub fn e() -> f64 {
        consts::E
    }

    /// The number π.
    #[sql("pi() -> DOUBLE")]
    #[example("pi()", "3.141592653589793")]
    pub fn pi() -> f64 {
        consts::PI
    }

    /// A number to a power.
    #[sql("pow(DOUBLE, DOUBLE) -> DOUBLE")]
    #[sql("power(DOUBLE, DOUBLE) -> DOUBLE")]
    #[example("pow(2, 10)", "1024.0")]
    #[inline]
    pub fn pow(base: f64, exponent: f64) -> f64 {
        // Java differs from C here.
        if base.abs() == 1.0 && !exponent.is_finite() { f64::NAN } else { base.powf(exponent) }
    }

    /// The natural logarithm, or null unless the number is positive.
    #[sql("ln(DOUBLE) -> DOUBLE")]
    #[sql("log(DOUBLE) -> DOUBLE")]
    #[example("ln(1)", "0.0")]
    #[inline]
    pub fn ln(value: f64) -> Option<f64> {
        above(value, 0.0).map(f64::ln)
    }

    /// The logarithm of the second number to the base of the first, or null unless both are positive.
    #[sql("log(DOUBLE, DOUBLE) -> DOUBLE")]
    #[example("log(2, 8)", "3.0")]
    pub fn log(base: f64, value: f64) -> Option<f64> {
        Some(ln(value)? / ln(base)?)
    }

    /// The logarithm to base 2, or null unless the number is positive.
    #[sql("log2(DOUBLE) -> DOUBLE")]
    #[example("log2(8)", "3.0")]
    pub fn log2(value: f64) -> Option<f64> {
        log(2.0, value)
    }

    /// The logarithm to base 10, or null unless the number is positive.
    #[sql("log10(DOUBLE) -> DOUBLE")]
    #[example("log10(1000)", "3.0")]
    pub fn log10(value: f64) -> Option<f64> {
        above(value, 0.0).map(f64::log10)
    }

    /// The natural logarithm of one more than the number, or null unless that is positive.
    #[sql("log1p(DOUBLE) -> DOUBLE")]
    #[example("log1p(0)", "0.0")]
    pub fn log1p(value: f64) -> Option<f64> {
        above(value, -1.0).map(f64::ln_1p)
    }

    /// The angle of the point (x, y), given y first.
    #[sql("atan2(DOUBLE, DOUBLE) -> DOUBLE")]
    #[example("atan2(0, -1)", "3.141592653589793")]
    pub fn atan2(y: f64, x: f64) -> f64 {
        (y + 0.0).atan2(x + 0.0)
    }

    /// The long side of a right triangle, from the other two.
    #[sql("hypot(DOUBLE, DOUBLE) -> DOUBLE")]
    #[example("hypot(3, 4)", "5.0")]
    pub fn hypot(first: f64, second: f64) -> f64 {
        first.hypot(second)
    }

    #[sql("signum(YEAR_MONTH) -> DOUBLE")]
    #[sql("signum(DAY_TIME) -> DOUBLE")]
    #[sql("sign(YEAR_MONTH) -> DOUBLE")]
    #[sql("sign(DAY_TIME) -> DOUBLE")]
    pub fn sign_of_interval(interval: NotNull<Value>) -> f64 {
        interval.integer().map_or(0.0, |amount| amount.signum() as f64)
    }

    /// Which of a number of equal buckets between two bounds a value is in, from 1. Those outside are 0 and one more.
    #[sql("width_bucket(DOUBLE, DOUBLE, DOUBLE, BIGINT) -> BIGINT")]
    #[example("width_bucket(5, 0, 20, 4)", "2")]
    pub fn width_bucket(value: f64, from: f64, to: f64, buckets: i64) -> Option<i64> {
        let valid =
            (1..i64::MAX).contains(&buckets) && !value.is_nan() && from != to && from.is_finite() && to.is_finite();
        let [value, from, to] = [value, from, to].map(|each| if from < to { each } else { -each });
        valid.then(|| match value {
            _ if value < from => 0,
            _ if value >= to => buckets + 1,
            _ => ((buckets as f64 * (value - from) / (to - from)) as i64).saturating_add(1),
        })
    }

    /// The same for intervals.
    #[sql("width_bucket(YEAR_MONTH, YEAR_MONTH, YEAR_MONTH, BIGINT) -> BIGINT")]
    #[sql("width_bucket(DAY_TIME, DAY_TIME, DAY_TIME, BIGINT) -> BIGINT")]
    #[example("width_bucket(INTERVAL 5 DAYS, INTERVAL 0 DAYS, INTERVAL 20 DAYS, 4)", "2")]
    pub fn interval_bucket(value: Value, from: Value, to: Value, buckets: i64) -> Option<i64> {
        width_bucket(value.integer()? as f64, from.integer()? as f64, to.integer()? as f64, buckets)
    }
);
