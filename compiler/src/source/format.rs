//! What differs between formats: their names, their options and the types that they can hold.

use sparkql_runtime::{
    Column, Context, Error, Options, Type,
    csv::{self, Csv},
    datetime::Zone,
    error::nearest,
    field::{Origin, Rules},
    json_reader::{self, JsonOptions},
    options::check_name,
    scan::{self, Listing, ReadOptions, text},
};

use super::{
    delta,
    options::{COMPILE_TIME, Given},
};
use crate::{Diagnostic, Result, Span, plan::Format};

const FORMATS: [(&str, Format); 9] = [
    ("csv", Format::Csv),
    ("json", Format::Json),
    ("tubi_json", Format::Json),
    ("text", Format::Text),
    ("parquet", Format::Parquet),
    ("arrow", Format::Arrow),
    ("delta", Format::Delta),
    ("delta_history", Format::DeltaHistory),
    ("delta_detail", Format::DeltaDetail),
];

/// A table's options are for writing it too.
const PARQUET_OPTIONS: &[&str] = &["mergeSchema", "datetimeRebaseMode", "int96RebaseMode", "parquet.compression"];

/// The format that follows `USING`, or stands before a path in backquotes.
pub fn format_named(name: &str, span: Span) -> Result<Format> {
    if let Some(&(_, format)) = FORMATS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)) {
        return Ok(format);
    }
    let others = ["orc", "avro", "xml", "jdbc", "binaryFile", "iceberg", "hive"];
    if let Some(other) = others.iter().find(|other| other.eq_ignore_ascii_case(name)) {
        return Err(Diagnostic::unsupported(format_args!("the format {other}"), span));
    }
    let unknown = Diagnostic::new("DATA_SOURCE_NOT_FOUND", format!("there is no format named {name}"), span);
    Err(match nearest(name, FORMATS.map(|(known, _)| known)) {
        Some(near) => unknown.with_help(format!("did you mean {near}?")),
        None => unknown,
    })
}

/// Finds the format for `read_files`, and adds its defaults to the options.
pub(super) fn for_read_files(
    given: &mut Given,
    declared: Option<&[Column]>,
    listing: &Result<(Options, Listing)>,
) -> Result<Format> {
    let span = given.span_of("path");
    let mut paths: Vec<&str> = given.visible_path().into_iter().chain(given.path_ending()).collect();
    if let Ok((_, listing)) = listing
        && !listing.files.is_empty()
    {
        paths = listing.files.iter().map(|file| &*file.name).collect();
    }
    let mut names = paths.iter().filter_map(|path| scan::format_by_extension(path));
    let help = "name it, as in read_files(path, format => 'csv')";
    let unclear = |why: String| Diagnostic::new("UNABLE_TO_INFER_FORMAT", why, span).with_help(help);
    let format = match (given.known.get("format"), names.next()) {
        (Some(name), _) => format_named(name, given.span_of("format"))?,
        (None, Some(name)) => match names.find(|&other| other != name) {
            Some(other) => return Err(unclear(format!("the files have more than one format: {name} and {other}"))),
            None => format_named(name, span)?,
        },
        (None, None) => match listing {
            Err(missing) if given.visible_path().is_some() => return Err(missing.clone()),
            _ => guessed(given, declared)
                .ok_or_else(|| unclear("no extension tells the format of the files".to_owned()))?,
        },
    };
    let is_tabbed = !paths.is_empty() && paths.iter().all(|path| path.to_ascii_lowercase().contains(".tsv"));
    // The files that the program is given may not be like any that were seen.
    if let Some((name, _)) = FORMATS.iter().find(|&&(_, known)| known == format).filter(|_| !given.has("format")) {
        given.set(scan::ASSUMED_FORMAT, name);
    }
    if format == Format::Csv {
        given.set_default("header", "true");
        given.set_default("inferSchema", "true");
        // With a header, the reader finds each file's separator.
        if is_tabbed && !given.has("delimiter") && given.known.flag("header").ok().flatten() == Some(false) {
            given.set_default("sep", "\t");
        }
    }
    Ok(format)
}

/// Where the path is a parameter, a variant column stands for JSON, and a flat schema for CSV.
fn guessed(given: &Given, declared: Option<&[Column]>) -> Option<Format> {
    if given.has("singleVariantColumn") {
        return Some(Format::Json);
    }
    let is_plain = |column: &Column| !column.ty.is_nested() && column.ty != Type::Variant;
    declared.map(|columns| if columns.iter().all(is_plain) { Format::Csv } else { Format::Json })
}

pub(super) fn check_options(format: Format, given: &Given) -> Result<()> {
    let (reader, known): (_, &[&[&str]]) = match format {
        Format::Csv => ("the CSV reader", &[csv::OPTIONS, scan::OPTIONS, scan::TEXT_OPTIONS]),
        Format::Json => ("the JSON reader", &[json_reader::OPTIONS, scan::OPTIONS, scan::TEXT_OPTIONS]),
        Format::Text => ("the text reader", &[text::OPTIONS, scan::OPTIONS, scan::TEXT_OPTIONS]),
        Format::Parquet => ("the Parquet reader", &[PARQUET_OPTIONS, scan::OPTIONS]),
        Format::Arrow => ("the Arrow reader", &[&["mergeSchema"], scan::OPTIONS]),
        Format::Delta | Format::DeltaHistory | Format::DeltaDetail => ("the Delta reader", &[delta::OPTIONS]),
    };
    let known = [known, &[COMPILE_TIME, &[scan::ASSUMED_FORMAT, scan::TABLE_LOCATION]]].concat();
    for (name, span) in given.names() {
        check_name(name, reader, &known).map_err(Diagnostic::at(span))?;
    }
    given.check(|options| {
        Rules::new(options, Zone::UTC, Origin::File)?;
        match format {
            Format::Csv => Csv::new(options).map(drop),
            Format::Json => JsonOptions::new(options).map(drop),
            Format::Text => text::separator(options).map(drop),
            Format::Parquet | Format::Arrow => options.flag("mergeSchema").map(drop),
            Format::Delta | Format::DeltaHistory | Format::DeltaDetail => Ok(()),
        }
    })
}

/// The columns of a source for which there is nothing to infer.
pub(super) fn fixed_schema(format: Format, common: &ReadOptions) -> Option<Vec<Column>> {
    match (format, &common.variant_column) {
        (Format::Text, _) => Some(vec![Column::new("value", Type::String, true)]),
        (_, name) => Some(vec![Column::new(name.as_ref()?, Type::Variant, true)]),
    }
}

pub(super) fn infer_schema(format: Format, context: &Context, options: &Options) -> Result<Vec<Column>, Error> {
    match format {
        Format::Json => json_reader::infer_schema(context, options),
        Format::Csv => csv::infer_schema(context, options),
        _ => Err(Error::unsupported("inferring a schema for this format")),
    }
}

/// Whether a field of the records can have the column's type.
pub(super) fn check_type(format: Format, column: &Column) -> Result<(), Error> {
    let (name, fits) = match format {
        Format::Csv => ("CSV", !column.ty.is_nested() && column.ty != Type::Interval),
        Format::Json | Format::DeltaHistory | Format::DeltaDetail => return json_reader::check_type(column.ty),
        Format::Text => ("text", column.ty == Type::String),
        Format::Parquet | Format::Delta => ("Parquet", column.ty != Type::Interval),
        Format::Arrow => return Ok(()),
    };
    let message = || format!("a {name} file cannot hold the column {} of type {}", column.name, column.ty.sql());
    if fits { Ok(()) } else { Err(Error::new("UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE", message())) }
}
