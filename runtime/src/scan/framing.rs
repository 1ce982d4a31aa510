//! What a format tells about where its records end.

use super::File;
use crate::Result;

/// Finds the boundaries between a format's records.
///
/// A file is cut at about equal distances. Each thread [`guess`](Self::guess)es where its piece starts and
/// [`cut`](Self::cut)s from there. If the piece before turns out to end elsewhere, it cuts again from that place. Only
/// then is the piece read, so a wrong guess costs time and changes nothing.
pub trait Framing: Sync {
    /// What the start of a file tells about the rest: its separator, the order of its columns.
    type Layout: Send + Sync;
    /// A thread's working memory. What the last `cut` left in it is about the piece that is read next.
    type Scratch: Default;

    /// Reads the start of a file, and gives the boundary before its first record. `None` asks for a longer window.
    /// It is not called for a file without text.
    fn open(&self, window: Window, head: &mut Head) -> Result<Option<(Self::Layout, Boundary)>>;

    /// The first place after `text[0]` that is probably a boundary. `text` starts anywhere.
    fn guess(&self, layout: &Self::Layout, text: &[u8]) -> Option<Boundary>;

    /// The first boundary at or after `wanted`, where `0 < wanted <= window.text.len()`. The window starts at a boundary
    /// that has `state`. `None` asks for a longer window; from the last one, it stands for its end.
    fn cut(
        &self,
        layout: &Self::Layout,
        scratch: &mut Self::Scratch,
        window: Window,
        state: u8,
        wanted: usize,
    ) -> Option<Boundary>;

    /// The byte that ends a physical line.
    fn line_break(&self, _layout: &Self::Layout) -> u8 {
        b'\n'
    }
}

/// Some of a file's text. It may end within a character, and need not be UTF-8 at all.
#[derive(Clone, Copy)]
pub struct Window<'a> {
    pub text: &'a [u8],
    /// No longer one is to be had: the file ends here, or this is more than the record limit past what was wanted.
    pub is_last: bool,
}

/// A place between two records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Boundary {
    pub offset: usize,
    /// Whatever else a format must know to read on from here.
    pub state: u8,
}

impl Boundary {
    /// The state after which the rest of the file is not read.
    pub const LAST: u8 = u8::MAX;

    pub fn at(offset: usize) -> Boundary {
        Boundary { offset, state: 0 }
    }
}

/// A boundary, by its offset in the whole text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Mark {
    pub offset: u64,
    pub state: u8,
}

impl Mark {
    /// Past the end of any text.
    pub const END: Mark = Mark { offset: u64::MAX, state: Boundary::LAST };

    pub(super) fn after(from: u64, boundary: Boundary) -> Mark {
        Mark { offset: from + boundary.offset as u64, state: boundary.state }
    }
}

/// The first boundary at or after `wanted` for records that end with `line_break`.
pub fn line_boundary(text: &[u8], line_break: u8, wanted: usize) -> Option<Boundary> {
    memchr::memchr(line_break, text.get(wanted - 1..)?).map(|distance| Boundary::at(wanted + distance))
}

/// The file that is being opened.
pub struct Head<'a> {
    pub file: &'a File,
    pub(super) notes: Vec<String>,
}

impl Head<'_> {
    /// Tells the user of something that was passed over or assumed. The report puts the file's name in front.
    pub fn note(&mut self, note: impl std::fmt::Display) {
        self.notes.push(note.to_string());
    }
}
