//! Percentiles. The state keeps every value, so even the approximate answer does not depend on threads.

use super::{Call, aggregates, integer_in, out_of_range, to_double, widest_interval};
use crate::{
    Error, Result, Type, Typed, Value,
    decimal::Decimal,
    function::{Argument, NotNull},
    operator::State,
    saved,
    value::compare_doubles,
};

saved!(
    pub struct Numbers {
        values: Vec<f64>,
    }
);

saved!(
    pub struct Weighted {
        values: Vec<Repeated>,
    }
);

saved!(
    #[derive(Clone, Copy)]
    struct Repeated {
        value: f64,
        times: i64,
    }
);

aggregates!(
    Numbers {
        #[inline(always)]
        fn update(&mut self, value: NotNull<Typed>) {
            self.values.push(to_double(value));
        }

        /// The middle value, or the mean of the middle two.
        #[sql("median(NUMERIC) -> ?")]
        #[sql("median(YEAR_MONTH) -> ?")]
        #[sql("median(DAY_TIME) -> ?")]
        #[typed(|arguments| Ok(interpolated_type(arguments[0].ty)))]
        #[example("median(x) FROM VALUES 1, 2, 4, 9 AS t(x)", "3.0")]
        pub fn median(&self, call: &Call) -> Value<'static> {
            let middle = (self.count() > 0).then(|| interpolate(0.5, self.count(), &mut self.ranks(false)));
            middle.map_or(Value::Null, |middle| from_double(middle, call.ty))
        }

        /// The value that this fraction of the values lies below, interpolated between its neighbours. An array of
        /// fractions gives an array. The other spelling is `percentile_cont(fraction) WITHIN GROUP (ORDER BY value)`.
        #[sql("percentile(NUMERIC, CONST DOUBLE) -> ?")]
        #[sql("percentile(NUMERIC, CONST ARRAY<DOUBLE>) -> ?")]
        #[sql("percentile(YEAR_MONTH, CONST ANY) -> ?")]
        #[sql("percentile(DAY_TIME, CONST ANY) -> ?")]
        #[sql("percentile_cont(NUMERIC, CONST DOUBLE, CONST BOOLEAN = false) -> ?")]
        #[sql("percentile_cont(NUMERIC, CONST ARRAY<DOUBLE>, CONST BOOLEAN = false) -> ?")]
        #[sql("percentile_cont(YEAR_MONTH, CONST ANY, CONST BOOLEAN = false) -> ?")]
        #[sql("percentile_cont(DAY_TIME, CONST ANY, CONST BOOLEAN = false) -> ?")]
        #[typed(exact_type)]
        #[example("percentile(x, array(0.25, 1)) FROM VALUES 0, 10 AS t(x)", "[2.5, 10.0]")]
        pub fn percentile<'a>(&self, call: &Call<'a>) -> Value<'a> {
            let mut ranks = self.ranks(call.constant(2) == Some(true));
            at_each_fraction(call, self.count(), |fraction| interpolate(fraction, self.count(), &mut ranks))
        }

        /// The first value at which this fraction of the values has been passed.
        #[sql("percentile_disc(NUMERIC, CONST DOUBLE, CONST BOOLEAN = false) -> ?")]
        #[sql("percentile_disc(NUMERIC, CONST ARRAY<DOUBLE>, CONST BOOLEAN = false) -> ?")]
        #[sql("percentile_disc(YEAR_MONTH, CONST ANY, CONST BOOLEAN = false) -> ?")]
        #[sql("percentile_disc(DAY_TIME, CONST ANY, CONST BOOLEAN = false) -> ?")]
        #[typed(exact_type)]
        #[example("percentile_disc(0.5) WITHIN GROUP (ORDER BY x) FROM VALUES 0, 10 AS t(x)", "0.0")]
        pub fn percentile_disc<'a>(&self, call: &Call<'a>) -> Value<'a> {
            let mut ranks = self.ranks(call.constant(2) == Some(true));
            at_each_fraction(call, self.count(), |fraction| {
                ranks(((fraction * self.count() as f64).ceil() as u64).saturating_sub(1))
            })
        }

        /// One of the values, whose rank is within `1 / accuracy` of this fraction. An array of fractions gives an
        /// array.
        #[sql("percentile_approx(NUMERIC, CONST ANY, CONST INTEGRAL = 10000) -> ?")]
        #[sql("percentile_approx(DATE, CONST ANY, CONST INTEGRAL = 10000) -> ?")]
        #[sql("percentile_approx(TIMESTAMP, CONST ANY, CONST INTEGRAL = 10000) -> ?")]
        #[sql("percentile_approx(TIMESTAMP_NTZ, CONST ANY, CONST INTEGRAL = 10000) -> ?")]
        #[sql("percentile_approx(YEAR_MONTH, CONST ANY, CONST INTEGRAL = 10000) -> ?")]
        #[sql("percentile_approx(DAY_TIME, CONST ANY, CONST INTEGRAL = 10000) -> ?")]
        #[sql("approx_percentile(NUMERIC, CONST ANY, CONST INTEGRAL = 10000) -> ?")]
        #[sql("approx_percentile(DATE, CONST ANY, CONST INTEGRAL = 10000) -> ?")]
        #[sql("approx_percentile(TIMESTAMP, CONST ANY, CONST INTEGRAL = 10000) -> ?")]
        #[sql("approx_percentile(TIMESTAMP_NTZ, CONST ANY, CONST INTEGRAL = 10000) -> ?")]
        #[sql("approx_percentile(YEAR_MONTH, CONST ANY, CONST INTEGRAL = 10000) -> ?")]
        #[sql("approx_percentile(DAY_TIME, CONST ANY, CONST INTEGRAL = 10000) -> ?")]
        #[typed(approximate_type)]
        #[example("percentile_approx(x, 0.5) FROM VALUES 1, 2, 4, 9 AS t(x)", "2")]
        pub fn percentile_approx<'a>(&self, call: &Call<'a>) -> Value<'a> {
            let (error, mut ranks) = (1.0 / to_double(call.arguments[2]), self.ranks(false));
            at_each_fraction(call, self.count(), |fraction| ranks(summarised_rank(fraction, self.count(), error)))
        }
    }

    Weighted {
        #[inline(always)]
        fn update(&mut self, value: NotNull<Typed>, _fraction: Value, times: i64) {
            if times != 0 {
                self.values.push(Repeated { value: to_double(value), times });
            }
        }

        /// With a third argument, each value counts that many times.
        #[sql("percentile(NUMERIC, CONST DOUBLE, STRICT BIGINT) -> ?")]
        #[sql("percentile(NUMERIC, CONST ARRAY<DOUBLE>, STRICT BIGINT) -> ?")]
        #[sql("percentile(YEAR_MONTH, CONST ANY, STRICT BIGINT) -> ?")]
        #[sql("percentile(DAY_TIME, CONST ANY, STRICT BIGINT) -> ?")]
        #[typed(exact_type)]
        #[example("percentile(x, 0.5, n) FROM VALUES (0, 1), (10, 2) AS t(x, n)", "10.0")]
        pub fn percentile<'a>(&self, call: &Call<'a>) -> Result<Value<'a>> {
            if let Some(least) = self.values.iter().map(|each| each.times).min().filter(|&times| times < 0) {
                let message = format!("a value of a percentile cannot count {least} times");
                return Err(Error::new("NEGATIVE_VALUES_IN_FREQUENCY_EXPRESSION", message));
            }
            let mut sorted = self.values.clone();
            sorted.sort_unstable_by(|left, right| compare_doubles(left.value, right.value));
            let mut count = 0_i64;
            for each in &mut sorted {
                count = count.saturating_add(each.times);
                each.times = count;
            }
            let mut ranks = |rank| sorted[sorted.partition_point(|each| each.times as u64 <= rank)].value;
            Ok(at_each_fraction(call, count as u64, |fraction| interpolate(fraction, count as u64, &mut ranks)))
        }
    }
);

impl Numbers {
    fn count(&self) -> u64 {
        self.values.len() as u64
    }

    /// Gives the value of each rank, from 0, without a whole sort.
    fn ranks(&self, descending: bool) -> impl FnMut(u64) -> f64 {
        let mut values = self.values.clone();
        // The values from here on are the greatest, so a higher rank is among them.
        let mut settled = 0;
        move |rank| {
            let rank = if descending { values.len() - 1 - rank as usize } else { rank as usize };
            let from = if rank >= settled { settled } else { 0 };
            settled = rank;
            *values[from..].select_nth_unstable_by(rank - from, |&left, &right| compare_doubles(left, right)).1
        }
    }
}

fn interpolate(fraction: f64, count: u64, value_at: &mut impl FnMut(u64) -> f64) -> f64 {
    let rank = (count - 1) as f64 * fraction;
    let [low, high] = [rank.floor(), rank.ceil()].map(|rank| value_at((rank as u64).min(count - 1)));
    if low == high { low } else { (rank.ceil() - rank) * low + (rank - rank.floor()) * high }
}

/// The rank, from 0, that Spark's Greenwald-Khanna summary of `count` sorted values answers with. That depends only on
/// their number.
fn summarised_rank(fraction: f64, count: u64, error: f64) -> u64 {
    if fraction <= error {
        return 0;
    } else if fraction >= 1.0 - error {
        return count - 1;
    }
    // Ranks are from 1 here. A sample stands for `width` values that end at its rank, which is uncertain by `slack`.
    let slack = |rank: u64| if rank == 1 || rank == count { 0 } else { (2.0 * error * rank as f64) as u64 };
    let widest = (2.0 * error * count as f64).ceil() as u64;
    let (mut samples, mut rank) = (Vec::new(), count);
    while rank > 0 {
        let width = widest.saturating_sub(slack(rank) + 1).min(rank - 1).max(1);
        samples.push((rank, width));
        rank -= width;
    }
    let tolerance = samples.iter().map(|&(rank, width)| width + slack(rank)).max().unwrap_or(0) / 2;
    let wanted = (fraction * count as f64).ceil() as u64;
    let suits = |&rank: &u64| rank + slack(rank) <= wanted + tolerance && wanted <= rank + tolerance;
    samples.iter().rev().map(|&(rank, _)| rank).find(suits).unwrap_or(count) - 1
}

/// The value at the call's fraction, or an array of those at its fractions.
fn at_each_fraction<'a>(call: &Call<'a>, count: u64, mut value_at: impl FnMut(f64) -> f64) -> Value<'a> {
    match (call.ty, fractions(call.arguments[1])) {
        (_, fractions) if count == 0 || fractions.len() == 0 => Value::Null,
        (Type::Array(&ty), each) => Value::List(call.arena.collect(each.map(|each| from_double(value_at(each), ty)))),
        (ty, _) => from_double(value_at(to_double(call.arguments[1])), ty),
    }
}

/// A null among the fractions of an array is zero.
fn fractions(given: Typed) -> impl ExactSizeIterator<Item = f64> {
    let (list, ty) = match (given.value, given.ty) {
        (Value::List(list), Type::Array(&ty)) => (Some(list), ty),
        _ => (None, given.ty),
    };
    (0..list.map_or(1, <[_]>::len)).map(move |at| match list.map_or(given.value, |list| list[at]) {
        Value::Null => 0.0,
        value => to_double(Typed { value, ty }),
    })
}

fn from_double(value: f64, ty: Type) -> Value<'static> {
    match ty {
        Type::Double => Value::F64(value),
        Type::Float => Value::F32(value as f32),
        Type::Decimal(precision, scale) => {
            Value::or_null(Decimal::from_f64(value, precision, scale).map(|decimal| decimal.digits))
        }
        _ => integer_in(ty, value as i64),
    }
}

fn interpolated_type(of: Type) -> Type {
    if of.is_numeric() { Type::Double } else { widest_interval(of) }
}

fn exact_type(arguments: &[Argument]) -> Result<Type> {
    one_or_many(interpolated_type(arguments[0].ty), arguments[1])
}

fn approximate_type(arguments: &[Argument]) -> Result<Type> {
    let accuracy = to_double(Typed { value: arguments[2].constant.unwrap_or_default(), ty: arguments[2].ty });
    if !(1.0..=i32::MAX.into()).contains(&accuracy) {
        return Err(out_of_range("the accuracy of a percentile must be from 1 to 2147483647"));
    }
    one_or_many(arguments[0].ty, arguments[1])
}

/// Checks the fractions, and gives `ty` for one and an array of it for an array.
fn one_or_many(ty: Type, given: Argument) -> Result<Type> {
    let Some(value) = given.constant.filter(|value| !value.is_null()) else {
        return Err(Error::new("DATATYPE_MISMATCH.UNEXPECTED_NULL", "the fraction of a percentile cannot be null"));
    };
    if !fractions(Typed { value, ty: given.ty }).all(|fraction| (0.0..=1.0).contains(&fraction)) {
        return Err(out_of_range("the fraction of a percentile must be a number from 0 to 1"));
    }
    Ok(if let Type::Array(_) = given.ty { Type::array(ty) } else { ty })
}

impl State for Numbers {
    fn merge(&mut self, other: &Self) {
        self.values.extend_from_slice(&other.values);
    }
}

impl State for Weighted {
    fn merge(&mut self, other: &Self) {
        self.values.extend_from_slice(&other.values);
    }
}
