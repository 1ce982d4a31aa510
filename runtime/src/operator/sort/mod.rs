//! A parallel, stable sort, and top-N.
//!
//! Each thread sorts its rows into runs. Reading cuts all the runs at the same keys, so that each range of keys is a
//! piece that one thread merges alone. Runs in memory and runs on disk are read in the same way.
//!
//! ```text
//! let sort = Sort::new(context, limit);
//! // In a pipeline, with `let mut lane = sort.lane(worker)`:
//! lane.key().put(total, Order::DESCENDING);
//! if let Some(row) = lane.row() {
//!     row.put(name);
//!     lane.push()?;
//! }
//! // Then `let sorted = sort.finish()?`, and in its `each_block`:
//! let name: &str = record.get(arena);
//! ```

mod batch;
mod merge;
mod radix;
mod run;

use std::sync::Mutex;

pub(super) use self::batch::{Batch, split};
use self::{merge::Merge, run::Run};
use super::{each_piece, locked, spill::Spill, unlocked};
use crate::{
    Context, Result, Worker,
    row::{Order, Reader, SortKey, Writer},
};

/// A run larger than this would be gathered from outside the processor's caches.
const LARGEST_RUN: usize = 16 << 20;

/// The most runs that are merged at once.
const FAN_IN: usize = 256;

pub struct Sort {
    context: Context,
    limit: usize,
    run_size: usize,
    spill: Spill,
    runs: Mutex<Vec<Run>>,
}

pub struct SortLane<'a> {
    sort: &'a Sort,
    worker: &'a Worker,
    key: SortKey,
    /// A key that `limit` rows of this lane already match or precede.
    cutoff: Option<Vec<u8>>,
    /// The number of rows at which those past the limit are dropped.
    prune_at: usize,
    batch: Batch,
}

/// The rows of a [`Sort`], in order.
pub struct Sorted {
    spill: Spill,
    merge: Merge,
}

pub struct SortedBlock<'a> {
    batch: &'a Batch,
    next: usize,
}

impl Sort {
    /// With a `limit`, only that many rows are sure to be right. More may follow them.
    pub fn new(context: &Context, limit: Option<u64>) -> Sort {
        Sort {
            context: context.clone(),
            limit: limit.and_then(|limit| limit.try_into().ok()).unwrap_or(usize::MAX),
            run_size: LARGEST_RUN.min(context.working_memory() / 2),
            spill: Spill::new(context),
            runs: Mutex::default(),
        }
    }

    pub fn lane<'a>(&'a self, worker: &'a Worker) -> SortLane<'a> {
        let prune_at = self.limit.saturating_mul(2).max(64);
        SortLane { sort: self, worker, key: SortKey::default(), cutoff: None, prune_at, batch: Batch::default() }
    }

    pub fn finish(mut self) -> Result<Sorted> {
        let mut runs = unlocked(std::mem::take(&mut self.runs));
        while runs.len() > FAN_IN {
            let some = runs.drain(..FAN_IN.min(runs.len() - FAN_IN + 1)).collect();
            runs.push(self.merge_into_one(&Merge::new(some, self.run_size))?);
        }
        Ok(Sorted { spill: self.spill, merge: Merge::new(runs, self.run_size) })
    }

    fn merge_into_one(&self, merge: &Merge) -> Result<Run> {
        let whole = Mutex::new(Run::default());
        self.context.pipeline(merge.pieces(), &|worker| {
            let mut batch = Batch::default();
            each_piece(worker, merge.pieces(), &mut |piece| {
                merge.read(piece, &self.spill, &mut batch)?;
                let part = self.write_run(&batch)?;
                worker.wait_for_turn()?;
                locked(&whole).append(part);
                Ok(())
            })
        })?;
        Ok(unlocked(whole))
    }

    /// A piece has two parts for each run, so it is no larger than a run.
    fn write_run(&self, sorted: &Batch) -> Result<Run> {
        Run::write(sorted, self.run_size / (2 * FAN_IN), &self.spill)
    }
}

impl SortLane<'_> {
    /// Starts a row's key.
    #[inline]
    pub fn key(&mut self) -> &mut SortKey {
        self.key.clear();
        &mut self.key
    }

    /// Starts the row that has that key, unless it is past the limit. [`push`](Self::push) ends it.
    #[inline]
    pub fn row(&mut self) -> Option<&mut Writer> {
        if self.cutoff.as_ref().is_some_and(|cutoff| !precedes(self.key.bytes(), cutoff)) {
            return None;
        }
        // Equal keys keep the input's order.
        self.key.put(self.worker.next_position(), Order::ASCENDING);
        Some(self.batch.begin(self.key.bytes()))
    }

    #[inline]
    pub fn push(&mut self) -> Result<()> {
        self.batch.end()?;
        if self.batch.size() >= self.sort.run_size {
            self.end_run()
        } else if self.batch.len() >= self.prune_at {
            self.sort_to_limit();
            self.batch.compact()
        } else {
            Ok(())
        }
    }

    #[inline]
    pub fn end_block(&mut self) -> Result<()> {
        Ok(())
    }

    pub fn finish(&mut self) -> Result<()> {
        if self.batch.len() > 0 { self.end_run() } else { Ok(()) }
    }

    fn end_run(&mut self) -> Result<()> {
        self.sort_to_limit();
        let run = self.sort.write_run(&self.batch)?;
        locked(&self.sort.runs).push(run);
        self.batch.clear();
        Ok(())
    }

    fn sort_to_limit(&mut self) {
        self.batch.sort();
        if self.batch.len() >= self.sort.limit {
            self.batch.truncate(self.sort.limit);
            let last = self.batch.rows().next_back().map(|row| split(row).0);
            self.cutoff = Some(last.map_or(Vec::new(), |key| key[..key.len() - size_of::<u64>()].to_vec()));
        }
    }
}

/// As `<`. Most keys differ from the cutoff in their first few bytes, and a call of `memcmp` would cost more than
/// those.
#[inline]
fn precedes(key: &[u8], cutoff: &[u8]) -> bool {
    key.iter().zip(cutoff).find(|(left, right)| left != right).is_some_and(|(left, right)| left < right)
}

impl Sorted {
    pub fn pieces(&self) -> usize {
        self.merge.pieces()
    }

    /// See [`Merge::cut_between_groups`].
    pub(super) fn cut_between_groups(&mut self, group: fn(&[u8]) -> &[u8]) -> Result<Vec<usize>> {
        self.merge.cut_between_groups(&self.spill, group)
    }

    /// Leaves the rows of `piece` in `batch`, with their keys.
    pub(super) fn read(&self, piece: usize, batch: &mut Batch) -> Result<()> {
        self.merge.read(piece, &self.spill, batch)
    }

    pub fn each_block(&self, worker: &Worker, visit: &mut dyn FnMut(&mut SortedBlock) -> Result<()>) -> Result<()> {
        let mut batch = Batch::default();
        each_piece(worker, self.pieces(), &mut |piece| {
            self.read(piece, &mut batch)?;
            visit(&mut SortedBlock { batch: &batch, next: 0 })
        })
    }
}

impl<'a> SortedBlock<'a> {
    #[inline]
    pub fn next_record(&mut self) -> Result<Option<Reader<'a>>> {
        Ok(self.next().map(Reader::new))
    }
}

impl<'a> Iterator for SortedBlock<'a> {
    type Item = &'a [u8];

    #[inline]
    fn next(&mut self) -> Option<&'a [u8]> {
        self.next += 1;
        self.batch.get(self.next - 1).map(|row| split(row).1)
    }
}
