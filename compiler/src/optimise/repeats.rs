//! Computes an aggregate once where a view or a `WITH` query repeats it. The uses then also agree on the last digits of
//! a sum of doubles, as `WHERE total = (SELECT max(total) FROM totals)` needs.

use super::{estimate::rows, substitute::copy};
use crate::{
    Span,
    plan::{Expr, Ids, Plan, Query},
};

/// Filters and pruning come first. Uses that they have made different are cheaper apart.
pub fn store_repeated_aggregates(query: &mut Query, ids: &Ids) {
    while let Some(repeated) = first_repeated(&query.plan) {
        let (id, size) = (ids.fresh(), rows(repeated));
        let (stored, span, spelled) = (copy(repeated, &repeated.columns(), ids), span_of(repeated), spelling(repeated));
        query.plan.rewrite(&mut |plan| {
            if span_of(plan) == span && spelling(plan) == spelled {
                *plan = Plan::Stored { id, columns: plan.columns(), rows: Some(size) };
            }
        });
        query.plan = query.plan.take().with(id, stored);
    }
}

/// Where an aggregate's first call is written. All the uses of a query have that in common.
fn span_of(plan: &Plan) -> Option<Span> {
    if let Plan::Aggregate(aggregate) = plan { aggregate.calls.first().map(|(_, call)| call.span) } else { None }
}

/// The same for two plans that differ only in the ids of their columns.
fn spelling(plan: &Plan) -> String {
    format!("{:?}", copy(plan, &[], &Ids::default()).plan)
}

fn first_repeated(plan: &Plan) -> Option<&Plan> {
    let mut aggregates = Vec::new();
    plan.visit(&mut |plan| aggregates.extend(span_of(plan).map(|span| (span, plan))));
    aggregates.iter().enumerate().find_map(|(at, &(span, plan))| {
        let mut later = aggregates[at + 1..].iter().filter(|&&(other, _)| other == span).peekable();
        later.peek().filter(|_| plan.outer_stores().is_empty() && !plan.any_expr(&Expr::is_volatile))?;
        let spelled = spelling(plan);
        later.any(|(_, other)| spelling(other) == spelled).then_some(plan)
    })
}
