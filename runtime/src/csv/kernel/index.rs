//! Finds the fields and lines of a window of text, 64 bytes at a time.
//!
//! Every line end ends a record here, even inside quotes. So a stray quote spoils only its own line, and a record that
//! spans lines is left to the plain parser.

use fearless_simd::{Level, dispatch, prelude::*, u8x64, u16x8};
use fearless_simd_macros::simd;

use super::{ROWS, Span, Spans};
use crate::simd::prefix_xor;

/// The most text that is indexed at once. Its positions fit in 16 bits.
pub const WINDOW: usize = 60 << 10;

/// Any `u16` is a place in these arrays, with room for a vector after it, so that no use needs a bounds check.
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
}

impl Marks {
    /// Stands for a mark that is not in use. UTF-8 never holds it.
    pub const NONE: u8 = 0xFE;
}

/// Where the fields of a window are.
pub struct Index {
    /// Where each field starts, which is one past the end of the field before it.
    starts: Box<[u16; ROOM]>,
    /// The number of each line's first field.
    firsts: Box<[u16; ROOM]>,
    /// A bit for each line that the plain parser must read.
    declined: Vec<u64>,
    pub lines: usize,
    pub has_quotes: bool,
    pub has_doubled_quotes: bool,
    pub has_other_breaks: bool,
}

impl Default for Index {
    fn default() -> Index {
        let zeros = || vec![0; ROOM].try_into().expect("the lengths agree");
        Index {
            starts: zeros(),
            firsts: zeros(),
            declined: vec![0; WINDOW / ROWS + 2],
            lines: 0,
            has_quotes: false,
            has_doubled_quotes: false,
            has_other_breaks: false,
        }
    }
}

impl Index {
    /// Indexes the whole lines of `text`, which is no longer than [`WINDOW`].
    pub fn fill(&mut self, level: Level, text: &[u8], marks: Marks) {
        self.declined[..text.len() / ROWS + 2].fill(0);
        (self.has_quotes, self.has_doubled_quotes, self.has_other_breaks) = (false, false, false);
        dispatch!(level, simd => fill(simd, text, marks, self));
    }

    /// Where a line starts. The line after the last starts where the last ends.
    #[inline]
    pub fn line_start(&self, line: usize) -> usize {
        self.starts[usize::from(self.firsts[usize::from(line as u16)])].into()
    }

    pub fn decline(&mut self, line: usize) {
        self.declined[line / ROWS] |= 1 << (line % ROWS);
    }

    /// A bit for each of the `rows` lines from `first` on that is in order and has `width` fields.
    pub fn regular(&self, first: usize, rows: usize, width: usize) -> u64 {
        let declined = u128::from(self.declined[first / ROWS]) | u128::from(self.declined[first / ROWS + 1]) << ROWS;
        let counts = self.firsts[first..=first + rows].windows(2).map(|pair| pair[1].wrapping_sub(pair[0]));
        let Ok(width) = u16::try_from(width) else { return 0 };
        let fitting = if counts.clone().fold(0, |differences, count| differences | (count ^ width)) == 0 {
            super::first_rows(rows)
        } else {
            counts.rev().fold(0, |fitting, count| fitting << 1 | u64::from(count == width))
        };
        fitting & !((declined >> (first % ROWS)) as u64)
    }

    /// Where field `place` is in each line from `first` on, with its quotes. It means nothing for an irregular line.
    #[inline]
    pub fn spans(&self, first: usize, rows: usize, place: usize, spans: &mut Spans) {
        let lines = self.firsts[first..].as_chunks::<8>().0;
        for (spans, firsts) in spans.as_chunks_mut::<8>().0.iter_mut().zip(lines).take(rows.div_ceil(8)) {
            *spans = firsts.map(|first| self.field(first.wrapping_add(place as u16)).0);
        }
    }

    #[inline]
    pub fn span(&self, line: usize, place: usize) -> Span {
        self.field(self.firsts[line].wrapping_add(place as u16))
    }

    #[inline(always)]
    fn field(&self, number: u16) -> Span {
        let number = usize::from(number);
        Span((u32::from(self.starts[number]) | u32::from(self.starts[number + 1]) << 16).wrapping_sub(1 << 16))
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
    let Index { starts, firsts, declined, has_quotes, has_doubled_quotes, has_other_breaks, .. } = index;
    let (starts, firsts) = (&mut **starts, &mut **firsts);
    let (blocks, rest) = text.as_chunks::<64>();
    let mut last = [0xFF; 64];
    last[..rest.len()].copy_from_slice(rest);

    let (mut fields, mut lines) = (0_u16, 0_u16);
    let mut offset = u16x8::splat(simd, 0);
    // What the last byte of the block before was: all ones inside quotes, and the others 1.
    let (mut was_quoted, mut was_closing, mut was_other_break, mut was_end) = (0, 0, 0, 1);
    for number in 0..=blocks.len() {
        let bytes = u8x64::from_slice(simd, blocks.get(number).unwrap_or(&last));
        let line_ends = bytes.simd_eq(marks.line_end).to_bitmask();
        let mut ends = bytes.simd_eq(marks.separator).to_bitmask() | line_ends;
        let (quotes, other_breaks) = (bytes.simd_eq(marks.quote), bytes.simd_eq(marks.other_break));

        if (quotes | other_breaks).any_true() || was_quoted | was_closing | was_other_break != 0 {
            let (quotes, other_breaks) = (quotes.to_bitmask(), other_breaks.to_bitmask());
            let mut faults = (other_breaks << 1 | was_other_break) & !line_ends;
            was_other_break = other_breaks >> 63;
            *has_other_breaks |= other_breaks != 0;

            if quotes | was_quoted | was_closing != 0 {
                let mut quoted = prefix_xor(quotes) ^ was_quoted;
                while quoted & line_ends != 0 {
                    let cut = (quoted & line_ends).trailing_zeros();
                    faults |= 1 << cut;
                    quoted ^= u64::MAX << cut;
                }
                ends &= !quoted;
                let (opening, closing) = (quotes & quoted, quotes & !quoted);
                let after_closing = closing << 1 | was_closing;
                let doubled = opening & after_closing;
                faults |= after_closing & !(ends | other_breaks | opening);
                faults |= opening & !(ends << 1 | was_end | after_closing);
                if marks.escape != Marks::NONE {
                    faults |= doubled | bytes.simd_eq(marks.escape).to_bitmask() & quoted;
                }
                (was_quoted, was_closing) = ((quoted as i64 >> 63) as u64, closing >> 63);
                *has_quotes = true;
                *has_doubled_quotes |= doubled != 0;
            }

            while faults != 0 {
                let before = (faults - 1) & !faults;
                let line = usize::from(lines) + (line_ends & before).count_ones() as usize;
                declined[line / ROWS] |= 1 << (line % ROWS);
                faults &= faults - 1;
            }
        }
        was_end = ends >> 63;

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

        for byte in ends.to_le_bytes() {
            let after = u16x8::from_slice(simd, &AFTER_BITS[usize::from(byte)]) + offset;
            after.store_slice(&mut starts[usize::from(fields) + 1..][..8]);
            fields += byte.count_ones() as u16;
            offset += 8;
        }
    }
    index.lines = lines.into();
}
