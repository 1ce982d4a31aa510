//! Hands the records of a piece to generated code, converting a batch whenever it has used up the last.

use std::ops::Range;

use super::{
    cells::{Batch, Cells, LONG, Record, Spare, is_utc},
    kernel::{Outcome, ROWS},
    record::{self, Misfit, Wrong},
    tasks::{Task, Tasks},
    walk::{Step, Walk},
};
use crate::{
    Arena, Error, Result, Type, Value,
    field::Cause,
    scan::{Fault, File, Piece},
    simd::bits,
};

/// The records of one piece of a file.
pub struct Block<'a, 'p> {
    /// The rows of the batch that can be handed out without further ado.
    ready: Range<usize>,
    batch: Batch<'a>,
    tasks: &'a Tasks,
    piece: &'a mut Piece<'p>,
    walk: Walk<'a>,
    /// For each flagged row, the first task that failed, and why.
    failures: [Option<(&'a Task, Cause)>; ROWS],
    /// How much of the batch's spare values belongs to its window, and how much to its regular rows.
    window_mark: [usize; 3],
    batch_mark: [usize; 3],
    /// Where the last record starts, if the plain parser read it.
    plain_start: Option<usize>,
    arena: Arena,
}

impl<'a, 'p> Block<'a, 'p> {
    pub(super) fn new(tasks: &'a Tasks, piece: &'a mut Piece<'p>, walk: Walk<'a>, batch: Batch<'a>) -> Self {
        let (failures, arena, [window_mark, batch_mark]) = ([None; ROWS], Arena::new(), [[0; 3]; 2]);
        Block { ready: 0..0, batch, tasks, piece, walk, failures, window_mark, batch_mark, plain_start: None, arena }
    }

    pub fn file(&self) -> &'p File {
        self.piece.file
    }

    #[inline(always)]
    pub fn next_record(&mut self) -> Result<Option<Record<'_>>> {
        if self.ready.start == self.ready.end && !self.advance()? {
            return Ok(None);
        }
        let row = self.ready.start;
        self.ready.start += 1;
        Ok(Some(Record { batch: &self.batch, row }))
    }

    /// Names the last record in an error of the query's, and gives back the memory of the batch.
    pub(super) fn finish(self, outcome: Result<()>) -> Result<Vec<Cells>> {
        let locate = |error: Error| match self.ready.start.checked_sub(1) {
            Some(row) => self.piece.locate(error, self.plain_start.unwrap_or_else(|| self.walk.record(row).start)),
            None => error,
        };
        outcome.map_err(locate).map(|()| self.batch.columns)
    }

    /// Makes some rows ready, unless there are no more.
    #[inline(never)]
    fn advance(&mut self) -> Result<bool> {
        (self.ready, self.plain_start) = (0..0, None);
        while self.ready.is_empty() {
            let step = self.walk.step();
            let (offset, lines) = self.walk.lines_so_far();
            self.piece.know_lines(offset, lines);
            match step {
                Step::Batch => self.convert(),
                Step::Rows(rows) => {
                    self.piece.count_records(rows.len());
                    self.ready = rows;
                }
                Step::Flagged(row) => self.admit_flagged(row)?,
                Step::Plain(record) => self.admit_plain(record)?,
                Step::OnlySeparators => self.piece.pass_over("rows of only separators"),
                Step::End => return Ok(false),
            }
        }
        Ok(true)
    }

    fn convert(&mut self) {
        let tasks = self.tasks;
        self.batch.text = self.walk.utf8.unwrap_or_default();
        if let Some(mended) = self.walk.mended.take() {
            self.batch.spare = Spare::starting_with(mended);
            self.window_mark = self.batch.spare.mark();
        }
        self.batch.spare.rewind(if self.walk.utf8.is_some() { [0; 3] } else { self.window_mark });
        for column in [tasks.corrupt, tasks.rescued].into_iter().flatten() {
            self.batch.columns[column].present = 0;
        }
        for task in &tasks.fields {
            if self.walk.regular != 0 {
                self.convert_column(task);
            }
        }
        if tasks.rescued.is_some() {
            self.walk.regular &= !self.walk.flagged;
        }
        self.batch_mark = self.batch.spare.mark();
    }

    fn convert_column(&mut self, task: &'a Task) {
        let (csv, place) = (self.walk.csv, self.walk.layout.places[task.field]);
        let cells = &mut self.batch.columns[task.cells];
        let Outcome { mut converted, empty } = self.walk.convert(place, task.kernel, &mut cells.words);
        if task.column.ty == Type::Timestamp && !is_utc(&csv.rules.zone) {
            for row in bits(converted) {
                match csv.rules.zone.instant(cells.words[row].cast_signed()) {
                    Some(instant) => cells.words[row] = instant.cast_unsigned(),
                    None => converted ^= 1 << row,
                }
            }
        }
        cells.present = converted;

        for row in bits(self.walk.regular & !converted & !empty) {
            let is_first_failure = self.walk.flagged >> row & 1 == 0;
            let Some(text) = self.walk.field(row, place) else { continue };
            self.arena.reset();
            match csv.value_of(text, task.column.ty, &self.arena) {
                Ok(value) => self.batch.set(task.cells, row, value),
                Err(cause) if is_first_failure => {
                    self.walk.flagged |= 1 << row;
                    self.failures[row] = Some((task, cause));
                }
                Err(_) => {}
            }
        }
        if !task.column.nullable {
            self.walk.regular &= self.batch.columns[task.cells].present;
        }
    }

    fn admit_flagged(&mut self, row: usize) -> Result<()> {
        let Some((task, cause)) = self.failures[row] else { return Ok(()) };
        let record = self.walk.record(row);
        let value = self.walk.field(row, self.walk.layout.places[task.field]).unwrap_or_default().as_bytes();
        let column = Some(task.column.name);
        self.piece.count_records(1);
        if self.piece.malformed(&Fault { record: record.clone(), column, value, cause: &cause, lacks_value: false })? {
            self.keep_corrupt(row, Some(record));
            self.ready = row..row + 1;
        }
        Ok(())
    }

    /// The record goes in the first row, which has been handed out already or else is this very line.
    fn admit_plain(&mut self, record: Range<usize>) -> Result<()> {
        let Walk { layout, text, ref parsed, .. } = self.walk;
        self.piece.check_length(record.clone())?;
        self.piece.count_records(1);
        self.batch.spare.rewind(self.batch_mark);
        self.arena.reset();
        let mut wrong = record::check(self.walk.csv, layout, parsed, &text[record.clone()]);
        let mut lacks_value = false;
        if wrong.is_none() || self.tasks.keeps_malformed {
            let Misfit { first, lacks } =
                record::convert(self.walk.csv, self.tasks, layout, parsed, &mut self.batch, &self.arena);
            (wrong, lacks_value) = (wrong.or(first), lacks);
        }
        let is_kept = match wrong {
            Some(Wrong { column, value, ref cause }) => {
                self.piece.malformed(&Fault { record: record.clone(), column, value, cause, lacks_value })?
            }
            None => true,
        };
        if is_kept {
            (self.ready, self.plain_start) = (0..1, Some(record.start));
            self.keep_corrupt(0, wrong.is_some().then_some(record.clone()));
            if record.len() > LONG {
                self.batch.spare.long = std::mem::take(self.walk.parsed).into_bytes();
            }
        }
        Ok(())
    }

    fn keep_corrupt(&mut self, row: usize, record: Option<Range<usize>>) {
        if let Some(column) = self.tasks.corrupt {
            let text = record.map(|record| String::from_utf8_lossy(&self.walk.text[record]));
            self.batch.set(column, row, Value::or_null(text.as_deref()));
        }
    }
}
