//! Measuring, cutting, padding and joining.

use std::ops::Range;

use super::{check_size, count, parts, split_after};
use crate::{
    Arena, Error, Result, Type, Typed, Value, cast,
    datetime::Zone,
    function::{Argument, array::separated, functions},
};

/// The part of `size` things that starts at `position`, which counts from 1 or back from -1.
#[inline]
fn window(position: i32, length: i32, size: impl FnOnce() -> usize) -> Range<usize> {
    let start = if position < 0 { size() as i64 + i64::from(position) } else { i64::from(position.max(1)) - 1 };
    let end = start + i64::from(length);
    start.max(0) as usize..end.max(start).max(0) as usize
}

fn padded<'a>(text: &'a str, length: i32, pad: &str, at_start: bool, arena: &'a Arena) -> Result<&'a str> {
    let length = length.max(0) as usize;
    let missing = length.saturating_sub(count(text));
    if missing == 0 || pad.is_empty() {
        return Ok(split_after(text, length).0);
    }
    let (times, last) = (missing / count(pad), split_after(pad, missing % count(pad)).0);
    check_size(text.len() + times * pad.len())?;
    let (before, after) = if at_start { ("", text) } else { (text, "") };
    Ok(arena.text(|out| out.extend([before].into_iter().chain(std::iter::repeat_n(pad, times)).chain([last, after]))))
}

fn padded_binary<'a>(bytes: &[u8], length: i32, pad: &[u8], at_start: bool, arena: &'a Arena) -> &'a [u8] {
    let length = length.max(0) as usize;
    let kept = &bytes[..length.min(bytes.len())];
    let (before, after) = if at_start { (&[][..], kept) } else { (kept, &[][..]) };
    arena.bytes(|out| out.extend(before.iter().chain(pad.iter().cycle().take(length - kept.len())).chain(after)))
}

fn strings_or_arrays(arguments: &[Argument]) -> Result<Type> {
    let joins = |ty: Type| !if let Type::Array(&element) = ty { element } else { ty }.is_nested();
    match arguments.iter().find(|argument| !joins(argument.ty)) {
        None => Ok(Type::String),
        Some(other) => Err(Error::new(
            "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE",
            format!("`concat_ws` joins strings and arrays of strings, but not {}", other.ty.sql()),
        )),
    }
}

fn chosen<T: Copy>(index: i32, first: Option<T>, others: &[Option<T>]) -> Result<Option<T>> {
    [&first].into_iter().chain(others).nth((index as usize).wrapping_sub(1)).copied().ok_or_else(|| {
        Error::new("INVALID_ARRAY_INDEX", format!("`elt` has no choice {index} among its {}", others.len() + 1))
    })
}

functions!(
    /// The number of characters.
    #[sql("length(STRING) -> INT")]
    #[sql("len(STRING) -> INT")]
    #[sql("char_length(STRING) -> INT")]
    #[sql("character_length(STRING) -> INT")]
    #[example("length('Zürich')", "6")]
    #[inline]
    pub fn length(text: &str) -> i32 {
        count(text) as i32
    }

    /// The number of bytes.
    #[sql("octet_length(STRING) -> INT")]
    #[example("octet_length('Zürich')", "7")]
    #[inline]
    pub fn octet_length(text: &str) -> i32 {
        text.len() as i32
    }

    /// The number of bytes in a binary.
    #[sql("length(STRICT BINARY) -> INT")]
    #[sql("len(STRICT BINARY) -> INT")]
    #[sql("char_length(STRICT BINARY) -> INT")]
    #[sql("character_length(STRICT BINARY) -> INT")]
    #[sql("octet_length(STRICT BINARY) -> INT")]
    #[example("length(x'00ff')", "2")]
    pub fn binary_length(bytes: &[u8]) -> i32 {
        bytes.len() as i32
    }

    /// The number of bits.
    #[sql("bit_length(STRING) -> INT")]
    #[example("bit_length('ü')", "16")]
    pub fn bit_length(text: &str) -> i32 {
        binary_bit_length(text.as_bytes())
    }

    #[sql("bit_length(STRICT BINARY) -> INT")]
    pub fn binary_bit_length(bytes: &[u8]) -> i32 {
        (bytes.len() * 8) as i32
    }

    /// Up to `length` characters, from a position that counts from 1, or back from -1.
    #[sql("substring(STRING, INT, INT = 2147483647) -> STRING")]
    #[sql("substr(STRING, INT, INT = 2147483647) -> STRING")]
    #[example("substring('Zürich', 2, 3)", "üri")]
    #[example("substring('Zürich' FROM -2)", "ch")]
    #[inline]
    pub fn substring(text: &str, position: i32, length: i32) -> &str {
        let window = window(position, length, || count(text));
        split_after(split_after(text, window.start).1, window.len()).0
    }

    /// Up to `length` bytes, from a position that counts from 1, or back from -1.
    #[sql("substring(STRICT BINARY, INT, INT = 2147483647) -> BINARY")]
    #[sql("substr(STRICT BINARY, INT, INT = 2147483647) -> BINARY")]
    #[example("hex(substring(x'0a0b0c', 2))", "0B0C")]
    pub fn binary_substring(bytes: &[u8], position: i32, length: i32) -> &[u8] {
        let window = window(position, length, || bytes.len());
        bytes.get(window.start..window.end.min(bytes.len())).unwrap_or_default()
    }

    /// The first `length` characters.
    #[sql("left(STRING, INT) -> STRING")]
    #[example("left('Zürich', 2)", "Zü")]
    #[inline]
    pub fn left(text: &str, length: i32) -> &str {
        substring(text, 1, length)
    }

    #[sql("left(STRICT BINARY, INT) -> BINARY")]
    pub fn binary_left(bytes: &[u8], length: i32) -> &[u8] {
        binary_substring(bytes, 1, length)
    }

    /// The last `length` characters.
    #[sql("right(STRING, INT) -> STRING")]
    #[example("right('Zürich', 2)", "ch")]
    pub fn right(text: &str, length: i32) -> &str {
        substring(text, -length.max(0), length)
    }

    /// The text before the `count`th separator, or after it if `count` is negative and so counts from the end.
    #[sql("substring_index(STRING, STRING, INT) -> STRING")]
    #[example("substring_index('www.apache.org', '.', 2)", "www.apache")]
    pub fn substring_index<'a>(text: &'a str, separator: &str, count: i32) -> &'a str {
        if separator.is_empty() || count == 0 {
            return "";
        }
        // Separators may overlap.
        let (bytes, skipped) = (text.as_bytes(), count.unsigned_abs() as usize - 1);
        let mut starts = memchr::memchr_iter(separator.as_bytes()[0], bytes)
            .filter(|&at| bytes[at..].starts_with(separator.as_bytes()));
        if count > 0 {
            starts.nth(skipped).map_or(text, |at| &text[..at])
        } else {
            starts.nth_back(skipped).map_or(text, |at| &text[at + separator.len()..])
        }
    }

    /// One of the parts between separators, counted from 1 or back from -1. It is empty if there are too few.
    #[sql("split_part(STRING, STRING, INT) -> STRING")]
    #[example("split_part('a.b.c', '.', -1)", "c")]
    pub fn split_part<'a>(text: &'a str, separator: &str, number: i32) -> Result<&'a str> {
        let index = match number {
            0 => return Err(Error::new("INVALID_INDEX_OF_ZERO", "`split_part` counts from 1, so it has no part 0")),
            1.. => Some(number as usize - 1),
            _ => parts(text, separator).count().checked_sub(number.unsigned_abs() as usize),
        };
        Ok(index.and_then(|index| parts(text, separator).nth(index)).unwrap_or_default())
    }

    /// The text without the spaces around it.
    #[sql("trim(STRING) -> STRING")]
    #[sql("btrim(STRING) -> STRING")]
    #[example("trim('  a b ')", "a b")]
    #[inline]
    pub fn trim(text: &str) -> &str {
        rtrim(ltrim(text))
    }

    /// The text without the spaces at its start.
    #[sql("ltrim(STRING) -> STRING")]
    #[example("ltrim('  a')", "a")]
    #[inline]
    pub fn ltrim(text: &str) -> &str {
        &text[text.bytes().take_while(|&byte| byte == b' ').count()..]
    }

    /// The text without the spaces at its end.
    #[sql("rtrim(STRING) -> STRING")]
    #[example("rtrim('a  ')", "a")]
    #[inline]
    pub fn rtrim(text: &str) -> &str {
        &text[..text.bytes().rposition(|byte| byte != b' ').map_or(0, |last| last + 1)]
    }

    /// The second string, without any of the first one's characters around it.
    #[sql("trim(STRING, STRING) -> STRING")]
    #[example("trim(BOTH 'xy' FROM 'xyaxy')", "a")]
    pub fn trim_characters<'a>(characters: &str, text: &'a str) -> &'a str {
        text.trim_matches(|char| characters.contains(char))
    }

    /// The first string, without any of the second one's characters around it.
    #[sql("btrim(STRING, STRING) -> STRING")]
    #[example("btrim('xyaxy', 'xy')", "a")]
    pub fn btrim<'a>(text: &'a str, characters: &str) -> &'a str {
        trim_characters(characters, text)
    }

    /// The second string, without any of the first one's characters at its start.
    #[sql("ltrim(STRING, STRING) -> STRING")]
    #[example("trim(LEADING '0' FROM '0070')", "70")]
    pub fn ltrim_characters<'a>(characters: &str, text: &'a str) -> &'a str {
        text.trim_start_matches(|char| characters.contains(char))
    }

    /// The second string, without any of the first one's characters at its end.
    #[sql("rtrim(STRING, STRING) -> STRING")]
    #[example("trim(TRAILING '0' FROM '0070')", "007")]
    pub fn rtrim_characters<'a>(characters: &str, text: &'a str) -> &'a str {
        text.trim_end_matches(|char| characters.contains(char))
    }

    /// The text, padded at its start or cut to a length.
    #[sql("lpad(STRING, INT, STRING = ' ') -> STRING")]
    #[example("lpad('7', 3, '0')", "007")]
    pub fn lpad<'a>(text: &'a str, length: i32, pad: &str, arena: &'a Arena) -> Result<&'a str> {
        padded(text, length, pad, true, arena)
    }

    /// The text, padded at its end or cut to a length.
    #[sql("rpad(STRING, INT, STRING = ' ') -> STRING")]
    #[example("rpad('a', 4, '.-')", "a.-.")]
    pub fn rpad<'a>(text: &'a str, length: i32, pad: &str, arena: &'a Arena) -> Result<&'a str> {
        padded(text, length, pad, false, arena)
    }

    #[sql("lpad(STRICT BINARY, INT, STRICT BINARY = X'00') -> BINARY")]
    pub fn binary_lpad<'a>(bytes: &[u8], length: i32, pad: &[u8], arena: &'a Arena) -> &'a [u8] {
        padded_binary(bytes, length, pad, true, arena)
    }

    #[sql("rpad(STRICT BINARY, INT, STRICT BINARY = X'00') -> BINARY")]
    pub fn binary_rpad<'a>(bytes: &[u8], length: i32, pad: &[u8], arena: &'a Arena) -> &'a [u8] {
        padded_binary(bytes, length, pad, false, arena)
    }

    /// The text, a number of times over.
    #[sql("repeat(STRING, INT) -> STRING")]
    #[example("repeat('ab', 3)", "ababab")]
    pub fn repeat<'a>(text: &str, times: i32, arena: &'a Arena) -> Result<&'a str> {
        let times = if text.is_empty() { 0 } else { times.max(0) as usize };
        check_size(text.len() * times)?;
        Ok(arena.text(|out| out.extend(std::iter::repeat_n(text, times))))
    }

    /// A number of spaces.
    #[sql("space(INT) -> STRING")]
    #[example("concat('a', space(2), 'b')", "a  b")]
    pub fn space(times: i32, arena: &Arena) -> Result<&str> {
        repeat(" ", times, arena)
    }

    /// The characters, last first.
    #[sql("reverse(STRING) -> STRING")]
    #[example("reverse('Zür')", "rüZ")]
    pub fn reverse<'a>(text: &str, arena: &'a Arena) -> &'a str {
        arena.text(|out| out.extend(text.chars().rev()))
    }

    #[sql("reverse(STRICT BINARY) -> BINARY")]
    pub fn binary_reverse<'a>(bytes: &[u8], arena: &'a Arena) -> &'a [u8] {
        arena.collect(bytes.iter().rev().copied())
    }

    /// The text with `length` characters from a position replaced: by default, as many as the replacement has.
    #[sql("overlay(STRING, STRING, INT, INT = -1) -> STRING")]
    #[example("overlay('Spark SQL' PLACING '_' FROM 6)", "Spark_SQL")]
    pub fn overlay<'a>(text: &str, replacement: &str, position: i32, length: i32, arena: &'a Arena) -> &'a str {
        let end = position.wrapping_add(if length < 0 { count(replacement) as i32 } else { length });
        arena
            .text(|out| out.extend([left(text, position.wrapping_sub(1)), replacement, substring(text, end, i32::MAX)]))
    }

    #[sql("overlay(STRICT BINARY, STRICT BINARY, INT, INT = -1) -> BINARY")]
    pub fn binary_overlay<'a>(bytes: &[u8], with: &[u8], position: i32, length: i32, arena: &'a Arena) -> &'a [u8] {
        let end = position.wrapping_add(if length < 0 { with.len() as i32 } else { length });
        let parts = [binary_left(bytes, position.wrapping_sub(1)), with, binary_substring(bytes, end, i32::MAX)];
        arena.collect(parts.into_iter().flatten().copied())
    }

    /// The strings that are not null, and those in arrays, with a separator between them.
    #[sql("concat_ws(STRING, STRING...) -> STRING")]
    #[example("concat_ws('-', 'a', NULL, 1)", "a-1")]
    #[example("concat_ws('-', array('a', 'b'), 'c')", "a-b-c")]
    #[inline]
    pub fn concat_ws<'a>(separator: &str, parts: &[Option<&str>], arena: &'a Arena) -> &'a str {
        separated(parts.iter().flatten().copied(), separator, arena)
    }

    #[sql("concat_ws(STRING, ANY...) -> STRING")]
    #[typed(strings_or_arrays)]
    pub fn concat_ws_mixed<'a>(separator: &str, parts: &[Typed<'a>], zone: &Zone, arena: &'a Arena) -> &'a str {
        let texts = parts.iter().flat_map(|part| {
            let (values, ty) = match (part.value, part.ty) {
                (Value::List(values), Type::Array(&element)) => (values, element),
                _ => (std::slice::from_ref(&part.value), part.ty),
            };
            values.iter().filter(|value| !value.is_null()).map(move |&value| cast::to_text(value, ty, zone, arena))
        });
        separated(texts, separator, arena)
    }

    /// The choice at a position, from 1.
    #[sql("elt(INT, STRING, STRING...) -> STRING")]
    #[example("elt(2, 'a', 'b')", "b")]
    pub fn elt<'a>(index: i32, first: Option<&'a str>, others: &[Option<&'a str>]) -> Result<Option<&'a str>> {
        chosen(index, first, others)
    }

    #[sql("elt(INT, STRICT BINARY, STRICT BINARY...) -> BINARY")]
    pub fn binary_elt<'a>(
        index: i32,
        first: Option<&'a [u8]>,
        others: &[Option<&'a [u8]>],
    ) -> Result<Option<&'a [u8]>> {
        chosen(index, first, others)
    }

    /// The text in single quotes, with a backslash before each one inside.
    #[sql("quote(STRING) -> STRING")]
    #[example("quote(\"it's\")", "'it\\'s'")]
    pub fn quote<'a>(text: &'a str, arena: &'a Arena) -> Result<&'a str> {
        let inner = super::search::replace(text, "'", "\\'", arena)?;
        Ok(arena.text(|out| out.extend(["'", inner, "'"])))
    }
);
