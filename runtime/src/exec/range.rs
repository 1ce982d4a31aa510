//! A source of numbers: `range()`, and the row numbers of `VALUES`.

use super::Worker;
use crate::{Error, Result};

const PIECE_ROWS: u64 = 1 << 14;

pub struct Range {
    start: i64,
    step: i64,
    rows: u64,
}

/// One piece of a [`Range`].
pub struct Numbers {
    next: i64,
    step: i64,
    left: u64,
}

impl Range {
    /// From `start` up or down to `end`, which is left out.
    pub fn new(start: Option<i64>, end: Option<i64>, step: Option<i64>) -> Result<Range> {
        let (Some(start), Some(end), Some(step @ (..=-1 | 1..))) = (start, end, step) else {
            return Err(Error::new("INVALID_PARAMETER_VALUE", "range() takes no null, and no step of 0"));
        };
        let empty = (end > start) != (step > 0);
        Ok(Range { start, step, rows: if empty { 0 } else { end.abs_diff(start).div_ceil(step.unsigned_abs()) } })
    }

    /// From 0 to `rows`.
    pub fn of(rows: u64) -> Range {
        Range { start: 0, step: 1, rows }
    }

    /// This one of `parts` about equal parts.
    pub(crate) fn part(self, part: u64, parts: u64) -> Range {
        let [first, end] =
            [part, part + 1].map(|part| (u128::from(self.rows) * u128::from(part) / u128::from(parts)) as u64);
        Range { start: self.start.wrapping_add(self.step.wrapping_mul(first.cast_signed())), rows: end - first, ..self }
    }

    pub fn pieces(&self) -> usize {
        usize::try_from(self.rows.div_ceil(PIECE_ROWS)).unwrap_or(usize::MAX)
    }

    pub fn each_block(&self, worker: &Worker, take: &mut dyn FnMut(&mut Numbers) -> Result<()>) -> Result<()> {
        while let Some(first) = worker.next_piece()?.map(|piece| piece * PIECE_ROWS).filter(|&first| first < self.rows)
        {
            let next = self.start.wrapping_add(self.step.wrapping_mul(first.cast_signed()));
            take(&mut Numbers { next, step: self.step, left: PIECE_ROWS.min(self.rows - first) })?;
        }
        Ok(())
    }
}

impl Numbers {
    #[inline]
    pub fn next_record(&mut self) -> Result<Option<i64>> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        let number = self.next;
        (self.next, self.left) = (number.wrapping_add(self.step), left);
        Ok(Some(number))
    }
}
