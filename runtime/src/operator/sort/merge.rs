//! The merge of sorted runs, as independent ranges of keys.

use super::{
    batch::{Batch, split},
    run::Run,
};
use crate::{Result, operator::spill::Spill};

pub(super) struct Merge {
    runs: Vec<Run>,
    /// The keys at which one piece ends and the next starts.
    cuts: Vec<Box<[u8]>>,
}

const SMALLEST_PIECE: usize = 256 << 10;

impl Merge {
    /// A piece shares a part of each run with its neighbour, so it has at least two for each run.
    pub fn new(runs: Vec<Run>, run_size: usize) -> Merge {
        let parts =
            (0_u32..).zip(&runs).flat_map(|(number, run)| (0..run.parts() as u32).map(move |part| (number, part)));
        let mut parts: Vec<_> = parts.collect();
        parts.sort_unstable_by_key(|&(run, part)| runs[run as usize].floor(part as usize));
        let (mut cuts, mut count, mut size) = (Vec::new(), 0, 0);
        for (run, part) in parts.into_iter().map(|(run, part)| (&runs[run as usize], part as usize)) {
            if count >= 2 * runs.len() && size >= SMALLEST_PIECE.min(run_size) {
                cuts.push(run.floor(part).into());
                (count, size) = (0, 0);
            }
            count += 1;
            size += run.bytes(part).len();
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
            let found = self.runs.iter().find_map(|run| {
                let part = run.count_floors(|floor| *floor < **cut);
                (part < run.parts() && *run.floor(part) == **cut).then_some((run, part))
            });
            let (run, part) = found.expect("a cut is a part's floor");
            let group = run.read(part, spill, &mut buffer)?.next().map_or(&[][..], group);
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
        for run in &self.runs {
            let (first, end) =
                (run.count_floors(|floor| floor <= low).saturating_sub(1), run.count_floors(is_below_high));
            for at in first..end {
                let mut rows = run.read(at, spill, &mut buffer)?;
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
