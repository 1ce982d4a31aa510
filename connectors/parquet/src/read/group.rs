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

use parquet::{
    arrow::arrow_reader::{ParquetRecordBatchReader, RowSelection},
    column::page::Page,
    file::metadata::RowGroupMetaData,
};
use sparkql_arrow::read::{BLOCK_ROWS, Decoded, Failure, Part, Parts, Walk, damaged, guarded};
use sparkql_runtime::{Settings, exec::locked};

use super::{
    chunks::{Chunk, Fetch, corrected},
    footer::Footer,
    keys::{Keys, are_keys},
    layout::{Layout, Projection},
    pages::{self, Alone, OnePage, Pages},
    undecodable,
};

const BLOCKS_IN_A_STRIPE: usize = 128;
/// A block of long rows has fewer of them.
const BLOCK_BYTES: usize = 256 << 10;
/// A decoder that is more blocks behind than this starts afresh, since it can then skip whole pages.
const MOST_DISCARDED: usize = 32;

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

/// A decoder for each column.
type Track = Vec<Option<Decoder>>;

enum Decoder {
    Keys(Keys),
    /// With the number of the track's blocks that are behind it.
    Library(ParquetRecordBatchReader, usize),
}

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
            let fetch = &mut |column: usize| {
                let projection = self.layout.projections[column].as_ref().expect("only a bound column is asked for");
                guarded(|| self.decode(&mut track[column], projection, stripe, block, start..start + count))
            };
            if !walk.rows(&self.layout.binding, self.first + start as u64, count, fetch)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// `rows` are in `stripe`, and are the `block` with this number on its track.
    fn decode(
        &self,
        decoder: &mut Option<Decoder>,
        projection: &Projection,
        stripe: usize,
        block: usize,
        rows: Range<usize>,
    ) -> Result<Decoded, Failure> {
        if decoder.is_none() {
            *decoder = self.keys(projection)?.map(Decoder::Keys);
        }
        if let Some(Decoder::Keys(keys)) = decoder
            && let Some(decoded) = keys.read(rows.clone())
        {
            return Ok(decoded);
        }
        let (mut batches, done) = match decoder.take() {
            Some(Decoder::Library(batches, done)) if block - done <= MOST_DISCARDED => (batches, done),
            _ => (self.batches(projection, stripe, rows.start)?, block),
        };
        let batch = (done..=block).try_fold(None, |_, _| batches.next().transpose())?;
        *decoder = Some(Decoder::Library(batches, block + 1));
        let batch = batch.filter(|batch| batch.num_rows() == rows.len());
        Ok(Decoded::Array(batch.ok_or_else(|| damaged("a column has too few or too many rows"))?.column(0).clone()))
    }

    /// `None` unless the column starts with a dictionary.
    fn keys(&self, projection: &Projection) -> Result<Option<Keys>, Failure> {
        let about = self.metadata().column(projection.first_leaf);
        if projection.is_nested || !about.encodings().any(are_keys) {
            return Ok(None);
        }
        let decode = |page: Page| {
            let rows = page.num_values() as usize;
            let column = self.alone(rows, [(0, Box::new(OnePage(Some(page))) as Pages)].into());
            Some(column.decoder(&projection.levels, rows, None).ok()?.next()?.ok()?.column(0).clone())
        };
        let pages = self.pages(projection)?.remove(&0);
        Ok(pages.and_then(|pages| Keys::new(pages, about.column_descr().max_def_level() > 0, &decode)))
    }

    /// The blocks of the track of `stripe`, from the row `start` in it.
    fn batches(
        &self,
        projection: &Projection,
        stripe: usize,
        start: usize,
    ) -> Result<ParquetRecordBatchReader, Failure> {
        let stripes = (stripe..).step_by(self.tracks).map(|stripe| self.rows_of(stripe));
        let ranges = stripes.take_while(|rows| !rows.is_empty()).map(|rows| rows.start.max(start)..rows.end);
        let selection = RowSelection::from_consecutive_ranges(ranges, self.rows);
        let selection = (selection.row_count() < self.rows).then_some(selection);
        let column = self.alone(self.rows, self.pages(projection)?);
        column.decoder(&projection.levels, self.block_rows, selection).map_err(undecodable)
    }

    fn alone(&self, rows: usize, leaves: HashMap<usize, Pages>) -> Alone<'_> {
        Alone { file: &self.footer.metadata, group: self.metadata(), rows, leaves: leaves.into() }
    }

    /// The pages of each leaf, by its number within the column.
    fn pages(&self, projection: &Projection) -> Result<HashMap<usize, Pages>, Failure> {
        let Chunks { started, by_leaf } = &mut *locked(&self.chunks);
        by_leaf.extend(started.take().map(Fetch::finish).transpose()?.into_iter().flatten());
        if !projection.leaves.iter().all(|leaf| by_leaf.contains_key(leaf)) {
            let leaves = self.layout.projections.iter().flatten().flat_map(|column| column.leaves.iter().copied());
            let rest = Fetch::start(&self.footer, self.position, leaves.filter(|leaf| !by_leaf.contains_key(leaf)))?;
            by_leaf.extend(rest.finish()?);
        }
        let of_leaf = |&leaf: &usize| {
            let about = corrected(self.metadata().column(leaf))?;
            let pages =
                pages::of(by_leaf[&leaf].clone(), about, self.rows, &self.footer.buffers).map_err(undecodable)?;
            Ok((leaf - projection.first_leaf, pages))
        };
        projection.leaves.iter().map(of_leaf).collect()
    }

    fn metadata(&self) -> &RowGroupMetaData {
        self.footer.metadata.row_group(self.position)
    }
}
