//! Rows in order, cut into small parts that can be found by key and read alone.

use std::ops::Range;

use super::batch::{Batch, split};
use crate::{
    Result,
    operator::{
        rows::{Block, Rows},
        spill::{Chunk, Spill},
    },
};

/// The parts stay in memory however many rows are spilled, so each is kept to a few bytes.
#[derive(Default)]
pub(super) struct Run {
    parts: Vec<Part>,
    /// The floors of the parts, end to end.
    floors: Vec<u8>,
    chunks: Vec<Chunk>,
}

struct Part {
    floor_end: usize,
    chunk: u32,
    /// Where it ends in its chunk. Only a chunk's last part can end past this type's range.
    end: u32,
}

const PARTS_IN_CHUNK: usize = 8;

impl Run {
    pub fn write(sorted: &Batch, part_size: usize, spill: &Spill) -> Result<Run> {
        let (mut run, mut rows) = (Run::default(), Rows::default());
        let (mut unwritten, mut last_key) = (sorted.rows().peekable(), None);
        while let Some(&first) = unwritten.peek() {
            let ((key, _), full) = (split(first), rows.len() + part_size);
            run.floors.extend_from_slice(last_key.map_or(key, |last| separator(last, key)));
            for row in unwritten.by_ref() {
                rows.push(row);
                if rows.len() >= full {
                    last_key = Some(split(row).0);
                    break;
                }
            }
            run.parts.push(Part {
                floor_end: run.floors.len(),
                chunk: run.chunks.len() as u32,
                end: rows.len() as u32,
            });
            if rows.len() >= part_size * PARTS_IN_CHUNK || unwritten.peek().is_none() {
                run.chunks.push(spill.keep(rows.bytes())?);
                rows.clear();
            }
        }
        run.parts.shrink_to_fit();
        run.floors.shrink_to_fit();
        Ok(run)
    }

    /// Adds rows that all come after its own.
    pub fn append(&mut self, later: Run) {
        let (floors, chunks) = (self.floors.len(), self.chunks.len() as u32);
        let moved = |part: Part| Part { floor_end: floors + part.floor_end, chunk: chunks + part.chunk, ..part };
        self.parts.extend(later.parts.into_iter().map(moved));
        self.floors.extend(later.floors);
        self.chunks.extend(later.chunks);
    }

    pub fn parts(&self) -> usize {
        self.parts.len()
    }

    /// No key of the part is less, and each key of the parts before is.
    pub fn floor(&self, part: usize) -> &[u8] {
        &self.floors[part.checked_sub(1).map_or(0, |before| self.parts[before].floor_end)..self.parts[part].floor_end]
    }

    /// The number of parts whose floors pass `test`, which holds only for the lowest.
    pub fn count_floors(&self, test: impl Fn(&[u8]) -> bool) -> usize {
        let (mut passing, mut failing) = (0, self.parts.len());
        while passing < failing {
            let middle = passing.midpoint(failing);
            if test(self.floor(middle)) { passing = middle + 1 } else { failing = middle }
        }
        passing
    }

    /// The part's bytes in its chunk.
    pub fn bytes(&self, part: usize) -> Range<usize> {
        let Part { chunk, end, .. } = self.parts[part];
        let sharing = |other: usize| self.parts.get(other).filter(|other| other.chunk == chunk);
        let start = sharing(part.wrapping_sub(1)).map_or(0, |before| before.end as usize);
        start..sharing(part + 1).map_or(self.chunks[chunk as usize].len(), |_| end as usize)
    }

    pub fn read<'a>(&'a self, part: usize, spill: &Spill, buffer: &'a mut Vec<u8>) -> Result<Block<'a>> {
        spill.read_range(&self.chunks[self.parts[part].chunk as usize], self.bytes(part), buffer).map(Block::new)
    }
}

/// The shortest start of `greater` that is greater than `less`.
fn separator<'a>(less: &[u8], greater: &'a [u8]) -> &'a [u8] {
    let shared = less.iter().zip(greater).take_while(|(left, right)| left == right).count();
    greater.get(..=shared).unwrap_or(greater)
}
