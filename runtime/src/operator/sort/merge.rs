//! Sorted runs, and their merge as independent ranges of keys.

use super::batch::{Batch, split};
use crate::{
    Result,
    operator::{
        rows::{Block, Rows},
        spill::{Chunk, Spill},
    },
};

/// Rows in order, a chunk at a time.
#[derive(Default)]
pub(super) struct Run {
    parts: Vec<Part>,
}

struct Part {
    /// No key of this part is less, and each key of the parts before is.
    floor: Box<[u8]>,
    size: usize,
    chunk: Chunk,
}

pub(super) struct Merge {
    runs: Vec<Run>,
    /// The keys at which one piece ends and the next starts.
    cuts: Vec<Box<[u8]>>,
}

const SMALLEST_PIECE: usize = 256 << 10;

impl Run {
    pub fn write(sorted: &Batch, chunk_size: usize, spill: &Spill) -> Result<Run> {
        let (mut run, mut rows) = (Run::default(), Rows::default());
        let mut unwritten = sorted.rows().peekable();
        let mut last_key = None;
        while let Some(&first) = unwritten.peek() {
            let (key, _) = split(first);
            let floor = last_key.map_or(key, |last| separator(last, key)).into();
            rows.clear();
            for row in unwritten.by_ref() {
                rows.push(row);
                if rows.len() >= chunk_size {
                    last_key = Some(split(row).0);
                    break;
                }
            }
            run.parts.push(Part { floor, size: rows.len(), chunk: spill.keep(rows.bytes())? });
        }
        Ok(run)
    }

    /// Adds rows that all come after its own.
    pub fn append(&mut self, later: Run) {
        self.parts.extend(later.parts);
    }
}

/// The shortest start of `greater` that is greater than `less`.
fn separator<'a>(less: &[u8], greater: &'a [u8]) -> &'a [u8] {
    let shared = less.iter().zip(greater).take_while(|(left, right)| left == right).count();
    greater.get(..=shared).unwrap_or(greater)
}

impl Merge {
    /// A piece shares a chunk of each run with its neighbour, so it has at least two for each run.
    pub fn new(runs: Vec<Run>, run_size: usize) -> Merge {
        let mut parts: Vec<&Part> = runs.iter().flat_map(|run| &run.parts).collect();
        parts.sort_by_key(|&part| &part.floor);
        let (mut cuts, mut chunks, mut size) = (Vec::new(), 0, 0);
        for part in parts {
            if chunks >= 2 * runs.len() && size >= SMALLEST_PIECE.min(run_size) {
                cuts.push(part.floor.clone());
                (chunks, size) = (0, 0);
            }
            chunks += 1;
            size += part.size;
        }
        Merge { runs, cuts }
    }

    pub fn pieces(&self) -> usize {
        self.cuts.len() + 1
    }

    /// Moves each cut back to the start of its group of rows, unless the cut before is in the same group. Gives the
    /// pieces that start a group, and then the number of pieces. `group` gives the start of a row's key.
    pub fn cut_between_groups(&mut self, spill: &Spill, group: fn(&[u8]) -> &[u8]) -> Result<Vec<usize>> {
        let (mut cuts, mut buffer, mut last_group) = (Vec::new(), Vec::new(), Box::<[u8]>::default());
        for cut in &self.cuts {
            let part = self
                .runs
                .iter()
                .find_map(|Run { parts }| parts.binary_search_by(|part| part.floor.cmp(cut)).ok().map(|at| &parts[at]));
            let chunk = &part.expect("a cut is a part's floor").chunk;
            let group = Block::new(spill.read(chunk, &mut buffer)?).next().map_or(&[][..], group);
            if *group == *last_group {
                cuts.push((cut.clone(), false));
            } else {
                last_group = group.into();
                cuts.push((group.into(), true));
            }
        }
        cuts.sort();
        let starts = (1..).zip(&cuts).filter_map(|(piece, &(_, starts_group))| starts_group.then_some(piece));
        let starts = [0].into_iter().chain(starts).chain([cuts.len() + 1]).collect();
        self.cuts = cuts.into_iter().map(|(cut, _)| cut).collect();
        Ok(starts)
    }

    /// Leaves the rows of `piece` in `batch`, sorted.
    pub fn read(&self, piece: usize, spill: &Spill, batch: &mut Batch) -> Result<()> {
        let low = piece.checked_sub(1).map_or(&[][..], |cut| &self.cuts[cut]);
        let is_below_high = |key: &[u8]| self.cuts.get(piece).is_none_or(|high| *key < **high);
        let mut buffer = Vec::new();
        batch.clear();
        for Run { parts } in &self.runs {
            let first = parts.partition_point(|part| *part.floor <= *low).saturating_sub(1);
            let end = parts.partition_point(|part| is_below_high(&part.floor));
            for (at, part) in parts.iter().enumerate().take(end).skip(first) {
                let mut rows = Block::new(spill.read(&part.chunk, &mut buffer)?);
                while let Some(row) = rows.next_row() {
                    if at + 1 == end && !is_below_high(split(row).0) {
                        break;
                    }
                    if at > first || split(row).0 >= low {
                        batch.push(row)?;
                    }
                }
            }
        }
        if self.runs.len() > 1 {
            batch.sort();
        }
        Ok(())
    }
}
