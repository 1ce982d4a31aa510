//! The vector kernels: one indexes a window of text, and the others each convert a column of up to [`ROWS`] fields.
//!
//! They take only the common spellings, and know nothing of options, schemas or malformed records. What they decline
//! goes to the plain parser, which has the last word.

mod index;
mod number;
mod quotes;
mod time;

use crate::simd::{ONES, bits, dispatch};
use fearless_simd::{Level, prelude::*, u8x32, u32x8, u64x4};
use fearless_simd_macros::simd;

pub use index::{Index, Marks, WINDOW};
pub use quotes::undouble;

/// How many lines are converted at once: one for each bit of a `u64`.
pub const ROWS: usize = 64;

/// The bits of the first `rows` rows.
#[inline]
pub fn first_rows(rows: usize) -> u64 {
    u64::MAX.checked_shr((ROWS - rows) as u32).unwrap_or(0)
}

/// Where a field is in its window: the start in the low half, and the end in the high half.
#[derive(Clone, Copy)]
pub struct Span(pub u32);

/// The bits of a [`Span`] for each row.
pub type Spans = [u32; ROWS];

impl Span {
    /// Without `before` bytes at its start and `after` at its end.
    #[inline]
    pub fn shrunk(self, before: usize, after: usize) -> Span {
        Span(self.0.wrapping_add(before as u32).wrapping_sub((after as u32) << 16))
    }

    #[inline]
    pub fn start(self) -> usize {
        usize::from(self.0 as u16)
    }

    #[inline]
    pub fn end(self) -> usize {
        (self.0 >> 16) as usize
    }

    #[inline]
    pub fn of(self, text: &[u8]) -> &[u8] {
        text.get(self.start()..self.end()).unwrap_or_default()
    }
}

/// What a kernel makes of a field, in 64 bits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kernel {
    /// Nothing: it only finds the empty fields.
    Decline,
    /// Its start in the low half and its end in the high half.
    Text,
    Boolean,
    Integer {
        largest: u64,
    },
    /// The bits of a double that rounds to the right float.
    Float {
        point: u8,
    },
    Double {
        point: u8,
    },
    Decimal {
        point: u8,
        precision: u8,
        scale: u8,
    },
    Date,
    /// Microseconds on a wall clock; or, if `zoned`, in UTC for a field that has an offset.
    Timestamp {
        zoned: bool,
    },
    /// The same, but only in whole seconds and with this byte after the date.
    Seconds {
        between: u8,
    },
}

/// A bit for each row.
#[derive(Clone, Copy, Debug, Default)]
pub struct Outcome {
    pub converted: u64,
    pub empty: u64,
}

impl Outcome {
    /// Tries the declined fields one at a time.
    #[inline]
    fn or_each(mut self, fields: Fields, words: &mut [u64; ROWS], convert: impl Fn(&[u8]) -> Option<u64>) -> Outcome {
        for row in bits(first_rows(fields.rows) & !self.converted & !self.empty) {
            if let Some(word) = convert(Span(fields.spans[row]).of(fields.text)) {
                words[row] = word;
                self.converted |= 1 << row;
            }
        }
        self
    }
}

/// A column of up to [`ROWS`] fields.
#[derive(Clone, Copy)]
pub struct Fields<'a> {
    pub text: &'a [u8],
    pub spans: &'a Spans,
    pub rows: usize,
}

impl Kernel {
    /// Past `fields.rows`, what the outcome and `words` hold means nothing.
    pub fn convert(self, level: Level, fields: Fields, words: &mut [u64; ROWS]) -> Outcome {
        match self {
            Kernel::Decline => Outcome { converted: 0, ..Kernel::Text.convert(level, fields, words) },
            Kernel::Text => dispatch!(level, simd => texts(simd, fields, words)),
            Kernel::Boolean => dispatch!(level, simd => booleans(simd, fields, words)),
            Kernel::Integer { largest } => {
                let outcome = dispatch!(level, simd => number::integers(simd, fields, largest, words));
                outcome.or_each(fields, words, |field| number::long_integer(field, largest))
            }
            Kernel::Double { point } | Kernel::Float { point } => {
                let outcome = dispatch!(level, simd => number::doubles(simd, fields, point, words));
                match self {
                    Kernel::Float { .. } => number::to_floats(outcome, words),
                    _ => outcome.or_each(fields, words, |field| number::long_double(field).filter(|_| point == b'.')),
                }
            }
            Kernel::Decimal { point, precision, scale } => {
                dispatch!(level, simd => number::decimals(simd, fields, point, (precision, scale), words))
            }
            Kernel::Date => dispatch!(level, simd => time::dates(simd, fields, words)),
            Kernel::Timestamp { zoned } => {
                let outcome = dispatch!(level, simd => time::seconds(simd, fields, *b" T", u16::MAX, words));
                time::add_the_rest(outcome, fields, zoned, words)
            }
            Kernel::Seconds { between } => {
                dispatch!(level, simd => time::seconds(simd, fields, [between; 2], 0, words))
            }
        }
    }
}

/// The rows whose field starts with a zero and then a digit, after any minus; or is too near the end to tell.
pub fn leading_zeros(level: Level, fields: Fields) -> u64 {
    dispatch!(level, simd => number::leading_zeros(simd, fields))
}

/// A field in each lane.
type Words<S> = u64x4<S>;
const LANES: usize = 4;

/// The most bytes of a field that are gathered.
const REACH: usize = 24;

/// The fields of one vector.
#[derive(Clone, Copy)]
struct Lanes<S: Simd> {
    simd: S,
    number: usize,
    starts: Words<S>,
    lengths: Words<S>,
}

impl<S: Simd> Lanes<S> {
    #[inline(always)]
    fn load(self, words: &[u64; ROWS]) -> Words<S> {
        Words::from_slice(self.simd, &words.as_chunks::<LANES>().0[self.number])
    }
}

impl Fields<'_> {
    /// The `N` words from `at` in each field. Near the end of the text they are all ones.
    ///
    /// Loading them in a loop of their own keeps the kernels' chains of dependent instructions short.
    #[inline(always)]
    fn gather<const N: usize>(self, at: impl Fn(Span) -> usize, offsets: [usize; N], words: &mut [[u64; ROWS]; N]) {
        let reach = offsets[N - 1] + 8;
        let mut load = |row: usize, bytes: &[u8]| {
            for (words, offset) in words.iter_mut().zip(offsets) {
                words[row] = bytes[offset..].first_chunk().map_or(0, |&word| u64::from_le_bytes(word));
            }
        };
        let start = |row: usize| at(Span(self.spans[row]));
        match self.text.first_chunk::<{ (1 << 16) + REACH }>() {
            // No span can reach the end of this text, so the loop has no bounds checks.
            Some(text) if self.rows == ROWS => (0..ROWS).for_each(|row| load(row, &text[start(row)..][..reach])),
            _ => (0..self.vectors() * LANES).for_each(|row| {
                load(row, self.text.get(start(row)..start(row) + reach).unwrap_or(&[u8::MAX; REACH][..reach]));
            }),
        }
    }

    #[inline(always)]
    fn vectors(self) -> usize {
        self.rows.min(ROWS).div_ceil(LANES)
    }

    #[inline(always)]
    fn any_longer_than(self, length: u16) -> bool {
        // The high half of each difference is a length.
        let spans = &self.spans[..self.rows.min(ROWS)];
        spans.iter().fold(0, |longest, &span| span.wrapping_sub(span << 16).max(longest)) >> 16 > length.into()
    }
}

/// Gives `convert` the fields a vector at a time. It returns their values, and zero in each lane that it accepts.
#[inline(always)]
fn each_vector<S: Simd>(
    simd: S,
    fields: Fields,
    words: &mut [u64; ROWS],
    convert: impl Fn(Lanes<S>) -> (Words<S>, Words<S>),
) -> Outcome {
    let mut outcome = Outcome::default();
    for number in (0..fields.vectors()).rev() {
        let wide = Words::from_fn(simd, |lane| fields.spans[number * LANES + lane].into());
        let starts = wide & 0xFFFF;
        let lengths = ((wide >> 16) - wide) & 0xFFFF;
        let (values, faults) = convert(Lanes { simd, number, starts, lengths });
        values.store_slice(&mut words.as_chunks_mut::<LANES>().0[number]);
        outcome.converted = outcome.converted << LANES | faults.simd_eq(0).to_bitmask();
        outcome.empty = outcome.empty << LANES | lengths.simd_eq(0).to_bitmask();
    }
    outcome.converted &= !outcome.empty;
    outcome
}

/// All ones in each lane of `mask` that is true.
#[inline(always)]
fn ones_where<S: Simd>(simd: S, mask: <Words<S> as SimdBase<S>>::Mask) -> Words<S> {
    mask.select(Words::splat(simd, u64::MAX), Words::splat(simd, 0))
}

/// Not zero in each lane where a byte of `words` is greater than that byte of `limits`.
#[inline(always)]
fn bytes_above<S: Simd>(simd: S, words: Words<S>, limits: u64) -> Words<S> {
    words.bitcast::<u8x32<S>>().saturating_sub(Words::splat(simd, limits).bitcast::<u8x32<S>>()).bitcast()
}

/// Not zero in each lane where `small` is greater than `limits`. Both are below 2^16.
#[inline(always)]
fn above<S: Simd>(small: Words<S>, limits: Words<S>) -> Words<S> {
    (limits - small) >> 63
}

/// The product of numbers that stay within 32 bits, which costs a third of a full one.
#[inline(always)]
fn times<S: Simd>(small: Words<S>, factor: u32) -> Words<S> {
    (small.bitcast::<u32x8<S>>() * factor).bitcast()
}

#[simd]
fn texts<S: Simd>(simd: S, fields: Fields, words: &mut [u64; ROWS]) -> Outcome {
    each_vector(
        simd,
        fields,
        words,
        #[inline(always)]
        |Lanes { starts, lengths, .. }| (starts | (starts + lengths) << 32, Words::splat(simd, 0)),
    )
}

#[simd]
fn booleans<S: Simd>(simd: S, fields: Fields, words: &mut [u64; ROWS]) -> Outcome {
    let mut gathered = [[0; ROWS]; _];
    fields.gather(Span::start, [0], &mut gathered);
    let [first] = &gathered;
    each_vector(
        simd,
        fields,
        words,
        #[inline(always)]
        |lanes| {
            let lower = lanes.load(first) | (0x20 * ONES);
            let is_true = (lower << 32).simd_eq(u64::from_le_bytes(*b"\0\0\0\0true")) & lanes.lengths.simd_eq(4);
            let is_false = (lower << 24).simd_eq(u64::from_le_bytes(*b"\0\0\0false")) & lanes.lengths.simd_eq(5);
            (ones_where(simd, is_true) & 1, !ones_where(simd, is_true | is_false))
        },
    )
}
