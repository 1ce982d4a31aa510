//! Keeps rows that a join would drop out of the tables and aggregates below it.

use super::{
    estimate::{rows, unfiltered_rows},
    substitute::{copy, ids_of, reads_any, rename_in},
};
use crate::plan::{Comparison, Expr, Ids, Join, JoinKey, JoinKind, Op, Plan, Query};

/// An operator that holds fewer rows than this is quick as it is.
const FEW_HELD: f64 = 50_000.0;

/// Moves an `IN` or an `EXISTS` over a small table below the inner joins, to the table that it tests.
pub fn sink_semi_joins(query: &mut Query, _: &Ids) {
    query.plan.rewrite(&mut sink);
}

fn sink(plan: &mut Plan) {
    let Plan::Join(semi) = plan else { return };
    let Join { kind: JoinKind::Semi, left: Plan::Join(inner), right, keys, condition: Some(condition), .. } =
        &mut **semi
    else {
        return;
    };
    // Below the join it sees more rows, so it must not be able to fail.
    let is_plain =
        |test: &Expr| test.op == Op::Compare(Comparison::Equal) && test.args.iter().all(|arg| arg.args.is_empty());
    if !matches!(inner.kind, JoinKind::Inner)
        || !keys.is_empty()
        || !condition.clone().conjuncts().iter().all(is_plain)
        || inner.condition.as_ref().is_some_and(Expr::is_volatile)
    {
        return;
    }
    let side = match [&inner.left, &inner.right].map(|side| reads_any(condition, &ids_of(side))) {
        [true, false] => &mut inner.left,
        [false, true] => &mut inner.right,
        _ => return,
    };
    if rows(side) > rows(right).max(FEW_HELD) {
        *side = side.take().join(JoinKind::Semi, right.take(), Some(condition.clone()));
        sink(side);
        *plan = semi.left.take();
    }
}

/// Where one side of a join is small and the other holds many rows, the small side is computed first and stored. Its
/// keys then sift the other's rows before they are held.
pub fn sift_by_keys(query: &mut Query, ids: &Ids) {
    sift(&mut query.plan, ids);
}

fn sift(plan: &mut Plan, ids: &Ids) {
    let (id, mut stored) = (ids.fresh(), None);
    if let Plan::Join(join) = plan {
        let Join { kind, left, right, keys, .. } = &mut **join;
        let mirrored = |JoinKey { left, right, null_matches }| JoinKey { left: right, right: left, null_matches };
        if !matches!(kind, JoinKind::Right | JoinKind::Full) {
            let (keys, held) = (keys.iter().cloned().map(mirrored).collect(), rows(right));
            stored = sift_side(right, held, left, keys, id, ids);
        }
        if stored.is_none() && matches!(kind, JoinKind::Inner | JoinKind::Right | JoinKind::Semi) {
            stored = sift_side(left, 0.0, right, keys.clone(), id, ids);
        }
    }
    plan.inputs_mut().into_iter().for_each(|input| sift(input, ids));
    if let Some(mut stored) = stored {
        sift(&mut stored.plan, ids);
        *plan = plan.take().with(id, stored);
    }
}

/// Sifts `large` by the keys of `small` if that seems to pay, and gives what `small` then reads from the store `id`.
/// Each key's left is over `large`, of which the join itself holds `held` rows.
fn sift_side(large: &mut Plan, held: f64, small: &mut Plan, keys: Vec<JoinKey>, id: u32, ids: &Ids) -> Option<Query> {
    let keys: Vec<_> = keys.into_iter().filter(|key| key.left.as_column().is_some()).collect();
    if keys.is_empty() {
        return None;
    }
    let Place { plan, mut keys, held } = Place { plan: large, keys, held }.lowest();
    // A table that nothing filters tends to have every key, unless it is far smaller.
    let few = rows(small);
    let margin = if few * 2.0 <= unfiltered_rows(small) { 4.0 } else { 50.0 };
    if held < FEW_HELD.max(few * margin) {
        return None;
    }
    let columns = small.columns();
    let stored = copy(small, &columns, ids);
    *small = Plan::Stored { id, columns: columns.clone(), rows: Some(few) };
    let again = copy(small, &columns, ids);
    let renames = columns.iter().zip(&again.columns).map(|(from, to)| (from.id, to.id)).collect();
    keys.iter_mut().for_each(|key| rename_in(&mut key.right, &renames));
    *plan = plan.take().join_by(JoinKind::Semi, again.plan, keys, None);
    Some(stored)
}

/// Somewhere that rows can be sifted.
struct Place<'p> {
    plan: &'p mut Plan,
    /// The left of each is a column of `plan`.
    keys: Vec<JoinKey>,
    /// The most rows that an operator holds between here and the join.
    held: f64,
}

impl<'p> Place<'p> {
    fn lowest(self) -> Place<'p> {
        let Some((input, keys)) = self.step_down() else { return self };
        let holds = matches!(self.plan, Plan::Aggregate(_) | Plan::Window(_) | Plan::Sort { .. }) || input > 0;
        let plan = self.plan.inputs_mut().swap_remove(input);
        let held = if holds { self.held.max(rows(plan)) } else { self.held };
        Place { plan, keys, held }.lowest()
    }

    /// An input whose rows can be sifted instead, and the keys that it has.
    fn step_down(&self) -> Option<(usize, Vec<JoinKey>)> {
        // A scan's own filter is cheaper than a look-up.
        if matches!(&*self.plan, Plan::Filter { input, .. } if input.inputs().is_empty()) {
            return None;
        }
        let mut choices = [Vec::new(), Vec::new()];
        for key in &self.keys {
            if let Some((input, column)) = key.left.as_column().and_then(|column| self.plan.origin_of(column)) {
                choices[input].push(JoinKey { left: Expr::column(column, key.left.span), ..key.clone() });
            }
        }
        choices.into_iter().enumerate().rev().filter(|(_, keys)| !keys.is_empty()).max_by_key(|(_, keys)| keys.len())
    }
}
