//! Right rows in memory. Those with one key lie next to each other, so finding them gives one slice.

use std::sync::Mutex;

use super::{
    Shape,
    scatter::{Remains, Scatter, split_key, stretch_size, stretches},
    sieve::Sieve,
};
use crate::{
    Context, Result,
    exec::Reservation,
    operator::{Stored, each_piece, index::KeyIndex, locked, prefetch::prefetch, rows::Block, store::Part, unlocked},
    row::{Word, hash_words},
};

/// The size of a table that one thread builds in its cache.
pub(super) const SMALL: usize = 256 << 10;

const MOST_SHARDS: usize = 256;

/// The lowest bits of a hash are mixed least.
const UNUSED_BITS: u32 = 10;

/// One row with no columns.
const BARE_ROW: &[u8] = &[0; 4];

pub(super) struct Table {
    layout: Layout,
    shards: Vec<Shard>,
    keys_only: bool,
    held: Reservation,
}

/// How keys are shared among the shards, each of which one thread builds.
#[derive(Clone, Copy)]
enum Layout {
    /// Keys are integers that lie close together, and a shard has `1 << shift` of them. Their rows lie in the order of
    /// the keys, so a left side that is sorted reads the table from end to end.
    Dense {
        least: i64,
        shift: u32,
    },
    Hashed {
        mask: usize,
    },
}

struct Shard {
    keys: Keys,
    /// Where the rows of each key start, and then where the last end.
    starts: Vec<usize>,
    rows: Vec<u8>,
}

/// Numbers the keys of a shard.
enum Keys {
    /// An integer's offset is its number, whether or not any row has it.
    All,
    Dense(Vec<Cell>),
    Hashed(KeyIndex, Sieve),
}

/// A small table whose keys are nearly all the integers of a range, as those of most dimensions are.
#[derive(Clone, Copy)]
pub(super) struct Array<'a> {
    least: i64,
    starts: &'a [usize],
    rows: &'a [u8],
}

/// Rows that have been copied to their shards.
pub(super) struct Sharded {
    layout: Layout,
    keys_only: bool,
    shards: Vec<Vec<Part>>,
}

/// A left row on its way through [`Table::find_all`].
#[derive(Clone, Copy, Default)]
struct Lookup<'a> {
    key: &'a [Word],
    rest: &'a [u8],
    hash: u64,
    found: Option<(&'a Shard, usize)>,
}

/// Which of 32 integers are keys, and how many keys are less than them.
#[derive(Clone, Copy, Default)]
struct Cell {
    present: u32,
    before: u32,
}

/// The least and the greatest of some keys, as long as each is one word.
#[derive(Clone, Copy)]
pub(super) struct KeyRange {
    least: i64,
    greatest: i64,
}

impl KeyRange {
    pub const EMPTY: KeyRange = KeyRange { least: i64::MAX, greatest: i64::MIN };
    const ANY: KeyRange = KeyRange { least: i64::MIN, greatest: i64::MAX };

    #[inline]
    pub fn add(&mut self, key: &[Word]) {
        self.merge(integer(key).map_or(KeyRange::ANY, |key| KeyRange { least: key, greatest: key }));
    }

    #[inline]
    pub fn merge(&mut self, other: KeyRange) {
        *self = KeyRange { least: self.least.min(other.least), greatest: self.greatest.max(other.greatest) };
    }
}

#[inline]
fn integer(key: &[Word]) -> Option<i64> {
    if let [word] = key { Some(i64::from_le_bytes(*word)) } else { None }
}

impl Layout {
    /// A layout with no more than `most` shards, which is a power of two, and their number.
    fn choose(range: KeyRange, rows: u64, most: usize) -> (Layout, usize) {
        // Four integers take a byte. So cells are no larger than hash slots would be, or else they fit in the cache.
        let span = range.greatest.abs_diff(range.least);
        if span >= rows * 64 + (rows * 1024).min(1 << 23) || span >= 1 << 31 {
            return (Layout::Hashed { mask: most - 1 }, most);
        }
        let shift = (span / most as u64).max(31).ilog2() + 1;
        (Layout::Dense { least: range.least, shift }, (span >> shift) as usize + 1)
    }

    /// The shard for `key`, which may not exist, and what that shard needs: an offset or a hash.
    #[inline(always)]
    fn locate(self, key: &[Word], hash: impl FnOnce() -> u64) -> (usize, u64) {
        match self {
            Layout::Dense { least, shift } => {
                let offset = integer(key).map_or(u64::MAX, |key| key.wrapping_sub(least) as u64);
                ((offset >> shift) as usize, offset & !(!0 << shift))
            }
            Layout::Hashed { mask } => {
                let hash = hash();
                ((hash >> UNUSED_BITS) as usize & mask, hash)
            }
        }
    }
}

impl Sharded {
    /// Takes the parts out of `right`, unless those without a match are wanted.
    pub fn new(context: &Context, shape: Shape, right: &mut Stored, range: KeyRange) -> Result<Sharded> {
        let Stored { spill, parts } = right;
        let (rows, size) = (parts.iter().map(|part| part.rows).sum(), parts.iter().map(Table::size_for).sum::<usize>());
        let (layout, ways) = Layout::choose(range, rows, (size / SMALL).next_power_of_two().min(MOST_SHARDS));
        let scatter = Scatter {
            context,
            from: spill,
            to: None,
            remains: Remains { columns: true, number: shape.keeps_right },
            ways,
            route: |key: &[Word]| layout.locate(key, || hash_words(key)).0,
        };
        let stretches = stretches(parts, stretch_size(context), |part| part.chunk.len());
        let shards = if shape.keeps_right {
            scatter.run(stretches)?
        } else {
            let (lengths, mut parts) = (Vec::from_iter(stretches.iter().map(|it| it.len())), parts.drain(..));
            scatter.run(lengths.into_iter().map(|length| Vec::from_iter(parts.by_ref().take(length))).collect())?
        };
        Ok(Sharded { layout, keys_only: shape.keys_only, shards })
    }

    pub fn build(self, context: &Context) -> Result<Table> {
        let Sharded { layout, keys_only, shards } = self;
        let (count, inputs, built) = (shards.len(), Mutex::new(shards), Mutex::new(Vec::new()));
        context.pipeline(count, &|worker| {
            each_piece(worker, count, &mut |number| {
                let parts = std::mem::take(&mut locked(&inputs)[number]);
                let shard = Shard::build(layout, keys_only, &parts);
                locked(&built).push((number, shard));
                Ok(())
            })
        })?;
        let mut built = unlocked(built);
        built.sort_by_key(|&(number, _)| number);
        let shards: Vec<_> = built.into_iter().map(|(_, shard)| shard).collect();
        let held = context.memory().reserve(shards.iter().map(Shard::size).sum());
        Ok(Table { layout, shards, keys_only, held })
    }
}

impl<'a> Array<'a> {
    /// As [`Table::find`].
    #[inline]
    pub fn find(&self, key: &[Word]) -> &'a [u8] {
        let starts =
            integer(key).and_then(|key| self.starts.get(usize::try_from(key.wrapping_sub(self.least)).ok()?..));
        if let Some(&[start, end, ..]) = starts { &self.rows[start..end] } else { &[] }
    }
}

impl Table {
    /// The most memory that these rows need while their table is built, roughly.
    pub fn size_for(part: &Part) -> usize {
        part.chunk.len() * 3 / 2 + part.rows as usize * 40
    }

    /// The table as an array, if it is one.
    pub fn as_array(&self) -> Option<Array<'_>> {
        match (self.layout, &self.shards[..]) {
            (Layout::Dense { least, .. }, [Shard { keys: Keys::All, starts, rows }]) => {
                Some(Array { least, starts, rows })
            }
            _ => None,
        }
    }

    /// Whether a look-up is too quick to be worth putting off.
    pub fn is_near(&self) -> bool {
        self.held.bytes() <= 4 << 20 || self.keys_only && self.is_dense()
    }

    #[inline]
    fn is_dense(&self) -> bool {
        matches!(self.layout, Layout::Dense { .. })
    }

    /// True if it is quick to see that no row has `key`.
    #[inline(always)]
    pub fn surely_lacks(&self, key: &[Word], hash: impl FnOnce() -> u64) -> bool {
        let (shard, clue) = self.layout.locate(key, hash);
        self.shards.get(shard).is_none_or(|shard| match &shard.keys {
            Keys::All => false,
            Keys::Dense(cells) => rank(cells, clue).is_none(),
            Keys::Hashed(_, sieve) => !sieve.may_have(clue),
        })
    }

    /// The rows that have `key`, as a [`Block`] reads them.
    #[inline(always)]
    pub fn find(&self, key: &[Word], hash: impl FnOnce() -> u64) -> &[u8] {
        self.rows(self.number(key, hash))
    }

    #[inline]
    fn rows<'a>(&self, found: Option<(&'a Shard, usize)>) -> &'a [u8] {
        match found {
            None => &[],
            Some(_) if self.keys_only => BARE_ROW,
            Some((shard, number)) => &shard.rows[shard.starts[number]..shard.starts[number + 1]],
        }
    }

    #[inline(always)]
    fn number(&self, key: &[Word], hash: impl FnOnce() -> u64) -> Option<(&Shard, usize)> {
        let (shard, clue) = self.layout.locate(key, hash);
        let shard = self.shards.get(shard)?;
        let number = match &shard.keys {
            Keys::All => Some(clue as usize),
            Keys::Dense(cells) => rank(cells, clue),
            Keys::Hashed(index, _) => index.find(clue, key),
        };
        Some((shard, number?))
    }

    /// The hash index that would have `hash`, unless the table is dense.
    #[inline]
    fn index(&self, hash: u64) -> Option<&KeyIndex> {
        match &self.shards.get(self.layout.locate(&[], || hash).0)?.keys {
            Keys::All | Keys::Dense(_) => None,
            Keys::Hashed(index, _) => Some(index),
        }
    }

    /// Calls `visit` on what follows the key in each of `rows`, and on its matches. Each step of the look-up is done
    /// for many rows before the next, so that their cache misses overlap.
    pub fn find_all<'a>(
        &'a self,
        rows: &'a [u8],
        visit: &mut dyn FnMut(&'a [u8], &'a [u8]) -> Result<()>,
    ) -> Result<()> {
        const BATCH: usize = 64;
        let mut rows = Block::new(rows).map(split_key);
        let mut batch = [Lookup::default(); BATCH];
        loop {
            let mut count = 0;
            for (lookup, (key, rest)) in batch.iter_mut().zip(&mut rows) {
                (lookup.key, lookup.rest) = (key.unwrap_or_default(), rest);
                lookup.hash = if self.is_dense() { 0 } else { hash_words(lookup.key) };
                count += 1;
            }
            let batch = &mut batch[..count];
            let hashed = || batch.iter().filter_map(|lookup| Some((self.index(lookup.hash)?, lookup)));
            hashed().for_each(|(index, lookup)| index.prefetch_bucket(lookup.hash));
            hashed().for_each(|(index, lookup)| index.prefetch_key(lookup.hash, lookup.key.len()));
            for lookup in &mut *batch {
                lookup.found = self.number(lookup.key, || lookup.hash);
                if let Some((shard, number)) = lookup.found {
                    prefetch(&shard.starts, number, 2);
                }
            }
            batch.iter().map(|lookup| self.rows(lookup.found)).for_each(|rows| prefetch(rows, 0, rows.len()));
            batch.iter().try_for_each(|lookup| visit(lookup.rest, self.rows(lookup.found)))?;
            if count < BATCH {
                return Ok(());
            }
        }
    }
}

/// How many keys are less than the one at `offset`, if there is one there.
#[inline]
fn rank(cells: &[Cell], offset: u64) -> Option<usize> {
    let (cell, bit) = (cells[(offset / 32) as usize], 1 << (offset % 32));
    (cell.present & bit != 0).then(|| (cell.before + (cell.present & (bit - 1)).count_ones()) as usize)
}

impl Shard {
    /// `parts` are in memory.
    fn build(layout: Layout, keys_only: bool, parts: &[Part]) -> Shard {
        let rows = || {
            let rows = parts.iter().flat_map(|part| Block::new(part.chunk.resident().unwrap_or_default()));
            rows.map(split_key).map(|(key, columns)| (key.unwrap_or_default(), columns))
        };
        let clues = || rows().map(|(key, _)| (key, layout.locate(key, || hash_words(key)).1));
        let row_count: usize = parts.iter().map(|part| part.rows as usize).sum();
        let mut numbers = Vec::with_capacity(row_count);
        let (keys, count) = match layout {
            Layout::Dense { shift, .. } if !keys_only && 1 << shift <= 2 * row_count + 256 => {
                clues().for_each(|(_, offset)| numbers.push(offset as u32));
                (Keys::All, 1 << shift)
            }
            Layout::Dense { shift, .. } => {
                let (mut cells, mut count) = (vec![Cell::default(); 1 << (shift - 5)], 0);
                clues().for_each(|(_, offset)| cells[(offset / 32) as usize].present |= 1 << (offset % 32));
                for cell in &mut cells {
                    cell.before = count;
                    count += cell.present.count_ones();
                }
                if !keys_only {
                    clues().for_each(|(_, offset)| numbers.extend(rank(&cells, offset).map(|number| number as u32)));
                }
                (Keys::Dense(cells), count as usize)
            }
            Layout::Hashed { .. } => {
                let mut index = KeyIndex::new();
                index.reserve(row_count.min(SMALL / 16));
                let mut sieve = Sieve::new(row_count);
                clues().for_each(|(key, hash)| {
                    sieve.add(hash);
                    numbers.push(index.find(hash, key).unwrap_or_else(|| index.add(hash, key)) as u32);
                });
                index.shrink_to_fit();
                let count = index.len();
                (Keys::Hashed(index, sieve), count)
            }
        };
        if keys_only {
            return Shard { keys, starts: Vec::new(), rows: Vec::new() };
        }

        // Each key's size goes two places on, so that summing leaves its start one place on, and filling moves it home.
        let (mut starts, mut numbered) = (vec![0; count + 2], numbers.iter());
        rows().for_each(|(_, columns)| {
            starts[numbered.next().map_or(0, |&number| number as usize) + 2] += BARE_ROW.len() + columns.len();
        });
        (1..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
        let mut bytes = vec![0; starts.pop().unwrap_or(0)];
        for ((_, columns), &number) in rows().zip(&numbers) {
            let start = &mut starts[number as usize + 1];
            let (length, place) = bytes[*start..][..BARE_ROW.len() + columns.len()].split_at_mut(BARE_ROW.len());
            length.copy_from_slice(&(columns.len() as u32).to_le_bytes());
            place.copy_from_slice(columns);
            *start += BARE_ROW.len() + columns.len();
        }
        Shard { keys, starts, rows: bytes }
    }

    fn size(&self) -> usize {
        let keys = match &self.keys {
            Keys::All => 0,
            Keys::Dense(cells) => size_of_val(&cells[..]),
            Keys::Hashed(index, sieve) => index.size() + sieve.size(),
        };
        keys + size_of_val(&self.starts[..]) + self.rows.len()
    }
}
