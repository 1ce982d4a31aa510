//! Some whole partitions, as pages that may be on disk.

use std::{ops::Range, sync::Arc};

use super::take_apart;
use crate::{
    Context, Result,
    operator::{
        rows::{Block, Rows},
        spill::{Chunk, Spill},
    },
};

const PAGE_SIZE: usize = 32 << 10;

pub(super) struct Segment {
    context: Context,
    spill: Arc<Spill>,
    /// Each with the numbers of its rows.
    pages: Vec<(Range<usize>, Chunk)>,
    open: Rows,
    open_rows: Range<usize>,
    /// The bytes that may still be kept in memory, whatever the budget.
    allowance: usize,
    /// The first row of each partition.
    pub starts: Vec<usize>,
    /// Those of its last row.
    ranks: Ranks,
    /// The last row as it was sorted, or nothing.
    last_row: Vec<u8>,
}

/// What a row's ranks need of the rows before it.
#[derive(Clone, Copy, Default)]
pub(super) struct Ranks {
    pub first_peer: usize,
    pub dense_rank: usize,
}

/// Reads rows by their numbers. That is quick while they are in one page.
#[derive(Default)]
pub(super) struct Cursor {
    page: usize,
    rows: Range<usize>,
    /// Where each row's bytes end. The next starts after its length.
    ends: Vec<usize>,
    buffer: Vec<u8>,
}

#[derive(Clone, Copy)]
pub(super) struct Row<'a>(&'a [u8]);

impl Segment {
    /// `first` is the number of its first row.
    pub fn new(context: &Context, spill: Arc<Spill>, first: usize, allowance: usize) -> Segment {
        let (pages, open, starts, ranks, last_row) = Default::default();
        let (context, open_rows) = (context.clone(), first..first);
        Segment { context, spill, pages, open, open_rows, allowance, starts, ranks, last_row }
    }

    /// A segment for the rows that follow `row`, to be [`append`](Self::append)ed to the one that ends with it.
    pub fn after(context: &Context, spill: Arc<Spill>, row: &[u8]) -> Segment {
        Segment { last_row: row.to_vec(), ..Segment::new(context, spill, 0, 0) }
    }

    /// The number of the row after its last.
    #[inline]
    pub fn end(&self) -> usize {
        self.open_rows.end
    }

    pub fn ranks(&self) -> Ranks {
        self.ranks
    }

    /// Adds rows as they come from the sort.
    pub fn extend<'r>(&mut self, rows: impl Iterator<Item = &'r [u8]>) -> Result<()> {
        let carried_over = std::mem::take(&mut self.last_row);
        let (mut last, mut before) = (&carried_over[..], (!carried_over.is_empty()).then(|| take_apart(&carried_over)));
        for row in rows {
            let (partition, order, fields) = take_apart(row);
            let starts_partition = before.is_none_or(|before| before.0 != partition);
            if starts_partition {
                self.starts.push(self.end());
                self.ranks.dense_rank = 0;
            }
            self.push(starts_partition || before.is_none_or(|before| before.1 != order), fields)?;
            (last, before) = (row, Some((partition, order, fields)));
        }
        self.last_row = last.to_vec();
        self.end_page()
    }

    pub fn append(&mut self, later: Segment) {
        let (first, end) = (self.end(), self.end() + later.end());
        if later.ranks.dense_rank > 0 {
            let before = if later.starts.is_empty() { self.ranks.dense_rank } else { 0 };
            self.ranks =
                Ranks { first_peer: first + later.ranks.first_peer, dense_rank: before + later.ranks.dense_rank };
        }
        self.pages.extend(later.pages.into_iter().map(|(rows, chunk)| (first + rows.start..first + rows.end, chunk)));
        self.starts.extend(later.starts.iter().map(|start| first + start));
        (self.open_rows, self.last_row) = (end..end, later.last_row);
    }

    #[inline]
    fn push(&mut self, is_first_peer: bool, fields: &[u8]) -> Result<()> {
        if is_first_peer {
            self.ranks = Ranks { first_peer: self.end(), dense_rank: self.ranks.dense_rank + 1 };
        }
        let row = self.open.begin();
        row.put(is_first_peer);
        row.bytes.extend_from_slice(fields);
        self.open.end()?;
        self.open_rows.end += 1;
        if self.open.len() >= PAGE_SIZE { self.end_page() } else { Ok(()) }
    }

    fn end_page(&mut self) -> Result<()> {
        if self.open_rows.is_empty() {
            return Ok(());
        }
        self.allowance = self.allowance.saturating_sub(self.open.len());
        let chunk = match self.allowance {
            0 => self.spill.keep(self.open.bytes())?,
            _ => Chunk::in_memory(&self.context, self.open.bytes()),
        };
        self.pages.push((self.open_rows.clone(), chunk));
        self.open_rows.start = self.open_rows.end;
        self.open.clear();
        Ok(())
    }
}

impl Cursor {
    #[inline]
    pub fn row<'a>(&'a mut self, segment: &'a Segment, at: usize) -> Result<Row<'a>> {
        if !self.rows.contains(&at) {
            self.turn_to(segment, at)?;
        }
        let (bytes, at) = (segment.pages[self.page].1.resident().unwrap_or(&self.buffer), at - self.rows.start);
        Ok(Row(&bytes[self.ends[at] + size_of::<u32>()..self.ends[at + 1]]))
    }

    fn turn_to(&mut self, segment: &Segment, at: usize) -> Result<()> {
        self.page = segment.pages.partition_point(|(rows, _)| rows.end <= at);
        let (rows, chunk) = &segment.pages[self.page];
        let mut end = 0;
        self.ends.clear();
        self.ends.push(end);
        self.ends.extend(Block::new(segment.spill.read(chunk, &mut self.buffer)?).map(|row| {
            end += size_of::<u32>() + row.len();
            end
        }));
        self.rows = rows.clone();
        Ok(())
    }
}

impl<'a> Row<'a> {
    /// Whether it is the first of the rows that tie with it.
    #[inline]
    pub fn is_first_peer(self) -> bool {
        self.0[0] != 0
    }

    #[inline]
    pub fn field(self, number: usize) -> &'a [u8] {
        Block::new(&self.0[1..]).nth(number).expect("a row is read as it was written")
    }
}
