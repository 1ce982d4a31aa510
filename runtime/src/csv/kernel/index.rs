//! Finds the fields and lines of a window of text, 64 bytes at a time.
//!
//! Every line end ends a record here, even inside quotes. So a stray quote spoils only its own line, and a record that
//! spans lines is left to the plain parser.

use fearless_simd::{Level, prelude::*, u8x64, u16x8};
use fearless_simd_macros::simd;

use super::{Span, Spans};
use crate::simd::{dispatch, prefix_xor};

/// The most text that is indexed at once. Its positions fit in 16 bits.
pub const WINDOW: usize = 60 << 10;

/// Room for any `u16` and a vector after it, so that an array needs no bounds checks. Few of its pages are touched.
const ROOM: usize = (1 << 16) + 8;

/// The bytes that have a meaning.
#[derive(Clone, Copy, Debug)]
pub struct Marks {
    pub separator: u8,
    pub line_end: u8,
    /// The line break that is not `line_end`. It is in order only just before one.
    pub other_break: u8,
    pub quote: u8,
    /// An escape that is not the quote. With one, a doubled quote is not in order.
    pub escape: u8,
    /// Whether a quote is text if it does not start a field. It is not where spaces before it are passed over.
    pub takes_bare_quotes: bool,
}

impl Marks {
    /// Stands for a mark that is not in use. UTF-8 never holds it.
    pub const NONE: u8 = 0xFE;
}

/// Where the fields of a window are.
pub struct Index {
    /// Where each field starts, which is one past the end of the field before it.
    starts: Box<[u16; 2 * ROOM]>,
    /// The number of each line's first field.
    firsts: Box<[u16; ROOM]>,
    found: Findings,
    pub lines: usize,
}

#[derive(Default)]
struct Findings {
    /// The lines that the plain parser must read.
    declined: Lines,
    /// The lines that may have a quote.
    quoted: Lines,
    /// The lines that may have a doubled quote.
    doubled: Lines,
    /// Not zero if the window has any.
    other_breaks: u64,
}

/// A bit for each line of a window.
#[derive(Default)]
struct Lines(Vec<u64>);

impl Lines {
    #[inline(always)]
    fn set_from(&mut self, first: usize, bits: u64) {
        let bits = u128::from(bits) << (first % 64);
        self.0[first / 64 + 1] |= (bits >> 64) as u64;
        self.0[first / 64] |= bits as u64;
    }

    fn get_from(&self, first: usize) -> u64 {
        ((u128::from(self.0[first / 64]) | u128::from(self.0[first / 64 + 1]) << 64) >> (first % 64)) as u64
    }
}

impl Default for Index {
    fn default() -> Index {
        fn zeros<const N: usize>() -> Box<[u16; N]> {
            vec![0; N].try_into().expect("the lengths agree")
        }
        Index { starts: zeros(), firsts: zeros(), found: Findings::default(), lines: 0 }
    }
}

impl Index {
    /// Indexes the whole lines of `text`, which is no longer than [`WINDOW`].
    pub fn fill(&mut self, level: Level, text: &[u8], marks: Marks) {
        for Lines(bits) in [&mut self.found.declined, &mut self.found.quoted, &mut self.found.doubled] {
            bits.clear();
            bits.resize(text.len() / 64 + 2, 0);
        }
        self.found.other_breaks = 0;
        dispatch!(level, simd => fill(simd, text, marks, self));
    }

    /// A bit for each line from `first` on that may have a doubled quote.
    pub fn doubled(&self, first: usize) -> u64 {
        self.found.doubled.get_from(first)
    }

    pub fn has_other_breaks(&self) -> bool {
        self.found.other_breaks != 0
    }

    /// A bit for each line from `first` on that may have a quote.
    pub fn quoted(&self, first: usize) -> u64 {
        self.found.quoted.get_from(first)
    }

    /// Where a line starts. The line after the last starts where the last ends.
    #[inline]
    pub fn line_start(&self, line: usize) -> usize {
        self.starts[usize::from(self.firsts[usize::from(line as u16)])].into()
    }

    pub fn decline(&mut self, line: usize) {
        self.found.declined.set_from(line, 1);
    }

    /// A bit for each of the `rows` lines from `first` on that is in order and has `width` fields.
    pub fn regular(&self, first: usize, rows: usize, width: usize) -> u64 {
        let counts = self.firsts[first..=first + rows].windows(2).map(|pair| pair[1].wrapping_sub(pair[0]));
        let Ok(width) = u16::try_from(width) else { return 0 };
        let fitting = if counts.clone().fold(0, |differences, count| differences | (count ^ width)) == 0 {
            super::first_rows(rows)
        } else {
            counts.rev().fold(0, |fitting, count| fitting << 1 | u64::from(count == width))
        };
        fitting & !self.found.declined.get_from(first)
    }

    /// Where field `place` is in each line from `first` on, with its quotes. It means nothing for an irregular line.
    #[inline]
    pub fn spans(&self, first: usize, rows: usize, place: usize, spans: &mut Spans) {
        let (lines, place) = (self.firsts[first..].as_chunks::<8>().0, place as u16);
        for (spans, firsts) in spans.as_chunks_mut::<8>().0.iter_mut().zip(lines).take(rows.div_ceil(8)) {
            *spans = firsts.map(|first| self.field(first, place).0);
        }
    }

    #[inline]
    pub fn span(&self, line: usize, place: usize) -> Span {
        self.field(self.firsts[line], place as u16)
    }

    #[inline(always)]
    fn field(&self, first: u16, place: u16) -> Span {
        let number = usize::from(first) + usize::from(place);
        Span(u32::from(self.starts[number]) | u32::from(self.starts[number + 1]) << 16).shrunk(0, 1)
    }
}

/// For each byte, one more than the place of each bit that is set.
static AFTER_BITS: [[u16; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut byte = 0;
    while byte < 256 {
        let (mut bits, mut count) = (byte, 0);
        while bits != 0 {
            table[byte][count] = bits.trailing_zeros() as u16 + 1;
            bits &= bits - 1;
            count += 1;
        }
        byte += 1;
    }
    table
};

#[simd]
fn fill<S: Simd>(simd: S, text: &[u8], marks: Marks, index: &mut Index) {
    let (blocks, rest) = text.as_chunks::<64>();
    let mut last = [0xFF; 64];
    last[..rest.len()].copy_from_slice(rest);

    let (starts, firsts) = (&mut *index.starts, &mut *index.firsts);
    let (mut fields, mut lines, mut offset) = (0_u16, 0_u16, u16x8::splat(simd, 0));
    let (mut carry, mut is_carrying, mut ends_before) = (Carry::default(), false, 1 << 63);
    for blocks in [blocks, &[last]] {
        for block in blocks {
            let bytes = u8x64::from_slice(simd, block);
            let line_ends = bytes.simd_eq(marks.line_end).to_bitmask();
            let mut ends = bytes.simd_eq(marks.separator).to_bitmask() | line_ends;
            let (quotes, other_breaks) = (bytes.simd_eq(marks.quote), bytes.simd_eq(marks.other_break));
            if is_carrying || (quotes | other_breaks).any_true() {
                let escapes = (marks.escape != Marks::NONE).then(|| bytes.simd_eq(marks.escape).to_bitmask());
                let (quotes, other_breaks) = (quotes.to_bitmask(), other_breaks.to_bitmask());
                let masks = Masks { line_ends, ends, quotes, other_breaks, escapes, after_end: ends_before >> 63 };
                ends = carry.check(masks, marks, lines.into(), &mut index.found);
                is_carrying = carry.quoted | carry.closing | carry.other_break != 0;
            }
            ends_before = ends;

            // Two at a time, whether they are there or not, so that the loop's length is easy to predict.
            let (mut unlisted, mut line) = (line_ends, lines);
            loop {
                for next in 1..=2 {
                    let through = unlisted ^ unlisted.wrapping_sub(1);
                    firsts[usize::from(line) + next] = fields.wrapping_add((ends & through).count_ones() as u16);
                    unlisted &= !through;
                }
                if unlisted == 0 {
                    break;
                }
                line += 2;
            }
            lines += line_ends.count_ones() as u16;

            let room = &mut starts[usize::from(fields) + 1..][..72];
            for (number, byte) in ends.to_le_bytes().into_iter().enumerate() {
                let listed = ends.unbounded_shl(64 - 8 * number as u32).count_ones() as usize;
                let after = u16x8::from_slice(simd, &AFTER_BITS[usize::from(byte)]) + offset;
                after.store_slice(&mut room[listed..][..8]);
                offset += 8;
            }
            fields += ends.count_ones() as u16;
        }
    }
    index.lines = lines.into();
}

/// A bit for each byte of a block.
struct Masks {
    line_ends: u64,
    /// Separators and line ends.
    ends: u64,
    quotes: u64,
    other_breaks: u64,
    escapes: Option<u64>,
    /// 1 if the block starts with a field.
    after_end: u64,
}

/// What the last byte of the block before was.
#[derive(Default)]
struct Carry {
    /// All ones inside quotes.
    quoted: u64,
    closing: u64,
    other_break: u64,
}

impl Carry {
    /// Declines the lines of a block that are out of order, and gives the ends that are outside quotes.
    #[inline(always)]
    fn check(&mut self, masks: Masks, marks: Marks, first_line: usize, found: &mut Findings) -> u64 {
        let Masks { line_ends, mut ends, mut quotes, other_breaks, escapes, after_end } = masks;
        let mut faults = (other_breaks << 1 | self.other_break) & !line_ends;
        self.other_break = other_breaks >> 63;
        found.other_breaks |= other_breaks;

        if quotes | self.quoted | self.closing != 0 {
            let mut quoted = prefix_xor(quotes) ^ self.quoted;
            // Quotes end at each line end, and at once after a quote that does not start a field.
            loop {
                let strays = quotes & quoted & !((ends | quotes & !quoted) << 1 | after_end | self.closing);
                let cuts = strays | line_ends & quoted;
                if cuts == 0 {
                    break;
                }
                let cut = cuts & cuts.wrapping_neg();
                faults |= if marks.takes_bare_quotes { cut & line_ends } else { cut };
                quotes &= !cut;
                quoted ^= cut.wrapping_neg();
            }
            ends &= !quoted;
            let (opening, closing) = (quotes & quoted, quotes & !quoted);
            let after_closing = closing << 1 | self.closing;
            let doubled = opening & after_closing;
            faults |= after_closing & !(ends | other_breaks | opening);
            faults |= escapes.map_or(0, |escapes| doubled | escapes & quoted);
            (self.quoted, self.closing) = ((quoted.cast_signed() >> 63).cast_unsigned(), closing >> 63);
            // A bit for each line from that of the first mark to that of the last.
            let lines_with = |marks: u64| {
                let before_last = line_ends & u64::MAX.unbounded_shr(marks.leading_zeros());
                let before_first = line_ends & marks.wrapping_sub(1) & !marks;
                u64::MAX >> (63 - before_last.count_ones())
                    & u64::MAX.unbounded_shl(before_first.count_ones())
                    & u64::from(marks != 0).wrapping_neg()
            };
            found.quoted.set_from(first_line, lines_with(quotes));
            found.doubled.set_from(first_line, lines_with(doubled));
        }

        while faults != 0 {
            let before = (faults - 1) & !faults;
            found.declined.set_from(first_line + (line_ends & before).count_ones() as usize, 1);
            faults &= faults - 1;
        }
        ends
    }
}
