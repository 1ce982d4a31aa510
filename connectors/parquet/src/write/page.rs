//! Encodes and compresses one page.

use std::mem;

use bytes::Bytes;
use parquet::{
    basic::Encoding,
    column::page::{CompressedPage, Page, PageWriter},
    file::writer::{SerializedPageWriter, TrackedWrite},
};
use sparkql_runtime::{
    Result,
    output::{Codec, write_failure},
};

use super::{
    codec::compress,
    entries::Entries,
    failure, pack,
    schema::{Kind, Leaf},
};

/// The encodings of the values in data pages.
const ENCODINGS: [Encoding; 3] = [Encoding::PLAIN, Encoding::DELTA_BINARY_PACKED, Encoding::RLE_DICTIONARY];

/// What the footer says of some pages.
#[derive(Clone, Copy, Default)]
pub struct Summary {
    pub count: usize,
    pub nulls: usize,
    pub uncompressed_size: usize,
    /// A bit for each encoding that is used, by its number in the format.
    pub encodings: u32,
}

impl Summary {
    pub fn add(&mut self, more: Summary) {
        self.count += more.count;
        self.nulls += more.nulls;
        self.uncompressed_size += more.uncompressed_size;
        self.encodings |= more.encodings;
    }

    pub fn encodings(&self) -> Vec<Encoding> {
        let used = ENCODINGS.into_iter().filter(|&encoding| self.encodings & 1 << encoding as u32 != 0);
        used.chain([Encoding::RLE]).collect()
    }
}

/// A page as the file has it, header and all.
pub struct Encoded {
    pub bytes: Bytes,
    pub summary: Summary,
}

pub struct PageEncoder {
    compressor: Compressor,
    body: Vec<u8>,
}

impl PageEncoder {
    pub fn new(codec: Codec) -> PageEncoder {
        PageEncoder { compressor: Compressor { codec, room: Vec::new() }, body: Vec::new() }
    }

    /// A page that needs no dictionary.
    pub fn values(&mut self, leaf: Leaf, entries: Entries) -> Result<Encoded> {
        self.start(leaf, entries);
        let encoding = put_values(&mut self.body, leaf.kind, entries.plain);
        self.data_page(leaf, entries, encoding)
    }

    /// A page with a place in the dictionary for each value.
    pub fn places(&mut self, leaf: Leaf, entries: Entries, places: &[u32], width: usize) -> Result<Encoded> {
        self.start(leaf, entries);
        self.body.push(width as u8);
        pack::put_hybrid(&mut self.body, places, width);
        self.data_page(leaf, entries, Encoding::RLE_DICTIONARY)
    }

    pub fn dictionary(&mut self, plain: &[u8], count: usize) -> Result<Encoded> {
        let (num_values, encoding) = (count as u32, Encoding::PLAIN);
        self.compressor.page(plain, |buf| Page::DictionaryPage { buf, num_values, encoding, is_sorted: false })
    }

    fn start(&mut self, leaf: Leaf, entries: Entries) {
        self.body.clear();
        put_levels(&mut self.body, entries.repetitions, entries.count, leaf.levels.repetition);
        put_levels(&mut self.body, entries.definitions, entries.count, leaf.levels.definition);
    }

    fn data_page(&mut self, leaf: Leaf, entries: Entries, encoding: Encoding) -> Result<Encoded> {
        let Encoded { bytes, summary } = self.compressor.page(&self.body, |buf| Page::DataPage {
            buf,
            num_values: entries.count as u32,
            encoding,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        })?;
        Ok(Encoded { bytes, summary: Summary { count: entries.count, nulls: entries.nulls(leaf), ..summary } })
    }
}

struct Compressor {
    codec: Codec,
    room: Vec<u8>,
}

impl Compressor {
    fn page(&mut self, body: &[u8], describe: impl FnOnce(Bytes) -> Page) -> Result<Encoded> {
        const HEADER_SIZE: usize = 40;
        let length = compress(self.codec, body, &mut self.room).map_err(write_failure)?;
        let (room, mut out) =
            (Bytes::from(mem::take(&mut self.room)), TrackedWrite::new(Vec::with_capacity(HEADER_SIZE + length)));
        let page = CompressedPage::new(describe(room.slice(..length)), body.len());
        let encodings = 1 << page.encoding() as u32;
        let written = SerializedPageWriter::new(&mut out).write_page(page).map_err(failure)?;
        // The page has let go of it, so this copies nothing.
        self.room = room.into();
        let summary = Summary { uncompressed_size: written.uncompressed_size, encodings, ..Summary::default() };
        Ok(Encoded { bytes: out.into_inner().map_err(failure)?.into(), summary })
    }
}

/// `count` levels, of which those after `listed` are the greatest.
fn put_levels(out: &mut Vec<u8>, listed: &[u8], count: usize, greatest: u8) {
    if greatest == 0 {
        return;
    }
    let (start, width) = (out.len(), pack::width_of(greatest.into()));
    out.extend([0; 4]);
    if listed.is_empty() {
        pack::put_run(out, greatest.into(), count, width);
    } else {
        let mut levels = Vec::with_capacity(count);
        levels.extend_from_slice(listed);
        levels.resize(count, greatest);
        pack::put_hybrid(out, &levels, width);
    }
    let length = (out.len() - start - 4) as u32;
    out[start..start + 4].copy_from_slice(&length.to_le_bytes());
}

/// Integers go as differences where that saves a quarter. It is also much quicker than compressing them.
pub fn put_values(out: &mut Vec<u8>, kind: Kind, plain: &[u8]) -> Encoding {
    let start = out.len();
    match kind {
        Kind::Boolean => {
            pack::put_packed(out, plain, 1);
            return Encoding::PLAIN;
        }
        Kind::Int32 if !plain.is_empty() => pack::put_deltas::<4>(out, plain),
        Kind::Int64 if !plain.is_empty() => pack::put_deltas::<8>(out, plain),
        _ => {}
    }
    if (1..plain.len() / 4 * 3).contains(&(out.len() - start)) {
        return Encoding::DELTA_BINARY_PACKED;
    }
    out.truncate(start);
    out.extend_from_slice(plain);
    Encoding::PLAIN
}
