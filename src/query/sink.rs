//! Hands rows over in the input's order, as bytes. The thread that will drop a typed row is the one that makes it, since
//! allocators are slow to take back what another thread was given.

use sparkql_runtime::{Arena, Field, Lane, Program, Result, Sink, Value, Worker, row::Packed};

use crate::values::{Struct, fill};

/// One block can explode into any number of rows.
const MOST_HELD: usize = 1 << 19;

pub struct PackedRows<'a>(pub &'a (dyn Fn(Packed) -> Result<()> + Sync));

impl Sink for PackedRows<'_> {
    fn lane<'a>(&'a self, worker: &'a Worker) -> Box<dyn Lane + 'a> {
        Box::new(Batch { sink: self, worker, rows: Packed::default() })
    }
}

struct Batch<'a> {
    sink: &'a PackedRows<'a>,
    worker: &'a Worker,
    rows: Packed,
}

impl Lane for Batch<'_> {
    fn push(&mut self, row: &[Value]) -> Result<()> {
        self.rows.push(row);
        if self.rows.size() < MOST_HELD { Ok(()) } else { self.end_block() }
    }

    fn end_block(&mut self) -> Result<()> {
        if self.rows.size() == 0 {
            return Ok(());
        }
        self.worker.wait_for_turn()?;
        (self.sink.0)(self.rows.move_out())
    }
}

/// Makes typed rows of batches.
pub struct Unpacker {
    fields: Vec<Field>,
    arena: Arena,
}

impl Unpacker {
    pub fn new(program: &Program) -> Unpacker {
        let fields = program.columns.unwrap_or_default().iter().map(|column| column.field()).collect();
        Unpacker { fields, arena: Arena::new() }
    }

    #[inline]
    pub fn next<R: Struct>(&mut self, batch: &mut Packed) -> Option<Result<R>> {
        self.arena.reset();
        batch.take(&self.arena).map(|row| fill(row, &self.fields))
    }
}
