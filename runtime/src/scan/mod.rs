//! What all readers of files share: finding the files, turning them into UTF-8, cutting them into pieces for the
//! threads, and dealing with malformed records.
//!
//! Nothing here knows a format. A reader implements [`Framing`] to say where its records end, holds a [`Source`], and
//! turns each [`Piece`] into blocks for generated code:
//!
//! ```text
//! source.each_piece(worker, &mut |piece, layout, scratch| {
//!     // For each record of piece.text:
//!     piece.count_records(1);
//!     let keep = piece.malformed(&Fault { .. })?;          // if it is malformed
//!     visit(&mut block).map_err(|error| piece.locate(error, block.offset))
//! })
//! ```

mod ahead;
mod buffer;
mod compression;
mod contents;
mod cursor;
mod decode;
mod encoding;
mod file;
mod files;
mod format;
mod framing;
mod glob;
mod keys;
mod ledger;
mod list;
mod listing;
mod options;
mod partition;
mod piece;
mod rejects;
mod rows;
pub(crate) mod share;
mod source;
mod stream;
mod survey;
mod table;
pub(crate) mod table_log;
mod tally;
mod task;
#[cfg(test)]
mod tests;
pub mod text;

pub use contents::{Contents, Onward};
pub use file::{File, METADATA, STANDARD_INPUT};
pub use files::{Files, Opened};
pub use format::{ASSUMED_FORMAT, format_by_extension};
pub use framing::{Boundary, Framing, Head, Window, line_boundary};
pub use list::list;
pub use listing::Listing;
pub(crate) use options::corrupt_column;
pub use options::{Mode, OPTIONS, ReadOptions, TABLE_LOCATION, TEXT_OPTIONS, check_corrupt_column};
pub use partition::{NULL_PARTITION, infer_partitions};
pub use piece::{Fault, Piece};
pub use rows::{Block, Record, Rows, VisitBlock};
pub use share::Divisible;
pub use source::{Source, Visit};
pub use survey::{INFERRED_SCHEMA, Survey, Surveyor};
pub use table::{Role, Slot, Table, Test};
pub use task::assigned;
