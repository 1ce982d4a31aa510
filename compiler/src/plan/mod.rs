//! The logical plan: typed, with every name resolved. It knows nothing of SQL's syntax or of Rust's.
//!
//! Each column has an id of its own in the script, and expressions name columns by it. An operator passes on all the
//! columns of its input and may add some, unless it says otherwise. The optimiser drops those that nothing reads.

mod connector;
mod exchange;
mod explain;
mod expr;
mod node;
mod origin;
mod scan;
mod walk;

use std::{cell::Cell, rc::Rc};

pub use connector::*;
pub use exchange::*;
pub use expr::*;
pub use node::*;
pub use scan::*;
use sparkql_runtime::{Type, types::intern_name};
pub use walk::Columns;

use crate::Span;

/// The statements of a script that do something when it runs, in order. Only the last may give a result.
#[derive(Clone, Debug, Default)]
pub struct Script {
    pub parameters: Vec<Parameter>,
    pub statements: Vec<Statement>,
    pub ids: Ids,
    /// Connectors that the front end adds, for flags and parameters that are known only when the program runs.
    pub with: Connectors,
    /// Set if the plans are cut into stages for a cluster: the bytes of input that a task takes.
    pub task_size: Option<u64>,
    pub pivot: Option<Pivot>,
}

/// A column of the result that stands for a pivot's, which are known only when the program runs.
#[derive(Clone, Debug)]
pub struct Pivot {
    pub position: usize,
    /// The columns under each heading. Their names follow the heading's.
    pub measures: Vec<sparkql_runtime::Column>,
}

#[derive(Clone, Debug)]
pub struct Statement {
    pub query: Query,
    pub target: Target,
    /// The session's time zone, as `SET TIME ZONE` named it.
    pub zone: String,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Target {
    Result,
    /// Rows from which the columns of [`Script::pivot`] are made.
    Headings,
    Files(Box<Write>),
}

/// Files that a statement writes.
#[derive(Clone, Debug)]
pub struct Write {
    pub format: Format,
    /// String expressions without columns. `path` is one of them.
    pub options: Vec<(String, Expr)>,
    /// Positions among the query's columns.
    pub partition_by: Vec<usize>,
    pub mode: WriteMode,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WriteMode {
    Append,
    /// Replaces the folder, or only the partitions written if there are partition columns.
    Overwrite,
}

/// A value that is bound when the program runs. A list, as in `IN (:ids)`, is an array.
#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: String,
    pub ty: Type,
    pub span: Span,
}

/// A plan, and those of its columns that are wanted: in order, under their final names, perhaps repeated.
#[derive(Clone, Debug)]
pub struct Query {
    pub plan: Plan,
    pub columns: Vec<Column>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ColumnId(pub u32);

/// A column, or a name that an expression binds. Above an outer join the same id may be nullable where it was not.
#[derive(Clone, Copy, Debug)]
pub struct Column {
    pub id: ColumnId,
    pub name: &'static str,
    pub ty: Type,
    pub nullable: bool,
}

impl PartialEq for Column {
    fn eq(&self, other: &Column) -> bool {
        self.id == other.id
    }
}

impl Column {
    /// The column's value, in an expression that no SQL stands for.
    pub fn read(self) -> Expr {
        Expr::column(self, Span::default())
    }

    /// The column as a result shows it.
    pub fn described(self) -> sparkql_runtime::Column {
        sparkql_runtime::Column { name: self.name, ty: self.ty, nullable: self.nullable }
    }
}

/// Gives out the ids of one script. A clone goes on from the same count.
#[derive(Clone, Debug, Default)]
pub struct Ids(Rc<Cell<u32>>);

impl Ids {
    pub fn fresh(&self) -> u32 {
        self.0.replace(self.0.get() + 1)
    }

    pub fn column(&self, name: &str, ty: Type, nullable: bool) -> Column {
        Column { id: ColumnId(self.fresh()), name: intern_name(name), ty, nullable }
    }

    /// A new column to hold `expr`.
    pub fn column_for(&self, name: &str, expr: &Expr) -> Column {
        self.column(name, expr.ty, expr.nullable)
    }
}
