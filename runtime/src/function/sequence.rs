//! `sequence`, of integers, dates and timestamps.

use super::{
    NotNull,
    array::reserve,
    datetime::{interval::as_interval, shift::add_interval},
    functions,
};
use crate::{
    Arena, Error, Interval, List, Result, Type, Typed, Value,
    datetime::{self, MICROS_PER_DAY, Zone},
};

#[cold]
fn never_arrives() -> Error {
    Error::new(
        "INVALID_PARAMETER_VALUE.SEQUENCE_STEP",
        "the step of `sequence` does not lead from its start to its end",
    )
}

/// How many steps fit between `start` and `end`.
fn steps(start: i64, end: i64, step: i128) -> Result<u128> {
    let distance = i128::from(end) - i128::from(start);
    match distance {
        0 => Ok(0),
        _ if distance.signum() == step.signum() => Ok((distance / step) as u128),
        _ => Err(never_arrives()),
    }
}

/// `start`, moved by `step` `count` times at once, so that a short month does not shift the later ones.
fn moved(start: i64, step: Interval, count: i64, zone: &Zone) -> Option<i64> {
    let [months, days] = [step.months, step.days].map(|part| i64::from(part) * count);
    add_interval(start, months, days, step.micros.checked_mul(count)?, zone)
}

fn moments<'a>(start: Typed, end: Value, step: Interval, zone: &Zone, arena: &'a Arena) -> Result<List<'a>> {
    let (dates, zone) = (start.ty == Type::Date, if start.ty == Type::Timestamp { zone } else { Zone::UTC });
    let instant = |value: Value| {
        let count = value.integer().unwrap_or(0);
        count.checked_mul(if dates { MICROS_PER_DAY } else { 1 }).ok_or_else(datetime::overflow)
    };
    let (start, end) = (instant(start.value)?, instant(end)?);
    if dates && step.months == 0 && step.days == 0 {
        return Err(Error::new("INVALID_PARAMETER_VALUE.SEQUENCE_STEP", "a sequence of dates steps by a day at least"));
    }
    // With the shortest month, this many steps are enough.
    let least = (i128::from(step.months) * 28 + i128::from(step.days)) * i128::from(MICROS_PER_DAY);
    let most = steps(start, end, least + i128::from(step.micros))? + u128::from(start != end);
    let mut list = reserve(most + 1, "sequence", arena)?;
    let within =
        |instant: &i64| if start <= end { (start..=end).contains(instant) } else { (end..=start).contains(instant) };
    let instants = (0..=most as i64).map_while(|count| moved(start, step, count, zone).filter(within));
    list.extend(
        instants.map(|instant| if dates { Value::I32(datetime::days_of(instant)) } else { Value::I64(instant) }),
    );
    Ok(list.into_bump_slice())
}

functions!(
    /// The values from a start to an end, both included, by steps of one or of one day, up or down.
    #[sql("sequence(STRICT INT, STRICT INT) -> ARRAY<INT>")]
    #[sql("sequence(STRICT TINYINT, STRICT TINYINT) -> ARRAY<TINYINT>")]
    #[sql("sequence(STRICT SMALLINT, STRICT SMALLINT) -> ARRAY<SMALLINT>")]
    #[sql("sequence(STRICT BIGINT, STRICT BIGINT) -> ARRAY<BIGINT>")]
    #[sql("sequence(STRICT DATE, STRICT DATE) -> ARRAY<DATE>")]
    #[sql("sequence(STRICT TIMESTAMP, STRICT TIMESTAMP) -> ARRAY<TIMESTAMP>")]
    #[sql("sequence(STRICT TIMESTAMP_NTZ, STRICT TIMESTAMP_NTZ) -> ARRAY<TIMESTAMP_NTZ>")]
    pub fn sequence<'a>(start: NotNull<Typed>, end: NotNull<Value>, zone: &Zone, arena: &'a Arena) -> Result<List<'a>> {
        let step = if start.value <= end { 1 } else { -1 };
        if start.ty.is_integer() {
            integers(start, end, Value::I32(step), arena)
        } else {
            moments(start, end, Interval { months: 0, days: step, micros: 0 }, zone, arena)
        }
    }

    /// The integers from a start to an end, by a step.
    #[sql("sequence(STRICT INT, STRICT INT, STRICT INT) -> ARRAY<INT>")]
    #[sql("sequence(STRICT TINYINT, STRICT TINYINT, STRICT TINYINT) -> ARRAY<TINYINT>")]
    #[sql("sequence(STRICT SMALLINT, STRICT SMALLINT, STRICT SMALLINT) -> ARRAY<SMALLINT>")]
    #[sql("sequence(STRICT BIGINT, STRICT BIGINT, STRICT BIGINT) -> ARRAY<BIGINT>")]
    pub fn integers<'a>(
        start: NotNull<Typed>,
        end: NotNull<Value>,
        step: NotNull<Value>,
        arena: &'a Arena,
    ) -> Result<List<'a>> {
        let [first, last, step] = [start.value, end, step].map(|value| value.integer().unwrap_or(0));
        let count = steps(first, last, step.into())? + 1;
        let mut list = reserve(count, "sequence", arena)?;
        let values = (0..count as i64).map(|at| first.wrapping_add(at.wrapping_mul(step)));
        list.extend(values.filter_map(|value| Value::from_integer(value, start.ty)));
        Ok(list.into_bump_slice())
    }

    /// The dates or timestamps from a start to an end, by an interval.
    #[sql("sequence(STRICT DATE, STRICT DATE, YEAR_MONTH) -> ARRAY<DATE>")]
    #[sql("sequence(STRICT DATE, STRICT DATE, DAY_TIME) -> ARRAY<DATE>")]
    #[sql("sequence(STRICT DATE, STRICT DATE, INTERVAL) -> ARRAY<DATE>")]
    #[sql("sequence(STRICT TIMESTAMP, STRICT TIMESTAMP, YEAR_MONTH) -> ARRAY<TIMESTAMP>")]
    #[sql("sequence(STRICT TIMESTAMP, STRICT TIMESTAMP, DAY_TIME) -> ARRAY<TIMESTAMP>")]
    #[sql("sequence(STRICT TIMESTAMP, STRICT TIMESTAMP, INTERVAL) -> ARRAY<TIMESTAMP>")]
    #[sql("sequence(STRICT TIMESTAMP_NTZ, STRICT TIMESTAMP_NTZ, YEAR_MONTH) -> ARRAY<TIMESTAMP_NTZ>")]
    #[sql("sequence(STRICT TIMESTAMP_NTZ, STRICT TIMESTAMP_NTZ, DAY_TIME) -> ARRAY<TIMESTAMP_NTZ>")]
    #[sql("sequence(STRICT TIMESTAMP_NTZ, STRICT TIMESTAMP_NTZ, INTERVAL) -> ARRAY<TIMESTAMP_NTZ>")]
    pub fn by_interval<'a>(
        start: NotNull<Typed>,
        end: NotNull<Value>,
        step: NotNull<Value>,
        zone: &Zone,
        arena: &'a Arena,
    ) -> Result<List<'a>> {
        moments(start, end, as_interval(step), zone, arena)
    }
);
