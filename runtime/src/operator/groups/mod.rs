//! Parallel hash aggregation.
//!
//! Each thread gathers groups in a table that fits its cache. When that fills, it is merged into shared tables, one for
//! each part of the hashes, a batch at a time so that the cache misses overlap. So memory grows with the groups, and
//! not with the rows or the threads. Past the budget a shared table is written out, and merged again when it is read.
//!
//! ```text
//! let groups = Groups::<Count>::new(context);
//! // In a pipeline, with `let mut lane = groups.lane(worker)`:
//! lane.state([Key::word(country)], |key| key.put(country))?.update();
//! // Then `let grouped = groups.finish()?`, and in its `each_block`:
//! while let Some((mut key, state)) = block.next_record()? { .. }
//! ```
//!
//! This file is the thin layer that knows the type of the states. The rest is compiled once.

mod local;
mod merged;
mod shared;
mod table;

use std::{marker::PhantomData, mem, sync::Mutex};

use self::{local::Local, merged::Merged, shared::Shared, table::Table};
use super::{
    State,
    index::{KeyIndex, Place},
    locked, unlocked,
};
use crate::{
    Context, Result, Worker,
    row::{Key, KeyPart, KeyReader, Word},
};

/// A state for each distinct key.
pub struct Groups<S> {
    shared: Shared,
    states: PhantomData<S>,
}

pub struct GroupLane<'a, S> {
    key: Key,
    local: Local<'a>,
    states: Vec<S>,
}

/// One state for all the rows.
pub struct Total<S> {
    context: Context,
    state: Mutex<S>,
}

pub struct TotalLane<'a, S> {
    total: &'a Total<S>,
    state: S,
}

/// The groups, once all rows are in. A few come in the order they were first seen.
pub struct Grouped<S> {
    merged: Merged,
    states: PhantomData<S>,
}

pub struct GroupBlock<'a, S> {
    index: &'a KeyIndex,
    place: Place,
    states: std::slice::Iter<'a, S>,
}

impl<S: State> Groups<S> {
    pub fn new(context: &Context) -> Self {
        Groups { shared: Shared::new(context, || Box::new(Vec::<S>::new()), size_of::<S>()), states: PhantomData }
    }

    pub fn lane<'a>(&'a self, worker: &'a Worker) -> GroupLane<'a, S> {
        GroupLane { key: Key::default(), local: Local::new(&self.shared, worker), states: Vec::new() }
    }

    pub fn finish(self) -> Result<Grouped<S>> {
        Ok(Grouped { merged: self.shared.finish()?, states: PhantomData })
    }
}

impl<S: State> GroupLane<'_, S> {
    /// The state for a key. `words` has [`Key::word`] of each of its values, and `fill` puts the same values in a key.
    /// If each is one word, the key never leaves the registers.
    #[inline(always)]
    pub fn state<const N: usize>(&mut self, words: [Option<Word>; N], fill: impl FnOnce(&mut Key)) -> Result<&mut S> {
        self.weigh()?;
        let group = self.group(words, fill)?;
        Ok(&mut self.states[group])
    }

    /// The state for a key of one integer.
    #[inline(always)]
    pub fn state_of_integer<'k, T: KeyPart<'k> + Into<i64>>(&mut self, key: Option<T>) -> Result<&mut S> {
        self.weigh()?;
        if let Some(group) = key.and_then(|key| self.local.recall(key.into())) {
            return Ok(&mut self.states[group]);
        }
        let group = self.group([Key::word(key)], |words| words.put(key))?;
        if let Some(key) = key {
            self.local.remember(key.into(), group);
        }
        Ok(&mut self.states[group])
    }

    #[inline(always)]
    fn weigh(&mut self) -> Result<()> {
        if S::GROWS && self.local.is_due_for_weighing() { self.local.weigh(&mut self.states) } else { Ok(()) }
    }

    #[inline(always)]
    fn group<const N: usize>(&mut self, words: [Option<Word>; N], fill: impl FnOnce(&mut Key)) -> Result<usize> {
        let group = if words.iter().all(Option::is_some) {
            let words = words.map(Option::unwrap_or_default);
            self.local.group(self.key.hash_of(&words), &words, &mut self.states)?
        } else {
            self.key.clear();
            fill(&mut self.key);
            self.local.group(self.key.hash(), self.key.words(), &mut self.states)?
        };
        if group >= self.states.len() {
            self.states.push(S::EMPTY);
        }
        Ok(group)
    }

    #[inline]
    pub fn end_block(&mut self) -> Result<()> {
        Ok(())
    }

    pub fn finish(&mut self) -> Result<()> {
        self.local.finish(Box::new(mem::take(&mut self.states)))
    }
}

impl<S: State> Total<S> {
    pub fn new(context: &Context) -> Self {
        Total { context: context.clone(), state: Mutex::new(S::EMPTY) }
    }

    pub fn lane<'a>(&'a self, _: &'a Worker) -> TotalLane<'a, S> {
        TotalLane { total: self, state: S::EMPTY }
    }

    /// One group, with an empty key.
    pub fn finish(self) -> Result<Grouped<S>> {
        let table = Table::of_one(&self.context, Box::new(vec![unlocked(self.state)]));
        Ok(Grouped { merged: Merged::in_memory(vec![table]), states: PhantomData })
    }
}

impl<S: State> TotalLane<'_, S> {
    #[inline]
    pub fn state(&mut self) -> &mut S {
        &mut self.state
    }

    #[inline]
    pub fn end_block(&mut self) -> Result<()> {
        Ok(())
    }

    pub fn finish(&mut self) -> Result<()> {
        locked(&self.total.state).merge(&mem::replace(&mut self.state, S::EMPTY));
        Ok(())
    }
}

impl<S: State> Grouped<S> {
    pub fn pieces(&self) -> usize {
        self.merged.pieces()
    }

    pub fn each_block(&self, worker: &Worker, visit: &mut dyn FnMut(&mut GroupBlock<S>) -> Result<()>) -> Result<()> {
        self.merged.each_block(worker, &mut |table, block| {
            let (place, groups) = table.block(block);
            visit(&mut GroupBlock { index: &table.index, place, states: table.states.typed::<S>()[groups].iter() })
        })
    }
}

impl<'a, S> GroupBlock<'a, S> {
    #[inline]
    pub fn next_record(&mut self) -> Result<Option<(KeyReader<'a>, &'a S)>> {
        let Some(state) = self.states.next() else { return Ok(None) };
        Ok(Some((KeyReader::new(self.index.next_key(&mut self.place)), state)))
    }
}
