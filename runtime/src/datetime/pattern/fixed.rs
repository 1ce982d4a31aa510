//! The common patterns in which each digit has a fixed place, such as `dd/MM/yyyy HH:mm:ss`.

use super::{Field, Item, Number};
use crate::datetime::{Clock, Date, wall_time};

const LONGEST: usize = 32;
const FIELDS: [Field; 6] = [Field::Year, Field::Month, Field::Day, Field::Hour, Field::Minute, Field::Second];

#[derive(Clone, Debug)]
pub(super) struct Fixed {
    /// The text, with a zero for each digit.
    template: [u8; LONGEST],
    /// The most that each byte of a text may differ from the template by.
    leeway: [u8; LONGEST],
    length: usize,
    /// Where each of [`FIELDS`] starts.
    places: [Option<usize>; 6],
    /// Where the fraction starts, and how many digits it has.
    fraction: (usize, usize),
}

impl Fixed {
    pub fn of(items: &[Item]) -> Option<Fixed> {
        let mut fixed = Fixed { template: [0; _], leeway: [0; _], length: 0, places: [None; _], fraction: (0, 0) };
        for item in items {
            let (at, zeros) = (fixed.length, "000000");
            // Where a number may be longer than its letters, the digits after it decide how long it is.
            let follows_number = at > 0 && fixed.leeway[at - 1] > 0;
            let (text, leeway) = match *item {
                Item::Literal(ref text) if !text.is_empty() && !text.contains(char::is_numeric) => (text.as_str(), 0),
                Item::Number(Number { field, least, .. }) if least == if field == Field::Year { 4 } else { 2 } => {
                    let place = &mut fixed.places[FIELDS.iter().position(|&each| each == field)?];
                    (place.replace(at).is_none() && !(field == Field::Year && follows_number))
                        .then_some((&zeros[..least], 9))?
                }
                Item::Fraction(digits @ ..=6) if fixed.fraction.1 == 0 && !follows_number => {
                    fixed.fraction = (at, digits);
                    (&zeros[..digits], 9)
                }
                _ => return None,
            };
            fixed.length += text.len();
            fixed.template.get_mut(at..fixed.length)?.copy_from_slice(text.as_bytes());
            fixed.leeway[at..fixed.length].fill(leeway);
        }
        Some(fixed)
    }

    /// The wall time of a text that is spelled just as the pattern writes. `None` says nothing about any other.
    #[inline]
    pub fn parse(&self, text: &[u8]) -> Option<i64> {
        let allowed = self.template.iter().zip(&self.leeway);
        let is_off =
            |is_off, (byte, (least, leeway)): (&u8, (&u8, &u8))| is_off | (byte.wrapping_sub(*least) > *leeway);
        if text.len() != self.length || text.iter().zip(allowed).fold(false, is_off) {
            return None;
        }
        let pair = |at: usize| u32::from(text[at] & 15) * 10 + u32::from(text[at + 1] & 15);
        let [year, month, day, hour, minute, second] = self.places;
        let year = year.map_or(1970, |at| pair(at) * 100 + pair(at + 2)).cast_signed();
        let (at, digits) = self.fraction;
        let micro = text[at..at + digits].iter().fold(0, |micro, digit| micro * 10 + u32::from(digit & 15));
        let (hour, minute, second) = (hour.map_or(0, pair), minute.map_or(0, pair), second.map_or(0, pair));
        let clock = Clock { hour, minute, second, micro: micro * Self::unit(digits) };
        wall_time(Date { year, month: month.map_or(1, pair), day: day.map_or(1, pair) }.days()?, clock.micros()?)
    }

    /// Writes nothing for a year that does not have four digits.
    #[inline]
    pub fn write(&self, out: &mut String, date: Date, clock: Clock) -> Option<()> {
        let (year, mut text) = (u32::try_from(date.year).ok().filter(|&year| year <= 9999)?, self.template);
        let mut put = |at: usize, pair: u32| {
            text[at..at + 2].copy_from_slice(&[b'0' + (pair / 10) as u8, b'0' + (pair % 10) as u8]);
        };
        self.places[0].into_iter().for_each(|at| put(at + 2, year % 100));
        for (place, pair) in
            self.places.iter().zip([year / 100, date.month, date.day, clock.hour, clock.minute, clock.second])
        {
            place.iter().for_each(|&at| put(at, pair));
        }
        let (at, digits) = self.fraction;
        let mut rest = clock.micro / Self::unit(digits);
        for digit in text[at..at + digits].iter_mut().rev() {
            (*digit, rest) = (b'0' + (rest % 10) as u8, rest / 10);
        }
        // All of the array is checked sooner than a part of it.
        out.push_str(str::from_utf8(&text).ok()?.get(..self.length)?);
        Some(())
    }

    /// The microseconds that the last of so many digits of a fraction counts.
    #[inline]
    fn unit(digits: usize) -> u32 {
        [1_000_000, 100_000, 10_000, 1000, 100, 10, 1][digits]
    }
}

#[cfg(test)]
mod tests {
    use crate::{
        datetime::{Pattern, Zone},
        function::Prepare,
        testing::{check, damage},
    };

    #[test]
    fn fixed_places_agree_with_reading_item_by_item() {
        const PARTS: &[&str] =
            &["yyyy", "MM", "dd", "HH", "mm", "ss", "SSS", "S", "-", " ", "'T'", "年", "0", "''", "+"];
        check(3000, |rng| {
            let source: Vec<_> = (0..rng.usize(..8)).map(|_| PARTS[rng.usize(..PARTS.len())]).collect();
            let Ok(fast) = Pattern::prepare(&source.concat()) else { return };
            let plain = Pattern { fixed: None, ..fast.clone() };
            let instant = rng.i64(-(1 << 56)..1 << 58);
            let [text, expected] = [&fast, &plain].map(|pattern| {
                let mut text = String::new();
                pattern.format(&mut text, instant, Zone::UTC);
                text
            });
            assert_eq!(text, expected, "{source:?}");
            let mut text = text.into_bytes();
            if rng.bool() {
                damage(rng, &mut text, b"0369+-: t");
            }
            let text = String::from_utf8_lossy(&text);
            assert_eq!(fast.parse_timestamp_ntz(&text), plain.parse_timestamp_ntz(&text), "{source:?} on {text}");
        });
    }
}
