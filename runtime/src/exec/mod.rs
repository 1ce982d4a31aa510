//! Runs pipelines on threads, keeping the input's order where it counts.
//!
//! A pipeline takes rows from a *source* through generated code into one or more *sinks*:
//!
//! ```text
//! context.pipeline(source.pieces(), &|worker| {
//!     let mut lane = sink.lane(worker);
//!     source.each_block(worker, &mut |block| {
//!         while let Some(record) = block.next_record()? {
//!             lane.push(..)?;
//!         }
//!         lane.end_block()
//!     })?;
//!     lane.finish()
//! })?;
//! ```
//!
//! A source cuts its rows into numbered *pieces*, which threads claim in order through [`Worker::next_piece`]. A piece
//! has one or more blocks. A *lane* is one thread's end of a sink. Several pipelines may feed a sink, one after another.

mod context;
mod inputs;
mod limit;
mod memory;
mod pivot;
mod program;
mod range;
mod worker;

pub(crate) use context::CORES;
pub use context::{Context, Settings};
pub(crate) use inputs::Input;
pub use inputs::{Inputs, locked};
pub use limit::Limit;
pub use memory::{Memory, Reservation};
pub use pivot::{MOST_PIVOT_COLUMNS, Pivot, heading_name, too_many_pivot_columns};
pub use program::{Parameter, Prepared, Program, Run};
pub use range::Range;
pub use worker::{STACK_SIZE, Worker};

use crate::{Result, Value};

/// Takes the rows of a statement's result.
pub trait Sink: Sync {
    fn lane<'a>(&'a self, worker: &'a Worker) -> Box<dyn Lane + 'a>;
}

/// One thread's end of a [`Sink`]. It keeps the input's order by [`Worker::in_turn`] or [`Worker::wait_for_turn`].
pub trait Lane {
    fn push(&mut self, row: &[Value]) -> Result<()>;

    fn end_block(&mut self) -> Result<()>;

    fn finish(&mut self) -> Result<()> {
        Ok(())
    }
}

/// The items, or one `None` if there are none: the rows of an outer generator.
#[inline]
pub fn or_none<T>(items: impl Iterator<Item = T>) -> impl Iterator<Item = Option<T>> {
    let mut items = items.fuse();
    std::iter::once(items.next()).chain(items.map(Some))
}
