//! An aggregate over a frame, in a few steps a row whatever the frame's size. No row is ever taken out of a state, so
//! any aggregate will do, and a float that has left the frame leaves no trace.
//!
//! The frame is a *front* and a *back*. New rows go into the back's one state. The front has a state for each of its
//! tails, so dropping a row is going on to the next; when it runs out, the back becomes the front. It keeps only the
//! tails that start a run of rows, and those within the first run, so its memory grows as the root of the frame.

use std::ops::Range;

use super::{Current, Frame, segment::Cursor};
use crate::{
    Arena, Result,
    operator::State,
    row::{Reader, Writer},
};

/// A frame of up to this many rows is quicker to add up again.
const SHORT_FRAME: usize = 4;

/// Adds a row to a state, from its field and its position.
type Update<'u, S> = dyn for<'a> FnMut(&mut S, Reader<'a>, &'a Arena, u64) -> Result<()> + 'u;

/// Writes the result of a state.
type Finish<'f, S> = dyn for<'a> FnMut(&'a S, &mut Writer, &'a Arena) -> Result<()> + 'f;

pub struct Sliding<S> {
    frame: Frame,
    input: Input,
    /// The rows that `result` is for.
    rows: Option<Range<usize>>,
    result: Writer,
    /// The first row of the back.
    middle: usize,
    back: S,
    /// The first row of each run of the front but the first, with the tail from there. The last run is first.
    runs: Vec<(usize, S)>,
    /// The tail from each row of the first run, the last row first.
    tails: Vec<S>,
    /// The end of the first run.
    tails_end: usize,
}

struct Input {
    field: usize,
    /// For the front, and for the back.
    cursors: [Cursor; 2],
    arena: Arena,
}

impl Input {
    fn add<S>(
        &mut self,
        cursor: usize,
        current: &Current,
        rows: Range<usize>,
        state: &mut S,
        update: &mut Update<S>,
    ) -> Result<()> {
        for at in rows {
            self.arena.reset();
            let field = self.cursors[cursor].row(current.segment, at)?.field(self.field);
            update(state, Reader::new(field), &self.arena, at as u64)?;
        }
        Ok(())
    }
}

const FRONT: usize = 0;
const BACK: usize = 1;

impl<S: State> Sliding<S> {
    pub fn new(field: usize, frame: Frame) -> Self {
        let input = Input { field, cursors: Default::default(), arena: Arena::new() };
        let (runs, tails, result) = Default::default();
        Sliding { frame, input, rows: None, result, middle: 0, back: S::EMPTY, runs, tails, tails_end: 0 }
    }

    /// What `finish` writes for the current row's frame. It is called only if the frame has changed.
    pub fn get(&mut self, current: &Current, update: &mut Update<S>, finish: &mut Finish<S>) -> Result<Reader<'_>> {
        let rows = self.frame.rows(current)?;
        if self.rows.as_ref() != Some(&rows) {
            let mut added = self.rows.replace(rows.clone()).map_or(0, |before| before.end);
            if rows.start > self.middle {
                if rows.start >= added || rows.len() <= SHORT_FRAME {
                    added = rows.start;
                } else {
                    self.make_front(current, rows.start..added, update)?;
                }
                (self.middle, self.back) = (added, S::EMPTY);
            }
            self.input.add(BACK, current, added..rows.end, &mut self.back, update)?;
            self.result.bytes.clear();
            self.input.arena.reset();
            if rows.start == self.middle {
                finish(&self.back, &mut self.result, &self.input.arena)?;
            } else {
                let mut whole = S::EMPTY;
                whole.merge(self.tail(current, rows.start, update)?);
                whole.merge(&self.back);
                finish(&whole, &mut self.result, &self.input.arena)?;
            }
        }
        Ok(Reader::new(&self.result.bytes))
    }

    fn make_front(&mut self, current: &Current, rows: Range<usize>, update: &mut Update<S>) -> Result<()> {
        let run = rows.len().isqrt().max(if S::GROWS { 16 } else { 1024 });
        self.runs.clear();
        self.tails_end = rows.start;
        for start in (rows.start + run..rows.end).step_by(run).rev() {
            let mut tail = S::EMPTY;
            self.input.add(FRONT, current, start..rows.end.min(start + run), &mut tail, update)?;
            if let Some((_, later)) = self.runs.last() {
                tail.merge(later);
            }
            self.runs.push((start, tail));
        }
        Ok(())
    }

    /// The state of the front from row `start` on.
    fn tail(&mut self, current: &Current, start: usize, update: &mut Update<S>) -> Result<&S> {
        if start >= self.tails_end {
            while self.runs.pop_if(|(run, _)| *run <= start).is_some() {}
            self.tails_end = self.runs.last().map_or(self.middle, |&(next, _)| next);
            self.tails.clear();
            for at in (start..self.tails_end).rev() {
                let mut tail = S::EMPTY;
                self.input.add(FRONT, current, at..at + 1, &mut tail, update)?;
                if let Some(later) = self.tails.last().or(self.runs.last().map(|(_, later)| later)) {
                    tail.merge(later);
                }
                self.tails.push(tail);
            }
        }
        Ok(&self.tails[self.tails_end - 1 - start])
    }
}
