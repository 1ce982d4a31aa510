//! One thread's look-ups, and what they give.

use super::{
    JoinTable, Place,
    scatter::put_key,
    table::{Array, Table},
};
use crate::{
    Arena, Error, Result, Worker,
    operator::{Block, StoreLane, rows::Rows},
    row::{Key, Reader, Word, Writer},
};

/// The bytes of left rows that are put off together.
const BATCH_SIZE: usize = 8 << 10;

/// What the code after a join is called with. So it is compiled once, for all the ways that a row can reach it.
pub enum Probed<'a, Columns> {
    Now(Matches<'a>, Columns),
    Later(Later<'a>),
    EndOfBlock,
}

/// A left row that was put off.
pub struct Later<'a> {
    pub matches: Matches<'a>,
    pub row: Reader<'a>,
    /// For reading the row.
    pub arena: &'a Arena,
}

/// The right rows that have a left row's key.
pub struct Matches<'a> {
    near: Block<'a>,
    far: Option<Far<'a>>,
}

enum Far<'a> {
    Disk(&'a mut dyn FarMatches),
    /// Those at some offsets.
    Picked(&'a [u8], std::slice::Iter<'a, usize>),
}

/// Matches that are read from disk as they are wanted.
pub(super) trait FarMatches {
    fn next_row(&mut self) -> Result<Option<&[u8]>>;
}

/// The match of a scalar subquery.
#[derive(Default)]
pub struct OnlyMatch {
    row: Vec<u8>,
    found: bool,
}

pub struct ProbeLane<'a> {
    key: Key,
    array: Option<Array<'a>>,
    /// The table, if rows are looked up as they come.
    near: Option<&'a Table>,
    /// The table, if rows that it surely lacks can be dropped as they come.
    sieve: Option<&'a Table>,
    batch: Rows,
    outlet: Outlet<'a>,
    arena: Arena,
}

/// Where the rows that are put off go.
enum Outlet<'a> {
    Table(&'a Table),
    Store(StoreLane<'a>),
}

impl<'a, Columns> From<Option<Later<'a>>> for Probed<'a, Columns> {
    fn from(later: Option<Later<'a>>) -> Self {
        later.map_or(Probed::EndOfBlock, Probed::Later)
    }
}

impl<'a> ProbeLane<'a> {
    pub(super) fn new(join: &'a JoinTable, worker: &'a Worker) -> ProbeLane<'a> {
        let (table, outlet) = match &join.place {
            Place::InMemory(table) => (Some(table), Outlet::Table(table)),
            Place::Spilled(spilled) => (None, Outlet::Store(spilled.left.lane(worker))),
        };
        let (near, sieve) = (table.filter(|table| table.is_near()), table.filter(|_| !join.shape.keeps_left));
        let array = near.and_then(Table::as_array);
        ProbeLane { key: Key::default(), array, near, sieve, batch: Rows::default(), outlet, arena: Arena::new() }
    }

    /// The matches of a key, or `None` if its row is to be put off. `words` has [`Key::word`] of each of its values,
    /// and `fill` puts the same values in a key.
    #[inline(always)]
    pub fn find<const N: usize>(
        &mut self,
        words: [Option<Word>; N],
        fill: impl FnOnce(&mut Key),
    ) -> Option<Matches<'a>> {
        let in_registers = words.iter().all(Option::is_some);
        if in_registers && let Some(rows) = self.look_up(&words.map(Option::unwrap_or_default)) {
            return Some(Matches::near(rows));
        }
        self.key.clear();
        fill(&mut self.key);
        if in_registers { None } else { self.look_up_key().map(Matches::near) }
    }

    fn look_up_key(&self) -> Option<&'a [u8]> {
        self.look_up(self.key.words())
    }

    #[inline(always)]
    fn look_up(&self, key: &[Word]) -> Option<&'a [u8]> {
        if let Some(array) = &self.array {
            return Some(array.find(key));
        }
        match self.near {
            Some(table) => Some(table.find(key, || self.key.hash_of(key))),
            None => self.sieve?.surely_lacks(key, || self.key.hash_of(key)).then_some(&[]),
        }
    }

    /// Starts a row that is put off. [`push`](Self::push) ends it.
    #[inline]
    pub fn row(&mut self) -> &mut Writer {
        let row = match &mut self.outlet {
            Outlet::Table(_) => self.batch.begin(),
            Outlet::Store(store) => store.row(),
        };
        put_key(row, Some(self.key.words()));
        row
    }

    /// May call `resume` on the rows that were put off.
    #[inline]
    pub fn push(&mut self, resume: &mut dyn FnMut(Later) -> Result<()>) -> Result<()> {
        if let Outlet::Store(store) = &mut self.outlet {
            return store.push();
        }
        self.batch.end()?;
        if self.batch.len() >= BATCH_SIZE { self.flush(resume) } else { Ok(()) }
    }

    pub fn end_block(&mut self, resume: &mut dyn FnMut(Later) -> Result<()>) -> Result<()> {
        self.flush(resume)?;
        match &mut self.outlet {
            Outlet::Table(_) => Ok(()),
            Outlet::Store(store) => store.end_block(),
        }
    }

    fn flush(&mut self, resume: &mut dyn FnMut(Later) -> Result<()>) -> Result<()> {
        let (Outlet::Table(table), 1..) = (&self.outlet, self.batch.len()) else { return Ok(()) };
        let found = table.find_all(self.batch.bytes(), &mut |row, matches| {
            self.arena.reset();
            resume(Later { matches: Matches::near(matches), row: Reader::new(row), arena: &self.arena })
        });
        self.batch.clear();
        // The reader has moved on from the record at fault.
        found.map_err(Error::without_place)
    }
}

impl<'a> Matches<'a> {
    #[inline]
    pub(super) fn near(rows: &'a [u8]) -> Matches<'a> {
        Matches { near: Block::new(rows), far: None }
    }

    pub(super) fn far(rows: &'a mut dyn FarMatches) -> Matches<'a> {
        Matches { near: Block::new(&[]), far: Some(Far::Disk(rows)) }
    }

    pub(super) fn picked(rows: &'a [u8], offsets: &'a [usize]) -> Matches<'a> {
        Matches { near: Block::new(&[]), far: Some(Far::Picked(rows, offsets.iter())) }
    }

    /// The compiler does not shorten the life of a borrowed `dyn` by itself.
    pub(super) fn shortened<'s>(self) -> Matches<'s>
    where
        'a: 's,
    {
        let far = self.far.map(|far| match far {
            Far::Disk(rows) => Far::Disk(rows),
            Far::Picked(rows, offsets) => Far::Picked(rows, offsets),
        });
        Matches { near: self.near, far }
    }

    /// The rows, if they lie together in memory.
    pub(super) fn at_hand(&self) -> &'a [u8] {
        self.near.rest()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.near.is_empty() && self.far.is_none()
    }

    #[inline]
    pub fn next_row(&mut self) -> Result<Option<Reader<'_>>> {
        let row = match &mut self.far {
            None => self.near.next(),
            Some(Far::Disk(far)) => far.next_row()?,
            Some(Far::Picked(rows, offsets)) => offsets.next().and_then(|&at| Block::new(&rows[at..]).next()),
        };
        Ok(row.map(Reader::new))
    }

    /// The rows of an outer join: each match, and then `None` unless the caller has set `joined`.
    #[inline]
    pub fn next_or_null(&mut self, joined: &mut bool) -> Result<Option<Option<Reader<'_>>>> {
        Ok(match self.next_row()? {
            Some(row) => Some(Some(row)),
            None => (!std::mem::replace(joined, true)).then_some(None),
        })
    }
}

impl OnlyMatch {
    /// Keeps a match, unless one has been kept since the last [`take`](Self::take).
    #[inline]
    pub fn keep(&mut self, row: Reader) -> Result<()> {
        if std::mem::replace(&mut self.found, true) {
            let message = "a subquery that is used as a value gave more than one row";
            return Err(Error::new("SCALAR_SUBQUERY_TOO_MANY_ROWS", message));
        }
        row.rest().clone_into(&mut self.row);
        Ok(())
    }

    #[inline]
    pub fn take(&mut self) -> Option<Reader<'_>> {
        std::mem::take(&mut self.found).then(|| Reader::new(&self.row))
    }
}
