//! What the compiler, which reaches no store, asks about the files on one.

use sparkql_runtime::{
    Context, Options, Result, csv, json_reader,
    scan::{self, ReadOptions, Survey},
};

/// The columns of the files if the option `format` is `csv` or `json`, and else the files themselves.
pub fn survey(context: &Context, options: &Options) -> Result<Survey> {
    let columns = match options.get("format") {
        Some("csv") => csv::infer_schema(context, options)?,
        Some("json") => json_reader::infer_schema(context, options)?,
        _ => return Ok(Survey { listing: scan::list(&ReadOptions::new(options)?)?.to_text(), ..Survey::default() }),
    };
    Ok(Survey { columns, ..Survey::default() })
}
