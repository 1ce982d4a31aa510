//! `DECLARE VARIABLE` and `SET VAR`. A variable is its value's expression, written out wherever it is read.

use std::{collections::HashMap, mem, rc::Rc};

use sparkql_runtime::Type;

use super::{
    Resolver, Session,
    block::{Env, with_fields},
    files::{overlap, paths_read_in},
    folded,
    namespace::dotted,
    with_suggestion,
};
use crate::{
    Diagnostic, Result,
    plan::{Expr, Op, Query, Subquery, SubqueryKind},
    syntax::{self, ExprKind, Ident, Name, with_stack},
    typing,
};

#[derive(Clone)]
pub struct Variable<'a> {
    ty: Type,
    value: Value<'a>,
    default: Value<'a>,
}

#[derive(Clone)]
enum Value<'a> {
    Constant(Expr),
    /// Resolved at each use, as it would have been when it was set.
    Written {
        source: Written<'a>,
        then: Rc<Session<'a>>,
        paths: Vec<Expr>,
    },
    /// Its query reads files that have been written since.
    Outdated,
}

#[derive(Clone, Copy)]
enum Written<'a> {
    Expr(&'a syntax::Expr),
    /// This column of the query's one row.
    Column(&'a syntax::Query, usize),
}

impl Variable<'_> {
    /// Tells that the files at `path` change.
    pub fn outdate(&mut self, path: &Expr) {
        if matches!(&self.value, Value::Written { paths, .. } if paths.iter().any(|read| overlap(read, path))) {
            self.value = Value::Outdated;
        }
    }
}

/// `name` without `session.` or `system.session.`.
fn unqualified(name: &[Ident]) -> &[Ident] {
    match name {
        [system, session, rest @ ..] if system.is("system") && session.is("session") && !rest.is_empty() => rest,
        [session, rest @ ..] if session.is("session") && !rest.is_empty() => rest,
        _ => name,
    }
}

impl<'a> Resolver<'a> {
    /// The value of `name`, with any fields after it, if it is a variable.
    pub(super) fn variable(&mut self, name: &Name) -> Result<Option<Expr>> {
        let (parts, span) = (unqualified(&name.parts), name.span());
        let Some(Variable { ty, value, .. }) = self.session.variables.get(&folded(&parts[0].text)).cloned() else {
            return Ok(None);
        };
        let value = match value {
            Value::Constant(value) => value,
            Value::Written { source, then, .. } => {
                self.check_size(span)?;
                let now = mem::replace(&mut self.session, Session::clone(&then));
                let value = with_stack(|| self.written(source, ty));
                self.session = now;
                typing::cast(value?, ty)?
            }
            Value::Outdated => {
                return Err(Diagnostic::unsupported(
                    "reading a variable after a write to the files that it was set from",
                    span,
                )
                .with_help("set it again after the write"));
            }
        };
        with_fields(Expr { span, ..value }, &parts[1..], span).map(Some)
    }

    fn written(&mut self, source: Written, expected: Type) -> Result<Expr> {
        match source {
            Written::Expr(value) => self.lone(value, expected, "a variable's value"),
            Written::Column(written, position) => {
                let Query { plan, columns } = self.query(written, Env::default())?.into();
                let subquery =
                    Subquery { kind: SubqueryKind::Scalar, query: Query { plan, columns: vec![columns[position]] } };
                let op = Op::Subquery(Box::new(subquery));
                Ok(Expr::new(op, Vec::new(), columns[position].ty, written.span).nullable(true))
            }
        }
    }

    /// The value's type, which is `ty` if that is given, and the value.
    fn value(&mut self, source: Written<'a>, ty: Option<Type>) -> Result<(Type, Value<'a>)> {
        let value = self.written(source, ty.unwrap_or(Type::String))?;
        let ty = ty.unwrap_or(value.ty);
        if value.is_volatile() {
            return Err(Diagnostic::unsupported("a variable with a random value", value.span));
        }
        let value = typing::cast(value, ty)?;
        if !value.has_subquery()
            && let Some(constant) = typing::small_constant(&value)?
        {
            return Ok((ty, Value::Constant(Expr::literal(constant, ty, value.span))));
        }
        let paths = paths_read_in(&value);
        Ok((ty, Value::Written { source, then: Rc::new(self.session.clone()), paths }))
    }

    pub(super) fn declare(
        &mut self,
        name: &Ident,
        replace: bool,
        ty: Option<Type>,
        value: Option<&'a syntax::Expr>,
    ) -> Result<()> {
        let key = folded(&name.text);
        if !replace && self.session.variables.contains_key(&key) {
            let message = format!("the variable `{}` exists already", name.text);
            return Err(
                Diagnostic::new("VARIABLE_ALREADY_EXISTS", message, name.span).with_help("use DECLARE OR REPLACE")
            );
        }
        let (ty, value) = match (ty, value) {
            (ty, Some(value)) => self.value(Written::Expr(value), ty)?,
            (Some(ty), None) => (ty, Value::Constant(Expr::null(ty, name.span))),
            (None, None) => {
                let message = "a variable needs a type or a value";
                return Err(Diagnostic::new(
                    "INVALID_SQL_SYNTAX.VARIABLE_TYPE_OR_DEFAULT_REQUIRED",
                    message,
                    name.span,
                ));
            }
        };
        self.session.variables.insert(key, Variable { ty, default: value.clone(), value });
        self.pivot_values.clear();
        Ok(())
    }

    pub(super) fn set_variables(&mut self, changes: &'a [(Name, syntax::Expr)]) -> Result<()> {
        let is_default = |value: &syntax::Expr| matches!(&value.kind, ExprKind::Name(name) if name.single().is_some_and(|name| name.is("default") && !name.quoted));
        self.assign(changes.iter().map(|(name, value)| (name, (!is_default(value)).then_some(Written::Expr(value)))))
    }

    pub(super) fn set_variables_from(&mut self, names: &[Name], query: &'a syntax::Query) -> Result<()> {
        let width = self.query(query, Env::default())?.columns().len();
        if width != names.len() {
            let message = format!("the number of variables is {}, but the number of columns is {width}", names.len());
            return Err(Diagnostic::new("ASSIGNMENT_ARITY_MISMATCH", message, query.span));
        }
        self.assign(names.iter().enumerate().map(|(position, name)| (name, Some(Written::Column(query, position)))))
    }

    /// Each value sees the variables as they were before the statement. No value means the default.
    fn assign<'n>(&mut self, changes: impl Iterator<Item = (&'n Name, Option<Written<'a>>)>) -> Result<()> {
        let mut changed = HashMap::new();
        for (name, source) in changes {
            let key = self.variable_key(name, "UNRESOLVED_VARIABLE")?;
            let variable = self.session.variables[&key].clone();
            let value = match source {
                Some(source) => self.value(source, Some(variable.ty))?.1,
                None => variable.default.clone(),
            };
            if changed.insert(key, Variable { value, ..variable }).is_some() {
                return Err(Diagnostic::new(
                    "DUPLICATE_ASSIGNMENTS",
                    "this statement sets the variable twice",
                    name.span(),
                ));
            }
        }
        self.session.variables.extend(changed);
        self.pivot_values.clear();
        Ok(())
    }

    pub(super) fn drop_variable(&mut self, name: &Name, if_exists: bool) -> Result<()> {
        match self.variable_key(name, "VARIABLE_NOT_FOUND") {
            Ok(key) => drop(self.session.variables.remove(&key)),
            Err(missing) if !if_exists => return Err(missing),
            Err(_) => {}
        }
        Ok(())
    }

    /// The key of a variable that exists. `missing` is the condition if it does not.
    fn variable_key(&self, name: &Name, missing: &'static str) -> Result<String> {
        let key = folded(&dotted(unqualified(&name.parts)));
        if self.session.variables.contains_key(&key) {
            return Ok(key);
        }
        let mut known: Vec<_> = self.session.variables.keys().map(String::as_str).collect();
        known.sort_unstable();
        let mistake = Diagnostic::new(missing, format!("there is no variable named `{key}`"), name.span());
        Err(with_suggestion(mistake, &key, &known))
    }
}
