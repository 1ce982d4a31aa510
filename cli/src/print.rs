//! Standard output, for all but a query's rows.

use std::io::{self, Write};

use sparkql_runtime::{output::write_failure, program::Failure};

/// A closed pipe is no failure.
pub fn print(text: &str) -> Result<(), Failure> {
    match io::stdout().write_all(text.as_bytes()).map_err(write_failure) {
        Err(error) if !error.is_cancelled() => Err(error.into()),
        _ => Ok(()),
    }
}
