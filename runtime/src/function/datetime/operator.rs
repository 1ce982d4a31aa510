//! `+` and `-` on dates and timestamps.

use super::{
    interval::{as_interval, negative_interval},
    shift::{add_interval, add_months, date_add, out_of_range},
    zone_for,
};
use crate::{
    Error, Interval, Result, Type, Unit, Value,
    datetime::{MICROS_PER_DAY, Zone},
    function::{Argument, NotNull, functions},
};

/// A date stays a date only if the interval is of whole days by its type.
fn date_or_timestamp(arguments: &[Argument]) -> Result<Type> {
    let by_days = arguments.iter().any(|argument| argument.ty == Type::DayTime(Unit::Day, Unit::Day));
    Ok(if by_days { Type::Date } else { Type::Timestamp })
}

fn days_type(_: &[Argument]) -> Result<Type> {
    Ok(Type::DayTime(Unit::Day, Unit::Day))
}

functions!(
    #[sql("+(STRICT INT, STRICT DATE) -> DATE")]
    #[inline]
    pub fn days_plus_date(days: i32, date: i32) -> Result<i32> {
        date_add(date, days)
    }

    #[sql("+(YEAR_MONTH, STRICT DATE) -> DATE")]
    pub fn months_plus_date(months: i32, date: i32) -> Result<i32> {
        add_months(date, months)
    }

    #[sql("-(STRICT DATE, YEAR_MONTH) -> DATE")]
    #[inline]
    pub fn date_minus_months(date: i32, months: i32) -> Result<i32> {
        add_months(date, months.checked_neg().ok_or_else(out_of_range)?)
    }

    #[sql("+(STRICT DATE, DAY_TIME) -> ?")]
    #[typed(date_or_timestamp)]
    #[inline]
    pub fn date_plus_time(date: i32, micros: i64, ty: Type, zone: &Zone) -> Result<NotNull<Value<'static>>> {
        if ty == Type::Date {
            return date_add(date, (micros / MICROS_PER_DAY) as i32).map(Value::I32);
        }
        let midnight = zone.start_of_day(date).ok_or_else(out_of_range)?;
        timestamp_plus(midnight, Value::I64(micros), ty, zone).map(Value::I64)
    }

    #[sql("+(DAY_TIME, STRICT DATE) -> ?")]
    #[typed(date_or_timestamp)]
    pub fn time_plus_date(micros: i64, date: i32, ty: Type, zone: &Zone) -> Result<NotNull<Value<'static>>> {
        date_plus_time(date, micros, ty, zone)
    }

    #[sql("-(STRICT DATE, DAY_TIME) -> ?")]
    #[typed(date_or_timestamp)]
    #[inline]
    pub fn date_minus_time(date: i32, micros: i64, ty: Type, zone: &Zone) -> Result<NotNull<Value<'static>>> {
        date_plus_time(date, micros.checked_neg().ok_or_else(out_of_range)?, ty, zone)
    }

    #[sql("+(STRICT DATE, STRICT INTERVAL) -> DATE")]
    pub fn date_plus_interval(date: i32, interval: Interval) -> Result<i32> {
        if interval.micros != 0 {
            let message = "a date cannot be moved by hours, minutes or seconds";
            return Err(Error::new("INVALID_INTERVAL_WITH_MICROSECONDS_ADDITION", message));
        }
        date_add(add_months(date, interval.months)?, interval.days)
    }

    #[sql("+(STRICT INTERVAL, STRICT DATE) -> DATE")]
    pub fn interval_plus_date(interval: Interval, date: i32) -> Result<i32> {
        date_plus_interval(date, interval)
    }

    #[sql("-(STRICT DATE, STRICT INTERVAL) -> DATE")]
    pub fn date_minus_interval(date: i32, interval: Interval) -> Result<i32> {
        date_plus_interval(date, negative_interval(interval)?)
    }

    #[sql("+(STRICT TIMESTAMP, YEAR_MONTH) -> TIMESTAMP")]
    #[sql("+(STRICT TIMESTAMP, DAY_TIME) -> TIMESTAMP")]
    #[sql("+(STRICT TIMESTAMP, STRICT INTERVAL) -> TIMESTAMP")]
    #[sql("+(STRICT TIMESTAMP_NTZ, YEAR_MONTH) -> TIMESTAMP_NTZ")]
    #[sql("+(STRICT TIMESTAMP_NTZ, DAY_TIME) -> TIMESTAMP_NTZ")]
    #[sql("+(STRICT TIMESTAMP_NTZ, STRICT INTERVAL) -> TIMESTAMP_NTZ")]
    #[inline]
    pub fn timestamp_plus(instant: i64, interval: NotNull<Value>, ty: Type, zone: &Zone) -> Result<i64> {
        let Interval { months, days, micros } = as_interval(interval);
        add_interval(instant, months.into(), days.into(), micros, zone_for(ty, zone)).ok_or_else(out_of_range)
    }

    #[sql("+(YEAR_MONTH, STRICT TIMESTAMP) -> TIMESTAMP")]
    #[sql("+(DAY_TIME, STRICT TIMESTAMP) -> TIMESTAMP")]
    #[sql("+(STRICT INTERVAL, STRICT TIMESTAMP) -> TIMESTAMP")]
    #[sql("+(YEAR_MONTH, STRICT TIMESTAMP_NTZ) -> TIMESTAMP_NTZ")]
    #[sql("+(DAY_TIME, STRICT TIMESTAMP_NTZ) -> TIMESTAMP_NTZ")]
    #[sql("+(STRICT INTERVAL, STRICT TIMESTAMP_NTZ) -> TIMESTAMP_NTZ")]
    pub fn plus_timestamp(interval: NotNull<Value>, instant: i64, ty: Type, zone: &Zone) -> Result<i64> {
        timestamp_plus(instant, interval, ty, zone)
    }

    #[sql("-(STRICT TIMESTAMP, YEAR_MONTH) -> TIMESTAMP")]
    #[sql("-(STRICT TIMESTAMP, DAY_TIME) -> TIMESTAMP")]
    #[sql("-(STRICT TIMESTAMP, STRICT INTERVAL) -> TIMESTAMP")]
    #[sql("-(STRICT TIMESTAMP_NTZ, YEAR_MONTH) -> TIMESTAMP_NTZ")]
    #[sql("-(STRICT TIMESTAMP_NTZ, DAY_TIME) -> TIMESTAMP_NTZ")]
    #[sql("-(STRICT TIMESTAMP_NTZ, STRICT INTERVAL) -> TIMESTAMP_NTZ")]
    #[inline]
    pub fn timestamp_minus(instant: i64, interval: NotNull<Value>, ty: Type, zone: &Zone) -> Result<i64> {
        timestamp_plus(instant, Value::Interval(negative_interval(as_interval(interval))?), ty, zone)
    }

    #[sql("-(STRICT DATE, STRICT DATE) -> ?")]
    #[typed(days_type)]
    #[inline]
    pub fn between_dates(end: i32, start: i32) -> Result<i64> {
        (i64::from(end) - i64::from(start)).checked_mul(MICROS_PER_DAY).ok_or_else(out_of_range)
    }

    #[sql("-(STRICT TIMESTAMP, STRICT TIMESTAMP) -> DAY_TIME")]
    #[inline]
    pub fn between_timestamps(end: i64, start: i64, zone: &Zone) -> Result<i64> {
        between_walls(zone.wall(end), zone.wall(start))
    }

    #[sql("-(STRICT TIMESTAMP_NTZ, STRICT TIMESTAMP_NTZ) -> DAY_TIME")]
    #[inline]
    pub fn between_walls(end: i64, start: i64) -> Result<i64> {
        end.checked_sub(start).ok_or_else(out_of_range)
    }
);
