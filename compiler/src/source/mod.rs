//! Turns the mention of some files into a [`FileSource`]: checks its options, and settles its columns.
//!
//! This stage looks at files through the runtime's own readers, or asks a connector through the host. It never sees the query that they are read for.

mod columns;
mod delta;
mod format;
mod infer;
mod options;
mod survey;

use std::rc::Rc;

pub use format::format_named;
use sparkql_runtime::{
    Column,
    scan::{self, Listing, ReadOptions, Survey},
    store::Service,
    types::same_name,
};

use self::options::Given;
use crate::{
    Diagnostic, Host, Result, Span,
    plan::{Connector, Expr, FileSource, Format, Parameter},
};

/// What a script says about some files.
pub struct Request<'a> {
    /// A fresh one of the script's ids.
    pub id: u32,
    /// The name of the view or table, if there is one.
    pub name: Option<String>,
    /// `None` for `read_files`, which goes by its option `format` or the path's extension, and has its own defaults.
    pub format: Option<Format>,
    /// String expressions without columns. `path` is one of them.
    pub options: Vec<(String, Expr)>,
    /// The declared columns, with any partition columns. The option `schema` may spell them instead.
    pub schema: Option<Vec<Column>>,
    /// The names after `PARTITIONED BY`. If there are none, the folders tell.
    pub partitioned_by: Vec<String>,
    /// The script's parameters so far.
    pub parameters: &'a [Parameter],
    /// The session's time zone.
    pub zone: &'a str,
    pub span: Span,
}

/// The source that `request` describes. Its columns are its `schema` and then its `partitions`.
pub fn open(request: Request, host: &mut dyn Host) -> Result<Rc<FileSource>> {
    let Request { id, name, format, options, schema, mut partitioned_by, parameters, zone, span } = request;
    let mut given = Given::new(options, parameters, zone, host, span)?;
    let declared = given.schema()?.or(schema);
    let common = given.common()?;
    let named = given.known.get("format").filter(|_| format.is_none());
    let named = named.map(|name| format_named(name, given.span_of("format"))).transpose()?;
    let is_declared = declared.is_some();
    let (format, Survey { columns: all, partitions: found, bytes, rows, .. }) = match format.or(named) {
        Some(format) if format.connector() == Some(Connector::Delta) => {
            format::check_options(format, &given)?;
            let listed = given.known.get("partitionedBy").into_iter().flat_map(|names| names.split(','));
            partitioned_by.extend(listed.map(|name| name.trim().to_owned()));
            (format, delta::outline(format, &mut given, declared, host)?)
        }
        _ => outline(format, &mut given, declared, &common, host)?,
    };
    // Only a Delta table leaves its partition columns where its schema has them.
    let in_place = if format == Format::Delta { all.clone() } else { Vec::new() };
    let located = Diagnostic::at(span);
    let (schema, mut partitions) =
        columns::settle(format, all, is_declared, found, &partitioned_by, &common).map_err(located)?;
    let place = |partition: &Column| in_place.iter().position(|column| same_name(column.name, partition.name));
    partitions.sort_by_key(|partition| place(partition).unwrap_or(usize::MAX));
    let partition_places = partitions.iter().map_while(place).collect();
    let name = name.unwrap_or_else(|| given.shown_path());
    let roles = schema.iter().map(|column| common.role_of(column)).collect();
    let (is_saved, options) = (given.is_saved, given.for_run());
    Ok(Rc::new(FileSource {
        id,
        name,
        format,
        options,
        is_saved,
        schema,
        roles,
        partitions,
        partition_places,
        bytes,
        rows,
        span,
    }))
}

/// The format of the files that a path names, and what is known of them.
fn outline(
    format: Option<Format>,
    given: &mut Given,
    declared: Option<Vec<Column>>,
    common: &ReadOptions,
    host: &mut dyn Host,
) -> Result<(Format, Survey)> {
    let listing = look(given, host, declared.is_some() || common.variant_column.is_some());
    let format = match format {
        Some(format) => format,
        None => format::for_read_files(given, declared.as_deref(), &listing)?,
    };
    format::check_options(format, given)?;
    // The format may have added defaults.
    let listing = listing.and_then(|(_, listing)| Ok((given.for_looking(&host.base())?, listing)));
    let columns = match (declared.or_else(|| format::fixed_schema(format, common)), format.connector()) {
        (Some(columns), _) => columns,
        (None, Some(connector)) => return Ok((format, survey::survey(connector, given, Some(&listing?.1), host)?)),
        (None, None) => infer::schema(format, given, listing.as_ref().map_err(Clone::clone)?, host)?,
    };
    let files = listing.map(|(_, listing)| listing.files);
    let bytes = files.as_ref().ok().and_then(|files| files.iter().map(|file| file.size).sum());
    let partitions = scan::infer_partitions(&files.unwrap_or_default());
    Ok((format, Survey { columns, partitions, bytes, ..Survey::default() }))
}

/// The files that the compiler may look at, and the options that name them. An error counts only where they are needed.
fn look(given: &Given, host: &mut dyn Host, has_schema: bool) -> Result<(sparkql_runtime::Options, Listing)> {
    let options = given.for_looking(&host.base())?;
    let listing = match options.get("path").and_then(Service::of) {
        Some(_) => survey::listing_on_store(&options, host),
        None => ReadOptions::new(&options).and_then(|common| scan::list(&common)),
    };
    let listing = listing.map_err(Diagnostic::at(given.span_of("path")))?;
    // With a schema, only the names of folders count.
    let files = listing.files.iter().filter(|file| !has_schema && !file.is_stream()).map(|file| &file.path);
    let folders = listing.roots.iter().filter(|root| root.is_dir());
    folders.chain(files).for_each(|path| host.depends_on(path.clone()));
    Ok((options, listing))
}
