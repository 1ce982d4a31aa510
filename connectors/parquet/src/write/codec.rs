//! The compression of pages.

use std::io::{self, Read};

use parquet::basic::Compression;
use sparkql_runtime::output::Codec;

/// How Spark ends a file's name.
pub fn extension(codec: Codec) -> &'static str {
    match codec {
        Codec::None => "parquet",
        Codec::Snappy => "snappy.parquet",
        Codec::Gzip => "gz.parquet",
        Codec::Zstd => "zstd.parquet",
        Codec::Lz4 => "lz4raw.parquet",
        Codec::Brotli => "br.parquet",
    }
}

pub fn described(codec: Codec) -> Compression {
    match codec {
        Codec::None => Compression::UNCOMPRESSED,
        Codec::Snappy => Compression::SNAPPY,
        Codec::Gzip => Compression::GZIP(Default::default()),
        Codec::Zstd => Compression::ZSTD(Default::default()),
        Codec::Lz4 => Compression::LZ4_RAW,
        Codec::Brotli => Compression::BROTLI(Default::default()),
    }
}

/// Compresses `bytes` into the start of `room`, whatever that held, and tells how far they reach.
pub fn compress(codec: Codec, bytes: &[u8], room: &mut Vec<u8>) -> io::Result<usize> {
    let read_all = |reader: &mut dyn Read| {
        let mut out = Vec::new();
        reader.read_to_end(&mut out).map(|_| out)
    };
    *room = match codec {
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
