//! Appends a few ASCII characters with one store, where a copy of unknown length would be a call.

#![allow(unsafe_code)]

/// Appends the first `length` of `bytes`, without their top bits.
#[inline(always)]
pub fn push<const N: usize>(out: &mut String, bytes: [u8; N], length: usize) {
    // SAFETY: the text keeps all its bytes, and those that it gains are ASCII.
    let text = unsafe { out.as_mut_vec() };
    let end = text.len() + length.min(N);
    text.extend_from_slice(&bytes.map(|byte| byte & 0x7f));
    text.truncate(end);
}

/// The eight digits of a number under 100,000,000, with the first in the lowest byte. They are values, not characters.
#[inline(always)]
pub fn eight_digits(number: u32) -> u64 {
    // Each step halves the lanes, dividing all of them with one multiplication.
    let fours = u64::from(number / 10_000) | u64::from(number % 10_000) << 32;
    let hundreds = (fours * 10_486) >> 20 & 0x0000_007f_0000_007f;
    let pairs = hundreds | (fours - hundreds * 100) << 16;
    let tens = (pairs * 103) >> 10 & 0x000f_000f_000f_000f;
    tens | (pairs - tens * 10) << 8
}

/// The characters of what [`eight_digits`] gives.
#[inline(always)]
pub fn spelled(digits: u64) -> [u8; 8] {
    (digits | u64::from_le_bytes([b'0'; 8])).to_le_bytes()
}
