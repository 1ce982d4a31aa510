//! `session_window(time, gap)`: each run of rows in a group with no longer pause than the gap.

use sparkql_runtime::Type;

use super::{aggregate, block::Block, time_window::period};
use crate::{
    Result, Span,
    plan::{Bound, Column, Comparison, Expr, Frame, Op, Plan, SortKey, Window, WindowCall},
    typing::{self, Scope},
};

impl Block<'_, '_> {
    /// Adds `session` to the rows of `plan`. `keys` are the other grouping keys.
    pub fn sessions(&self, plan: Plan, session: Column, [time, gap]: [Expr; 2], keys: Vec<Expr>) -> Result<Plan> {
        let span = time.span;
        let gap = if gap.ty == Type::String { typing::cast(gap, Type::Interval)? } else { gap };
        let start = self.ids().column_for("start", &time);
        let end_value = self.call("+", vec![Expr::column(start, span), gap], span)?;
        let end = self.ids().column_for("end", &end_value);
        let plan = plan.project(vec![(start, time), (end, end_value)]);
        let (start, end) = (Expr::column(start, span), Expr::column(end, span));
        let plan = plan.filter([typing::compare(Comparison::Less, start.clone(), end.clone())?]);

        let by_time = vec![SortKey { expr: start.clone(), descending: false, nulls_first: true }];
        let (plan, reach) = self.latest(plan, end.clone(), keys.clone(), by_time.clone(), Bound::Rows(-1), span)?;
        let continues = typing::compare(Comparison::LessOrEqual, start.clone(), reach)?;
        let opening = Expr::new(Op::Case, vec![continues, Expr::null(start.ty, span), start.clone()], start.ty, span);
        let (plan, first) = self.latest(plan, opening, keys.clone(), by_time, Bound::Peers, span)?;
        let members = keys.into_iter().chain([first.clone()]).collect();
        let (plan, last) = self.latest(plan, end, members, Vec::new(), Bound::Unbounded, span)?;
        Ok(plan.project(vec![(session, period(first, last))]))
    }

    /// The greatest `value` from the start of the partition to `end`.
    fn latest(
        &self,
        input: Plan,
        value: Expr,
        partition: Vec<Expr>,
        order: Vec<SortKey>,
        end: Bound,
        span: Span,
    ) -> Result<(Plan, Expr)> {
        let (column, call) = aggregate::bind(self.ids(), "max", vec![value], span)?;
        let call = WindowCall::Aggregate { call: Box::new(call), frame: Frame { start: Bound::Unbounded, end } };
        let window = Window { input, partition, order, calls: vec![(column, call)], limit: None };
        Ok((Plan::Window(Box::new(window)), Expr::column(column, span)))
    }
}
