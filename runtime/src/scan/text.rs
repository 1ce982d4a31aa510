//! The `text` format: each line is a row of one string. Other formats share its idea of a line.

use std::ops::Range;

use memchr::memmem;

use super::{Boundary, Divisible, Fault, File, Framing, Head, Piece, Rows, Source, Table, VisitBlock, Window};
use crate::{Context, Options, Result, Value, Worker, json::Cause, options::invalid};

pub const OPTIONS: &[&str] = &["wholetext", "lineSep"];

/// The option `lineSep` of any reader or writer.
pub fn line_separator(options: &Options) -> Result<Option<&str>> {
    match options.get("lineSep") {
        Some("") => Err(invalid("lineSep", "some text", "")),
        given => Ok(given),
    }
}

/// What ends a record.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Separator {
    /// `\n`, `\r\n` or `\r`.
    LineBreak,
    Text(Vec<u8>),
    /// Only the end of the file.
    None,
}

impl Separator {
    /// What the option `lineSep` names.
    pub fn of(options: &Options) -> Result<Option<Separator>> {
        Ok(line_separator(options)?.map(|text| Separator::Text(text.into())))
    }

    /// The first separator in `text`.
    fn find(&self, text: &[u8]) -> Option<Range<usize>> {
        match self {
            Separator::LineBreak => {
                memchr::memchr2(b'\n', b'\r', text).map(|at| at..at + 1 + usize::from(text[at..].starts_with(b"\r\n")))
            }
            Separator::Text(separator) => memmem::find(text, separator).map(|at| at..at + separator.len()),
            Separator::None => None,
        }
    }

    /// The records of a text that starts with one, without their separators.
    pub fn split<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = Range<usize>> + 'a {
        let mut next = 0;
        std::iter::from_fn(move || {
            let (start, rest) = (next, text.get(next..).filter(|rest| !rest.is_empty())?);
            let separator = self.find(rest).unwrap_or(rest.len()..rest.len());
            next += separator.end;
            Some(start..start + separator.start)
        })
    }

    /// See [`Framing::guess`].
    pub fn guess(&self, text: &[u8]) -> Option<Boundary> {
        self.find(text).map(|separator| Boundary::at(separator.end))
    }

    /// See [`Framing::cut`].
    pub fn cut(&self, text: &[u8], wanted: usize) -> Option<Boundary> {
        let end = match self {
            Separator::Text(separator) if separator.len() > 1 => {
                // A separator such as `||` can overlap itself, so only a search from the start can tell.
                memmem::find_iter(text, separator).map(|at| at + separator.len()).find(|&end| end >= wanted)?
            }
            _ => wanted - 1 + self.find(&text[wanted - 1..])?.end,
        };
        // A `\n` may yet follow a `\r`.
        (end < text.len()).then(|| Boundary::at(end))
    }
}

/// The byte that ends the first line of `text`: `\r` only if no `\n` follows it. `None` if that cannot be told yet.
pub fn first_line_break(text: &[u8]) -> Option<u8> {
    let rest = &text[memchr::memchr2(b'\n', b'\r', text)?..];
    rest.iter().find(|&&byte| byte != b'\r').map(|&byte| if byte == b'\n' { b'\n' } else { b'\r' })
}

impl Framing for Separator {
    /// The file's line break.
    type Layout = u8;
    type Scratch = ();

    fn open(&self, window: Window, _: &mut Head) -> Result<Option<(u8, Boundary)>> {
        Ok(Some((first_line_break(window.text).unwrap_or(b'\n'), Boundary::at(0))))
    }

    fn guess(&self, _: &u8, text: &[u8]) -> Option<Boundary> {
        self.guess(text)
    }

    fn cut(&self, _: &u8, (): &mut (), window: Window, _: u8, wanted: usize) -> Option<Boundary> {
        self.cut(window.text, wanted)
    }

    fn line_break(&self, line_break: &u8) -> u8 {
        *line_break
    }
}

/// Checks the options of the format, and gives what they say.
pub fn separator(options: &Options) -> Result<Separator> {
    let given = Separator::of(options)?.unwrap_or(Separator::LineBreak);
    Ok(if options.flag("wholetext")? == Some(true) { Separator::None } else { given })
}

/// A scan of text files. Its table has one column.
pub struct Scan {
    source: Source<Separator>,
    table: Table,
}

impl Scan {
    pub fn open(context: &Context, table: &Table, options: &Options) -> Result<Scan> {
        Ok(Scan { source: Source::open(context, table, options, separator(options)?)?, table: *table })
    }

    pub fn keep_files(mut self, wanted: &mut dyn FnMut(&File) -> Result<bool>) -> Result<Scan> {
        self.source.keep_files(wanted).map(|()| self)
    }

    pub fn divisible(&self) -> Divisible<'_> {
        self.source.divisible()
    }

    pub fn pieces(&self) -> usize {
        self.source.pieces()
    }

    pub fn each_block(&self, worker: &Worker, visit: &mut VisitBlock) -> Result<()> {
        self.source.each_piece(worker, &mut |piece, _, ()| self.read(piece, visit))
    }

    fn read(&self, piece: &mut Piece, visit: &mut VisitBlock) -> Result<()> {
        let (bytes, slot) = (piece.text, self.table.columns[0]);
        let all = simdutf8::basic::from_utf8(bytes).ok();
        let mut rows = Rows::new(slot.is_read.into(), bytes.len() / 32);
        for record in self.source.framing.split(bytes) {
            if (rows.is_full() || record.len() > self.source.options().record_limit) && !rows.flush(piece, visit)? {
                return Ok(());
            }
            piece.check_length(record.clone())?;
            let value = &bytes[record.clone()];
            let text = all.and_then(|all| all.get(record.clone())).or_else(|| str::from_utf8(value).ok());
            rows.add(record.start).fill(Value::or_null(text));
            if text.is_none() {
                let (column, lacks_value) = (Some(slot.column.name), !slot.column.nullable);
                rows.spoil(Fault { record, column, value, cause: &Cause::NotUtf8, lacks_value });
            }
        }
        rows.flush(piece, visit).map(drop)
    }
}
