//! The error that a running query gives.

use std::fmt::{self, Write};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a query failed: Spark's condition, the SQL, the place in the data, and what to do.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(pub(crate) Box<Details>);

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Details {
    pub condition: &'static str,
    pub message: String,
    pub excerpt: Option<&'static str>,
    pub place: Option<(String, u64)>,
    /// Whether the record that is being read is the one at fault.
    pub takes_place: bool,
    pub notes: Vec<String>,
    pub help: Option<String>,
}

impl Error {
    /// `condition` is Spark's name for the fault, with its subclass if it has one: `CAST_INVALID_INPUT`.
    #[cold]
    pub fn new(condition: &'static str, message: impl Into<String>) -> Error {
        let message = message.into();
        Error(Box::new(Details {
            condition,
            message,
            excerpt: None,
            place: None,
            takes_place: true,
            notes: Vec::new(),
            help: None,
        }))
    }

    /// The refusal of something that sparkql does not do, by name.
    #[cold]
    pub fn unsupported(what: impl fmt::Display) -> Error {
        Error::new("UNSUPPORTED_FEATURE", format!("sparkql does not support {what}"))
    }

    /// The end of work that was told to stop: its rows are not wanted, or an earlier piece failed.
    #[cold]
    pub fn cancelled() -> Error {
        Error::new(CANCELLED, "the query was cancelled")
    }

    #[must_use]
    pub fn with_note(mut self, note: impl Into<String>) -> Error {
        self.0.notes.push(note.into());
        self
    }

    #[must_use]
    pub fn with_help(mut self, help: impl Into<String>) -> Error {
        self.0.help = Some(help.into());
        self
    }

    /// Names the record that was being read, unless one is named already.
    #[must_use]
    pub fn with_place(mut self, file: &str, line: u64) -> Error {
        if self.0.takes_place {
            self.0.place.get_or_insert_with(|| (file.to_owned(), line));
        }
        self
    }

    /// For an error that is about a file as a whole.
    #[must_use]
    pub fn in_file(mut self, file: &str) -> Error {
        self.0.message = format!("cannot read {file}: {}", self.0.message);
        self
    }

    /// For the error of a row that was held back, which [`with_place`](Self::with_place) would blame on a later one.
    #[must_use]
    pub(crate) fn without_place(mut self) -> Error {
        self.0.takes_place = false;
        self
    }

    /// Spark's condition without its subclass: `CAST_INVALID_INPUT`.
    pub fn condition(&self) -> &'static str {
        self.0.condition.split_once('.').map_or(self.0.condition, |(class, _)| class)
    }

    /// Spark's condition with its subclass: `UNRESOLVED_COLUMN.WITH_SUGGESTION`.
    pub fn full_condition(&self) -> &'static str {
        self.0.condition
    }

    pub fn message(&self) -> &str {
        &self.0.message
    }

    pub(crate) fn notes(&self) -> &[String] {
        &self.0.notes
    }

    pub(crate) fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// The file of the record that caused the error.
    pub fn file(&self) -> Option<&str> {
        self.0.place.as_ref().map(|(file, _)| file.as_str())
    }

    /// The line of the record that caused the error, from 1.
    pub fn line(&self) -> Option<u64> {
        self.0.place.as_ref().map(|&(_, line)| line)
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.condition == CANCELLED
    }

    /// The whole message, around `excerpt`: the SQL at fault, as the compiler draws it.
    pub fn render(&self, excerpt: Option<&str>) -> String {
        let Details { condition, message, place, notes, help, .. } = &*self.0;
        let mut out = format!("[{condition}] {}", Printable(message));
        let mut margin = 2;
        if let Some(excerpt) = excerpt {
            margin = excerpt.find("-->").map_or(margin, |arrow| arrow + 1);
            out.extend(["\n", excerpt]);
        }
        let place = place.as_ref().map(|(file, line)| format!("the record is in {file}, line {line}"));
        let notes = place.iter().chain(notes).map(|note| ("note", note));
        for (label, text) in notes.chain(help.iter().map(|help| ("help", help))) {
            out += &format!("\n{:margin$}= {label}: {}", "", Printable(text));
        }
        out
    }
}

const CANCELLED: &str = "QUERY_CANCELLED";

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.render(self.0.excerpt))
    }
}

/// The same text as `Display`, since that is what `main` and `unwrap` show.
impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl std::error::Error for Error {}

/// Ties a failure to the SQL that caused it.
pub trait At<T> {
    /// The innermost excerpt is the one that stays.
    fn at(self, excerpt: &'static str) -> Result<T>;
}

impl<T> At<T> for Result<T> {
    #[inline]
    fn at(self, excerpt: &'static str) -> Result<T> {
        #[cold]
        fn located(mut error: Error, excerpt: &'static str) -> Error {
            error.0.excerpt.get_or_insert(excerpt);
            error
        }
        match self {
            Ok(value) => Ok(value),
            Err(error) => Err(located(error, excerpt)),
        }
    }
}

/// Shows text with its control characters escaped, so that data cannot drive a terminal.
pub struct Printable<'a>(pub &'a str);

impl fmt::Display for Printable<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.chars().try_for_each(|c| match c {
            // These reorder the text around them.
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => write!(out, "{}", c.escape_unicode()),
            _ if c.is_control() => write!(out, "{}", c.escape_default()),
            _ => out.write_char(c),
        })
    }
}

/// The start of a value, in quotes, short enough for a message.
pub fn quoted(value: &str) -> String {
    const SHOWN: usize = 60;
    match value.char_indices().nth(SHOWN) {
        Some((cut, _)) => format!("'{}...'", &value[..cut]),
        None => format!("'{value}'"),
    }
}

/// The one of `known` that `name` most likely misspells.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    let likeness = |other: String| {
        // One slip in a short name leaves little for Jaro's measure to match.
        let one_slip = name.len() > 2 && strsim::osa_distance(&name, &other) == 1;
        strsim::jaro_winkler(&name, &other).max(if one_slip { 0.9 } else { 0.0 })
    };
    let scored = known.into_iter().map(|each| (likeness(each.to_lowercase()), each));
    scored.filter(|&(likeness, _)| likeness > 0.7).min_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, each)| each)
}
