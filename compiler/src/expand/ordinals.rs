//! In `ORDER BY` and `GROUP BY` a bare number is a column's position. One that an expansion puts there stays a value.

use crate::syntax::{Body, Expr, ExprKind, Grouping, Literal, Query, UnaryOp};

/// Runs `expand` on `query`, and puts a plus sign before each key that it turns into a number.
pub fn keeping_values<E>(query: &mut Query, expand: impl FnOnce(&mut Query) -> Result<(), E>) -> Result<(), E> {
    let is_number = |key: &Expr| matches!(key.kind, ExprKind::Literal(Literal::Number(_)));
    let were_numbers: Vec<_> = keys(query).map(|key| is_number(key)).collect();
    expand(query)?;
    for (key, was_number) in keys(query).zip(were_numbers) {
        if is_number(key) && !was_number {
            key.kind = ExprKind::Unary(UnaryOp::Plus, Box::new(key.clone()));
        }
    }
    Ok(())
}

fn keys(query: &mut Query) -> impl Iterator<Item = &mut Expr> {
    let groupings = match &mut query.body {
        Body::Select(select) => select.group_by.as_mut().map(|group_by| &mut group_by.groupings),
        _ => None,
    };
    let grouped = groupings.into_iter().flatten().flat_map(|grouping| match grouping {
        Grouping::Keys(keys) => keys.as_mut_slice(),
        _ => &mut [],
    });
    let sorted = query.clauses.order_by.iter_mut().chain(&mut query.clauses.sort_by);
    grouped.chain(sorted.map(|key| &mut key.expr))
}
