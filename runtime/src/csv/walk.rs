//! Goes through the lines of a piece, giving to the kernels those that they can read and the rest to the plain parser.

use std::ops::Range;

use fearless_simd::Level;
use memchr::{memchr, memchr_iter, memrchr};

use super::{
    format::Csv,
    framing::Scratch,
    head::Layout,
    kernel::{Fields, Index, Kernel, Outcome, ROWS, Span, Spans, WINDOW, leading_zeros, undouble},
    plain::{Form, Parsed},
};
use crate::simd::bits;

/// What comes next in a piece.
pub enum Step {
    /// A new batch of lines is ready to be [`convert`](Walk::convert)ed. The steps up to the next go through it.
    Batch,
    /// These rows of the batch are regular.
    Rows(Range<usize>),
    /// This row of the batch is regular, and [`flagged`](Walk::flagged).
    Flagged(usize),
    /// The plain parser has read this record.
    Plain(Range<usize>),
    /// A line with nothing but separators, below a header.
    OnlySeparators,
    End,
}

pub struct Walk<'a> {
    pub csv: &'a Csv,
    pub layout: &'a Layout,
    pub text: &'a [u8],
    pub parsed: &'a mut Parsed,
    /// The rows of the batch that are whole records in order. The caller may take some away.
    pub regular: u64,
    /// The rows that the caller wants to be given one at a time.
    pub flagged: u64,
    /// The text of the window, unless some of it is not UTF-8.
    pub utf8: Option<&'a str>,
    /// Otherwise, a copy with spaces for the lines that are not. The caller may take it.
    pub mended: Option<String>,
    level: Level,
    index: &'a mut Index,
    unquoted: &'a mut Vec<u8>,
    uses_kernels: bool,
    window: Range<usize>,
    lines_before_window: usize,
    /// The lines of the window that make the batch, and the next of them.
    batch: Range<usize>,
    line: usize,
    /// Where the plain parser stopped, which need not be where a line of the index starts.
    resume: Option<usize>,
    /// The rows that may have nothing but separators. Any value that is converted rules its row out, at no cost.
    maybe_empty: u64,
    spans: Spans,
}

impl<'a> Walk<'a> {
    /// Without a `level`, the plain parser reads every line.
    pub fn new(
        csv: &'a Csv,
        layout: &'a Layout,
        text: &'a [u8],
        scratch: &'a mut Scratch,
        level: Option<Level>,
    ) -> Self {
        let index = scratch.index.get_or_insert_default();
        index.lines = 0;
        Walk {
            csv,
            layout,
            text,
            parsed: &mut scratch.parsed,
            regular: 0,
            flagged: 0,
            utf8: None,
            mended: None,
            level: level.unwrap_or_else(crate::simd::level),
            index,
            unquoted: &mut scratch.unquoted,
            uses_kernels: level.is_some(),
            window: 0..0,
            lines_before_window: 0,
            batch: 0..0,
            line: 0,
            resume: Some(0),
            maybe_empty: 0,
            spans: [0; ROWS],
        }
    }

    pub fn step(&mut self) -> Step {
        loop {
            if self.line == self.index.lines && self.resume.is_none() {
                self.resume = Some(self.window.end);
            }
            let start = match self.resume.take() {
                Some(start) if start >= self.text.len() => {
                    self.resume = Some(start);
                    return Step::End;
                }
                Some(start) => {
                    if start >= self.window.end {
                        self.open_window(start);
                    }
                    while self.line < self.index.lines && self.line_start(self.line) < start {
                        self.line += 1;
                    }
                    if self.line < self.index.lines && self.line_start(self.line) == start {
                        continue;
                    }
                    start
                }
                None if self.line >= self.batch.end => {
                    self.open_batch();
                    return Step::Batch;
                }
                None => {
                    if self.maybe_empty != 0 {
                        self.screen();
                    }
                    let row = self.line - self.batch.start;
                    let run = ((self.regular & !self.flagged) >> row).trailing_ones() as usize;
                    self.line += run.max(1);
                    match run {
                        0 if self.regular >> row & 1 == 0 => self.line_start(self.line - 1),
                        0 => return Step::Flagged(row),
                        _ => return Step::Rows(row..row + run),
                    }
                }
            };
            let Layout { dialect, bounds, .. } = self.layout;
            let Some(extent) = self.parsed.record(dialect, *bounds, self.text, start, true) else { return Step::End };
            self.resume = Some(extent.next);
            match extent.is_record {
                true if self.csv.has_header && self.parsed.is_only_separators() => return Step::OnlySeparators,
                true => return Step::Plain(extent.record),
                // To the parser, a row of only tabs is a blank line.
                false if self.csv.has_header && dialect.is_only_separators(&self.text[extent.record]) => {
                    return Step::OnlySeparators;
                }
                false => {}
            }
        }
    }

    /// About where the walk is in the piece, and the number of line breaks before there.
    pub fn lines_so_far(&self) -> (usize, usize) {
        (self.line_start(self.line), self.lines_before_window + self.line)
    }

    /// Where a row of the batch is in the piece, without its line break.
    pub fn record(&self, row: usize) -> Range<usize> {
        let start = self.line_start(self.batch.start + row);
        start..self.window.start + self.span(row, self.layout.names.len() - 1).end()
    }

    /// What a regular row's field says, or `None` for null.
    #[inline]
    pub fn field(&mut self, row: usize, place: usize) -> Option<&str> {
        let (span, dialect) = (self.span(row, place), &self.layout.dialect);
        if let Some(text) = self.utf8.and_then(|window| window.get(span.start()..span.end()))
            && !(dialect.trims_start || dialect.trims_end)
        {
            let Some(quote) = dialect.quote.filter(|&quote| text.as_bytes().first() == Some(&quote)) else {
                return self.csv.text_of(text, Form::Bare);
            };
            let inner = &self.text[self.window.start + span.start() + 1..];
            let bytes = undouble(self.level, inner, text.len() - 2, quote, self.unquoted);
            return self.csv.text_of(simdutf8::basic::from_utf8(bytes).ok()?, Form::Quoted);
        }
        self.parsed.whole(dialect, span.of(&self.text[self.window.start..]), 1);
        let (bytes, form) = self.parsed.field(0)?;
        self.csv.text_of(str::from_utf8(bytes).ok()?, form)
    }

    /// Runs `kernel` on one field of each regular row. What it declines is for [`field`](Self::field) to read.
    pub fn convert(&mut self, place: usize, kernel: Kernel, words: &mut [u64; ROWS]) -> Outcome {
        let (text, rows) = (&self.text[self.window.start..], self.batch.len());
        self.index.spans(self.batch.start, rows, place, &mut self.spans);
        let declined = self.narrow_spans(place, kernel);
        let Outcome { converted, empty } = kernel.convert(self.level, Fields { text, spans: &self.spans, rows }, words);
        self.maybe_empty &= empty;
        Outcome { converted: converted & self.regular & !declined, empty: empty & self.regular & !declined }
    }

    /// The rows in which the number that was last converted may start with a zero that it does not need.
    pub fn leading_zeros(&self) -> u64 {
        let text = &self.text[self.window.start..];
        leading_zeros(self.level, Fields { text, spans: &self.spans, rows: self.batch.len() })
    }

    /// Takes the line break, spaces and quotes off the spans, and empties those of nulls. Gives the rows whose text is
    /// not their value.
    fn narrow_spans(&mut self, place: usize, kernel: Kernel) -> u64 {
        let (csv, dialect, text) = (self.csv, &self.layout.dialect, &self.text[self.window.start..]);
        let spans = &mut self.spans[..self.batch.len()];
        let mut declined = 0;
        if self.index.has_other_breaks() && place + 1 == self.layout.names.len() {
            spans.iter_mut().for_each(|span| *span = without_break(self.layout, text, Span(*span)).0);
        }
        if dialect.trims_start || dialect.trims_end {
            for span in &mut *spans {
                let field = Span(*span).of(text);
                let before = field.iter().take_while(|&&byte| dialect.trims_start && byte <= b' ').count();
                let after = field[before..].iter().rev().take_while(|&&byte| dialect.trims_end && byte <= b' ').count();
                *span = Span(*span).shrunk(before, after).0;
            }
        }
        // A typed kernel declines a quote, so its column is looked at only if it starts with one.
        let first_byte = |row: usize| Span(spans[row]).of(text).first().copied();
        let may_be_quoted = self.index.quoted(self.batch.start) & self.regular;
        if let Some(quote) = dialect.quote
            && may_be_quoted != 0
            && (kernel == Kernel::Text || bits(may_be_quoted).find_map(first_byte) == Some(quote))
        {
            let is_quoted = |span: u32| text.get(Span(span).start()) == Some(&quote);
            let has_doubled = |&row: &usize| is_quoted(spans[row]) && has_inner(quote, Span(spans[row]).of(text));
            if kernel == Kernel::Text {
                let doubled = bits(self.index.doubled(self.batch.start) & may_be_quoted).filter(has_doubled);
                declined = doubled.fold(0, |rows, row| rows | 1 << row);
            }
            if csv.text_of("", Form::Quoted).is_some() {
                let empty = bits(may_be_quoted).filter(|&row| Span(spans[row]).of(text) == [quote; 2]);
                declined = empty.fold(declined, |rows, row| rows | 1 << row);
            }
            let unquote =
                |span: &mut u32| *span = Span(*span).shrunk(is_quoted(*span).into(), is_quoted(*span).into()).0;
            match may_be_quoted.count_ones() as usize > spans.len() / 2 {
                true => spans.iter_mut().for_each(unquote),
                false => bits(may_be_quoted).for_each(|row| unquote(&mut spans[row])),
            }
        }
        if let null @ [first, ..] = csv.null_value.as_bytes() {
            for span in spans {
                let field = Span(*span).of(text);
                if field.len() == null.len() && field[0] == *first && field == null {
                    *span = 0;
                }
            }
        }
        declined
    }

    fn span(&self, row: usize, place: usize) -> Span {
        let span = self.index.span(self.batch.start + row, place);
        if self.index.has_other_breaks() {
            without_break(self.layout, &self.text[self.window.start..], span)
        } else {
            span
        }
    }

    #[inline]
    fn line_start(&self, line: usize) -> usize {
        self.window.start + self.index.line_start(line)
    }

    fn open_window(&mut self, start: usize) {
        let (counted, lines) = self.lines_so_far();
        self.lines_before_window = lines + memchr_iter(self.layout.line_end, &self.text[counted..start]).count();
        (self.index.lines, self.batch, self.line, self.utf8) = (0, 0..0, 0, None);
        let most = &self.text[start..self.text.len().min(start + WINDOW.min(self.csv.record_limit))];
        self.window = start..start + most.len();
        let Some(marks) = self.layout.marks.filter(|_| self.uses_kernels) else { return };
        let Some(last) = memrchr(marks.line_end, most) else { return };
        let window = &most[..=last];
        self.window = start..start + window.len();
        self.index.fill(self.level, window, marks);
        self.utf8 = simdutf8::basic::from_utf8(window).ok();
        self.mended = self.utf8.is_none().then(|| self.mend(window));
    }

    /// Declines the lines that are not UTF-8, and gives the window with those lines blank.
    fn mend(&mut self, window: &[u8]) -> String {
        let (mut mended, mut line) = (String::with_capacity(window.len()), 0);
        loop {
            let at = mended.len();
            let bad = match simdutf8::compat::from_utf8(&window[at..]) {
                Ok(rest) => return mended + rest,
                Err(error) => at + error.valid_up_to(),
            };
            while self.index.line_start(line + 1) <= bad {
                line += 1;
            }
            self.index.decline(line);
            mended.push_str(simdutf8::basic::from_utf8(&window[at..self.index.line_start(line)]).unwrap_or_default());
            mended.push_str(&" ".repeat(self.index.line_start(line + 1) - mended.len()));
        }
    }

    fn open_batch(&mut self) {
        let (dialect, width) = (&self.layout.dialect, self.layout.names.len());
        self.batch = self.line..self.index.lines.min(self.line + ROWS);
        (self.regular, self.flagged) = (self.index.regular(self.line, self.batch.len(), width), 0);
        self.maybe_empty = if self.csv.has_header { self.regular } else { 0 };
        let may_be_blank = width == 1 || dialect.separator.as_bytes()[0] <= b' ';
        if may_be_blank || dialect.comment.is_some() || self.csv.max_chars.is_some() {
            self.maybe_empty = self.regular;
            self.screen();
        }
    }

    /// Leaves to the plain parser the lines that have the right width and may yet be no ordinary records.
    fn screen(&mut self) {
        let dialect = &self.layout.dialect;
        let (separator, most) = (dialect.separator.as_bytes()[0], self.csv.max_chars.unwrap_or(usize::MAX));
        for row in bits(std::mem::take(&mut self.maybe_empty)) {
            let line =
                &self.text[self.line_start(self.batch.start + row)..self.line_start(self.batch.start + row + 1) - 1];
            let is_empty = line.iter().all(|&byte| byte == separator || byte <= b' ');
            self.regular &= !(u64::from(is_empty || line.len() > most || dialect.is_comment(line)) << row);
        }
    }
}

/// Whether a quoted field has a quote between its own two.
#[inline]
fn has_inner(quote: u8, field: &[u8]) -> bool {
    field.len() > 3 && memchr(quote, &field[1..field.len() - 1]).is_some()
}

#[inline]
fn without_break(layout: &Layout, text: &[u8], span: Span) -> Span {
    let has_break = span.of(text).last().is_some_and(|&last| layout.dialect.is_break(last));
    span.shrunk(0, has_break.into())
}
