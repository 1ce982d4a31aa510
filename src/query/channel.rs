//! Runs a query beside the code that takes its rows.

use std::thread;

use sparkql_runtime::{Context, Error, Result, exec::STACK_SIZE};

use super::Run;

/// How far a query runs ahead of its reader.
const BATCHES_AHEAD: usize = 16;

pub enum Message<T> {
    Rows(T),
    End(Result<()>),
}

impl<T> Message<T> {
    /// What it means that the channel has closed with no end.
    pub fn lost() -> Self {
        Message::End(Err(Error::new("INTERNAL_ERROR", "the query's thread ended early, or could not start")))
    }
}

pub struct Sender<T>(flume::Sender<Message<T>>);

impl<T> Sender<T> {
    pub fn send(&self, rows: T) -> Result<()> {
        self.0.send(Message::Rows(rows)).map_err(|_| Error::cancelled())
    }
}

pub struct CancelOnDrop(pub Context);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

/// Runs a query to its end if it `is_tiny`, or else starts it on a thread.
pub(super) fn start<T: Send + 'static>(
    run: Run,
    is_tiny: bool,
    deliver: fn(&Run, Sender<T>) -> Result<()>,
) -> flume::Receiver<Message<T>> {
    let (sender, receiver) = if is_tiny { flume::unbounded() } else { flume::bounded(BATCHES_AHEAD) };
    let work = move || {
        // If the reader is gone, no one is left to tell.
        let _ = sender.send(Message::End(deliver(&run, Sender(sender.clone()))));
    };
    if is_tiny {
        work();
    } else {
        // If no thread starts, the sender is dropped, and the reader gets an error.
        let _ = thread::Builder::new().name("sparkql".into()).stack_size(STACK_SIZE).spawn(work);
    }
    receiver
}
