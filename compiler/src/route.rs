//! Decides what becomes of each statement, before any of them runs.
//!
//! Routing sees only the syntax tree. It never knows what a file holds, or what a name refers to beyond the statement
//! that made it.

use std::mem;

use crate::{
    Diagnostic, Result, Span,
    syntax::{
        AsOf, Call, ColumnDefinition, Describe, Description, Expr, ExprKind, Ident, IfExists, Name, Object, Part,
        Property, Query, Relation, RelationKind, Rewriter, Script, Statement, StatementKind, Storage, Target, Tree,
        Verb,
    },
};

/// Refuses the statements that may not or cannot run, drops those that change nothing, gives each format its one name,
/// and turns what only Delta has into reads of its formats.
pub fn route(mut script: Script) -> Result<Script> {
    let mut router = Router::default();
    for statement in &mut script.statements {
        statement.walk_mut(&mut router)?;
        router.check(statement)?;
    }
    script.statements.retain(|statement| !matches!(statement.kind, StatementKind::Command { .. }));
    Ok(script)
}

#[derive(Default)]
struct Router {
    /// Those that earlier statements have made.
    views: Vec<Name>,
    /// The views and tables so far, with the options of those that are `USING delta`.
    made: Vec<(Name, Option<Vec<Property>>)>,
}

impl Router {
    fn check(&mut self, statement: &mut Statement) -> Result<()> {
        let span = statement.span;
        match &mut statement.kind {
            StatementKind::Command { verb: Verb::Destructive(verb), .. } => return Err(forbidden(verb, span)),
            StatementKind::Command { verb: Verb::Other(verb), .. } => return Err(unbuilt(verb, span)),
            StatementKind::Drop { object: Object::View, name, if_exists } => {
                let is_known = |view: &Ident| self.views.iter().any(|made| is_named(made, view));
                if !temporary(name).is_some_and(|view| *if_exists || is_known(view)) {
                    let note = format!("{name} is not a temporary view of this script");
                    return Err(forbidden("DROP", span).with_note(note));
                }
                self.made.push((name.clone(), None));
            }
            StatementKind::CreateView { target, .. } => {
                self.views.push(target.name.clone());
                self.define(target, None);
            }
            StatementKind::CreateSource { target, storage, columns } => {
                self.views.push(target.name.clone());
                route_format(&mut storage.format);
                self.define(target, options_of(storage, columns, &[]));
            }
            StatementKind::CreateTable(table) => {
                route_format(&mut table.storage.format);
                refuse_write(table.query.is_some() && table.storage.format.is("delta"), span)?;
                self.define(&table.target, options_of(&table.storage, &table.columns, &table.partitioned_by));
            }
            StatementKind::InsertDirectory { storage, .. } => {
                route_format(&mut storage.format);
                refuse_write(storage.format.is("delta"), span)?;
            }
            StatementKind::Insert(insert) => {
                route_path(&mut insert.table);
                refuse_write(self.delta_options(&insert.table).is_some(), span)?;
            }
            StatementKind::Describe(describe) => {
                statement.kind = StatementKind::Query(self.query_for(describe, span)?.into())
            }
            _ => {}
        }
        Ok(())
    }

    fn define(&mut self, target: &Target, options: Option<Vec<Property>>) {
        let at = if target.if_exists == IfExists::Keep { 0 } else { self.made.len() };
        self.made.insert(at, (target.name.clone(), options));
    }

    /// The options of the Delta table that `name` stands for, if it does.
    fn delta_options(&self, name: &Name) -> Option<Vec<Property>> {
        match name.parts.as_slice() {
            [format, path] if format.is("delta") => Some(vec![option("path", Expr::string(&path.text, path.span))]),
            parts => {
                self.made.iter().rfind(|(made, _)| parts.last().is_some_and(|last| is_named(made, last)))?.1.clone()
            }
        }
    }

    fn query_for(&self, Describe { what, table, limit }: &Describe, span: Span) -> Result<Query> {
        let options = match &table.kind {
            ExprKind::Name(name) => self.delta_options(name).ok_or_else(|| {
                let message = format!("DESCRIBE {what} is only for Delta tables, and {name} is none");
                Diagnostic::new("DELTA_ONLY_OPERATION", message, table.span).with_help("name one as delta.`path`")
            })?,
            _ => vec![option("path", table.clone())],
        };
        let format = if *what == Description::History { "delta_history" } else { "delta_detail" };
        let path = options.into_iter().filter(|option| option.key.is("path"));
        let mut query = Query::all_of(Relation::new(read_files(format, path, span), span));
        query.clauses.limit.clone_from(limit);
        Ok(query)
    }
}

impl Rewriter for Router {
    type Error = Diagnostic;

    fn relation(&mut self, relation: &mut Relation) -> Result<()> {
        if let RelationKind::Table { name, as_of, options } = &mut relation.kind {
            route_path(name);
            if let Some(as_of) = as_of.take() {
                let Some(own) = self.delta_options(name) else {
                    let message = format!("{name} is no Delta table, so it has no earlier versions");
                    return Err(Diagnostic::new("UNSUPPORTED_FEATURE.TIME_TRAVEL", message, relation.span));
                };
                let travel = match as_of {
                    AsOf::Version(version) => option("versionAsOf", version),
                    AsOf::Timestamp(time) => option("timestampAsOf", time),
                };
                let alias = name.parts.last().cloned().filter(|_| relation.alias.is_none());
                let options = own.into_iter().chain(mem::take(options)).chain([travel]);
                relation.kind = read_files("delta", options, relation.span);
                if let Some(alias) = alias {
                    *relation = relation.clone().with_alias(alias, Vec::new());
                }
            }
        }
        relation.walk_children_mut(self)
    }
}

fn option(name: &str, value: Expr) -> Property {
    Property { key: Ident::new(name, value.span), value }
}

/// If the storage is Delta, all that a statement says of it, as options for `read_files`.
fn options_of(storage: &Storage, columns: &[ColumnDefinition], partitions: &[Ident]) -> Option<Vec<Property>> {
    let schema = Vec::from_iter(columns.iter().map(ToString::to_string));
    let partitions = Vec::from_iter(partitions.iter().map(|name| name.text.clone()));
    let lists = [("schema", schema), ("partitionedBy", partitions)].into_iter().filter(|(_, list)| !list.is_empty());
    let lists = lists.map(|(name, list)| option(name, Expr::string(list.join(","), storage.format.span)));
    storage.format.is("delta").then(|| storage.options.iter().cloned().chain(lists).collect())
}

fn read_files(format: &str, options: impl IntoIterator<Item = Property>, span: Span) -> RelationKind {
    let (paths, others): (Vec<_>, Vec<_>) = options.into_iter().partition(|option| option.key.is("path"));
    let mut call = Call::new(Ident::new("read_files", span), paths.into_iter().map(|path| path.value).collect());
    let options = [option("format", Expr::string(format, span))].into_iter().chain(others);
    call.named.extend(options.map(|Property { key, value }| (key, value)));
    RelationKind::Function { call: Box::new(call), lateral: false }
}

fn is_named(name: &Name, last: &Ident) -> bool {
    name.parts.last().is_some_and(|part| part.is(&last.text))
}

/// The last part of `name`, if a temporary view could have that name.
fn temporary(name: &Name) -> Option<&Ident> {
    match name.parts.as_slice() {
        [view] => Some(view),
        [home, view] if home.is("global_temp") || home.is("session") => Some(view),
        _ => None,
    }
}

fn forbidden(verb: &str, span: Span) -> Diagnostic {
    Diagnostic::new("FORBIDDEN_STATEMENT", format!("{verb} is not allowed on stored data"), span)
}

fn unbuilt(verb: &str, span: Span) -> Diagnostic {
    let refusal = Diagnostic::unsupported(verb, span);
    match verb {
        "DESCRIBE" => refusal.with_help("`sparkql schema` prints the type of a query or a view"),
        "EXPLAIN" => refusal.with_help("`sparkql explain` prints a script's plan"),
        _ => refusal,
    }
}

fn refuse_write(is_to_delta: bool, span: Span) -> Result<()> {
    if is_to_delta { Err(Diagnostic::unsupported("writing to a Delta table", span)) } else { Ok(()) }
}

fn route_format(format: &mut Ident) {
    if format.is("tubi_json") {
        format.text = "json".to_owned();
    }
}

/// Routes the format of ``format.`path` ``.
fn route_path(name: &mut Name) {
    if let [format, _] = name.parts.as_mut_slice() {
        route_format(format);
    }
}
