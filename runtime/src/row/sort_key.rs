//! Keys for sorting: the bytes compare as the values do, and no key is the start of another.

use crate::{
    Arena, Interval, List, Map, Value,
    value::{by_key, canonical_double},
};

/// How one value of a key is ordered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Order {
    pub descending: bool,
    pub nulls_first: bool,
}

impl Order {
    pub const ASCENDING: Order = Order { descending: false, nulls_first: true };
    pub const DESCENDING: Order = Order { descending: true, nulls_first: false };
}

/// A sort key under construction.
#[derive(Clone, Default)]
pub struct SortKey {
    pub(crate) bytes: Vec<u8>,
}

/// A Rust type that holds SQL values which have an order.
pub trait SortPart: Copy {
    /// Appends the bytes for ascending order, each combined with `flip` by exclusive or.
    fn write(self, flip: u8, out: &mut Vec<u8>);
}

impl SortKey {
    /// The bytes of the key that `fill` makes.
    #[inline]
    pub fn in_arena(arena: &Arena, fill: impl FnOnce(&mut SortKey)) -> &[u8] {
        arena.bytes(|bytes| {
            let mut key = SortKey { bytes: std::mem::take(bytes) };
            fill(&mut key);
            *bytes = key.bytes;
        })
    }

    #[inline]
    pub fn clear(&mut self) {
        self.bytes.clear();
    }

    /// Adds a value that is never null.
    #[inline]
    pub fn put(&mut self, value: impl SortPart, order: Order) {
        value.write(if order.descending { !0 } else { 0 }, &mut self.bytes);
    }

    #[inline]
    pub fn put_nullable(&mut self, value: Option<impl SortPart>, order: Order) {
        self.bytes.push((value.is_some() == order.nulls_first).into());
        if let Some(value) = value {
            self.put(value, order);
        }
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}

macro_rules! integers {
    ($($ty:ty),*) => {$(
        impl SortPart for $ty {
            #[inline]
            fn write(self, flip: u8, out: &mut Vec<u8>) {
                out.extend_from_slice(&(self ^ <$ty>::MIN ^ flip as i8 as $ty).to_be_bytes());
            }
        }
    )*};
}

integers!(i8, i16, i32, i64, i128, u64);

impl SortPart for () {
    fn write(self, _: u8, _: &mut Vec<u8>) {}
}

impl SortPart for bool {
    #[inline]
    fn write(self, flip: u8, out: &mut Vec<u8>) {
        out.push(u8::from(self) ^ flip);
    }
}

impl SortPart for f64 {
    #[inline]
    fn write(self, flip: u8, out: &mut Vec<u8>) {
        ordered_bits(self).write(flip, out);
    }
}

/// Integers that are in the order of the doubles, with NaN last.
#[inline]
pub(crate) fn ordered_bits(value: f64) -> i64 {
    let bits = canonical_double(value).to_bits() as i64;
    bits ^ (bits >> 63 & i64::MAX)
}

impl SortPart for f32 {
    #[inline]
    fn write(self, flip: u8, out: &mut Vec<u8>) {
        f64::from(self).write(flip, out);
    }
}

impl SortPart for &str {
    /// UTF-8 has no byte 255, so each can move up by one and leave 0 to mark the end.
    #[inline]
    fn write(self, flip: u8, out: &mut Vec<u8>) {
        out.extend(self.as_bytes().iter().map(|byte| byte.wrapping_add(1) ^ flip));
        out.push(flip);
    }
}

impl SortPart for &[u8] {
    fn write(self, flip: u8, out: &mut Vec<u8>) {
        for &byte in self {
            match byte {
                0 | 1 => out.extend([1 ^ flip, byte ^ flip]),
                _ => out.push(byte ^ flip),
            }
        }
        out.push(flip);
    }
}

impl SortPart for Interval {
    fn write(self, flip: u8, out: &mut Vec<u8>) {
        self.months.write(flip, out);
        self.days.write(flip, out);
        self.micros.write(flip, out);
    }
}

impl SortPart for List<'_> {
    fn write(self, flip: u8, out: &mut Vec<u8>) {
        self.iter().for_each(|value| value.write(flip, out));
        out.push(flip);
    }
}

impl SortPart for Map<'_> {
    fn write(self, flip: u8, out: &mut Vec<u8>) {
        by_key(self).into_iter().flat_map(<[Value; 2]>::from).for_each(|value| value.write(flip, out));
        out.push(flip);
    }
}

impl SortPart for Value<'_> {
    /// The first byte is never 0, which ends a list.
    fn write(self, flip: u8, out: &mut Vec<u8>) {
        out.push(if self.is_null() { 1 } else { 2 } ^ flip);
        match self {
            Value::Null | Value::Variant(_) => {}
            Value::Bool(value) => value.write(flip, out),
            Value::I8(value) => value.write(flip, out),
            Value::I16(value) => value.write(flip, out),
            Value::I32(value) => value.write(flip, out),
            Value::I64(value) => value.write(flip, out),
            Value::I128(value) => value.write(flip, out),
            Value::F32(value) => value.write(flip, out),
            Value::F64(value) => value.write(flip, out),
            Value::Str(value) => value.write(flip, out),
            Value::Bytes(value) => value.write(flip, out),
            Value::Interval(value) => value.write(flip, out),
            Value::List(value) => value.write(flip, out),
            Value::Map(value) => value.write(flip, out),
        }
    }
}
