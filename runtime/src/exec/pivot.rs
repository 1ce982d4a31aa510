//! A result with a column for each value that a pivot finds as the program runs.
//!
//! Generated code gives each row with one array in the place of those columns. An element is a struct of the values
//! after `FOR`, and then of the measures for those values. This module spreads the array out.

use std::{collections::HashMap, sync::Mutex};

use super::{Context, Lane, Run, Sink, Worker, locked};
use crate::{
    Arena, Column, Error, List, Result, Value,
    row::{Reader, Writer},
};

pub const MOST_PIVOT_COLUMNS: usize = 10_000;

pub struct Pivot {
    /// Where the array is among the result's columns.
    pub position: usize,
    /// The columns under each heading. Their names follow the heading's.
    pub measures: &'static [Column],
    /// Runs the statements before the result. Its first row has the measures of a cell with no rows. Each later one is
    /// a heading: its values, and then their texts.
    pub find: Run,
}

/// How Spark spells a value as a column's name.
pub fn heading_name(parts: &[Option<impl AsRef<str>>]) -> String {
    let parts: Vec<_> = parts.iter().map(|part| part.as_ref().map_or("null", AsRef::as_ref)).collect();
    if let [only] = parts[..] { only.to_owned() } else { format!("{{{}}}", parts.join(", ")) }
}

pub fn too_many_pivot_columns() -> Error {
    Error::unsupported(format_args!("a pivot of more than {MOST_PIVOT_COLUMNS} columns"))
}

/// What a pivot has found.
pub(super) struct Headings<'a> {
    pub pivot: &'static Pivot,
    pub names: Vec<String>,
    /// The place of each heading, by its values as bytes.
    places: HashMap<Vec<u8>, usize, foldhash::fast::RandomState>,
    empty_cell: List<'a>,
}

impl<'a> Headings<'a> {
    pub fn find(pivot: &'static Pivot, context: &Context, parameters: &[Value], arena: &'a Arena) -> Result<Self> {
        let found = Found::default();
        (pivot.find)(context, parameters, &found)?;
        let mut reader = Reader::new(arena.slice(&locked(&found.0).bytes));
        let mut rows = std::iter::from_fn(|| (!reader.is_empty()).then(|| reader.get::<List>(arena)));
        let empty_cell = rows.next().unwrap_or_default();
        let (mut names, mut places, mut key) = (Vec::new(), HashMap::default(), Writer::default());
        for (values, texts) in rows.map(|row| row.split_at(row.len() / 2)) {
            places.insert(key_of(values, &mut key).to_vec(), names.len());
            names.push(heading_name(&texts.iter().map(|text| text.get::<&str>()).collect::<Vec<_>>()));
        }
        if names.len() * pivot.measures.len() > MOST_PIVOT_COLUMNS {
            return Err(too_many_pivot_columns());
        }
        Ok(Headings { pivot, names, places, empty_cell })
    }
}

fn key_of<'k>(values: &[Value], key: &'k mut Writer) -> &'k [u8] {
    key.bytes.clear();
    values.iter().for_each(|&value| key.put_canonical(value));
    &key.bytes
}

#[derive(Default)]
struct Found(Mutex<Writer>);

impl Sink for Found {
    fn lane<'a>(&'a self, worker: &'a Worker) -> Box<dyn Lane + 'a> {
        Box::new(FoundLane { found: self, worker })
    }
}

struct FoundLane<'a> {
    found: &'a Found,
    worker: &'a Worker,
}

impl Lane for FoundLane<'_> {
    fn push(&mut self, row: &[Value]) -> Result<()> {
        self.worker.wait_for_turn().map(|()| locked(&self.found.0).put(row))
    }

    fn end_block(&mut self) -> Result<()> {
        Ok(())
    }
}

/// Gives rows to `sink` with a column for each cell.
pub(super) struct Spread<'a> {
    pub headings: &'a Headings<'a>,
    pub sink: &'a dyn Sink,
}

impl Sink for Spread<'_> {
    fn lane<'a>(&'a self, worker: &'a Worker) -> Box<dyn Lane + 'a> {
        let (key, arena) = Default::default();
        Box::new(SpreadLane { headings: self.headings, lane: self.sink.lane(worker), key, arena })
    }
}

struct SpreadLane<'a> {
    headings: &'a Headings<'a>,
    lane: Box<dyn Lane + 'a>,
    key: Writer,
    arena: Arena,
}

impl Lane for SpreadLane<'_> {
    fn push(&mut self, row: &[Value]) -> Result<()> {
        let Headings { pivot, names, places, empty_cell } = self.headings;
        let (position, width) = (pivot.position, pivot.measures.len());
        self.arena.reset();
        let mut wide = self.arena.vec(row.len() + names.len() * width);
        wide.extend_from_slice_copy(&row[..position]);
        names.iter().for_each(|_| wide.extend_from_slice_copy(empty_cell));
        wide.extend_from_slice_copy(&row[position + 1..]);
        for cell in row[position].get::<List>().unwrap_or_default().iter().filter_map(|cell| cell.get::<List>()) {
            let (values, measures) = cell.split_at(cell.len() - width);
            let place = places.get(key_of(values, &mut self.key)).ok_or_else(changed)?;
            wide[position + place * width..][..width].copy_from_slice(measures);
        }
        self.lane.push(&wide)
    }

    fn end_block(&mut self) -> Result<()> {
        self.lane.end_block()
    }

    fn finish(&mut self) -> Result<()> {
        self.lane.finish()
    }
}

#[cold]
fn changed() -> Error {
    Error::new("PIVOT_VALUES_CHANGED", "a pivot met a value that was not there when it read its input for its columns")
        .with_help("list the values after IN, or pivot rows that do not change")
}
