//! Computes a repeated expression once, at the first place that is sure to need it.

use std::{
    collections::HashMap,
    hash::{DefaultHasher, Hash, Hasher},
    mem::discriminant,
};

use crate::plan::{Column, Expr, Ids, Op, Plan, Query};

pub fn share_subexpressions(query: &mut Query, ids: &Ids) {
    share_in_run(&mut query.plan, ids);
}

/// Whether `plan` evaluates its expressions on its input's rows as they stream past.
fn streams(plan: &Plan) -> bool {
    matches!(plan, Plan::Project { .. } | Plan::Filter { .. } | Plan::Generate(_) | Plan::Expand { .. })
}

/// Shares within the run of streaming operators that `plan` ends, and then in the runs below.
fn share_in_run(plan: &mut Plan, ids: &Ids) {
    if !streams(plan) && !matches!(plan, Plan::Aggregate(_)) {
        return plan.inputs_mut().into_iter().for_each(|input| share_in_run(input, ids));
    }
    let mut sharer = Sharer { ids, counts: HashMap::new(), known: HashMap::new(), pending: Vec::new() };
    let mut next = Some(&*plan);
    while let Some(operator) = next {
        operator.exprs().into_iter().for_each(|expr| sharer.count(expr));
        next = operator.inputs().pop().filter(|input| streams(input));
    }
    *plan = sharer.operator(plan.take());
}

struct Sharer<'a> {
    ids: &'a Ids,
    /// By fingerprint. Two expressions that share one by chance cost a variable, and nothing else.
    counts: HashMap<u64, usize>,
    known: HashMap<u64, (Expr, Column)>,
    /// Values to compute before the expression at hand.
    pending: Vec<(Column, Expr)>,
}

impl Sharer<'_> {
    fn count(&mut self, expr: &Expr) {
        if expr.args.is_empty() {
            return;
        }
        let count = self.counts.entry(fingerprint(expr)).or_default();
        *count += 1;
        if *count == 1 {
            expr.args.iter().for_each(|arg| self.count(arg));
        }
    }

    fn operator(&mut self, mut plan: Plan) -> Plan {
        let mut input = plan.inputs_mut().swap_remove(0).take();
        if streams(&input) {
            input = self.operator(input);
        } else {
            share_in_run(&mut input, self.ids);
        }
        match &mut plan {
            Plan::Filter { condition, .. } => {
                for mut test in condition.clone().conjuncts() {
                    self.share(&mut test, true);
                    input = match (input, self.pending.is_empty()) {
                        (Plan::Filter { input, condition }, true) => {
                            input.filter(condition.conjuncts().into_iter().chain([test]))
                        }
                        (input, _) => input.project(std::mem::take(&mut self.pending)).filter([test]),
                    };
                }
                return input;
            }
            Plan::Project { columns, .. } => {
                for (column, mut expr) in columns.drain(..) {
                    self.share(&mut expr, true);
                    self.pending.push((column, expr));
                }
                return input.project(std::mem::take(&mut self.pending));
            }
            Plan::Aggregate(aggregate) => {
                aggregate.keys.iter_mut().for_each(|(_, key)| self.share(key, true));
                for (_, call) in &mut aggregate.calls {
                    let sure = call.filter.is_none();
                    call.filter.iter_mut().for_each(|filter| self.share(filter, true));
                    // An aggregate needs to see that its constants are constant.
                    call.args.iter_mut().filter(|arg| !arg.columns().is_empty()).for_each(|arg| self.share(arg, sure));
                }
            }
            _ => plan.exprs_mut().into_iter().for_each(|expr| self.share(expr, true)),
        }
        *plan.inputs_mut().swap_remove(0) = input.project(std::mem::take(&mut self.pending));
        plan
    }

    /// `sure` says that each row reaches `expr`, so that computing it sooner raises no new error.
    fn share(&mut self, expr: &mut Expr, sure: bool) {
        if expr.args.is_empty() {
            return;
        }
        let print = fingerprint(expr);
        if let Some((_, column)) = self.known.get(&print).filter(|(known, _)| known == expr) {
            *expr = Expr::column(*column, expr.span);
            return;
        }
        let repeated = sure && self.counts.get(&print) > Some(&1) && is_worth_sharing(expr);
        let original = repeated.then(|| expr.clone());
        let guards = matches!(expr.op, Op::And | Op::Or | Op::In | Op::Case | Op::Coalesce | Op::Let(_));
        let is_lambda = matches!(expr.op, Op::Lambda(_));
        for (at, arg) in expr.args.iter_mut().enumerate() {
            self.share(arg, sure && !is_lambda && (at == 0 || !guards));
        }
        if let Some(original) = original {
            let column = self.ids.column_for("shared", expr);
            self.known.insert(print, (original, column));
            self.pending.push((column, std::mem::replace(expr, Expr::column(column, expr.span))));
        }
    }
}

/// A constant stays where it is, since a call may need to see it.
fn is_worth_sharing(expr: &Expr) -> bool {
    !matches!(expr.op, Op::Lambda(_)) && !expr.is_volatile() && !expr.columns().is_empty()
}

fn fingerprint(expr: &Expr) -> u64 {
    let mut hasher = DefaultHasher::new();
    expr.visit(&mut |part| {
        (discriminant(&part.op), part.args.len(), discriminant(&part.ty)).hash(&mut hasher);
        match &part.op {
            Op::Column(column) => column.id.hash(&mut hasher),
            Op::Literal(literal) => literal.hash(&mut hasher),
            Op::Call(function) => function.path.hash(&mut hasher),
            Op::Parameter(index) | Op::Field(index) => index.hash(&mut hasher),
            Op::Compare(comparison) => discriminant(comparison).hash(&mut hasher),
            Op::VariantPath(steps) => steps.hash(&mut hasher),
            _ => {}
        }
    });
    hasher.finish()
}
