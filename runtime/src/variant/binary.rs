//! Reads Spark's binary encoding, which is also Parquet's.
//!
//! The metadata lists the keys. A value opens with a byte whose low two bits tell how to read the other six.

use super::{View, key_order};
use crate::{Arena, Decimal, Error, Result, Type, Value, decimal, json::MAX_DEPTH};

pub(super) const VERSION: u8 = 1;

pub(super) const PRIMITIVE: u8 = 0;
pub(super) const SHORT_STRING: u8 = 1;
pub(super) const OBJECT: u8 = 2;
pub(super) const ARRAY: u8 = 3;

/// The kinds of primitive.
pub(super) mod id {
    pub const NULL: u8 = 0;
    pub const TRUE: u8 = 1;
    pub const FALSE: u8 = 2;
    pub const INT8: u8 = 3;
    pub const INT16: u8 = 4;
    pub const INT32: u8 = 5;
    pub const INT64: u8 = 6;
    pub const DOUBLE: u8 = 7;
    pub const DECIMAL4: u8 = 8;
    pub const DECIMAL8: u8 = 9;
    pub const DECIMAL16: u8 = 10;
    pub const DATE: u8 = 11;
    pub const TIMESTAMP: u8 = 12;
    pub const TIMESTAMP_NTZ: u8 = 13;
    pub const FLOAT: u8 = 14;
    pub const BINARY: u8 = 15;
    pub const STRING: u8 = 16;
    pub const UUID: u8 = 20;
}

/// A value within `bytes`, which are the metadata and then the outermost value.
#[derive(Clone, Copy, Debug)]
pub(super) struct Encoded<'a> {
    bytes: &'a [u8],
    at: u32,
}

/// The little-endian number of `width` bytes at `at`.
fn unsigned(bytes: &[u8], at: usize, width: usize) -> Option<usize> {
    Some(bytes.get(at..at + width)?.iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte)))
}

fn text(bytes: &[u8]) -> Option<&str> {
    simdutf8::basic::from_utf8(bytes).ok()
}

#[derive(Clone, Copy)]
struct Metadata<'a> {
    bytes: &'a [u8],
    width: usize,
    count: usize,
}

impl<'a> Metadata<'a> {
    fn read(bytes: &'a [u8]) -> Option<Metadata<'a>> {
        let header = bytes.first().filter(|&&header| header & 15 == VERSION)?;
        let width = usize::from(header >> 6) + 1;
        Some(Metadata { bytes, width, count: unsigned(bytes, 1, width)? })
    }

    /// Where a key starts. The one after the last starts where the metadata ends.
    fn start(self, key: usize) -> Option<usize> {
        Some(1 + (self.count + 2) * self.width + unsigned(self.bytes, 1 + (key + 1) * self.width, self.width)?)
    }

    fn length(self) -> Option<usize> {
        self.start(self.count)
    }

    fn key(self, key: usize) -> Option<&'a str> {
        text(self.bytes.get(self.start(key)?..self.start(key + 1)?).filter(|_| key < self.count)?)
    }
}

impl<'a> Encoded<'a> {
    pub const NULL: Encoded<'static> = Encoded { bytes: &[VERSION, 0, 0, id::NULL], at: 3 };

    pub fn root(bytes: &'a [u8]) -> Option<Encoded<'a>> {
        Some(Encoded { bytes, at: Metadata::read(bytes)?.length()?.try_into().ok()? })
    }

    /// The metadata and the value, if this is the outermost value.
    pub fn parts(self) -> Option<(&'a [u8], &'a [u8])> {
        (Encoded::root(self.bytes)?.at == self.at).then(|| self.bytes.split_at(self.at as usize))
    }

    pub fn is_null(self) -> bool {
        self.bytes.get(self.at as usize) == Some(&id::NULL)
    }

    /// `None` if the encoding is broken.
    pub fn view(self) -> Option<View<'a>> {
        let (header, body) = self.bytes.get(self.at as usize..)?.split_first()?;
        match header & 3 {
            PRIMITIVE => primitive(header >> 2, body),
            SHORT_STRING => Some(View::scalar(Value::Str(text(body.get(..usize::from(header >> 2))?)?), Type::String)),
            OBJECT => Some(View::Object),
            _ => Some(View::Array),
        }
    }

    pub fn array(self) -> Option<Container<'a>> {
        self.container(ARRAY)
    }

    pub fn members(self) -> impl Iterator<Item = (&'a str, Encoded<'a>)> {
        let object = self.container(OBJECT);
        (0..).map_while(move |position| object?.key(position).zip(object?.value(position)))
    }

    pub fn field(self, name: &str) -> Option<Encoded<'a>> {
        let object = self.container(OBJECT)?;
        let (mut low, mut high) = (0, object.count);
        while low < high {
            let middle = low.midpoint(high);
            match key_order(object.key(middle)?, name) {
                std::cmp::Ordering::Less => low = middle + 1,
                std::cmp::Ordering::Greater => high = middle,
                std::cmp::Ordering::Equal => return object.value(middle),
            }
        }
        None
    }

    fn container(self, kind: u8) -> Option<Container<'a>> {
        let at = self.at as usize;
        let flags = self.bytes.get(at).filter(|&&header| header & 3 == kind)? >> 2;
        let (is_large, key_width) = if kind == OBJECT { (flags & 16, (flags >> 2 & 3) + 1) } else { (flags & 4, 0) };
        let count_width = if is_large == 0 { 1 } else { 4 };
        let count = unsigned(self.bytes, at + 1, count_width)?;
        Some(Container {
            bytes: self.bytes,
            count,
            keys: at + 1 + count_width,
            key_width,
            offset_width: (flags & 3) + 1,
        })
    }

    /// Copies and checks foreign bytes. Also tells whether the keys of each object are in our order.
    pub fn checked(metadata: &[u8], value: &[u8], arena: &'a Arena) -> Result<(Encoded<'a>, bool)> {
        let metadata =
            Metadata::read(metadata).and_then(|read| metadata.get(..read.length()?)).ok_or_else(malformed)?;
        let bytes = arena.bytes(|bytes| [metadata, value].into_iter().for_each(|part| bytes.extend_from_slice(part)));
        let root = Encoded::root(bytes).ok_or_else(malformed)?;
        let mut check = Check { bytes_left: value.len(), is_in_order: true };
        check.value(root, 0)?;
        Ok((root, check.is_in_order))
    }
}

fn primitive(kind: u8, body: &[u8]) -> Option<View<'_>> {
    let integer = |value: i64| View::scalar(Value::I64(value), Type::BigInt);
    let sized = || body.get(4..4 + unsigned(body, 0, 4)?);
    Some(match kind {
        id::NULL => View::Null,
        id::TRUE | id::FALSE => View::scalar(Value::Bool(kind == id::TRUE), Type::Boolean),
        id::INT8 => integer(i8::from_le_bytes(*body.first_chunk()?).into()),
        id::INT16 => integer(i16::from_le_bytes(*body.first_chunk()?).into()),
        id::INT32 => integer(i32::from_le_bytes(*body.first_chunk()?).into()),
        id::INT64 => integer(i64::from_le_bytes(*body.first_chunk()?)),
        id::DOUBLE => View::scalar(Value::F64(f64::from_le_bytes(*body.first_chunk()?)), Type::Double),
        id::FLOAT => View::scalar(Value::F32(f32::from_le_bytes(*body.first_chunk()?)), Type::Float),
        id::DECIMAL4 | id::DECIMAL8 | id::DECIMAL16 => {
            let (&scale, body) = body.split_first().filter(|&(&scale, _)| scale <= decimal::MAX_PRECISION)?;
            let digits = match kind {
                id::DECIMAL4 => i32::from_le_bytes(*body.first_chunk()?).into(),
                id::DECIMAL8 => i64::from_le_bytes(*body.first_chunk()?).into(),
                _ => decimal::fit(i128::from_le_bytes(*body.first_chunk()?), decimal::MAX_PRECISION)?,
            };
            View::decimal(Decimal::narrowest(digits, scale))
        }
        id::DATE => View::scalar(Value::I32(i32::from_le_bytes(*body.first_chunk()?)), Type::Date),
        id::TIMESTAMP => View::scalar(Value::I64(i64::from_le_bytes(*body.first_chunk()?)), Type::Timestamp),
        id::TIMESTAMP_NTZ => View::scalar(Value::I64(i64::from_le_bytes(*body.first_chunk()?)), Type::TimestampNtz),
        id::BINARY => View::scalar(Value::Bytes(sized()?), Type::Binary),
        id::STRING => View::scalar(Value::Str(text(sized()?)?), Type::String),
        id::UUID => View::Uuid(u128::from_be_bytes(*body.first_chunk()?)),
        _ => return None,
    })
}

/// An object or an array: a count, an object's key numbers, one more offset than values, and the values.
#[derive(Clone, Copy)]
pub(super) struct Container<'a> {
    bytes: &'a [u8],
    count: usize,
    keys: usize,
    key_width: u8,
    offset_width: u8,
}

impl<'a> Container<'a> {
    fn key(&self, position: usize) -> Option<&'a str> {
        let width = usize::from(self.key_width);
        Metadata::read(self.bytes)?.key(unsigned(self.bytes, self.keys + position * width, width)?)
    }

    pub fn value(&self, position: usize) -> Option<Encoded<'a>> {
        if position >= self.count {
            return None;
        }
        let (offsets, width) = (self.keys + self.count * usize::from(self.key_width), usize::from(self.offset_width));
        let at = offsets + (self.count + 1) * width + unsigned(self.bytes, offsets + position * width, width)?;
        Some(Encoded { bytes: self.bytes, at: at.try_into().ok()? })
    }
}

struct Check {
    /// Offsets could lead to one value many times over, and make a few bytes stand for a vast tree.
    bytes_left: usize,
    is_in_order: bool,
}

impl Check {
    fn value(&mut self, value: Encoded, depth: usize) -> Result<()> {
        let (size, kind) = match value.view().ok_or_else(|| unreadable(value))? {
            View::Object => (1, Some(OBJECT)),
            View::Array => (1, Some(ARRAY)),
            View::Scalar(scalar) => match scalar.value {
                Value::Str(text) => (1 + text.len(), None),
                Value::Bytes(bytes) => (1 + bytes.len(), None),
                _ => (1, None),
            },
            View::Null | View::Uuid(_) => (1, None),
        };
        self.bytes_left = self.bytes_left.checked_sub(size).ok_or_else(malformed)?;
        let Some(kind) = kind else { return Ok(()) };
        if depth == MAX_DEPTH {
            return Err(too_deep());
        }
        let container = value.container(kind).ok_or_else(malformed)?;
        let mut previous = None;
        for position in 0..container.count {
            if kind == OBJECT {
                let key = container.key(position).ok_or_else(malformed)?;
                self.is_in_order &= previous.replace(key).is_none_or(|previous| key_order(previous, key).is_lt());
            }
            self.value(container.value(position).ok_or_else(malformed)?, depth + 1)?;
        }
        Ok(())
    }
}

fn unreadable(value: Encoded) -> Error {
    match value.bytes.get(value.at as usize).map(|header| (header & 3, header >> 2)) {
        Some((PRIMITIVE, kind)) if kind > id::STRING && kind != id::UUID => Error::new(
            "UNKNOWN_PRIMITIVE_TYPE_IN_VARIANT",
            format!("a variant holds a value of the kind {kind}, which has no SQL type"),
        ),
        _ => malformed(),
    }
}

fn malformed() -> Error {
    Error::new("MALFORMED_VARIANT", "the bytes of a variant are not in its binary encoding")
}

pub(super) fn too_deep() -> Error {
    Error::new("VARIANT_SIZE_LIMIT", format!("a variant is nested deeper than the limit of {MAX_DEPTH}"))
}
