//! The part of a file's text that a thread has in memory.

use std::io;

use super::{Window, decode::Text};

#[derive(Default)]
pub(super) struct Buffer {
    /// It only grows, so that it is zeroed once.
    bytes: Vec<u8>,
    filled: usize,
    /// Where `bytes` starts in the text.
    start: u64,
    /// Whether the text ends where the bytes do.
    ended: bool,
}

impl Buffer {
    /// Forgets the text, to go on at `start`.
    pub fn restart(&mut self, start: u64) {
        (self.start, self.filled, self.ended) = (start, 0, false);
    }

    /// Takes a copy of text from elsewhere.
    pub fn hold(&mut self, start: u64, text: &[u8]) {
        self.restart(start);
        self.bytes.resize(self.bytes.len().max(text.len()), 0);
        self.bytes[..text.len()].copy_from_slice(text);
        self.filled = text.len();
    }

    /// Takes the text to end with what has been read.
    pub fn end(&mut self) {
        self.ended = true;
    }

    /// Reads until `length` bytes from `from` are here, or the text ends. A stream must not go back, or skip ahead.
    pub fn fill(&mut self, text: &mut Text, from: u64, length: usize) -> io::Result<()> {
        if !(self.start..=self.start + self.filled as u64).contains(&from) {
            self.restart(from);
        }
        let mut skipped = (from - self.start) as usize;
        if self.ended || skipped + length <= self.filled {
            return Ok(());
        }
        // Moving the text to the front keeps it in the same lines of the cache, and is little work if little is left.
        if skipped >= self.filled - skipped || skipped + length > self.bytes.len() {
            self.bytes.copy_within(skipped..self.filled, 0);
            (self.start, self.filled, skipped) = (from, self.filled - skipped, 0);
        }
        while self.filled < skipped + length && !self.ended {
            if self.filled == self.bytes.len() {
                self.bytes.resize((2 * self.filled).max(4096).min(length), 0);
            }
            let end = self.bytes.len().min(skipped + length);
            let count = text.read(&mut self.bytes[self.filled..end], self.start + self.filled as u64)?;
            self.filled += count;
            self.ended = count == 0;
        }
        Ok(())
    }

    /// At most `length` bytes from `from`, which was filled.
    pub fn window(&self, from: u64, length: usize) -> Window<'_> {
        let rest = &self.bytes[(from - self.start) as usize..self.filled];
        Window { text: &rest[..length.min(rest.len())], is_last: self.ended && rest.len() <= length }
    }
}
