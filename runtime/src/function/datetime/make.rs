//! Dates and timestamps from their fields.

use super::shift::out_of_range;
use crate::{
    Error, Result, Type,
    datetime::{Clock, Date, MICROS_PER_MINUTE, Zone, wall_time},
    function::functions,
};

#[cold]
fn out_of_bounds(what: String) -> Error {
    Error::new("DATETIME_FIELD_OUT_OF_BOUNDS.WITH_SUGGESTION", format!("there is no {what}"))
}

/// Second 60 is the start of the next minute.
fn wall([year, month, day, hour, minute]: [i32; 5], micros: i128) -> Result<i64> {
    if micros / 1_000_000 == 60 && micros % 1_000_000 != 0 {
        return Err(Error::new("INVALID_FRACTION_OF_SECOND", "second 60 cannot have a fraction"));
    }
    let start = Clock { hour: hour as u32, minute: minute as u32, ..Clock::default() }.micros();
    let Some(start) = start.filter(|_| (0..=MICROS_PER_MINUTE.into()).contains(&micros)) else {
        return Err(out_of_bounds(format!("time {hour:02}:{minute:02}:{:02}", micros.div_euclid(1_000_000))));
    };
    wall_time(make_date(year, month, day)?, start + micros as i64).ok_or_else(out_of_range)
}

functions!(
    /// The date with a year, a month and a day.
    #[sql("make_date(INT, INT, INT) -> DATE")]
    #[example("make_date(2024, 2, 29)", "2024-02-29")]
    #[inline]
    pub fn make_date(year: i32, month: i32, day: i32) -> Result<i32> {
        let date = Date { year, month: month as u32, day: day as u32 };
        date.days().ok_or_else(|| out_of_bounds(format!("date {year:04}-{month:02}-{day:02}")))
    }

    /// The timestamp with a year, month, day, hour, minute and second.
    #[sql("make_timestamp(INT, INT, INT, INT, INT, DECIMAL(16,6)) -> TIMESTAMP")]
    #[sql("make_timestamp_ltz(INT, INT, INT, INT, INT, DECIMAL(16,6)) -> TIMESTAMP")]
    #[sql("make_timestamp_ntz(INT, INT, INT, INT, INT, DECIMAL(16,6)) -> TIMESTAMP_NTZ")]
    #[example("make_timestamp(2024, 2, 29, 13, 5, 9.5)", "2024-02-29 13:05:09.5")]
    #[allow(clippy::too_many_arguments)]
    pub fn make_timestamp(
        year: i32,
        month: i32,
        day: i32,
        hour: i32,
        minute: i32,
        micros: i128,
        ty: Type,
        zone: &Zone,
    ) -> Result<i64> {
        super::zone_for(ty, zone).instant(wall([year, month, day, hour, minute], micros)?).ok_or_else(out_of_range)
    }

    /// The same, in a zone.
    #[sql("make_timestamp(INT, INT, INT, INT, INT, DECIMAL(16,6), STRING) -> TIMESTAMP")]
    #[sql("make_timestamp_ltz(INT, INT, INT, INT, INT, DECIMAL(16,6), STRING) -> TIMESTAMP")]
    #[example("make_timestamp(2024, 2, 29, 13, 5, 9, 'CET')", "2024-02-29 12:05:09")]
    pub fn make_timestamp_in(
        year: i32,
        month: i32,
        day: i32,
        hour: i32,
        minute: i32,
        micros: i128,
        zone: &crate::datetime::Zone,
    ) -> Result<i64> {
        make_timestamp(year, month, day, hour, minute, micros, Type::Timestamp, zone)
    }

    /// The start of a day.
    #[sql("make_timestamp(DATE) -> TIMESTAMP")]
    #[sql("try_make_timestamp(DATE) -> TIMESTAMP")]
    #[example("make_timestamp(DATE '2024-02-29')", "2024-02-29 00:00:00")]
    pub fn start_of_day(date: i32, zone: &Zone) -> Result<i64> {
        zone.start_of_day(date).ok_or_else(out_of_range)
    }

    /// As `make_timestamp`, but null if there is no such time.
    #[sql("try_make_timestamp(INT, INT, INT, INT, INT, DECIMAL(16,6)) -> TIMESTAMP")]
    #[sql("try_make_timestamp_ltz(INT, INT, INT, INT, INT, DECIMAL(16,6)) -> TIMESTAMP")]
    #[sql("try_make_timestamp_ntz(INT, INT, INT, INT, INT, DECIMAL(16,6)) -> TIMESTAMP_NTZ")]
    #[example("try_make_timestamp(2023, 2, 29, 0, 0, 0)", "NULL")]
    #[allow(clippy::too_many_arguments)]
    pub fn try_make_timestamp(
        year: i32,
        month: i32,
        day: i32,
        hour: i32,
        minute: i32,
        micros: i128,
        ty: Type,
        zone: &Zone,
    ) -> Option<i64> {
        make_timestamp(year, month, day, hour, minute, micros, ty, zone).ok()
    }

    #[sql("try_make_timestamp(INT, INT, INT, INT, INT, DECIMAL(16,6), STRING) -> TIMESTAMP")]
    #[sql("try_make_timestamp_ltz(INT, INT, INT, INT, INT, DECIMAL(16,6), STRING) -> TIMESTAMP")]
    pub fn try_make_timestamp_in(
        year: i32,
        month: i32,
        day: i32,
        hour: i32,
        minute: i32,
        micros: i128,
        zone: &crate::datetime::Zone,
    ) -> Option<i64> {
        make_timestamp_in(year, month, day, hour, minute, micros, zone).ok()
    }
);
