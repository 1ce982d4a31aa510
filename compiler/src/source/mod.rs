//! Turns the mention of some files into a [`FileSource`]: checks its options, and settles its columns.
//!
//! This stage looks at files through the runtime's own readers. It never sees the syntax tree, or the query that the
//! files are read for.

use std::rc::Rc;

use sparkql_runtime::{Column, error::nearest};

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
    /// The declared columns, with any partition columns. For `read_files`, what its option `schema` spells.
    pub schema: Option<Vec<Column>>,
    /// The names after `PARTITIONED BY`. If there are none, the folders tell.
    pub partitioned_by: Vec<String>,
    /// The script's parameters so far.
    pub parameters: &'a [Parameter],
    /// The session's time zone.
    pub zone: &'a str,
    pub span: Span,
}

const FORMATS: [(&str, Format); 4] =
    [("csv", Format::Csv), ("json", Format::Json), ("tubi_json", Format::Json), ("text", Format::Text)];

/// The format that follows `USING`, or stands before a path in backquotes.
pub fn format_named(name: &str, span: Span) -> Result<Format> {
    if let Some(&(_, format)) = FORMATS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)) {
        return Ok(format);
    }
    let others = ["parquet", "arrow", "delta", "orc", "avro", "xml", "jdbc", "binaryFile", "iceberg", "hive"];
    if let Some(other) = others.iter().find(|other| other.eq_ignore_ascii_case(name)) {
        return Err(Diagnostic::unsupported(format_args!("the format {other}"), span));
    }
    let unknown = Diagnostic::new("DATA_SOURCE_NOT_FOUND", format!("there is no format named {name}"), span);
    Err(match nearest(name, FORMATS.map(|(known, _)| known)) {
        Some(near) => unknown.with_help(format!("did you mean {near}?")),
        None => unknown,
    })
}

/// The source that `request` describes. Its columns are its `schema` and then its `partitions`.
pub fn open(request: Request, _host: &mut dyn Host) -> Result<Rc<FileSource>> {
    let Request { id, name, format, options, schema, span, .. } = request;
    let (Some(format), Some(schema)) = (format, schema) else {
        return Err(Diagnostic::unsupported("files without a format and a schema", span));
    };
    let name = name.unwrap_or_default();
    Ok(Rc::new(FileSource { id, name, format, options, schema, partitions: Vec::new(), bytes: None, span }))
}
