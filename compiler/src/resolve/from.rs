//! What can stand in `FROM`.

use sparkql_runtime::Type;

use super::{
    Resolver,
    block::{Clause, Env, is_fixed},
    folded,
    generator::{graft, is_generator},
    namespace::{Namespace, Table},
    with_suggestion,
};
use crate::{
    Diagnostic, Result, Span,
    plan::{Comparison, Expr, Literal, Plan, Query},
    syntax::{Body, Call, LateralView, Name, Property, Relation, RelationKind, Sample, SampleSize, Step, with_stack},
    typing,
};

/// How many columns and tables a statement may have, with each use of a view or a `WITH` query written out. A few lines
/// can double that many times over.
const MOST_IDS: u32 = 500_000;

impl Resolver<'_> {
    pub(super) fn relation(&mut self, relation: &Relation, env: Env) -> Result<Table> {
        let span = relation.span;
        let table = match &relation.kind {
            RelationKind::Table { as_of: Some(_), .. } => return Err(Diagnostic::unsupported("time travel", span)),
            RelationKind::Table { name, options, .. } => self.table(name, options, env)?,
            RelationKind::Subquery { query, .. } => self.query(query, env)?.qualified(None),
            RelationKind::Function { call, .. } => self.table_function(call, env, span)?,
            RelationKind::Generator { generator, .. } => self
                .block(env, &Namespace::default(), Clause::Other("FROM"))
                .special_generator(generator, false, span)?,
            RelationKind::Step { input, step } => {
                let input = with_stack(|| self.relation(input, env))?;
                self.step(input, step, env, span)?
            }
        };
        self.aliased(table, relation)
    }

    pub(super) fn aliased(&self, table: Table, relation: &Relation) -> Result<Table> {
        let Some(alias) = &relation.alias else { return Ok(table) };
        let mismatch = match relation.kind {
            RelationKind::Function { .. } => "NUM_TABLE_VALUE_ALIASES_MISMATCH",
            RelationKind::Subquery { ref query, .. } if matches!(query.body, Body::Values(_)) => {
                "INVALID_INLINE_TABLE.NUM_COLUMNS_MISMATCH"
            }
            _ => "ASSIGNMENT_ARITY_MISMATCH",
        };
        Ok(table.renamed(&self.ids, &alias.columns, mismatch)?.qualified(Some(&alias.name)))
    }

    pub(super) fn check_size(&self, span: Span) -> Result<()> {
        if self.ids.fresh() - self.first_id > MOST_IDS {
            let what = format_args!(
                "a statement of more than {MOST_IDS} columns, counting each use of a view or a WITH query"
            );
            return Err(Diagnostic::unsupported(what, span));
        }
        Ok(())
    }

    fn table(&mut self, name: &Name, options: &[Property], env: Env) -> Result<Table> {
        if let [format, path] = name.parts.as_slice()
            && self.is_path(name)
        {
            return self.path(format, path, options);
        }
        if let Some(option) = options.first() {
            return Err(Diagnostic::unsupported("options after the name of a view", option.key.span));
        }
        let cte = name.single().map(|name| self.cte(name, env.ctes)).transpose()?.flatten();
        let table = match cte {
            Some(table) => table,
            None if self.entry(name).is_none() => return Err(self.no_table(name, &env.ctes.names())),
            None => self.stored(name)?,
        };
        Ok(table.qualified(name.parts.last()))
    }

    fn table_function(&mut self, call: &Call, env: Env, span: Span) -> Result<Table> {
        match folded(&call.name.text).as_str() {
            "range" => self.range(call, env, span),
            "read_files" => self.read_files(call, span),
            name if is_generator(name) => {
                self.block(env, &Namespace::default(), Clause::Other("FROM")).generator(call, false, span)
            }
            name => {
                let message = format!("there is no table function named `{name}`");
                let known = [
                    "read_files",
                    "range",
                    "explode",
                    "posexplode",
                    "variant_explode",
                    "inline",
                    "stack",
                    "json_tuple",
                ];
                let mistake = Diagnostic::new("UNRESOLVABLE_TABLE_VALUED_FUNCTION", message, call.name.span);
                Err(with_suggestion(mistake, name, &known))
            }
        }
    }

    fn range(&mut self, call: &Call, env: Env, span: Span) -> Result<Table> {
        if !(1..=4).contains(&call.args.len()) || !call.named.is_empty() {
            return Err(Diagnostic::new("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", "range() takes 1 to 4 arguments", span));
        }
        let mut block = self.block(env, &Namespace::default(), Clause::Other("FROM"));
        let mut bounds = Vec::new();
        for arg in &call.args {
            let bound = typing::expr_expecting(&mut block, arg, Type::BigInt)?;
            if !is_fixed(&bound) {
                return Err(Diagnostic::new("NON_FOLDABLE_ARGUMENT", "range() takes only constants", arg.span)
                    .with_help("explode(sequence(first, last)) takes columns"));
            }
            if bound.ty == Type::Void {
                return Err(Diagnostic::new("UNEXPECTED_INPUT_TYPE", "range() takes no null", arg.span));
            }
            bounds.push(typing::implicit_cast(bound, Type::BigInt)?);
        }
        let number = |value| Expr::integer(value, Type::BigInt, span);
        if bounds.len() == 1 {
            bounds.insert(0, number(0));
        }
        bounds.resize(3, number(1));
        if typing::constant_integer(&bounds[2])? == Some(0) {
            return Err(Diagnostic::new("FAILED_FUNCTION_CALL", "the step of range() cannot be 0", bounds[2].span));
        }
        let [start, end, step] = [0, 1, 2].map(|position| Box::new(bounds[position].clone()));
        let column = self.ids.column("id", Type::BigInt, false);
        Ok(Query { plan: Plan::Range { column, start, end, step }, columns: vec![column] }.into())
    }

    pub(super) fn step(&mut self, input: Table, step: &Step, env: Env, span: Span) -> Result<Table> {
        match step {
            Step::Join(join) => self.join(input, join, env),
            Step::LateralView(view) => self.lateral_view(input, view, env, span),
            Step::Pivot(pivot) => self.pivot(input, pivot, env, span),
            Step::Unpivot(unpivot) => self.unpivot(input, unpivot),
            Step::Sample(sample) => self.sample(input, sample, env, span),
        }
    }

    fn lateral_view(&mut self, input: Table, view: &LateralView, env: Env, span: Span) -> Result<Table> {
        let span = Span::new(view.call.name.span.start, span.end);
        let rows =
            self.block(env, &input.names, Clause::Other("LATERAL VIEW")).generator(&view.call, view.outer, span)?;
        let rows = rows.renamed(&self.ids, &view.columns, "UDTF_ALIAS_NUMBER_MISMATCH")?.qualified(view.table.as_ref());
        Ok(Table { names: input.names.all().chain(rows.names.all()).collect(), plan: graft(input.plan, rows.plan) })
    }

    fn sample(&mut self, input: Table, sample: &Sample, env: Env, span: Span) -> Result<Table> {
        let plan = match &sample.size {
            SampleSize::Rows(count) => {
                let count = Some(self.row_count(count, &input.names, env)?);
                Plan::Limit { input: Box::new(input.plan), count, offset: None }
            }
            SampleSize::Percent(percent) => {
                let seed = sample.seed.map(|seed| Expr::integer(seed.into(), Type::BigInt, span));
                let chance = typing::call(&self.ids, "rand", Vec::from_iter(seed), span)?;
                let share = Expr::literal(Literal::Floating((percent / 100.0).to_bits()), Type::Double, span);
                input.plan.filter([Expr::compare(Comparison::Less, chance, share)])
            }
        };
        Ok(Table { plan, ..input })
    }
}
