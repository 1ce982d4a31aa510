//! A scan's columns, as generated code writes them down.

use crate::{Column, Type};

/// What one scan wants from a source.
#[derive(Clone, Copy, Debug)]
pub struct Table {
    /// The same for all scans of one view, so that its malformed records are reported once.
    pub id: u32,
    /// All the columns of the schema, in order.
    pub columns: &'static [Slot],
    /// The columns that folder names give.
    pub partitions: &'static [Column],
    /// Whether the script scans the source again, so that a pipe must be saved.
    pub rescanned: bool,
}

/// A column of the schema, and whether the query reads it.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub column: Column,
    pub role: Role,
    pub is_read: bool,
    /// If the query reads only parts of the value: for each, the positions of the struct fields that lead to it, through
    /// any arrays and maps. A reader may leave the other fields null.
    pub paths: &'static [&'static [usize]],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A field of the records.
    Field,
    /// The whole record, as a variant: `singleVariantColumn`.
    Whole,
    /// The text of a malformed record.
    Corrupt,
    /// What the schema lacks or could not take, as JSON.
    Rescued,
}

/// What a filter demands of a value, in a form that a file's statistics can answer. Null passes only `Null`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Test {
    Null,
    NotNull,
    Less,
    AtMost,
    AtLeast,
    Greater,
    /// It equals one of the operands.
    Among,
}

impl Table {
    /// A table for reading files to find their schema.
    pub const EMPTY: Table = Table::new(0, &[]);

    pub const fn new(id: u32, columns: &'static [Slot]) -> Table {
        Table { id, columns, partitions: &[], rescanned: false }
    }

    #[must_use]
    pub const fn partitioned_by(self, partitions: &'static [Column]) -> Table {
        Table { partitions, ..self }
    }

    #[must_use]
    pub const fn rescanned(self) -> Table {
        Table { rescanned: true, ..self }
    }

    /// The position of the column with this role, if there is one and the query reads it.
    pub fn wanted(&self, role: Role) -> Option<usize> {
        self.columns.iter().position(|slot| slot.role == role && slot.is_read)
    }
}

impl Slot {
    /// A field whose value the query reads.
    pub const fn read(name: &'static str, ty: Type) -> Slot {
        Slot { column: Column { name, ty, nullable: true }, role: Role::Field, is_read: true, paths: &[] }
    }

    /// A field that counts only towards whether its record is malformed.
    pub const fn check(name: &'static str, ty: Type) -> Slot {
        Slot { is_read: false, ..Slot::read(name, ty) }
    }

    #[must_use]
    pub const fn not_null(self) -> Slot {
        Slot { column: Column { nullable: false, ..self.column }, ..self }
    }

    #[must_use]
    pub const fn only(self, paths: &'static [&'static [usize]]) -> Slot {
        Slot { paths, ..self }
    }

    #[must_use]
    pub const fn role(self, role: Role) -> Slot {
        Slot { role, ..self }
    }
}
