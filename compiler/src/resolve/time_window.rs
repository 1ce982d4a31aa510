//! `window(time, duration, slide, start)`: the periods that hold a row, as a column named `window`. A session window
//! is named and placed in the same way.

use sparkql_runtime::{Field, Type, Unit};

use super::{
    block::{Block, Clause},
    folded,
    group::written_keys,
    namespace::Attribute,
};
use crate::{
    Diagnostic, Result, Span,
    plan::{Column, Comparison, Expr, Literal, Op, Plan},
    syntax::{self, Call, ExprKind, GroupBy},
    typing::{self, Scope},
};

/// How many windows may hold one instant.
const MOST_OVERLAPPING: i64 = 10_000;

const DURATION: Type = Type::DayTime(Unit::Day, Unit::Second);

/// A block has at most one.
pub struct TimeWindow {
    column: Column,
    time: Expr,
    shape: Shape,
}

#[derive(PartialEq)]
enum Shape {
    Fixed(Lengths),
    Session { gap: Expr },
}

pub fn is_time_window(name: &str) -> bool {
    ["window", "session_window"].iter().any(|known| known.eq_ignore_ascii_case(name))
}

fn period_of(time: Type) -> Type {
    Type::structure([Field::new("start", time), Field::new("end", time)])
}

pub fn period(start: Expr, end: Expr) -> Expr {
    let (ty, span) = (period_of(start.ty), start.span);
    Expr::new(Op::List, vec![start, end], ty, span).nullable(false)
}

/// In microseconds.
#[derive(Clone, Copy, PartialEq)]
struct Lengths {
    duration: i64,
    slide: i64,
    start: i64,
}

impl Block<'_, '_> {
    /// Lets the select list read the `window` that a key makes.
    pub fn time_window_among(&mut self, group_by: &GroupBy) -> Result<()> {
        self.clause = Clause::GroupBy;
        for key in written_keys(&group_by.groupings) {
            if let ExprKind::Call(call) = &key.kind
                && is_time_window(&call.name.text)
            {
                self.time_window(call, key.span)?;
            }
        }
        Ok(())
    }

    pub fn time_window(&mut self, call: &Call, span: Span) -> Result<Expr> {
        let name = folded(&call.name.text);
        let (time, shape) = match (name.as_str(), call.args.as_slice()) {
            ("window", [time, lengths @ ..]) if (1..=3).contains(&lengths.len()) => {
                (time, Shape::Fixed(self.lengths(lengths, span)?))
            }
            ("session_window", [time, gap]) => (time, Shape::Session { gap: typing::expr(self, gap)? }),
            _ => {
                let message = format!("{name}() takes a time and a length, as in {name}(at, '5 minutes')");
                return Err(Diagnostic::new("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", message, span));
            }
        };
        let mut time = typing::expr(self, time)?;
        if let Type::Struct(_) = time.ty {
            time = self.last_instant(time, span)?;
        }
        if time.ty != Type::TimestampNtz {
            time = typing::implicit_cast(time, Type::Timestamp)?;
        }
        let may_make = self.clause == Clause::GroupBy || (self.clause == Clause::Select && name == "window");
        match &self.time_window {
            // Where `window(window, ...)` is repeated, the inner name has come to mean the outer call.
            Some(known) if (known.time == time || time.reads(known.column.id)) && known.shape == shape => {
                Ok(Expr::column(known.column, span))
            }
            Some(_) => {
                let message = "a query can have only one time window";
                Err(Diagnostic::new("MULTIPLE_TIME_WINDOW_EXPRESSIONS", message, span))
            }
            None if may_make => {
                let column = self.ids().column(&name, period_of(time.ty), false);
                let others = self.input.all().filter(|other| !other.column.name.eq_ignore_ascii_case(&name));
                self.input = others.chain([Attribute::from(column)]).collect();
                self.time_window = Some(TimeWindow { column, time, shape });
                Ok(Expr::column(column, span))
            }
            None => {
                let message = format!("{name}() can stand in {} only if it is a grouping key", self.clause.name());
                Err(Diagnostic::new("UNSUPPORTED_EXPR_FOR_OPERATOR", message, span))
            }
        }
    }

    /// Adds the block's time window to the rows of `plan`, which are then grouped by `keys`.
    pub fn add_time_window(&mut self, plan: Plan, keys: &[Expr]) -> Result<Plan> {
        let Some(TimeWindow { column, time, shape }) = self.time_window.take() else { return Ok(plan) };
        match shape {
            Shape::Fixed(lengths) => self.periods(plan, column, time, lengths),
            Shape::Session { gap } => {
                let others = keys.iter().filter(|key| !key.reads(column.id)).cloned().collect();
                self.sessions(plan, column, [time, gap], others)
            }
        }
    }

    pub fn window_time(&mut self, call: &Call, span: Span) -> Result<Expr> {
        let [window] = call.args.as_slice() else {
            return Err(Diagnostic::new("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", "window_time() takes one window", span));
        };
        let window = typing::expr(self, window)?;
        self.last_instant(window, span)
    }

    fn last_instant(&self, window: Expr, span: Span) -> Result<Expr> {
        self.call("-", vec![typing::field(window, "end", span)?, Expr::integer(1, DURATION, span)], span)
    }

    fn lengths(&mut self, written: &[syntax::Expr], span: Span) -> Result<Lengths> {
        let given = written.iter().map(|length| self.microseconds(length)).collect::<Result<Vec<_>>>()?;
        let (duration, start) = (given[0], given.get(2).copied().unwrap_or(0));
        let slide = given.get(1).copied().unwrap_or(duration);
        if slide <= 0 || slide > duration || start.unsigned_abs() >= slide.unsigned_abs() {
            let message = "a window's slide must be above zero, no longer than its duration, and longer than its start";
            return Err(Diagnostic::new("DATATYPE_MISMATCH.PARAMETER_CONSTRAINT_VIOLATION", message, span));
        }
        if duration / slide > MOST_OVERLAPPING {
            return Err(Diagnostic::unsupported(
                format_args!("more than {MOST_OVERLAPPING} windows that overlap"),
                span,
            ));
        }
        Ok(Lengths { duration, slide, start })
    }

    fn microseconds(&mut self, written: &syntax::Expr) -> Result<i64> {
        let mut length = typing::expr(self, written)?;
        if let Some(text) = length.as_str() {
            let interval = syntax::Literal::Typed(Type::Interval, text.to_owned());
            length = typing::expr(self, &syntax::Expr::new(ExprKind::Literal(interval), written.span))?;
        }
        match (length.as_literal(), length.ty) {
            (Some(&Literal::Integer(micros)), Type::DayTime(..) | Type::Int | Type::BigInt) => Ok(micros as i64),
            _ => {
                let message = "this must be a constant length of time in weeks or less, such as '5 minutes'";
                Err(Diagnostic::new("CANNOT_PARSE_INTERVAL", message, written.span))
            }
        }
    }

    /// Windows are counted in microseconds from 1970, whatever the time zone.
    fn periods(
        &self,
        plan: Plan,
        column: Column,
        time: Expr,
        Lengths { duration, slide, start }: Lengths,
    ) -> Result<Plan> {
        let (ty, span) = (time.ty, time.span);
        let number = |value: i64| Expr::integer(value.into(), Type::BigInt, span);
        let from_epoch = |name, value| {
            let (unit, epoch) = (Expr::string("MICROSECOND", span), Expr::integer(0, ty, span));
            self.call(
                name,
                if name == "timestampdiff" { vec![unit, epoch, value] } else { vec![unit, value, epoch] },
                span,
            )
        };
        let to_time = |micros| match ty {
            Type::Timestamp => self.call("timestamp_micros", vec![micros], span),
            _ => from_epoch("timestampadd", micros),
        };
        let micros = match ty {
            Type::Timestamp => self.call("unix_micros", vec![time], span)?,
            _ => from_epoch("timestampdiff", time)?,
        };
        let instant = self.ids().column_for("instant", &micros);
        let instant_value = Expr::column(instant, span);
        let mut plan = plan.project(vec![(instant, micros)]).filter([instant_value.clone().null_test().negated()]);

        let shifted = self.call("-", vec![instant_value.clone(), number(start)], span)?;
        let mut elapsed = self.call("pmod", vec![shifted, number(slide)], span)?;
        if duration > slide {
            let earlier = self.ids().column("earlier", Type::BigInt, false);
            let rows = (0..=(duration - 1) / slide).map(|slides| vec![number(slides * slide)]).collect();
            elapsed = self.call("+", vec![elapsed, Expr::column(earlier, span)], span)?;
            plan = Plan::Expand { input: Box::new(plan), columns: vec![earlier], rows }.filter([Expr::compare(
                Comparison::Less,
                elapsed.clone(),
                number(duration),
            )]);
        }
        let first = self.call("-", vec![instant_value, elapsed], span)?;
        let end = self.call("+", vec![first.clone(), number(duration)], span)?;
        Ok(plan.project(vec![(column, period(to_time(first)?, to_time(end)?))]))
    }
}
