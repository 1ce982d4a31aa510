//! The bytes of column chunks, fetched in few and large ranges.

use std::{
    io::{self, BufReader, Read},
    ops::Range,
    sync::Arc,
};

use bytes::{Buf, Bytes};
use parquet::{
    errors::ParquetError,
    file::{
        metadata::ColumnChunkMetaData,
        reader::{ChunkReader, Length},
    },
};
use sparkql_arrow::read::{Failure, damaged};
use sparkql_runtime::{scan::Contents, store::Pending};

use super::{buffers::Buffers, footer::Footer, undecodable};

/// Chunks on a local disk that have more bytes together are not held, but read a page at a time.
const MOST_HELD: u64 = 8 << 20;
/// On a store, this many bytes between two chunks cost less than another request.
const WIDEST_GAP: u64 = 256 << 10;
/// Chunks are joined into one request up to this size.
const LARGEST_JOINED: u64 = 8 << 20;

pub(super) enum Chunk {
    /// The bytes from this offset on.
    Held(u64, Bytes),
    OnDisk(Contents, Arc<Buffers>),
}

/// Some chunks, of which those on a store have been asked for.
pub(super) struct Fetch {
    /// Each leaf, and where its chunk starts.
    leaves: Vec<(usize, u64)>,
    ranges: Vec<(u64, Pending<Chunk>)>,
}

/// Some writers give a dictionary's offset where there is no dictionary.
pub(super) fn corrected(chunk: &ColumnChunkMetaData) -> Result<ColumnChunkMetaData, Failure> {
    let is_real = |&offset: &i64| offset > 0 && (offset < chunk.data_page_offset() || chunk.data_page_offset() == 0);
    let offset = chunk.dictionary_page_offset().filter(is_real);
    chunk.clone().into_builder().set_dictionary_page_offset(offset).build().map_err(undecodable)
}

impl Fetch {
    pub fn start(footer: &Footer, group: usize, leaves: impl Iterator<Item = usize>) -> Result<Fetch, Failure> {
        let mut spans = Vec::new();
        for leaf in leaves {
            let chunk = footer.metadata.row_group(group).column(leaf);
            let (start, length) = corrected(chunk)?.byte_range();
            if start.saturating_add(length) > footer.contents.size()
                || chunk.file_path().is_some_and(|it| !it.is_empty())
            {
                return Err(damaged("a column lies outside it"));
            }
            spans.push((leaf, start..start + length));
        }
        spans.sort_by_key(|(_, span)| span.start);
        let is_large = spans.iter().map(|(_, span)| span.end - span.start).sum::<u64>() > MOST_HELD;
        let ready = |chunk: Chunk| vec![(0, Box::new(|| Ok(chunk)) as Pending<Chunk>)];
        let ranges = match &footer.whole {
            Some(whole) => ready(Chunk::Held(0, whole.clone())),
            None if is_large && !footer.contents.is_remote() => {
                ready(Chunk::OnDisk(footer.contents.clone(), footer.buffers.clone()))
            }
            None => requests(footer, spans.iter().map(|(_, span)| span.clone())),
        };
        Ok(Fetch { leaves: spans.into_iter().map(|(leaf, span)| (leaf, span.start)).collect(), ranges })
    }

    /// What holds each leaf's chunk.
    pub fn finish(self) -> Result<Vec<(usize, Arc<Chunk>)>, Failure> {
        let ranges = self.ranges.into_iter().map(|(start, pending)| Ok((start, Arc::new(pending()?))));
        let ranges = ranges.collect::<Result<Vec<_>, Failure>>()?;
        let holding = |offset| ranges[ranges.partition_point(|&(start, _)| start <= offset) - 1].1.clone();
        Ok(self.leaves.into_iter().map(|(leaf, offset)| (leaf, holding(offset))).collect())
    }
}

/// `spans` are in order.
fn requests(
    Footer { contents, buffers, .. }: &Footer,
    spans: impl Iterator<Item = Range<u64>>,
) -> Vec<(u64, Pending<Chunk>)> {
    let gap = if contents.is_remote() { WIDEST_GAP } else { 0 };
    let mut joined: Vec<Range<u64>> = Vec::new();
    for span in spans {
        match joined.last_mut() {
            Some(last) if span.start <= last.end + gap && span.end - last.start <= LARGEST_JOINED => {
                last.end = last.end.max(span.end);
            }
            _ => joined.push(span),
        }
    }
    let request = |range: Range<u64>| -> (u64, Pending<Chunk>) {
        let start = range.start;
        if contents.is_remote() {
            let pending = contents.start(range);
            return (start, Box::new(move || Ok(Chunk::Held(start, pending()?.into()))));
        }
        let (contents, buffers) = (contents.clone(), buffers.clone());
        (start, Box::new(move || Ok(Chunk::Held(start, read(&contents, &buffers, range)?))))
    };
    joined.into_iter().map(request).collect()
}

/// `range` is within a column.
fn read(contents: &Contents, buffers: &Arc<Buffers>, range: Range<u64>) -> io::Result<Bytes> {
    buffers.filled((range.end - range.start) as usize, |bytes| contents.read_exact_at(bytes, range.start))
}

impl Length for Chunk {
    fn len(&self) -> u64 {
        match self {
            Chunk::Held(start, bytes) => start + bytes.len() as u64,
            Chunk::OnDisk(contents, _) => contents.size(),
        }
    }
}

impl ChunkReader for Chunk {
    type T = Box<dyn Read>;

    fn get_read(&self, offset: u64) -> Result<Self::T, ParquetError> {
        Ok(match self {
            Chunk::Held(..) => Box::new(self.get_bytes(offset, self.len().saturating_sub(offset) as usize)?.reader()),
            Chunk::OnDisk(contents, _) => Box::new(BufReader::with_capacity(512, contents.reader(offset))),
        })
    }

    fn get_bytes(&self, offset: u64, length: usize) -> Result<Bytes, ParquetError> {
        let end = offset.saturating_add(length as u64);
        match self {
            Chunk::Held(start, bytes) if *start <= offset && end <= self.len() => {
                Ok(bytes.slice((offset - start) as usize..(end - start) as usize))
            }
            Chunk::Held(..) => Err(ParquetError::General("a page lies outside its column".into())),
            Chunk::OnDisk(contents, buffers) => Ok(read(contents, buffers, offset..end)?),
        }
    }
}
