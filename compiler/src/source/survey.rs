//! Gets from a connector what only it can see of some files. The host puts the question, and may remember the answer.

use sparkql_runtime::{
    Column, Error, Options,
    scan::{INFERRED_SCHEMA, Listing, Survey},
    store::Service,
};

use super::{infer, options::Given};
use crate::{
    Diagnostic, Host, Result,
    plan::{Connector, Format},
    syntax::parse_schema,
};

/// With no `listing` to tell whether the files have changed, the answer is not remembered.
pub(super) fn survey(
    connector: Connector,
    given: &mut Given,
    listing: Option<&Listing>,
    host: &mut dyn Host,
) -> Result<Survey> {
    given.require_values()?;
    let (span, mut options) = (given.span_of("path"), given.for_looking(&host.base())?);
    let mut key = None;
    if let Some(listing) = listing {
        match infer::spooled(listing, host, span)? {
            Some(copy) => {
                options.set("path", &copy.to_string_lossy());
                given.read_saved_pipe();
            }
            None => key = infer::key_for(&connector, &options, &listing.files),
        }
    }
    given.set(INFERRED_SCHEMA, "true");
    if let Some(survey) = key.as_ref().and_then(|key| understood(&host.remembered_schema(key)?).ok()) {
        return Ok(survey);
    }
    let answer = ask(connector, &options, host).map_err(Diagnostic::at(span))?;
    key.iter().for_each(|key| host.remember_schema(key, &answer));
    understood(&answer).map_err(Diagnostic::at(span))
}

/// The files that `options` name on a store.
pub(super) fn listing_on_store(options: &Options, host: &mut dyn Host) -> Result<Listing, Error> {
    Ok(Listing::from_text(&understood(&ask(Connector::Stores, options, host)?)?.listing))
}

/// The columns of CSV or JSON files on a store.
pub(super) fn columns_on_store(format: Format, options: &Options, host: &mut dyn Host) -> Result<Vec<Column>, Error> {
    let mut options = options.clone();
    options.set("format", if format == Format::Csv { "csv" } else { "json" });
    Ok(understood(&ask(Connector::Stores, &options, host)?)?.columns)
}

fn understood(answer: &str) -> Result<Survey, Error> {
    let survey = Survey::from_text(answer, &|columns| parse_schema(columns).ok());
    survey.ok_or_else(|| Error::unsupported("the names or the nesting of these files' columns"))
}

fn ask(connector: Connector, options: &Options, host: &mut dyn Host) -> Result<String, Error> {
    host.survey(connector, options).unwrap_or_else(|| {
        if options.get("path").and_then(Service::of).is_some() {
            let message = "cannot look at the files: a program is compiled without the network";
            let help = "write the format and the schema, or name a local file like them with the option sample";
            return Err(Error::new("UNABLE_TO_INFER_SCHEMA", message).with_help(help));
        }
        let message = format!("cannot infer a schema: that takes the connector {connector}");
        let help = match connector {
            Connector::Delta => "write the schema, or use the build step with sparkql's feature `delta`".to_owned(),
            _ => format!("write the schema, or turn on sparkql's feature `{connector}`"),
        };
        Err(Error::new("UNABLE_TO_INFER_SCHEMA", message).with_help(help))
    })
}
