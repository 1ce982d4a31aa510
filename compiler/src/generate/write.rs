//! Code for a statement that writes files.

use proc_macro2::TokenStream;
use quote::quote;
use sparkql_runtime::{Options, datetime::Zone, output};

use super::{Generator, code::number};
use crate::{
    Diagnostic, Result,
    plan::{Connector, Connectors, Format, Statement, Write, WriteMode, path_among},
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
        let (format, check): (_, Option<output::Format>) = match write.format {
            Format::Csv => (quote!(rt::output::csv), Some(output::csv)),
            Format::Json => (quote!(rt::output::json), Some(output::json)),
            Format::Text => (quote!(rt::output::text), Some(output::text)),
            Format::Parquet => (quote!(sparkql_parquet::write::format), None),
            Format::Arrow => (quote!(sparkql_arrow::write::file_format), None),
        };
        // What is known now is refused now. A connector is not at hand, and does that before the statement reads a row.
        if let Some(check) = check {
            let stored = statement.query.columns.iter().enumerate().filter(|(at, _)| !write.partition_by.contains(at));
            let stored: Vec<_> = stored.map(|(_, column)| column.described()).collect();
            let known = write.options.iter().filter_map(|(name, value)| Some((name.as_str(), value.as_str()?)));
            check(&stored, &Options::new(&known.collect::<Vec<_>>()), Zone::UTC)
                .map_err(Diagnostic::at(statement.span))?;
        }

        let (columns, options, zone) =
            (self.result_columns(&statement.query), self.options(&write.options)?, self.zone());
        let partition_by = write.partition_by.iter().copied().map(number);
        let layout = if write.mode == WriteMode::Append { quote!(Append) } else { quote!(Overwrite) };
        let create = quote! {
            rt::write::Files::create(context, #format, #columns, &[#(#partition_by),*], &#options, #zone, rt::write::Layout::#layout)
        };
        let span = path_among(&write.options).map_or(statement.span, |path| path.span);
        let create = self.attempt(create, span);
        self.steps.push(quote!(context.inputs().forget_paths();));
        let files = self.resource("files", quote!(rt::write::Files), create);
        self.deliver(&statement.query, &files, "write files")?;
        let publish = self.attempt(quote!(#files.publish()), span);
        self.steps.push(quote!(#publish;));
        Ok(())
    }
}
