//! Escapes in JSON strings, both ways.

#[derive(Clone, Copy, Debug)]
pub(super) enum BadEscape {
    Unknown,
    NotHex,
    /// Half of a surrogate pair, six bytes long.
    LoneSurrogate,
}

/// The character for the escape that opens `text`, and the escape's length.
#[inline]
pub(super) fn decode(text: &[u8]) -> Result<(char, usize), BadEscape> {
    let character = match text.get(1) {
        Some(&same @ (b'"' | b'\\' | b'/')) => char::from(same),
        Some(b'b') => '\u{8}',
        Some(b'f') => '\u{c}',
        Some(b'n') => '\n',
        Some(b'r') => '\r',
        Some(b't') => '\t',
        Some(b'u') => return decode_unicode(text),
        _ => return Err(BadEscape::Unknown),
    };
    Ok((character, 2))
}

fn decode_unicode(text: &[u8]) -> Result<(char, usize), BadEscape> {
    let first = code_unit(text).ok_or(BadEscape::NotHex)?;
    if let Some(character) = char::from_u32(first.into()) {
        return Ok((character, 6));
    }
    let pair = code_unit(&text[6..]).and_then(|second| char::decode_utf16([first, second]).next()?.ok());
    pair.map(|character| (character, 12)).ok_or(BadEscape::LoneSurrogate)
}

fn code_unit(text: &[u8]) -> Option<u16> {
    let [b'\\', b'u', digits @ ..] = text.first_chunk::<6>()? else { return None };
    digits.iter().try_fold(0, |unit, &digit| Some(unit << 4 | char::from(digit).to_digit(16)? as u16))
}

/// Gives the text of a checked string to `emit`, piece by piece. `raw` is what stands between the quotes.
pub(super) fn unescape(mut raw: &str, mut emit: impl FnMut(&str)) {
    while let Some(backslash) = memchr::memchr(b'\\', raw.as_bytes()) {
        emit(&raw[..backslash]);
        raw = &raw[backslash..];
        while raw.starts_with('\\') {
            let (character, length) = decode(raw.as_bytes()).unwrap_or(('\\', 1));
            emit(character.encode_utf8(&mut [0; 4]));
            raw = &raw[length..];
        }
    }
    emit(raw);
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
