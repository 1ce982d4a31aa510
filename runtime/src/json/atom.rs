//! The spelling of JSON's numbers and words, a byte at a time.

/// Whether `text` is a number, `true`, `false` or `null`, and then only space.
pub(super) fn is_valid(text: &[u8]) -> bool {
    let atom = &text[..text.iter().rposition(|&byte| !is_space(byte)).map_or(0, |last| last + 1)];
    matches!(atom, b"true" | b"false" | b"null") || is_number(atom)
}

pub(super) fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n')
}

pub(super) fn is_number(text: &[u8]) -> bool {
    after_number(text).is_some_and(<[u8]>::is_empty)
}

fn after_number(text: &[u8]) -> Option<&[u8]> {
    let mut rest = match text.strip_prefix(b"-").unwrap_or(text) {
        [b'0', rest @ ..] => rest,
        digits => after_digits(digits)?,
    };
    if let [b'.', fraction @ ..] = rest {
        rest = after_digits(fraction)?;
    }
    match rest {
        [b'e' | b'E', b'+' | b'-', exponent @ ..] | [b'e' | b'E', exponent @ ..] => after_digits(exponent),
        _ => Some(rest),
    }
}

/// What follows one digit or more.
fn after_digits(text: &[u8]) -> Option<&[u8]> {
    let count = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    (count > 0).then(|| &text[count..])
}
