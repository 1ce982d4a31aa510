//! Some whole partitions, as pages that may be on disk.

use std::ops::Range;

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
    spill: Spill,
    /// Each with the numbers of its rows.
    pages: Vec<(Range<usize>, Chunk)>,
    open: Rows,
    open_rows: Range<usize>,
    size: usize,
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
    pub fn new(context: &Context, first: usize) -> Segment {
        let (context, spill) = (context.clone(), Spill::new(context));
        Segment { context, spill, pages: Vec::new(), open: Rows::default(), open_rows: first..first, size: 0 }
    }

    /// The number of the row after its last.
    #[inline]
    pub fn end(&self) -> usize {
        self.open_rows.end
    }

    #[inline]
    pub fn push(&mut self, is_first_peer: bool, fields: &[u8]) -> Result<()> {
        let row = self.open.begin();
        row.put(is_first_peer);
        row.bytes.extend_from_slice(fields);
        self.open.end()?;
        self.open_rows.end += 1;
        if self.open.len() >= PAGE_SIZE { self.end_page() } else { Ok(()) }
    }

    pub fn end_page(&mut self) -> Result<()> {
        self.size += self.open.len();
        let chunk = match self.size <= self.context.working_memory() / 2 {
            true => Chunk::in_memory(&self.context, self.open.bytes()),
            false => self.spill.keep(self.open.bytes())?,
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
