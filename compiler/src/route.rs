//! Decides what becomes of each statement, before any of them runs.
//!
//! Routing sees only the syntax tree. It never knows what a file holds or what a name refers to.

use crate::{
    Diagnostic, Result, Span,
    syntax::{
        Ident, Name, Object, Part, Relation, RelationKind, Rewriter, Script, Statement, StatementKind, Tree, Verb,
    },
};

/// Refuses the statements that may not or cannot run, drops those that change nothing, and gives each format its
/// one name.
pub fn route(mut script: Script) -> Result<Script> {
    let mut views = Vec::new();
    for statement in &mut script.statements {
        check(statement, &mut views)?;
        statement.walk_mut(&mut Formats)?;
    }
    script.statements.retain(|statement| !matches!(statement.kind, StatementKind::Command { .. }));
    Ok(script)
}

/// `views` are those that earlier statements have made.
fn check(statement: &mut Statement, views: &mut Vec<Name>) -> Result<()> {
    let span = statement.span;
    match &mut statement.kind {
        StatementKind::Command { verb: Verb::Destructive(verb), .. } => return Err(forbidden(verb, span)),
        StatementKind::Command { verb: Verb::Other(verb), .. } => return Err(Diagnostic::unsupported(verb, span)),
        StatementKind::Drop { object: Object::View, name, if_exists } => {
            let is_known =
                |view: &Ident| views.iter().any(|made| made.parts.last().is_some_and(|made| made.is(&view.text)));
            if !temporary(name).is_some_and(|view| *if_exists || is_known(view)) {
                return Err(forbidden("DROP", span).with_note(format!("{name} is not a temporary view of this script")));
            }
        }
        StatementKind::CreateView { target, .. } => views.push(target.name.clone()),
        StatementKind::CreateSource { target, storage, .. } => {
            views.push(target.name.clone());
            route_format(&mut storage.format)?;
        }
        StatementKind::CreateTable(table) => route_format(&mut table.storage.format)?,
        StatementKind::InsertDirectory { storage, .. } => route_format(&mut storage.format)?,
        StatementKind::Insert(insert) => route_path(&mut insert.table)?,
        _ => {}
    }
    Ok(())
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

fn route_format(format: &mut Ident) -> Result<()> {
    if format.is("delta") {
        return Err(Diagnostic::unsupported("the Delta format", format.span));
    }
    if format.is("tubi_json") {
        format.text = "json".to_owned();
    }
    Ok(())
}

/// Routes the format of ``format.`path` ``.
fn route_path(name: &mut Name) -> Result<()> {
    match name.parts.as_mut_slice() {
        [format, _] => route_format(format),
        _ => Ok(()),
    }
}

struct Formats;

impl Rewriter for Formats {
    type Error = Diagnostic;

    fn relation(&mut self, relation: &mut Relation) -> Result<()> {
        if let RelationKind::Table { name, as_of, .. } = &mut relation.kind {
            route_path(name)?;
            if as_of.is_some() {
                return Err(Diagnostic::unsupported("time travel (VERSION AS OF or TIMESTAMP AS OF)", relation.span));
            }
        }
        relation.walk_children_mut(self)
    }
}
