//! Rows that come while their query runs.

use std::{
    marker::PhantomData,
    pin::Pin,
    task::{self, Poll, ready},
    thread,
    time::Duration,
};

use futures_core::Stream;
use sparkql_runtime::{Error, Report, Result, row::Packed};

use super::{
    Run,
    channel::{self, CancelOnDrop},
    sink::{PackedRows, Unpacker},
};
use crate::values::Struct;

type Message = channel::Message<Packed>;

/// What the reader of a query's rows holds, however it waits for them.
struct Received<R> {
    run: CancelOnDrop,
    unpacker: Unpacker,
    batch: Packed,
    error: Option<Error>,
    ended: bool,
    rows: PhantomData<fn() -> R>,
}

impl<R: Struct> Received<R> {
    fn new(run: &Run) -> Self {
        let (run, unpacker) = (CancelOnDrop(run.context.clone()), Unpacker::new(run.program));
        Received { run, unpacker, batch: Packed::default(), error: None, ended: false, rows: PhantomData }
    }

    /// The next item, which is `None` at the end; or nothing if another message is needed.
    #[inline]
    fn next(&mut self) -> Option<Option<Result<R>>> {
        let Some(row) = self.unpacker.next(&mut self.batch) else {
            return self.ended.then(|| self.error.take().map(Err));
        };
        if row.is_err() {
            (self.batch, self.ended) = (Packed::default(), true);
        }
        Some(Some(row))
    }

    /// `None` says that the query's thread is gone.
    fn take(&mut self, message: Option<Message>) {
        match message.unwrap_or_else(Message::lost) {
            Message::Rows(rows) => self.batch = rows,
            Message::End(outcome) => (self.error, self.ended) = (outcome.err(), true),
        }
    }
}

fn start(run: Run, is_tiny: bool) -> flume::Receiver<Message> {
    channel::start(run, is_tiny, |run, sender| run.deliver_to(&PackedRows(&|rows| sender.send(rows))))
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
    channel: flume::Receiver<Message>,
    waits: usize,
}

impl<R: Struct> Rows<R> {
    /// Waits for the first rows, and gives an error that comes before any.
    pub(super) fn new(run: Run, is_tiny: bool) -> Result<Rows<R>> {
        let (mut received, channel) = (Received::new(&run), start(run, is_tiny));
        received.take(channel.recv().ok());
        received.error.take().map_or(Ok(Rows { received, channel, waits: 0 }), Err)
    }

    /// To wake a reader for each batch would cost the query a tenth of its time. So one that keeps catching up sleeps
    /// through a few batches, and wakes by itself.
    fn wait(&mut self) -> Option<Message> {
        const PROMPT_WAITS: usize = 32;
        const NAP: Duration = Duration::from_micros(100);
        self.waits += 1;
        if self.waits > PROMPT_WAITS {
            thread::sleep(NAP);
        }
        self.channel.recv().ok()
    }

    /// The malformed records so far: counts, places and causes. It is complete once the rows have ended.
    pub fn report(&self) -> Report {
        self.received.run.0.report()
    }
}

impl<R: Struct> Iterator for Rows<R> {
    type Item = Result<R>;

    #[inline]
    fn next(&mut self) -> Option<Result<R>> {
        loop {
            if let Some(item) = self.received.next() {
                return item;
            }
            let message = self.channel.try_recv().ok().or_else(|| self.wait());
            self.received.take(message);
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
pub struct RowStream<R> {
    received: Received<R>,
    channel: flume::r#async::RecvStream<'static, Message>,
}

impl<R: Struct> RowStream<R> {
    pub(super) fn new(run: Run) -> RowStream<R> {
        RowStream { received: Received::new(&run), channel: start(run, false).into_stream() }
    }

    /// As [`Rows::report`].
    pub fn report(&self) -> Report {
        self.received.run.0.report()
    }
}

impl<R: Struct> Stream for RowStream<R> {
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
