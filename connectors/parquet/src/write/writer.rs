//! Puts a file's row groups in order, and ends it with the footer.

use std::{
    collections::HashMap,
    io::{BufWriter, Write},
    mem,
};

use parquet::{
    file::metadata::{FileMetaData, KeyValue, ParquetMetaData, ParquetMetaDataWriter, RowGroupMetaData},
    schema::types::SchemaDescPtr,
};
use sparkql_runtime::{Error, Result, output::write_failure};

use super::{chunk::Chunk, failure};

const MAGIC: &[u8] = b"PAR1";

pub struct Writer {
    out: Box<dyn Write + Send>,
    schema: SchemaDescPtr,
    length: usize,
    written: Vec<RowGroupMetaData>,
    /// Row groups that were encoded before one that comes earlier, with their counts of rows.
    early: HashMap<usize, (usize, Vec<Chunk>)>,
}

impl Writer {
    pub fn new(mut out: Box<dyn Write + Send>, schema: SchemaDescPtr) -> Result<Writer> {
        out.write_all(MAGIC).map_err(write_failure)?;
        Ok(Writer { out, schema, length: MAGIC.len(), written: Vec::new(), early: HashMap::new() })
    }

    /// Takes the row group that is to have this `number`.
    pub fn add(&mut self, number: usize, rows: usize, chunks: Vec<Chunk>) -> Result<()> {
        self.early.insert(number, (rows, chunks));
        while let Some((rows, chunks)) = self.early.remove(&self.written.len()) {
            self.write(rows, chunks)?;
        }
        Ok(())
    }

    fn write(&mut self, rows: usize, chunks: Vec<Chunk>) -> Result<()> {
        let (mut out, mut columns) =
            (BufWriter::with_capacity(256 << 10, &mut self.out), Vec::with_capacity(chunks.len()));
        let group = RowGroupMetaData::builder(self.schema.clone()).set_file_offset(self.length as i64);
        for Chunk { pages, has_dictionary, metadata } in chunks {
            let first_data_page = self.length + if has_dictionary { pages[0].len() } else { 0 };
            let metadata = metadata
                .set_dictionary_page_offset(has_dictionary.then_some(self.length as i64))
                .set_data_page_offset(first_data_page as i64);
            columns.push(metadata.build().map_err(failure)?);
            for page in pages {
                out.write_all(&page).map_err(write_failure)?;
                self.length += page.len();
            }
        }
        out.into_inner().map_err(|error| write_failure(error.into_error()))?;
        let size = columns.iter().map(|column| column.uncompressed_size()).sum();
        let group = group.set_num_rows(rows as i64).set_total_byte_size(size).set_column_metadata(columns);
        self.written.push(group.build().map_err(failure)?);
        Ok(())
    }

    /// Writes the footer of a file that should have this many row groups.
    pub fn finish(&mut self, groups: usize, entries: &[KeyValue]) -> Result<()> {
        if self.written.len() < groups {
            // The thread that failed to write one has the cause.
            return Err(Error::cancelled());
        }
        let rows = self.written.iter().map(RowGroupMetaData::num_rows).sum();
        // Java's reader ignores the bounds of strings unless it can parse this.
        let creator = concat!("sparkql version ", env!("CARGO_PKG_VERSION")).to_owned();
        let file = FileMetaData::new(1, rows, Some(creator), Some(entries.to_vec()), self.schema.clone(), None);
        let (metadata, mut footer) = (ParquetMetaData::new(file, mem::take(&mut self.written)), Vec::new());
        ParquetMetaDataWriter::new(&mut footer, &metadata).finish().map_err(failure)?;
        self.out.write_all(&footer).and_then(|()| self.out.flush()).map_err(write_failure)
    }
}
