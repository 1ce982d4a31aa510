//! What the cells hold.

use std::{
    ffi::OsString,
    os::unix::ffi::{OsStrExt, OsStringExt},
    path::PathBuf,
};

use xxhash_rust::xxh64::xxh64;

use super::wire::{Wire, by_fields, by_way_of};
use crate::{
    Error, Result,
    error::Details,
    report::{Counts, Malformed, MaxMalformed, Tallies},
    row::{Reader, Writer},
    scan::share::{Listed, Mark, Part, Spotted, Tally},
};

/// One task of one run. A task that the driver has run again has a new one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Origin {
    pub run: u32,
    pub task: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Orders,
    Assignment,
    Rows,
    /// A [`Tally`].
    Tally,
    Summary,
    /// An [`Error`], in place of rows. It matters when the carrier runs a task again, which the driver does not see.
    Failure,
}

#[derive(Clone, Copy)]
pub struct Label {
    pub kind: Kind,
    pub origin: Origin,
    /// Orders the cells of one origin.
    pub number: u32,
}

/// What all the tasks of a run are told.
pub struct Orders {
    pub run: u32,
    pub stage: u32,
    /// The tasks of the stage, in this run or another.
    pub tasks: u32,
    pub partitions: u32,
    /// The bytes that a task may send with its summary. The driver fetches the rest.
    pub allowance: u64,
    pub seed: u64,
    pub started: i64,
    pub parameters: Writer,
    /// Where relative paths start.
    pub folder: Option<PathBuf>,
    pub memory_limit: Option<u64>,
    pub temp_dir: Option<PathBuf>,
    pub max_malformed: Option<MaxMalformed>,
    /// For each exchange that the stage reads, the origins whose rows count, in order.
    pub accepted: Vec<(u32, Vec<Origin>)>,
    /// The rows that a limit still lets through.
    pub rows_wanted: Option<u64>,
    /// The folder in which each attempt makes its own, if the stage writes files.
    pub attempts: Option<String>,
}

/// What one task is told.
#[derive(Default)]
pub struct Assignment {
    pub task: u32,
    /// `None` leaves it to the task to find them.
    pub files: Option<Vec<Listed>>,
    pub part: Option<Part>,
}

/// What a task says last.
#[derive(Default)]
pub struct Summary {
    pub rows: u64,
    /// Where its part of a file did begin and end.
    pub began: Option<Mark>,
    pub ended: Option<Mark>,
    pub notes: Vec<(u32, String)>,
    pub failed_fast: bool,
    /// The destinations at which cells wait for the driver, with their bytes.
    pub waiting: Vec<(u32, u64)>,
    /// The sum of the [`digest`]s of its rows and tallies for the driver.
    pub digest: u64,
    /// The name of the folder that it wrote.
    pub attempt: Option<String>,
    pub failure: Option<Error>,
}

by_fields! {
    Origin { run, task }
    Label { kind, origin, number }
    Orders {
        run, stage, tasks, partitions, allowance, seed, started, parameters, folder, memory_limit, temp_dir,
        max_malformed, accepted, rows_wanted, attempts
    }
    Assignment { task, files, part }
    Summary { rows, began, ended, notes, failed_fast, waiting, digest, attempt, failure }
    Listed { path, key, size, modified, version, keys }
    Part { from, to, start }
    Mark { offset, state }
    Tally { file, lines, counts, spotted, held }
    Spotted { offset, what, record }
    Counts { records, malformed, left_out, by_column, passed_over }
    Tallies { 0 }
    Malformed { file, line, column, cause, value }
    Details { condition, message, excerpt, place, takes_place, notes, help }
}

const KINDS: [Kind; 6] = [Kind::Orders, Kind::Assignment, Kind::Rows, Kind::Tally, Kind::Summary, Kind::Failure];

by_way_of! {
    Kind: u8, |&kind| kind as u8, |kind| KINDS[usize::from(kind)];
    PathBuf: Vec<u8>, |path| path.as_os_str().as_bytes().to_vec(), |bytes| OsString::from_vec(bytes).into();
    Error: Details, |error| (*error.0).clone(), |details| Error(Box::new(details));
    MaxMalformed: (u64, Option<f64>),
        |&most| match most {
            MaxMalformed::Count(count) => (count, None),
            MaxMalformed::Percent(share) => (0, Some(share)),
        },
        |(count, share)| share.map_or(MaxMalformed::Count(count), MaxMalformed::Percent);
}

impl Label {
    /// The bytes of a cell: this label, the contents and a checksum.
    pub fn seal(self, contents: &[u8]) -> Vec<u8> {
        let mut bytes = self.to_bytes();
        bytes.reserve_exact(contents.len() + size_of::<u64>());
        bytes.extend_from_slice(contents);
        bytes.extend_from_slice(&xxh64(&bytes, 0).to_le_bytes());
        bytes
    }

    /// Rows are read with no further check, so a damaged cell must get no further than this.
    pub fn open(cell: &[u8]) -> Result<(Label, &[u8])> {
        let whole = cell.split_last_chunk().filter(|(bytes, sum)| xxh64(bytes, 0).to_le_bytes() == **sum);
        let mut input = Reader::new(whole.ok_or_else(|| cluster_failure("rows were damaged on their way"))?.0);
        Ok((Label::read(&mut input), input.rest()))
    }
}

/// The driver may fetch some cells from one attempt at a task, and some from another. This tells if they differ.
pub fn digest(contents: &[u8]) -> u64 {
    xxh64(contents, 0) >> 32
}

pub fn cluster_failure(message: impl Into<String>) -> Error {
    Error::new("CLUSTER_FAILED", message)
}
