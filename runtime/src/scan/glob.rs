//! Hadoop's globs: `*`, `?`, `[a-c]`, `[^a]`, `{a,b}` and `\`. Only a choice in braces may hold a `/`.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use super::file::unreadable;
use crate::{Error, Result, error::quoted};

const MOST_CHOICES: usize = 100_000;

const SPECIAL: [char; 5] = ['*', '?', '[', '{', '\\'];

pub(super) fn is_glob(path: &str) -> bool {
    path.contains(SPECIAL)
}

/// What all that matches `pattern` starts with.
pub(super) fn fixed_prefix(pattern: &str) -> &str {
    pattern.split(SPECIAL).next().unwrap_or(pattern)
}

/// Whether a listing passes over this name: `_SUCCESS`, `.crc` files, and copies under way.
pub(super) fn is_hidden(name: &str) -> bool {
    name.starts_with('.') || (name.starts_with('_') && !name.contains('=')) || name.ends_with("._COPYING_")
}

/// Matches names with a pattern.
#[derive(Clone, Debug)]
pub(super) struct Matcher(Vec<glob::Pattern>);

impl Matcher {
    pub fn new(pattern: &str) -> Result<Matcher> {
        let compiled =
            |choice: &String| glob::Pattern::new(&respelled(choice)).map_err(|error| invalid(pattern, error.msg));
        choices(pattern)?.iter().map(compiled).collect::<Result<_>>().map(Matcher)
    }

    pub fn matches(&self, name: &str) -> bool {
        self.0.iter().any(|pattern| pattern.matches(name))
    }
}

/// A pattern without braces, as the library spells it: with no backslash, `!` for `^`, and no run of stars.
fn respelled(pattern: &str) -> String {
    let (mut out, mut chars, mut in_class) = (String::new(), pattern.chars().peekable(), false);
    while let Some(next) = chars.next() {
        match next {
            '\\' if in_class => out.extend(chars.next()),
            '\\' => out += &glob::Pattern::escape(&chars.next().unwrap_or(next).to_string()),
            '[' if !in_class => out += if chars.next_if_eq(&'^').is_some() { "[!" } else { "[" },
            '*' if !in_class && chars.peek() == Some(&'*') => {}
            _ => out.push(next),
        }
        in_class = next == '[' || in_class && next != ']';
    }
    out
}

fn invalid(pattern: &str, cause: impl std::fmt::Display) -> Error {
    Error::new("INVALID_GLOB", format!("{} is not a valid glob: {cause}", quoted(pattern)))
}

/// The pattern for one name in a path. A wildcard matches a hidden name only if it spells the first character.
pub(super) struct Part {
    glob: Matcher,
    takes_hidden: bool,
}

impl Part {
    pub fn new(pattern: &str) -> Result<Part> {
        Ok(Part { glob: Matcher::new(pattern)?, takes_hidden: pattern.starts_with(['.', '_']) || !is_glob(pattern) })
    }

    pub fn matches(&self, name: &str) -> bool {
        self.glob.matches(name) && (self.takes_hidden || !is_hidden(name))
    }
}

/// The paths that exist and match, in order.
pub(super) fn expand(pattern: &str) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for choice in choices(pattern)? {
        let mut paths = vec![PathBuf::from(if choice.starts_with('/') { "/" } else { "" })];
        for part in choice.split('/').filter(|part| !part.is_empty()) {
            if is_glob(part) {
                let part = Part::new(part)?;
                paths = paths.iter().map(|path| children(path, &part)).collect::<Result<Vec<_>>>()?.concat();
            } else {
                paths.iter_mut().for_each(|path| path.push(part));
            }
        }
        found.extend(paths.into_iter().filter(|path| path.symlink_metadata().is_ok()));
    }
    found.sort();
    found.dedup();
    Ok(found)
}

fn children(folder: &Path, part: &Part) -> Result<Vec<PathBuf>> {
    let failed = |error| unreadable(&folder.to_string_lossy(), &error);
    let entries = match fs::read_dir(Path::new(".").join(folder)) {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
            return Ok(Vec::new());
        }
        entries => entries.map_err(failed)?,
    };
    let names = entries.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>().map_err(failed)?;
    Ok(names.iter().filter(|name| part.matches(&name.to_string_lossy())).map(|name| folder.join(name)).collect())
}

/// The patterns without braces that `pattern` stands for.
pub(super) fn choices(pattern: &str) -> Result<Vec<String>> {
    let (mut pending, mut done) = (vec![pattern.to_owned()], Vec::new());
    while let Some(next) = pending.pop() {
        match first_braces(&next)[..] {
            ref marks @ [open, .., close] => pending.extend(
                marks.windows(2).map(|pair| [&next[..open], &next[pair[0] + 1..pair[1]], &next[close + 1..]].concat()),
            ),
            _ => done.push(next),
        }
        if pending.len() + done.len() > MOST_CHOICES {
            return Err(invalid(pattern, format_args!("it has more than {MOST_CHOICES} choices")));
        }
    }
    Ok(done)
}

/// The offsets of the first pair of braces and of the commas directly within it.
fn first_braces(pattern: &str) -> Vec<usize> {
    let (mut marks, mut depth, mut bytes) = (Vec::new(), 0, pattern.bytes().enumerate());
    while let Some((at, byte)) = bytes.next() {
        depth += usize::from(byte == b'{');
        match byte {
            b'\\' => drop(bytes.next()),
            b'{' | b',' if depth == 1 => marks.push(at),
            b'}' if depth == 1 => return [marks, vec![at]].concat(),
            b'}' if depth > 1 => depth -= 1,
            _ => {}
        }
    }
    Vec::new()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_are_spelled_as_in_hadoop() {
        let cases = [
            ("a**z", "abcz", "abc"),
            ("[^a-c]?", "dé", "aé"),
            (r"\*\[x[\^y]", "*[x^", "a[xy"),
            ("{a,b{c,}}.*", "b.csv", "c.csv"),
            ("*a*a*a*a*a*a*a*a*a*a*a*a*b", "aaaaaaaaaaaab", &"a".repeat(200)),
        ];
        for (pattern, matching, other) in cases {
            let matcher = Matcher::new(pattern).unwrap();
            assert!(matcher.matches(matching) && !matcher.matches(other), "{pattern}");
        }
        assert_eq!(Matcher::new("a[b").unwrap_err().condition(), "INVALID_GLOB");
    }
}
