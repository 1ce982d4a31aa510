//! Rows that one thread sorts in memory. Each row starts with its key, and no two keys are equal.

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
        self.entries.iter().enumerate().map(|(at, &entry)| {
            if let Some(&later) = self.entries.get(at + 12) {
                prefetch(self.rows.bytes(), later as u32 as usize, 64);
            }
            row(&self.rows, entry)
        })
    }

    /// Sorts by the first bytes of the keys, and then each stretch of ties by the next bytes.
    pub fn sort(&mut self) {
        let mut unsorted = vec![(0..self.len(), 0)];
        while let Some((range, depth)) = unsorted.pop() {
            let (mut start, entries) = (range.start, &mut self.entries[range]);
            let mut longest = 0;
            for entry in entries.iter_mut() {
                let (key, _) = split(row(&self.rows, *entry));
                *entry = prefix(key, depth) | u128::from(*entry as u32);
                longest = longest.max(key.len());
            }
            radix::sort(entries, &mut self.spare);
            if longest > depth + PREFIX {
                for ties in entries.chunk_by(|left, right| left >> 32 == right >> 32) {
                    if ties.len() > 1 {
                        unsorted.push((start..start + ties.len(), depth + PREFIX));
                    }
                    start += ties.len();
                }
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

/// The bytes of `key` from `depth` on, at the top of a number. Zeros follow its end.
#[inline]
fn prefix(key: &[u8], depth: usize) -> u128 {
    let rest = key.get(depth..).unwrap_or_default();
    let word = |bytes: &[u8; 8]| u128::from(u64::from_be_bytes(*bytes)) << 64;
    let start = &rest[..rest.len().min(PREFIX)];
    match (start.first_chunk(), start.last_chunk()) {
        (Some(first), Some(last)) => word(first) | word(last) >> ((start.len() - 8) * 8),
        // A key ends with a position, which is a whole word.
        _ => key.last_chunk().and_then(|last| word(last).checked_shl((8 - rest.len() as u32) * 8)).unwrap_or(0),
    }
}
