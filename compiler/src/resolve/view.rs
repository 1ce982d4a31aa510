//! The views and tables of a script.

use std::{mem, rc::Rc};

use sparkql_runtime::{Column, Type, scan::TABLE_LOCATION};

use super::{
    Resolver,
    block::Env,
    files::Files,
    folded,
    namespace::{Attribute, Table, databases, dotted},
    repeated,
    settings::Settings,
    with_suggestion,
};
use crate::{
    Diagnostic, Result, Span,
    plan::{Expr, FileSource, Op, Plan},
    source,
    syntax::{self, ColumnDefinition, Ident, IfExists, Name, Storage, Target},
    typing,
};

const MOST_NESTED_VIEWS: usize = 100;

/// What a name in `FROM` stands for.
#[derive(Clone)]
pub enum Entry<'a> {
    View(Rc<View<'a>>),
    /// A view over files.
    Source(Rc<FileSource>),
    /// Its files may not be there until it is read.
    Table(Rc<Files>),
    /// The statement that was to make it had this mistake.
    Failed(Diagnostic),
}

/// As in Spark, a view's query is resolved at each use, against the views and variables of that moment. It keeps the
/// columns and the settings that it was made with.
pub struct View<'a> {
    query: &'a syntax::Query,
    /// Each column of the query, and the name that the view gives it.
    columns: Vec<(Column, Ident)>,
    settings: Settings,
}

/// The key of a name among the session's tables.
fn key(name: &[Ident]) -> String {
    let start = name.iter().position(|part| part.is("global_temp")).unwrap_or_else(|| databases(name, 1));
    folded(&dotted(&name[start..]))
}

fn target_key(target: &Target) -> String {
    let key = key(&target.name.parts);
    if target.global { format!("global_temp.{key}") } else { key }
}

pub fn check_unique<'n>(names: impl IntoIterator<Item = (&'n str, Span)>) -> Result<()> {
    match repeated(names) {
        Some((name, span)) => {
            Err(Diagnostic::new("COLUMN_ALREADY_EXISTS", format!("two columns are named `{name}`"), span))
        }
        None => Ok(()),
    }
}

pub fn defined(columns: &[ColumnDefinition]) -> Result<Option<Vec<Column>>> {
    check_unique(columns.iter().map(|column| (column.name.text.as_str(), column.name.span)))?;
    let column = |column: &ColumnDefinition| Column::new(&column.name.text, column.ty, column.nullable);
    Ok((!columns.is_empty()).then(|| columns.iter().map(column).collect()))
}

impl<'a> Resolver<'a> {
    pub(super) fn entry(&self, name: &Name) -> Option<&Entry<'a>> {
        self.session.tables.get(&key(&name.parts))
    }

    /// Whether `name` is ``format.`path` ``.
    pub(super) fn is_path(&self, name: &Name) -> bool {
        let [format, path] = name.parts.as_slice() else { return false };
        let unknown = |mistake: Diagnostic| mistake.error.condition() == "DATA_SOURCE_NOT_FOUND";
        let is_format = !source::format_named(&format.text, format.span).is_err_and(unknown);
        self.entry(name).is_none() && (is_format || path.text.contains(['/', '.']))
    }

    /// `others` are further names that are in sight.
    pub(super) fn no_table(&self, name: &Name, others: &[&str]) -> Diagnostic {
        let written = dotted(&name.parts);
        let message = format!("there is no table or view named `{written}`");
        let mut known: Vec<_> = self.session.tables.keys().map(String::as_str).chain(others.iter().copied()).collect();
        known.sort_unstable();
        let mistake = Diagnostic::new("TABLE_OR_VIEW_NOT_FOUND", message, name.span());
        if known.is_empty() {
            return mistake.with_help("read files with read_files('path'), or CREATE TEMP VIEW ... USING");
        }
        with_suggestion(mistake, &written, &known)
    }

    pub(super) fn stored(&mut self, name: &Name) -> Result<Table> {
        self.check_size(name.span())?;
        match self.entry(name).cloned() {
            None => Err(self.no_table(name, &[])),
            Some(Entry::View(view)) => self.read_view(&view, name),
            Some(Entry::Source(source)) => Ok(self.scan(source)),
            Some(Entry::Table(files)) => {
                let mut files = Files::clone(&files);
                files.options.push((TABLE_LOCATION.to_owned(), Expr::string("true", files.span)));
                self.scan_of(&files)
            }
            Some(Entry::Failed(mistake)) => Err(mistake),
        }
    }

    /// Resolves the query of the view `key`, which must not read itself.
    fn view_query(&mut self, key: String, query: &syntax::Query, span: Span) -> Result<Table> {
        if self.reading.contains(&key) {
            let message = format!("the view `{key}` would read itself");
            return Err(Diagnostic::new("RECURSIVE_VIEW", message, span).with_help("give the new view another name"));
        }
        if self.reading.len() == MOST_NESTED_VIEWS {
            let message = format!("views are nested more than {MOST_NESTED_VIEWS} deep");
            return Err(Diagnostic::new("VIEW_EXCEED_MAX_NESTED_DEPTH", message, span));
        }
        self.reading.push(key);
        let table = self.query(query, Env::default());
        self.reading.pop();
        table
    }

    fn read_view(&mut self, view: &View, name: &Name) -> Result<Table> {
        let span = name.span();
        let settings = mem::replace(&mut self.session.settings, view.settings.clone());
        let table = self.view_query(key(&name.parts), view.query, span);
        self.session.settings = settings;
        let table = table?;
        if view.settings.zone != self.session.settings.zone && needs_zone(&table.plan) {
            return Err(Diagnostic::unsupported(
                "a view that works with times in another time zone than its reader",
                span,
            )
            .with_help("put SET TIME ZONE before the view"));
        }

        let is_unchanged = table
            .names
            .outputs()
            .map(|now| (now.column.name, now.column.ty))
            .eq(view.columns.iter().map(|(then, _)| (then.name, then.ty)));
        let table = if is_unchanged { table } else { self.as_made(table, view, span)? };
        let names: Vec<_> = view.columns.iter().map(|(_, name)| name.clone()).collect();
        table.renamed(&self.ids, &names, "INCOMPATIBLE_VIEW_SCHEMA_CHANGE")
    }

    /// Finds the view's columns by name, after something that it reads was replaced.
    fn as_made(&self, table: Table, view: &View, span: Span) -> Result<Table> {
        let mut columns = Vec::new();
        for (then, _) in &view.columns {
            let Some(now) = table.names.find(&[Ident::new(then.name, span)])? else {
                let message = format!("the view's query no longer has the column `{}`", then.name);
                return Err(Diagnostic::new("INCOMPATIBLE_VIEW_SCHEMA_CHANGE", message, span));
            };
            let now = now.attribute.column;
            let is_wider = typing::common_type([now.ty, then.ty]) == Some(then.ty) && now.ty != Type::String;
            if !is_wider && then.ty != Type::String {
                let message =
                    format!("the view has `{}` as {}, but it is now {}", then.name, then.ty.sql(), now.ty.sql());
                return Err(Diagnostic::new("CANNOT_UP_CAST_DATATYPE", message, span));
            }
            let value = typing::cast(Expr::column(now, span), then.ty)?;
            columns.push((self.ids.column_for(then.name, &value), value));
        }
        let names =
            columns.iter().map(|&(column, _)| Attribute::from(column)).chain(table.names.file_columns()).collect();
        Ok(Table { plan: table.plan.project(columns), names })
    }

    /// Whether the statement goes ahead. `condition` is for a name that is taken.
    pub(super) fn may_create(&self, target: &Target, condition: &'static str) -> Result<bool> {
        match (self.session.tables.contains_key(&target_key(target)), target.if_exists) {
            (false, _) | (true, IfExists::Replace) => Ok(true),
            (true, IfExists::Keep) => Ok(false),
            (true, IfExists::Fail) => {
                let message = format!("`{}` exists already", dotted(&target.name.parts));
                Err(Diagnostic::new(condition, message, target.name.span()).with_help("use CREATE OR REPLACE"))
            }
        }
    }

    pub(super) fn define(&mut self, target: &Target, entry: Entry<'a>) {
        if self.session.tables.insert(target_key(target), entry).is_some() {
            self.pivot_values.clear();
        }
    }

    pub(super) fn create_view(&mut self, target: &Target, names: &[Ident], query: &'a syntax::Query) -> Result<()> {
        if !self.may_create(target, "TEMP_TABLE_OR_VIEW_ALREADY_EXISTS")? {
            return Ok(());
        }
        let table = self.view_query(target_key(target), query, target.name.span())?;
        let columns: Vec<_> = table.names.outputs().map(|output| output.column.described()).collect();
        let own = || columns.iter().map(|column| Ident::new(column.name, query.span)).collect();
        let names = if names.is_empty() { own() } else { names.to_vec() };
        let mismatch = if names.len() < columns.len() {
            "CREATE_VIEW_COLUMN_ARITY_MISMATCH.TOO_MANY_DATA_COLUMNS"
        } else {
            "CREATE_VIEW_COLUMN_ARITY_MISMATCH.NOT_ENOUGH_DATA_COLUMNS"
        };
        table.renamed(&self.ids, &names, mismatch)?;
        check_unique(names.iter().map(|name| (name.text.as_str(), name.span)))?;
        let view =
            View { query, columns: columns.into_iter().zip(names).collect(), settings: self.session.settings.clone() };
        self.define(target, Entry::View(Rc::new(view)));
        Ok(())
    }

    pub(super) fn create_source(
        &mut self,
        target: &Target,
        columns: &[ColumnDefinition],
        storage: &Storage,
        span: Span,
    ) -> Result<()> {
        if self.may_create(target, "TEMP_TABLE_OR_VIEW_ALREADY_EXISTS")? {
            let files = Files { schema: defined(columns)?, ..self.files(Some(target), storage, span)? };
            let source = self.open(&files)?;
            self.define(target, Entry::Source(source));
        }
        Ok(())
    }

    pub(super) fn files(&mut self, target: Option<&Target>, storage: &Storage, span: Span) -> Result<Files> {
        Ok(Files {
            name: target.map(|target| dotted(&target.name.parts)),
            format: Some(source::format_named(&storage.format.text, storage.format.span)?),
            options: self.options(&storage.options)?,
            schema: None,
            partitioned_by: Vec::new(),
            span,
        })
    }

    pub(super) fn drop_view(&mut self, name: &Name, if_exists: bool) -> Result<()> {
        match self.entry(name) {
            None if if_exists => Ok(()),
            None => Err(self.no_table(name, &[])),
            Some(Entry::Table(_)) => {
                let message = format!("`{}` is a table, not a view", dotted(&name.parts));
                Err(Diagnostic::new("WRONG_COMMAND_FOR_OBJECT_TYPE", message, name.span()))
            }
            Some(_) => {
                self.session.tables.remove(&key(&name.parts));
                self.pivot_values.clear();
                Ok(())
            }
        }
    }
}

/// Whether anything in `plan` is computed in the session's time zone when it runs.
fn needs_zone(plan: &Plan) -> bool {
    let has_instant = |ty: Type| ty.contains(&|ty| ty == Type::Timestamp);
    let test = |expr: &Expr| match &expr.op {
        Op::Call(function) => function.parameters.iter().any(|(_, ty)| ty.ends_with("Zone")),
        Op::Cast(_) => (has_instant(expr.ty) || has_instant(expr.args[0].ty)) && expr.args[0].ty != Type::Void,
        _ => false,
    };
    plan.any_expr(&|expr| expr.any(&test))
}
