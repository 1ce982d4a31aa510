//! Places in SQL text, and the errors that point at them.

use std::{
    fs,
    hash::{Hash, Hasher},
    io,
    path::Path,
};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use sparkql_runtime::{Error, error::Printable, store::masked};

pub type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// A range of bytes in the script. All spans are equal, so that trees compare by what they say, not by where.
#[derive(Clone, Copy, Debug, Default, Eq)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Span {
        Span { start, end }
    }

    /// The span that covers both.
    #[must_use]
    pub fn to(self, other: Span) -> Span {
        Span::new(self.start.min(other.start), self.end.max(other.end))
    }
}

impl PartialEq for Span {
    fn eq(&self, _: &Span) -> bool {
        true
    }
}

impl Hash for Span {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

/// A script, and the name that messages call it by.
#[derive(Clone, Debug)]
pub struct Source {
    pub name: String,
    pub text: String,
}

impl Source {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Source {
        Source { name: name.into(), text: text.into() }
    }

    /// The script in a file, without the byte-order mark that some editors add.
    pub fn read(file: &Path) -> io::Result<Source> {
        Ok(Source::new(file.display().to_string(), fs::read_to_string(file)?.trim_start_matches('\u{feff}')))
    }

    /// The lines of `span` with a mark under it, below their file and position.
    pub fn excerpt(&self, span: Span) -> String {
        let text = masked(&self.text);
        let range = text.floor_char_boundary(span.start)..text.floor_char_boundary(span.end);
        let snippet = Snippet::source(&*text)
            .path(Printable(&self.name).to_string())
            .annotation(AnnotationKind::Primary.span(range));
        Renderer::plain().render(&[Group::with_level(Level::ERROR).element(snippet)]).trim_end().to_owned()
    }
}

/// A mistake in a script.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub error: Error,
    pub span: Span,
}

impl Diagnostic {
    /// `condition` is Spark's name for the mistake: `UNRESOLVED_COLUMN.WITH_SUGGESTION`.
    pub fn new(condition: &'static str, message: impl Into<String>, span: Span) -> Diagnostic {
        Diagnostic { error: Error::new(condition, message), span }
    }

    /// The refusal of something that sparkql does not do, by name.
    pub fn unsupported(what: impl std::fmt::Display, span: Span) -> Diagnostic {
        Diagnostic { error: Error::unsupported(what), span }
    }

    /// Places an error of the runtime: `.map_err(Diagnostic::at(span))`.
    pub fn at(span: Span) -> impl FnOnce(Error) -> Diagnostic {
        move |error| Diagnostic { error, span }
    }

    #[must_use]
    pub fn with_note(self, note: impl Into<String>) -> Diagnostic {
        Diagnostic { error: self.error.with_note(note), ..self }
    }

    #[must_use]
    pub fn with_help(self, help: impl Into<String>) -> Diagnostic {
        Diagnostic { error: self.error.with_help(help), ..self }
    }

    /// The message as the user sees it, after `error: `.
    pub fn render(&self, source: &Source) -> String {
        masked(&self.error.render(Some(&source.excerpt(self.span)))).into_owned()
    }
}
