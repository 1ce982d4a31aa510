//! Java's regular expressions, run by the fastest engine that gives Java's answer.

mod automaton;
mod translate;

use std::{ops::Range, sync::OnceLock};

use automaton::{Automaton, Slots};
use memchr::memmem::Finder;
use regex_automata::util::primitives::NonMaxUsize;
use translate::{LINE_ENDS, Target, translate};

use crate::{Error, Result, error::quoted, function::Prepare};

/// A compiled pattern in Java's syntax.
pub struct Regex {
    source: String,
    engine: Engine,
    /// Java's `$` also matches before a last line break, which takes look-ahead. Only such a text pays for that.
    before_last_break: Option<OnceLock<Result<Engine>>>,
    /// The name of each group from 1 on, if it has one.
    names: Vec<Option<String>>,
}

enum Engine {
    Literal(Box<Finder<'static>>),
    Automaton(Automaton),
    Backtracking(fancy_regex::Regex),
}

/// One match.
pub struct Found<'s, 't> {
    text: &'t str,
    slots: &'s Slots,
}

impl<'t> Found<'_, 't> {
    pub fn range(&self) -> Range<usize> {
        self.bounds(0).unwrap_or_default()
    }

    /// The text of a group. It is empty if the group took no part.
    pub fn group(&self, group: usize) -> &'t str {
        self.bounds(group).map_or("", |range| &self.text[range])
    }

    fn bounds(&self, group: usize) -> Option<Range<usize>> {
        Some((*self.slots.get(2 * group)?)?.get()..self.slots[2 * group + 1]?.get())
    }
}

impl Prepare for Regex {
    fn prepare(source: &str) -> Result<Regex> {
        let plain = translate(source, Target::Automaton).map_err(|why| invalid(source, &why))?;
        let engine = match plain.literal {
            Some(literal) => Engine::Literal(Box::new(Finder::new(&literal).into_owned())),
            None if plain.backtracks => Engine::backtracking(source)?,
            None => Engine::Automaton(Automaton::new(&plain.pattern).map_err(|why| invalid(source, &why))?),
        };
        let before_last_break = (plain.has_end && !plain.backtracks).then(OnceLock::new);
        Ok(Regex { source: source.to_owned(), engine, before_last_break, names: plain.names })
    }
}

#[cold]
fn invalid(source: &str, why: &str) -> Error {
    Error::new("INVALID_PARAMETER_VALUE.PATTERN", format!("{} is not a regular expression: {why}", quoted(source)))
}

impl Regex {
    /// A pattern that matches only the whole of a text, as Java's `matches` does.
    pub fn whole(source: &str) -> Result<Regex> {
        Regex::prepare(source)?;
        Regex::prepare(&format!(r"\A(?:{source})\z"))
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    /// How many groups there are, besides the whole match.
    pub fn groups(&self) -> usize {
        self.names.len()
    }

    pub fn group_named(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|each| each.as_deref() == Some(name)).map(|at| at + 1)
    }

    pub fn is_match(&self, text: &str) -> Result<bool> {
        match self.engine_for(text)? {
            Engine::Automaton(regex) => Ok(regex.is_match(text)),
            engine => engine.search(text, 0, &mut [None; 2]),
        }
    }

    /// Shows each match to `visit`, with its groups up to `last_group`, for as long as that returns true.
    #[inline]
    pub fn each_match<'t>(
        &self,
        text: &'t str,
        last_group: usize,
        mut visit: impl FnMut(Found<'_, 't>) -> Result<bool>,
    ) -> Result<()> {
        let (mut few, mut many, wanted) = ([None; 20], Vec::new(), 2 * (last_group.min(self.groups()) + 1));
        let slots = few.get_mut(..wanted).unwrap_or_else(|| {
            many.resize(wanted, None);
            &mut many
        });
        let (engine, mut from) = (self.engine_for(text)?, 0);
        while from <= text.len() && engine.search(text, from, slots)? {
            let found = Found { text, slots };
            let Range { start, end } = found.range();
            from = if start < end { end } else { end + text[end..].chars().next().map_or(1, char::len_utf8) };
            if !visit(found)? {
                break;
            }
        }
        Ok(())
    }

    fn engine_for(&self, text: &str) -> Result<&Engine> {
        match &self.before_last_break {
            Some(exact) if text.ends_with(LINE_ENDS) => {
                exact.get_or_init(|| Engine::backtracking(&self.source)).as_ref().map_err(Clone::clone)
            }
            _ => Ok(&self.engine),
        }
    }
}

impl Engine {
    fn backtracking(source: &str) -> Result<Engine> {
        const MOST_STEPS_BACK: usize = 100_000_000;
        let pattern = translate(source, Target::Backtracking).map_err(|why| invalid(source, &why))?.pattern;
        let regex = fancy_regex::RegexBuilder::new(&pattern).backtrack_limit(MOST_STEPS_BACK).build();
        regex.map(Engine::Backtracking).map_err(|error| invalid(source, &error.to_string()))
    }

    fn search(&self, text: &str, from: usize, slots: &mut Slots) -> Result<bool> {
        let mut keep = |group: usize, range: Option<Range<usize>>| {
            if let Some(slots) = slots.get_mut(2 * group..2 * group + 2) {
                slots.copy_from_slice(&range.map_or([None; 2], |range| [range.start, range.end].map(NonMaxUsize::new)));
            }
        };
        Ok(match self {
            Engine::Literal(finder) => {
                let start = finder.find(&text.as_bytes()[from..]).map(|at| from + at);
                keep(0, start.map(|start| start..start + finder.needle().len()));
                start.is_some()
            }
            Engine::Automaton(regex) => regex.search(text, from, slots),
            Engine::Backtracking(regex) => {
                let captures = regex.captures_from_pos(text, from).map_err(|error| {
                    Error::new("INVALID_PARAMETER_VALUE.PATTERN", format!("matching {} failed: {error}", quoted(text)))
                })?;
                for (group, found) in captures.iter().flat_map(|captures| captures.iter()).enumerate() {
                    keep(group, found.map(|found| found.range()));
                }
                captures.is_some()
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::check;

    #[test]
    fn the_fast_engines_agree_with_backtracking() {
        const PARTS: &[&str] =
            &["a", "é", ".", r"\d", r"\b", "$", "^", "[^a]", "(a|1)", "a*", r"\W?", "(?i)A", r"\Q.\E", "|", r"\s+"];
        let matches = |regex: &Regex, text: &str| {
            let mut all = Vec::new();
            let keep = |found: Found| {
                all.push((found.range(), found.group(1).to_owned()));
                Ok(true)
            };
            regex.each_match(text, 1, keep).map(|()| all)
        };
        check(150, |rng| {
            let source: String = (0..rng.usize(..4)).map(|_| PARTS[rng.usize(..PARTS.len())]).collect();
            let fast = Regex::prepare(&source).unwrap();
            let plain = Regex { engine: Engine::backtracking(&source).unwrap(), ..Regex::prepare(&source).unwrap() };
            for _ in 0..20 {
                let text: String = (0..rng.usize(..6)).filter_map(|_| rng.choice(['a', 'é', '1', '.', '\n'])).collect();
                assert_eq!(matches(&fast, &text), matches(&plain, &text), "{source} on {text:?}");
            }
        });
    }
}
