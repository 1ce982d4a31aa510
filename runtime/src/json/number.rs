//! The values of numbers whose spelling has been checked. Each function takes the text from the number's start on.

use crate::simd::{ONES, padded};

/// The most digits that always fit in a `u64`.
const MOST_DIGITS: usize = 19;

const TENS: [u64; MOST_DIGITS + 1] = {
    let (mut tens, mut at) = ([1; _], 1);
    while at <= MOST_DIGITS {
        tens[at] = tens[at - 1] * 10;
        at += 1;
    }
    tens
};

/// A number that has no point or exponent, and fits.
#[inline]
pub(super) fn integer(text: &[u8]) -> Option<i64> {
    let sign = usize::from(text.first() == Some(&b'-'));
    let (magnitude, end, next) = digits(text, sign, 0);
    if !(1..=MOST_DIGITS).contains(&(end - sign)) || matches!(next, b'.' | b'e' | b'E') {
        return None;
    }
    let signed = (magnitude ^ (sign as u64).wrapping_neg()).wrapping_add(sign as u64);
    (magnitude <= i64::MAX as u64 + sign as u64).then_some(signed.cast_signed())
}

/// Any number, as the nearest double.
#[inline]
pub(super) fn double(text: &[u8]) -> Option<f64> {
    let sign = usize::from(text.first() == Some(&b'-'));
    let (whole, point, next) = digits(text, sign, 0);
    let (all, end, next) = if next == b'.' { digits(text, point + 1, whole) } else { (whole, point + 1, next) };
    let (scale, count) = (end - point - 1, end - sign - 1);
    if point == sign || count > MOST_DIGITS || next | 0x20 == b'e' {
        return any_double(text);
    }
    // If both are exact as doubles, their quotient is the nearest.
    let magnitude = if all >> f64::MANTISSA_DIGITS == 0 && scale < MOST_DIGITS {
        all as i64 as f64 / TENS[scale] as i64 as f64
    } else {
        long_quotient(all, TENS[scale])
    };
    Some(f64::from_bits(magnitude.to_bits() | (sign as u64) << 63))
}

/// Divides to more bits than a double has, and lets the last bit tell of any remainder, so that one rounding is right.
fn long_quotient(dividend: u64, divisor: u64) -> f64 {
    let exponent = 1023 + divisor.leading_zeros() - (62 + dividend.leading_zeros());
    let (dividend, divisor) =
        (u128::from(dividend) << (62 + dividend.leading_zeros()), divisor << divisor.leading_zeros());
    let quotient = (dividend / u128::from(divisor)) as u64;
    let is_inexact = u128::from(quotient) * u128::from(divisor) != dividend;
    (quotient | u64::from(is_inexact)) as i64 as f64 * f64::from_bits(u64::from(exponent) << 52)
}

#[inline(never)]
fn any_double(text: &[u8]) -> Option<f64> {
    fast_float2::parse_partial(text).ok().map(|(number, _)| number)
}

/// Appends the digits from `at` on to `value`, eight at a time. Gives that, where they end, and the byte there.
#[inline(always)]
fn digits(text: &[u8], mut at: usize, mut value: u64) -> (u64, usize, u8) {
    loop {
        let word = u64::from_le_bytes(padded(&text[at..])) ^ (u64::from(b'0') * ONES);
        let others = (word | word.wrapping_add(0x76 * ONES)) & (0x80 * ONES);
        if others == 0 {
            (value, at) = (value.wrapping_mul(TENS[8]).wrapping_add(join(word)), at + 8);
            continue;
        }
        let count = others.trailing_zeros() as usize / 8;
        let value = value.wrapping_mul(TENS[count]).wrapping_add(join(word << 8 << (56 - 8 * count)));
        return (value, at + count, (word >> (8 * count)) as u8 ^ b'0');
    }
}

/// The number that eight bytes from 0 to 9 spell, the first being the most significant.
#[inline(always)]
fn join(digits: u64) -> u64 {
    let pairs = digits.wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff;
    let fours = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
    fours.wrapping_mul(10_000 << 32 | 1) >> 32
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::check;

    #[test]
    fn numbers_are_what_the_standard_library_reads() {
        check(50_000, |rng| {
            let mut text = ["", "-"][rng.usize(..2)].to_owned();
            // Just beside a tie between two doubles, or beside the ends of an integer's range.
            let tie = (rng.u64(1 << 52..1 << 53) * 2 + 1) << rng.u32(..10);
            let any = rng.u64(..) >> rng.u32(..64);
            text += &[any, any, tie + rng.u64(..3) - 1, (1 << 63) + rng.u64(..3) - 1][rng.usize(..4)].to_string();
            match rng.u8(..4) {
                0 if text.len() > 2 => text.insert(rng.usize(2..text.len()), '.'),
                1 => text += &format!(".{}{}", "0".repeat(rng.usize(..20)), rng.u16(..)),
                2 => text += ["e2", "E-7", ".5e+1"][rng.usize(..3)],
                _ => {}
            }
            let followed = [&text, ["", ",", "}, \"é\": 12345"][rng.usize(..3)]].concat();
            assert_eq!(integer(followed.as_bytes()), text.parse().ok(), "{text}");
            assert_eq!(double(followed.as_bytes()).map(f64::to_bits), text.parse().ok().map(f64::to_bits), "{text}");
        });
    }
}
