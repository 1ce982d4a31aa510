//! Between text and bytes.

use base64::{
    Engine,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig, general_purpose::STANDARD},
};

use crate::{
    Arena, Error, Result,
    error::quoted,
    function::{Prepare, functions},
};

const BASE32: &[u8; 32] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";

/// The character sets that Spark knows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Charset {
    /// One byte a character, up to this code.
    Narrow(u8),
    Utf8,
    /// With a byte-order mark.
    Utf16,
    Utf16Be,
    Utf16Le,
    Utf32,
}

impl Prepare for Charset {
    fn prepare(name: &str) -> Result<Charset> {
        Ok(match name.to_ascii_uppercase().as_str() {
            "US-ASCII" => Charset::Narrow(0x7f),
            "ISO-8859-1" => Charset::Narrow(0xff),
            "UTF-8" => Charset::Utf8,
            "UTF-16" => Charset::Utf16,
            "UTF-16BE" => Charset::Utf16Be,
            "UTF-16LE" => Charset::Utf16Le,
            "UTF-32" => Charset::Utf32,
            _ => {
                return Err(Error::new(
                    "INVALID_PARAMETER_VALUE.CHARSET",
                    format!("{} is not a charset", quoted(name)),
                )
                .with_help("there are US-ASCII, ISO-8859-1, UTF-8, UTF-16, UTF-16BE, UTF-16LE and UTF-32"));
            }
        })
    }
}

/// A way to spell bytes as text.
pub enum Spelling {
    Hex,
    Base64,
    Utf8,
}

impl Prepare for Spelling {
    fn prepare(name: &str) -> Result<Spelling> {
        match name.to_ascii_lowercase().as_str() {
            "hex" => Ok(Spelling::Hex),
            "base64" => Ok(Spelling::Base64),
            "utf-8" | "utf8" => Ok(Spelling::Utf8),
            _ => Err(Error::new(
                "DATATYPE_MISMATCH.INVALID_ARG_VALUE",
                format!("{} is not hex, base64 or utf-8", quoted(name)),
            )),
        }
    }
}

#[cold]
fn miscoded() -> Error {
    Error::new("MALFORMED_CHARACTER_CODING", "the value is not valid in this charset")
}

#[cold]
fn malformed(text: &str, spelling: &str) -> Error {
    Error::new("CONVERSION_INVALID_INPUT", format!("{} is not valid {spelling}", quoted(text)))
}

pub(crate) fn write_hex(out: &mut String, bytes: &[u8], digits: &[u8; 16]) {
    for some in bytes.chunks(16) {
        let mut pairs = [[0; 2]; 16];
        for (pair, byte) in pairs.iter_mut().zip(some) {
            *pair = [byte >> 4, byte & 15].map(|half| digits[usize::from(half)]);
        }
        crate::ascii::push::<32>(out, std::array::from_fn(|at| pairs[at / 2][at % 2]), 2 * some.len());
    }
}

fn decode_base64<'a>(symbols: &[u8], arena: &'a Arena) -> Option<&'a [u8]> {
    const LENIENT: GeneralPurpose = GeneralPurpose::new(
        &base64::alphabet::STANDARD,
        GeneralPurposeConfig::new()
            .with_decode_allow_trailing_bits(true)
            .with_decode_padding_mode(DecodePaddingMode::Indifferent),
    );
    let mut valid = symbols.len().is_multiple_of(4) || !symbols.ends_with(b"=");
    Some(arena.bytes(|out| valid &= LENIENT.decode_vec(symbols, out).is_ok())).filter(|_| valid)
}

fn collect_text(mut chars: impl Iterator<Item = Option<char>>, arena: &Arena) -> Result<&str> {
    arena.try_text(|out| chars.try_for_each(|char| char.map(|char| out.push(char))).ok_or_else(miscoded))
}

functions!(
    /// Two hexadecimal digits for each byte.
    #[sql("hex(STRICT BINARY) -> STRING")]
    #[example("hex('né')", "6EC3A9")]
    pub fn hex<'a>(bytes: &[u8], arena: &'a Arena) -> &'a str {
        arena.text(|out| write_hex(out, bytes, b"0123456789ABCDEF"))
    }

    #[sql("hex(STRING) -> STRING")]
    pub fn hex_of_text<'a>(text: &str, arena: &'a Arena) -> &'a str {
        hex(text.as_bytes(), arena)
    }

    /// The bytes that hexadecimal digits spell, or null if they are not that.
    #[sql("unhex(STRING) -> BINARY")]
    #[example("string(unhex('6869'))", "hi")]
    pub fn unhex<'a>(text: &str, arena: &'a Arena) -> Option<&'a [u8]> {
        let byte = |pair: &[u8]| {
            pair.iter().fold(0, |byte, &digit| byte << 4 | char::from(digit).to_digit(16).unwrap_or(0) as u8)
        };
        text.bytes()
            .all(|digit| digit.is_ascii_hexdigit())
            .then(|| &*arena.collect(text.as_bytes().rchunks(2).rev().map(byte)))
    }

    /// Bytes in Base64, in lines of 76 characters.
    #[sql("base64(BINARY) -> STRING")]
    #[example("base64('hi')", "aGk=")]
    pub fn base64<'a>(bytes: &[u8], arena: &'a Arena) -> &'a str {
        arena.text(|out| {
            for line in bytes.chunks(57) {
                out.push_str(if out.is_empty() { "" } else { "\r\n" });
                STANDARD.encode_string(line, out);
            }
        })
    }

    /// The bytes that Base64 spells. Characters that are no part of it are passed over.
    #[sql("unbase64(STRING) -> BINARY")]
    #[example("string(unbase64('aGk='))", "hi")]
    pub fn unbase64<'a>(text: &str, arena: &'a Arena) -> Result<&'a [u8]> {
        let symbols = arena.collect(text.bytes().filter(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(byte)));
        decode_base64(symbols, arena).ok_or_else(|| malformed(text, "Base64"))
    }

    /// Bytes in Base32.
    #[sql("to_base32(BINARY) -> STRING")]
    #[example("to_base32('hi')", "NBUQ====")]
    pub fn to_base32<'a>(bytes: &[u8], arena: &'a Arena) -> &'a str {
        arena.text(|out| {
            for chunk in bytes.chunks(5) {
                let bits = (0..5).fold(0, |bits, at| bits << 8 | chunk.get(at).map_or(0, |&byte| u64::from(byte)));
                let symbols =
                    (0..(chunk.len() * 8).div_ceil(5)).map(|at| BASE32[(bits >> (35 - 5 * at) & 31) as usize]);
                out.extend(symbols.chain([b'='; 8]).take(8).map(char::from));
            }
        })
    }

    /// The bytes that Base32 spells. Characters that are no part of it are passed over.
    #[sql("from_base32(STRING) -> BINARY")]
    #[example("string(from_base32('NBUQ===='))", "hi")]
    pub fn from_base32<'a>(text: &str, arena: &'a Arena) -> &'a [u8] {
        let symbols = text.bytes().take_while(|&symbol| symbol != b'=');
        let values = symbols.filter_map(|symbol| BASE32.iter().position(|&each| each == symbol.to_ascii_uppercase()));
        let (mut bits, mut held) = (0, 0);
        arena.collect(values.filter_map(|value| {
            (bits, held) = (bits << 5 | value, held % 8 + 5);
            (held >= 8).then(|| (bits >> (held - 8)) as u8)
        }))
    }

    /// A text's bytes in a charset.
    #[sql("encode(STRING, STRING) -> BINARY")]
    #[example("hex(encode('é', 'ISO-8859-1'))", "E9")]
    pub fn encode<'a>(
        text: &'a str,
        charset: &crate::function::string::encode::Charset,
        arena: &'a Arena,
    ) -> Result<&'a [u8]> {
        let mark = (*charset == Charset::Utf16 && !text.is_empty()).then_some(0xfeff);
        let units = mark.into_iter().chain(text.encode_utf16());
        Ok(match *charset {
            Charset::Utf8 => text.as_bytes(),
            Charset::Narrow(last) => arena.try_collect(
                text.chars().map(|char| u8::try_from(char).ok().filter(|&byte| byte <= last).ok_or_else(miscoded)),
            )?,
            Charset::Utf16 | Charset::Utf16Be => arena.collect(units.flat_map(u16::to_be_bytes)),
            Charset::Utf16Le => arena.collect(units.flat_map(u16::to_le_bytes)),
            Charset::Utf32 => arena.collect(text.chars().flat_map(|char| u32::from(char).to_be_bytes())),
        })
    }

    /// The text that bytes spell in a charset.
    #[sql("decode(BINARY, STRING) -> STRING")]
    #[example("decode(x'e9', 'ISO-8859-1')", "é")]
    pub fn decode<'a>(
        bytes: &'a [u8],
        charset: &crate::function::string::encode::Charset,
        arena: &'a Arena,
    ) -> Result<&'a str> {
        let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| match bytes.as_chunks() {
            (pairs, []) => collect_text(char::decode_utf16(pairs.iter().copied().map(unit)).map(Result::ok), arena),
            _ => Err(miscoded()),
        };
        match (*charset, bytes) {
            (Charset::Utf8, _) => try_validate_utf8(bytes).ok_or_else(miscoded),
            (Charset::Narrow(last), _) => {
                collect_text(bytes.iter().map(|&byte| (byte <= last).then_some(byte.into())), arena)
            }
            (Charset::Utf16, [0xff, 0xfe, rest @ ..]) | (Charset::Utf16Le, rest) => utf16(rest, u16::from_le_bytes),
            (Charset::Utf16, [0xfe, 0xff, rest @ ..]) | (Charset::Utf16 | Charset::Utf16Be, rest) => {
                utf16(rest, u16::from_be_bytes)
            }
            (Charset::Utf32, [0, 0, 0xfe, 0xff, rest @ ..] | rest) => collect_text(
                rest.chunks(4).map(|unit| char::from_u32(u32::from_be_bytes(unit.try_into().ok()?))),
                arena,
            ),
        }
    }

    /// The bytes that a text spells in `hex`, `base64` or `utf-8`.
    #[sql("to_binary(STRING, CONST STRING = 'hex') -> BINARY")]
    #[example("string(to_binary('aGk=', 'base64'))", "hi")]
    pub fn to_binary<'a>(
        text: &'a str,
        spelling: &crate::function::string::encode::Spelling,
        arena: &'a Arena,
    ) -> Result<&'a [u8]> {
        match spelling {
            Spelling::Hex => unhex(text, arena).ok_or_else(|| malformed(text, "hexadecimal")),
            Spelling::Base64 => {
                decode_base64(arena.collect(text.bytes().filter(|byte| !byte.is_ascii_whitespace())), arena)
                    .ok_or_else(|| malformed(text, "Base64"))
            }
            Spelling::Utf8 => Ok(text.as_bytes()),
        }
    }

    /// As `to_binary`, but null if the text is not valid.
    #[sql("try_to_binary(STRING, CONST STRING = 'hex') -> BINARY")]
    #[example("try_to_binary('xyz')", "NULL")]
    pub fn try_to_binary<'a>(text: &'a str, spelling: &str, arena: &'a Arena) -> Option<&'a [u8]> {
        to_binary(text, &*crate::function::prepare(spelling).ok()?, arena).ok()
    }

    /// Bytes, spelled in `hex`, `base64` or `utf-8`.
    #[sql("to_char(STRICT BINARY, CONST STRING) -> STRING")]
    #[sql("to_varchar(STRICT BINARY, CONST STRING) -> STRING")]
    #[example("to_char(x'6869', 'base64')", "aGk=")]
    pub fn spell<'a>(
        bytes: &'a [u8],
        spelling: &crate::function::string::encode::Spelling,
        arena: &'a Arena,
    ) -> Result<&'a str> {
        match spelling {
            Spelling::Hex => Ok(hex(bytes, arena)),
            Spelling::Base64 => Ok(base64(bytes, arena)),
            Spelling::Utf8 => decode(bytes, &Charset::Utf8, arena),
        }
    }

    /// Whether bytes are valid UTF-8.
    #[sql("is_valid_utf8(BINARY) -> BOOLEAN")]
    #[example("is_valid_utf8(x'ff')", "false")]
    pub fn is_valid_utf8(bytes: &[u8]) -> bool {
        try_validate_utf8(bytes).is_some()
    }

    /// The text that bytes spell, with U+FFFD for what is not valid UTF-8.
    #[sql("make_valid_utf8(BINARY) -> STRING")]
    #[example("make_valid_utf8(x'61ff')", "a\u{fffd}")]
    pub fn make_valid_utf8<'a>(bytes: &'a [u8], arena: &'a Arena) -> &'a str {
        try_validate_utf8(bytes).unwrap_or_else(|| arena.str(&String::from_utf8_lossy(bytes)))
    }

    /// The text that bytes spell. It is an error if they are not valid UTF-8.
    #[sql("validate_utf8(BINARY) -> STRING")]
    #[example("validate_utf8(x'6869')", "hi")]
    pub fn validate_utf8(bytes: &[u8]) -> Result<&str> {
        try_validate_utf8(bytes).ok_or_else(|| Error::new("INVALID_UTF8_STRING", "the bytes are not valid UTF-8"))
    }

    /// The text that bytes spell, or null if they are not valid UTF-8.
    #[sql("try_validate_utf8(BINARY) -> STRING")]
    #[example("try_validate_utf8(x'ff')", "NULL")]
    pub fn try_validate_utf8(bytes: &[u8]) -> Option<&str> {
        str::from_utf8(bytes).ok()
    }
);
