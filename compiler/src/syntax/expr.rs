//! Names and expressions.

use sparkql_runtime::{Type, types::same_name};

use super::Query;
use crate::Span;

/// One part of a name, without its backquotes. Two are equal if their text is.
#[derive(Clone, Debug)]
pub struct Ident {
    pub text: String,
    /// Whether it stood in backquotes, which can make it a regular expression over column names.
    pub quoted: bool,
    pub span: Span,
}

impl Ident {
    pub fn new(text: impl Into<String>, span: Span) -> Ident {
        Ident { text: text.into(), quoted: false, span }
    }

    /// Whether this is `name`, in any letter case.
    pub fn is(&self, name: &str) -> bool {
        same_name(&self.text, name)
    }
}

impl PartialEq for Ident {
    fn eq(&self, other: &Ident) -> bool {
        self.text == other.text
    }
}

/// `a.b.c`. It has at least one part.
#[derive(Clone, Debug, PartialEq)]
pub struct Name {
    pub parts: Vec<Ident>,
}

impl Name {
    pub fn span(&self) -> Span {
        self.parts.iter().map(|part| part.span).reduce(Span::to).unwrap_or_default()
    }

    /// The only part of a name that has no dot.
    pub fn single(&self) -> Option<&Ident> {
        match self.parts.as_slice() {
            [only] => Some(only),
            _ => None,
        }
    }
}

impl From<Ident> for Name {
    fn from(ident: Ident) -> Name {
        Name { parts: vec![ident] }
    }
}

/// An expression, and where it was written.
#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

impl Expr {
    pub fn new(kind: ExprKind, span: Span) -> Expr {
        Expr { kind, span }
    }

    /// The column, variable or lambda parameter `name`.
    pub fn name(name: impl Into<Name>) -> Expr {
        let name = name.into();
        Expr { span: name.span(), kind: ExprKind::Name(name) }
    }

    pub fn string(text: impl Into<String>, span: Span) -> Expr {
        Expr::new(ExprKind::Literal(Literal::String(text.into())), span)
    }

    /// A plain call of the function `name`.
    pub fn call(name: &str, args: Vec<Expr>, span: Span) -> Expr {
        Expr::new(ExprKind::Call(Box::new(Call::new(Ident::new(name, span), args))), span)
    }

    /// `self.name`
    #[must_use]
    pub fn field(mut self, name: Ident) -> Expr {
        let span = self.span.to(name.span);
        match &mut self.kind {
            ExprKind::Name(path) => path.parts.push(name),
            _ => return Expr::new(ExprKind::Field { base: Box::new(self), name }, span),
        }
        Expr { span, ..self }
    }

    /// The text of a string literal.
    pub fn as_string(&self) -> Option<&str> {
        match &self.kind {
            ExprKind::Literal(Literal::String(text)) => Some(text),
            _ => None,
        }
    }
}

/// What an expression is. `a NOT LIKE b`, `a NOT IN (..)`, `a IS NOT TRUE` and their like are `NOT` around the plain
/// form, and `a IS DISTINCT FROM b` is `NOT (a <=> b)`.
#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    Literal(Literal),
    /// `:name`
    Parameter(Ident),
    /// `a` or `t.a.b`: a column, variable or lambda parameter, with any qualifier and fields. `current_date` and its
    /// like are names too when they have no parentheses, since a column of that name comes first.
    Name(Name),
    /// `*` or `t.* EXCEPT (a, b.c)`, in a select list or among arguments, as in `count(*)`.
    Star {
        qualifier: Vec<Ident>,
        except: Vec<Name>,
    },
    /// `base.name`, where `base` is not itself a name.
    Field {
        base: Box<Expr>,
        name: Ident,
    },
    /// `base[index]`
    Subscript {
        base: Box<Expr>,
        index: Box<Expr>,
    },
    /// `base:a.b[0]['k']`
    Path {
        base: Box<Expr>,
        steps: Vec<PathStep>,
    },
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// Two or more terms.
    And(Vec<Expr>),
    /// Two or more terms.
    Or(Vec<Expr>),
    /// `value IS [NOT] NULL`, or `UNKNOWN`.
    IsNull {
        value: Box<Expr>,
        negated: bool,
    },
    /// `value IS TRUE` or `value IS FALSE`.
    IsBoolean {
        value: Box<Expr>,
        expected: bool,
    },
    Between {
        value: Box<Expr>,
        low: Box<Expr>,
        high: Box<Expr>,
    },
    /// `value IN (a, b)`. A list that is one parameter, `IN (:ids)`, takes any number of values.
    InList {
        value: Box<Expr>,
        list: Vec<Expr>,
    },
    /// `value IN (query)`. The value of `(a, b) IN (query)` is a [`ExprKind::Struct`].
    InQuery {
        value: Box<Expr>,
        query: Box<Query>,
    },
    /// `value [I]LIKE pattern [ESCAPE 'c']`. `LIKE ANY` is an `OR` of these, and `LIKE ALL` an `AND`. `RLIKE` is a
    /// call of `rlike`.
    Like {
        value: Box<Expr>,
        pattern: Box<Expr>,
        escape: Option<char>,
        ignore_case: bool,
    },
    /// `value [NOT] LIKE ANY (patterns)`, or with `ALL` or `ILIKE`.
    LikeMany {
        value: Box<Expr>,
        patterns: Vec<Expr>,
        all: bool,
        negated: bool,
        ignore_case: bool,
    },
    /// `CASE [operand] WHEN a THEN b ... [ELSE otherwise] END`
    Case {
        operand: Option<Box<Expr>>,
        branches: Vec<(Expr, Expr)>,
        otherwise: Option<Box<Expr>>,
    },
    /// `CAST(value AS ty)` and `value::ty`, or `TRY_CAST(value AS ty)`.
    Cast {
        value: Box<Expr>,
        ty: Type,
        or_null: bool,
    },
    /// `value COLLATE name`
    Collate {
        value: Box<Expr>,
        collation: Name,
    },
    /// `struct(a, b AS c, *)` or `(a, b AS c)`.
    Struct(Vec<Item>),
    Call(Box<Call>),
    /// `x -> body` or `(x, i) -> body`.
    Lambda {
        parameters: Vec<Ident>,
        body: Box<Expr>,
    },
    /// `(query)`, as a value.
    Subquery(Box<Query>),
    /// `EXISTS (query)`
    Exists(Box<Query>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Null,
    Boolean(bool),
    /// As written, in upper case, with its minus sign and suffix: `-1`, `.5`, `1E3`, `2L`, `1.5BD`.
    Number(String),
    /// With escapes undone, and neighbouring strings joined.
    String(String),
    /// `DATE '..'`, `TIMESTAMP '..'`, `TIMESTAMP_NTZ '..'`, `X'..'` (binary), or `INTERVAL '1 day'` ([`Type::Interval`],
    /// whatever the units in the text).
    Typed(Type, String),
    /// `INTERVAL 1 DAY '-2' HOURS`: each amount, with its sign, and its unit in lower case and singular (`year`, `month`,
    /// `week`, `day`, `hour`, `minute`, `second`, `millisecond`, `microsecond` or `nanosecond`).
    Interval(Vec<(String, String)>),
    /// `INTERVAL -'1-2' YEAR TO MONTH`: the type is [`Type::YearMonth`] or [`Type::DayTime`].
    IntervalRange {
        negated: bool,
        text: String,
        ty: Type,
    },
}

/// A step of a path into a variant.
#[derive(Clone, Debug, PartialEq)]
pub enum PathStep {
    Key(String),
    Index(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    Not,
    Minus,
    Plus,
    BitNot,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    /// `%`
    Remainder,
    /// `div`
    IntegerDivide,
    /// `||`
    Concat,
    BitAnd,
    BitOr,
    BitXor,
    ShiftLeft,
    ShiftRight,
    /// `>>>`
    ShiftRightUnsigned,
    Equal,
    NotEqual,
    /// `<=>`
    NullSafeEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl BinaryOp {
    pub fn symbol(self) -> &'static str {
        match self {
            BinaryOp::Add => "+",
            BinaryOp::Subtract => "-",
            BinaryOp::Multiply => "*",
            BinaryOp::Divide => "/",
            BinaryOp::Remainder => "%",
            BinaryOp::IntegerDivide => "div",
            BinaryOp::Concat => "||",
            BinaryOp::BitAnd => "&",
            BinaryOp::BitOr => "|",
            BinaryOp::BitXor => "^",
            BinaryOp::ShiftLeft => "<<",
            BinaryOp::ShiftRight => ">>",
            BinaryOp::ShiftRightUnsigned => ">>>",
            BinaryOp::Equal => "=",
            BinaryOp::NotEqual => "<>",
            BinaryOp::NullSafeEqual => "<=>",
            BinaryOp::Less => "<",
            BinaryOp::LessOrEqual => "<=",
            BinaryOp::Greater => ">",
            BinaryOp::GreaterOrEqual => ">=",
        }
    }
}

/// A call of a function of any kind: scalar, aggregate, window or table.
///
/// | written | is |
/// | --- | --- |
/// | `EXTRACT(year FROM d)` | `extract('year', d)` |
/// | `SUBSTRING(s FROM a FOR b)` | `substring(s, a, b)` |
/// | `POSITION(a IN s)` | `locate(a, s)` |
/// | `OVERLAY(s PLACING t FROM a FOR b)` | `overlay(s, t, a, b)` |
/// | `TRIM(BOTH x FROM s)`, `LEADING`, `TRAILING` | `trim(x, s)`, `ltrim(x, s)`, `rtrim(x, s)` |
/// | `timestampadd(HOUR, n, t)`, `dateadd`, `date_add` | `timestampadd('HOUR', n, t)` |
/// | `timestampdiff(HOUR, a, b)`, `datediff`, `date_diff`, `timediff` | `timestampdiff('HOUR', a, b)` |
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub name: Ident,
    /// `session.name(..)`
    pub in_session: bool,
    pub args: Vec<Expr>,
    /// `name => value`. These follow the others.
    pub named: Vec<(Ident, Expr)>,
    pub distinct: bool,
    /// `WITHIN GROUP (ORDER BY ..)`
    pub within_group: Vec<SortKey>,
    /// `FILTER (WHERE ..)`
    pub filter: Option<Expr>,
    /// `IGNORE NULLS`
    pub ignore_nulls: bool,
    /// `RESPECT NULLS`
    pub respect_nulls: bool,
    pub over: Option<Window>,
}

impl Call {
    pub fn new(name: Ident, args: Vec<Expr>) -> Call {
        let (named, within_group) = (Vec::new(), Vec::new());
        Call {
            name,
            in_session: false,
            args,
            named,
            distinct: false,
            within_group,
            filter: None,
            ignore_nulls: false,
            respect_nulls: false,
            over: None,
        }
    }

    /// Whether the call has nothing that only an aggregate or a window function can take.
    pub fn is_plain(&self) -> bool {
        !self.distinct
            && !self.ignore_nulls
            && self.within_group.is_empty()
            && self.filter.is_none()
            && self.over.is_none()
    }
}

/// An expression and the names given to it: none, `AS a`, or for a generator `AS (a, b)`.
#[derive(Clone, Debug, PartialEq)]
pub struct Item {
    pub expr: Expr,
    pub aliases: Vec<Ident>,
    /// `expr` before its SQL functions were expanded. Spark names a column for their calls, not for their bodies.
    pub unexpanded: Option<Box<Expr>>,
}

impl From<Expr> for Item {
    fn from(expr: Expr) -> Item {
        Item { expr, aliases: Vec::new(), unexpanded: None }
    }
}

/// `expr [DESC] [NULLS FIRST]`, with the defaults filled in: nulls are the smallest values.
#[derive(Clone, Debug, PartialEq)]
pub struct SortKey {
    pub expr: Expr,
    pub descending: bool,
    pub nulls_first: bool,
}

/// What follows `OVER`.
#[derive(Clone, Debug, PartialEq)]
pub enum Window {
    /// A window of the `WINDOW` clause.
    Named(Ident),
    Spec {
        partition_by: Vec<Expr>,
        order_by: Vec<SortKey>,
        frame: Option<Frame>,
    },
}

/// `ROWS BETWEEN start AND end`. With only a start, the end is the current row.
#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    pub unit: FrameUnit,
    pub start: FrameBound,
    pub end: FrameBound,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FrameUnit {
    Rows,
    Range,
}

#[derive(Clone, Debug, PartialEq)]
pub enum FrameBound {
    UnboundedPreceding,
    Preceding(Expr),
    CurrentRow,
    Following(Expr),
    UnboundedFollowing,
}
