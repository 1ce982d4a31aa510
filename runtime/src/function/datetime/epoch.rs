//! The present, and counts since 1970.

use super::shift::out_of_range;
use crate::{
    Decimal, Error, Result, Worker,
    datetime::{MICROS_PER_SECOND, Zone},
    decimal,
    function::functions,
};

functions!(
    /// When the run began. It is the same for all rows.
    #[sql("current_timestamp() -> TIMESTAMP")]
    #[sql("now() -> TIMESTAMP")]
    #[example("current_timestamp() = now()", "true")]
    pub fn current_timestamp(run: &Worker) -> i64 {
        run.context().started()
    }

    /// What the clock showed when the run began.
    #[sql("localtimestamp() -> TIMESTAMP_NTZ")]
    #[example("typeof(localtimestamp())", "timestamp_ntz")]
    pub fn localtimestamp(run: &Worker, zone: &Zone) -> i64 {
        zone.wall(current_timestamp(run))
    }

    /// The day on which the run began.
    #[sql("current_date() -> DATE")]
    #[sql("curdate() -> DATE")]
    #[example("current_date() = to_date(now())", "true")]
    pub fn current_date(run: &Worker, zone: &Zone) -> i32 {
        zone.date(current_timestamp(run))
    }

    /// The session's time zone.
    #[sql("current_timezone() -> STRING")]
    #[example("current_timezone()", "UTC")]
    pub fn current_timezone(zone: &Zone) -> &str {
        zone.id()
    }

    /// The seconds from 1970 to when the run began.
    #[sql("unix_timestamp() -> BIGINT")]
    #[example("unix_timestamp() = unix_seconds(now())", "true")]
    pub fn unix_now(run: &Worker) -> i64 {
        unix_seconds(current_timestamp(run))
    }

    /// The days since 1970.
    #[sql("unix_date(STRICT DATE) -> INT")]
    #[example("unix_date(DATE '1970-01-02')", "1")]
    #[inline]
    pub fn unix_date(date: i32) -> i32 {
        date
    }

    /// The date that is some days after the start of 1970.
    #[sql("date_from_unix_date(INT) -> DATE")]
    #[example("date_from_unix_date(1)", "1970-01-02")]
    #[inline]
    pub fn date_from_unix_date(days: i32) -> i32 {
        days
    }

    /// The seconds since 1970, rounded down.
    #[sql("unix_seconds(STRICT TIMESTAMP) -> BIGINT")]
    #[sql("unix_seconds(STRICT TIMESTAMP_NTZ) -> BIGINT")]
    #[example("unix_seconds(TIMESTAMP '1970-01-01 00:01:00Z')", "60")]
    #[inline]
    pub fn unix_seconds(instant: i64) -> i64 {
        instant.div_euclid(MICROS_PER_SECOND)
    }

    /// The milliseconds since 1970, rounded down.
    #[sql("unix_millis(STRICT TIMESTAMP) -> BIGINT")]
    #[sql("unix_millis(STRICT TIMESTAMP_NTZ) -> BIGINT")]
    #[example("unix_millis(TIMESTAMP '1970-01-01 00:00:01Z')", "1000")]
    #[inline]
    pub fn unix_millis(instant: i64) -> i64 {
        instant.div_euclid(1000)
    }

    /// The microseconds since 1970.
    #[sql("unix_micros(STRICT TIMESTAMP) -> BIGINT")]
    #[sql("unix_micros(STRICT TIMESTAMP_NTZ) -> BIGINT")]
    #[example("unix_micros(TIMESTAMP '1970-01-01 00:00:01Z')", "1000000")]
    #[inline]
    pub fn unix_micros(instant: i64) -> i64 {
        instant
    }

    /// The timestamp that is some seconds after the start of 1970.
    #[sql("timestamp_seconds(STRICT BIGINT) -> TIMESTAMP")]
    #[example("timestamp_seconds(90.5)", "1970-01-01 00:01:30.5")]
    #[inline]
    pub fn timestamp_seconds(seconds: i64) -> Result<i64> {
        seconds.checked_mul(MICROS_PER_SECOND).ok_or_else(out_of_range)
    }

    #[sql("timestamp_seconds(DOUBLE) -> TIMESTAMP")]
    #[inline]
    pub fn timestamp_of_double(seconds: f64) -> Option<i64> {
        seconds.is_finite().then_some((seconds * 1e6) as i64)
    }

    #[sql("timestamp_seconds(DECIMAL) -> TIMESTAMP")]
    pub fn timestamp_of_decimal(seconds: Decimal) -> Result<i64> {
        if seconds.digits % decimal::pow10(seconds.scale.saturating_sub(6)) != 0 {
            return Err(Error::new("ARITHMETIC_OVERFLOW", format!("{seconds} seconds is finer than a microsecond")));
        }
        seconds.rescale(19, 6).and_then(|micros| micros.try_into().ok()).ok_or_else(out_of_range)
    }

    /// The timestamp that is some milliseconds after the start of 1970.
    #[sql("timestamp_millis(STRICT BIGINT) -> TIMESTAMP")]
    #[example("timestamp_millis(1500)", "1970-01-01 00:00:01.5")]
    #[inline]
    pub fn timestamp_millis(millis: i64) -> Result<i64> {
        millis.checked_mul(1000).ok_or_else(out_of_range)
    }

    /// The timestamp that is some microseconds after the start of 1970.
    #[sql("timestamp_micros(STRICT BIGINT) -> TIMESTAMP")]
    #[example("timestamp_micros(1500)", "1970-01-01 00:00:00.0015")]
    #[inline]
    pub fn timestamp_micros(micros: i64) -> i64 {
        micros
    }
);
