//! A join whose right rows do not fit in memory.
//!
//! The left rows wait in a store, in order. Only their keys are partitioned as the right rows are, and looked up in one
//! slice of a partition at a time; so a key with more rows than fit is just a partition of many slices. Each look-up
//! that finds something leaves an *answer*, filed under the stretch of left rows that asked. Reading a stretch with its
//! answers restores the order without a sort.

use std::{collections::HashMap, ops::Range, sync::Mutex};

use super::{
    Shape,
    probe::{FarMatches, Later, Matches},
    scatter::{Remains, Scatter, split_key, stretch_size, stretches},
    table::{KeyRange, SMALL, SPILL_BITS, Sharded, Table},
};
use crate::{
    Arena, Context, Result, Worker,
    operator::{
        Saved, Store, Stored, each_piece, locked,
        rows::{Block, Rows},
        spill::{Chunk, Spill},
        store::Part,
        unlocked,
    },
    row::{Reader, Word, hash_words},
};

/// An answer has a copy of matches that take no more bytes than this. Longer lists are written once, and pointed at.
const LONGEST_COPY: usize = 256;

/// The bytes of a long list that are read at once.
const READ_SIZE: u64 = 64 << 10;

pub(super) struct Spilled {
    pub left: Store,
    spill: Spill,
    partitions: Vec<Vec<Part>>,
}

/// Left rows with their matches. It is a source of [`Later`] rows.
pub struct Deferred {
    left: Stored,
    keeps_left: bool,
    spill: Spill,
    pieces: Vec<Piece>,
}

struct Piece {
    /// Among the parts of the left.
    parts: Range<usize>,
    /// Those for one row are in the right's order.
    answers: Vec<Chunk>,
}

/// The size of the tables that are built one after another.
fn slice_size(context: &Context) -> usize {
    (context.memory().limit() / 3).max(SMALL)
}

fn scatter(
    context: &Context,
    rows: &Stored,
    stretches: &[&[Part]],
    to: &Spill,
    ways: usize,
    remains: Remains,
) -> Result<Vec<Vec<Part>>> {
    let route = |key: &[Word]| ((hash_words(key) as usize % (1 << SPILL_BITS)) * ways) >> SPILL_BITS;
    Scatter { context, from: &rows.spill, to: Some(to), remains, ways, route }.run(stretches)
}

impl Spilled {
    /// `size` is that of a table of all the rows.
    pub fn new(context: &Context, shape: Shape, right: &Stored, size: usize) -> Result<Spilled> {
        let (spill, ways) = (Spill::new(context), (size / slice_size(context) * 5 / 4 + 2).min(1 << SPILL_BITS));
        let stretches = stretches(&right.parts, stretch_size(context), |part| part.chunk.len());
        let remains = Remains { columns: true, number: shape.keeps_right };
        let partitions = scatter(context, right, &stretches, &spill, ways, remains)?;
        Ok(Spilled { left: Store::new(context), spill, partitions })
    }

    /// Looks up the left rows so far.
    pub fn answer(&self, context: &Context, shape: Shape) -> Result<Deferred> {
        let (left, asked, spill) = (self.left.drain(), Spill::new(context), Spill::new(context));
        let stretches = stretches(&left.parts, context.working_memory(), |part| part.rows as usize * LONGEST_COPY / 2);
        let remains = Remains { columns: false, number: true };
        let questions = scatter(context, &left, &stretches, &asked, self.partitions.len(), remains)?;
        let answers: Vec<Mutex<Vec<Chunk>>> = stretches.iter().map(|_| Mutex::default()).collect();
        // The right rows have their numbers already.
        let numbered = Shape { keeps_right: false, ..shape };
        for (right, questions) in self.partitions.iter().zip(questions).filter(|(_, questions)| !questions.is_empty()) {
            for slice in super::scatter::stretches(right, slice_size(context), Table::size_for) {
                let table = Sharded::new(context, numbered, &self.spill, slice, KeyRange::ANY)?.build(context)?;
                let oracle = Oracle { table, spill: &spill, long_lists: Mutex::default() };
                context.pipeline(questions.len(), &|worker| {
                    let (mut buffer, mut rows) = (Vec::new(), Rows::default());
                    each_piece(worker, questions.len(), &mut |piece| {
                        let Part { position, chunk, .. } = &questions[piece];
                        let chunk = oracle.answer(asked.read(chunk, &mut buffer)?, &mut rows)?;
                        locked(&answers[*position as usize]).extend(chunk);
                        Ok(())
                    })
                })?;
            }
        }
        let mut end = 0;
        let pieces = stretches.iter().zip(answers).map(|(stretch, answers)| {
            end += stretch.len();
            Piece { parts: end - stretch.len()..end, answers: unlocked(answers) }
        });
        Ok(Deferred { pieces: pieces.collect(), left, keeps_left: shape.keeps_left, spill })
    }
}

/// One slice of the right rows, as it answers.
struct Oracle<'a> {
    table: Table,
    spill: &'a Spill,
    /// Where each list was written, by its address in the table.
    long_lists: Mutex<HashMap<usize, u64>>,
}

impl Oracle<'_> {
    /// An answer is the left row's number, whether it points at its matches, and then those or their place.
    fn answer(&self, questions: &[u8], answers: &mut Rows) -> Result<Option<Chunk>> {
        answers.clear();
        self.table.find_all(questions, &mut |number, matches| {
            if matches.is_empty() {
                return Ok(());
            }
            let answer = answers.begin();
            answer.put(u64::load(&mut Reader::new(number)));
            answer.put(matches.len() > LONGEST_COPY);
            if matches.len() > LONGEST_COPY {
                answer.put(self.written(matches)?);
                answer.put(matches.len() as u64);
            } else {
                answer.bytes.extend_from_slice(matches);
            }
            answers.end()
        })?;
        (answers.len() > 0).then(|| self.spill.write(answers.bytes())).transpose()
    }

    fn written(&self, list: &[u8]) -> Result<u64> {
        let mut lists = locked(&self.long_lists);
        if let Some(&offset) = lists.get(&list.as_ptr().addr()) {
            return Ok(offset);
        }
        let offset = self.spill.append(list)?;
        lists.insert(list.as_ptr().addr(), offset);
        Ok(offset)
    }
}

/// The end of a chain of answers.
const NONE: usize = usize::MAX;

/// What follows the number in an answer, and the next answer for the same row.
type Link<'a> = (&'a [u8], usize);

impl Deferred {
    pub fn pieces(&self) -> usize {
        self.pieces.len()
    }

    /// Calls `resume` on each row, and with `None` at the end of each block.
    pub fn each_row(&self, worker: &Worker, resume: &mut dyn FnMut(Option<Later>) -> Result<()>) -> Result<()> {
        let (mut answers, mut buffer, mut arena) = (Vec::new(), Vec::new(), Arena::new());
        each_piece(worker, self.pieces(), &mut |piece| {
            answers.clear();
            for chunk in &self.pieces[piece].answers {
                answers.extend_from_slice(self.spill.read(chunk, &mut buffer)?);
            }
            let parts = &self.left.parts[self.pieces[piece].parts.clone()];
            let (links, firsts) = chain(&answers, parts);
            let (mut firsts, mut far) = (firsts.into_iter(), Far::new(&self.spill, &links));
            for part in parts {
                for (row, first) in Block::new(self.left.spill.read(&part.chunk, &mut buffer)?).zip(&mut firsts) {
                    let matches = match links.get(first) {
                        None if self.keeps_left => Matches::near(&[]),
                        None => continue,
                        Some(&([0, copied @ ..], NONE)) => Matches::near(copied),
                        Some(_) => Matches::far(far.start(first)),
                    };
                    arena.reset();
                    resume(Some(Later { matches, row: Reader::new(split_key(row).1), arena: &arena }))?;
                }
                resume(None)?;
            }
            Ok(())
        })
    }
}

/// Links the answers for each row of `parts`, and gives the first for each.
fn chain<'a>(answers: &'a [u8], parts: &[Part]) -> (Vec<Link<'a>>, Vec<usize>) {
    let mut firsts = vec![NONE; parts.iter().map(|part| part.rows as usize).sum()];
    let links = Block::new(answers).map(Reader::new).map(|mut answer| {
        let row = u64::load(&mut answer) - parts[0].position;
        (answer.rest(), row as usize)
    });
    let mut links: Vec<Link> = links.collect();
    for (at, (_, row_then_next)) in links.iter_mut().enumerate().rev() {
        *row_then_next = std::mem::replace(&mut firsts[*row_then_next], at);
    }
    (links, firsts)
}

/// Reads the matches in a chain of answers.
struct Far<'a> {
    spill: &'a Spill,
    links: &'a [Link<'a>],
    next: usize,
    copied: Block<'a>,
    /// What is left of a long list in the file. Its start is in `buffer`, from `at` on.
    list: Range<u64>,
    buffer: Vec<u8>,
    at: usize,
}

impl<'a> Far<'a> {
    fn new(spill: &'a Spill, links: &'a [Link<'a>]) -> Far<'a> {
        Far { spill, links, next: NONE, copied: Block::new(&[]), list: 0..0, buffer: Vec::new(), at: 0 }
    }

    fn start(&mut self, first: usize) -> &mut Self {
        (self.next, self.copied, self.list) = (first, Block::new(&[]), 0..0);
        self
    }

    /// The next bytes of the list.
    fn take(&mut self, length: usize) -> Result<&[u8]> {
        if self.at + length > self.buffer.len() {
            let length = length.max(READ_SIZE.min(self.list.end - self.list.start) as usize);
            self.spill.read(&Chunk::OnDisk { offset: self.list.start, length }, &mut self.buffer)?;
            self.at = 0;
        }
        self.at += length;
        self.list.start += length as u64;
        Ok(&self.buffer[self.at - length..self.at])
    }
}

impl FarMatches for Far<'_> {
    fn next_row(&mut self) -> Result<Option<&[u8]>> {
        loop {
            if let Some(row) = self.copied.next() {
                return Ok(Some(row));
            }
            if !self.list.is_empty() {
                let length = u32::from_le_bytes(Reader::new(self.take(size_of::<u32>())?).array());
                return self.take(length as usize).map(Some);
            }
            let Some(&(answer, next)) = self.links.get(self.next) else { return Ok(None) };
            let mut answer = Reader::new(answer);
            self.next = next;
            if bool::load(&mut answer) {
                let offset = u64::load(&mut answer);
                (self.list, self.at) = (offset..offset + u64::load(&mut answer), self.buffer.len());
            } else {
                self.copied = Block::new(answer.rest());
            }
        }
    }
}
