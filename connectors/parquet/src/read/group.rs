//! Reads a row group.
//!
//! A large one is cut into *stripes*, each a piece for some thread. They are dealt in turn to as many *tracks* as there
//! are threads. A track goes through the group once and skips the others' stripes, so that no page is decoded more
//! often than there are threads, however large it is. Each column of a track has a decoder of its own, which starts
//! only when a row is wanted from it.

use std::{
    collections::{HashMap, VecDeque},
    ops::Range,
    sync::{Arc, Mutex, mpsc},
};

use arrow_array::ArrayRef;
use parquet::{
    arrow::arrow_reader::{ParquetRecordBatchReader, RowGroups, RowSelection},
    basic::Encoding,
    column::page::{PageIterator, PageReader},
    errors::ParquetError,
    file::{
        metadata::{ColumnChunkMetaData, ParquetMetaData, RowGroupMetaData},
        serialized_reader::SerializedPageReader,
    },
};
use sparkql_arrow::read::{BLOCK_ROWS, Failure, Part, Parts, Walk, damaged, guarded};
use sparkql_runtime::{Settings, exec::locked};

use super::{
    chunks::{Chunk, Fetch, corrected},
    footer::Footer,
    layout::{Layout, Projection},
    undecodable,
};

const BLOCKS_IN_A_STRIPE: usize = 64;
/// A block of long rows has fewer of them.
const BLOCK_BYTES: usize = 512 << 10;
/// A decoder that is more blocks behind than this starts afresh, since it can then skip whole pages.
const MOST_DISCARDED: usize = 16;

pub(super) struct Group {
    footer: Arc<Footer>,
    layout: Arc<Layout>,
    position: usize,
    /// The number of its first row in the file.
    first: u64,
    rows: usize,
    block_rows: usize,
    tracks: usize,
    chunks: Mutex<Chunks>,
}

/// The columns that tell which rows are wanted are fetched first, and all others once any row is.
struct Chunks {
    started: Option<Fetch>,
    by_leaf: HashMap<usize, Arc<Chunk>>,
}

/// For each column, a decoder and how many of the track's blocks are behind it.
type Track = Vec<Option<(ParquetRecordBatchReader, usize)>>;

impl Group {
    pub fn start(
        footer: &Arc<Footer>,
        layout: &Arc<Layout>,
        position: usize,
        first: u64,
        settings: &Settings,
    ) -> Result<Group, Failure> {
        let (metadata, columns) = (footer.metadata.row_group(position), || layout.projections.iter().flatten());
        let rows = metadata.num_rows() as usize;
        let leaves = columns().flat_map(|column| &column.leaves).map(|&leaf| metadata.column(leaf));
        let row_bytes = leaves.map(|it| it.uncompressed_size().max(it.num_values()).max(0) as usize / rows + 8).sum();
        let block_rows = match BLOCK_BYTES.checked_div(row_bytes) {
            Some(fitting) => fitting.clamp(16, BLOCK_ROWS).min(settings.piece_size.div_ceil(BLOCKS_IN_A_STRIPE).max(1)),
            None => 16 * BLOCK_ROWS,
        };
        let has_tests = columns().any(|column| column.is_tested);
        let early = columns().filter(|column| column.is_tested == has_tests).flat_map(|column| column.leaves.clone());
        let chunks =
            Mutex::new(Chunks { started: Some(Fetch::start(footer, position, early)?), by_leaf: HashMap::new() });
        let (footer, layout, tracks) = (footer.clone(), layout.clone(), settings.threads.max(1));
        Ok(Group { footer, layout, position, first, rows, block_rows, tracks, chunks })
    }

    /// One for each stripe. Together they stand for so many `bytes`.
    pub fn parts(self, bytes: u64) -> Parts {
        let (stripes, group) = (self.rows.div_ceil(self.block_rows * BLOCKS_IN_A_STRIPE), Arc::new(self));
        let mut handovers = VecDeque::new();
        Box::new((0..stripes).map(move |stripe| {
            let (group, (onward, next)) = (group.clone(), mpsc::channel());
            let earlier: Option<mpsc::Receiver<Track>> =
                if stripe < group.tracks { None } else { handovers.pop_front() };
            handovers.extend((stripe + group.tracks < stripes).then_some(next));
            let read = move |walk: &mut Walk| {
                let mut track = match earlier.map(|earlier| earlier.recv()) {
                    Some(Ok(track)) => track,
                    // The stripe before it on the track has failed or been stopped, and has said so.
                    Some(Err(_)) => return Ok(()),
                    None => group.layout.projections.iter().map(|_| None).collect(),
                };
                if group.read(stripe, &mut track, walk)? {
                    // No one waits for a track after its last stripe.
                    let _ = onward.send(track);
                }
                Ok(())
            };
            Ok(Part { bytes: bytes / stripes as u64, read: Box::new(read) })
        }))
    }

    fn rows_of(&self, stripe: usize) -> Range<usize> {
        let size = self.block_rows * BLOCKS_IN_A_STRIPE;
        stripe * size..self.rows.min((stripe + 1) * size)
    }

    /// Tells whether more rows are wanted.
    fn read(&self, stripe: usize, track: &mut Track, walk: &mut Walk) -> Result<bool, Failure> {
        let rows = self.rows_of(stripe);
        for (block, start) in (stripe / self.tracks * BLOCKS_IN_A_STRIPE..).zip(rows.clone().step_by(self.block_rows)) {
            let count = self.block_rows.min(rows.end - start);
            let fetch = &mut |column: usize| -> Result<ArrayRef, Failure> {
                let (mut decoder, done) = match track[column].take() {
                    Some((decoder, done)) if block - done <= MOST_DISCARDED => (decoder, done),
                    _ => (guarded(|| self.decoder(column, stripe, start))?, block),
                };
                let batch = guarded(|| (done..=block).try_fold(None, |_, _| Ok(decoder.next().transpose()?)))?;
                track[column] = Some((decoder, block + 1));
                let batch = batch.filter(|batch| batch.num_rows() == count);
                Ok(batch.ok_or_else(|| damaged("a column has too few or too many rows"))?.column(0).clone())
            };
            if !walk.rows(&self.layout.binding, self.first + start as u64, count, fetch)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// A decoder for the track of `stripe`, from the row `start` in it.
    fn decoder(&self, column: usize, stripe: usize, start: usize) -> Result<ParquetRecordBatchReader, Failure> {
        let projection = self.layout.projections[column].as_ref().expect("only a bound column is asked for");
        let stripes = (stripe..).step_by(self.tracks).map(|stripe| self.rows_of(stripe));
        let ranges = stripes.take_while(|rows| !rows.is_empty()).map(|rows| rows.start.max(start)..rows.end);
        let selection = RowSelection::from_consecutive_ranges(ranges, self.rows);
        let selection = (selection.row_count() < self.rows).then_some(selection);
        let is_keyed = has_only_keys(self.metadata().column(projection.first_leaf));
        let levels = projection.as_dictionary.as_ref().filter(|_| is_keyed).unwrap_or(&projection.levels);
        let pages = Pages { group: self, first_leaf: projection.first_leaf, chunks: self.chunks_of(projection)? };
        ParquetRecordBatchReader::try_new_with_row_groups(levels, &pages, self.block_rows, selection)
            .map_err(undecodable)
    }

    fn chunks_of(&self, projection: &Projection) -> Result<HashMap<usize, (Arc<Chunk>, ColumnChunkMetaData)>, Failure> {
        let Chunks { started, by_leaf } = &mut *locked(&self.chunks);
        by_leaf.extend(started.take().map(Fetch::finish).transpose()?.into_iter().flatten());
        if !projection.leaves.iter().all(|leaf| by_leaf.contains_key(leaf)) {
            let leaves = self.layout.projections.iter().flatten().flat_map(|column| column.leaves.iter().copied());
            let rest = Fetch::start(&self.footer, self.position, leaves.filter(|leaf| !by_leaf.contains_key(leaf)))?;
            by_leaf.extend(rest.finish()?);
        }
        let chunk = |&leaf: &usize| Ok((leaf, (by_leaf[&leaf].clone(), corrected(self.metadata().column(leaf))?)));
        projection.leaves.iter().map(chunk).collect()
    }

    fn metadata(&self) -> &RowGroupMetaData {
        self.footer.metadata.row_group(self.position)
    }
}

fn has_only_keys(chunk: &ColumnChunkMetaData) -> bool {
    let mut encodings = chunk.page_encoding_stats_mask().unwrap_or(chunk.encodings_mask()).encodings();
    encodings.all(|it| matches!(it, Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY | Encoding::RLE))
}

/// The pages of one column, for a decoder that takes it for the only one.
struct Pages<'a> {
    group: &'a Group,
    first_leaf: usize,
    chunks: HashMap<usize, (Arc<Chunk>, ColumnChunkMetaData)>,
}

impl RowGroups for Pages<'_> {
    fn num_rows(&self) -> usize {
        self.group.rows
    }

    fn column_chunks(&self, leaf: usize) -> Result<Box<dyn PageIterator>, ParquetError> {
        let (chunk, metadata) = &self.chunks[&(self.first_leaf + leaf)];
        let pages = SerializedPageReader::new(chunk.clone(), metadata, self.group.rows, None)?;
        Ok(Box::new(OneChunk(Some(Box::new(pages)))))
    }

    fn row_groups(&self) -> Box<dyn Iterator<Item = &RowGroupMetaData> + '_> {
        Box::new(std::iter::once(self.group.metadata()))
    }

    fn metadata(&self) -> &ParquetMetaData {
        &self.group.footer.metadata
    }
}

struct OneChunk(Option<Box<dyn PageReader>>);

impl Iterator for OneChunk {
    type Item = Result<Box<dyn PageReader>, ParquetError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.take().map(Ok)
    }
}

impl PageIterator for OneChunk {}
