//! A scan in a task of a cluster, which is a process with one scan and one thread.
//!
//! It reads what it was [assigned](assign), and relays its tallies for the driver to enter in the input's order.

use std::{
    path::PathBuf,
    sync::{Mutex, OnceLock},
};

use super::{
    Boundary, File, Listing,
    file::Key,
    framing::Mark,
    tally::{Spotted, Tally},
};
use crate::{
    Result,
    exec::locked,
    report::EXAMPLES,
    store::{self, Location, Object},
};

/// The bytes of bad records that a task gathers before it relays them.
const RELAYED_TOGETHER: usize = 128 << 10;

/// A file, as a task is told of it.
pub(crate) struct Listed {
    pub path: PathBuf,
    /// Set for an object on a store.
    pub key: Option<String>,
    pub size: u64,
    pub modified: i64,
    pub version: Option<String>,
    pub keys: Vec<Key>,
}

/// The records of a file that start at `from` or after it, and before `to`.
#[derive(Clone, Copy)]
pub(crate) struct Part {
    pub from: u64,
    pub to: u64,
    /// Where the first one starts, if the task need not guess.
    pub start: Option<Mark>,
}

type Relay = Box<dyn Fn(&Tally) -> Result<()> + Send + Sync>;

struct Share {
    files: Option<Vec<Listed>>,
    part: Option<Part>,
    relay: Relay,
    unsent: Mutex<Option<Tally>>,
    began: OnceLock<Mark>,
    ended: OnceLock<Mark>,
}

static SHARE: OnceLock<Share> = OnceLock::new();

impl Listed {
    pub fn of(file: &File) -> Listed {
        Listed {
            path: file.path.clone(),
            key: file.object().map(|object| object.url.key().to_owned()),
            size: file.size.unwrap_or(0),
            modified: file.modified,
            version: file.object().and_then(|object| object.version.get().cloned()),
            keys: file.keys.clone(),
        }
    }

    fn file(&self) -> Result<File> {
        let (size, modified, keys) = (self.size, self.modified, self.keys.clone());
        // A Delta table's files may lie in other buckets than its log.
        let path = self.path.to_string_lossy();
        if let Some(key) = &self.key
            && let Location::Remote(bucket) = Location::of(path.strip_suffix(key).unwrap_or(&path))?
        {
            let version = self.version.clone().map(OnceLock::from).unwrap_or_default();
            let object = Object { url: bucket.with_key(key), size, modified, version, copy: None };
            return Ok(File::remote(store::of(&bucket)?, object, keys));
        }
        let mut file = File::known(&self.path, size, modified, keys);
        // A task that is run again must find the same records.
        file.is_pinned = true;
        Ok(file)
    }
}

impl Part {
    pub const WHOLE: Part = Part { from: 0, to: u64::MAX, start: None };

    /// Whether a reader that has got to `mark` has nothing of this part left.
    pub fn is_passed_at(&self, mark: Mark) -> bool {
        mark.offset >= self.to || mark.state == Boundary::LAST
    }
}

/// Makes this process a task. Its scan reads `files`, or only `part` of the one file.
pub(crate) fn assign(files: Option<Vec<Listed>>, part: Option<Part>, relay: Relay) {
    let (unsent, began, ended) = Default::default();
    let share = SHARE.get_or_init(|| Share { files, part, relay, unsent, began, ended });
    if let Some(start) = part.and_then(|part| part.start) {
        share.began.get_or_init(|| start);
    }
}

pub(super) fn is_task() -> bool {
    SHARE.get().is_some()
}

/// The files that this process was given, if it is a task.
pub fn assigned() -> Option<Result<Listing>> {
    let files = SHARE.get()?.files.as_ref()?.iter().map(Listed::file).collect::<Result<_>>();
    Some(files.map(|files| Listing { files, ..Listing::default() }))
}

pub(super) fn part() -> Option<Part> {
    SHARE.get()?.part
}

pub(super) fn begin_at(mark: Mark) {
    if let Some(share) = SHARE.get() {
        share.began.get_or_init(|| mark);
    }
}

pub(super) fn end_at(mark: Mark) {
    if let Some(share) = SHARE.get() {
        share.ended.get_or_init(|| mark);
    }
}

/// Tells that this task reads nothing of its file.
pub(super) fn pass_over<T>() -> Option<T> {
    begin_at(Mark::END);
    end_at(Mark::END);
    None
}

/// Where this task's part did begin and end, as far as it got.
pub(crate) fn bounds() -> (Option<Mark>, Option<Mark>) {
    SHARE.get().map_or((None, None), |share| (share.began.get().copied(), share.ended.get().copied()))
}

/// Passes on the next tally, if this is a task. `all_spotted` keeps each bad record, and not only the first few.
pub(super) fn relay(tally: &Tally, all_spotted: bool) -> Result<()> {
    let Some(share) = SHARE.get() else { return Ok(()) };
    if locked(&share.unsent).as_ref().is_some_and(|sum| sum.file != tally.file || sum.held > RELAYED_TOGETHER) {
        flush()?;
    }
    let mut unsent = locked(&share.unsent);
    let sum = unsent.get_or_insert_with(|| Tally::of(tally.file.clone()));
    for spotted in tally.spotted.iter().take(if all_spotted { usize::MAX } else { EXAMPLES - sum.spotted.len() }) {
        let mut spotted = spotted.clone();
        spotted.what.line += sum.lines;
        sum.held += spotted.record.len() + size_of::<Spotted>();
        sum.spotted.push(spotted);
    }
    sum.lines += tally.lines;
    sum.counts.add(&tally.counts);
    Ok(())
}

/// Relays what is left.
pub(crate) fn flush() -> Result<()> {
    SHARE.get().and_then(|share| locked(&share.unsent).take().map(|sum| (share.relay)(&sum))).unwrap_or(Ok(()))
}
