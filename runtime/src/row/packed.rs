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
    pub fn push(&mut self, row: &[Value]) {
        self.rows.put(row);
    }

    /// Gives all the rows, and keeps its memory unless a long row has grown it. A new block was last read by another core,
    /// and one copy claims it back sooner than many small stores do.
    pub fn move_out(&mut self) -> Packed {
        if self.size() > 1 << 20 {
            return std::mem::take(self);
        }
        let moved = Packed { rows: self.rows.clone(), taken: std::mem::take(&mut self.taken) };
        self.rows.bytes.clear();
        moved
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
