//! Queries and the relations that they read.

use sparkql_runtime::Type;

use super::{Call, Expr, ExprKind, Ident, Item, Name, SortKey, Window};
use crate::Span;

/// `[WITH ..] body [ORDER BY ..] [LIMIT ..] [OFFSET ..]`
#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    pub with: Vec<Cte>,
    /// `WITH RECURSIVE`
    pub recursive: bool,
    pub body: Body,
    pub clauses: Clauses,
    pub span: Span,
}

impl Query {
    pub fn new(body: Body, span: Span) -> Query {
        Query { with: Vec::new(), recursive: false, body, clauses: Clauses::default(), span }
    }

    /// `SELECT items FROM from`
    pub fn select(items: Vec<Item>, from: Option<Relation>, span: Span) -> Query {
        Query::new(Body::Select(Box::new(Select { items, from, ..Select::default() })), span)
    }

    /// `SELECT * FROM relation`
    pub fn all_of(relation: Relation) -> Query {
        let span = relation.span;
        let star = Expr::new(ExprKind::Star { qualifier: Vec::new(), except: Vec::new() }, span);
        Query::select(vec![star.into()], Some(relation), span)
    }

    /// This query in parentheses, so that it can take a `WITH` and clauses besides its own.
    #[must_use]
    pub fn nested(self) -> Query {
        let span = self.span;
        Query::new(Body::Nested(Box::new(self)), span)
    }
}

/// `name [(columns)] [MAX RECURSION LEVEL n] AS (query)`
#[derive(Clone, Debug, PartialEq)]
pub struct Cte {
    pub name: Ident,
    pub columns: Vec<Ident>,
    pub max_recursion: Option<u32>,
    pub query: Query,
}

/// What makes a query's rows.
#[derive(Clone, Debug, PartialEq)]
pub enum Body {
    /// `TABLE t` and a bare `FROM t` are `SELECT * FROM t`.
    Select(Box<Select>),
    /// `VALUES (1, 'a'), (2, 'b')`. With an alias it is a subquery under `SELECT *`.
    Values(Vec<Vec<Expr>>),
    /// `first UNION a EXCEPT b`, applied from the left. An `INTERSECT` among other operators is an operand of its own.
    Set { first: Box<Query>, rest: Vec<SetOperand> },
    /// A query in parentheses that has clauses both inside and outside them.
    Nested(Box<Query>),
    /// `input |> a |> b`
    Pipe { input: Box<Query>, operators: Vec<PipeOperator> },
}

/// `UNION [ALL] query`
#[derive(Clone, Debug, PartialEq)]
pub struct SetOperand {
    pub op: SetOp,
    pub all: bool,
    pub query: Query,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SetOp {
    Union,
    Intersect,
    /// `EXCEPT` or `MINUS`
    Except,
}

/// The clauses that arrange a query's rows.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Clauses {
    /// `ORDER BY ALL` is one key, the name `ALL`: a column of that name comes first.
    pub order_by: Vec<SortKey>,
    /// `CLUSTER BY a` is `DISTRIBUTE BY a SORT BY a`.
    pub distribute_by: Vec<Expr>,
    pub sort_by: Vec<SortKey>,
    /// `LIMIT ALL` is no limit.
    pub limit: Option<Expr>,
    pub offset: Option<Expr>,
}

impl Clauses {
    pub fn is_empty(&self) -> bool {
        *self == Clauses::default()
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Select {
    pub distinct: bool,
    pub items: Vec<Item>,
    /// Commas are cross joins.
    pub from: Option<Relation>,
    pub filter: Option<Expr>,
    pub group_by: Option<GroupBy>,
    pub having: Option<Expr>,
    /// `WINDOW name AS (..)`
    pub windows: Vec<(Ident, Window)>,
    pub qualify: Option<Expr>,
}

/// `GROUP BY ALL` is one key, the name `ALL`: a column of that name comes first. `a, b WITH ROLLUP` is `ROLLUP(a, b)`,
/// and `a, b GROUPING SETS (..)` is those sets with `a` and `b` as `listed`.
#[derive(Clone, Debug, PartialEq)]
pub struct GroupBy {
    pub listed: Vec<Expr>,
    /// The grouping sets are the cross product of these.
    pub groupings: Vec<Grouping>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Grouping {
    /// One key, or inside `GROUPING SETS` any number: `(a, b)`, `()`.
    Keys(Vec<Expr>),
    Rollup(Vec<Vec<Expr>>),
    Cube(Vec<Vec<Expr>>),
    Sets(Vec<Grouping>),
}

/// Something in `FROM`.
#[derive(Clone, Debug, PartialEq)]
pub struct Relation {
    pub kind: RelationKind,
    pub alias: Option<Alias>,
    pub span: Span,
}

impl Relation {
    pub fn new(kind: RelationKind, span: Span) -> Relation {
        Relation { kind, alias: None, span }
    }

    /// `[LATERAL] (query)`
    pub fn subquery(query: Query, lateral: bool) -> Relation {
        let span = query.span;
        Relation::new(RelationKind::Subquery { query: Box::new(query), lateral }, span)
    }

    /// `self AS name(columns)`
    #[must_use]
    pub fn with_alias(self, name: Ident, columns: Vec<Ident>) -> Relation {
        let relation = if self.alias.is_some() { Relation::subquery(Query::all_of(self), false) } else { self };
        Relation { alias: Some(Alias { name, columns }), ..relation }
    }

    /// This relation and then `step`, which is written at `span`.
    #[must_use]
    pub fn then(self, step: Step, span: Span) -> Relation {
        let span = self.span.to(span);
        Relation::new(RelationKind::Step { input: Box::new(self), step: Box::new(step) }, span)
    }
}

/// `AS name [(columns)]`
#[derive(Clone, Debug, PartialEq)]
pub struct Alias {
    pub name: Ident,
    pub columns: Vec<Ident>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum RelationKind {
    /// A view, table or CTE, or in two parts ``format.`path` ``; with any `WITH (options)`.
    Table { name: Name, as_of: Option<AsOf>, options: Vec<Property> },
    /// `[LATERAL] (query)`, or `VALUES ..`.
    Subquery { query: Box<Query>, lateral: bool },
    /// `[LATERAL] explode(..)`
    Function { call: Box<Call>, lateral: bool },
    /// `[LATERAL] UNNEST(..)` or `[LATERAL] JSON_TABLE(..)`
    Generator { generator: Box<Generator>, lateral: bool },
    /// `input` and then a step. With an alias, this is a join in parentheses or an `UNPIVOT`.
    Step { input: Box<Relation>, step: Box<Step> },
}

impl RelationKind {
    /// Whether this may read the columns to its left.
    pub fn is_lateral(&self) -> bool {
        use RelationKind::*;
        matches!(
            self,
            Subquery { lateral: true, .. } | Function { lateral: true, .. } | Generator { lateral: true, .. }
        )
    }
}

/// A table function that has a syntax of its own.
#[derive(Clone, Debug, PartialEq)]
pub enum Generator {
    /// `UNNEST(arrays) [WITH ORDINALITY]`
    Unnest { arrays: Vec<Expr>, ordinality: bool },
    /// `JSON_TABLE(text, 'path' COLUMNS (..) [ERROR ON ERROR])`
    JsonTable { text: Expr, path: String, columns: Vec<(Ident, JsonColumn)>, fails: bool },
}

#[derive(Clone, Debug, PartialEq)]
pub enum JsonColumn {
    /// `FOR ORDINALITY`
    Ordinality,
    /// `type [EXISTS] [PATH 'path']`
    Path { ty: Type, exists: bool, path: Option<String> },
}

/// `VERSION AS OF 3` or `TIMESTAMP AS OF '..'`
#[derive(Clone, Debug, PartialEq)]
pub enum AsOf {
    Version(Expr),
    Timestamp(Expr),
}

/// An option of a source or of a table. The key is as written, without quotes. A key with no value has the empty string.
#[derive(Clone, Debug, PartialEq)]
pub struct Property {
    pub key: Ident,
    pub value: Expr,
}

/// What can follow a relation, in `FROM` or after `|>`.
#[derive(Clone, Debug, PartialEq)]
#[expect(clippy::large_enum_variant, reason = "a step is always in a box")]
pub enum Step {
    Join(Join),
    LateralView(LateralView),
    Pivot(Pivot),
    Unpivot(Unpivot),
    Sample(Sample),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Join {
    pub kind: JoinKind,
    pub right: Relation,
    pub condition: JoinCondition,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum JoinKind {
    /// `[INNER] JOIN`, `CROSS JOIN` or a comma.
    Inner,
    Left,
    Right,
    Full,
    Semi,
    Anti,
}

#[derive(Clone, Debug, PartialEq)]
pub enum JoinCondition {
    None,
    On(Expr),
    Using(Vec<Ident>),
    Natural,
}

/// `LATERAL VIEW [OUTER] call table AS columns`
#[derive(Clone, Debug, PartialEq)]
pub struct LateralView {
    pub outer: bool,
    pub call: Call,
    /// `None` when the name is left out, as in `explode(a) AS x`.
    pub table: Option<Ident>,
    pub columns: Vec<Ident>,
}

/// `PIVOT (aggregates FOR columns IN (values))`
#[derive(Clone, Debug, PartialEq)]
pub struct Pivot {
    pub aggregates: Vec<Item>,
    pub columns: Vec<Name>,
    /// `None` for `IN (ANY)`. With several columns each value is a struct.
    pub values: Option<Vec<Item>>,
}

/// `UNPIVOT [INCLUDE NULLS] (values FOR name IN (groups))`
#[derive(Clone, Debug, PartialEq)]
pub struct Unpivot {
    pub include_nulls: bool,
    pub values: Vec<Ident>,
    pub name: Ident,
    /// The columns that give one row each, and that row's label.
    pub groups: Vec<(Vec<Name>, Option<Ident>)>,
}

/// `TABLESAMPLE (size) [REPEATABLE (seed)]`
#[derive(Clone, Debug, PartialEq)]
pub struct Sample {
    pub size: SampleSize,
    pub seed: Option<i64>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum SampleSize {
    /// `10 PERCENT` or `BUCKET 1 OUT OF 10`, from 0 to 100.
    Percent(f64),
    Rows(Expr),
}

/// What follows `|>`.
#[derive(Clone, Debug, PartialEq)]
pub struct PipeOperator {
    pub kind: PipeKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum PipeKind {
    /// It has no `FROM`.
    Select(Box<Select>),
    Extend(Vec<Item>),
    Set(Vec<(Ident, Expr)>),
    Drop(Vec<Name>),
    As(Ident),
    Where(Expr),
    /// `AGGREGATE items GROUP BY keys`
    Aggregate {
        items: Vec<Item>,
        keys: Vec<Item>,
    },
    Step(Box<Step>),
    Combine(Box<SetOperand>),
    Clauses(Box<Clauses>),
}
