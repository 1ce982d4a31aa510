//! Moves expressions that were typed over the rows of a table to above its aggregation, where only the keys are left.

use std::collections::{HashMap, HashSet};

use super::{block::is_fixed, derived::Definition, namespace::Attribute};
use crate::{
    Diagnostic, Result, Span,
    plan::{Column, ColumnId, Comparison, Expr, Op, Plan},
    syntax::with_stack,
    typing,
};

/// Why a column that is no key cannot be read.
#[derive(Clone, Copy)]
pub enum Ungrouped {
    NotAKey,
    NoKeys,
    /// `HAVING` and `ORDER BY` do not see it at all.
    OutOfSight,
    InSubquery,
}

pub struct Regroup {
    /// What each column that is still there has become.
    columns: HashMap<ColumnId, Column>,
    computed: Vec<(Expr, Column)>,
    /// These stand only for a whole item, since an argument may have to stay a constant.
    constants: Vec<(Expr, Column)>,
    gone: HashSet<ColumnId>,
}

impl Regroup {
    pub fn new(input: impl IntoIterator<Item = ColumnId>, keys: impl IntoIterator<Item = (Column, Expr)>) -> Regroup {
        let (mut columns, mut computed, mut constants) = (HashMap::new(), Vec::new(), Vec::new());
        for (key, value) in keys {
            match value.as_column() {
                Some(column) => columns.extend([(column.id, key)]),
                None if is_fixed(&value) => constants.push((value, key)),
                None => computed.push((value, key)),
            }
        }
        Regroup { columns, computed, constants, gone: input.into_iter().collect() }
    }

    pub fn attribute(&mut self, attribute: Attribute, span: Span, fault: Ungrouped) -> Result<Attribute> {
        let mut value = Expr::column(attribute.column, span);
        self.expr(&mut value, fault)?;
        Ok(Attribute { column: value.as_column().unwrap_or(attribute.column), ..attribute })
    }

    pub fn definition(&mut self, definition: &mut Definition, fault: Ungrouped) -> Result<()> {
        match definition {
            Definition::Value(column, value) => {
                match self.constants.iter().find(|(constant, _)| constant == value) {
                    Some(&(_, key)) if key.nullable => *value = Expr::column(key, value.span),
                    _ => self.expr(value, fault)?,
                }
                self.follow(column, value);
                Ok(())
            }
            Definition::Window(_, over) => over.exprs_mut().into_iter().try_for_each(|expr| self.expr(expr, fault)),
            Definition::Generator(_, plan) => self.plan(plan, fault),
        }
    }

    /// Grouping sets make keys nullable, and so whatever is computed from them.
    fn follow(&mut self, column: &mut Column, value: &Expr) {
        if value.nullable && !column.nullable {
            column.nullable = true;
            self.columns.insert(column.id, *column);
        }
    }

    pub fn expr(&mut self, expr: &mut Expr, fault: Ungrouped) -> Result<()> {
        if let Some(column) = expr.as_column() {
            match self.columns.get(&column.id) {
                Some(&key) => *expr = Expr::column(Column { name: column.name, ..key }, expr.span),
                None if self.gone.contains(&column.id) => return Err(fault.error(column.name, expr)),
                None => {}
            }
            return Ok(());
        }
        if let Some(&(_, key)) = self.computed.iter().find(|(value, _)| same(value, expr)) {
            *expr = Expr::column(key, expr.span);
            return Ok(());
        }
        let mut loosened = false;
        if let Some((value, key)) = self.computed.iter().find(|(value, _)| starts(expr, value)) {
            loosened = key.nullable && !value.nullable;
            expr.args.splice(..value.args.len(), [Expr::column(*key, expr.span)]);
        }
        for (position, arg) in expr.args.iter_mut().enumerate() {
            let before = arg.nullable;
            with_stack(|| self.expr(arg, fault))?;
            loosened |= arg.nullable && !before;
            if let (Op::Let(column), 0) = (&mut expr.op, position) {
                self.follow(column, arg);
            }
        }
        match &mut expr.op {
            Op::Subquery(subquery) => {
                let fault = if matches!(fault, Ungrouped::OutOfSight) { fault } else { Ungrouped::InSubquery };
                self.plan(&mut subquery.query.plan, fault)?;
                subquery.query.columns.iter_mut().for_each(|column| self.refresh(column));
                expr.nullable |= loosened;
            }
            Op::IsNull | Op::Compare(Comparison::Same) | Op::List => {}
            Op::Coalesce => expr.nullable = expr.args.iter().all(|arg| arg.nullable),
            _ => expr.nullable |= loosened,
        }
        Ok(())
    }

    fn refresh(&self, column: &mut Column) {
        column.nullable |= self.columns.get(&column.id).is_some_and(|now| now.nullable);
    }

    fn plan(&mut self, plan: &mut Plan, fault: Ungrouped) -> Result<()> {
        plan.inputs_mut().into_iter().try_for_each(|input| with_stack(|| self.plan(input, fault)))?;
        let Plan::Project { columns, .. } = plan else {
            return plan.exprs_mut().into_iter().try_for_each(|expr| self.expr(expr, fault));
        };
        for (column, value) in columns {
            self.expr(value, fault)?;
            self.follow(column, value);
        }
        Ok(())
    }
}

impl Ungrouped {
    fn error(self, name: &str, at: &Expr) -> Diagnostic {
        let condition = match self {
            Ungrouped::NotAKey => "MISSING_AGGREGATION",
            Ungrouped::NoKeys => "MISSING_GROUP_BY",
            Ungrouped::OutOfSight => "UNRESOLVED_COLUMN.WITH_SUGGESTION",
            Ungrouped::InSubquery => "SCALAR_SUBQUERY_IS_IN_GROUP_BY_OR_AGGREGATE_FUNCTION",
        };
        Diagnostic::new(condition, format!("`{name}` is neither a grouping key nor inside an aggregate"), at.span)
            .with_help("add it to GROUP BY, or use any_value() if any row of the group will do")
    }
}

/// Whether `whole` is a run of one operator that begins with `start`, as `a || b || c` does with `a || b`.
fn starts(whole: &Expr, start: &Expr) -> bool {
    (matches!(whole.op, Op::And | Op::Or) || typing::called(whole) == Some("concat"))
        && (&whole.op, whole.ty) == (&start.op, start.ty)
        && (1..whole.args.len()).contains(&start.args.len())
        && whole.args.iter().zip(&start.args).all(|(one, other)| same(one, other))
}

/// Whether two expressions compute the same, whatever their own variables are called and whichever way round a sum is.
pub fn same(left: &Expr, right: &Expr) -> bool {
    left.is_like(right, commutes)
}

fn commutes(expr: &Expr) -> bool {
    matches!(expr.op, Op::And | Op::Or | Op::Compare(Comparison::Equal | Comparison::NotEqual | Comparison::Same))
        || (matches!(typing::called(expr), Some("+" | "*")) && expr.ty.is_numeric())
}
