//! The compression of pages.

use std::io::{self, Read};

use parquet::basic::Compression;
use sparkql_runtime::{Error, Options, Result, error::quoted};

#[derive(Clone, Copy)]
pub enum Codec {
    None,
    Snappy,
    Gzip,
    Zstd,
    Lz4,
    Brotli,
}

/// Spark's names. Its `lz4` has a framing that the format has withdrawn, so that name gets the one that replaced it.
const NAMES: [(&str, Codec); 8] = [
    ("snappy", Codec::Snappy),
    ("zstd", Codec::Zstd),
    ("gzip", Codec::Gzip),
    ("lz4_raw", Codec::Lz4),
    ("lz4", Codec::Lz4),
    ("brotli", Codec::Brotli),
    ("none", Codec::None),
    ("uncompressed", Codec::None),
];

impl Codec {
    pub const OPTIONS: &[&str] = &["compression", "parquet.compression"];

    pub fn chosen(options: &Options) -> Result<Codec> {
        let name = Codec::OPTIONS.iter().find_map(|option| options.get(option)).unwrap_or("snappy");
        NAMES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|&(_, codec)| codec).ok_or_else(|| {
            let message = format!("Parquet cannot be compressed with {}", quoted(name));
            Error::new("CODEC_NOT_AVAILABLE.WITH_AVAILABLE_CODECS_SUGGESTION", message)
                .with_help(format!("the codecs are {}", NAMES.map(|(name, _)| name).join(", ")))
        })
    }

    /// How Spark ends a file's name.
    pub fn extension(self) -> &'static str {
        match self {
            Codec::None => "parquet",
            Codec::Snappy => "snappy.parquet",
            Codec::Gzip => "gz.parquet",
            Codec::Zstd => "zstd.parquet",
            Codec::Lz4 => "lz4raw.parquet",
            Codec::Brotli => "br.parquet",
        }
    }

    pub fn described(self) -> Compression {
        match self {
            Codec::None => Compression::UNCOMPRESSED,
            Codec::Snappy => Compression::SNAPPY,
            Codec::Gzip => Compression::GZIP(Default::default()),
            Codec::Zstd => Compression::ZSTD(Default::default()),
            Codec::Lz4 => Compression::LZ4_RAW,
            Codec::Brotli => Compression::BROTLI(Default::default()),
        }
    }

    /// Compresses `bytes` into the start of `room`, whatever that held, and tells how far they reach.
    pub fn compress(self, bytes: &[u8], room: &mut Vec<u8>) -> io::Result<usize> {
        let read_all = |reader: &mut dyn Read| {
            let mut out = Vec::new();
            reader.read_to_end(&mut out).map(|_| out)
        };
        *room = match self {
            Codec::Snappy => {
                room.resize(room.len().max(snap::raw::max_compress_len(bytes.len())), 0);
                return Ok(snap::raw::Encoder::new().compress(bytes, room)?);
            }
            Codec::None => bytes.to_vec(),
            Codec::Gzip => read_all(&mut flate2::bufread::GzEncoder::new(bytes, Default::default()))?,
            Codec::Zstd => zstd::bulk::compress(bytes, zstd::DEFAULT_COMPRESSION_LEVEL)?,
            Codec::Lz4 => lz4_flex::block::compress(bytes),
            Codec::Brotli => read_all(&mut brotli::CompressorReader::new(bytes, 4096, 4, 22))?,
        };
        Ok(room.len())
    }
}
