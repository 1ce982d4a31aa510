//! Some rows, leaf by leaf, as plain bytes. So they take one allocation, can be joined end to end, and can be spilled.
//!
//! A block starts with the offset at which each leaf's section ends. Each number takes four bytes.

use super::{entries::Entries, page::Summary, schema::Schema};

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

impl Section<'_> {
    /// Gives its numbers and its other bytes to `take`.
    fn spell<T>(self, take: impl FnOnce(&[usize], &[&[u8]]) -> T) -> T {
        match self {
            Section::Entries(Entries { count, definitions, repetitions, plain }) => {
                take(&[count, definitions.len()], &[definitions, repetitions, plain])
            }
            Section::Page { summary: Summary { count, nulls, uncompressed_size, encodings }, extremes, bytes } => take(
                &[count, ENCODED, nulls, uncompressed_size, encodings as usize, extremes.len()],
                &[extremes, bytes],
            ),
        }
    }

    fn size(self) -> usize {
        self.spell(|numbers, parts| 4 * numbers.len() + parts.iter().map(|part| part.len()).sum::<usize>())
    }
}

/// The block of a section for each leaf.
pub fn of<'a>(sections: impl ExactSizeIterator<Item = Section<'a>> + Clone) -> Vec<u8> {
    let put = |block: &mut Vec<u8>, number: usize| block.extend_from_slice(&(number as u32).to_le_bytes());
    let mut end = 4 * sections.len();
    let mut block = Vec::with_capacity(end + sections.clone().map(Section::size).sum::<usize>());
    for section in sections.clone() {
        end += section.size();
        put(&mut block, end);
    }
    for section in sections {
        section.spell(|numbers, parts| {
            numbers.iter().for_each(|&number| put(&mut block, number));
            parts.iter().for_each(|part| block.extend_from_slice(part));
        });
    }
    block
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
