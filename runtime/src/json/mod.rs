//! JSON's syntax: checking it, finding values in it, and writing it.
//!
//! Vector kernels ([`Index`]) check all of a text and note where its tokens are, by a short cut if its shapes repeat.
//! What they decline goes to a plain parser ([`parse`]). Both give a [`Node`], so whatever reads JSON is written
//! once. Nothing here knows about files, schemas or parse modes.

mod atom;
mod classes;
mod escape;
mod grammar;
mod index;
mod nesting;
mod node;
mod number;
mod places;
mod plain;
mod select;
mod skeleton;
mod template;
#[cfg(test)]
pub(crate) mod tests;
mod tokens;
mod write;

use std::cell::RefCell;

pub use escape::write_string;
pub use index::{Index, Indexed, Line, Lines};
use node::Tape;
pub use node::{Elements, Gathered, Key, Kind, Members, Node, pack};
use plain::Normalised;
pub use plain::{Cause, Dialect, Fault, blank_length};
pub use select::{Selector, repeated_key, to_exact_text, to_text, values_named, write_compact};
pub use template::Template;
pub use write::Style;
pub(crate) use write::{in_quotes, write_plain};

use crate::Arena;

/// How deep objects and arrays may nest.
pub const MAX_DEPTH: usize = 1000;
/// The most bytes that can be indexed at once.
pub const MAX_LENGTH: usize = 1 << 30;

thread_local! {
    static INDEX: RefCell<Index> = RefCell::default();
    static NORMALISED: RefCell<Normalised> = RefCell::default();
}

/// The one value that `text` is.
pub fn parse<'a>(text: &'a str, dialect: Dialect, arena: &'a Arena) -> Result<Node<'a>, Fault> {
    if let Some(value) = parse_strict(text, arena) {
        return Ok(value);
    }
    let (value, end) = parse_prefix(text.as_bytes(), dialect, arena)?;
    let offset = end + blank_length(&text.as_bytes()[end..], dialect);
    if offset == text.len() { Ok(value) } else { Err(Fault { cause: Cause::TrailingText, offset }) }
}

/// The value that opens `text`, as Spark's functions read one: they never look past it, but a number needs a space.
pub fn parse_leading<'a>(text: &'a str, dialect: Dialect, arena: &'a Arena) -> Result<Node<'a>, Fault> {
    if let Some(value) = parse_strict(text, arena) {
        return Ok(value);
    }
    let (value, end) = parse_prefix(text.as_bytes(), dialect, arena)?;
    if value.kind() == Kind::Number && text.as_bytes().get(end).is_some_and(|&next| !atom::is_space(next)) {
        return Err(Fault { cause: Cause::BadNumber, offset: end });
    }
    Ok(value)
}

/// The value that opens `text`, by the plain parser, and the offset just after it. The time depends only on that value.
pub fn parse_prefix<'a>(text: &[u8], dialect: Dialect, arena: &'a Arena) -> Result<(Node<'a>, usize), Fault> {
    NORMALISED.with_borrow_mut(|normalised| {
        let end = plain::parse(text, dialect, normalised)?;
        let Ok(copy) = simdutf8::basic::from_utf8(&normalised.text) else {
            let offset = str::from_utf8(&text[..end]).map_or_else(|error| error.valid_up_to(), |_| 0);
            return Err(Fault { cause: Cause::NotUtf8, offset });
        };
        Ok((Tape::new(copy, &normalised.tokens).keep(arena.str(copy), arena), end))
    })
}

/// The offset just after the value that opens `text`, whether or not its strings are UTF-8.
pub fn value_end(text: &[u8], dialect: Dialect) -> Result<usize, Fault> {
    NORMALISED.with_borrow_mut(|normalised| plain::skip(text, dialect, normalised))
}

fn parse_strict<'a>(text: &'a str, arena: &'a Arena) -> Option<Node<'a>> {
    if text.len() > MAX_LENGTH {
        return None;
    }
    INDEX.with_borrow_mut(|index| {
        let indexed = index.document(text);
        indexed.root().map(|_| indexed.tape.keep(text, arena))
    })
}
