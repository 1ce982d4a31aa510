//! `SET`: the settings that are obeyed, those that change nothing, and the refusal of the rest.

use sparkql_runtime::{datetime::Zone, function::Prepare};

use crate::{Diagnostic, Result, Span};

/// What Spark's settings must be for it to give our results. Any other value is refused.
const FIXED: &[(&str, &str)] = &[
    ("spark.sql.ansi.enabled", "true"),
    ("spark.sql.ansi.doubleQuotedIdentifiers", "false"),
    ("spark.sql.ansi.enforceReservedKeywords", "false"),
    ("spark.sql.caseSensitive", "false"),
    ("spark.sql.columnNameOfCorruptRecord", "_corrupt_record"),
    ("spark.sql.crossJoin.enabled", "true"),
    ("spark.sql.decimalOperations.allowPrecisionLoss", "true"),
    ("spark.sql.files.ignoreCorruptFiles", "false"),
    ("spark.sql.files.ignoreMissingFiles", "false"),
    ("spark.sql.groupByAliases", "true"),
    ("spark.sql.groupByOrdinal", "true"),
    ("spark.sql.legacy.timeParserPolicy", "CORRECTED"),
    ("spark.sql.mapKeyDedupPolicy", "EXCEPTION"),
    ("spark.sql.orderByOrdinal", "true"),
    ("spark.sql.parser.escapedStringLiterals", "false"),
    ("spark.sql.sources.partitionOverwriteMode", "dynamic"),
    ("spark.sql.storeAssignmentPolicy", "ANSI"),
    ("spark.sql.timestampType", "TIMESTAMP_LTZ"),
];

/// How the names of the settings start, after `spark.sql.`, that change only how fast Spark is.
const TUNING: &[&str] = &[
    "adaptive.",
    "autoBroadcastJoinThreshold",
    "broadcastTimeout",
    "cbo.",
    "codegen.",
    "constraintPropagation.",
    "csv.filterPushdown.",
    "csv.parser.columnPruning.",
    "cteRecursionRowLimit",
    "debug.",
    "exchange.",
    "execution.",
    "files.max",
    "files.min",
    "files.openCostInBytes",
    "hive.",
    "inMemoryColumnarStorage.",
    "join.",
    "json.filterPushdown.",
    "leafNodeDefaultParallelism",
    "limit.",
    "maxPlanStringLength",
    "objectHashAggregate.",
    "operatorPipeSyntaxEnabled",
    "optimizer.",
    "parquet.columnarReaderBatchSize",
    "parquet.enableVectorizedReader",
    "parquet.filterPushdown",
    "pivotMaxValues",
    "repl.",
    "shuffle.",
    "sort.",
    "sources.bucketing.",
    "sources.parallelPartitionDiscovery.",
    "statistics.",
    "subexpressionElimination.",
    "ui.",
    "windowExec.",
];

const ZONE: &str = "spark.sql.session.timeZone";
const REGEX_NAMES: &str = "spark.sql.parser.quotedRegexColumnNames";
const MOST_ROUNDS: &str = "spark.sql.cteRecursionLevelLimit";

#[derive(Clone)]
pub struct Settings {
    pub zone: String,
    /// Whether a name in backquotes, in a select list, is a regular expression.
    pub regex_names: bool,
    pub most_rounds: u32,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings { zone: Zone::UTC.id().to_owned(), regex_names: false, most_rounds: 100 }
    }
}

impl Settings {
    pub fn set_zone(&mut self, zone: &str, span: Span) -> Result<()> {
        if Zone::prepare(zone).is_err() {
            return Err(Diagnostic::new("INVALID_CONF_VALUE.TIME_ZONE", format!("'{zone}' is not a time zone"), span)
                .with_help("give a region such as 'Europe/Paris', or an offset such as '+01:00'"));
        }
        zone.clone_into(&mut self.zone);
        Ok(())
    }

    pub fn set(&mut self, key: &str, value: &str, span: Span) -> Result<()> {
        let invalid = |takes| Diagnostic::new("INVALID_CONF_VALUE.TYPE_MISMATCH", format!("{key} takes {takes}"), span);
        let refuse = || Diagnostic::unsupported(format_args!("setting {key} to {value}"), span);
        match key {
            ZONE => self.set_zone(value, span)?,
            REGEX_NAMES => self.regex_names = value.to_lowercase().parse().map_err(|_| invalid("true or false"))?,
            MOST_ROUNDS if value == "-1" => self.most_rounds = u32::MAX,
            MOST_ROUNDS => self.most_rounds = value.parse().map_err(|_| invalid("a whole number"))?,
            _ => match (FIXED.iter().find(|(known, _)| *known == key), key.strip_prefix("spark.sql.")) {
                (Some((_, fixed)), _) if !fixed.eq_ignore_ascii_case(value) => {
                    return Err(refuse().with_note(format!("it is always {fixed}")));
                }
                (None, Some(rest)) if !TUNING.iter().any(|start| rest.starts_with(start)) => {
                    return Err(refuse().with_note("it could change a result"));
                }
                _ => {}
            },
        }
        Ok(())
    }

    /// Resets one setting, or all.
    pub fn reset(&mut self, key: Option<&str>) {
        let default = Settings::default();
        match key {
            None => *self = default,
            Some(ZONE) => self.zone = default.zone,
            Some(REGEX_NAMES) => self.regex_names = default.regex_names,
            Some(MOST_ROUNDS) => self.most_rounds = default.most_rounds,
            Some(_) => {}
        }
    }
}
