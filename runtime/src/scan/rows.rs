//! Blocks for a reader that makes its rows ahead of generated code.

use super::{Fault, File, Piece, Table};
use crate::{Arena, List, Native, Result, Value};

/// About how many values a block holds: few enough to stay in the cache.
const BLOCK_VALUES: usize = 1024;

/// What generated code does with a block.
pub type VisitBlock<'v> = dyn FnMut(&mut Block) -> Result<()> + 'v;

/// Gathers rows of the columns that the query reads.
///
/// A malformed record is reported only when generated code comes to it. So errors keep the order of the input, and a
/// query that stops early reports the same however far the reader had got.
pub struct Rows<'a> {
    width: usize,
    values: Vec<Value<'a>>,
    /// Where each row's record is in the piece.
    offsets: Vec<usize>,
    /// Each with the number of rows before it.
    faults: Vec<(usize, Fault<'a>)>,
}

impl<'a> Rows<'a> {
    /// Makes room for about as many `records`.
    pub fn new(width: usize, records: usize) -> Rows<'a> {
        let values = Vec::with_capacity((width * records).min(BLOCK_VALUES + width));
        Rows { width, values, offsets: Vec::with_capacity(records.min(BLOCK_VALUES)), faults: Vec::new() }
    }

    /// Adds a row of nulls, to be filled.
    #[inline]
    pub fn add(&mut self, offset: usize) -> &mut [Value<'a>] {
        let start = self.values.len();
        self.offsets.push(offset);
        self.values.resize(start + self.width, Value::Null);
        &mut self.values[start..]
    }

    /// Marks the last row as malformed. The mode decides whether generated code sees it.
    pub fn spoil(&mut self, fault: Fault<'a>) {
        self.faults.push((self.offsets.len() - 1, fault));
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.values.len().max(self.offsets.len()) >= BLOCK_VALUES
    }

    /// Hands the rows on as a block, and tells whether more are wanted.
    pub fn flush(&mut self, piece: &mut Piece, visit: &mut VisitBlock) -> Result<bool> {
        let Rows { width, values, offsets, faults } = self;
        if offsets.is_empty() {
            return Ok(true);
        }
        let (file, rows, mut counted) = (piece.file, offsets.len(), 0);
        let report = &mut |row: usize, fault: &Fault| {
            piece.count_records(row + 1 - std::mem::replace(&mut counted, row + 1));
            piece.malformed(fault)
        };
        let mut block = Block { file, width: *width, values, rows, next: 0, sound: 0, faults, report };
        let outcome = visit(&mut block);
        let next = block.next;
        piece.count_records(next.min(rows) - counted);
        outcome.map_err(|error| match offsets.get(next.wrapping_sub(1)) {
            Some(&offset) => piece.locate(error, offset),
            None => error,
        })?;
        values.clear();
        offsets.clear();
        faults.clear();
        Ok(next > rows || piece.wants_more()?)
    }
}

/// Some rows of one file.
pub struct Block<'a> {
    file: &'a File,
    width: usize,
    values: &'a [Value<'a>],
    rows: usize,
    /// One more than `rows` once the end has been given.
    next: usize,
    /// The rows before this one need no second look.
    sound: usize,
    faults: &'a [(usize, Fault<'a>)],
    report: &'a mut dyn FnMut(usize, &Fault) -> Result<bool>,
}

impl<'a> Block<'a> {
    pub fn file(&self) -> &'a File {
        self.file
    }

    #[inline]
    pub fn next_record(&mut self) -> Result<Option<Record<'a>>> {
        if self.next >= self.sound && !self.reach_a_row()? {
            return Ok(None);
        }
        self.next += 1;
        Ok(Some(Record(&self.values[(self.next - 1) * self.width..][..self.width])))
    }

    /// Reports the malformed records up to the next row that stays, if there is one.
    fn reach_a_row(&mut self) -> Result<bool> {
        while let [(row, fault), rest @ ..] = self.faults
            && *row == self.next
        {
            self.faults = rest;
            self.next += 1;
            if (self.report)(*row, fault)? {
                self.next -= 1;
                break;
            }
        }
        self.sound = self.faults.first().map_or(self.rows, |&(row, _)| row);
        if self.next >= self.rows {
            self.next = self.rows + 1;
        }
        Ok(self.next < self.rows)
    }
}

/// The columns that the query reads, in the schema's order.
#[derive(Clone, Copy)]
pub struct Record<'a>(pub &'a [Value<'a>]);

impl<'a> Record<'a> {
    #[inline]
    pub fn get<T: Native<'a>>(self, column: usize) -> Option<T> {
        self.0[column].get()
    }

    /// All the columns, as the CSV reader's record gives them.
    #[inline]
    pub fn values(self, _: &Table, _: &Arena) -> List<'a> {
        self.0
    }

    /// A `NOT NULL` column.
    #[inline]
    pub fn required<T: Native<'a>>(self, column: usize) -> T {
        self.get(column).expect("a record with a null there is left out")
    }
}
