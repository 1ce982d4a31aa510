//! The first pass: lists where each token starts, and checks what is inside strings.

use fearless_simd::{mask8x64, prelude::*, u8x64, u16x32};
use fearless_simd_macros::simd;

use super::{
    classes::{Classes, Layout, STRIDE},
    escape, places,
};
use crate::simd::{bits, padded};

/// The mark of a string that holds an escape. No UTF-8 text has this byte.
pub(super) const ESCAPED: u8 = 0xff;
/// The mark of a token that is known to be wrong.
const SPOILED: u8 = 0;

/// How a mask of tokens becomes a list.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Listing {
    /// Look up eight bits at a time.
    Table,
    /// One instruction on AVX-512. Emulated, it takes three times as long as the table.
    Compress,
}

/// The tokens of a text, between two line breaks that stand for its ends.
///
/// The vectors only grow, and what they hold past `count` means nothing.
#[derive(Default)]
pub(super) struct Tokens {
    pub count: usize,
    /// Each token's first byte, or [`ESCAPED`].
    pub marks: Vec<u8>,
    pub starts: Vec<u32>,
    /// For a bracket, the number of the token that matches it.
    pub links: Vec<u32>,
}

impl Tokens {
    pub fn restart(&mut self) {
        self.count = 0;
        self.push(b'\n', 0);
    }

    pub fn push(&mut self, mark: u8, start: usize) {
        self.reserve(1);
        self.marks[self.count] = mark;
        self.starts[self.count] = start as u32;
        self.count += 1;
    }

    /// A bit for each of the 64 marks from `first` on that is a token's.
    #[inline(always)]
    pub fn live_from(&self, first: usize) -> u64 {
        u64::MAX >> (first + 64).saturating_sub(self.count)
    }

    /// Makes room for `more` tokens, and for a whole vector to be loaded or stored after them.
    #[inline]
    pub fn reserve(&mut self, more: usize) {
        let needed = self.count + more + 128;
        if needed > self.marks.len() {
            self.grow(needed);
        }
    }

    #[cold]
    fn grow(&mut self, needed: usize) {
        let size = needed + needed / 4;
        self.marks.resize(size, 0);
        self.starts.resize(size, 0);
        self.links.resize(size, 0);
    }
}

/// The memory that [`tokenize`] works in.
#[derive(Default)]
pub(super) struct Room {
    classes: Classes,
    escapes: Vec<u32>,
}

#[simd]
pub(super) fn tokenize<S: Simd>(
    simd: S,
    text: &[u8],
    layout: Layout,
    listing: Listing,
    room: &mut Room,
    tokens: &mut Tokens,
) {
    let Room { classes, escapes } = room;
    tokens.restart();
    classes.restart();
    let (whole, tail) = text.as_chunks();
    let padded = padded(tail);
    let mut escape_end = 0;
    for first in (0..=whole.len()).step_by(STRIDE) {
        let (at, blocks) = (64 * first, &whole[first..whole.len().min(first + STRIDE)]);
        let last = (blocks.len() < STRIDE).then_some(&padded);
        let width = classes.fill(simd, blocks, last, layout);
        let masks = &classes.tokens[..width];
        let count = masks.iter().map(|mask| mask.count_ones() as usize).sum();
        tokens.reserve(count);
        let (marks, starts) = (&mut tokens.marks[tokens.count..], &mut tokens.starts[tokens.count..]);
        match listing {
            Listing::Table => {
                places::list(simd, masks, count, at, starts);
                gather(text, &starts[..count], marks);
            }
            Listing::Compress => compress(simd, blocks.iter().chain(last), masks, at, marks, starts),
        }
        if classes.has_unusual_strings(width) {
            let escapes = places::listed(simd, &classes.escapes[..width], 0, escapes);
            check_strings(text, at, classes, escapes, &mut tokens.marks[tokens.count - 1..], &mut escape_end);
        }
        tokens.count += count;
    }
    if classes.ends_in_string() {
        tokens.marks[tokens.count - 1] = SPOILED;
    }
    tokens.push(b'\n', text.len());
}

/// Marks the strings of the stride `at` that have escapes or faults. `marks` starts at the last token before it.
#[inline(always)]
fn check_strings(text: &[u8], at: usize, classes: &Classes, escapes: &[u32], marks: &mut [u8], escape_end: &mut usize) {
    let (mut before, mut count) = ([0; STRIDE], 0);
    for (before, tokens) in before.iter_mut().zip(&classes.tokens).take((text.len() - at) / 64 + 1) {
        (*before, count) = (count, count + tokens.count_ones());
    }
    // The last token that starts before a byte of the stride.
    let token_of = |place: usize| {
        let block = place / 64 % STRIDE;
        (before[block] + (classes.tokens[block] & !(u64::MAX << (place % 64))).count_ones()) as usize
    };
    for &place in escapes {
        let (start, mark) = (at + place as usize, &mut marks[token_of(place as usize)]);
        *mark = if *mark == SPOILED { SPOILED } else { ESCAPED };
        // What is left is half of a surrogate pair, or is wrong.
        if escape::decode_simple(&text[start..]).is_none() && start >= *escape_end {
            match escape::decode(&text[start..]) {
                Ok((_, length)) => *escape_end = start + length,
                Err(_) => *mark = SPOILED,
            }
        }
    }
    for &(block, controls) in &classes.controls_in_strings {
        bits(controls).for_each(|bit| marks[token_of(64 * block + bit)] = SPOILED);
    }
}

/// Copies the byte at each of `starts`. Shuffling them out beside their places measures slower.
#[inline(always)]
fn gather(text: &[u8], starts: &[u32], marks: &mut [u8]) {
    let (whole, rest) = starts.as_chunks::<8>();
    for (marks, starts) in marks.as_chunks_mut::<8>().0.iter_mut().zip(whole) {
        marks.iter_mut().zip(starts).for_each(|(mark, &start)| *mark = text[start as usize]);
    }
    marks[8 * whole.len()..].iter_mut().zip(rest).for_each(|(mark, &start)| *mark = text[start as usize]);
}

/// Does the work of [`places::list`] and [`gather`], a whole block at a time.
#[inline(always)]
fn compress<'a, S: Simd>(
    simd: S,
    blocks: impl Iterator<Item = &'a [u8; 64]>,
    masks: &[u64],
    at: usize,
    marks: &mut [u8],
    starts: &mut [u32],
) {
    let (lanes, mut count) = (u8x64::from_fn(simd, |lane| lane as u8), 0);
    for (number, (block, &bits)) in blocks.zip(masks).enumerate() {
        let base = (at + 64 * number) as u32;
        let mask = mask8x64::from_bitmask(simd, bits);
        u8x64::load_array_ref(simd, block).compress(mask).store_slice(&mut marks[count..][..64]);
        let (first, second) = simd.widen_u8x64(lanes.compress(mask));
        store_places(simd, first, base, &mut starts[count..]);
        if bits.count_ones() > 32 {
            store_places(simd, second, base, &mut starts[count + 32..]);
        }
        count += bits.count_ones() as usize;
    }
}

#[inline(always)]
fn store_places<S: Simd>(simd: S, offsets: u16x32<S>, base: u32, places: &mut [u32]) {
    let (low, high) = simd.widen_u16x32(offsets);
    (low + base).store_slice(&mut places[..16]);
    (high + base).store_slice(&mut places[16..32]);
}
