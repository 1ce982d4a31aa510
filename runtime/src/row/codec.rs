//! Values that are only carried: written as they are, and read back borrowed.

#![allow(unsafe_code)]

use crate::{Arena, Interval, List, Map, Value, Variant, value};

/// Bytes that values are appended to.
#[derive(Clone, Default)]
pub struct Writer {
    pub(crate) bytes: Vec<u8>,
}

/// Reads what a [`Writer`] wrote, in the same order and as the same types.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    rest: &'a [u8],
}

/// A Rust type that holds SQL values, or an `Option` of one.
pub trait Codec<'a>: Copy {
    fn write(self, out: &mut Writer);

    fn read(input: &mut Reader<'a>, arena: &'a Arena) -> Self;
}

impl Writer {
    #[inline]
    pub fn put<'a, T: Codec<'a>>(&mut self, value: T) {
        value.write(self);
    }

    /// Writes the one spelling that `value` shares with all that equal it.
    pub(crate) fn put_canonical(&mut self, value: Value) {
        self.put_value(&value, true);
    }

    /// Seven bits a byte, lowest first.
    #[inline]
    pub(crate) fn put_length(&mut self, mut length: usize) {
        while length >= 0x80 {
            self.bytes.push(length as u8 | 0x80);
            length >>= 7;
        }
        self.bytes.push(length as u8);
    }

    #[inline]
    fn put_tagged<'a>(&mut self, tag: u8, value: impl Codec<'a>) {
        self.bytes.push(tag);
        self.put(value);
    }

    /// The loop takes each value in place. A copy would wait for the narrow stores that have just made it.
    fn put_values(&mut self, values: &[Value], canonical: bool) {
        self.put_length(values.len());
        values.iter().for_each(|value| self.put_value(value, canonical));
    }

    fn put_entries(&mut self, entries: Map, canonical: bool) {
        self.put_length(entries.len());
        for (key, value) in canonical.then(|| value::by_key(entries)).as_deref().unwrap_or(entries) {
            [key, value].into_iter().for_each(|part| self.put_value(part, canonical));
        }
    }

    #[inline(always)]
    fn put_value(&mut self, value: &Value, canonical: bool) {
        match *value {
            Value::Null => self.bytes.push(NULL),
            Value::Bool(value) => self.put_tagged(BOOL, value),
            Value::I8(value) => self.put_tagged(I8, value),
            Value::I16(value) => self.put_tagged(I16, value),
            Value::I32(value) => self.put_tagged(I32, value),
            Value::I64(value) => self.put_tagged(I64, value),
            Value::I128(value) => self.put_tagged(I128, value),
            Value::F32(value) if canonical => self.put_tagged(F32, value::canonical_double(value.into()) as f32),
            Value::F64(value) if canonical => self.put_tagged(F64, value::canonical_double(value)),
            Value::F32(value) => self.put_tagged(F32, value),
            Value::F64(value) => self.put_tagged(F64, value),
            Value::Str(value) => self.put_tagged(STR, value),
            Value::Bytes(value) => self.put_tagged(BYTES, value),
            Value::Interval(value) => self.put_tagged(INTERVAL, value),
            Value::Variant(value) => self.put_tagged(VARIANT, value),
            Value::List(values) => {
                self.bytes.push(LIST);
                self.put_values(values, canonical);
            }
            Value::Map(entries) => {
                self.bytes.push(MAP);
                self.put_entries(entries, canonical);
            }
        }
    }
}

impl<'a> Reader<'a> {
    /// `bytes` come from a [`Writer`] of this program.
    #[inline]
    pub(crate) fn new(bytes: &'a [u8]) -> Reader<'a> {
        Reader { rest: bytes }
    }

    /// The next value. Strings borrow from the bytes, and what is nested is put in `arena`.
    #[inline]
    pub fn get<T: Codec<'a>>(&mut self, arena: &'a Arena) -> T {
        T::read(self, arena)
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    #[inline]
    pub(crate) fn rest(&self) -> &'a [u8] {
        self.rest
    }

    #[inline]
    pub(crate) fn take(&mut self, length: usize) -> &'a [u8] {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    #[inline]
    pub(crate) fn array<const N: usize>(&mut self) -> [u8; N] {
        let (taken, rest) = self.rest.split_first_chunk().expect("a row is read as it was written");
        self.rest = rest;
        *taken
    }

    #[inline]
    pub(crate) fn length(&mut self) -> usize {
        let (mut length, mut shift) = (0, 0);
        loop {
            let [byte] = self.array();
            length |= usize::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return length;
            }
            shift += 7;
        }
    }

    /// Leaves `place` as it is for a null.
    #[inline(always)]
    fn read_value(&mut self, place: &mut Value<'a>, arena: &'a Arena) {
        match self.array() {
            [BOOL] => *place = Value::Bool(self.get(arena)),
            [I8] => *place = Value::I8(self.get(arena)),
            [I16] => *place = Value::I16(self.get(arena)),
            [I32] => *place = Value::I32(self.get(arena)),
            [I64] => *place = Value::I64(self.get(arena)),
            [I128] => *place = Value::I128(self.get(arena)),
            [F32] => *place = Value::F32(self.get(arena)),
            [F64] => *place = Value::F64(self.get(arena)),
            [STR] => *place = Value::Str(self.get(arena)),
            [BYTES] => *place = Value::Bytes(self.get(arena)),
            [INTERVAL] => *place = Value::Interval(self.get(arena)),
            [VARIANT] => *place = Value::Variant(self.get(arena)),
            [LIST] => *place = Value::List(self.get(arena)),
            [MAP] => *place = Value::Map(self.get(arena)),
            _ => {}
        }
    }

    /// What was written as a `&[u8]`.
    #[inline]
    pub(crate) fn bytes(&mut self) -> &'a [u8] {
        let length = self.length();
        self.take(length)
    }

    /// What was written as a `&str`.
    #[inline]
    pub(crate) fn text(&mut self) -> &'a str {
        written_text(self.bytes())
    }
}

/// The string that was written as `bytes`.
#[inline]
pub(super) fn written_text(bytes: &[u8]) -> &str {
    debug_assert!(str::from_utf8(bytes).is_ok());
    // SAFETY: rows are read as the types that were written, so these bytes were copied whole from a `str`. They have
    // been only in this program's memory, in a file that has no name, or in a cluster's cell whose checksum held.
    unsafe { str::from_utf8_unchecked(bytes) }
}

macro_rules! numbers {
    ($($ty:ty),*) => {$(
        impl<'a> Codec<'a> for $ty {
            #[inline]
            fn write(self, out: &mut Writer) {
                out.bytes.extend_from_slice(&self.to_le_bytes());
            }

            #[inline]
            fn read(input: &mut Reader<'a>, _: &'a Arena) -> Self {
                Self::from_le_bytes(input.array())
            }
        }
    )*};
}

numbers!(i8, i16, i32, i64, i128, u64, f32, f64);

impl<'a> Codec<'a> for () {
    #[inline]
    fn write(self, _: &mut Writer) {}

    #[inline]
    fn read(_: &mut Reader<'a>, _: &'a Arena) {}
}

impl<'a> Codec<'a> for bool {
    #[inline]
    fn write(self, out: &mut Writer) {
        out.bytes.push(self.into());
    }

    #[inline]
    fn read(input: &mut Reader<'a>, _: &'a Arena) -> Self {
        input.array() != [0]
    }
}

impl<'a> Codec<'a> for &'a [u8] {
    #[inline]
    fn write(self, out: &mut Writer) {
        out.put_length(self.len());
        out.bytes.extend_from_slice(self);
    }

    #[inline]
    fn read(input: &mut Reader<'a>, _: &'a Arena) -> Self {
        input.bytes()
    }
}

impl<'a> Codec<'a> for &'a str {
    #[inline]
    fn write(self, out: &mut Writer) {
        out.put(self.as_bytes());
    }

    #[inline]
    fn read(input: &mut Reader<'a>, _: &'a Arena) -> Self {
        input.text()
    }
}

impl<'a> Codec<'a> for Interval {
    fn write(self, out: &mut Writer) {
        out.put(self.months);
        out.put(self.days);
        out.put(self.micros);
    }

    fn read(input: &mut Reader<'a>, arena: &'a Arena) -> Self {
        Interval { months: input.get(arena), days: input.get(arena), micros: input.get(arena) }
    }
}

impl<'a> Codec<'a> for Variant<'a> {
    fn write(self, out: &mut Writer) {
        self.with_parts(|metadata, value| {
            out.put_length(metadata.len() + value.len());
            out.bytes.extend_from_slice(metadata);
            out.bytes.extend_from_slice(value);
        });
    }

    fn read(input: &mut Reader<'a>, _: &'a Arena) -> Self {
        Variant::decode(input.bytes())
    }
}

impl<'a> Codec<'a> for List<'a> {
    fn write(self, out: &mut Writer) {
        out.put_values(self, false);
    }

    fn read(input: &mut Reader<'a>, arena: &'a Arena) -> Self {
        let (values, mut rest) = (arena.filled(input.length(), Value::Null), *input);
        values.iter_mut().for_each(|place| rest.read_value(place, arena));
        *input = rest;
        values
    }
}

impl<'a> Codec<'a> for Map<'a> {
    fn write(self, out: &mut Writer) {
        out.put_entries(self, false);
    }

    fn read(input: &mut Reader<'a>, arena: &'a Arena) -> Self {
        arena.collect((0..input.length()).map(|_| (input.get(arena), input.get(arena))))
    }
}

impl<'a, T: Codec<'a>> Codec<'a> for Option<T> {
    #[inline]
    fn write(self, out: &mut Writer) {
        out.put(self.is_some());
        if let Some(value) = self {
            out.put(value);
        }
    }

    #[inline]
    fn read(input: &mut Reader<'a>, arena: &'a Arena) -> Self {
        if input.get(arena) { Some(input.get(arena)) } else { None }
    }
}

const NULL: u8 = 0;
const BOOL: u8 = 1;
const I8: u8 = 2;
const I16: u8 = 3;
const I32: u8 = 4;
const I64: u8 = 5;
const I128: u8 = 6;
const F32: u8 = 7;
const F64: u8 = 8;
const STR: u8 = 9;
const BYTES: u8 = 10;
const INTERVAL: u8 = 11;
const VARIANT: u8 = 12;
const LIST: u8 = 13;
const MAP: u8 = 14;

impl<'a> Codec<'a> for Value<'a> {
    fn write(self, out: &mut Writer) {
        out.put_value(&self, false);
    }

    fn read(input: &mut Reader<'a>, arena: &'a Arena) -> Self {
        let mut value = Value::Null;
        input.read_value(&mut value, arena);
        value
    }
}
