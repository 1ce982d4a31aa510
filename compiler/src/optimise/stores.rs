//! Decides where stored rows are computed, and which need no store.

use super::estimate;
use crate::plan::{Ids, Plan, Query};

/// Moves each store to the top of the plan, where one serves all the places that have its id.
pub fn gather_stores(query: &mut Query, _: &Ids) {
    let mut stores = Vec::new();
    take_stores(&mut query.plan, &mut stores);
    for (id, stored) in stores.into_iter().rev() {
        query.plan = query.plan.take().with(id, stored);
    }
    query.plan.rewrite(&mut drop_needless_store);
    note_sizes(&mut query.plan);
}

/// Each of `stores` reads only those before it.
fn take_stores(plan: &mut Plan, stores: &mut Vec<(u32, Query)>) {
    let Plan::With { id, stored, body } = plan else {
        return plan.inputs_mut().into_iter().for_each(|input| take_stores(input, stores));
    };
    take_stores(&mut stored.plan, stores);
    let is_taken = |id: &u32| stores.iter().any(|(taken, _)| taken == id);
    if !stored.plan.outer_stores().iter().all(is_taken) {
        return take_stores(body, stores);
    }
    if !is_taken(id) {
        stores.push((*id, Query { plan: stored.plan.take(), columns: stored.columns.clone() }));
    }
    *plan = body.take();
    take_stores(plan, stores);
}

/// Rows with one reader stream to it.
fn drop_needless_store(plan: &mut Plan) {
    let Plan::With { id, stored, body } = plan else { return };
    let is_reader = |plan: &Plan| matches!(plan, Plan::Stored { id: read, .. } if read == id);
    let mut readers = 0;
    body.visit(&mut |plan| readers += usize::from(is_reader(plan)));
    if readers > 1 {
        return;
    }
    body.rewrite(&mut |plan| {
        if is_reader(plan) {
            let values = stored.columns.iter().map(|column| column.read());
            *plan = stored.plan.take().project(plan.own_columns().into_iter().zip(values).collect());
        }
    });
    *plan = body.take();
}

fn note_sizes(plan: &mut Plan) {
    if let Plan::With { id, stored, body } = plan {
        let size = estimate::rows(&stored.plan);
        body.rewrite(&mut |plan| match plan {
            Plan::Stored { id: read, rows, .. } if read == id => *rows = Some(size),
            _ => {}
        });
    }
    plan.inputs_mut().into_iter().for_each(note_sizes);
}
