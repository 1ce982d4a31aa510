//! Blocks for a reader that makes its rows ahead of generated code.

use super::{File, Piece};
use crate::{Native, Result, Value};

/// How many values a block holds, about: few enough to stay in the cache.
const BLOCK_VALUES: usize = 512;

/// Gathers rows of the columns that the query reads, and hands them on a block at a time.
pub struct Rows<'a, 'v> {
    width: usize,
    values: Vec<Value<'a>>,
    /// Where each row's record is in the piece.
    offsets: Vec<usize>,
    visit: &'v mut dyn FnMut(&mut Block) -> Result<()>,
}

impl<'a, 'v> Rows<'a, 'v> {
    pub fn new(width: usize, visit: &'v mut dyn FnMut(&mut Block) -> Result<()>) -> Rows<'a, 'v> {
        Rows { width, values: Vec::new(), offsets: Vec::new(), visit }
    }

    /// Adds a row of nulls, to be filled.
    #[inline]
    pub fn add(&mut self, offset: usize) -> &mut [Value<'a>] {
        let start = self.values.len();
        self.offsets.push(offset);
        self.values.resize(start + self.width, Value::Null);
        &mut self.values[start..]
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.offsets.len() * self.width.max(1) >= BLOCK_VALUES
    }

    pub fn flush(&mut self, piece: &mut Piece) -> Result<()> {
        if self.offsets.is_empty() {
            return Ok(());
        }
        let Rows { width, values, offsets, visit } = self;
        let mut block = Block { file: piece.file, width: *width, values, rows: offsets.len(), next: 0 };
        let outcome = visit(&mut block).map_err(|error| match offsets.get(block.next.wrapping_sub(1)) {
            Some(&offset) => piece.locate(error, offset),
            None => error,
        });
        values.clear();
        offsets.clear();
        outcome
    }
}

/// Some rows of one file.
pub struct Block<'a> {
    file: &'a File,
    width: usize,
    values: &'a [Value<'a>],
    rows: usize,
    next: usize,
}

impl<'a> Block<'a> {
    pub fn file(&self) -> &'a File {
        self.file
    }

    #[inline]
    pub fn next_record(&mut self) -> Result<Option<Record<'a>>> {
        self.next += 1;
        if self.next > self.rows {
            return Ok(None);
        }
        let (values, rest) = self.values.split_at(self.width);
        self.values = rest;
        Ok(Some(Record(values)))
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
}
