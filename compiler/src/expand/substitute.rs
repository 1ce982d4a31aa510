//! Puts arguments in the place of parameters, without changing what any name means.
//!
//! A lambda parameter that would capture a name in an argument is renamed. The columns of a `FROM` in the body are not
//! known yet, so a parameter that they could be confused with is not replaced. It is *bound* instead: made the column
//! of a one-row table around the body.

use std::collections::HashSet;

use super::{ordinals, size};
use crate::syntax::{
    Body, Expr, ExprKind, Ident, Item, Join, JoinCondition, JoinKind, Literal, Name, Part, Query, Relation,
    RelationKind, Rewriter, Routine, Step, Tree,
};

/// The functions whose value differs from one call to the next.
const VOLATILE: [&str; 8] =
    ["rand", "random", "randn", "randstr", "uniform", "uuid", "shuffle", "monotonically_increasing_id"];

/// `body`, with `values` for the parameters. `None` if that takes more than `room` expressions.
pub fn scalar(routine: &Routine, body: &Expr, values: &[Expr], room: usize) -> Option<Expr> {
    let mut substitution = Substitution::new(routine, body, values, room);
    let evaluated_once = substitution.name_volatile_values();
    let mut body = body.clone();
    body.walk_mut(&mut substitution).ok()?;
    let span = body.span;
    if let Some(bound) = substitution.bound_table() {
        body = Expr::new(ExprKind::Subquery(Box::new(Query::select(vec![body.into()], Some(bound), span))), span);
    }
    Some(evaluated_once.into_iter().fold(body, |body, (name, value)| with_value(name, value, body)))
}

/// As [`scalar`], for a body that is a table.
pub fn table(routine: &Routine, body: &Query, values: &[Expr], room: usize) -> Option<Query> {
    let mut substitution = Substitution::new(routine, body, values, room);
    let mut body = body.clone();
    body.walk_mut(&mut substitution).ok()?;
    let Some(bound) = substitution.bound_table() else { return Some(body) };
    let (span, rows) = (body.span, substitution.unused_name("rows", &routine.name));
    let right = Relation::subquery(body, true).with_alias(rows.clone(), Vec::new());
    let join = Step::Join(Join { kind: JoinKind::Inner, right, condition: JoinCondition::None });
    let star = Expr::new(ExprKind::Star { qualifier: vec![rows], except: Vec::new() }, span);
    Some(Query::select(vec![star.into()], Some(bound.then(join, span)), span))
}

/// `transform(array(value), name -> body)[0]`
fn with_value(name: Ident, value: Expr, body: Expr) -> Expr {
    let span = body.span;
    let lambda = Expr::new(ExprKind::Lambda { parameters: vec![name], body: Box::new(body) }, span);
    let base = Expr::call("transform", vec![Expr::call("array", vec![value], span), lambda], span);
    let index = Expr::new(ExprKind::Literal(Literal::Number("0".into())), span);
    Expr::new(ExprKind::Subscript { base: Box::new(base), index: Box::new(index) }, span)
}

/// The first part of each name in `tree`, and the parameters of its lambdas, in lower case.
fn names(tree: &(impl Tree + ?Sized)) -> HashSet<String> {
    let mut names = HashSet::new();
    tree.visit(|expr: &Expr| {
        let idents = match &expr.kind {
            ExprKind::Name(Name { parts }) | ExprKind::Star { qualifier: parts, .. } => parts.get(..1).unwrap_or(&[]),
            ExprKind::Lambda { parameters, .. } => parameters,
            _ => &[],
        };
        names.extend(idents.iter().map(|ident| ident.text.to_lowercase()));
    });
    names
}

struct Argument {
    value: Expr,
    size: usize,
    has_names: bool,
    is_bound: bool,
}

impl Argument {
    fn new(value: Expr) -> Argument {
        Argument { size: size(&value), has_names: !names(&value).is_empty(), is_bound: false, value }
    }
}

struct Substitution<'r> {
    routine: &'r Routine,
    arguments: Vec<Argument>,
    names_in_arguments: HashSet<String>,
    /// The names that a new one must differ from.
    taken: HashSet<String>,
    /// What the table of bound parameters is called.
    table: Ident,
    /// The lambda parameters in scope, as written and as they are now called.
    lambdas: Vec<(Ident, Ident)>,
    /// Whether a name here could be a column of one of the body's tables.
    sees_columns: bool,
    /// The same, for the tables of the queries around this one only.
    sees_outer_columns: bool,
    room: usize,
}

/// The expansion has outgrown its room.
struct Full;

impl<'r> Substitution<'r> {
    fn new(routine: &'r Routine, body: &impl Tree, values: &[Expr], room: usize) -> Substitution<'r> {
        let names_in_arguments = names(values);
        let mut substitution = Substitution {
            routine,
            arguments: values.iter().cloned().map(Argument::new).collect(),
            taken: &names(body) | &names_in_arguments,
            names_in_arguments,
            table: routine.name.clone(),
            lambdas: Vec::new(),
            sees_columns: false,
            sees_outer_columns: false,
            room,
        };
        substitution.table = substitution.unused_name("arguments", &routine.name);
        substitution
    }

    fn unused_name(&mut self, wanted: &str, place: &Ident) -> Ident {
        let mut name = wanted.to_owned();
        while !self.taken.insert(name.to_lowercase()) {
            name.push('_');
        }
        Ident::new(name, place.span)
    }

    /// A function, unlike a macro, evaluates each argument once. This swaps those for which that shows with new names.
    fn name_volatile_values(&mut self) -> Vec<(Ident, Expr)> {
        let is_volatile =
            |expr: &Expr| matches!(&expr.kind, ExprKind::Call(call) if VOLATILE.iter().any(|name| call.name.is(name)));
        let mut named = Vec::new();
        for (index, parameter) in self.routine.parameters.iter().enumerate() {
            if !self.routine.is_macro && self.arguments[index].value.exists(is_volatile) {
                let name = self.unused_name(&parameter.name.text, &parameter.name);
                let argument = std::mem::replace(&mut self.arguments[index], Argument::new(Expr::name(name.clone())));
                named.push((name, argument.value));
            }
        }
        named
    }

    /// `(SELECT value AS parameter, ..) AS table`, if any parameter is bound.
    fn bound_table(&self) -> Option<Relation> {
        let bound = self.routine.parameters.iter().zip(&self.arguments).filter(|(_, argument)| argument.is_bound);
        let items: Vec<_> = bound
            .map(|(parameter, argument)| Item {
                aliases: vec![parameter.name.clone()],
                ..argument.value.clone().into()
            })
            .collect();
        let row = (!items.is_empty()).then(|| Query::select(items, None, self.table.span))?;
        Some(Relation::subquery(row, false).with_alias(self.table.clone(), Vec::new()))
    }

    /// The parameter that `parts` starts with, as `a` or as `routine.a`, and how many parts name it.
    fn parameter(&self, parts: &[Ident]) -> Option<(usize, usize)> {
        let find = |name: &Ident| self.routine.parameters.iter().position(|parameter| parameter.name.is(&name.text));
        match parts {
            [first, ..] if self.lambda_parameter(first).is_some() => None,
            [first, ..] if find(first).is_some() => Some((find(first)?, 1)),
            [routine, second, ..] if routine.is(&self.routine.name.text) => Some((find(second)?, 2)),
            _ => None,
        }
    }

    fn lambda_parameter(&self, name: &Ident) -> Option<&Ident> {
        self.lambdas.iter().rev().find(|(written, _)| written.is(&name.text)).map(|(_, renamed)| renamed)
    }

    /// What takes the place of the name `parts`, if anything.
    fn replacement(&mut self, parts: &[Ident]) -> Result<Option<Expr>, Full> {
        let with_fields = |value: Expr, from: usize| Some(parts[from..].iter().cloned().fold(value, Expr::field));
        if let Some(renamed) = parts.first().and_then(|first| self.lambda_parameter(first)) {
            return Ok(with_fields(Expr::name(Ident { span: parts[0].span, ..renamed.clone() }), 1));
        }
        let Some((index, length)) = self.parameter(parts) else { return Ok(None) };
        let argument = &mut self.arguments[index];
        // In a function, unlike a macro, a column comes before a parameter of the same name.
        if self.sees_columns && !self.routine.is_macro && length == 1 {
            argument.is_bound = true;
            return Ok(None);
        }
        if self.sees_columns && argument.has_names {
            argument.is_bound = true;
            return Ok(with_fields(Expr::name(self.table.clone()), length - 1));
        }
        self.room = self.room.checked_sub(argument.size).ok_or(Full)?;
        Ok(with_fields(argument.value.clone(), length))
    }

    /// Keeps the name that a parameter gives to a column or a field.
    fn keep_names(&self, items: &mut [Item]) {
        for item in items.iter_mut().filter(|item| item.aliases.is_empty()) {
            if let ExprKind::Name(name) = &item.expr.kind
                && self.parameter(&name.parts).is_some()
            {
                item.aliases.extend(name.parts.last().cloned());
            }
        }
    }

    fn lambda(&mut self, parameters: &mut [Ident], body: &mut Expr) -> Result<(), Full> {
        let outer = self.lambdas.len();
        for parameter in parameters {
            let written = parameter.clone();
            if self.names_in_arguments.contains(&written.text.to_lowercase()) {
                *parameter = self.unused_name(&written.text, &written);
            }
            self.lambdas.push((written, parameter.clone()));
        }
        body.walk_mut(self)?;
        self.lambdas.truncate(outer);
        Ok(())
    }

    fn query_clauses(&mut self, query: &mut Query) -> Result<(), Full> {
        let outer = std::mem::replace(&mut self.sees_outer_columns, self.sees_columns);
        let has_columns = match &mut query.body {
            Body::Select(select) => {
                self.keep_names(&mut select.items);
                select.from.is_some()
            }
            Body::Pipe { .. } => true,
            Body::Values(_) | Body::Set { .. } | Body::Nested(_) => false,
        };
        query.with.walk_mut(self)?;
        self.seeing_columns(self.sees_columns || has_columns, |this| query.body.walk_mut(this))?;
        let clauses = &mut query.clauses;
        self.seeing_columns(true, |this| {
            clauses.order_by.walk_mut(this)?;
            clauses.distribute_by.walk_mut(this)?;
            clauses.sort_by.walk_mut(this)
        })?;
        self.seeing_columns(false, |this| clauses.limit.walk_mut(this).and_then(|()| clauses.offset.walk_mut(this)))?;
        self.sees_outer_columns = outer;
        Ok(())
    }

    fn seeing_columns(&mut self, sees: bool, walk: impl FnOnce(&mut Self) -> Result<(), Full>) -> Result<(), Full> {
        let before = std::mem::replace(&mut self.sees_columns, sees);
        walk(self)?;
        self.sees_columns = before;
        Ok(())
    }
}

impl Rewriter for Substitution<'_> {
    type Error = Full;

    fn expr(&mut self, expr: &mut Expr) -> Result<(), Full> {
        match &mut expr.kind {
            ExprKind::Name(name) => {
                if let Some(replacement) = self.replacement(&name.parts)? {
                    *expr = replacement;
                }
                return Ok(());
            }
            ExprKind::Star { qualifier, .. } => {
                if let Some(Expr { kind: ExprKind::Name(name), .. }) = self.replacement(qualifier)? {
                    *qualifier = name.parts;
                }
            }
            ExprKind::Lambda { parameters, body } => return self.lambda(parameters, body),
            ExprKind::Struct(fields) if !self.routine.is_macro => self.keep_names(fields),
            _ => {}
        }
        expr.walk_children_mut(self)
    }

    fn relation(&mut self, relation: &mut Relation) -> Result<(), Full> {
        let sees_neighbours = relation.kind.is_lateral() || matches!(relation.kind, RelationKind::Step { .. });
        self.seeing_columns(sees_neighbours || self.sees_outer_columns, |this| relation.walk_children_mut(this))
    }

    fn query(&mut self, query: &mut Query) -> Result<(), Full> {
        ordinals::keeping_values(query, |query| self.query_clauses(query))
    }
}
