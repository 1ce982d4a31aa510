//! One file of a source, and the columns that it gives to each of its records.

use std::{
    fmt,
    fs::{self, Metadata},
    io,
    os::unix::{ffi::OsStrExt, fs::MetadataExt},
    path::{Component, Path, PathBuf},
    sync::{Arc, OnceLock},
};

use super::{Contents, contents::shrunk};
use crate::{
    Arena, Error, Field, List, Type, Value,
    store::{Object, Service, Store},
};

pub const STANDARD_INPUT: &str = "-";

/// The type of the column `_metadata`.
pub const METADATA: Type = Type::Struct(&[
    Field { name: "file_path", ty: Type::String },
    Field { name: "file_name", ty: Type::String },
    Field { name: "file_size", ty: Type::BigInt },
    Field { name: "file_block_start", ty: Type::BigInt },
    Field { name: "file_block_length", ty: Type::BigInt },
    Field { name: "file_modification_time", ty: Type::Timestamp },
]);

/// The name and the value in a `name=value` folder.
pub type Key = (String, Option<String>);

#[derive(Debug)]
pub struct File {
    /// What messages call it.
    pub name: Arc<str>,
    /// For an object on a store this is its URL, so it is for [`open`](Self::open) alone to get at the bytes.
    pub path: PathBuf,
    /// `None` for a pipe, or for a stream that the run was given.
    pub size: Option<u64>,
    /// A timestamp, in microseconds.
    pub modified: i64,
    /// Those of the folders above it.
    pub keys: Vec<Key>,
    /// The value of each of the table's partition columns.
    pub(super) partitions: Vec<Partition>,
    /// Whether it is read only as far as `size`, though it has grown.
    pub(super) is_pinned: bool,
    remote: Option<Remote>,
    urls: OnceLock<Urls>,
}

#[derive(Debug)]
pub(super) enum Partition {
    Text(String),
    Other(Value<'static>),
}

struct Remote {
    store: &'static dyn Store,
    object: Arc<Object>,
}

impl fmt::Debug for Remote {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.object.fmt(out)
    }
}

/// Spark spells a file's URL in two ways.
#[derive(Debug)]
struct Urls {
    with_authority: String,
    without: String,
}

impl File {
    pub(super) fn new(path: &Path, metadata: Option<&Metadata>, keys: Vec<Key>) -> File {
        File {
            name: if path == STANDARD_INPUT { "standard input".into() } else { path.to_string_lossy().into() },
            path: path.to_owned(),
            size: metadata.map(Metadata::len),
            modified: metadata
                .map_or(0, |of| of.mtime().saturating_mul(1_000_000).saturating_add(of.mtime_nsec() / 1000)),
            keys,
            partitions: Vec::new(),
            is_pinned: false,
            remote: None,
            urls: OnceLock::new(),
        }
    }

    /// A file that has not been looked at. `keys` are its partition columns and their values.
    pub fn known(path: &Path, size: u64, modified: i64, keys: Vec<Key>) -> File {
        File { size: Some(size), modified, ..File::new(path, None, keys) }
    }

    pub fn remote(store: &'static dyn Store, object: Object, keys: Vec<Key>) -> File {
        let file = File::known(object.url.to_string().as_ref(), object.size, object.modified, keys);
        File { remote: Some(Remote { store, object: Arc::new(object) }), ..file }
    }

    /// What was listed, if the file is on a store.
    pub fn object(&self) -> Option<&Object> {
        self.remote.as_ref().map(|remote| &*remote.object)
    }

    /// Its bytes, unless it is a stream. For an object this makes no request.
    pub fn open(&self) -> io::Result<Contents> {
        match &self.remote {
            Some(Remote { store, object }) => Ok(Contents::remote(*store, object)),
            None => self.as_listed(Arc::new(fs::File::open(&self.path)?)),
        }
    }

    pub(super) fn as_listed(&self, opened: Arc<fs::File>) -> io::Result<Contents> {
        let contents = Contents::local(opened)?;
        if self.size.is_some_and(|listed| contents.size() < listed) {
            return Err(shrunk());
        }
        Ok(contents.up_to(self.size.filter(|_| self.is_pinned)))
    }

    /// The value of this one of the table's partition columns.
    #[inline]
    pub fn partition(&self, column: usize) -> Value<'_> {
        match &self.partitions[column] {
            Partition::Text(text) => Value::Str(text),
            Partition::Other(value) => *value,
        }
    }

    /// `input_file_name()`
    pub fn url(&self) -> &str {
        &self.urls().with_authority
    }

    /// The fields of [`METADATA`]. A file is one block, however it is shared among threads.
    pub fn metadata<'a>(&'a self, arena: &'a Arena) -> List<'a> {
        let url = &self.urls().without;
        let size = Value::I64(self.size.unwrap_or(0) as i64);
        let name = Value::Str(url.rsplit('/').next().unwrap_or(url));
        let to_the_millisecond = Value::I64(self.modified - self.modified.rem_euclid(1000));
        arena.list(&[Value::Str(url), name, size, Value::I64(0), size, to_the_millisecond])
    }

    fn urls(&self) -> &Urls {
        self.urls.get_or_init(|| {
            let both = |url: String| Urls { with_authority: url.clone(), without: url };
            match (self.object(), std::path::absolute(&self.path)) {
                (Some(object), _) if object.url.service() != Service::Web => both(url_path(&self.path)),
                (None, Ok(path)) if !self.is_stream() => {
                    let path = url_path(&without_parents(&path));
                    Urls { with_authority: format!("file://{path}"), without: format!("file:{path}") }
                }
                _ => both(self.path.display().to_string()),
            }
        })
    }

    pub fn is_stream(&self) -> bool {
        self.size.is_none()
    }

    pub(super) fn extension(&self) -> String {
        self.path.extension().map_or(String::new(), |end| String::from_utf8_lossy(end.as_bytes()).to_ascii_lowercase())
    }
}

/// Takes each `..` away with the name before it, as Hadoop does, without a look at the disk.
fn without_parents(path: &Path) -> PathBuf {
    let mut short = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => _ = short.pop(),
            _ => short.push(part),
        }
    }
    short
}

/// Escapes what Java's `URI` does not allow in a path.
fn url_path(path: &Path) -> String {
    let mut url = String::new();
    for c in path.to_string_lossy().chars() {
        if c.is_ascii_alphanumeric() || !c.is_ascii() || "/_-!.~'()*,;:$&+=@".contains(c) {
            url.push(c);
        } else {
            url += &format!("%{:02X}", c as u32);
        }
    }
    url
}

pub(super) fn unreadable(name: &str, error: &io::Error) -> Error {
    let condition = match error.kind() {
        io::ErrorKind::NotFound => "FAILED_READ_FILE.FILE_NOT_EXIST",
        _ => "FAILED_READ_FILE.NO_HINT",
    };
    Error::new(condition, format!("cannot read {name}: {error}"))
}
