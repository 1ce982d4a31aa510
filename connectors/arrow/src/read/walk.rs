//! Takes batches to generated code, a block at a time.

use std::cell::OnceCell;

use arrow_array::RecordBatch;
use sparkql_runtime::{
    Arena, Error, Result,
    scan::{Fault, Piece},
};

use super::{
    Binding, Block, Condition, Decoded, Failure, Scan, condition, guarded,
    vector::{Rows, Vector},
};

/// Few enough for a block's columns to stay in the cache.
pub const BLOCK_ROWS: usize = 2048;

/// A join's condition that leaves out few rows of a block is not put to this many after it.
const REST: u8 = 15;

pub(super) type Visit<'v> = dyn FnMut(&mut Block) -> Result<()> + 'v;

/// Decodes a column of the schema that the file has.
type Fetch<'f> = dyn FnMut(usize) -> Result<Decoded, Failure> + 'f;

/// What a thread does with the batches of the piece that it holds.
pub struct Walk<'a, 'p, 'v> {
    pub scan: &'a Scan,
    pub(super) piece: &'a mut Piece<'p>,
    pub(super) visit: &'a mut Visit<'v>,
    pub(super) arena: &'a mut Arena,
    /// The numbers of the file's deleted rows, in order.
    pub(super) deleted: &'a [u64],
    /// For each condition, the blocks that are still to go without it.
    pub(super) rests: Vec<u8>,
}

/// One block's columns, each fetched when it is first needed.
struct Batch<'a, 'f> {
    binding: &'a Binding,
    decoded: &'a [OnceCell<Decoded>],
    fetch: &'a mut Fetch<'f>,
    arena: &'a Arena,
    /// The number of its first row in the file.
    first: u64,
}

impl Walk<'_, '_, '_> {
    /// Gives the query `count` rows, of which the first has the number `first` in its file, from 0. Tells whether more
    /// are wanted. No column is fetched twice, and only those with conditions are if no row meets them.
    pub fn rows(&mut self, binding: &Binding, first: u64, count: usize, fetch: &mut Fetch) -> Result<bool, Failure> {
        self.arena.reset();
        let decoded = Vec::from_iter(binding.columns.iter().map(|_| OnceCell::new()));
        let (scan, mut batch) = (self.scan, Batch { binding, decoded: &decoded, fetch, arena: self.arena, first });
        self.piece.count_records(count);
        let rows = batch.undeleted(Rows::all(count), self.deleted);
        let rows = batch.complete(rows, scan, self.piece)?;
        let rows = guarded(|| batch.wanted(rows, scan, &mut self.rests))?;
        if rows.len() > 0 {
            let columns = guarded(|| batch.columns(rows, scan))?;
            let mut block = Block { file: self.piece.file, columns: &columns, rows: rows.len(), next: 0 };
            (self.visit)(&mut block).map_err(|error| {
                match block.next.checked_sub(1).filter(|&row| row < block.rows) {
                    Some(row) => Failure::Query(self.piece.at_row(first + rows.at(row) as u64).locate(error, 0)),
                    None => Failure::Query(error),
                }
            })?;
        }
        self.piece.wants_more().map_err(Failure::Query)
    }

    /// As [`rows`](Self::rows), for a batch of any size whose columns are those that `binding` has, in that order.
    pub(super) fn batch(&mut self, binding: &Binding, first: u64, batch: &RecordBatch) -> Result<bool, Failure> {
        let mut columns = batch.columns().iter();
        let arrays: Vec<_> = binding.columns.iter().map(|bound| bound.as_ref().and_then(|_| columns.next())).collect();
        for start in (0..batch.num_rows()).step_by(BLOCK_ROWS) {
            let count = BLOCK_ROWS.min(batch.num_rows() - start);
            let fetch = &mut |column: usize| {
                Ok(Decoded::Array(arrays[column].expect("the column is bound").slice(start, count)))
            };
            if !self.rows(binding, first + start as u64, count, fetch)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

impl<'a> Batch<'a, '_> {
    fn column(&mut self, column: usize) -> Result<&'a Decoded, Failure> {
        let known = &self.decoded[column];
        match known.get() {
            Some(decoded) => Ok(decoded),
            None => (self.fetch)(column).map(|decoded| known.get_or_init(|| decoded)),
        }
    }

    fn undeleted(&self, rows: Rows<'a>, deleted: &[u64]) -> Rows<'a> {
        let before = |row: usize| deleted.partition_point(|&number| number < self.first + row as u64);
        let deleted = &deleted[before(0)..before(rows.len())];
        if deleted.is_empty() {
            return rows;
        }
        let is_kept = self.arena.filled(rows.len(), true);
        deleted.iter().for_each(|number| is_kept[(number - self.first) as usize] = false);
        kept(rows, is_kept, self.arena)
    }

    /// Reports the rows that have a null in a `NOT NULL` column, and gives the others.
    fn complete(&mut self, mut rows: Rows<'a>, scan: &Scan, piece: &mut Piece) -> Result<Rows<'a>, Failure> {
        let columns = scan.files().table().columns.iter().map(|slot| slot.column).enumerate();
        for (position, column) in columns.filter(|(_, column)| !column.nullable) {
            let has_value = match self.binding.columns[position] {
                Some(_) => match guarded(|| Ok(self.column(position)?.has_values(rows, self.arena)))? {
                    Some(has_value) => has_value,
                    None => continue,
                },
                None => self.arena.filled(rows.len(), false),
            };
            let cause = &"null, but declared NOT NULL";
            let fault = Fault { record: 0..0, column: Some(column.name), value: b"", cause, lacks_value: true };
            for row in (0..rows.len()).filter(|&row| !has_value[row]) {
                piece.at_row(self.first + rows.at(row) as u64).malformed(&fault).map_err(Failure::Query)?;
            }
            rows = kept(rows, has_value, self.arena);
        }
        Ok(rows)
    }

    /// Leaves out the rows that fail a condition, if they are enough to pay for picking the others.
    fn wanted(&mut self, mut rows: Rows<'a>, scan: &Scan, rests: &mut [u8]) -> Result<Rows<'a>, Failure> {
        if scan.conditions().is_empty() {
            return Ok(rows);
        }
        let (mut holds, mut left) = (self.arena.filled(rows.len(), true), rows.len());
        let go_together = |one: &Condition, next: &Condition| {
            (one.column, one.fields) == (next.column, next.fields) && !one.is_for_join() && !next.is_for_join()
        };
        for (conditions, rest) in scan.conditions().chunk_by(go_together).zip(rests) {
            let Condition { column, fields, .. } = conditions[0];
            let Some(bound) = self.binding.columns[column].as_ref().filter(|_| left > 0 && fields.is_empty()) else {
                continue;
            };
            if let Some(fewer) = rest.checked_sub(1) {
                *rest = fewer;
                continue;
            }
            if left < rows.len() / 4 {
                rows = kept(rows, holds, self.arena);
                holds = self.arena.filled(rows.len(), true);
            }
            let narrowed =
                condition::narrow(conditions, (self.column(column)?, &bound.reading), rows, holds, self.arena);
            narrowed.map_err(|error| unfit(error, scan, column))?;
            let before = std::mem::replace(&mut left, count(holds));
            if conditions[0].is_for_join() && left > before / 8 * 7 + 8 {
                *rest = REST;
            }
        }
        Ok(if left == 0 || left < holds.len() / 8 * 7 { kept(rows, holds, self.arena) } else { rows })
    }

    fn columns(&mut self, rows: Rows<'a>, scan: &Scan) -> Result<Vec<Vector<'a>>, Failure> {
        let slots = scan.files().table().columns.iter().zip(&self.binding.columns).enumerate();
        let read = slots.filter(|(_, (slot, _))| slot.is_read).map(|(column, (_, bound))| match bound {
            Some(bound) => self
                .column(column)?
                .vector(&bound.reading, rows, self.arena)
                .map_err(|error| unfit(error, scan, column)),
            None => Ok(Vector::NULLS),
        });
        read.collect()
    }
}

fn unfit(error: Error, scan: &Scan, column: usize) -> Failure {
    Failure::Unfit(error.with_note(format!("it is in the column {}", scan.files().table().columns[column].column.name)))
}

fn count(verdicts: &[bool]) -> usize {
    verdicts.chunks(255).map(|chunk| usize::from(chunk.iter().map(|&holds| u8::from(holds)).sum::<u8>())).sum()
}

/// It steps from one verdict that holds to the next, since the processor could not foresee a branch on each.
fn kept<'a>(rows: Rows, verdicts: &[bool], arena: &'a Arena) -> Rows<'a> {
    let bits = |eight: &[bool; 8]| u64::from_le_bytes(eight.map(u8::from)).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    let (mut picked, (whole, rest)) = (arena.vec(verdicts.len()), verdicts.as_chunks::<64>());
    for (first, verdicts) in (0..).step_by(64).zip(whole) {
        let mut word = verdicts.as_chunks().0.iter().rev().fold(0, |word, eight| word << 8 | bits(eight));
        while word != 0 {
            picked.push(rows.at(first + word.trailing_zeros() as usize));
            word &= word - 1;
        }
    }
    picked.extend((whole.len() * 64..).zip(rest).filter(|(_, holds)| **holds).map(|(position, _)| rows.at(position)));
    Rows::Picked(picked.into_bump_slice())
}
