//! Window functions. Rows are sorted by partition and order, and each partition is then read by one thread.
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
//! // Then `let partitions = Partitions::new(sort.finish()?)?`, and in its `each_block`:
//! let id: i64 = record.carried().get(arena);
//! let km_before = lag.get(&record)?;
//! ```
//!
//! A row is a list of *fields*: first the columns that are carried, and then what each call needs. Calls look at other
//! rows only through cursors that mostly move forward, so a partition need not fit in memory.

mod best;
mod frame;
mod pick;
mod segment;
mod sliding;
#[cfg(test)]
mod tests;

use std::ops::Range;

use self::segment::{Cursor, Row, Segment};
pub use self::{
    best::{Best, Candidate},
    frame::{Bound, Frame},
    pick::Pick,
    sliding::Sliding,
};
use super::{
    Sorted, each_piece,
    sort::{Batch, split},
};
use crate::{
    Result, Worker,
    row::{Reader, Writer},
};

const BLOCK_ROWS: usize = 4096;

/// Writes the fields of a row.
pub struct Fields<'a> {
    row: &'a mut Writer,
    /// Where the last field's bytes start, after its length.
    open: Option<usize>,
}

/// Sorted rows, in pieces that have whole partitions.
pub struct Partitions {
    sorted: Sorted,
    /// The pieces of the sort at which a partition starts, and then their number.
    starts: Vec<usize>,
}

pub struct WindowBlock<'a> {
    segment: &'a Segment,
    cursor: &'a mut Cursor,
    partition_ends: std::slice::Iter<'a, usize>,
    next: usize,
    end: usize,
    partition: Range<usize>,
    first_peer: usize,
    dense_rank: usize,
}

/// The row that calls are computed for. A thread numbers all its rows in one series, across partitions.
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

impl Partitions {
    pub fn new(mut sorted: Sorted) -> Result<Partitions> {
        let starts = sorted.cut_between_groups(|row| take_apart(row).0)?;
        Ok(Partitions { sorted, starts })
    }

    pub fn pieces(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn each_block(&self, worker: &Worker, visit: &mut dyn FnMut(&mut WindowBlock) -> Result<()>) -> Result<()> {
        let (mut batch, mut cursor, mut first) = (Batch::default(), Cursor::default(), 0);
        each_piece(worker, self.pieces(), &mut |piece| {
            let mut segment = Segment::new(worker.context(), first);
            let partition_ends = self.gather(self.starts[piece]..self.starts[piece + 1], &mut batch, &mut segment)?;
            let mut block = WindowBlock {
                segment: &segment,
                cursor: &mut cursor,
                partition_ends: partition_ends.iter(),
                next: first,
                end: first,
                partition: first..first,
                first_peer: first,
                dense_rank: 0,
            };
            first = segment.end();
            while block.end < segment.end() && worker.wants_more()? {
                block.end = segment.end().min(block.end + BLOCK_ROWS);
                visit(&mut block)?;
            }
            Ok(())
        })
    }

    /// Puts the rows of some of the sort's pieces in `segment`, and gives the end of each partition.
    fn gather(&self, pieces: Range<usize>, batch: &mut Batch, segment: &mut Segment) -> Result<Vec<usize>> {
        let (mut ends, mut carried_over) = (Vec::new(), None::<Vec<u8>>);
        for piece in pieces {
            self.sorted.read(piece, batch)?;
            let mut before = carried_over.as_deref().map(take_apart);
            for row in batch.rows().map(take_apart) {
                let new_partition = before.is_some_and(|before| before.0 != row.0);
                if new_partition {
                    ends.push(segment.end());
                }
                segment.push(new_partition || before.is_none_or(|before| before.1 != row.1), row.2)?;
                before = Some(row);
            }
            carried_over = batch.rows().next_back().map(<[u8]>::to_vec).or(carried_over);
        }
        segment.end_page()?;
        ends.push(segment.end());
        Ok(ends)
    }
}

impl WindowBlock<'_> {
    #[inline]
    pub fn next_record(&mut self) -> Result<Option<Current<'_>>> {
        let at = self.next;
        if at == self.end {
            return Ok(None);
        }
        self.next += 1;
        if at == self.partition.end {
            self.partition = at..self.partition_ends.next().map_or(at, |&end| end);
            self.dense_rank = 0;
        }
        let row = self.cursor.row(self.segment, at)?;
        if row.is_first_peer() {
            self.first_peer = at;
            self.dense_rank += 1;
        }
        let (segment, partition) = (self.segment, self.partition.clone());
        Ok(Some(Current { segment, row, at, partition, first_peer: self.first_peer, dense_rank: self.dense_rank }))
    }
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
