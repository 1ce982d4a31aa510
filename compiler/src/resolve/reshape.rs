//! `PIVOT`, which is one aggregation with a filtered call for each cell, and `UNPIVOT`.

use std::collections::{HashMap, HashSet};

use sparkql_runtime::{
    Type,
    exec::{MOST_PIVOT_COLUMNS, heading_name, too_many_pivot_columns},
};

use super::{
    Resolver,
    aggregate::{Aggregated, count_rows},
    block::{Block, Clause, Env, is_fixed},
    derived::reads,
    files::paths_read,
    group::Grouping,
    late_pivot::Parts,
    namespace::{Attribute, Namespace, Table},
    query::widest,
    regroup::Ungrouped,
    select::sorted,
    set,
};
use crate::{
    Diagnostic, Result, Span,
    plan::{Column, Comparison, Expr, Literal, Op, Plan, Query, SortKey},
    syntax::{self, ExprKind, Item, Name, Pivot, Unpivot},
    typing::{self, Scope},
};

/// What each `IN (ANY)` found, by its place in the tree and in the text, so that a view's runs once.
pub type FoundValues = HashMap<(*const Pivot, usize), Found>;

pub struct Found {
    values: Vec<Vec<Option<String>>>,
    /// Those that were read for them.
    pub paths: Vec<Expr>,
}

/// One of the values after `IN`, with a part for each pivot column.
struct Heading {
    name: String,
    parts: Vec<Expr>,
}

/// Spark leaves a cell with no rows null, even a count, but only if each of its values has a fixed width.
pub fn empty_is_null(measures: &[Expr]) -> bool {
    measures.iter().all(|value| value.ty.is_numeric() || value.ty == Type::Boolean)
}

pub fn refused(place: &str, span: Span) -> Diagnostic {
    Diagnostic::unsupported(format_args!("PIVOT ... IN (ANY) {place}"), span)
}

impl Resolver<'_> {
    pub(super) fn pivot(&mut self, input: Table, pivot: &Pivot, env: Env, span: Span) -> Result<Table> {
        let column = |name: &Name| input.names.require(&name.parts)?.value(&name.parts);
        let by = pivot.columns.iter().map(column).collect::<Result<Vec<_>>>()?;
        if let Some(other) = by.iter().find(|column| !typing::is_orderable(column.ty)) {
            let message = format!("values of type {} cannot be compared", other.ty.sql());
            return Err(Diagnostic::new("INCOMPARABLE_PIVOT_COLUMN", message, other.span));
        }
        let (values, calls) = self.block(env, &input.names, Clause::Select).measures(&pivot.aggregates)?;
        let read: HashSet<_> = reads(calls.iter().flat_map(|(_, call)| call.exprs()).chain(&by)).into_iter().collect();
        let keys: Vec<_> = input.names.outputs().filter(|output| !read.contains(&output.column.id)).collect();
        let headings = match &pivot.values {
            Some(values) => {
                let mut block = self.block(env, &input.names, Clause::Other("PIVOT"));
                values.iter().map(|value| block.heading(value, &by)).collect::<Result<_>>()?
            }
            None => match self.headings_in_data(&input.plan, pivot, &by, span)? {
                Some(headings) => headings,
                None => {
                    let values = self.distinct_values(&input.plan, &by, span)?;
                    return self
                        .late_pivot(Parts { input, keys, by: &by, items: &pivot.aggregates, values, span }, env);
                }
            },
        };
        if headings.len() * pivot.aggregates.len() > MOST_PIVOT_COLUMNS {
            return Err(Diagnostic::at(span)(too_many_pivot_columns()));
        }

        let (mut block, empty_is_null) = (self.block(env, &input.names, Clause::Select), empty_is_null(&values));
        let (mut cells, mut calls) = (Vec::new(), Vec::new());
        for heading in headings {
            cells.extend(block.cells(&pivot.aggregates, &by, heading, empty_is_null, &mut calls)?);
        }

        block.aggregates = calls;
        let grouping = Grouping::by(keys.iter().map(|key| Expr::column(key.column, span)))?;
        let (plan, mut regroup) = block.group(input.plan, grouping)?;
        let keys =
            keys.into_iter().map(|key| regroup.attribute(key, span, Ungrouped::NotAKey)).collect::<Result<Vec<_>>>()?;
        let names = keys.into_iter().chain(cells.iter().map(|&(column, _)| column.into())).collect();
        Ok(Table { plan: plan.project(cells), names })
    }

    /// `None` if the host cannot look at the data.
    fn headings_in_data(
        &mut self,
        input: &Plan,
        pivot: &Pivot,
        by: &[Expr],
        span: Span,
    ) -> Result<Option<Vec<Heading>>> {
        let place = (std::ptr::from_ref(pivot), span.end);
        if !self.pivot_values.contains_key(&place) {
            let Some(values) = self.run_now(self.distinct_values(input, by, span)?, span)? else { return Ok(None) };
            self.pivot_values.insert(place, Found { values, paths: paths_read(input) });
        }
        let heading = |found: &Vec<Option<String>>| {
            let part = |(text, column): (&Option<String>, &Expr)| match text {
                Some(text) => typing::cast(Expr::string(text, span), column.ty),
                None => Ok(Expr::null(column.ty, span)),
            };
            Ok(Heading { name: heading_name(found), parts: found.iter().zip(by).map(part).collect::<Result<_>>()? })
        };
        self.pivot_values[&place].values.iter().map(heading).collect::<Result<_>>().map(Some)
    }

    fn distinct_values(&self, input: &Plan, by: &[Expr], span: Span) -> Result<Query> {
        let refuse = |place| refused(place, span).with_help("list the values after IN");
        if by.iter().any(|column| column.ty.is_nested() || column.ty == Type::Binary) {
            return Err(refuse("over binary or nested values"));
        }
        if !input.outer_columns().is_empty() {
            return Err(refuse("in a correlated subquery"));
        }
        let values: Vec<_> = by.iter().map(|value| (self.ids.column_for("value", value), value.clone())).collect();
        let table =
            Table { names: values.iter().map(|&(column, _)| column).collect(), plan: input.clone().project(values) };
        let Query { plan, columns } = set::distinct(&self.ids, table, span)?.into();
        let key = |&column| SortKey { expr: Expr::column(column, span), descending: false, nulls_first: true };
        let count = Some(Expr::integer(MOST_PIVOT_COLUMNS as i128 + 1, Type::BigInt, span));
        let plan =
            Plan::Limit { input: Box::new(sorted(plan, columns.iter().map(key).collect())), count, offset: None };
        Ok(Query { plan, columns })
    }

    pub(super) fn unpivot(&mut self, input: Table, unpivot: &Unpivot) -> Result<Table> {
        let span = unpivot.name.span;
        let mut groups = Vec::new();
        for (names, _) in &unpivot.groups {
            groups.push(unpivoted(names, unpivot.values.len(), &input.names)?);
        }
        let mut columns = vec![self.ids.column(&unpivot.name.text, Type::String, false)];
        for (position, name) in unpivot.values.iter().enumerate() {
            let sources = groups.iter().map(|group| group[position]);
            let ty = widest(sources.clone().map(|column| column.ty)).map_err(|(group, before)| {
                let Column { name, ty, .. } = groups[group][position];
                let message = format!("`{name}` is {}, and the columns before it are {}", ty.sql(), before.sql());
                Diagnostic::new("UNPIVOT_VALUE_DATA_TYPE_MISMATCH", message, unpivot.groups[group].0[position].span())
            })?;
            columns.push(self.ids.column(&name.text, ty, sources.clone().any(|column| column.nullable)));
        }
        let mut rows = Vec::new();
        for (group, (_, label)) in groups.iter().zip(&unpivot.groups) {
            let joined = || group.iter().map(|column| column.name).collect::<Vec<_>>().join("_");
            let label = Expr::string(label.as_ref().map_or_else(joined, |label| label.text.clone()), span);
            let values =
                group.iter().zip(&columns[1..]).map(|(&from, to)| typing::cast(Expr::column(from, span), to.ty));
            rows.push([Ok(label)].into_iter().chain(values).collect::<Result<_>>()?);
        }
        let taken: HashSet<_> = groups.iter().flatten().map(|column| column.id).collect();
        let others = input.names.outputs().filter(|output| !taken.contains(&output.column.id));
        let names = others.chain(columns.iter().map(|&column| Attribute::from(column))).collect();
        let all_null = Expr::all(columns[1..].iter().map(|&column| Expr::column(column, span).null_test()).collect());
        let kept = all_null.filter(|_| !unpivot.include_nulls).map(Expr::negated);
        Ok(Table { plan: Plan::Expand { input: Box::new(input.plan), columns, rows }.filter(kept), names })
    }
}

/// The columns that give one row.
fn unpivoted(names: &[Name], width: usize, input: &Namespace) -> Result<Vec<Column>> {
    if names.len() != width {
        let span = names.iter().map(Name::span).reduce(Span::to).unwrap_or_default();
        let message = format!("each group after IN needs as many columns as there are names before FOR: {width}");
        return Err(Diagnostic::new("UNPIVOT_VALUE_SIZE_MISMATCH", message, span));
    }
    let column = |name: &Name| {
        input.require(&name.parts)?.value(&name.parts)?.as_column().ok_or_else(|| {
            Diagnostic::new("UNPIVOT_REQUIRES_ATTRIBUTES", "UNPIVOT takes whole columns, not fields", name.span())
                .with_help("select the fields in a subquery")
        })
    };
    names.iter().map(column).collect()
}

impl Block<'_, '_> {
    fn heading(&mut self, value: &Item, by: &[Expr]) -> Result<Heading> {
        let span = value.expr.span;
        let parts = match &value.expr.kind {
            ExprKind::Struct(items) if by.len() > 1 => items.iter().map(|item| &item.expr).collect(),
            _ => vec![&value.expr],
        };
        if parts.len() != by.len() {
            let message = format!("this needs a value for each of the {} columns after FOR", by.len());
            return Err(Diagnostic::new("PIVOT_VALUE_DATA_TYPE_MISMATCH", message, span));
        }
        let (mut texts, mut values) = (Vec::new(), Vec::new());
        for (written, column) in parts.into_iter().zip(by) {
            let part = typing::expr_expecting(self, written, column.ty)?;
            if !is_fixed(&part) {
                return Err(Diagnostic::new(
                    "NON_LITERAL_PIVOT_VALUES",
                    "a pivot's values must be constants",
                    part.span,
                ));
            }
            if value.aliases.is_empty() {
                texts.push(self.text_of(written)?);
            }
            let message = format!("this is {}, and the pivot's column is {}", part.ty.sql(), column.ty.sql());
            let cast = typing::cast(part, column.ty);
            values.push(cast.map_err(|_| Diagnostic::new("PIVOT_VALUE_DATA_TYPE_MISMATCH", message, span))?);
        }
        let name = value.aliases.first().map_or_else(|| heading_name(&texts), |alias| alias.text.clone());
        Ok(Heading { name, parts: values })
    }

    fn text_of(&mut self, constant: &syntax::Expr) -> Result<Option<String>> {
        match self.spelled(constant)? {
            Some(Literal::Str(text)) => Ok(Some(text)),
            Some(_) => Ok(None),
            None => Err(Diagnostic::unsupported("a column named after a computed value", constant.span)
                .with_help("give it an alias")),
        }
    }

    /// The value of each item, and the calls that those read.
    pub fn measures(&mut self, items: &[Item]) -> Result<(Vec<Expr>, Vec<Aggregated>)> {
        let values = items.iter().map(|item| typing::expr(self, &item.expr)).collect::<Result<Vec<_>>>()?;
        let calls = std::mem::take(&mut self.aggregates);
        for value in &values {
            let is_call = |column: &Column| calls.iter().any(|(call, _)| call == column);
            if value.columns().is_empty() || !value.columns().values().all(is_call) {
                let message = "a pivot's cells must be aggregates, with no column outside them";
                return Err(Diagnostic::new("MISSING_AGGREGATION", message, value.span));
            }
        }
        Ok((values, calls))
    }

    /// What follows a heading in the name of a column for `item`, which is one of `items`.
    pub fn measure_suffix(&mut self, items: &[Item], item: &Item) -> Result<String> {
        Ok(match (items, item.aliases.first()) {
            ([_], _) => String::new(),
            (_, Some(alias)) => format!("_{}", alias.text),
            (_, None) => format!("_{}", self.pretty(&item.expr)?),
        })
    }

    /// The columns under one heading. The aggregates that they read are added to `calls`.
    fn cells(
        &mut self,
        items: &[Item],
        by: &[Expr],
        Heading { name, parts }: Heading,
        empty_is_null: bool,
        calls: &mut Vec<Aggregated>,
    ) -> Result<Vec<(Column, Expr)>> {
        let (values, mut own) = self.measures(items)?;
        let mut cells = Vec::new();
        let mut rows = None;
        for (item, mut value) in items.iter().zip(values) {
            let span = value.span;
            if empty_is_null && !value.as_column().is_some_and(|call| call.nullable) {
                let (count, _) = match rows {
                    Some(ref count) => count,
                    None => rows.insert(count_rows(self.ids(), span)?),
                };
                let any =
                    Expr::compare(Comparison::Greater, Expr::column(*count, span), Expr::integer(0, count.ty, span));
                let ty = value.ty;
                value = Expr::new(Op::Case, vec![any, value, Expr::null(ty, span)], ty, span);
            }
            let name = format!("{name}{}", self.measure_suffix(items, item)?);
            cells.push((self.ids().column_for(&name, &value), value));
        }
        own.extend(rows);
        let matches = by.iter().zip(parts).map(|(column, part)| Expr::compare(Comparison::Same, column.clone(), part));
        let matches: Vec<_> = matches.collect();
        for (_, call) in &mut own {
            call.filter = Expr::all(matches.iter().cloned().chain(call.filter.take()).collect());
        }
        calls.extend(own);
        Ok(cells)
    }
}
