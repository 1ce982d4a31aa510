//! What a scan looks for in each file.

use sparkql_runtime::{Error, Result, Type, scan::Slot, types::same_name};

/// A column of the schema, or something nested in one.
#[derive(Clone, Debug)]
pub struct Shape {
    /// Its name in the files, in any letter case.
    pub name: String,
    /// If set, it is found by this field id and not by its name.
    pub id: Option<i32>,
    pub ty: Type,
    /// A struct's fields, an array's element, or a map's key and value.
    pub inner: Vec<Shape>,
    pub(super) is_read: bool,
}

impl Shape {
    /// A `NOT NULL` column is read even where the query has no use for it.
    pub(super) fn of(slot: &Slot) -> Shape {
        let paths = match slot.paths {
            _ if !slot.is_read && slot.column.nullable => &[][..],
            [] => &[&[][..]],
            paths => paths,
        };
        Shape::new(slot.column.name, slot.column.ty, paths)
    }

    /// `paths` lead to what is read of it, through struct fields.
    fn new(name: &str, ty: Type, paths: &[&[usize]]) -> Shape {
        let inner = match ty {
            Type::Array(&element) => vec![Shape::new("element", element, paths)],
            Type::Map(&key, &value) => vec![Shape::new("key", key, &[&[]]), Shape::new("value", value, paths)],
            Type::Struct(fields) => {
                let through = |position: usize| {
                    let rest = paths.iter().filter(|path| path.first().is_none_or(|&first| first == position));
                    rest.map(|path| path.get(1..).unwrap_or_default()).collect::<Vec<_>>()
                };
                fields.iter().enumerate().map(|(at, field)| Shape::new(field.name, field.ty, &through(at))).collect()
            }
            _ => Vec::new(),
        };
        Shape { name: name.to_owned(), id: None, ty, inner, is_read: !paths.is_empty() }
    }

    pub(super) fn is(&self, name: &str, id: Option<i32>) -> bool {
        if self.id.is_some() { id == self.id } else { same_name(name, &self.name) }
    }

    /// Its position among fields with these names and ids.
    pub(super) fn find<'a>(&self, fields: impl Iterator<Item = (&'a str, Option<i32>)>) -> Result<Option<usize>> {
        let mut found = fields.enumerate().filter(|&(_, (name, id))| self.is(name, id));
        match (found.next(), found.next()) {
            (Some((_, (one, _))), Some((_, (other, _)))) => Err(Error::new(
                "FAILED_READ_FILE.NO_HINT",
                format!("{} could be its field {one} or its field {other}", self.name),
            )),
            (found, _) => Ok(found.map(|(position, _)| position)),
        }
    }
}
