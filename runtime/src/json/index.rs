//! Runs the kernels over a text, and tells which of its values they accept.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::{
    MAX_LENGTH,
    grammar::{self, Findings},
    node::{Node, Tape},
    tokens::{self, Layout, Tokens},
};
use crate::simd;

/// The memory that the kernels work in. Keep one for each thread.
///
/// An index takes about four times the room of dense JSON, so give it some 32 KiB at a time to stay in the cache.
pub struct Index {
    level: Level,
    tokens: Tokens,
    findings: Findings,
}

impl Default for Index {
    fn default() -> Index {
        Index::at_level(simd::level())
    }
}

impl Index {
    pub(super) fn at_level(level: Level) -> Index {
        Index { level, tokens: Tokens::default(), findings: Findings::default() }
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
        let Index { level, tokens, findings } = self;
        dispatch!(*level, simd => tokens::tokenize(simd, text.as_bytes(), layout, tokens));
        dispatch!(*level, simd => grammar::check(simd, text.as_bytes(), tokens, findings));
        Indexed { tape: Tape::new(text, tokens), line_ends: &findings.line_ends, faults: &findings.faults }
    }
}

/// A text that the kernels have been over. They accept strict JSON and nothing else.
#[derive(Clone, Copy)]
pub struct Indexed<'a> {
    pub(super) tape: Tape<'a>,
    line_ends: &'a [u32],
    faults: &'a [u32],
}

impl<'a> Indexed<'a> {
    /// Every line, blank ones too. The last needs no line break.
    #[inline]
    pub fn lines(&'a self) -> Lines<'a> {
        let unfinished = !self.tape.text.is_empty() && !self.tape.text.ends_with('\n');
        let ends = &self.line_ends[..self.line_ends.len() - usize::from(!unfinished)];
        Lines { tape: &self.tape, ends: ends.iter(), faults: self.faults, first: 1, start: 0 }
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
    ends: std::slice::Iter<'a, u32>,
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
        let end = *self.ends.next()? as usize;
        let first = std::mem::replace(&mut self.first, end + 1);
        let line_break = self.tape.starts[end] as usize;
        let span = std::mem::replace(&mut self.start, line_break + 1)..line_break;
        if self.faults.first().is_some_and(|&fault| fault as usize <= end) {
            self.pass_faults(end);
            return Some(Line { span, value: None });
        }
        Some(Line { span, value: Some(self.tape.node(first)).filter(|value| value.after() == end) })
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.ends.size_hint()
    }
}

impl ExactSizeIterator for Lines<'_> {}

impl Lines<'_> {
    #[cold]
    fn pass_faults(&mut self, end: usize) {
        self.faults = &self.faults[self.faults.iter().take_while(|&&fault| fault as usize <= end).count()..];
    }
}
