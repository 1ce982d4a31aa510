//! Expressions, with only the parentheses that they need.

use std::fmt::{self, Display, Formatter};

use sparkql_runtime::{Type, types::quote_if_needed};

use super::{clause, list, optional, query::subquery, separated, string, tuple, word};
use crate::syntax::{
    BinaryOp, Call, Expr, ExprKind, Frame, FrameBound, FrameUnit, Ident, Item, Literal, PathStep, SortKey, UnaryOp,
    Window, with_stack,
};

/// How tightly an expression holds together, loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Binding {
    Lambda,
    Or,
    And,
    Not,
    Test,
    Comparison,
    BitOr,
    BitXor,
    BitAnd,
    Shift,
    Sum,
    Product,
    Sign,
    /// It takes no suffix, because the suffix could be read as part of it.
    Open,
    Closed,
}

fn binding(kind: &ExprKind) -> Binding {
    use {BinaryOp::*, ExprKind::*};
    match kind {
        Lambda { .. } => Binding::Lambda,
        Or(_) => Binding::Or,
        And(_) => Binding::And,
        Unary(UnaryOp::Not, _) => Binding::Not,
        IsNull { .. }
        | IsBoolean { .. }
        | Between { .. }
        | InList { .. }
        | InQuery { .. }
        | Like { .. }
        | LikeMany { .. } => Binding::Test,
        Binary(Equal | NotEqual | NullSafeEqual | Less | LessOrEqual | Greater | GreaterOrEqual, ..) => {
            Binding::Comparison
        }
        Binary(BitOr, ..) => Binding::BitOr,
        Binary(BitXor, ..) => Binding::BitXor,
        Binary(BitAnd, ..) => Binding::BitAnd,
        Binary(ShiftLeft | ShiftRight | ShiftRightUnsigned, ..) => Binding::Shift,
        Binary(Add | Subtract | Concat, ..) => Binding::Sum,
        Binary(Multiply | Divide | Remainder | IntegerDivide, ..) => Binding::Product,
        Unary(..) => Binding::Sign,
        Literal(_) | Star { .. } | Path { .. } | Collate { .. } => Binding::Open,
        _ => Binding::Closed,
    }
}

fn parenthesised_if(needed: bool, expr: &Expr) -> impl Display {
    fmt::from_fn(move |out| if needed { write!(out, "({expr})") } else { expr.fmt(out) })
}

/// `expr`, where nothing looser than `least` can stand.
pub fn at_least(least: Binding, expr: &Expr) -> impl Display {
    parenthesised_if(binding(&expr.kind) < least, expr)
}

/// `expr`, where the grammar takes no test, `NOT`, `AND` or `OR`.
pub fn value(expr: &Expr) -> impl Display {
    at_least(Binding::Comparison, expr)
}

impl Display for Expr {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        with_stack(|| self.kind.fmt(out))
    }
}

impl Display for ExprKind {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let closed = |base| at_least(Binding::Closed, base);
        match self {
            ExprKind::Literal(literal) => literal.fmt(out),
            ExprKind::Parameter(name) => write!(out, ":{name}"),
            ExprKind::Name(name) => name.fmt(out),
            ExprKind::Star { qualifier, except } => {
                let dot = word(!qualifier.is_empty(), ".");
                write!(out, "{}{dot}*{}", separated(qualifier, "."), clause(" EXCEPT (", except, ")"))
            }
            ExprKind::Field { base, name } => write!(out, "{}.{name}", closed(base)),
            ExprKind::Subscript { base, index } => write!(out, "{}[{index}]", closed(base)),
            ExprKind::Path { base, steps } => {
                write!(out, "{}:", closed(base))?;
                steps.iter().enumerate().try_for_each(|(index, step)| match step {
                    PathStep::Key(key) if quote_if_needed(key) == *key => write!(out, "{}{key}", word(index > 0, ".")),
                    PathStep::Key(key) => write!(out, "[{}]", string(key)),
                    PathStep::Index(index) => write!(out, "[{index}]"),
                })
            }
            ExprKind::Unary(UnaryOp::Not, operand) => write!(out, "NOT {}", at_least(Binding::Not, operand)),
            ExprKind::Unary(UnaryOp::Minus, operand) => write!(out, "-{}", closed(operand)),
            ExprKind::Unary(UnaryOp::Plus, operand) => write!(out, "+{}", closed(operand)),
            ExprKind::Unary(UnaryOp::BitNot, operand) => write!(out, "~{}", closed(operand)),
            ExprKind::Binary(op, left, right) => {
                let right = parenthesised_if(binding(&right.kind) <= binding(self), right);
                write!(out, "{} {} {right}", at_least(binding(self), left), op.symbol())
            }
            ExprKind::And(terms) => separated(terms.iter().map(|term| at_least(Binding::Not, term)), " AND ").fmt(out),
            ExprKind::Or(terms) => separated(terms.iter().map(|term| at_least(Binding::And, term)), " OR ").fmt(out),
            ExprKind::IsNull { value: tested, negated } => {
                write!(out, "{} IS {}NULL", value(tested), word(*negated, "NOT "))
            }
            ExprKind::IsBoolean { value: tested, expected } => {
                write!(out, "{} IS {}", value(tested), Literal::Boolean(*expected))
            }
            ExprKind::Between { value: tested, low, high } => {
                write!(out, "{} BETWEEN {} AND {}", value(tested), value(low), value(high))
            }
            ExprKind::InList { value: tested, list: values } => write!(out, "{} IN ({})", value(tested), list(values)),
            ExprKind::InQuery { value: tested, query } => write!(out, "{} IN {}", value(tested), subquery(query)),
            ExprKind::Like { value: tested, pattern, escape, ignore_case } => {
                write!(out, "{} {}LIKE {}", value(tested), word(*ignore_case, "I"), value(pattern))?;
                escape.map_or(Ok(()), |escape| write!(out, " ESCAPE {}", string(&escape.to_string())))
            }
            ExprKind::LikeMany { value: tested, patterns, all, negated, ignore_case } => {
                let (not, i, quantifier) =
                    (word(*negated, "NOT "), word(*ignore_case, "I"), if *all { "ALL" } else { "ANY" });
                write!(out, "{} {not}{i}LIKE {quantifier} ({})", value(tested), list(patterns))
            }
            ExprKind::Case { operand, branches, otherwise } => {
                write!(out, "CASE{}", optional(" ", operand))?;
                branches.iter().try_for_each(|(test, result)| write!(out, " WHEN {test} THEN {result}"))?;
                write!(out, "{} END", optional(" ELSE ", otherwise))
            }
            ExprKind::Cast { value, ty, or_null } => {
                write!(out, "{}CAST({value} AS {})", word(*or_null, "TRY_"), ty.sql())
            }
            ExprKind::Collate { value, collation } => write!(out, "{} COLLATE {collation}", closed(value)),
            ExprKind::Struct(items) => write!(out, "struct({})", list(items)),
            ExprKind::Call(call) => call.fmt(out),
            ExprKind::Lambda { parameters, body } => write!(out, "{} -> {body}", tuple(parameters)),
            ExprKind::Subquery(query) => subquery(query).fmt(out),
            ExprKind::Exists(query) => write!(out, "EXISTS {}", subquery(query)),
        }
    }
}

impl Display for Literal {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Literal::Null => out.write_str("NULL"),
            Literal::Boolean(value) => out.write_str(if *value { "TRUE" } else { "FALSE" }),
            Literal::Number(text) => out.write_str(text),
            Literal::String(text) => string(text).fmt(out),
            Literal::Typed(Type::Binary, text) => write!(out, "X{}", string(text)),
            Literal::Typed(ty, text) => write!(out, "{} {}", ty.sql(), string(text)),
            Literal::Interval(parts) => {
                out.write_str("INTERVAL")?;
                parts.iter().try_for_each(|(amount, unit)| write!(out, " {} {}", string(amount), unit.to_uppercase()))
            }
            Literal::IntervalRange { negated, text, ty } => {
                let units = ty.sql();
                write!(out, "INTERVAL {}{}{}", word(*negated, "-"), string(text), units.trim_start_matches("INTERVAL"))
            }
        }
    }
}

impl Display for Call {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{}{}({}", word(self.in_session, "session."), self.name, word(self.distinct, "DISTINCT "))?;
        let takes_unit = self.name.is("timestampadd") || self.name.is("timestampdiff");
        match self.args.as_slice() {
            [unit, from, to] if takes_unit && unit.as_string().is_some() => {
                write!(out, "{}, {from}, {to}", quote_if_needed(unit.as_string().unwrap_or_default()))?;
            }
            args => list(args).fmt(out)?,
        }
        for (index, (name, value)) in self.named.iter().enumerate() {
            write!(out, "{}{name} => {value}", word(index + self.args.len() > 0, ", "))?;
        }
        write!(out, "){}", clause(" WITHIN GROUP (ORDER BY ", &self.within_group, ")"))?;
        clause(" FILTER (WHERE ", self.filter.as_slice(), ")").fmt(out)?;
        let nulls = [word(self.ignore_nulls, " IGNORE NULLS"), word(self.respect_nulls, " RESPECT NULLS")].concat();
        write!(out, "{nulls}{}", optional(" OVER ", &self.over))
    }
}

impl Display for Item {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        self.expr.fmt(out)?;
        match (self.aliases.as_slice(), &self.unexpanded) {
            ([], None) => Ok(()),
            ([], Some(call)) => write!(out, " AS {}", Ident::new(call.to_string(), call.span)),
            (aliases, _) => write!(out, " AS {}", tuple(aliases)),
        }
    }
}

impl Display for SortKey {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let order = match (self.descending, self.nulls_first) {
            (false, true) => "",
            (false, false) => " NULLS LAST",
            (true, true) => " DESC NULLS FIRST",
            (true, false) => " DESC",
        };
        write!(out, "{}{order}", self.expr)
    }
}

impl Display for Window {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Window::Named(name) => name.fmt(out),
            Window::Spec { partition_by, order_by, frame } => {
                let (partition_by, order_by) =
                    (clause(" PARTITION BY ", partition_by, ""), clause(" ORDER BY ", order_by, ""));
                write!(out, "({})", format!("{partition_by}{order_by}{}", optional(" ", frame)).trim_start())
            }
        }
    }
}

impl Display for Frame {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let unit = if self.unit == FrameUnit::Rows { "ROWS" } else { "RANGE" };
        write!(out, "{unit} BETWEEN {} AND {}", self.start, self.end)
    }
}

impl Display for FrameBound {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            FrameBound::UnboundedPreceding => out.write_str("UNBOUNDED PRECEDING"),
            FrameBound::Preceding(offset) => write!(out, "{offset} PRECEDING"),
            FrameBound::CurrentRow => out.write_str("CURRENT ROW"),
            FrameBound::Following(offset) => write!(out, "{offset} FOLLOWING"),
            FrameBound::UnboundedFollowing => out.write_str("UNBOUNDED FOLLOWING"),
        }
    }
}
