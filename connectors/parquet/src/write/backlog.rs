//! Row groups that are full, and wait for threads to encode them a column at a time.

use std::{
    collections::VecDeque,
    sync::{Arc, Condvar, Mutex, PoisonError},
};

use bytes::Bytes;
use sparkql_runtime::{Result, exec::locked};

use super::{
    chunk::{Chunk, Encoder},
    writer::Writer,
};

/// The most bytes of rows that are being encoded at once, unless they are one row group.
const MOST_BYTES: usize = 12 << 20;

pub struct RowGroup {
    pub writer: Arc<Mutex<Writer>>,
    pub number: usize,
    pub rows: usize,
    pub blocks: Vec<Bytes>,
}

#[derive(Default)]
pub struct Backlog {
    /// Each is a leaf of a row group.
    jobs: Mutex<VecDeque<(Arc<Encoding>, usize)>>,
    admitted: Arc<Admitted>,
}

/// The row groups that have jobs left: the number of each one's file, and its size.
#[derive(Default)]
struct Admitted {
    groups: Mutex<Vec<(usize, usize)>>,
    changed: Condvar,
}

/// A row group's place in the backlog. It is given up when its last job has ended, in whichever way.
pub struct Ticket {
    admitted: Arc<Admitted>,
    group: (usize, usize),
}

impl Drop for Ticket {
    fn drop(&mut self) {
        let mut groups = locked(&self.admitted.groups);
        if let Some(position) = groups.iter().position(|&group| group == self.group) {
            groups.swap_remove(position);
        }
        self.admitted.changed.notify_all();
    }
}

struct Encoding {
    group: RowGroup,
    /// Those that are done, with their positions.
    chunks: Mutex<Vec<(usize, Chunk)>>,
    _ticket: Ticket,
}

impl Backlog {
    /// Waits for room for a row group, and helps to make it.
    pub fn admit(&self, encoder: &Encoder, file: usize, size: usize) -> Result<Ticket> {
        let is_full = |groups: &mut Vec<(usize, usize)>| {
            !groups.is_empty() && groups.iter().map(|&(_, size)| size).sum::<usize>() + size > MOST_BYTES
        };
        while is_full(&mut locked(&self.admitted.groups)) && self.do_one(encoder)? {}
        let waited = self.admitted.changed.wait_while(locked(&self.admitted.groups), is_full);
        waited.unwrap_or_else(PoisonError::into_inner).push((file, size));
        Ok(Ticket { admitted: self.admitted.clone(), group: (file, size) })
    }

    pub fn add(&self, encoder: &Encoder, group: RowGroup, ticket: Ticket) {
        let encoding = Arc::new(Encoding { group, chunks: Mutex::default(), _ticket: ticket });
        locked(&self.jobs).extend((0..encoder.schema.leaves.len()).map(|leaf| (encoding.clone(), leaf)));
    }

    pub fn len(&self) -> usize {
        locked(&self.jobs).len()
    }

    /// Does jobs until none is left to take.
    pub fn work(&self, encoder: &Encoder) -> Result<()> {
        while self.do_one(encoder)? {}
        Ok(())
    }

    /// Waits for the jobs of a file that other threads have taken.
    pub fn wait_for(&self, file: usize) {
        let has_jobs = |groups: &mut Vec<(usize, usize)>| groups.iter().any(|&(owner, _)| owner == file);
        drop(self.admitted.changed.wait_while(locked(&self.admitted.groups), has_jobs));
    }

    fn do_one(&self, encoder: &Encoder) -> Result<bool> {
        let Some((encoding, leaf)) = locked(&self.jobs).pop_front() else { return Ok(false) };
        // After a failure no one may be left to take the other jobs, and so no one must wait for them.
        encoding.encode(encoder, leaf).inspect_err(|_| locked(&self.jobs).clear()).map(|()| true)
    }
}

impl Encoding {
    /// Whoever encodes the last leaf writes the row group.
    fn encode(&self, encoder: &Encoder, leaf: usize) -> Result<()> {
        let RowGroup { writer, number, rows, blocks } = &self.group;
        let chunk = encoder.chunk(blocks, leaf)?;
        let mut chunks = locked(&self.chunks);
        chunks.push((leaf, chunk));
        if chunks.len() < encoder.schema.leaves.len() {
            return Ok(());
        }
        chunks.sort_unstable_by_key(|&(leaf, _)| leaf);
        locked(writer).add(*number, *rows, chunks.drain(..).map(|(_, chunk)| chunk).collect())
    }
}
