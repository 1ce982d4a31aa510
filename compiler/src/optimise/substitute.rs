//! Puts other columns or expressions in the place of columns.

use std::collections::{HashMap, HashSet};

use crate::plan::{Column, ColumnId, Expr, Ids, Op, Plan, Query};

pub type Renames = HashMap<ColumnId, ColumnId>;
pub type ColumnSet = HashSet<ColumnId>;

pub fn ids_of(plan: &Plan) -> ColumnSet {
    plan.columns().iter().map(|column| column.id).collect()
}

pub fn reads_any(expr: &Expr, columns: &ColumnSet) -> bool {
    expr.columns().keys().any(|id| columns.contains(id))
}

pub fn reads_only(expr: &Expr, columns: &ColumnSet) -> bool {
    expr.columns().keys().all(|id| columns.contains(id))
}

/// Replaces each column for which `value` has an expression.
pub fn substitute<'a>(expr: &mut Expr, value: impl Fn(ColumnId) -> Option<&'a Expr>) {
    expr.rewrite(&mut |part| {
        if let Some(value) = part.as_column().and_then(|column| value(column.id)) {
            *part = value.clone();
        }
    });
}

pub fn rename_columns<'a>(columns: impl IntoIterator<Item = &'a mut Column>, renames: &Renames) {
    for column in columns {
        column.id = renames.get(&column.id).copied().unwrap_or(column.id);
    }
}

pub fn rename_in(expr: &mut Expr, renames: &Renames) {
    expr.rewrite(&mut |part| {
        if let Op::Column(column) = &mut part.op {
            rename_columns([column], renames);
        }
    });
}

/// Changes the columns that this one operator reads.
pub fn rename_reads(plan: &mut Plan, renames: &Renames) {
    plan.exprs_mut().into_iter().for_each(|expr| rename_in(expr, renames));
    rename_columns(plan.queries_mut().into_iter().flat_map(|query| &mut query.columns), renames);
}

/// A second use of `plan`, which has no subqueries, with ids of its own. Its result is the copy of `columns`.
pub fn copy(plan: &Plan, columns: &[Column], ids: &Ids) -> Query {
    let (mut query, mut renames) = (Query { plan: plan.clone(), columns: columns.to_vec() }, Renames::new());
    query.plan.rewrite(&mut |node| {
        for column in node.added_mut() {
            let fresh = ColumnId(ids.fresh());
            renames.insert(std::mem::replace(&mut column.id, fresh), fresh);
        }
        rename_reads(node, &renames);
    });
    rename_columns(&mut query.columns, &renames);
    query
}
