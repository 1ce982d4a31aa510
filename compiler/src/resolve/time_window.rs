//! `window(time, duration, slide, start)`: the spans of time that hold a row, as a column named `window`.

use sparkql_runtime::{Field, Type, Unit};

use super::{
    block::{Block, Clause},
    namespace::Attribute,
};
use crate::{
    Diagnostic, Result, Span,
    plan::{Column, Comparison, Expr, Literal, Op, Plan},
    syntax::{self, Call, ExprKind, GroupBy, Grouping},
    typing::{self, Scope},
};

/// How many windows may hold one instant.
const MOST_OVERLAPPING: i64 = 10_000;

const DURATION: Type = Type::DayTime(Unit::Day, Unit::Second);

/// A block has at most one.
pub struct TimeWindow {
    time: Expr,
    lengths: Lengths,
    column: Column,
    /// Operators over [`Plan::unit`], to be applied to the block's input.
    pub plan: Plan,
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
        fn keys(grouping: &Grouping) -> Vec<&syntax::Expr> {
            match grouping {
                Grouping::Keys(keys) => keys.iter().collect(),
                Grouping::Rollup(units) | Grouping::Cube(units) => units.iter().flatten().collect(),
                Grouping::Sets(sets) => sets.iter().flat_map(keys).collect(),
            }
        }
        self.clause = Clause::GroupBy;
        for key in group_by.groupings.iter().flat_map(keys) {
            if let ExprKind::Call(call) = &key.kind
                && call.name.is("window")
            {
                self.time_window(call, key.span)?;
            }
        }
        Ok(())
    }

    pub fn time_window(&mut self, call: &Call, span: Span) -> Result<Expr> {
        if !matches!(self.clause, Clause::Select | Clause::GroupBy | Clause::Having | Clause::OrderBy) {
            let message = format!("window() cannot stand in {}", self.clause.name());
            return Err(Diagnostic::new("UNSUPPORTED_EXPR_FOR_OPERATOR", message, span));
        }
        let Some((time, lengths)) = call.args.split_first().filter(|(_, lengths)| (1..=3).contains(&lengths.len()))
        else {
            return Err(Diagnostic::new("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", "window() takes 2 to 4 arguments", span));
        };
        let mut time = typing::expr(self, time)?;
        if let Type::Struct(_) = time.ty {
            time = self.last_instant(time, span)?;
        }
        if time.ty != Type::TimestampNtz {
            time = typing::implicit_cast(time, Type::Timestamp)?;
        }
        let lengths = self.lengths(lengths, span)?;
        match &self.time_window {
            Some(known) if known.time == time && known.lengths == lengths => Ok(Expr::column(known.column, span)),
            None if matches!(self.clause, Clause::Select | Clause::GroupBy) => {
                let (column, plan) = self.spans(time.clone(), lengths, span)?;
                let others = self.input.all().filter(|other| !other.column.name.eq_ignore_ascii_case(column.name));
                self.input = others.chain([Attribute::from(column)]).collect();
                self.time_window = Some(TimeWindow { time, lengths, column, plan });
                Ok(Expr::column(column, span))
            }
            _ => {
                let message = "a query can have only one time window, which its select list or GROUP BY makes";
                Err(Diagnostic::new("MULTIPLE_TIME_WINDOW_EXPRESSIONS", message, span))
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
    fn spans(&self, time: Expr, Lengths { duration, slide, start }: Lengths, span: Span) -> Result<(Column, Plan)> {
        let ty = time.ty;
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
        let mut plan =
            Plan::unit().project(vec![(instant, micros)]).filter([instant_value.clone().null_test().negated()]);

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
        let fields = Type::structure([Field::new("start", ty), Field::new("end", ty)]);
        let window = Expr::new(Op::List, vec![to_time(first)?, to_time(end)?], fields, span).nullable(false);
        let column = self.ids().column_for("window", &window);
        Ok((column, plan.project(vec![(column, window)])))
    }
}
