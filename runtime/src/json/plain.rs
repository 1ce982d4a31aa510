//! The parser for what the kernels decline. It alone knows the lenient spellings, and why a text is not JSON.
//!
//! It copies the value as strict JSON, but for `NaN` and the infinities, and makes the same tokens as the kernels.

use std::fmt;

use super::{
    MAX_DEPTH, MAX_LENGTH, atom,
    escape::{self, BadEscape},
    tokens::{ESCAPED, Tokens},
};

/// The spellings that are accepted beyond strict JSON. Each but the last is an option of Spark's reader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dialect {
    /// `allowSingleQuotes`
    pub single_quotes: bool,
    /// `allowComments`
    pub comments: bool,
    /// `allowUnquotedFieldNames`
    pub unquoted_keys: bool,
    /// `allowNumericLeadingZeros`
    pub leading_zeros: bool,
    /// `allowNonNumericNumbers`
    pub non_numeric_numbers: bool,
    /// `allowBackslashEscapingAnyCharacter`
    pub any_escape: bool,
    /// `allowUnquotedControlChars`
    pub control_characters: bool,
    /// Reads half of a surrogate pair as `?`, as Spark does for a string. It refuses one in a variant.
    pub lone_surrogates: bool,
}

impl Dialect {
    pub const STRICT: Dialect = Dialect {
        single_quotes: false,
        comments: false,
        unquoted_keys: false,
        leading_zeros: false,
        non_numeric_numbers: false,
        any_escape: false,
        control_characters: false,
        lone_surrogates: false,
    };

    /// What Spark's reader accepts when it is given no option.
    pub const SPARK: Dialect =
        Dialect { single_quotes: true, non_numeric_numbers: true, lone_surrogates: true, ..Dialect::STRICT };
}

/// Why a text is not JSON, and the byte at which that shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault {
    pub cause: Cause,
    pub offset: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The text is right as far as it goes.
    CutShort,
    /// Something stands where this should.
    Expected(&'static str),
    /// A spelling, and the option that would allow it.
    NotAllowed(&'static str, &'static str),
    BadNumber,
    BadUnicodeEscape,
    LoneSurrogate,
    NotUtf8,
    TooDeep,
    TooLong,
    TrailingText,
}

impl fmt::Display for Cause {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Cause::CutShort => out.write_str("the JSON is cut short"),
            Cause::Expected(what) => write!(out, "expected {what}"),
            Cause::NotAllowed(what, option) => write!(out, "{what} is not JSON (see the option {option})"),
            Cause::BadNumber => out.write_str("not a JSON number"),
            Cause::BadUnicodeEscape => out.write_str("\\u needs four hexadecimal digits"),
            Cause::LoneSurrogate => out.write_str("an escape is half of a surrogate pair"),
            Cause::NotUtf8 => out.write_str("the bytes are not UTF-8 (see the option encoding)"),
            Cause::TooDeep => write!(out, "the JSON is nested deeper than the limit of {MAX_DEPTH}"),
            Cause::TooLong => write!(out, "the JSON is longer than the limit of {} GiB", MAX_LENGTH >> 30),
            Cause::TrailingText => out.write_str("text follows the JSON value"),
        }
    }
}

/// A value as the parser copied it.
#[derive(Default)]
pub(super) struct Normalised {
    pub text: Vec<u8>,
    pub tokens: Tokens,
    /// The tokens of the brackets that are open.
    stack: Vec<usize>,
}

impl Normalised {
    fn forget_all_but_open_brackets(&mut self) {
        for (opening, token) in self.stack.iter_mut().zip(1..) {
            self.tokens.marks[token] = self.tokens.marks[std::mem::replace(opening, token)];
        }
        self.tokens.count = self.stack.len() + 1;
        self.text.clear();
    }
}

/// Reads the value that opens `text` into `out`, and gives the offset just after it. Does not check for UTF-8.
pub(super) fn parse(text: &[u8], dialect: Dialect, out: &mut Normalised) -> Result<usize, Fault> {
    run(text, dialect, out, usize::MAX)
}

/// As [`parse`], but in little memory, and leaving nothing of use in `out`.
pub(super) fn skip(text: &[u8], dialect: Dialect, out: &mut Normalised) -> Result<usize, Fault> {
    run(text, dialect, out, 8 * MAX_DEPTH)
}

fn run(text: &[u8], dialect: Dialect, out: &mut Normalised, tokens_kept: usize) -> Result<usize, Fault> {
    out.text.clear();
    out.stack.clear();
    out.tokens.restart();
    let mut parser = Parser { text, at: 0, dialect, out, tokens_kept };
    parser.value()?;
    if parser.out.text.len() > MAX_LENGTH {
        return Err(Fault { cause: Cause::TooLong, offset: 0 });
    }
    parser.out.tokens.push(b'\n', parser.out.text.len());
    Ok(parser.at)
}

/// The length of the space and whole comments that open `text`.
pub fn blank_length(text: &[u8], dialect: Dialect) -> usize {
    let mut at = 0;
    loop {
        at += match &text[at..] {
            [byte, ..] if atom::is_space(*byte) => 1,
            [b'/', b'/', rest @ ..] if dialect.comments => {
                2 + memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())
            }
            [b'/', b'*', rest @ ..] if dialect.comments => match memchr::memmem::find(rest, b"*/") {
                Some(length) => length + 4,
                None => return at,
            },
            _ => return at,
        };
    }
}

struct Parser<'a> {
    text: &'a [u8],
    at: usize,
    dialect: Dialect,
    out: &'a mut Normalised,
    tokens_kept: usize,
}

impl<'a> Parser<'a> {
    fn value(&mut self) -> Result<(), Fault> {
        loop {
            if self.out.tokens.count > self.tokens_kept {
                self.out.forget_all_but_open_brackets();
            }
            match self.peek()? {
                open @ (b'{' | b'[') => {
                    if self.out.stack.len() == MAX_DEPTH {
                        return self.fail(Cause::TooDeep);
                    }
                    self.out.stack.push(self.out.tokens.count);
                    self.punctuation();
                    if self.peek()? != closing(open) {
                        self.key_if_in(open)?;
                        continue;
                    }
                }
                b'"' | b'\'' => self.string()?,
                _ => self.atom()?,
            }
            match self.close_containers()? {
                Some(open) => self.key_if_in(open)?,
                None => return Ok(()),
            }
        }
    }

    /// Reads closing brackets up to a comma, and gives the bracket that is then open, if one is.
    fn close_containers(&mut self) -> Result<Option<u8>, Fault> {
        while let Some(&opening) = self.out.stack.last() {
            let (open, next) = (self.out.tokens.marks[opening], self.peek()?);
            if next != b',' && next != closing(open) {
                return self.fail(Cause::Expected(if open == b'{' { "',' or '}'" } else { "',' or ']'" }));
            }
            let token = self.out.tokens.count;
            self.punctuation();
            if next == b',' {
                return Ok(Some(open));
            }
            self.out.tokens.links[opening] = token as u32;
            self.out.tokens.links[token] = opening as u32;
            self.out.stack.pop();
        }
        Ok(None)
    }

    fn key_if_in(&mut self, open: u8) -> Result<(), Fault> {
        if open == b'[' {
            return Ok(());
        }
        match self.peek()? {
            b'"' | b'\'' => self.string()?,
            _ => self.unquoted_key()?,
        }
        if self.peek()? != b':' {
            return self.fail(Cause::Expected("':'"));
        }
        self.punctuation();
        Ok(())
    }

    fn unquoted_key(&mut self) -> Result<(), Fault> {
        let key = self.run_of(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"_$@#*+-".contains(&byte));
        if key.is_empty() {
            return self.fail(Cause::Expected("a key"));
        }
        self.require(self.dialect.unquoted_keys, "a key without quotes", "allowUnquotedFieldNames")?;
        self.emit(&[b"\"", key, b"\""]);
        self.at += key.len();
        Ok(())
    }

    fn string(&mut self) -> Result<(), Fault> {
        let quote = self.text[self.at];
        self.require(quote == b'"' || self.dialect.single_quotes, "a single quote", "allowSingleQuotes")?;
        let (token, start) = (self.out.tokens.count, self.out.text.len());
        self.emit(&[b"\""]);
        self.at += 1;
        loop {
            let plain = self.run_of(|byte| byte >= 0x20 && byte != b'"' && byte != b'\\' && byte != quote);
            self.out.text.extend_from_slice(plain);
            self.at += plain.len();
            match self.text.get(self.at) {
                None => return self.fail(Cause::CutShort),
                Some(&byte) if byte == quote => break,
                Some(b'\\') => self.escape()?,
                Some(&byte) => {
                    let allowed = byte == b'"' || self.dialect.control_characters;
                    self.require(allowed, "a control character in a string", "allowUnquotedControlChars")?;
                    self.out.text.extend(escape::escape_for(byte));
                    self.at += 1;
                }
            }
        }
        if self.out.text[start..].contains(&b'\\') {
            self.out.tokens.marks[token] = ESCAPED;
        }
        self.out.text.push(b'"');
        self.at += 1;
        Ok(())
    }

    fn escape(&mut self) -> Result<(), Fault> {
        let rest = &self.text[self.at..];
        let (copy, length): (&[u8], usize) = match escape::decode(rest) {
            Ok((_, length)) => (&rest[..length], length),
            Err(BadEscape::LoneSurrogate) if self.dialect.lone_surrogates => (b"?", 6),
            Err(_) if is_cut_escape(rest) => return Err(self.cut_short()),
            Err(BadEscape::LoneSurrogate) => return self.fail(Cause::LoneSurrogate),
            Err(BadEscape::NotHex) => return self.fail(Cause::BadUnicodeEscape),
            Err(BadEscape::Unknown) => {
                let allowed = self.dialect.any_escape || (rest[1] == b'\'' && self.dialect.single_quotes);
                self.require(allowed, "this escape", "allowBackslashEscapingAnyCharacter")?;
                if rest[1] < 0x20 {
                    self.out.text.extend(escape::escape_for(rest[1]));
                    (b"", 2)
                } else {
                    (&rest[1..2], 2)
                }
            }
        };
        self.out.text.extend_from_slice(copy);
        self.at += length;
        Ok(())
    }

    fn atom(&mut self) -> Result<(), Fault> {
        let word = self.run_of(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'-' | b'.' | b'_'));
        let (sign, digits) = word.split_at(usize::from(word.starts_with(b"-")));
        let zeros = digits.windows(2).take_while(|pair| pair[0] == b'0' && pair[1].is_ascii_digit()).count();
        let non_numeric: &[u8] = match word {
            b"NaN" => word,
            b"Infinity" | b"+Infinity" | b"+INF" => b"Infinity",
            b"-Infinity" | b"-INF" => b"-Infinity",
            _ => b"",
        };
        if atom::is_number(word) || atom::word_length(word) == Some(word.len()) {
            self.emit(&[word]);
        } else if !non_numeric.is_empty() {
            self.require(self.dialect.non_numeric_numbers, "NaN or an infinity", "allowNonNumericNumbers")?;
            self.emit(&[non_numeric]);
        } else if zeros > 0 && atom::is_number(&digits[zeros..]) {
            self.require(self.dialect.leading_zeros, "a leading zero", "allowNumericLeadingZeros")?;
            self.emit(&[sign, &digits[zeros..]]);
        } else if self.at + word.len() == self.text.len() && !self.out.stack.is_empty() {
            return Err(self.cut_short());
        } else {
            let is_numeric = matches!(word, [b'0'..=b'9' | b'-' | b'+' | b'.', ..]);
            return self.fail(if is_numeric { Cause::BadNumber } else { Cause::Expected("a value") });
        }
        self.at += word.len();
        Ok(())
    }

    /// Passes over space and comments, and gives the byte after them. Space within the value is copied.
    fn peek(&mut self) -> Result<u8, Fault> {
        let blank = &self.text[self.at..][..blank_length(&self.text[self.at..], self.dialect)];
        if !self.out.stack.is_empty() && !blank.contains(&b'/') {
            self.out.text.extend_from_slice(blank);
        }
        self.at += blank.len();
        match &self.text[self.at..] {
            [] => self.fail(Cause::CutShort),
            [b'/'] | [b'/', b'*', ..] if self.dialect.comments => Err(self.cut_short()),
            [b'/', b'/' | b'*', ..] => self.fail(Cause::NotAllowed("a comment", "allowComments")),
            [byte, ..] => Ok(*byte),
        }
    }

    fn run_of(&self, belongs: impl Fn(u8) -> bool) -> &'a [u8] {
        let rest = &self.text[self.at..];
        &rest[..rest.iter().position(|&byte| !belongs(byte)).unwrap_or(rest.len())]
    }

    fn punctuation(&mut self) {
        self.emit(&[&self.text[self.at..=self.at]]);
        self.at += 1;
    }

    /// Adds a token whose text is these pieces.
    fn emit(&mut self, pieces: &[&[u8]]) {
        let start = self.out.text.len();
        pieces.iter().for_each(|piece| self.out.text.extend_from_slice(piece));
        self.out.tokens.push(self.out.text[start], start);
    }

    fn require(&self, allowed: bool, what: &'static str, option: &'static str) -> Result<(), Fault> {
        if allowed { Ok(()) } else { self.fail(Cause::NotAllowed(what, option)) }
    }

    fn fail<T>(&self, cause: Cause) -> Result<T, Fault> {
        Err(Fault { cause, offset: self.at })
    }

    fn cut_short(&self) -> Fault {
        Fault { cause: Cause::CutShort, offset: self.text.len() }
    }
}

fn closing(open: u8) -> u8 {
    if open == b'{' { b'}' } else { b']' }
}

/// Whether the text ends within an escape, or within a pair of them.
fn is_cut_escape(rest: &[u8]) -> bool {
    let fits = |(at, byte): (usize, &u8)| match at % 6 {
        0 => *byte == b'\\',
        1 => *byte == b'u',
        _ => byte.is_ascii_hexdigit(),
    };
    rest.len() < 12 && rest.iter().enumerate().all(fits)
}
