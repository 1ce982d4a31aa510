//! Guesses the bytes that an operator gives. It errs on the high side, since what seems small is copied to every task.

use super::Cutter;
use crate::plan::{Expr, JoinKind, Literal, Plan};

const ROW: f64 = 100.0;

impl Cutter<'_> {
    /// Whether every task could have all the rows, at a fraction of the cost of its own share.
    pub(super) fn is_small(&self, plan: &Plan) -> bool {
        self.size(plan) <= self.task_size / 8.0
    }

    pub(super) fn size(&self, plan: &Plan) -> f64 {
        let inputs: Vec<_> = plan.inputs().into_iter().map(|input| self.size(input)).collect();
        match plan {
            Plan::Scan(scan) => scan.source.bytes.map_or(f64::INFINITY, |bytes| bytes as f64),
            Plan::Range { start, end, step, .. } => match [start, end, step].map(|bound| number(bound)) {
                [Some(start), Some(end), Some(step)] if step != 0.0 => ((end - start) / step).max(0.0) * 8.0,
                _ => f64::INFINITY,
            },
            Plan::Stored { id, .. } => self.sizes.get(id).copied().unwrap_or(f64::INFINITY),
            Plan::Generate(_) => inputs[0] * 4.0,
            Plan::Expand { rows, .. } => inputs[0] * rows.len() as f64,
            Plan::Aggregate(aggregate) if aggregate.keys.is_empty() => 0.0,
            Plan::Limit { count: Some(count), .. } => number(count).map_or(inputs[0], |rows| inputs[0].min(rows * ROW)),
            Plan::Join(join) => match join.kind {
                JoinKind::Semi | JoinKind::Anti | JoinKind::Mark(_) | JoinKind::Single(_) => inputs[0],
                _ if join.keys.is_empty() => inputs[0].max(ROW) * inputs[1].max(ROW) / ROW,
                _ => inputs[0] + inputs[1],
            },
            _ => inputs.iter().sum(),
        }
    }
}

fn number(expr: &Expr) -> Option<f64> {
    if let Some(&Literal::Integer(number)) = expr.as_literal() { Some(number as f64) } else { None }
}
