//! Runs requests on threads of their own, for callers that block.

use std::{
    io,
    sync::{LazyLock, mpsc},
    thread,
};

use sparkql_runtime::store::Pending;
use tokio::{
    runtime::{Builder, Handle, Runtime},
    task::JoinSet,
};

use crate::failure::failed;

/// Enough to decrypt and copy what a fast network brings.
const MOST_THREADS: usize = 8;

static RUNTIME: LazyLock<io::Result<Runtime>> = LazyLock::new(|| {
    let threads = thread::available_parallelism().map_or(1, |cores| cores.get().min(MOST_THREADS));
    Builder::new_multi_thread().worker_threads(threads).thread_name("sparkql-stores").enable_all().build()
});

pub fn handle() -> io::Result<&'static Handle> {
    RUNTIME.as_ref().map(Runtime::handle).map_err(|error| failed(format!("no thread could be started: {error}")))
}

/// The answer comes by a channel, since tokio may not be blocked on from a thread of the caller's own async runtime.
pub fn start<T: Send + 'static>(work: impl Future<Output = io::Result<T>> + Send + 'static) -> Pending<T> {
    let (sender, receiver) = mpsc::channel();
    let mut task = JoinSet::new();
    match handle() {
        Ok(handle) => drop(task.spawn_on(async move { drop(sender.send(work.await)) }, handle)),
        Err(error) => return Box::new(|| Err(error)),
    }
    Box::new(move || {
        let _stopped_if_dropped = task;
        receiver.recv().map_err(|_| failed("the request ended without an answer"))?
    })
}

pub fn run<T: Send + 'static>(work: impl Future<Output = io::Result<T>> + Send + 'static) -> io::Result<T> {
    start(work)()
}
