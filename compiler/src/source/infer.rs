//! Gets the schema of files that have none declared: from the host's memory, or by reading them.

use std::{fmt::Debug, fs, path::PathBuf};

use sha2::{Digest, Sha256};
use sparkql_runtime::{
    Column, Context, Error, Options, Settings, Type,
    scan::{File, Listing, STANDARD_INPUT},
    store::Service,
};

use super::{format, options::Given, survey};
use crate::{Diagnostic, Host, Result, Span, plan::Format, syntax::parse_schema};

/// Fewer bytes than this are read faster than a schema is remembered.
const WORTH_REMEMBERING: u64 = 1 << 20;
/// Keys that are data, such as ids, make a schema that grows with the input.
const MOST_FIELDS: usize = 20_000;

pub(super) fn schema(
    format: Format,
    given: &mut Given,
    (options, listing): &(Options, Listing),
    host: &mut dyn Host,
) -> Result<Vec<Column>> {
    given.require_values()?;
    let span = given.span_of("path");
    let context = Context::new(Settings { max_malformed: None, ..host.settings() });
    let mut options = options.clone();
    // Only that it is set counts: malformed records then have no column.
    if given.has("badRecordsPath") {
        options.set("badRecordsPath", "");
    }
    if let Some(copy) = spooled(listing, host, span)? {
        let copy = fs::File::open(copy).map_err(|error| cannot(&format!("cannot save the input: {error}"), span))?;
        context.inputs().bind_file(STANDARD_INPUT, copy);
        options.set("path", STANDARD_INPUT);
        given.read_saved_pipe();
    }
    let is_remote = options.get("path").and_then(Service::of).is_some();
    let bytes = listing.files.iter().map(|file| file.size).sum::<Option<u64>>();
    let key = key_for(&format, &options, &listing.files).filter(|_| is_remote || bytes >= Some(WORTH_REMEMBERING));
    let remembered = key.as_ref().and_then(|key| parse_schema(&host.remembered_schema(key)?).ok());
    if let Some(columns) = remembered {
        return Ok(columns);
    }
    let columns = match is_remote {
        true => survey::columns_on_store(format, &options, host),
        false => format::infer_schema(format, &context, &options),
    };
    let columns = columns.map_err(Diagnostic::at(span))?;
    let whole = Type::structure(columns.iter().map(|column| column.field()));
    if count_fields(whole) > MOST_FIELDS {
        let error = Error::unsupported(format_args!("an inferred schema of more than {MOST_FIELDS} fields"));
        let help = "write a schema with a MAP for the keys that vary, or use the option singleVariantColumn";
        return Err(Diagnostic { error: error.with_help(help), span });
    }
    if let Some(key) = key {
        host.remember_schema(&key, &whole.sql());
    }
    Ok(columns)
}

/// The copy of a pipe, if that is what `listing` has. It fails if there is nothing to infer a schema from.
pub(super) fn spooled(listing: &Listing, host: &mut dyn Host, span: Span) -> Result<Option<PathBuf>> {
    match &listing.files[..] {
        [] => Err(listing.notes.iter().take(5).fold(cannot("there are no files", span), Diagnostic::with_note)),
        [pipe] if pipe.is_stream() => {
            let Some(copy) = host.spool(&pipe.path) else {
                let help = "write the schema, or name a file like it with the option sample";
                return Err(cannot(&format!("{} can be read only once", pipe.name), span).with_help(help));
            };
            copy.map(Some).map_err(|error| cannot(&format!("cannot save {}: {error}", pipe.name), span))
        }
        _ => Ok(None),
    }
}

fn cannot(why: &str, span: Span) -> Diagnostic {
    Diagnostic::new("UNABLE_TO_INFER_SCHEMA", format!("cannot infer a schema: {why}"), span)
}

/// What stands for all that could change the answer of `reader`. `None` if a file's time is not known.
pub(super) fn key_for(reader: &dyn Debug, options: &Options, files: &[File]) -> Option<String> {
    let mut digest = Sha256::new();
    digest.update(format!("{:?}", (env!("CARGO_PKG_VERSION"), reader, options, std::env::current_dir().ok())));
    files.iter().for_each(|file| digest.update(format!("{:?}", (&file.path, file.size, file.modified))));
    files.iter().all(|file| file.modified != 0).then(|| format!("{:x}", digest.finalize()))
}

fn count_fields(ty: Type) -> usize {
    match ty {
        Type::Array(element) => count_fields(*element),
        Type::Struct(fields) => fields.iter().map(|field| 1 + count_fields(field.ty)).sum(),
        _ => 0,
    }
}
