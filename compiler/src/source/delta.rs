//! What the compiler knows of Delta without its connector: the options, and the columns of `DESCRIBE`.

use sparkql_runtime::{Column, scan::Survey, store::Location};

use super::{options::Given, survey};
use crate::{
    Host, Result,
    plan::{Connector, Format},
    syntax::parse_schema,
};

pub(super) const OPTIONS: &[&str] = &["path", "timeZone", "versionAsOf", "timestampAsOf", "partitionedBy"];

const HISTORY: &str = "
    version BIGINT, timestamp TIMESTAMP, userId STRING, userName STRING, operation STRING,
    operationParameters MAP<STRING, STRING>,
    job STRUCT<jobId: STRING, jobName: STRING, jobRunId: STRING, runId: STRING, jobOwnerId: STRING, triggerType: STRING>,
    notebook STRUCT<notebookId: STRING>, clusterId STRING, readVersion BIGINT, isolationLevel STRING,
    isBlindAppend BOOLEAN, operationMetrics MAP<STRING, STRING>, userMetadata STRING, engineInfo STRING";

const DETAIL: &str = "
    format STRING, id STRING, name STRING, description STRING, location STRING, createdAt TIMESTAMP,
    lastModified TIMESTAMP, partitionColumns ARRAY<STRING>, clusteringColumns ARRAY<STRING>, numFiles BIGINT,
    sizeInBytes BIGINT, properties MAP<STRING, STRING>, minReaderVersion INT, minWriterVersion INT,
    tableFeatures ARRAY<STRING>";

/// The columns of a table, or of its description. Its log is asked, and its folder is never listed.
pub(super) fn outline(
    format: Format,
    given: &mut Given,
    declared: Option<Vec<Column>>,
    host: &mut dyn Host,
) -> Result<Survey> {
    let of = |columns| Survey { columns, ..Default::default() };
    if format != Format::Delta {
        let own = if format == Format::DeltaHistory { HISTORY } else { DETAIL };
        return declared.map_or_else(|| parse_schema(own), Ok).map(of);
    }
    let found = survey::survey(Connector::Delta, given, None, host);
    if let (Ok(_), Some(Ok(Location::Local(path)))) = (&found, given.visible_path().map(Location::of)) {
        host.depends_on(host.base().join(path).join("_delta_log"));
    }
    match declared {
        // The table may not be there until the program runs.
        Some(columns) => Ok(Survey { columns, ..found.unwrap_or_default() }),
        None => found,
    }
}
