//! Makes each doubled quote of a field one.

use fearless_simd::{Level, mask8x32, prelude::*, u8x32};
use fearless_simd_macros::simd;

use crate::simd::{dispatch, padded, prefix_xor};

/// The field is the first `length` bytes of `text`, and all its quotes are in pairs.
pub fn undouble<'a>(level: Level, text: &[u8], length: usize, quote: u8, room: &'a mut Vec<u8>) -> &'a [u8] {
    if room.len() < length + 32 {
        room.resize(length + 32, 0);
    }
    let written = dispatch!(level, simd => copy(simd, text, length, quote, room));
    &room[..written]
}

#[simd]
fn copy<S: Simd>(simd: S, text: &[u8], length: usize, quote: u8, out: &mut [u8]) -> usize {
    let (mut written, mut in_pair) = (0, 0);
    for at in (0..length).step_by(32) {
        let bytes = u8x32::load_array(simd, padded(&text[at..]));
        let quotes = bytes.simd_eq(quote).to_bitmask();
        let odd = prefix_xor(quotes) ^ in_pair;
        let kept = !(quotes & odd) & u64::MAX >> (64 - (length - at).min(32));
        bytes.compress(mask8x32::from_bitmask(simd, kept)).store_slice(&mut out[written..][..32]);
        (written, in_pair) = (written + kept.count_ones() as usize, (odd.cast_signed() >> 63).cast_unsigned());
    }
    written
}
