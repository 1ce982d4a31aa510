//! Typed expressions. Every cast is explicit, so the arguments of an operation have just the types that it takes.

pub use sparkql_runtime::variant::Step as PathStep;
use sparkql_runtime::{Arena, Interval, Type, Value, function::Declaration};

use super::{Column, ColumnId, Query};
use crate::Span;

/// Two expressions are equal if they compute the same thing in the same way.
#[derive(Clone, Debug)]
pub struct Expr {
    pub op: Op,
    pub args: Vec<Expr>,
    pub ty: Type,
    /// False only if it can never be null.
    pub nullable: bool,
    pub span: Span,
}

impl PartialEq for Expr {
    fn eq(&self, other: &Expr) -> bool {
        self.is_like(other, |_| false)
    }
}

struct Likeness {
    commutes: fn(&Expr) -> bool,
    /// Pairs the variables of the lambdas and `Let`s around the two: their ids differ, and do not count.
    bound: Vec<(Column, Column)>,
}

impl Likeness {
    fn holds(&mut self, left: &Expr, right: &Expr) -> bool {
        if left.ty != right.ty || left.args.len() != right.args.len() {
            return false;
        }
        match (&left.op, &right.op) {
            (Op::Column(left), Op::Column(right)) => return left == right || self.bound.contains(&(*left, *right)),
            (Op::Let(left), Op::Let(right)) => self.bound.push((*left, *right)),
            (Op::Lambda(left), Op::Lambda(right)) if left.len() == right.len() => {
                self.bound.extend(left.iter().copied().zip(right.iter().copied()));
            }
            (left, right) if left != right => return false,
            _ => {}
        }
        stacker::maybe_grow(64 << 10, 1 << 20, || {
            if !(self.commutes)(left) {
                return left.args.iter().zip(&right.args).all(|(left, right)| self.holds(left, right));
            }
            let mut unmatched = terms(right);
            terms(left).into_iter().all(|term| {
                let position = unmatched.iter().position(|other| self.holds(term, other));
                position.map(|position| unmatched.remove(position)).is_some()
            }) && unmatched.is_empty()
        })
    }
}

/// The operands of `a + b + c`.
fn terms(expr: &Expr) -> Vec<&Expr> {
    let (mut terms, mut pending) = (Vec::new(), Vec::from_iter(&expr.args));
    while let Some(term) = pending.pop() {
        if term.op == expr.op && term.ty == expr.ty && !matches!(term.op, Op::Compare(_)) {
            pending.extend(&term.args);
        } else {
            terms.push(term);
        }
    }
    terms
}

/// What an expression does with its `args`.
#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    Column(Column),
    Literal(Literal),
    /// This one of the script's parameters.
    Parameter(usize),
    /// A declared function; arithmetic too. Defaults are filled in.
    Call(&'static Declaration),
    /// `[value]`, to the expression's type.
    Cast(OnFailure),
    /// `[left, right]`, of one type.
    Compare(Comparison),
    /// Any number of booleans, evaluated from the left as far as needed.
    And,
    Or,
    Not,
    IsNull,
    /// `[value, candidates...]`, of one type.
    In,
    /// `[condition, result, condition, result, ..., otherwise]`
    Case,
    Coalesce,
    /// `[value, body]`: evaluates `value` once, and lets `body` read it as this column.
    Let(Column),
    /// `[body]`, which reads these. Only an argument of a call; its type is its body's.
    Lambda(Vec<Column>),
    /// An array or a struct of the arguments, as the type says.
    List,
    /// `[struct]`: its field at this position.
    Field(usize),
    /// `[variant]`: the variant at this path, or null.
    VariantPath(Vec<PathStep>),
    /// It may read the columns of the operators around it. Decorrelation leaves none.
    Subquery(Box<Subquery>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnFailure {
    Error,
    Null,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    /// `<=>`: null equals null, and the result is never null.
    Same,
}

#[derive(Clone, Debug)]
pub struct Subquery {
    pub kind: SubqueryKind,
    pub query: Query,
}

impl PartialEq for Subquery {
    fn eq(&self, other: &Subquery) -> bool {
        self.kind == other.kind && self.query.columns == other.query.columns
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SubqueryKind {
    /// The one column of the one row; null if there is no row, and an error if there are more.
    Scalar,
    Exists,
    /// The expression has one argument for each of the query's columns, of the same type.
    In,
}

/// A constant, by the way it is held: the owned form of a runtime [`Value`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Literal {
    Null,
    Bool(bool),
    /// Any type that an integer holds: dates, timestamps, the ANSI intervals and a decimal's digits too.
    Integer(i128),
    /// The bits of an `f64`. A float is held widened.
    Floating(u64),
    Str(String),
    Bytes(Vec<u8>),
    Interval(Interval),
    List(Vec<Literal>),
    Map(Vec<(Literal, Literal)>),
}

impl Literal {
    /// `None` if the value holds a variant.
    pub fn from_value(value: Value) -> Option<Literal> {
        Some(match value {
            Value::Null => Literal::Null,
            Value::Bool(value) => Literal::Bool(value),
            Value::I8(value) => Literal::Integer(value.into()),
            Value::I16(value) => Literal::Integer(value.into()),
            Value::I32(value) => Literal::Integer(value.into()),
            Value::I64(value) => Literal::Integer(value.into()),
            Value::I128(value) => Literal::Integer(value),
            Value::F32(value) => Literal::Floating(f64::from(value).to_bits()),
            Value::F64(value) => Literal::Floating(value.to_bits()),
            Value::Str(value) => Literal::Str(value.to_owned()),
            Value::Bytes(value) => Literal::Bytes(value.to_owned()),
            Value::Interval(value) => Literal::Interval(value),
            Value::Variant(_) => return None,
            Value::List(values) => {
                Literal::List(values.iter().map(|&value| Literal::from_value(value)).collect::<Option<_>>()?)
            }
            Value::Map(entries) => {
                let entry = |&(key, value)| Literal::from_value(key).zip(Literal::from_value(value));
                Literal::Map(entries.iter().map(entry).collect::<Option<_>>()?)
            }
        })
    }

    pub fn to_value<'a>(&'a self, ty: Type, arena: &'a Arena) -> Value<'a> {
        match (self, ty) {
            (Literal::Bool(value), _) => Value::Bool(*value),
            (Literal::Integer(value), Type::TinyInt) => Value::I8(*value as i8),
            (Literal::Integer(value), Type::SmallInt) => Value::I16(*value as i16),
            (Literal::Integer(value), Type::Int | Type::Date | Type::YearMonth(..)) => Value::I32(*value as i32),
            (Literal::Integer(value), Type::Decimal(..)) => Value::I128(*value),
            (Literal::Integer(value), _) => Value::I64(*value as i64),
            (Literal::Floating(bits), Type::Float) => Value::F32(f64::from_bits(*bits) as f32),
            (Literal::Floating(bits), _) => Value::F64(f64::from_bits(*bits)),
            (Literal::Str(value), _) => Value::Str(value),
            (Literal::Bytes(value), _) => Value::Bytes(value),
            (Literal::Interval(value), _) => Value::Interval(*value),
            (Literal::List(items), Type::Array(element)) => {
                Value::List(arena.collect(items.iter().map(|item| item.to_value(*element, arena))))
            }
            (Literal::List(items), Type::Struct(fields)) => {
                Value::List(arena.collect(items.iter().zip(fields).map(|(item, field)| item.to_value(field.ty, arena))))
            }
            (Literal::Map(entries), Type::Map(keys, values)) => Value::Map(
                arena.collect(entries.iter().map(|(k, v)| (k.to_value(*keys, arena), v.to_value(*values, arena)))),
            ),
            (Literal::Null | Literal::List(_) | Literal::Map(_), _) => Value::Null,
        }
    }
}

impl Expr {
    /// An expression that is null only if an argument is.
    pub fn new(op: Op, args: Vec<Expr>, ty: Type, span: Span) -> Expr {
        Expr { nullable: args.iter().any(|arg| arg.nullable), op, args, ty, span }
    }

    #[must_use]
    pub fn nullable(self, nullable: bool) -> Expr {
        Expr { nullable, ..self }
    }

    pub fn column(column: Column, span: Span) -> Expr {
        Expr::new(Op::Column(column), Vec::new(), column.ty, span).nullable(column.nullable)
    }

    pub fn literal(literal: Literal, ty: Type, span: Span) -> Expr {
        let nullable = literal == Literal::Null;
        Expr::new(Op::Literal(literal), Vec::new(), ty, span).nullable(nullable)
    }

    pub fn null(ty: Type, span: Span) -> Expr {
        Expr::literal(Literal::Null, ty, span)
    }

    pub fn boolean(value: bool, span: Span) -> Expr {
        Expr::literal(Literal::Bool(value), Type::Boolean, span)
    }

    pub fn integer(value: i128, ty: Type, span: Span) -> Expr {
        Expr::literal(Literal::Integer(value), ty, span)
    }

    pub fn string(value: impl Into<String>, span: Span) -> Expr {
        Expr::literal(Literal::Str(value.into()), Type::String, span)
    }

    /// `left` and `right` have one type.
    pub fn compare(comparison: Comparison, left: Expr, right: Expr) -> Expr {
        let (span, nullable) = (left.span, comparison != Comparison::Same && (left.nullable || right.nullable));
        Expr::new(Op::Compare(comparison), vec![left, right], Type::Boolean, span).nullable(nullable)
    }

    /// All of `conditions`, or `None` if there are none.
    pub fn all(mut conditions: Vec<Expr>) -> Option<Expr> {
        let span = conditions.first()?.span;
        if conditions.len() == 1 { conditions.pop() } else { Some(Expr::new(Op::And, conditions, Type::Boolean, span)) }
    }

    #[must_use]
    pub fn negated(self) -> Expr {
        let span = self.span;
        Expr::new(Op::Not, vec![self], Type::Boolean, span)
    }

    #[must_use]
    pub fn null_test(self) -> Expr {
        let span = self.span;
        Expr::new(Op::IsNull, vec![self], Type::Boolean, span).nullable(false)
    }

    /// As `==`, but the operands of what `commutes` may stand in any order.
    pub fn is_like(&self, other: &Expr, commutes: fn(&Expr) -> bool) -> bool {
        Likeness { commutes, bound: Vec::new() }.holds(self, other)
    }

    /// The conditions that must all hold for this one to.
    pub fn conjuncts(self) -> Vec<Expr> {
        if self.op == Op::And { self.args.into_iter().flat_map(Expr::conjuncts).collect() } else { vec![self] }
    }

    pub fn as_column(&self) -> Option<Column> {
        if let Op::Column(column) = self.op { Some(column) } else { None }
    }

    pub fn as_literal(&self) -> Option<&Literal> {
        if let Op::Literal(literal) = &self.op { Some(literal) } else { None }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Op::Literal(Literal::Str(text)) = &self.op { Some(text) } else { None }
    }

    /// Calls `visit` on this expression and then on those in it, but not on those in a subquery's plan.
    pub fn visit<'a>(&'a self, visit: &mut dyn FnMut(&'a Expr)) {
        visit(self);
        self.args.iter().for_each(|arg| arg.visit(visit));
    }

    /// Calls `change` on the expressions in this one and then on it, but not on those in a subquery's plan.
    pub fn rewrite(&mut self, change: &mut dyn FnMut(&mut Expr)) {
        self.args.iter_mut().for_each(|arg| arg.rewrite(change));
        change(self);
    }

    pub fn any(&self, test: &dyn Fn(&Expr) -> bool) -> bool {
        test(self) || self.args.iter().any(|arg| arg.any(test))
    }

    pub fn reads(&self, id: ColumnId) -> bool {
        self.any(&|expr| expr.as_column().is_some_and(|column| column.id == id))
    }

    /// Whether it may give another value each time, as `rand()` does.
    pub fn is_volatile(&self) -> bool {
        self.any(&|expr| match expr.op {
            Op::Call(function) => {
                function.parameters.iter().any(|(name, ty)| ty.ends_with("Worker") && !name.ends_with("run"))
            }
            _ => false,
        })
    }
}
