//! Writes Parquet. It never knows where the bytes go, or what makes the rows.
//!
//! Each thread [shreds](shred) its rows into leaves, and makes a [block] of them. Blocks are [gathered](gather) into row
//! groups in the input's order. A full row group joins the [backlog], from which threads take a column to
//! [encode](chunk) whenever they are between two pieces of the input. The parquet crate spells the schema, the pages'
//! headers and the footer.

mod backlog;
mod block;
mod bounds;
mod chunk;
mod codec;
mod dictionary;
mod entries;
mod gather;
mod pack;
mod page;
mod places;
mod schema;
mod shred;
mod spark;
#[cfg(test)]
mod tests;
mod writer;

use std::{
    io::Write,
    sync::{Arc, Mutex, OnceLock},
};

use parquet::{errors::ParquetError, file::metadata::KeyValue};
use sparkql_runtime::{
    Column, Context, Error, Lane, Options, Result, Value, Worker,
    datetime::Zone,
    exec::locked,
    output::{Encoding, Output, parquet_codec},
};

use self::{
    backlog::{Backlog, RowGroup},
    chunk::Encoder,
    gather::{Gathered, Gatherer},
    page::PageEncoder,
    schema::Schema,
    shred::Shredder,
    writer::Writer,
};

/// The [`Format`](sparkql_runtime::output::Format) of Parquet.
pub fn format(columns: &[Column], options: &Options, _: &Zone) -> Result<Arc<dyn Encoding>> {
    let codec = parquet_codec(options)?;
    Ok(Arc::new(Parquet {
        encoder: Encoder::new(Schema::new(columns)?, codec),
        footer_entries: spark::footer_entries(columns),
        context: OnceLock::new(),
        gatherer: Mutex::default(),
        writers: Mutex::default(),
        backlog: Backlog::default(),
    }))
}

/// What all the files of one write share.
struct Parquet {
    encoder: Encoder,
    footer_entries: Vec<KeyValue>,
    /// Known once there are rows.
    context: OnceLock<Context>,
    gatherer: Mutex<Gatherer>,
    /// By the file's number.
    writers: Mutex<Vec<Arc<Mutex<Writer>>>>,
    backlog: Backlog,
}

impl Encoding for Parquet {
    fn extension(&self) -> String {
        codec::extension(self.encoder.codec).to_owned()
    }

    fn start(self: Arc<Self>, out: Box<dyn Write + Send>) -> Result<Arc<dyn Output>> {
        let writer = Writer::new(out, self.encoder.schema.described.clone())?;
        let mut writers = locked(&self.writers);
        writers.push(Arc::new(Mutex::new(writer)));
        Ok(Arc::new(File { number: locked(&self.gatherer).add_file(), parquet: self.clone() }))
    }
}

impl Parquet {
    fn writer(&self, file: usize) -> Arc<Mutex<Writer>> {
        locked(&self.writers)[file].clone()
    }

    fn submit(&self, group: Gathered) -> Result<()> {
        let ticket = self.backlog.admit(&self.encoder, group.file, group.size)?;
        let (writer, number, rows) = (self.writer(group.file), group.number, group.rows);
        self.backlog.add(&self.encoder, RowGroup { writer, number, rows, blocks: group.into_blocks()? }, ticket);
        Ok(())
    }

    fn work(&self) -> Result<()> {
        self.backlog.work(&self.encoder)
    }
}

struct File {
    parquet: Arc<Parquet>,
    number: usize,
}

impl File {
    fn add(&self, context: &Context, rows: usize, block: Vec<u8>) -> Result<()> {
        let full = locked(&self.parquet.gatherer).add(context, self.number, rows, block)?;
        full.map_or(Ok(()), |group| self.parquet.submit(group))
    }
}

impl Output for File {
    fn lane<'a>(self: Arc<Self>, worker: &'a Worker) -> Box<dyn Lane + 'a> {
        self.parquet.context.get_or_init(|| worker.context().clone());
        let Encoder { schema, codec, .. } = &self.parquet.encoder;
        Box::new(FileLane { shredder: Shredder::new(schema), pages: PageEncoder::new(*codec), file: self, worker })
    }

    fn close(&self) -> Result<()> {
        /// Less is encoded sooner than threads are started.
        const WORTH_THREADS: usize = 256 << 10;
        let parquet = &self.parquet;
        let last = locked(&parquet.gatherer).take(self.number);
        let groups = last.number + usize::from(last.rows > 0);
        // Several files are closed on several threads already.
        let wants_threads = (last.number > 0 || last.size > WORTH_THREADS) && locked(&parquet.writers).len() == 1;
        if last.rows > 0 {
            parquet.submit(last)?;
        }
        match parquet.context.get().filter(|_| wants_threads) {
            Some(context) => context.pipeline(parquet.backlog.len(), &|_| parquet.work())?,
            None => parquet.work()?,
        }
        parquet.backlog.wait_for(self.number);
        locked(&parquet.writer(self.number)).finish(groups, &parquet.footer_entries)
    }
}

struct FileLane<'a> {
    file: Arc<File>,
    worker: &'a Worker,
    shredder: Shredder,
    pages: PageEncoder,
}

impl Lane for FileLane<'_> {
    fn push(&mut self, row: &[Value]) -> Result<()> {
        // One block of the input can explode into any number of rows.
        const MOST_HELD: usize = 512 << 10;
        self.shredder.push(&self.file.parquet.encoder.schema, row);
        if self.shredder.size < MOST_HELD { Ok(()) } else { self.end_block() }
    }

    fn end_block(&mut self) -> Result<()> {
        let (parquet, rows) = (&self.file.parquet, self.shredder.rows);
        if parquet.backlog.len() > 0 {
            let parquet = parquet.clone();
            self.worker.offer_chore(Box::new(move || parquet.work()));
        }
        if rows == 0 {
            return Ok(());
        }
        let block = parquet.encoder.block(&self.shredder.buffers, &mut self.pages)?;
        self.shredder.clear();
        let (file, context) = (self.file.clone(), self.worker.context().clone());
        self.worker.in_turn(block.capacity(), Box::new(move || file.add(&context, rows, block)))
    }
}

#[cold]
fn failure(error: ParquetError) -> Error {
    Error::new("TASK_WRITE_FAILED", format!("the rows could not be written as Parquet: {error}"))
}
