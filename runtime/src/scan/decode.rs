//! Turns a file into UTF-8 text: undoes its compression and its encoding, and passes over its byte-order mark.

use std::{
    fs,
    io::{self, Cursor, Read, Seek},
    os::fd::AsFd,
    sync::Arc,
};

use encoding_rs::{Encoding, UTF_8};

use super::{
    Contents, File, STANDARD_INPUT,
    ahead::Chunks,
    compression::Compression,
    encoding::{Transcoded, encoding_of},
    stream::Stream,
};
use crate::{Context, exec::Input};

/// Enough of a file to tell its compression, or its byte-order mark.
const SIGNATURE: usize = 10;

pub(super) enum Text {
    /// Text that lies in a file as it is, so that each thread can read its own part.
    Plain(Plain),
    Stream(Stream),
}

#[derive(Clone)]
pub(super) struct Plain {
    bytes: Bytes,
    start: u64,
    /// What is added to the file after it was opened is not read.
    pub length: u64,
}

#[derive(Clone)]
enum Bytes {
    Direct(Contents),
    Fetched(Arc<Chunks>),
}

/// A file before it is decoded.
pub(super) enum Raw {
    Local(Input),
    Remote(Chunks),
}

impl Text {
    /// Reads from `offset`, which for a stream is where it has got to. Gives 0 at the end.
    pub fn read(&mut self, into: &mut [u8], offset: u64) -> io::Result<usize> {
        loop {
            let outcome = match self {
                Text::Plain(plain) => plain.read(into, offset),
                Text::Stream(stream) => stream.read(into),
            };
            if !outcome.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::Interrupted) {
                return outcome;
            }
        }
    }
}

impl Plain {
    fn read(&self, into: &mut [u8], offset: u64) -> io::Result<usize> {
        let count = into.len().min(self.length.saturating_sub(offset).try_into().unwrap_or(usize::MAX));
        match &self.bytes {
            Bytes::Direct(contents) => contents.read_exact_at(&mut into[..count], self.start + offset)?,
            Bytes::Fetched(chunks) => chunks.read_exact_at(&mut into[..count], self.start + offset)?,
        }
        Ok(count)
    }
}

/// Opens a file, a pipe or standard input.
pub(super) fn open(file: &File) -> io::Result<Input> {
    let mut opened = match file.path == *STANDARD_INPUT {
        true => fs::File::from(io::stdin().as_fd().try_clone_to_owned()?),
        false => fs::File::open(&file.path)?,
    };
    let is_whole_file = match file.size {
        // The kernel's own files claim to be empty.
        Some(size) => size > 0,
        None => opened.metadata()?.is_file() && opened.stream_position()? == 0,
    };
    Ok(if is_whole_file { Input::File(Arc::new(opened)) } else { Input::Stream(Box::new(opened)) })
}

pub(super) fn text_of(raw: Raw, file: &File, encoding: &'static Encoding, context: &Context) -> io::Result<Text> {
    let (length, bytes) = match raw {
        Raw::Local(Input::Stream(stream)) => return decoded(stream, file, encoding, context),
        Raw::Local(Input::File(opened)) => file.as_listed(opened).map(|all| (all.size(), Bytes::Direct(all)))?,
        Raw::Remote(chunks) => (chunks.size(), Bytes::Fetched(Arc::new(chunks))),
    };
    let (plain, mut signature) = (Plain { bytes, start: 0, length }, [0; SIGNATURE]);
    let count = plain.read(&mut signature, 0)?;
    let signature = &signature[..count];
    if Compression::of(signature, file)?.is_none()
        && let (encoding, mark) = encoding_of(signature, encoding)?
        && encoding == UTF_8
    {
        context.inputs().advance(mark);
        return Ok(Text::Plain(Plain { start: mark as u64, length: length - mark as u64, ..plain }));
    }
    decoded(Box::new(InOrder { plain, offset: 0 }), file, encoding, context)
}

fn decoded(raw: Stream, file: &File, encoding: &'static Encoding, context: &Context) -> io::Result<Text> {
    let (signature, raw) = peek(Box::new(Counted { raw, context: context.clone() }))?;
    let (signature, mut bytes) = match Compression::of(&signature, file)? {
        Some(compression) => peek(compression.undo(raw)?)?,
        None => (signature, raw),
    };
    let (encoding, mark) = encoding_of(&signature, encoding)?;
    bytes.read_exact(&mut [0; SIGNATURE][..mark])?;
    Ok(Text::Stream(if encoding == UTF_8 { bytes } else { Box::new(Transcoded::new(bytes, encoding)) }))
}

/// The first bytes of a stream, and the whole stream.
fn peek(mut stream: Stream) -> io::Result<(Vec<u8>, Stream)> {
    let mut signature = Vec::with_capacity(SIGNATURE);
    stream.by_ref().take(SIGNATURE as u64).read_to_end(&mut signature)?;
    Ok((signature.clone(), Box::new(Cursor::new(signature).chain(stream))))
}

struct InOrder {
    plain: Plain,
    offset: u64,
}

impl Read for InOrder {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.plain.read(into, self.offset).inspect(|&count| self.offset += count as u64)
    }
}

/// Adds what is read to the run's progress.
struct Counted {
    raw: Stream,
    context: Context,
}

impl Read for Counted {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.raw.read(into).inspect(|&count| self.context.inputs().advance(count))
    }
}
