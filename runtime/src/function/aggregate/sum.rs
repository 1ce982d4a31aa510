//! Sums and averages. Exact sums count what they carry out of their range, so only the total can overflow, whatever
//! the order of the rows.

use ethnum::I256;

use super::{Call, aggregates, to_double};
use crate::{
    Error, Result, Type, Typed, Value,
    decimal::{self, Decimal, pow10},
    function::{Argument, NotNull},
    operator::State,
    saved,
};

saved!(
    pub struct IntegerSum {
        wrapped: i64,
        /// In units of 2^64.
        carried: i32,
        any: bool,
    }
);

saved!(
    /// For decimals and intervals.
    pub struct WideSum {
        wrapped: i128,
        /// In units of 2^128.
        carried: i64,
        count: i64,
    }
);

saved!(
    pub struct DoubleSum {
        sum: f64,
        count: i64,
    }
);

saved!(
    pub struct DecimalPairs {
        y: WideSum,
        x: WideSum,
    }
);

aggregates!(
    IntegerSum {
        #[inline]
        fn update(&mut self, value: impl Into<i64>) {
            self.add(value.into());
            self.any = true;
        }

        /// The sum of the values. It is an error if the sum does not fit its type.
        #[sql("sum(INTEGRAL) -> BIGINT")]
        #[example("sum(x) FROM VALUES 1, NULL, 3 AS t(x)", "4")]
        #[inline]
        pub fn sum(&self, _: &Call) -> Result<Option<i64>> {
            if self.carried == 0 { Ok(self.any.then_some(self.wrapped)) } else { Err(overflow(Type::BigInt)) }
        }

        /// As `sum`, but null if the sum does not fit its type.
        #[sql("try_sum(INTEGRAL) -> BIGINT")]
        #[example("try_sum(x) FROM VALUES 9223372036854775807, 1 AS t(x)", "NULL")]
        pub fn try_sum(&self, call: &Call) -> Option<i64> {
            self.sum(call).ok()?
        }
    }

    WideSum {
        #[inline]
        fn update(&mut self, value: impl Into<i128>) {
            self.add(value.into());
            self.count += 1;
        }

        /// A sum of decimals has ten more digits before the point.
        #[sql("sum(STRICT DECIMAL) -> ?")]
        #[sql("sum(YEAR_MONTH) -> ?")]
        #[sql("sum(DAY_TIME) -> ?")]
        #[typed(|arguments| Ok(sum_type(arguments[0].ty)))]
        #[example("sum(x) FROM VALUES 1.25, 2.50 AS t(x)", "3.75")]
        pub fn sum(&self, call: &Call) -> Result<Value<'static>> {
            if self.count == 0 { Ok(Value::Null) } else { self.total(call.ty).map(|total| exact(total, call.ty)) }
        }

        #[sql("try_sum(STRICT DECIMAL) -> ?")]
        #[sql("try_sum(YEAR_MONTH) -> ?")]
        #[sql("try_sum(DAY_TIME) -> ?")]
        #[typed(|arguments| Ok(sum_type(arguments[0].ty)))]
        pub fn try_sum(&self, call: &Call) -> Value<'static> {
            self.sum(call).unwrap_or_default()
        }

        /// A mean of decimals has four more digits after the point.
        #[sql("avg(STRICT DECIMAL) -> ?")]
        #[sql("avg(YEAR_MONTH) -> ?")]
        #[sql("avg(DAY_TIME) -> ?")]
        #[sql("mean(STRICT DECIMAL) -> ?")]
        #[sql("mean(YEAR_MONTH) -> ?")]
        #[sql("mean(DAY_TIME) -> ?")]
        #[typed(mean_type::<0>)]
        #[example("avg(x) FROM VALUES 1.0, 2.0, 2.0 AS t(x)", "1.66667")]
        pub fn avg(&self, call: &Call) -> Result<Value<'static>> {
            self.mean(call.arguments[0].ty, call.ty)
        }

        #[sql("try_avg(STRICT DECIMAL) -> ?")]
        #[sql("try_avg(YEAR_MONTH) -> ?")]
        #[sql("try_avg(DAY_TIME) -> ?")]
        #[typed(mean_type::<0>)]
        pub fn try_avg(&self, call: &Call) -> Value<'static> {
            self.avg(call).unwrap_or_default()
        }
    }

    DoubleSum {
        #[inline(always)]
        fn update(&mut self, value: NotNull<Typed>) {
            // A timestamp counts as its seconds.
            self.sum += if let Type::Timestamp = value.ty { to_double(value) / 1e6 } else { to_double(value) };
            self.count += 1;
        }

        #[sql("sum(NUMERIC) -> DOUBLE")]
        #[sql("sum(STRICT TIMESTAMP) -> DOUBLE")]
        #[sql("try_sum(NUMERIC) -> DOUBLE")]
        #[inline]
        pub fn sum(&self, _: &Call) -> Option<f64> {
            (self.count > 0).then_some(self.sum)
        }

        /// The mean of the values. `try_avg` gives null where `avg` overflows.
        #[sql("avg(NUMERIC) -> DOUBLE")]
        #[sql("avg(STRICT TIMESTAMP) -> DOUBLE")]
        #[sql("mean(NUMERIC) -> DOUBLE")]
        #[sql("mean(STRICT TIMESTAMP) -> DOUBLE")]
        #[sql("try_avg(NUMERIC) -> DOUBLE")]
        #[example("avg(x) FROM VALUES 1, NULL, 2 AS t(x)", "1.5")]
        #[inline]
        pub fn avg(&self, _: &Call) -> Option<f64> {
            (self.count > 0).then(|| self.sum / self.count as f64)
        }
    }

    DecimalPairs {
        fn update(&mut self, y: NotNull<Value>, x: NotNull<Value>) {
            for (sum, value) in [(&mut self.y, y), (&mut self.x, x)] {
                if let Value::I128(digits) = value {
                    sum.update(digits);
                }
            }
        }

        #[sql("regr_avgx(NUMERIC, STRICT DECIMAL) -> ?")]
        #[typed(mean_type::<1>)]
        pub fn regr_avgx(&self, call: &Call) -> Result<Value<'static>> {
            self.x.mean(call.arguments[1].ty, call.ty)
        }

        #[sql("regr_avgy(STRICT DECIMAL, NUMERIC) -> ?")]
        #[typed(mean_type::<0>)]
        pub fn regr_avgy(&self, call: &Call) -> Result<Value<'static>> {
            self.y.mean(call.arguments[0].ty, call.ty)
        }
    }
);

impl IntegerSum {
    #[inline]
    fn add(&mut self, value: i64) {
        let (wrapped, carries) = self.wrapped.overflowing_add(value);
        self.wrapped = wrapped;
        if carries {
            self.carried = self.carried.saturating_add(value.signum() as i32);
        }
    }
}

impl WideSum {
    #[inline]
    fn add(&mut self, value: i128) {
        let (wrapped, carries) = self.wrapped.overflowing_add(value);
        self.wrapped = wrapped;
        if carries {
            self.carried += value.signum() as i64;
        }
    }

    /// The sum, if `ty` holds it.
    fn total(&self, ty: Type) -> Result<i128> {
        let fits = match ty {
            Type::Decimal(precision, _) => decimal::fit(self.wrapped, precision).is_some(),
            Type::YearMonth(..) => i32::try_from(self.wrapped).is_ok(),
            _ => i64::try_from(self.wrapped).is_ok(),
        };
        if fits && self.carried == 0 { Ok(self.wrapped) } else { Err(overflow(ty)) }
    }

    fn mean(&self, of: Type, ty: Type) -> Result<Value<'static>> {
        if self.count == 0 {
            return Ok(Value::Null);
        }
        let (total, count) = (self.total(sum_type(of))?, i128::from(self.count));
        let (Type::Decimal(_, from_scale), Type::Decimal(precision, scale)) = (of, ty) else {
            return Ok(exact(decimal::divide_rounded(total, count), ty));
        };
        let approximate = || total as f64 / count as f64 / pow10(from_scale) as f64;
        let mean = if precision <= 15 {
            // Spark takes a short decimal's mean in doubles, which can round a half the other way.
            Decimal::from_f64(approximate(), precision, scale).map(|mean| mean.digits)
        } else {
            let doubled = I256::from(total) * I256::from(pow10(scale - from_scale)) * 2 / I256::from(count);
            i128::try_from((doubled + doubled.signum()) / 2).ok().and_then(|digits| decimal::fit(digits, precision))
        };
        mean.map(Value::I128).ok_or_else(|| decimal::out_of_range(&approximate(), ty))
    }
}

/// `number` in a decimal or interval type that holds it.
fn exact(number: i128, ty: Type) -> Value<'static> {
    if let Type::Decimal(..) = ty { Value::I128(number) } else { super::integer_in(ty, number as i64) }
}

fn sum_type(of: Type) -> Type {
    if let Type::Decimal(precision, scale) = of { decimal::bounded(precision + 10, scale) } else { of }
}

fn mean_type<const OF: usize>(arguments: &[Argument]) -> Result<Type> {
    Ok(match arguments[OF].ty {
        Type::Decimal(precision, scale) => decimal::bounded(precision + 4, scale + 4),
        interval => super::widest_interval(interval),
    })
}

#[cold]
fn overflow(ty: Type) -> Error {
    let condition =
        if ty.is_numeric() { "ARITHMETIC_OVERFLOW" } else { "INTERVAL_ARITHMETIC_OVERFLOW.WITH_SUGGESTION" };
    Error::new(condition, format!("the sum does not fit in {}", ty.sql()))
        .with_help("try_sum and try_avg give NULL instead")
}

impl State for IntegerSum {
    #[inline]
    fn merge(&mut self, other: &Self) {
        self.add(other.wrapped);
        self.carried = self.carried.saturating_add(other.carried);
        self.any |= other.any;
    }
}

impl State for WideSum {
    #[inline]
    fn merge(&mut self, other: &Self) {
        self.add(other.wrapped);
        self.carried += other.carried;
        self.count += other.count;
    }
}

impl State for DoubleSum {
    #[inline]
    fn merge(&mut self, other: &Self) {
        self.sum += other.sum;
        self.count += other.count;
    }
}

impl State for DecimalPairs {
    fn merge(&mut self, other: &Self) {
        self.y.merge(&other.y);
        self.x.merge(&other.x);
    }
}
