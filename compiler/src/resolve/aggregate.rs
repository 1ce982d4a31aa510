//! Calls of aggregate functions.

use sparkql_runtime::{
    Type,
    function::{AGGREGATES, Declaration},
};

use super::{
    block::{Block, Clause, Within},
    derived::reads,
};
use crate::{
    Diagnostic, Result, Span,
    plan::{AggregateCall, Column, Expr, Ids, SortKey},
    syntax::{Call, ExprKind},
    typing::{self, Scope},
};

/// A call, and the column that stands for its result.
pub type Aggregated = (Column, AggregateCall);

fn declarations() -> impl Iterator<Item = &'static Declaration> {
    AGGREGATES.iter().copied().flatten()
}

pub fn is_aggregate(name: &str) -> bool {
    typing::declares(declarations(), name)
}

/// Whether the function leaves nulls out unless it is told to `RESPECT NULLS`.
pub fn collects(name: &str) -> bool {
    ["collect_list", "array_agg", "collect_set"].contains(&name)
}

/// `count(*)`
pub fn count_rows(ids: &Ids, span: Span) -> Result<Aggregated> {
    bind(ids, "count", vec![Expr::integer(1, Type::Int, span)], span)
}

/// A call with no clause.
pub fn bind(ids: &Ids, name: &str, args: Vec<Expr>, span: Span) -> Result<Aggregated> {
    Ok(plain(ids, name, typing::bind(declarations(), name, args, span)?, span))
}

fn plain(ids: &Ids, name: &str, bound: typing::Bound, span: Span) -> Aggregated {
    let typing::Bound { declaration: function, args, ty } = bound;
    let nullable = function.returns.contains("Option") || function.returns.contains("Value");
    let (order, partial) = Default::default();
    let call = AggregateCall { function, args, distinct: false, filter: None, order, partial, span };
    (ids.column(name, ty, nullable), call)
}

pub fn unsupported_clause(name: &str, clause: &str, span: Span) -> Diagnostic {
    Diagnostic::new("INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX", format!("{name}() takes no {clause}"), span)
}

impl Block<'_, '_> {
    pub fn aggregate(&mut self, name: &str, call: &Call, span: Span) -> Result<Expr> {
        if self.within == Within::Aggregate {
            let message = "an aggregate cannot be the argument of another";
            return Err(Diagnostic::new("NESTED_AGGREGATE_FUNCTION", message, span)
                .with_help("compute the inner one in a subquery"));
        }
        let (column, call) = self.inside(Within::Aggregate, |block| block.aggregate_call(name, call, span))?;
        if let Some(volatile) = call.args.iter().find(|arg| arg.is_volatile()) {
            let message = "the argument of an aggregate cannot be random";
            return Err(Diagnostic::new("AGGREGATE_FUNCTION_WITH_NONDETERMINISTIC_EXPRESSION", message, volatile.span)
                .with_help("compute it in a subquery"));
        }
        if let Some(&(known, _)) = self.aggregates.iter().find(|(_, known)| *known == call) {
            return Ok(Expr::column(known, span));
        }
        self.adopt((column, call))?;
        Ok(Expr::column(column, span))
    }

    /// Takes on a call, unless it reads only outer columns: then it is the outer query's.
    pub fn adopt(&mut self, (column, call): Aggregated) -> Result<()> {
        let span = call.span;
        if self.env.outer.is_some() {
            let reads = reads(call.exprs());
            let is_local = |id: &_| self.input.all().any(|attribute| attribute.column.id == *id);
            if !reads.is_empty() && !reads.iter().any(is_local) {
                if !matches!(self.clause, Clause::Where | Clause::Having) {
                    let message = "an aggregate of outer columns can stand only in the subquery's WHERE or HAVING";
                    let condition = "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.CORRELATED_REFERENCE";
                    return Err(Diagnostic::new(condition, message, span));
                }
                self.resolver.outer_aggregates.push((column, call));
                return Ok(());
            }
        }
        let condition = match self.clause {
            Clause::Select | Clause::Having => None,
            Clause::OrderBy if self.is_grouped => None,
            Clause::Qualify if self.is_grouped && self.within == Within::Window => None,
            Clause::Qualify => Some("QUALIFY_AGGREGATE_NOT_ALLOWED"),
            Clause::Where => Some("INVALID_WHERE_CONDITION"),
            Clause::GroupBy => Some("GROUP_BY_AGGREGATE"),
            Clause::Values => Some("INVALID_INLINE_TABLE.CANNOT_EVALUATE_EXPRESSION_IN_INLINE_TABLE"),
            Clause::Extend => Some("PIPE_OPERATOR_CONTAINS_AGGREGATE_FUNCTION"),
            Clause::OrderBy | Clause::Other(_) => Some("UNSUPPORTED_EXPR_FOR_OPERATOR"),
        };
        if let Some(condition) = condition {
            let help = match self.clause {
                Clause::Where => "HAVING filters groups",
                Clause::Extend => "use |> AGGREGATE",
                _ => "select it under an alias, and use that",
            };
            let message = format!("an aggregate cannot stand here, in {}", self.clause.name());
            return Err(Diagnostic::new(condition, message, span).with_help(help));
        }
        self.aggregates.push((column, call));
        Ok(())
    }

    /// Types a call with all its clauses but `OVER`.
    pub fn aggregate_call(&mut self, name: &str, call: &Call, span: Span) -> Result<Aggregated> {
        let mut args = self.aggregate_arguments(name, call, span)?;
        let mut order = call.within_group.iter().map(|key| self.sort_key(key)).collect::<Result<Vec<_>>>()?;
        match name {
            "listagg" | "string_agg" => check_distinct_order(call, &args, &order, span)?,
            "percentile_cont" | "percentile_disc" | "mode" => {
                order_as_arguments(name, call, &mut args, &mut order, span)?
            }
            _ if !order.is_empty() => return Err(unsupported_clause(name, "WITHIN GROUP", span)),
            _ => {}
        }
        if collects(name) {
            if args.len() > 1 {
                return Err(Diagnostic::new(
                    "WRONG_NUM_ARGS.WITHOUT_SUGGESTION",
                    format!("{name}() takes one value"),
                    span,
                ));
            }
            args.extend(call.respect_nulls.then(|| Expr::boolean(true, span)));
        } else if call.ignore_nulls {
            if !["first", "first_value", "last", "last_value", "any_value"].contains(&name) {
                return Err(unsupported_clause(name, "IGNORE NULLS", span));
            }
            args.truncate(1);
            args.push(Expr::boolean(true, span));
        }
        if call.distinct && args.iter().any(|arg| arg.ty.contains(&|ty| ty == Type::Variant)) {
            let message = "variants cannot be told apart by DISTINCT";
            return Err(Diagnostic::new("GROUP_EXPRESSION_TYPE_IS_NOT_ORDERABLE", message, span));
        }
        let named = call.named.iter().map(|(label, value)| Ok((label.clone(), typing::expr(self, value)?)));
        let named = named.collect::<Result<_>>()?;
        let filter =
            call.filter.as_ref().map(|filter| typing::condition(self, filter, "INVALID_AGGREGATE_FILTER.NOT_BOOLEAN"));
        let filter = filter.transpose()?;
        let (column, bound) =
            plain(self.ids(), name, typing::bind_named(declarations(), name, args, named, span)?, span);
        Ok((column, AggregateCall { distinct: call.distinct, filter, order, ..bound }))
    }

    fn aggregate_arguments(&mut self, name: &str, call: &Call, span: Span) -> Result<Vec<Expr>> {
        if let ("count", false, [only]) = (name, call.distinct, call.args.as_slice())
            && let ExprKind::Star { qualifier, except } = &only.kind
            && except.is_empty()
        {
            if !qualifier.is_empty() {
                let message = "count(t.*) would leave out each row with a null";
                return Err(Diagnostic::new("INVALID_USAGE_OF_STAR_WITH_TABLE_IDENTIFIER_IN_COUNT", message, span)
                    .with_help("use count(*), or name the columns"));
            }
            return Ok(vec![Expr::integer(1, Type::Int, span)]);
        }
        typing::arguments(self, &call.args)
    }
}

fn check_distinct_order(call: &Call, args: &[Expr], order: &[SortKey], span: Span) -> Result<()> {
    if call.distinct && order.iter().any(|key| args.first() != Some(&key.expr)) {
        let message = "with DISTINCT, the order must be that of the value itself";
        return Err(Diagnostic::new("INVALID_WITHIN_GROUP_EXPRESSION.MISMATCH_WITH_DISTINCT_INPUT", message, span));
    }
    Ok(())
}

/// For these functions `WITHIN GROUP` names the values, which their declarations take first, with the direction last.
fn order_as_arguments(
    name: &str,
    call: &Call,
    args: &mut Vec<Expr>,
    order: &mut Vec<SortKey>,
    span: Span,
) -> Result<()> {
    let refuse = |condition, needs| Err(Diagnostic::new(condition, format!("{name}() needs {needs}"), span));
    let is_mode = name == "mode";
    let Some(key) = order.pop() else {
        if is_mode && args.len() > 2 {
            return refuse("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", "one or two arguments");
        }
        if is_mode && !args.is_empty() {
            return Ok(());
        }
        return refuse("INVALID_WITHIN_GROUP_EXPRESSION.WITHIN_GROUP_MISSING", "WITHIN GROUP (ORDER BY ...)");
    };
    if call.distinct {
        return refuse("INVALID_WITHIN_GROUP_EXPRESSION.DISTINCT_UNSUPPORTED", "all the values, without DISTINCT");
    }
    if !order.is_empty() || (is_mode && !args.is_empty()) {
        return refuse("INVALID_WITHIN_GROUP_EXPRESSION.WRONG_NUM_ORDERINGS", "its values from one sort key");
    }
    if is_mode {
        args.push(Expr::boolean(true, span));
    } else if args.len() != 1 {
        return refuse("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", "one argument");
    }
    args.insert(0, key.expr);
    args.push(Expr::boolean(key.descending, span));
    Ok(())
}
