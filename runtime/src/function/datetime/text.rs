//! Dates and timestamps to and from text.

use crate::{
    Arena, Error, Result, Type, Typed, Value, cast,
    datetime::{self, MICROS_PER_SECOND, Pattern, Zone},
    error::quoted,
    function::{NotNull, functions},
};

#[cold]
fn mismatch(text: &str, pattern: &Pattern, help: &str) -> Error {
    let message = format!("{} does not fit the pattern {}", quoted(text), quoted(pattern.text()));
    Error::new("CANNOT_PARSE_TIMESTAMP", message).with_help(format!("{help} gives NULL instead"))
}

functions!(
    /// A timestamp, written by a pattern.
    #[sql("date_format(TIMESTAMP, STRING) -> STRING")]
    #[sql("to_char(STRICT TIMESTAMP, STRING) -> STRING")]
    #[sql("to_varchar(STRICT TIMESTAMP, STRING) -> STRING")]
    #[example("date_format('2024-02-29 13:05:09', 'd MMM yyyy, h:mm a')", "29 Feb 2024, 1:05 PM")]
    pub fn date_format<'a>(instant: i64, pattern: &crate::datetime::Pattern, zone: &Zone, arena: &'a Arena) -> &'a str {
        arena.text(|out| pattern.format(out, instant, zone))
    }

    /// The time that is some seconds after the start of 1970, written by a pattern.
    #[sql("from_unixtime(BIGINT, STRING = 'yyyy-MM-dd HH:mm:ss') -> STRING")]
    #[example("from_unixtime(86400)", "1970-01-02 00:00:00")]
    pub fn from_unixtime<'a>(
        seconds: i64,
        pattern: &crate::datetime::Pattern,
        zone: &Zone,
        arena: &'a Arena,
    ) -> &'a str {
        date_format(seconds.wrapping_mul(MICROS_PER_SECOND), pattern, zone, arena)
    }

    /// The date in a text, read as a cast reads it.
    #[sql("to_date(STRING) -> DATE")]
    #[example("to_date('2024-2-9 13:05')", "2024-02-09")]
    #[inline]
    pub fn to_date(text: &str) -> Result<i32> {
        try_to_date(text).ok_or_else(|| cast::failure(Value::Str(text), Type::String, Type::Date))
    }

    /// As `to_date`, but null if the text has no date.
    #[sql("try_to_date(STRING) -> DATE")]
    #[example("try_to_date('soon')", "NULL")]
    #[inline]
    pub fn try_to_date(text: &str) -> Option<i32> {
        datetime::parse_date(text)
    }

    /// The timestamp in a text, read as a cast reads it.
    #[sql("to_timestamp(STRING) -> TIMESTAMP")]
    #[sql("to_timestamp_ltz(STRING) -> TIMESTAMP")]
    #[sql("to_timestamp_ntz(STRING) -> TIMESTAMP_NTZ")]
    #[example("to_timestamp('2024-02-29T13:05:09+01:00')", "2024-02-29 12:05:09")]
    #[inline]
    pub fn to_timestamp(text: &str, ty: Type, zone: &Zone) -> Result<i64> {
        let read =
            if ty == Type::Timestamp { try_to_timestamp(text, zone) } else { datetime::parse_timestamp_ntz(text) };
        read.ok_or_else(|| cast::failure(Value::Str(text), Type::String, ty))
    }

    /// As `to_timestamp`, but null if the text has no timestamp.
    #[sql("try_to_timestamp(STRING) -> TIMESTAMP")]
    #[example("try_to_timestamp('soon')", "NULL")]
    #[inline]
    pub fn try_to_timestamp(text: &str, zone: &Zone) -> Option<i64> {
        datetime::parse_timestamp(text, zone)
    }

    #[sql("to_date(STRICT DATE, STRING = '') -> DATE")]
    #[sql("try_to_date(STRICT DATE, STRING = '') -> DATE")]
    #[inline]
    pub fn date_as_it_is(date: i32, _unused_pattern: &str) -> i32 {
        date
    }

    #[sql("to_date(STRICT TIMESTAMP, STRING = '') -> DATE")]
    #[sql("try_to_date(STRICT TIMESTAMP, STRING = '') -> DATE")]
    #[inline]
    pub fn date_of_timestamp(instant: i64, _unused_pattern: &str, zone: &Zone) -> i32 {
        zone.date(instant)
    }

    #[sql("to_timestamp(STRICT TIMESTAMP, STRING = '') -> TIMESTAMP")]
    #[sql("to_timestamp_ltz(STRICT TIMESTAMP, STRING = '') -> TIMESTAMP")]
    #[sql("try_to_timestamp(STRICT TIMESTAMP, STRING = '') -> TIMESTAMP")]
    #[sql("to_timestamp_ntz(TIMESTAMP_NTZ, STRING = '') -> TIMESTAMP_NTZ")]
    #[inline]
    pub fn timestamp_as_it_is(instant: i64, _unused_pattern: &str) -> i64 {
        instant
    }

    #[sql("to_timestamp(NUMERIC) -> TIMESTAMP")]
    #[sql("to_timestamp_ltz(NUMERIC) -> TIMESTAMP")]
    pub fn timestamp_of_seconds(seconds: NotNull<Typed>, zone: &Zone, arena: &Arena) -> Result<Option<i64>> {
        cast::value(seconds.value, seconds.ty, Type::Timestamp, zone, arena).map(Value::get)
    }

    #[sql("try_to_timestamp(NUMERIC) -> TIMESTAMP")]
    pub fn try_timestamp_of_seconds(seconds: NotNull<Typed>, zone: &Zone, arena: &Arena) -> Option<i64> {
        cast::try_value(seconds.value, seconds.ty, Type::Timestamp, zone, arena).get()
    }

    /// The date in a text, read by a pattern.
    #[sql("to_date(STRING, STRING) -> DATE")]
    #[example("to_date('29.02.2024', 'dd.MM.yyyy')", "2024-02-29")]
    pub fn parse_date(text: &str, pattern: &crate::datetime::Pattern, zone: &Zone) -> Result<i32> {
        try_parse_date(text, pattern, zone)?.ok_or_else(|| mismatch(text, pattern, "try_to_date"))
    }

    /// The same, but null if the text does not fit the pattern.
    #[sql("try_to_date(STRING, STRING) -> DATE")]
    #[example("try_to_date('29.02.2023', 'dd.MM.yyyy')", "NULL")]
    pub fn try_parse_date(text: &str, pattern: &crate::datetime::Pattern, zone: &Zone) -> Result<Option<i32>> {
        Ok(try_parse_timestamp(text, pattern, zone)?.map(|instant| zone.date(instant)))
    }

    /// The timestamp in a text, read by a pattern.
    #[sql("to_timestamp(STRING, STRING) -> TIMESTAMP")]
    #[sql("to_timestamp_ltz(STRING, STRING) -> TIMESTAMP")]
    #[example("to_timestamp('29/Feb/2024:13:05 +0100', 'dd/MMM/yyyy:HH:mm Z')", "2024-02-29 12:05:00")]
    pub fn parse_timestamp(text: &str, pattern: &crate::datetime::Pattern, zone: &Zone) -> Result<i64> {
        try_parse_timestamp(text, pattern, zone)?.ok_or_else(|| mismatch(text, pattern, "try_to_timestamp"))
    }

    #[sql("to_timestamp_ntz(STRING, STRING) -> TIMESTAMP_NTZ")]
    pub fn parse_timestamp_ntz(text: &str, pattern: &crate::datetime::Pattern) -> Result<i64> {
        pattern.check_parsable()?;
        pattern.parse(text).map(|moment| moment.wall).ok_or_else(|| mismatch(text, pattern, "try_to_timestamp"))
    }

    /// The same, but null if the text does not fit the pattern.
    #[sql("try_to_timestamp(STRING, STRING) -> TIMESTAMP")]
    #[example("try_to_timestamp('25:00', 'HH:mm')", "NULL")]
    pub fn try_parse_timestamp(text: &str, pattern: &crate::datetime::Pattern, zone: &Zone) -> Result<Option<i64>> {
        pattern.check_parsable()?;
        Ok(pattern.parse_timestamp(text, zone))
    }

    /// The seconds from 1970 to a timestamp, or to the time in a text that is read by a pattern.
    #[sql("unix_timestamp(STRICT STRING, STRING = 'yyyy-MM-dd HH:mm:ss') -> BIGINT")]
    #[sql("to_unix_timestamp(STRICT STRING, STRING = 'yyyy-MM-dd HH:mm:ss') -> BIGINT")]
    #[example("unix_timestamp('1970-01-02', 'yyyy-MM-dd')", "86400")]
    pub fn unix_timestamp(text: &str, pattern: &crate::datetime::Pattern, zone: &Zone) -> Result<i64> {
        Ok(parse_timestamp(text, pattern, zone)? / MICROS_PER_SECOND)
    }

    #[sql("unix_timestamp(STRICT TIMESTAMP, STRING = '') -> BIGINT")]
    #[sql("unix_timestamp(STRICT TIMESTAMP_NTZ, STRING = '') -> BIGINT")]
    #[sql("to_unix_timestamp(STRICT TIMESTAMP, STRING = '') -> BIGINT")]
    #[sql("to_unix_timestamp(STRICT TIMESTAMP_NTZ, STRING = '') -> BIGINT")]
    #[inline]
    pub fn seconds_of_timestamp(instant: i64, _unused_pattern: Option<&str>) -> i64 {
        instant / MICROS_PER_SECOND
    }
);
