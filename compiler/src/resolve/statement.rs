//! What each kind of statement does to the session.

use sparkql_runtime::Type;

use super::{Resolver, block::Env, folded, view::Entry};
use crate::{
    Diagnostic, Result, Span,
    plan::{self, Literal, Target},
    syntax::{self, Object, Statement, StatementKind, with_large_stack},
    typing,
};

impl<'a> Resolver<'a> {
    pub(super) fn statement(&mut self, statement: &'a Statement) -> Result<()> {
        let outcome = with_large_stack(|| self.apply(statement));
        // A view is resolved again where it is read.
        let is_view = matches!(statement.kind, StatementKind::CreateView { .. });
        match (self.late_pivots.drain(..).next(), outcome) {
            (Some(pivot), Ok(())) if !is_view => Err(pivot.refusal()),
            (Some(pivot), Err(mistake)) if mistake.error.condition() == "UNRESOLVED_COLUMN" => {
                Err(pivot.refusal().with_note(mistake.error.message()))
            }
            (_, outcome) => outcome,
        }
    }

    fn apply(&mut self, statement: &'a Statement) -> Result<()> {
        let span = statement.span;
        self.first_id = self.ids.fresh();
        self.outer_aggregates.clear();
        match &statement.kind {
            StatementKind::Query(query) => {
                let query = self.query(query, Env::default())?.into();
                let zone = self.session.settings.zone.clone();
                let result = plan::Statement { query, target: Target::Result, zone, span };
                self.result_pivot = self.outermost_pivot(&result)?;
                self.result = Some(Ok(result));
                Ok(())
            }
            StatementKind::CreateView { target, columns, query } => self.create_view(target, columns, query),
            StatementKind::CreateSource { target, columns, storage } => {
                self.create_source(target, columns, storage, span)
            }
            StatementKind::CreateTable(table) => self.create_table(table, span),
            StatementKind::Insert(insert) => self.insert(insert, span),
            StatementKind::InsertDirectory { storage, query } => self.insert_directory(storage, query, span),
            StatementKind::Declare { name, replace, ty, value } => self.declare(name, *replace, *ty, value.as_ref()),
            StatementKind::SetVariables(changes) => self.set_variables(changes),
            StatementKind::SetVariablesFrom { names, query } => self.set_variables_from(names, query),
            StatementKind::SetTimeZone(zone) => self.set_time_zone(zone.as_ref(), span),
            StatementKind::Set { key, .. } if self.session.variables.contains_key(&folded(key)) => {
                let message = format!("`{key}` is a variable, and SET changes only settings");
                Err(Diagnostic::new("UNSUPPORTED_FEATURE.SET_VARIABLE_USING_SET", message, span)
                    .with_help("write SET VAR"))
            }
            StatementKind::Set { key, value } => self.session.settings.set(key, value, span),
            StatementKind::Reset(key) => {
                self.session.settings.reset(key.as_deref());
                Ok(())
            }
            StatementKind::Drop { object: Object::View, name, if_exists } => self.drop_view(name, *if_exists),
            StatementKind::Drop { object: Object::Variable, name, if_exists } => self.drop_variable(name, *if_exists),
            StatementKind::Drop { object: Object::Routine, .. }
            | StatementKind::CreateRoutine(_)
            | StatementKind::Describe(_)
            | StatementKind::Command { .. } => {
                Err(Diagnostic::unsupported("this statement in a script that is not expanded and routed", span))
            }
        }
    }

    /// Lets a statement that reads what `statement` failed to make fail with the same `mistake`, and not with a new one.
    pub(super) fn remember_failure(&mut self, statement: &Statement, mistake: &Diagnostic) {
        let target = match &statement.kind {
            StatementKind::CreateView { target, .. } | StatementKind::CreateSource { target, .. } => target,
            StatementKind::CreateTable(table) => &table.target,
            _ => return,
        };
        self.define(target, Entry::Failed(mistake.clone()));
    }

    fn set_time_zone(&mut self, zone: Option<&syntax::Expr>, span: Span) -> Result<()> {
        const SECOND: i128 = 1_000_000;
        let Some(zone) = zone else {
            return Err(Diagnostic::unsupported("SET TIME ZONE LOCAL", span).with_help("name the zone"));
        };
        let zone = self.lone(zone, Type::String, "SET TIME ZONE")?;
        let name = match (typing::constant(&zone)?, zone.ty) {
            (Some(Literal::Str(name)), _) => name,
            (Some(Literal::Integer(micros)), Type::DayTime(..)) if micros % SECOND == 0 => {
                let (sign, seconds) = (if micros < 0 { '-' } else { '+' }, micros.abs() / SECOND);
                let minutes = format!("{sign}{:02}:{:02}", seconds / 3600, seconds / 60 % 60);
                if seconds % 60 == 0 { minutes } else { format!("{minutes}:{:02}", seconds % 60) }
            }
            _ => return Err(Diagnostic::unsupported("a time zone that is not a constant name or offset", zone.span)),
        };
        self.session.settings.set_zone(&name, zone.span)
    }
}
