//! Rows as Arrow: batches in memory, files and streams. It never knows what makes the rows.

mod batch;
mod column;
mod ipc;
mod schema;

use arrow_schema::ArrowError;
pub use batch::{BatchBuilder, BatchSink, schema_of};
pub use ipc::{file_format, stream_format};
pub use schema::field;
use sparkql_runtime::Error;

#[cold]
fn failure(error: ArrowError) -> Error {
    let cause = if let ArrowError::InvalidArgumentError(cause) = error { cause } else { error.to_string() };
    Error::new("TASK_WRITE_FAILED", format!("the rows could not be written as Arrow: {cause}"))
}
