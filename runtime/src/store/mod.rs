//! What the readers and writers ask of an object store.
//!
//! The runtime never knows a protocol or a credential. A program that links `sparkql_stores` [supplies](supply) the
//! [`Store`], which answers for every URL.

mod location;
mod unfinished;

use std::{
    fs, io,
    ops::Range,
    sync::{Arc, OnceLock},
};

pub use location::{Location, Service, Url, masked};
pub(crate) use unfinished::{Unfinished, abandon};

use crate::{Error, Result};

/// A request that is under way. Calling it waits for the answer, and dropping it gives the request up.
pub type Pending<T> = Box<dyn FnOnce() -> io::Result<T> + Send>;

/// The kind of a store's error, unless it is `NotFound` for an object that is gone, or `PermissionDenied`. It tells a
/// store that fails from a file that is damaged.
pub const FAILED: io::ErrorKind = io::ErrorKind::ConnectionAborted;

/// Each call has tried again for as long as that could help before it fails. No error shows a credential.
pub trait Store: Sync {
    /// The object with just this key, if there is one.
    fn find(&self, url: &Url) -> io::Result<Option<Object>>;

    /// All objects whose keys start with that of `prefix`, fetched a page at a time. A folder's marker is an object of
    /// no bytes, whose key has no closing `/`.
    fn list(&self, prefix: &Url) -> Box<dyn Iterator<Item = io::Result<Object>> + '_>;

    /// Starts to fetch all of `range`. It fails if the object is no longer the version that was found.
    fn read(&self, object: &Arc<Object>, range: Range<u64>) -> Pending<Vec<u8>>;

    fn create(&self, url: &Url) -> io::Result<Box<dyn Upload>>;

    /// Starts to copy an object to another key of its bucket.
    fn copy(&self, from: &Url, to: &Url) -> Pending<()>;

    /// All are in one bucket. An object that is not there is no error.
    fn delete(&self, urls: &[Url]) -> io::Result<()>;
}

/// An object that nobody sees until it is finished. Dropping this discards the parts that were sent.
///
/// Both calls wait while too many bytes are on their way.
pub trait Upload: Send {
    /// How many bytes the next part must have.
    fn part_size(&self) -> usize;

    fn add(&mut self, part: Vec<u8>) -> io::Result<()>;

    /// `rest` is shorter than a part.
    fn finish(self: Box<Self>, rest: Vec<u8>) -> Pending<()>;
}

/// One version of an object.
#[derive(Clone, Debug)]
pub struct Object {
    pub url: Url,
    pub size: u64,
    /// A timestamp, in microseconds.
    pub modified: i64,
    /// Its entity tag: from the listing, or else from the first read.
    pub version: OnceLock<String>,
    /// All its bytes, where the server would not give a part of them.
    pub copy: Option<Arc<fs::File>>,
}

static STORE: OnceLock<&dyn Store> = OnceLock::new();

/// Makes every query of this process use `store`. Only the first call counts.
pub fn supply(store: &'static dyn Store) {
    STORE.get_or_init(|| store);
}

/// The store that answers for `url`.
pub fn of(url: &Url) -> Result<&'static dyn Store> {
    STORE.get().copied().ok_or_else(|| {
        Error::new("CONNECTOR_NOT_LINKED", format!("{url} needs the connector for stores, which this program lacks"))
            .with_help("build it with `--with stores`, or in Rust turn on sparkql's feature `stores`")
    })
}

/// Whether `error` is the fault of a store, and not of the bytes that it gave.
pub fn is_at_fault(error: &io::Error) -> bool {
    matches!(error.kind(), FAILED | io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied)
}
