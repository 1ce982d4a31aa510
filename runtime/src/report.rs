//! What a run tells about its input: the malformed records, and whatever else it passed over.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    path::PathBuf,
    str::FromStr,
    sync::Arc,
};

use crate::{
    Error,
    error::{Printable, quoted},
    json::write_string,
};

/// How many malformed records a report describes one by one.
pub const EXAMPLES: usize = 5;
const NOTES_SHOWN: usize = 10;

/// The counts and the first few places of a run's malformed records. A view that is scanned twice counts once.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Report {
    files: BTreeMap<FileKey, Counts>,
    malformed: u64,
    examples: BTreeMap<(FileKey, u64), Malformed>,
    notes: BTreeSet<(u32, String)>,
    bad_record_files: Vec<PathBuf>,
    failed_fast: bool,
}

/// A source's id, and the name of one of its files.
pub(crate) type FileKey = (u32, Arc<str>);

/// A malformed record.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Malformed {
    pub file: String,
    /// The physical line on which the record starts, from 1.
    pub line: u64,
    /// `None` if the fault is in the record as a whole.
    pub column: Option<String>,
    pub cause: String,
    /// The start of the value at fault, or of the record.
    pub value: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Counts {
    pub records: u64,
    pub malformed: u64,
    /// The malformed records that gave no row.
    pub left_out: u64,
    /// The malformed records, by the first column at fault.
    pub by_column: Tallies,
    /// Lines that are no records, by what they are.
    pub passed_over: Tallies,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Tallies(pub BTreeMap<&'static str, u64>);

impl Tallies {
    pub fn add(&mut self, name: &'static str, count: u64) {
        *self.0.entry(name).or_default() += count;
    }

    fn add_all(&mut self, more: &Tallies) {
        more.0.iter().for_each(|(name, count)| self.add(name, *count));
    }
}

impl Counts {
    pub fn add(&mut self, more: &Counts) {
        self.records += more.records;
        self.malformed += more.malformed;
        self.left_out += more.left_out;
        self.by_column.add_all(&more.by_column);
        self.passed_over.add_all(&more.passed_over);
    }
}

impl Report {
    /// The records that were read, malformed or not.
    pub fn records(&self) -> u64 {
        self.files.values().map(|counts| counts.records).sum()
    }

    pub fn malformed(&self) -> u64 {
        self.malformed
    }

    /// The malformed records that gave no row.
    pub fn left_out(&self) -> u64 {
        self.files.values().map(|counts| counts.left_out).sum()
    }

    /// The first few malformed records.
    pub fn examples(&self) -> impl Iterator<Item = &Malformed> {
        self.examples.values()
    }

    /// What else was passed over or assumed: folders, titles above a header, rows of only separators.
    pub fn notes(&self) -> Vec<String> {
        let passed_over = self.files.iter().flat_map(|((_, file), counts)| {
            counts.passed_over.0.iter().map(move |(what, count)| format!("{file}: passed over {what}: {count}"))
        });
        self.notes.iter().map(|(_, note)| note.clone()).chain(passed_over).collect()
    }

    /// The files that were written under a `badRecordsPath`.
    pub fn bad_record_files(&self) -> &[PathBuf] {
        &self.bad_record_files
    }

    /// Whether there is nothing to show.
    pub fn is_empty(&self) -> bool {
        !self.shows_malformed() && self.notes().is_empty()
    }

    /// The error of a run that failed at a malformed record has told of that one.
    fn shows_malformed(&self) -> bool {
        self.malformed > u64::from(self.failed_fast)
    }

    pub fn to_json(&self) -> String {
        let total = self.total();
        let counts = |counts: &Counts| {
            let Counts { records, malformed, left_out, .. } = counts;
            format!(r#""records":{records},"malformed":{malformed},"left_out":{left_out}"#)
        };
        let files = self.files.iter().filter(|(_, of_file)| of_file.malformed > 0);
        let files = files.map(|((_, file), of_file)| format!(r#"{{"path":{},{}}}"#, string(file), counts(of_file)));
        let columns = total.by_column.0.iter().map(|(column, count)| format!("{}:{count}", string(column)));
        let examples = self.examples().map(|Malformed { file, line, column, cause, value }| {
            let (file, cause, value) = (string(file), string(cause), string(value));
            let column = column.as_deref().map_or("null".to_owned(), string);
            format!(r#"{{"path":{file},"line":{line},"column":{column},"cause":{cause},"value":{value}}}"#)
        });
        format!(
            r#"{{{},"files":[{}],"columns":{{{}}},"examples":[{}],"notes":[{}],"bad_record_files":[{}]}}"#,
            counts(&total),
            list(files),
            list(columns),
            list(examples),
            list(self.notes().iter().map(|note| string(note))),
            list(self.bad_record_files.iter().map(|path| string(&path.to_string_lossy()))),
        )
    }

    fn total(&self) -> Counts {
        let mut total = Counts::default();
        self.files.values().for_each(|counts| total.add(counts));
        total
    }

    /// Takes a scan's counts for a file so far, unless another scan of the same source has got further. Gives the
    /// number of the file's malformed records that were known before.
    pub(crate) fn raise(&mut self, file: &FileKey, counts: &Counts) -> u64 {
        let known = self.files.entry(file.clone()).or_default();
        let (before, records) = (known.malformed, known.records.max(counts.records));
        if (counts.malformed, counts.records) >= (known.malformed, known.records) {
            known.clone_from(counts);
        }
        known.records = records;
        self.malformed += known.malformed - before;
        before
    }

    /// `offset` is where the record is in the file's text.
    pub(crate) fn add_example(&mut self, file: &FileKey, offset: u64, example: Malformed) {
        self.examples.entry((file.clone(), offset)).or_insert(example);
        if self.examples.len() > EXAMPLES {
            self.examples.pop_last();
        }
    }

    pub(crate) fn fail_fast(&mut self) {
        self.failed_fast = true;
    }

    pub(crate) fn add_note(&mut self, source: u32, note: String) {
        self.notes.insert((source, note));
    }

    /// What a cluster's task has to tell beside its counts: its notes, and whether it failed fast.
    pub(crate) fn remarks(self) -> (Vec<(u32, String)>, bool) {
        (self.notes.into_iter().collect(), self.failed_fast)
    }

    pub(crate) fn add_remarks(&mut self, notes: Vec<(u32, String)>, failed_fast: bool) {
        self.notes.extend(notes);
        self.failed_fast |= failed_fast;
    }

    pub(crate) fn add_bad_record_file(&mut self, path: PathBuf) {
        self.bad_record_files.push(path);
    }
}

fn string(text: &str) -> String {
    let mut out = String::new();
    write_string(&mut out, text);
    out
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(",")
}

/// The lines for standard error, with no line break after the last. An empty report shows as nothing.
impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Counts { records, malformed, left_out, .. } = self.total();
        let mut lines = Vec::new();
        if self.shows_malformed() {
            let fate = match (left_out, malformed - left_out) {
                (0, _) => "kept, with nulls for what could not be read".to_owned(),
                (_, 0) => "left out".to_owned(),
                (_, kept) => format!("{left_out} left out, {kept} kept with nulls for what could not be read"),
            };
            let plural = if malformed == 1 { "" } else { "s" };
            lines.push(format!("warning: {malformed} malformed record{plural} of {records} read: {fate}"));
            lines.extend(self.examples().map(|example| format!("  {example}")));
            if malformed > self.examples.len() as u64 {
                lines.push(format!("  and {} more", malformed - self.examples.len() as u64));
            }
            lines.extend(self.bad_record_files.iter().map(|path| format!("  written to {}", path.display())));
        }
        let notes = self.notes();
        lines.extend(notes.iter().take(NOTES_SHOWN).map(|note| format!("note: {note}")));
        if notes.len() > NOTES_SHOWN {
            lines.push(format!("note: and {} more", notes.len() - NOTES_SHOWN));
        }
        let lines: Vec<_> = lines.iter().map(|line| Printable(line).to_string()).collect();
        out.write_str(&lines.join("\n"))
    }
}

impl Malformed {
    /// The column, the cause and the value.
    pub fn reason(&self) -> String {
        let column = self.column.as_ref().map_or(String::new(), |column| format!("column {column}: "));
        format!("{column}{}: {}", self.cause, quoted(&self.value))
    }
}

impl fmt::Display for Malformed {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}, line {}: {}", self.file, self.line, self.reason())
    }
}

/// How many malformed records are too many: `10`, or `0.5%`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MaxMalformed {
    Count(u64),
    /// Of a source's records, once all are read.
    Percent(f64),
}

impl FromStr for MaxMalformed {
    type Err = Error;

    fn from_str(text: &str) -> Result<MaxMalformed, Error> {
        let limit = match text.trim().strip_suffix('%') {
            Some(share) => share.parse().ok().filter(|share| (0.0..=100.0).contains(share)).map(MaxMalformed::Percent),
            None => text.trim().parse().ok().map(MaxMalformed::Count),
        };
        limit.ok_or_else(|| crate::options::invalid("maxMalformed", "a count such as 10 or a share such as 0.5%", text))
    }
}

impl fmt::Display for MaxMalformed {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            MaxMalformed::Count(count) => write!(out, "{count}"),
            MaxMalformed::Percent(share) => write!(out, "{share}%"),
        }
    }
}
