//! Chooses each leaf's encoding, and makes its pages: for a whole row group, or early for a large block.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use parquet::file::metadata::{ColumnChunkMetaData, ColumnChunkMetaDataBuilder};
use sparkql_runtime::{Error, Result};

use super::{
    block::{self, BlockWriter, Section},
    bounds,
    codec::Codec,
    dictionary::Dictionary,
    entries::{Buffer, Entries},
    page::{self, PageEncoder, Summary},
    schema::{Kind, Leaf, Schema},
};

/// A page is ended once it has this many bytes before encoding, so that it is compressed from the cache.
const PAGE_SIZE: usize = 128 << 10;

/// So many bytes of a block are worth a page of their own.
const EARLY_PAGE_SIZE: usize = 16 << 10;

/// For so many row groups after a dictionary has not paid, none is tried.
const RESTING_GROUPS: u8 = 15;

/// One leaf's pages in one row group.
pub struct Chunk {
    pub bytes: Vec<u8>,
    /// Zero if it has no dictionary.
    pub first_data_page: usize,
    /// All but where it is.
    pub metadata: ColumnChunkMetaDataBuilder,
}

pub struct Encoder {
    pub schema: Schema,
    pub codec: Codec,
    /// For each leaf, the row groups that are still to go without a dictionary.
    resting: Vec<AtomicU8>,
}

impl Encoder {
    pub fn new(schema: Schema, codec: Codec) -> Encoder {
        Encoder { resting: schema.leaves.iter().map(|_| AtomicU8::new(0)).collect(), schema, codec }
    }

    /// Makes a block of a thread's rows. A page that needs no dictionary does not depend on the rest of its row group,
    /// so it is made at once, while its values are in the cache. Thus one large column is compressed on all threads.
    pub fn block(&self, buffers: &[Buffer], pages: &mut PageEncoder) -> Result<Vec<u8>> {
        let size = buffers.iter().map(|buffer| buffer.entries().size()).sum();
        if size > block::MOST_BYTES {
            return Err(Error::new("TASK_WRITE_FAILED", "a row of over 1.5 GiB cannot be written to Parquet"));
        }
        let (mut block, mut bytes, mut extremes) = (BlockWriter::new(buffers.len(), size), Vec::new(), Vec::new());
        for ((buffer, &leaf), resting) in buffers.iter().zip(&self.schema.leaves).zip(&self.resting) {
            let entries = buffer.entries();
            if entries.size() < EARLY_PAGE_SIZE || resting.load(Relaxed) == 0 {
                block.add(Section::Entries(entries));
                continue;
            }
            bytes.clear();
            extremes.clear();
            bounds::put_extremes(&mut extremes, leaf.kind, entries.plain);
            let summary = pages.values(leaf, entries, &mut bytes)?;
            block.add(Section::Page { summary, extremes: &extremes, bytes: &bytes });
        }
        Ok(block.finish())
    }

    /// Each of `blocks` holds one or more.
    pub fn chunk(&self, blocks: &[Vec<u8>], position: usize) -> Result<Chunk> {
        let sections = blocks.iter().flat_map(|blocks| block::sections(blocks, &self.schema, position));
        let leaf = self.schema.leaves[position];
        let dictionary = self.dictionary(sections.clone(), position);
        let mut pages = Pages::new(leaf, self.codec, dictionary.as_ref())?;
        let first_data_page = pages.bytes.len();
        sections.into_iter().try_for_each(|section| pages.add(section))?;
        pages.end_page()?;
        let Pages { bytes, summary, extremes, .. } = pages;
        let metadata = ColumnChunkMetaData::builder(self.schema.described.column(position))
            .set_compression(self.codec.described())
            .set_encodings(summary.encodings())
            .set_num_values(summary.count as i64)
            .set_total_compressed_size(bytes.len() as i64)
            .set_total_uncompressed_size(summary.uncompressed_size as i64)
            .set_statistics(bounds::statistics(leaf.kind, &extremes, summary.nulls));
        Ok(Chunk { bytes, first_data_page, metadata })
    }

    fn dictionary<'a>(
        &self,
        sections: impl Iterator<Item = Section<'a>> + Clone,
        position: usize,
    ) -> Option<Dictionary> {
        /// Fewer values say little about those of other row groups.
        const TELLING: usize = 1000;
        let (leaf, resting) = (self.schema.leaves[position], &self.resting[position]);
        if resting.fetch_update(Relaxed, Relaxed, |groups| groups.checked_sub(1)).is_ok() {
            return None;
        }
        let runs = sections.map(|section| if let Section::Entries(entries) = section { Some(entries) } else { None });
        let count = runs.clone().map(|run| run.map(|run| run.count - run.nulls(leaf))).sum::<Option<usize>>()?;
        let runs = runs.flatten().map(|run| run.plain);
        let dictionary = Dictionary::build(leaf.kind, count, runs.clone())
            .filter(|dictionary| !deltas_are_smaller(dictionary, leaf.kind, runs));
        if dictionary.is_none() && count >= TELLING {
            resting.store(RESTING_GROUPS, Relaxed);
        }
        dictionary
    }
}

/// Judges by the first values. Readers filter faster through a dictionary, so it may be a little larger.
fn deltas_are_smaller<'a>(dictionary: &Dictionary, kind: Kind, mut runs: impl Iterator<Item = &'a [u8]>) -> bool {
    let width = match kind {
        Kind::Int32 => 4,
        Kind::Int64 => 8,
        _ => return false,
    };
    let (mut sample, mut encoded) = (Vec::new(), Vec::new());
    while let Some(run) = runs.next().filter(|_| sample.len() < EARLY_PAGE_SIZE) {
        sample.extend_from_slice(run);
    }
    page::put_values(&mut encoded, kind, &sample);
    let size = encoded.len() as f64 / sample.len() as f64 * (dictionary.places.len() * width) as f64;
    dictionary.len() > 256 && size * 1.25 < dictionary.size() as f64
}

/// The pages of a chunk, as they are made.
struct Pages<'a> {
    leaf: Leaf,
    encoder: PageEncoder,
    /// With a dictionary: the places that are in no page yet, and their width.
    places: Option<(&'a [u32], usize)>,
    open: Buffer,
    open_size: usize,
    bytes: Vec<u8>,
    summary: Summary,
    extremes: Vec<u8>,
}

impl<'a> Pages<'a> {
    fn new(leaf: Leaf, codec: Codec, dictionary: Option<&'a Dictionary>) -> Result<Self> {
        let (encoder, places) = (PageEncoder::new(codec), dictionary.map(|it| (it.places.as_slice(), it.width())));
        let (mut bytes, mut summary, mut extremes) = Default::default();
        if let Some(dictionary) = dictionary {
            summary = encoder.dictionary(&dictionary.plain, dictionary.len(), &mut bytes)?;
            bounds::put_extremes(&mut extremes, leaf.kind, &dictionary.plain);
        }
        Ok(Pages { leaf, encoder, places, open: Buffer::new(leaf), open_size: 0, bytes, summary, extremes })
    }

    fn add(&mut self, section: Section) -> Result<()> {
        match section {
            Section::Entries(entries) => {
                self.open.append(if self.places.is_some() { Entries { plain: &[], ..entries } } else { entries });
                self.open_size += entries.size();
                if self.open_size >= PAGE_SIZE {
                    self.end_page()?;
                }
            }
            Section::Page { summary, extremes, bytes } => {
                self.end_page()?;
                self.summary.add(summary);
                self.extremes.extend_from_slice(extremes);
                self.bytes.extend_from_slice(bytes);
            }
        }
        Ok(())
    }

    fn end_page(&mut self) -> Result<()> {
        let (leaf, entries) = (self.leaf, self.open.entries());
        if entries.count == 0 {
            return Ok(());
        }
        self.summary.add(match &mut self.places {
            Some((left, width)) => {
                let places;
                (places, *left) = left.split_at(entries.count - entries.nulls(leaf));
                self.encoder.places(leaf, entries, places, *width, &mut self.bytes)?
            }
            None => {
                bounds::put_extremes(&mut self.extremes, leaf.kind, entries.plain);
                self.encoder.values(leaf, entries, &mut self.bytes)?
            }
        });
        self.open.clear();
        self.open_size = 0;
        Ok(())
    }
}
