//! The spelling of JSON's numbers and words.

use fearless_simd::{prelude::*, u8x32};

pub(super) fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n')
}

pub(super) fn is_number(text: &[u8]) -> bool {
    after_number(text).is_some_and(<[u8]>::is_empty)
}

/// The length of the `true`, `false` or `null` that opens `text`.
#[inline(always)]
pub(super) fn word_length(text: &[u8]) -> Option<usize> {
    let word = u64::from_le_bytes(crate::simd::padded(text));
    let is_false = word << 24 == u64::from_le_bytes(*b"\0\0\0false");
    let is_short = (word as u32 == u32::from_le_bytes(*b"true")) | (word as u32 == u32::from_le_bytes(*b"null"));
    (is_false | is_short).then_some(4 + usize::from(is_false))
}

/// The length of the number that opens `text`.
#[inline(always)]
pub(super) fn number_length<S: Simd>(simd: S, text: &[u8]) -> Option<usize> {
    if let Some(window) = text.first_chunk::<33>() {
        let bytes = u8x32::from_slice(simd, &window[..32]);
        let (sign, digits) = (u64::from(window[0] == b'-'), (bytes - b'0').simd_le(9).to_bitmask());
        let others = !(digits | sign);
        // Only the first byte that is not a digit may be a point, and then only between digits.
        let points = bytes.simd_eq(b'.').to_bitmask() & digits >> 1;
        let length = (others & (!points | others.wrapping_sub(1))).trailing_zeros() as usize;
        let leading_zero = u64::from(window[sign as usize] == b'0') & digits >> 1 >> sign;
        if length < 32 && (!digits >> sign & 1 | leading_zero == 0) && window[length] | 0x20 != b'e' {
            return Some(length);
        }
    }
    after_number(text).map(|rest| text.len() - rest.len())
}

#[inline(never)]
fn after_number(text: &[u8]) -> Option<&[u8]> {
    let mut rest = match text.strip_prefix(b"-").unwrap_or(text) {
        [b'0', rest @ ..] => rest,
        digits => after_digits(digits)?,
    };
    if let [b'.', fraction @ ..] = rest {
        rest = after_digits(fraction)?;
    }
    match rest {
        [b'e' | b'E', b'+' | b'-', exponent @ ..] | [b'e' | b'E', exponent @ ..] => after_digits(exponent),
        _ => Some(rest),
    }
}

/// What follows one digit or more.
fn after_digits(text: &[u8]) -> Option<&[u8]> {
    let count = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    (count > 0).then(|| &text[count..])
}
