//! Makes record batches of rows.

use std::sync::Arc;

use arrow_array::{RecordBatch, RecordBatchOptions};
use arrow_schema::{DataType, Schema, SchemaRef};
use sparkql_runtime::{Column, Lane, Result, Sink, Value, Worker, datetime::Zone};

use super::{column::ColumnBuilder, failure, schema::field};

/// A batch is ended at about this many bytes, far below where its offsets would overflow.
const BATCH_SIZE: usize = 1 << 20;

/// The schema of batches with these columns. `zone` is the one that timestamps are shown in.
pub fn schema_of(columns: &[Column], zone: &Zone) -> SchemaRef {
    let fields = columns.iter().map(|column| field(column.name, column.ty, column.nullable, zone));
    Arc::new(Schema::new(fields.collect::<Vec<_>>()))
}

pub struct BatchBuilder {
    schema: SchemaRef,
    rows: ColumnBuilder,
    size: usize,
}

impl BatchBuilder {
    /// `schema` is one from [`schema_of`].
    pub fn new(schema: SchemaRef) -> BatchBuilder {
        BatchBuilder { rows: ColumnBuilder::new(&DataType::Struct(schema.fields().clone())), schema, size: 0 }
    }

    pub fn push(&mut self, row: &[Value]) {
        self.size += self.rows.push_fields(row);
    }

    pub fn is_empty(&self) -> bool {
        self.rows.len() == 0
    }

    /// Whether it is time to [`finish`](Self::finish).
    pub fn is_full(&self) -> bool {
        self.size >= BATCH_SIZE
    }

    /// The batch of the rows since the last.
    pub fn finish(&mut self) -> Result<RecordBatch> {
        let options = RecordBatchOptions::new().with_row_count(Some(self.rows.len()));
        self.size = 0;
        let columns = self.rows.finish_apart().map_err(failure)?;
        RecordBatch::try_new_with_options(self.schema.clone(), columns, &options).map_err(failure)
    }
}

/// Hands rows over as batches, none of them empty, in the input's order.
#[derive(Clone)]
pub struct BatchSink {
    schema: SchemaRef,
    take: Arc<dyn Fn(RecordBatch) -> Result<()> + Send + Sync>,
}

impl BatchSink {
    /// `schema` is one from [`schema_of`].
    pub fn new(schema: SchemaRef, take: impl Fn(RecordBatch) -> Result<()> + Send + Sync + 'static) -> BatchSink {
        BatchSink { schema, take: Arc::new(take) }
    }

    pub(super) fn into_lane(self, worker: &Worker) -> Box<dyn Lane + '_> {
        Box::new(BatchLane { builder: BatchBuilder::new(self.schema.clone()), sink: self, worker })
    }
}

impl Sink for BatchSink {
    fn lane<'a>(&'a self, worker: &'a Worker) -> Box<dyn Lane + 'a> {
        self.clone().into_lane(worker)
    }
}

struct BatchLane<'a> {
    sink: BatchSink,
    worker: &'a Worker,
    builder: BatchBuilder,
}

impl Lane for BatchLane<'_> {
    fn push(&mut self, row: &[Value]) -> Result<()> {
        self.builder.push(row);
        if self.builder.is_full() { self.end_block() } else { Ok(()) }
    }

    fn end_block(&mut self) -> Result<()> {
        if self.builder.is_empty() {
            return Ok(());
        }
        let (batch, take) = (self.builder.finish()?, self.sink.take.clone());
        self.worker.in_turn(batch.get_array_memory_size(), Box::new(move || take(batch)))
    }
}
