//! `CREATE TABLE` and `INSERT`.

use std::{cmp::Ordering, rc::Rc};

use sparkql_runtime::{Column, Type, types::same_name};

use super::{
    Resolver,
    block::Env,
    files::{Files, overlap, paths_read},
    namespace::dotted,
    view::{Entry, check_unique, defined},
    with_suggestion,
};
use crate::{
    Diagnostic, Result, Span,
    plan::{Expr, Format, Query, Statement, Target, Write, WriteMode, path_among},
    syntax::{self, CreateTable, Ident, Insert, Storage},
    typing,
};

impl Resolver<'_> {
    pub(super) fn insert_directory(&mut self, storage: &Storage, query: &syntax::Query, span: Span) -> Result<()> {
        let files = self.files(None, storage, span)?;
        let rows = self.query(query, Env::default())?.into();
        self.write(rows, files, WriteMode::Overwrite, span)
    }

    pub(super) fn create_table(&mut self, table: &CreateTable, span: Span) -> Result<()> {
        if !self.may_create(&table.target, "TABLE_OR_VIEW_ALREADY_EXISTS")? {
            return Ok(());
        }
        if !table.storage.options.iter().any(|option| option.key.is("path")) {
            return Err(Diagnostic::unsupported("a table without a LOCATION", table.target.name.span())
                .with_help("add LOCATION 'folder', or use CREATE TEMP VIEW"));
        }
        let mut files = self.files(Some(&table.target), &table.storage, span)?;
        files.partitioned_by = table.partitioned_by.iter().map(|name| name.text.clone()).collect();
        let rows = table.query.as_ref().map(|query| self.query(query, Env::default()).map(Query::from)).transpose()?;
        let columns = match (defined(&table.columns)?, &rows) {
            (Some(_), Some(_)) => {
                return Err(Diagnostic::unsupported("a list of columns together with AS SELECT", span));
            }
            (Some(columns), None) => columns,
            (None, Some(rows)) => rows.columns.iter().map(|column| Column::new(column.name, column.ty, true)).collect(),
            (None, None) => {
                let source = self.open(&files)?;
                // Its columns keep the order that its log gives them.
                if source.format == Format::Delta {
                    self.define(&table.target, Entry::Table(Rc::new(files)));
                    return Ok(());
                }
                files.partitioned_by = source.partitions.iter().map(|column| column.name.to_owned()).collect();
                [source.schema.as_slice(), &source.partitions].concat()
            }
        };
        files.schema = Some(partitions_last(columns, &table.partitioned_by, &table.target.name)?);
        if let Some(rows) = rows {
            self.write(rows, files.clone(), WriteMode::Overwrite, span)?;
        }
        self.define(&table.target, Entry::Table(Rc::new(files)));
        Ok(())
    }

    pub(super) fn insert(&mut self, insert: &Insert, span: Span) -> Result<()> {
        let files = self.insert_target(&insert.table)?;
        let columns = files.schema.clone().unwrap_or_default();
        let rows = Query::from(self.query(&insert.query, Env::default())?);
        let mut values = vec![None; columns.len()];
        for (name, value) in &insert.partition {
            let position = position_of(name, &columns)?;
            if !files.partitioned_by.iter().any(|partition| name.is(partition)) {
                let message = format!("`{}` is not a partition column", name.text);
                return Err(Diagnostic::new("NON_PARTITION_COLUMN", message, name.span));
            }
            if let Some(value) = value {
                let ty = columns[position].ty;
                values[position] = Some(typing::cast(self.lone(value, ty, "PARTITION")?, ty)?);
            }
        }

        let span_of_rows = insert.query.span;
        let by_name: Vec<_> = rows.columns.iter().map(|column| Ident::new(column.name, span_of_rows)).collect();
        let names = if insert.by_name { &by_name } else { &insert.columns };
        check_unique(names.iter().map(|name| (name.text.as_str(), name.span)))?;
        let mut positions = names.iter().map(|name| position_of(name, &columns)).collect::<Result<Vec<_>>>()?;
        if names.is_empty() {
            positions.extend((0..columns.len()).filter(|&position| values[position].is_none()));
        }
        check_arity(positions.len(), rows.columns.len(), span_of_rows)?;
        for (position, &given) in positions.into_iter().zip(&rows.columns) {
            let Column { name, ty, .. } = columns[position];
            if values[position].replace(typing::store_cast(Expr::column(given, span_of_rows), ty, name)?).is_some() {
                let message = format!("`{name}` has a value in PARTITION already");
                return Err(Diagnostic::new("STATIC_PARTITION_COLUMN_IN_INSERT_COLUMN_LIST", message, span_of_rows));
            }
        }
        let mut stored = Vec::new();
        for (column, value) in columns.iter().zip(values) {
            let value = self.checked_for_null(column, value.unwrap_or_else(|| Expr::null(column.ty, span_of_rows)))?;
            stored.push((self.ids.column_for(column.name, &value), value));
        }
        let rows =
            Query { columns: stored.iter().map(|&(column, _)| column).collect(), plan: rows.plan.project(stored) };
        self.write(rows, files, if insert.overwrite { WriteMode::Overwrite } else { WriteMode::Append }, span)
    }

    /// A null in a `NOT NULL` column would make its record malformed when it is read back.
    fn checked_for_null(&self, column: &Column, value: Expr) -> Result<Expr> {
        if column.nullable || !value.nullable {
            return Ok(value);
        }
        let span = value.span;
        let message = Expr::string(format!("the column `{}` is NOT NULL, and this value is null", column.name), span);
        let failure = typing::call(&self.ids, "raise_error", vec![message], span)?;
        typing::call(&self.ids, "coalesce", vec![value, failure], span)
    }

    fn insert_target(&mut self, name: &syntax::Name) -> Result<Files> {
        let source = match (self.entry(name).cloned(), name.parts.as_slice()) {
            (Some(Entry::Table(files)), _) => return Ok(Files::clone(&files)),
            (Some(Entry::Failed(mistake)), _) => return Err(mistake),
            (Some(Entry::View(_)), _) => {
                let message = format!("`{}` is a view of a query, and has no files", dotted(&name.parts));
                return Err(Diagnostic::new("EXPECT_TABLE_NOT_VIEW.NO_ALTERNATIVE", message, name.span()));
            }
            (Some(Entry::Source(source)), _) => source,
            (None, [format, path]) if self.is_path(name) => {
                let files = self.files_at(format, path, &[])?;
                self.open(&files)?
            }
            (None, _) => return Err(self.no_table(name, &[])),
        };
        Ok(Files {
            name: None,
            format: Some(source.format),
            options: source.options.clone(),
            schema: Some([source.schema.as_slice(), &source.partitions].concat()),
            partitioned_by: source.partitions.iter().map(|column| column.name.to_owned()).collect(),
            span: source.span,
        })
    }

    fn write(&mut self, query: Query, files: Files, mode: WriteMode, span: Span) -> Result<()> {
        let (Some(format), Some(path)) = (files.format, path_among(&files.options)) else {
            return Err(Diagnostic::new("INVALID_SQL_SYNTAX.OPTION_IS_INVALID", "there is no path to write to", span));
        };
        check_unique(query.columns.iter().map(|column| (column.name, span)))?;
        let position = |name: &String| query.columns.iter().position(|column| same_name(column.name, name));
        let partition_by = files.partitioned_by.iter().filter_map(position).collect();

        // The result comes last, and a variable's query runs where it is read. Neither may see this write.
        if let Some(Ok(result)) = &self.result
            && paths_read(&result.query.plan).iter().any(|read| overlap(read, path))
        {
            let refusal = Diagnostic::unsupported("a last query whose files a later statement writes", result.span);
            self.result = Some(Err(refusal.with_help("put the query after the write")));
        }
        self.session.variables.values_mut().for_each(|variable| variable.outdate(path));
        self.opened.clear();
        self.pivot_values.retain(|_, found| !found.paths.iter().any(|read| overlap(read, path)));

        let target = Target::Files(Box::new(Write { format, options: files.options, partition_by, mode }));
        self.writes.push(Statement { query, target, zone: self.session.settings.zone.clone(), span });
        Ok(())
    }
}

fn check_arity(wanted: usize, given: usize, span: Span) -> Result<()> {
    let condition = match given.cmp(&wanted) {
        Ordering::Equal => return Ok(()),
        Ordering::Less => "INSERT_COLUMN_ARITY_MISMATCH.NOT_ENOUGH_DATA_COLUMNS",
        Ordering::Greater => "INSERT_COLUMN_ARITY_MISMATCH.TOO_MANY_DATA_COLUMNS",
    };
    Err(Diagnostic::new(
        condition,
        format!("the number of columns is {given} here, and the table takes {wanted}"),
        span,
    ))
}

fn position_of(name: &Ident, columns: &[Column]) -> Result<usize> {
    columns.iter().position(|column| name.is(column.name)).ok_or_else(|| {
        let message = format!("the table has no column named `{}`", name.text);
        let known: Vec<_> = columns.iter().map(|column| column.name).collect();
        with_suggestion(Diagnostic::new("UNRESOLVED_COLUMN.WITH_SUGGESTION", message, name.span), &name.text, &known)
    })
}

/// A table's columns in the order in which it is read and written.
fn partitions_last(mut columns: Vec<Column>, partitioned_by: &[Ident], table: &syntax::Name) -> Result<Vec<Column>> {
    check_unique(partitioned_by.iter().map(|name| (name.text.as_str(), name.span)))?;
    for name in partitioned_by {
        let column = columns.remove(position_of(name, &columns)?);
        if column.ty.is_nested() || matches!(column.ty, Type::Variant | Type::Void | Type::Interval) {
            let message = format!("a value of type {} cannot name a folder", column.ty.sql());
            return Err(Diagnostic::new("INVALID_PARTITION_COLUMN_DATA_TYPE", message, name.span));
        }
        columns.push(column);
    }
    if !columns.is_empty() && partitioned_by.len() == columns.len() {
        let message = "every column is a partition column, which leaves none for the files";
        return Err(Diagnostic::new("ALL_PARTITION_COLUMNS_NOT_ALLOWED", message, table.span()));
    }
    Ok(columns)
}
