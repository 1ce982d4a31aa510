//! SQL values.
//!
//! Generated code holds each value in the plain Rust type that [`Type`] names, in an `Option` if it can be null.
//! [`Value`] holds any of them, for what is nested and for code that is compiled once for all types. Every value is
//! `Copy`, and borrows from the input or from an [`Arena`](crate::Arena).

use std::{
    cmp::Ordering,
    hash::{Hash, Hasher},
};

use crate::{Type, Variant};

/// The elements of an array, or the fields of a struct.
pub type List<'a> = &'a [Value<'a>];

/// The entries of a map, in the order they were given. No key is null or repeated.
pub type Map<'a> = &'a [(Value<'a>, Value<'a>)];

/// Any SQL value, by the way it is held. Only its [`Type`] tells a date from an integer, or an array from a struct.
///
/// Values of one type compare as in `ORDER BY` and `GROUP BY`: null is least and equals itself, NaN is greatest and
/// equals itself, and the two zeros are equal.
#[derive(Clone, Copy, Debug, Default)]
pub enum Value<'a> {
    #[default]
    Null,
    Bool(bool),
    I8(i8),
    I16(i16),
    I32(i32),
    I64(i64),
    I128(i128),
    F32(f32),
    F64(f64),
    Str(&'a str),
    Bytes(&'a [u8]),
    Interval(Interval),
    Variant(Variant<'a>),
    List(List<'a>),
    Map(Map<'a>),
}

/// A value with its type, for functions that must show it or take it apart.
#[derive(Clone, Copy, Debug)]
pub struct Typed<'a> {
    pub value: Value<'a>,
    pub ty: Type,
}

/// Spark's calendar interval.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Interval {
    pub months: i32,
    pub days: i32,
    pub micros: i64,
}

/// A Rust type that holds SQL values.
pub trait Native<'a>: Copy {
    fn into_value(self) -> Value<'a>;

    /// `None` for null.
    fn from_value(value: Value<'a>) -> Option<Self>;
}

macro_rules! natives {
    ($($variant:ident($ty:ty)),*) => {$(
        impl<'a> Native<'a> for $ty {
            #[inline]
            fn into_value(self) -> Value<'a> {
                Value::$variant(self)
            }

            #[inline]
            fn from_value(value: Value<'a>) -> Option<Self> {
                debug_assert!(matches!(value, Value::$variant(_) | Value::Null), "{value:?} is no {}", stringify!($ty));
                if let Value::$variant(held) = value { Some(held) } else { None }
            }
        }
    )*};
}

natives! {
    Bool(bool), I8(i8), I16(i16), I32(i32), I64(i64), I128(i128), F32(f32), F64(f64), Str(&'a str), Bytes(&'a [u8]),
    Interval(Interval), Variant(Variant<'a>), List(List<'a>), Map(Map<'a>)
}

impl<'a> Native<'a> for () {
    fn into_value(self) -> Value<'a> {
        Value::Null
    }

    fn from_value(_: Value<'a>) -> Option<()> {
        None
    }
}

impl<'a> Native<'a> for Value<'a> {
    #[inline]
    fn into_value(self) -> Value<'a> {
        self
    }

    #[inline]
    fn from_value(value: Value<'a>) -> Option<Self> {
        (!value.is_null()).then_some(value)
    }
}

impl<'a> Value<'a> {
    #[inline]
    pub fn of(value: impl Native<'a>) -> Self {
        value.into_value()
    }

    #[inline]
    pub fn or_null(value: Option<impl Native<'a>>) -> Self {
        value.map_or(Value::Null, Native::into_value)
    }

    /// The value as the Rust type that its SQL type names, or `None` for null.
    #[inline]
    pub fn get<T: Native<'a>>(self) -> Option<T> {
        T::from_value(self)
    }

    /// The value of any integer type, widened.
    #[inline]
    pub fn integer(self) -> Option<i64> {
        match self {
            Value::I8(value) => Some(value.into()),
            Value::I16(value) => Some(value.into()),
            Value::I32(value) => Some(value.into()),
            Value::I64(value) => Some(value),
            _ => None,
        }
    }

    /// `value` as `ty` holds it, if it fits. `ty` is any type that an integer of up to 64 bits holds.
    #[inline]
    pub fn from_integer(value: i64, ty: Type) -> Option<Self> {
        match ty {
            Type::TinyInt => value.try_into().ok().map(Value::I8),
            Type::SmallInt => value.try_into().ok().map(Value::I16),
            Type::Int | Type::Date | Type::YearMonth(..) => value.try_into().ok().map(Value::I32),
            _ => Some(Value::I64(value)),
        }
    }

    #[inline]
    pub fn is_null(&self) -> bool {
        matches!(self, Value::Null)
    }
}

/// Spark's order of doubles: NaN is greatest and equals itself, and the two zeros are equal.
#[inline]
pub fn compare_doubles(left: f64, right: f64) -> Ordering {
    left.partial_cmp(&right).unwrap_or_else(|| left.is_nan().cmp(&right.is_nan()))
}

/// One step of `AND` or `OR` over three values: whether `value` settles it. A null is noted in `unknown`.
#[inline]
pub fn decides(value: Option<bool>, decisive: bool, unknown: &mut bool) -> bool {
    *unknown |= value.is_none();
    value == Some(decisive)
}

/// The one double that stands for all that equal `value`.
#[inline]
pub fn canonical_double(value: f64) -> f64 {
    if value.is_nan() { f64::NAN } else { value + 0.0 }
}

impl Ord for Value<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        match (*self, *other) {
            (Value::Bool(left), Value::Bool(right)) => left.cmp(&right),
            (Value::I8(left), Value::I8(right)) => left.cmp(&right),
            (Value::I16(left), Value::I16(right)) => left.cmp(&right),
            (Value::I32(left), Value::I32(right)) => left.cmp(&right),
            (Value::I64(left), Value::I64(right)) => left.cmp(&right),
            (Value::I128(left), Value::I128(right)) => left.cmp(&right),
            (Value::F32(left), Value::F32(right)) => compare_doubles(left.into(), right.into()),
            (Value::F64(left), Value::F64(right)) => compare_doubles(left, right),
            (Value::Str(left), Value::Str(right)) => left.cmp(right),
            (Value::Bytes(left), Value::Bytes(right)) => left.cmp(right),
            (Value::Interval(left), Value::Interval(right)) => left.cmp(&right),
            (Value::List(left), Value::List(right)) => left.cmp(right),
            (Value::Map(left), Value::Map(right)) => by_key(left).cmp(&by_key(right)),
            // The compiler refuses to compare variants, so this is null against something.
            _ => other.is_null().cmp(&self.is_null()),
        }
    }
}

/// Two maps with the same entries are equal, whatever their order.
pub fn by_key<'a>(map: Map<'a>) -> Vec<(Value<'a>, Value<'a>)> {
    let mut entries = map.to_vec();
    entries.sort_unstable();
    entries
}

impl PartialOrd for Value<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Value<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Value<'_> {}

impl Hash for Value<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match *self {
            Value::Null | Value::Variant(_) => state.write_u8(0),
            Value::Bool(value) => value.hash(state),
            Value::I8(value) => value.hash(state),
            Value::I16(value) => value.hash(state),
            Value::I32(value) => value.hash(state),
            Value::I64(value) => value.hash(state),
            Value::I128(value) => value.hash(state),
            Value::F32(value) => canonical_double(value.into()).to_bits().hash(state),
            Value::F64(value) => canonical_double(value).to_bits().hash(state),
            Value::Str(value) => value.hash(state),
            Value::Bytes(value) => value.hash(state),
            Value::Interval(value) => value.hash(state),
            Value::List(value) => value.hash(state),
            Value::Map(value) => by_key(value).hash(state),
        }
    }
}
