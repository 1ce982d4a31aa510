//! The first few rows of each partition, as the state of a group. So `row_number() <= k` needs no sort.

use smallvec::SmallVec;

use crate::{
    Result, Worker,
    operator::{
        Saved, State,
        rows::{Block, Rows},
        sort::split,
    },
    row::{Order, Reader, SortKey, Writer},
};

/// The `LIMIT` rows that have the least keys. Taking one in takes time that grows with `LIMIT`.
pub struct Best<const LIMIT: usize>(Ranked);

struct Ranked {
    /// In order, as a [`Block`] reads them. One short row needs no allocation.
    rows: SmallVec<[u8; 48]>,
    count: usize,
    /// Where the last row starts.
    last: usize,
}

/// A row while it is written.
#[derive(Default)]
pub struct Candidate {
    key: SortKey,
    row: Rows,
}

impl Candidate {
    /// Starts a row's key.
    #[inline]
    pub fn key(&mut self) -> &mut SortKey {
        self.key.clear();
        &mut self.key
    }

    /// Starts the row that has that key. [`Best::offer`] ends it.
    #[inline]
    pub fn row(&mut self, worker: &Worker) -> &mut Writer {
        self.key.put(worker.next_position(), Order::ASCENDING);
        self.row.clear();
        let row = self.row.begin();
        row.put(self.key.bytes());
        row
    }
}

impl<const LIMIT: usize> Best<LIMIT> {
    #[inline]
    pub fn offer(&mut self, candidate: &mut Candidate) -> Result<()> {
        candidate.row.end()?;
        self.0.merge(candidate.row.bytes(), LIMIT);
        Ok(())
    }

    /// Each with its number, from 1.
    #[inline]
    pub fn rows(&self) -> impl Iterator<Item = (Reader<'_>, i32)> {
        Block::new(&self.0.rows).map(|row| Reader::new(split(row).1)).zip(1..)
    }
}

impl Ranked {
    /// `rows` are in order.
    fn merge(&mut self, mut rows: &[u8], limit: usize) {
        let mut at = 0;
        while let Some((key, size)) = first(rows) {
            if self.count == limit {
                if first(&self.rows[self.last..]).is_none_or(|(last, _)| last < key) {
                    return;
                }
                self.rows.truncate(self.last);
                self.count -= 1;
            }
            while let Some((_, size)) = first(&self.rows[at..]).filter(|&(kept, _)| kept < key) {
                at += size;
            }
            self.rows.insert_from_slice(at, &rows[..size]);
            self.count += 1;
            self.last = at;
            while let Some((_, size)) =
                first(&self.rows[self.last..]).filter(|(_, size)| self.last + size < self.rows.len())
            {
                self.last += size;
            }
            rows = &rows[size..];
        }
    }
}

/// The key of the first of `rows`, and the bytes that it takes.
#[inline]
fn first(rows: &[u8]) -> Option<(&[u8], usize)> {
    Block::new(rows).next().map(|row| (split(row).0, size_of::<u32>() + row.len()))
}

impl<const LIMIT: usize> Saved for Best<LIMIT> {
    const EMPTY: Self = Best(Ranked { rows: SmallVec::new_const(), count: 0, last: 0 });
    const GROWS: bool = true;

    fn save(&self, out: &mut Writer) {
        out.put(&self.0.rows[..]);
    }

    fn load(input: &mut Reader) -> Self {
        let mut best = Self::EMPTY;
        best.0.merge(input.bytes(), LIMIT);
        best
    }

    #[inline]
    fn heap_size(&self) -> usize {
        if self.0.rows.spilled() { self.0.rows.capacity() } else { 0 }
    }
}

impl<const LIMIT: usize> State for Best<LIMIT> {
    #[inline]
    fn merge(&mut self, other: &Self) {
        self.0.merge(&other.0.rows, LIMIT);
    }
}
