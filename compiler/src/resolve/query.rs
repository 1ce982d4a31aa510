//! A query as a whole: its body, and the clauses that arrange its rows.

use sparkql_runtime::Type;

use super::{
    Resolver,
    block::{Clause, Env, is_fixed},
    namespace::{Namespace, Table},
    select::sorted,
};
use crate::{
    Diagnostic, Result, Span,
    plan::{Expr, Literal, Plan},
    syntax::{self, Body, Clauses, with_stack},
    typing,
};

impl Resolver<'_> {
    pub(super) fn query(&mut self, query: &syntax::Query, env: Env) -> Result<Table> {
        with_stack(|| self.with(query, env, &mut |resolver, env| resolver.body(query, env)))
    }

    pub(super) fn body(&mut self, query: &syntax::Query, env: Env) -> Result<Table> {
        let table = match &query.body {
            Body::Select(select) => {
                let input = select.from.as_ref().map_or_else(|| Ok(Table::unit()), |from| self.relation(from, env))?;
                let table = self.select(input, select, &query.clauses, env)?;
                return self.limit(table, &query.clauses, env);
            }
            Body::Values(rows) => self.values(rows, env, query.span)?,
            Body::Set { first, rest } => {
                let first = self.query(first, env)?;
                self.combine(first, rest, env)?
            }
            Body::Nested(inner) => self.query(inner, env)?,
            Body::Pipe { input, operators } => self.pipe(input, operators, env)?,
        };
        self.arrange(table, &query.clauses, env)
    }

    pub(super) fn arrange(&mut self, table: Table, clauses: &Clauses, env: Env) -> Result<Table> {
        let mut block = self.block(env, &table.names, Clause::OrderBy);
        block.outputs = table.names.clone();
        let keys = block.order(clauses)?;
        block.refuse_groupings()?;
        self.limit(Table { plan: sorted(table.plan, keys), ..table }, clauses, env)
    }

    fn limit(&mut self, table: Table, clauses: &Clauses, env: Env) -> Result<Table> {
        let mut count =
            |expr: &Option<_>| expr.as_ref().map(|expr| self.row_count(expr, &table.names, env)).transpose();
        Ok(match (count(&clauses.limit)?, count(&clauses.offset)?) {
            (None, None) => table,
            (count, offset) => Table { plan: Plan::Limit { input: Box::new(table.plan), count, offset }, ..table },
        })
    }

    /// The number after `LIMIT` or `OFFSET`.
    pub(super) fn row_count(&mut self, expr: &syntax::Expr, input: &Namespace, env: Env) -> Result<Expr> {
        let value = typing::expr_expecting(&mut self.block(env, input, Clause::Other("LIMIT")), expr, Type::Int)?;
        let refuse =
            |condition, fault: &str| Err(Diagnostic::new(condition, format!("a number of rows {fault}"), expr.span));
        if !is_fixed(&value) {
            return refuse("INVALID_LIMIT_LIKE_EXPRESSION.IS_UNFOLDABLE", "must be a constant or a parameter");
        }
        if value.ty != Type::Int {
            return refuse(
                "INVALID_LIMIT_LIKE_EXPRESSION.DATA_TYPE",
                &format!("must be an INT, not {}", value.ty.sql()),
            );
        }
        match typing::constant(&value)? {
            Some(Literal::Integer(..0)) => refuse("INVALID_LIMIT_LIKE_EXPRESSION.IS_NEGATIVE", "cannot be negative"),
            Some(Literal::Null) => refuse("INVALID_LIMIT_LIKE_EXPRESSION.IS_NULL", "cannot be null"),
            Some(count) => Ok(Expr::literal(count, Type::BigInt, expr.span)),
            None => typing::cast(value, Type::BigInt),
        }
    }

    fn values(&mut self, written: &[Vec<syntax::Expr>], env: Env, span: Span) -> Result<Table> {
        let mut block = self.block(env, &Namespace::default(), Clause::Values);
        let mut rows = Vec::<Vec<Expr>>::new();
        for row in written {
            let values = typing::arguments(&mut block, row)?;
            if let Some(first) = rows.first().filter(|first| first.len() != values.len()) {
                let message = format!("this row has {} values, and the first has {}", values.len(), first.len());
                let span = row.iter().map(|value| value.span).reduce(Span::to).unwrap_or(span);
                return Err(Diagnostic::new("INVALID_INLINE_TABLE.NUM_COLUMNS_MISMATCH", message, span));
            }
            if let Some(value) = values.iter().find(|value| value.is_volatile() || value.has_subquery()) {
                let condition = if value.has_subquery() {
                    "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.SCALAR_SUBQUERY_IN_VALUES"
                } else {
                    "INVALID_INLINE_TABLE.CANNOT_EVALUATE_EXPRESSION_IN_INLINE_TABLE"
                };
                return Err(Diagnostic::new(condition, "VALUES takes only constants", value.span)
                    .with_help("use SELECT ... UNION ALL SELECT ..."));
            }
            rows.push(values);
        }
        let mut columns = Vec::new();
        for position in 0..rows.first().map_or(0, Vec::len) {
            let name = format!("col{}", position + 1);
            let cells = rows.iter().map(|row| &row[position]);
            let ty = widest(cells.clone().map(|cell| cell.ty)).map_err(|(row, before)| {
                let cell = &rows[row][position];
                let message = format!("this is {}, and the values above it are {}", cell.ty.sql(), before.sql());
                Diagnostic::new("INVALID_INLINE_TABLE.INCOMPATIBLE_TYPES_IN_INLINE_TABLE", message, cell.span)
            })?;
            columns.push(self.ids.column(&name, ty, cells.clone().any(|cell| cell.nullable)));
        }
        let widen = |row: Vec<Expr>| {
            row.into_iter().zip(&columns).map(|(cell, column)| typing::cast(cell, column.ty)).collect()
        };
        let rows = rows.into_iter().map(widen).collect::<Result<_>>()?;
        Ok(Table { names: columns.iter().copied().collect(), plan: Plan::Values { columns, rows } })
    }
}

/// The type that holds all of `types` with no string read as something else. The error is the position of the first
/// that does not fit, and the type of those before it.
pub fn widest(types: impl IntoIterator<Item = Type>) -> Result<Type, (usize, Type)> {
    types
        .into_iter()
        .enumerate()
        .try_fold(Type::Void, |before, (position, ty)| typing::plain_common_type(before, ty).ok_or((position, before)))
}
