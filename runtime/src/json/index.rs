//! Runs the kernels over a text, and tells which of its values they accept.

use std::ops::Range;

use fearless_simd::Level;

use super::{
    MAX_LENGTH,
    classes::Layout,
    grammar,
    nesting::{self, Nesting},
    node::{Node, Tape},
    skeleton::{Declined, Skeleton},
    tokens::{self, Listing, Tokens},
};
use crate::simd::{self, dispatch};

/// The memory that the kernels work in. Keep one for each thread.
///
/// An index takes about four times the room of dense JSON, so give it some 60 KiB at a time to stay in the cache.
pub struct Index {
    level: Level,
    listing: Listing,
    tokens: Tokens,
    room: Box<(tokens::Room, Nesting)>,
    faults: Vec<u32>,
    /// One for each layout.
    pub(super) skeletons: [Skeleton; 2],
}

impl Default for Index {
    fn default() -> Index {
        let level = simd::level();
        Index::new(level, if simd::compresses_natively(level) { Listing::Compress } else { Listing::Table })
    }
}

impl Index {
    pub(super) fn new(level: Level, listing: Listing) -> Index {
        Index {
            level,
            listing,
            tokens: Tokens::default(),
            room: Box::default(),
            faults: Vec::new(),
            skeletons: Default::default(),
        }
    }

    /// Checks and indexes a text that should hold a value on each line. See [`Indexed::lines`].
    ///
    /// # Panics
    /// If the text is longer than [`MAX_LENGTH`].
    pub fn lines<'a>(&'a mut self, text: &'a str) -> Indexed<'a> {
        self.run(text, Layout::Lines)
    }

    /// Checks and indexes a text in which line breaks are space. See [`Indexed::root`] and [`Indexed::containers`].
    ///
    /// # Panics
    /// If the text is longer than [`MAX_LENGTH`].
    pub fn document<'a>(&'a mut self, text: &'a str) -> Indexed<'a> {
        self.run(text, Layout::Free)
    }

    fn run<'a>(&'a mut self, text: &'a str, layout: Layout) -> Indexed<'a> {
        assert!(text.len() <= MAX_LENGTH, "the text is too long to index");
        let Index { level, listing, tokens, room, faults, skeletons } = self;
        let skeleton = &mut skeletons[layout as usize];
        let Err(declined) = skeleton.follow(*level, text.as_bytes(), tokens) else {
            return Indexed { tape: Tape::new(text, tokens), faults: &[] };
        };
        let (for_tokens, nesting) = &mut **room;
        dispatch!(*level, simd => tokens::tokenize(simd, text.as_bytes(), layout, *listing, for_tokens, tokens));
        dispatch!(*level, simd => nesting::link(simd, tokens, nesting));
        dispatch!(*level, simd => grammar::check(simd, text.as_bytes(), tokens, &nesting.notes, faults));
        let tape = Tape::new(text, tokens);
        if let Declined::Unknown(token) = declined {
            skeleton.learn(&tape, faults, token);
        }
        Indexed { tape, faults }
    }
}

/// A text that the kernels have been over. They accept strict JSON and nothing else.
#[derive(Clone, Copy)]
pub struct Indexed<'a> {
    pub(super) tape: Tape<'a>,
    pub(super) faults: &'a [u32],
}

impl<'a> Indexed<'a> {
    /// Every line, blank ones too. The last needs no line break.
    #[inline]
    pub fn lines(&'a self) -> Lines<'a> {
        Lines { tape: &self.tape, faults: self.faults, first: 1, start: 0 }
    }

    /// The value that the whole text is, unless the kernels decline it.
    pub fn root(&'a self) -> Option<Node<'a>> {
        let last = self.tape.marks.len() - 1;
        (self.faults.is_empty() && last > 1).then(|| self.tape.node(1)).filter(|root| root.after() == last)
    }

    /// The objects and arrays that open the text, one after another, with a comma between each two or with none.
    ///
    /// They stop before anything else, and before a value that is declined or cut short. [`Node::span`] tells how far
    /// they reached.
    pub fn containers(&'a self, with_commas: bool) -> impl Iterator<Item = Node<'a>> {
        let Indexed { ref tape, mut faults, .. } = *self;
        let mut first = 1;
        std::iter::from_fn(move || {
            if with_commas && first > 1 {
                first = (tape.marks.get(first) == Some(&b',')).then_some(first + 1)?;
            }
            let last = tape.closing_bracket(first)?;
            // The only fault that an opening bracket can have here is to follow another value.
            faults = &faults[faults.iter().take_while(|&&fault| fault as usize <= first).count()..];
            let is_sound = faults.first().is_none_or(|&fault| fault as usize > last);
            is_sound.then(|| tape.node(std::mem::replace(&mut first, last + 1)))
        })
        .fuse()
    }
}

pub struct Lines<'a> {
    tape: &'a Tape<'a>,
    faults: &'a [u32],
    /// The next line's first token, and its first byte.
    first: usize,
    start: usize,
}

pub struct Line<'a> {
    /// Where the line is in the text, without its `\n`.
    pub span: Range<usize>,
    /// `None` if the line is blank, or is anything but one value in strict JSON.
    pub value: Option<Node<'a>>,
}

impl<'a> Iterator for Lines<'a> {
    type Item = Line<'a>;

    #[inline]
    fn next(&mut self) -> Option<Line<'a>> {
        if self.start >= self.tape.text.len() {
            return None;
        }
        // In a faulty line `end` may be anything, but no line break comes before that line's first fault.
        let value = self.tape.node(self.first);
        let end = value.after();
        let sound = self.first + 1..self.faults.first().map_or(self.tape.marks.len(), |&fault| fault as usize);
        let is_whole = sound.contains(&end) && self.tape.marks[end] == b'\n' && self.tape.marks[self.first] != b'\n';
        let end = if is_whole { end } else { self.pass_line() };
        let line_break = self.tape.starts[end] as usize;
        let span = self.start..line_break;
        (self.first, self.start) = (end + 1, line_break + 1);
        Some(Line { span, value: is_whole.then_some(value) })
    }
}

impl Lines<'_> {
    /// Drops the faults of the next line, and gives the token that ends it.
    #[cold]
    fn pass_line(&mut self) -> usize {
        let end = self.first + self.tape.marks[self.first..].iter().take_while(|&&mark| mark != b'\n').count();
        self.faults = &self.faults[self.faults.iter().take_while(|&&fault| fault as usize <= end).count()..];
        end
    }
}
