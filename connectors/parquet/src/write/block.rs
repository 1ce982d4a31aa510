//! Some rows, leaf by leaf, as plain bytes. So they take one allocation, can be joined end to end, and can be spilled.
//!
//! A block starts with the offset at which each leaf's section ends. Each number takes four bytes.

use super::{
    entries::{Entries, put_byte_array},
    page::Summary,
    schema::Schema,
};

/// The most bytes of one block. Even a codec that makes them longer leaves them within Parquet's limit for a page.
pub const MOST_BYTES: usize = 3 << 29;

/// In the place of a count of definition levels.
const ENCODED: usize = u32::MAX as usize;

/// What a block has of one leaf.
#[derive(Clone, Copy)]
pub enum Section<'a> {
    Entries(Entries<'a>),
    /// A page that is ready for the file, and the least and the greatest of its values.
    Page {
        summary: Summary,
        extremes: &'a [u8],
        bytes: &'a [u8],
    },
}

pub struct BlockWriter {
    bytes: Vec<u8>,
    sections: usize,
}

impl BlockWriter {
    /// `size` is that of the entries which are to come.
    pub fn new(leaves: usize, size: usize) -> BlockWriter {
        let mut bytes = Vec::with_capacity(size + 12 * leaves);
        bytes.resize(4 * leaves, 0);
        BlockWriter { bytes, sections: 0 }
    }

    pub fn add(&mut self, section: Section) {
        match section {
            Section::Entries(Entries { count, definitions, repetitions, plain }) => {
                self.put(&[count, definitions.len()]);
                [definitions, repetitions, plain].iter().for_each(|part| self.bytes.extend_from_slice(part));
            }
            Section::Page { summary: Summary { count, nulls, uncompressed_size, encodings }, extremes, bytes } => {
                self.put(&[count, ENCODED, nulls, uncompressed_size, encodings as usize]);
                put_byte_array(&mut self.bytes, extremes);
                self.bytes.extend_from_slice(bytes);
            }
        }
        let end = self.bytes.len() as u32;
        self.bytes[4 * self.sections..][..4].copy_from_slice(&end.to_le_bytes());
        self.sections += 1;
    }

    fn put(&mut self, numbers: &[usize]) {
        numbers.iter().for_each(|&number| self.bytes.extend_from_slice(&(number as u32).to_le_bytes()));
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.bytes.shrink_to_fit();
        self.bytes
    }
}

fn number(bytes: &[u8], position: usize) -> usize {
    u32::from_le_bytes(bytes.as_chunks().0[position]) as usize
}

/// A leaf's section of each of the blocks that `bytes` holds.
pub fn sections<'a>(
    mut bytes: &'a [u8],
    schema: &Schema,
    leaf: usize,
) -> impl Iterator<Item = Section<'a>> + Clone + use<'a> {
    let (leaves, is_repeated) = (schema.leaves.len(), schema.leaves[leaf].levels.repetition > 0);
    std::iter::from_fn(move || {
        let block;
        (block, bytes) = (!bytes.is_empty()).then(|| bytes.split_at(number(bytes, leaves - 1)))?;
        let start = leaf.checked_sub(1).map_or(4 * leaves, |before| number(block, before));
        Some(section(&block[start..number(block, leaf)], is_repeated))
    })
}

fn section(bytes: &[u8], is_repeated: bool) -> Section<'_> {
    let count = number(bytes, 0);
    if number(bytes, 1) == ENCODED {
        let [nulls, uncompressed_size, encodings, length] = [2, 3, 4, 5].map(|position| number(bytes, position));
        let (extremes, bytes) = bytes[24..].split_at(length);
        let summary = Summary { count, nulls, uncompressed_size, encodings: encodings as u32 };
        return Section::Page { summary, extremes, bytes };
    }
    let (definitions, rest) = bytes[8..].split_at(number(bytes, 1));
    let (repetitions, plain) = rest.split_at(if is_repeated { count } else { 0 });
    Section::Entries(Entries { count, definitions, repetitions, plain })
}
