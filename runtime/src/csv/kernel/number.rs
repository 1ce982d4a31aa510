//! Numbers: an optional minus, and digits with at most one point. The vector code takes up to 16 characters.

use fearless_simd::{f64x4, i16x16, i64x4, prelude::*, u8x32, u16x16};
use fearless_simd_macros::simd;

use super::{Fields, LANES, Lanes, Outcome, ROWS, Span, Words, bytes_above, each_vector, ones_where};
use crate::{
    number::parse_integer,
    simd::{ONES, bits},
};

const ZEROS: u64 = b'0' as u64 * ONES;

/// The number `digits / divisor` in each lane.
struct Numbers<S: Simd> {
    digits: Words<S>,
    /// A power of ten, or zero if there is no point.
    divisor: Words<S>,
    /// All ones after a minus.
    negative: Words<S>,
    faults: Words<S>,
}

/// The number that eight bytes from 0 to 9 spell, the first being the most significant.
#[inline(always)]
fn join_digits<S: Simd>(simd: S, digits: Words<S>) -> Words<S> {
    let weights = |weights: u64| Words::splat(simd, weights).bitcast::<i16x16<S>>();
    let pairs = (digits.bitcast::<u16x16<S>>() * (10 << 8 | 1)) >> 8;
    let fours: Words<S> = pairs.bitcast::<i16x16<S>>().pairwise_dot_product(weights(0x0001_0064_0001_0064)).bitcast();
    (fours | fours >> 16).bitcast::<i16x16<S>>().pairwise_dot_product(weights(0x0001_2710)).bitcast()
}

/// Reads words whose bytes have had `'0'` taken from them, and whose characters end at the last byte.
#[inline(always)]
fn read_word<S: Simd>(simd: S, word: Words<S>, point: Option<u8>) -> Numbers<S> {
    let zero = Words::splat(simd, 0);
    let (mut word, mut divisor) = (word, zero);
    if let Some(point) = point {
        let points = word.bitcast::<u8x32<S>>().simd_eq(point ^ b'0').select(u8x32::splat(simd, 1), zero.bitcast());
        let points: Words<S> = points.bitcast();
        // The digits before the first point move up over it. A second point stays, and is no digit.
        let moved = ((points ^ (points - 1)) << 7 | 0xFF) & !ones_where(simd, points.simd_eq(0));
        word ^= (word ^ word << 8) & moved;
        divisor = join_digits(simd, points);
    }
    Numbers { digits: join_digits(simd, word), divisor, negative: zero, faults: bytes_above(simd, word, 9 * ONES) }
}

/// Reads fields of up to eight characters; of longer ones, all but the last eight.
#[inline(always)]
fn read_head<S: Simd>(lanes: Lanes<S>, first: Words<S>, point: Option<u8>) -> Numbers<S> {
    let Lanes { simd, lengths, .. } = lanes;
    let first = first ^ ZEROS;
    let negative = ones_where(simd, (first & 0xFF).simd_eq(u64::from(b'-' ^ b'0')));
    let unsigned = first ^ (negative & u64::from(b'-' ^ b'0'));
    Numbers { negative, ..read_word(simd, unsigned << ((Words::splat(simd, 0) - (lengths << 3)) & 63), point) }
}

/// Adds the last eight characters of the fields that are longer than that.
#[inline(always)]
fn read_tail<S: Simd>(lanes: Lanes<S>, head: Numbers<S>, last: Words<S>, point: Option<u8>) -> Numbers<S> {
    let Lanes { simd, lengths, .. } = lanes;
    let is_long = lengths.bitcast::<i64x4<S>>().simd_gt(8);
    let tail = read_word(simd, (last ^ ZEROS) & ones_where(simd, is_long), point);
    let (whole_head, whole_tail) = (head.divisor.simd_eq(0), tail.divisor.simd_eq(0));
    let shift = whole_tail.select(Words::splat(simd, 100_000_000), Words::splat(simd, 10_000_000));
    let shift = is_long.select(shift, Words::splat(simd, 1)) & 0xFFFF_FFFF;
    let too_long = (lengths - 1) >> 4;
    Numbers {
        digits: (head.digits & 0xFFFF_FFFF) * shift + tail.digits,
        divisor: (head.divisor & 0xFFFF_FFFF) * shift + tail.divisor,
        negative: head.negative,
        faults: head.faults | tail.faults | too_long | !ones_where(simd, whole_head | whole_tail),
    }
}

/// Gives `convert` the numbers a vector at a time. It returns their values, and zero in each lane that it accepts.
#[inline(always)]
fn each_number<S: Simd>(
    simd: S,
    fields: Fields,
    point: Option<u8>,
    words: &mut [u64; ROWS],
    convert: impl Fn(Numbers<S>) -> (Words<S>, Words<S>),
) -> Outcome {
    let mut gathered = [[0; ROWS]; _];
    fields.gather(Span::start, [0], &mut gathered);
    let [first] = &gathered;
    let mut last = None;
    if fields.any_longer_than(8) {
        fields.gather(|span| span.end().saturating_sub(8), [0], last.insert([[0; ROWS]]));
    }
    each_vector(
        simd,
        fields,
        words,
        #[inline(always)]
        |lanes| {
            let mut numbers = read_head(lanes, lanes.load(first), point);
            if let Some([last]) = &last {
                numbers = read_tail(lanes, numbers, lanes.load(last), point);
            }
            // A minus and a point are not yet a number.
            let digit_count = lanes.lengths + numbers.negative + !ones_where(simd, numbers.divisor.simd_eq(0));
            let faults = numbers.faults | ones_where(simd, digit_count.simd_eq(0));
            let (values, more_faults) = convert(numbers);
            (values, faults | more_faults)
        },
    )
}

/// A double holds every whole number below this, in the low bits of their sum.
const EXACT: f64 = (1_u64 << 52) as f64;

/// Right only below [`EXACT`].
#[inline(always)]
fn to_doubles<S: Simd>(whole: Words<S>) -> f64x4<S> {
    (whole | EXACT.to_bits()).bitcast::<f64x4<S>>() - EXACT
}

#[inline(always)]
fn divisors<S: Simd>(simd: S, divisor: Words<S>) -> f64x4<S> {
    to_doubles(divisor - ones_where(simd, divisor.simd_eq(0)))
}

#[simd]
pub(super) fn integers<S: Simd>(simd: S, fields: Fields, largest: u64, words: &mut [u64; ROWS]) -> Outcome {
    each_number(
        simd,
        fields,
        None,
        words,
        #[inline(always)]
        |Numbers { digits, negative, .. }| {
            ((digits ^ negative) - negative, (Words::splat(simd, largest) - digits) >> 63)
        },
    )
}

/// The digits and the divisor are exact, so one division rounds as the full algorithm would.
#[simd]
pub(super) fn doubles<S: Simd>(simd: S, fields: Fields, point: u8, words: &mut [u64; ROWS]) -> Outcome {
    each_number(
        simd,
        fields,
        Some(point),
        words,
        #[inline(always)]
        |Numbers { digits, divisor, negative, .. }| {
            let values = to_doubles(digits) / divisors(simd, divisor);
            (values.bitcast::<Words<S>>() | negative << 63, digits >> 52)
        },
    )
}

pub(super) fn long_integer(field: &[u8], largest: u64) -> Option<u64> {
    let value = parse_integer::<i64>(field).filter(|value| value.unsigned_abs() <= largest && field[0] != b'+')?;
    Some(value.cast_unsigned())
}

/// A number with a `.` and up to 17 digits that count, as programs print doubles.
pub(super) fn long_double(field: &[u8]) -> Option<u64> {
    let point = field.iter().position(|&byte| byte == b'.')?;
    let first = field.iter().position(|byte| !matches!(byte, b'-' | b'0' | b'.'))?;
    let is_plain = field[first].is_ascii_digit() && field.len() - first <= 17 + usize::from(point > first);
    is_plain.then(|| fast_float2::parse::<f64, _>(field).ok())?.filter(|value| value.is_normal()).map(f64::to_bits)
}

/// Declines each double that lies halfway between two floats, since rounding it again may go the wrong way.
pub(super) fn to_floats(mut outcome: Outcome, words: &[u64; ROWS]) -> Outcome {
    for row in bits(outcome.converted) {
        outcome.converted ^= u64::from(words[row] << 35 == 1 << 63) << row;
    }
    outcome
}

/// Declines a number that would need rounding.
#[simd]
pub(super) fn decimals<S: Simd>(
    simd: S,
    fields: Fields,
    point: u8,
    (precision, scale): (u8, u8),
    words: &mut [u64; ROWS],
) -> Outcome {
    let unit = 10_u128.pow(scale.into()) as f64;
    // Past 10^22 a power of ten is not exact, but then only zero is below the bound.
    let bound = EXACT.min(10_u128.pow(precision.into()) as f64);
    each_number(
        simd,
        fields,
        Some(point),
        words,
        #[inline(always)]
        |Numbers { digits, divisor, negative, .. }| {
            let factor = f64x4::splat(simd, unit) / divisors(simd, divisor);
            let scaled = to_doubles(digits) * factor;
            let fits = factor.simd_ge(1.0) & scaled.simd_lt(if scale > 22 { 1.0 } else { bound });
            let scaled = (scaled + EXACT).bitcast::<Words<S>>() ^ EXACT.to_bits();
            ((scaled ^ negative) - negative, digits >> 52 | !ones_where(simd, fits))
        },
    )
}

#[simd]
pub(super) fn leading_zeros<S: Simd>(simd: S, fields: Fields) -> u64 {
    let mut gathered = [[0; ROWS]; _];
    fields.gather(Span::start, [0], &mut gathered);
    let [first] = &gathered;
    (0..fields.vectors()).rev().fold(
        0,
        #[inline(always)]
        |rows, number| {
            let first = Words::from_slice(simd, &first[number * LANES..][..LANES]);
            let unsigned = (first & 0xFF).simd_eq(u64::from(b'-')).select(first >> 8, first);
            rows << LANES | ((unsigned & 0xF0FF).simd_eq(ZEROS & 0xFFFF) | first.simd_eq(u64::MAX)).to_bitmask()
        },
    )
}
