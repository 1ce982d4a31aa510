//! One thread's table. It grows while rows often meet their group in it, and is only a buffer while they seldom do.

use std::mem;

use super::{
    shared::{Arrivals, Few, Shared},
    table::{Arrival, States},
};
use crate::{Result, Worker, operator::index::KeyIndex, row::Word};

/// The states are the caller's, which knows their type.
pub(super) struct Local<'a> {
    index: KeyIndex,
    arrivals: Arrivals,
    /// For a key of one integer: the last key with the same low bits, above its group's number plus one. Integers are
    /// often near each other, and then this finds their groups with no hash and in little memory.
    recent: Vec<i64>,
    /// The rows since the last flush that found their group.
    hits: usize,
    /// The flushes to come before keys are looked up again.
    buffering_for: u32,
    /// For each group, the position of its first row. Kept only while there are few.
    first_seen: Option<Vec<u64>>,
    rows_to_weighing: usize,
    /// The bytes of keys and states that make the table full.
    room: usize,
    shared: &'a Shared,
    worker: &'a Worker,
}

/// About a core's own cache, and its share of the common one.
const LEAST_ROOM: usize = 512 << 10;
const MOST_ROOM: usize = 4 << 20;

const RECENT: usize = 1 << 14;
const GROUP_BITS: u32 = 24;

/// The most groups that keep the order they were first seen in.
const FEW: usize = 2048;

impl<'a> Local<'a> {
    pub fn new(shared: &'a Shared, worker: &'a Worker) -> Local<'a> {
        let mut local = Local {
            index: KeyIndex::new(),
            arrivals: Arrivals::default(),
            recent: Vec::new(),
            hits: 0,
            buffering_for: 0,
            first_seen: Some(Vec::new()),
            rows_to_weighing: 0,
            room: 0,
            shared,
            worker,
        };
        local.room = local.allowed(LEAST_ROOM);
        local
    }

    /// The number of the group that has `key`. For a new group, the caller adds the state.
    #[inline(always)]
    pub fn group(&mut self, hash: u64, key: &[Word], states: &mut dyn States) -> Result<usize> {
        match self.index.find(hash, key) {
            Some(group) => {
                self.hits += 1;
                Ok(group)
            }
            None => self.add(hash, key, states),
        }
    }

    /// The group of `key`, if it was remembered and still is.
    #[inline(always)]
    pub fn recall(&mut self, key: i64) -> Option<usize> {
        let entry = *self.recent.get(key as usize % RECENT)?;
        let group = (entry as usize % (1 << GROUP_BITS)).checked_sub(1).filter(|_| entry >> GROUP_BITS == key)?;
        self.hits += 1;
        Some(group)
    }

    #[inline]
    pub fn remember(&mut self, key: i64, group: usize) {
        if self.buffering_for == 0 && key << GROUP_BITS >> GROUP_BITS == key {
            self.recent.resize(RECENT, 0);
            self.recent[key as usize % RECENT] = key << GROUP_BITS | (group as i64 + 1);
        }
    }

    #[inline(never)]
    fn add(&mut self, hash: u64, key: &[Word], states: &mut dyn States) -> Result<usize> {
        // A group also has an arrival, and its share of a bucket.
        if self.index.key_bytes() + self.index.len() * (self.shared.state_size + 32) > self.room {
            self.make_room(states)?;
        }
        if self.first_seen.is_some() {
            self.note_position();
        }
        self.arrivals.push(Arrival { hash, place: self.index.end(), words: key.len() as u32 });
        Ok(if self.buffering_for > 0 { self.index.append(key) } else { self.index.add(hash, key) })
    }

    #[cold]
    fn note_position(&mut self) {
        match &mut self.first_seen {
            Some(first_seen) if first_seen.len() < FEW => first_seen.push(self.worker.next_position()),
            _ => self.first_seen = None,
        }
    }

    #[cold]
    fn make_room(&mut self, states: &mut dyn States) -> Result<()> {
        let (pays, larger) = (self.hits * 4 >= self.index.len(), self.allowed(MOST_ROOM.min(self.room * 2)));
        if pays && larger > self.room {
            (self.room, self.hits) = (larger, 0);
            return Ok(());
        }
        self.flush(states)?;
        if self.buffering_for > 0 {
            self.buffering_for -= 1;
        } else if !pays {
            self.buffering_for = 15;
            self.room = self.allowed(MOST_ROOM / 2);
            self.index = KeyIndex::new();
        }
        Ok(())
    }

    /// `room`, with enough for some groups however large their states, and within the budget.
    fn allowed(&self, room: usize) -> usize {
        room.max(self.shared.state_size * 1024).min(self.worker.context().working_memory() / 2)
    }

    #[inline]
    pub fn is_due_for_weighing(&mut self) -> bool {
        self.rows_to_weighing = self.rows_to_weighing.saturating_sub(1);
        self.rows_to_weighing == 0
    }

    /// Flushes states that have come to own much memory. It visits them all, so it waits for as many rows.
    pub fn weigh(&mut self, states: &mut dyn States) -> Result<()> {
        if states.heap_size() > self.allowed(MOST_ROOM) {
            self.flush(states)?;
        }
        self.rows_to_weighing = self.index.len() + 64;
        Ok(())
    }

    fn flush(&mut self, states: &mut dyn States) -> Result<()> {
        self.shared.merge(&mut self.arrivals, &self.index, states)?;
        self.index.clear();
        self.recent.clear();
        states.clear();
        (self.hits, self.first_seen) = (0, None);
        Ok(())
    }

    pub fn finish(&mut self, mut states: Box<dyn States>) -> Result<()> {
        let Some(first_seen) = self.first_seen.take() else { return self.flush(&mut *states) };
        let (index, arrivals) = (mem::replace(&mut self.index, KeyIndex::new()), mem::take(&mut self.arrivals));
        self.shared.keep(Few { arrivals, index, states, first_seen });
        Ok(())
    }
}
