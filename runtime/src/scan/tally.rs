//! What a piece has to tell about its records, before its place in the file is known.

use crate::report::{Counts, FileKey, Malformed};

/// What some records in a row have to tell.
pub(crate) struct Tally {
    pub file: FileKey,
    pub lines: u64,
    pub counts: Counts,
    /// The first few malformed records, or all if they are to be written.
    pub spotted: Vec<Spotted>,
    /// About how many bytes `spotted` takes.
    pub held: usize,
}

#[derive(Clone)]
pub(crate) struct Spotted {
    pub offset: u64,
    /// Its line counts from the start of the tally.
    pub what: Malformed,
    pub record: Vec<u8>,
}

impl Tally {
    pub fn of(file: FileKey) -> Tally {
        Tally { file, lines: 0, counts: Counts::default(), spotted: Vec::new(), held: 0 }
    }
}
