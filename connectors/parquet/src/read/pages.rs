//! The pages of a column chunk, decompressed, and as the library's decoders take them.

use std::{cell::RefCell, collections::HashMap, sync::Arc};

use bytes::Bytes;
use parquet::{
    arrow::{
        FieldLevels,
        arrow_reader::{ParquetRecordBatchReader, RowGroups, RowSelection},
    },
    basic::Compression,
    column::page::{Page, PageIterator, PageMetadata, PageReader},
    errors::{ParquetError, Result},
    file::{
        metadata::{ColumnChunkMetaData, ParquetMetaData, RowGroupMetaData},
        serialized_reader::SerializedPageReader,
    },
};

use super::{buffers::Buffers, chunks::Chunk};

pub(super) type Pages = Box<dyn PageReader>;

pub(super) fn of(chunk: Arc<Chunk>, about: ColumnChunkMetaData, rows: usize, buffers: &Arc<Buffers>) -> Result<Pages> {
    if about.compression() != Compression::SNAPPY {
        return Ok(Box::new(SerializedPageReader::new(chunk, &about, rows, None)?));
    }
    let about = about.into_builder().set_compression(Compression::UNCOMPRESSED).build()?;
    Ok(Box::new(Snappy { pages: SerializedPageReader::new(chunk, &about, rows, None)?, buffers: buffers.clone() }))
}

/// Decompresses into buffers that have served before.
struct Snappy {
    /// It takes them for pages that are not compressed.
    pages: SerializedPageReader<Chunk>,
    buffers: Arc<Buffers>,
}

impl Snappy {
    /// The first `plain` bytes of the page are not compressed.
    fn decompressed(&self, page: &[u8], plain: usize) -> Option<Bytes> {
        let (plain, compressed) = page.split_at_checked(plain)?;
        /// No byte of a stream gives more, so a damaged length asks for no more memory.
        const MOST_GROWTH: usize = 32;
        let length =
            snap::raw::decompress_len(compressed).ok().filter(|length| length / MOST_GROWTH <= compressed.len())?;
        let fill = |out: &mut [u8]| {
            out[..plain.len()].copy_from_slice(plain);
            if length == 0 {
                Ok(())
            } else {
                snap::raw::Decoder::new().decompress(compressed, &mut out[plain.len()..]).map(drop)
            }
        };
        self.buffers.filled(plain.len() + length, fill).ok()
    }
}

impl PageReader for Snappy {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        let mut page = self.pages.get_next_page()?;
        let (bytes, plain) = match &mut page {
            None | Some(Page::DataPageV2 { is_compressed: false, .. }) => return Ok(page),
            Some(Page::DataPage { buf, .. } | Page::DictionaryPage { buf, .. }) => (buf, 0),
            Some(Page::DataPageV2 { buf, def_levels_byte_len, rep_levels_byte_len, .. }) => {
                (buf, *def_levels_byte_len as usize + *rep_levels_byte_len as usize)
            }
        };
        *bytes = self.decompressed(bytes, plain).ok_or_else(|| ParquetError::General("a page is not Snappy".into()))?;
        Ok(page)
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.pages.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.pages.skip_next_page()
    }
}

impl Iterator for Snappy {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Result<Page>> {
        self.get_next_page().transpose()
    }
}

/// A chunk of one page that is at hand.
pub(super) struct OnePage(pub Option<Page>);

impl PageReader for OnePage {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        Ok(self.0.take())
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        let about =
            |page: &Page| PageMetadata { num_rows: None, num_levels: Some(page.num_values() as usize), is_dict: false };
        Ok(self.0.as_ref().map(about))
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.get_next_page().map(drop)
    }
}

impl Iterator for OnePage {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Result<Page>> {
        self.0.take().map(Ok)
    }
}

/// One column of a row group, for a decoder that takes it for the only one.
pub(super) struct Alone<'a> {
    pub file: &'a ParquetMetaData,
    pub group: &'a RowGroupMetaData,
    pub rows: usize,
    /// By their numbers within the column.
    pub leaves: RefCell<HashMap<usize, Pages>>,
}

impl Alone<'_> {
    pub fn decoder(
        &self,
        levels: &FieldLevels,
        block: usize,
        rows: Option<RowSelection>,
    ) -> Result<ParquetRecordBatchReader> {
        ParquetRecordBatchReader::try_new_with_row_groups(levels, self, block, rows)
    }
}

impl RowGroups for Alone<'_> {
    fn num_rows(&self) -> usize {
        self.rows
    }

    fn column_chunks(&self, leaf: usize) -> Result<Box<dyn PageIterator>> {
        Ok(Box::new(OneChunk(self.leaves.borrow_mut().remove(&leaf))))
    }

    fn row_groups(&self) -> Box<dyn Iterator<Item = &RowGroupMetaData> + '_> {
        Box::new(std::iter::once(self.group))
    }

    fn metadata(&self) -> &ParquetMetaData {
        self.file
    }
}

struct OneChunk(Option<Pages>);

impl Iterator for OneChunk {
    type Item = Result<Pages>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.take().map(Ok)
    }
}

impl PageIterator for OneChunk {}
