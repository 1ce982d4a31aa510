//! `SELECT`, from its list to `ORDER BY`.

use std::collections::HashSet;

use sparkql_runtime::{Type, types::intern_name};

use super::{
    Resolver,
    block::{Block, Clause, Env, Origin, sort_key},
    derived::{Definition, reads},
    folded,
    group::{Grouping, written_keys},
    namespace::{Attribute, Namespace, Reach, Table},
    regroup::{Regroup, Ungrouped},
    set,
    star::Selected,
    window,
};
use crate::{
    Diagnostic, Result, Span,
    plan::{Expr, Plan, SortKey},
    syntax::{self, Clauses, ExprKind, Item, Literal, Select},
    typing::{self, Scope},
};

/// A column of the select list, and the item that gave it.
pub type Output = (Attribute, Span);

/// The clauses that follow the grouping.
struct Tail {
    having: Option<Expr>,
    qualify: Option<Expr>,
    order: Vec<SortKey>,
}

impl Resolver<'_> {
    /// Applies `select` to `input`, and then the orderings among `clauses`, which may read columns that are not selected.
    pub(super) fn select(&mut self, input: Table, select: &Select, clauses: &Clauses, env: Env) -> Result<Table> {
        let mut block = self.block(env, &input.names, Clause::Where);
        block.named_windows = window::checked_names(&select.windows)?;
        block.written.extend(select.items.iter().map(|item| &item.expr));
        let filter = select.filter.as_ref().map(|filter| block.condition(Clause::Where, filter)).transpose()?;
        let mut plan = input.plan.filter(filter);

        if let Some(group_by) = &select.group_by {
            block.written.extend(written_keys(&group_by.groupings));
            block.time_window_among(group_by)?;
        }
        block.clause = Clause::Select;
        let mut outputs = block.items(&select.items)?;
        let grouping = match &select.group_by {
            Some(group_by) => Some(block.grouping(group_by, &outputs)?),
            None => (select.having.is_some() || !block.aggregates.is_empty()).then(Grouping::default),
        };
        if let Some(grouping) = &grouping {
            block.enter(grouping);
        }
        let mut tail = block.tail(select, clauses)?;

        let rows = block.input.clone();
        plan = block.add_time_window(plan, grouping.as_ref().map_or(&[], |grouping| &grouping.keys))?;
        match grouping {
            Some(grouping) => {
                let fault = if select.group_by.is_some() { Ungrouped::NotAKey } else { Ungrouped::NoKeys };
                let mut regroup;
                (plan, regroup) = block.group(plan, grouping)?;
                block.derived.0.iter_mut().try_for_each(|definition| regroup.definition(definition, fault))?;
                for (output, span) in &mut outputs {
                    *output = regroup.attribute(*output, *span, fault)?;
                }
                tail.exprs_mut().try_for_each(|expr| regroup.expr(expr, Ungrouped::OutOfSight))?;
            }
            None => block.refuse_groupings()?,
        }

        let plan = block.derive(plan, tail.having, tail.qualify)?;
        let hidden = rows.file_columns().filter(|_| !block.is_grouped);
        let mut table = Table { plan, names: outputs.iter().map(|&(output, _)| output).chain(hidden).collect() };
        if select.distinct {
            let span = outputs.iter().map(|&(_, span)| span).reduce(Span::to).unwrap_or_default();
            let before = table.columns();
            table = set::distinct(&self.ids, table, span)?;
            let keys = table.columns().into_iter().zip(before).map(|(key, value)| (key, Expr::column(value, span)));
            let mut regroup = Regroup::new([], keys);
            tail.order.iter_mut().try_for_each(|key| regroup.expr(&mut key.expr, Ungrouped::OutOfSight))?;
        }
        Ok(Table { plan: sorted(table.plan, tail.order), ..table })
    }
}

pub fn sorted(plan: Plan, keys: Vec<SortKey>) -> Plan {
    if keys.is_empty() { plan } else { Plan::Sort { input: Box::new(plan), keys, limit: None } }
}

impl Tail {
    fn exprs_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        self.having.iter_mut().chain(&mut self.qualify).chain(self.order.iter_mut().map(|key| &mut key.expr))
    }
}

/// The number in `GROUP BY 2` or `ORDER BY 2`.
pub fn ordinal(expr: &syntax::Expr) -> Option<i32> {
    if let ExprKind::Literal(Literal::Number(text)) = &expr.kind { text.parse().ok() } else { None }
}

/// The column at a position that counts from 1. `condition` is for a position that `columns` lacks.
pub fn at_ordinal(columns: &Namespace, position: i32, condition: &'static str, span: Span) -> Result<Attribute> {
    let index = usize::try_from(position).ok().and_then(|position| position.checked_sub(1));
    index.and_then(|index| columns.outputs().nth(index)).ok_or_else(|| {
        let message = format!("there is no column {position}: they go from 1 to {}", columns.outputs().count());
        Diagnostic::new(condition, message, span)
    })
}

impl Block<'_, '_> {
    /// Resolves a select list, and makes it the block's `outputs`.
    pub fn items(&mut self, items: &[Item]) -> Result<Vec<Output>> {
        let mut outputs = Vec::new();
        let local: HashSet<_> = self.input.all().map(|attribute| attribute.column.id).collect();
        for item in items {
            let span = item.expr.span;
            if let Some(columns) = self.generator_item(item)? {
                for column in columns {
                    self.aliases.entry(folded(column.name)).or_default().push((column, Origin::Local));
                    outputs.push((column.into(), span));
                }
                continue;
            }
            for Selected { name, value, qualifier } in self.item(item)? {
                // A field or a variant's key is an alias too.
                let is_part =
                    value.as_column().is_none() && matches!(item.expr.kind, ExprKind::Name(_) | ExprKind::Path { .. });
                let output = match value.as_column() {
                    Some(column) if item.aliases.is_empty() && local.contains(&column.id) => {
                        Attribute { column, qualifier, reach: Reach::Output }.named(name)
                    }
                    _ => {
                        let column = self.ids().column_for(name, &value);
                        self.derived.0.push(Definition::Value(column, value));
                        column.into()
                    }
                };
                if is_part || !item.aliases.is_empty() {
                    self.aliases.entry(folded(name)).or_default().push((output.column, Origin::LateralAlias));
                }
                outputs.push((output, span));
            }
        }
        self.aliases.clear();
        self.outputs = outputs.iter().map(|&(output, _)| output).collect();
        Ok(outputs)
    }

    fn item(&mut self, item: &Item) -> Result<Vec<Selected>> {
        let span = item.expr.span;
        let several = match &item.expr.kind {
            ExprKind::Star { qualifier, except } => Some(self.expand_star(qualifier, except, span)?),
            ExprKind::Name(name) if item.aliases.is_empty() => self.expand_pattern(name)?,
            _ => None,
        };
        match (several, item.aliases.as_slice()) {
            (Some(several), []) => Ok(several),
            (Some(_), _) => Err(Diagnostic::new("INVALID_USAGE_OF_STAR_OR_REGEX", "a star cannot have an alias", span)),
            (None, [alias]) => {
                let value = typing::expr(self, &item.expr)?;
                Ok(vec![Selected { name: intern_name(&alias.text), value, qualifier: None }])
            }
            (None, []) => {
                let value = typing::expr(self, &item.expr)?;
                let found = if let ExprKind::Name(name) = &item.expr.kind { self.find(&name.parts)? } else { None };
                let qualifier = found.and_then(|(found, _)| found.attribute.qualifier);
                let name = self.column_name(item.unexpanded.as_deref().unwrap_or(&item.expr))?;
                Ok(vec![Selected { name: intern_name(&name), value, qualifier }])
            }
            (None, _) => {
                let message = "only a generator such as explode() can have several aliases";
                Err(Diagnostic::new("MULTI_ALIAS_WITHOUT_GENERATOR", message, span))
            }
        }
    }

    fn tail(&mut self, select: &Select, clauses: &Clauses) -> Result<Tail> {
        self.clause = Clause::Having;
        let having = select.having.as_ref().map(|having| typing::expr_expecting(self, having, Type::Boolean));
        let having = having.map(|having| typing::cast(having?, Type::Boolean)).transpose()?;
        let qualify = select.qualify.as_ref().map(|qualify| self.condition(Clause::Qualify, qualify)).transpose()?;
        if let Some(qualify) = &qualify
            && !self.derived.0.iter().any(Definition::is_window)
        {
            let message = "QUALIFY needs a window function, in its condition or in the select list";
            return Err(Diagnostic::new("QUALIFY_REQUIRES_WINDOW_FUNCTION", message, qualify.span));
        }
        if !select.distinct {
            return Ok(Tail { having, qualify, order: self.order(clauses)? });
        }
        let mut selected = self.resolver.block(self.env, &Namespace::default(), Clause::OrderBy);
        selected.outputs = self.outputs.clone();
        Ok(Tail { having, qualify, order: selected.order(clauses)? })
    }

    /// `SORT BY` promises less than `ORDER BY`, and `DISTRIBUTE BY` promises nothing about a result.
    pub fn order(&mut self, clauses: &Clauses) -> Result<Vec<SortKey>> {
        self.clause = Clause::OrderBy;
        typing::arguments(self, &clauses.distribute_by)?;
        let keys = if clauses.order_by.is_empty() { &clauses.sort_by } else { &clauses.order_by };
        if let [key] = keys.as_slice()
            && self.means_all(&key.expr, &self.outputs)
        {
            return self
                .outputs
                .outputs()
                .map(|each| sort_key(Expr::column(each.column, key.expr.span), key))
                .collect();
        }
        let mut resolve = |key: &syntax::SortKey| {
            let Some(position) = ordinal(&key.expr) else { return self.sort_key(key) };
            let output = at_ordinal(&self.outputs, position, "ORDER_BY_POS_OUT_OF_RANGE", key.expr.span)?;
            sort_key(Expr::column(output.column, key.expr.span), key)
        };
        keys.iter().map(&mut resolve).collect()
    }

    /// Whether `expr` is the word `ALL`, and not one of `columns`.
    pub fn means_all(&self, expr: &syntax::Expr, columns: &Namespace) -> bool {
        matches!(&expr.kind, ExprKind::Name(name) if name.single().is_some_and(|name| name.is("all")))
            && columns.named("all").is_empty()
    }

    /// Adds the derived columns to `plan`, with the filters in their places among them.
    pub fn derive(&mut self, mut plan: Plan, having: Option<Expr>, qualify: Option<Expr>) -> Result<Plan> {
        if let Some(having) = having {
            let windowed = self.derived.tainted([], Definition::is_window);
            if having.columns().keys().any(|id| windowed.contains(id)) {
                let message = "HAVING cannot read the result of a window function";
                return Err(Diagnostic::new("WINDOW_FUNCTION_NOT_ALLOWED_IN_CLAUSE", message, having.span)
                    .with_help("filter with QUALIFY"));
            }
            plan = self.derived.supply(plan, reads([&having])).filter([having]);
        }
        // Windows see the rows of a generator, unless the select list aggregates.
        if !self.is_grouped {
            plan = self.derived.supply_all(plan, Definition::is_generator);
        }
        plan = self.derived.supply_all(plan, Definition::is_window);
        plan = self.derived.supply(plan, reads(&qualify)).filter(qualify);
        Ok(self.derived.supply_all(plan, |_| true))
    }
}
