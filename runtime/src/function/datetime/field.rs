//! The fields of dates, timestamps and intervals.

use super::{named, zone_for};
use crate::{
    Error, Interval, Result, Type, Typed, Unit, Value,
    datetime::{self, Clock, Date, MICROS_PER_DAY, MICROS_PER_MINUTE, MONTH_NAMES, WEEKDAY_NAMES, Zone, unit_size},
    error::quoted,
    function::{Argument, NotNull, Prepare, functions},
};

/// What `extract` can give.
#[derive(Clone, Copy)]
pub enum Part {
    Unit(Unit),
    /// One that only a date has.
    OfDate(fn(i32) -> i32),
}

const PARTS: &[(&str, Part)] = &[
    ("YEAR Y YEARS YR YRS", Part::Unit(Unit::Year)),
    ("MONTH MON MONS MONTHS", Part::Unit(Unit::Month)),
    ("DAY D DAYS", Part::Unit(Unit::Day)),
    ("HOUR H HOURS HR HRS", Part::Unit(Unit::Hour)),
    ("MINUTE M MIN MINS MINUTES", Part::Unit(Unit::Minute)),
    ("SECOND S SEC SECONDS SECS", Part::Unit(Unit::Second)),
    ("YEAROFWEEK", Part::OfDate(|date| datetime::iso_week(date).0)),
    ("QUARTER QTR", Part::OfDate(quarter)),
    ("WEEK W WEEKS", Part::OfDate(weekofyear)),
    ("DAYOFWEEK DOW", Part::OfDate(dayofweek)),
    ("DAYOFWEEK_ISO DOW_ISO", Part::OfDate(|date| weekday(date) + 1)),
    ("DOY", Part::OfDate(dayofyear)),
];

impl Prepare for Part {
    fn prepare(name: &str) -> Result<Part> {
        named(PARTS, name).ok_or_else(|| {
            let known: Vec<_> = PARTS.iter().filter_map(|(names, _)| names.split(' ').next()).collect();
            Error::new("INVALID_EXTRACT_FIELD", format!("there is no field {}", quoted(name)))
                .with_help(format!("the fields are {}", known.join(", ")))
        })
    }
}

fn extracted_type(arguments: &[Argument]) -> Result<Type> {
    let Some(Value::Str(name)) = arguments[0].constant else { return Ok(Type::Double) };
    let source = arguments[1].ty;
    let units = match source {
        Type::YearMonth(from, to) | Type::DayTime(from, to) => Some(from..=to),
        Type::Interval => Some(Unit::Year..=Unit::Second),
        _ => None,
    };
    match (Part::prepare(name)?, units) {
        (Part::Unit(Unit::Second), None) => Ok(Type::Decimal(8, 6)),
        (_, None) => Ok(Type::Int),
        (Part::Unit(unit), Some(units)) if units.contains(&unit) => Ok(match unit {
            Unit::Year | Unit::Day => Type::Int,
            Unit::Second => Type::Decimal(8, 6),
            _ => Type::TinyInt,
        }),
        _ => Err(Error::new("INVALID_EXTRACT_FIELD", format!("{} has no field {}", source.sql(), quoted(name)))),
    }
}

fn of_interval(unit: Unit, Interval { months, days, micros }: Interval) -> Value<'static> {
    match unit {
        Unit::Year => Value::I32(months / 12),
        Unit::Month => Value::I8((months % 12) as i8),
        Unit::Day => Value::I32(days.wrapping_add((micros / MICROS_PER_DAY) as i32)),
        Unit::Hour => Value::I8((micros / unit_size(unit) % 24) as i8),
        Unit::Minute => Value::I8((micros / unit_size(unit) % 60) as i8),
        Unit::Second => Value::I128((micros % MICROS_PER_MINUTE).into()),
    }
}

#[inline]
fn of_day(part: Part, date: i32, time: i64) -> Value<'static> {
    Value::I32(match part {
        Part::OfDate(field) => field(date),
        Part::Unit(Unit::Year) => year(date),
        Part::Unit(Unit::Month) => month(date),
        Part::Unit(Unit::Day) => day(date),
        Part::Unit(Unit::Hour) => hour_ntz(time),
        Part::Unit(Unit::Minute) => minute_ntz(time),
        Part::Unit(Unit::Second) => return Value::I128(time.rem_euclid(MICROS_PER_MINUTE).into()),
    })
}

functions!(
    /// The year of a date.
    #[sql("year(DATE) -> INT")]
    #[example("year('2024-02-29')", "2024")]
    #[inline]
    pub fn year(date: i32) -> i32 {
        Date::of(date).year
    }

    /// The quarter of the year, from 1.
    #[sql("quarter(DATE) -> INT")]
    #[example("quarter('2024-04-01')", "2")]
    #[inline]
    pub fn quarter(date: i32) -> i32 {
        Date::of(date).quarter() as i32
    }

    /// The month, from 1.
    #[sql("month(DATE) -> INT")]
    #[example("month('2024-02-29')", "2")]
    #[inline]
    pub fn month(date: i32) -> i32 {
        Date::of(date).month as i32
    }

    /// The day of the month, from 1.
    #[sql("day(DATE) -> INT")]
    #[sql("dayofmonth(DATE) -> INT")]
    #[example("day('2024-02-29')", "29")]
    #[inline]
    pub fn day(date: i32) -> i32 {
        Date::of(date).day as i32
    }

    /// The day of the year, from 1.
    #[sql("dayofyear(DATE) -> INT")]
    #[example("dayofyear('2024-02-29')", "60")]
    pub fn dayofyear(date: i32) -> i32 {
        Date::of(date).day_of_year() as i32
    }

    /// The day of the week, from 1 for Sunday.
    #[sql("dayofweek(DATE) -> INT")]
    #[example("dayofweek('2024-02-29')", "5")]
    #[inline]
    pub fn dayofweek(date: i32) -> i32 {
        (weekday(date) + 1) % 7 + 1
    }

    /// The day of the week, from 0 for Monday.
    #[sql("weekday(DATE) -> INT")]
    #[example("weekday('2024-02-29')", "3")]
    #[inline]
    pub fn weekday(date: i32) -> i32 {
        datetime::weekday(date) as i32
    }

    /// The ISO week of the year, from 1.
    #[sql("weekofyear(DATE) -> INT")]
    #[example("weekofyear('2021-01-03')", "53")]
    pub fn weekofyear(date: i32) -> i32 {
        datetime::iso_week(date).1 as i32
    }

    /// The first three letters of the day of the week.
    #[sql("dayname(DATE) -> STRING")]
    #[example("dayname('2024-02-29')", "Thu")]
    pub fn dayname(date: i32) -> &'static str {
        &WEEKDAY_NAMES[weekday(date) as usize][..3]
    }

    /// The first three letters of the month.
    #[sql("monthname(DATE) -> STRING")]
    #[example("monthname('2024-02-29')", "Feb")]
    pub fn monthname(date: i32) -> &'static str {
        &MONTH_NAMES[month(date) as usize - 1][..3]
    }

    /// The hour of the day.
    #[sql("hour(TIMESTAMP) -> INT")]
    #[example("hour('2024-02-29 13:05:09')", "13")]
    #[inline]
    pub fn hour(instant: i64, zone: &Zone) -> i32 {
        hour_ntz(zone.wall(instant))
    }

    #[sql("hour(STRICT TIMESTAMP_NTZ) -> INT")]
    #[inline]
    pub fn hour_ntz(wall: i64) -> i32 {
        Clock::of(wall).hour as i32
    }

    /// The minute of the hour.
    #[sql("minute(TIMESTAMP) -> INT")]
    #[example("minute('2024-02-29 13:05:09')", "5")]
    #[inline]
    pub fn minute(instant: i64, zone: &Zone) -> i32 {
        minute_ntz(zone.wall(instant))
    }

    #[sql("minute(STRICT TIMESTAMP_NTZ) -> INT")]
    #[inline]
    pub fn minute_ntz(wall: i64) -> i32 {
        Clock::of(wall).minute as i32
    }

    /// The whole seconds of the minute.
    #[sql("second(TIMESTAMP) -> INT")]
    #[example("second('2024-02-29 13:05:09.5')", "9")]
    #[inline]
    pub fn second(instant: i64, zone: &Zone) -> i32 {
        second_ntz(zone.wall(instant))
    }

    #[sql("second(STRICT TIMESTAMP_NTZ) -> INT")]
    #[inline]
    pub fn second_ntz(wall: i64) -> i32 {
        Clock::of(wall).second as i32
    }

    /// A field of a date, a timestamp or an interval: `YEAR`, `QUARTER`, `MONTH`, `WEEK`, `YEAROFWEEK`, `DAY`, `DOW`,
    /// `DOW_ISO`, `DOY`, `HOUR`, `MINUTE` or `SECOND`.
    #[sql("extract(CONST STRING, TIMESTAMP) -> ?")]
    #[sql("extract(CONST STRING, STRICT DATE) -> ?")]
    #[sql("extract(CONST STRING, STRICT TIMESTAMP_NTZ) -> ?")]
    #[sql("extract(CONST STRING, YEAR_MONTH) -> ?")]
    #[sql("extract(CONST STRING, DAY_TIME) -> ?")]
    #[sql("extract(CONST STRING, STRICT INTERVAL) -> ?")]
    #[sql("date_part(CONST STRING, TIMESTAMP) -> ?")]
    #[sql("date_part(CONST STRING, STRICT DATE) -> ?")]
    #[sql("date_part(CONST STRING, STRICT TIMESTAMP_NTZ) -> ?")]
    #[sql("date_part(CONST STRING, YEAR_MONTH) -> ?")]
    #[sql("date_part(CONST STRING, DAY_TIME) -> ?")]
    #[sql("date_part(CONST STRING, STRICT INTERVAL) -> ?")]
    #[sql("datepart(CONST STRING, TIMESTAMP) -> ?")]
    #[sql("datepart(CONST STRING, STRICT DATE) -> ?")]
    #[sql("datepart(CONST STRING, STRICT TIMESTAMP_NTZ) -> ?")]
    #[sql("datepart(CONST STRING, YEAR_MONTH) -> ?")]
    #[sql("datepart(CONST STRING, DAY_TIME) -> ?")]
    #[sql("datepart(CONST STRING, STRICT INTERVAL) -> ?")]
    #[typed(extracted_type)]
    #[example("extract(SECOND FROM TIMESTAMP '2024-02-29 13:05:09.5')", "9.500000")]
    #[example("date_part('hour', INTERVAL '1 02:03' DAY TO MINUTE)", "2")]
    #[inline]
    pub fn extract(
        part: &crate::function::datetime::field::Part,
        source: NotNull<Typed>,
        zone: &Zone,
    ) -> NotNull<Value<'static>> {
        match (*part, source.ty, source.value) {
            (_, Type::Date, Value::I32(date)) => of_day(*part, date, 0),
            (_, Type::Timestamp | Type::TimestampNtz, Value::I64(instant)) => {
                let wall = zone_for(source.ty, zone).wall(instant);
                of_day(*part, datetime::days_of(wall), wall)
            }
            (Part::Unit(unit), _, interval) => of_interval(unit, super::interval::as_interval(interval)),
            _ => Value::Null,
        }
    }
);
