//! The flags of `sparkql run` and of each built program.

use std::{num::NonZero, path::PathBuf};

use clap::{Args, ValueEnum};

use crate::{Settings, options::parse_size, report::MaxMalformed};

#[derive(Args, Clone, Debug)]
pub struct RunFlags {
    /// Binds :NAME. A list, as in IN (:ids), is separated by commas or written as a JSON array
    #[arg(long = "param", value_name = "NAME=VALUE", value_parser = name_and_value)]
    pub parameters: Vec<(String, String)>,

    /// How the result is written [default: by the extension of --output, or else table]
    #[arg(long, value_enum)]
    pub format: Option<Format>,

    /// Writes the result to this file, whole or not at all. An ending of .gz, .zst or .bz2 compresses it
    #[arg(long, value_name = "PATH")]
    pub output: Option<String>,

    /// Makes --output a folder, with a subfolder for each value of these columns
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',', requires = "output")]
    pub partition_by: Vec<String>,

    /// The most threads to use [default: one a core]
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZero<usize>>,

    /// Memory to hold before spilling to disk, such as 2GB [default: from the machine or its container]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    pub memory_limit: Option<u64>,

    /// The folder to spill to [default: the system's]
    #[arg(long, value_name = "DIR")]
    pub temp_dir: Option<PathBuf>,

    /// Fails the run past this many malformed records, or this share of them
    #[arg(long, value_name = "N|P%", value_parser = max_malformed)]
    pub max_malformed: Option<MaxMalformed>,

    /// Writes the run's counts and causes to this file, as JSON
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
}

#[derive(ValueEnum, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Table,
    Json,
    Csv,
    Parquet,
    Arrow,
}

impl Format {
    pub fn of_extension(extension: &str) -> Option<Format> {
        match extension {
            "txt" => Some(Format::Table),
            "json" | "jsonl" | "ndjson" => Some(Format::Json),
            "csv" | "tsv" => Some(Format::Csv),
            "parquet" => Some(Format::Parquet),
            "arrow" | "arrows" | "feather" | "ipc" => Some(Format::Arrow),
            _ => None,
        }
    }

    /// The name of the connector that writes it, unless the runtime does. These formats are not text.
    pub fn connector(self) -> Option<&'static str> {
        match self {
            Format::Table | Format::Json | Format::Csv => None,
            Format::Parquet => Some("parquet"),
            Format::Arrow => Some("arrow"),
        }
    }
}

impl RunFlags {
    /// Where the result goes, unless to standard output.
    pub fn output_path(&self) -> Option<&str> {
        self.output.as_deref().filter(|&path| !matches!(path, "-" | "/dev/stdout" | "/dev/fd/1"))
    }

    /// The extension of `--output` in lower case, and the compression that an ending after it names.
    pub(super) fn endings(&self) -> (Option<String>, Option<&'static str>) {
        let name = self.output_path().unwrap_or_default().trim_end_matches('/').to_ascii_lowercase();
        let codecs = [(".gz", "gzip"), (".zst", "zstd"), (".bz2", "bzip2")];
        let (name, codec) = codecs
            .iter()
            .find_map(|&(ending, codec)| Some((name.strip_suffix(ending)?, Some(codec))))
            .unwrap_or((&name, None));
        (name.rsplit_once('.').map(|(_, extension)| extension.to_owned()), codec)
    }

    /// The format of the result, if the flags tell it.
    pub fn result_format(&self) -> Option<Format> {
        self.format.or_else(|| match self.output_path() {
            Some(_) => Format::of_extension(&self.endings().0?),
            None => Some(Format::Table),
        })
    }

    pub fn settings(&self) -> Settings {
        let defaults = Settings::default();
        Settings {
            threads: self.threads.map_or(defaults.threads, NonZero::get),
            memory_limit: self.memory_limit,
            temp_dir: self.temp_dir.clone(),
            max_malformed: self.max_malformed,
            ..defaults
        }
    }
}

pub fn name_and_value(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write it as NAME=VALUE")?;
    Ok((name.trim_start_matches(':').to_owned(), value.to_owned()))
}

pub fn size(text: &str) -> Result<u64, &'static str> {
    parse_size(text).ok_or("write a size such as 500MB or 2GB")
}

fn max_malformed(text: &str) -> Result<MaxMalformed, &'static str> {
    text.parse().map_err(|_| "write a count such as 10, or a share such as 0.5%")
}
