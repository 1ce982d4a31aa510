//! One thread's table, which stays small enough for its cache.

use std::mem;

use super::{
    shared::{Few, Shared},
    table::States,
};
use crate::{Result, Worker, operator::index::KeyIndex, row::Key};

/// The states are the caller's, which knows their type.
pub(super) struct Local<'a> {
    pub key: Key,
    index: KeyIndex,
    /// For each group, the position of its first row. Not kept after a flush.
    first_seen: Option<Vec<u64>>,
    rows_to_weighing: usize,
    /// The bytes of keys and states that make the table full.
    room: usize,
    shared: &'a Shared,
    worker: &'a Worker,
}

const CACHE_SIZE: usize = 1 << 20;

/// The most groups that keep the order they were first seen in.
const FEW: usize = 2048;

impl<'a> Local<'a> {
    pub fn new(shared: &'a Shared, worker: &'a Worker) -> Local<'a> {
        let context = worker.context();
        Local {
            key: Key::default(),
            index: KeyIndex::new(),
            first_seen: Some(Vec::new()),
            rows_to_weighing: 0,
            room: CACHE_SIZE.max(shared.state_size * 256).min(context.working_memory() / 2),
            shared,
            worker,
        }
    }

    /// The number of the group that has the current key.
    #[inline]
    pub fn group(&mut self, states: &mut dyn States) -> Result<usize> {
        let hash = self.key.hash();
        match self.index.find(hash, self.key.words()) {
            Some(group) => Ok(group),
            None => self.add(hash, states),
        }
    }

    #[inline(never)]
    fn add(&mut self, hash: u64, states: &mut dyn States) -> Result<usize> {
        // A group has two slots or more.
        if self.index.key_bytes() + self.index.len() * (self.shared.state_size + 16) > self.room {
            self.flush(states)?;
        }
        if let Some(first_seen) = &mut self.first_seen {
            first_seen.push(self.worker.next_position());
        }
        states.push();
        Ok(self.index.add(hash, self.key.words()))
    }

    #[inline]
    pub fn is_due_for_weighing(&mut self) -> bool {
        self.rows_to_weighing = self.rows_to_weighing.saturating_sub(1);
        self.rows_to_weighing == 0
    }

    /// Flushes states that have come to own much memory. It visits them all, so it waits for as many rows.
    pub fn weigh(&mut self, states: &mut dyn States) -> Result<()> {
        if states.heap_size() > self.room {
            self.flush(states)?;
        }
        self.rows_to_weighing = self.index.len() + 64;
        Ok(())
    }

    fn flush(&mut self, states: &mut dyn States) -> Result<()> {
        self.shared.merge(&self.index, states)?;
        self.index.clear();
        states.clear();
        self.first_seen = None;
        Ok(())
    }

    pub fn finish(&mut self, mut states: Box<dyn States>) -> Result<()> {
        match self.first_seen.take() {
            Some(first_seen) if first_seen.len() <= FEW => {
                self.shared.keep(Few { index: mem::replace(&mut self.index, KeyIndex::new()), states, first_seen });
                Ok(())
            }
            _ => self.flush(&mut *states),
        }
    }
}
