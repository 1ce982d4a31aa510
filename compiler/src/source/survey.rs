//! Gets from a connector what only it can see of some files. The host puts the question, and may remember the answer.

use sparkql_runtime::{
    Error, Options,
    scan::{INFERRED_SCHEMA, Listing, STANDARD_INPUT, Survey},
};

use super::{infer, options::Given};
use crate::{Diagnostic, Host, Result, plan::Connector, syntax::parse_schema};

/// `listing` is `None` for files that the compiler cannot list by itself. No answer about those is remembered.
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
                given.set("path", STANDARD_INPUT);
            }
            None => key = Some(infer::key_for(&connector, &options, &listing.files)),
        }
    }
    given.set(INFERRED_SCHEMA, "true");
    let parse = |text: &str| Survey::from_text(text, &|columns| parse_schema(columns).ok());
    if let Some(survey) = key.as_ref().and_then(|key| parse(&host.remembered_schema(key)?)) {
        return Ok(survey);
    }
    let answer = ask(connector, &options, host).map_err(Diagnostic::at(span))?;
    key.iter().for_each(|key| host.remember_schema(key, &answer));
    parse(&answer).ok_or_else(|| Diagnostic::unsupported("the names or the nesting of these files' columns", span))
}

fn ask(connector: Connector, options: &Options, host: &mut dyn Host) -> Result<String, Error> {
    host.survey(connector, options).unwrap_or_else(|| {
        let message = format!("cannot infer a schema: that takes the connector {connector}");
        let help = format!("write the schema, or for local files turn on sparkql's feature `{connector}`");
        Err(Error::new("UNABLE_TO_INFER_SCHEMA", message).with_help(help))
    })
}
