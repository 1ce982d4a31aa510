//! Spark's datetime patterns, which are most of Java's: `dd/MMM/yyyy:HH:mm:ss Z`.

mod fixed;
mod format;
mod parse;
mod zone_names;

use self::fixed::Fixed;
use super::write::OffsetStyle;
use crate::{Error, Result, error::quoted, function::Prepare};

/// A pattern, compiled for formatting and for parsing.
#[derive(Clone, Debug)]
pub struct Pattern {
    text: String,
    items: Vec<Item>,
    fixed: Option<Fixed>,
    /// With an era, years count away from the year 1 in both directions.
    has_era: bool,
    /// A letter that Spark formats but does not parse.
    format_only: Option<char>,
}

#[derive(Clone, Debug)]
enum Item {
    Literal(String),
    Number(Number),
    /// The last two digits of a year, read as one from 2000 to 2099.
    ShortYear,
    /// This many digits of a second's fraction. Fewer are read too.
    Fraction(usize),
    Name {
        field: Field,
        full: bool,
    },
    Offset(OffsetStyle),
    /// `GMT+8`, or in full `GMT+08:00`.
    GmtOffset {
        full: bool,
    },
    ZoneId,
    ZoneName {
        full: bool,
    },
    /// The start of a section that a text may lack, with the number of items in it.
    Optional(usize),
}

#[derive(Clone, Copy, Debug)]
struct Number {
    field: Field,
    least: usize,
    most: usize,
    /// The digits to leave for the fields of fixed width that follow at once.
    reserved: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Field {
    Era,
    Year,
    Quarter,
    Month,
    Day,
    DayOfYear,
    Weekday,
    /// 1 on the 1st of a month, the 8th, the 15th and so on.
    AlignedWeekday,
    HalfDay,
    Hour,
    HourFromOne,
    HalfDayHour,
    HalfDayHourFromOne,
    Minute,
    Second,
}

/// The width of a field that has no limit of its own.
const UNBOUNDED: usize = 19;

impl Prepare for Pattern {
    fn prepare(text: &str) -> Result<Pattern> {
        let mut pattern =
            Pattern { text: text.to_owned(), items: Vec::new(), fixed: None, has_era: false, format_only: None };
        let (mut rest, mut open) = (text, Vec::new());
        while let Some(first) = rest.chars().next() {
            let mut length = first.len_utf8();
            match first {
                'A'..='Z' | 'a'..='z' => {
                    length = rest.len() - rest.trim_start_matches(first).len();
                    pattern.add_letters(first, length)?;
                }
                '\'' => {
                    length = quoted_length(rest).ok_or_else(|| pattern.refusal("a quote is not closed"))?;
                    let literal = if length == 2 { "'".to_owned() } else { rest[1..length - 1].replace("''", "'") };
                    pattern.items.push(Item::Literal(literal));
                }
                '[' => {
                    open.push(pattern.items.len());
                    pattern.items.push(Item::Optional(0));
                }
                ']' => {
                    let start = open.pop().ok_or_else(|| pattern.refusal("a ] has no [ before it"))?;
                    pattern.close_section(start);
                }
                '{' | '}' | '#' => return Err(pattern.refusal(&format!("{first} must be in quotes"))),
                _ => pattern.items.push(Item::Literal(first.into())),
            }
            rest = &rest[length..];
        }
        open.into_iter().rev().for_each(|start| pattern.close_section(start));
        pattern.reserve_digits();
        pattern.fixed = Fixed::of(&pattern.items);
        Ok(pattern)
    }
}

/// The length of the quoted text that `text` starts with, in which two quotes stand for one.
fn quoted_length(text: &str) -> Option<usize> {
    let mut end = 0;
    while text[end..].starts_with('\'') {
        end += text[end + 1..].find('\'')? + 2;
    }
    Some(end)
}

impl Pattern {
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Refuses a pattern that can only format.
    #[inline]
    pub fn check_parsable(&self) -> Result<()> {
        self.format_only.map_or(Ok(()), |letter| Err(self.refusal(&format!("{letter} can format but not parse"))))
    }

    fn add_letters(&mut self, letter: char, count: usize) -> Result<()> {
        let number = |field, most| Item::Number(Number { field, least: count, most, reserved: 0 });
        let short_number = |field| number(field, if count == 1 { UNBOUNDED } else { count });
        let full = count == 4;
        let item = match (letter, count) {
            ('G', ..=4) => Item::Name { field: Field::Era, full },
            ('y', 2) => Item::ShortYear,
            ('y', ..=6) => number(Field::Year, UNBOUNDED),
            ('Q' | 'q', ..=2) => short_number(Field::Quarter),
            ('Q' | 'q', ..=4) => Item::Name { field: Field::Quarter, full },
            ('M' | 'L', ..=2) => short_number(Field::Month),
            ('M' | 'L', ..=4) => Item::Name { field: Field::Month, full },
            ('d', ..=2) => short_number(Field::Day),
            ('D', 1) => short_number(Field::DayOfYear),
            ('D', ..=3) => number(Field::DayOfYear, 3),
            ('E', ..=4) => Item::Name { field: Field::Weekday, full },
            ('F', 1) => short_number(Field::AlignedWeekday),
            ('a', 1) => Item::Name { field: Field::HalfDay, full },
            ('H', ..=2) => short_number(Field::Hour),
            ('k', ..=2) => short_number(Field::HourFromOne),
            ('K', ..=2) => short_number(Field::HalfDayHour),
            ('h', ..=2) => short_number(Field::HalfDayHourFromOne),
            ('m', ..=2) => short_number(Field::Minute),
            ('s', ..=2) => short_number(Field::Second),
            ('S', ..=9) => Item::Fraction(count),
            ('V', 2) => Item::ZoneId,
            ('z', ..=4) => Item::ZoneName { full },
            ('O', 1 | 4) | ('Z', 4) => Item::GmtOffset { full },
            ('Z', ..=3) => Item::Offset(OffsetStyle { zero: None, colons: false, ..OffsetStyle::ISO }),
            ('Z', 5) => Item::Offset(OffsetStyle::ID),
            ('X' | 'x', ..=5) => Item::Offset(OffsetStyle {
                zero: (letter == 'X').then_some("Z"),
                colons: matches!(count, 3 | 5),
                minutes: count > 1,
                seconds: count > 3,
            }),
            ('Y' | 'W' | 'w' | 'u' | 'e' | 'c', _) => {
                let message = format!("the pattern {} has the week-based letter {letter}", quoted(&self.text));
                return Err(Error::new("INCONSISTENT_BEHAVIOR_CROSS_VERSION.DATETIME_WEEK_BASED_PATTERN", message)
                    .with_help("the year is yyyy; extract() gives WEEK and YEAROFWEEK"));
            }
            _ => return Err(self.refusal(&format!("{} is not a field", quoted(&letter.to_string().repeat(count))))),
        };
        self.has_era |= letter == 'G';
        self.format_only = self.format_only.or(Some(letter).filter(|letter| "EFQq".contains(*letter)));
        self.items.push(item);
        Ok(())
    }

    fn close_section(&mut self, start: usize) {
        self.items[start] = Item::Optional(self.items.len() - start - 1);
        // Keeps the section's last number apart from one that follows it.
        self.items.push(Item::Literal(String::new()));
    }

    /// Lets `yyyyMMdd` be read, although a year can have any number of digits.
    fn reserve_digits(&mut self) {
        let mut following = 0;
        for item in self.items.iter_mut().rev() {
            following = match item {
                Item::Number(number) if number.least == number.most => following + number.least,
                Item::ShortYear => following + 2,
                Item::Fraction(1) => following + 1,
                Item::Number(number) => {
                    number.reserved = following;
                    0
                }
                _ => 0,
            };
        }
    }

    /// Spark's condition depends on whether its versions before 3.0 took the pattern.
    #[cold]
    fn refusal(&self, why: &str) -> Error {
        let is_old = |letter: char| !letter.is_ascii_alphabetic() || "GyYMLwWDdFEuaHkKhmsSzZX".contains(letter);
        let was_valid = self.text.matches('\'').count().is_multiple_of(2)
            && self.text.split('\'').step_by(2).all(|part| part.chars().all(is_old) && !part.contains("XXXX"));
        let condition = match was_valid {
            true => "INCONSISTENT_BEHAVIOR_CROSS_VERSION.DATETIME_PATTERN_RECOGNITION",
            false => "INVALID_DATETIME_PATTERN.WITH_SUGGESTION",
        };
        Error::new(condition, format!("{} is not a datetime pattern: {why}", quoted(&self.text)))
    }
}

impl Field {
    /// The names of the field's values, with the value that the first one names.
    fn names(self, full: bool) -> (impl Iterator<Item = &'static str>, i64) {
        let (names, first): (&[&str], _) = match (self, full) {
            (Field::Era, false) => (&["BC", "AD"], 0),
            (Field::Era, true) => (&["Before Christ", "Anno Domini"], 0),
            (Field::Quarter, false) => (&["Q1", "Q2", "Q3", "Q4"], 1),
            (Field::Quarter, true) => (&["1st quarter", "2nd quarter", "3rd quarter", "4th quarter"], 1),
            (Field::Month, _) => (&super::MONTH_NAMES, 1),
            (Field::Weekday, _) => (&super::WEEKDAY_NAMES, 0),
            _ => (&["AM", "PM"], 0),
        };
        (names.iter().map(move |name| if full { name } else { name.get(..3).unwrap_or(name) }), first)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        datetime::Zone,
        testing::{check, damage},
    };

    #[test]
    fn what_is_formatted_parses_back() {
        let zone = Zone::prepare("America/St_Johns").unwrap();
        let patterns =
            ["yyyyMMddHHmmssXX", "d MMMM y G h:m:s a O", "yyyy-DDD'T'kk:mm[:ss] xxx VV", "MMM d, y K:m:s a Z"];
        let patterns = patterns.map(|text| Pattern::prepare(text).unwrap());
        check(2000, |rng| {
            let (pattern, mut text) = (&patterns[rng.usize(..patterns.len())], String::new());
            let instant = rng.i64(0..1 << 34) * 1_000_000;
            pattern.format(&mut text, instant, &zone);
            assert_eq!(pattern.parse_timestamp(&text, Zone::UTC), Some(instant), "{text}");

            let mut text = text.into_bytes();
            damage(rng, &mut text, b"09+-: Z");
            pattern.parse(str::from_utf8(&text).unwrap());
        });
    }
}
