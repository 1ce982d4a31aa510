//! The aggregates that pick the value of one row.

use std::cmp::Ordering::{self, Greater, Less};

use super::{Call, Keep, Position, aggregates};
use crate::{Value, function::NotNull, operator::State, saved};

saved!(
    pub struct Least<A> {
        value: A,
    }
);

saved!(
    pub struct Greatest<A> {
        value: A,
    }
);

saved!(
    pub struct LeastBy<A, B> {
        row: Ranked<A, B>,
    }
);

saved!(
    pub struct GreatestBy<A, B> {
        row: Ranked<A, B>,
    }
);

saved!(
    struct Ranked<A, B> {
        value: A,
        rank: B,
        at: Position,
    }
);

saved!(
    pub struct First<A> {
        value: A,
        at: Option<Position>,
    }
);

saved!(
    pub struct Last<A> {
        value: A,
        at: Option<Position>,
    }
);

saved!(
    /// Where a group was first seen. This is the state of each value that a `DISTINCT` call takes in order.
    pub struct Earliest {
        /// Inverted, so that the empty state is the latest.
        inverted: u64,
    }
);

aggregates!(
    Least<A> where A: Keep {
        #[inline(always)]
        fn update(&mut self, value: NotNull<Value>) {
            keep_if(&mut self.value, value, Less);
        }

        /// The least of the values.
        #[sql("min(ORDERED T) -> T")]
        #[example("min(x) FROM VALUES 2, NULL, 1 AS t(x)", "1")]
        #[inline]
        pub fn min<'a>(&'a self, call: &Call<'a>) -> Value<'a> {
            self.value.get(call.arena)
        }
    }

    Greatest<A> where A: Keep {
        #[inline(always)]
        fn update(&mut self, value: NotNull<Value>) {
            keep_if(&mut self.value, value, Greater);
        }

        /// The greatest of the values.
        #[sql("max(ORDERED T) -> T")]
        #[example("max(x) FROM VALUES 'b', NULL, 'a' AS t(x)", "b")]
        #[inline]
        pub fn max<'a>(&'a self, call: &Call<'a>) -> Value<'a> {
            self.value.get(call.arena)
        }
    }

    LeastBy<A, B> where A: Keep, B: Keep {
        #[inline]
        fn update(&mut self, value: Value, rank: NotNull<Value>, at: Position) {
            self.row.update(value, rank, at, Less);
        }

        /// The first argument, in the row where the second is least. Of several such rows, the last.
        #[sql("min_by(T, ORDERED U) -> T")]
        #[example("min_by(x, y) FROM VALUES ('a', 2), ('b', 1) AS t(x, y)", "b")]
        pub fn min_by<'a>(&'a self, call: &Call<'a>) -> Value<'a> {
            self.row.value.get(call.arena)
        }
    }

    GreatestBy<A, B> where A: Keep, B: Keep {
        #[inline]
        fn update(&mut self, value: Value, rank: NotNull<Value>, at: Position) {
            self.row.update(value, rank, at, Greater);
        }

        /// The first argument, in the row where the second is greatest. Of several such rows, the last.
        #[sql("max_by(T, ORDERED U) -> T")]
        #[example("max_by(x, y) FROM VALUES ('a', 2), ('b', 1) AS t(x, y)", "a")]
        pub fn max_by<'a>(&'a self, call: &Call<'a>) -> Value<'a> {
            self.row.value.get(call.arena)
        }
    }

    First<A> where A: Keep {
        #[inline]
        fn update(&mut self, value: Value, ignore_nulls: bool, at: Position) {
            if self.at.is_none_or(|first| at < first) && !(ignore_nulls && value.is_null()) {
                self.value.set(value);
                self.at = Some(at);
            }
        }

        /// The first value in the input's order. With `true` or `IGNORE NULLS`, the first that is not null.
        #[sql("first(T, CONST STRICT BOOLEAN = false) -> T")]
        #[sql("first_value(T, CONST STRICT BOOLEAN = false) -> T")]
        #[sql("any_value(T, CONST STRICT BOOLEAN = false) -> T")]
        #[example("first(x) IGNORE NULLS FROM VALUES NULL, 2, 3 AS t(x)", "2")]
        pub fn first<'a>(&'a self, call: &Call<'a>) -> Value<'a> {
            self.value.get(call.arena)
        }
    }

    Last<A> where A: Keep {
        #[inline]
        fn update(&mut self, value: Value, ignore_nulls: bool, at: Position) {
            if self.at < Some(at) && !(ignore_nulls && value.is_null()) {
                self.value.set(value);
                self.at = Some(at);
            }
        }

        /// The last value in the input's order. With `true` or `IGNORE NULLS`, the last that is not null.
        #[sql("last(T, CONST STRICT BOOLEAN = false) -> T")]
        #[sql("last_value(T, CONST STRICT BOOLEAN = false) -> T")]
        #[example("last(x, true) FROM VALUES 1, 2, NULL AS t(x)", "2")]
        pub fn last<'a>(&'a self, call: &Call<'a>) -> Value<'a> {
            self.value.get(call.arena)
        }
    }
);

#[inline(always)]
fn keep_if(kept: &mut impl Keep, value: Value, wins: Ordering) {
    if kept.is_null() || kept.compare(value) == wins {
        kept.set(value);
    }
}

impl<A: Keep, B: Keep> Ranked<A, B> {
    #[inline]
    fn update(&mut self, value: Value, rank: Value, at: Position, wins: Ordering) {
        let against = if self.rank.is_null() { wins } else { self.rank.compare(rank) };
        if against == wins || against.is_eq() && at > self.at {
            self.value.set(value);
            self.rank.set(rank);
            self.at = at;
        }
    }

    fn merge(&mut self, other: &Self, wins: Ordering) {
        if !other.rank.is_null() {
            other.rank.with(|rank| other.value.with(|value| self.update(value, rank, other.at, wins)));
        }
    }
}

impl Earliest {
    #[inline]
    pub fn update(&mut self, at: Position) {
        self.merge(&Earliest { inverted: !at });
    }

    #[inline]
    pub fn position(&self) -> Position {
        !self.inverted
    }
}

impl State for Earliest {
    #[inline]
    fn merge(&mut self, other: &Self) {
        self.inverted = self.inverted.max(other.inverted);
    }
}

impl<A: Keep> State for Least<A> {
    #[inline]
    fn merge(&mut self, other: &Self) {
        if !other.value.is_null() {
            other.value.with(|value| self.update(value));
        }
    }
}

impl<A: Keep> State for Greatest<A> {
    #[inline]
    fn merge(&mut self, other: &Self) {
        if !other.value.is_null() {
            other.value.with(|value| self.update(value));
        }
    }
}

impl<A: Keep, B: Keep> State for LeastBy<A, B> {
    fn merge(&mut self, other: &Self) {
        self.row.merge(&other.row, Less);
    }
}

impl<A: Keep, B: Keep> State for GreatestBy<A, B> {
    fn merge(&mut self, other: &Self) {
        self.row.merge(&other.row, Greater);
    }
}

impl<A: Keep> State for First<A> {
    fn merge(&mut self, other: &Self) {
        if other.at.is_some() && (self.at.is_none() || other.at < self.at) {
            self.value.copy(&other.value);
            self.at = other.at;
        }
    }
}

impl<A: Keep> State for Last<A> {
    fn merge(&mut self, other: &Self) {
        if other.at > self.at {
            self.value.copy(&other.value);
            self.at = other.at;
        }
    }
}
