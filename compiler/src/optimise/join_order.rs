//! Chooses the order of inner joins, the side of each join that is built, and its keys.

use super::{
    estimate::{rows, unfiltered_rows},
    substitute::{ColumnSet, ids_of, reads_any, reads_only},
};
use crate::plan::{Comparison, Expr, Ids, JoinKey, JoinKind, Op, Plan, Query};

/// Below this many rows any order is quick, and the written one keeps the rows in the order that the user expects.
const FEW_ROWS: f64 = 2000.0;
/// Choosing takes cubic time.
const MOST_TABLES: usize = 64;

pub fn order_joins(query: &mut Query, _: &Ids) {
    order(&mut query.plan);
}

fn order(plan: &mut Plan) {
    if !is_plain_join(plan) || count_tables(plan) > MOST_TABLES {
        plan.inputs_mut().into_iter().for_each(order);
        return build_the_smaller_side(plan);
    }
    let (mut tables, mut conditions) = (Vec::new(), Vec::new());
    take_apart(plan.take(), &mut tables, &mut conditions);
    let shares = shares(&tables, &conditions);
    let mut conditions: Vec<_> = conditions.into_iter().zip(shares).collect();
    // Joins the pair with the smallest result until one is left, and no pair without a condition while others have one.
    while tables.len() > 1 {
        let pairs = (0..tables.len()).flat_map(|left| (left + 1..tables.len()).map(move |right| (left, right)));
        let costed = pairs.map(|(left, right)| (tables[left].joined_rows(&tables[right], &conditions), left, right));
        let rank = |&((linked, rows), ..): &((bool, f64), usize, usize)| (!linked, rows.max(FEW_ROWS).to_bits());
        let Some(((_, rows), at, other)) = costed.min_by_key(rank) else { break };
        let (mut right, mut left) = (tables.remove(other), tables.remove(at));
        if right.rows > left.rows.max(FEW_ROWS) {
            std::mem::swap(&mut left, &mut right);
        }
        let columns = &left.columns | &right.columns;
        let on =
            conditions.extract_if(.., |(condition, _)| reads_only(condition, &columns)).map(|(condition, _)| condition);
        let plan = left.plan.join(JoinKind::Inner, right.plan, Expr::all(on.collect()));
        tables.insert(at, Table { plan, columns, rows });
    }
    *plan = tables.swap_remove(0).plan;
}

struct Table {
    plan: Plan,
    columns: ColumnSet,
    rows: f64,
}

impl Table {
    /// Whether a condition links the two, and the rows that their join gives.
    fn joined_rows(&self, other: &Table, conditions: &[(Expr, f64)]) -> (bool, f64) {
        let linking = conditions.iter().filter(|(condition, _)| {
            reads_any(condition, &self.columns)
                && reads_any(condition, &other.columns)
                && condition.columns().keys().all(|id| self.columns.contains(id) || other.columns.contains(id))
        });
        let share = linking.map(|&(_, share)| share).min_by(f64::total_cmp);
        (share.is_some(), (self.rows * other.rows * share.unwrap_or(1.0)).max(1.0))
    }
}

fn is_plain_join(plan: &Plan) -> bool {
    matches!(plan, Plan::Join(join) if matches!(join.kind, JoinKind::Inner) && join.keys.is_empty())
}

fn count_tables(plan: &Plan) -> usize {
    if is_plain_join(plan) { plan.inputs().into_iter().map(count_tables).sum() } else { 1 }
}

fn take_apart(mut plan: Plan, tables: &mut Vec<Table>, conditions: &mut Vec<Expr>) {
    match (is_plain_join(&plan), &mut plan) {
        (true, Plan::Join(join)) => {
            take_apart(join.left.take(), tables, conditions);
            take_apart(join.right.take(), tables, conditions);
            conditions.extend(join.take_conditions());
        }
        _ => {
            order(&mut plan);
            tables.push(Table { columns: ids_of(&plan), rows: rows(&plan), plan });
        }
    }
}

/// The share of all pairs of rows that each condition keeps. Columns that equalities tie together are taken to hold the
/// key of the smallest table among theirs.
fn shares(tables: &[Table], conditions: &[Expr]) -> Vec<f64> {
    let is_equality = |condition: &&Expr| condition.op == Op::Compare(Comparison::Equal);
    let share = |condition: &Expr| {
        if !is_equality(&condition) {
            return 0.5;
        }
        let (mut tied, mut known) = (ColumnSet::from_iter(condition.columns().into_keys()), 0);
        while known < tied.len() {
            known = tied.len();
            for other in conditions.iter().filter(is_equality) {
                if reads_any(other, &tied) {
                    tied.extend(other.columns().into_keys());
                }
            }
        }
        let holders = tables.iter().filter(|table| !table.columns.is_disjoint(&tied));
        1.0 / holders.map(|table| unfiltered_rows(&table.plan)).fold(f64::MAX, f64::min)
    };
    conditions.iter().map(share).collect()
}

fn build_the_smaller_side(plan: &mut Plan) {
    let Plan::Join(join) = plan else { return };
    let mirrored = match join.kind {
        JoinKind::Inner => JoinKind::Inner,
        JoinKind::Left => JoinKind::Right,
        JoinKind::Right => JoinKind::Left,
        JoinKind::Full => JoinKind::Full,
        _ => return,
    };
    if rows(&join.right) > 2.0 * rows(&join.left).max(FEW_ROWS) {
        join.kind = mirrored;
        std::mem::swap(&mut join.left, &mut join.right);
        join.keys.iter_mut().for_each(|key| std::mem::swap(&mut key.left, &mut key.right));
    }
}

/// Makes a key of each equality between the two sides of a join.
pub fn find_keys(query: &mut Query, _: &Ids) {
    query.plan.rewrite(&mut |plan| {
        let Plan::Join(join) = plan else { return };
        let (left, right) = (ids_of(&join.left), ids_of(&join.right));
        let over = |expr: &Expr, side| reads_any(expr, side) && reads_only(expr, side) && !expr.is_volatile();
        let mut rest = join.take_conditions();
        rest.retain(|condition| {
            let Op::Compare(comparison @ (Comparison::Equal | Comparison::Same)) = condition.op else { return true };
            let sides = [(0, 1), (1, 0)].map(|(one, other)| (&condition.args[one], &condition.args[other]));
            let key = sides.into_iter().find(|(one, other)| over(one, &left) && over(other, &right));
            let null_matches = comparison == Comparison::Same;
            join.keys.extend(key.map(|(left, right)| JoinKey {
                left: left.clone(),
                right: right.clone(),
                null_matches,
            }));
            key.is_none()
        });
        join.condition = Expr::all(rest);
    });
}
