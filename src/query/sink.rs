//! Makes typed rows on all threads, and hands them over in the input's order.

use sparkql_runtime::{Field, Lane, Program, Result, Sink, Value, Worker};

use crate::values::{Struct, fill};

/// One block can explode into any number of rows.
const MOST_HELD: usize = 1 << 15;

pub struct Batches<'a, R> {
    fields: Vec<Field>,
    take: &'a (dyn Fn(Vec<R>) -> Result<()> + Sync),
}

impl<'a, R> Batches<'a, R> {
    pub fn new(program: &Program, take: &'a (dyn Fn(Vec<R>) -> Result<()> + Sync)) -> Self {
        Batches { fields: program.columns.unwrap_or_default().iter().map(|column| column.field()).collect(), take }
    }
}

impl<R: Struct> Sink for Batches<'_, R> {
    fn lane<'a>(&'a self, worker: &'a Worker) -> Box<dyn Lane + 'a> {
        Box::new(Batch { sink: self, worker, rows: Vec::new() })
    }
}

struct Batch<'a, R> {
    sink: &'a Batches<'a, R>,
    worker: &'a Worker,
    rows: Vec<R>,
}

impl<R: Struct> Lane for Batch<'_, R> {
    fn push(&mut self, row: &[Value]) -> Result<()> {
        self.rows.push(fill(row, &self.sink.fields)?);
        if self.rows.len() < MOST_HELD { Ok(()) } else { self.end_block() }
    }

    fn end_block(&mut self) -> Result<()> {
        if self.rows.is_empty() {
            return Ok(());
        }
        self.worker.wait_for_turn()?;
        (self.sink.take)(std::mem::take(&mut self.rows))
    }
}
