//! Drops the columns that nothing reads, all the way into the scans.

use super::substitute::ColumnSet;
use crate::plan::{Column, Expr, Ids, Plan, Query, WindowCall};

pub fn prune_columns(query: &mut Query, _: &Ids) {
    prune(&mut query.plan, &mut query.columns.iter().map(|column| column.id).collect(), false);
}

/// Prunes, and tells each sort, window and join which columns are read after it.
pub fn mark_stored_columns(query: &mut Query, _: &Ids) {
    prune(&mut query.plan, &mut query.columns.iter().map(|column| column.id).collect(), true);
}

fn note<'a>(read: &mut ColumnSet, exprs: impl IntoIterator<Item = &'a Expr>) {
    exprs.into_iter().for_each(|expr| read.extend(expr.columns().into_keys()));
}

/// `read` has what the operators above read. No id is used twice, so one set serves the whole plan.
fn prune(plan: &mut Plan, read: &mut ColumnSet, mark: bool) {
    if let Plan::With { id, stored, body } = plan {
        prune(body, read, mark);
        drop_unread_stored(*id, stored, body, read);
        read.extend(stored.columns.iter().map(|column| column.id));
        return prune(&mut stored.plan, read, mark);
    }
    drop_unread(plan, read);
    let idle = match plan {
        Plan::Project { columns, .. } => columns.is_empty(),
        Plan::Window(window) => window.calls.is_empty(),
        _ => false,
    };
    if idle {
        *plan = plan.inputs_mut().swap_remove(0).take();
        return prune(plan, read, mark);
    }
    // Keys and arguments are encoded apart from the rows, but these are computed from what was stored.
    match &*plan {
        Plan::Join(join) => note(read, &join.condition),
        Plan::Window(window) => {
            for (_, call) in &window.calls {
                if let WindowCall::Offset { default, .. } = call {
                    note(read, [&**default]);
                }
            }
        }
        _ => {}
    }
    if mark && matches!(plan, Plan::Sort { .. } | Plan::Window(_) | Plan::Join(_)) {
        for input in plan.inputs_mut() {
            let columns = input.columns().iter().map(|column| column.id).filter(|id| read.contains(id)).collect();
            *input = Plan::Keep { input: Box::new(input.take()), columns };
        }
    }
    note(read, plan.exprs());
    read.extend(plan.queries().into_iter().flat_map(|query| &query.columns).map(|column| column.id));
    plan.inputs_mut().into_iter().for_each(|input| prune(input, read, mark));
}

fn drop_unread(plan: &mut Plan, read: &mut ColumnSet) {
    let wanted = |columns: &[Column]| columns.iter().map(|column| read.contains(&column.id)).collect::<Vec<_>>();
    match plan {
        Plan::Scan(scan) => {
            note(read, &scan.file_filters);
            scan.columns.retain(|(column, _)| read.contains(&column.id));
        }
        Plan::Values { columns, rows } | Plan::Expand { columns, rows, .. } => {
            let wanted = wanted(columns);
            rows.iter_mut().for_each(|row| keep(row, &wanted));
            keep(columns, &wanted);
        }
        Plan::Union { inputs, columns } => {
            let wanted = wanted(columns);
            inputs.iter_mut().for_each(|input| keep(&mut input.columns, &wanted));
            keep(columns, &wanted);
        }
        Plan::Project { columns, .. } => {
            for (column, expr) in columns.iter().rev() {
                if read.contains(&column.id) {
                    note(read, [expr]);
                }
            }
            columns.retain(|(column, _)| read.contains(&column.id));
        }
        Plan::Generate(generate) => {
            for part in [&mut generate.position, &mut generate.key, &mut generate.value] {
                part.take_if(|column| !read.contains(&column.id));
            }
        }
        Plan::Aggregate(aggregate) => aggregate.calls.retain(|(column, _)| read.contains(&column.id)),
        Plan::Window(window) => window.calls.retain(|(column, _)| read.contains(&column.id) || window.limit.is_some()),
        _ => {}
    }
}

/// Stores only the columns that some reader of the rows wants.
fn drop_unread_stored(stored_as: u32, stored: &mut Query, body: &mut Plan, read: &ColumnSet) {
    let mut each_reader = |change: &mut dyn FnMut(&mut Vec<Column>)| {
        body.rewrite(&mut |plan| match plan {
            Plan::Stored { id, columns, .. } if *id == stored_as => change(columns),
            _ => {}
        });
    };
    let mut wanted = vec![false; stored.columns.len()];
    each_reader(&mut |columns| {
        wanted.iter_mut().zip(columns).for_each(|(wanted, column)| *wanted |= read.contains(&column.id))
    });
    each_reader(&mut |columns| keep(columns, &wanted));
    keep(&mut stored.columns, &wanted);
}

fn keep<T>(items: &mut Vec<T>, wanted: &[bool]) {
    let mut wanted = wanted.iter();
    items.retain(|_| wanted.next() == Some(&true));
}
