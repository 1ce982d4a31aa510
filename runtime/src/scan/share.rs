//! A scan that the tasks of a cluster share. The driver finds the files, and keeps the ledger.

use super::{
    File,
    compression::{seems_compressed, text_size},
    ledger::Ledger,
};
pub(crate) use super::{
    framing::Mark,
    tally::{Spotted, Tally},
    task::{Listed, Part, assign, bounds, flush},
};
use crate::{Result, store::Service};

/// A scan, as the driver sees it.
pub struct Divisible<'a> {
    pub(crate) files: &'a [File],
    pub(super) ledger: &'a Ledger,
    /// Whether the reader can take a part of a file.
    pub(super) takes_parts: bool,
}

impl Divisible<'_> {
    /// A web address may hold a credential, and its server may not give parts of it.
    pub(crate) fn can_be_listed(&self) -> bool {
        self.files.iter().filter_map(File::object).all(|object| object.url.service() != Service::Web)
    }

    pub(crate) fn can_split(&self, file: &File) -> bool {
        self.takes_parts && !seems_compressed(file)
    }

    /// About how many bytes a reader gets from the file.
    pub(crate) fn work(&self, file: &File) -> u64 {
        text_size(file).unwrap_or(0)
    }

    /// Enters the next of the tallies that tasks have relayed, or with `None` the end of the source.
    pub(crate) fn enter(&self, tally: Option<Tally>) -> Result<()> {
        self.ledger.enter_next(tally)
    }
}
