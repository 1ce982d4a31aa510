//! Moving dates and times, and measuring between them.

use super::{named, zone_for};
use crate::{
    Error, Result, Type, cast,
    datetime::{
        self, Date, MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND, WEEKDAY_NAMES, Zone,
        days_of, overflow,
    },
    error::quoted,
    function::{Prepare, functions},
};

/// A unit of `timestampadd` and `timestampdiff`.
#[derive(Clone, Copy)]
pub enum Step {
    Months(i64),
    Days(i64),
    Micros(i64),
}

impl Prepare for Step {
    fn prepare(name: &str) -> Result<Step> {
        const STEPS: &[(&str, Step)] = &[
            ("YEAR", Step::Months(12)),
            ("QUARTER", Step::Months(3)),
            ("MONTH", Step::Months(1)),
            ("WEEK", Step::Days(7)),
            ("DAY DAYOFYEAR", Step::Days(1)),
            ("HOUR", Step::Micros(MICROS_PER_HOUR)),
            ("MINUTE", Step::Micros(MICROS_PER_MINUTE)),
            ("SECOND", Step::Micros(MICROS_PER_SECOND)),
            ("MILLISECOND", Step::Micros(1000)),
            ("MICROSECOND", Step::Micros(1)),
        ];
        let unknown = || Error::new("INVALID_PARAMETER_VALUE.DATETIME_UNIT", format!("{} is not a unit", quoted(name)));
        named(STEPS, name).ok_or_else(unknown)
    }
}

/// Moves by months and days on the zone's calendar, and then by time that has passed.
#[inline]
pub(crate) fn add_interval(instant: i64, months: i64, days: i64, micros: i64, zone: &Zone) -> Option<i64> {
    if months == 0 && days == 0 {
        return instant.checked_add(micros);
    }
    let wall = zone.wall(instant);
    let day = if months == 0 { days_of(wall) } else { datetime::add_months(days_of(wall), months)? };
    let day = i64::from(day).checked_add(days)?.try_into().ok()?;
    zone.instant_near(datetime::wall_time(day, wall.rem_euclid(MICROS_PER_DAY))?, instant)?.checked_add(micros)
}

/// Spark's error where Java's exact arithmetic fails.
#[cold]
pub(super) fn out_of_range() -> Error {
    Error::new("ARITHMETIC_OVERFLOW", "the date or time is out of range")
}

fn days_in(text: &str) -> Result<i32> {
    cast::text_to_integer(text).ok_or_else(|| {
        Error::new("SECOND_FUNCTION_ARGUMENT_NOT_INTEGER", format!("{} is not a number of days", quoted(text)))
    })
}

fn whole_months(from: i64, to: i64) -> i64 {
    let [from, to] = [from, to].map(|wall| {
        let date = Date::of(days_of(wall));
        (date.months(), date.day, wall.rem_euclid(MICROS_PER_DAY))
    });
    let (months, rest) = (to.0 - from.0, (to.1, to.2).cmp(&(from.1, from.2)) as i64);
    if months.signum() == -rest { months + rest } else { months }
}

functions!(
    /// A date, some days later.
    #[sql("date_add(DATE, STRICT INT) -> DATE")]
    #[sql("dateadd(DATE, STRICT INT) -> DATE")]
    #[sql("+(STRICT DATE, STRICT INT) -> DATE")]
    #[example("date_add('2024-02-28', 2)", "2024-03-01")]
    #[inline]
    pub fn date_add(date: i32, days: i32) -> Result<i32> {
        date.checked_add(days).ok_or_else(out_of_range)
    }

    /// A date, some days earlier.
    #[sql("date_sub(DATE, STRICT INT) -> DATE")]
    #[sql("-(STRICT DATE, STRICT INT) -> DATE")]
    #[example("date_sub('2024-03-01', 1)", "2024-02-29")]
    #[inline]
    pub fn date_sub(date: i32, days: i32) -> Result<i32> {
        date.checked_sub(days).ok_or_else(out_of_range)
    }

    #[sql("date_add(DATE, CONST STRICT STRING) -> DATE")]
    #[sql("dateadd(DATE, CONST STRICT STRING) -> DATE")]
    pub fn date_add_text(date: i32, days: &str) -> Result<i32> {
        date_add(date, days_in(days)?)
    }

    #[sql("date_sub(DATE, CONST STRICT STRING) -> DATE")]
    pub fn date_sub_text(date: i32, days: &str) -> Result<i32> {
        date_sub(date, days_in(days)?)
    }

    /// The days from the second date to the first.
    #[sql("datediff(DATE, DATE) -> INT")]
    #[sql("date_diff(DATE, DATE) -> INT")]
    #[example("datediff('2024-03-01', '2024-02-01')", "29")]
    #[inline]
    pub fn datediff(end: i32, start: i32) -> i32 {
        end.wrapping_sub(start)
    }

    /// The same day some months later, or the last of that month.
    #[sql("add_months(DATE, INT) -> DATE")]
    #[sql("+(STRICT DATE, YEAR_MONTH) -> DATE")]
    #[example("add_months('2024-01-31', 1)", "2024-02-29")]
    #[inline]
    pub fn add_months(date: i32, months: i32) -> Result<i32> {
        datetime::add_months(date, months.into()).ok_or_else(out_of_range)
    }

    /// The last day of a date's month.
    #[sql("last_day(DATE) -> DATE")]
    #[example("last_day('2024-02-10')", "2024-02-29")]
    pub fn last_day(date: i32) -> i32 {
        let Date { year, month, day } = Date::of(date);
        date.wrapping_add_unsigned(datetime::days_in_month(year, month) - day)
    }

    /// The first later date that is on a day of the week, named in full or by two or three letters.
    #[sql("next_day(DATE, STRING) -> DATE")]
    #[example("next_day('2024-02-29', 'Mon')", "2024-03-04")]
    pub fn next_day(date: i32, weekday: &str) -> Result<i32> {
        let is_it = |name: &&str| [&name[..2], &name[..3], name].iter().any(|name| name.eq_ignore_ascii_case(weekday));
        let Some(wanted) = WEEKDAY_NAMES.iter().position(is_it) else {
            return Err(Error::new("ILLEGAL_DAY_OF_WEEK", format!("{} is not a day of the week", quoted(weekday))));
        };
        Ok(date.wrapping_add_unsigned((wanted as u32 + 6 - datetime::weekday(date)) % 7 + 1))
    }

    /// The months from the second timestamp to the first. Part of a month counts in 31 days, to 8 places
    /// unless told not to round.
    #[sql("months_between(TIMESTAMP, TIMESTAMP, BOOLEAN = true) -> DOUBLE")]
    #[example("months_between('2024-03-31', '2024-02-29')", "1.0")]
    pub fn months_between(end: i64, start: i64, rounded: bool, zone: &Zone) -> f64 {
        let [(end, end_seconds), (start, start_seconds)] = [end, start].map(|instant| {
            let date = zone.date(instant);
            let seconds = zone.start_of_day(date).map_or(0, |midnight| (instant - midnight) / MICROS_PER_SECOND);
            (Date::of(date), i64::from(Date::of(date).day) * 86_400 + seconds)
        });
        let whole = (end.months() - start.months()) as f64;
        if end.day == start.day || end.is_last_of_month() && start.is_last_of_month() {
            return whole;
        }
        let months = whole + (end_seconds - start_seconds) as f64 / (31.0 * 86_400.0);
        if rounded { (months * 1e8 + 0.5).floor() / 1e8 } else { months }
    }

    /// A timestamp, moved by a number of some unit from `YEAR` down to `MICROSECOND`.
    #[sql("timestampadd(CONST STRING, BIGINT, TIMESTAMP) -> TIMESTAMP")]
    #[sql("timestampadd(CONST STRING, BIGINT, STRICT TIMESTAMP_NTZ) -> TIMESTAMP_NTZ")]
    #[example("timestampadd(MINUTE, -90, TIMESTAMP '2024-03-01')", "2024-02-29 22:30:00")]
    #[inline]
    pub fn timestampadd(
        step: &crate::function::datetime::shift::Step,
        count: i64,
        instant: i64,
        ty: Type,
        zone: &Zone,
    ) -> Result<i64> {
        let zone = zone_for(ty, zone);
        let moved = || match *step {
            Step::Months(months) => add_interval(instant, count.checked_mul(months)?, 0, 0, zone),
            Step::Days(days) => add_interval(instant, 0, count.checked_mul(days)?, 0, zone),
            Step::Micros(micros) => instant.checked_add(count.checked_mul(micros)?),
        };
        moved().ok_or_else(overflow)
    }

    /// The whole units from one timestamp to another, by the clock.
    #[sql("timestampdiff(CONST STRING, TIMESTAMP, TIMESTAMP) -> BIGINT")]
    #[example("timestampdiff(HOUR, TIMESTAMP '2024-02-29 22:30:00', TIMESTAMP '2024-03-01')", "1")]
    #[inline]
    pub fn timestampdiff(
        step: &crate::function::datetime::shift::Step,
        start: i64,
        end: i64,
        zone: &Zone,
    ) -> Result<i64> {
        timestampdiff_ntz(step, zone.wall(start), zone.wall(end))
    }

    #[sql("timestampdiff(CONST STRING, STRICT TIMESTAMP_NTZ, STRICT TIMESTAMP_NTZ) -> BIGINT")]
    #[inline]
    pub fn timestampdiff_ntz(step: &crate::function::datetime::shift::Step, start: i64, end: i64) -> Result<i64> {
        let size = match *step {
            Step::Months(months) => return Ok(whole_months(start, end) / months),
            Step::Days(days) => days * MICROS_PER_DAY,
            Step::Micros(micros) => micros,
        };
        Ok(end.checked_sub(start).ok_or_else(out_of_range)? / size)
    }

    /// What the clocks of a zone show when those of UTC show the timestamp.
    #[sql("from_utc_timestamp(TIMESTAMP, STRING) -> TIMESTAMP")]
    #[example("from_utc_timestamp('2024-07-01 12:00:00', 'Europe/Berlin')", "2024-07-01 14:00:00")]
    #[inline]
    pub fn from_utc_timestamp(instant: i64, zone: &crate::datetime::Zone) -> i64 {
        zone.wall(instant)
    }

    /// What the clocks of UTC show when those of a zone show the timestamp.
    #[sql("to_utc_timestamp(TIMESTAMP, STRING) -> TIMESTAMP")]
    #[example("to_utc_timestamp('2024-07-01 12:00:00', 'Europe/Berlin')", "2024-07-01 10:00:00")]
    #[inline]
    pub fn to_utc_timestamp(wall: i64, zone: &crate::datetime::Zone) -> Result<i64> {
        zone.instant(wall).ok_or_else(out_of_range)
    }

    /// What the clocks of the second zone show when those of the first show the timestamp.
    #[sql("convert_timezone(STRING, STRING, TIMESTAMP_NTZ) -> TIMESTAMP_NTZ")]
    #[example("convert_timezone('Europe/Berlin', 'Asia/Tokyo', '2024-07-01 12:00:00')", "2024-07-01 19:00:00")]
    pub fn convert_timezone(from: &crate::datetime::Zone, to: &crate::datetime::Zone, wall: i64) -> Result<i64> {
        Ok(to.wall(to_utc_timestamp(wall, from)?))
    }

    /// The same, from the session's zone.
    #[sql("convert_timezone(STRING, TIMESTAMP_NTZ) -> TIMESTAMP_NTZ")]
    #[example("convert_timezone('Asia/Tokyo', '2024-07-01 12:00:00')", "2024-07-01 21:00:00")]
    pub fn convert_from_session(to: &crate::datetime::Zone, wall: i64, zone: &Zone) -> Result<i64> {
        convert_timezone(zone, to, wall)
    }
);
