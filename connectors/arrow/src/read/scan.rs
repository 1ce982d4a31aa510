//! Deals the parts of a source's files out to threads.
//!
//! A file that is small, or that has enough others after it, is one piece, and its thread opens it. Any other is opened
//! by the thread that comes to it first, and each of its parts is a piece.

use std::sync::{Arc, Mutex};

use sparkql_runtime::{
    Arena, Options, Result, Value, Worker,
    exec::locked,
    operator::join::KeySet,
    scan::{Divisible, File, Files, INFERRED_SCHEMA, Test},
};

use super::{Binding, Condition, Failure, Shape, Walk, walk::Visit};

/// A piece that is larger than this could keep the others waiting for long.
const LARGEST_WHOLE: u64 = 16 << 20;

/// A way of keeping columns in files.
pub trait Format: Send + Sync {
    /// The parts of one of the scan's files, in order.
    fn open(&self, scan: &Scan, file: &File) -> Result<Parts, Failure>;

    /// Whether it leaves out the parts that are not [the process's own](Files::is_own).
    fn shares_files(&self) -> bool {
        false
    }
}

/// Other threads wait while this gives a part, so the part should do the work.
pub type Parts = Box<dyn Iterator<Item = Result<Part, Failure>> + Send>;

/// Some rows in a row, yet to be read.
pub struct Part {
    /// How many of the file's bytes it stands for.
    pub bytes: u64,
    pub read: Read,
}

type Read = Box<dyn FnOnce(&mut Walk) -> Result<(), Failure> + Send>;

/// Gives the numbers of a file's deleted rows, from 0 and in order. It is asked once, when the file is opened.
pub type Deletions = Box<dyn Fn(&File) -> Result<Vec<u64>> + Send + Sync>;

/// The rows of some files.
pub struct Scan {
    files: Files,
    format: Box<dyn Format>,
    shapes: Vec<Shape>,
    conditions: Vec<Condition>,
    deletions: Option<Deletions>,
    has_inferred_schema: bool,
    dealer: Mutex<Dealer>,
}

#[derive(Default)]
struct Dealer {
    next_file: usize,
    /// The size of the files from `next_file` on, once the first piece is dealt.
    bytes_left: Option<u64>,
    shared: Option<Opened>,
}

/// The parts of a file, and its deleted rows.
type Opened = (Parts, Arc<[u64]>);

impl Scan {
    pub fn new(files: Files, options: &Options, format: Box<dyn Format>) -> Scan {
        let shapes = files.table().columns.iter().map(Shape::of).collect();
        let (has_inferred_schema, dealer) = (options.get(INFERRED_SCHEMA).is_some(), Mutex::default());
        Scan { files, format, shapes, conditions: Vec::new(), deletions: None, has_inferred_schema, dealer }
    }

    /// Leaves out the files for which `wanted` is false, unopened.
    pub fn keep_files(mut self, wanted: &mut dyn FnMut(&File) -> Result<bool>) -> Result<Scan> {
        self.files.keep(wanted).map(|()| self)
    }

    /// Tells that the query keeps only rows that pass `test` in these `fields` of a `column`. If the operands cannot
    /// be computed, that is for the filter to find, on a row that reaches it.
    #[must_use]
    pub fn only_where(
        mut self,
        column: usize,
        fields: &'static [usize],
        test: Test,
        operands: Result<&[Value]>,
    ) -> Scan {
        self.conditions.extend(operands.ok().map(|operands| Condition::new(column, fields, test, operands)));
        self
    }

    /// Tells that a join keeps only rows whose `column` is among `keys`, if those are known.
    #[must_use]
    pub fn only_among(mut self, column: usize, keys: Option<Arc<KeySet>>) -> Scan {
        self.conditions.extend(keys.map(|keys| Condition::among(column, keys)));
        self
    }

    #[must_use]
    pub fn without_rows(self, deletions: Deletions) -> Scan {
        Scan { deletions: Some(deletions), ..self }
    }

    /// For files in which the schema's columns have other names, or are known by their ids.
    pub fn shapes_mut(&mut self) -> &mut [Shape] {
        &mut self.shapes
    }

    /// One for each column of the schema.
    pub fn shapes(&self) -> &[Shape] {
        &self.shapes
    }

    pub fn conditions(&self) -> &[Condition] {
        &self.conditions
    }

    pub fn files(&self) -> &Files {
        &self.files
    }

    pub fn divisible(&self) -> Divisible<'_> {
        self.files.divisible(self.format.shares_files())
    }

    pub(super) fn has_inferred_schema(&self) -> bool {
        self.has_inferred_schema
    }

    /// Reports what `file` has that the schema, which came from another file, lacks.
    pub fn report_unknown(&self, file: &File, binding: &Binding) {
        if !binding.unknown.is_empty() {
            let names = binding.unknown.join(", ");
            self.files.note(file, &format!("passed over {names}, which the schema lacks (see the option mergeSchema)"));
        }
    }

    /// About how many threads the files can keep busy. A few bytes may hold many rows.
    pub fn pieces(&self) -> usize {
        let bytes: Option<u64> = self.files.all().iter().map(|file| file.size).sum();
        let piece_size = (self.files.context().settings().piece_size as u64 / 8).max(1);
        bytes.and_then(|bytes| bytes.div_ceil(piece_size).try_into().ok()).unwrap_or(usize::MAX)
    }

    pub fn each_block(&self, worker: &Worker, visit: &mut Visit) -> Result<()> {
        let arena = &mut Arena::new();
        loop {
            worker.leave_piece()?;
            let mut dealer = locked(&self.dealer);
            let Some(number) = worker.next_piece()? else { return Ok(()) };
            let dealt = self.deal(&mut dealer);
            drop(dealer);
            let Some((file, opened)) = dealt else { return self.files.end(worker, number) };
            self.files.read_piece(worker, number, file, |piece| {
                let outcome = opened.unwrap_or_else(|| self.open(file)).and_then(|(mut parts, deleted)| {
                    let rests = vec![0; self.conditions.len()];
                    let mut walk = Walk { scan: self, piece, visit, arena, deleted: &deleted, rests };
                    while worker.wants_more().map_err(Failure::Query)?
                        && let Some(Part { bytes, read }) = parts.next().transpose()?
                    {
                        read(&mut walk)?;
                        self.files.advance(bytes);
                    }
                    Ok(())
                });
                outcome.or_else(|failure| failure.settle(&self.files, file))
            })?;
        }
    }

    fn open(&self, file: &File) -> Result<Opened, Failure> {
        let deleted = self.deletions.as_ref().map(|deletions| deletions(file)).transpose().map_err(Failure::Query)?;
        Ok((self.format.open(self, file)?, deleted.unwrap_or_default().into()))
    }

    /// The file of the piece that has just been claimed, and the piece's part, unless it is the whole file.
    fn deal(&self, dealer: &mut Dealer) -> Option<(&File, Option<Result<Opened, Failure>>)> {
        let (files, settings) = (self.files.all(), self.files.context().settings());
        loop {
            if let Some((mut parts, deleted)) = dealer.shared.take()
                && let Some(part) = parts.next()
            {
                dealer.shared = part.is_ok().then(|| (parts, deleted.clone()));
                return Some((&files[dealer.next_file - 1], Some(Ok((Box::new(std::iter::once(part)), deleted)))));
            }
            let bytes_left = dealer.bytes_left.get_or_insert_with(|| self.files.expect_all());
            let file = files.get(dealer.next_file)?;
            *bytes_left -= file.size.unwrap_or(0);
            dealer.next_file += 1;
            if file.size.is_some_and(|size| size <= LARGEST_WHOLE.min(*bytes_left / settings.threads.max(1) as u64)) {
                return Some((file, None));
            }
            match self.open(file) {
                Ok(opened) => dealer.shared = Some(opened),
                failed => return Some((file, Some(failed))),
            }
        }
    }
}

impl Failure {
    /// The error that names `file`, unless the options say to go on without it.
    pub(super) fn settle(self, files: &Files, file: &File) -> Result<()> {
        match self {
            Failure::Unreadable(error) => files.forgive(file, &error),
            Failure::Unfit(error) => Err(error.in_file(&file.name)),
            Failure::Query(error) => Err(error),
        }
    }
}
