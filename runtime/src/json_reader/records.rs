//! Finds the records in a piece, and checks their syntax.

use std::ops::Range;

use bumpalo::collections::Vec as ArenaVec;

use super::{
    CHUNK,
    layout::{Json, Layout, Scratch},
    valid_prefix,
    values::{Step, Walk},
};
use crate::{
    Arena, Result,
    json::{self, Cause, Fault, Kind, Node},
    scan::{Piece, text::Separator},
};

/// A record, at `start..end` in its piece.
#[derive(Clone, Copy)]
pub(super) struct Record<'a> {
    pub start: usize,
    pub end: usize,
    pub content: Content<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum Content<'a> {
    Value(Node<'a>),
    /// JSON but for bytes that are not UTF-8, which stand in it as U+FFFD.
    Lossy(Node<'a>),
    /// The offset is in the piece.
    Broken(&'a Fault),
    /// Longer than the limit. Nothing follows it.
    TooLong,
}

/// Takes some records, with the arena that they borrow from, and tells whether it wants more.
pub(super) type Take<'t> = dyn for<'a> FnMut(&mut Piece, &[Record<'a>], &'a Arena) -> Result<bool> + 't;

pub(super) fn each_batch(
    json: &Json,
    piece: &mut Piece,
    layout: &Layout,
    scratch: &mut Scratch,
    take: &mut Take,
) -> Result<()> {
    match layout {
        Layout::Lines => lines(json, piece, scratch, take),
        Layout::Separated(separator) => separated(json, piece, separator, &mut scratch.arena, take),
        Layout::Values(layout) => values(json, piece, layout.opens_arrays, scratch, take),
    }
}

fn lines(json: &Json, piece: &mut Piece, Scratch { index, arena }: &mut Scratch, take: &mut Take) -> Result<()> {
    let (text, mut at, mut lines) = (piece.text, 0, 0);
    while at < text.len() {
        let rest = &text[at..];
        let first_line = || memchr::memchr(b'\n', rest).map_or(rest.len(), |end| end + 1);
        let whole_lines = |text| memchr::memrchr(b'\n', text).map(|end| end + 1);
        let length = rest.get(..CHUNK).map_or(rest.len(), |chunk| whole_lines(chunk).unwrap_or_else(first_line));
        let mut chunk = valid_prefix(if length > json.record_limit.max(CHUNK) { &[] } else { &rest[..length] });
        if chunk.len() < length {
            chunk = &chunk[..whole_lines(chunk.as_bytes()).unwrap_or(0)];
        }
        arena.reset();
        let indexed = index.lines(chunk);
        let mut batch = Batch { json, text, arena, records: arena.vec(chunk.len().min(CHUNK) / 128) };
        for line in indexed.lines() {
            batch.line(at + line.span.start..at + line.span.end, line.value);
            lines += 1;
        }
        let mut length = chunk.len();
        if length == 0 {
            // The line is not UTF-8, or is too long.
            (length, lines) = (first_line(), lines + 1);
            batch.line(at..at + length - usize::from(rest[length - 1] == b'\n'), None);
        }
        if !take(piece, &batch.records, arena)? {
            break;
        }
        at += length;
        if text[at - 1] == b'\n' {
            piece.know_lines(at, lines);
        }
    }
    Ok(())
}

fn separated(json: &Json, piece: &mut Piece, separator: &Separator, arena: &mut Arena, take: &mut Take) -> Result<()> {
    let text = piece.text;
    let mut lines = separator.split(text).peekable();
    while let Some(end) = lines.peek().map(|first| first.start + CHUNK) {
        arena.reset();
        let mut batch = Batch { json, text, arena, records: arena.vec(0) };
        while let Some(line) = lines.next_if(|line| line.start < end) {
            batch.line(line, None);
        }
        if !take(piece, &batch.records, arena)? {
            break;
        }
    }
    Ok(())
}

fn values(json: &Json, piece: &mut Piece, opens_arrays: bool, scratch: &mut Scratch, take: &mut Take) -> Result<()> {
    let (text, Scratch { index, arena }) = (piece.text, scratch);
    let mut walk = Walk::new(text, piece.state, json.options.dialect, opens_arrays);
    loop {
        arena.reset();
        let (step, start) = (walk.step(), walk.at);
        let indexed = matches!(step, Step::Value).then(|| walk.index(index)).flatten();
        let mut batch = Batch { json, text, arena, records: arena.vec(0) };
        for value in indexed.iter().flat_map(|indexed| walk.accepted(indexed)) {
            let span = value.span();
            batch.push(start + span.start..start + span.end, Content::Value(value));
        }
        let outcome = match (step, batch.records.last()) {
            (_, Some(last)) => Ok(last.end),
            (Step::Value, None) => batch.parse(start..text.len()).map(|(content, end)| {
                batch.push(start..end, content);
                end
            }),
            (Step::Broken(fault), None) => Err(Fault { offset: start, ..fault }),
            (Step::End, None) if piece.is_last && walk.is_in_array() => {
                Err(Fault { cause: Cause::CutShort, offset: start })
            }
            (Step::End, None) => return Ok(()),
        };
        match outcome {
            Ok(end) => walk.pass(end - start),
            Err(fault) => batch.rest_of_file(start, fault),
        }
        if !take(piece, &batch.records, arena)? || outcome.is_err() {
            return Ok(());
        }
    }
}

struct Batch<'a> {
    json: &'a Json,
    text: &'a [u8],
    arena: &'a Arena,
    records: ArenaVec<'a, Record<'a>>,
}

impl<'a> Batch<'a> {
    #[inline(always)]
    fn push(&mut self, span: Range<usize>, content: Content<'a>) {
        let content = if span.len() > self.json.record_limit { Content::TooLong } else { content };
        self.records.push(Record { start: span.start, end: span.end, content });
    }

    fn broken(&mut self, span: Range<usize>, fault: Fault) {
        self.push(span, Content::Broken(self.arena.one(fault)));
    }

    /// Adds the records of a line, for which the kernels found `value`.
    #[inline(always)]
    fn line(&mut self, mut line: Range<usize>, value: Option<Node<'a>>) {
        line.end -= usize::from(self.text[line.clone()].ends_with(b"\r"));
        match value {
            Some(value) if self.json.is_variant || value.kind() != Kind::Array => {
                self.push(line, Content::Value(value))
            }
            _ => self.unusual_line(line, value),
        }
    }

    /// A line that is an array of records, or that the kernels declined.
    #[inline(never)]
    fn unusual_line(&mut self, line: Range<usize>, array: Option<Node<'a>>) {
        match array {
            _ if line.len() > self.json.record_limit => self.push(line, Content::TooLong),
            Some(array) => {
                let start = line.start + json::blank_length(&self.text[line.clone()], self.json.options.dialect);
                self.array(line, array, start - array.span().start);
            }
            None => self.declined(line),
        }
    }

    /// Adds the elements of an array that was indexed `shift` bytes into the piece.
    fn array(&mut self, line: Range<usize>, array: Node<'a>, shift: usize) {
        if !holds_records(array) {
            return self.push(line, Content::Value(array));
        }
        for element in array.elements() {
            let span = element.span();
            self.push(shift + span.start..shift + span.end, Content::Value(element));
        }
    }

    /// Reads a line with the plain parser. It may be blank, be spelled leniently, or have several objects.
    fn declined(&mut self, line: Range<usize>) {
        let (text, dialect, before) = (&self.text[..line.end], self.json.options.dialect, self.records.len());
        let after_blanks = |at: usize| at + json::blank_length(&text[at..], dialect);
        let first = after_blanks(line.start);
        let mut start = first;
        while start < line.end {
            let fault = match self.parse(start..line.end) {
                Ok((content, end)) => {
                    let next = after_blanks(end);
                    let is_alone = start == first && next == line.end;
                    let is_container = |at: usize| matches!(text.get(at), Some(b'{' | b'[') | None);
                    if is_alone || (is_container(start) && is_container(next)) {
                        self.value_on_line(if is_alone { line.clone() } else { start..end }, content);
                        start = next;
                        continue;
                    }
                    Fault { cause: Cause::TrailingText, offset: next }
                }
                Err(fault) if fault.cause == Cause::CutShort && start > first => {
                    return self.broken(start..line.end, fault);
                }
                Err(fault) => fault,
            };
            self.records.truncate(before);
            return self.broken(line, fault);
        }
    }

    fn value_on_line(&mut self, span: Range<usize>, content: Content<'a>) {
        let (Content::Value(value) | Content::Lossy(value)) = content else { return self.push(span, content) };
        if self.json.is_variant || value.kind() != Kind::Array || !holds_records(value) {
            return self.push(span, content);
        }
        // The parser has respelled the array, so its elements are found again where they were written.
        let mut walk = Walk::new(&self.text[span.clone()], 0, self.json.options.dialect, true);
        while let Step::Value = walk.step()
            && let start = span.start + walk.at
            && let Ok((element, end)) = self.parse(start..span.end)
        {
            self.push(start..end, element);
            walk.pass(end - start);
        }
    }

    /// The value that opens `span`, and where it ends.
    fn parse(&self, span: Range<usize>) -> Result<(Content<'a>, usize), Fault> {
        let (text, dialect) = (&self.text[span.clone()], self.json.options.dialect);
        // A value that is past the limit is not built only to be refused.
        let length = (text.len() > self.json.record_limit).then(|| json::value_end(text, dialect));
        let parsed = match length {
            Some(Ok(length)) if length > self.json.record_limit => return Ok((Content::TooLong, span.start + length)),
            Some(Err(fault)) => Err(fault),
            _ => json::parse_prefix(text, dialect, self.arena),
        };
        let parsed = match parsed {
            Err(Fault { cause: Cause::NotUtf8, .. }) => json::value_end(text, dialect).and_then(|length| {
                let lossy = String::from_utf8_lossy(&text[..length]);
                json::parse_prefix(lossy.as_bytes(), dialect, self.arena)
                    .map(|(value, _)| (Content::Lossy(value), length))
            }),
            parsed => parsed.map(|(value, length)| (Content::Value(value), length)),
        };
        parsed
            .map(|(content, length)| (content, span.start + length))
            .map_err(|fault| Fault { offset: span.end.min(span.start + fault.offset), ..fault })
    }

    /// Makes one record of all that follows a syntax error, as far as the limit.
    fn rest_of_file(&mut self, start: usize, fault: Fault) {
        let limit = start + self.json.record_limit;
        let sound_until = if fault.cause == Cause::CutShort { self.text.len() } else { fault.offset };
        if sound_until > limit {
            return self.push(start..sound_until, Content::TooLong);
        }
        self.broken(start..start + self.text[start..limit.min(self.text.len())].trim_ascii_end().len(), fault);
    }
}

/// Whether an array on a line stands for its elements. One of only other things than objects is one malformed record.
fn holds_records(array: Node) -> bool {
    array.elements().next().is_none() || array.elements().any(|element| element.kind() == Kind::Object)
}
