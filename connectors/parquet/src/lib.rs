//! Reads and writes Parquet for sparkql's queries.

pub mod write;
