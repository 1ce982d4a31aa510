//! One block of a query: the place where expressions stand, and what they have asked for so far.

use std::{collections::HashMap, mem, ptr};

use sparkql_runtime::Type;

use super::{
    Resolver,
    aggregate::{self, Aggregated},
    cte::Ctes,
    derived::Derived,
    folded, generator,
    group::GroupingCall,
    namespace::{Attribute, Found, Namespace, Reach, unresolved},
    time_window::{TimeWindow, is_time_window},
    window,
};
use crate::{
    Diagnostic, Result, Span,
    plan::{Column, Expr, Ids, Op, Parameter, Query, SortKey},
    syntax::{self, ExprKind, Ident, Name},
    typing::{self, Scope},
};

/// What is around a query.
#[derive(Clone, Copy, Default)]
pub struct Env<'e> {
    pub ctes: Ctes<'e>,
    pub outer: Option<&'e Outer<'e>>,
}

/// The columns of an enclosing query.
pub struct Outer<'e> {
    pub layers: &'e [Namespace],
    pub outer: Option<&'e Outer<'e>>,
}

/// The part of the query that is being resolved. It decides what names mean, and which calls may be made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clause {
    Select,
    Where,
    GroupBy,
    Having,
    Qualify,
    OrderBy,
    Values,
    /// `|> EXTEND` or `|> SET`
    Extend,
    /// Any other place, as a message names it.
    Other(&'static str),
}

impl Clause {
    pub fn name(self) -> &'static str {
        match self {
            Clause::Select => "the select list",
            Clause::Where => "WHERE",
            Clause::GroupBy => "GROUP BY",
            Clause::Having => "HAVING",
            Clause::Qualify => "QUALIFY",
            Clause::OrderBy => "ORDER BY",
            Clause::Values => "VALUES",
            Clause::Extend => "EXTEND or SET",
            Clause::Other(name) => name,
        }
    }
}

/// The innermost thing around the expression that changes what it may do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Within {
    Nothing,
    Aggregate,
    Window,
    /// Part of `HAVING` that repeats an item or a key.
    Repetition,
}

/// Where a name was found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Local,
    LateralAlias,
    Outer,
}

/// Expressions are typed over `input`. Each aggregate, window function and alias in them becomes a column, and the
/// operators that make those columns are put together once all the clauses are known.
pub struct Block<'b, 'a> {
    pub resolver: &'b mut Resolver<'a>,
    pub env: Env<'b>,
    pub clause: Clause,
    pub within: Within,
    pub input: Namespace,
    /// The columns of `input` that keep their meaning against an alias in `HAVING` and `QUALIFY`.
    pub kept: Namespace,
    pub outputs: Namespace,
    /// The aliases so far in the select list.
    pub aliases: HashMap<String, Vec<(Column, Origin)>>,
    /// The items and keys as they are written. Where `HAVING` repeats one it means the same, whatever the aliases hide.
    pub written: Vec<&'b syntax::Expr>,
    pub named_windows: &'b [(Ident, syntax::Window)],
    pub is_grouped: bool,
    pub aggregates: Vec<Aggregated>,
    pub groupings: Vec<GroupingCall>,
    pub time_window: Option<TimeWindow>,
    pub derived: Derived,
    /// The outer columns that each subquery reads, which are part of its automatic name.
    pub correlations: HashMap<*const syntax::Query, Vec<&'static str>>,
    /// The type of each node so far, on which an automatic name can depend too.
    pub types: HashMap<*const syntax::Expr, Type>,
}

impl<'a> Resolver<'a> {
    pub(super) fn block<'b>(&'b mut self, env: Env<'b>, input: &Namespace, clause: Clause) -> Block<'b, 'a> {
        Block {
            resolver: self,
            env,
            clause,
            within: Within::Nothing,
            input: input.clone(),
            kept: input.clone(),
            outputs: Namespace::default(),
            aliases: HashMap::new(),
            written: Vec::new(),
            named_windows: &[],
            is_grouped: false,
            aggregates: Vec::new(),
            groupings: Vec::new(),
            time_window: None,
            derived: Derived::default(),
            correlations: HashMap::new(),
            types: HashMap::new(),
        }
    }

    /// An expression that stands outside any query. A bare parameter in it has the type `expected`.
    pub(super) fn lone(&mut self, expr: &syntax::Expr, expected: Type, place: &'static str) -> Result<Expr> {
        let mut block = self.block(Env::default(), &Namespace::default(), Clause::Other(place));
        typing::expr_expecting(&mut block, expr, expected)
    }
}

/// Whether the value is known before any row is read.
pub fn is_fixed(expr: &Expr) -> bool {
    expr.columns().is_empty() && !expr.is_volatile() && !expr.has_subquery()
}

impl Block<'_, '_> {
    /// The namespaces in which a name is looked for, in order.
    fn layers(&self) -> Vec<&Namespace> {
        match self.clause {
            _ if self.within == Within::Aggregate => vec![&self.input],
            _ if self.within == Within::Repetition => vec![&self.input, &self.outputs],
            Clause::GroupBy => vec![&self.input, &self.outputs],
            Clause::Having | Clause::Qualify => vec![&self.kept, &self.outputs, &self.input],
            Clause::OrderBy => vec![&self.outputs, &self.input],
            _ => vec![&self.input],
        }
    }

    pub fn outer_layers(&self) -> impl Iterator<Item = &Namespace> {
        std::iter::successors(self.env.outer, |scope| scope.outer).flat_map(|scope| scope.layers)
    }

    pub fn find(&self, name: &[Ident]) -> Result<Option<(Found, Origin)>> {
        // A later layer may know a name that `ORDER BY` finds ambiguous, or whose fields the first column found lacks.
        let mut passed_over = None;
        for layer in self.layers() {
            match layer.find(name) {
                Ok(None) => {}
                Ok(Some(found)) => match found.value(name) {
                    Ok(_) => return Ok(Some((found, Origin::Local))),
                    Err(mistake) => passed_over = passed_over.or(Some(mistake)),
                },
                Err(Diagnostic { error, span }) if self.clause == Clause::OrderBy => {
                    passed_over = Some(Diagnostic::new("UNRESOLVED_COLUMN.WITH_SUGGESTION", error.message(), span));
                }
                Err(mistake) => return Err(mistake),
            }
        }
        if let Some(mistake) = passed_over {
            return Err(mistake);
        }
        if let Some(found) = self.find_alias(&name[0])? {
            return Ok(Some(found));
        }
        for layer in self.outer_layers() {
            if let Some(found) = layer.find(name)? {
                return Ok(Some((found, Origin::Outer)));
            }
        }
        Ok(None)
    }

    fn find_alias(&self, name: &Ident) -> Result<Option<(Found, Origin)>> {
        let Some(matches) = self.aliases.get(&folded(&name.text)) else { return Ok(None) };
        let &[(column, origin)] = matches.as_slice() else {
            let message = format!("{} items before this one are named `{}`", matches.len(), name.text);
            return Err(Diagnostic::new("AMBIGUOUS_LATERAL_COLUMN_ALIAS", message, name.span));
        };
        let (condition, place) = match self.within {
            Within::Aggregate => ("UNSUPPORTED_FEATURE.LATERAL_COLUMN_ALIAS_IN_AGGREGATE_FUNC", "an aggregate"),
            Within::Window if origin == Origin::LateralAlias => {
                ("UNSUPPORTED_FEATURE.LATERAL_COLUMN_ALIAS_IN_WINDOW", "a window function")
            }
            _ => return Ok(Some((Found { attribute: Attribute::from(column).named(&name.text), parts: 1 }, origin))),
        };
        let message = format!("{place} cannot read `{}`, an alias in the same select list", name.text);
        Err(Diagnostic::new(condition, message, name.span).with_help("write out its expression, or use a subquery"))
    }

    /// Runs `resolve` for the arguments of a call.
    pub fn inside<T>(&mut self, call: Within, resolve: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let before = mem::replace(&mut self.within, call);
        let resolved = resolve(self);
        self.within = before;
        resolved
    }

    pub fn condition(&mut self, clause: Clause, condition: &syntax::Expr) -> Result<Expr> {
        self.clause = clause;
        typing::condition(self, condition, "DATATYPE_MISMATCH.FILTER_NOT_BOOLEAN")
    }

    pub fn sort_key(&mut self, key: &syntax::SortKey) -> Result<SortKey> {
        sort_key(typing::expr(self, &key.expr)?, key)
    }

    /// Any scalar function or operator.
    pub fn call(&self, name: &str, args: Vec<Expr>, span: Span) -> Result<Expr> {
        typing::call(self.ids(), name, args, span)
    }

    fn file_name(&self, span: Span) -> Result<Expr> {
        let mut sources = self.input.all().filter(|attribute| attribute.reach == Reach::FileName);
        let none = Expr::string("", span);
        match (sources.next(), sources.next()) {
            (None, _) => Ok(none),
            (Some(only), None) if only.column.nullable => {
                self.call("coalesce", vec![Expr::column(only.column, span), none], span)
            }
            (Some(only), None) => Ok(Expr::column(only.column, span)),
            _ => {
                let message = "input_file_name() is read above a join of several sources";
                Err(Diagnostic::new("MULTI_SOURCES_UNSUPPORTED_FOR_EXPRESSION", message, span)
                    .with_help("select it in a subquery before the join, or use t._metadata.file_path"))
            }
        }
    }
}

/// `expr` in the direction of `key`.
pub fn sort_key(expr: Expr, key: &syntax::SortKey) -> Result<SortKey> {
    if !typing::is_orderable(expr.ty) {
        let message = format!("values of type {} have no order", expr.ty.sql());
        return Err(Diagnostic::new("DATATYPE_MISMATCH.INVALID_ORDERING_TYPE", message, key.expr.span));
    }
    Ok(SortKey { expr, descending: key.descending, nulls_first: key.nulls_first })
}

/// `base.a.b`, where `span` is that of the name before the fields.
pub fn with_fields(base: Expr, fields: &[Ident], span: Span) -> Result<Expr> {
    fields.iter().try_fold(base, |base, field| typing::field(base, &field.text, span.to(field.span)))
}

impl Found {
    /// The value of the whole `name`.
    pub fn value(self, name: &[Ident]) -> Result<Expr> {
        let span = name[0].span.to(name[self.parts - 1].span);
        with_fields(Expr::column(self.attribute.column, span), &name[self.parts..], span)
    }
}

impl Scope for Block<'_, '_> {
    fn ids(&self) -> &Ids {
        &self.resolver.ids
    }

    fn zone(&self) -> &str {
        &self.resolver.session.settings.zone
    }

    fn intercept(&mut self, expr: &syntax::Expr) -> Result<Option<Expr>> {
        if (self.clause, self.within) == (Clause::Having, Within::Nothing)
            && !matches!(expr.kind, ExprKind::Name(_) | ExprKind::Parameter(_))
            && self.written.contains(&expr)
        {
            return self.inside(Within::Repetition, |block| typing::expr(block, expr)).map(Some);
        }
        let ExprKind::Call(call) = &expr.kind else { return Ok(None) };
        let (name, span) = (folded(&call.name.text), expr.span);
        if let Some(over) = &call.over {
            return self.window_call(&name, call, over, span).map(Some);
        }
        Ok(Some(match name.as_str() {
            "grouping" | "grouping_id" => self.grouping_call(name == "grouping_id", &call.args, span)?,
            _ if is_time_window(&name) => self.time_window(call, span)?,
            "window_time" => self.window_time(call, span)?,
            "input_file_name" if call.args.is_empty() => self.file_name(span)?,
            _ if aggregate::is_aggregate(&name) => self.aggregate(&name, call, span)?,
            _ if window::is_window_function(&name) => {
                let message = format!("{name}() needs an OVER clause");
                return Err(Diagnostic::new("WINDOW_FUNCTION_WITHOUT_OVER_CLAUSE", message, span));
            }
            _ if generator::is_generator(&name) => return Err(generator::misplaced(&name, self.clause, span)),
            _ => return Ok(None),
        }))
    }

    fn note_type(&mut self, expr: &syntax::Expr, ty: Type) {
        self.types.insert(ptr::from_ref(expr), ty);
    }

    fn column(&mut self, name: &Name) -> Result<Expr> {
        if let Some((found, _)) = self.find(&name.parts)? {
            return found.value(&name.parts);
        }
        if name.single().is_some_and(|name| name.is("grouping__id")) {
            return self.grouping_call(true, &[], name.span());
        }
        self.resolver.variable(name)?.ok_or_else(|| {
            let visible: Vec<_> = self.layers().into_iter().chain(self.outer_layers()).collect();
            unresolved(&name.parts, &visible)
        })
    }

    /// The first use gives a parameter its type.
    fn parameter(&mut self, name: &Ident, expected: Option<Type>) -> Result<Expr> {
        let parameters = &mut self.resolver.parameters;
        let position = parameters.iter().position(|known| known.name == name.text).unwrap_or_else(|| {
            let ty = expected.filter(|&ty| ty != Type::Void).unwrap_or(Type::String);
            parameters.push(Parameter { name: name.text.clone(), ty, span: name.span });
            parameters.len() - 1
        });
        Ok(Expr::new(Op::Parameter(position), Vec::new(), parameters[position].ty, name.span).nullable(true))
    }

    fn subquery(&mut self, query: &syntax::Query) -> Result<Query> {
        let layers: Vec<_> = self.layers().into_iter().cloned().collect();
        let outer = Outer { layers: &layers, outer: self.env.outer };
        let before = self.resolver.outer_aggregates.len();
        let table = self.resolver.query(query, Env { outer: Some(&outer), ..self.env })?;
        for aggregate in self.resolver.outer_aggregates.split_off(before) {
            self.adopt(aggregate)?;
        }
        if self.clause == Clause::Select {
            let names = table.plan.outer_columns().into_values().map(|column| column.name).collect();
            self.correlations.insert(ptr::from_ref(query), names);
        }
        Ok(table.into())
    }

    fn star(&mut self, qualifier: &[Ident], except: &[Name], span: Span) -> Result<Vec<(&'static str, Expr)>> {
        Ok(self.expand_star(qualifier, except, span)?.into_iter().map(|item| (item.name, item.value)).collect())
    }
}
