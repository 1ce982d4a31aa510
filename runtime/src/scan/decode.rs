//! Turns a file into UTF-8 text: undoes its compression and its encoding, and passes over its byte-order mark.

use std::{
    fs,
    io::{self, BufRead, BufReader, Cursor, Read, Seek},
    os::fd::AsFd,
    sync::Arc,
};

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};
use flate2::bufread::{MultiGzDecoder, ZlibDecoder};

use super::{Contents, File, STANDARD_INPUT, ahead::Chunks};
use crate::{Context, exec::Input, store};

type Stream = Box<dyn Read + Send>;

/// About how much larger a file's text is than its compressed form.
pub(super) const EXPANSION: u64 = 8;
const BUFFER: usize = 32 << 10;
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

/// Whether an extension, in lower case, is that of a compressed file.
pub(super) fn is_compression(extension: &str) -> bool {
    Compression::named(extension).is_some()
}

/// Whether the file's name says that it is compressed.
pub(super) fn seems_compressed(file: &File) -> bool {
    is_compression(&file.extension())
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

/// The encoding of a text that starts so, and the length of its byte-order mark.
fn encoding_of(signature: &[u8], unmarked: &'static Encoding) -> io::Result<(&'static Encoding, usize)> {
    match signature {
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => Err(unsupported("the encoding UTF-32")),
        _ => Ok(Encoding::for_bom(signature).unwrap_or((unmarked, 0))),
    }
}

fn unsupported(what: &str) -> io::Error {
    io::Error::new(io::ErrorKind::Unsupported, format!("sparkql does not support {what}"))
}

#[derive(Clone, Copy, Debug)]
enum Compression {
    Gzip,
    Deflate,
    Zstd,
    Bzip2,
}

impl Compression {
    fn named(extension: &str) -> Option<Compression> {
        match extension {
            "gz" | "gzip" => Some(Compression::Gzip),
            "deflate" => Some(Compression::Deflate),
            "zst" | "zstd" => Some(Compression::Zstd),
            "bz2" => Some(Compression::Bzip2),
            _ => None,
        }
    }

    /// A file's first bytes count for more than its name, since a pipe has none.
    fn of(signature: &[u8], file: &File) -> io::Result<Option<Compression>> {
        match (signature, file.extension().as_str()) {
            ([], _) => Ok(None),
            ([0x1f, 0x8b, 8, ..], _) => Ok(Some(Compression::Gzip)),
            // A frame of data, or one to be skipped, as pzstd writes first.
            ([0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..], _) => Ok(Some(Compression::Zstd)),
            // A block, or the end of an empty stream.
            ([b'B', b'Z', b'h', _, mark @ ..], _) if mark == b"1AY&SY" || mark == b"\x17rE8P\x90" => {
                Ok(Some(Compression::Bzip2))
            }
            ([b'P', b'K', 3, 4, ..], _) => Err(unsupported("zip archives, such as Excel workbooks")),
            ([0xfd, b'7', b'z', b'X', b'Z', ..], _) => Err(unsupported("xz compression")),
            ([b'P', b'A', b'R', b'1', 0x15, ..], _) => Err(unsupported("reading a Parquet file as text")),
            (_, other @ ("snappy" | "lz4" | "lzo" | "br")) => Err(unsupported(&format!("{other} compression"))),
            (_, extension) => Ok(Compression::named(extension)),
        }
    }

    fn undo(self, raw: Stream) -> io::Result<Stream> {
        let raw = BufReader::with_capacity(BUFFER, raw);
        let (format, decoder): (_, Stream) = match self {
            Compression::Gzip => ("gzip", Box::new(MultiGzDecoder::new(raw))),
            Compression::Deflate => ("deflate", Box::new(ZlibStreams(ZlibDecoder::new(Box::new(raw))))),
            Compression::Bzip2 => ("bzip2", Box::new(bzip2::bufread::MultiBzDecoder::new(raw))),
            Compression::Zstd => {
                let mut decoder = zstd::Decoder::with_buffer(raw)?;
                // What `zstd --long` can write.
                decoder.window_log_max(31)?;
                ("zstd", Box::new(decoder))
            }
        };
        Ok(Box::new(Decompressed { format, decoder }))
    }
}

/// Hadoop reads zlib streams that lie end to end. The library would stop after the first, and say nothing.
struct ZlibStreams(ZlibDecoder<Box<dyn BufRead + Send>>);

impl Read for ZlibStreams {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.0.read(into)?;
            if count > 0 || into.is_empty() || self.0.get_mut().fill_buf()?.is_empty() {
                return Ok(count);
            }
            self.0 = ZlibDecoder::new(self.0.reset(Box::new(io::empty())));
        }
    }
}

struct Decompressed {
    format: &'static str,
    decoder: Stream,
}

impl Read for Decompressed {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.decoder.read(into).map_err(|error| match store::is_at_fault(&error) {
            true => error,
            false => io::Error::new(error.kind(), format!("its {} data is damaged or cut off ({error})", self.format)),
        })
    }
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

/// Text in another encoding, as UTF-8. What cannot be decoded becomes a byte that no UTF-8 has, so that its record is
/// malformed.
struct Transcoded {
    raw: BufReader<Stream>,
    /// `None` after the end.
    decoder: Option<Decoder>,
    decoded: Cursor<Vec<u8>>,
}

impl Transcoded {
    fn new(raw: Stream, encoding: &'static Encoding) -> Transcoded {
        let decoder = Some(encoding.new_decoder_without_bom_handling());
        Transcoded { raw: BufReader::with_capacity(BUFFER, raw), decoder, decoded: Cursor::default() }
    }
}

impl Read for Transcoded {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        while let Some(decoder) = &mut self.decoder
            && self.decoded.fill_buf()?.is_empty()
        {
            let raw = self.raw.fill_buf()?;
            let (is_last, mut taken, mut filled) = (raw.is_empty(), 0, 0);
            let decoded = self.decoded.get_mut();
            // A byte gives at most three, and the decoder may hold back a few from before.
            decoded.resize(3 * raw.len() + 32, 0);
            loop {
                let (outcome, read, written) =
                    decoder.decode_to_utf8_without_replacement(&raw[taken..], &mut decoded[filled..], is_last);
                (taken, filled) = (taken + read, filled + written);
                let DecoderResult::Malformed(..) = outcome else { break };
                decoded[filled] = 0xff;
                filled += 1;
            }
            decoded.truncate(filled);
            self.decoded.set_position(0);
            self.raw.consume(taken);
            self.decoder.take_if(|_| is_last);
        }
        self.decoded.read(into)
    }
}
