//! Dates and timestamps in fields.

use super::{Flaw, Origin, Rules};
use crate::datetime::{self, Date, MONTH_NAMES, Moment, Pattern};

/// 10000-01-01, in days since 1970.
const TOO_LATE: i32 = 2_932_897;

impl Rules {
    pub fn date(&self, text: &str) -> Result<i32, Flaw> {
        let text = self.bare(text);
        let days = self.by_format(text, self.date_format.as_ref(), Pattern::parse_date, || match self.origin {
            Origin::Function => datetime::parse_date(text),
            Origin::File if text.trim_start_matches(['-', '+']).bytes().all(|byte| byte.is_ascii_digit()) => None,
            Origin::File => datetime::parse_iso_date(text.as_bytes()).or_else(|| Some(self.moment(text)?.date())),
        })?;
        self.check_day(days).map(|()| days)
    }

    pub fn timestamp(&self, text: &str) -> Result<i64, Flaw> {
        let text = self.bare(text);
        let moment = self.by_format(text, self.timestamp_format.as_ref(), Pattern::parse, || {
            let today = || datetime::parse_timestamp(text, &self.zone).map(|at| Moment { wall: at, zoned: Some(at) });
            self.moment(text).or_else(today)
        })?;
        self.check_day(moment.date())?;
        moment.instant(&self.zone).ok_or(Flaw::OutOfRange)
    }

    pub fn timestamp_ntz(&self, text: &str) -> Result<i64, Flaw> {
        let text = self.bare(text);
        let wall = match &self.timestamp_ntz_format {
            Some(format) => format.parse_timestamp_ntz(text).ok_or(Flaw::Format)?,
            None => self.moment(text).filter(|moment| moment.zoned.is_none()).ok_or(Flaw::Spelling)?.wall,
        };
        self.check_day(datetime::days_of(wall)).map(|()| wall)
    }

    fn by_format<T>(
        &self,
        text: &str,
        format: Option<&Pattern>,
        parse: fn(&Pattern, &str) -> Option<T>,
        without_format: impl FnOnce() -> Option<T>,
    ) -> Result<T, Flaw> {
        let Some(format) = format else { return without_format().ok_or(Flaw::Spelling) };
        parse(format, text).or_else(|| (self.falls_back == Some(true)).then(without_format)?).ok_or(Flaw::Format)
    }

    fn check_day(&self, days: i32) -> Result<(), Flaw> {
        if self.origin == Origin::File && days >= TOO_LATE { Err(Flaw::OutOfRange) } else { Ok(()) }
    }

    fn moment(&self, text: &str) -> Option<Moment> {
        datetime::parse_moment(text).or_else(|| {
            let (date, time) = spelled_date(text).filter(|_| self.origin == Origin::File)?;
            let mut iso = String::new();
            datetime::write_date(&mut iso, date.days()?);
            datetime::parse_moment(&(iso + time))
        })
    }
}

/// Reads a date that can mean only one day, such as `2024/03/05`, `5 Mar 2024`, `5-Mar-2024` or `March 5, 2024`, and
/// gives what follows it.
fn spelled_date(text: &str) -> Option<(Date, &str)> {
    fn word(text: &str) -> (&str, &str) {
        let is_number = text.starts_with(|c: char| c.is_ascii_digit());
        let ends = |c: char| if is_number { !c.is_ascii_digit() } else { !c.is_ascii_alphabetic() };
        text.split_at(text.find(ends).unwrap_or(text.len()))
    }
    fn gap(text: &str) -> (&str, &str) {
        text.split_at(text.find(|c| !matches!(c, ' ' | ',' | '/' | '-')).unwrap_or(text.len()))
    }
    let (first, rest) = word(text);
    let (first_gap, rest) = gap(rest);
    let (second, rest) = word(rest);
    let (second_gap, rest) = gap(rest);
    let (third, rest) = word(rest);

    let short = |digits: &str| digits.parse().ok().filter(|_| digits.len() <= 2);
    let (year, month, day) = match (first_gap, second_gap) {
        ("/", "/") if first.len() == 4 => (first, short(second)?, third),
        (" ", " " | ", ") if short(first).is_none() => (third, month_named(first)?, second),
        (" ", " " | ", ") | ("-", "-") | ("/", "/") => (third, month_named(second)?, first),
        _ => return None,
    };
    Some((Date { year: year.parse().ok().filter(|_| year.len() == 4)?, month, day: short(day)? }, rest))
}

fn month_named(word: &str) -> Option<u32> {
    let is_it = |name: &str| name.eq_ignore_ascii_case(word) || name[..3].eq_ignore_ascii_case(word);
    (1..).zip(MONTH_NAMES).find_map(|(month, name)| is_it(name).then_some(month))
}
