//! CSV: reading files, inferring their schema, and writing rows.
//!
//! A file's `head` settles its layout. A `walk` then goes through each piece. Lines that the `kernel`s accept come in
//! batches, which are converted a column at a time into `cells`. Any other line goes to the `plain` parser, which alone
//! knows the lenient spellings and the recovery rules.
//!
//! Nothing here opens a file, counts a line for a message, or knows what a mode does: that is [`scan`](crate::scan)'s.

mod block;
mod cells;
mod dialect;
mod format;
mod framing;
mod head;
mod header;
mod infer;
mod kernel;
mod plain;
mod record;
mod scan;
mod tasks;
#[cfg(test)]
mod tests;
mod text;
mod walk;
mod write;

pub use block::Block;
pub use cells::{Record, Stored};
pub use format::{Csv, OPTIONS};
pub use infer::infer_schema;
pub use scan::Scan;
pub use text::TextReader;
pub use write::Writer;
pub(crate) use write::write_bytes;
