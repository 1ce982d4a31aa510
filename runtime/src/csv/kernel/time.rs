//! Dates and timestamps as ISO 8601 writes them, from the year 1 to 9999.

use fearless_simd::{prelude::*, u16x16};
use fearless_simd_macros::simd;

use super::{Fields, Lanes, Outcome, ROWS, Span, Words, above, bytes_above, each_vector, ones_where, times};
use crate::simd::bits;

const fn word(bytes: &[u8; 8]) -> u64 {
    u64::from_le_bytes(*bytes)
}

/// Checks that each byte is between those of `least` and `most`. Gives, at each byte, the number that it and the next
/// spell.
#[inline(always)]
fn pairs<S: Simd>(simd: S, words: Words<S>, least: &[u8; 8], most: &[u8; 8]) -> (Words<S>, Words<S>) {
    let digits = words ^ word(least);
    let tens: Words<S> = (digits.bitcast::<u16x16<S>>() * 10).bitcast();
    (tens + (digits >> 8), bytes_above(simd, digits, word(least) ^ word(most)))
}

/// The days since 1970 of the first ten bytes, which `first` and the low end of `second` hold. Declines 29 February.
#[inline(always)]
fn days<S: Simd>(simd: S, first: Words<S>, second: Words<S>) -> (Words<S>, Words<S>) {
    /// Two bits a month: its days beyond 28.
    const LONGER: u64 = 0x03BB_EECC;
    let (first, first_faults) = pairs(simd, first, b"0000-00-", b"9999-19-");
    let (second, second_faults) = pairs(simd, second, b"00000000", b"39999999");
    let year = times(first & 0xFF, 100) + (first >> 16 & 0xFF);
    let (month, day) = (first >> 40 & 0x1F, second & 0xFF);
    let last_day = (Words::splat(simd, LONGER) >> (month << 1) & 3) + 28;
    let has_zero = ((year - 1) | (month - 1) | (day - 1)) >> 63;
    let faults =
        first_faults | second_faults << 48 | has_zero | above(day, last_day) | above(month, Words::splat(simd, 12));

    // In a year that starts in March, the leap day comes last.
    let is_early = (month - 3) >> 63;
    let (year, month) = (year - is_early, month + times(is_early, 12));
    let centuries = times(year, 5243) >> 19;
    let before_year = (times(year, 1461) >> 2) - centuries + (centuries >> 2);
    let before_month = (times(month, 979) - 2919) >> 5;
    (before_year + before_month + day - 719_469, faults)
}

#[simd]
pub(super) fn dates<S: Simd>(simd: S, fields: Fields, words: &mut [u64; ROWS]) -> Outcome {
    let mut gathered = [[0; ROWS]; _];
    fields.gather(Span::start, [0, 2], &mut gathered);
    let [first, last] = &gathered;
    each_vector(
        simd,
        fields,
        words,
        #[inline(always)]
        |lanes| {
            let (days, faults) = days(simd, lanes.load(first), lanes.load(last) >> 48);
            (days, faults | (lanes.lengths ^ 10))
        },
    )
}

/// The length of `2024-03-05 06:07:08`.
const TO_THE_SECOND: usize = 19;

/// Reads up to the second, where one of `joins` follows the date and up to `rest` more bytes follow the time.
#[simd]
pub(super) fn seconds<S: Simd>(simd: S, fields: Fields, joins: [u8; 2], rest: u16, words: &mut [u64; ROWS]) -> Outcome {
    let mut gathered = [[0; ROWS]; _];
    fields.gather(Span::start, [0, 8, 11], &mut gathered);
    let [first, middle, last] = &gathered;
    each_vector(
        simd,
        fields,
        words,
        #[inline(always)]
        |lanes: Lanes<S>| {
            let middle = lanes.load(middle);
            let (days, date_faults) = days(simd, lanes.load(first), middle);
            let (time, time_faults) = pairs(simd, lanes.load(last), b"00:00:00", b"29:59:59");
            let (hour, minute, second) = (time & 0xFF, time >> 24 & 0xFF, time >> 48 & 0xFF);
            let between = middle >> 16 & 0xFF;
            let is_joined = between.simd_eq(u64::from(joins[0])) | between.simd_eq(u64::from(joins[1]));
            let more = lanes.lengths - TO_THE_SECOND as u64;
            let misfits = (more | (Words::splat(simd, rest.into()) - more)) >> 63;
            let faults = date_faults | time_faults | above(hour, Words::splat(simd, 23)) | misfits;
            let seconds = times(hour, 3600) + times(minute, 60) + second;
            (days * 86_400_000_000 + (seconds & 0xFFFF_FFFF) * 1_000_000, faults | !ones_where(simd, is_joined))
        },
    )
}

/// Adds what follows the second to the words that [`seconds`] gave.
pub(super) fn add_the_rest(mut outcome: Outcome, fields: Fields, zoned: bool, words: &mut [u64; ROWS]) -> Outcome {
    if fields.any_longer_than(TO_THE_SECOND as u16) {
        for row in bits(outcome.converted) {
            let rest = Span(fields.spans[row]).of(fields.text).get(TO_THE_SECOND..);
            match rest.and_then(|rest| after_the_second(rest, zoned)) {
                Some(micros) => words[row] = words[row].wrapping_add_signed(micros),
                None => outcome.converted ^= 1 << row,
            }
        }
    }
    outcome
}

/// The microseconds that a fraction and an offset add.
#[inline]
fn after_the_second(mut rest: &[u8], zoned: bool) -> Option<i64> {
    let mut micros = 0;
    if let [b'.', b'0'..=b'9', ..] = rest {
        rest = &rest[1..];
        for weight in [100_000, 10_000, 1000, 100, 10, 1, 0, 0, 0] {
            let [digit @ b'0'..=b'9', after @ ..] = rest else { break };
            micros += weight * i64::from(digit - b'0');
            rest = after;
        }
    }
    let pair = |tens: u8, ones: u8| i64::from((tens - b'0') * 10 + (ones - b'0'));
    let minutes = match *rest {
        [] => return Some(micros),
        [b'Z'] => 0,
        [sign @ (b'+' | b'-'), tens @ b'0'..=b'1', ones @ b'0'..=b'9', ref minutes @ ..] => {
            let minutes = match *minutes {
                [] => 0,
                [b':', tens @ b'0'..=b'5', ones @ b'0'..=b'9'] => pair(tens, ones),
                _ => return None,
            };
            Some(pair(tens, ones) * 60 + minutes).filter(|&all| all <= 18 * 60)? * if sign == b'-' { -1 } else { 1 }
        }
        _ => return None,
    };
    zoned.then_some(micros - minutes * 60_000_000)
}
