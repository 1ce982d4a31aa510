//! The calendar and the clock, for every day that an `i32` can count.

use crate::Error;

pub const MICROS_PER_SECOND: i64 = 1_000_000;
pub const MICROS_PER_MINUTE: i64 = 60 * MICROS_PER_SECOND;
pub const MICROS_PER_HOUR: i64 = 60 * MICROS_PER_MINUTE;
pub const MICROS_PER_DAY: i64 = 24 * MICROS_PER_HOUR;

#[rustfmt::skip]
pub const MONTH_NAMES: [&str; 12] = [
    "January", "February", "March", "April", "May", "June",
    "July", "August", "September", "October", "November", "December",
];
pub const WEEKDAY_NAMES: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

/// The calendar repeats itself every 400 years.
pub(super) const DAYS_PER_CYCLE: i64 = 146_097;

// The arithmetic counts from the first of March, so that a leap day ends its year, in a year so early that no count
// is negative.
const CYCLES_BACK: i64 = 6_000_000;
const FIRST_YEAR: i64 = -400 * CYCLES_BACK;
const FIRST_DAY: i64 = -719_468 - DAYS_PER_CYCLE * CYCLES_BACK;

/// A day as the calendar names it. The year before 1 is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Date {
    pub year: i32,
    pub month: u32,
    pub day: u32,
}

impl Date {
    #[inline]
    pub fn of(days: i32) -> Date {
        let quarter_days = 4 * (i64::from(days) - FIRST_DAY) as u64 + 3;
        let century = quarter_days / DAYS_PER_CYCLE as u64;
        let in_century = (quarter_days % DAYS_PER_CYCLE as u64) as u32 | 3;
        let (year, day_of_year) = (in_century / 1461, in_century % 1461 / 4);
        let months_since_march = (5 * day_of_year + 2) / 153;
        let next_year = months_since_march >= 10;
        Date {
            year: (FIRST_YEAR + 100 * century as i64 + i64::from(year) + i64::from(next_year)) as i32,
            month: if next_year { months_since_march - 9 } else { months_since_march + 3 },
            day: day_of_year - (153 * months_since_march + 2) / 5 + 1,
        }
    }

    /// The days since 1970, if there is such a date and an `i32` can count them.
    #[inline]
    pub fn days(self) -> Option<i32> {
        let exists = (1..=12).contains(&self.month) && (1..=days_in_month(self.year, self.month)).contains(&self.day);
        if exists { self.count().try_into().ok() } else { None }
    }

    /// From 1.
    pub fn day_of_year(self) -> u32 {
        (self.count() - Date { month: 1, day: 1, ..self }.count()) as u32 + 1
    }

    /// From 1.
    pub fn quarter(self) -> u32 {
        self.month.div_ceil(3)
    }

    /// The months since the start of the year 0.
    pub fn months(self) -> i64 {
        i64::from(self.year) * 12 + i64::from(self.month) - 1
    }

    pub fn is_last_of_month(self) -> bool {
        self.day == days_in_month(self.year, self.month)
    }

    #[inline]
    fn count(self) -> i64 {
        let before_march = self.month < 3;
        let years = (i64::from(self.year) - FIRST_YEAR - i64::from(before_march)) as u64;
        let months = if before_march { self.month + 9 } else { self.month - 3 };
        let days = years * 1461 / 4 - years / 100 + years / 400 + u64::from((153 * months + 2) / 5 + self.day - 1);
        FIRST_DAY + days as i64
    }
}

/// A time of day.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Clock {
    pub hour: u32,
    pub minute: u32,
    pub second: u32,
    pub micro: u32,
}

impl Clock {
    #[inline]
    pub fn of(wall: i64) -> Clock {
        let micros = wall.rem_euclid(MICROS_PER_DAY);
        let (seconds, micro) = ((micros / MICROS_PER_SECOND) as u32, (micros % MICROS_PER_SECOND) as u32);
        Clock { hour: seconds / 3600, minute: seconds / 60 % 60, second: seconds % 60, micro }
    }

    /// The microseconds since midnight, if there is such a time.
    #[inline]
    pub fn micros(self) -> Option<i64> {
        (self.hour < 24 && self.minute < 60 && self.second < 60).then(|| {
            i64::from(self.hour * 3600 + self.minute * 60 + self.second) * MICROS_PER_SECOND + i64::from(self.micro)
        })
    }
}

#[inline]
pub fn days_in_month(year: i32, month: u32) -> u32 {
    match month {
        2 => 28 + u32::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)),
        _ => 30 + ((month ^ (month >> 3)) & 1),
    }
}

/// The day that a wall time falls on.
#[inline]
pub fn days_of(wall: i64) -> i32 {
    wall.div_euclid(MICROS_PER_DAY) as i32
}

/// The wall time at which a day starts, unless it is out of range.
#[inline]
pub fn midnight(days: i32) -> Option<i64> {
    wall_time(days, 0)
}

/// The wall time that is `micros` into a day, unless it is out of range.
#[inline]
pub fn wall_time(days: i32, micros: i64) -> Option<i64> {
    (i128::from(days) * i128::from(MICROS_PER_DAY) + i128::from(micros)).try_into().ok()
}

/// Monday is 0.
#[inline]
pub fn weekday(days: i32) -> u32 {
    (i64::from(days) + 3).rem_euclid(7) as u32
}

/// The year and the week, from 1, by ISO 8601: a week belongs to the year of its Thursday.
pub fn iso_week(days: i32) -> (i32, u32) {
    let thursday = Date::of(days.saturating_add(3 - weekday(days) as i32));
    (thursday.year, thursday.day_of_year().div_ceil(7))
}

/// The same day of another month, or that month's last.
pub fn add_months(days: i32, months: i64) -> Option<i32> {
    let date = Date::of(days);
    let months = date.months().checked_add(months)?;
    let (year, month) = (months.div_euclid(12).try_into().ok()?, months.rem_euclid(12) as u32 + 1);
    Date { year, month, day: date.day.min(days_in_month(year, month)) }.days()
}

/// The error for a date or time that is too far off to hold.
#[cold]
pub fn overflow() -> Error {
    Error::new("DATETIME_OVERFLOW", "the date or time is out of range")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::check;

    #[test]
    fn the_calendar_agrees_with_jiff() {
        check(2000, |rng| {
            let days = rng.i32(-4_000_000..2_900_000);
            let instant = jiff::Timestamp::from_second(i64::from(days) * 86_400).unwrap();
            let (ours, theirs) = (Date::of(days), jiff::tz::Offset::UTC.to_datetime(instant).date());
            assert_eq!(
                ours,
                Date { year: theirs.year().into(), month: theirs.month() as u32, day: theirs.day() as u32 }
            );
            assert_eq!(ours.day_of_year(), theirs.day_of_year() as u32);
            assert_eq!(days_in_month(ours.year, ours.month), theirs.days_in_month() as u32);
            assert_eq!(iso_week(days), (theirs.iso_week_date().year().into(), theirs.iso_week_date().week() as u32));
        });
    }

    #[test]
    fn every_count_of_days_is_a_date() {
        assert_eq!(Date::of(i32::MIN), Date { year: -5_877_641, month: 6, day: 23 });
        assert_eq!(Date::of(i32::MAX), Date { year: 5_881_580, month: 7, day: 11 });
        assert_eq!(Date { year: i32::MIN, month: 1, day: 1 }.days(), None);
        check(2000, |rng| {
            let days = rng.i32(..);
            assert_eq!(Date::of(days).days(), Some(days));
        });
    }
}
