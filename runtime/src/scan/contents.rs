//! A file's bytes by their offsets, wherever the file is.

use std::{fs, io, ops::Range, os::unix::fs::FileExt, sync::Arc};

use crate::store::{Object, Pending, Store};

/// One version of a file. A clone reads the same one.
#[derive(Clone)]
pub struct Contents {
    size: u64,
    place: Place,
}

#[derive(Clone)]
enum Place {
    Local(Arc<fs::File>),
    Remote(&'static dyn Store, Arc<Object>),
}

impl Contents {
    /// What is added to `file` later is not read.
    pub fn local(file: Arc<fs::File>) -> io::Result<Contents> {
        Ok(Contents { size: file.metadata()?.len(), place: Place::Local(file) })
    }

    pub(super) fn remote(store: &'static dyn Store, object: &Arc<Object>) -> Contents {
        let place = object.copy.clone().map_or_else(|| Place::Remote(store, object.clone()), Place::Local);
        Contents { size: object.size, place }
    }

    pub(super) fn up_to(self, size: Option<u64>) -> Contents {
        Contents { size: size.unwrap_or(self.size), ..self }
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// Whether each read is a request, so that reads had better be few, large and [started](Self::start) early.
    pub fn is_remote(&self) -> bool {
        matches!(self.place, Place::Remote(..))
    }

    pub fn read(&self, range: Range<u64>) -> io::Result<Vec<u8>> {
        self.start(range)()
    }

    /// On a store the request goes out now, beside any others. A local file is read when the answer is asked for.
    pub fn start(&self, range: Range<u64>) -> Pending<Vec<u8>> {
        if range.start > range.end || range.end > self.size {
            return Box::new(|| Err(io::Error::new(io::ErrorKind::InvalidData, "it points past its own end")));
        }
        match &self.place {
            Place::Remote(store, object) if !range.is_empty() => store.read(object, range),
            _ => {
                let contents = self.clone();
                Box::new(move || {
                    let mut bytes = vec![0; (range.end - range.start) as usize];
                    contents.read_exact_at(&mut bytes, range.start).map(|()| bytes)
                })
            }
        }
    }

    /// The bytes from `offset` on. Each read of them is one of the file.
    pub fn reader(&self, offset: u64) -> Onward {
        Onward { contents: self.clone(), offset }
    }

    pub fn read_exact_at(&self, into: &mut [u8], offset: u64) -> io::Result<()> {
        match &self.place {
            _ if into.is_empty() => Ok(()),
            Place::Local(file) => file
                .read_exact_at(into, offset)
                .map_err(|error| if error.kind() == io::ErrorKind::UnexpectedEof { shrunk() } else { error }),
            Place::Remote(..) => {
                self.read(offset..offset.saturating_add(into.len() as u64)).map(|bytes| into.copy_from_slice(&bytes))
            }
        }
    }
}

pub struct Onward {
    contents: Contents,
    offset: u64,
}

impl Onward {
    pub fn offset(&self) -> u64 {
        self.offset
    }
}

impl io::Read for Onward {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let count = (into.len() as u64).min(self.contents.size.saturating_sub(self.offset));
        self.contents.read_exact_at(&mut into[..count as usize], self.offset)?;
        self.offset += count;
        Ok(count as usize)
    }
}

pub(super) fn shrunk() -> io::Error {
    io::Error::other("it became shorter while it was being read")
}
