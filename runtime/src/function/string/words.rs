//! Cutting English prose into sentences and words.

use crate::{Arena, List, Value, function::functions};

/// Whether `mark` stays inside a word, between two of its characters.
fn joins(before: char, mark: char, after: char) -> bool {
    match mark {
        '.' | '\'' | '"' => {
            before.is_alphabetic() && after.is_alphabetic() || before.is_numeric() && after.is_numeric()
        }
        '-' | '_' | '–' | '—' => before.is_alphabetic() && after.is_alphabetic(),
        ',' => before.is_numeric() && after.is_numeric(),
        _ => false,
    }
}

/// The word that `text` starts with, and the text after it.
fn first_word(text: &str) -> (&str, &str) {
    let (mut chars, mut before) = (text.char_indices().peekable(), ' ');
    while let Some((at, char)) = chars.next() {
        if !char.is_alphanumeric() && !chars.peek().is_some_and(|&(_, after)| joins(before, char, after)) {
            return text.split_at(at + usize::from(char == '%' && before.is_numeric()));
        }
        before = char;
    }
    (text, "")
}

/// Whether the text between two words ends a sentence. A full stop does unless a small letter or a digit follows.
fn ends_sentence(gap: &str, next: &str) -> bool {
    let goes_on = next.starts_with(|first: char| first.is_lowercase() || first.is_numeric());
    let stops = gap
        .split_once('.')
        .is_some_and(|(_, after)| after.contains("  ") || after.contains(char::is_whitespace) && !goes_on);
    stops || gap.contains(['!', '?', '。', '！', '？'])
}

functions!(
    /// The words of each sentence. A language and a country may be given, and change nothing.
    #[sql("sentences(STRING, STRING = '', STRING = '') -> ARRAY<ARRAY<STRING>>")]
    #[example("sentences('Hi there! Good morning.')", "[[Hi, there], [Good, morning]]")]
    pub fn sentences<'a>(text: &'a str, _language: Option<&str>, _country: Option<&str>, arena: &'a Arena) -> List<'a> {
        let (mut sentences, mut words, mut rest) = (arena.vec(2), arena.vec(8), text);
        while let Some(start) = rest.find(char::is_alphanumeric) {
            let (word, after) = first_word(&rest[start..]);
            if ends_sentence(&rest[..start], word) {
                sentences.push(Value::List(arena.list(&words)));
                words.clear();
            }
            words.push(Value::Str(word));
            rest = after;
        }
        sentences.extend((!text.is_empty()).then(|| Value::List(words.into_bump_slice())));
        sentences.into_bump_slice()
    }
);
