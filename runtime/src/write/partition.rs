//! Sends each row to the folder that its partition columns name.

use std::fmt::Write;

use crate::{Arena, Column, Error, Lane, Result, Type, Value, cast, datetime::Zone, scan::NULL_PARTITION};

/// Which columns name folders, and which are stored in the files.
pub struct Scheme {
    naming: Vec<(usize, Column)>,
    /// How each of their folders' names starts: `day=`.
    prefixes: Vec<String>,
    stored: Vec<(usize, Column)>,
    zone: Zone,
}

impl Scheme {
    pub fn new(columns: &[Column], partition_by: &[usize], zone: &Zone) -> Result<Scheme> {
        let naming: Vec<_> = partition_by.iter().map(|&at| (at, columns[at])).collect();
        let stored: Vec<_> = columns.iter().copied().enumerate().filter(|(at, _)| !partition_by.contains(at)).collect();
        let unfit = |ty: Type| ty.is_nested() || matches!(ty, Type::Variant | Type::Binary | Type::Interval);
        if let Some((_, Column { name, ty, .. })) = naming.iter().find(|(_, column)| unfit(column.ty)) {
            let message = format!("{name} is {}, which cannot name a folder", ty.sql());
            return Err(Error::new("INVALID_PARTITION_COLUMN_DATA_TYPE", message));
        }
        if naming.len() + stored.len() > columns.len() {
            return Err(Error::new("COLUMN_ALREADY_EXISTS", "a partition column is named twice"));
        }
        if stored.is_empty() && !naming.is_empty() {
            return Err(Error::new(
                "ALL_PARTITION_COLUMNS_NOT_ALLOWED",
                "the partition columns leave none for the files",
            ));
        }
        let prefix = |(_, column): &(usize, Column)| {
            let mut name = String::new();
            escape(&mut name, column.name);
            name + "="
        };
        Ok(Scheme { prefixes: naming.iter().map(prefix).collect(), naming, stored, zone: zone.clone() })
    }

    /// Whether all the rows go to one folder.
    pub fn is_flat(&self) -> bool {
        self.naming.is_empty()
    }

    pub fn stored_columns(&self) -> Vec<Column> {
        self.stored.iter().map(|&(_, column)| column).collect()
    }

    /// Writes `day=mon/shop=7/`.
    fn name_folder(&self, folder: &mut String, row: &[Value], arena: &Arena) {
        for (&(at, column), prefix) in self.naming.iter().zip(&self.prefixes) {
            folder.push_str(prefix);
            match row[at] {
                Value::Null | Value::Str("") => folder.push_str(NULL_PARTITION),
                value => escape(folder, cast::to_text(value, column.ty, &self.zone, arena)),
            }
            folder.push('/');
        }
    }
}

/// Hive's escapes, which Spark and DuckDB undo.
fn escape(out: &mut String, text: &str) {
    for c in text.chars() {
        if c.is_ascii_control() || matches!(c, '"' | '#' | '%' | '\'' | '*' | '/' | ':' | '=' | '?' | '['..='^' | '{') {
            let _ = write!(out, "%{:02X}", c as u32);
        } else {
            out.push(c);
        }
    }
}

/// Opens a lane to the file in a folder.
type Open<'a> = Box<dyn Fn(&str) -> Result<Box<dyn Lane + 'a>> + 'a>;

pub struct Partitioned<'a> {
    scheme: &'a Scheme,
    open: Open<'a>,
    /// The lanes that have rows of this block. None is kept longer, as there may be a great many.
    lanes: hashbrown::HashMap<String, Box<dyn Lane + 'a>, foldhash::fast::RandomState>,
    folder: String,
    arena: Arena,
}

impl<'a> Partitioned<'a> {
    pub fn new(scheme: &'a Scheme, open: Open<'a>) -> Self {
        Partitioned { scheme, open, lanes: Default::default(), folder: String::new(), arena: Arena::new() }
    }
}

impl Lane for Partitioned<'_> {
    fn push(&mut self, row: &[Value]) -> Result<()> {
        self.arena.reset();
        self.folder.clear();
        self.scheme.name_folder(&mut self.folder, row, &self.arena);
        let stored = self.arena.collect(self.scheme.stored.iter().map(|&(at, _)| row[at]));
        match self.lanes.get_mut(&self.folder) {
            Some(lane) => lane.push(stored),
            None => self.lanes.entry(self.folder.clone()).or_insert((self.open)(&self.folder)?).push(stored),
        }
    }

    fn end_block(&mut self) -> Result<()> {
        self.lanes.drain().try_for_each(|(_, mut lane)| lane.end_block().and_then(|()| lane.finish()))
    }
}
