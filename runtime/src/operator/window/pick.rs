//! The calls that give the value of another row: `lag`, `lead` and `nth_value`.

use super::{Current, Frame, segment::Cursor};
use crate::{Result, row::Reader};

pub struct Pick {
    /// It holds an `Option`.
    field: usize,
    which: Which,
    ignore_nulls: bool,
    /// Counts the values before the row that the count starts from.
    origin: Counter,
    /// Goes to the value that is picked.
    target: Counter,
}

enum Which {
    Offset(i64),
    /// From 0.
    InFrame(usize, Box<Frame>),
}

/// Moves through a partition, and knows how many rows before it are not null.
#[derive(Default)]
struct Counter {
    partition: usize,
    at: usize,
    values: usize,
    cursor: Cursor,
}

impl Pick {
    /// The row this many after the current one.
    pub fn offset(field: usize, offset: i64, ignore_nulls: bool) -> Pick {
        Pick::new(field, Which::Offset(offset), ignore_nulls && offset != 0)
    }

    /// This row of the frame, from 1.
    pub fn nth(field: usize, nth: u64, ignore_nulls: bool, frame: Frame) -> Pick {
        Pick::new(field, Which::InFrame(nth.saturating_sub(1) as usize, Box::new(frame)), ignore_nulls)
    }

    fn new(field: usize, which: Which, ignore_nulls: bool) -> Pick {
        Pick { field, which, ignore_nulls, origin: Counter::default(), target: Counter::default() }
    }

    /// The field of the picked row, if there is such a row.
    pub fn get<'a>(&'a mut self, current: &Current<'a>) -> Result<Option<Reader<'a>>> {
        let (origin, steps, rows) = match &mut self.which {
            &mut Which::Offset(offset @ ..=0) => (current.at, offset as isize, current.partition.clone()),
            &mut Which::Offset(offset) => (current.at + 1, offset as isize - 1, current.partition.clone()),
            Which::InFrame(nth, frame) => {
                let rows = frame.rows(current)?;
                (rows.start, nth.cast_signed(), rows)
            }
        };
        let at = if self.ignore_nulls {
            self.origin.advance(current, self.field, origin, usize::MAX)?;
            let Some(values) = self.origin.values.checked_add_signed(steps) else { return Ok(None) };
            self.target.advance(current, self.field, current.partition.end, values)?;
            Some(self.target.at)
        } else {
            origin.checked_add_signed(steps)
        };
        let Some(at) = at.filter(|at| rows.contains(at)) else { return Ok(None) };
        Ok(Some(Reader::new(self.target.cursor.row(current.segment, at)?.field(self.field))))
    }
}

impl Counter {
    /// Moves on to row `end`, or to the value that has `values` others before it.
    fn advance(&mut self, current: &Current, field: usize, end: usize, values: usize) -> Result<()> {
        if self.partition != current.partition.start {
            (self.partition, self.at, self.values) = (current.partition.start, current.partition.start, 0);
        }
        while self.at < end {
            let is_value = self.cursor.row(current.segment, self.at)?.field(field)[0] != 0;
            if is_value && self.values == values {
                break;
            }
            self.values += usize::from(is_value);
            self.at += 1;
        }
        Ok(())
    }
}
