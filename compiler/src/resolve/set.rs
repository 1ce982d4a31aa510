//! `UNION`, `INTERSECT`, `EXCEPT` and `DISTINCT`.

use std::{collections::HashMap, mem};

use sparkql_runtime::Type;

use super::{
    Resolver,
    block::Env,
    namespace::{Attribute, Namespace, Reach, Table},
};
use crate::{
    Diagnostic, Result, Span,
    plan::{Column, Comparison, Expr, Ids, JoinKind, Plan, Query, Window, WindowCall},
    syntax::{SetOp, SetOperand},
    typing,
};

impl Resolver<'_> {
    /// Applies `operands` from the left. A run of unions becomes one operator.
    pub(super) fn combine<'s>(
        &mut self,
        first: Table,
        operands: impl IntoIterator<Item = &'s SetOperand>,
        env: Env,
    ) -> Result<Table> {
        let ids = &self.ids.clone();
        let mut union = Union::of(first);
        for SetOperand { op, all, query } in operands {
            let (right, span) = (self.query(query, env)?, query.span);
            match op {
                SetOp::Union => union.add(ids, right, *all, span)?,
                _ => union = Union::of(matched(ids, union.finish(ids)?, right, *op, *all, span)?),
            }
        }
        union.finish(ids)
    }
}

pub fn union(ids: &Ids, left: Table, right: Table, all: bool, span: Span) -> Result<Table> {
    let mut union = Union::of(left);
    union.add(ids, right, all, span)?;
    union.finish(ids)
}

struct Union {
    inputs: Vec<(Table, Span)>,
    types: Vec<Type>,
    distinct: bool,
}

impl Union {
    fn of(first: Table) -> Union {
        let types = first.names.outputs().map(|output| output.column.ty).collect();
        Union { inputs: vec![(first, Span::default())], types, distinct: false }
    }

    fn add(&mut self, ids: &Ids, right: Table, all: bool, span: Span) -> Result<()> {
        let types = common_types(&self.types, &right, span)?;
        // Values that differ may be equal once they are widened, and the other way round.
        if self.distinct && (all || types != self.types) {
            *self = Union::of(mem::replace(self, Union::of(Table::unit())).finish(ids)?);
        }
        if let [(_, first)] = self.inputs.as_mut_slice() {
            *first = span;
        }
        self.inputs.push((right, span));
        (self.types, self.distinct) = (types, !all);
        Ok(())
    }

    fn finish(mut self, ids: &Ids) -> Result<Table> {
        let (names, span) = (self.inputs[0].0.names.clone(), self.inputs[0].1);
        if self.inputs.len() == 1 {
            return Ok(self.inputs.remove(0).0);
        }
        let file_name = |names: &Namespace| {
            let mut sources = names.all().filter(|attribute| attribute.reach == Reach::FileName);
            sources.next().filter(|_| sources.next().is_none())
        };
        let from_files = !self.distinct && self.inputs.iter().all(|(input, _)| file_name(&input.names).is_some());
        let mut inputs = Vec::new();
        for (input, span) in self.inputs {
            let hidden = file_name(&input.names).filter(|_| from_files);
            let mut input = widened(ids, input.into(), &self.types, span)?;
            input.columns.extend(hidden.map(|hidden| hidden.column));
            inputs.push(input);
        }
        let attribute = |(position, first): (usize, Attribute)| {
            let nullable = inputs.iter().any(|input| input.columns[position].nullable);
            Attribute { column: ids.column(first.column.name, inputs[0].columns[position].ty, nullable), ..first }
        };
        let names: Namespace =
            names.outputs().chain(file_name(&names).filter(|_| from_files)).enumerate().map(attribute).collect();
        let table =
            Table { plan: Plan::Union { inputs, columns: names.all().map(|each| each.column).collect() }, names };
        if self.distinct { distinct(ids, table, span) } else { Ok(table) }
    }
}

pub fn check_width(left: usize, right: usize, span: Span) -> Result<()> {
    if left != right {
        let message = format!("the number of columns is {right} in this query, and {left} in the one before");
        return Err(Diagnostic::new("NUM_COLUMNS_MISMATCH", message, span));
    }
    Ok(())
}

fn common_types(left: &[Type], right: &Table, span: Span) -> Result<Vec<Type>> {
    check_width(left.len(), right.names.outputs().count(), span)?;
    let common = |(position, (&before, output)): (usize, (&Type, Attribute))| {
        let ty = output.column.ty;
        typing::common_type([before, ty]).or(typing::same_shape(before, ty).then_some(before)).ok_or_else(|| {
            let message =
                format!("column {} is {} in this query, and {} before it", position + 1, ty.sql(), before.sql());
            Diagnostic::new("INCOMPATIBLE_COLUMN_TYPE", message, span)
        })
    };
    left.iter().zip(right.names.outputs()).enumerate().map(common).collect()
}

/// `query` with its columns cast to `types`.
pub fn widened(ids: &Ids, mut query: Query, types: &[Type], span: Span) -> Result<Query> {
    let mut casts = Vec::new();
    for (column, &ty) in query.columns.iter_mut().zip(types).filter(|(column, ty)| column.ty != **ty) {
        let cast = typing::cast(Expr::column(*column, span), ty)?;
        *column = ids.column_for(column.name, &cast);
        casts.push((*column, cast));
    }
    Ok(Query { plan: query.plan.project(casts), ..query })
}

fn check_comparable(columns: &[Column], span: Span) -> Result<()> {
    for column in columns {
        let (condition, kind) = if column.ty.contains(&|ty| matches!(ty, Type::Map(..))) {
            ("UNSUPPORTED_FEATURE.SET_OPERATION_ON_MAP_TYPE", "maps")
        } else if column.ty.contains(&|ty| ty == Type::Variant) {
            ("UNSUPPORTED_FEATURE.SET_OPERATION_ON_VARIANT_TYPE", "variants")
        } else {
            continue;
        };
        let message = format!("DISTINCT and set operations cannot compare {kind}, which `{}` holds", column.name);
        return Err(Diagnostic::new(condition, message, span));
    }
    Ok(())
}

pub fn distinct(ids: &Ids, table: Table, span: Span) -> Result<Table> {
    check_comparable(&table.columns(), span)?;
    let (mut keys, mut made) = (Vec::new(), HashMap::new());
    let mut key = |output: Attribute| {
        let key = *made.entry(output.column.id).or_insert_with(|| {
            let value = Expr::column(output.column, span);
            let key = ids.column_for(output.column.name, &value);
            keys.push((key, value));
            key
        });
        Attribute { column: Column { name: output.column.name, ..key }, ..output }
    };
    let names = table.names.outputs().map(&mut key).collect();
    if keys.is_empty() {
        let count = Some(Expr::integer(1, Type::BigInt, span));
        return Ok(Table { plan: Plan::Limit { input: Box::new(table.plan), count, offset: None }, names });
    }
    Ok(Table { plan: table.plan.aggregate(keys, Vec::new()), names })
}

/// `INTERSECT` keeps the rows that have a match, and `EXCEPT` the others. With `ALL`, the nth copy of a row matches only
/// the nth on the other side.
fn matched(ids: &Ids, left: Table, right: Table, op: SetOp, all: bool, span: Span) -> Result<Table> {
    let types: Vec<_> = left.names.outputs().map(|output| output.column.ty).collect();
    let types = common_types(&types, &right, span)?;
    let written = left.names.clone();
    let (mut left, mut right) = (widened(ids, left.into(), &types, span)?, widened(ids, right.into(), &types, span)?);
    check_comparable(&left.columns, span)?;
    let names = written.outputs().zip(&left.columns).map(|(output, &column)| Attribute { column, ..output }).collect();
    if all {
        (left, right) = (numbered(ids, left, span), numbered(ids, right, span));
    }
    let same = |(&left, &right)| Expr::compare(Comparison::Same, Expr::column(left, span), Expr::column(right, span));
    let condition = Expr::all(left.columns.iter().zip(&right.columns).map(same).collect());
    let kind = if op == SetOp::Intersect { JoinKind::Semi } else { JoinKind::Anti };
    let table = Table { plan: left.plan.join(kind, right.plan, condition), names };
    if all { Ok(table) } else { distinct(ids, table, span) }
}

/// Adds a column that counts the copies of each row.
fn numbered(ids: &Ids, Query { plan, mut columns }: Query, span: Span) -> Query {
    let copy = ids.column("copy", Type::Int, false);
    let partition = columns.iter().map(|&column| Expr::column(column, span)).collect();
    let window =
        Window { input: plan, partition, order: Vec::new(), calls: vec![(copy, WindowCall::RowNumber)], limit: None };
    columns.push(copy);
    Query { plan: Plan::Window(Box::new(window)), columns }
}
