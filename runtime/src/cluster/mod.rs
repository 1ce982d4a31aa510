//! Runs a program's stages as the tasks of a cluster.
//!
//! One program has two parts to play. As the [`Driver`] it finds the files, deals them out, checks what the tasks say of
//! their shares, and runs each statement's last step. As a [`Task`] it runs one stage on one share.
//!
//! All that passes between them is *cells*: bytes with a destination. A *carrier* starts the tasks, runs again those
//! that are lost, and takes each cell where it is going. Nothing here knows how, or that the carrier is Spark.
//!
//! The driver asks the carrier one thing at a time. A request and its answer are each a head and some cells:
//!
//! | `verb` | the rest of the head | the cells | the answer |
//! | --- | --- | --- | --- |
//! | `begin` | | | `cores`. Earlier runs may be forgotten |
//! | `run` | `run`, a new number; `program`; `partitions`; `inputs`, earlier runs | for the task of that number, or with -1 for all | the cells that the tasks sent to the destination `partitions` |
//! | `fetch` | `run`, `destinations` | | the cells there that are for the driver |
//!
//! A task is the program with the argument `--task`. It reads the cells for all, then its own, then those that the
//! `inputs` sent to its number and not for the driver. It writes the cells that it sends. An answer with an `error` in
//! its head is a failure.
//!
//! A task has one thread, and takes its seeds and the time from the driver. So it gives the same rows each time it runs.

mod deal;
mod driver;
mod inbox;
mod link;
mod message;
mod post;
mod task;
mod wire;

use std::{
    collections::HashMap,
    io::{Read, Write},
};

pub use driver::Driver;
pub use post::SendLane;
pub use task::{Task, work};

use crate::{Context, Result, Value};

/// What a distributed program has beside its [`Program`](crate::Program).
pub struct Job {
    pub stages: &'static [Stage],
    /// The most bytes of input that a task takes.
    pub task_size: u64,
    pub framing: &'static dyn Framing,
}

pub struct Stage {
    pub run: fn(&Context, &[Value], &Task) -> Result<()>,
    /// The exchange that it ends in.
    pub exchange: u32,
    pub route: Route,
    /// The exchanges that it takes rows from.
    pub reads: &'static [u32],
    /// False if there is one task.
    pub is_spread: bool,
    /// Whether its result depends on [`Worker::next_position`](crate::Worker::next_position) across tasks.
    pub numbers_rows: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    ByKey,
    InOrder,
    ToOne,
    /// Through the driver.
    ToAll,
    ToFiles,
}

pub type Head = HashMap<String, String>;

pub struct Cell {
    pub destination: i32,
    pub is_for_driver: bool,
    pub bytes: Vec<u8>,
}

/// How a head and cells are spelled on a pipe.
pub trait Framing: Sync {
    fn write(&self, out: Box<dyn Write + Send>, head: Head) -> Result<Box<dyn Cells>>;

    /// Reads up to the end of the cells, and no further.
    fn read(&self, input: &mut dyn Read, take: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<Head>;
}

/// Cells that are being written.
pub trait Cells: Send {
    fn add(&mut self, cell: Cell) -> Result<()>;

    fn finish(&mut self) -> Result<()>;
}
