//! Tells sorts and windows when only their first rows are read.

use crate::plan::{Column, Comparison, Expr, Ids, Literal, Op, Plan, Query, WindowCall};

fn integer(expr: &Expr) -> Option<i128> {
    match (&expr.op, &expr.args[..]) {
        (Op::Literal(Literal::Integer(value)), _) if expr.ty.is_integer() => Some(*value),
        (Op::Cast(_), [value]) if expr.ty.is_integer() => integer(value),
        _ => None,
    }
}

/// `ORDER BY ... LIMIT n`, and `LIMIT n` on a recursive query.
pub fn limit_sorts(query: &mut Query, _: &Ids) {
    query.plan.rewrite(&mut |plan| {
        let Plan::Limit { input, count: Some(count), offset } = plan else { return };
        let rows = match offset.as_ref().map(|offset| integer(count).zip(integer(offset))) {
            None => count.clone(),
            Some(Some((rows, offset))) => Expr::integer((rows + offset).min(i64::MAX.into()), count.ty, count.span),
            Some(None) => return,
        };
        let mut below = &mut **input;
        while let Plan::Project { input, .. } = below {
            below = input;
        }
        match below {
            Plan::Sort { limit, .. } => *limit = Some(rows),
            Plan::Recursive(recursive) => recursive.limit = Some(rows),
            _ => {}
        }
    });
}

/// `WHERE row_number() OVER (...) <= n`
pub fn limit_windows(query: &mut Query, _: &Ids) {
    query.plan.rewrite(&mut |plan| {
        if let Plan::Filter { input, condition } = plan
            && let Plan::Window(window) = &mut **input
            && let [(number, WindowCall::RowNumber)] = window.calls[..]
        {
            window.limit = condition.clone().conjuncts().iter().filter_map(|test| greatest(test, number)).min();
        }
    });
}

/// The greatest value of `number` for which `test` can hold.
fn greatest(test: &Expr, number: Column) -> Option<u64> {
    let Op::Compare(comparison) = test.op else { return None };
    let is_number = |expr: &Expr| match (&expr.op, &expr.args[..]) {
        (Op::Cast(_), [inner]) => inner.as_column() == Some(number),
        _ => expr.as_column() == Some(number),
    };
    let (left, right) = (&test.args[0], &test.args[1]);
    let most = match comparison {
        Comparison::Equal | Comparison::LessOrEqual if is_number(left) => integer(right)?,
        Comparison::Equal | Comparison::GreaterOrEqual if is_number(right) => integer(left)?,
        Comparison::Less if is_number(left) => integer(right)? - 1,
        Comparison::Greater if is_number(right) => integer(left)? - 1,
        _ => return None,
    };
    u64::try_from(most.max(1)).ok()
}
