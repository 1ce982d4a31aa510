//! The options that say how fields and records are marked.

use super::kernel::Marks;
use crate::{Error, Options, Result, field::Origin, options::invalid, scan::text::line_separator};

#[derive(Clone, Debug)]
pub struct Dialect {
    /// Never empty.
    pub separator: String,
    pub quote: Option<u8>,
    /// `None` tries a doubled quote and then a backslash.
    pub escape: Option<Escape>,
    /// What stands before an escape that is text, if not the escape itself.
    pub escape_escape: Option<u8>,
    pub comment: Option<String>,
    /// What ends a line in place of `\n`, `\r\n` and `\r`.
    pub line_end: Option<u8>,
    /// Whether a `\r\n` within quotes is the file's own line break, and so is read as `\n`.
    pub is_crlf: bool,
    pub multi_line: Option<bool>,
    pub trims_start: bool,
    pub trims_end: bool,
    pub stray: Stray,
}

/// How a quote is written within quotes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Escape {
    Doubled,
    After(u8),
    Impossible,
}

/// What becomes of a quoted field that goes on after a quote.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stray {
    /// It is text as it stands, up to the next separator.
    ToSeparator,
    /// It goes on to a quote that does end it.
    ToClosingQuote,
    Null,
    Malformed,
}

impl Dialect {
    pub fn new(options: &Options, origin: Origin) -> Result<Dialect> {
        let quote = mark(options, "quote")?.unwrap_or(Some(b'"'));
        let escape = mark(options, "escape")?.or((origin == Origin::Function).then_some(Some(b'\\')));
        let strays = [
            ("STOP_AT_DELIMITER", Some(Stray::ToSeparator)),
            ("STOP_AT_CLOSING_QUOTE", Some(Stray::ToClosingQuote)),
            ("SKIP_VALUE", Some(Stray::Null)),
            ("RAISE_ERROR", Some(Stray::Malformed)),
            ("BACK_TO_DELIMITER", None),
        ];
        let stray = options.choice("unescapedQuoteHandling", &strays)?.unwrap_or(Some(Stray::ToSeparator));
        let comment =
            options.read("comment", "one character", |text| (text.chars().count() < 2).then(|| text.to_owned()))?;
        let line_end = match line_separator(options)? {
            Some("\r\n") => None,
            _ => mark(options, "lineSep")?.flatten(),
        };
        let dialect = Dialect {
            separator: separator(options)?.unwrap_or_else(|| ",".to_owned()),
            quote,
            escape: escape.map(|escape| match escape {
                None => Escape::Impossible,
                _ if escape == quote => Escape::Doubled,
                Some(escape) => Escape::After(escape),
            }),
            escape_escape: mark(options, "charToEscapeQuoteEscaping")?.flatten(),
            comment: comment.filter(|comment| !comment.is_empty() && comment != "\0"),
            line_end,
            is_crlf: false,
            multi_line: options.flag("multiLine")?,
            trims_start: options.flag("ignoreLeadingWhiteSpace")?.unwrap_or(false),
            trims_end: options.flag("ignoreTrailingWhiteSpace")?.unwrap_or(false),
            stray: stray.ok_or_else(|| Error::unsupported("unescapedQuoteHandling 'BACK_TO_DELIMITER'"))?,
        };
        if dialect.separator.bytes().any(|byte| Some(byte) == quote || dialect.is_break(byte)) {
            return Err(invalid("sep", "apart from the quote and the line break", &dialect.separator));
        }
        if quote.is_some_and(|quote| dialect.is_break(quote)) {
            return Err(invalid("quote", "apart from the line break", options.get("quote").unwrap_or("\"")));
        }
        Ok(dialect)
    }

    /// The two bytes that end a line, which may be the same.
    pub fn breaks(&self) -> [u8; 2] {
        self.line_end.map_or([b'\n', b'\r'], |end| [end; 2])
    }

    pub fn is_break(&self, byte: u8) -> bool {
        self.breaks().contains(&byte)
    }

    #[inline]
    pub fn is_comment(&self, line: &[u8]) -> bool {
        self.comment.as_ref().is_some_and(|comment| line.starts_with(comment.as_bytes()))
    }

    pub fn is_only_separators(&self, line: &[u8]) -> bool {
        !line.is_empty() && line.chunks(self.separator.len()).all(|part| part == self.separator.as_bytes())
    }

    /// What the kernels look for in a file whose lines end with `line_end`, if they can read this dialect.
    pub fn marks(&self, line_end: u8) -> Option<Marks> {
        let &[separator] = self.separator.as_bytes() else { return None };
        let escape = match self.escape {
            None | Some(Escape::Doubled) => Marks::NONE,
            Some(Escape::After(escape)) => escape,
            Some(Escape::Impossible) => return None,
        };
        let other_break = self.breaks().into_iter().find(|&other| other != line_end).unwrap_or(Marks::NONE);
        let quote = self.quote.unwrap_or(Marks::NONE);
        Some(Marks { separator, line_end, other_break, quote, escape, takes_bare_quotes: !self.trims_start })
    }
}

/// The separator that the options give, in which Spark reads Java's escapes.
pub fn separator(options: &Options) -> Result<Option<String>> {
    let name = if options.get("sep").is_some() { "sep" } else { "delimiter" };
    options.read(name, "some text, in which a backslash starts an escape such as \\t", |text| {
        let (mut separator, mut chars) = (String::new(), text.chars());
        while let Some(c) = chars.next() {
            separator.push(match (c == '\\').then(|| chars.next()) {
                None => c,
                Some(Some('t')) => '\t',
                Some(Some('b')) => '\u{8}',
                Some(Some('f')) => '\u{c}',
                Some(Some('u')) => {
                    char::from_u32(u32::from_str_radix(&String::from_iter(chars.by_ref().take(4)), 16).ok()?)?
                }
                Some(Some(c @ ('\\' | '"' | '\''))) => c,
                Some(_) => return None,
            });
        }
        (!separator.is_empty()).then_some(separator)
    })
}

/// An option of one character. An empty one turns the mark off.
pub fn mark(options: &Options, name: &str) -> Result<Option<Option<u8>>> {
    options.read(name, "one ASCII character", |text| match *text.as_bytes() {
        [] | [0] => Some(None),
        [byte] => Some(Some(byte)),
        _ => None,
    })
}
