//! Batches that a Rust program gives as a source.

use std::{
    io,
    sync::{Arc, Mutex},
};

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use sparkql_runtime::{Context, exec::locked, scan::File};

use super::{Binding, Failure, Format, Part, Parts, Scan, Walk, ipc::PIECE_ROWS};

type Incoming = Box<dyn Iterator<Item = io::Result<RecordBatch>> + Send>;

/// Batches that are taken from their iterator as the query wants them.
#[derive(Clone)]
pub struct Batches(Arc<Mutex<Supply>>);

struct Supply {
    incoming: Incoming,
    /// Those that have come so far, if the script scans them again.
    kept: Vec<RecordBatch>,
}

impl Batches {
    pub fn new(batches: impl Iterator<Item = io::Result<RecordBatch>> + Send + 'static) -> Batches {
        Batches(Arc::new(Mutex::new(Supply { incoming: Box::new(batches.fuse()), kept: Vec::new() })))
    }

    /// Makes a source whose path is `name` read these.
    pub fn bind(self, context: &Context, name: &str) {
        context.inputs().bind_object(name, Arc::new(self), "it holds Arrow batches, so its format must be 'arrow'");
    }

    fn get(&self, position: usize, keep: bool) -> io::Result<Option<RecordBatch>> {
        let Supply { incoming, kept } = &mut *locked(&self.0);
        if let Some(batch) = kept.get(position) {
            return Ok(Some(batch.clone()));
        }
        let batch = incoming.next().transpose()?;
        kept.extend(batch.clone().filter(|_| keep));
        Ok(batch)
    }
}

impl Format for Batches {
    fn open(&self, scan: &Scan, _: &File) -> Result<Parts, Failure> {
        let (batches, keep, mut rows) = (self.clone(), scan.files().table().rescanned, 0);
        let last_binding = Arc::new(Mutex::new(None));
        let incoming = (0..).map_while(move |position| batches.get(position, keep).transpose());
        Ok(Box::new(incoming.flat_map(move |batch| match batch {
            Ok(batch) => {
                let (first, count) = (rows, batch.num_rows());
                rows += count as u64;
                let part = |start| {
                    let slice = batch.slice(start, PIECE_ROWS.min(count - start));
                    Ok(part(slice, first + start as u64, last_binding.clone()))
                };
                (0..count).step_by(PIECE_ROWS).map(part).collect()
            }
            Err(error) => vec![Err(error.into())],
        })))
    }
}

/// Each batch has a schema of its own, though it is seldom another than the last.
type LastBinding = Arc<Mutex<Option<(SchemaRef, Arc<Binding>)>>>;

fn part(batch: RecordBatch, first: u64, last_binding: LastBinding) -> Part {
    let read = move |walk: &mut Walk| {
        let binding = match &mut *locked(&last_binding) {
            Some((schema, binding)) if schema == batch.schema_ref() => binding.clone(),
            last => {
                let binding = Binding::of_fields(walk.scan, batch.schema_ref().fields())?;
                walk.scan.report_unknown(walk.piece.file, &binding);
                last.insert((batch.schema(), Arc::new(binding))).1.clone()
            }
        };
        walk.batch(&binding, first, &batch.project(&binding.positions())?).map(drop)
    };
    Part { bytes: 0, read: Box::new(read) }
}
