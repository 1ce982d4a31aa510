//! The part of a file's text that a thread has in memory.

use std::{io, mem, ops::Range};

use super::{Window, decode::Text};

/// Only a long record needs more text than this at once.
const USUAL: usize = 4 << 20;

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

    /// Takes `range` of the text from a stream's buffer. If it is long, the two change places, and the rest goes back.
    pub fn take(&mut self, stream: &mut Buffer, range: Range<u64>) {
        let length = (range.end - range.start) as usize;
        if length <= USUAL {
            return self.hold(range.start, stream.window(range.start, length).text);
        }
        mem::swap(self, stream);
        stream.hold(range.end, self.window(range.end, usize::MAX).text);
        stream.ended = self.ended;
    }

    fn hold(&mut self, start: u64, text: &[u8]) {
        self.restart(start);
        self.bytes.resize(self.bytes.len().max(text.len()), 0);
        self.bytes[..text.len()].copy_from_slice(text);
        self.filled = text.len();
    }

    /// Takes the text to end with the last whole line after `from`, since a cut-off value may look like another.
    pub fn break_off(&mut self, from: u64) {
        let skipped = (from - self.start) as usize;
        let last_break = memchr::memrchr2(b'\n', b'\r', &self.bytes[skipped..self.filled]);
        (self.filled, self.ended) = (skipped + last_break.map_or(0, |at| at + 1), true);
    }

    /// Before a `length` that only a long record needs, reserves room for the `longest`. Untouched, that costs nothing,
    /// whereas the allocator would hold on to each smaller copy for a while.
    pub fn expect(&mut self, length: usize, longest: usize) {
        if length > self.bytes.capacity().max(USUAL) {
            self.bytes.reserve_exact(length + longest - self.bytes.len());
        }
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
                self.bytes.resize(length.min(self.filled + self.filled.clamp(4096, USUAL)), 0);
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
