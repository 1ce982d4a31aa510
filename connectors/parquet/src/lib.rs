//! Reads and writes Parquet for sparkql's queries.

mod read;
pub mod write;

pub use read::{open, scan, survey};
pub use sparkql_arrow::Scan;
