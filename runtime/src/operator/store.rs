//! Keeps rows as they came, to be read any number of times.
//!
//! ```text
//! let store = Store::new(context);
//! // In a pipeline, with `let mut lane = store.lane(worker)`:
//! let row = lane.row();
//! row.put(id);
//! lane.push()?;
//! // Then `let stored = store.finish()`, and in its `each_block`:
//! let id: i64 = record.get(arena);
//! ```

use std::sync::{Arc, Mutex};

use super::{
    each_piece, locked,
    rows::{Block, Rows},
    spill::{Chunk, Spill},
};
use crate::{Context, Result, Worker, row::Writer};

const CHUNK_SIZE: usize = 256 << 10;

pub struct Store {
    spill: Arc<Spill>,
    parts: Mutex<Vec<Part>>,
}

/// Rows that were next to each other in the input.
pub(super) struct Part {
    /// Orders the parts. In a [`Stored`] it is the number of rows before this part.
    pub position: u64,
    pub rows: u64,
    pub chunk: Chunk,
}

pub struct StoreLane<'a> {
    store: &'a Store,
    worker: &'a Worker,
    rows: Rows,
    count: u64,
}

/// The rows of a [`Store`], in the input's order.
pub struct Stored {
    pub(super) spill: Arc<Spill>,
    pub(super) parts: Vec<Part>,
}

impl Store {
    pub fn new(context: &Context) -> Store {
        Store { spill: Arc::new(Spill::new(context)), parts: Mutex::default() }
    }

    pub fn lane<'a>(&'a self, worker: &'a Worker) -> StoreLane<'a> {
        StoreLane { store: self, worker, rows: Rows::default(), count: 0 }
    }

    pub fn finish(self) -> Stored {
        self.drain()
    }

    /// Takes the rows so far.
    pub(super) fn drain(&self) -> Stored {
        let mut parts = std::mem::take(&mut *locked(&self.parts));
        parts.sort_by_key(|part| part.position);
        Stored::new(self.spill.clone(), parts)
    }
}

impl StoreLane<'_> {
    /// Starts a row, which [`push`](Self::push) ends.
    #[inline]
    pub fn row(&mut self) -> &mut Writer {
        self.rows.begin()
    }

    #[inline]
    pub fn push(&mut self) -> Result<()> {
        self.rows.end()?;
        self.count += 1;
        if self.rows.len() >= CHUNK_SIZE { self.end_block() } else { Ok(()) }
    }

    pub fn end_block(&mut self) -> Result<()> {
        if self.count > 0 {
            let chunk = self.store.spill.keep(self.rows.bytes())?;
            locked(&self.store.parts).push(Part { position: self.worker.next_position(), rows: self.count, chunk });
            self.rows.clear();
            self.count = 0;
        }
        Ok(())
    }

    pub fn finish(&mut self) -> Result<()> {
        self.end_block()
    }
}

impl Stored {
    pub(super) fn new(spill: Arc<Spill>, mut parts: Vec<Part>) -> Stored {
        let mut before = 0;
        for part in &mut parts {
            part.position = before;
            before += part.rows;
        }
        Stored { spill, parts }
    }

    /// Rows that another process wrote. They are not counted.
    pub(crate) fn of_chunks(spill: Arc<Spill>, chunks: Vec<Chunk>) -> Stored {
        Stored::new(spill, chunks.into_iter().map(|chunk| Part { position: 0, rows: 0, chunk }).collect())
    }

    pub fn rows(&self) -> u64 {
        self.parts.iter().map(|part| part.rows).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    pub fn pieces(&self) -> usize {
        self.parts.len()
    }

    pub fn each_block(&self, worker: &Worker, visit: &mut dyn FnMut(&mut Block) -> Result<()>) -> Result<()> {
        let mut buffer = Vec::new();
        each_piece(worker, self.pieces(), &mut |piece| {
            visit(&mut Block::new(self.spill.read(&self.parts[piece].chunk, &mut buffer)?))
        })
    }
}
