//! `LIKE` and `ILIKE`, without a regular expression.

use std::rc::Rc;

use memchr::memmem::Finder;

use super::{case::lower, count};
use crate::{
    Arena, Error, Result,
    error::quoted,
    function::{Prepare, functions, prepare},
};

/// A pattern, compiled for the usual escape character.
pub struct Like {
    source: String,
    matcher: Result<Matcher>,
}

/// A pattern in lower case.
pub struct CaselessLike(Like);

/// A pattern, as the stretches that its `%`s part. It is prepared from its escape character and then its text.
struct Matcher {
    first: Stretch,
    middle: Vec<(Stretch, Finder<'static>)>,
    /// `None` if there is no `%`.
    last: Option<Stretch>,
}

/// Text, and then more text after each `_`.
#[derive(Default)]
struct Stretch {
    start: String,
    after_blanks: Vec<String>,
}

impl Prepare for Like {
    fn prepare(source: &str) -> Result<Like> {
        Ok(Like { source: source.to_owned(), matcher: Matcher::prepare(&format!("\\{source}")) })
    }
}

impl Prepare for CaselessLike {
    fn prepare(source: &str) -> Result<CaselessLike> {
        Like::prepare(&source.to_lowercase()).map(CaselessLike)
    }
}

impl Prepare for Matcher {
    fn prepare(text: &str) -> Result<Matcher> {
        let mut chars = text.chars();
        let (escape, source) = (chars.next(), chars.as_str());
        let invalid = |condition| {
            Error::new(condition, format!("in the pattern {}, only %, _ and the escape can be escaped", quoted(source)))
        };
        let (mut stretches, mut current) = (Vec::new(), Stretch::default());
        while let Some(char) = chars.next() {
            match char {
                _ if Some(char) == escape => match chars.next() {
                    Some(next) if [char, '%', '_'].contains(&next) => current.push(next),
                    Some(_) => return Err(invalid("INVALID_FORMAT.ESC_IN_THE_MIDDLE")),
                    None => return Err(invalid("INVALID_FORMAT.ESC_AT_THE_END")),
                },
                '%' => stretches.push(std::mem::take(&mut current)),
                '_' => current.after_blanks.push(String::new()),
                _ => current.push(char),
            }
        }
        stretches.push(current);
        let (first, last) = (stretches.remove(0), stretches.pop());
        let with_finder = |stretch: Stretch| {
            let finder = Finder::new(&stretch.start).into_owned();
            (stretch, finder)
        };
        Ok(Matcher { first, middle: stretches.into_iter().map(with_finder).collect(), last })
    }
}

impl Stretch {
    fn push(&mut self, char: char) {
        self.after_blanks.last_mut().unwrap_or(&mut self.start).push(char);
    }

    /// What is left of `text`, if it starts with the stretch.
    #[inline]
    fn strip_start<'t>(&self, text: &'t str) -> Option<&'t str> {
        self.strip_blanks(if self.start.is_empty() { text } else { text.strip_prefix(&self.start)? })
    }

    #[inline]
    fn strip_blanks<'t>(&self, text: &'t str) -> Option<&'t str> {
        self.after_blanks.iter().try_fold(text, |rest, part| rest.strip_prefix(|_| true)?.strip_prefix(part))
    }

    /// What is left of `text`, if it ends with the stretch.
    #[inline]
    fn strip_end<'t>(&self, text: &'t str) -> Option<&'t str> {
        let rest =
            self.after_blanks.iter().try_rfold(text, |rest, part| rest.strip_suffix(part)?.strip_suffix(|_| true))?;
        if self.start.is_empty() { Some(rest) } else { rest.strip_suffix(&self.start) }
    }

    /// What follows the stretch's first place in `text`.
    fn pass<'t>(&self, finder: &Finder, mut text: &'t str) -> Option<&'t str> {
        loop {
            text = &text[finder.find(text.as_bytes())?..];
            if let Some(rest) = self.strip_blanks(&text[self.start.len()..]) {
                return Some(rest);
            }
            text = text.strip_prefix(|_| true)?;
        }
    }
}

impl Matcher {
    fn matches(&self, text: &str) -> bool {
        let Some(rest) = self.first.strip_start(text) else { return false };
        let Some(last) = &self.last else { return rest.is_empty() };
        let pass = |rest| self.middle.iter().try_fold(rest, |rest, (stretch, finder)| stretch.pass(finder, rest));
        last.strip_end(rest).and_then(pass).is_some()
    }
}

impl Like {
    fn with_escape(&self, escape: &str, arena: &Arena) -> Result<Rc<Matcher>> {
        if count(escape) != 1 {
            return Err(Error::new(
                "INVALID_ESCAPE_CHAR",
                format!("the escape {} is not one character", quoted(escape)),
            ));
        }
        prepare(arena.text(|out| out.extend([escape, &self.source])))
    }
}

functions!(
    /// Whether the text fits a pattern, in which `%` is any text and `_` any character.
    #[sql("like(STRING, STRING, STRING = '\\') -> BOOLEAN")]
    #[example("'Spark' LIKE 'S_a%'", "true")]
    #[inline]
    pub fn like(
        text: &str,
        pattern: &crate::function::string::like::Like,
        escape: &str,
        arena: &Arena,
    ) -> Result<bool> {
        match &pattern.matcher {
            Ok(matcher) if escape == "\\" => Ok(matcher.matches(text)),
            _ => Ok(pattern.with_escape(escape, arena)?.matches(text)),
        }
    }

    /// As `like`, in any letter case.
    #[sql("ilike(STRING, STRING, STRING = '\\') -> BOOLEAN")]
    #[example("'Spark' ILIKE 's%K'", "true")]
    pub fn ilike(
        text: &str,
        pattern: &crate::function::string::like::CaselessLike,
        escape: &str,
        arena: &Arena,
    ) -> Result<bool> {
        like(lower(text, arena), &pattern.0, escape, arena)
    }
);

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::check;

    fn fits(text: &[char], pattern: &[char]) -> bool {
        match pattern {
            [] => text.is_empty(),
            ['%', rest @ ..] => (0..=text.len()).any(|skipped| fits(&text[skipped..], rest)),
            [first, rest @ ..] => {
                text.first().is_some_and(|char| [*char, '_'].contains(first)) && fits(&text[1..], rest)
            }
        }
    }

    #[test]
    fn matching_agrees_with_trying_every_way() {
        check(5000, |rng| {
            let [text, pattern] = [&['a', 'é'][..], &['a', 'é', '%', '_']]
                .map(|chars| (0..rng.usize(..7)).map(|_| chars[rng.usize(..chars.len())]).collect::<Vec<_>>());
            let compiled = Like::prepare(&String::from_iter(&pattern)).unwrap();
            assert_eq!(like(&String::from_iter(&text), &compiled, "\\", &Arena::new()), Ok(fits(&text, &pattern)));
        });
    }
}
