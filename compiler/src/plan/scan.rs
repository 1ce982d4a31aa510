//! Files, as a plan reads them.

use std::rc::Rc;

use super::{Column, Expr};
use crate::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Csv,
    Json,
    Text,
    Parquet,
    Arrow,
}

/// Files with their schema. All uses of a view share one, so that its malformed records are reported once.
#[derive(Debug)]
pub struct FileSource {
    pub id: u32,
    /// The view's name, or else the path.
    pub name: String,
    pub format: Format,
    /// String expressions without columns. `path` is one of them.
    pub options: Vec<(String, Expr)>,
    /// The columns in the files, with the corrupt-record and rescued columns.
    pub schema: Vec<sparkql_runtime::Column>,
    /// What each of those is for.
    pub roles: Vec<sparkql_runtime::scan::Role>,
    /// The columns that folder names give.
    pub partitions: Vec<sparkql_runtime::Column>,
    /// The size of the files, if they could be seen at compile time.
    pub bytes: Option<u64>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Scan {
    pub source: Rc<FileSource>,
    pub columns: Vec<(Column, Read)>,
    /// Conditions on partition columns alone. A file that fails one is not opened.
    pub file_filters: Vec<Expr>,
}

/// Where a scan's column comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Read {
    /// This column of the schema.
    Data(usize),
    /// This partition column.
    Partition(usize),
    /// The `_metadata` struct.
    Metadata,
    /// `input_file_name()`.
    FileName,
}

/// The option `path` of a reader or a writer.
pub fn path_among(options: &[(String, Expr)]) -> Option<&Expr> {
    options.iter().find(|(name, _)| name.eq_ignore_ascii_case("path")).map(|(_, path)| path)
}
