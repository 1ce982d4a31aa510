//! A run of whole records from one file, and what its reader has to tell about them.

use std::{fmt::Display, mem, ops::Range};

use super::{
    File, Mode,
    ledger::Ledger,
    tally::{Spotted, Tally},
};
use crate::{
    Error, Result, Worker,
    report::{EXAMPLES, Malformed},
};

/// How many bytes of a value are kept for a message.
const VALUE_KEPT: usize = 250;
/// How many bytes of bad records a piece holds before it waits for its turn to write them.
const REJECTS_HELD: usize = 1 << 20;

/// Offsets count from the start of [`text`](Self::text).
pub struct Piece<'a> {
    pub text: &'a [u8],
    /// The state of the boundary at which it starts.
    pub state: u8,
    /// Whether it runs to the end of a last window, so that nothing of the file follows.
    pub is_last: bool,
    pub file: &'a File,
    pub(super) start: u64,
    pub(super) line_break: u8,
    pub(super) account: Account<'a>,
    /// An offset, and the number of line breaks before it.
    pub(super) known: (usize, usize),
}

/// What a thread has to tell about the numbered piece that it holds.
pub(super) struct Account<'a> {
    pub ledger: &'a Ledger,
    pub worker: &'a Worker,
    pub number: u64,
    pub tally: &'a mut Tally,
}

/// What is wrong with a record.
pub struct Fault<'a> {
    /// Where the record is, without its line break.
    pub record: Range<usize>,
    /// The first column at fault, or `None` for the record as a whole.
    pub column: Option<&'static str>,
    /// The value at fault, or else the text from about where the record goes wrong.
    pub value: &'a [u8],
    /// A phrase such as `not an INT`. It is written out only for the few records that are shown.
    pub cause: &'a dyn Display,
    /// Whether a `NOT NULL` column has no value, so that no mode can keep the record.
    pub lacks_value: bool,
}

impl Piece<'_> {
    /// Counts records, malformed or not, whether or not they give a row.
    #[inline]
    pub fn count_records(&mut self, count: usize) {
        self.account.tally.counts.records += count as u64;
    }

    /// Counts a line that is no record. `what` is a plural, such as `rows of only separators`.
    pub fn pass_over(&mut self, what: &'static str) {
        self.account.tally.counts.passed_over.add(what, 1);
    }

    /// Tells that `text[..offset]` has `lines` line breaks, which saves counting them.
    #[inline]
    pub fn know_lines(&mut self, offset: usize, lines: usize) {
        self.known = (offset, lines);
    }

    /// For a piece without text: makes the offset 0 stand for the file's row with this number, from 0.
    pub fn at_row(&mut self, row: u64) -> &mut Self {
        (self.start, self.known) = (row, (0, row as usize));
        self
    }

    /// Fails if the record is past the limit. Only a piece that is itself longer than the limit can hold such a record.
    #[inline]
    pub fn check_length(&mut self, record: Range<usize>) -> Result<()> {
        let options = &self.account.ledger.options;
        if record.len() <= options.record_limit { Ok(()) } else { Err(self.locate(options.too_long(), record.start)) }
    }

    /// Reports a malformed record, once, and tells whether it gives a row. In `FAILFAST` mode it is an error.
    pub fn malformed(&mut self, fault: &Fault) -> Result<bool> {
        let options = &self.account.ledger.options;
        let keep = options.mode == Mode::Permissive && !fault.lacks_value;
        let counts = &mut self.account.tally.counts;
        counts.malformed += 1;
        counts.left_out += u64::from(!keep);
        if let Some(column) = fault.column {
            counts.by_column.add(column, 1);
        }
        let is_written = options.bad_records_path.is_some();
        if is_written || self.account.tally.spotted.len() < EXAMPLES {
            let record = if is_written { self.text[fault.record.clone()].to_vec() } else { Vec::new() };
            let line = self.account.tally.lines + self.line_at(fault.record.start);
            let spotted =
                Spotted { offset: self.start + fault.record.start as u64, record, what: describe(fault, line) };
            self.account.tally.held += spotted.record.len() + size_of::<Spotted>();
            self.account.tally.spotted.push(spotted);
        }
        if options.mode == Mode::FailFast {
            let error = self.locate(stops_the_run(fault), fault.record.start);
            if error.line().is_some() {
                self.account.ledger.context.report_mut().fail_fast();
            }
            return Err(error);
        }
        if self.account.tally.held > REJECTS_HELD {
            self.account.settle()?;
        }
        Ok(keep)
    }

    /// Names the file and the line of the record at `offset` in an error that it caused.
    #[cold]
    pub fn locate(&mut self, error: Error, offset: usize) -> Error {
        if error.is_cancelled() || error.line().is_some() {
            return error;
        }
        let line = self.line_at(offset);
        match self.account.settle() {
            Ok(lines_before) => error.with_place(&self.file.name, lines_before + line),
            Err(earlier) => earlier,
        }
    }

    /// Whether the query still wants rows.
    pub fn wants_more(&self) -> Result<bool> {
        self.account.worker.wants_more()
    }

    /// The line that `offset` is on, from 1 at the start of the piece.
    pub(super) fn line_at(&mut self, offset: usize) -> u64 {
        let (known, lines) = self.known;
        let count = |text| memchr::memchr_iter(self.line_break, text).count();
        let lines = match known <= offset {
            true => lines + count(&self.text[known..offset]),
            false => lines - count(&self.text[offset..known]),
        };
        self.known = (offset, lines);
        lines as u64 + 1
    }
}

impl Account<'_> {
    /// Waits until all earlier pieces have been entered, and enters what is known of this one. Gives the number of
    /// lines in the file before the piece.
    pub fn settle(&mut self) -> Result<u64> {
        self.worker.wait_for_turn()?;
        let rest = Tally::of(self.tally.file.clone());
        self.ledger.enter_part(self.number, mem::replace(self.tally, rest))
    }
}

fn describe(fault: &Fault, line: u64) -> Malformed {
    Malformed {
        file: String::new(),
        line,
        column: fault.column.map(str::to_owned),
        cause: fault.cause.to_string(),
        value: String::from_utf8_lossy(&fault.value[..fault.value.len().min(VALUE_KEPT)]).into_owned(),
    }
}

fn stops_the_run(fault: &Fault) -> Error {
    let message = format!("a record is malformed: {}", describe(fault, 0).reason());
    Error::new("MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION", message)
        .with_help("mode 'PERMISSIVE' keeps such records with nulls, and 'DROPMALFORMED' leaves them out")
}
