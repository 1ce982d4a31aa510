//! What a query reads, given as a parameter.

use std::{
    fmt,
    io::{self, Cursor, Read},
    path::{Path, PathBuf},
};

#[cfg(feature = "arrow")]
use sparkql_arrow::{arrow_array::RecordBatch, read::Batches};

use crate::argument::Bound;

/// A path, a glob or a reader, for a parameter that is the whole path of the files that a query reads.
///
/// [`sparkql!`](crate::sparkql) takes any of these as it is. In a `Params`, use `into` or [`Source::reader`].
///
/// ```
/// sparkql::sparkql!(mod sum = "SELECT sum(n) AS total FROM read_files(:path, schema => 'n INT')");
///
/// # fn main() -> sparkql::Result<()> {
/// let path = sparkql::Source::reader("n\n1\n2\n".as_bytes());
/// assert_eq!(sum::query(sum::Params { path }).collect()?[0].total, Some(3));
/// # Ok(())
/// # }
/// ```
pub struct Source(pub(crate) Origin);

pub(crate) enum Origin {
    Path(PathBuf),
    Bytes(Vec<u8>),
    Reader(Box<dyn Read + Send>),
    #[cfg(feature = "arrow")]
    Batches(Batches),
}

impl Source {
    /// Reads from `reader`, as far as the rows are wanted.
    pub fn reader(reader: impl Read + Send + 'static) -> Source {
        Source(Origin::Reader(Box::new(reader)))
    }

    /// Takes Arrow batches as far as the rows are wanted, for a source whose format is `arrow`.
    ///
    /// A `RecordBatch`, or a `Vec` of them, is a source as it is. Columns are found by name, as in a file.
    #[cfg(feature = "arrow")]
    pub fn batches<E: Into<Box<dyn std::error::Error + Send + Sync>> + 'static>(
        batches: impl IntoIterator<Item = Result<RecordBatch, E>, IntoIter: Send + 'static>,
    ) -> Source {
        Source(Origin::Batches(Batches::new(batches.into_iter().map(|batch| batch.map_err(io::Error::other)))))
    }

    /// Whether it has at most `most` bytes. To know that of a reader, it reads ahead.
    pub(crate) fn is_within(&mut self, most: u64) -> bool {
        match &mut self.0 {
            Origin::Path(path) => is_file_within(path, most),
            #[cfg(feature = "arrow")]
            Origin::Batches(_) => false,
            Origin::Bytes(bytes) => bytes.len() as u64 <= most,
            Origin::Reader(reader) => {
                let mut start = Vec::new();
                let outcome = reader.take(most + 1).read_to_end(&mut start);
                let rest: Box<dyn Read + Send> = match outcome {
                    Ok(length) if length as u64 <= most => {
                        self.0 = Origin::Bytes(start);
                        return true;
                    }
                    Ok(_) => std::mem::replace(reader, Box::new(io::empty())),
                    Err(error) => Box::new(Failed(Some(error))),
                };
                *reader = Box::new(Cursor::new(start).chain(rest));
                false
            }
        }
    }
}

pub(crate) fn is_file_within(path: &Path, most: u64) -> bool {
    path.metadata().is_ok_and(|found| found.is_file() && found.len() <= most)
}

/// Gives an error again to the one who would have met it.
struct Failed(Option<io::Error>);

impl Read for Failed {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(self.0.take().unwrap_or_else(|| io::ErrorKind::Other.into()))
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &self.0 {
            Origin::Path(path) => path.fmt(out),
            Origin::Bytes(bytes) => write!(out, "{} bytes", bytes.len()),
            Origin::Reader(_) => out.write_str("a reader"),
            #[cfg(feature = "arrow")]
            Origin::Batches(_) => out.write_str("batches"),
        }
    }
}

macro_rules! paths {
    ($($ty:ty),*) => {$(
        impl From<$ty> for Source {
            fn from(path: $ty) -> Source {
                Source(Origin::Path(path.into()))
            }
        }
    )*};
}

paths!(&str, String, &String, &Path, PathBuf, &PathBuf);

/// The content itself.
impl From<Vec<u8>> for Source {
    fn from(content: Vec<u8>) -> Source {
        Source(Origin::Bytes(content))
    }
}

#[cfg(feature = "arrow")]
impl From<Vec<RecordBatch>> for Source {
    fn from(batches: Vec<RecordBatch>) -> Source {
        Source::batches(batches.into_iter().map(io::Result::Ok))
    }
}

#[cfg(feature = "arrow")]
impl From<RecordBatch> for Source {
    fn from(batch: RecordBatch) -> Source {
        vec![batch].into()
    }
}

pub fn source(name: &'static str, source: Source) -> Bound {
    Bound::Source(name, source)
}

// The macro calls `path_or_reader`, and Rust's search for a method picks the trait: so a path is borrowed, and a
// reader is moved.

pub trait FromPath {
    fn path_or_reader(&self) -> Source;
}

impl<P: AsRef<Path> + ?Sized> FromPath for P {
    fn path_or_reader(&self) -> Source {
        self.as_ref().into()
    }
}

pub trait FromReader {
    fn path_or_reader(self) -> Source;
}

impl<R: Read + Send + 'static> FromReader for R {
    fn path_or_reader(self) -> Source {
        Source::reader(self)
    }
}

pub trait FromBytes: Into<Source> {
    fn path_or_reader(self) -> Source {
        self.into()
    }
}

impl FromBytes for Vec<u8> {}
impl FromBytes for Source {}
#[cfg(feature = "arrow")]
impl FromBytes for RecordBatch {}
#[cfg(feature = "arrow")]
impl FromBytes for Vec<RecordBatch> {}
