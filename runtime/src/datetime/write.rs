//! Dates and timestamps as text.

use super::{
    civil::{Clock, Date, days_of},
    zone::Zone,
};
use crate::ascii;

/// How much of a second an ISO timestamp shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Digits {
    Millis = 3,
    Micros = 6,
}

/// `2024-03-07`. A year of more than four digits has a sign.
pub fn write_date(out: &mut String, days: i32) {
    let Date { year, month, day } = Date::of(days);
    if !(0..10_000).contains(&year) {
        out.push(if year < 0 { '-' } else { '+' });
        write_padded(out, year.unsigned_abs().into(), 4);
        let [.., m1, m2, d1, d2] = digits_of(month * 100 + day);
        return ascii::push(out, [b'-', m1, m2, b'-', d1, d2], 6);
    }
    // In two words, since ten bytes would be put together in memory.
    let digits = u64::from_le_bytes(digits_of(year as u32 * 10_000 + month * 100 + day));
    let dashes = u64::from_le_bytes(*b"\0\0\0\0-\0\0-");
    ascii::push(out, (digits & 0xffff_ffff | digits << 8 & 0xffff << 40 | dashes).to_le_bytes(), 8);
    ascii::push(out, (digits >> 48).to_le_bytes(), 2);
}

#[inline(always)]
fn digits_of(number: u32) -> [u8; 8] {
    ascii::spelled(ascii::eight_digits(number))
}

/// `2024-03-07 13:05:09.12`, as a cast spells it.
pub fn write_timestamp(out: &mut String, instant: i64, zone: &Zone) {
    write_timestamp_ntz(out, zone.wall(instant));
}

/// `2024-03-07 13:05:09.12`, as a cast spells it.
pub fn write_timestamp_ntz(out: &mut String, wall: i64) {
    let micro = write_to_second(out, wall, ' ');
    write_fraction(out, micro);
}

/// `2024-03-07T13:05:09.120+01:00`, as `to_json` spells it.
pub fn write_iso_timestamp(out: &mut String, instant: i64, zone: &Zone, digits: Digits) {
    write_iso_timestamp_ntz(out, zone.wall(instant), digits);
    write_offset(out, zone.offset_at(instant), OffsetStyle::ID);
}

/// `2024-03-07T13:05:09.120`, as `to_json` spells it.
pub fn write_iso_timestamp_ntz(out: &mut String, wall: i64, digits: Digits) {
    let micro = write_to_second(out, wall, 'T');
    out.push('.');
    write_micros(out, micro, digits as usize);
}

/// Returns the microseconds that are left to write.
fn write_to_second(out: &mut String, wall: i64, separator: char) -> u32 {
    let clock = Clock::of(wall);
    write_date(out, days_of(wall));
    let [.., h1, h2, m1, m2, s1, s2] = digits_of(clock.hour * 10_000 + clock.minute * 100 + clock.second);
    ascii::push(out, [separator as u8, h1, h2, b':', m1, m2, b':', s1, s2], 9);
    clock.micro
}

/// The point and the digits up to the last that is not zero, if there is one.
pub(super) fn write_fraction(out: &mut String, micro: u32) {
    if micro != 0 {
        out.push('.');
        write_micros(out, micro, 6);
        out.truncate(out.trim_end_matches('0').len());
    }
}

/// The first `digits` digits of a fraction of a second.
pub(super) fn write_micros(out: &mut String, micro: u32, digits: usize) {
    ascii::push(out, digits_of(micro * 100), digits.min(6));
    out.extend((6..digits).map(|_| '0'));
}

/// Two digits, for a value under 100.
#[inline]
fn write_pair(out: &mut String, value: u32) {
    // The masks show that the digits are ASCII, which makes each push a plain store.
    out.push(char::from(b'0' + ((value / 10) as u8 & 0xf)));
    out.push(char::from(b'0' + ((value % 10) as u8 & 0xf)));
}

pub(super) fn write_padded(out: &mut String, value: u64, width: usize) {
    if width == 2 && value < 100 {
        return write_pair(out, value as u32);
    }
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(value);
    out.extend((digits.len()..width).map(|_| '0'));
    out.push_str(digits);
}

/// One of Java's ways to spell an offset from UTC.
#[derive(Clone, Copy, Debug)]
pub(super) struct OffsetStyle {
    /// What stands for no offset, unless that is spelled like any other.
    pub zero: Option<&'static str>,
    pub colons: bool,
    /// Whether minutes are written even if they are zero.
    pub minutes: bool,
    /// Whether seconds are written, if they are not zero.
    pub seconds: bool,
}

impl OffsetStyle {
    pub const ISO: OffsetStyle = OffsetStyle { zero: Some("Z"), colons: true, minutes: true, seconds: false };
    pub const ID: OffsetStyle = OffsetStyle { seconds: true, ..OffsetStyle::ISO };
}

pub(super) fn write_offset(out: &mut String, offset: i32, style: OffsetStyle) {
    let size = offset.unsigned_abs();
    let (minutes, seconds) = (size / 60 % 60, if style.seconds { size % 60 } else { 0 });
    if let Some(zero) = style.zero.filter(|_| size < 60 && seconds == 0) {
        return out.push_str(zero);
    }
    out.push(if offset < 0 { '-' } else { '+' });
    write_pair(out, size / 3600);
    for (value, shown) in [(minutes, style.minutes || minutes != 0), (seconds, seconds != 0)] {
        if shown {
            out.extend(style.colons.then_some(':'));
            write_pair(out, value);
        }
    }
}
