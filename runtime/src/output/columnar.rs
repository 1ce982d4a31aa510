//! The options of the writers that connectors hold. They are here so that the compiler can check them too.

use crate::{Error, Options, Result, error::quoted};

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
const PARQUET_CODECS: [(&str, Codec); 8] = [
    ("snappy", Codec::Snappy),
    ("zstd", Codec::Zstd),
    ("gzip", Codec::Gzip),
    ("lz4_raw", Codec::Lz4),
    ("lz4", Codec::Lz4),
    ("brotli", Codec::Brotli),
    ("none", Codec::None),
    ("uncompressed", Codec::None),
];

/// Checks the options of the Parquet writer, and gives the codec that they choose.
pub fn parquet_codec(options: &Options) -> Result<Codec> {
    const SPELLINGS: &[&str] = &["compression", "parquet.compression"];
    options.check_names("the Parquet writer", &[&["path", "mergeSchema"], SPELLINGS])?;
    let name = SPELLINGS.iter().find_map(|option| options.get(option)).unwrap_or("snappy");
    let codec = PARQUET_CODECS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
    codec.map(|&(_, codec)| codec).ok_or_else(|| {
        let message = format!("Parquet cannot be compressed with {}", quoted(name));
        Error::new("CODEC_NOT_AVAILABLE.WITH_AVAILABLE_CODECS_SUGGESTION", message)
            .with_help(format!("the codecs are {}", PARQUET_CODECS.map(|(name, _)| name).join(", ")))
    })
}

/// Checks the options of the Arrow writer, and gives the codec that they choose.
pub fn arrow_codec(options: &Options) -> Result<Codec> {
    options.check_names("the Arrow writer", &[&["path", "compression"]])?;
    let codecs = [("none", Codec::None), ("uncompressed", Codec::None), ("lz4", Codec::Lz4), ("zstd", Codec::Zstd)];
    Ok(options.choice("compression", &codecs)?.unwrap_or(Codec::None))
}
