//! Where the records of a file end.

use super::{
    format::Csv,
    head::{self, Layout},
    kernel::Index,
    plain::{Parsed, open_quote},
};
use crate::{
    Result,
    scan::{Boundary, Framing, Head, Window, line_boundary},
};

/// A thread's working memory.
#[derive(Default)]
pub struct Scratch {
    pub(super) index: Option<Index>,
    pub(super) parsed: Parsed,
    pub(super) unquoted: Vec<u8>,
}

impl Framing for Csv {
    type Layout = Layout;
    type Scratch = Scratch;

    fn open(&self, window: Window, head: &mut Head) -> Result<Option<(Layout, Boundary)>> {
        head::open(self, window, head)
    }

    fn guess(&self, layout: &Layout, text: &[u8]) -> Option<Boundary> {
        line_boundary(text, layout.line_end, 1)
    }

    /// Most line ends can be seen to be outside quotes from the quote before them. Otherwise the records are read from
    /// the last line that can.
    fn cut(&self, layout: &Layout, scratch: &mut Scratch, window: Window, _: u8, wanted: usize) -> Option<Boundary> {
        let Window { text, is_last } = window;
        let mut end = line_boundary(text, layout.line_end, wanted)?.offset;
        while let Some(quote) = open_quote(&layout.dialect, &text[..end]) {
            end = memchr::memrchr(layout.line_end, &text[..quote]).map_or(0, |before| before + 1);
        }
        while end < wanted {
            end = scratch.parsed.record(&layout.dialect, layout.bounds, text, end, is_last)?.next;
        }
        Some(Boundary::at(end))
    }

    fn line_break(&self, layout: &Layout) -> u8 {
        layout.line_end
    }
}
