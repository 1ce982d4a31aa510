//! Rewrites a lateral join as plain ones, after Neumann and Kemper's "Unnesting Arbitrary Queries".
//!
//! The right side is computed once for all the distinct values of the outer columns that it reads: the *domain*. Its
//! rows carry those values, and are joined back to the left side by them.

use std::cell::Cell;

use sparkql_runtime::Type;

use super::substitute::{ColumnSet, Renames, copy, ids_of, reads_any, rename_columns, rename_in, rename_reads};
use crate::{
    Diagnostic, Result, Span,
    plan::{Column, Comparison, Expr, Ids, Join, JoinKey, JoinKind, Literal, Op, Plan, Window, WindowCall},
};

pub struct Decorrelator<'a> {
    pub ids: &'a Ids,
}

/// The outer columns that a right side reads, and the plan that has them.
struct Domain<'a> {
    outer: &'a Plan,
    columns: Vec<Column>,
    set: ColumnSet,
    ids: &'a Ids,
    is_read: Cell<bool>,
}

/// A plan that reads no outer column, with the columns that hold their values for each of its rows.
struct Unnested {
    plan: Plan,
    bindings: Vec<Column>,
}

pub fn gives_one_row(plan: &Plan) -> bool {
    match plan {
        Plan::Project { input, .. } => gives_one_row(input),
        Plan::Values { rows, .. } | Plan::Expand { rows, .. } => {
            rows.len() == 1 && plan.inputs().into_iter().all(gives_one_row)
        }
        Plan::Aggregate(aggregate) => aggregate.keys.is_empty(),
        _ => false,
    }
}

fn is_correlated(plan: &Plan, outer: &ColumnSet) -> bool {
    plan.outer_columns().keys().any(|id| outer.contains(id))
}

impl Decorrelator<'_> {
    /// `left` joined to `right`, which may read its columns.
    pub fn join(&self, left: Plan, right: Plan, kind: JoinKind, mut conditions: Vec<Expr>) -> Result<Plan> {
        let outer = ids_of(&left);
        let mut right = pull_up_conditions(right, &outer, &mut conditions);
        let columns: Vec<_> = right.outer_columns().into_values().filter(|column| outer.contains(&column.id)).collect();
        let inner = matches!(kind, JoinKind::Inner);
        if inner && matches!(&right, Plan::Values { columns, rows } if columns.is_empty() && rows.len() == 1) {
            return Ok(left.filter(conditions));
        }
        if columns.is_empty() {
            return Ok(left.join(kind, right, Expr::all(conditions)));
        }
        // What works a row at a time can work on the joined rows.
        if inner
            && matches!(right, Plan::Project { .. } | Plan::Filter { .. } | Plan::Generate(_) | Plan::Expand { .. })
        {
            let input = right.inputs_mut().swap_remove(0);
            *input = self.join(left, input.take(), kind, Vec::new())?;
            return Ok(right.filter(conditions));
        }
        if let (true, Plan::Values { columns, rows }) = (inner, &right) {
            let (input, columns, rows) = (Box::new(left), columns.clone(), rows.clone());
            return Ok(Plan::Expand { input, columns, rows }.filter(conditions));
        }
        let id = self.ids.fresh();
        let stored = may_differ(&left).then(|| Plan::Stored { id, columns: left.columns(), rows: None });
        let (outer, set) = (stored.as_ref().unwrap_or(&left), columns.iter().map(|column| column.id).collect());
        let domain = Domain { outer, set, columns, ids: self.ids, is_read: Cell::new(false) };
        let (right, kind, defaults, on) = match right {
            // It gives a row even where it has no input, so its groups are joined as an outer side.
            Plan::Aggregate(mut aggregate) if inner && aggregate.keys.is_empty() => {
                let never_null = aggregate.calls.iter_mut().filter(|(column, _)| !column.nullable);
                let defaults =
                    never_null.map(|(column, call)| self.default(column, call.span)).collect::<Result<_>>()?;
                (domain.group(Plan::Aggregate(aggregate))?, JoinKind::Left, defaults, None)
            }
            right => (domain.unnest(right)?, kind, Vec::new(), Expr::all(std::mem::take(&mut conditions))),
        };
        let (keys, is_read) = (same_values(&domain.columns, &right.bindings), domain.is_read.get());
        let joined = |left: Plan| left.join_by(kind, right.plan, keys, on).project(defaults).filter(conditions);
        Ok(match stored {
            Some(stored) if is_read => joined(stored).with(id, copy(&left, &left.columns(), self.ids)),
            _ => joined(left),
        })
    }

    /// Gives an aggregate's `column` a new id, and defines the old one as that or the aggregate of no rows.
    fn default(&self, column: &mut Column, span: Span) -> Result<(Column, Expr)> {
        let nothing = match column.ty {
            Type::Array(_) => Literal::List(Vec::new()),
            ty if ty.is_integer() => Literal::Integer(0),
            _ => return Err(Diagnostic::unsupported("this aggregate in a correlated subquery", span)),
        };
        let (defined, found) = (*column, self.ids.column(column.name, column.ty, true));
        column.id = found.id;
        let choices = vec![Expr::column(found, span), Expr::literal(nothing, column.ty, span)];
        Ok((defined, Expr::new(Op::Coalesce, choices, column.ty, span).nullable(false)))
    }
}

/// Whether computing `plan` again for a domain could give other values, so that its rows are stored instead. Threads
/// change the last digits of a sum of doubles, and the order of groups.
fn may_differ(plan: &Plan) -> bool {
    let mut groups = false;
    plan.visit(&mut |plan| groups |= matches!(plan, Plan::Aggregate(_)));
    (groups || plan.any_expr(&Expr::is_volatile)) && plan.outer_columns().is_empty()
}

/// Moves the correlated conditions at the top of `plan` into those of its join, where they need no domain.
fn pull_up_conditions(mut plan: Plan, outer: &ColumnSet, conditions: &mut Vec<Expr>) -> Plan {
    match plan {
        Plan::Filter { input, condition } => {
            let input = pull_up_conditions(*input, outer, conditions);
            let (correlated, local): (Vec<_>, Vec<_>) =
                condition.conjuncts().into_iter().partition(|each| reads_any(each, outer));
            conditions.extend(correlated);
            return input.filter(local);
        }
        // A correlated projection needs the domain anyway, and the conditions keep that small.
        Plan::Project { ref mut input, ref columns } if !columns.iter().any(|(_, expr)| reads_any(expr, outer)) => {
            **input = pull_up_conditions(input.take(), outer, conditions);
        }
        _ => {}
    }
    plan
}

fn same_values(left: &[Column], right: &[Column]) -> Vec<JoinKey> {
    let key =
        |(left, right): (&Column, &Column)| JoinKey { left: left.read(), right: right.read(), null_matches: true };
    left.iter().zip(right).map(key).collect()
}

impl Domain<'_> {
    fn fresh_bindings(&self) -> Vec<Column> {
        self.columns.iter().map(|column| self.ids.column(column.name, column.ty, true)).collect()
    }

    fn renames(&self, bindings: &[Column]) -> Renames {
        self.columns.iter().zip(bindings).map(|(outer, binding)| (outer.id, binding.id)).collect()
    }

    /// The distinct values of the outer columns.
    fn values(&self) -> Unnested {
        self.is_read.set(true);
        let (outer, bindings) = (copy(self.outer, &self.columns, self.ids), self.fresh_bindings());
        let keys = bindings.iter().copied().zip(outer.columns.into_iter().map(Column::read)).collect();
        Unnested { plan: outer.plan.aggregate(keys, Vec::new()), bindings }
    }

    /// For an operator that needs all its input, once for each value of the domain.
    fn each_value(&self, mut plan: Plan) -> Result<Unnested> {
        let Unnested { plan: values, bindings } = self.values();
        let renames = self.renames(&bindings);
        plan.rewrite(&mut |node| rename_reads(node, &renames));
        Ok(Unnested { plan: Decorrelator { ids: self.ids }.join(values, plan, JoinKind::Inner, Vec::new())?, bindings })
    }

    fn unnest(&self, plan: Plan) -> Result<Unnested> {
        if !is_correlated(&plan, &self.set) {
            let values = self.values();
            return Ok(Unnested { plan: plan.join(JoinKind::Inner, values.plan, None), ..values });
        }
        match plan {
            Plan::Filter { input, condition } if !is_correlated(&input, &self.set) => {
                let conditions = condition.conjuncts();
                match self.columns.iter().map(|&column| self.equated(column, &conditions)).collect::<Option<Vec<_>>>() {
                    // The rows say themselves which outer values they are for.
                    Some(values) => {
                        let bindings = self.fresh_bindings();
                        let mut plan = input.project(bindings.iter().copied().zip(values).collect()).filter(conditions);
                        rename_reads(&mut plan, &self.renames(&bindings));
                        Ok(Unnested { plan, bindings })
                    }
                    None => self.through(input.filter(conditions)),
                }
            }
            Plan::Filter { .. }
            | Plan::Project { .. }
            | Plan::Generate(_)
            | Plan::Expand { .. }
            | Plan::Sort { .. } => self.through(plan),
            Plan::Values { .. } => self.each_value(plan),
            Plan::Aggregate(ref aggregate) if aggregate.keys.is_empty() => self.each_value(plan),
            Plan::Aggregate(_) => self.group(plan),
            Plan::Window(_) => {
                let mut unnested = self.through(plan)?;
                if let Plan::Window(window) = &mut unnested.plan {
                    window.partition.extend(unnested.bindings.iter().copied().map(Column::read));
                }
                Ok(unnested)
            }
            Plan::Limit { input, count, offset } => self.limit(*input, count, offset),
            Plan::Join(join) => self.join(*join),
            Plan::With { id, stored, body } => {
                let Unnested { plan, bindings } = self.unnest(*body)?;
                Ok(Unnested { plan: plan.with(id, *stored), bindings })
            }
            Plan::Union { mut inputs, mut columns } => {
                for input in &mut inputs {
                    let Unnested { plan, bindings } = self.unnest(input.plan.take())?;
                    rename_columns(&mut input.columns, &self.renames(&bindings));
                    input.plan = plan;
                    input.columns.extend(bindings);
                }
                let bindings = self.fresh_bindings();
                columns.extend(&bindings);
                Ok(Unnested { plan: Plan::Union { inputs, columns }, bindings })
            }
            _ => {
                let span = plan.exprs().first().map(|expr| expr.span).unwrap_or_default();
                Err(Diagnostic::unsupported("an outer column in range() or in a recursive query", span))
            }
        }
    }

    /// The expression of the subquery's own columns that one of `conditions` says `column` equals.
    fn equated(&self, column: Column, conditions: &[Expr]) -> Option<Expr> {
        let equalities =
            conditions.iter().filter(|each| matches!(each.op, Op::Compare(Comparison::Equal | Comparison::Same)));
        let mut sides = equalities.flat_map(|each| [(&each.args[0], &each.args[1]), (&each.args[1], &each.args[0])]);
        let found = sides.find(|(one, other)| one.as_column() == Some(column) && !reads_any(other, &self.set));
        found.map(|(_, other)| other.clone())
    }

    /// For an operator that passes its one input's columns on.
    fn through(&self, mut plan: Plan) -> Result<Unnested> {
        let input = plan.inputs_mut().swap_remove(0);
        let Unnested { plan: unnested, bindings } = self.unnest(input.take())?;
        *input = unnested;
        rename_reads(&mut plan, &self.renames(&bindings));
        Ok(Unnested { plan, bindings })
    }

    /// An aggregate, by the outer values as well.
    fn group(&self, plan: Plan) -> Result<Unnested> {
        let (Unnested { mut plan, bindings: below }, bindings) = (self.through(plan)?, self.fresh_bindings());
        if let Plan::Aggregate(aggregate) = &mut plan {
            aggregate.keys.extend(bindings.iter().copied().zip(below.into_iter().map(Column::read)));
        }
        Ok(Unnested { plan, bindings })
    }

    /// Numbers the rows for each outer value. A window keeps ties in the input's order, so a sort below still counts.
    fn limit(&self, input: Plan, count: Option<Expr>, offset: Option<Expr>) -> Result<Unnested> {
        let constant = |rows: Option<Expr>| match rows.as_ref().map(|rows| (rows.as_literal(), rows.span)) {
            None => Ok(None),
            Some((Some(&Literal::Integer(rows)), _)) => Ok(Some(rows)),
            Some((_, span)) => {
                Err(Diagnostic::unsupported("a limit that is not a number in a correlated subquery", span))
            }
        };
        let (count, offset) = (constant(count)?, constant(offset)?);
        let Unnested { plan: input, bindings } = self.unnest(input)?;
        let number = self.ids.column("row_number", Type::Int, false);
        let (partition, calls) =
            (bindings.iter().copied().map(Column::read).collect(), vec![(number, WindowCall::RowNumber)]);
        let numbered = Plan::Window(Box::new(Window { input, partition, order: Vec::new(), calls, limit: None }));
        let bound = |comparison, rows: i128| {
            Expr::compare(
                comparison,
                number.read(),
                Expr::integer(rows.min(i32::MAX.into()), Type::Int, Span::default()),
            )
        };
        let last = count.map(|count| bound(Comparison::LessOrEqual, count + offset.unwrap_or(0)));
        let first = offset.map(|offset| bound(Comparison::Greater, offset));
        Ok(Unnested { plan: numbered.filter(last.into_iter().chain(first)), bindings })
    }

    fn join(&self, mut join: Join) -> Result<Unnested> {
        let [left, right] = [&join.left, &join.right].map(|side| is_correlated(side, &self.set));
        // A side whose unmatched rows stay needs the outer values even if it does not read them.
        let (left, right) = match join.kind {
            JoinKind::Inner => (left || !right, right),
            JoinKind::Right => (left, true),
            JoinKind::Full => (true, true),
            _ => (true, right),
        };
        let mut sides = Vec::new();
        for (side, _) in [(&mut join.left, left), (&mut join.right, right)].into_iter().filter(|&(_, needed)| needed) {
            let Unnested { plan, bindings } = self.unnest(side.take())?;
            *side = plan;
            sides.push(bindings);
        }
        // A key may read an outer column that only the other side has now.
        let (mut conditions, keys) = (join.take_conditions(), std::mem::take(&mut join.keys));
        for key in keys {
            if reads_any(&key.left, &self.set) || reads_any(&key.right, &self.set) {
                let comparison = if key.null_matches { Comparison::Same } else { Comparison::Equal };
                conditions.push(Expr::compare(comparison, key.left, key.right));
            } else {
                join.keys.push(key);
            }
        }
        conditions.iter_mut().for_each(|condition| rename_in(condition, &self.renames(&sides[0])));
        join.condition = Expr::all(conditions);
        if let [left, right] = &sides[..] {
            join.keys.extend(same_values(left, right));
        }
        let (kind, plan) = (join.kind.clone(), Plan::Join(Box::new(join)));
        Ok(match kind {
            JoinKind::Full => {
                let either = |(left, right): (&Column, &Column)| {
                    Expr::new(Op::Coalesce, vec![left.read(), right.read()], left.ty, Span::default())
                };
                let bindings = self.fresh_bindings();
                let values = sides[0].iter().zip(&sides[1]).map(either);
                Unnested { plan: plan.project(bindings.iter().copied().zip(values).collect()), bindings }
            }
            JoinKind::Right => Unnested { plan, bindings: sides.swap_remove(sides.len() - 1) },
            _ => Unnested { plan, bindings: sides.swap_remove(0) },
        })
    }
}
