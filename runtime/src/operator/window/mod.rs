//! Window functions. Rows are sorted by partition and order, and each thread then reads stretches of them.
//!
//! ```text
//! // In a pipeline, with `let mut lane = sort.lane(worker)`:
//! let key = lane.key();
//! key.put(rider, Order::ASCENDING);
//! let partition = key.bytes().len();
//! key.put(day, Order::ASCENDING);
//! if let Some(row) = lane.row() {
//!     let mut fields = Fields::new(row, partition);
//!     fields.add().put(id);
//!     fields.add().put(km);
//!     fields.end();
//!     lane.push()?;
//! }
//! // Then `let partitions = Partitions::new(context, sort.finish()?)?`, and in its `each_block`:
//! let id: i64 = record.carried().get(arena);
//! let km_before = lag.get(&record)?;
//! ```
//!
//! A row is a list of *fields*: first the columns that are carried, and then what each call needs. Calls look at other
//! rows only through cursors that mostly move forward, so a partition need not fit in memory.

mod best;
mod frame;
mod partitions;
mod pick;
mod segment;
mod sliding;
#[cfg(test)]
mod tests;

use std::ops::Range;

use self::segment::{Row, Segment};
pub use self::{
    best::{Best, Candidate},
    frame::{Bound, Frame},
    partitions::{Partitions, WindowBlock},
    pick::Pick,
    sliding::Sliding,
};
use super::sort::split;
use crate::{
    Result,
    row::{Reader, Writer},
};

/// Writes the fields of a row.
pub struct Fields<'a> {
    row: &'a mut Writer,
    /// Where the last field's bytes start, after its length.
    open: Option<usize>,
}

/// The row that calls are computed for. The rows that a thread sees have rising numbers, across partitions too.
pub struct Current<'a> {
    segment: &'a Segment,
    row: Row<'a>,
    at: usize,
    partition: Range<usize>,
    first_peer: usize,
    dense_rank: usize,
}

impl<'a> Fields<'a> {
    /// `partition` is the number of bytes at the start of the row's key that are its partition's.
    #[inline]
    pub fn new(row: &'a mut Writer, partition: usize) -> Fields<'a> {
        row.put_length(partition);
        Fields { row, open: None }
    }

    /// Starts the next field.
    #[inline]
    pub fn add(&mut self) -> &mut Writer {
        self.end();
        self.row.bytes.extend_from_slice(&[0; 4]);
        self.open = Some(self.row.bytes.len());
        self.row
    }

    #[inline]
    pub fn end(&mut self) {
        if let Some(start) = self.open.take() {
            // A longer field makes a row that the sort refuses.
            let length = (self.row.bytes.len() - start) as u32;
            self.row.bytes[start - 4..start].copy_from_slice(&length.to_le_bytes());
        }
    }
}

/// A sorted row's partition, its order among the rows of that, and its fields.
#[inline]
fn take_apart(row: &[u8]) -> (&[u8], &[u8], &[u8]) {
    let (key, rest) = split(row);
    let mut rest = Reader::new(rest);
    let (partition, order) = key[..key.len() - size_of::<u64>()].split_at(rest.length());
    (partition, order, rest.rest())
}

/// The ranks are Spark's `INT`s, and wrap as those do.
impl<'a> Current<'a> {
    #[inline]
    pub fn carried(&self) -> Reader<'a> {
        Reader::new(self.row.field(0))
    }

    #[inline]
    pub fn row_number(&self) -> i32 {
        (self.at - self.partition.start + 1) as i32
    }

    #[inline]
    pub fn rank(&self) -> i32 {
        (self.first_peer - self.partition.start + 1) as i32
    }

    #[inline]
    pub fn dense_rank(&self) -> i32 {
        self.dense_rank as i32
    }

    pub fn percent_rank(&self) -> f64 {
        (self.first_peer - self.partition.start) as f64 / (self.partition.len() - 1).max(1) as f64
    }

    /// The part of the partition that is in `frame`.
    pub fn share_in(&self, frame: &mut Frame) -> Result<f64> {
        Ok(frame.rows(self)?.len() as f64 / self.partition.len() as f64)
    }

    /// The first tiles have one row more than the rest.
    pub fn ntile(&self, tiles: u64) -> i32 {
        let (row, rows) = ((self.at - self.partition.start) as u64, self.partition.len() as u64);
        let (size, larger) = (rows / tiles, rows % tiles);
        let tile = if row < larger * (size + 1) { row / (size + 1) } else { (row - larger) / size };
        tile as i32 + 1
    }
}
