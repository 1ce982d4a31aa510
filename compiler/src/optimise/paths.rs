//! Rules for paths into variants. A path cannot fail, so it may be followed for rows that would not have reached it.

use std::collections::HashMap;

use sparkql_runtime::{
    Field, Type,
    function::variant::DECLARATIONS,
    variant::{Names, Step},
};

use super::substitute::ColumnSet;
use crate::plan::{Column, ColumnId, Expr, Ids, Op, Plan, Query};

/// Follows paths before a sort, a window or a join, which then stores the parts and not the whole variant.
pub fn follow_before_storing(query: &mut Query, ids: &Ids) {
    let mut waiting = HashMap::<ColumnId, Vec<Expr>>::new();
    each_expr(&query.plan, &mut |expr| {
        if let Some(column) = start_of(expr) {
            let paths = waiting.entry(column).or_default();
            if !paths.contains(expr) {
                paths.push(expr.clone());
            }
        }
    });
    if waiting.is_empty() {
        return;
    }
    // This also takes the paths that only the operators below read. Pruning drops those.
    let mut followed = Vec::<(Column, Expr)>::new();
    query.plan.rewrite(&mut |plan| {
        if matches!(plan, Plan::Sort { .. } | Plan::Window(_) | Plan::Join(_)) {
            for input in plan.inputs_mut() {
                let paths = input.columns().into_iter().filter_map(|column| waiting.remove(&column.id)).flatten();
                let parts: Vec<_> = paths.map(|path| (ids.column_for("part", &path), path)).collect();
                followed.extend(parts.iter().cloned());
                *input = input.take().project(parts);
            }
        }
        for expr in plan.exprs_mut() {
            expr.rewrite(&mut |expr| {
                if let Some((part, _)) = start_of(expr).and_then(|_| followed.iter().find(|(_, path)| path == expr)) {
                    *expr = Expr::column(*part, expr.span);
                }
            });
        }
    });
}

/// The column that `expr` is a path into.
fn start_of(expr: &Expr) -> Option<ColumnId> {
    matches!(expr.op, Op::VariantPath(_)).then(|| expr.args[0].as_column()).flatten().map(|column| column.id)
}

/// From this many keys on, one pass over an object is quicker than a search for each.
const MANY_KEYS: usize = 5;

/// The keys that paths look for in the object at `steps` from `variant`.
struct Wanted {
    variant: Expr,
    steps: Vec<Step>,
    keys: Vec<String>,
}

/// Makes the paths that read many keys of one object take them from one call, which the next rule shares.
pub fn find_keys_together(query: &mut Query, _: &Ids) {
    let mut columns = ColumnSet::default();
    query.plan.visit(&mut |plan| columns.extend(plan.own_columns().iter().map(|column| column.id)));
    let can_be_shared = |variant: &Expr| {
        let read = variant.columns();
        !read.is_empty() && read.keys().all(|id| columns.contains(id)) && !variant.is_volatile()
    };
    let mut objects = Vec::new();
    each_expr(&query.plan, &mut |expr| match &expr.op {
        Op::VariantPath(steps) if can_be_shared(&expr.args[0]) => note_keys(&mut objects, &expr.args[0], steps),
        _ => {}
    });
    objects.retain(|object| object.keys.len() >= MANY_KEYS);
    if !objects.is_empty() {
        query.plan.rewrite(&mut |plan| plan.exprs_mut().into_iter().for_each(|expr| take_from(&objects, expr)));
    }
}

/// Makes each path a step at a time, so that the next rule can share what paths have in common.
pub fn split_steps(query: &mut Query, _: &Ids) {
    fn split(expr: &mut Expr) {
        if let Op::VariantPath(steps) = &mut expr.op
            && steps.len() > 1
        {
            let start = Op::VariantPath(steps.drain(..steps.len() - 1).collect());
            expr.args = vec![Expr::new(start, std::mem::take(&mut expr.args), Type::Variant, expr.span).nullable(true)];
            split(&mut expr.args[0]);
        }
    }
    query.plan.rewrite(&mut |plan| plan.exprs_mut().into_iter().for_each(|expr| expr.rewrite(&mut split)));
}

fn note_keys(objects: &mut Vec<Wanted>, variant: &Expr, steps: &[Step]) {
    for (at, step) in steps.iter().enumerate() {
        let Step::Key(key) = step else { continue };
        match objects.iter_mut().find(|object| object.is_at(variant, &steps[..at])) {
            Some(object) if object.keys.contains(key) => {}
            Some(object) => object.keys.push(key.clone()),
            None => {
                objects.push(Wanted { variant: variant.clone(), steps: steps[..at].to_vec(), keys: vec![key.clone()] })
            }
        }
    }
}

fn take_from(objects: &[Wanted], expr: &mut Expr) {
    let original = matches!(expr.op, Op::VariantPath(_)).then(|| expr.args[0].clone());
    expr.args.iter_mut().for_each(|arg| take_from(objects, arg));
    let (Op::VariantPath(steps), Some(original), span) = (&expr.op, original, expr.span) else { return };
    let follow = |variant, steps: &[Step]| match steps {
        [] => variant,
        _ => Expr::new(Op::VariantPath(steps.to_vec()), vec![variant], Type::Variant, span).nullable(true),
    };
    let (mut found, mut done) = (expr.args[0].clone(), 0);
    for (at, step) in steps.iter().enumerate() {
        if let Step::Key(key) = step
            && let Some(object) = objects.iter().find(|object| object.is_at(&original, &steps[..at]))
            && let Some(position) = object.keys.iter().position(|wanted| wanted == key)
        {
            let values = object.values(follow(found, &steps[done..at]));
            found = Expr::new(Op::Field(position), vec![values], Type::Variant, span).nullable(true);
            done = at + 1;
        }
    }
    *expr = follow(found, &steps[done..]);
}

impl Wanted {
    fn is_at(&self, variant: &Expr, steps: &[Step]) -> bool {
        self.steps == steps && self.variant == *variant
    }

    /// A struct of the wanted members of `object`.
    fn values(&self, object: Expr) -> Expr {
        let function = DECLARATIONS.iter().find(|function| function.path.ends_with("::variant_members"));
        let function = function.expect("the runtime declares variant_members");
        let ty = Type::structure(self.keys.iter().map(|key| Field::new(key, Type::Variant)));
        let span = object.span;
        Expr::new(Op::Call(function), vec![object, Expr::string(Names::spell(&self.keys), span)], ty, span)
    }
}

fn each_expr<'a>(plan: &'a Plan, visit: &mut dyn FnMut(&'a Expr)) {
    plan.visit(&mut |plan| plan.exprs().into_iter().for_each(|expr| expr.visit(visit)));
}
