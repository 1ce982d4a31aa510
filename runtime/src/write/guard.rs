//! What overwriting refuses to destroy.

use std::{
    fmt::Display,
    fs,
    io::ErrorKind,
    path::{Path, PathBuf},
};

use super::trouble;
use crate::{Error, Result};

pub const SUCCESS: &str = "_SUCCESS";

/// Refuses a `target` that is, or holds, one of the paths that the statement reads.
pub fn not_read(target: &Path, read: &[PathBuf]) -> Result<()> {
    if !target.exists() || !read.iter().any(|path| path.canonicalize().is_ok_and(|path| path.starts_with(target))) {
        return Ok(());
    }
    Err(is_read(&target.display()))
}

pub fn is_read(target: &dyn Display) -> Error {
    let message = format!("{target} cannot be overwritten, since the same statement reads it");
    Error::new("UNSUPPORTED_OVERWRITE.PATH", message).with_help("write to another path")
}

/// Refuses a folder that holds anything but what sparkql or Spark writes.
pub fn only_written_files(folder: &Path) -> Result<()> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
        entries => entries.map_err(trouble(folder))?,
    };
    for entry in entries {
        let entry = entry.map_err(trouble(folder))?;
        let name = entry.file_name();
        if !entry.file_type().is_ok_and(|kind| kind.is_file()) || !is_written(&name.to_string_lossy()) {
            return Err(is_foreign(&folder.display(), &name.display()));
        }
    }
    Ok(())
}

pub fn is_foreign(folder: &dyn Display, name: &dyn Display) -> Error {
    let message = format!("{folder} cannot be overwritten, since it holds {name}, which no such write makes");
    Error::new("UNSUPPORTED_OVERWRITE.PATH", message).with_help("move that away, or write to another folder")
}

pub fn is_written(name: &str) -> bool {
    // Hadoop keeps a checksum beside each file.
    let name = name.strip_prefix('.').and_then(|name| name.strip_suffix(".crc")).unwrap_or(name);
    let number = name.strip_prefix("part-").unwrap_or_default().bytes().take_while(u8::is_ascii_digit);
    name == SUCCESS || number.count() >= 5
}
