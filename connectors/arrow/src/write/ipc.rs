//! Arrow's file format and its stream format.

use std::{
    io::Write,
    mem,
    sync::{Arc, Mutex},
};

use arrow_array::RecordBatch;
use arrow_ipc::{
    CompressionType,
    writer::{FileWriter, IpcWriteOptions, StreamWriter},
};
use arrow_schema::{ArrowError, SchemaRef};
use sparkql_runtime::{
    Column, Lane, Options, Result, Worker,
    datetime::Zone,
    exec::locked,
    output::{Codec, Encoding, Output, arrow_codec, write_failure},
};

use super::{BatchSink, failure, schema_of};

/// The [`Format`](sparkql_runtime::output::Format) of Arrow files, which end in an index of their batches.
pub fn file_format(columns: &[Column], options: &Options, zone: &Zone) -> Result<Arc<dyn Encoding>> {
    Ok(Arc::new(Ipc::new(columns, options, zone)?))
}

/// The [`Format`](sparkql_runtime::output::Format) of Arrow streams.
pub fn stream_format(columns: &[Column], options: &Options, zone: &Zone) -> Result<Arc<dyn Encoding>> {
    Ok(Arc::new(Ipc { is_stream: true, ..Ipc::new(columns, options, zone)? }))
}

struct Ipc {
    schema: SchemaRef,
    options: IpcWriteOptions,
    is_stream: bool,
}

impl Ipc {
    fn new(columns: &[Column], options: &Options, zone: &Zone) -> Result<Ipc> {
        let codec = match arrow_codec(options)? {
            Codec::Lz4 => Some(CompressionType::LZ4_FRAME),
            Codec::Zstd => Some(CompressionType::ZSTD),
            _ => None,
        };
        let options = IpcWriteOptions::default().try_with_compression(codec).map_err(failure)?;
        Ok(Ipc { schema: schema_of(columns, zone), options, is_stream: false })
    }
}

impl Encoding for Ipc {
    fn extension(&self) -> String {
        if self.is_stream { "arrows" } else { "arrow" }.to_owned()
    }

    fn start(self: Arc<Self>, out: Box<dyn Write + Send>) -> Result<Arc<dyn Output>> {
        let (schema, options) = (self.schema.clone(), self.options.clone());
        let messages = match self.is_stream {
            true => StreamWriter::try_new_with_options(Vec::new(), &schema, options).map(Messages::Stream),
            false => FileWriter::try_new_with_options(Vec::new(), &schema, options).map(Messages::File),
        };
        let writer = Arc::new(Mutex::new(Writer { messages: messages.map_err(failure)?, out }));
        let for_lanes = writer.clone();
        let sink = BatchSink::new(schema, move |batch| locked(&for_lanes).write(Some(&batch)));
        Ok(Arc::new(IpcOutput { sink, writer }))
    }
}

/// Each message is made in memory, so that it takes one write and no buffer is kept for each partition.
enum Messages {
    File(FileWriter<Vec<u8>>),
    Stream(StreamWriter<Vec<u8>>),
}

impl Messages {
    /// The bytes for a batch, or for the end.
    fn encode(&mut self, batch: Option<&RecordBatch>) -> Result<Vec<u8>, ArrowError> {
        self.bytes().reserve(batch.map_or(0, RecordBatch::get_array_memory_size));
        match (&mut *self, batch) {
            (Messages::File(file), Some(batch)) => file.write(batch)?,
            (Messages::File(file), None) => file.finish()?,
            (Messages::Stream(stream), Some(batch)) => stream.write(batch)?,
            (Messages::Stream(stream), None) => stream.finish()?,
        }
        Ok(mem::take(self.bytes()))
    }

    fn bytes(&mut self) -> &mut Vec<u8> {
        match self {
            Messages::File(file) => file.get_mut(),
            Messages::Stream(stream) => stream.get_mut(),
        }
    }
}

struct Writer {
    messages: Messages,
    out: Box<dyn Write + Send>,
}

impl Writer {
    fn write(&mut self, batch: Option<&RecordBatch>) -> Result<()> {
        self.out.write_all(&self.messages.encode(batch).map_err(failure)?).map_err(write_failure)
    }
}

struct IpcOutput {
    sink: BatchSink,
    writer: Arc<Mutex<Writer>>,
}

impl Output for IpcOutput {
    fn lane<'a>(self: Arc<Self>, worker: &'a Worker) -> Box<dyn Lane + 'a> {
        self.sink.clone().into_lane(worker)
    }

    fn close(&self) -> Result<()> {
        let mut writer = locked(&self.writer);
        writer.write(None)?;
        writer.out.flush().map_err(write_failure)
    }
}
