//! Files, as a plan reads them.

use std::rc::Rc;

use sparkql_runtime::scan::Test;

use super::{Column, Expr};
use crate::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Csv,
    Json,
    Text,
    Parquet,
    Arrow,
    Delta,
    /// The rows of `DESCRIBE HISTORY`.
    DeltaHistory,
    /// The row of `DESCRIBE DETAIL`.
    DeltaDetail,
}

impl Format {
    /// Whether its files state their own schema, and keep each column apart.
    pub fn is_columnar(self) -> bool {
        matches!(self, Format::Parquet | Format::Arrow | Format::Delta)
    }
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
    /// Whether the script named a pipe that the host has saved. `path` is then standard input, which gives the copy.
    pub is_saved: bool,
    /// The columns in the files, with the corrupt-record and rescued columns.
    pub schema: Vec<sparkql_runtime::Column>,
    /// What each of those is for.
    pub roles: Vec<sparkql_runtime::scan::Role>,
    /// The columns that folder names give.
    pub partitions: Vec<sparkql_runtime::Column>,
    /// Where those stand among all the columns, in order, if they do not come last.
    pub partition_places: Vec<usize>,
    /// The size of the files, if they could be seen at compile time.
    pub bytes: Option<u64>,
    /// About how many rows they have, if they told.
    pub rows: Option<u64>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Scan {
    pub source: Rc<FileSource>,
    pub columns: Vec<(Column, Read)>,
    /// Conditions on partition columns alone. A file that fails one is not opened.
    pub file_filters: Vec<Expr>,
    /// The filter above the scan keeps no row that fails one, so the scan may leave such rows out.
    pub tests: Vec<ColumnTest>,
}

#[derive(Clone, Debug)]
pub struct ColumnTest {
    /// Among the columns of the schema.
    pub column: usize,
    /// The positions of the struct fields that lead from there to the value.
    pub fields: Vec<usize>,
    pub test: Test,
    /// They read no column.
    pub operands: Vec<Expr>,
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
