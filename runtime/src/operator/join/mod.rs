//! A parallel hash join. It finds the right rows that have a left row's key; what to do with them is the caller's.
//!
//! Left rows come back in the order they were given, and their matches in the right's order. That holds whether a row
//! is looked up at once, in a batch whose cache misses overlap, or after a spill.
//!
//! ```text
//! let join = Join::new(context, shape);
//! // In the right's pipeline, with `let mut lane = join.lane(worker)`:
//! lane.key().put(zone);
//! lane.row(true).put(borough);
//! lane.push()?;
//! // Then `let table = join.finish()?`, and in the left's pipeline, with `let mut probe = table.probe(worker)`:
//! match probe.find([Key::word(zone)], |key| key.put(zone)) {
//!     Some(matches) => joined(Probed::Now(matches, tip))?,
//!     None => {
//!         probe.row().put(tip);
//!         probe.push(&mut |later| joined(Probed::Later(later)))?;
//!     }
//! }
//! // Then `table.deferred(true)` has the left rows that a spilled join held back.
//! ```

mod key_set;
mod probe;
mod ranges;
mod scatter;
mod sieve;
mod slice;
mod spilled;
mod table;
#[cfg(test)]
mod tests;

use std::sync::{
    Arc, Mutex,
    atomic::{AtomicU64, Ordering::Relaxed},
};

pub use self::{
    key_set::KeySet,
    probe::{Later, Matches, OnlyMatch, ProbeLane, Probed},
    ranges::{Ranges, ranks},
    spilled::Deferred,
};
use self::{
    ranges::Indexes,
    scatter::{put_key, split_key},
    spilled::Spilled,
    table::{KeyRange, Sharded, Table},
};
use super::{Block, Store, StoreLane, Stored, each_piece, locked, rows::Rows, unlocked};
use crate::{
    Context, Result, Worker,
    operator::Saved,
    row::{Key, Reader, Writer},
};

/// What the caller will want of a join.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// Left rows that have no match.
    pub keeps_left: bool,
    /// Right rows that have no match. A right row then ends with a `u64` for [`JoinTable::mark`].
    pub keeps_right: bool,
    /// Only whether there is a match.
    pub keys_only: bool,
    /// The number of keys, if each is an integer and its [`KeySet`] is wanted. Else 0.
    pub key_sets: usize,
}

/// A join while it takes its right rows.
pub struct Join {
    context: Context,
    shape: Shape,
    store: Store,
    range: Mutex<KeyRange>,
}

pub struct BuildLane<'a> {
    join: &'a Join,
    rows: StoreLane<'a>,
    key: Key,
    range: KeyRange,
}

/// A join that has all its right rows.
pub struct JoinTable {
    context: Context,
    shape: Shape,
    place: Place,
    /// The right rows in their order, if those without a match are wanted.
    right: Option<Stored>,
    /// A bit for each of them.
    matched: Vec<AtomicU64>,
    key_sets: Vec<Arc<KeySet>>,
    indexes: Indexes,
}

enum Place {
    InMemory(Table),
    Spilled(Spilled),
}

impl Join {
    pub fn new(context: &Context, shape: Shape) -> Join {
        Join { context: context.clone(), shape, store: Store::new(context), range: Mutex::new(KeyRange::EMPTY) }
    }

    pub fn lane<'a>(&'a self, worker: &'a Worker) -> BuildLane<'a> {
        BuildLane { join: self, rows: self.store.lane(worker), key: Key::default(), range: KeyRange::EMPTY }
    }

    pub fn finish(self) -> Result<JoinTable> {
        let Join { context, shape, store, range } = self;
        let (mut right, range) = (store.finish(), unlocked(range));
        let key_sets = KeySet::of_each(shape.key_sets, &right, &context)?;
        let (memory, size) = (context.memory(), right.parts.iter().map(Table::size_for).sum());
        let place = if size <= table::SMALL || memory.has_room_for(size) {
            Place::InMemory(Sharded::new(&context, shape, &mut right, range)?.build(&context)?)
        } else {
            Place::Spilled(Spilled::new(&context, shape, &right)?)
        };
        let right = shape.keeps_right.then_some(right);
        let words = right.as_ref().map_or(0, |right| right.rows().div_ceil(64));
        let matched = (0..words).map(|_| AtomicU64::new(0)).collect();
        Ok(JoinTable { context, shape, place, right, matched, key_sets, indexes: Indexes::default() })
    }
}

impl BuildLane<'_> {
    /// Starts a row's key.
    #[inline]
    pub fn key(&mut self) -> &mut Key {
        self.key.clear();
        &mut self.key
    }

    /// Starts the row that has that key. [`push`](Self::push) ends it. Nothing finds it unless it `can_match`.
    #[inline]
    pub fn row(&mut self, can_match: bool) -> &mut Writer {
        let (row, key) = (self.rows.row(), can_match.then(|| self.key.words()));
        if let Some(key) = key {
            self.range.add(key);
        }
        put_key(row, key);
        row
    }

    #[inline]
    pub fn push(&mut self) -> Result<()> {
        self.rows.push()
    }

    pub fn end_block(&mut self) -> Result<()> {
        self.rows.end_block()
    }

    pub fn finish(&mut self) -> Result<()> {
        locked(&self.join.range).merge(self.range);
        self.rows.finish()
    }
}

impl JoinTable {
    pub fn probe<'a>(&'a self, worker: &'a Worker) -> ProbeLane<'a> {
        ProbeLane::new(self, worker)
    }

    /// `wants_all` is false if one match of a row will do.
    pub fn ranges(&self, wants_all: bool) -> Ranges<'_> {
        let indexes = matches!(self.place, Place::InMemory(_)).then_some(&self.indexes);
        Ranges::new(indexes, self.context.memory(), wants_all)
    }

    /// What a left row that has a match may have in the key at this position, unless that is not known.
    pub fn key_set(&self, position: usize) -> Option<Arc<KeySet>> {
        self.key_sets.get(position).cloned()
    }

    /// The left rows that were held back since the last call, with their matches. `None` unless the join spilled.
    /// No call may follow one that `is_last`.
    pub fn deferred(&self, is_last: bool) -> Result<Option<Deferred>> {
        match &self.place {
            Place::InMemory(_) => Ok(None),
            Place::Spilled(spilled) => spilled.answer(&self.context, self.shape, is_last).map(Some),
        }
    }

    /// Notes that a right row has a match. `row` has been read up to its number.
    #[inline]
    pub fn mark(&self, mut row: Reader) {
        let (word, bit) = self.bit(u64::load(&mut row));
        // Threads share a cache line freely as long as they only read it.
        if word.load(Relaxed) & bit == 0 {
            word.fetch_or(bit, Relaxed);
        }
    }

    #[inline]
    fn bit(&self, number: u64) -> (&AtomicU64, u64) {
        (&self.matched[(number / 64) as usize], 1 << (number % 64))
    }

    pub fn pieces(&self) -> usize {
        self.right.as_ref().map_or(0, Stored::pieces)
    }

    /// As a source, the table gives the right rows that were not marked.
    pub fn each_block(&self, worker: &Worker, visit: &mut dyn FnMut(&mut Block) -> Result<()>) -> Result<()> {
        let Some(right) = &self.right else { return Ok(()) };
        let (mut buffer, mut unmatched) = (Vec::new(), Rows::default());
        each_piece(worker, right.pieces(), &mut |piece| {
            let part = &right.parts[piece];
            unmatched.clear();
            for (row, number) in Block::new(right.spill.read(&part.chunk, &mut buffer)?).zip(part.position..) {
                let (word, bit) = self.bit(number);
                if word.load(Relaxed) & bit == 0 {
                    unmatched.push(split_key(row).1);
                }
            }
            visit(&mut Block::new(unmatched.bytes()))
        })
    }
}
