//! Checksums, digests and hashes.

use sha2::{Digest, digest::core_api::BlockSizeUser};

use super::{Argument, functions, string::encode::write_hex};
use crate::{Arena, Error, Result, Type, Typed, digest, error::quoted};

const SEED: u64 = 42;

fn in_hex<'a, D: Digest>(bytes: &[u8], arena: &'a Arena) -> &'a str {
    arena.text(|out| write_hex(out, &D::digest(bytes), b"0123456789abcdef"))
}

/// RFC 2104.
fn keyed<'a, D: Digest + BlockSizeUser>(key: &[u8], message: &[u8], arena: &'a Arena) -> &'a [u8] {
    let key = if key.len() > D::block_size() { arena.slice(&D::digest(key)) } else { key };
    let round = |pad: u8, text: &[u8]| {
        let block = arena.collect((0..D::block_size()).map(|at| key.get(at).unwrap_or(&0) ^ pad));
        D::new().chain_update(block).chain_update(text).finalize()
    };
    arena.slice(&round(0x5c, &round(0x36, message)))
}

fn hashable(arguments: &[Argument]) -> Result<Type> {
    match arguments.iter().find(|argument| argument.ty.contains(&|ty| matches!(ty, Type::Map(..) | Type::Variant))) {
        Some(other) => {
            Err(Error::new("DATATYPE_MISMATCH.HASH_MAP_TYPE", format!("{} cannot be hashed", other.ty.sql())))
        }
        None => Ok(Type::Void),
    }
}

functions!(
    /// The MD5 digest, in hexadecimal.
    #[sql("md5(BINARY) -> STRING")]
    #[example("md5('Spark')", "8cde774d6f7333752ed72cacddb05126")]
    pub fn md5<'a>(bytes: &[u8], arena: &'a Arena) -> &'a str {
        in_hex::<md5::Md5>(bytes, arena)
    }

    /// The SHA-1 digest, in hexadecimal.
    #[sql("sha1(BINARY) -> STRING")]
    #[sql("sha(BINARY) -> STRING")]
    #[example("sha1('Spark')", "85f5955f4b27a9a4c2aab6ffe5d7189fc298b92c")]
    pub fn sha1<'a>(bytes: &[u8], arena: &'a Arena) -> &'a str {
        in_hex::<sha1::Sha1>(bytes, arena)
    }

    /// The SHA-2 digest of 224, 256, 384 or 512 bits, in hexadecimal. 0 means 256, and any other size gives null.
    #[sql("sha2(BINARY, INT) -> STRING")]
    #[example("left(sha2('Spark', 256), 16)", "529bc3b07127ecb7")]
    pub fn sha2<'a>(bytes: &[u8], bits: i32, arena: &'a Arena) -> Option<&'a str> {
        match bits {
            224 => Some(in_hex::<sha2::Sha224>(bytes, arena)),
            0 | 256 => Some(in_hex::<sha2::Sha256>(bytes, arena)),
            384 => Some(in_hex::<sha2::Sha384>(bytes, arena)),
            512 => Some(in_hex::<sha2::Sha512>(bytes, arena)),
            _ => None,
        }
    }

    /// The authentication code of a message under a key, by `SHA-256` or another digest.
    #[sql("hmac(BINARY, BINARY, STRING = 'SHA-256') -> BINARY")]
    #[example("hex(hmac('Jefe', 'what do ya want for nothing?', 'MD5'))", "750C783E6AB0B503EAA86E310A5DB738")]
    pub fn hmac<'a>(key: &[u8], message: &[u8], digest: &str, arena: &'a Arena) -> Result<&'a [u8]> {
        Ok(
            match arena.text(|name| {
                name.extend(digest.chars().filter(|&char| char != '-').map(|char| char.to_ascii_uppercase()))
            }) {
                "MD5" => keyed::<md5::Md5>(key, message, arena),
                "SHA1" => keyed::<sha1::Sha1>(key, message, arena),
                "SHA224" => keyed::<sha2::Sha224>(key, message, arena),
                "SHA256" => keyed::<sha2::Sha256>(key, message, arena),
                "SHA384" => keyed::<sha2::Sha384>(key, message, arena),
                "SHA512" => keyed::<sha2::Sha512>(key, message, arena),
                _ => {
                    return Err(Error::new(
                        "INVALID_PARAMETER_VALUE.HMAC_ALGORITHM",
                        format!("there is no digest {}", quoted(digest)),
                    ));
                }
            },
        )
    }

    /// The CRC-32 checksum.
    #[sql("crc32(BINARY) -> BIGINT")]
    #[example("crc32('Spark')", "1557323817")]
    pub fn crc32(bytes: &[u8]) -> i64 {
        crc32fast::hash(bytes).into()
    }

    /// Spark's Murmur3 hash of the arguments.
    #[sql("hash(ANY, ANY...) -> INT")]
    #[typed(hashable)]
    #[example("hash('Spark', array(123), 2)", "-1321691492")]
    pub fn hash(first: Typed, others: &[Typed]) -> i32 {
        [&first].into_iter().chain(others).fold(SEED as u32, |seed, &value| digest::murmur3(value, seed)) as i32
    }

    /// Spark's 64-bit xxHash of the arguments.
    #[sql("xxhash64(ANY, ANY...) -> BIGINT")]
    #[typed(hashable)]
    #[example("xxhash64('Spark', array(123), 2)", "5602566077635097486")]
    pub fn xxhash64(first: Typed, others: &[Typed]) -> i64 {
        [&first].into_iter().chain(others).fold(SEED, |seed, &value| digest::xxhash64(value, seed)) as i64
    }
);
