//! Rows that start with a key, and their parallel division into partitions that keep their order.

use std::sync::Mutex;

use crate::{
    Context, Result,
    operator::{
        each_piece, locked,
        rows::{Block, Rows},
        spill::{Chunk, Spill},
        store::Part,
        unlocked,
    },
    row::{Reader, Word, Writer},
};

/// `None` is the key of a row that can have no match.
#[inline]
pub(super) fn put_key(row: &mut Writer, key: Option<&[Word]>) {
    row.put_length(key.map_or(0, |key| key.len() + 1));
    for word in key.unwrap_or_default() {
        row.bytes.extend_from_slice(word);
    }
}

/// A row's key, and the rest of it.
#[inline]
pub(super) fn split_key(row: &[u8]) -> (Option<&[Word]>, &[u8]) {
    let mut row = Reader::new(row);
    let key = row.length().checked_sub(1).map(|words| row.take(words * size_of::<Word>()).as_chunks().0);
    (key, row.rest())
}

/// Cuts `parts` into stretches that weigh no more than `most`, or are one part long.
pub(super) fn stretches(mut parts: &[Part], most: usize, weight: fn(&Part) -> usize) -> Vec<&[Part]> {
    let mut stretches = Vec::new();
    while !parts.is_empty() {
        let mut total = 0;
        let fitting = parts.iter().take_while(|part| {
            total += weight(part);
            total <= most
        });
        let (stretch, rest) = parts.split_at(fitting.count().max(1));
        stretches.push(stretch);
        parts = rest;
    }
    stretches
}

/// What is left of each row in its partition, beside its key.
#[derive(Clone, Copy)]
pub(super) struct Remains {
    pub columns: bool,
    /// Its number in its store, last.
    pub number: bool,
}

pub(super) struct Scatter<'a, Route> {
    pub context: &'a Context,
    pub from: &'a Spill,
    /// `None` keeps the partitions in memory.
    pub to: Option<&'a Spill>,
    pub remains: Remains,
    pub ways: usize,
    /// Gives a key's partition.
    pub route: Route,
}

impl<Route: Fn(&[Word]) -> usize + Sync> Scatter<'_, Route> {
    /// Gives each partition a part for each stretch that has rows for it. The stretch's number is the part's position.
    /// A stretch that owns its parts is freed once it is divided.
    pub fn run(&self, stretches: Vec<impl AsRef<[Part]> + Default + Send>) -> Result<Vec<Vec<Part>>> {
        let stretches = Vec::from_iter(stretches.into_iter().map(Mutex::new));
        let partitions: Vec<Mutex<Vec<Part>>> = (0..self.ways).map(|_| Mutex::default()).collect();
        self.context.pipeline(stretches.len(), &|worker| {
            let (mut outputs, mut buffer) = (Vec::from_iter((0..self.ways).map(|_| (Rows::default(), 0))), Vec::new());
            each_piece(worker, stretches.len(), &mut |piece| {
                for part in std::mem::take(&mut *locked(&stretches[piece])).as_ref() {
                    self.divide(self.from.read(&part.chunk, &mut buffer)?, part.position, &mut outputs)?;
                }
                for ((rows, count), partition) in outputs.iter_mut().zip(&partitions) {
                    if *count > 0 {
                        let chunk = match self.to {
                            Some(spill) => spill.write(rows.bytes())?,
                            None => Chunk::in_memory(self.context, rows.bytes()),
                        };
                        locked(partition).push(Part { position: piece as u64, rows: std::mem::take(count), chunk });
                    }
                    // Sorted keys would leave each buffer as large as a whole stretch.
                    rows.clear_down_to(3 * rows.len().max(stretch_size(self.context) / self.ways));
                }
                Ok(())
            })
        })?;
        let mut partitions: Vec<_> = partitions.into_iter().map(unlocked).collect();
        partitions.iter_mut().for_each(|parts| parts.sort_by_key(|part| part.position));
        Ok(partitions)
    }

    fn divide(&self, rows: &[u8], first: u64, outputs: &mut [(Rows, u64)]) -> Result<()> {
        for (row, number) in Block::new(rows).zip(first..) {
            let (Some(key), columns) = split_key(row) else { continue };
            let (rows, count) = &mut outputs[(self.route)(key)];
            let out = rows.begin();
            out.bytes.extend_from_slice(if self.remains.columns { row } else { &row[..row.len() - columns.len()] });
            if self.remains.number {
                out.put(number);
            }
            rows.end()?;
            *count += 1;
        }
        Ok(())
    }
}

/// The bytes that a thread scatters at once.
pub(super) fn stretch_size(context: &Context) -> usize {
    (context.working_memory() / 2).min(4 << 20)
}
