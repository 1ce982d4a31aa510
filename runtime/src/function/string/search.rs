//! Finding one string in another, and telling how alike two are.

use super::{check_size, count, find, parts, split_after};
use crate::{Arena, Error, Result, function::functions};

functions!(
    /// Whether the second string is in the first.
    #[sql("contains(STRING, STRING) -> BOOLEAN")]
    #[example("contains('Spark', 'par')", "true")]
    #[inline]
    pub fn contains(text: &str, part: &str) -> bool {
        text.contains(part)
    }

    /// Whether the first string starts with the second.
    #[sql("startswith(STRING, STRING) -> BOOLEAN")]
    #[example("startswith('Spark', 'Sp')", "true")]
    #[inline]
    pub fn startswith(text: &str, start: &str) -> bool {
        text.starts_with(start)
    }

    /// Whether the first string ends with the second.
    #[sql("endswith(STRING, STRING) -> BOOLEAN")]
    #[example("endswith('Spark', 'Sp')", "false")]
    #[inline]
    pub fn endswith(text: &str, end: &str) -> bool {
        text.ends_with(end)
    }

    #[sql("contains(STRICT BINARY, STRICT BINARY) -> BOOLEAN")]
    pub fn binary_contains(bytes: &[u8], part: &[u8]) -> bool {
        memchr::memmem::find(bytes, part).is_some()
    }

    #[sql("startswith(STRICT BINARY, STRICT BINARY) -> BOOLEAN")]
    pub fn binary_startswith(bytes: &[u8], start: &[u8]) -> bool {
        bytes.starts_with(start)
    }

    #[sql("endswith(STRICT BINARY, STRICT BINARY) -> BOOLEAN")]
    pub fn binary_endswith(bytes: &[u8], end: &[u8]) -> bool {
        bytes.ends_with(end)
    }

    /// The position of the second string in the first, or 0.
    #[sql("instr(STRING, STRING) -> INT")]
    #[example("instr('Zürich', 'ri')", "3")]
    pub fn instr(text: &str, part: &str) -> i32 {
        find(text, part).map_or(0, |at| count(&text[..at]) as i32 + 1)
    }

    /// The position of a later occurrence, from a start. A negative start counts from the end and searches backwards.
    #[sql("instr(STRING, STRING, INT, INT = 1) -> INT")]
    #[example("instr('banana', 'an', -1, 2)", "2")]
    pub fn instr_from(text: &str, part: &str, start: i32, occurrence: i32) -> Result<i32> {
        if occurrence < 1 {
            return Err(Error::new("INVALID_PARAMETER_VALUE.OCCURRENCE", "`instr` counts occurrences from 1"));
        }
        let (length, skipped) = (count(text) as i32, occurrence as usize - 1);
        let is_here = |(_, (at, _)): &(i32, (usize, char))| text[*at..].starts_with(part);
        let passed = (start.unsigned_abs() as usize).saturating_sub(1);
        let found = match start {
            0 => None,
            _ if part.is_empty() => return Ok(1),
            1.. => (1..).zip(text.char_indices()).skip(passed).filter(is_here).nth(skipped),
            _ => (1..=length).rev().zip(text.char_indices().rev()).skip(passed).filter(is_here).nth(skipped),
        };
        Ok(found.map_or(0, |(position, _)| position))
    }

    /// The position of the first string in the second, at or after a start, or 0.
    #[sql("locate(STRING, STRING, INT = 1) -> INT")]
    #[sql("position(STRING, STRING, INT = 1) -> INT")]
    #[example("locate('an', 'banana', 3)", "4")]
    pub fn locate(part: Option<&str>, text: Option<&str>, start: Option<i32>) -> Option<i32> {
        let Some(start) = start else { return Some(0) };
        let (part, text) = (part?, text?);
        Some(match start {
            ..1 => 0,
            _ if part.is_empty() => 1,
            _ => match instr(split_after(text, start as usize - 1).1, part) {
                0 => 0,
                position => position + start - 1,
            },
        })
    }

    /// The position of a string among those that commas part, or 0.
    #[sql("find_in_set(STRING, STRING) -> INT")]
    #[example("find_in_set('b', 'a,b,c')", "2")]
    pub fn find_in_set(wanted: &str, list: &str) -> i32 {
        parts(list, ",").position(|part| part == wanted).map_or(0, |at| at as i32 + 1)
    }

    /// The text with one string put for another throughout.
    #[sql("replace(STRING, STRING, STRING = '') -> STRING")]
    #[example("replace('a-b-c', '-', '+')", "a+b+c")]
    pub fn replace<'a>(text: &'a str, old: &str, new: &str, arena: &'a Arena) -> Result<&'a str> {
        let mut parts = parts(text, old);
        let Some(first) = parts.next().filter(|first| first.len() < text.len()) else { return Ok(text) };
        arena.try_text(|out| {
            out.push_str(first);
            parts.try_for_each(|part| check_size(out.len()).map(|()| out.extend([new, part])))
        })
    }

    /// How many characters must be added, dropped or changed to make one string the other.
    #[sql("levenshtein(STRING, STRING) -> INT")]
    #[example("levenshtein('kitten', 'sitting')", "3")]
    pub fn levenshtein(left: &str, right: &str) -> i32 {
        strsim::levenshtein(left, right) as i32
    }

    /// The same, or -1 if that is more than a limit.
    #[sql("levenshtein(STRING, STRING, INT) -> INT")]
    #[example("levenshtein('kitten', 'sitting', 2)", "-1")]
    pub fn levenshtein_within(left: &str, right: &str, limit: i32) -> i32 {
        Some(levenshtein(left, right)).filter(|&distance| distance <= limit).unwrap_or(-1)
    }

    /// How alike two strings are, from 0 to 1, with more weight on their starts.
    #[sql("jaro_winkler_similarity(STRING, STRING) -> DOUBLE")]
    #[example("round(jaro_winkler_similarity('MARTHA', 'MARHTA'), 3)", "0.961")]
    pub fn jaro_winkler_similarity(left: &str, right: &str) -> f64 {
        strsim::jaro_winkler(left, right)
    }

    /// The Soundex code of an English name.
    #[sql("soundex(STRICT STRING) -> STRING")]
    #[example("soundex('Miller')", "M460")]
    pub fn soundex<'a>(name: &'a str, arena: &'a Arena) -> &'a str {
        // A vowel is 0, and parts two like sounds. H and W are 7, and do not.
        const SOUNDS: &[u8; 26] = b"01230127022455012623017202";
        let sound = |byte: u8| SOUNDS.get(byte.to_ascii_uppercase().wrapping_sub(b'A') as usize).copied();
        let Some(mut last) = name.bytes().next().and_then(sound) else { return name };
        let sounds = name.bytes().skip(1).map(|byte| sound(byte).unwrap_or(b'0')).filter(|&sound| sound != b'7');
        let digits = sounds.filter(|&sound| std::mem::replace(&mut last, sound) != sound && sound != b'0');
        let code = [name.as_bytes()[0].to_ascii_uppercase()].into_iter().chain(digits).chain(*b"000");
        arena.text(|out| out.extend(code.take(4).map(char::from)))
    }

    /// Whether a string of digits has the right Luhn check digit, as a card's number does.
    #[sql("luhn_check(STRING) -> BOOLEAN")]
    #[example("luhn_check('79927398713')", "true")]
    pub fn luhn_check(number: &str) -> bool {
        let weighed = number.chars().rev().zip([1, 2].into_iter().cycle());
        let values = weighed.map(|(digit, weight)| digit.to_digit(10).map(|digit| u64::from(digit * weight)));
        let sum: Option<u64> = values.map(|value| value.map(|value| value / 10 + value % 10)).sum();
        !number.is_empty() && sum.is_some_and(|sum| sum % 10 == 0)
    }
);
