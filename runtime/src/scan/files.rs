//! The files of one scan. A reader of rows cuts them into pieces by itself, and one of text leaves that to a `Source`.

use std::{
    io::{self, Read},
    mem,
};

use super::{
    Contents, File, Listing, Piece, ReadOptions, Table, decode, format, ledger::Ledger, list, partition,
    piece::Account, share::Divisible, tally::Tally, task,
};
use crate::{Context, Options, Result, Worker, exec::Input};

pub struct Files {
    table: Table,
    files: Vec<File>,
    pub(super) ledger: Ledger,
}

pub enum Opened {
    Contents(Contents),
    Pipe(Box<dyn Read + Send>),
}

impl Files {
    /// Finds the files. `options` has `timeZone` set to the session's, unless the user set it or it is UTC.
    pub fn list(context: &Context, table: &Table, options: &Options) -> Result<Files> {
        let read_options = ReadOptions::new(options)?;
        let listing = match context.inputs().is_bound(&read_options.path) {
            true => Listing::of_stream(&read_options.path),
            false => list(&read_options)?,
        };
        format::check_assumed(&listing.files, options)?;
        Files::new(context, table, read_options, listing)
    }

    /// Takes files that were found in some other way, and gives each its values of the table's partition columns.
    pub fn new(context: &Context, table: &Table, options: ReadOptions, listing: Listing) -> Result<Files> {
        let Listing { mut files, roots, notes } = listing;
        partition::assign(&mut files, table, &options.zone)?;
        context.inputs().add_paths(roots.iter().chain(files.iter().map(|file| &file.path)).map(AsRef::as_ref));
        notes.into_iter().for_each(|note| context.report_mut().add_note(table.id, note));
        Ok(Files { table: *table, files, ledger: Ledger::new(options, context.clone()) })
    }

    /// Leaves out the files for which `wanted` is false, unopened.
    pub fn keep(&mut self, wanted: &mut dyn FnMut(&File) -> Result<bool>) -> Result<()> {
        for file in mem::take(&mut self.files) {
            if wanted(&file)? {
                self.files.push(file);
            }
        }
        Ok(())
    }

    pub fn all(&self) -> &[File] {
        &self.files
    }

    /// A reader that `takes_parts` of files reads only what [`is_own`](Self::is_own).
    pub fn divisible(&self, takes_parts: bool) -> Divisible<'_> {
        Divisible { files: &self.files, ledger: &self.ledger, takes_parts }
    }

    /// Whether what lies at `offset` in a file is for this process to read, and not for another task of a cluster.
    pub fn is_own(&self, offset: u64) -> bool {
        task::part().is_none_or(|part| (part.from..part.to).contains(&offset))
    }

    pub fn table(&self) -> &Table {
        &self.table
    }

    pub fn context(&self) -> &Context {
        &self.ledger.context
    }

    pub fn open(&self, file: &File) -> io::Result<Opened> {
        if !file.is_stream() {
            return file.open().map(Opened::Contents);
        }
        match self.take_stream(file)? {
            Input::File(whole) => Contents::local(whole).map(Opened::Contents),
            Input::Stream(pipe) => Ok(Opened::Pipe(pipe)),
        }
    }

    /// A pipe, or a copy of it if the script scans it again.
    pub(super) fn take_stream(&self, file: &File) -> io::Result<Input> {
        let save_in = self.table.rescanned.then(|| self.context().settings().temp_folder());
        self.context().inputs().take(&file.path.to_string_lossy(), save_in.as_deref(), || decode::open(file))
    }

    pub(super) fn tally_of(&self, file: &File) -> Tally {
        Tally::of((self.table.id, file.name.clone()))
    }

    /// Copies a pipe to a temporary file, for a format that starts at its end.
    pub fn save(&self, pipe: &mut dyn Read) -> io::Result<Contents> {
        let mut copy = tempfile::tempfile_in(self.context().settings().temp_folder())?;
        io::copy(pipe, &mut copy)?;
        Contents::local(copy.into())
    }

    /// Tells the user of something in `file` that was passed over.
    pub fn note(&self, file: &File, note: &str) {
        self.ledger.note(self.table.id, file, format!("{}: {note}", file.name));
    }

    /// Fails for an error in reading a file, unless the options say to make do with what could be read.
    pub fn forgive(&self, file: &File, error: &io::Error) -> Result<()> {
        self.ledger.forgive(self.table.id, file, error)
    }

    /// Adds the files to the work that the run has ahead of it, and gives their size.
    pub fn expect_all(&self) -> u64 {
        let bytes = self.files.iter().filter_map(|file| file.size).sum();
        self.context().inputs().expect(bytes);
        bytes
    }

    pub fn advance(&self, bytes: u64) {
        self.context().inputs().advance(bytes as usize);
    }

    /// Lets `read` tell about the records of the piece with this `number`, which has no text.
    pub fn read_piece(
        &self,
        worker: &Worker,
        number: u64,
        file: &File,
        read: impl FnOnce(&mut Piece) -> Result<()>,
    ) -> Result<()> {
        let mut tally = self.tally_of(file);
        let account = Account { ledger: &self.ledger, worker, number, tally: &mut tally };
        read(&mut Piece {
            text: &[],
            state: 0,
            is_last: false,
            file,
            start: 0,
            line_break: 0,
            account,
            known: (0, 0),
        })?;
        self.ledger.enter(worker, number, Some(tally))
    }

    /// Tells that there is no piece with this `number`.
    pub fn end(&self, worker: &Worker, number: u64) -> Result<()> {
        self.ledger.enter(worker, number, None)
    }
}
