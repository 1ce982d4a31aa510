//! Dates from before Spark 3.0, which counted days by the Julian calendar up to October 1582.

use arrow_schema::Field;
use sparkql_runtime::{
    Error, Result,
    datetime::{Date, MICROS_PER_DAY, days_of, overflow},
};

/// 1582-10-15, from which the calendars agree.
const REFORM: i32 = -141_427;
/// 1900-01-01, from which Java's old and new time zones agree as well.
const ZONES_AGREE: i64 = -25_567 * MICROS_PER_DAY;
const KEY: &str = "sparkql:calendar";

/// How the writer of a field counted days.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Calendar {
    Gregorian,
    Julian,
    /// A value that depends on the answer is refused.
    Uncertain,
}

impl Calendar {
    /// Notes the calendar in `field`, for those who read it.
    pub fn mark(self, field: &mut Field) {
        field.metadata_mut().insert(KEY.to_owned(), format!("{self:?}"));
    }

    pub(super) fn of(field: &Field) -> Calendar {
        let is_marked = |it: &Calendar| field.metadata().get(KEY).is_some_and(|mark| *mark == format!("{it:?}"));
        [Calendar::Julian, Calendar::Uncertain].into_iter().find(is_marked).unwrap_or(Calendar::Gregorian)
    }

    /// The day that has the same year, month and day as the writer meant.
    pub(super) fn date(self, days: i32) -> Result<i32> {
        match self {
            Calendar::Julian if days < REFORM => same_name(days).ok_or_else(overflow),
            Calendar::Uncertain if days < REFORM => Err(ancient("a date before 1582-10-15")),
            _ => Ok(days),
        }
    }

    pub(super) fn timestamp(self, micros: i64) -> Result<i64> {
        if self == Calendar::Uncertain && micros < ZONES_AGREE {
            return Err(ancient("a timestamp before 1900"));
        }
        let days = days_of(micros);
        micros.checked_add(i64::from(self.date(days)? - days) * MICROS_PER_DAY).ok_or_else(overflow)
    }
}

/// A Julian 29 February that the Gregorian calendar lacks becomes 1 March.
fn same_name(days: i32) -> Option<i32> {
    const FIRST_OF_MARCH_IN_YEAR_0: i64 = -719_470;
    let quarter_days = 4 * (i64::from(days) - FIRST_OF_MARCH_IN_YEAR_0) + 3;
    let (year, since_march) = (quarter_days.div_euclid(1461), quarter_days.rem_euclid(1461) / 4);
    Date { year: year as i32, month: 3, day: 1 }.days()?.checked_add(since_march as i32)
}

fn ancient(what: &str) -> Error {
    Error::new(
        "INCONSISTENT_BEHAVIOR_CROSS_VERSION.READ_ANCIENT_DATETIME",
        format!("{what} depends on the calendar and the time zone of the file's writer"),
    )
    .with_help("sparkql converts such dates, and timestamps that were written in UTC, in the rebase mode LEGACY")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_julian_day_keeps_its_name() {
        let named = |days| Date::of(Calendar::Julian.date(days).unwrap());
        assert_eq!(named(REFORM), Date { year: 1582, month: 10, day: 15 });
        assert_eq!(named(REFORM - 1), Date { year: 1582, month: 10, day: 4 });
        assert_eq!(named(-719_164), Date { year: 1, month: 1, day: 1 });
        assert!((-800_000..REFORM).all(|days| named(days) <= named(days + 1)));
    }
}
