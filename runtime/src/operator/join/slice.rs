//! Some of a spilled join's right rows, as they answer the left's keys.
//!
//! It is filled again and again, and frees nothing: under a small limit the allocator gives memory straight back to the
//! system, and to get it again costs more than the join.

use std::{collections::HashMap, iter::successors, ops::Range};

use super::scatter::split_key;
use crate::{
    Result,
    operator::{
        Saved,
        index::KeyIndex,
        prefetch::{prefetch, prefetch_one},
        rows::{Block, Rows},
        spill::Spill,
        store::Part,
    },
    row::{Reader, hash_words},
};

/// An answer has a copy of matches that take no more bytes than this. Longer lists are written once, and pointed at.
pub(super) const LONGEST_COPY: usize = 256;

/// The end of a chain.
pub(super) const NONE: usize = usize::MAX;

/// The keys whose cache misses overlap.
const BATCH: usize = 32;

pub(super) struct Slice {
    bytes: Vec<u8>,
    index: KeyIndex,
    /// For each key.
    lists: Vec<List>,
    /// For each row, where its columns are, and the next row that has its key.
    links: Vec<(Range<usize>, usize)>,
    /// Where the long list of a key was written.
    written: HashMap<usize, u64>,
}

/// The rows that have one key.
struct List {
    first: usize,
    last: usize,
    /// Of their columns, as a [`Block`] reads them.
    bytes: usize,
}

impl Slice {
    /// The memory that these rows need, roughly.
    pub fn size_for(part: &Part) -> usize {
        part.chunk.len() + part.rows as usize * 80
    }

    pub fn new() -> Slice {
        let (bytes, lists, links, written) = Default::default();
        Slice { bytes, index: KeyIndex::new(), lists, links, written }
    }

    pub fn load(&mut self, parts: &[Part], spill: &Spill, keys_only: bool) -> Result<()> {
        let Slice { bytes, index, lists, links, written } = self;
        index.clear();
        lists.clear();
        links.clear();
        written.clear();
        let mut start = 0;
        for row in Block::new(spill.read_all(parts.iter().map(|part| &part.chunk), bytes)?) {
            let (key, columns) = split_key(row);
            let (key, link, size) = (key.unwrap_or_default(), links.len(), size_of::<u32>() + columns.len());
            let hash = hash_words(key);
            match index.find(hash, key).map(|number| &mut lists[number]) {
                Some(_) if keys_only => {}
                Some(list) => (links[list.last].1, list.last, list.bytes) = (link, link, list.bytes + size),
                None => {
                    index.add(hash, key);
                    lists.push(List { first: link, last: link, bytes: size });
                }
            }
            start += size_of::<u32>() + row.len();
            links.push((start - columns.len()..start, NONE));
        }
        Ok(())
    }

    /// A question is a key and its left row's number. If that has matches, its answer is the number, whether it points
    /// at them in `spill`, and then those or their place.
    pub fn answer(&mut self, questions: &[u8], spill: &Spill, answers: &mut Rows) -> Result<()> {
        let mut questions = Block::new(questions).map(split_key).peekable();
        let (mut asked, mut found) = (Vec::with_capacity(BATCH), Vec::with_capacity(BATCH));
        while questions.peek().is_some() {
            asked.extend(
                questions.by_ref().take(BATCH).filter_map(|(key, number)| Some((hash_words(key?), key?, number))),
            );
            asked.iter().for_each(|&(hash, ..)| self.index.prefetch_bucket(hash));
            asked.iter().for_each(|&(hash, key, _)| self.index.prefetch_key(hash, key.len()));
            found.extend(asked.drain(..).filter_map(|(hash, key, number)| {
                let list = self.index.find(hash, key)?;
                prefetch(&self.lists, list, 1);
                Some((u64::load(&mut Reader::new(number)), list))
            }));
            let ends = || found.iter().flat_map(|&(_, list)| [self.lists[list].first, self.lists[list].last]);
            ends().for_each(|link| prefetch(&self.links, link, 1));
            for Range { start, end } in ends().map(|link| &self.links[link].0) {
                prefetch(&self.bytes, *start, end - start);
                prefetch_one(&self.bytes, start.midpoint(*end));
            }
            for (number, list) in found.drain(..) {
                let (answer, bytes) = (answers.begin(), self.lists[list].bytes);
                answer.put(number);
                answer.put(bytes > LONGEST_COPY);
                if bytes > LONGEST_COPY {
                    let place = self.place_of(list, spill, &mut answer.bytes)?;
                    answer.put(place);
                    answer.put(bytes as u64);
                } else {
                    self.copy(list, &mut answer.bytes);
                }
                answers.end()?;
            }
        }
        Ok(())
    }

    fn copy(&self, list: usize, out: &mut Vec<u8>) {
        for (columns, _) in successors(self.links.get(self.lists[list].first), |&&(_, next)| self.links.get(next)) {
            out.extend_from_slice(&(columns.len() as u32).to_le_bytes());
            out.extend_from_slice(&self.bytes[columns.clone()]);
        }
    }

    /// The list is put together after what `scratch` has.
    fn place_of(&mut self, list: usize, spill: &Spill, scratch: &mut Vec<u8>) -> Result<u64> {
        if let Some(&offset) = self.written.get(&list) {
            return Ok(offset);
        }
        let start = scratch.len();
        scratch.reserve(self.lists[list].bytes);
        self.copy(list, scratch);
        let offset = spill.append(&scratch[start..])?;
        scratch.truncate(start);
        self.written.insert(list, offset);
        Ok(offset)
    }
}
