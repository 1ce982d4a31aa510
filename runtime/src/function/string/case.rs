//! Changing characters one by one.

use crate::{Arena, Error, Result, function::functions};

/// Appends `text` in lower case.
fn write_lower(out: &mut String, text: &str) {
    if text.contains('Σ') {
        // Its small form depends on the letters around it.
        out.push_str(&text.to_lowercase());
    } else {
        out.extend(text.chars().flat_map(char::to_lowercase));
    }
}

fn write_title(out: &mut String, word: &str) {
    let Some(first) = word.chars().next() else { return };
    let (start, small_length) = (out.len(), first.to_lowercase().map(char::len_utf8).sum::<usize>());
    write_lower(out, word);
    let mut capitals = first.to_uppercase();
    let capital = match first {
        'Ǆ'..='ǆ' => Some('ǅ'),
        'Ǉ'..='ǉ' => Some('ǈ'),
        'Ǌ'..='ǌ' => Some('ǋ'),
        'Ǳ'..='ǳ' => Some('ǲ'),
        _ => None,
    };
    let title = capitals.next().map(|upper| capital.unwrap_or(upper)).into_iter();
    out.drain(start..start + small_length);
    for char in title.chain(capitals.flat_map(char::to_lowercase)).rev() {
        out.insert(start, char);
    }
}

fn mask_character(replacement: Option<&str>) -> Result<Option<&str>> {
    match replacement {
        Some(text) if text.chars().count() != 1 => {
            Err(Error::new("DATATYPE_MISMATCH.INPUT_SIZE_NOT_ONE", "`mask` puts exactly one character for another"))
        }
        _ => Ok(replacement),
    }
}

functions!(
    /// The text in capitals.
    #[sql("upper(STRING) -> STRING")]
    #[sql("ucase(STRING) -> STRING")]
    #[example("upper('Maße')", "MASSE")]
    pub fn upper<'a>(text: &str, arena: &'a Arena) -> &'a str {
        if !text.is_ascii() {
            return arena.text(|out| out.extend(text.chars().flat_map(char::to_uppercase)));
        }
        let copy = arena.str_mut(text);
        copy.make_ascii_uppercase();
        copy
    }

    /// The text in small letters.
    #[sql("lower(STRING) -> STRING")]
    #[sql("lcase(STRING) -> STRING")]
    #[example("lower('ZÜRICH')", "zürich")]
    pub fn lower<'a>(text: &str, arena: &'a Arena) -> &'a str {
        if !text.is_ascii() {
            return arena.text(|out| write_lower(out, text));
        }
        let copy = arena.str_mut(text);
        copy.make_ascii_lowercase();
        copy
    }

    /// The text with a capital at its start and after each space, and small letters elsewhere.
    #[sql("initcap(STRING) -> STRING")]
    #[example("initcap('sPark sql')", "Spark Sql")]
    pub fn initcap<'a>(text: &str, arena: &'a Arena) -> &'a str {
        if !text.is_ascii() {
            return arena.text(|out| text.split_inclusive(' ').for_each(|word| write_title(out, word)));
        }
        let copy = arena.str_mut(text);
        copy.make_ascii_lowercase();
        for start in (0..text.len()).filter(|&at| at == 0 || text.as_bytes()[at - 1] == b' ') {
            copy[start..=start].make_ascii_uppercase();
        }
        copy
    }

    /// The text with each character of `from` changed to the one at its place in `to`, or dropped if there is none.
    #[sql("translate(STRING, STRING, STRING) -> STRING")]
    #[example("translate('1.234,5', ',.', '.')", "1234.5")]
    pub fn translate<'a>(text: &str, from: &str, to: &str, arena: &'a Arena) -> &'a str {
        let changed = |char| match from.chars().position(|each| each == char) {
            Some(at) => to.chars().nth(at).filter(|&to| to != '\0'),
            None => Some(char),
        };
        arena.text(|out| out.extend(text.chars().filter_map(changed)))
    }

    /// The text with its capitals, small letters, digits and other characters each hidden, or kept if given a null.
    #[sql(
        "mask(str: STRICT STRING, upperChar: CONST STRING = 'X', lowerChar: CONST STRING = 'x', \
           digitChar: CONST STRING = 'n', otherChar: CONST STRING = NULL) -> STRING"
    )]
    #[example("mask('Ab-12')", "Xx-nn")]
    pub fn mask<'a>(
        text: &str,
        upper: Option<&str>,
        lower: Option<&str>,
        digit: Option<&str>,
        other: Option<&str>,
        arena: &'a Arena,
    ) -> Result<&'a str> {
        let [upper, lower, digit, other] = [upper, lower, digit, other].map(mask_character);
        let (upper, lower, digit, other) = (upper?, lower?, digit?, other?);
        Ok(arena.text(|out| {
            for char in text.chars() {
                let hidden = match char {
                    _ if char.is_uppercase() => upper,
                    _ if char.is_lowercase() => lower,
                    _ if char.is_numeric() && !('²'..='¾').contains(&char) => digit,
                    _ => other,
                };
                out.push_str(hidden.unwrap_or(char.encode_utf8(&mut [0; 4])));
            }
        }))
    }

    /// The code of the first character, or 0.
    #[sql("ascii(STRING) -> INT")]
    #[example("ascii('A')", "65")]
    pub fn ascii(text: &str) -> i32 {
        text.chars().next().map_or(0, |first| first as i32)
    }

    /// The character with a code, modulo 256. It is empty for a negative code.
    #[sql("chr(BIGINT) -> STRING")]
    #[sql("char(BIGINT) -> STRING")]
    #[example("chr(65)", "A")]
    pub fn chr(code: i64, arena: &Arena) -> &str {
        arena.text(|out| out.extend((code >= 0).then_some(char::from(code as u8))))
    }
);
