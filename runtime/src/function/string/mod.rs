//! The functions on strings and binaries. Positions count characters from 1, and a result borrows its input if it can.

pub mod case;
pub mod cut;
pub mod encode;
pub mod like;
pub mod regex;
pub mod search;
pub mod url;
pub mod words;

use crate::{Error, Result};

/// The characters in `text`.
#[inline]
fn count(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.chars().count() }
}

/// `text`, parted after its first `count` characters or at its end.
#[inline]
fn split_after(text: &str, count: usize) -> (&str, &str) {
    let end = match text.as_bytes().get(..count) {
        None => text.len(),
        Some(start) if start.is_ascii() => count,
        Some(_) => text.char_indices().nth(count).map_or(text.len(), |(at, _)| at),
    };
    text.split_at(end)
}

/// Where `needle` first is, in bytes.
#[inline]
fn find(text: &str, needle: &str) -> Option<usize> {
    match needle.as_bytes() {
        &[byte] => memchr::memchr(byte, text.as_bytes()),
        needle => memchr::memmem::find(text.as_bytes(), needle),
    }
}

/// The parts of `text` between the `separator`s. An empty separator parts nothing.
#[inline]
fn parts<'a>(text: &'a str, separator: &str) -> impl Iterator<Item = &'a str> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let text = rest?;
        let end = find(text, separator).filter(|_| !separator.is_empty());
        rest = end.map(|end| &text[end + separator.len()..]);
        Some(end.map_or(text, |end| &text[..end]))
    })
}

/// Refuses a result that is longer than Spark can hold, before memory is asked for it.
fn check_size(bytes: usize) -> Result<()> {
    if i32::try_from(bytes).is_ok() {
        return Ok(());
    }
    Err(Error::new("COLLECTION_SIZE_LIMIT_EXCEEDED.FUNCTION", format!("a string of {bytes} bytes is too long")))
}
