//! Joins: the right side is copied to every task, or both sides are sent by their keys.

use super::{Cutter, Placed};
use crate::plan::{Column, Expr, Join, JoinKind, Plan, Route};

impl Cutter<'_> {
    pub(super) fn join(&mut self, mut join: Join) -> Placed {
        // A task could not tell whether a right row has found a match in another task.
        let keeps_right = matches!(join.kind, JoinKind::Right | JoinKind::Full);
        let (small_left, small_right) = (self.is_small(&join.left), self.is_small(&join.right));
        if keeps_right && (join.keys.is_empty() || (small_left && small_right)) {
            return self.in_one_task(Plan::Join(Box::new(join)), "a right or full join with no equality");
        }
        let is_copied = join.keys.is_empty() || (small_right && !keeps_right);
        let (mut right, right_stored) = self.cut_stored(join.right.take());
        let (mut left, left_stored) = self.cut_stored(join.left.take());
        if matches!((&left, &right), (Placed::One(_), Placed::One(_))) {
            // Both are in one task already.
        } else if is_copied {
            if !matches!(&right, Placed::One(plan) if is_constant(plan)) {
                right = self.compute(right, join.keys.iter_mut().map(|key| &mut key.right));
                let needed = right.needed(&right_stored, join.keys.iter().map(|key| &key.right));
                right = Placed::One(self.send(right, needed, Route::ToAll));
            }
        } else {
            right = self.by_join_key(right, &right_stored, join.keys.iter_mut().map(|key| &mut key.right).collect());
            left = self.by_join_key(left, &left_stored, join.keys.iter_mut().map(|key| &mut key.left).collect());
        }
        join.right = match right.keeping(&right_stored) {
            Placed::One(plan) => plan,
            Placed::Spread(mut parts) => parts.swap_remove(0).plan,
        };
        let mut joined = left.keeping(&left_stored).under(&Plan::Join(Box::new(join)));
        if let Placed::Spread(parts) = &mut joined
            && keeps_right
        {
            parts[0].by.clear();
        }
        joined
    }

    /// Leaves the rows in one part. Its scan, if any, is in an earlier stage.
    fn by_join_key(&mut self, rows: Placed, stored: &[Column], mut keys: Vec<&mut Expr>) -> Placed {
        let rows = self.compute(rows, keys.iter_mut().map(|key| &mut **key));
        let columns: Vec<_> = keys.iter().filter_map(|key| key.as_column()).collect();
        if rows.by() == columns {
            return rows;
        }
        let needed = rows.needed(stored, keys.iter().map(|key| &**key));
        self.regroup(rows, needed, columns)
    }
}

/// Whether each task can make the same rows for itself.
fn is_constant(plan: &Plan) -> bool {
    let is_leaf = plan.inputs().is_empty();
    (!is_leaf || matches!(plan, Plan::Values { .. }))
        && !plan.exprs().into_iter().any(Expr::is_volatile)
        && plan.inputs().into_iter().all(is_constant)
}
