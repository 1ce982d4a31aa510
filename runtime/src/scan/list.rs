//! Finds the files that a path names.

use std::{
    fs::{self, Metadata},
    io,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use super::{File, ReadOptions, file::unreadable, glob, partition};
use crate::{Error, Result, error::quoted};

pub const STANDARD_INPUT: &str = "-";

#[derive(Default)]
pub struct Listing {
    /// In the order of their names.
    pub files: Vec<File>,
    /// What the path names, or what its glob matches.
    pub roots: Vec<PathBuf>,
    /// What was passed over, for the report.
    pub notes: Vec<String>,
}

/// The files that the option `path` names. Nothing is opened but folders.
pub fn list(options: &ReadOptions) -> Result<Listing> {
    let path = local_path(&options.path)?;
    if path == STANDARD_INPUT || path == "/dev/stdin" {
        return Ok(Listing::of_stream(STANDARD_INPUT));
    }
    let is_literal = !glob::is_glob(path) || Path::new(path).exists();
    let roots = if is_literal { vec![PathBuf::from(path)] } else { glob::expand(path)? };
    let mut walk = Walk { options, listing: Listing::default(), ancestors: Vec::new() };
    for root in &roots {
        match fs::metadata(root) {
            Ok(metadata) if metadata.is_dir() => walk.folder(root, &metadata, &walk.keys_above(root)?)?,
            Ok(metadata) => walk.file(root, &metadata, &walk.keys_above(root.parent().unwrap_or(root))?),
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Err(not_found(&root.to_string_lossy())),
            Err(error) => return Err(unreadable(&root.to_string_lossy(), &error)),
        }
    }
    if roots.is_empty() {
        return Err(not_found(path));
    }
    let mut listing = Listing { roots, ..walk.listing };
    listing.files.sort_by(|left, right| left.name.cmp(&right.name));
    listing.files.dedup_by(|left, right| left.path == right.path);
    partition::settle(&mut listing)?;
    Ok(listing)
}

impl Listing {
    pub(super) fn of_stream(name: &str) -> Listing {
        Listing { files: vec![File::new(Path::new(name), None, Vec::new())], ..Listing::default() }
    }
}

fn not_found(path: &str) -> Error {
    Error::new("PATH_NOT_FOUND", format!("the path '{path}' does not exist"))
}

/// A path, or a `file:` URL, as a path. The message for another URL leaves out all but its scheme, which is no secret.
pub fn local_path(path: &str) -> Result<&str> {
    if let Some(rest) = path.strip_prefix("file:") {
        return Ok(rest.strip_prefix("//localhost").or_else(|| rest.strip_prefix("//")).unwrap_or(rest));
    }
    match path.split_once("://") {
        Some((scheme, _)) if scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c)) => {
            Err(Error::unsupported(format_args!("paths that start with {scheme}://")))
        }
        _ => Ok(path),
    }
}

/// The name and value in each `name=value` folder above a file.
type Keys = [(String, Option<String>)];

struct Walk<'a> {
    options: &'a ReadOptions,
    listing: Listing,
    /// The device and inode of each folder that is being listed, since a link may lead back to one.
    ancestors: Vec<(u64, u64)>,
}

impl Walk<'_> {
    /// The partitions between `basePath` and a folder.
    fn keys_above(&self, folder: &Path) -> Result<Vec<(String, Option<String>)>> {
        let Some(base) = &self.options.base_path else { return Ok(Vec::new()) };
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

    fn folder(&mut self, folder: &Path, metadata: &Metadata, keys: &Keys) -> Result<()> {
        let identity = (metadata.dev(), metadata.ino());
        if self.ancestors.contains(&identity) {
            self.listing.notes.push(format!("passed over {}, a link to a folder above it", folder.display()));
            return Ok(());
        }
        self.ancestors.push(identity);
        let failed = |error| unreadable(&folder.to_string_lossy(), &error);
        for entry in fs::read_dir(folder).map_err(failed)? {
            let name = entry.map_err(failed)?.file_name();
            if !glob::is_hidden(&name.to_string_lossy()) {
                self.entry(&folder.join(&name), &name.to_string_lossy(), keys)?;
            }
        }
        self.ancestors.pop();
        Ok(())
    }

    fn entry(&mut self, path: &Path, name: &str, keys: &Keys) -> Result<()> {
        let why = match fs::metadata(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound && self.options.ignore_missing_files => "it is gone",
            Err(error) => return Err(unreadable(&path.to_string_lossy(), &error)),
            Ok(metadata) if metadata.is_file() => {
                self.file(path, &metadata, keys);
                return Ok(());
            }
            Ok(metadata) if !metadata.is_dir() => "it is not a regular file",
            Ok(metadata) if self.options.recursive => return self.folder(path, &metadata, &[]),
            Ok(metadata) => match partition::key_in(name) {
                Some(key) => return self.folder(path, &metadata, &[keys, &[key]].concat()),
                None => "it is a folder (the option recursiveFileLookup reads those)",
            },
        };
        self.listing.notes.push(format!("skipped {}: {why}", path.display()));
        Ok(())
    }

    fn file(&mut self, path: &Path, metadata: &Metadata, keys: &Keys) {
        let ReadOptions { name_filter, modified_before, modified_after, .. } = self.options;
        let file = File::new(path, Some(metadata).filter(|metadata| metadata.is_file()), keys.to_vec());
        if name_filter.as_ref().is_none_or(|glob| glob.is_match(path.file_name().unwrap_or_default()))
            && modified_before.is_none_or(|before| file.modified < before)
            && modified_after.is_none_or(|after| file.modified > after)
        {
            self.listing.files.push(file);
        }
    }
}
