//! Calls of declared functions on [`Value`]s, by which the compiler finds the values of constants. Generated code calls
//! the functions themselves.

use super::Prepare;
use crate::{Arena, Decimal, Error, Interval, Map, Native, Result, Type, Typed, Value, Variant, Worker};

/// Calls a function, given one value for each of its Rust parameters.
///
/// The arguments of a `...` come as one struct, and the session's zone as its name. A `Type` is that of its value, and
/// an `&Arena` ignores its value. There is no value for a lambda or a `&Worker`.
pub type Boxed = for<'a> fn(&[Typed<'a>], &'a Arena) -> Result<Value<'a>>;

/// The type of a parameter.
pub(crate) trait Take<'a>: Sized {
    fn take(given: Typed<'a>, arena: &'a Arena) -> Result<Self>;
}

/// The type of a result.
pub(crate) trait Give<'a> {
    fn give(self) -> Result<Value<'a>>;
}

pub(crate) fn take_next<'a, T: Take<'a>>(given: &mut &[Typed<'a>], arena: &'a Arena) -> Result<T> {
    T::take(*given.split_off_first().ok_or_else(no_value)?, arena)
}

fn no_value() -> Error {
    Error::unsupported("this call in a constant")
}

macro_rules! take {
    ($given:pat, $arena:pat => $($($ty:ty),+ => $taken:expr;)*) => {$($(
        impl<'a> Take<'a> for $ty {
            fn take($given: Typed<'a>, $arena: &'a Arena) -> Result<Self> {
                $taken
            }
        }
    )+)*};
}

take! { given, _ =>
    bool, i8, i16, i32, i64, i128, f32, f64, &'a str, &'a [u8], Interval, Variant<'a>, &'a [Value<'a>], Map<'a>
        => given.value.get().ok_or_else(no_value);
    Value<'a> => Ok(given.value);
    Typed<'a> => Ok(given);
    Type => Ok(given.ty);
    Decimal => Ok(Decimal::of(given.value.get().ok_or_else(no_value)?, given.ty));
}

take! { _, arena => &'a Arena => Ok(arena); }

take! { given, arena =>
    &'a [Typed<'a>], &'a [&'a str], &'a [&'a [u8]], &'a [&'a [Value<'a>]], &'a [Map<'a>], &'a [Option<&'a str>],
        &'a [Option<&'a [u8]>] => each_field(given, arena);
    &'a [(&'a str, &'a str)] => {
        let entries = given.value.get::<Map>().unwrap_or_default().iter();
        Ok(arena.collect(entries.filter_map(|(key, value)| key.get().zip(value.get()))))
    };
}

take! { _, _ =>
    &Worker,
    &mut dyn FnMut() -> Result<Value<'a>>,
    &mut dyn FnMut(Value<'a>) -> Result<Value<'a>>,
    &mut dyn FnMut(Value<'a>, Value<'a>) -> Result<Value<'a>>,
    &mut dyn FnMut(Value<'a>, Value<'a>, Value<'a>) -> Result<Value<'a>> => Err(no_value());
}

fn each_field<'a, T: Take<'a> + Copy>(given: Typed<'a>, arena: &'a Arena) -> Result<&'a [T]> {
    let (Value::List(values), Type::Struct(fields)) = (given.value, given.ty) else { return Err(no_value()) };
    let taken = values.iter().zip(fields).map(|(&value, field)| T::take(Typed { value, ty: field.ty }, arena));
    Ok(arena.try_collect(taken)?)
}

impl<'a, T: Take<'a>> Take<'a> for Option<T> {
    fn take(given: Typed<'a>, arena: &'a Arena) -> Result<Self> {
        (!given.value.is_null()).then(|| T::take(given, arena)).transpose()
    }
}

impl<'a, P: Prepare> Take<'a> for &'a P {
    fn take(given: Typed<'a>, arena: &'a Arena) -> Result<Self> {
        // The result may borrow from it, and an arena drops nothing. A script has few such constants.
        Ok(Box::leak(Box::new(P::prepare(Take::take(given, arena)?)?)))
    }
}

impl<'a, T: Native<'a>> Give<'a> for T {
    fn give(self) -> Result<Value<'a>> {
        Ok(self.into_value())
    }
}

impl<'a, T: Give<'a>> Give<'a> for Option<T> {
    fn give(self) -> Result<Value<'a>> {
        self.map_or(Ok(Value::Null), T::give)
    }
}

impl<'a, T: Give<'a>> Give<'a> for Result<T> {
    fn give(self) -> Result<Value<'a>> {
        self?.give()
    }
}
