//! The formats that files' names stand for.

use super::{File, compression::is_compression};
use crate::{Error, Options, Result};

/// The option in which the compiler notes the format that it took for `read_files`, where the script named none.
pub const ASSUMED_FORMAT: &str = "assumedFormat";

/// The name of the format that a path's extension stands for, past that of any compression.
pub fn format_by_extension(path: &str) -> Option<&'static str> {
    let name = path.rsplit('/').next()?.to_ascii_lowercase();
    let mut extensions = name.split_once('.')?.1.rsplit('.');
    Some(match extensions.find(|extension| !is_compression(extension))? {
        "csv" | "tsv" | "psv" | "tab" => "csv",
        "json" | "jsonl" | "ndjson" | "geojson" => "json",
        "txt" | "text" | "log" => "text",
        "parquet" => "parquet",
        "arrow" | "arrows" | "feather" | "ipc" => "arrow",
        _ => return None,
    })
}

/// Refuses a file whose name stands for another format than was assumed. One named as text may hold anything.
pub(super) fn check_assumed(files: &[File], options: &Options) -> Result<()> {
    let Some(assumed) = options.get(ASSUMED_FORMAT) else { return Ok(()) };
    let other = |file: &File| format_by_extension(&file.name).filter(|&format| format != assumed && format != "text");
    let Some((file, format)) = files.iter().find_map(|file| Some((file, other(file)?))) else { return Ok(()) };
    let message = format!("the query was compiled to read {assumed}, but {} is named as {format}", file.name);
    Err(Error::new("UNABLE_TO_INFER_FORMAT", message).with_help(format!("write format => '{format}' in read_files")))
}
