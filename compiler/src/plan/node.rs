//! The operators of a plan.

use sparkql_runtime::function::Declaration;

use super::{Column, ColumnId, Expr, Partial, Query, Scan, Stages};
use crate::Span;

#[derive(Clone, Debug)]
pub enum Plan {
    Scan(Scan),
    /// Rows of expressions. With no columns and one row, this is what a `SELECT` without `FROM` reads.
    Values {
        columns: Vec<Column>,
        rows: Vec<Vec<Expr>>,
    },
    /// `range()`. The bounds are bigints without columns.
    Range {
        column: Column,
        start: Box<Expr>,
        end: Box<Expr>,
        step: Box<Expr>,
    },
    /// Adds columns. Each may read those before it.
    Project {
        input: Box<Plan>,
        columns: Vec<(Column, Expr)>,
    },
    Filter {
        input: Box<Plan>,
        condition: Expr,
    },
    /// Repeats each row for each element of a collection.
    Generate(Box<Generate>),
    /// Repeats each row for each of `rows`, which fill `columns`: `stack`, `UNPIVOT` and grouping sets.
    Expand {
        input: Box<Plan>,
        columns: Vec<Column>,
        rows: Vec<Vec<Expr>>,
    },
    Aggregate(Box<Aggregate>),
    Window(Box<Window>),
    /// A stable sort. The optimiser sets `limit` when only the first rows are read.
    Sort {
        input: Box<Plan>,
        keys: Vec<SortKey>,
        limit: Option<Expr>,
    },
    /// `count` and `offset` are bigints without columns.
    Limit {
        input: Box<Plan>,
        count: Option<Expr>,
        offset: Option<Expr>,
    },
    Join(Box<Join>),
    /// Says which columns the operator above must store. That operator's keys may still read the others.
    Keep {
        input: Box<Plan>,
        columns: Vec<ColumnId>,
    },
    /// The rows of each input in turn. Has only `columns`, whose types each input's columns have too.
    Union {
        inputs: Vec<Query>,
        columns: Vec<Column>,
    },
    Recursive(Box<Recursive>),
    /// The rows of `body`, which may read those of `stored` any number of times. Two with one `id` store the same rows.
    With {
        id: u32,
        stored: Box<Query>,
        body: Box<Plan>,
    },
    /// The rows that the `With` of this `id` stored.
    Stored {
        id: u32,
        columns: Vec<Column>,
        /// The optimiser's guess at their number.
        rows: Option<f64>,
    },
    /// The rows that the last round of the recursive query `id` gave.
    LastRound {
        id: u32,
        columns: Vec<Column>,
    },
    Stages(Box<Stages>),
}

#[derive(Clone, Debug)]
pub struct Generate {
    pub input: Plan,
    /// An array, a map or a variant.
    pub collection: Expr,
    /// Gives one row of nulls for a null or empty collection.
    pub outer: bool,
    pub position: Option<Column>,
    /// A map's key, or an object's.
    pub key: Option<Column>,
    pub value: Option<Column>,
}

/// Has only its keys and its calls. With no keys it gives one row, even for no input.
#[derive(Clone, Debug)]
pub struct Aggregate {
    pub input: Plan,
    pub keys: Vec<(Column, Expr)>,
    pub calls: Vec<(Column, AggregateCall)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct AggregateCall {
    pub function: &'static Declaration,
    pub args: Vec<Expr>,
    pub distinct: bool,
    /// The arguments are evaluated only for rows that pass.
    pub filter: Option<Expr>,
    /// `WITHIN GROUP (ORDER BY ...)`
    pub order: Vec<SortKey>,
    pub partial: Partial,
    pub span: Span,
}

impl AggregateCall {
    /// Whether the order of its rows counts.
    pub fn takes_position(&self) -> bool {
        self.function.parameters.iter().any(|&(_, ty)| ty == "Position")
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct SortKey {
    pub expr: Expr,
    pub descending: bool,
    pub nulls_first: bool,
}

/// Window calls that share a partitioning and an order.
#[derive(Clone, Debug)]
pub struct Window {
    pub input: Plan,
    pub partition: Vec<Expr>,
    pub order: Vec<SortKey>,
    pub calls: Vec<(Column, WindowCall)>,
    /// Set by the optimiser when only the first rows of each partition, by `row_number()`, are read.
    pub limit: Option<u64>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum WindowCall {
    RowNumber,
    Rank,
    DenseRank,
    PercentRank,
    CumeDist,
    Ntile(u64),
    /// `lead`, or `lag` for an offset below zero. `default` has the type of `value`.
    Offset {
        value: Expr,
        offset: i64,
        default: Box<Expr>,
        ignore_nulls: bool,
    },
    /// `nth_value`, from 1.
    Nth {
        value: Expr,
        nth: u64,
        ignore_nulls: bool,
        frame: Frame,
    },
    Aggregate {
        call: Box<AggregateCall>,
        frame: Frame,
    },
}

/// The rows of the partition that a call sees. Both ends are included.
#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    pub start: Bound,
    pub end: Bound,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Bound {
    /// The partition's own start or end.
    Unbounded,
    /// This many rows after the current one, or before it if negative.
    Rows(i64),
    /// `RANGE ... CURRENT ROW`: the first or last of the rows that tie with the current one.
    Peers,
    /// `RANGE`: the first or last row whose one sort key is within this value, which has the key's type and is computed
    /// from the current row: `km - 10`.
    Value(Box<Expr>),
}

/// The hash table is built from `right`.
#[derive(Clone, Debug)]
pub struct Join {
    pub kind: JoinKind,
    pub left: Plan,
    pub right: Plan,
    /// Equalities that the optimiser took out of `condition`.
    pub keys: Vec<JoinKey>,
    pub condition: Option<Expr>,
    /// Whether `right` may read the columns of `left`. Decorrelation leaves no such join.
    pub lateral: bool,
}

impl Join {
    /// Leaves the join without its `condition`, and gives the parts that must all hold.
    pub fn take_conditions(&mut self) -> Vec<Expr> {
        self.condition.take().map_or_else(Vec::new, Expr::conjuncts)
    }
}

#[derive(Clone, Debug)]
pub enum JoinKind {
    Inner,
    Left,
    Right,
    Full,
    /// Has only the columns of the left.
    Semi,
    /// Has only the columns of the left.
    Anti,
    /// As `Left`, but a second match is the error of the scalar subquery at this span.
    Single(Span),
    /// Has each row of the left once, with a boolean that says whether it has a match.
    Mark(Column),
}

/// Two expressions of one type, each over its own side.
#[derive(Clone, Debug)]
pub struct JoinKey {
    pub left: Expr,
    pub right: Expr,
    pub null_matches: bool,
}

/// `WITH RECURSIVE`: the rows of `seed`, then those of `step` until a round gives none. Has only `columns`.
#[derive(Clone, Debug)]
pub struct Recursive {
    pub id: u32,
    pub seed: Query,
    pub step: Query,
    pub columns: Vec<Column>,
    pub most_rounds: u64,
    /// Set by the optimiser when only the first rows are read, so that the rounds need not end by themselves.
    pub limit: Option<Expr>,
    pub span: Span,
}

impl Plan {
    /// One row with no columns.
    pub fn unit() -> Plan {
        Plan::Values { columns: Vec::new(), rows: vec![Vec::new()] }
    }

    #[must_use]
    pub fn project(self, columns: Vec<(Column, Expr)>) -> Plan {
        if columns.is_empty() { self } else { Plan::Project { input: Box::new(self), columns } }
    }

    /// The rows for which all of `conditions` hold.
    #[must_use]
    pub fn filter(self, conditions: impl IntoIterator<Item = Expr>) -> Plan {
        match Expr::all(conditions.into_iter().collect()) {
            Some(condition) => Plan::Filter { input: Box::new(self), condition },
            None => self,
        }
    }

    #[must_use]
    pub fn aggregate(self, keys: Vec<(Column, Expr)>, calls: Vec<(Column, AggregateCall)>) -> Plan {
        Plan::Aggregate(Box::new(Aggregate { input: self, keys, calls }))
    }

    /// This plan, in which `Stored` operators of `id` give the rows of `stored`.
    #[must_use]
    pub fn with(self, id: u32, stored: Query) -> Plan {
        Plan::With { id, stored: Box::new(stored), body: Box::new(self) }
    }

    #[must_use]
    pub fn join(self, kind: JoinKind, right: Plan, condition: Option<Expr>) -> Plan {
        self.join_by(kind, right, Vec::new(), condition)
    }

    #[must_use]
    pub fn join_by(self, kind: JoinKind, right: Plan, keys: Vec<JoinKey>, condition: Option<Expr>) -> Plan {
        Plan::Join(Box::new(Join { kind, left: self, right, keys, condition, lateral: false }))
    }
}
