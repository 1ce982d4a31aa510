//! Removes projections that only name a value.

use std::collections::HashMap;

use super::substitute::{ColumnSet, Renames, rename_columns, rename_in, rename_reads, substitute};
use crate::plan::{ColumnId, Expr, Ids, Op, Plan, Query};

/// Reads a column itself in place of a copy of it, and joins neighbouring projections.
pub fn remove_aliases(query: &mut Query, _: &Ids) {
    let mut renames = Renames::new();
    query.plan.rewrite(&mut |plan| {
        let Plan::Project { input, columns } = plan else { return rename_reads(plan, &renames) };
        columns.retain_mut(|(column, expr)| {
            rename_in(expr, &renames);
            renames.extend(expr.as_column().map(|original| (column.id, original.id)));
            expr.as_column().is_none()
        });
        *plan = input.take().project(std::mem::take(columns));
        merge_projections(plan);
    });
    rename_columns(&mut query.columns, &renames);
}

fn merge_projections(plan: &mut Plan) {
    if let Plan::Project { input, columns } = plan
        && let Plan::Project { columns: below, .. } = &mut **input
    {
        below.append(columns);
        *plan = input.take();
    }
}

/// Computes a value that is read once where it is read, so that it fails only if that branch is taken.
pub fn inline_single_uses(query: &mut Query, _: &Ids) {
    let mut uses = HashMap::<ColumnId, usize>::new();
    let mut count = |id| *uses.entry(id).or_default() += 1;
    query.columns.iter().for_each(|column| count(column.id));
    query.plan.visit(&mut |plan| {
        plan.queries().into_iter().flat_map(|query| &query.columns).for_each(|column| count(column.id));
        plan.exprs().into_iter().for_each(|expr| count_reads(expr, &mut count));
    });
    query.plan.rewrite(&mut |plan| {
        merge_projections(plan);
        let once = |id| uses.get(&id) == Some(&1);
        match plan {
            Plan::Project { .. } => *plan = inline(plan.take(), Vec::new(), &once),
            Plan::Filter { .. } | Plan::Generate(_) | Plan::Expand { .. } | Plan::Aggregate(_) => {
                let below = plan.inputs_mut().swap_remove(0).take();
                let below = inline(below, plan.exprs_mut(), &once);
                *plan.inputs_mut().swap_remove(0) = below;
            }
            _ => {}
        }
    });
}

/// A read in a lambda counts twice, since the lambda may run many times.
fn count_reads(expr: &Expr, count: &mut dyn FnMut(ColumnId)) {
    match expr.op {
        Op::Column(column) => count(column.id),
        Op::Lambda(_) => expr.columns().into_keys().for_each(&mut *count),
        _ => {}
    }
    expr.args.iter().for_each(|arg| count_reads(arg, count));
}

/// Moves values of `projection` that are read `once` into its later values or into `readers`, and gives what is left.
fn inline(projection: Plan, mut readers: Vec<&mut Expr>, once: &dyn Fn(ColumnId) -> bool) -> Plan {
    let Plan::Project { input, mut columns } = projection else { return projection };
    let all = columns.iter().map(|(_, expr)| expr).chain(readers.iter().map(|expr| &**expr));
    let read_here: ColumnSet = all.flat_map(|expr| expr.columns().into_keys()).collect();
    let mut moved = HashMap::new();
    columns.retain_mut(|(column, expr)| {
        substitute(expr, |id| moved.get(&id));
        let stays = !once(column.id) || !read_here.contains(&column.id) || expr.is_volatile();
        if !stays {
            moved.insert(column.id, expr.clone());
        }
        stays
    });
    readers.iter_mut().for_each(|expr| substitute(expr, |id| moved.get(&id)));
    input.project(columns)
}
