//! Finds pieces in one file's text, reading as much of it as its format asks for.

use std::ops::Range;

use super::{Boundary, File, Files, Framing, Head, Window, buffer::Buffer, decode::Text, framing::Mark};
use crate::Result;

/// How far past the wanted end of a piece is read at first, to find the end of its last record.
const FIRST_REACH: usize = 4 << 10;
/// How far before its part of a file a task starts to look for records.
const RUN_UP: u64 = 64 << 10;
/// Room for the line break after a record that is just as long as the limit.
const MARGIN: usize = 64;

#[derive(Clone, Copy)]
pub(super) struct Cut {
    pub start: Mark,
    pub end: Mark,
    /// Whether its last record is past the limit, and goes on.
    pub is_truncated: bool,
}

impl Cut {
    pub fn text(self, buffer: &Buffer) -> &[u8] {
        buffer.window(self.start.offset, (self.end.offset - self.start.offset) as usize).text
    }
}

pub(super) struct Reader<'a, F> {
    pub framing: &'a F,
    pub files: &'a Files,
    pub file: &'a File,
    pub text: &'a mut Text,
    pub buffer: &'a mut Buffer,
}

impl<F: Framing> Reader<'_, F> {
    /// The file's layout, where its records start, and the number of lines above them. `None` if it has no text.
    pub fn open(&mut self) -> Result<Option<(F::Layout, Mark, u64)>> {
        let (framing, files, file) = (self.framing, self.files, self.file);
        self.buffer.restart(0);
        for (reach, is_most) in reaches(self.longest_reach()) {
            let window = self.window(0, reach)?;
            if window.text.is_empty() {
                break;
            }
            let mut head = Head { file, notes: Vec::new() };
            if let Some((layout, start)) =
                framing.open(Window { is_last: window.is_last || is_most, ..window }, &mut head)?
            {
                head.notes.iter().for_each(|note| files.note(file, note));
                let lines = memchr::memchr_iter(framing.line_break(&layout), &window.text[..start.offset]).count();
                return Ok(Some((layout, Mark::after(0, start), lines as u64)));
            }
            if window.is_last {
                break;
            }
            if is_most {
                return Err(files.ledger.options.too_long().with_place(&file.name, 1));
            }
        }
        Ok(None)
    }

    /// The piece of about `wanted` bytes from `start`, or `None` at the end of the text.
    pub fn next(
        &mut self,
        layout: &F::Layout,
        scratch: &mut F::Scratch,
        start: Mark,
        wanted: usize,
    ) -> Result<Option<Cut>> {
        self.cut(layout, scratch, start, wanted, self.longest_reach())
    }

    /// The piece for `range`, from its start if that is `known`, or else from a guess. Little is read past the range,
    /// since after a wrong guess a record may seem to go on for ever.
    pub fn guess(
        &mut self,
        layout: &F::Layout,
        scratch: &mut F::Scratch,
        range: Range<u64>,
        known: Option<Mark>,
    ) -> Result<Option<Cut>> {
        let (framing, from) = (self.framing, range.start.saturating_sub(1));
        self.buffer.restart(from);
        if known.is_some() {
            return Ok(None);
        }
        let length = (range.end - from) as usize;
        let Some(guess) = framing.guess(layout, self.window(from, length + FIRST_REACH)?.text) else { return Ok(None) };
        if guess.offset >= length {
            return Ok(None);
        }
        self.cut(layout, scratch, Mark::after(from, guess), length - guess.offset, length.max(FIRST_REACH))
    }

    /// Where the first record at or after `offset` probably starts. `first` is where the file's first record does.
    ///
    /// The guess is made well before that place, since reading on from a wrong one soon falls into step.
    pub fn find(&mut self, layout: &F::Layout, first: Mark, offset: u64) -> Result<Option<Mark>> {
        let (scratch, from) = (&mut F::Scratch::default(), offset.saturating_sub(RUN_UP));
        let cut = match offset.checked_sub(first.offset) {
            None | Some(0) => return Ok(Some(first)),
            Some(wanted) if from <= first.offset => self.next(layout, scratch, first, wanted as usize)?,
            Some(_) => self.guess(layout, scratch, from..offset, None)?,
        };
        Ok(cut.map(|cut| cut.end))
    }

    fn cut(
        &mut self,
        layout: &F::Layout,
        scratch: &mut F::Scratch,
        start: Mark,
        wanted: usize,
        most: usize,
    ) -> Result<Option<Cut>> {
        if start.state == Boundary::LAST {
            return Ok(None);
        }
        let (framing, limit) = (self.framing, self.longest_reach());
        for (reach, _) in reaches(most.min(limit)) {
            let Window { text, is_last: ends_file } = self.window(start.offset, wanted + reach)?;
            if text.is_empty() {
                break;
            }
            let window = Window { text, is_last: ends_file || reach == limit };
            let found = framing.cut(layout, scratch, window, start.state, wanted.min(text.len()));
            if let Some(mut end) = found.or(window.is_last.then(|| Boundary::at(text.len()))) {
                let is_truncated =
                    reach == limit && !ends_file && end.offset == text.len() && end.state != Boundary::LAST;
                if is_truncated || (ends_file && end.offset == text.len()) {
                    end.state = Boundary::LAST;
                }
                return Ok(Some(Cut { start, end: Mark::after(start.offset, end), is_truncated }));
            }
        }
        Ok(None)
    }

    fn longest_reach(&self) -> usize {
        self.files.ledger.options.record_limit + MARGIN
    }

    fn window(&mut self, from: u64, length: usize) -> Result<Window<'_>> {
        self.buffer.expect(length, self.files.ledger.options.record_limit);
        if let Err(error) = self.buffer.fill(self.text, from, length) {
            self.files.forgive(self.file, &error)?;
            self.buffer.break_off(from);
        }
        Ok(self.buffer.window(from, length))
    }
}

/// Lengths that grow quickly enough for all the tries together to take linear time, and whether each is the last.
fn reaches(most: usize) -> impl Iterator<Item = (usize, bool)> {
    let longer = move |&reach: &usize| (reach < most).then(|| most.min(reach * if reach < 256 << 10 { 8 } else { 2 }));
    std::iter::successors(Some(FIRST_REACH.min(most)), longer).map(move |reach| (reach, reach == most))
}
