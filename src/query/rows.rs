//! Rows that come while their query runs.

use std::{
    pin::Pin,
    task::{self, Poll, ready},
    thread, vec,
};

use futures_core::Stream;
use sparkql_runtime::{Context, Error, Report, Result, exec::STACK_SIZE};

use super::{Run, sink::Batches};
use crate::values::Struct;

/// How far a query runs ahead of its reader.
const BATCHES_AHEAD: usize = 2;

enum Message<R> {
    Rows(Vec<R>),
    End(Result<()>),
}

/// What the reader of a query's rows holds, however it waits for them.
struct Received<R> {
    context: Context,
    batch: vec::IntoIter<R>,
    error: Option<Error>,
    ended: bool,
}

impl<R> Received<R> {
    fn new(context: Context) -> Self {
        Received { context, batch: Vec::new().into_iter(), error: None, ended: false }
    }

    /// The next item, which is `None` at the end; or nothing if another message is needed.
    #[inline]
    fn next(&mut self) -> Option<Option<Result<R>>> {
        match self.batch.next() {
            Some(row) => Some(Some(Ok(row))),
            None => self.ended.then(|| self.error.take().map(Err)),
        }
    }

    /// `None` says that the query's thread is gone.
    fn take(&mut self, message: Option<Message<R>>) {
        let lost =
            || Message::End(Err(Error::new("INTERNAL_ERROR", "the query's thread ended early, or could not start")));
        match message.unwrap_or_else(lost) {
            Message::Rows(rows) => self.batch = rows.into_iter(),
            Message::End(outcome) => (self.error, self.ended) = (outcome.err(), true),
        }
    }
}

impl<R> Drop for Received<R> {
    fn drop(&mut self) {
        self.context.cancel();
    }
}

fn spawn<R: Struct + Send + 'static>(run: Run) -> flume::Receiver<Message<R>> {
    let (sender, receiver) = flume::bounded(BATCHES_AHEAD);
    // If no thread starts, the sender is dropped, and the reader gets an error.
    let _ = thread::Builder::new().name("sparkql".into()).stack_size(STACK_SIZE).spawn(move || {
        let send = |message| sender.send(message).map_err(|_| Error::cancelled());
        send(Message::End(run.deliver_to(&Batches::new(run.program, &|rows| send(Message::Rows(rows))))))
    });
    receiver
}

/// A query's rows, in order. An error is the last item.
///
/// The query runs a little ahead on another thread, unless its input is tiny. Dropping the rows stops it.
///
/// ```
/// let mut rows = sparkql::sparkql!("SELECT id FROM range(1000000000000)").rows()?;
/// assert_eq!(rows.nth(2).transpose()?.map(|row| row.id), Some(2));
/// assert_eq!(rows.report().malformed(), 0);
/// # Ok::<(), sparkql::Error>(())
/// ```
pub struct Rows<R> {
    received: Received<R>,
    channel: Option<flume::Receiver<Message<R>>>,
}

impl<R: Struct + Send + 'static> Rows<R> {
    pub(super) fn all_at_once(run: Run) -> Rows<R> {
        let ((rows, outcome), mut received) = (run.gather(), Received::new(run.context));
        [Message::Rows(rows), Message::End(outcome)].into_iter().for_each(|message| received.take(Some(message)));
        Rows { received, channel: None }
    }

    pub(super) fn from_thread(run: Run) -> Rows<R> {
        Rows { received: Received::new(run.context.clone()), channel: Some(spawn(run)) }
    }
}

impl<R> Rows<R> {
    /// Waits for the first rows, and gives an error that comes before any.
    pub(super) fn started(mut self) -> Result<Self> {
        if !self.received.ended {
            self.receive();
        }
        let has_rows = self.received.batch.len() > 0;
        self.received.error.take_if(|_| !has_rows).map_or(Ok(self), Err)
    }

    fn receive(&mut self) {
        self.received.take(self.channel.as_ref().and_then(|channel| channel.recv().ok()));
    }

    /// The malformed records so far: counts, places and causes. It is complete once the rows have ended.
    pub fn report(&self) -> Report {
        self.received.context.report()
    }
}

impl<R> Iterator for Rows<R> {
    type Item = Result<R>;

    #[inline]
    fn next(&mut self) -> Option<Result<R>> {
        loop {
            if let Some(item) = self.received.next() {
                return item;
            }
            self.receive();
        }
    }
}

/// As [`Rows`], for async code. It never blocks, and works with any executor.
///
/// ```
/// use futures_lite::StreamExt;
///
/// futures_lite::future::block_on(async {
///     let mut rows = sparkql::sparkql!("SELECT id FROM range(7, 9)").stream();
///     assert_eq!(rows.try_next().await?.map(|row| row.id), Some(7));
///     assert!(rows.report().is_empty());
///     Ok::<(), sparkql::Error>(())
/// })?;
/// # Ok::<(), sparkql::Error>(())
/// ```
pub struct RowStream<R: 'static> {
    received: Received<R>,
    channel: flume::r#async::RecvStream<'static, Message<R>>,
}

impl<R: Struct + Send> RowStream<R> {
    pub(super) fn new(run: Run) -> RowStream<R> {
        RowStream { received: Received::new(run.context.clone()), channel: spawn(run).into_stream() }
    }

    /// As [`Rows::report`].
    pub fn report(&self) -> Report {
        self.received.context.report()
    }
}

impl<R> Unpin for RowStream<R> {}

impl<R> Stream for RowStream<R> {
    type Item = Result<R>;

    fn poll_next(mut self: Pin<&mut Self>, task: &mut task::Context) -> Poll<Option<Result<R>>> {
        loop {
            if let Some(item) = self.received.next() {
                return Poll::Ready(item);
            }
            let message = ready!(Pin::new(&mut self.channel).poll_next(task));
            self.received.take(message);
        }
    }
}
