//! Adds up what the pieces of a scan have to tell, in the order of the input.
//!
//! A piece counts its own lines and records. Its place in the file is known only once all pieces before it have been
//! entered, so one that ends early waits here while its thread goes on.

use std::{collections::BTreeMap, io, sync::Mutex};

use super::{File, ReadOptions, file::unreadable, rejects::Rejects, tally::Tally, task};
use crate::{
    Context, Error, Result, Worker,
    exec::locked,
    report::{Counts, EXAMPLES, FileKey, Malformed, MaxMalformed},
    store,
};

/// If a source has this many records and all are malformed, it is not what the query takes it for.
const ENOUGH_TO_TELL: u64 = 100;

pub(super) struct Ledger {
    pub options: ReadOptions,
    pub context: Context,
    books: Mutex<Books>,
}

#[derive(Default)]
struct Books {
    next_piece: u64,
    /// Pieces that ended before their turn. `None` is the end of the source.
    waiting: BTreeMap<u64, Option<Tally>>,
    /// Notes on files that have been opened, perhaps ahead of a limit, and whose pieces have not been entered.
    notes: Vec<(FileKey, String)>,
    file: Option<FileKey>,
    lines: u64,
    of_file: Counts,
    records: u64,
    malformed: u64,
    first: Option<Malformed>,
    rejects: Rejects,
}

impl Ledger {
    pub fn new(options: ReadOptions, context: Context) -> Ledger {
        Ledger { options, context, books: Mutex::default() }
    }

    /// Enters a piece that has ended, or with `None` the end of the source.
    pub fn enter(&self, worker: &Worker, piece: u64, tally: Option<Tally>) -> Result<()> {
        worker.confirm_piece()?;
        self.enter_in_order(piece, tally)
    }

    fn enter_in_order(&self, piece: u64, tally: Option<Tally>) -> Result<()> {
        let books = &mut *locked(&self.books);
        books.waiting.insert(piece, tally);
        while let Some(tally) = books.waiting.remove(&books.next_piece) {
            self.pass_notes_on(books, tally.is_none());
            match tally {
                Some(tally) => self.add(books, tally)?,
                None if task::is_task() => return Ok(()),
                None => return books.rejects.finish().and_then(|()| self.check_shares(books)),
            }
            books.next_piece += 1;
        }
        Ok(())
    }

    pub fn enter_next(&self, tally: Option<Tally>) -> Result<()> {
        let piece = locked(&self.books).next_piece;
        self.enter_in_order(piece, tally)
    }

    /// Enters part of the piece whose turn it is, and gives the number of lines in its file so far.
    pub fn enter_part(&self, piece: u64, tally: Tally) -> Result<u64> {
        let books = &mut *locked(&self.books);
        if books.next_piece != piece {
            return Err(Error::cancelled());
        }
        self.add(books, tally).map(|()| books.lines)
    }

    /// Fails for an error in reading a file, unless the options say to make do with what could be read.
    pub fn forgive(&self, source: u32, file: &File, error: &io::Error) -> Result<()> {
        let is_ignored = match error.kind() {
            io::ErrorKind::NotFound => self.options.ignore_missing_files,
            io::ErrorKind::PermissionDenied | io::ErrorKind::Unsupported | store::FAILED => false,
            _ => self.options.ignore_corrupt_files,
        };
        if !is_ignored {
            return Err(unreadable(&file.name, error));
        }
        self.note(source, file, format!("{}: skipped what could not be read: {error}", file.name));
        Ok(())
    }

    /// Adds a note to the report, once the file's turn has come.
    pub fn note(&self, source: u32, file: &File, note: String) {
        locked(&self.books).notes.push(((source, file.name.clone()), note));
    }

    fn pass_notes_on(&self, Books { notes, file, .. }: &mut Books, all: bool) {
        for ((source, _), note) in notes.extract_if(.., |(noted, _)| all || file.as_ref() == Some(noted)) {
            self.context.report_mut().add_note(source, note);
        }
    }

    fn add(&self, books: &mut Books, mut tally: Tally) -> Result<()> {
        task::relay(&tally, self.options.bad_records_path.is_some())?;
        if books.file.as_ref() != Some(&tally.file) {
            (books.file, books.lines, books.of_file) = (Some(tally.file.clone()), 0, Counts::default());
        }
        self.pass_notes_on(books, false);
        tally.spotted.iter_mut().for_each(|spotted| spotted.what.line += books.lines);
        let before = books.of_file.malformed;
        books.lines += tally.lines;
        books.of_file.add(&tally.counts);
        books.records += tally.counts.records;
        books.malformed += tally.counts.malformed;

        let mut report = self.context.report_mut();
        let known = report.raise(&tally.file, &books.of_file);
        for spotted in tally.spotted.iter().take(EXAMPLES) {
            let example = Malformed { file: tally.file.1.to_string(), ..spotted.what.clone() };
            books.first.get_or_insert_with(|| example.clone());
            report.add_example(&tally.file, spotted.offset, example);
        }
        if let Some(folder) = self.options.bad_records_path.as_ref().filter(|_| !task::is_task()) {
            // Another scan of the same view may have written some.
            let unwritten = tally.spotted.get(known.saturating_sub(before) as usize..).unwrap_or_default();
            books.rejects.write(folder, &tally.file.1, unwritten, &mut report)?;
        }
        let in_run = report.malformed();
        for (limit, malformed) in [(self.options.max_malformed, books.malformed), (self.run_limit(), in_run)] {
            if let Some(MaxMalformed::Count(most)) = limit
                && malformed > most
            {
                return Err(books.too_many(format!("the number of malformed records is over the limit of {most}")));
            }
        }
        Ok(())
    }

    fn check_shares(&self, books: &Books) -> Result<()> {
        let Books { records, malformed, .. } = *books;
        for limit in [self.options.max_malformed, self.run_limit()].into_iter().flatten() {
            if matches!(limit, MaxMalformed::Percent(most) if malformed as f64 * 100.0 > most * records as f64) {
                let message =
                    format!("{malformed} of {records} records are malformed, which is over the limit of {limit}");
                return Err(books.too_many(message));
            }
        }
        if malformed >= ENOUGH_TO_TELL && malformed == records {
            let error = books.too_many(format!("all {records} records are malformed"));
            return Err(error.with_help("check that the format, the schema and the options fit the files"));
        }
        Ok(())
    }

    fn run_limit(&self) -> Option<MaxMalformed> {
        self.context.settings().max_malformed
    }
}

impl Drop for Ledger {
    /// A scan that fails, or is stopped early, still leaves its bad records.
    fn drop(&mut self) {
        let books = &mut *locked(&self.books);
        if let (Err(error), Some((source, _))) = (books.rejects.finish(), &books.file) {
            self.context.report_mut().add_note(*source, error.message().to_owned());
        }
    }
}

impl Books {
    fn too_many(&self, message: String) -> Error {
        let error = Error::new("TOO_MANY_MALFORMED_RECORDS", message);
        self.first.iter().fold(error, |error, first| error.with_note(format!("the first is in {first}")))
    }
}
