//! Rows that one thread sorts in memory. Each row starts with its key, and no key is the start of another.

use std::array;

use super::radix;
use crate::{
    Error, Result,
    operator::{
        prefetch::prefetch,
        rows::{Block, Rows},
    },
    row::{Reader, Writer},
};

#[derive(Default)]
pub struct Batch {
    rows: Rows,
    /// Twelve bytes of a row's key above its offset in `rows`, so that sorting compares only integers.
    entries: Vec<u128>,
    /// Room for as many entries again.
    spare: Vec<u128>,
    open: usize,
}

const PREFIX: usize = 12;

/// The bytes of the keys that a prefix is chosen from.
const WINDOW: usize = 32;

/// No more rows than this are quicker to sort by their whole keys.
const FEW_TIES: usize = 4;

/// A row's key, and the rest of it.
#[inline]
pub fn split(row: &[u8]) -> (&[u8], &[u8]) {
    let mut row = Reader::new(row);
    (row.bytes(), row.rest())
}

impl Batch {
    #[inline]
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    #[inline]
    pub fn size(&self) -> usize {
        self.rows.len() + 2 * size_of_val(&self.entries[..])
    }

    pub fn clear(&mut self) {
        self.rows.clear();
        self.entries.clear();
    }

    #[inline]
    pub fn begin(&mut self, key: &[u8]) -> &mut Writer {
        self.open = self.rows.len();
        let row = self.rows.begin();
        row.put(key);
        row
    }

    #[inline]
    pub fn end(&mut self) -> Result<()> {
        self.enter(self.open)?;
        self.rows.end()
    }

    /// Adds a whole row of another batch.
    #[inline]
    pub fn push(&mut self, row: &[u8]) -> Result<()> {
        self.enter(self.rows.len())?;
        self.rows.push(row);
        Ok(())
    }

    #[inline]
    fn enter(&mut self, offset: usize) -> Result<()> {
        let offset = u32::try_from(offset).map_err(|_| Error::unsupported("sorting rows of several GiB"))?;
        self.entries.push(offset.into());
        Ok(())
    }

    /// In the order they came, or that [`sort`](Self::sort) left.
    pub fn rows(&self) -> impl DoubleEndedIterator<Item = &[u8]> {
        (0..self.len()).filter_map(|at| self.get(at))
    }

    /// The row at this place in the order of [`rows`](Self::rows), which are expected to be read in turn.
    #[inline]
    pub fn get(&self, at: usize) -> Option<&[u8]> {
        if let Some(&later) = self.entries.get(at + 12) {
            prefetch(self.rows.bytes(), later as u32 as usize, 64);
        }
        self.entries.get(at).map(|&entry| row(&self.rows, entry))
    }

    /// Sorts by the first bytes in which the keys differ, and then each stretch of ties by the next such bytes.
    pub fn sort(&mut self) {
        let Batch { rows, entries, spare, .. } = self;
        // A row that no entry has, so that the last key has a whole window.
        rows.push(&[0; WINDOW]);
        let mut unsorted = vec![(0..entries.len(), 0)];
        while let Some((range, depth)) = unsorted.pop() {
            let (mut start, entries) = (range.start, &mut entries[range]);
            if entries.len() <= FEW_TIES {
                entries.sort_unstable_by_key(|&entry| split(row(rows, entry)).0);
                continue;
            }
            let passed = note_prefixes(rows.bytes(), entries, depth);
            radix::sort(entries, spare);
            for ties in entries.chunk_by(|left, right| left >> 32 == right >> 32) {
                if ties.len() > 1 {
                    unsorted.push((start..start + ties.len(), depth + passed));
                    ties.iter().take(FEW_TIES).for_each(|&entry| prefetch(rows.bytes(), entry as u32 as usize, WINDOW));
                }
                start += ties.len();
            }
        }
    }

    pub fn truncate(&mut self, rows: usize) {
        self.entries.truncate(rows);
    }

    /// Frees the bytes of the rows that were truncated.
    pub fn compact(&mut self) -> Result<()> {
        let old = std::mem::take(self);
        old.rows().try_for_each(|row| self.push(row))
    }
}

#[inline]
fn row(rows: &Rows, entry: u128) -> &[u8] {
    Block::new(&rows.bytes()[entry as u32 as usize..]).next_row().expect("an entry has a row")
}

/// Puts in each entry the first bytes, from `depth` on, in which the keys differ. Gives how many bytes that passes.
fn note_prefixes(rows: &[u8], entries: &mut [u128], depth: usize) -> usize {
    let words = |entry| -> [u64; WINDOW / 8] {
        let (words, _) = window(rows, entry, depth).as_chunks();
        array::from_fn(|at| u64::from_le_bytes(words[at]))
    };
    let (first, mut differing) = (words(entries[0]), [0; WINDOW / 8]);
    for words in entries.iter().copied().map(words) {
        differing = array::from_fn(|at| differing[at] | words[at] ^ first[at]);
    }
    let differs = |at: &usize| differing[at / 8].to_le_bytes()[at % 8] != 0;
    let mut places = (0..WINDOW).filter(differs);
    let places: [usize; PREFIX] = array::from_fn(|_| places.next().unwrap_or(WINDOW - 1));
    for entry in entries {
        let bytes = window(rows, *entry, depth);
        let gather = |places: &[usize]| places.iter().fold(0, |word, at| word << 8 | u64::from(bytes[at % WINDOW]));
        let (high, low) = (gather(&places[..8]), gather(&places[8..]) << 32 | u64::from(*entry as u32));
        *entry = u128::from(high) << 64 | u128::from(low);
    }
    places[PREFIX - 1] + 1
}

/// The bytes of an entry's key from `depth` on. What follows a key's end cannot matter, since two keys differ before.
#[inline(always)]
fn window(rows: &[u8], entry: u128, depth: usize) -> &[u8; WINDOW] {
    let mut row = Reader::new(&rows[entry as u32 as usize + size_of::<u32>()..]);
    row.length();
    row.rest()[depth..].first_chunk().expect("the rows are padded")
}
