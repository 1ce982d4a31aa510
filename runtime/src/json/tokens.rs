//! The first pass: finds where each token starts, 64 bytes at a time, and checks what is inside strings.

use fearless_simd::{mask8x64, prelude::*, u8x16, u8x64, u16x32, u32x8};
use fearless_simd_macros::simd;

use super::escape;
use crate::simd::prefix_xor;

/// The mark of a string that holds an escape. No UTF-8 text has this byte.
pub(super) const ESCAPED: u8 = 0xff;
/// The mark of a token that is known to be wrong.
const SPOILED: u8 = 0;

/// Whether a line break ends a value, or is space like any other.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Layout {
    Lines,
    Free,
}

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
    /// The blocks whose strings need a closer look, each after its offset and the number of its first token.
    unusual: Vec<(usize, usize, Block)>,
}

/// How many bytes are classified before their tokens are written out.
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

/// What one block tells the next.
#[derive(Default)]
struct Carry {
    /// All ones within a string.
    in_string: u64,
    /// 1 after a byte of a number or a word.
    in_atom: u64,
    /// 1 after a backslash that opens an escape.
    escaping: u64,
}

#[simd]
pub(super) fn tokenize<S: Simd>(simd: S, text: &[u8], layout: Layout, listing: Listing, tokens: &mut Tokens) {
    tokens.restart();
    let (mut carry, mut escape_end) = (Carry::default(), 0);
    let mut masks = [[0; 8]; STRIDE / 64];
    let mut unusual = std::mem::take(&mut tokens.unusual);
    let (blocks, tail) = text.as_chunks();
    let mut padded = [[b' '; 64]];
    padded[0][..tail.len()].copy_from_slice(tail);
    let mut at = 0;
    // Each step has a loop of its own. Joined, they make a chain too long for the CPU to overlap two blocks.
    for blocks in blocks.chunks(STRIDE / 64).chain([&padded[..]]) {
        let (masks, mut count) = (&mut masks[..blocks.len()], tokens.count);
        for (number, (bytes, mask)) in blocks.iter().zip(&mut *masks).enumerate() {
            let block = classify(simd, bytes, layout, &mut carry);
            if block.escapes | block.controls != 0 {
                unusual.push((at + 64 * number, count, block));
            }
            *mask = block.tokens.to_le_bytes();
            count += block.tokens.count_ones() as usize;
        }
        tokens.reserve(count - tokens.count);
        let (marks, starts) = (&mut tokens.marks[tokens.count..], &mut tokens.starts[tokens.count..]);
        match listing {
            Listing::Table => {
                list_bits(simd, masks, at, starts);
                gather(text, &starts[..count - tokens.count], marks);
            }
            Listing::Compress => compress(simd, blocks, masks, at, marks, starts),
        }
        tokens.count = count;
        for (at, first, block) in unusual.drain(..) {
            check_strings(text, at, block, &mut tokens.marks[first - 1..], &mut escape_end);
        }
        at += 64 * blocks.len();
    }
    tokens.unusual = unusual;
    if carry.in_string != 0 {
        tokens.marks[tokens.count - 1] = SPOILED;
    }
    tokens.push(b'\n', text.len());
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
fn classify<S: Simd>(simd: S, block: &[u8; 64], layout: Layout, carry: &mut Carry) -> Block {
    let bytes = u8x64::load_array_ref(simd, block);
    let space = match layout {
        Layout::Lines => const { by_low_bits(b" \t\r") },
        Layout::Free => const { by_low_bits(b" \t\r\n") },
    };
    let space = u8x64::block_splat(u8x16::load_array(simd, space));
    let space = space.swizzle_dyn_within_blocks(bytes & 15).simd_eq(bytes).to_bitmask();
    // Setting 0x20 makes square brackets curly. It lets in two control characters, which end an atom in any case.
    let punctuation = u8x64::block_splat(u8x16::load_array(simd, const { by_low_bits(b"{}:,") }));
    let punctuation = punctuation.swizzle_dyn_within_blocks(bytes & 15).simd_eq(bytes | 0x20);
    let (control, backslash) = (bytes.simd_le(0x1f), bytes.simd_eq(b'\\'));
    let ends_atom = (punctuation | control).to_bitmask();

    let mut quote = bytes.simd_eq(b'"').to_bitmask();
    let mut in_string = prefix_xor(quote) ^ carry.in_string;
    let (mut escapes, mut controls) = (0, 0);
    if (control | backslash).to_bitmask() & in_string | carry.escaping != 0 {
        escapes = opening_backslashes(backslash.to_bitmask() & !carry.escaping);
        quote &= !(escapes << 1 | carry.escaping);
        carry.escaping = escapes >> 63;
        in_string = prefix_xor(quote) ^ carry.in_string;
        controls = control.to_bitmask() & in_string;
        if controls != 0 && layout == Layout::Lines {
            (in_string, controls) = end_strings_at_line_breaks(block, in_string, control.to_bitmask());
        }
    }
    carry.in_string = (in_string as i64 >> 63) as u64;

    let outside = !(in_string | quote | space);
    let atom = outside & !ends_atom;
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
fn end_strings_at_line_breaks(block: &[u8], mut in_string: u64, control: u64) -> (u64, u64) {
    let mut controls = 0;
    for bit in bits(control) {
        if in_string >> bit & 1 == 1 {
            controls |= 1 << bit;
            if block[bit] == b'\n' {
                in_string ^= u64::MAX << bit;
            }
        }
    }
    (in_string, controls)
}

/// For each byte, the places of its set bits.
#[repr(align(32))]
struct Places([[u32; 8]; 256]);

static PLACES: Places = {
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
    Places(table)
};

/// Writes the places of the set bits, counted from `first`. With no branch, it costs the same for any text.
#[inline(always)]
fn list_bits<S: Simd>(simd: S, masks: &[[u8; 8]], first: usize, places: &mut [u32]) {
    let (mut count, mut base) = (0, u32x8::splat(simd, first as u32));
    for mask in masks {
        let (places, mut filled) = (&mut places[count..][..72], 0);
        for &byte in mask {
            (base + u32x8::load_array_ref(simd, &PLACES.0[usize::from(byte)])).store_slice(&mut places[filled..][..8]);
            base += 8;
            filled += byte.count_ones() as usize;
        }
        count += filled;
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

/// Does the work of [`list_bits`] and [`gather`], a whole block at a time.
#[inline(always)]
fn compress<S: Simd>(simd: S, blocks: &[[u8; 64]], masks: &[[u8; 8]], at: usize, marks: &mut [u8], starts: &mut [u32]) {
    let (lanes, mut count) = (u8x64::from_fn(simd, |lane| lane as u8), 0);
    for (number, (block, &mask)) in blocks.iter().zip(masks).enumerate() {
        let (bits, base) = (u64::from_le_bytes(mask), (at + 64 * number) as u32);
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
