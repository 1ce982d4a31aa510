//! Rows laid end to end, each after its length.

use crate::{
    Error, Result,
    row::{Reader, Writer},
};

/// Rows as they are written.
#[derive(Default)]
pub(crate) struct Rows {
    writer: Writer,
    open: usize,
}

impl Rows {
    /// Starts a row. [`end`](Self::end) must follow.
    #[inline]
    pub fn begin(&mut self) -> &mut Writer {
        self.open = self.len();
        self.writer.bytes.extend_from_slice(&[0; 4]);
        &mut self.writer
    }

    #[inline]
    pub fn end(&mut self) -> Result<()> {
        let length = u32::try_from(self.len() - self.open - 4).map_err(|_| Error::unsupported("a row of 4 GiB"))?;
        self.writer.bytes[self.open..][..4].copy_from_slice(&length.to_le_bytes());
        Ok(())
    }

    /// Adds a row that a [`Block`] gave, or a part of one.
    #[inline]
    pub fn push(&mut self, row: &[u8]) {
        self.writer.bytes.extend_from_slice(&(row.len() as u32).to_le_bytes());
        self.writer.bytes.extend_from_slice(row);
    }

    /// In bytes.
    #[inline]
    pub fn len(&self) -> usize {
        self.writer.bytes.len()
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.writer.bytes
    }

    pub fn clear(&mut self) {
        self.writer.bytes.clear();
    }

    /// Clears the rows, and frees their memory if that is more than `capacity`.
    pub fn clear_down_to(&mut self, capacity: usize) {
        self.clear();
        if self.writer.bytes.capacity() > capacity {
            self.writer.bytes = Vec::new();
        }
    }
}

/// Rows as they are read.
pub struct Block<'a> {
    rest: Reader<'a>,
}

impl<'a> Block<'a> {
    #[inline]
    pub(super) fn new(bytes: &'a [u8]) -> Block<'a> {
        Block { rest: Reader::new(bytes) }
    }

    /// The next row. Its last columns may be left unread.
    #[inline]
    pub fn next_record(&mut self) -> Result<Option<Reader<'a>>> {
        Ok(self.next_row().map(Reader::new))
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    #[inline]
    pub(super) fn rest(&self) -> &'a [u8] {
        self.rest.rest()
    }

    #[inline]
    pub(super) fn next_row(&mut self) -> Option<&'a [u8]> {
        if self.rest.is_empty() {
            return None;
        }
        let length = u32::from_le_bytes(self.rest.array());
        Some(self.rest.take(length as usize))
    }
}

impl<'a> Iterator for Block<'a> {
    type Item = &'a [u8];

    #[inline]
    fn next(&mut self) -> Option<&'a [u8]> {
        self.next_row()
    }
}
