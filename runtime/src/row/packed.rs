//! Rows on their way to another thread.

use super::{Reader, Writer};
use crate::{Arena, List, Value};

/// Rows in one allocation, which are taken in the order that they were pushed.
#[derive(Default)]
pub struct Packed {
    rows: Writer,
    taken: usize,
}

impl Packed {
    pub fn with_capacity(bytes: usize) -> Packed {
        Packed { rows: Writer { bytes: Vec::with_capacity(bytes) }, taken: 0 }
    }

    pub fn push(&mut self, row: &[Value]) {
        self.rows.put(row);
    }

    /// The bytes of the rows that are left.
    #[inline]
    pub fn size(&self) -> usize {
        self.rows.bytes.len() - self.taken
    }

    pub fn take<'a>(&'a mut self, arena: &'a Arena) -> Option<List<'a>> {
        let mut reader = Some(Reader::new(&self.rows.bytes[self.taken..])).filter(|reader| !reader.is_empty())?;
        let row = reader.get(arena);
        self.taken = self.rows.bytes.len() - reader.rest().len();
        Some(row)
    }
}
