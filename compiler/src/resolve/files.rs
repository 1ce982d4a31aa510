//! Files as tables, and the stages that must run before they can be looked at.

use std::{path::Path, rc::Rc};

use sparkql_runtime::{Column, Type, scan::METADATA, store::masked};

use super::{
    Resolver,
    block::is_fixed,
    namespace::{Attribute, Reach, Table},
    view::check_unique,
};
use crate::{
    Diagnostic, Result, Span,
    plan::{Expr, FileSource, Format, Op, Plan, Query, Read, Scan, Script, Statement, Target, path_among},
    source,
    syntax::{self, Call, Ident, Property},
    typing,
};

/// All that a script says about some files.
#[derive(Clone, PartialEq)]
pub struct Files {
    pub name: Option<String>,
    pub format: Option<Format>,
    pub options: Vec<(String, Expr)>,
    pub schema: Option<Vec<Column>>,
    pub partitioned_by: Vec<String>,
    pub span: Span,
}

/// Files that have been looked at since the last write. Each later mention of them shares the source.
pub type Opened = (Files, Rc<FileSource>);

impl Resolver<'_> {
    /// A string that is known before any row is read.
    fn option(&mut self, value: &syntax::Expr) -> Result<Expr> {
        let value = self.lone(value, Type::String, "an option")?;
        if !is_fixed(&value) {
            let message = "an option must be made of constants and parameters";
            return Err(Diagnostic::new("INVALID_SQL_SYNTAX.OPTION_IS_INVALID", message, value.span));
        }
        without_credentials(match typing::constant_text(&value)? {
            Some(text) => Expr::string(text, value.span),
            None => typing::cast(value, Type::String)?,
        })
    }

    pub(super) fn options(&mut self, properties: &[Property]) -> Result<Vec<(String, Expr)>> {
        properties.iter().map(|Property { key, value }| Ok((key.text.clone(), self.option(value)?))).collect()
    }

    /// ``format.`path` ``
    pub(super) fn path(&mut self, format: &Ident, path: &Ident, options: &[Property]) -> Result<Table> {
        let files = self.files_at(format, path, options)?;
        Ok(self.scan_of(&files)?.qualified(Some(path)))
    }

    pub(super) fn files_at(&mut self, format: &Ident, path: &Ident, options: &[Property]) -> Result<Files> {
        let mut options = self.options(options)?;
        options.push(("path".to_owned(), without_credentials(Expr::string(&path.text, path.span))?));
        let (span, format) = (format.span.to(path.span), Some(source::format_named(&format.text, format.span)?));
        Ok(Files { name: None, format, options, schema: None, partitioned_by: Vec::new(), span })
    }

    pub(super) fn read_files(&mut self, call: &Call, span: Span) -> Result<Table> {
        let (mut options, mut schema) = (Vec::new(), None);
        for path in &call.args {
            options.push(("path".to_owned(), self.option(path)?));
        }
        for (key, value) in &call.named {
            let value = self.option(value)?;
            if key.is("schema") {
                schema = Some(declared_schema(&value)?);
            } else {
                options.push((key.text.clone(), value));
            }
        }
        if options.iter().filter(|(key, _)| key.eq_ignore_ascii_case("path")).count() != 1 {
            let message = "read_files() takes one path, and then options such as `header => true`";
            return Err(Diagnostic::new("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", message, span));
        }
        self.scan_of(&Files { name: None, format: None, options, schema, partitioned_by: Vec::new(), span })
    }

    pub(super) fn scan_of(&mut self, files: &Files) -> Result<Table> {
        let source = self.open(files)?;
        Ok(self.scan(source))
    }

    pub(super) fn open(&mut self, files: &Files) -> Result<Rc<FileSource>> {
        if let Some((_, source)) = self.opened.iter().find(|(known, _)| known == files) {
            return Ok(source.clone());
        }
        let Files { name, format, options, schema, partitioned_by, span } = files.clone();
        // Unless the script gives the columns and the partitions, the files do, and they may be written first.
        if (schema.is_none() || partitioned_by.is_empty()) && !self.writes.is_empty() && self.host.may_write() {
            self.run_stage(None, span)?;
        }
        let (id, parameters, zone) = (self.ids.fresh(), &self.parameters, &self.session.settings.zone);
        let request = source::Request { id, name, format, options, schema, partitioned_by, parameters, zone, span };
        let source = source::open(request, self.host).map_err(|mistake| match mistake.error.condition() {
            "PATH_NOT_FOUND" if !self.writes.is_empty() => mistake
                .with_note("the statements before this one have not run, so what they write is not there")
                .with_help("declare the columns"),
            _ => mistake,
        })?;
        self.opened.push((files.clone(), source.clone()));
        Ok(source)
    }

    pub(super) fn scan(&self, source: Rc<FileSource>) -> Table {
        let data =
            source.schema.iter().enumerate().map(|(position, &column)| (column, Read::Data(position), Reach::Output));
        let partitions = source
            .partitions
            .iter()
            .enumerate()
            .map(|(position, &column)| (column, Read::Partition(position), Reach::Output));
        let hidden = [
            (Column::new("_metadata", METADATA, false), Read::Metadata, Reach::Metadata),
            (Column::new("input_file_name", Type::String, false), Read::FileName, Reach::FileName),
        ];
        let (mut columns, mut names) = (Vec::new(), Vec::new());
        for (Column { name, ty, nullable }, read, reach) in data.chain(partitions).chain(hidden) {
            let column = self.ids.column(name, ty, nullable);
            columns.push((column, read));
            names.push(Attribute { column, qualifier: None, reach });
        }
        for (moved, &place) in source.partition_places.iter().enumerate() {
            names[place..=source.schema.len() + moved].rotate_right(1);
        }
        Table {
            plan: Plan::Scan(Scan { source, columns, file_filters: Vec::new(), tests: Vec::new() }),
            names: names.into_iter().collect(),
        }
    }

    /// The cells of `query` as strings, after the writes before it. `None` if the host cannot run it.
    pub(super) fn run_now(&mut self, query: Query, span: Span) -> Result<Option<Vec<Vec<Option<String>>>>> {
        let mut texts = Vec::new();
        for (position, &column) in query.columns.iter().enumerate() {
            let text = typing::cast(Expr::column(column, span), Type::String)?;
            texts.push((self.ids.column_for(&format!("c{position:05}"), &text), text));
        }
        let query =
            Query { columns: texts.iter().map(|&(column, _)| column).collect(), plan: query.plan.project(texts) };
        let zone = self.session.settings.zone.clone();
        self.run_stage(Some(Statement { query, target: Target::Result, zone, span }), span)
    }

    fn run_stage(&mut self, query: Option<Statement>, span: Span) -> Result<Option<Vec<Vec<Option<String>>>>> {
        let writes = if self.host.may_write() { self.writes.len() } else { 0 };
        let statements = self.writes[..writes].iter().cloned().chain(query).collect();
        let stage =
            Script { parameters: self.parameters.clone(), statements, ids: self.ids.clone(), ..Script::default() };
        let cells = self.host.run(stage).transpose().map_err(Diagnostic::at(span))?;
        if cells.is_some() {
            self.writes.drain(..writes);
        }
        Ok(cells)
    }
}

/// What a script spells out becomes part of its plan and its program.
fn without_credentials(option: Expr) -> Result<Expr> {
    let mut found = false;
    option.visit(&mut |part| found |= part.as_str().is_some_and(|text| masked(text) != text));
    if !found {
        return Ok(option);
    }
    let message = "a URL that holds a login or a signature may not be written in the script";
    let help = "pass a web address as a parameter; a store's credentials come from the environment";
    Err(Diagnostic::new("CREDENTIAL_IN_SCRIPT", message, option.span).with_help(help))
}

fn declared_schema(value: &Expr) -> Result<Vec<Column>> {
    let Some(text) = value.as_str() else {
        return Err(Diagnostic::new(
            "INVALID_SCHEMA.NON_STRING_LITERAL",
            "a schema must be a constant string",
            value.span,
        ));
    };
    let columns = syntax::parse_schema(text).map_err(|mistake| Diagnostic { span: value.span, ..mistake })?;
    check_unique(columns.iter().map(|column| (column.name, value.span)))?;
    Ok(columns)
}

/// Whether one path may lead to files that the other does.
pub fn overlap(one: &Expr, other: &Expr) -> bool {
    fn folder(path: &str) -> &Path {
        let path = path.trim_start_matches("./");
        let before_glob = |glob: usize| path[..glob].rsplit_once('/').map_or("", |(folder, _)| folder);
        Path::new(path.find(['*', '?', '[', '{']).map_or(path, before_glob))
    }
    match (one.as_str().map(folder), other.as_str().map(folder)) {
        (Some(one), Some(other)) => one.starts_with(other) || other.starts_with(one),
        _ => one == other,
    }
}

/// The paths that `plan` and its subqueries read.
pub fn paths_read(plan: &Plan) -> Vec<Expr> {
    let mut paths = Vec::new();
    plan.visit(&mut |plan| {
        if let Plan::Scan(scan) = plan {
            paths.extend(path_among(&scan.source.options).cloned());
        }
        paths.extend(plan.exprs().into_iter().flat_map(paths_read_in));
    });
    paths
}

pub fn paths_read_in(expr: &Expr) -> Vec<Expr> {
    let mut paths = Vec::new();
    expr.visit(&mut |expr| {
        if let Op::Subquery(subquery) = &expr.op {
            paths.extend(paths_read(&subquery.query.plan));
        }
    });
    paths
}
