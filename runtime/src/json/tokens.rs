//! The first pass: finds where each token starts, 64 bytes at a time, and checks what is inside strings.

use fearless_simd::{prelude::*, u8x16, u8x64, u32x8};
use fearless_simd_macros::simd;

use super::escape;
use crate::simd::prefix_xor;

/// The mark of a string that holds an escape.
pub(super) const ESCAPED: u8 = b'\\';
/// The mark of a token that is known to be wrong.
const SPOILED: u8 = 0;

/// Whether a line break ends a value, or is space like any other.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Layout {
    Lines,
    Free,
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

/// A block, and enough after it to load 16 bytes from any multiple of 8.
const WINDOW: usize = 72;
/// How much text is tokenised between checks that the vectors have room.
const STRIDE: usize = 4096;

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

    /// Makes room for `more` tokens, and for a whole vector to be loaded or stored after them.
    #[inline]
    fn reserve(&mut self, more: usize) {
        let needed = self.count + more + 2 * WINDOW;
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

/// What one block tells the next.
#[derive(Default)]
struct Carry {
    /// All ones within a string.
    in_string: u64,
    /// 1 after a byte of a number or a word.
    in_atom: u64,
    /// 1 after a backslash that opens an escape.
    escaping: u64,
    /// Where the last escape that was checked ends. A surrogate pair counts as one.
    escape_end: usize,
}

#[simd]
pub(super) fn tokenize<S: Simd>(simd: S, text: &[u8], layout: Layout, tokens: &mut Tokens) {
    tokens.restart();
    let mut carry = Carry::default();
    let mut padded = [b' '; WINDOW];
    for stride in (0..text.len()).step_by(STRIDE) {
        let end = text.len().min(stride + STRIDE);
        tokens.reserve(end - stride);
        let (marks, starts, mut count) = (&mut tokens.marks[..], &mut tokens.starts[..], tokens.count);
        let mut at = stride;
        while at < end {
            let window = text[at..].first_chunk().unwrap_or_else(|| pad(&text[at..], &mut padded));
            let block = classify(simd, window, layout, &mut carry);
            append(simd, window, at, block.tokens, &mut marks[count..], &mut starts[count..]);
            if block.escapes | block.controls != 0 {
                check_strings(text, at, block, &mut marks[count - 1..], &mut carry.escape_end);
            }
            count += block.tokens.count_ones() as usize;
            at += 64;
        }
        tokens.count = count;
    }
    if carry.in_string != 0 {
        tokens.marks[tokens.count - 1] = SPOILED;
    }
    tokens.push(b'\n', text.len());
}

#[cold]
fn pad<'a>(tail: &[u8], padded: &'a mut [u8; WINDOW]) -> &'a [u8; WINDOW] {
    padded.fill(b' ');
    padded[..tail.len()].copy_from_slice(tail);
    padded
}

/// A bit for each of 64 bytes.
#[derive(Clone, Copy)]
struct Block {
    tokens: u64,
    in_string: u64,
    /// The backslashes that open an escape.
    escapes: u64,
    /// The control characters within strings.
    controls: u64,
}

/// A table that gives back each of `bytes` for its low four bits, and matches no other byte.
const fn by_low_bits(mut bytes: &[u8]) -> [u8; 16] {
    let mut table = [0; 16];
    table[0] = 1;
    while let [byte, rest @ ..] = bytes {
        table[(*byte & 15) as usize] = *byte;
        bytes = rest;
    }
    table
}

#[inline(always)]
fn classify<S: Simd>(simd: S, window: &[u8; WINDOW], layout: Layout, carry: &mut Carry) -> Block {
    let bytes = u8x64::from_slice(simd, &window[..64]);
    let space = match layout {
        Layout::Lines => const { by_low_bits(b" \t\r") },
        Layout::Free => const { by_low_bits(b" \t\r\n") },
    };
    let space = u8x64::block_splat(u8x16::load_array(simd, space));
    let space = space.swizzle_dyn_within_blocks(bytes & 15).simd_eq(bytes).to_bitmask();
    // Setting 0x20 makes square brackets curly. It lets two control characters in, which end an atom in any case.
    let punctuation = u8x64::block_splat(u8x16::load_array(simd, const { by_low_bits(b"{}:,") }));
    let punctuation = punctuation.swizzle_dyn_within_blocks(bytes & 15).simd_eq(bytes | 0x20).to_bitmask();
    let control = bytes.simd_le(0x1f).to_bitmask();
    let mut quote = bytes.simd_eq(b'"').to_bitmask();

    let mut escapes = bytes.simd_eq(b'\\').to_bitmask();
    if escapes | carry.escaping != 0 {
        escapes = opening_backslashes(escapes & !carry.escaping);
        quote &= !(escapes << 1 | carry.escaping);
        carry.escaping = escapes >> 63;
    }

    let mut in_string = prefix_xor(quote) ^ carry.in_string;
    let mut controls = control & in_string;
    if controls != 0 && layout == Layout::Lines {
        (in_string, controls) = end_strings_at_line_breaks(window, in_string, control);
    }
    carry.in_string = (in_string as i64 >> 63) as u64;

    let outside = !(in_string | quote | space);
    let atom = outside & !(punctuation | control);
    let within_atom = atom & (atom << 1 | carry.in_atom);
    carry.in_atom = atom >> 63;
    Block { tokens: (quote & in_string) | (outside & !within_atom), in_string, escapes, controls }
}

/// The first, third, fifth... of each run of backslashes.
#[inline(always)]
fn opening_backslashes(backslashes: u64) -> u64 {
    const EVEN: u64 = 0x5555_5555_5555_5555;
    let run_starts = backslashes & !(backslashes << 1);
    // Adding one to the start of a run clears it.
    let odd_runs = backslashes & backslashes.wrapping_add(run_starts & EVEN);
    backslashes & (EVEN ^ odd_runs)
}

/// Keeps a string that is never closed from taking the lines after it. Gives the new `in_string` and `controls`.
#[cold]
fn end_strings_at_line_breaks(window: &[u8; WINDOW], mut in_string: u64, control: u64) -> (u64, u64) {
    let mut controls = 0;
    for bit in bits(control) {
        if in_string >> bit & 1 == 1 {
            controls |= 1 << bit;
            if window[bit] == b'\n' {
                in_string ^= u64::MAX << bit;
            }
        }
    }
    (in_string, controls)
}

/// For each byte, the places of its set bits.
static PLACES: [[u32; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut byte = 0;
    while byte < 256 {
        let (mut rest, mut filled) = (byte, 0);
        while rest != 0 {
            table[byte][filled] = rest.trailing_zeros();
            (rest, filled) = (rest & (rest - 1), filled + 1);
        }
        byte += 1;
    }
    table
};

/// [`PLACES`] as shuffles.
static SHUFFLES: [[u8; 16]; 256] = {
    let mut table = [[0; 16]; 256];
    let mut entry = 0;
    while entry < 256 * 8 {
        table[entry / 8][entry % 8] = PLACES[entry / 8][entry % 8] as u8;
        entry += 1;
    }
    table
};

/// Writes out the tokens of a block, eight bytes at a time. It has no branch, so it costs the same for any text.
#[inline(always)]
fn append<S: Simd>(simd: S, window: &[u8; WINDOW], at: usize, tokens: u64, marks: &mut [u8], starts: &mut [u32]) {
    let (marks, starts) = (&mut marks[..WINDOW], &mut starts[..WINDOW]);
    let mut base = u32x8::splat(simd, at as u32);
    let mut filled = 0;
    for group in 0..8 {
        let set = usize::from((tokens >> (8 * group)) as u8);
        let bytes = u8x16::from_slice(simd, &window[8 * group..][..16]);
        bytes.swizzle_dyn_within_blocks(SHUFFLES[set]).store_slice(&mut marks[filled..][..16]);
        (base + u32x8::load_array_ref(simd, &PLACES[set])).store_slice(&mut starts[filled..][..8]);
        base += 8;
        filled += set.count_ones() as usize;
    }
}

/// Marks the strings of a block that have escapes or faults. `marks` starts at the last token before the block.
#[inline(always)]
fn check_strings(text: &[u8], at: usize, block: Block, marks: &mut [u8], escape_end: &mut usize) {
    for bit in bits(block.escapes) {
        if at + bit < *escape_end {
            continue;
        }
        let mark = &mut marks[(block.tokens << (63 - bit)).count_ones() as usize];
        match escape::decode(&text[at + bit..]) {
            Ok((_, length)) if block.in_string >> bit & 1 == 1 && *mark != SPOILED => {
                *escape_end = at + bit + length;
                *mark = ESCAPED;
            }
            _ => *mark = SPOILED,
        }
    }
    for bit in bits(block.controls) {
        marks[(block.tokens & !(u64::MAX << bit)).count_ones() as usize] = SPOILED;
    }
}

/// The places of the set bits, lowest first.
#[inline(always)]
pub(super) fn bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(bit)
    })
}
