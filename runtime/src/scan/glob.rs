//! Hadoop's globs: `*`, `?`, `[a-c]`, `[^a]`, `{a,b}` and `\`. Only a choice in braces may hold a `/`.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use globset::{GlobBuilder, GlobMatcher};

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

pub(super) fn matcher(pattern: &str) -> Result<GlobMatcher> {
    let glob = GlobBuilder::new(pattern).literal_separator(true).empty_alternates(true).build();
    glob.map(|glob| glob.compile_matcher()).map_err(|error| invalid(pattern, error.kind()))
}

fn invalid(pattern: &str, cause: impl std::fmt::Display) -> Error {
    Error::new("INVALID_GLOB", format!("{} is not a valid glob: {cause}", quoted(pattern)))
}

/// The pattern for one name in a path. A wildcard matches a hidden name only if it spells the first character.
pub(super) struct Part {
    glob: GlobMatcher,
    takes_hidden: bool,
}

impl Part {
    pub fn new(pattern: &str) -> Result<Part> {
        Ok(Part { glob: matcher(pattern)?, takes_hidden: pattern.starts_with(['.', '_']) || !is_glob(pattern) })
    }

    pub fn matches(&self, name: &str) -> bool {
        self.glob.is_match(name) && (self.takes_hidden || !is_hidden(name))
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
