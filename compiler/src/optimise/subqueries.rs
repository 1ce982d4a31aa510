//! Turns each subquery into a lateral join below the operator that reads it, and has that join decorrelated.

use sparkql_runtime::Type;

use super::{
    decorrelate::{Decorrelator, gives_one_row},
    substitute::{copy, ids_of, reads_any, substitute},
};
use crate::{
    Diagnostic, Result, Span,
    plan::{Comparison, Expr, Ids, JoinKind, Literal, Op, Plan, Query, Subquery, SubqueryKind},
};

pub fn remove(plan: &mut Plan, ids: &Ids) -> Result<()> {
    plan.inputs_mut().into_iter().try_for_each(|input| remove(input, ids))?;
    let decorrelator = Decorrelator { ids };
    if plan.exprs().into_iter().any(Expr::has_subquery) {
        *plan = decorrelator.operator(plan.take())?;
    } else if let Plan::Join(join) = plan
        && join.lateral
    {
        *plan = decorrelator.join(join.left.take(), join.right.take(), join.kind.clone(), join.take_conditions())?;
    }
    Ok(())
}

impl Decorrelator<'_> {
    fn operator(&self, plan: Plan) -> Result<Plan> {
        match plan {
            Plan::Filter { input, condition } => self.filter(*input, condition.conjuncts()),
            Plan::Project { input, columns } => {
                columns.into_iter().try_fold(*input, |mut input, (column, mut expr)| {
                    self.lift(&mut expr, &mut input)?;
                    Ok(match input {
                        Plan::Project { input, columns } => input.project([columns, vec![(column, expr)]].concat()),
                        _ => input.project(vec![(column, expr)]),
                    })
                })
            }
            Plan::Values { columns, rows } => {
                self.operator(Plan::Expand { input: Box::new(Plan::unit()), columns, rows })
            }
            Plan::Join(mut join) => {
                let mut conditions = join.take_conditions();
                if let JoinKind::Inner = join.kind {
                    return self.filter(self.join(join.left, join.right, JoinKind::Inner, Vec::new())?, conditions);
                }
                let right = ids_of(&join.right);
                for condition in &mut conditions {
                    let on_right = condition.any(&|part| matches!(part.op, Op::Subquery(_)) && reads_any(part, &right));
                    let (side, other) =
                        if on_right { (&mut join.right, ids_of(&join.left)) } else { (&mut join.left, right.clone()) };
                    if condition.any(&|part| matches!(part.op, Op::Subquery(_)) && reads_any(part, &other)) {
                        return Err(Diagnostic::new(
                            "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.UNSUPPORTED_CORRELATED_EXPRESSION_IN_JOIN_CONDITION",
                            "a subquery in an outer join's condition cannot read both sides",
                            condition.span,
                        ));
                    }
                    self.lift(condition, side)?;
                }
                self.join(join.left, join.right, join.kind, conditions)
            }
            // Their expressions are evaluated before any row.
            Plan::Limit { .. } | Plan::Range { .. } => {
                Err(Diagnostic::unsupported("a subquery as a limit or in range()", plan.exprs()[0].span))
            }
            mut plan => {
                let mut input = plan.inputs_mut().swap_remove(0).take();
                plan.exprs_mut().into_iter().try_for_each(|expr| self.lift(expr, &mut input))?;
                *plan.inputs_mut().swap_remove(0) = input;
                Ok(plan)
            }
        }
    }

    /// A whole condition of `EXISTS` or `IN` needs no column for its answer.
    fn filter(&self, input: Plan, conditions: Vec<Expr>) -> Result<Plan> {
        let (nested, plain): (Vec<_>, Vec<_>) = conditions.into_iter().partition(Expr::has_subquery);
        nested.into_iter().try_fold(input.filter(plain), |mut input, mut condition| {
            let negated = condition.op == Op::Not;
            let test = if negated { &mut condition.args[0] } else { &mut condition };
            let sure = |subquery: &Subquery, args: &[Expr]| match subquery.kind {
                SubqueryKind::Scalar => false,
                _ => !negated || !may_be_unknown(args, &subquery.query),
            };
            if let Op::Subquery(subquery) = &mut test.op
                && sure(subquery, &test.args)
            {
                test.args.iter_mut().try_for_each(|arg| self.operand(arg, &mut input))?;
                remove(&mut subquery.query.plan, self.ids)?;
                let (kind, equal) =
                    (if negated { JoinKind::Anti } else { JoinKind::Semi }, equalities(&test.args, &subquery.query));
                return self.join(input, subquery.query.plan.take(), kind, equal);
            }
            self.lift(&mut condition, &mut input)?;
            Ok(input.filter([condition]))
        })
    }

    /// Replaces each subquery in `expr` with a column that is joined to `input`.
    fn lift(&self, expr: &mut Expr, input: &mut Plan) -> Result<()> {
        self.lift_under(false, expr, input)
    }

    /// In Spark neither `IN (query)` nor its negation is ever null: where the answer is unknown, each is false. So it
    /// counts whether `expr` is `negated`, also from beyond an `AND` or an `OR`.
    fn lift_under(&self, negated: bool, expr: &mut Expr, input: &mut Plan) -> Result<()> {
        let mut lift_args =
            |negated, args: &mut [Expr]| args.iter_mut().try_for_each(|arg| self.lift_under(negated, arg, input));
        match expr.op {
            Op::Not => lift_args(!negated, &mut expr.args)?,
            Op::And | Op::Or => lift_args(negated, &mut expr.args)?,
            // `test = false` is `NOT test`.
            Op::Compare(comparison @ (Comparison::Equal | Comparison::NotEqual)) => {
                let negated = match expr.args.iter().find_map(Expr::as_literal) {
                    Some(&Literal::Bool(value)) => negated ^ (value != (comparison == Comparison::Equal)),
                    _ => false,
                };
                lift_args(negated, &mut expr.args)?;
            }
            Op::Lambda(_) if expr.has_subquery() => {
                let condition = "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.HIGHER_ORDER_FUNCTION";
                return Err(Diagnostic::new(condition, "a lambda cannot hold a subquery", expr.span));
            }
            // The join is outside the `Let`, and could not see its name.
            Op::Let(name) if expr.args[1].has_subquery() => {
                self.operand(&mut expr.args[0], input)?;
                let (mut body, value) = (expr.args.swap_remove(1), expr.args.swap_remove(0));
                substitute(&mut body, |id| (id == name.id).then_some(&value));
                if body.columns().contains_key(&name.id) {
                    *input = input.take().project(vec![(name, value)]);
                }
                *expr = body;
                return self.lift_under(negated, expr, input);
            }
            Op::Subquery(_) => expr.args.iter_mut().try_for_each(|arg| self.operand(arg, input))?,
            _ => lift_args(false, &mut expr.args)?,
        }
        let (Op::Subquery(subquery), span) = (&mut expr.op, expr.span) else { return Ok(()) };
        remove(&mut subquery.query.plan, self.ids)?;
        let query = Query { plan: subquery.query.plan.take(), columns: subquery.query.columns.clone() };
        *expr = match subquery.kind {
            SubqueryKind::Scalar => {
                let kind = if gives_one_row(&query.plan) { JoinKind::Inner } else { JoinKind::Single(span) };
                // A copy, since the subquery may just name a column of the query around it.
                let value = Expr::column(query.columns[0], span).nullable(true);
                let column = self.ids.column_for(query.columns[0].name, &value);
                *input = self.join(input.take(), query.plan.project(vec![(column, value)]), kind, Vec::new())?;
                Expr::column(column, span)
            }
            SubqueryKind::In if negated && may_be_unknown(&expr.args, &query) => {
                let (near, condition) = self.near_matches(&expr.args, &query);
                let unknown = self.exists(input, near, condition, span)?;
                let equal = equalities(&expr.args, &query);
                let found = self.exists(input, query.plan, equal, span)?;
                Expr::new(Op::Or, vec![found, unknown], Type::Boolean, span)
            }
            _ => {
                let equal = equalities(&expr.args, &query);
                self.exists(input, query.plan, equal, span)?
            }
        };
        Ok(())
    }

    /// As [`lift`](Self::lift), for a value that will be read more than once. A random one is drawn once a row.
    fn operand(&self, value: &mut Expr, input: &mut Plan) -> Result<()> {
        self.lift(value, input)?;
        if value.is_volatile() {
            let column = self.ids.column_for("drawn", value);
            *input = input.take().project(vec![(column, std::mem::replace(value, Expr::column(column, value.span)))]);
        }
        Ok(())
    }

    fn exists(&self, input: &mut Plan, rows: Plan, conditions: Vec<Expr>, span: Span) -> Result<Expr> {
        let mark = self.ids.column("exists", Type::Boolean, false);
        *input = self.join(input.take(), rows, JoinKind::Mark(mark), conditions)?;
        Ok(Expr::column(mark, span))
    }

    /// The rows of `query`, and the conditions under which one leaves `values IN (query)` unknown.
    fn near_matches(&self, values: &[Expr], query: &Query) -> (Plan, Vec<Expr>) {
        let (query, span) = (copy(&query.plan, &query.columns, self.ids), values[0].span);
        let either = |args| Expr::new(Op::Or, args, Type::Boolean, span);
        if let [value] = values {
            // Two rows at most, so that this join needs no key.
            let is_null = Expr::column(query.columns[0], span).null_test();
            let column = self.ids.column_for("is_null", &is_null);
            let condition = either(vec![Expr::column(column, span), value.clone().null_test()]);
            return (query.plan.aggregate(vec![(column, is_null)], Vec::new()), vec![condition]);
        }
        let conditions =
            equalities(values, &query).into_iter().map(|equal| either(vec![equal.clone().null_test(), equal]));
        let conditions = conditions.collect();
        (query.plan, conditions)
    }
}

fn equalities(values: &[Expr], query: &Query) -> Vec<Expr> {
    let equal = |(value, &column): (&Expr, _)| {
        Expr::compare(Comparison::Equal, value.clone(), Expr::column(column, value.span))
    };
    values.iter().zip(&query.columns).map(equal).collect()
}

fn may_be_unknown(values: &[Expr], query: &Query) -> bool {
    equalities(values, query).iter().any(|equal| equal.nullable)
}
