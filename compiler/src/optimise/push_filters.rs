//! Moves each condition as near to the scans as it can go.

use std::collections::HashMap;

use sparkql_runtime::Type;

use super::substitute::{ColumnSet, ids_of, reads_any, reads_only, rename_in, substitute};
use crate::plan::{Column, Comparison, Expr, Ids, Join, JoinKind, Literal, Op, Plan, Query, Read};

/// A condition that would grow past this many parts on its way through projections stays above them.
const LARGEST_CONDITION: usize = 500;

pub fn push_filters(query: &mut Query, _: &Ids) {
    query.plan = push(query.plan.take(), Vec::new());
}

/// The rows of `plan` for which `conditions` hold, tested in their order where they stay together.
fn push(mut plan: Plan, conditions: Vec<Expr>) -> Plan {
    let own: ColumnSet = plan.own_columns().iter().map(|column| column.id).collect();
    let (below, above) = match &mut plan {
        Plan::Filter { input, condition } => {
            // Each test of such a condition is a new draw, so the rows that reach it must stay the same.
            if condition.is_volatile() {
                **input = push(input.take(), Vec::new());
                return plan.filter(conditions);
            }
            let own = condition.clone().conjuncts().into_iter().flat_map(factor);
            return push(input.take(), own.chain(conditions).collect());
        }
        Plan::Join(join) => {
            let above = push_into_join(join, conditions);
            return plan.filter(above);
        }
        Plan::Scan(scan) => {
            let partitions = scan.columns.iter().filter(|(_, read)| matches!(read, Read::Partition(_)));
            let partitions: ColumnSet = partitions.map(|(column, _)| column.id).collect();
            let (files, rows) = split(conditions, |it| reads_any(it, &partitions) && reads_only(it, &partitions));
            scan.file_filters.extend(files);
            return plan.filter(rows);
        }
        Plan::Union { inputs, columns } => {
            for input in inputs {
                let renames = columns.iter().zip(&input.columns).map(|(from, to)| (from.id, to.id)).collect();
                let mut conditions = conditions.clone();
                conditions.iter_mut().for_each(|condition| rename_in(condition, &renames));
                input.plan = push(input.plan.take(), conditions);
            }
            return plan;
        }
        Plan::Project { columns, .. } if !columns.iter().any(|(_, expr)| expr.is_volatile()) => {
            through(columns, conditions)
        }
        Plan::Aggregate(aggregate) if !aggregate.keys.is_empty() => {
            let keys =
                aggregate.keys.iter().filter(|(_, key)| !key.is_volatile()).map(|(column, _)| column.id).collect();
            let (on_keys, on_calls) = split(conditions, |condition| reads_only(condition, &keys));
            let (below, above) = through(&aggregate.keys, on_keys);
            (below, [above, on_calls].concat())
        }
        Plan::Window(window) => {
            let partition = window.partition.iter().filter_map(Expr::as_column).map(|column| column.id).collect();
            split(conditions, |condition| reads_only(condition, &partition))
        }
        Plan::Generate(_) | Plan::Expand { .. } | Plan::Sort { .. } => split(conditions, |it| !reads_any(it, &own)),
        _ => (Vec::new(), conditions),
    };
    for input in plan.inputs_mut() {
        *input = push(input.take(), below.clone());
    }
    plan.filter(above)
}

fn split(conditions: Vec<Expr>, moves: impl Fn(&Expr) -> bool) -> (Vec<Expr>, Vec<Expr>) {
    conditions.into_iter().partition(moves)
}

/// The conditions in terms of what `definitions` read, and those that stay above them.
fn through(definitions: &[(Column, Expr)], conditions: Vec<Expr>) -> (Vec<Expr>, Vec<Expr>) {
    let values: HashMap<_, _> = definitions.iter().map(|(column, value)| (column.id, value)).collect();
    let (defined, mut below, mut above) = (values.keys().copied().collect(), Vec::new(), Vec::new());
    for condition in conditions {
        let (mut moved, mut size) = (condition.clone(), 0);
        while size <= LARGEST_CONDITION && reads_any(&moved, &defined) {
            substitute(&mut moved, |id| values.get(&id).copied());
            size = 0;
            moved.visit(&mut |_| size += 1);
        }
        // A condition that stays may be what guards the later ones.
        if size > LARGEST_CONDITION || !above.is_empty() {
            above.push(condition)
        } else {
            below.extend(moved.conjuncts())
        }
    }
    (below, above)
}

/// `(a AND b) OR (a AND c)` as `a` and `b OR c`, since `a` may be a join's key.
fn factor(condition: Expr) -> Vec<Expr> {
    if condition.op != Op::Or {
        return vec![condition];
    }
    let (span, mut branches) = (condition.span, Vec::from_iter(condition.args.iter().cloned().map(Expr::conjuncts)));
    let in_all = |test: &&Expr| cannot_fail(test) && branches.iter().all(|branch| branch.contains(test));
    let mut common: Vec<_> = branches[0].iter().filter(in_all).cloned().collect();
    branches.iter_mut().for_each(|branch| branch.retain(|test| !common.contains(test)));
    let rest: Option<Vec<_>> = branches.into_iter().map(Expr::all).collect();
    common.extend(rest.map(|rest| Expr::new(Op::Or, rest, Type::Boolean, span)));
    common
}

fn cannot_fail(test: &Expr) -> bool {
    let is_safe = |part: &Expr| match part.op {
        Op::Compare(_) | Op::In | Op::And | Op::Or | Op::Not | Op::IsNull => true,
        Op::Column(_) | Op::Literal(_) | Op::Parameter(_) => true,
        Op::Cast(_) => part.args[0].ty.is_integer() && part.ty == Type::BigInt,
        _ => false,
    };
    !test.any(&|part| !is_safe(part))
}

/// What `condition` says of `side` alone: `(a1 AND b1) OR (a2 AND b2)` holds only where `a1 OR a2` does.
fn implied(condition: &Expr, side: &ColumnSet) -> Option<Expr> {
    if condition.op != Op::Or {
        return None;
    }
    let part = |branch: &Expr| {
        let tests = branch.clone().conjuncts().into_iter();
        Expr::all(tests.filter(|test| reads_any(test, side) && reads_only(test, side) && cannot_fail(test)).collect())
    };
    let parts = condition.args.iter().map(part).collect::<Option<_>>()?;
    Some(Expr::new(Op::Or, parts, Type::Boolean, condition.span))
}

/// Gives back the conditions that stay above the join.
fn push_into_join(join: &mut Join, mut conditions: Vec<Expr>) -> Vec<Expr> {
    let (left, right) = (ids_of(&join.left), ids_of(&join.right));
    // Rows that are padded with nulls need not be made if a condition then rejects them.
    let rejects = |side| conditions.iter().any(|condition| rejects_nulls(condition, side));
    join.kind = match (&join.kind, rejects(&left), rejects(&right)) {
        (JoinKind::Left, _, true) | (JoinKind::Right, true, _) | (JoinKind::Full, true, true) => JoinKind::Inner,
        (JoinKind::Full, true, _) => JoinKind::Left,
        (JoinKind::Full, _, true) => JoinKind::Right,
        (kind, ..) => kind.clone(),
    };
    let (mut on, mut to_left, mut to_right) = (join.take_conditions(), Vec::new(), Vec::new());
    on = on.into_iter().flat_map(factor).filter(|it| it.as_literal() != Some(&Literal::Bool(true))).collect();
    let take = |from: &mut Vec<Expr>, side| {
        from.extract_if(.., |it| reads_only(it, side) && !it.is_volatile()).collect::<Vec<_>>()
    };
    if let JoinKind::Inner = join.kind {
        on.append(&mut conditions);
    }
    if matches!(join.kind, JoinKind::Inner | JoinKind::Right | JoinKind::Semi) {
        to_left = take(&mut on, &left);
    }
    if !matches!(join.kind, JoinKind::Right | JoinKind::Full) {
        to_right = take(&mut on, &right);
        to_left.extend(take(&mut conditions, &left));
    }
    if let JoinKind::Right = join.kind {
        to_right = take(&mut conditions, &right);
    }
    if let JoinKind::Inner = join.kind {
        to_left.extend(on.iter().filter_map(|condition| implied(condition, &left)));
        to_right.extend(on.iter().filter_map(|condition| implied(condition, &right)));
    }
    (join.left, join.right) = (push(join.left.take(), to_left), push(join.right.take(), to_right));
    join.condition = Expr::all(on);
    conditions
}

/// Whether `condition` cannot hold when all of `columns` are null.
fn rejects_nulls(condition: &Expr, columns: &ColumnSet) -> bool {
    fn is_null(expr: &Expr, columns: &ColumnSet) -> bool {
        match expr.op {
            Op::Column(column) => columns.contains(&column.id),
            Op::Compare(Comparison::Same) => false,
            Op::Compare(_) => expr.args.iter().any(|arg| is_null(arg, columns)),
            Op::Cast(_) | Op::Not | Op::In | Op::Field(_) | Op::VariantPath(_) => is_null(&expr.args[0], columns),
            _ => false,
        }
    }
    match &condition.args[..] {
        [test] if condition.op == Op::Not && test.op == Op::IsNull => is_null(&test.args[0], columns),
        _ => is_null(condition, columns),
    }
}
