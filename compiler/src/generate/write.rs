//! Code for a statement that writes files.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use sparkql_runtime::{Column, Error, Options, Type, datetime::Zone, output};

use super::{Generator, code::number};
use crate::{
    Diagnostic, Result, Span,
    plan::{Connector, Connectors, Exchange, Format, Plan, Query, Statement, Write, WriteMode, path_among},
};

/// The `rt::program::Writers` of a program that links these connectors.
pub fn writers(linked: &Connectors) -> TokenStream {
    let of = |connector, formats| if linked.contains(&connector) { quote!(Some(#formats)) } else { quote!(None) };
    let parquet = of(Connector::Parquet, quote!(sparkql_parquet::write::format));
    let arrow = of(Connector::Arrow, quote!([sparkql_arrow::write::file_format, sparkql_arrow::write::stream_format]));
    quote!(rt::program::Writers { parquet: #parquet, arrow: #arrow })
}

impl Generator<'_> {
    pub(super) fn write(&mut self, statement: &Statement, write: &Write) -> Result<()> {
        self.steps.push(quote!(context.inputs().forget_paths();));
        let Plan::Stages(stages) = &statement.query.plan else {
            return self.write_rows(statement, write, &statement.query);
        };
        let Some(Exchange { id, .. }) = stages.writing() else {
            return self.write_rows(statement, write, &statement.query);
        };
        let files = self.files(statement, write, quote!(for_tasks))?;
        self.run_exchanges(stages, Some((statement, &files)))?;
        self.on_files(statement, write, quote!(#files.adopt(driver.written(#id))));
        self.on_files(statement, write, quote!(#files.publish()));
        Ok(())
    }

    /// Writes the rows of `query`, which are all the statement's or a task's share of them.
    pub(super) fn write_rows(&mut self, statement: &Statement, write: &Write, query: &Query) -> Result<()> {
        let files = self.files(statement, write, quote!(for_rows))?;
        self.deliver(query, &files, "write files")?;
        self.on_files(statement, write, quote!(#files.publish()));
        Ok(())
    }

    /// An `rt::write::Files`, made ready by its method `how`.
    fn files(&mut self, statement: &Statement, write: &Write, how: TokenStream) -> Result<Ident> {
        // What is known now is refused now. A connector is not at hand, so it checks the columns when the program runs.
        let stored = statement.query.columns.iter().enumerate().filter(|(at, _)| !write.partition_by.contains(at));
        let stored: Vec<_> = stored.map(|(_, column)| column.described()).collect();
        let known = write.options.iter().filter_map(|(name, value)| Some((name.as_str(), value.as_str()?)));
        let known = Options::new(&known.collect::<Vec<_>>());
        let check = |format: output::Format| format(&stored, &known, Zone::UTC).map(drop);
        let (format, checked) = match write.format {
            Format::Csv => {
                (quote!(rt::output::csv), stored.iter().try_for_each(fits_csv).and_then(|()| check(output::csv)))
            }
            Format::Json => (quote!(rt::output::json), check(output::json)),
            Format::Text => (quote!(rt::output::text), check(output::text)),
            Format::Parquet => (quote!(sparkql_parquet::write::format), output::parquet_codec(&known).map(drop)),
            Format::Arrow => (quote!(sparkql_arrow::write::file_format), output::arrow_codec(&known).map(drop)),
            Format::Delta | Format::DeltaHistory | Format::DeltaDetail => {
                return Err(Diagnostic::unsupported("writing to a Delta table", statement.span));
            }
        };
        checked.map_err(Diagnostic::at(statement.span))?;

        let (columns, options, zone) =
            (self.result_columns(&statement.query), self.options(&write.options)?, self.zone());
        let partition_by = write.partition_by.iter().copied().map(number);
        let layout =
            if write.mode == WriteMode::Append || self.is_in_task { quote!(Append) } else { quote!(Overwrite) };
        let options = if self.is_in_task { quote!(task.redirected(#options)) } else { options };
        let create = quote! {
            rt::write::Files::new(context, #format, #columns, &[#(#partition_by),*], &#options, #zone, rt::write::Layout::#layout)
                .and_then(rt::write::Files::#how)
        };
        let create = self.attempt(create, path_span(statement, write));
        Ok(self.resource("files", quote!(rt::write::Files), create))
    }

    /// Calls a method of the files, which may fail.
    fn on_files(&mut self, statement: &Statement, write: &Write, call: TokenStream) {
        let call = self.attempt(call, path_span(statement, write));
        self.steps.push(quote!(#call;));
    }
}

/// Spark stores in CSV only what reads back as it was. A result that is shown as CSV may have any type.
fn fits_csv(Column { name, ty, .. }: &Column) -> Result<(), Error> {
    if ty.is_nested() || matches!(ty, Type::Variant | Type::Void | Type::Interval) {
        let message = format!("a CSV file cannot hold the column {name} of type {}", ty.sql());
        return Err(
            Error::new("UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE", message).with_help("cast it to STRING, or use to_json")
        );
    }
    Ok(())
}

fn path_span(statement: &Statement, write: &Write) -> Span {
    path_among(&write.options).map_or(statement.span, |path| path.span)
}
