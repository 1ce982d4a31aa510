//! The type that a column's texts suggest.

use super::{Flaw, Origin, Rules};
use crate::{
    Type, datetime,
    decimal::{Decimal, MAX_PRECISION},
    number::{self, split_sign},
};

/// What some texts have in common. Merging gives the same in any order, so threads may guess apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Guess {
    /// No text yet.
    #[default]
    Nothing,
    Int,
    /// Integers that a double holds exactly.
    BigInt,
    /// Integers that only a `BIGINT` holds.
    LongBigInt,
    /// Longer integers, of at most so many digits.
    Decimal(u8),
    Double,
    Boolean,
    Date,
    Timestamp,
    DateOrTimestamp,
    String,
}

impl Guess {
    /// The guess for the texts of both. It is a string where one type would lose digits of the other.
    #[must_use]
    pub fn merge(self, other: Guess) -> Guess {
        use Guess::{BigInt, Date, DateOrTimestamp, Decimal, Double, Int, LongBigInt, Nothing, Timestamp};
        match (self.min(other), self.max(other)) {
            (less, more) if less == more || less == Nothing => more,
            (BigInt | LongBigInt, Decimal(digits)) => Decimal(digits.max(20)),
            (Int | BigInt, more @ (BigInt | LongBigInt | Decimal(_) | Double)) | (Decimal(_), more @ Decimal(_)) => {
                more
            }
            (Date | Timestamp, Timestamp | DateOrTimestamp) => DateOrTimestamp,
            _ => Guess::String,
        }
    }
}

impl Rules {
    /// The narrowest type for a text that is not null.
    pub fn guess(&self, text: &str) -> Guess {
        let text = self.bare(text);
        let number = match self.origin {
            Origin::File => self.guess_number(text),
            Origin::Function => self.guess_number_as_spark(text),
        };
        number
            .or_else(|| self.specials.iter().any(|(word, _)| word == text).then_some(Guess::Double))
            .or_else(|| self.guess_time(text))
            .unwrap_or_else(|| self.boolean(text).map_or(Guess::String, |_| Guess::Boolean))
    }

    /// A type that [`read`](Self::read)s every text behind `guess`.
    pub fn type_of(&self, guess: Guess) -> Type {
        match guess {
            Guess::Int => Type::Int,
            Guess::BigInt | Guess::LongBigInt => Type::BigInt,
            Guess::Decimal(digits) => Type::Decimal(digits, 0),
            Guess::Double => Type::Double,
            Guess::Boolean => Type::Boolean,
            Guess::Date => Type::Date,
            Guess::Timestamp => Type::Timestamp,
            Guess::DateOrTimestamp if self.date_format.is_none() && self.timestamp_format.is_none() => Type::Timestamp,
            Guess::Nothing | Guess::DateOrTimestamp | Guess::String => Type::String,
        }
    }

    fn guess_number(&self, text: &str) -> Option<Guess> {
        let unsigned = split_sign(text.as_bytes()).1;
        let guess = match unsigned {
            [] => return None,
            b"NaN" | b"Infinity" => Guess::Double,
            _ if unsigned.iter().all(u8::is_ascii_digit) => match number::parse_integer(text) {
                Some(value) => of_integer(value),
                None if unsigned.len() <= MAX_PRECISION.into() => Guess::Decimal(unsigned.len() as u8),
                None => Guess::String,
            },
            _ => match self.locale {
                None => of_fraction(text)?,
                Some(locale) => locale.read(text, |plain| of_fraction(plain).ok_or(Flaw::Spelling)).ok()?,
            },
        };
        // A code such as 01234 would lose its zero.
        Some(if matches!(unsigned, [b'0', b'0'..=b'9', ..]) { Guess::String } else { guess })
    }

    fn guess_number_as_spark(&self, text: &str) -> Option<Guess> {
        let whole = || Decimal::parse(text).ok().filter(|whole| whole.scale == 0 && !text.contains(['e', 'E']));
        (number::parse_integer(text).map(of_integer))
            .or_else(|| whole().map(|whole| Guess::Decimal(whole.precision)))
            .or_else(|| number::parse_double(text).map(|_| Guess::Double))
    }

    fn guess_time(&self, text: &str) -> Option<Guess> {
        let is_date = match &self.date_format {
            Some(format) => format.parse_date(text).is_some() && self.date(text).is_ok(),
            None => datetime::parse_iso_date(text.as_bytes()).is_some(),
        };
        if is_date && self.prefers_date {
            return Some(Guess::Date);
        }
        let names_a_day = match &self.timestamp_format {
            Some(format) => format.parse(text).is_some(),
            None if self.origin == Origin::Function => true,
            None => {
                let is_whole = text.starts_with(|c: char| c.is_ascii_digit()) && text.matches('-').nth(1).is_some();
                is_whole && datetime::parse_moment(text).is_some()
            }
        };
        (names_a_day && self.timestamp(text).is_ok()).then_some(Guess::Timestamp)
    }
}

fn of_integer(value: i64) -> Guess {
    match i32::try_from(value) {
        Ok(_) => Guess::Int,
        Err(_) if value.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS => Guess::BigInt,
        Err(_) => Guess::LongBigInt,
    }
}

/// For a number in digits, perhaps with a point and an exponent: a double, unless that would lose digits.
fn of_fraction(text: &str) -> Option<Guess> {
    /// As many digits as any program prints to tell one double from the next.
    const TELLING: usize = 17;
    let is_plain = text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'-' | b'+' | b'e' | b'E'));
    let value = is_plain.then(|| number::parse_double(text))??;
    if value.is_normal() && text.len() <= TELLING + 1 {
        return Some(Guess::Double);
    }
    let significant = |text: &str| {
        let mantissa = text.split(['e', 'E']).next().unwrap_or_default();
        mantissa.trim_matches(['-', '+', '0', '.']).replace('.', "")
    };
    let digits = significant(text);
    let is_kept = match digits.len() {
        0 => true,
        _ if value == 0.0 || value.is_infinite() => false,
        1..=TELLING => true,
        count => u16::try_from(count).is_ok() && significant(&format!("{value:.*e}", count - 1)) == digits,
    };
    Some(if is_kept { Guess::Double } else { Guess::String })
}
