//! What a run knows of its input as a whole: the streams that it was given, the files that it reads, and how far it is.

use std::{
    any::Any,
    collections::HashMap,
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

#[derive(Default)]
pub struct Inputs {
    /// `None` for a stream that has been read, and is gone.
    streams: Mutex<HashMap<String, Option<Input>>>,
    objects: Mutex<HashMap<String, Arc<dyn Any + Send + Sync>>>,
    paths: Mutex<Vec<PathBuf>>,
    bytes_done: AtomicU64,
    bytes_total: AtomicU64,
}

pub(crate) enum Input {
    /// A file that can be read at any offset, and any number of times.
    File(Arc<fs::File>),
    Stream(Box<dyn Read + Send>),
}

impl Inputs {
    /// Makes a source whose path is `name` read from `reader`.
    pub fn bind(&self, name: &str, reader: impl Read + Send + 'static) {
        locked(&self.streams).insert(name.to_owned(), Some(Input::Stream(Box::new(reader))));
    }

    /// Makes a source whose path is `name` read the whole of `file`.
    pub fn bind_file(&self, name: &str, file: fs::File) {
        locked(&self.streams).insert(name.to_owned(), Some(Input::File(Arc::new(file))));
    }

    /// Keeps `object` for the connector that reads the path `name`. Any other reader of it is told `why_not`.
    pub fn bind_object(&self, name: &str, object: Arc<dyn Any + Send + Sync>, why_not: &'static str) {
        self.bind(name, Refusal(why_not));
        locked(&self.objects).insert(name.to_owned(), object);
    }

    pub fn object<T: Any + Send + Sync>(&self, name: &str) -> Option<Arc<T>> {
        locked(&self.objects).get(name)?.clone().downcast().ok()
    }

    /// The bytes that have been read, and the size of the files that scans have found so far. A pipe adds to the
    /// first alone.
    pub fn progress(&self) -> (u64, u64) {
        (self.bytes_done.load(Relaxed), self.bytes_total.load(Relaxed))
    }

    /// The folders and files that scans have found since [`forget_paths`](Self::forget_paths), as they were named.
    pub fn paths(&self) -> Vec<PathBuf> {
        locked(&self.paths).clone()
    }

    /// Starts a statement's own record of [`paths`](Self::paths).
    pub fn forget_paths(&self) {
        locked(&self.paths).clear();
    }

    pub(crate) fn add_paths<'a>(&self, paths: impl IntoIterator<Item = &'a Path>) {
        locked(&self.paths).extend(paths.into_iter().map(Path::to_owned));
    }

    pub(crate) fn expect(&self, bytes: u64) {
        self.bytes_total.fetch_add(bytes, Relaxed);
    }

    pub(crate) fn advance(&self, bytes: usize) {
        self.bytes_done.fetch_add(bytes as u64, Relaxed);
    }

    pub(crate) fn is_bound(&self, name: &str) -> bool {
        locked(&self.streams).contains_key(name)
    }

    /// The stream of this name, which `open` gives if none is bound. With `save_in`, it is copied to that folder first,
    /// so that it can be taken again.
    pub(crate) fn take(
        &self,
        name: &str,
        save_in: Option<&Path>,
        open: impl FnOnce() -> io::Result<Input>,
    ) -> io::Result<Input> {
        let mut streams = locked(&self.streams);
        let input = match streams.insert(name.to_owned(), None) {
            Some(known) => known.ok_or_else(|| io::Error::other("it can be read only once"))?,
            None => open()?,
        };
        let file = match (input, save_in) {
            (Input::File(file), _) => file,
            (Input::Stream(mut stream), Some(folder)) => {
                let mut copy = tempfile::tempfile_in(folder)?;
                io::copy(&mut stream, &mut copy)?;
                Arc::new(copy)
            }
            (stream, None) => return Ok(stream),
        };
        streams.insert(name.to_owned(), Some(Input::File(file.clone())));
        Ok(Input::File(file))
    }
}

struct Refusal(&'static str);

impl Read for Refusal {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(io::Error::new(io::ErrorKind::Unsupported, self.0))
    }
}

/// A thread that panics takes its whole run down, so a poisoned lock has nothing to add.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
