//! Formats for a result's rows. Where the bytes go is not known here.

mod columnar;
mod table;
mod text;

use std::{
    io::{self, Write},
    sync::Arc,
};

pub use columnar::{Codec, arrow_codec, parquet_codec};
pub use table::Screen;
pub use text::{csv, json, table, text};

use crate::{Column, Error, Lane, Options, Result, Sink, Worker, datetime::Zone};

/// Makes an encoding for these columns, or refuses them or the options. The zone is the session's.
pub type Format = fn(&[Column], &Options, &Zone) -> Result<Arc<dyn Encoding>>;

pub trait Encoding: Send + Sync {
    /// How the name of a file ends: `csv.gz`.
    fn extension(&self) -> String;

    /// Begins one file or stream.
    fn start(self: Arc<Self>, out: Box<dyn Write + Send>) -> Result<Arc<dyn Output>>;
}

/// One file or stream. All threads encode rows for it, and it keeps them in the input's order.
pub trait Output: Send + Sync {
    fn lane<'a>(self: Arc<Self>, worker: &'a Worker) -> Box<dyn Lane + 'a>;

    /// Writes what is left, after the last lane has finished.
    fn close(&self) -> Result<()>;
}

impl Sink for Arc<dyn Output> {
    fn lane<'a>(&'a self, worker: &'a Worker) -> Box<dyn Lane + 'a> {
        Output::lane(self.clone(), worker)
    }
}

/// A closed pipe means that no more rows are wanted.
pub fn write_failure(error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::BrokenPipe => Error::cancelled(),
        _ => Error::new("TASK_WRITE_FAILED", format!("the rows could not be written: {error}")),
    }
}
