//! Where a program's result goes, and in which format.

use std::io::{self, IsTerminal, Write};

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

pub struct Destination<'a> {
    /// `None` if the script only writes files.
    columns: Option<&'static [Column]>,
    format: Format,
    options: Options,
    path: Option<&'a str>,
    partition_by: Vec<usize>,
}

impl<'a> Destination<'a> {
    pub fn choose(columns: Option<&'static [Column]>, flags: &'a RunFlags) -> Result<Self, Failure> {
        let path = flags.output.as_deref().filter(|&path| !matches!(path, "-" | "/dev/stdout" | "/dev/fd/1"));
        if path.is_some() && columns.is_none() {
            return Err(Failure::Call("--output needs a script that ends in a query".into()));
        }
        let name = path.unwrap_or_default().to_ascii_lowercase();
        let mut endings = name.trim_end_matches('/').rsplit('.').peekable();
        let codec = endings.next_if(|ending| ["gz", "zst", "bz2"].contains(ending));
        let ending = endings.next().filter(|_| name.contains('.'));
        let format = flags.format.or(path.map_or(Some(Format::Table), |_| ending.and_then(Format::of_extension)));
        let format =
            format.filter(|&format| format != Format::Table || (codec.is_none() && flags.partition_by.is_empty()));
        let format = format.ok_or_else(|| {
            Failure::Call(format!(
                "{} does not say how to write it; add --format csv or --format json",
                path.unwrap_or("-")
            ))
        })?;
        let mut options = match format {
            Format::Csv => Options::new(&[("header", "true"), ("sep", if ending == Some("tsv") { "\t" } else { "," })]),
            Format::Json => Options::new(&[("ignoreNullFields", "false")]),
            Format::Table => Options::default(),
        };
        if let Some(codec) = codec {
            options.set(
                "compression",
                if codec == "gz" {
                    "gzip"
                } else if codec == "zst" {
                    "zstd"
                } else {
                    "bzip2"
                },
            );
        }
        options.set("path", path.unwrap_or_default());
        let position = |name: &String| {
            let found = columns.unwrap_or_default().iter().position(|column| same_name(column.name, name.trim()));
            found.ok_or_else(|| {
                Failure::Call(format!("--partition-by names {name}, which is not a column of the result"))
            })
        };
        let partition_by = flags.partition_by.iter().map(position).collect::<Result<_, _>>()?;
        Ok(Destination { columns, format, options, path, partition_by })
    }

    /// Gives `run` a sink for the result, and completes the output if it succeeds.
    pub fn fill(
        self,
        context: &Context,
        zone: &Zone,
        bar: &ProgressBar,
        run: impl FnOnce(&dyn Sink) -> Result<()>,
    ) -> Result<()> {
        let format: output::Format = match (self.format, self.path) {
            (Format::Csv, _) => output::csv,
            (Format::Json, _) => output::json,
            (Format::Table, Some(_)) => |columns, _, zone| Ok(output::table(columns, Screen::File, zone)),
            (Format::Table, None) => |columns, _, zone| Ok(output::table(columns, Screen::of_stdout(), zone)),
        };
        let columns = self.columns.unwrap_or_default();
        if self.path.is_some() {
            let layout = if self.partition_by.is_empty() { Layout::File } else { Layout::Overwrite };
            let files = Files::create(context, format, columns, &self.partition_by, &self.options, zone, layout)?;
            return run(&files).and_then(|()| files.publish());
        }
        let out: Box<dyn Write + Send> = match self.columns {
            Some(_) if io::stdout().is_terminal() => Box::new(Terminal(bar.clone())),
            Some(_) => Box::new(io::stdout()),
            None => Box::new(io::sink()),
        };
        let output = format(columns, &self.options, zone)?.start(out)?;
        run(&output).and_then(|()| output.close())
    }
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
