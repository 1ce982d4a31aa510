//! What the steps that decode a file share.

use std::io::{self, BufReader, Read};

pub(super) type Stream = Box<dyn Read + Send>;

pub(super) fn buffered(stream: Stream) -> BufReader<Stream> {
    BufReader::with_capacity(32 << 10, stream)
}

pub(super) fn unsupported(what: &str) -> io::Error {
    io::Error::new(io::ErrorKind::Unsupported, format!("sparkql does not support {what}"))
}
