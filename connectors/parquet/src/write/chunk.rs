//! Chooses each leaf's encoding, and makes its pages: for a whole row group, or early for a large block.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use bytes::Bytes;
use parquet::file::metadata::{ColumnChunkMetaData, ColumnChunkMetaDataBuilder};
use sparkql_runtime::{Error, Result, output::Codec};

use super::{
    block::{self, Section},
    bounds,
    codec::described,
    dictionary::Dictionary,
    entries::{Buffer, Entries},
    page::{self, Encoded, PageEncoder, Summary},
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
    pub pages: Vec<Bytes>,
    /// If so, it is the first page.
    pub has_dictionary: bool,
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
        if buffers.iter().map(|buffer| buffer.entries().size()).sum::<usize>() > block::MOST_BYTES {
            return Err(Error::new("TASK_WRITE_FAILED", "a row of over 1.5 GiB cannot be written to Parquet"));
        }
        let early = buffers.iter().zip(&self.schema.leaves).zip(&self.resting).map(|((buffer, &leaf), resting)| {
            let (entries, mut extremes) = (buffer.entries(), Vec::new());
            if entries.size() < EARLY_PAGE_SIZE || resting.load(Relaxed) == 0 {
                return Ok(None);
            }
            bounds::put_extremes(&mut extremes, leaf.kind, entries.plain);
            Ok(Some((pages.values(leaf, entries)?, extremes)))
        });
        let early = early.collect::<Result<Vec<_>>>()?;
        Ok(block::of(buffers.iter().zip(&early).map(|(buffer, early)| match early {
            Some((Encoded { bytes, summary }, extremes)) => Section::Page { summary: *summary, extremes, bytes },
            None => Section::Entries(buffer.entries()),
        })))
    }

    /// Each of `blocks` holds one or more.
    pub fn chunk(&self, blocks: &[Bytes], position: usize) -> Result<Chunk> {
        let (leaf, sections) = (self.schema.leaves[position], |blocks| block::sections(blocks, &self.schema, position));
        let dictionary = self.dictionary(blocks.iter().flat_map(|blocks| sections(blocks)), position);
        let mut pages = Pages::new(leaf, self.codec, dictionary.as_ref())?;
        for blocks in blocks {
            sections(blocks).try_for_each(|section| pages.add(section, blocks))?;
        }
        pages.end_page()?;
        let Pages { made: pages, summary, extremes, .. } = pages;
        let metadata = ColumnChunkMetaData::builder(self.schema.described.column(position))
            .set_compression(described(self.codec))
            .set_encodings(summary.encodings())
            .set_num_values(summary.count as i64)
            .set_total_compressed_size(pages.iter().map(|page| page.len() as i64).sum())
            .set_total_uncompressed_size(summary.uncompressed_size as i64)
            .set_statistics(bounds::statistics(leaf.kind, &extremes, summary.nulls));
        Ok(Chunk { pages, has_dictionary: dictionary.is_some(), metadata })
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
    made: Vec<Bytes>,
    summary: Summary,
    extremes: Vec<u8>,
}

impl<'a> Pages<'a> {
    fn new(leaf: Leaf, codec: Codec, dictionary: Option<&'a Dictionary>) -> Result<Self> {
        let (encoder, places) = (PageEncoder::new(codec), dictionary.map(|it| (it.places.as_slice(), it.width())));
        let (made, summary, extremes) = Default::default();
        let mut pages = Pages { leaf, encoder, places, open: Buffer::new(leaf), open_size: 0, made, summary, extremes };
        if let Some(dictionary) = dictionary {
            let page = pages.encoder.dictionary(&dictionary.plain, dictionary.len())?;
            pages.keep(page);
            bounds::put_extremes(&mut pages.extremes, leaf.kind, &dictionary.plain);
        }
        Ok(pages)
    }

    fn keep(&mut self, Encoded { bytes, summary }: Encoded) {
        self.made.push(bytes);
        self.summary.add(summary);
    }

    /// `section` is a part of `blocks`.
    fn add(&mut self, section: Section, blocks: &Bytes) -> Result<()> {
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
                self.keep(Encoded { bytes: blocks.slice_ref(bytes), summary });
                self.extremes.extend_from_slice(extremes);
            }
        }
        Ok(())
    }

    fn end_page(&mut self) -> Result<()> {
        let (leaf, entries) = (self.leaf, self.open.entries());
        if entries.count == 0 {
            return Ok(());
        }
        let page = match &mut self.places {
            Some((left, width)) => {
                let places;
                (places, *left) = left.split_at(entries.count - entries.nulls(leaf));
                self.encoder.places(leaf, entries, places, *width)?
            }
            None => {
                bounds::put_extremes(&mut self.extremes, leaf.kind, entries.plain);
                self.encoder.values(leaf, entries)?
            }
        };
        self.keep(page);
        self.open.clear();
        self.open_size = 0;
        Ok(())
    }
}
