//! What generated code walks.
//!
//! ```text
//! let price = block.column::<f64>(0);
//! while let Some(record) = block.next_record()? {
//!     let price = price.get(record);
//! }
//! ```

use sparkql_runtime::{Result, scan::File};

use super::{Cell, Column, vector::Vector};

/// Some rows of one file.
pub struct Block<'a> {
    pub(super) file: &'a File,
    /// The columns that the query reads, in the schema's order.
    pub(super) columns: &'a [Vector<'a>],
    pub(super) rows: usize,
    /// One more than `rows` once the end has been given.
    pub(super) next: usize,
}

impl<'a> Block<'a> {
    pub fn file(&self) -> &'a File {
        self.file
    }

    #[inline]
    pub fn column<T: Cell<'a>>(&self, position: usize) -> Column<'a, T> {
        self.columns[position].column()
    }

    /// The next row's position in each column.
    #[inline]
    pub fn next_record(&mut self) -> Result<Option<usize>> {
        let row = self.next;
        self.next += 1;
        Ok((row < self.rows).then_some(row))
    }
}
