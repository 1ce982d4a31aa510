//! A join whose right rows do not fit in memory.
//!
//! The left rows wait in a store, in order. Only their keys are partitioned as the right rows are, and looked up in one
//! slice of a partition at a time; so a key with more rows than fit is just a partition of many slices. Each look-up
//! that finds something leaves an *answer*, filed under the stretch of left rows that asked. Reading a stretch with its
//! answers restores the order without a sort.

use std::{
    ops::Range,
    sync::{Arc, Mutex},
};

use super::{
    Shape,
    probe::{FarMatches, Later, Matches},
    scatter::{Remains, Scatter, split_key, stretch_size, stretches},
    slice::{LONGEST_COPY, NONE, Slice},
    table::SMALL,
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

const MOST_PARTITIONS: usize = 1024;

/// The threads that hold a slice each. More would need smaller slices, and the list of their parts grows as the square.
const MOST_AT_ONCE: usize = 4;

/// The bytes of a long list that are read at once.
const READ_SIZE: u64 = 64 << 10;

pub(super) struct Spilled {
    pub left: Store,
    spill: Arc<Spill>,
    partitions: Vec<Vec<Part>>,
}

/// Left rows with their matches. It is a source of [`Later`] rows.
pub struct Deferred {
    left: Stored,
    keeps_left: bool,
    spill: Arc<Spill>,
    pieces: Vec<Piece>,
}

struct Piece {
    /// Among the parts of the left.
    parts: Range<usize>,
    /// Each with the number of the slice that gave it. So those for one row are in the right's order.
    answers: Vec<(usize, Chunk)>,
}

fn slice_size(context: &Context) -> usize {
    (context.memory().limit() / 3 / context.settings().threads.clamp(1, MOST_AT_ONCE)).max(SMALL / 4)
}

fn scatter(
    context: &Context,
    rows: &Stored,
    stretches: Vec<&[Part]>,
    to: &Spill,
    ways: usize,
    remains: Remains,
) -> Result<Vec<Vec<Part>>> {
    let route = |key: &[Word]| (usize::from((hash_words(key) >> 16) as u16) * ways) >> u16::BITS;
    Scatter { context, from: &rows.spill, to: Some(to), remains, ways, route }.run(stretches)
}

impl Spilled {
    pub fn new(context: &Context, shape: Shape, right: &Stored) -> Result<Spilled> {
        let size: usize = right.parts.iter().map(Slice::size_for).sum();
        let (spill, ways) = (Spill::new(context), (size / slice_size(context) * 5 / 4 + 2).min(MOST_PARTITIONS));
        let stretches = stretches(&right.parts, stretch_size(context), |part| part.chunk.len());
        let remains = Remains { columns: true, number: shape.keeps_right };
        let partitions = scatter(context, right, stretches, &spill, ways, remains)?;
        Ok(Spilled { left: Store::new(context), spill: Arc::new(spill), partitions })
    }

    /// Looks up the left rows so far. The last time, the answers take the place of the right rows on disk.
    pub fn answer(&self, context: &Context, shape: Shape, is_last: bool) -> Result<Deferred> {
        let (left, asked) = (self.left.drain(), Spill::new(context));
        let spill = if is_last { self.spill.clone() } else { Arc::new(Spill::new(context)) };
        let stretches = stretches(&left.parts, context.working_memory(), |part| part.rows as usize * LONGEST_COPY / 2);
        let remains = Remains { columns: false, number: true };
        let questions = scatter(context, &left, stretches.clone(), &asked, self.partitions.len(), remains)?;
        let slices = self.partitions.iter().zip(&questions).filter(|(_, questions)| !questions.is_empty());
        let slices = Vec::from_iter(slices.flat_map(|(right, questions)| {
            let slices = super::scatter::stretches(right, slice_size(context), Slice::size_for);
            slices.into_iter().map(move |slice| (slice, questions))
        }));
        let answers: Vec<Mutex<Vec<(usize, Chunk)>>> = stretches.iter().map(|_| Mutex::default()).collect();
        context.pipeline(slices.len().min(MOST_AT_ONCE), &|worker| {
            let (mut slice, mut buffer, mut rows) = (Slice::new(), Vec::new(), Rows::default());
            let _held = context.memory().reserve(slice_size(context));
            each_piece(worker, slices.len(), &mut |piece| {
                let (right, questions) = slices[piece];
                slice.load(right, &self.spill, shape.keys_only)?;
                let mut spent = right.iter().filter(|_| is_last).filter_map(|part| part.chunk.extent()).collect();
                for Part { position, chunk, .. } in questions {
                    rows.clear();
                    slice.answer(asked.read(chunk, &mut buffer)?, &spill, &mut rows)?;
                    let file = &mut |chunk| locked(&answers[*position as usize]).push((piece, chunk));
                    spill.write_over(&mut spent, rows.bytes(), file)?;
                }
                Ok(())
            })
        })?;
        let mut end = 0;
        let pieces = stretches.iter().zip(answers).map(|(stretch, answers)| {
            end += stretch.len();
            let mut answers = unlocked(answers);
            answers.sort_by_key(|&(slice, _)| slice);
            Piece { parts: end - stretch.len()..end, answers }
        });
        Ok(Deferred { pieces: pieces.collect(), left, keeps_left: shape.keeps_left, spill })
    }
}

/// The answers for one piece. Its memory serves one piece after another.
#[derive(Default)]
struct Answers {
    bytes: Vec<u8>,
    /// For each answer, where its bytes after the row's number are, and the next answer for the same row.
    links: Vec<(Range<usize>, usize)>,
    /// For each row, its first answer.
    firsts: Vec<usize>,
}

impl Deferred {
    pub fn pieces(&self) -> usize {
        self.pieces.len()
    }

    /// Calls `resume` on each row, and with `None` at the end of each block.
    pub fn each_row(&self, worker: &Worker, resume: &mut dyn FnMut(Option<Later>) -> Result<()>) -> Result<()> {
        let (mut answers, mut buffer, mut arena) = (Answers::default(), Vec::new(), Arena::new());
        each_piece(worker, self.pieces(), &mut |piece| {
            let parts = &self.left.parts[self.pieces[piece].parts.clone()];
            answers.load(&self.pieces[piece], parts, &self.spill)?;
            let (mut firsts, mut far) = (answers.firsts.iter().copied(), Far::new(&self.spill, &answers));
            for part in parts {
                for (row, first) in Block::new(self.left.spill.read(&part.chunk, &mut buffer)?).zip(&mut firsts) {
                    let matches = match answers.get(first) {
                        None if self.keeps_left => Matches::near(&[]),
                        None => continue,
                        Some(([0, copied @ ..], NONE)) => Matches::near(copied),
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

impl Answers {
    /// Reads those of `piece`, and links them for each row of its `parts`.
    fn load(&mut self, piece: &Piece, parts: &[Part], spill: &Spill) -> Result<()> {
        let (Answers { bytes, links, firsts }, mut end) = (self, 0);
        let bytes = spill.read_all(piece.answers.iter().map(|(_, chunk)| chunk), bytes)?;
        links.clear();
        links.extend(Block::new(bytes).map(|answer| {
            end += size_of::<u32>() + answer.len();
            let mut answer = Reader::new(answer);
            let row = u64::load(&mut answer) - parts[0].position;
            (end - answer.rest().len()..end, row as usize)
        }));
        firsts.clear();
        firsts.resize(parts.iter().map(|part| part.rows as usize).sum(), NONE);
        for (at, (_, row_then_next)) in links.iter_mut().enumerate().rev() {
            *row_then_next = std::mem::replace(&mut firsts[*row_then_next], at);
        }
        Ok(())
    }

    fn get(&self, answer: usize) -> Option<(&[u8], usize)> {
        self.links.get(answer).map(|(bytes, next)| (&self.bytes[bytes.clone()], *next))
    }
}

/// Reads the matches in a chain of answers.
struct Far<'a> {
    spill: &'a Spill,
    answers: &'a Answers,
    next: usize,
    copied: Block<'a>,
    /// What is left of a long list in the file. Its start is in `buffer`, from `at` on.
    list: Range<u64>,
    buffer: Vec<u8>,
    at: usize,
}

impl<'a> Far<'a> {
    fn new(spill: &'a Spill, answers: &'a Answers) -> Far<'a> {
        Far { spill, answers, next: NONE, copied: Block::new(&[]), list: 0..0, buffer: Vec::new(), at: 0 }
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
            let Some((answer, next)) = self.answers.get(self.next) else { return Ok(None) };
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
