//! Words the kernel's errors as sparkql's, under Delta's names for them.

use std::fmt::Display;

use delta_kernel::{KernelError, KernelResult, history_manager::error::LogHistoryError, object_store};
use sparkql_arrow::read::guarded;
use sparkql_runtime::{
    Error, Result,
    store::{Location, masked},
};

pub const NO_TABLE: &str = "DELTA_MISSING_DELTA_TABLE";
pub const NO_VERSION: &str = "DELTA_VERSION_NOT_FOUND";

/// Calls the kernel, which meets some damage to a log with a panic.
pub fn calling<T>(table: &Location, call: impl FnOnce() -> KernelResult<T>) -> Result<T> {
    match guarded(|| Ok(call())) {
        Ok(outcome) => outcome.map_err(|error| explain(table, error)),
        Err(_) => Err(unreadable(table, "its log is damaged")),
    }
}

pub fn unreadable(table: &Location, why: impl Display) -> Error {
    let message = format!("cannot read the Delta table {}: {why}", table.shown().display());
    Error::new("FAILED_READ_FILE.NO_HINT", masked(&message))
}

pub fn unsupported(table: &Location, what: impl Display) -> Error {
    let message = format!("sparkql does not support {what}, which the Delta table {} has", table.shown().display());
    Error::new("DELTA_UNSUPPORTED_FEATURES_FOR_READ", message)
}

pub fn no_table(table: &Location) -> Error {
    let message = format!("{} is not a Delta table, since it has no _delta_log with a commit", table.shown().display());
    Error::new(NO_TABLE, message)
}

pub fn no_version(table: &Location, version: u64) -> Error {
    Error::new(NO_VERSION, format!("the log of the Delta table {} lacks version {version}", table.shown().display()))
}

fn explain(table: &Location, error: KernelError) -> Error {
    let shown = table.shown();
    match error {
        KernelError::Backtraced { source, .. } => explain(table, *source),
        KernelError::EmptyLog => no_table(table),
        KernelError::MissingVersion(version) => no_version(table, version),
        KernelError::Unsupported(what) => unsupported(table, format_args!("a feature ({what})")),
        KernelError::MaxCatalogVersion(_) => unsupported(table, "the feature catalogManaged"),
        KernelError::ObjectStore(error) => unreadable(table, sparkql_stores::explain(&error)),
        KernelError::LogHistory(error) => match *error {
            LogHistoryError::TimestampOutOfRange { .. } => {
                let message = format!("that time is before the oldest version of the Delta table {}", shown.display());
                Error::new("DELTA_TIMESTAMP_EARLIER_THAN_COMMIT_RETENTION", message)
            }
            LogHistoryError::Internal { source: Some(source), .. } => explain(table, *source),
            other => unreadable(table, other),
        },
        // What a store said may quote a credential, however many libraries have passed it on.
        other => match sparkql_stores::causes(&other).find_map(|cause| cause.downcast_ref::<object_store::Error>()) {
            Some(error) => unreadable(table, sparkql_stores::explain(error)),
            None => unreadable(table, other.to_string().split("Error performing").next().unwrap_or_default()),
        },
    }
}
