//! The functions that take a regular expression.

use super::{check_size, count, split_after};
use crate::{
    Arena, Error, List, Map, Result, Type, Value,
    error::quoted,
    function::{Prepare, functions},
    regex::{Found, Regex},
};

/// Java's replacement text: `$1` and `${name}` are groups, and a backslash makes the next character plain.
pub struct Replacement {
    source: String,
    /// `None` if it is not valid, which only matters once there is a match.
    parts: Option<Vec<Part>>,
    last_group: usize,
}

enum Part {
    Text(String),
    /// The digits after a `$`. As many count as still name a group, and the others are text.
    Numbered(String),
    Named(String),
}

impl Prepare for Replacement {
    fn prepare(source: &str) -> Result<Replacement> {
        let parts = replacement_parts(source);
        let groups = parts.iter().flatten().map(|part| match part {
            Part::Text(_) => 0,
            Part::Numbered(digits) => digits.parse().unwrap_or(usize::MAX),
            Part::Named(_) => usize::MAX,
        });
        Ok(Replacement { source: source.to_owned(), last_group: groups.max().unwrap_or(0), parts })
    }
}

fn replacement_parts(mut rest: &str) -> Option<Vec<Part>> {
    let mut parts = Vec::new();
    while !rest.is_empty() {
        let (part, (text, after)): (fn(String) -> Part, _) = if let Some(named) = rest.strip_prefix("${") {
            (Part::Named, named.split_once('}')?)
        } else if let Some(numbered) = rest.strip_prefix('$') {
            (Part::Numbered, numbered.split_at(numbered.bytes().take_while(u8::is_ascii_digit).count()))
        } else if let Some(escaped) = rest.strip_prefix('\\') {
            (Part::Text, split_after(escaped, 1))
        } else {
            (Part::Text, rest.split_at(rest.find(['$', '\\']).unwrap_or(rest.len())))
        };
        parts.push(part((!text.is_empty()).then(|| text.to_owned())?));
        rest = after;
    }
    Some(parts)
}

impl Replacement {
    fn write(&self, out: &mut String, found: &Found, regex: &Regex) -> Option<()> {
        for part in self.parts.as_ref()? {
            match part {
                Part::Text(text) => out.push_str(text),
                Part::Named(name) => out.push_str(found.group(regex.group_named(name)?)),
                Part::Numbered(digits) => {
                    let group = |length| digits[..length].parse().ok().filter(|&group| group <= regex.groups());
                    let (length, group) =
                        (1..=digits.len()).map_while(|length| Some((length, group(length)?))).last()?;
                    out.extend([found.group(group), &digits[length..]]);
                }
            }
        }
        Some(())
    }

    #[cold]
    fn invalid(&self, regex: &Regex) -> Error {
        let message = format!("{} cannot replace a match of {}", quoted(&self.source), quoted(regex.source()));
        Error::new("INVALID_REGEXP_REPLACE", message).with_help(r"$1 is the first group, and \$ is a dollar sign")
    }
}

/// Shows `visit` one group of each match. A group that the pattern lacks is an error only if there is a match.
fn each_group<'a>(text: &'a str, regex: &Regex, group: i32, mut visit: impl FnMut(&'a str) -> bool) -> Result<()> {
    regex.each_match(text, group as usize, |found| {
        if group as usize > regex.groups() {
            let message = format!("the pattern {} has no group {group}", quoted(regex.source()));
            let error = Error::new("INVALID_PARAMETER_VALUE.REGEX_GROUP_INDEX", message);
            return Err(error.with_help("group 0 is the whole match"));
        }
        Ok(visit(found.group(group as usize)))
    })
}

fn first_match(text: &str, regex: &Regex) -> Result<Option<std::ops::Range<usize>>> {
    let mut first = None;
    regex.each_match(text, 0, |found| Ok(first.replace(found.range()).is_some()))?;
    Ok(first)
}

functions!(
    /// Whether a Java regular expression matches somewhere in the text.
    #[sql("rlike(STRING, STRING) -> BOOLEAN")]
    #[sql("regexp(STRING, STRING) -> BOOLEAN")]
    #[sql("regexp_like(STRING, STRING) -> BOOLEAN")]
    #[example("'room 12' RLIKE '[0-9]+$'", "true")]
    pub fn rlike(text: &str, regex: &crate::regex::Regex) -> Result<bool> {
        regex.is_match(text)
    }

    /// A group of the first match, or an empty string.
    #[sql("regexp_extract(STRING, STRING, INT = 1) -> STRING")]
    #[example("regexp_extract('10-20', '([0-9]+)-([0-9]+)', 2)", "20")]
    pub fn regexp_extract<'a>(text: &'a str, regex: &crate::regex::Regex, group: i32) -> Result<&'a str> {
        let mut first = None;
        each_group(text, regex, group, |found| first.replace(found).is_some())?;
        Ok(first.unwrap_or_default())
    }

    /// A group of each match.
    #[sql("regexp_extract_all(STRING, STRING, INT = 1) -> ARRAY<STRING>")]
    #[example("regexp_extract_all('a=1 b=2', '([a-z])=')", "[a, b]")]
    pub fn regexp_extract_all<'a>(
        text: &'a str,
        regex: &crate::regex::Regex,
        group: i32,
        arena: &'a Arena,
    ) -> Result<List<'a>> {
        let mut all = arena.vec(4);
        each_group(text, regex, group, |found| {
            all.push(Value::Str(found));
            true
        })?;
        Ok(all.into_bump_slice())
    }

    /// The first match, or null.
    #[sql("regexp_substr(STRING, STRING) -> STRING")]
    #[example("regexp_substr('room 12', '[0-9]+')", "12")]
    pub fn regexp_substr<'a>(text: &'a str, regex: &crate::regex::Regex) -> Result<Option<&'a str>> {
        Ok(first_match(text, regex)?.filter(|range| !range.is_empty()).map(|range| &text[range]))
    }

    /// The position of the first match, or 0.
    #[sql("regexp_instr(STRING, STRING, INT = 0) -> INT")]
    #[example("regexp_instr('room 12', '[0-9]')", "6")]
    pub fn regexp_instr(text: &str, regex: &crate::regex::Regex, _ignored_by_spark: i32) -> Result<i32> {
        Ok(first_match(text, regex)?.map_or(0, |range| count(&text[..range.start]) as i32 + 1))
    }

    /// The number of matches.
    #[sql("regexp_count(STRING, STRING) -> INT")]
    #[example("regexp_count('banana', 'an')", "2")]
    pub fn regexp_count(text: &str, regex: &crate::regex::Regex) -> Result<i32> {
        let mut matches = 0;
        each_group(text, regex, 0, |_| {
            matches += 1;
            true
        })?;
        Ok(matches)
    }

    /// The text with each match from a position on replaced. `$1` in the replacement is the first group.
    #[sql("regexp_replace(STRING, STRING, STRING, CONST INT = 1) -> STRING")]
    #[example("regexp_replace('10-20', '([0-9]+)-([0-9]+)', '$2-$1')", "20-10")]
    pub fn regexp_replace<'a>(
        text: &'a str,
        regex: &crate::regex::Regex,
        replacement: &crate::function::string::regex::Replacement,
        position: i32,
        arena: &'a Arena,
    ) -> Result<&'a str> {
        if position < 1 {
            return Err(Error::new("DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE", "`regexp_replace` counts positions from 1"));
        }
        let (before, rest) = split_after(text, position as usize - 1);
        if rest.is_empty() && position > 1 {
            return Ok(text);
        }
        arena.try_text(|out| {
            let mut copied = 0;
            out.push_str(before);
            regex.each_match(rest, replacement.last_group, |found| {
                out.push_str(&rest[copied..found.range().start]);
                copied = found.range().end;
                replacement.write(out, &found, regex).ok_or_else(|| replacement.invalid(regex))?;
                check_size(out.len()).map(|()| true)
            })?;
            out.push_str(&rest[copied..]);
            Ok(())
        })
    }

    /// The parts between the matches: at most `limit` of them, if that is positive.
    #[sql("split(STRING, STRING, INT = -1) -> ARRAY<STRING>")]
    #[example("split('a, b,c', ', *')", "[a, b, c]")]
    pub fn split<'a>(text: &'a str, regex: &crate::regex::Regex, limit: i32, arena: &'a Arena) -> Result<List<'a>> {
        let (mut parts, mut start) = (arena.vec(8), 0);
        regex.each_match(text, 0, |found| {
            let range = found.range();
            let is_last = parts.len() + 1 == limit as usize || regex.source().is_empty() && range.end == text.len();
            if !is_last && range.end > 0 {
                parts.push(Value::Str(&text[start..range.start]));
                start = range.end;
            }
            Ok(!is_last)
        })?;
        parts.push(Value::Str(&text[start..]));
        Ok(parts.into_bump_slice())
    }

    /// The map in a text, given patterns for what parts its entries and what parts a key from its value.
    #[sql("str_to_map(STRICT STRING, STRICT STRING = ',', STRICT STRING = ':') -> MAP<STRING, STRING>")]
    #[example("str_to_map('a:1,b')", "{a -> 1, b -> null}")]
    pub fn str_to_map<'a>(
        text: &'a str,
        between_entries: &crate::regex::Regex,
        after_key: &crate::regex::Regex,
        ty: Type,
        arena: &'a Arena,
    ) -> Result<Map<'a>> {
        let entries = split(text, between_entries, -1, arena)?.iter().map(|entry| {
            let parts = split(entry.get().unwrap_or_default(), after_key, 2, arena)?;
            Ok((parts[0], parts.get(1).copied().unwrap_or_default()))
        });
        crate::function::map::checked(arena.try_collect(entries)?, ty, arena)
    }
);
