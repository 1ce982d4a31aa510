//! Arrow to rows, for Arrow's own files, for batches in memory, and for any [`Format`] that can be decoded to Arrow.
//!
//! A [`Scan`] deals the [`Part`]s of its files out to threads. A part hands its batches to a [`Walk`], which leaves out
//! the rows that cannot be wanted, and gives generated code the rest as a [`Block`] of typed slices. Nothing but `ipc`
//! and `messages` knows how a file is laid out.

mod batches;
mod binding;
mod block;
mod calendar;
mod condition;
mod decoded;
mod failure;
mod ipc;
mod messages;
mod nested;
mod scalar;
mod scan;
mod schema;
mod shape;
mod survey;
#[cfg(test)]
mod tests;
mod variant;
mod vector;
mod walk;

pub use batches::Batches;
pub use binding::{Binding, Bound, Reading};
pub use block::Block;
pub use calendar::Calendar;
pub use condition::{Condition, Summary};
pub use decoded::Decoded;
pub use failure::{Failure, damaged, guarded};
pub use ipc::{open, survey};
pub use scan::{Deletions, Format, Part, Parts, Scan};
pub use schema::{UUID, VARIANT, inner_fields, may_be_read_as, sql_type};
pub use shape::Shape;
pub use survey::{Outline, survey_with};
pub use vector::{Cell, Column};
pub use walk::{BLOCK_ROWS, Walk};
