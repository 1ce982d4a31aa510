//! Turns the mention of some files into a [`FileSource`]: checks its options, and settles its columns.
//!
//! This stage looks at files through the runtime's own readers, or asks a connector through the host. It never sees the query that they are read for.

mod columns;
mod format;
mod infer;
mod options;
mod survey;

use std::rc::Rc;

pub use format::format_named;
use sparkql_runtime::{
    Column,
    scan::{self, Listing, ReadOptions},
    store::Service,
};

use self::options::Given;
use crate::{
    Diagnostic, Host, Result, Span,
    plan::{Expr, FileSource, Format, Parameter},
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
    let Request { id, name, format, options, schema, partitioned_by, parameters, zone, span } = request;
    let mut given = Given::new(options, parameters, zone, host, span)?;
    let declared = given.schema()?.or(schema);
    let common = given.common()?;
    let listing = look(&given, host, declared.is_some() || common.variant_column.is_some());
    let format = match format {
        Some(format) => format,
        None => format::for_read_files(&mut given, declared.as_deref(), &listing)?,
    };
    format::check_options(format, &given)?;
    // The format may have added defaults.
    let listing = listing.and_then(|(_, listing)| Ok((given.for_looking(&host.base())?, listing)));
    let mut found = listing.as_ref().map_or(Vec::new(), |(_, listing)| scan::infer_partitions(&listing.files));
    let is_declared = declared.is_some();
    let mut bytes = listing.as_ref().ok().and_then(|(_, listing)| listing.files.iter().map(|file| file.size).sum());
    let mut rows = None;
    let all = match (declared.or_else(|| format::fixed_schema(format, &common)), format.connector()) {
        (Some(columns), _) => columns,
        (None, Some(connector)) => {
            let is_remote = given.visible_path().and_then(Service::of).is_some();
            let local = (!is_remote).then(|| listing.as_ref().map(|(_, listing)| listing).map_err(Clone::clone));
            let survey = survey::survey(connector, &mut given, local.transpose()?, host)?;
            (found, bytes, rows) = (survey.partitions, survey.bytes, survey.rows);
            survey.columns
        }
        (None, None) => infer::schema(format, &mut given, listing.as_ref().map_err(Clone::clone)?, host)?,
    };
    let located = Diagnostic::at(span);
    let (schema, partitions) =
        columns::settle(format, all, is_declared, found, &partitioned_by, &common).map_err(located)?;
    let name = name.unwrap_or_else(|| given.shown_path());
    let roles = schema.iter().map(|column| common.role_of(column)).collect();
    Ok(Rc::new(FileSource { id, name, format, options: given.for_run(), schema, roles, partitions, bytes, rows, span }))
}

/// The files that the compiler may look at, and the options that name them. An error counts only where they are needed.
fn look(given: &Given, host: &mut dyn Host, has_schema: bool) -> Result<(sparkql_runtime::Options, Listing)> {
    let options = given.for_looking(&host.base())?;
    let listing = ReadOptions::new(&options).and_then(|common| scan::list(&common));
    let listing = listing.map_err(Diagnostic::at(given.span_of("path")))?;
    // With a schema, only the names of folders count.
    let files = listing.files.iter().filter(|file| !has_schema && !file.is_stream()).map(|file| &file.path);
    let folders = listing.roots.iter().filter(|root| root.is_dir());
    folders.chain(files).for_each(|path| host.depends_on(path.clone()));
    Ok((options, listing))
}
