//! The operators that hold rows. Each is a sink, then `finish` makes it a source; see [`exec`](crate::exec).
//!
//! They take rows as [bytes](crate::row), draw on the run's [`Memory`](crate::exec::Memory), and spill past it. They
//! know nothing of SQL types, or of where rows come from.

mod choices;
mod groups;
mod index;
pub mod join;
mod prefetch;
mod recursion;
mod rows;
mod sort;
pub mod spill;
mod state;
mod store;
#[cfg(test)]
mod tests;
pub mod window;

use std::sync::{Mutex, PoisonError};

pub use choices::Choices;
pub use groups::{GroupBlock, GroupLane, Grouped, Groups, Total, TotalLane};
pub use recursion::Recursion;
pub use rows::Block;
pub(crate) use rows::Rows;
pub use sort::{Sort, SortLane, Sorted, SortedBlock};
pub use state::{Saved, State, merge_saved, saved_in};
pub use store::{Store, StoreLane, Stored};

use crate::{Result, Worker, exec::locked};

fn unlocked<T>(mutex: Mutex<T>) -> T {
    mutex.into_inner().unwrap_or_else(PoisonError::into_inner)
}

/// Calls `visit` on those of the pieces `0..pieces` that this thread claims.
fn each_piece(worker: &Worker, pieces: usize, visit: &mut dyn FnMut(usize) -> Result<()>) -> Result<()> {
    while let Some(piece) = worker.next_piece()?.filter(|&piece| piece < pieces as u64) {
        visit(piece as usize)?;
    }
    Ok(())
}
