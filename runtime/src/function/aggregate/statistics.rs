//! Variance, correlation and their kin. States hold sums of powers of the distance from the mean so far, which stay
//! exact where sums of plain powers would cancel.

use super::{Call, aggregates, to_double};
use crate::{Typed, function::NotNull, operator::State, saved};

saved!(
    #[derive(Clone, Copy)]
    pub struct Spread {
        count: f64,
        mean: f64,
        squares: f64,
    }
);

saved!(
    #[derive(Clone, Copy)]
    pub struct Shape {
        spread: Spread,
        cubes: f64,
        fourths: f64,
    }
);

saved!(
    #[derive(Clone, Copy)]
    pub struct Pairs {
        y: Spread,
        x: Spread,
        products: f64,
    }
);

aggregates!(
    Spread {
        #[inline]
        fn update(&mut self, value: f64) {
            self.count += 1.0;
            let distance = value - self.mean;
            let step = distance / self.count;
            self.mean += step;
            self.squares += distance * (distance - step);
        }

        /// The variance of the values, taken as a sample. Null for fewer than two.
        #[sql("var_samp(DOUBLE) -> DOUBLE")]
        #[sql("variance(DOUBLE) -> DOUBLE")]
        #[example("var_samp(x) FROM VALUES 1, 2, 3 AS t(x)", "1.0")]
        pub fn var_samp(&self, _: &Call) -> Option<f64> {
            (self.count > 1.0).then(|| self.squares / (self.count - 1.0))
        }

        /// The variance of the values, taken as a whole population.
        #[sql("var_pop(DOUBLE) -> DOUBLE")]
        #[example("var_pop(x) FROM VALUES 1, 3 AS t(x)", "1.0")]
        pub fn var_pop(&self, _: &Call) -> Option<f64> {
            (self.count > 0.0).then(|| self.squares / self.count)
        }

        /// The standard deviation of the values, taken as a sample. Null for fewer than two.
        #[sql("stddev_samp(DOUBLE) -> DOUBLE")]
        #[sql("stddev(DOUBLE) -> DOUBLE")]
        #[sql("std(DOUBLE) -> DOUBLE")]
        #[example("stddev(x) FROM VALUES 1, 3, 5 AS t(x)", "2.0")]
        pub fn stddev_samp(&self, call: &Call) -> Option<f64> {
            self.var_samp(call).map(f64::sqrt)
        }

        /// The standard deviation of the values, taken as a whole population.
        #[sql("stddev_pop(DOUBLE) -> DOUBLE")]
        #[example("stddev_pop(x) FROM VALUES 1, 5 AS t(x)", "2.0")]
        pub fn stddev_pop(&self, call: &Call) -> Option<f64> {
            self.var_pop(call).map(f64::sqrt)
        }
    }

    Shape {
        #[inline]
        fn update(&mut self, value: f64) {
            let distance = value - self.spread.mean;
            self.spread.update(value);
            let (step, squares) = (distance / self.spread.count, self.spread.squares);
            let (distance2, step2) = (distance * distance, step * step);
            self.cubes = self.cubes - 3.0 * step * squares + distance * (distance2 - step2);
            self.fourths = self.fourths - 4.0 * step * self.cubes - 6.0 * step2 * squares
                + distance * (distance * distance2 - step * step2);
        }

        /// How far the values lean to one side of their mean. Null if they are all equal.
        #[sql("skewness(DOUBLE) -> DOUBLE")]
        #[example("skewness(x) FROM VALUES 1, 2, 3 AS t(x)", "0.0")]
        pub fn skewness(&self, _: &Call) -> Option<f64> {
            let Spread { count, squares, .. } = self.spread;
            (squares != 0.0).then(|| count.sqrt() * self.cubes / (squares * squares * squares).sqrt())
        }

        /// How heavy the tails of the values are, beyond a normal distribution's. Null if they are all equal.
        #[sql("kurtosis(DOUBLE) -> DOUBLE")]
        #[example("kurtosis(x) FROM VALUES 1, 2, 3 AS t(x)", "-1.5")]
        pub fn kurtosis(&self, _: &Call) -> Option<f64> {
            let Spread { count, squares, .. } = self.spread;
            (squares != 0.0).then(|| count * self.fourths / (squares * squares) - 3.0)
        }
    }

    Pairs {
        #[inline(always)]
        fn update(&mut self, y: NotNull<Typed>, x: NotNull<Typed>) {
            self.add(to_double(y), to_double(x));
        }

        /// Pearson's correlation of the pairs. Null if either side does not vary.
        #[sql("corr(NUMERIC, NUMERIC) -> DOUBLE")]
        #[example("corr(y, x) FROM VALUES (1, 6), (2, 4), (3, 2) AS t(y, x)", "-1.0")]
        pub fn corr(&self, _: &Call) -> Option<f64> {
            let spread = (self.y.squares * self.x.squares).sqrt();
            (spread != 0.0).then(|| self.products / spread)
        }

        /// The covariance of the pairs, taken as a sample.
        #[sql("covar_samp(NUMERIC, NUMERIC) -> DOUBLE")]
        #[example("covar_samp(y, x) FROM VALUES (1, 1), (3, 5) AS t(y, x)", "4.0")]
        pub fn covar_samp(&self, _: &Call) -> Option<f64> {
            (self.x.count > 1.0).then(|| self.products / (self.x.count - 1.0))
        }

        /// The covariance of the pairs, taken as a whole population.
        #[sql("covar_pop(NUMERIC, NUMERIC) -> DOUBLE")]
        #[example("covar_pop(y, x) FROM VALUES (1, 1), (3, 5) AS t(y, x)", "2.0")]
        pub fn covar_pop(&self, _: &Call) -> Option<f64> {
            self.if_any(self.products / self.x.count)
        }

        /// The number of pairs `(y, x)` in which neither is null. Each `regr_` function takes only those.
        #[sql("regr_count(NUMERIC, NUMERIC) -> BIGINT")]
        #[example("regr_count(y, x) FROM VALUES (1, 2), (2, NULL) AS t(y, x)", "1")]
        pub fn regr_count(&self, _: &Call) -> i64 {
            self.x.count as i64
        }

        /// The mean of `x` in the pairs `(y, x)`.
        #[sql("regr_avgx(NUMERIC, NUMERIC) -> DOUBLE")]
        #[example("regr_avgx(y, x) FROM VALUES (1, 1), (3, 5) AS t(y, x)", "3.0")]
        pub fn regr_avgx(&self, _: &Call) -> Option<f64> {
            self.if_any(self.x.mean)
        }

        /// The mean of `y` in the pairs `(y, x)`.
        #[sql("regr_avgy(NUMERIC, NUMERIC) -> DOUBLE")]
        #[example("regr_avgy(y, x) FROM VALUES (1, 1), (3, 5) AS t(y, x)", "2.0")]
        pub fn regr_avgy(&self, _: &Call) -> Option<f64> {
            self.if_any(self.y.mean)
        }

        /// The sum of the squared distances of `x` from its mean, in the pairs `(y, x)`.
        #[sql("regr_sxx(NUMERIC, NUMERIC) -> DOUBLE")]
        #[example("regr_sxx(y, x) FROM VALUES (1, 1), (3, 5) AS t(y, x)", "8.0")]
        pub fn regr_sxx(&self, _: &Call) -> Option<f64> {
            self.if_any(self.x.squares)
        }

        /// The sum of the squared distances of `y` from its mean, in the pairs `(y, x)`.
        #[sql("regr_syy(NUMERIC, NUMERIC) -> DOUBLE")]
        #[example("regr_syy(y, x) FROM VALUES (1, 1), (3, 5) AS t(y, x)", "2.0")]
        pub fn regr_syy(&self, _: &Call) -> Option<f64> {
            self.if_any(self.y.squares)
        }

        /// The sum of the products of the distances of `y` and `x` from their means.
        #[sql("regr_sxy(NUMERIC, NUMERIC) -> DOUBLE")]
        #[example("regr_sxy(y, x) FROM VALUES (1, 1), (3, 5) AS t(y, x)", "4.0")]
        pub fn regr_sxy(&self, _: &Call) -> Option<f64> {
            self.if_any(self.products)
        }

        /// The slope of the least-squares line through the pairs `(y, x)`. Null if `x` does not vary.
        #[sql("regr_slope(NUMERIC, NUMERIC) -> DOUBLE")]
        #[example("regr_slope(y, x) FROM VALUES (1, 1), (3, 5) AS t(y, x)", "0.5")]
        pub fn regr_slope(&self, _: &Call) -> Option<f64> {
            (self.x.squares != 0.0).then(|| self.products / self.x.squares)
        }

        /// Where the least-squares line through the pairs `(y, x)` meets `x = 0`. Null if `x` does not vary.
        #[sql("regr_intercept(NUMERIC, NUMERIC) -> DOUBLE")]
        #[example("regr_intercept(y, x) FROM VALUES (1, 1), (3, 5) AS t(y, x)", "0.5")]
        pub fn regr_intercept(&self, call: &Call) -> Option<f64> {
            self.regr_slope(call).map(|slope| self.y.mean - slope * self.x.mean)
        }

        /// The share of the variance of `y` that the least-squares line explains. Null if `x` does not vary.
        #[sql("regr_r2(NUMERIC, NUMERIC) -> DOUBLE")]
        #[example("regr_r2(y, x) FROM VALUES (1, 1), (3, 5) AS t(y, x)", "1.0")]
        pub fn regr_r2(&self, call: &Call) -> Option<f64> {
            (self.x.squares != 0.0).then(|| self.corr(call).map_or(1.0, |correlation| correlation * correlation))
        }
    }
);

impl Pairs {
    #[inline]
    fn add(&mut self, y: f64, x: f64) {
        let distance = y - self.y.mean;
        self.y.update(y);
        self.x.update(x);
        self.products += distance * (x - self.x.mean);
    }

    fn if_any(&self, result: f64) -> Option<f64> {
        (self.x.count > 0.0).then_some(result)
    }
}

/// Merges two states by `combine` only if both have seen rows, so that an empty one changes no digit.
fn merge_unless_empty<S: Copy>(state: &mut S, other: &S, counts: [f64; 2], combine: impl FnOnce(&mut S)) {
    match counts {
        [_, 0.0] => {}
        [0.0, _] => *state = *other,
        _ => combine(state),
    }
}

impl State for Spread {
    fn merge(&mut self, other: &Self) {
        merge_unless_empty(self, other, [self.count, other.count], |this| {
            let distance = other.mean - this.mean;
            let step = distance / (this.count + other.count);
            this.squares += other.squares + distance * step * this.count * other.count;
            this.mean += step * other.count;
            this.count += other.count;
        });
    }
}

impl State for Shape {
    fn merge(&mut self, other: &Self) {
        let (left, right) = (self.spread, other.spread);
        let (m, n) = (left.count, right.count);
        merge_unless_empty(self, other, [m, n], |this| {
            let distance = right.mean - left.mean;
            let step = distance / (m + n);
            this.fourths += other.fourths
                + step.powi(3) * distance * m * n * (m * m - m * n + n * n)
                + 6.0 * step * step * (m * m * right.squares + n * n * left.squares)
                + 4.0 * step * (m * other.cubes - n * this.cubes);
            this.cubes += other.cubes
                + step * step * distance * m * n * (m - n)
                + 3.0 * step * (m * right.squares - n * left.squares);
            this.spread.merge(&right);
        });
    }
}

impl State for Pairs {
    fn merge(&mut self, other: &Self) {
        let (m, n) = (self.x.count, other.x.count);
        merge_unless_empty(self, other, [m, n], |this| {
            this.products +=
                other.products + (other.y.mean - this.y.mean) * (other.x.mean - this.x.mean) / (m + n) * m * n;
            this.y.merge(&other.y);
            this.x.merge(&other.x);
        });
    }
}
