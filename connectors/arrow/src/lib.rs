//! Reads and writes Arrow for sparkql's queries.

mod cells;
pub mod read;
pub mod write;

pub use arrow_array;
pub use arrow_schema;
pub use cells::CellStream;
pub use read::{Scan, open, survey};
