//! The parser that reads one record at a time, however it is spelled or damaged.
//!
//! A line is read as RFC 4180 has it; then with `\"` for a quote; then as the start of a record that spans lines. The
//! first reading that is in order and has the right number of fields counts. If none does, the line stands alone and is
//! read leniently.

use std::ops::Range;

use memchr::{memchr, memchr_iter, memchr2, memchr3, memmem};

use super::dialect::{Dialect, Escape, Stray};
use crate::simd::ONES;

/// The fields of a record, without their quotes and escapes.
#[derive(Default)]
pub struct Parsed {
    bytes: Vec<u8>,
    fields: Vec<(usize, Form)>,
    /// The number of fields, of which only [`Bounds::fields`] are kept.
    pub count: usize,
    /// The first field that is at fault, and how.
    pub damage: Option<(usize, Form)>,
    /// Whether a field goes on after a quote.
    has_stray: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Bare,
    Quoted,
    /// Its quote is never closed.
    Unclosed,
    /// It goes on after a quote, and the options do not allow that.
    Stray,
}

/// What a record should be like.
#[derive(Clone, Copy)]
pub struct Bounds {
    /// The right number of fields, if it is known.
    pub width: Option<usize>,
    /// The most fields that are kept, or that a record may have if it spans lines.
    pub fields: usize,
    /// The most bytes of a record that spans lines.
    pub bytes: usize,
}

/// Where a record is in its text.
pub struct Extent {
    /// Without the line break.
    pub record: Range<usize>,
    pub next: usize,
    /// False for a blank line or a comment.
    pub is_record: bool,
}

/// One way to read a text.
#[derive(Clone, Copy)]
struct Reading<'a> {
    dialect: &'a Dialect,
    escape: Escape,
    /// Whether the text may hold more than one record, so that a line break outside quotes ends this one. Such a
    /// reading is given up at the first fault.
    spans_lines: bool,
    most_fields: usize,
}

#[derive(Clone, Copy)]
enum End {
    /// At a line break, or at the end of the text.
    At(usize),
    /// Within quotes at the end of the text, or at a fault.
    Abandoned(usize),
}

impl Parsed {
    pub fn field(&self, place: usize) -> Option<(&[u8], Form)> {
        self.fields.get(place).map(|&(_, form)| (&self.bytes[self.range(place)], form))
    }

    /// Where a field is among the bytes of all.
    pub fn range(&self, place: usize) -> Range<usize> {
        place.checked_sub(1).map_or(0, |before| self.fields[before].0)..self.fields[place].0
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    pub fn fields(&self) -> impl Iterator<Item = (&[u8], Form)> {
        (0..).map_while(|place| self.field(place))
    }

    pub fn is_only_separators(&self) -> bool {
        self.bytes.is_empty() && self.fields.iter().all(|&(_, form)| form == Form::Bare)
    }

    /// Reads all of `text` as one record, leniently.
    pub fn whole(&mut self, dialect: &Dialect, text: &[u8], most_fields: usize) {
        let escape = dialect.escape.unwrap_or(Escape::Doubled);
        self.read(text, Reading { dialect, escape, spans_lines: false, most_fields });
    }

    /// Reads the record at `start`. `None` if that depends on what follows the text, unless it `is_last`.
    pub fn record(
        &mut self,
        dialect: &Dialect,
        bounds: Bounds,
        text: &[u8],
        start: usize,
        is_last: bool,
    ) -> Option<Extent> {
        let rest = &text[start..];
        let extent = |length: usize, is_record| {
            let is_pair = dialect.line_end.is_none() && rest[length..].starts_with(b"\r\n");
            let next = text.len().min(start + length + 1 + usize::from(is_pair));
            (is_last || next < text.len()).then_some(Extent { record: start..start + length, next, is_record })
        };
        let [end, other_end] = dialect.breaks();
        let line = &rest[..memchr2(end, other_end, rest).unwrap_or(rest.len())];
        let alone = extent(line.len(), line.iter().any(|&byte| byte > b' ') && !dialect.is_comment(line))?;
        if !alone.is_record {
            return Some(alone);
        }

        let escape = dialect.escape.unwrap_or(Escape::Doubled);
        let first = Reading { dialect, escape, spans_lines: false, most_fields: bounds.fields };
        let fits = |parsed: &Parsed| bounds.width.is_none_or(|width| width == parsed.count);
        let is_closed = matches!(self.read(line, first), End::At(_));
        let Some(quote) = dialect.quote.filter(|_| !is_closed || self.has_stray || !fits(self)) else {
            return Some(alone);
        };
        let mut may_span = !is_closed && !self.has_stray;

        let second = Reading { escape: Escape::After(b'\\'), ..first };
        let has_backslash = |text: &[u8]| {
            dialect.escape.is_none() && memchr_iter(b'\\', text).any(|at| text.get(at + 1) == Some(&quote))
        };
        let (mut fallback, mut is_fallback_read) = (first, true);
        if has_backslash(line) {
            let is_whole = matches!(self.read(line, second), End::At(_)) && fits(self);
            if is_whole && !self.has_stray {
                return Some(alone);
            }
            (may_span, fallback, is_fallback_read) = (true, if is_whole { second } else { first }, is_whole);
        }

        let reach = &rest[..rest.len().min(bounds.bytes.saturating_add(2))];
        if may_span && dialect.multi_line != Some(false) && first.may_close(reach, line.len(), quote) {
            // A record may be too wide only if the user asked for several lines. The bound keeps the time linear.
            let takes_any_width = dialect.multi_line == Some(true);
            let widest = |width| if takes_any_width { 2 * width + 8 } else { width };
            let most_fields = bounds.width.map_or(bounds.fields, widest);
            is_fallback_read = false;
            for (reading, needs_backslash) in [(first, false), (second, true)] {
                let end = self.read(reach, Reading { spans_lines: true, most_fields, ..reading });
                let (End::At(length) | End::Abandoned(length)) = end;
                if length == rest.len() && !is_last {
                    return None;
                }
                let is_whole = matches!(end, End::At(_)) && (line.len() + 1..=bounds.bytes).contains(&length);
                if is_whole && (takes_any_width || fits(self)) && (!needs_backslash || has_backslash(&reach[..length]))
                {
                    return extent(length, true);
                }
                if !has_backslash(&reach[..length]) {
                    break;
                }
            }
        }
        if !is_fallback_read {
            self.read(line, fallback);
        }
        Some(alone)
    }

    fn read(&mut self, text: &[u8], reading: Reading) -> End {
        let Reading { dialect, spans_lines, .. } = reading;
        self.bytes.clear();
        self.fields.clear();
        (self.count, self.damage, self.has_stray) = (0, None, false);
        let mut at = 0;
        loop {
            let start = self.bytes.len();
            if dialect.trims_start {
                at = reading.after_spaces(text, at);
            }
            let form;
            (at, form) = match dialect.quote {
                Some(quote) if text.get(at) == Some(&quote) => self.quoted(text, at + 1, quote, reading),
                _ => (self.bare(text, at, reading), Form::Bare),
            };
            match form {
                Form::Bare | Form::Quoted => {}
                _ if spans_lines => return End::Abandoned(at),
                _ => self.damage = self.damage.or(Some((self.count, form))),
            }
            self.count += 1;
            if self.count <= reading.most_fields {
                self.fields.push((self.bytes.len(), form));
            } else if spans_lines {
                return End::Abandoned(at);
            } else {
                self.bytes.truncate(start);
            }
            if !reading.is_separator(&text[at..]) {
                return if form == Form::Unclosed { End::Abandoned(at) } else { End::At(at) };
            }
            at += dialect.separator.len();
        }
    }

    /// Takes the text up to the end of the field, and gives where that is.
    #[inline(always)]
    fn bare(&mut self, text: &[u8], start: usize, reading: Reading) -> usize {
        let (dialect, rest) = (reading.dialect, &text[start..]);
        let first = dialect.separator.as_bytes()[0];
        let [end, other_end] = if reading.spans_lines { dialect.breaks() } else { [first; 2] };
        let mut length = 0;
        loop {
            length += find([first, end, other_end], &rest[length..]).unwrap_or(rest.len() - length);
            if reading.ends_field(&rest[length..]) {
                break;
            }
            length += 1;
        }
        let spaces = rest[..length].iter().rev().take_while(|&&byte| dialect.trims_end && byte <= b' ').count();
        self.bytes.extend_from_slice(&rest[..length - spaces]);
        start + length
    }

    /// Takes the text after an opening quote, and gives where the field ends.
    fn quoted(&mut self, text: &[u8], mut at: usize, quote: u8, reading: Reading) -> (usize, Form) {
        let (dialect, start) = (reading.dialect, self.bytes.len());
        let escape = if let Escape::After(escape) = reading.escape { escape } else { quote };
        let escape_escape = dialect.escape_escape.filter(|_| escape != quote).unwrap_or(escape);
        loop {
            let Some(length) = find([quote, escape, escape_escape], &text[at..]) else {
                if !reading.spans_lines {
                    self.bytes.extend_from_slice(&text[at..]);
                }
                return (text.len(), Form::Unclosed);
            };
            self.take_quoted(&text[at..at + length], dialect);
            let (mark, next) = (text[at + length], text.get(at + length + 1).copied());
            at += length + 1;
            if mark != quote {
                let escapes =
                    (mark == escape && next == Some(quote)) || (mark == escape_escape && next == Some(escape));
                self.bytes.push(next.filter(|_| escapes).unwrap_or(mark));
                at += usize::from(escapes);
                continue;
            }
            // A text with a doubled quote is not in Spark's spelling, unless the options say so.
            if next == Some(quote) && (reading.escape == Escape::Doubled || dialect.escape.is_some()) {
                // Where quotes are not doubled, Spark keeps the first and looks afresh at the second.
                self.bytes.push(quote);
                at += usize::from(reading.escape == Escape::Doubled);
                continue;
            }
            let end = reading.after_spaces(text, at);
            if reading.ends_field(&text[end..]) {
                return (end, Form::Quoted);
            }
            self.has_stray = true;
            if reading.spans_lines {
                return (at, Form::Stray);
            }
            self.bytes.push(quote);
            if dialect.stray != Stray::ToClosingQuote {
                self.bytes.insert(start, quote);
                let end = self.bare(text, at, reading);
                if dialect.stray == Stray::Null {
                    self.bytes.truncate(start);
                }
                return (end, if dialect.stray == Stray::Malformed { Form::Stray } else { Form::Bare });
            }
        }
    }

    fn take_quoted(&mut self, mut text: &[u8], dialect: &Dialect) {
        while dialect.is_crlf
            && memchr(b'\r', text).is_some()
            && let Some(at) = memmem::find(text, b"\r\n")
        {
            self.bytes.extend_from_slice(&text[..at]);
            text = &text[at + 1..];
        }
        self.bytes.extend_from_slice(text);
    }
}

impl Reading<'_> {
    #[inline]
    fn is_separator(&self, text: &[u8]) -> bool {
        match self.dialect.separator.as_bytes() {
            [only] => text.first() == Some(only),
            separator => text.starts_with(separator),
        }
    }

    #[inline]
    fn ends_field(&self, text: &[u8]) -> bool {
        self.is_separator(text) || text.first().is_none_or(|&byte| self.spans_lines && self.dialect.is_break(byte))
    }

    /// Whether the first quote from `start` on could close a field or be part of one, as far as `text` tells.
    fn may_close(&self, text: &[u8], start: usize, quote: u8) -> bool {
        let Some(at) = text.get(start..).and_then(|rest| memchr(quote, rest)).map(|at| start + at) else { return true };
        let is_escaped = text[at - 1] == if let Escape::After(escape) = self.escape { escape } else { b'\\' };
        let separator = self.dialect.separator.as_bytes()[0];
        is_escaped
            || text
                .get(at + 1)
                .is_none_or(|&next| [quote, separator].contains(&next) || next <= b' ' || self.dialect.is_break(next))
    }

    fn after_spaces(&self, text: &[u8], start: usize) -> usize {
        (start..text.len()).find(|&at| text[at] > b' ' || self.ends_field(&text[at..])).unwrap_or(text.len())
    }
}

/// The first of `marks` in `text`. Most fields are too short to be worth a call.
#[inline(always)]
fn find(marks: [u8; 3], text: &[u8]) -> Option<usize> {
    let mut at = 0;
    for &word in text.as_chunks().0.iter().take(4) {
        let same = marks.map(|mark| u64::from_le_bytes(word) ^ (ONES * u64::from(mark)));
        let found = same.iter().fold(0, |found, same| found | same.wrapping_sub(ONES) & !same) & ONES << 7;
        if found != 0 {
            return Some(at + found.trailing_zeros() as usize / 8);
        }
        at += 8;
    }
    memchr3(marks[0], marks[1], marks[2], &text[at..]).map(|more| at + more)
}

/// A quote that may open a field which is still open at the end of `text`. Without one, no record goes on past there.
///
/// Within a field quotes come in pairs or after an escape, so the last quote that does neither must start the field.
pub fn open_quote(dialect: &Dialect, text: &[u8]) -> Option<usize> {
    let quote = dialect.quote.filter(|_| dialect.multi_line != Some(false))?;
    let escape = if let Some(Escape::After(escape)) = dialect.escape { escape } else { b'\\' };
    let mut end = text.len();
    loop {
        let last = memchr::memrchr(quote, &text[..end])?;
        end = text[..last].iter().rposition(|&byte| byte != quote).map_or(0, |other| other + 1);
        let mut before = text[..end].iter().rev().skip_while(|&&byte| {
            dialect.trims_start
                && byte <= b' '
                && !dialect.is_break(byte)
                && !dialect.separator.ends_with(char::from(byte))
        });
        let is_odd = (last + 1 - end) % 2 == 1;
        let is_doubled = matches!(dialect.escape, None | Some(Escape::Doubled));
        let ends_field = |byte: &u8| dialect.is_break(*byte) || dialect.separator.as_bytes().last() == Some(byte);
        match before.next().filter(|byte| !ends_field(byte)) {
            Some(&byte) if byte != escape && (is_odd || !is_doubled) => return None,
            None if is_odd => return Some(end),
            _ => {}
        }
    }
}
