//! Pipe syntax: `FROM t |> WHERE ... |> AGGREGATE ...`.

use super::{
    Resolver,
    aggregate::is_aggregate,
    block::{Clause, Env},
    namespace::{Attribute, Reach, Table},
    select::{at_ordinal, ordinal},
    star::Selected,
};
use crate::{
    Diagnostic, Result, Span,
    syntax::{
        self, Clauses, ExprKind, GroupBy, Grouping, Ident, Item, Literal, Name, PipeKind, PipeOperator, Select, Tree,
    },
    typing::{self, Scope},
};

impl Resolver<'_> {
    pub(super) fn pipe(&mut self, input: &syntax::Query, operators: &[PipeOperator], env: Env) -> Result<Table> {
        let mut table = match &input.body {
            // `FROM a JOIN b USING (k)` keeps the names of its tables for the operators after it.
            syntax::Body::Select(select) if input.with.is_empty() && input.clauses.is_empty() && is_bare(select) => {
                select.from.as_ref().map_or_else(|| Ok(Table::unit()), |from| self.relation(from, env))?
            }
            _ => self.query(input, env)?,
        };
        for &PipeOperator { ref kind, span } in operators {
            table = match kind {
                PipeKind::Select(select) => self.select(table, select, &Clauses::default(), env)?,
                PipeKind::Extend(items) => self.extend(table, items, env)?,
                PipeKind::Set(changes) => {
                    changes.iter().try_fold(table, |table, (name, value)| self.replace(table, name, value, env))?
                }
                PipeKind::Drop(names) => self.drop_columns(table, names, env, span)?,
                PipeKind::As(name) => table.qualified(Some(name)),
                PipeKind::Where(condition) => {
                    let condition = self.block(env, &table.names, Clause::Where).condition(Clause::Where, condition)?;
                    Table { plan: table.plan.filter([condition]), ..table }
                }
                PipeKind::Aggregate { items, keys } => {
                    let select = aggregation(&table, items, keys, span)?;
                    self.select(table, &select, &Clauses::default(), env)?
                }
                PipeKind::Step(step) => self.step(table, step, env, span)?,
                PipeKind::Combine(operand) => self.combine(table, [&**operand], env)?,
                PipeKind::Clauses(clauses) => self.arrange(table, clauses, env)?,
            };
        }
        Ok(table)
    }

    fn extend(&mut self, table: Table, items: &[Item], env: Env) -> Result<Table> {
        let mut block = self.block(env, &table.names, Clause::Extend);
        let added = block.items(items)?;
        let names = table.names.all().chain(added.into_iter().map(|(output, _)| output)).collect();
        Ok(Table { plan: block.derive(table.plan, None, None)?, names })
    }

    fn replace(&mut self, table: Table, name: &Ident, value: &syntax::Expr, env: Env) -> Result<Table> {
        let old = table.names.require(std::slice::from_ref(name))?.attribute.column;
        let mut block = self.block(env, &table.names, Clause::Extend);
        let value = typing::expr(&mut block, value)?;
        let new = block.ids().column_for(&name.text, &value);
        let names = table.names.all().map(|each| if each.column == old { new.into() } else { each }).collect();
        Ok(Table { plan: block.derive(table.plan, None, None)?.project(vec![(new, value)]), names })
    }

    fn drop_columns(&mut self, table: Table, names: &[Name], env: Env, span: Span) -> Result<Table> {
        let block = self.block(env, &table.names, Clause::Extend);
        let (mut kept, mut rebuilt) = (Vec::new(), Vec::new());
        for Selected { name, value, qualifier } in block.expand_star(&[], names, span)? {
            let column = value.as_column().unwrap_or_else(|| {
                let column = block.ids().column_for(name, &value);
                rebuilt.push((column, value));
                column
            });
            kept.push(Attribute { column, qualifier, reach: Reach::Output });
        }
        let names = table.names.all().filter(|each| !each.is_output()).chain(kept).collect();
        Ok(Table { plan: table.plan.project(rebuilt), names })
    }
}

/// Whether `select` is only `FROM ...`.
fn is_bare(select: &Select) -> bool {
    let Select { distinct: false, items, filter: None, group_by: None, having: None, qualify: None, .. } = select
    else {
        return false;
    };
    matches!(items.as_slice(), [only] if only.expr.kind == ExprKind::Star { qualifier: Vec::new(), except: Vec::new() })
}

/// `AGGREGATE items GROUP BY keys` is `SELECT keys, items GROUP BY 1, 2, ...`.
fn aggregation(input: &Table, items: &[Item], keys: &[Item], span: Span) -> Result<Select> {
    let aggregates = |expr: &syntax::Expr| matches!(&expr.kind, ExprKind::Call(call) if is_aggregate(&call.name.text));
    if let Some(item) = items.iter().find(|item| !item.expr.exists(aggregates)) {
        let condition = "PIPE_OPERATOR_AGGREGATE_EXPRESSION_CONTAINS_NO_AGGREGATE_FUNCTION";
        return Err(
            Diagnostic::new(condition, "this has no aggregate", item.expr.span).with_help("keys go after GROUP BY")
        );
    }
    let (mut selected, mut positions) = (Vec::new(), Vec::new());
    for key in keys {
        let (mut key, span) = (key.clone(), key.expr.span);
        if matches!(&key.expr.kind, ExprKind::Call(call) if call.name.is("rollup") || call.name.is("cube")) {
            return Err(Diagnostic::unsupported("ROLLUP or CUBE after |> AGGREGATE", span));
        }
        if let ExprKind::Name(name) = &key.expr.kind
            && name.single().is_some_and(|word| word.is("all") && !word.quoted)
        {
            return Err(Diagnostic::unsupported("GROUP BY ALL after |> AGGREGATE", span));
        }
        if let Some(position) = ordinal(&key.expr) {
            let Attribute { column, qualifier, .. } =
                at_ordinal(&input.names, position, "GROUP_BY_POS_OUT_OF_RANGE", span)?;
            let parts = qualifier.into_iter().chain([column.name]).map(|part| Ident::new(part, span)).collect();
            key.expr = syntax::Expr::name(Name { parts });
        }
        selected.push(key);
        positions.push(syntax::Expr::new(ExprKind::Literal(Literal::Number(selected.len().to_string())), span));
    }
    selected.extend_from_slice(items);
    let group_by = GroupBy { listed: Vec::new(), groupings: vec![Grouping::Keys(positions)], span };
    Ok(Select { items: selected, group_by: Some(group_by), ..Select::default() })
}
