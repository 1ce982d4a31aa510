//! Escapes in JSON strings, both ways.

use std::hint::select_unpredictable;

use fearless_simd::{prelude::*, u8x64};
use fearless_simd_macros::simd;

use crate::{
    Arena,
    simd::{self, bits, dispatch},
};

#[derive(Clone, Copy, Debug)]
pub(super) enum BadEscape {
    Unknown,
    NotHex,
    /// Half of a surrogate pair, six bytes long.
    LoneSurrogate,
}

/// For each letter that makes an escape of two bytes, what it stands for. Any other has all bits set.
static LETTERS: [i8; 256] = table(b"\"\\/bfnrt", b"\"\\/\x08\x0c\n\r\t");
/// The same for hexadecimal digits.
static DIGITS: [i8; 256] =
    table(b"0123456789abcdefABCDEF", &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 10, 11, 12, 13, 14, 15]);

const fn table<const N: usize>(bytes: &[u8; N], values: &[u8; N]) -> [i8; 256] {
    let (mut table, mut at) = ([-1; 256], 0);
    while at < N {
        table[bytes[at] as usize] = values[at] as i8;
        at += 1;
    }
    table
}

/// As [`decode`], with no branch on the kind of escape. It declines surrogates, and the last few bytes of a text.
#[inline(always)]
pub(super) fn decode_simple(text: &[u8]) -> Option<(char, usize)> {
    let &[_, letter, ref digits @ ..] = text.first_chunk::<6>()?;
    let (code, length) =
        select_unpredictable(letter == b'u', (hex(digits), 6), (LETTERS[usize::from(letter)].into(), 2));
    Some((char::from_u32(code.cast_unsigned())?, length))
}

/// Negative unless all are digits.
#[inline(always)]
fn hex(digits: &[u8; 4]) -> i32 {
    digits.iter().fold(0, |unit, &digit| unit << 4 | i32::from(DIGITS[usize::from(digit)]))
}

/// The character for the escape that opens `text`, and the escape's length.
pub(super) fn decode(text: &[u8]) -> Result<(char, usize), BadEscape> {
    if let Some(&letter) = text.get(1).filter(|&&letter| letter != b'u') {
        return u8::try_from(LETTERS[usize::from(letter)]).map(|byte| (byte.into(), 2)).or(Err(BadEscape::Unknown));
    }
    let first = code_unit(text).ok_or(if text.len() < 2 { BadEscape::Unknown } else { BadEscape::NotHex })?;
    if let Some(character) = char::from_u32(first.into()) {
        return Ok((character, 6));
    }
    let second = code_unit(&text[6..]).filter(|second| first < 0xdc00 && (0xdc00..0xe000).contains(second));
    let code = second.map(|second| 0x1_0000 + (u32::from(first & 0x3ff) << 10 | u32::from(second & 0x3ff)));
    code.and_then(char::from_u32).map(|character| (character, 12)).ok_or(BadEscape::LoneSurrogate)
}

fn code_unit(text: &[u8]) -> Option<u16> {
    let [b'\\', b'u', digits @ ..] = text.first_chunk::<6>()? else { return None };
    hex(digits).try_into().ok()
}

/// How many bytes [`unescape`] looks at and copies at once.
const STEP: usize = 64;
/// How far past a string it reads and writes.
const SLACK: usize = STEP + 4;

/// The text of a checked string, which is the first `length` bytes of `rest` with their escapes.
pub(super) fn unescape<'a>(rest: &[u8], length: usize, arena: &'a Arena) -> &'a str {
    let out = arena.filled(length + SLACK, 0);
    let rest = rest.get(..out.len()).unwrap_or_else(|| {
        out[..length].copy_from_slice(&rest[..length]);
        arena.slice(out)
    });
    let written = dispatch!(simd::level(), simd => copy_unescaped(simd, rest, length, out));
    simdutf8::basic::from_utf8(&out[..written]).unwrap_or_default()
}

/// Finds a block's escapes all at once, so that decoding one need not wait for the one before.
#[simd]
fn copy_unescaped<S: Simd>(simd: S, text: &[u8], length: usize, out: &mut [u8]) -> usize {
    let (mut at, mut written) = (0, 0);
    for block in (0..length).step_by(STEP) {
        let end = length.min(block + STEP);
        let backslashes = u8x64::from_slice(simd, &text[block..][..STEP]).simd_eq(b'\\').to_bitmask();
        for escape in bits(backslashes & u64::MAX >> (block + STEP - end)).map(|bit| block + bit) {
            let Some(plain) = escape.checked_sub(at) else { continue };
            let room = &mut out[written..][..SLACK];
            room[..STEP].copy_from_slice(&text[at..][..STEP]);
            let rest = &text[escape..];
            let (character, taken) = decode_simple(rest).or_else(|| decode(rest).ok()).unwrap_or(('\\', 1));
            room[plain % STEP..][..4].copy_from_slice(&utf8(character));
            (at, written) = (escape + taken, written + plain + utf8_length(character));
        }
        out[written..][..STEP].copy_from_slice(&text[at..][..STEP]);
        (at, written) = (at.max(end), written + end.saturating_sub(at));
    }
    written
}

/// As `char::encode_utf8`, whose branches a mix of scripts would mislead.
#[inline(always)]
fn utf8(character: char) -> [u8; 4] {
    let code = u32::from(character);
    let sixes = code >> 18 | (code >> 12 & 63) << 8 | (code >> 6 & 63) << 16 | (code & 63) << 24;
    let length = utf8_length(character);
    // The first byte starts with as many ones as there are bytes.
    let encoded = (sixes | 0x8080_8080) >> (32 - 8 * length) | 0xf00 >> length & 0xf0;
    select_unpredictable(length == 1, code, encoded).to_le_bytes()
}

#[inline(always)]
fn utf8_length(character: char) -> usize {
    [0x7f, 0x7ff, 0xffff].iter().fold(1, |length, &last| length + usize::from(u32::from(character) > last))
}

/// Whether a checked string's text is `name`. `raw` is what stands between its quotes.
pub(super) fn spells(mut raw: &[u8], name: &str) -> bool {
    let mut take = |wanted: char| {
        let length = match raw.first() {
            Some(b'\\') => decode(raw).ok().filter(|&(found, _)| found == wanted)?.1,
            _ => raw.starts_with(wanted.encode_utf8(&mut [0; 4]).as_bytes()).then(|| wanted.len_utf8())?,
        };
        raw = &raw[length..];
        Some(())
    };
    name.chars().all(|wanted| take(wanted).is_some()) && raw.is_empty()
}

/// Appends `text` as a JSON string, escaping only what must be, as Spark does.
pub fn write_string(out: &mut String, mut text: &str) {
    out.reserve(text.len() + 2);
    out.push('"');
    while let Some(at) = first_to_escape(text.as_bytes()) {
        out.push_str(&text[..at]);
        out.extend(escape_for(text.as_bytes()[at]).map(char::from));
        text = &text[at + 1..];
    }
    out.push_str(text);
    out.push('"');
}

#[inline]
fn must_escape(byte: u8) -> bool {
    (byte < 0x20) | (byte == b'"') | (byte == b'\\')
}

#[inline]
fn first_to_escape(text: &[u8]) -> Option<usize> {
    // With no early exit, a chunk takes a few vector instructions on any target.
    let is_plain = |chunk: &[u8; 16]| !chunk.iter().fold(false, |found, &byte| found | must_escape(byte));
    // Its two ends overlap, and hold all of a short text.
    let short = match (
        text.first_chunk::<8>().zip(text.last_chunk::<8>()),
        text.first_chunk::<4>().zip(text.last_chunk::<4>()),
    ) {
        _ if text.len() >= 16 => None,
        (Some((first, last)), _) => [*first, *last].as_flattened().first_chunk().copied(),
        (_, Some((first, last))) => [*first, *last, *first, *last].as_flattened().first_chunk().copied(),
        _ => None,
    };
    if short.as_ref().is_some_and(is_plain) {
        return None;
    }
    let (chunks, _) = text.as_chunks();
    let plain = chunks.iter().take_while(|chunk| is_plain(chunk)).count();
    if plain == chunks.len() && text.last_chunk().is_some_and(is_plain) {
        return None;
    }
    text[plain * 16..].iter().position(|&byte| must_escape(byte)).map(|at| plain * 16 + at)
}

/// The escape for a quote, a backslash or a control character.
pub(super) fn escape_for(byte: u8) -> impl Iterator<Item = u8> {
    let (letter, length) = match byte {
        b'"' | b'\\' => (byte, 2),
        0x08 => (b'b', 2),
        0x0c => (b'f', 2),
        b'\n' => (b'n', 2),
        b'\r' => (b'r', 2),
        b'\t' => (b't', 2),
        _ => (b'u', 6),
    };
    let hex = |digit: u8| b"0123456789ABCDEF"[usize::from(digit)];
    [b'\\', letter, b'0', b'0', hex(byte >> 4), hex(byte & 15)].into_iter().take(length)
}
