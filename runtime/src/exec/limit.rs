//! `LIMIT` and `OFFSET` on rows that stream past.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::{Error, Result, Worker};

/// Threads take turns to count their rows, and read ahead meanwhile: see [`Worker::until_stopped`].
pub struct Limit {
    seen: AtomicU64,
    first: u64,
    end: u64,
}

impl Limit {
    pub fn new(count: u64, offset: u64) -> Limit {
        Limit { seen: AtomicU64::new(0), first: offset, end: if count == 0 { 0 } else { offset.saturating_add(count) } }
    }

    /// Checks the value of a `LIMIT` or an `OFFSET`.
    pub fn rows(value: Option<i64>) -> Result<u64> {
        match value {
            None => Err(Error::new("INVALID_LIMIT_LIKE_EXPRESSION.IS_NULL", "a limit or an offset cannot be null")),
            Some(rows) => u64::try_from(rows).map_err(|_| {
                Error::new(
                    "INVALID_LIMIT_LIKE_EXPRESSION.IS_NEGATIVE",
                    format!("a limit or an offset cannot be {rows}"),
                )
            }),
        }
    }

    /// The pieces that may be read at once. A source that cannot count its own is a stream, and reading ahead of the
    /// limit there could wait for ever.
    pub fn at_once(pieces: usize) -> usize {
        if pieces == usize::MAX { 1 } else { pieces }
    }

    /// Counts a row, and says whether it is wanted.
    #[inline]
    pub fn admit(&self, worker: &Worker) -> Result<bool> {
        worker.keep_turn()?;
        let row = self.seen.load(Relaxed);
        self.seen.store(row + 1, Relaxed);
        Ok((self.first..self.end).contains(&row))
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.seen.load(Relaxed) >= self.end
    }
}
