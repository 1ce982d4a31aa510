//! The start of a file: its line break, its separator, any titles, and its header.

use std::mem;

use memchr::{memchr_iter, memmem};

use super::{
    dialect::Dialect,
    format::Csv,
    header::{self, Header},
    kernel::Marks,
    plain::{Bounds, Parsed},
};
use crate::{
    Error, Result,
    error::quoted,
    scan::{Boundary, Head, Window},
};

/// The separators that are looked for after the comma.
const OTHER_SEPARATORS: [&str; 3] = [";", "\t", "|"];
/// How many lines may be titles. A file of one column has nothing else.
const MOST_TITLES: usize = 32;
/// How many records show whether a header has the file's width.
const WITNESSES: usize = 6;

/// How to read one file's records.
pub struct Layout {
    pub(super) dialect: Dialect,
    pub(super) line_end: u8,
    /// `None` if the kernels cannot read the dialect.
    pub(super) marks: Option<Marks>,
    pub(super) bounds: Bounds,
    /// A name for each field of a record.
    pub(super) names: Vec<String>,
    /// The header's line, or nothing.
    pub(super) header_line: Vec<u8>,
    /// Which field of a record each of the schema's fields is.
    pub(super) places: Vec<usize>,
}

/// The window ended before the start of the file could be understood.
struct TooShort;

/// A way to read the start of a file.
struct Reading {
    dialect: Dialect,
    titles: usize,
    row: Row,
    /// Whether the header has several cells, and the records below it have as many.
    fits: bool,
    names_the_schema: bool,
}

#[derive(Clone)]
struct Row {
    header: Header,
    start: usize,
    end: usize,
    next: usize,
    count: usize,
}

pub fn open(csv: &Csv, window: Window, head: &mut Head) -> Result<Option<(Layout, Boundary)>> {
    let Some((line_end, is_crlf)) = line_end(&csv.dialect, window) else { return Ok(None) };
    let mut dialect = Dialect { is_crlf, ..csv.dialect.clone() };
    let mut rows = Rows { csv, window, at: 0, parsed: Parsed::default() };
    let (mut names, mut header_line, mut places) = (Vec::new(), Vec::new(), None);
    let in_file = |error: Error, offset: usize| {
        error.with_place(&head.file.name, memchr_iter(line_end, &window.text[..offset]).count() as u64 + 1)
    };

    if csv.has_header {
        let Ok(readings) = rows.readings(&dialect) else { return Ok(None) };
        if let Some(Reading { dialect: found, titles, row, .. }) =
            choose(readings).map_err(|error| in_file(error, 0))?
        {
            check_width(csv, &row).map_err(|error| in_file(error, row.start))?;
            let matched = header::match_schema(csv, &row.header).map_err(|error| in_file(error, row.start))?;
            if titles > 0 {
                head.note(format_args!(
                    "passed over {titles} title line{} above the header",
                    if titles > 1 { "s" } else { "" }
                ));
            }
            matched.note.into_iter().for_each(|note| head.note(note));
            (dialect, names, places, rows.at) = (found, row.header.names, matched.places, row.next);
            header_line = window.text[row.start..row.end].to_vec();
        }
    } else if csv.columns.is_none() {
        let Ok(first) = rows.next(&dialect, None) else { return Ok(None) };
        first.iter().try_for_each(|row| check_width(csv, row).map_err(|error| in_file(error, row.start)))?;
        (names, rows.at) = (Vec::from_iter((0..first.map_or(0, |row| row.count)).map(header::unnamed)), 0);
    }

    if csv.infers_types && dialect.separator != "," {
        let Ok(records) = rows.witnesses(&dialect) else { return Ok(None) };
        if let Some(number) = records.iter().flatten().find(|cell| csv.rules.hints_at_locale(cell)) {
            let number = quoted(number);
            if let Some(doubtful) = thousands_or_fraction(&records).filter(|_| csv.columns.is_none()) {
                let message =
                    format!("{} may be thousands or a fraction, since {number} has a decimal comma", quoted(doubtful));
                let error = Error::new("UNABLE_TO_INFER_SCHEMA", message)
                    .with_help("set the option locale, as in 'de-DE' or 'en-US'");
                return Err(in_file(error, rows.at));
            }
            head.note(format_args!("{number} seems to have a decimal comma: the option locale reads such numbers"));
        }
    }

    if let (Some(columns), None) = (&csv.columns, &places) {
        names = columns.iter().map(|column| column.name.to_owned()).collect();
    }
    let layout = Layout {
        marks: dialect.marks(line_end),
        dialect,
        line_end,
        bounds: csv.bounds(Some(names.len())),
        places: places.unwrap_or_else(|| (0..names.len()).collect()),
        names,
        header_line,
    };
    Ok(Some((layout, Boundary::at(rows.at))))
}

/// The byte that ends most lines, and whether that is a `\n` after a `\r`. A cell may hold another kind of break.
fn line_end(dialect: &Dialect, Window { text, is_last }: Window) -> Option<(u8, bool)> {
    if let Some(given) = dialect.line_end {
        return Some((given, false));
    }
    let text = text.strip_suffix(b"\r").filter(|_| !is_last).unwrap_or(text);
    let (feeds, pairs) = (memchr_iter(b'\n', text).count(), memmem::find_iter(text, b"\r\n").count());
    let lone_returns = memchr_iter(b'\r', text).count() - pairs;
    let starts_with_pair = memchr::memchr(b'\n', text).is_some_and(|feed| text[..feed].ends_with(b"\r"));
    (is_last || feeds + lone_returns > 0)
        .then_some((if lone_returns > feeds { b'\r' } else { b'\n' }, starts_with_pair))
}

fn check_width(csv: &Csv, row: &Row) -> Result<()> {
    if row.count <= csv.max_columns {
        return Ok(());
    }
    let message = format!("the file has {} columns, and the limit is {}", row.count, csv.max_columns);
    Err(Error::new("MALFORMED_CSV_RECORD", message).with_help("the option maxColumns sets the limit"))
}

/// The likeliest of `readings`, of which the first has the given separator or else the comma.
fn choose(mut readings: Vec<Reading>) -> Result<Option<Reading>> {
    let Some(usual) = readings.first().map(|reading| reading.dialect.separator.clone()) else { return Ok(None) };
    let is_usual = |reading: &Reading| reading.dialect.separator == usual;
    let split_as_usual: Vec<_> = readings
        .iter()
        .filter(|reading| is_usual(reading) && reading.row.count > 1)
        .map(|reading| reading.row.start)
        .collect();
    readings.retain(|reading| {
        let is_split =
            reading.row.count > 1 && (reading.names_the_schema || !split_as_usual.contains(&reading.row.start));
        is_usual(reading) || is_split
    });
    let rank = |reading: &Reading| {
        let Reading { names_the_schema, fits, row, .. } = reading;
        (!names_the_schema, !fits, *fits && row.header.is_title(), row.start, row.count == 1, !is_usual(reading))
    };
    readings.sort_by_key(rank);
    if let [first, second, ..] = &readings[..]
        && rank(first) == rank(second)
    {
        let [first, second] = [first, second].map(|reading| quoted(&reading.dialect.separator));
        let message = format!("the separator could be {first} or {second}");
        return Err(Error::new("MALFORMED_CSV_RECORD", message).with_help("the option sep says which"));
    }
    Ok(readings.into_iter().next())
}

/// Reads the first rows of a file.
struct Rows<'a> {
    csv: &'a Csv,
    window: Window<'a>,
    at: usize,
    parsed: Parsed,
}

impl Rows<'_> {
    /// Each line that could be the header, with each separator that the file could have.
    fn readings(&mut self, dialect: &Dialect) -> Result<Vec<Reading>, TooShort> {
        let mut separators = vec![dialect.separator.clone()];
        match self.hint(dialect)? {
            Some(hinted) if self.csv.finds_separator => separators = vec![hinted],
            None if self.csv.finds_separator => separators.extend(OTHER_SEPARATORS.map(str::to_owned)),
            _ => {}
        }
        let (start, mut readings) = (self.at, Vec::new());
        for (number, separator) in separators.into_iter().enumerate() {
            let is_taken = separator.bytes().any(|byte| Some(byte) == dialect.quote || dialect.is_break(byte));
            let dialect = Dialect { separator, ..dialect.clone() };
            self.at = start;
            if is_taken || number > 0 && memmem::find(self.window.text, dialect.separator.as_bytes()).is_none() {
                continue;
            }
            let mut width_above = 0;
            for titles in 0..=MOST_TITLES {
                let Some(row) = self.next_filled(&dialect, None)? else { break };
                let (is_title, next) = (row.header.is_title(), row.next);
                let names_the_schema = header::names_the_schema(self.csv, &row.header);
                let fits = row.count > 1 && self.has_width(&dialect, row.count, titles > 0)?;
                // What is above `1,ash` and as wide is no title, but a header that lacks some names.
                let is_record =
                    row.count == mem::replace(&mut width_above, row.count) && row.header.starts_with_value(self.csv);
                if titles == 0 || !is_title && (fits && !is_record || names_the_schema) {
                    readings.push(Reading { dialect: dialect.clone(), titles, row, fits, names_the_schema });
                }
                if !is_title {
                    break;
                }
                self.at = next;
            }
        }
        Ok(readings)
    }

    /// Passes over a first line such as `sep=;`, which spreadsheets write.
    fn hint(&mut self, dialect: &Dialect) -> Result<Option<String>, TooShort> {
        let Some(row) = self.next(dialect, None)? else { return Ok(None) };
        let line = str::from_utf8(&self.window.text[row.start..row.end]).unwrap_or_default();
        let line = line.strip_prefix('"').and_then(|line| line.strip_suffix('"')).unwrap_or(line);
        let hinted =
            line.split_at_checked(4).filter(|(word, _)| word.eq_ignore_ascii_case("sep=")).and_then(|(_, rest)| {
                // A sheet that is saved again has separators after the hint.
                rest.chars().next().filter(|&first| rest.chars().all(|c| c == first)).map(String::from)
            });
        self.at = if hinted.is_some() { row.next } else { 0 };
        Ok(hinted)
    }

    /// Whether the next record has `width` fields; and, if `is_doubtful`, at least half of the next few.
    fn has_width(&mut self, dialect: &Dialect, width: usize, is_doubtful: bool) -> Result<bool, TooShort> {
        let mut agree = Vec::new();
        while agree.len() < if is_doubtful { WITNESSES } else { 1 }
            && let Some(row) = self.next_filled(dialect, Some(width))?
        {
            agree.push(row.count == width);
        }
        Ok(agree.first() == Some(&true) && 2 * agree.iter().filter(|&&agrees| agrees).count() >= agree.len())
    }

    /// The cells of the next few records, which are left to be read again.
    fn witnesses(&mut self, dialect: &Dialect) -> Result<Vec<Vec<String>>, TooShort> {
        let start = self.at;
        let records =
            (0..WITNESSES).map(|_| Ok(self.next(dialect, None)?.map_or(Vec::new(), |row| row.header.cells))).collect();
        self.at = start;
        records
    }

    fn next_filled(&mut self, dialect: &Dialect, width: Option<usize>) -> Result<Option<Row>, TooShort> {
        loop {
            let row = self.next(dialect, width)?;
            if row.is_none() || !self.parsed.is_only_separators() {
                return Ok(row);
            }
        }
    }

    fn next(&mut self, dialect: &Dialect, width: Option<usize>) -> Result<Option<Row>, TooShort> {
        let Window { text, is_last } = self.window;
        while self.at < text.len() || !is_last {
            let extent = self.parsed.record(dialect, self.csv.bounds(width), text, self.at, is_last).ok_or(TooShort)?;
            self.at = extent.next;
            if extent.is_record {
                let (header, count) = (Header::of(self.csv, &self.parsed), self.parsed.count);
                return Ok(Some(Row {
                    header,
                    start: extent.record.start,
                    end: extent.record.end,
                    next: self.at,
                    count,
                }));
            }
        }
        Ok(None)
    }
}

/// A cell such as `1.200`, in a column that would be inferred as numbers.
fn thousands_or_fraction(records: &[Vec<String>]) -> Option<&str> {
    let is_doubtful = |cell: &&str| {
        let (whole, rest) = cell.trim_start_matches('-').split_once('.').unwrap_or_default();
        (1..=3).contains(&whole.len()) && !whole.starts_with('0') && rest.len() == 3
    };
    (0..records.first()?.len()).find_map(|place| {
        let mut cells =
            records.iter().filter_map(|record| Some(record.get(place)?.trim())).filter(|cell| !cell.is_empty());
        cells.clone().all(|cell| crate::number::parse_double(cell).is_some()).then(|| cells.find(is_doubtful))?
    })
}
