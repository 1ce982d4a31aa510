//! `PIVOT ... IN (ANY)` for a host that cannot look at the data while it compiles.
//!
//! The pivot gets one column in the place of all its cells, which the runtime spreads out. So that column may only be
//! passed on to the result.

use std::cell::Cell;

use sparkql_runtime::Type;

use super::{
    Resolver,
    aggregate::{self, Aggregated},
    block::{Block, Clause, Env},
    group::Grouping,
    namespace::{Attribute, Table},
    regroup::Ungrouped,
    reshape::{empty_is_null, refused},
};
use crate::{
    Diagnostic, Result, Span,
    plan::{self, Column, Expr, Ids, Plan, Query, Statement, Target},
    syntax::Item,
    typing::{self, Scope},
};

const CELLS: &str = "the pivot's cells";

/// A pivot of the current statement.
pub struct LatePivot {
    /// An array of structs, whose fields have names that no others do.
    cells: Column,
    measures: Vec<sparkql_runtime::Column>,
    /// The queries for [`Target::Headings`].
    finders: [Query; 2],
    span: Span,
}

/// What the resolver of `PIVOT` has worked out.
pub struct Parts<'p> {
    pub input: Table,
    pub keys: Vec<Attribute>,
    pub by: &'p [Expr],
    pub items: &'p [Item],
    /// The distinct values of `by`, in order.
    pub values: Query,
    pub span: Span,
}

impl LatePivot {
    pub fn refusal(&self) -> Diagnostic {
        refused("where later steps need its columns before the data is read", self.span)
            .with_help("list the values after IN, or make the pivot the last step")
    }

    /// Where the cells are in the result, if that is all that `query` does with them.
    fn position_in(&self, query: &Query) -> Option<usize> {
        let is_cells = |ty: Type| ty == self.cells.ty;
        let reads_cells = |expr: &Expr| expr.any(&|part| is_cells(part.ty));
        let mut plan = &query.plan;
        loop {
            plan = match plan {
                Plan::Aggregate(node) if node.calls.iter().any(|&(column, _)| column == self.cells) => break,
                Plan::Project { input, columns } => columns
                    .iter()
                    .all(|(_, value)| value.as_column().is_some() || !reads_cells(value))
                    .then_some(input)?,
                Plan::Filter { input, .. } | Plan::Sort { input, .. } | Plan::Limit { input, .. } => {
                    (!plan.exprs().into_iter().any(reads_cells)).then_some(input)?
                }
                Plan::With { body, .. } => body,
                _ => return None,
            };
        }
        let mut found = query.columns.iter().enumerate().filter(|(_, column)| is_cells(column.ty));
        found.next().filter(|(_, column)| column.name == CELLS && found.next().is_none()).map(|(position, _)| position)
    }
}

/// How many pivots `plan` has, with those in its subqueries.
fn count_in(plan: &Plan) -> usize {
    let count = Cell::new(0);
    plan.any_expr(&|expr| {
        count.update(|count| {
            count + usize::from(matches!(expr.ty, Type::Struct([first, ..]) if first.name.starts_with(CELLS)))
        });
        false
    });
    count.get()
}

impl Resolver<'_> {
    pub(super) fn late_pivot(
        &mut self,
        Parts { input, keys, by, items, values, span }: Parts,
        env: Env,
    ) -> Result<Table> {
        let ids = self.ids.clone();
        let mut block = self.block(env, &input.names, Clause::Select);
        let empty_cell = block.empty_cell(items)?;
        let (measures, calls) = block.measures(items)?;
        let mut described = Vec::new();
        for (item, measure) in items.iter().zip(&measures) {
            described.push(sparkql_runtime::Column::new(&block.measure_suffix(items, item)?, measure.ty, true));
        }

        block.aggregates = calls;
        let grouping = Grouping::by(keys.iter().map(|key| Expr::column(key.column, span)).chain(by.iter().cloned()))?;
        let (long, mut regroup) = block.group(input.plan, grouping)?;
        let mut fields = by.to_vec();
        fields.iter_mut().try_for_each(|value| regroup.expr(value, Ungrouped::NotAKey))?;
        fields.extend(measures);
        let (cells, call) = gathered(&ids, fields, span)?;

        let (mut names, mut outer_keys) = (Vec::new(), Vec::new());
        for key in keys {
            let key = regroup.attribute(key, span, Ungrouped::NotAKey)?;
            let value = Expr::column(key.column, span);
            let column = ids.column_for(key.column.name, &value);
            outer_keys.push((column, value));
            names.push(Attribute { column, ..key });
        }
        names.push(Attribute::from(cells).named(CELLS));
        let finders = [empty_cell, with_texts(&ids, values, span)?];
        self.late_pivots.push(LatePivot { cells, measures: described, finders, span });
        Ok(Table { plan: long.aggregate(outer_keys, vec![(cells, call)]), names: names.into_iter().collect() })
    }

    /// For the statement that gives the result: its pivot, if it has one, and the statements that find the headings.
    pub(super) fn outermost_pivot(&mut self, result: &Statement) -> Result<Option<(plan::Pivot, Vec<Statement>)>> {
        let (mut pivots, count) = (std::mem::take(&mut self.late_pivots), count_in(&result.query.plan));
        let Some(last) = pivots.last().filter(|_| count > 0) else { return Ok(None) };
        // A query that is named may have been resolved more often than it is read.
        let found = pivots.iter().enumerate().find_map(|(at, pivot)| Some((at, pivot.position_in(&result.query)?)));
        let (at, position) = found.filter(|_| count == 1).ok_or_else(|| last.refusal())?;
        let pivot = pivots.swap_remove(at);
        let finder = |query| Statement { query, target: Target::Headings, zone: result.zone.clone(), span: pivot.span };
        let finders = pivot.finders.into_iter().map(finder).collect();
        Ok(Some((plan::Pivot { position, measures: pivot.measures }, finders)))
    }
}

impl Block<'_, '_> {
    /// One row, with the measures of a cell that has no rows.
    fn empty_cell(&mut self, items: &[Item]) -> Result<Query> {
        let (mut values, calls) = self.measures(items)?;
        let plan = if empty_is_null(&values) {
            values.iter_mut().for_each(|value| *value = Expr::null(value.ty, value.span));
            Plan::unit()
        } else {
            let read: plan::Columns = calls.iter().flat_map(|(_, call)| call.exprs()).flat_map(Expr::columns).collect();
            Plan::Values { columns: read.into_values().collect(), rows: Vec::new() }.aggregate(Vec::new(), calls)
        };
        let values: Vec<_> = values.into_iter().map(|value| (self.ids().column_for("empty", &value), value)).collect();
        Ok(Query { columns: values.iter().map(|&(column, _)| column).collect(), plan: plan.project(values) })
    }
}

/// The call that gathers a struct of `fields` from each row.
fn gathered(ids: &Ids, fields: Vec<Expr>, span: Span) -> Result<Aggregated> {
    let named = (0..).zip(fields).flat_map(|(at, field)| [Expr::string(format!("{CELLS} {at}"), span), field]);
    aggregate::bind(ids, "collect_list", vec![typing::call(ids, "named_struct", named.collect(), span)?], span)
}

/// The columns of `query`, and then each of them as text.
fn with_texts(ids: &Ids, Query { plan, mut columns }: Query, span: Span) -> Result<Query> {
    let mut texts = Vec::new();
    for &column in &columns {
        let text = typing::cast(Expr::column(column, span), Type::String)?;
        texts.push((ids.column_for("heading", &text), text));
    }
    columns.extend(texts.iter().map(|&(column, _)| column));
    Ok(Query { plan: plan.project(texts), columns })
}
