//! The walk from a syntax tree to a typed expression.

use sparkql_runtime::{Field, Type, decimal::MAX_PRECISION, types::same_name};

use super::{
    Scope, access,
    bind::{Call, misplaced_lambda},
    coerce::{cast_node, check_cast, implicit_cast},
    constant::folded_cast,
    functions::{self, call, declared},
    literal,
    moment::{moment_read_by, named_moment},
    operator::{self, comparable, compare, once},
    special::structure,
};
use crate::{
    Diagnostic, Result, Span,
    plan::{Column, Comparison, Expr, Ids, OnFailure, Op, PathStep, Query, Subquery, SubqueryKind},
    syntax::{self, BinaryOp, ExprKind, Ident, Item, Name, UnaryOp},
};

/// Functions that can be called without parentheses.
const BARE_CALLS: [&str; 7] =
    ["current_date", "current_timestamp", "current_time", "localtimestamp", "current_user", "session_user", "user"];

pub fn expr(scope: &mut dyn Scope, expr: &syntax::Expr) -> Result<Expr> {
    Walk::new(scope).whole(expr, None)
}

/// As [`expr`], but a bare parameter is asked for as `expected`. Nothing is cast.
pub fn expr_expecting(scope: &mut dyn Scope, expr: &syntax::Expr, expected: Type) -> Result<Expr> {
    Walk::new(scope).whole(expr, Some(expected))
}

/// A `BOOLEAN`. Any other type is an error with the condition `mismatch`.
pub fn condition(scope: &mut dyn Scope, expr: &syntax::Expr, mismatch: &'static str) -> Result<Expr> {
    operator::boolean(expr_expecting(scope, expr, Type::Boolean)?, mismatch)
}

/// The arguments of a call, with stars expanded.
pub fn arguments(scope: &mut dyn Scope, args: &[syntax::Expr]) -> Result<Vec<Expr>> {
    let mut typed = Vec::new();
    for arg in args {
        match &arg.kind {
            ExprKind::Star { qualifier, except } => {
                typed.extend(scope.star(qualifier, except, arg.span)?.into_iter().map(|(_, column)| column));
            }
            _ => typed.push(expr(scope, arg)?),
        }
    }
    Ok(typed)
}

struct Walk<'a> {
    scope: &'a mut dyn Scope,
    ids: Ids,
    /// The parameters of the lambdas around the current node, the innermost last.
    variables: Vec<Column>,
}

impl<'a> Walk<'a> {
    fn new(scope: &'a mut dyn Scope) -> Self {
        Walk { ids: scope.ids().clone(), scope, variables: Vec::new() }
    }

    /// Written casts of literals are folded last, since `CAST(2 AS INT)` must not count as a literal beside a decimal.
    fn whole(&mut self, expr: &syntax::Expr, expected: Option<Type>) -> Result<Expr> {
        let mut typed = self.expecting(expr, expected)?;
        let zone = literal::zone(self.scope.zone(), expr.span)?;
        typed.rewrite(&mut |each| {
            if let Some(folded) = moment_read_by(each).or_else(|| folded_cast(each, Some(&zone))) {
                *each = folded;
            }
        });
        Ok(typed)
    }

    fn expr(&mut self, expr: &syntax::Expr) -> Result<Expr> {
        self.expecting(expr, None)
    }

    fn expecting(&mut self, expr: &syntax::Expr, expected: Option<Type>) -> Result<Expr> {
        let typed = stacker::maybe_grow(256 << 10, 4 << 20, || self.part(expr, expected))?;
        self.scope.note_type(expr, typed.ty);
        Ok(typed)
    }

    fn part(&mut self, expr: &syntax::Expr, expected: Option<Type>) -> Result<Expr> {
        if let ExprKind::Name(name) = &expr.kind
            && let Some(&variable) = self.variables.iter().rev().find(|each| name.parts[0].is(each.name))
        {
            let start = Expr::column(variable, name.parts[0].span);
            return name.parts[1..].iter().try_fold(start, |base, part| access::field(base, &part.text, expr.span));
        }
        match self.scope.intercept(expr)? {
            Some(typed) => Ok(typed),
            None => self.node(&expr.kind, expected, expr.span),
        }
    }

    fn node(&mut self, kind: &ExprKind, expected: Option<Type>, span: Span) -> Result<Expr> {
        let ids = &self.ids.clone();
        match kind {
            ExprKind::Literal(written) => match written {
                syntax::Literal::Typed(ty, text) => named_moment(text, *ty, span).map(Ok),
                _ => None,
            }
            .unwrap_or_else(|| literal::typed(written, self.scope.zone(), span)),
            ExprKind::Parameter(name) => self.scope.parameter(name, expected),
            ExprKind::Name(name) => self.name(name, span),
            ExprKind::Star { .. } => {
                Err(Diagnostic::new("INVALID_USAGE_OF_STAR_OR_REGEX", "`*` cannot stand here", span))
            }
            ExprKind::Field { base, name } => access::field(self.expr(base)?, &name.text, span),
            ExprKind::Subscript { base, index } => {
                self.fixed([base, index], |[base, index]| access::subscript(base, index, span))
            }
            ExprKind::Path { base, steps } => {
                let steps = steps.iter().map(|step| match step {
                    syntax::PathStep::Key(key) => PathStep::Key(key.clone()),
                    syntax::PathStep::Index(index) => PathStep::Index(*index as usize),
                });
                access::path(self.expecting(base, Some(Type::String))?, steps.collect(), span)
            }
            ExprKind::Unary(op, value) => {
                let name = match op {
                    UnaryOp::Not => "not",
                    UnaryOp::Minus => "negative",
                    UnaryOp::Plus => "positive",
                    UnaryOp::BitNot => "~",
                };
                self.operands([&**value], &|args| call(ids, name, args, span))
            }
            ExprKind::Binary(op, left, right) => {
                self.fixed([left, right], |[left, right]| binary(ids, *op, left, right, span))
            }
            ExprKind::And(terms) => self.operands(terms, &|terms| call(ids, "and", terms, span)),
            ExprKind::Or(terms) => self.operands(terms, &|terms| call(ids, "or", terms, span)),
            ExprKind::IsNull { value, negated } => {
                let test = self.expr(value)?.null_test();
                Ok(Expr { span, ..if *negated { test.negated() } else { test } })
            }
            ExprKind::IsBoolean { value, expected } => {
                self.fixed([value], |[value]| compare(Comparison::Same, value, Expr::boolean(*expected, span)))
            }
            ExprKind::Between { value, low, high } => {
                self.fixed([value, low, high], |[value, low, high]| operator::between(ids, value, low, high, span))
            }
            ExprKind::InList { value, list } => self.in_list(value, list, span),
            ExprKind::InQuery { value, query } => self.in_query(value, query, span),
            ExprKind::Like { value, pattern, escape, ignore_case } => {
                self.fixed([value, pattern], |[value, pattern]| like(ids, value, pattern, *escape, *ignore_case, span))
            }
            ExprKind::LikeMany { value, patterns, all, negated, ignore_case } => {
                self.operands([&**value].into_iter().chain(patterns), &|mut patterns| {
                    once(ids, patterns.remove(0), |value| {
                        let test = |pattern| like(ids, value.clone(), pattern, None, *ignore_case, span);
                        let tests = patterns.into_iter().map(test).collect::<Result<Vec<_>>>()?;
                        let tests = tests.into_iter().map(|test| if *negated { test.negated() } else { test });
                        // The neutral term makes two of a single pattern.
                        let terms = tests.chain([Expr::boolean(*all, span)]).collect();
                        call(ids, if *all { "and" } else { "or" }, terms, span)
                    })
                })
            }
            ExprKind::Case { operand, branches, otherwise } => {
                self.case(operand.as_deref(), branches, otherwise.as_deref(), span)
            }
            ExprKind::Cast { value, ty, or_null } => {
                // `try_cast` of a parameter must see the text, and not the error that reading it as `ty` would give.
                let value = self.expecting(value, Some(if *or_null { Type::String } else { *ty }))?;
                check_cast(value.ty, *ty, span)?;
                if value.ty == *ty && value.as_literal().is_none() {
                    return Ok(value);
                }
                let on_failure = if *or_null { OnFailure::Null } else { OnFailure::Error };
                Ok(Expr { span, ..cast_node(value, *ty, on_failure) })
            }
            ExprKind::Collate { value, collation } => match collation.parts.last() {
                Some(name) if name.is("UTF8_BINARY") => implicit_cast(self.expr(value)?, Type::String),
                _ => Err(Diagnostic::unsupported("any collation but UTF8_BINARY", collation.span())),
            },
            ExprKind::Struct(items) => self.structure(items, span),
            ExprKind::Call(call) => self.call(call, span),
            ExprKind::Lambda { .. } => Err(misplaced_lambda(span)),
            ExprKind::Subquery(query) => {
                let query = self.scope.subquery(query)?;
                let [Column { ty, .. }] = query.columns[..] else {
                    let message = format!("a subquery that is a value needs one column, not {}", query.columns.len());
                    let condition = "INVALID_SUBQUERY_EXPRESSION.SCALAR_SUBQUERY_RETURN_MORE_THAN_ONE_OUTPUT_COLUMN";
                    return Err(Diagnostic::new(condition, message, span));
                };
                Ok(subquery(SubqueryKind::Scalar, query, Vec::new(), ty, span).nullable(true))
            }
            ExprKind::Exists(query) => {
                Ok(subquery(SubqueryKind::Exists, self.scope.subquery(query)?, Vec::new(), Type::Boolean, span))
            }
        }
    }

    /// Types `operands` and builds a node of them. A bare parameter among them gets the type that a null in its place
    /// would be cast to, which a trial finds out.
    fn operands<'e>(
        &mut self,
        operands: impl IntoIterator<Item = &'e syntax::Expr>,
        build: &dyn Fn(Vec<Expr>) -> Result<Expr>,
    ) -> Result<Expr> {
        let stand_in = |at: usize| Op::Parameter(usize::MAX - at);
        let (mut typed, mut parameters) = (Vec::new(), Vec::new());
        for operand in operands {
            if let ExprKind::Parameter(_) = operand.kind {
                parameters.push((typed.len(), operand));
                typed.push(Expr::new(stand_in(typed.len()), Vec::new(), Type::Void, operand.span).nullable(true));
            } else {
                typed.push(self.expr(operand)?);
            }
        }
        let trial = if parameters.is_empty() { None } else { build(typed.clone()).ok() };
        for (at, parameter) in parameters {
            let mut expected = None;
            trial.iter().for_each(|trial| {
                trial.visit(&mut |each| {
                    if matches!(each.op, Op::Cast(_)) && each.args[0].op == stand_in(at) {
                        expected = Some(roomy(each.ty));
                    }
                });
            });
            typed[at] = self.expecting(parameter, expected)?;
        }
        build(typed)
    }

    fn fixed<const N: usize>(
        &mut self,
        operands: [&syntax::Expr; N],
        build: impl Fn([Expr; N]) -> Result<Expr>,
    ) -> Result<Expr> {
        self.operands(operands, &|typed| build(typed.try_into().expect("one typed expression an operand")))
    }

    fn name(&mut self, name: &Name, span: Span) -> Result<Expr> {
        let bare = name.single().and_then(|name| BARE_CALLS.into_iter().find(|function| name.is(function)));
        match (self.scope.column(name), bare) {
            (Err(unknown), Some(function)) if unknown.error.condition() == "UNRESOLVED_COLUMN" => {
                call(&self.ids, function, Vec::new(), span)
            }
            (column, _) => column,
        }
    }

    fn in_list(&mut self, value: &syntax::Expr, list: &[syntax::Expr], span: Span) -> Result<Expr> {
        if let [only @ syntax::Expr { kind: ExprKind::Parameter(_), .. }] = list {
            let value = self.expr(value)?;
            let list = self.expecting(only, Some(Type::array(value.ty)))?;
            return match list.ty {
                Type::Array(_) => declared("array_contains", vec![list, value], span),
                _ => operator::in_list(vec![value, list], span),
            };
        }
        if let [syntax::Expr { kind: ExprKind::Star { .. }, .. }] = list {
            return operator::in_list([vec![self.expr(value)?], arguments(self.scope, list)?].concat(), span);
        }
        self.operands([value].into_iter().chain(list), &|args| operator::in_list(args, span))
    }

    fn in_query(&mut self, value: &syntax::Expr, query: &syntax::Query, span: Span) -> Result<Expr> {
        let Query { plan, columns } = self.scope.subquery(query)?;
        let values = match &value.kind {
            ExprKind::Struct(items) if columns.len() > 1 || items.len() > 1 => {
                items.iter().map(|item| self.expr(&item.expr)).collect::<Result<_>>()?
            }
            _ => vec![self.expecting(value, columns.first().map(|column| column.ty))?],
        };
        if values.len() != columns.len() {
            let message = format!("`IN` has {} values on its left, and {} on its right", values.len(), columns.len());
            return Err(Diagnostic::new("DATATYPE_MISMATCH.IN_SUBQUERY_LENGTH_MISMATCH", message, span));
        }
        let (mut args, mut casts, mut compared) = (Vec::new(), Vec::new(), Vec::new());
        for (value, column) in values.into_iter().zip(columns) {
            let (value, candidate) = comparable(value, Expr::column(column, span))?;
            args.push(value);
            compared.push(candidate.as_column().unwrap_or_else(|| {
                let cast = self.ids.column_for(column.name, &candidate);
                casts.push((cast, candidate));
                cast
            }));
        }
        let nullable = args.iter().any(|arg| arg.nullable) || compared.iter().any(|column| column.nullable);
        let query = Query { plan: plan.project(casts), columns: compared };
        Ok(subquery(SubqueryKind::In, query, args, Type::Boolean, span).nullable(nullable))
    }

    fn case(
        &mut self,
        operand: Option<&syntax::Expr>,
        branches: &[(syntax::Expr, syntax::Expr)],
        otherwise: Option<&syntax::Expr>,
        span: Span,
    ) -> Result<Expr> {
        let ids = &self.ids.clone();
        let null = syntax::Expr::new(ExprKind::Literal(syntax::Literal::Null), span);
        let parts = branches.iter().flat_map(|(when, then)| [when, then]).chain([otherwise.unwrap_or(&null)]);
        self.operands(operand.into_iter().chain(parts), &|mut args| {
            if operand.is_none() {
                return operator::case(args, span);
            }
            once(ids, args.remove(0), |value| {
                let is_when = |at: usize| at.is_multiple_of(2) && at < 2 * branches.len();
                let args = args.into_iter().enumerate().map(|(at, arg)| {
                    if is_when(at) { compare(Comparison::Equal, value.clone(), arg) } else { Ok(arg) }
                });
                operator::case(args.collect::<Result<_>>()?, span)
            })
        })
    }

    fn structure(&mut self, items: &[Item], span: Span) -> Result<Expr> {
        let mut fields = Vec::new();
        for Item { expr, aliases, .. } in items {
            if let ExprKind::Star { qualifier, except } = &expr.kind {
                let columns = self.scope.star(qualifier, except, expr.span)?;
                fields.extend(columns.into_iter().map(|(name, value)| (Field::new(name, value.ty), value)));
                continue;
            }
            let numbered = format!("col{}", fields.len() + 1);
            let name = aliases.first().map(|alias| alias.text.as_str()).or_else(|| written_name(expr));
            let value = self.expr(expr)?;
            fields.push((Field::new(name.unwrap_or(&numbered), value.ty), value));
        }
        Ok(structure(fields, span))
    }

    fn call(&mut self, written: &syntax::Call, span: Span) -> Result<Expr> {
        let (ids, name) = (&self.ids.clone(), &written.name.text);
        functions::check_known(name, written.name.span)?;
        if !written.is_plain() {
            return Err(functions::not_an_aggregate(written, span));
        }
        let labels: Vec<_> = written.named.iter().map(|(label, _)| label.clone()).collect();
        let all = || written.args.iter().chain(written.named.iter().map(|(_, value)| value));
        let lambda_positions = functions::lambda_positions(name);
        let is_plain = |arg: &syntax::Expr| !matches!(arg.kind, ExprKind::Lambda { .. } | ExprKind::Star { .. });
        if all().all(is_plain) && lambda_positions.iter().all(|&at| at >= written.args.len()) {
            return self.operands(all(), &|args| functions::invoke(ids, Call { name, args, labels: &labels, span }));
        }
        let (mut args, mut lambdas) = (Vec::new(), Vec::new());
        for arg in all() {
            match &arg.kind {
                ExprKind::Star { qualifier, except } => {
                    args.extend(self.scope.star(qualifier, except, arg.span)?.into_iter().map(|(_, column)| column));
                }
                ExprKind::Lambda { parameters, body } => {
                    let variables = parameters.iter().map(|name| ids.column(&name.text, Type::Void, true));
                    lambdas.push((args.len(), parameters.as_slice(), &**body));
                    args.push(Expr::new(Op::Lambda(variables.collect()), Vec::new(), Type::Void, arg.span));
                }
                _ if lambda_positions.contains(&args.len()) => {
                    lambdas.push((args.len(), &[], arg));
                    args.push(Expr::new(Op::Lambda(Vec::new()), Vec::new(), Type::Void, arg.span));
                }
                _ => args.push(self.expr(arg)?),
            }
        }
        let call = Call { name, args, labels: &labels, span };
        if lambdas.is_empty() {
            return functions::invoke(ids, call);
        }
        functions::invoke_with_lambdas(call, &mut |at, types| match lambdas.iter().find(|lambda| lambda.0 == at) {
            Some((_, names, body)) => self.lambda(names, types, body),
            None => Err(misplaced_lambda(span)),
        })
    }

    /// The lambda has a variable for each of `types`, though its text may name fewer.
    fn lambda(&mut self, names: &[Ident], types: &[Type], body: &syntax::Expr) -> Result<Expr> {
        for (at, name) in names.iter().enumerate() {
            if names[..at].iter().any(|earlier| same_name(&earlier.text, &name.text)) {
                let message = format!("the lambda has two parameters named `{}`", name.text);
                return Err(Diagnostic::new("INVALID_LAMBDA_FUNCTION_CALL.DUPLICATE_ARG_NAMES", message, name.span));
            }
        }
        let name = |at: usize| names.get(at).map_or("position", |name| &name.text);
        let variables: Vec<_> = types.iter().enumerate().map(|(at, &ty)| self.ids.column(name(at), ty, true)).collect();
        let outside = self.variables.len();
        self.variables.extend(variables.iter().take(names.len()));
        let body = self.expr(body);
        self.variables.truncate(outside);
        let body = body?;
        let (ty, span) = (body.ty, body.span);
        Ok(Expr::new(Op::Lambda(variables), vec![body], ty, span))
    }
}

fn like(ids: &Ids, value: Expr, pattern: Expr, escape: Option<char>, ignore_case: bool, span: Span) -> Result<Expr> {
    let escape = Expr::string(escape.unwrap_or('\\'), span);
    call(ids, if ignore_case { "ilike" } else { "like" }, vec![value, pattern, escape], span)
}

fn binary(ids: &Ids, op: BinaryOp, left: Expr, right: Expr, span: Span) -> Result<Expr> {
    let comparison = match op {
        BinaryOp::Equal => Comparison::Equal,
        BinaryOp::NotEqual => Comparison::NotEqual,
        BinaryOp::NullSafeEqual => Comparison::Same,
        BinaryOp::Less => Comparison::Less,
        BinaryOp::LessOrEqual => Comparison::LessOrEqual,
        BinaryOp::Greater => Comparison::Greater,
        BinaryOp::GreaterOrEqual => Comparison::GreaterOrEqual,
        _ => return call(ids, op.symbol(), vec![left, right], span),
    };
    Ok(Expr { span, ..compare(comparison, left, right)? })
}

/// A parameter beside a decimal must not be rounded to that decimal's scale: `price > :least` with 9.995.
fn roomy(ty: Type) -> Type {
    let Type::Decimal(precision, scale) = ty else { return ty };
    let whole = (precision - scale).max(18).min(MAX_PRECISION - scale);
    let scale = scale.max(10).min(MAX_PRECISION - whole);
    Type::Decimal(whole + scale, scale)
}

fn subquery(kind: SubqueryKind, query: Query, args: Vec<Expr>, ty: Type, span: Span) -> Expr {
    Expr::new(Op::Subquery(Box::new(Subquery { kind, query })), args, ty, span)
}

/// The name that a struct's field takes from its value.
fn written_name(expr: &syntax::Expr) -> Option<&str> {
    match &expr.kind {
        ExprKind::Name(name) => name.parts.last().map(|part| part.text.as_str()),
        ExprKind::Field { name, .. } => Some(&name.text),
        ExprKind::Subscript { index, .. } => index.as_string(),
        ExprKind::Path { steps, .. } => steps.iter().rev().find_map(|step| match step {
            syntax::PathStep::Key(key) => Some(key.as_str()),
            syntax::PathStep::Index(_) => None,
        }),
        _ => None,
    }
}
