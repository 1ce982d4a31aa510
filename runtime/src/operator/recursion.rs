//! The rounds of `WITH RECURSIVE`. It is the sink of each round, and the source of the rows of the one before.

use std::mem;

use super::{Block, Store, StoreLane, Stored, store::Part};
use crate::{Context, Error, Result, Worker};

pub struct Recursion {
    store: Store,
    last: Stored,
    earlier: Vec<Part>,
    rounds: u64,
    most_rounds: u64,
    rows_wanted: u64,
}

impl Recursion {
    /// With a `limit`, the rounds end once they have given that many rows.
    pub fn new(context: &Context, most_rounds: u64, limit: Option<u64>) -> Recursion {
        let store = Store::new(context);
        let (last, rows_wanted) = (store.drain(), limit.unwrap_or(u64::MAX));
        Recursion { store, last, earlier: Vec::new(), rounds: 0, most_rounds, rows_wanted }
    }

    pub fn lane<'a>(&'a self, worker: &'a Worker) -> StoreLane<'a> {
        self.store.lane(worker)
    }

    /// Ends a round, and says whether another should follow.
    pub fn next_round(&mut self) -> Result<bool> {
        self.earlier.extend(mem::replace(&mut self.last, self.store.drain()).parts);
        if self.last.is_empty() || self.rows_wanted == 0 {
            return Ok(false);
        }
        if self.rounds == self.most_rounds {
            let message = format!("a recursive query still gave rows after {} levels", self.most_rounds);
            return Err(Error::new("RECURSION_LEVEL_LIMIT_EXCEEDED", message)
                .with_help("if it does end, write MAX RECURSION LEVEL and a larger number before its AS"));
        }
        self.rounds += 1;
        self.rows_wanted = self.rows_wanted.saturating_sub(self.last.rows());
        Ok(self.rows_wanted > 0)
    }

    pub fn pieces(&self) -> usize {
        self.last.pieces()
    }

    pub fn each_block(&self, worker: &Worker, visit: &mut dyn FnMut(&mut Block) -> Result<()>) -> Result<()> {
        self.last.each_block(worker, visit)
    }

    /// The rows of all the rounds.
    pub fn finish(mut self) -> Stored {
        self.earlier.extend(self.last.parts);
        Stored::new(self.last.spill, self.earlier)
    }
}
