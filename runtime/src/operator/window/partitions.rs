//! Deals sorted rows out to threads. Small partitions go whole to one thread, and a large one is shared among all.

use std::{
    ops::Range,
    sync::{Arc, Mutex},
};

use super::{
    Current,
    segment::{Cursor, Ranks, Segment},
    take_apart,
};
use crate::{
    Context, Result, Worker,
    operator::{Sorted, each_piece, locked, sort::Batch, spill::Spill, unlocked},
};

const BLOCK_ROWS: usize = 4096;

/// Partitions that take up more of the sort's pieces than this are shared.
const MOST_FOR_ONE_THREAD: usize = 4;

pub struct Partitions {
    sorted: Sorted,
    shared: Vec<Segment>,
    pieces: Vec<Piece>,
}

enum Piece {
    /// These pieces of the sort, which have whole partitions.
    Whole(Range<usize>),
    /// Rows of a shared segment, with the ranks of the row before them.
    Share { segment: usize, rows: Range<usize>, ranks: Ranks },
}

pub struct WindowBlock<'a> {
    segment: &'a Segment,
    cursor: &'a mut Cursor,
    later_starts: std::slice::Iter<'a, usize>,
    rows: Range<usize>,
    partition: Range<usize>,
    ranks: Ranks,
}

/// A number for the first row of the sort's `piece`, if it starts a partition. The rows before have lower ones.
fn first_number(piece: usize) -> usize {
    piece << 36
}

impl Partitions {
    pub fn new(context: &Context, mut sorted: Sorted) -> Result<Partitions> {
        let starts = sorted.cut_between_groups(|row| take_apart(row).0)?;
        let mut partitions = Partitions { sorted, shared: Vec::new(), pieces: Vec::new() };
        let spill = Arc::new(Spill::new(context));
        for pieces in starts.windows(2).map(|pair| pair[0]..pair[1]) {
            match pieces.len() > MOST_FOR_ONE_THREAD && context.settings().threads > 1 {
                true => partitions.share(context, &spill, pieces)?,
                false => partitions.pieces.push(Piece::Whole(pieces)),
            }
        }
        Ok(partitions)
    }

    /// Gathers some of the sort's pieces into a segment, on all threads.
    fn share(&mut self, context: &Context, spill: &Arc<Spill>, pieces: Range<usize>) -> Result<()> {
        let whole = Mutex::new((Segment::new(context, spill.clone(), first_number(pieces.start), 0), Vec::new()));
        context.pipeline(pieces.len(), &|worker| {
            let mut batch = Batch::default();
            each_piece(worker, pieces.len(), &mut |piece| {
                self.sorted.read(pieces.start + piece, &mut batch)?;
                let mut rows = batch.rows();
                // Only the first row depends on the piece before.
                let Some(first) = rows.next() else { return Ok(()) };
                let mut rest = Segment::after(context, spill.clone(), first);
                rest.extend(rows)?;
                worker.wait_for_turn()?;
                let (segment, shares) = &mut *locked(&whole);
                let (start, ranks) = (segment.end(), segment.ranks());
                segment.extend([first].into_iter())?;
                segment.append(rest);
                shares.push(Piece::Share { segment: self.shared.len(), rows: start..segment.end(), ranks });
                Ok(())
            })
        })?;
        let (segment, shares) = unlocked(whole);
        self.shared.push(segment);
        self.pieces.extend(shares);
        Ok(())
    }

    pub fn pieces(&self) -> usize {
        self.pieces.len()
    }

    pub fn each_block(&self, worker: &Worker, visit: &mut dyn FnMut(&mut WindowBlock) -> Result<()>) -> Result<()> {
        let (context, mut batch, mut cursor) = (worker.context(), Batch::default(), Cursor::default());
        let mut read = |segment: &Segment, rows: Range<usize>, ranks| {
            let mut block = WindowBlock::new(segment, &mut cursor, rows.start, ranks);
            while block.rows.end < rows.end && worker.wants_more()? {
                block.rows.end = rows.end.min(block.rows.end + BLOCK_ROWS);
                visit(&mut block)?;
            }
            Ok(())
        };
        each_piece(worker, self.pieces(), &mut |piece| match &self.pieces[piece] {
            Piece::Share { segment, rows, ranks } => read(&self.shared[*segment], rows.clone(), *ranks),
            Piece::Whole(pieces) => {
                let (first, spill) = (first_number(pieces.start), Arc::new(Spill::new(context)));
                let mut segment = Segment::new(context, spill, first, context.working_memory() / 2);
                for piece in pieces.clone() {
                    self.sorted.read(piece, &mut batch)?;
                    segment.extend(batch.rows())?;
                }
                read(&segment, first..segment.end(), Ranks::default())
            }
        })
    }
}

impl<'a> WindowBlock<'a> {
    /// With no rows yet.
    fn new(segment: &'a Segment, cursor: &'a mut Cursor, first: usize, ranks: Ranks) -> WindowBlock<'a> {
        let (earlier, later) = segment.starts.split_at(segment.starts.partition_point(|&start| start < first));
        let mut later_starts = later.iter();
        let partition = *earlier.last().unwrap_or(&first)..later_starts.next().map_or(segment.end(), |&start| start);
        WindowBlock { segment, cursor, later_starts, rows: first..first, partition, ranks }
    }

    #[inline]
    pub fn next_record(&mut self) -> Result<Option<Current<'_>>> {
        let Some(at) = self.rows.next() else { return Ok(None) };
        if at == self.partition.end {
            self.partition = at..self.later_starts.next().map_or(self.segment.end(), |&start| start);
            self.ranks.dense_rank = 0;
        }
        let row = self.cursor.row(self.segment, at)?;
        if row.is_first_peer() {
            self.ranks = Ranks { first_peer: at, dense_rank: self.ranks.dense_rank + 1 };
        }
        let Ranks { first_peer, dense_rank } = self.ranks;
        Ok(Some(Current { segment: self.segment, row, at, partition: self.partition.clone(), first_peer, dense_rank }))
    }
}
