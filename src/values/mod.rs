//! The Rust types in rows, and how each is made from the runtime's values.

mod decimal;
mod variant;

use std::collections::BTreeMap;

pub use decimal::Decimal;
use jiff::{SignedDuration, Timestamp, civil};
use sparkql_runtime::{
    self as rt, Error, Field, Result, Type, Value, cast,
    datetime::{Clock, Date, days_of},
};
pub use variant::Variant;

pub(crate) const EPOCH_DAY: civil::Date = civil::date(1970, 1, 1);
pub(crate) const EPOCH: civil::DateTime = EPOCH_DAY.at(0, 0, 0, 0);

/// A calendar interval, or one of years and months.
///
/// ```
/// let rows = sparkql::sparkql!("SELECT INTERVAL '1-2' YEAR TO MONTH AS age").collect()?;
/// assert_eq!(rows[0].age, sparkql::Interval { months: 14, days: 0, micros: 0 });
/// # Ok::<(), sparkql::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Interval {
    /// Whole months.
    pub months: i32,
    /// Calendar days, which are not always 24 hours.
    pub days: i32,
    /// Microseconds.
    pub micros: i64,
}

/// As `[months, days, micros]`.
#[cfg(feature = "serde")]
impl serde_core::Serialize for Interval {
    fn serialize<S: serde_core::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.months, self.days, self.micros).serialize(serializer)
    }
}

pub trait FromValue: Sized {
    /// What a field holds until it is filled.
    fn blank() -> Self;

    fn from_value(value: Value, ty: Type) -> Result<Self>;
}

/// A generated struct: a row, or one nested in it.
#[diagnostic::on_unimplemented(
    message = "sparkql does not support typed rows from PIVOT ... IN (ANY), since the data decides its columns",
    note = "use `.batches()`, with the feature `arrow`, or list the values after IN"
)]
pub trait Struct: Sized {
    fn blank() -> Self;

    fn fill(&mut self, cells: &mut Cells);
}

/// The values for a struct's fields. It keeps the first error, so that filling has no branches.
pub struct Cells<'a> {
    values: &'a [Value<'a>],
    fields: &'a [Field],
    error: Option<Error>,
}

impl Cells<'_> {
    #[inline]
    pub fn read<T: FromValue>(&mut self, at: usize, field: &mut T) {
        match T::from_value(self.values[at], self.fields[at].ty) {
            Ok(value) => *field = value,
            Err(error) => self.refuse(at, error),
        }
    }

    #[cold]
    fn refuse(&mut self, at: usize, error: Error) {
        self.error.get_or_insert(error.with_note(format!("the value is in the column {}", self.fields[at].name)));
    }
}

#[inline]
pub(crate) fn fill<S: Struct>(values: &[Value], fields: &[Field]) -> Result<S> {
    let (mut made, mut cells) = (S::blank(), Cells { values, fields, error: None });
    made.fill(&mut cells);
    cells.error.map_or(Ok(made), Err)
}

/// The error for a value that its Rust type cannot hold.
#[cold]
fn unfit<T>(value: Value, ty: Type) -> Error {
    let rust = std::any::type_name::<T>();
    match value {
        Value::Null => Error::new("NOT_NULL_ASSERT_VIOLATION", format!("a null does not fit in {rust}")),
        _ => Error::new("CAST_OVERFLOW", format!("{} does not fit in {rust}", cast::shown(value, ty))),
    }
}

/// Each row has a type, its blank, and the value that the runtime's value gives, in an `Option`.
macro_rules! from_values {
    ($ty:ident; $($rust:ty, $blank:expr, { $($held:pat => $made:expr),* };)*) => {$(
        impl FromValue for $rust {
            #[inline]
            fn blank() -> Self {
                $blank
            }

            #[inline]
            fn from_value(value: Value, $ty: Type) -> Result<Self> {
                let made = match value { $($held => $made,)* _ => None };
                made.ok_or_else(|| unfit::<Self>(value, $ty))
            }
        }
    )*};
}

from_values! {
    ty;
    (), (), { Value::Null => Some(()) };
    bool, false, { Value::Bool(held) => Some(held) };
    i8, 0, { Value::I8(held) => Some(held) };
    i16, 0, { Value::I16(held) => Some(held) };
    i32, 0, { Value::I32(held) => Some(held) };
    i64, 0, { Value::I64(held) => Some(held) };
    f32, 0.0, { Value::F32(held) => Some(held) };
    f64, 0.0, { Value::F64(held) => Some(held) };
    String, String::new(), { Value::Str(held) => Some(held.to_owned()) };
    Vec<u8>, Vec::new(), { Value::Bytes(held) => Some(held.to_vec()) };
    Decimal, Decimal::default(), { Value::I128(digits) => Some(Decimal(rt::Decimal::of(digits, ty))) };
    Variant, Variant::default(), { Value::Variant(held) => Some(Variant::copy_of(held)) };
    Timestamp, Timestamp::UNIX_EPOCH, { Value::I64(micros) => Timestamp::from_microsecond(micros).ok() };
    SignedDuration, SignedDuration::ZERO, { Value::I64(micros) => Some(SignedDuration::from_micros(micros)) };
    civil::Date, EPOCH_DAY, { Value::I32(days) => date(days) };
    civil::DateTime, EPOCH, { Value::I64(micros) => date_time(micros) };
    Interval, Interval::default(), {
        Value::I32(months) => Some(Interval { months, days: 0, micros: 0 }),
        Value::Interval(rt::Interval { months, days, micros }) => Some(Interval { months, days, micros })
    };
}

#[inline]
fn date(days: i32) -> Option<civil::Date> {
    let Date { year, month, day } = Date::of(days);
    civil::Date::new(year.try_into().ok()?, month as i8, day as i8).ok()
}

#[inline]
fn date_time(micros: i64) -> Option<civil::DateTime> {
    let Clock { hour, minute, second, micro } = Clock::of(micros);
    let time = civil::Time::new(hour as i8, minute as i8, second as i8, micro as i32 * 1000).ok()?;
    Some(date(days_of(micros))?.to_datetime(time))
}

impl<T: FromValue> FromValue for Option<T> {
    #[inline]
    fn blank() -> Self {
        None
    }

    #[inline]
    fn from_value(value: Value, ty: Type) -> Result<Self> {
        if value.is_null() { Ok(None) } else { T::from_value(value, ty).map(Some) }
    }
}

impl<T: FromValue> FromValue for Vec<Option<T>> {
    fn blank() -> Self {
        Vec::new()
    }

    fn from_value(value: Value, ty: Type) -> Result<Self> {
        let (Value::List(items), Type::Array(element)) = (value, ty) else { return Err(unfit::<Self>(value, ty)) };
        let mut made = Vec::with_capacity(items.len());
        for &item in items {
            made.push(FromValue::from_value(item, *element)?);
        }
        Ok(made)
    }
}

fn entries<K: FromValue, V: FromValue, M: FromIterator<(K, V)>>(value: Value, ty: Type) -> Result<M> {
    let (Value::Map(entries), Type::Map(keys, values)) = (value, ty) else { return Err(unfit::<M>(value, ty)) };
    entries.iter().map(|&(key, value)| Ok((K::from_value(key, *keys)?, V::from_value(value, *values)?))).collect()
}

impl<K: FromValue, V: FromValue> FromValue for Vec<(K, V)> {
    fn blank() -> Self {
        Vec::new()
    }

    fn from_value(value: Value, ty: Type) -> Result<Self> {
        entries(value, ty)
    }
}

impl<K: FromValue + Ord, V: FromValue> FromValue for BTreeMap<K, V> {
    fn blank() -> Self {
        BTreeMap::new()
    }

    fn from_value(value: Value, ty: Type) -> Result<Self> {
        entries(value, ty)
    }
}

impl<S: Struct> FromValue for S {
    fn blank() -> Self {
        S::blank()
    }

    fn from_value(value: Value, ty: Type) -> Result<Self> {
        let (Value::List(values), Type::Struct(fields)) = (value, ty) else { return Err(unfit::<Self>(value, ty)) };
        fill(values, fields)
    }
}
