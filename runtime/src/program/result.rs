//! Where a program's result goes, and in which format.

use std::{
    fs,
    io::{self, IsTerminal, Write},
};

use indicatif::ProgressBar;

use super::{Failure, Format, RunFlags};
use crate::{
    Column, Context, Options, Result, Sink,
    datetime::Zone,
    error::Printable,
    output::{self, Screen},
    types::same_name,
    write::{Files, Layout},
};

/// The formats of the connectors that a program links.
#[derive(Clone, Copy)]
pub struct Writers {
    pub parquet: Option<output::Format>,
    /// For files, and for streams.
    pub arrow: Option<[output::Format; 2]>,
}

pub struct Destination<'a> {
    /// False if the script only writes files.
    has_result: bool,
    format: output::Format,
    options: Options,
    path: Option<&'a str>,
    partition_by: &'a [String],
}

impl<'a> Destination<'a> {
    pub fn choose(columns: Option<&'static [Column]>, flags: &'a RunFlags, writers: Writers) -> Result<Self, Failure> {
        let (path, (extension, codec)) = (flags.output_path(), flags.endings());
        if path.is_some() && columns.is_none() {
            return Err(Failure::Call("--output needs a script that ends in a query".into()));
        }
        let chosen = flags.result_format();
        let chosen =
            chosen.filter(|&format| format != Format::Table || (codec.is_none() && flags.partition_by.is_empty()));
        let chosen = chosen.ok_or_else(|| {
            let path = path.unwrap_or("-");
            Failure::Call(format!("{path} does not say how to write it; add --format csv, json, parquet or arrow"))
        })?;
        // A script that only writes files has no result to show.
        let chosen = if columns.is_some() { chosen } else { Format::Json };
        let name = chosen.connector().unwrap_or_default();
        if chosen.connector().is_some() {
            check_binary(name, path, codec)?;
        }
        let format: Option<output::Format> = match (chosen, path) {
            (Format::Csv, _) => Some(output::csv),
            (Format::Json, _) => Some(output::json),
            (Format::Table, Some(_)) => Some(|columns, _, zone| Ok(output::table(columns, Screen::File, zone))),
            (Format::Table, None) => Some(|columns, _, zone| Ok(output::table(columns, Screen::of_stdout(), zone))),
            (Format::Parquet, _) => writers.parquet,
            (Format::Arrow, Some(_)) if extension.as_deref() != Some("arrows") => writers.arrow.map(|[file, _]| file),
            (Format::Arrow, _) => writers.arrow.map(|[_, stream]| stream),
        };
        let format = format.ok_or_else(|| {
            Failure::Call(format!("this program cannot write {name}; build it with `sparkql build --with {name}`"))
        })?;
        let separator = if extension.as_deref() == Some("tsv") { "\t" } else { "," };
        let mut options = match chosen {
            Format::Csv => Options::new(&[("header", "true"), ("sep", separator)]),
            Format::Json => Options::new(&[("ignoreNullFields", "false")]),
            _ => Options::default(),
        };
        if let Some(codec) = codec {
            options.set("compression", codec);
        }
        options.set("path", path.unwrap_or_default());
        if let Some(name) = flags.partition_by.iter().find(|name| position(columns.unwrap_or_default(), name).is_none())
        {
            return Err(Failure::Call(format!("--partition-by names {name}, which is not a column of the result")));
        }
        Ok(Destination { has_result: columns.is_some(), format, options, path, partition_by: &flags.partition_by })
    }

    /// Gives `run` a sink for the result, and completes the output if it succeeds.
    pub fn fill(
        self,
        context: &Context,
        columns: &[Column],
        zone: &Zone,
        bar: &ProgressBar,
        run: impl FnOnce(&dyn Sink) -> Result<()>,
    ) -> Result<()> {
        let format = self.format;
        if self.path.is_some() {
            let layout = if self.partition_by.is_empty() { Layout::File } else { Layout::Overwrite };
            let partition_by: Vec<_> = self.partition_by.iter().filter_map(|name| position(columns, name)).collect();
            let files = Files::new(context, format, columns, &partition_by, &self.options, zone, layout)?.for_rows()?;
            return run(&files).and_then(|()| files.publish());
        }
        let out: Box<dyn Write + Send> = match self.has_result {
            true if io::stdout().is_terminal() => Box::new(Terminal(bar.clone())),
            true => Box::new(io::stdout()),
            false => Box::new(io::sink()),
        };
        let output = format(columns, &self.options, zone)?.start(out)?;
        run(&output).and_then(|()| output.close())
    }
}

fn position(columns: &[Column], name: &str) -> Option<usize> {
    columns.iter().position(|column| same_name(column.name, name.trim()))
}

/// Refuses what only a format of text can do.
fn check_binary(format: &str, path: Option<&str>, codec: Option<&str>) -> Result<(), Failure> {
    if let (Some(path), Some(codec)) = (path, codec) {
        return Err(Failure::Call(format!(
            "{path} would not be a {codec} file, since {format} is compressed from within"
        )));
    }
    if path.map_or_else(|| io::stdout().is_terminal(), is_terminal) {
        return Err(Failure::Call(format!("{format} is not text for a terminal; add --output FILE, or use a pipe")));
    }
    Ok(())
}

/// Only a device is opened to find out, since opening a pipe waits for its other end.
fn is_terminal(path: &str) -> bool {
    use std::os::unix::fs::FileTypeExt;
    fs::metadata(path).is_ok_and(|found| found.file_type().is_char_device())
        && fs::File::options().write(true).open(path).is_ok_and(|device| device.is_terminal())
}

/// Standard output on a terminal. The first rows end the progress bar, and control characters are escaped.
struct Terminal(ProgressBar);

impl Write for Terminal {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.finish_and_clear();
        let lines = String::from_utf8_lossy(bytes);
        let lines: String = lines.lines().map(|line| format!("{}\n", Printable(line))).collect();
        io::stdout().write_all(lines.as_bytes()).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().flush()
    }
}
