//! Text to dates and timestamps, by the rules of Spark's casts.

use super::{
    civil::{Clock, Date, days_of, wall_time},
    cursor::Cursor,
    zone::{Zone, at_offset, prefixed_offset},
};
use crate::function::prepare;

/// What a text says about a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Moment {
    pub wall: i64,
    /// The instant, if the text has a zone of its own.
    pub zoned: Option<i64>,
}

impl Moment {
    /// The instant, with `zone` for a text that has none.
    #[inline]
    pub fn instant(self, zone: &Zone) -> Option<i64> {
        self.zoned.or_else(|| zone.instant(self.wall))
    }

    #[inline]
    pub fn date(self) -> i32 {
        days_of(self.wall)
    }
}

/// Reads exactly `yyyy-MM-dd`.
#[inline]
pub fn parse_iso_date(text: &[u8]) -> Option<i32> {
    let (start, end) = text.split_first_chunk::<8>()?;
    let [y0, y1, y2, y3, _, m0, m1, _] = digits(*start, b"0000-00-")?;
    let [d0, d1] = <[u8; 2]>::try_from(end).ok()?.map(|byte| u32::from(byte.wrapping_sub(b'0')));
    let year = (y0 * 1000 + y1 * 100 + y2 * 10 + y3) as i32;
    Date { year, month: m0 * 10 + m1, day: d0 * 10 + d1 }.days().filter(|_| d1 < 10)
}

/// The value of each digit, if `text` has digits where `shape` has zeros and is the same elsewhere.
#[inline]
fn digits(text: [u8; 8], shape: &[u8; 8]) -> Option<[u32; 8]> {
    let values = u64::from_le_bytes(text) ^ u64::from_le_bytes(*shape);
    let headroom = u64::from_le_bytes(shape.map(|byte| if byte == b'0' { 0x7f - 9 } else { 0x7f }));
    ((values | values.wrapping_add(headroom)) & 0x8080_8080_8080_8080 == 0).then(|| values.to_le_bytes().map(u32::from))
}

/// Reads `yyyy`, `yyyy-M` or `yyyy-M-d`. The last may have a space or `T` after it, and then anything.
#[inline]
pub fn parse_date(text: &str) -> Option<i32> {
    parse_iso_date(text.as_bytes()).or_else(|| any_date(text.as_bytes()))
}

fn any_date(text: &[u8]) -> Option<i32> {
    let mut text = Cursor::trimmed(text);
    let (days, whole) = date_part(&mut text, 7)?;
    (text.is_empty() || whole && matches!(text.0[0], b' ' | b'T')).then_some(days)
}

/// The days, and whether the text went as far as the day of the month.
fn date_part(text: &mut Cursor, year_digits: usize) -> Option<(i32, bool)> {
    let year = text.sign().unwrap_or(1) * text.number(4, year_digits)? as i32;
    let month = if text.eat(b'-') { text.number(1, 2)? } else { 1 };
    let whole = text.eat(b'-');
    let day = if whole { text.number(1, 2)? } else { 1 };
    Some((Date { year, month, day }.days()?, whole))
}

/// Reads a date, then perhaps a time and a zone. A time alone is today's.
#[inline]
pub fn parse_timestamp(text: &str, zone: &Zone) -> Option<i64> {
    match parse_moment(text) {
        Some(moment) => moment.instant(zone),
        None => time_today(text.as_bytes(), zone),
    }
}

/// Reads a date, then perhaps a time and a zone, which is dropped.
#[inline]
pub fn parse_timestamp_ntz(text: &str) -> Option<i64> {
    parse_moment(text).map(|moment| moment.wall)
}

/// Reads a date, then perhaps a time and a zone.
pub fn parse_moment(text: &str) -> Option<Moment> {
    iso_moment(text.as_bytes()).or_else(|| any_moment(text.as_bytes()))
}

#[inline]
fn iso_moment(text: &[u8]) -> Option<Moment> {
    let (date, [b' ' | b'T', time @ ..]) = text.split_at_checked(10)? else { return None };
    let (time, rest) = time.split_first_chunk::<8>()?;
    let [h0, h1, _, m0, m1, _, s0, s1] = digits(*time, b"00:00:00")?;
    let mut rest = Cursor(rest);
    let micro = if rest.eat(b'.') { rest.fraction(usize::MAX) } else { 0 };
    let clock = Clock { hour: h0 * 10 + h1, minute: m0 * 10 + m1, second: s0 * 10 + s1, micro };
    in_zone(wall_time(parse_iso_date(date)?, clock.micros()?)?, rest)
}

fn any_moment(text: &[u8]) -> Option<Moment> {
    let mut text = Cursor::trimmed(text);
    let (days, whole) = date_part(&mut text, 6)?;
    let micros = match text.is_empty() {
        true => 0,
        false if whole && (text.eat(b' ') || text.eat(b'T')) => time_part(&mut text)?,
        false => return None,
    };
    in_zone(wall_time(days, micros)?, text)
}

/// The microseconds since midnight. Only a time with seconds may have more text after it.
fn time_part(text: &mut Cursor) -> Option<i64> {
    let mut clock = Clock { hour: text.number(1, 2)?, ..Clock::default() };
    for field in [&mut clock.minute, &mut clock.second] {
        if !text.is_empty() {
            *field = text.eat(b':').then(|| text.number(1, 2))??;
        }
    }
    if text.eat(b'.') {
        clock.micro = text.fraction(usize::MAX);
    }
    clock.micros()
}

#[inline]
fn in_zone(wall: i64, zone: Cursor) -> Option<Moment> {
    let zoned = match zone.0 {
        [] => None,
        [b'Z'] => Some(wall),
        id => Some(in_named_zone(wall, Cursor::trimmed(id).0)?),
    };
    Some(Moment { wall, zoned })
}

fn in_named_zone(wall: i64, id: &[u8]) -> Option<i64> {
    match prefixed_offset(id) {
        Some((_, offset)) => at_offset(wall, offset),
        None => prepare::<Zone>(str::from_utf8(id).ok()?).ok()?.instant(wall),
    }
}

#[cold]
fn time_today(text: &[u8], zone: &Zone) -> Option<i64> {
    let marked = text.starts_with(b"T");
    let mut text = Cursor::trimmed(&text[usize::from(marked)..]);
    if !marked && !text.0.contains(&b':') {
        return None;
    }
    let micros = time_part(&mut text)?;
    let today = |zone: &Zone| zone.instant(wall_time(zone.date(jiff::Timestamp::now().as_microsecond()), micros)?);
    match Cursor::trimmed(text.0).0 {
        [] => today(zone),
        id => today(&*prepare(str::from_utf8(id).ok()?).ok()?),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        datetime::{Digits, write_iso_timestamp},
        testing::{check, damage},
    };

    #[test]
    fn the_iso_paths_agree_with_the_general_ones() {
        check(5000, |rng| {
            let (instant, mut text) = (rng.i64(-(1 << 55)..1 << 57), String::new());
            write_iso_timestamp(&mut text, instant, Zone::UTC, Digits::Micros);
            assert_eq!(parse_timestamp(&text, Zone::UTC), Some(instant));
            let mut text = text.into_bytes();
            damage(rng, &mut text, b"0139-:. TZ+/\xff");
            if let Some(moment) = iso_moment(&text) {
                assert_eq!(any_moment(&text), Some(moment));
            }
            text.truncate(10);
            if let Some(days) = parse_iso_date(&text) {
                assert_eq!(any_date(&text), Some(days));
            }
        });
    }

    #[test]
    fn short_forms_are_read_and_broken_ones_are_not() {
        for text in ["1970", " 1970-1 ", "1970-1-1 0", "+1970-01-01T1:0:0. +1", "1970-01-01 01:00:00Europe/Berlin"] {
            assert_eq!(parse_timestamp(text, Zone::UTC), Some(0), "{text}");
        }
        for text in ["", "70-01-01", "1970-01-01T", "1970-01-01 00:00Z", "1970-02-30", "1970-01-01 24:00:00", "12"] {
            assert_eq!(parse_timestamp(text, Zone::UTC), None, "{text}");
        }
    }
}
