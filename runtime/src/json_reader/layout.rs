//! How the records of a JSON file are laid out, and where they end.

use memchr::memmem;

use super::{
    JsonOptions,
    values::{Step, Walk},
};
use crate::{
    Arena, Result,
    json::{self, Cause, Dialect, Index},
    scan::{
        Boundary, Framing, Head, ReadOptions, Window, line_boundary,
        text::{Separator, first_line_break},
    },
};

/// How much of a file decides its layout. A first line that is longer is not held in memory, if it has many records.
const LONGEST_HEAD: usize = 1 << 20;

pub(super) enum Layout {
    /// A record on each line.
    Lines,
    /// The same, where lines end with something else than `\n`.
    Separated(Separator),
    /// Value after value, wherever the line breaks are.
    Values(Values),
}

pub(super) struct Values {
    /// Whether the elements of an array at the top are records.
    pub opens_arrays: bool,
    seam: Option<Seam>,
    line_break: u8,
}

/// The text around the start of a file's second record. Most files repeat it.
struct Seam {
    before: Vec<u8>,
    after: Vec<u8>,
    state: u8,
}

pub(super) struct Json {
    pub options: JsonOptions,
    /// Whether each record is one variant, so that an array can be a record.
    pub is_variant: bool,
    pub record_limit: usize,
}

#[derive(Default)]
pub(super) struct Scratch {
    pub index: Index,
    pub arena: Arena,
}

impl Json {
    pub fn new(options: JsonOptions, common: &ReadOptions) -> Json {
        Json { options, is_variant: common.variant_column.is_some(), record_limit: common.record_limit }
    }

    /// `None` if more of the file must be seen.
    fn layout_of(&self, text: &[u8], is_all: bool) -> Option<Layout> {
        let line_break = first_line_break(text).or(is_all.then_some(b'\n'));
        let values = |opens_arrays| {
            let seam = Seam::of(text, self.options.dialect, opens_arrays);
            (seam.is_some() || is_all).then_some(Layout::Values(Values {
                opens_arrays,
                seam,
                line_break: line_break.unwrap_or(b'\n'),
            }))
        };
        let lines = || {
            line_break.map(|byte| if byte == b'\n' { Layout::Lines } else { Layout::Separated(Separator::LineBreak) })
        };
        match (self.options.multi_line, &self.options.separator) {
            (Some(true), _) => return values(!self.is_variant),
            (_, Some(Separator::Text(text))) if !matches!(&text[..], b"\n" | b"\r\n") => {
                return Some(Layout::Separated(Separator::Text(text.clone())));
            }
            _ => {}
        }
        let first = &text[json::blank_length(text, self.options.dialect)..];
        let is_array = first.starts_with(b"[");
        let parsed = json::value_end(first, self.options.dialect);
        let is_unfinished = parsed.is_err_and(|fault| fault.cause == Cause::CutShort);
        if is_unfinished && !is_all {
            return None;
        }
        let sound = &first[..parsed.unwrap_or_else(|fault| if is_unfinished { first.len() } else { fault.offset })];
        let spans_lines = memchr::memchr2(b'\n', b'\r', sound.trim_ascii_end()).is_some();
        let is_endless = text.len() >= LONGEST_HEAD && memchr::memchr2(b'\n', b'\r', first).is_none();
        let goes_on_well = parsed.is_ok() || is_array || (is_unfinished && text.len() >= LONGEST_HEAD);
        if spans_lines && goes_on_well && self.options.multi_line.is_none() {
            values(is_array || !self.is_variant)
        } else if is_endless && (parsed.is_ok() || (is_array && !self.is_variant)) {
            values(!self.is_variant)
        } else {
            lines()
        }
    }
}

impl Seam {
    fn of(text: &[u8], dialect: Dialect, opens_arrays: bool) -> Option<Seam> {
        let mut walk = Walk::new(text, 0, dialect, opens_arrays);
        let Step::Value = walk.step() else { return None };
        walk.pass(json::value_end(&text[walk.at..], dialect).ok()?);
        let last = walk.at - 1;
        let Step::Value = walk.step() else { return None };
        let second = &text[walk.at..];
        let through_key = memchr::memchr(b':', &second[..json::value_end(second, dialect).ok()?]).unwrap_or(0);
        Some(Seam { before: text[last..walk.at].to_vec(), after: second[..=through_key].to_vec(), state: walk.state() })
    }

    fn find(&self, text: &[u8]) -> Option<Boundary> {
        let fits = |&at: &usize| at > 0 && (text[..at].ends_with(&self.before) || self.before.ends_with(&text[..at]));
        memmem::find_iter(text, &self.after).find(fits).map(|offset| Boundary { offset, state: self.state })
    }
}

impl Framing for Json {
    type Layout = Layout;
    type Scratch = Scratch;

    fn open(&self, window: Window, _: &mut Head) -> Result<Option<(Layout, Boundary)>> {
        let text = &window.text[..window.text.len().min(LONGEST_HEAD)];
        let layout = self.layout_of(text, window.is_last || text.len() == LONGEST_HEAD);
        Ok(layout.map(|layout| (layout, Boundary::at(0))))
    }

    fn guess(&self, layout: &Layout, text: &[u8]) -> Option<Boundary> {
        match layout {
            Layout::Lines => line_boundary(text, b'\n', 1),
            Layout::Separated(separator) => separator.guess(text),
            Layout::Values(values) => values.seam.as_ref()?.find(text),
        }
    }

    fn cut(
        &self,
        layout: &Layout,
        scratch: &mut Scratch,
        window: Window,
        state: u8,
        wanted: usize,
    ) -> Option<Boundary> {
        match layout {
            Layout::Lines => line_boundary(window.text, b'\n', wanted),
            Layout::Separated(separator) => separator.cut(window.text, wanted),
            Layout::Values(values) => Walk::new(window.text, state, self.options.dialect, values.opens_arrays).cut(
                &mut scratch.index,
                wanted,
                window.is_last,
            ),
        }
    }

    fn line_break(&self, layout: &Layout) -> u8 {
        match layout {
            Layout::Separated(Separator::LineBreak) => b'\r',
            Layout::Values(values) => values.line_break,
            _ => b'\n',
        }
    }
}
