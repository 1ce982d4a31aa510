//! The cells of a cluster as an Arrow stream. Its schema's metadata is the head, and each of its rows is a cell.

use std::{
    io::{Read, Write},
    sync::Arc,
};

use arrow_array::{BooleanArray, Int32Array, LargeBinaryArray, RecordBatch, cast::AsArray};
use arrow_buffer::OffsetBuffer;
use arrow_ipc::{reader::StreamReader, writer::StreamWriter};
use arrow_schema::{ArrowError, DataType, Field, Schema, SchemaRef};
use sparkql_runtime::{
    Error, Result,
    cluster::{Cell, Cells, Framing, Head},
};

pub struct CellStream;

struct CellWriter {
    schema: SchemaRef,
    stream: StreamWriter<Box<dyn Write + Send>>,
}

impl Framing for CellStream {
    fn write(&self, out: Box<dyn Write + Send>, head: Head) -> Result<Box<dyn Cells>> {
        let columns =
            [("destination", DataType::Int32), ("for_driver", DataType::Boolean), ("bytes", DataType::LargeBinary)];
        let schema = Schema::new_with_metadata(columns.map(|(name, ty)| Field::new(name, ty, false)).to_vec(), head);
        let stream = StreamWriter::try_new(out, &schema).map_err(lost)?;
        Ok(Box::new(CellWriter { schema: Arc::new(schema), stream }))
    }

    fn read(&self, input: &mut dyn Read, take: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<Head> {
        let mut input = Unending(input);
        let mut stream = StreamReader::try_new(&mut input, None).map_err(lost)?;
        for batch in &mut stream {
            let batch = batch.map_err(lost)?;
            let cells = batch.column_by_name("bytes").and_then(|cells| cells.as_binary_opt::<i64>());
            let cells = cells.ok_or_else(|| lost(ArrowError::SchemaError("it sent no cells".into())))?;
            cells.iter().flatten().try_for_each(&mut *take)?;
        }
        Ok(stream.schema().metadata().iter().map(|(name, value)| (name.clone(), value.clone())).collect())
    }
}

impl Cells for CellWriter {
    fn add(&mut self, Cell { destination, is_for_driver, bytes }: Cell) -> Result<()> {
        let bytes = LargeBinaryArray::new(OffsetBuffer::from_lengths([bytes.len()]), bytes.into(), None);
        let (destination, for_driver) = (Int32Array::from(vec![destination]), BooleanArray::from(vec![is_for_driver]));
        let columns = vec![Arc::new(destination) as _, Arc::new(for_driver) as _, Arc::new(bytes) as _];
        RecordBatch::try_new(self.schema.clone(), columns).and_then(|batch| self.stream.write(&batch)).map_err(lost)
    }

    fn finish(&mut self) -> Result<()> {
        self.stream.finish().and_then(|()| self.stream.flush()).map_err(lost)
    }
}

/// Arrow takes a closed pipe for the end of a stream. Here it means that cells are missing.
struct Unending<'a>(&'a mut dyn Read);

impl Read for Unending<'_> {
    fn read(&mut self, into: &mut [u8]) -> std::io::Result<usize> {
        match self.0.read(into)? {
            0 if !into.is_empty() => Err(std::io::ErrorKind::ConnectionAborted.into()),
            count => Ok(count),
        }
    }
}

fn lost(error: ArrowError) -> Error {
    let cause = if let ArrowError::IoError(cause, _) = error { cause } else { error.to_string() };
    Error::new("CLUSTER_FAILED", format!("the link to Spark is lost: {cause}"))
}
