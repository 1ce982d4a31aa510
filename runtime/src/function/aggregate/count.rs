//! Counts, and the aggregates of booleans and bits.

use super::{Call, aggregates, integer_in};
use crate::{Value, function::NotNull, operator::State, saved};

saved!(
    pub struct Count {
        rows: i64,
    }
);

saved!(
    pub struct CountIf {
        rows: i64,
    }
);

saved!(
    pub struct Booleans {
        any_true: bool,
        any_false: bool,
    }
);

saved!(
    pub struct Bits {
        /// The bits that some value lacks. With `ones`, this is zero only if there was no value.
        zeros: i64,
        ones: i64,
        odd: i64,
    }
);

aggregates!(
    Count {
        #[inline]
        fn update(&mut self, _first: NotNull<Value>, _others: &[NotNull<Value>]) {
            self.rows += 1;
        }

        /// The number of rows in which no argument is null. `count(*)` counts all rows.
        #[sql("count(ANY, ANY...) -> BIGINT")]
        #[example("count(x) FROM VALUES 1, NULL, 3 AS t(x)", "2")]
        #[inline]
        pub fn count(&self, _: &Call) -> i64 {
            self.rows
        }
    }

    CountIf {
        #[inline]
        fn update(&mut self, condition: bool) {
            self.rows += i64::from(condition);
        }

        /// The number of rows for which the condition is true.
        #[sql("count_if(BOOLEAN) -> BIGINT")]
        #[example("count_if(x > 1) FROM VALUES 1, 2, 3 AS t(x)", "2")]
        #[inline]
        pub fn count_if(&self, _: &Call) -> i64 {
            self.rows
        }
    }

    Booleans {
        #[inline]
        fn update(&mut self, value: bool) {
            self.any_true |= value;
            self.any_false |= !value;
        }

        /// Whether all the values are true.
        #[sql("bool_and(BOOLEAN) -> BOOLEAN")]
        #[sql("every(BOOLEAN) -> BOOLEAN")]
        #[example("bool_and(x) FROM VALUES true, NULL, false AS t(x)", "false")]
        pub fn bool_and(&self, _: &Call) -> Option<bool> {
            (self.any_true || self.any_false).then_some(!self.any_false)
        }

        /// Whether any of the values is true.
        #[sql("bool_or(BOOLEAN) -> BOOLEAN")]
        #[sql("any(BOOLEAN) -> BOOLEAN")]
        #[sql("some(BOOLEAN) -> BOOLEAN")]
        #[example("bool_or(x) FROM VALUES true, NULL, false AS t(x)", "true")]
        pub fn bool_or(&self, _: &Call) -> Option<bool> {
            (self.any_true || self.any_false).then_some(self.any_true)
        }
    }

    Bits {
        #[inline]
        fn update(&mut self, value: impl Into<i64>) {
            let value = value.into();
            self.merge(&Bits { zeros: !value, ones: value, odd: value });
        }

        /// The bits that are set in all the values.
        #[sql("bit_and(INTEGRAL) -> ?")]
        #[typed(|arguments| Ok(arguments[0].ty))]
        #[example("bit_and(x) FROM VALUES 3, 5 AS t(x)", "1")]
        pub fn bit_and(&self, call: &Call) -> Value<'static> {
            self.result(!self.zeros, call)
        }

        /// The bits that are set in any of the values.
        #[sql("bit_or(INTEGRAL) -> ?")]
        #[typed(|arguments| Ok(arguments[0].ty))]
        #[example("bit_or(x) FROM VALUES 3, 5 AS t(x)", "7")]
        pub fn bit_or(&self, call: &Call) -> Value<'static> {
            self.result(self.ones, call)
        }

        /// The bits that are set in an odd number of the values.
        #[sql("bit_xor(INTEGRAL) -> ?")]
        #[typed(|arguments| Ok(arguments[0].ty))]
        #[example("bit_xor(x) FROM VALUES 3, 5 AS t(x)", "6")]
        pub fn bit_xor(&self, call: &Call) -> Value<'static> {
            self.result(self.odd, call)
        }
    }
);

impl Bits {
    fn result(&self, bits: i64, call: &Call) -> Value<'static> {
        if self.zeros | self.ones == 0 { Value::Null } else { integer_in(call.ty, bits) }
    }
}

impl State for Count {
    #[inline]
    fn merge(&mut self, other: &Self) {
        self.rows += other.rows;
    }
}

impl State for CountIf {
    #[inline]
    fn merge(&mut self, other: &Self) {
        self.rows += other.rows;
    }
}

impl State for Booleans {
    #[inline]
    fn merge(&mut self, other: &Self) {
        self.any_true |= other.any_true;
        self.any_false |= other.any_false;
    }
}

impl State for Bits {
    #[inline]
    fn merge(&mut self, other: &Self) {
        self.zeros |= other.zeros;
        self.ones |= other.ones;
        self.odd ^= other.odd;
    }
}
