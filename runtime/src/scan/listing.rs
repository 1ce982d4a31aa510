//! The files that were found, and what the searches on disk and on a store share.

use std::path::{Path, PathBuf};

use super::{
    File, ReadOptions,
    file::{Key, unreadable},
    partition,
};
use crate::{Error, Result, error::quoted};

pub(super) const PLAIN_FOLDER: &str = "it is a folder (the option recursiveFileLookup reads those)";

#[derive(Default)]
pub struct Listing {
    /// In the order of their names.
    pub files: Vec<File>,
    /// What the path names, or what its glob matches.
    pub roots: Vec<PathBuf>,
    /// What was passed over, for the report.
    pub notes: Vec<String>,
}

impl Listing {
    pub(super) fn of_stream(name: &str) -> Listing {
        Listing { files: vec![File::new(Path::new(name), None, Vec::new())], ..Listing::default() }
    }
}

pub(super) fn not_found(path: &str) -> Error {
    Error::new("PATH_NOT_FOUND", format!("the path '{path}' does not exist"))
}

/// The partitions of what lies in the folder `name`, which has the partitions `above` it. `None` if it is not read.
pub(super) fn keys_within(options: &ReadOptions, above: &[Key], name: &str) -> Option<Vec<Key>> {
    if options.recursive {
        return Some(Vec::new());
    }
    // As in Spark, a plain folder within a partition is part of it.
    Some(Vec::from_iter(above.iter().cloned().chain(partition::key_in(name)))).filter(|keys| !keys.is_empty())
}

/// The partitions between `basePath` and a folder.
pub(super) fn keys_above(options: &ReadOptions, folder: &Path) -> Result<Vec<Key>> {
    let Some(base) = &options.base_path else { return Ok(Vec::new()) };
    let absolute = |path: &Path| {
        std::path::absolute(Path::new(".").join(path)).map_err(|error| unreadable(&path.to_string_lossy(), &error))
    };
    let folder_in_full = absolute(folder)?;
    let Ok(between) = folder_in_full.strip_prefix(absolute(base)?) else {
        let (base, folder) = (quoted(&base.to_string_lossy()), quoted(&folder.to_string_lossy()));
        return Err(Error::new("INVALID_OPTIONS.INVALID_VALUE", format!("basePath {base} is not above {folder}")));
    };
    Ok(between.iter().filter_map(|name| partition::key_in(&name.to_string_lossy())).collect())
}
