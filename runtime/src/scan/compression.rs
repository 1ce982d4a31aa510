//! Tells how a file is compressed, and undoes that.

use std::io::{self, BufRead, Read};

use flate2::bufread::{MultiGzDecoder, ZlibDecoder};

use super::{
    File,
    stream::{Stream, buffered, unsupported},
};
use crate::store;

/// About how much larger a file's text is than its compressed form.
pub(super) const EXPANSION: u64 = 8;

/// Whether an extension, in lower case, is that of a compressed file.
pub(super) fn is_compression(extension: &str) -> bool {
    Compression::named(extension).is_some()
}

/// Whether the file's name says that it is compressed.
pub(super) fn seems_compressed(file: &File) -> bool {
    is_compression(&file.extension())
}

/// About how many bytes a reader gets from the file. `None` for a pipe.
pub(super) fn text_size(file: &File) -> Option<u64> {
    Some(file.size? * if seems_compressed(file) { EXPANSION } else { 1 })
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Compression {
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
    pub fn of(signature: &[u8], file: &File) -> io::Result<Option<Compression>> {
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

    pub fn undo(self, raw: Stream) -> io::Result<Stream> {
        let raw = buffered(raw);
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
