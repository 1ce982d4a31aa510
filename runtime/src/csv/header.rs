//! The names in a header, and which of the schema's columns they stand for.

use std::collections::HashMap;

use super::{format::Csv, plain::Parsed};
use crate::{Column, Error, Result, Type, error::quoted, field::Guess};

#[derive(Clone)]
pub struct Header {
    /// As written, and empty for null.
    pub cells: Vec<String>,
    /// As Spark makes them: one that is missing or repeated has its position in it.
    pub names: Vec<String>,
    is_utf8: bool,
}

/// Where the schema's fields are in a file.
#[derive(Default)]
pub struct Matched {
    /// `None` for the schema's own order and width.
    pub places: Option<Vec<usize>>,
    pub note: Option<String>,
}

pub fn unnamed(place: usize) -> String {
    format!("_c{place}")
}

/// What counts of a name.
fn key(name: &str) -> String {
    name.trim().to_lowercase()
}

impl Header {
    pub fn of(csv: &Csv, parsed: &Parsed) -> Header {
        // A file's first records are read as headers too, and a huge cell of theirs is not worth its copies.
        const LONGEST: usize = 1 << 20;
        let start = |text: &str| text[..text.floor_char_boundary(LONGEST)].to_owned();
        let cell = |(bytes, form)| start(csv.text_of(&String::from_utf8_lossy(bytes), form).unwrap_or_default());
        let cells: Vec<String> = parsed.fields().map(cell).collect();
        let mut uses = HashMap::<_, usize>::new();
        cells.iter().for_each(|cell| *uses.entry(cell.to_lowercase()).or_default() += 1);
        let name = |(place, cell): (usize, &String)| match uses[&cell.to_lowercase()] {
            _ if cell.is_empty() => unnamed(place),
            1 => cell.clone(),
            _ => format!("{cell}{place}"),
        };
        let names = cells.iter().enumerate().map(name).collect();
        Header { cells, names, is_utf8: parsed.fields().all(|(bytes, _)| str::from_utf8(bytes).is_ok()) }
    }

    /// Whether no cell but the first is filled.
    pub fn is_title(&self) -> bool {
        self.cells.iter().skip(1).all(|cell| cell.trim().is_empty())
    }

    /// Whether the first cell is a number, a date or a boolean.
    pub fn starts_with_value(&self, csv: &Csv) -> bool {
        self.cells.first().is_some_and(|cell| csv.rules.guess(cell) != Guess::String)
    }

    fn places(&self, columns: &[Column]) -> Vec<Option<usize>> {
        find_places(&[&self.names, &self.cells], columns.iter().map(|column| column.name))
    }

    /// Whether it would be a valid record, with a value that is not a string.
    fn is_record(&self, csv: &Csv, columns: &[Column]) -> bool {
        let is_typed = |ty| !matches!(ty, Type::String | Type::Binary | Type::Variant | Type::Void);
        let mut typed = self.cells.iter().zip(columns).filter(|(cell, column)| !cell.is_empty() && is_typed(column.ty));
        typed.clone().next().is_some() && typed.all(|(cell, column)| csv.rules.read(cell, column.ty).is_ok())
    }
}

/// The place of each of `wanted`, by the first of `spellings` that has it. No place is given twice.
pub fn find_places<'a>(spellings: &[&[String]], wanted: impl Iterator<Item = &'a str>) -> Vec<Option<usize>> {
    let mut known = HashMap::<_, Vec<usize>>::new();
    for (place, name) in spellings.iter().flat_map(|names| names.iter().enumerate()).rev() {
        known.entry(key(name)).or_default().push(place);
    }
    let mut is_taken = vec![false; spellings.first().map_or(0, |names| names.len())];
    let take = |name| {
        let places = known.get_mut(&key(name))?;
        std::iter::from_fn(|| places.pop()).find(|&place| !std::mem::replace(&mut is_taken[place], true))
    };
    wanted.map(take).collect()
}

pub fn names_the_schema(csv: &Csv, header: &Header) -> bool {
    csv.columns.as_ref().is_some_and(|columns| header.places(columns).iter().all(Option::is_some))
}

pub fn match_schema(csv: &Csv, header: &Header) -> Result<Matched> {
    let encoding_help = "the header is not UTF-8: the option encoding names the file's own, such as windows-1252";
    let Some(columns) = csv.columns.as_deref() else {
        let unreadable =
            || Error::new("MALFORMED_CSV_RECORD", "the columns' names cannot be read").with_help(encoding_help);
        return header.is_utf8.then(Matched::default).ok_or_else(unreadable);
    };
    if csv.enforces_schema == Some(true) {
        return Ok(Matched::default());
    }
    let places = header.places(columns);
    let is_in_place = columns.len() == header.names.len()
        && places.iter().enumerate().all(|(own, place)| place.is_none_or(|place| place == own));
    let missing = list(columns.iter().zip(&places).filter(|(_, place)| place.is_none()).map(|(column, _)| column.name));
    let found = list(header.names.iter().map(String::as_str));
    let places: Option<Vec<usize>> = places.into_iter().collect();

    let (message, help) = match (csv.enforces_schema, &places) {
        (None, Some(_)) => return Ok(Matched { places, note: None }),
        (Some(_), Some(_)) if is_in_place => return Ok(Matched::default()),
        (Some(_), _) => {
            let schema = list(columns.iter().map(|column| column.name));
            (format!("the header has {found} and the schema has {schema}"), "without enforceSchema, columns go by name")
        }
        (None, None) if is_in_place && header.is_record(csv, columns) => {
            (format!("the first line is a record and not a header: {found}"), "header 'false' reads it as one")
        }
        (None, None) if is_in_place => {
            let note = format!("the header has no {missing}, so columns are taken by position");
            return Ok(Matched { places: None, note: Some(note) });
        }
        (None, None) => (
            format!("the header has no {missing}; it has {found}"),
            if header.is_utf8 { "enforceSchema 'true' takes columns by position" } else { encoding_help },
        ),
    };
    Err(Error::new("CSV_HEADER_MISMATCH", message).with_help(help))
}

/// Some names for a message.
fn list<'a>(mut names: impl Iterator<Item = &'a str>) -> String {
    const SHOWN: usize = 20;
    let shown = Vec::from_iter(names.by_ref().take(SHOWN).map(quoted)).join(", ");
    match names.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
