//! The start of the unit, or of the bucket, that a time is in.

use super::{named, shift::add_interval, zone_for};
use crate::{
    Error, Interval, Result, Type, Value,
    datetime::{self, Date, MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND, Zone, overflow},
    function::{Argument, NotNull, Prepare, functions},
};

/// What a time is cut down to.
#[derive(Clone, Copy)]
pub enum Level {
    Months(u32),
    Week,
    Micros(i64),
    /// Spark gives null for this.
    Unknown,
}

impl Prepare for Level {
    fn prepare(name: &str) -> Result<Level> {
        const LEVELS: &[(&str, Level)] = &[
            ("YEAR YYYY YY", Level::Months(12)),
            ("QUARTER", Level::Months(3)),
            ("MONTH MM MON", Level::Months(1)),
            ("WEEK", Level::Week),
            ("DAY DD", Level::Micros(MICROS_PER_DAY)),
            ("HOUR", Level::Micros(MICROS_PER_HOUR)),
            ("MINUTE", Level::Micros(MICROS_PER_MINUTE)),
            ("SECOND", Level::Micros(MICROS_PER_SECOND)),
            ("MILLISECOND", Level::Micros(1000)),
            ("MICROSECOND", Level::Micros(1)),
        ];
        Ok(named(LEVELS, name).unwrap_or(Level::Unknown))
    }
}

fn bucket_type(arguments: &[Argument]) -> Result<Type> {
    match arguments[0].constant.and_then(Value::integer) {
        Some(..=0) => Err(Error::new("DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE", "a bucket's size must be positive")),
        _ => Ok(arguments[1].ty),
    }
}

/// The last time at or before `instant` that is a whole number of `size`s from `origin`.
fn bucket(size: Value, instant: i64, origin: i64, zone: &Zone) -> Option<i64> {
    let (wall, first_wall) = (zone.wall(instant), zone.wall(origin));
    let months = |wall| Date::of(datetime::days_of(wall)).months();
    let (step, guess) = match size {
        Value::I32(size) => {
            (Interval { months: size, days: 0, micros: 0 }, (months(wall) - months(first_wall)) / i64::from(size))
        }
        _ => (super::interval::as_interval(size), wall.checked_sub(first_wall)? / size.integer()?),
    };
    if step.months == 0 && step.days == 0 {
        return instant.checked_sub(instant.checked_sub(origin)?.rem_euclid(step.micros));
    }
    let start = |count: i64| {
        let [months, days] = [step.months, step.days].map(|part| i64::from(part) * count);
        add_interval(origin, months, days, step.micros.checked_mul(count)?, zone)
    };
    (guess - 2..=guess + 1).rev().filter_map(start).find(|&start| start <= instant)
}

functions!(
    /// The first day of the `YEAR`, `QUARTER`, `MONTH` or `WEEK` that a date is in. It is null for any other unit.
    #[sql("trunc(DATE, STRING) -> DATE")]
    #[example("trunc('2024-02-29', 'month')", "2024-02-01")]
    #[inline]
    pub fn trunc(date: i32, level: &crate::function::datetime::truncate::Level) -> Option<i32> {
        match *level {
            Level::Months(months) => {
                let Date { year, month, .. } = Date::of(date);
                Date { year, month: month - (month - 1) % months, day: 1 }.days()
            }
            Level::Week => date.checked_sub_unsigned(datetime::weekday(date)),
            Level::Micros(_) | Level::Unknown => None,
        }
    }

    /// The start of the unit that a timestamp is in, from `YEAR` down to `MICROSECOND`. It is null for an unknown unit.
    #[sql("date_trunc(STRING, TIMESTAMP) -> TIMESTAMP")]
    #[example("date_trunc('hour', '2024-02-29 13:05:09')", "2024-02-29 13:00:00")]
    #[inline]
    pub fn date_trunc(level: &crate::function::datetime::truncate::Level, instant: i64, zone: &Zone) -> Option<i64> {
        let wall = zone.wall(instant);
        match *level {
            Level::Micros(size) => zone.instant_near(wall.checked_sub(wall.rem_euclid(size))?, instant),
            _ => zone.start_of_day(trunc(datetime::days_of(wall), level)?),
        }
    }

    /// The start of the bucket that a timestamp is in. Buckets of the given size start at the beginning of 1970.
    #[sql("time_bucket(CONST DAY_TIME, TIMESTAMP) -> ?")]
    #[sql("time_bucket(CONST YEAR_MONTH, TIMESTAMP) -> ?")]
    #[sql("time_bucket(CONST DAY_TIME, STRICT TIMESTAMP_NTZ) -> ?")]
    #[sql("time_bucket(CONST YEAR_MONTH, STRICT TIMESTAMP_NTZ) -> ?")]
    #[typed(bucket_type)]
    #[example("time_bucket(INTERVAL 15 MINUTES, TIMESTAMP '2024-02-29 13:20:09')", "2024-02-29 13:15:00")]
    pub fn time_bucket(size: NotNull<Value>, instant: i64, ty: Type, zone: &Zone) -> Result<i64> {
        let origin = zone_for(ty, zone).start_of_day(0).ok_or_else(overflow)?;
        time_bucket_from(size, instant, origin, ty, zone)
    }

    /// The same, for buckets of which one starts at a given time.
    #[sql("time_bucket(CONST DAY_TIME, TIMESTAMP, TIMESTAMP) -> ?")]
    #[sql("time_bucket(CONST YEAR_MONTH, TIMESTAMP, TIMESTAMP) -> ?")]
    #[sql("time_bucket(CONST DAY_TIME, STRICT TIMESTAMP_NTZ, STRICT TIMESTAMP_NTZ) -> ?")]
    #[sql("time_bucket(CONST YEAR_MONTH, STRICT TIMESTAMP_NTZ, STRICT TIMESTAMP_NTZ) -> ?")]
    #[typed(bucket_type)]
    #[example("time_bucket(INTERVAL 1 YEAR, TIMESTAMP '2024-02-29', TIMESTAMP '2000-04-01')", "2023-04-01 00:00:00")]
    pub fn time_bucket_from(size: NotNull<Value>, instant: i64, origin: i64, ty: Type, zone: &Zone) -> Result<i64> {
        bucket(size, instant, origin, zone_for(ty, zone)).ok_or_else(overflow)
    }
);
