//! Calls with `OVER`, and their frames.

use sparkql_runtime::{Type, Unit};

use super::{
    aggregate::{is_aggregate, unsupported_clause},
    block::{Block, Clause, Within, is_fixed},
    derived::{Definition, Over},
    repeated, with_suggestion,
};
use crate::{
    Diagnostic, Result, Span,
    plan::{Bound, Expr, Frame, Literal, SortKey, WindowCall},
    syntax::{self, Call, FrameBound, FrameUnit},
    typing::{self, Scope},
};

/// Each with the least and the most arguments that it takes.
const FUNCTIONS: [(&str, usize, usize); 9] = [
    ("row_number", 0, 0),
    ("rank", 0, usize::MAX),
    ("dense_rank", 0, usize::MAX),
    ("percent_rank", 0, usize::MAX),
    ("cume_dist", 0, 0),
    ("ntile", 0, 1),
    ("lag", 1, 3),
    ("lead", 1, 3),
    ("nth_value", 2, 2),
];

/// Whether `name` means nothing without `OVER`.
pub fn is_window_function(name: &str) -> bool {
    FUNCTIONS.iter().any(|&(known, ..)| known == name)
}

/// What stands in the parentheses after `OVER`.
#[derive(Clone, Copy)]
pub struct Spec<'s> {
    pub partition_by: &'s [syntax::Expr],
    pub order_by: &'s [syntax::SortKey],
    pub frame: Option<&'s syntax::Frame>,
}

/// The definitions of a `WINDOW` clause, if no two have one name.
pub fn checked_names(named: &[(syntax::Ident, syntax::Window)]) -> Result<&[(syntax::Ident, syntax::Window)]> {
    if let Some((name, span)) = repeated(named.iter().map(|(name, _)| (name.text.as_str(), name.span))) {
        let message = format!("this WINDOW clause has defined `{name}` already");
        return Err(Diagnostic::new("INVALID_SQL_SYNTAX.REPETITIVE_WINDOW_DEFINITION", message, span));
    }
    Ok(named)
}

/// Follows the name of a window, perhaps through other names, to its definition among `named`.
pub fn spec<'s>(mut window: &'s syntax::Window, named: &'s [(syntax::Ident, syntax::Window)]) -> Result<Spec<'s>> {
    let mut steps = 0;
    loop {
        let name = match window {
            syntax::Window::Named(name) => name,
            syntax::Window::Spec { partition_by, order_by, frame } => {
                return Ok(Spec { partition_by, order_by, frame: frame.as_ref() });
            }
        };
        let Some((_, next)) = named.iter().find(|(known, _)| known.is(&name.text) && steps < named.len()) else {
            let message = format!("no WINDOW clause defines `{}`", name.text);
            let known: Vec<_> = named.iter().map(|(known, _)| known.text.as_str()).collect();
            let mistake = Diagnostic::new("MISSING_WINDOW_SPECIFICATION", message, name.span);
            return Err(with_suggestion(mistake, &name.text, &known));
        };
        (window, steps) = (next, steps + 1);
    }
}

impl Block<'_, '_> {
    pub fn window_call(&mut self, name: &str, call: &Call, over: &syntax::Window, span: Span) -> Result<Expr> {
        let misplaced = |condition, place| {
            Err(Diagnostic::new(condition, format!("a window function cannot stand in {place}"), span)
                .with_help("select it under an alias first, or filter with QUALIFY"))
        };
        match self.clause {
            _ if self.within == Within::Aggregate => return misplaced("UNSUPPORTED_EXPR_FOR_OPERATOR", "an aggregate"),
            Clause::Select | Clause::Qualify | Clause::Extend => {}
            Clause::Where | Clause::Having => {
                return misplaced("WINDOW_FUNCTION_NOT_ALLOWED_IN_CLAUSE", self.clause.name());
            }
            other => return misplaced("UNSUPPORTED_EXPR_FOR_OPERATOR", other.name()),
        }
        let spec = spec(over, self.named_windows)?;
        self.inside(Within::Window, |block| {
            let partition = typing::arguments(block, spec.partition_by)?;
            if let Some(key) = partition.iter().find(|key| !typing::is_orderable(key.ty)) {
                let message = format!("rows cannot be partitioned by a value of type {}", key.ty.sql());
                return Err(Diagnostic::new("EXPRESSION_TYPE_IS_NOT_ORDERABLE", message, key.span));
            }
            let mut order = spec.order_by.iter().map(|key| block.sort_key(key)).collect::<Result<Vec<_>>>()?;
            let frame = block.frame(spec.frame, &mut order)?;
            let (call, ty, nullable) = if is_aggregate(name) {
                block.window_aggregate(name, call, frame, span)?
            } else {
                block.window_function(name, call, spec, frame, span)?
            };
            let column = block.ids().column(name, ty, nullable);
            block.derived.0.push(Definition::Window(column, Box::new(Over { call, partition, order })));
            Ok(Expr::column(column, span))
        })
    }

    fn window_aggregate(
        &mut self,
        name: &str,
        call: &Call,
        frame: Frame,
        span: Span,
    ) -> Result<(WindowCall, Type, bool)> {
        if call.distinct {
            return Err(Diagnostic::new(
                "DISTINCT_WINDOW_FUNCTION_UNSUPPORTED",
                "a window function takes no DISTINCT",
                span,
            )
            .with_help("size(collect_set(x) OVER (...)) counts distinct values"));
        }
        let needs_whole = ["median", "percentile_cont", "percentile_disc", "listagg", "string_agg"].contains(&name)
            && (name == "median" || !call.within_group.is_empty());
        if needs_whole && frame != (Frame { start: Bound::Unbounded, end: Bound::Unbounded }) {
            let message = format!("{name}() works over a whole partition, with no ORDER BY and no frame");
            return Err(Diagnostic::new("INVALID_WINDOW_SPEC_FOR_AGGREGATION_FUNC", message, span));
        }
        let (column, call) = self.aggregate_call(name, call, span)?;
        Ok((WindowCall::Aggregate { call: Box::new(call), frame }, column.ty, column.nullable))
    }

    /// The call, with its type and whether it can be null.
    fn window_function(
        &mut self,
        name: &str,
        call: &Call,
        spec: Spec,
        frame: Frame,
        span: Span,
    ) -> Result<(WindowCall, Type, bool)> {
        check_form(name, call, spec, &frame, span)?;
        let mut args = typing::arguments(self, &call.args)?.into_iter();
        let ignore_nulls = call.ignore_nulls;
        let (first, second) = (args.next(), args.next());
        Ok(match (name, first) {
            ("row_number", _) => (WindowCall::RowNumber, Type::Int, false),
            ("rank", _) => (WindowCall::Rank, Type::Int, false),
            ("dense_rank", _) => (WindowCall::DenseRank, Type::Int, false),
            ("percent_rank", _) => (WindowCall::PercentRank, Type::Double, false),
            ("cume_dist", _) => (WindowCall::CumeDist, Type::Double, false),
            ("nth_value", Some(value)) => {
                let (ty, nth) = (value.ty, positive(second)?);
                (WindowCall::Nth { value, nth, ignore_nulls, frame }, ty, true)
            }
            ("lag" | "lead", Some(value)) => {
                let offset = second.map_or(Ok(1), whole_number)? * if name == "lag" { -1 } else { 1 };
                let default = args.next().unwrap_or_else(|| Expr::null(value.ty, span));
                let (ty, default) = (value.ty, Box::new(typing::implicit_cast(default, value.ty)?));
                (WindowCall::Offset { value, offset, default, ignore_nulls }, ty, true)
            }
            (_, buckets) => (WindowCall::Ntile(positive(buckets)?), Type::Int, false),
        })
    }

    /// May widen the sort key, so that the values at which the frame ends fit its type.
    fn frame(&mut self, written: Option<&syntax::Frame>, order: &mut [SortKey]) -> Result<Frame> {
        let Some(written) = written else {
            return Ok(Frame {
                start: Bound::Unbounded,
                end: if order.is_empty() { Bound::Unbounded } else { Bound::Peers },
            });
        };
        let span = written.span;
        if matches!(written.start, FrameBound::UnboundedFollowing)
            || matches!(written.end, FrameBound::UnboundedPreceding)
        {
            let message = "the frame would end before it starts";
            return Err(Diagnostic::new("DATATYPE_MISMATCH.SPECIFIED_WINDOW_FRAME_INVALID_BOUND", message, span));
        }
        let (start, end) = (self.distance(&written.start)?, self.distance(&written.end)?);
        if let (Some(start), Some(end)) = (&start, &end)
            && start.is_after(end)?
        {
            let message = "the frame would end before it starts";
            return Err(Diagnostic::new("DATATYPE_MISMATCH.SPECIFIED_WINDOW_FRAME_WRONG_COMPARISON", message, span));
        }
        let bound = |written: &FrameBound, distance: Option<Distance>, unit| match (distance, written, unit) {
            (None, FrameBound::CurrentRow, FrameUnit::Rows) => Ok(Bound::Rows(0)),
            (None, FrameBound::CurrentRow, FrameUnit::Range) if !order.is_empty() => Ok(Bound::Peers),
            (None, FrameBound::CurrentRow, FrameUnit::Range) => Err(unordered_range(span)),
            (None, ..) => Ok(Bound::Unbounded),
            (Some(Distance { amount, before }), _, FrameUnit::Rows) => {
                Ok(Bound::Rows(whole_number(amount)? * if before { -1 } else { 1 }))
            }
            (Some(distance), _, FrameUnit::Range) => self.value_bound(distance, order, span),
        };
        let frame =
            Frame { start: bound(&written.start, start, written.unit)?, end: bound(&written.end, end, written.unit)? };
        if let (Bound::Value(value), _) | (_, Bound::Value(value)) = (&frame.start, &frame.end) {
            order[0].expr = typing::cast(order[0].expr.clone(), value.ty)?;
        }
        Ok(frame)
    }

    fn distance(&mut self, bound: &FrameBound) -> Result<Option<Distance>> {
        let (FrameBound::Preceding(amount) | FrameBound::Following(amount)) = bound else { return Ok(None) };
        let amount = typing::expr_expecting(self, amount, Type::Int)?;
        if !is_fixed(&amount) {
            let message = "the edge of a frame must be a constant";
            return Err(Diagnostic::new(
                "DATATYPE_MISMATCH.SPECIFIED_WINDOW_FRAME_WITHOUT_FOLDABLE",
                message,
                amount.span,
            ));
        }
        Ok(Some(Distance { amount, before: matches!(bound, FrameBound::Preceding(_)) }))
    }

    fn value_bound(&self, Distance { amount, before }: Distance, order: &[SortKey], span: Span) -> Result<Bound> {
        let key = match order {
            [] => return Err(unordered_range(span)),
            [key] => key,
            _ => {
                let message = "a RANGE frame with a distance needs just one sort key";
                return Err(Diagnostic::new("DATATYPE_MISMATCH.RANGE_FRAME_MULTI_ORDER", message, span));
            }
        };
        let ty = key.expr.ty;
        let amount = match (ty, amount.ty) {
            (_, by) if ty.is_numeric() && (by.is_numeric() || by == Type::String) => typing::cast(amount, ty)?,
            (Type::Date, Type::Int | Type::YearMonth(..) | Type::DayTime(Unit::Day, Unit::Day))
            | (Type::Timestamp | Type::TimestampNtz, Type::YearMonth(..) | Type::DayTime(..) | Type::Interval)
            | (Type::YearMonth(..), Type::YearMonth(..))
            | (Type::DayTime(..), Type::DayTime(..)) => amount,
            (_, by) => {
                let message = format!("{} is no distance between values of type {}", by.sql(), ty.sql());
                return Err(Diagnostic::new("DATATYPE_MISMATCH.RANGE_FRAME_INVALID_TYPE", message, amount.span));
            }
        };
        let operator = if before == key.descending { "+" } else { "-" };
        Ok(Bound::Value(Box::new(self.call(operator, vec![key.expr.clone(), amount], span)?)))
    }
}

/// `amount PRECEDING` or `amount FOLLOWING`.
struct Distance {
    amount: Expr,
    before: bool,
}

impl Distance {
    fn is_after(&self, other: &Distance) -> Result<bool> {
        let signed = |distance: &Distance| {
            Ok(match typing::constant(&distance.amount)? {
                Some(Literal::Integer(amount)) => Some(if distance.before { -amount } else { amount }),
                _ => None,
            })
        };
        Ok(self.amount.ty == other.amount.ty
            && signed(self)?.zip(signed(other)?).is_some_and(|(one, other)| one > other))
    }
}

fn unordered_range(span: Span) -> Diagnostic {
    Diagnostic::new("DATATYPE_MISMATCH.RANGE_FRAME_WITHOUT_ORDER", "a RANGE frame needs ORDER BY", span)
}

/// Checks all that does not depend on the arguments' values, for a function that is no aggregate.
fn check_form(name: &str, call: &Call, spec: Spec, frame: &Frame, span: Span) -> Result<()> {
    let Some(&(_, least, most)) = FUNCTIONS.iter().find(|&&(known, ..)| known == name) else {
        let message = format!("{name}() is neither a window function nor an aggregate, so it takes no OVER");
        return Err(Diagnostic::new("UNSUPPORTED_EXPR_FOR_WINDOW", message, span));
    };
    if !(least..=most).contains(&call.args.len()) || !call.named.is_empty() {
        let count = if least == most { least.to_string() } else { format!("{least} to {most}") };
        return Err(Diagnostic::new(
            "WRONG_NUM_ARGS.WITHOUT_SUGGESTION",
            format!("{name}() takes {count} arguments"),
            span,
        ));
    }
    let takes_value = least > 0;
    let clauses = [
        (call.distinct, "DISTINCT"),
        (call.filter.is_some(), "FILTER"),
        (!call.within_group.is_empty(), "WITHIN GROUP"),
        (call.ignore_nulls && !takes_value, "IGNORE NULLS"),
    ];
    if let Some((_, clause)) = clauses.into_iter().find(|&(given, _)| given) {
        return Err(unsupported_clause(name, clause, span));
    }
    if spec.order_by.is_empty() {
        let message = format!("{name}() needs ORDER BY in its window");
        return Err(Diagnostic::new("WINDOW_FUNCTION_FRAME_NOT_ORDERED", message, span));
    }
    let own_end = if name == "cume_dist" { Bound::Peers } else { Bound::Rows(0) };
    let is_own_frame = !takes_value && *frame == Frame { start: Bound::Unbounded, end: own_end };
    match spec.frame {
        Some(written) if name != "nth_value" && !is_own_frame => {
            Err(Diagnostic::new("WINDOW_FUNCTION_AND_FRAME_MISMATCH", format!("{name}() takes no frame"), written.span))
        }
        _ => Ok(()),
    }
}

/// A constant that an `INT` holds.
fn whole_number(expr: Expr) -> Result<i64> {
    let span = expr.span;
    typing::constant_integer(&typing::implicit_cast(expr, Type::Int)?)?.ok_or_else(|| {
        Diagnostic::new("DATATYPE_MISMATCH.NON_FOLDABLE_INPUT", "this must be a constant whole number", span)
    })
}

/// 1 if there is no `expr`.
fn positive(expr: Option<Expr>) -> Result<u64> {
    let Some(expr) = expr else { return Ok(1) };
    let span = expr.span;
    let number = u64::try_from(whole_number(expr)?).ok().filter(|&number| number > 0);
    number.ok_or_else(|| Diagnostic::new("DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE", "this must be 1 or more", span))
}
