//! A query's rows as Arrow's record batches.

use std::sync::Arc;

use sparkql_arrow::{
    arrow_array::{RecordBatch, RecordBatchIterator, RecordBatchReader},
    arrow_schema::{ArrowError, Schema, SchemaRef},
    write::{BatchSink, field},
};
use sparkql_runtime::{Report, Result, datetime::Zone, function::Prepare};

use super::{
    Run,
    channel::{CancelOnDrop, Message, start},
};

/// A query's rows in batches of up to about a megabyte, in order. No batch is empty, and an error is the last item.
///
/// The query runs a little ahead on another thread, unless its input is tiny. Dropping the batches stops it.
///
/// ```
/// use sparkql::arrow_array::{cast::AsArray, types::Int64Type};
///
/// let mut batches = sparkql::sparkql!("SELECT id FROM range(1000000000000)").batches()?;
/// assert_eq!(batches.schema().field(0).name(), "id");
/// let first = batches.next().unwrap()?;
/// assert_eq!(first.column(0).as_primitive::<Int64Type>().value(2), 2);
/// assert!(batches.report().is_empty());
/// # Ok::<(), sparkql::Error>(())
/// ```
pub struct Batches {
    run: CancelOnDrop,
    schema: SchemaRef,
    /// A batch that has been received and not yet given.
    first: Option<RecordBatch>,
    /// `None` after the end.
    channel: Option<flume::Receiver<Message<RecordBatch>>>,
}

impl Batches {
    /// Waits for the first rows, and gives an error that comes before any.
    pub(super) fn new(run: Run, is_tiny: bool) -> Result<Batches> {
        let cancel = CancelOnDrop(run.context.clone());
        let channel = start(run, is_tiny, |run, sender| {
            let zone = Zone::prepare(run.program.zone)?;
            run.prepared(|result| {
                let schema =
                    Arc::new(Schema::new(result.columns(|name, ty, nullable| field(name, ty, nullable, &zone))));
                // A result with no rows has a schema too.
                sender.send(RecordBatch::new_empty(schema.clone()))?;
                result.deliver_to(&BatchSink::new(schema, move |batch| sender.send(batch)))
            })
        });
        let mut batches =
            Batches { run: cancel, schema: Arc::new(Schema::empty()), first: None, channel: Some(channel) };
        if let Some(empty) = batches.next().transpose()? {
            batches.schema = empty.schema();
        }
        batches.first = batches.next().transpose()?;
        Ok(batches)
    }

    /// The schema that each batch has.
    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    /// The malformed records so far: counts, places and causes. It is complete once the batches have ended.
    pub fn report(&self) -> Report {
        self.run.0.report()
    }

    /// The same batches, for code that takes Arrow's own reader. A [`sparkql::Error`](crate::Error) is then in an
    /// [`ArrowError::ExternalError`].
    pub fn into_reader(self) -> impl RecordBatchReader + Send {
        let schema = self.schema();
        RecordBatchIterator::new(
            self.map(|batch| batch.map_err(|error| ArrowError::ExternalError(error.into()))),
            schema,
        )
    }
}

impl Iterator for Batches {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Result<RecordBatch>> {
        if let Some(first) = self.first.take() {
            return Some(Ok(first));
        }
        match self.channel.as_ref()?.recv().unwrap_or_else(|_| Message::lost()) {
            Message::Rows(batch) => Some(Ok(batch)),
            Message::End(outcome) => {
                self.channel = None;
                outcome.err().map(Err)
            }
        }
    }
}
