//! `LIMIT` and `OFFSET` on rows that stream past.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::{Error, Result};

/// A pipeline with a limit runs on one thread. It then reads just the records that the rows need, so its errors and
/// its report do not depend on how far other threads got.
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

    /// Counts a row, and says whether it is wanted.
    #[inline]
    pub fn admit(&self) -> bool {
        let row = self.seen.load(Relaxed);
        self.seen.store(row + 1, Relaxed);
        (self.first..self.end).contains(&row)
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.seen.load(Relaxed) >= self.end
    }
}
