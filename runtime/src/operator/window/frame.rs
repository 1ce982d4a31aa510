//! Finds the rows that a call sees. From one row to the next, neither end of a frame moves back.

use std::{cmp::Ordering, ops::Range};

use super::{Current, segment::Cursor};
use crate::{Result, row::Reader};

/// One end of a frame, which includes it.
#[derive(Clone, Copy, Debug)]
pub enum Bound {
    Unbounded,
    /// This many rows after the current one.
    Rows(i64),
    /// The first or the last of the rows that tie with the current one.
    Peers,
    /// The first or the last row whose field `key` is within the current row's field `limit`. Each holds the bytes of a
    /// [`SortKey`](crate::row::SortKey).
    Value {
        key: usize,
        limit: usize,
    },
}

pub struct Frame {
    start: Edge,
    end: Edge,
}

struct Edge {
    bound: Bound,
    /// How far the search has come.
    at: usize,
    cursor: Cursor,
}

impl Frame {
    pub fn new(start: Bound, end: Bound) -> Frame {
        let edge = |bound| Edge { bound, at: 0, cursor: Cursor::default() };
        Frame { start: edge(start), end: edge(end) }
    }

    pub(super) fn rows(&mut self, current: &Current) -> Result<Range<usize>> {
        let Range { start: first, end: last } = current.partition;
        let after = |at: usize, rows: i64| at.saturating_add_signed(rows as isize).clamp(first, last);
        let start = match self.start.bound {
            Bound::Unbounded => first,
            Bound::Rows(rows) => after(current.at, rows),
            Bound::Peers => current.first_peer,
            Bound::Value { key, limit } => self.start.pass(current, key, limit, Ordering::is_lt)?,
        };
        let end = match self.end.bound {
            Bound::Unbounded => last,
            Bound::Rows(rows) => after(current.at + 1, rows),
            Bound::Peers => self.end.pass_peers(current)?,
            Bound::Value { key, limit } => self.end.pass(current, key, limit, Ordering::is_le)?,
        };
        Ok(start..end.max(start))
    }
}

impl Edge {
    /// Moves past the rows whose keys `precede` the limit.
    fn pass(&mut self, current: &Current, key: usize, limit: usize, precede: fn(Ordering) -> bool) -> Result<usize> {
        let limit = Reader::new(current.row.field(limit)).bytes();
        self.at = self.at.max(current.partition.start);
        while self.at < current.partition.end
            && precede(Reader::new(self.cursor.row(current.segment, self.at)?.field(key)).bytes().cmp(limit))
        {
            self.at += 1;
        }
        Ok(self.at)
    }

    fn pass_peers(&mut self, current: &Current) -> Result<usize> {
        self.at = self.at.max(current.at + 1);
        while self.at < current.partition.end && !self.cursor.row(current.segment, self.at)?.is_first_peer() {
            self.at += 1;
        }
        Ok(self.at)
    }
}
