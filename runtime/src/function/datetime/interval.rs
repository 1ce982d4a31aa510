//! Making intervals, and arithmetic among them.

use ethnum::I256;

use crate::{
    Error, Interval, Result, Type, Typed, Value,
    datetime::{MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE},
    decimal,
    function::{Argument, NotNull, functions},
};

/// An interval of any type, as months, days and time.
#[inline]
pub(crate) fn as_interval(value: Value) -> Interval {
    match value {
        Value::Interval(interval) => interval,
        Value::I32(months) => Interval { months, days: 0, micros: 0 },
        Value::I64(micros) => {
            Interval { months: 0, days: (micros / MICROS_PER_DAY) as i32, micros: micros % MICROS_PER_DAY }
        }
        _ => Interval::default(),
    }
}

#[cold]
fn too_long() -> Error {
    Error::new("INTERVAL_ARITHMETIC_OVERFLOW.WITHOUT_SUGGESTION", "the interval is too long")
}

#[cold]
fn overflow() -> Error {
    Error::new("ARITHMETIC_OVERFLOW", "the interval is too long")
}

#[cold]
fn divided_by_zero() -> Error {
    Error::new("INTERVAL_DIVIDED_BY_ZERO", "an interval is divided by zero").with_help("try_divide gives NULL instead")
}

/// The type that has the units of all the arguments.
fn spanning(arguments: &[Argument]) -> Result<Type> {
    let both = |left, right| match (left, right) {
        (Type::YearMonth(a, b), Type::YearMonth(c, d)) => Type::YearMonth(a.min(c), b.max(d)),
        (Type::DayTime(a, b), Type::DayTime(c, d)) => Type::DayTime(a.min(c), b.max(d)),
        _ => left,
    };
    Ok(arguments.iter().map(|argument| argument.ty).fold(arguments[0].ty, both))
}

#[inline]
fn amount(interval: Value) -> i64 {
    interval.integer().unwrap_or(0)
}

#[inline]
fn held(amount: Option<i64>, ty: Type) -> Option<Value<'static>> {
    Value::from_integer(amount?, ty)
}

/// A number as a fraction, or as a double if it is one.
fn exactly(number: Typed) -> Result<(i128, i128), f64> {
    match number.value {
        Value::F32(number) => Err(number.into()),
        Value::F64(number) => Err(number),
        Value::I128(digits) => Ok((digits, decimal::pow10(decimal::shape(number.ty).1))),
        whole => Ok((amount(whole).into(), 1)),
    }
}

/// `amount * top / bottom`, with a half rounded away from zero.
fn scaled(amount: i64, top: i128, bottom: i128) -> Option<i64> {
    let twice = I256::from(amount) * I256::from(top) * 2 / I256::from(bottom);
    ((twice + twice.signum()) / 2).try_into().ok()
}

fn rounded(amount: f64) -> Option<i64> {
    crate::cast::double_to_integer(amount.round())
}

/// A calendar interval with each part changed. What is cut from the days goes to the time.
fn each_part(interval: Interval, change: impl Fn(f64) -> f64) -> Result<Interval> {
    let (months, days) = (change(interval.months.into()), change(interval.days.into()));
    let micros = change(interval.micros as f64) + MICROS_PER_DAY as f64 * days.fract();
    match [months, days].map(crate::cast::double_to_integer) {
        [Some(months), Some(days)] => Ok(Interval { months, days, micros: (micros + 0.5).floor() as i64 }),
        _ => Err(overflow()),
    }
}

fn micros_in(days: i32, hours: i32, minutes: i32, micros: i128) -> Option<i64> {
    let parts = [(days, MICROS_PER_DAY), (hours, MICROS_PER_HOUR), (minutes, MICROS_PER_MINUTE)];
    parts.iter().fold(micros, |sum, &(count, size)| sum + i128::from(count) * i128::from(size)).try_into().ok()
}

functions!(
    /// An interval of years and months.
    #[sql("make_ym_interval(INT = 0, INT = 0) -> YEAR_MONTH")]
    #[example("make_ym_interval(1, 6)", "INTERVAL '1-6' YEAR TO MONTH")]
    pub fn make_ym_interval(years: i32, months: i32) -> Result<i32> {
        (i64::from(years) * 12 + i64::from(months)).try_into().map_err(|_| too_long())
    }

    /// An interval of days, hours, minutes and seconds.
    #[sql("make_dt_interval(INT = 0, INT = 0, INT = 0, DECIMAL(18,6) = 0) -> DAY_TIME")]
    #[example("make_dt_interval(1, 2, 3, 4.5)", "INTERVAL '1 02:03:04.5' DAY TO SECOND")]
    pub fn make_dt_interval(days: i32, hours: i32, minutes: i32, micros: i128) -> Result<i64> {
        micros_in(days, hours, minutes, micros).ok_or_else(too_long)
    }

    /// A calendar interval of years, months, weeks, days, hours, minutes and seconds.
    #[sql("make_interval(INT = 0, INT = 0, INT = 0, INT = 0, INT = 0, INT = 0, DECIMAL(18,6) = 0) -> INTERVAL")]
    #[example("make_interval(1, 0, 1, 1)", "1 years 8 days")]
    pub fn make_interval(
        years: i32,
        months: i32,
        weeks: i32,
        days: i32,
        hours: i32,
        minutes: i32,
        micros: i128,
    ) -> Result<Interval> {
        try_make_interval(years, months, weeks, days, hours, minutes, micros).ok_or_else(overflow)
    }

    /// As `make_interval`, but null if that is too long.
    #[sql("try_make_interval(INT, INT = 0, INT = 0, INT = 0, INT = 0, INT = 0, DECIMAL(18,6) = 0) -> INTERVAL")]
    #[example("try_make_interval(2000000000)", "NULL")]
    pub fn try_make_interval(
        years: i32,
        months: i32,
        weeks: i32,
        days: i32,
        hours: i32,
        minutes: i32,
        micros: i128,
    ) -> Option<Interval> {
        Some(Interval {
            months: years.checked_mul(12)?.checked_add(months)?,
            days: weeks.checked_mul(7)?.checked_add(days)?,
            micros: micros_in(0, hours, minutes, micros)?,
        })
    }

    #[sql("+(YEAR_MONTH, YEAR_MONTH) -> ?")]
    #[sql("+(DAY_TIME, DAY_TIME) -> ?")]
    #[typed(spanning)]
    #[inline]
    pub fn add(left: NotNull<Value>, right: NotNull<Value>, ty: Type) -> Result<NotNull<Value<'static>>> {
        held(amount(left).checked_add(amount(right)), ty).ok_or_else(too_long)
    }

    #[sql("-(YEAR_MONTH, YEAR_MONTH) -> ?")]
    #[sql("-(DAY_TIME, DAY_TIME) -> ?")]
    #[typed(spanning)]
    #[inline]
    pub fn subtract(left: NotNull<Value>, right: NotNull<Value>, ty: Type) -> Result<NotNull<Value<'static>>> {
        held(amount(left).checked_sub(amount(right)), ty).ok_or_else(too_long)
    }

    #[sql("negative(YEAR_MONTH) -> ?")]
    #[sql("negative(DAY_TIME) -> ?")]
    #[typed(spanning)]
    #[inline]
    pub fn negative(interval: NotNull<Value>, ty: Type) -> Result<NotNull<Value<'static>>> {
        held(amount(interval).checked_neg(), ty).ok_or_else(too_long)
    }

    #[sql("*(YEAR_MONTH, NUMERIC) -> YEAR_MONTH")]
    #[sql("*(DAY_TIME, NUMERIC) -> DAY_TIME")]
    pub fn multiply(interval: NotNull<Value>, factor: NotNull<Typed>, ty: Type) -> Result<NotNull<Value<'static>>> {
        let product = match exactly(factor) {
            Ok((whole, 1)) => i64::try_from(whole).ok().and_then(|whole| amount(interval).checked_mul(whole)),
            Ok((top, bottom)) => scaled(amount(interval), top, bottom),
            Err(double) => rounded(amount(interval) as f64 * double),
        };
        held(product, ty).ok_or_else(overflow)
    }

    #[sql("*(NUMERIC, YEAR_MONTH) -> YEAR_MONTH")]
    #[sql("*(NUMERIC, DAY_TIME) -> DAY_TIME")]
    pub fn multiply_by(factor: NotNull<Typed>, interval: NotNull<Value>, ty: Type) -> Result<NotNull<Value<'static>>> {
        multiply(interval, factor, ty)
    }

    #[sql("/(YEAR_MONTH, NUMERIC) -> YEAR_MONTH")]
    #[sql("/(DAY_TIME, NUMERIC) -> DAY_TIME")]
    pub fn divide(interval: NotNull<Value>, divisor: NotNull<Typed>, ty: Type) -> Result<NotNull<Value<'static>>> {
        let quotient = match exactly(divisor) {
            Ok((0, _)) | Err(0.0) => return Err(divided_by_zero()),
            Ok((top, bottom)) => scaled(amount(interval), bottom, top),
            Err(double) => rounded(amount(interval) as f64 / double),
        };
        held(quotient, ty).ok_or_else(overflow)
    }

    #[sql("div(YEAR_MONTH, YEAR_MONTH) -> BIGINT")]
    #[sql("div(DAY_TIME, DAY_TIME) -> BIGINT")]
    pub fn quotient(left: NotNull<Value>, right: NotNull<Value>) -> Result<i64> {
        crate::function::arithmetic::quotient(amount(left), amount(right))
    }

    #[sql("+(STRICT INTERVAL, STRICT INTERVAL) -> INTERVAL")]
    pub fn add_intervals(left: Interval, right: Interval) -> Result<Interval> {
        Ok(Interval {
            months: left.months.checked_add(right.months).ok_or_else(overflow)?,
            days: left.days.checked_add(right.days).ok_or_else(overflow)?,
            micros: left.micros.checked_add(right.micros).ok_or_else(overflow)?,
        })
    }

    #[sql("-(STRICT INTERVAL, STRICT INTERVAL) -> INTERVAL")]
    pub fn subtract_intervals(left: Interval, right: Interval) -> Result<Interval> {
        add_intervals(left, negative_interval(right)?)
    }

    #[sql("negative(STRICT INTERVAL) -> INTERVAL")]
    #[inline]
    pub fn negative_interval(interval: Interval) -> Result<Interval> {
        Ok(Interval {
            months: interval.months.checked_neg().ok_or_else(overflow)?,
            days: interval.days.checked_neg().ok_or_else(overflow)?,
            micros: interval.micros.checked_neg().ok_or_else(overflow)?,
        })
    }

    #[sql("*(STRICT INTERVAL, DOUBLE) -> INTERVAL")]
    pub fn multiply_interval(interval: Interval, factor: f64) -> Result<Interval> {
        each_part(interval, |part| part * factor)
    }

    #[sql("*(DOUBLE, STRICT INTERVAL) -> INTERVAL")]
    pub fn multiply_by_interval(factor: f64, interval: Interval) -> Result<Interval> {
        multiply_interval(interval, factor)
    }

    #[sql("/(STRICT INTERVAL, DOUBLE) -> INTERVAL")]
    pub fn divide_interval(interval: Interval, divisor: f64) -> Result<Interval> {
        if divisor == 0.0 { Err(divided_by_zero()) } else { each_part(interval, |part| part / divisor) }
    }
);
