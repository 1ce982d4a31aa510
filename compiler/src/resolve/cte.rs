//! `WITH` and `WITH RECURSIVE`. Each use of a name resolves its query anew, and so has columns of its own.

use std::{cell::Cell, collections::HashMap};

use super::{
    Resolver,
    block::Env,
    namespace::{Attribute, Table},
    repeated, set,
};
use crate::{
    Diagnostic, Result,
    plan::{Column, Expr, JoinKind, Plan, Query, Recursive},
    syntax::{self, Body, Cte, Ident, SetOp, with_stack},
    typing,
};

/// The innermost definitions in sight.
#[derive(Clone, Copy, Default)]
pub enum Ctes<'e> {
    #[default]
    None,
    /// This many of the clause's.
    With(&'e With<'e>, usize),
    Recursion(&'e Recursion<'e>),
}

pub struct With<'e> {
    query: &'e syntax::Query,
    /// For each definition that has been used, the id of its store.
    used: Vec<Cell<Option<u32>>>,
    around: Env<'e>,
}

/// A recursive definition, as it is seen from inside itself.
pub struct Recursion<'e> {
    name: &'e Ident,
    id: u32,
    /// `None` until the first rows are known.
    columns: Option<Vec<Column>>,
    used: Cell<bool>,
    around: Ctes<'e>,
}

type Resolve<'r, 'a> = &'r mut dyn FnMut(&mut Resolver<'a>, Env) -> Result<Table>;

impl<'a> Resolver<'a> {
    /// Calls `body` with the definitions of `query` in sight.
    pub(super) fn with(&mut self, query: &syntax::Query, env: Env, body: Resolve<'_, 'a>) -> Result<Table> {
        if query.with.is_empty() {
            return body(self, env);
        }
        if let Some((name, span)) = repeated(query.with.iter().map(|cte| (cte.name.text.as_str(), cte.name.span))) {
            let message = format!("this WITH clause has defined `{name}` already");
            return Err(Diagnostic::new("DUPLICATED_CTE_NAMES", message, span));
        }
        let with = With { query, used: vec![Cell::new(None); query.with.len()], around: env };
        let table = body(self, Env { ctes: Ctes::With(&with, query.with.len()), ..env })?;
        for position in (0..query.with.len()).rev() {
            if with.used[position].get().is_none() {
                self.definition(&with, position)?;
            }
        }
        Ok(table)
    }

    pub(super) fn cte(&mut self, name: &Ident, mut ctes: Ctes) -> Result<Option<Table>> {
        loop {
            ctes = match ctes {
                Ctes::None => return Ok(None),
                Ctes::With(with, count) => {
                    match with.query.with[..count].iter().rposition(|cte| cte.name.is(&name.text)) {
                        Some(position) => return self.use_of(with, position, name).map(Some),
                        None => with.around.ctes,
                    }
                }
                Ctes::Recursion(recursion) if recursion.name.is(&name.text) => {
                    return self.last_round(recursion, name).map(Some);
                }
                Ctes::Recursion(recursion) => recursion.around,
            };
        }
    }

    fn use_of(&mut self, with: &With, position: usize, name: &Ident) -> Result<Table> {
        let (earlier, table) = (with.used[position].get(), self.definition(with, position)?);
        let id = earlier.unwrap_or_else(|| self.ids.fresh());
        with.used[position].set(Some(id));
        if !table.plan.any_expr(&Expr::is_volatile) {
            return Ok(table);
        }
        // Spark gives each use the same random values.
        if table.plan.outer_columns().is_empty() && table.plan.outer_stores().is_empty() {
            return Ok(self.through_store(table, id));
        }
        if earlier.is_some() {
            let what = "a second use of a WITH query that has random values and reads the query around it";
            return Err(Diagnostic::unsupported(what, name.span).with_help("use a hash of a key instead"));
        }
        Ok(table)
    }

    /// The same rows, from the store `id`. The optimiser fills a store once, however many uses define it.
    fn through_store(&self, Table { plan, names }: Table, id: u32) -> Table {
        let (mut stored, mut columns, mut ids) = (Query { plan, columns: Vec::new() }, Vec::new(), HashMap::new());
        let read = |Attribute { column, qualifier, reach }| {
            let id = *ids.entry(column.id).or_insert_with(|| {
                let read = self.ids.column(column.name, column.ty, column.nullable);
                stored.columns.push(column);
                columns.push(read);
                read.id
            });
            Attribute { column: Column { id, ..column }, qualifier, reach }
        };
        let names = names.all().map(read).collect();
        Table { plan: Plan::Stored { id, columns, rows: None }.with(id, stored), names }
    }

    fn definition(&mut self, with: &With, position: usize) -> Result<Table> {
        let (cte, env) = (&with.query.with[position], Env { ctes: Ctes::With(with, position), ..with.around });
        self.check_size(cte.name.span)?;
        if !with.query.recursive {
            return self.query(&cte.query, env)?.renamed(&self.ids, &cte.columns, "ASSIGNMENT_ARITY_MISMATCH");
        }
        let recursion = Recursion { name: &cte.name, id: 0, columns: None, used: Cell::new(false), around: env.ctes };
        let env = Env { ctes: Ctes::Recursion(&recursion), ..env };
        with_stack(|| self.with(&cte.query, env, &mut |resolver, env| resolver.recursive(cte, env)))
    }

    fn recursive(&mut self, cte: &Cte, env: Env) -> Result<Table> {
        let rename = |table: Table, ids| table.renamed(ids, &cte.columns, "ASSIGNMENT_ARITY_MISMATCH");
        let ids = self.ids.clone();
        let Body::Set { first, rest } = &cte.query.body else { return rename(self.body(&cte.query, env)?, &ids) };
        let Some((last, before)) = rest.split_last().filter(|(last, _)| last.op == SetOp::Union) else {
            return rename(self.body(&cte.query, env)?, &ids);
        };
        let first = self.query(first, env)?;
        let seed = Query::from(rename(self.combine(first, before, env)?, &ids)?);

        let (id, columns) = (ids.fresh(), Some(seed.columns.clone()));
        let recursion = Recursion { name: &cte.name, id, columns, used: Cell::new(false), around: env.ctes };
        let step = self.query(&last.query, Env { ctes: Ctes::Recursion(&recursion), ..env })?;
        let span = last.query.span;
        if !recursion.used.get() {
            let both = set::union(&ids, seed.into(), step, last.all, span)?;
            return self.arrange(both, &cte.query.clauses, env);
        }
        if !last.all {
            let message = "a recursive query must use UNION ALL";
            return Err(Diagnostic::new("UNION_NOT_SUPPORTED_IN_RECURSIVE_CTE", message, span));
        }
        if misplaces(&step.plan, id, false) {
            let message =
                format!("`{}` cannot be aggregated inside itself, or be the optional side of a join", cte.name.text);
            return Err(Diagnostic::new("INVALID_RECURSIVE_REFERENCE.PLACE", message, span));
        }
        let types: Vec<_> = seed.columns.iter().map(|column| column.ty).collect();
        let step = Query::from(step);
        set::check_width(types.len(), step.columns.len(), span)?;
        for (column, given) in seed.columns.iter().zip(&step.columns) {
            if typing::common_type([column.ty, given.ty]) != Some(column.ty) {
                let message =
                    format!("`{}` starts as {}, and here is {}", column.name, column.ty.sql(), given.ty.sql());
                return Err(Diagnostic::new("CANNOT_MERGE_INCOMPATIBLE_DATA_TYPE", message, span)
                    .with_help("cast it in the first query"));
            }
        }
        let step = set::widened(&ids, step, &types, span)?;
        let columns = self.round_columns(&seed.columns);
        let most_rounds = cte.max_recursion.unwrap_or(self.session.settings.most_rounds).into();
        let plan = Plan::Recursive(Box::new(Recursive {
            id,
            seed,
            step,
            columns: columns.clone(),
            most_rounds,
            limit: None,
            span,
        }));
        self.arrange(Query { plan, columns }.into(), &cte.query.clauses, env)
    }

    /// A later round may give nulls where the first gave none.
    fn round_columns(&self, seed: &[Column]) -> Vec<Column> {
        seed.iter().map(|column| self.ids.column(column.name, column.ty, true)).collect()
    }

    fn last_round(&self, recursion: &Recursion, name: &Ident) -> Result<Table> {
        let Some(seed) = &recursion.columns else {
            let message = format!("`{}` can read itself only in the query after its last UNION ALL", name.text);
            return Err(Diagnostic::new("INVALID_RECURSIVE_CTE", message, name.span));
        };
        recursion.used.set(true);
        let columns = self.round_columns(seed);
        Ok(Query { plan: Plan::LastRound { id: recursion.id, columns: columns.clone() }, columns }.into())
    }
}

impl Ctes<'_> {
    pub fn names(&self) -> Vec<&str> {
        match self {
            Ctes::None => Vec::new(),
            Ctes::With(with, count) => with.query.with[..*count]
                .iter()
                .map(|cte| cte.name.text.as_str())
                .chain(with.around.ctes.names())
                .collect(),
            Ctes::Recursion(recursion) => recursion.around.names(),
        }
    }
}

/// Whether the recursion `id` is read where more rows in could mean fewer rows out.
fn misplaces(plan: &Plan, id: u32, forbidden: bool) -> bool {
    let below = |plan, here: bool| with_stack(|| misplaces(plan, id, forbidden || here));
    match plan {
        Plan::LastRound { id: read, .. } => forbidden && *read == id,
        Plan::Aggregate(aggregate) => below(&aggregate.input, !aggregate.calls.is_empty()),
        Plan::Join(join) => {
            below(&join.left, matches!(join.kind, JoinKind::Right | JoinKind::Full))
                || below(&join.right, !matches!(join.kind, JoinKind::Inner | JoinKind::Right))
        }
        _ => plan.inputs().into_iter().any(|input| below(input, false)),
    }
}
