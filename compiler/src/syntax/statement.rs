//! Scripts and their statements.

use sparkql_runtime::Type;

use super::{Expr, Ident, Name, Property, Query};
use crate::Span;

/// Statements, in the order in which they run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Script {
    pub statements: Vec<Statement>,
}

/// A statement, and where it was written.
#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    pub kind: StatementKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StatementKind {
    Query(Box<Query>),
    /// `CREATE [OR REPLACE] [[GLOBAL] TEMP] VIEW name [(columns)] AS query`, or `CACHE TABLE name AS query`.
    CreateView {
        target: Target,
        columns: Vec<Ident>,
        query: Box<Query>,
    },
    /// `CREATE [OR REPLACE] [GLOBAL] TEMP VIEW name [(columns)] USING format OPTIONS (..)`
    CreateSource {
        target: Target,
        columns: Vec<ColumnDefinition>,
        storage: Storage,
    },
    CreateTable(Box<CreateTable>),
    Insert(Box<Insert>),
    /// `INSERT OVERWRITE [LOCAL] DIRECTORY 'path' USING format OPTIONS (..) query`
    InsertDirectory {
        storage: Storage,
        query: Box<Query>,
    },
    /// `CREATE MACRO` or `CREATE FUNCTION`. Expansion leaves none.
    CreateRoutine(Box<Routine>),
    /// `DECLARE [OR REPLACE] [VARIABLE] name [ty] [DEFAULT value]`
    Declare {
        name: Ident,
        replace: bool,
        ty: Option<Type>,
        value: Option<Expr>,
    },
    /// `SET VAR a = 1, b = 2`
    SetVariables(Vec<(Name, Expr)>),
    /// `SET VAR (a, b) = (query)`
    SetVariablesFrom {
        names: Vec<Name>,
        query: Box<Query>,
    },
    /// `SET TIME ZONE 'zone'`, or an interval. `None` is `LOCAL`.
    SetTimeZone(Option<Expr>),
    /// `SET key = value`
    Set {
        key: String,
        value: String,
    },
    /// `RESET [key]`
    Reset(Option<String>),
    /// `DROP VIEW`, `DROP TEMPORARY FUNCTION`, `DROP MACRO` or `DROP TEMPORARY VARIABLE`.
    Drop {
        object: Object,
        name: Name,
        if_exists: bool,
    },
    /// Routing leaves none.
    Describe(Box<Describe>),
    /// A statement of which only the first words are read. Routing leaves none.
    Command {
        verb: Verb,
        text: String,
    },
}

/// `DESCRIBE HISTORY table [LIMIT n]` or `DESCRIBE DETAIL table`
#[derive(Clone, Debug, PartialEq)]
pub struct Describe {
    pub what: Description,
    /// A name, or else a string that is the path.
    pub table: Expr,
    pub limit: Option<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Description {
    History,
    Detail,
}

/// What a `CREATE` makes, and what it does if that exists.
#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    pub name: Name,
    /// `GLOBAL TEMP`: the view is read as `global_temp.name`.
    pub global: bool,
    pub if_exists: IfExists,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IfExists {
    Fail,
    /// `OR REPLACE`
    Replace,
    /// `IF NOT EXISTS`
    Keep,
}

/// `name TYPE [NOT NULL]`
#[derive(Clone, Debug, PartialEq)]
pub struct ColumnDefinition {
    pub name: Ident,
    pub ty: Type,
    pub nullable: bool,
}

/// `USING format OPTIONS (..)`. A `LOCATION`, or the path of a `DIRECTORY`, is the option `path`. `STORED AS` is `USING`,
/// and the format is `parquet` where none is given.
#[derive(Clone, Debug, PartialEq)]
pub struct Storage {
    pub format: Ident,
    pub options: Vec<Property>,
}

/// `CREATE TABLE name [(columns)] USING .. [PARTITIONED BY (..)] [LOCATION ..] [AS query]`
#[derive(Clone, Debug, PartialEq)]
pub struct CreateTable {
    pub target: Target,
    /// With those that `PARTITIONED BY (day DATE)` defines, last.
    pub columns: Vec<ColumnDefinition>,
    pub storage: Storage,
    pub partitioned_by: Vec<Ident>,
    pub query: Option<Query>,
}

/// `INSERT INTO|OVERWRITE table [PARTITION (a = 1, b)] [(columns)] [BY NAME] query`
#[derive(Clone, Debug, PartialEq)]
pub struct Insert {
    pub table: Name,
    pub overwrite: bool,
    pub partition: Vec<(Ident, Option<Expr>)>,
    pub columns: Vec<Ident>,
    pub by_name: bool,
    pub query: Query,
}

/// A macro or a SQL function.
#[derive(Clone, Debug, PartialEq)]
pub struct Routine {
    pub name: Ident,
    /// `CREATE MACRO`, not `CREATE FUNCTION`.
    pub is_macro: bool,
    pub if_exists: IfExists,
    pub parameters: Vec<Parameter>,
    pub body: RoutineBody,
}

/// `name [TYPE] [DEFAULT value]`
#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    pub name: Ident,
    pub ty: Option<Type>,
    pub default: Option<Expr>,
}

/// What a routine stands for, and what it `RETURNS`, if it says.
#[derive(Clone, Debug, PartialEq)]
pub enum RoutineBody {
    Scalar { value: Expr, returns: Option<Type> },
    Table { query: Box<Query>, returns: Vec<ColumnDefinition> },
}

/// What a script can define for itself, and so may drop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Object {
    View,
    Routine,
    Variable,
}

/// The kind of a [`StatementKind::Command`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verb {
    /// `CACHE TABLE`, `UNCACHE`, `REFRESH`, `CLEAR CACHE` or `ANALYZE`: it changes no result.
    Tuning,
    /// `DROP`, `TRUNCATE`, `DELETE` or `ALTER`, with that word.
    Destructive(String),
    /// `UPDATE`, `SHOW`, `DESCRIBE` and the rest, with the words that name it.
    Other(String),
}
