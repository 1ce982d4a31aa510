//! Dates, times, zones and intervals: their arithmetic, and their text in both directions.
//!
//! A date is a count of days since 1970-01-01 in the proleptic Gregorian calendar. An *instant* is a count of
//! microseconds since then in UTC, and a *wall* time is the same count on some clock; a [`Zone`] turns one into the
//! other. Nothing here knows which SQL function or reader is asking.

mod civil;
mod cursor;
mod interval;
mod parse;
mod pattern;
mod write;
mod zone;

pub use civil::{
    Clock, Date, MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND, MONTH_NAMES, WEEKDAY_NAMES,
    add_months, days_in_month, days_of, iso_week, midnight, overflow, wall_time, weekday,
};
pub use interval::{
    interval_literal, parse_day_time, parse_interval, parse_year_month, unit_size, write_day_time, write_interval,
    write_year_month,
};
pub use parse::{Moment, parse_date, parse_iso_date, parse_moment, parse_timestamp, parse_timestamp_ntz};
pub use pattern::Pattern;
pub use write::{
    Digits, write_date, write_iso_timestamp, write_iso_timestamp_ntz, write_timestamp, write_timestamp_ntz,
};
pub use zone::Zone;
