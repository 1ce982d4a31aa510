//! Finds the files that a path names.

use std::{
    fs::{self, Metadata},
    io,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use super::{
    File, Listing, ReadOptions, STANDARD_INPUT,
    file::{Key, unreadable},
    glob, keys,
    listing::{PLAIN_FOLDER, keys_above, keys_within, not_found},
    partition, table_log, task,
};
use crate::{Result, store::Location};

/// The files that the option `path` names. Nothing is opened but folders.
pub fn list(options: &ReadOptions) -> Result<Listing> {
    if let Some(given) = task::assigned() {
        return given;
    }
    let found = match Location::of(&options.path)? {
        Location::Local(path) if path == *STANDARD_INPUT || path == *"/dev/stdin" => {
            Ok(Listing::of_stream(STANDARD_INPUT))
        }
        Location::Local(path) => on_disk(&path.to_string_lossy(), options),
        Location::Remote(url) => keys::list(&url, options),
    };
    let mut listing = match found {
        Err(missing) if options.is_table && missing.condition() == "PATH_NOT_FOUND" => {
            Listing { notes: vec![format!("a table has no rows, since {}", missing.message())], ..Listing::default() }
        }
        found => found?,
    };
    listing.files.sort_by(|left, right| left.name.cmp(&right.name));
    listing.files.dedup_by(|left, right| left.path == right.path);
    partition::settle(&mut listing.files, &mut listing.notes)?;
    Ok(listing)
}

fn on_disk(path: &str, options: &ReadOptions) -> Result<Listing> {
    let is_literal = !glob::is_glob(path) || Path::new(path).exists();
    let roots = if is_literal { vec![PathBuf::from(path)] } else { glob::expand(path)? };
    let mut walk = Walk { options, listing: Listing::default(), ancestors: Vec::new() };
    for root in &roots {
        match fs::metadata(root) {
            Ok(metadata) if metadata.is_dir() => walk.folder(root, &metadata, &keys_above(options, root)?)?,
            Ok(metadata) => walk.file(root, &metadata, &keys_above(options, root.parent().unwrap_or(root))?),
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Err(not_found(&root.to_string_lossy())),
            Err(error) => return Err(unreadable(&root.to_string_lossy(), &error)),
        }
    }
    if roots.is_empty() {
        return Err(not_found(path));
    }
    let listing = Listing { roots, ..walk.listing };
    table_log::check_read(&listing, !is_literal, &table_log::has_log).map(|()| listing)
}

struct Walk<'a> {
    options: &'a ReadOptions,
    listing: Listing,
    /// The device and inode of each folder that is being listed, since a link may lead back to one.
    ancestors: Vec<(u64, u64)>,
}

impl Walk<'_> {
    fn folder(&mut self, folder: &Path, metadata: &Metadata, keys: &[Key]) -> Result<()> {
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

    fn entry(&mut self, path: &Path, name: &str, keys: &[Key]) -> Result<()> {
        let why = match fs::metadata(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound && self.options.ignore_missing_files => "it is gone",
            Err(error) => return Err(unreadable(&path.to_string_lossy(), &error)),
            Ok(metadata) if metadata.is_file() => {
                self.file(path, &metadata, keys);
                return Ok(());
            }
            Ok(metadata) if !metadata.is_dir() => "it is not a regular file",
            Ok(metadata) => match keys_within(self.options, keys, name) {
                Some(keys) => return self.folder(path, &metadata, &keys),
                None => PLAIN_FOLDER,
            },
        };
        self.listing.notes.push(format!("skipped {}: {why}", path.display()));
        Ok(())
    }

    fn file(&mut self, path: &Path, metadata: &Metadata, keys: &[Key]) {
        let file = File::new(path, Some(metadata).filter(|metadata| metadata.is_file()), keys.to_vec());
        if self.options.admits(&file) {
            self.listing.files.push(file);
        }
    }
}
