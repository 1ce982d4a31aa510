//! Follows the automaton through a text, checking the values between its steps.
//!
//! Each step waits for the place where the last one ended, so nothing that can be left out stands between the two. One
//! check of that place serves all the arrays, which have room for a step beyond it.

use fearless_simd::{prelude::*, u8x32, u8x64, u32x8};
use fearless_simd_macros::simd;

use super::{DONE, END, START, STEP_BYTES, STEP_TOKENS, Step, Then};
use crate::{
    json::{
        atom, escape,
        tokens::{ESCAPED, Tokens},
    },
    simd::bits,
};

const PLACES: usize = 1 << 16;
/// Every place, a step of any length from the last, and a load or a store from there.
const ROOM: usize = PLACES + 512;
/// Leaves places for the [`END`] of the text, and for a step that is tried there.
pub(super) const LONGEST_TEXT: usize = PLACES - 256;

#[repr(align(64))]
pub(super) struct Room {
    /// The text, and then [`END`] for a block or more.
    text: [u8; ROOM],
    /// A bit for each byte that ends the plain part of a string, and for a block after the text.
    stops: [u8; ROOM / 8],
    /// The brackets that are open, by their depth.
    open: [u16; 256],
}

impl Default for Room {
    fn default() -> Room {
        Room { text: [0; _], stops: [0; _], open: [0; _] }
    }
}

impl Room {
    #[inline(always)]
    fn fill<S: Simd>(&mut self, simd: S, text: &[u8]) {
        let (whole, tail) = text.as_chunks();
        let (copies, stops) = (self.text.as_chunks_mut::<64>().0, self.stops.as_chunks_mut::<8>().0);
        for ((block, copy), stops) in whole.iter().zip(&mut *copies).zip(&mut *stops) {
            let bytes = u8x64::load_array_ref(simd, block);
            bytes.store_slice(copy);
            *stops = stops_in(bytes);
        }
        let last = whole.len();
        copies[last..][..2].fill([END; 64]);
        copies[last][..tail.len()].copy_from_slice(tail);
        (stops[last], stops[last + 1]) = (stops_in(u8x64::load_array_ref(simd, &copies[last])), [0xff; 8]);
    }

    /// The first byte from `at` on that is a quote, a backslash or a control character, or is past the text.
    #[inline(always)]
    fn stop_from(&self, at: usize) -> usize {
        let word = |byte: usize| self.stops[byte..].first_chunk().map_or(0, |&word| u64::from_le_bytes(word));
        let near = word(at / 8) >> (at % 8);
        if near != 0 {
            return at + near.trailing_zeros() as usize;
        }
        let mut byte = at / 8 + 8;
        while word(byte) == 0 {
            byte += 8;
        }
        byte * 8 + word(byte).trailing_zeros() as usize
    }

    /// Where a string ends that has something other than its closing quote at `stop`, if it is sound.
    #[inline(never)]
    fn escaped_string_end(&self, mut stop: usize) -> Option<usize> {
        loop {
            let rest = &self.text[stop..];
            let (_, length) = match rest[0] {
                b'"' => return Some(stop + 1),
                b'\\' => escape::decode_simple(rest).or_else(|| escape::decode(rest).ok())?,
                _ => return None,
            };
            stop = self.stop_from(stop + length);
        }
    }
}

#[inline(always)]
fn stops_in<S: Simd>(bytes: u8x64<S>) -> [u8; 8] {
    // Flipping this bit puts the quote just after the control characters.
    ((bytes ^ 2).simd_le(0x20) | bytes.simd_eq(b'\\')).to_bitmask().to_le_bytes()
}

/// Gives the number of steps that were tried in vain, or `None` if none fits after the tokens that it has listed.
#[simd]
pub(super) fn follow<S: Simd>(
    simd: S,
    steps: &[Step],
    text: &[u8],
    room: &mut Room,
    tokens: &mut Tokens,
) -> Option<usize> {
    room.fill(simd, text);
    tokens.restart();
    tokens.reserve(ROOM);
    let marks = tokens.marks.first_chunk_mut::<ROOM>()?;
    let (starts, links) = (tokens.starts.first_chunk_mut::<ROOM>()?, tokens.links.first_chunk_mut::<ROOM>()?);
    let (mut number, mut at, mut count, mut misses) = (START, 0, 1u16, 0);
    while let Some(step) = steps.get(usize::from(number)).filter(|_| at < PLACES) {
        let here = u8x32::from_slice(simd, &room.text[at..][..STEP_BYTES]);
        let differing = !here.simd_eq(u8x32::load_array_ref(simd, &step.bytes)).to_bitmask() as u32;
        let value = at + usize::from(step.length);
        let (first, after) = (usize::from(count), count + step.tokens);
        marks[first..][..STEP_TOKENS].copy_from_slice(&step.marks);
        let end = match step.then {
            _ if differing & step.mask != 0 => None,
            Then::String => match room.stop_from(value) {
                stop if room.text[stop] == b'"' => Some(stop + 1),
                stop => {
                    marks[usize::from(after - 1)] = ESCAPED;
                    room.escaped_string_end(stop)
                }
            },
            Then::Atom => {
                let rest = &room.text[value..];
                let length = if rest[0] <= b'9' { atom::number_length(simd, rest) } else { atom::word_length(rest) };
                marks[usize::from(after - 1)] = rest[0];
                length.map(|length| value + length)
            }
            Then::Step => Some(value),
        };
        let Some(end) = end else {
            (number, misses) = (step.other, misses + 1);
            continue;
        };
        (u32x8::load_array_ref(simd, &step.starts) + at as u32).store_slice(&mut starts[first..][..STEP_TOKENS]);
        for lane in bits(step.brackets.into()) {
            let (token, open) = (count + lane as u16, &mut room.open[usize::from(step.depths[lane % STEP_TOKENS])]);
            // Of the brackets, those that open have this bit.
            if step.marks[lane % STEP_TOKENS] & 2 != 0 {
                *open = token;
            } else {
                (links[usize::from(*open)], links[usize::from(token)]) = (token.into(), (*open).into());
            }
        }
        (number, at, count) = (step.next, end, after);
    }
    tokens.count = count.into();
    (number == DONE).then_some(misses)
}
