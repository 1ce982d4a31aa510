//! A value that a state keeps after its row has gone.

use std::{cell::RefCell, cmp::Ordering};

use crate::{
    Arena, Native, Value,
    operator::Saved,
    row::{Reader, Writer},
    saved,
};

/// Holds one value of some type, at first null. Numbers and booleans are kept in a [`KeptNumber`], strings in a
/// [`KeptText`], and all else in a [`KeptValue`].
pub trait Keep: Saved {
    fn is_null(&self) -> bool;

    fn set(&mut self, value: Value);

    fn get<'a>(&'a self, arena: &'a Arena) -> Value<'a>;

    /// What `look` makes of the value.
    fn with<R>(&self, look: impl FnOnce(Value) -> R) -> R;

    /// How `value` compares with the kept one. Neither is null.
    #[inline]
    fn compare(&self, value: Value) -> Ordering {
        self.with(|kept| value.cmp(&kept))
    }

    #[inline]
    fn copy(&mut self, other: &Self) {
        other.with(|value| self.set(value));
    }
}

pub type KeptNumber<T> = Option<Unaligned<T>>;

/// Lets an `Option` take one byte more than its number, and not twice as many.
#[derive(Clone, Copy)]
#[repr(C, packed)]
pub struct Unaligned<T>(T);

impl<T: Saved + Copy> Saved for Unaligned<T> {
    const EMPTY: Self = Unaligned(T::EMPTY);

    fn save(&self, out: &mut Writer) {
        T::save(&{ self.0 }, out);
    }

    fn load(input: &mut Reader) -> Self {
        Unaligned(T::load(input))
    }
}

macro_rules! numbers {
    ($($ty:ty: $compare:expr;)*) => {$(
        impl Keep for KeptNumber<$ty> {
            #[inline]
            fn is_null(&self) -> bool {
                self.is_none()
            }

            #[inline]
            fn set(&mut self, value: Value) {
                *self = value.get().map(Unaligned);
            }

            #[inline]
            fn get<'a>(&'a self, _: &'a Arena) -> Value<'a> {
                Value::or_null(self.map(|kept| kept.0))
            }

            #[inline]
            fn with<R>(&self, look: impl FnOnce(Value) -> R) -> R {
                look(Value::or_null(self.map(|kept| kept.0)))
            }

            #[inline]
            fn compare(&self, value: Value) -> Ordering {
                let both = <$ty>::from_value(value).zip(self.map(|kept| kept.0));
                both.map_or(Ordering::Equal, |(value, kept)| $compare(&value, &kept))
            }
        }
    )*};
}

numbers! {
    bool: bool::cmp;
    i8: i8::cmp;
    i16: i16::cmp;
    i32: i32::cmp;
    i64: i64::cmp;
    i128: i128::cmp;
    f32: |&left: &f32, &right: &f32| crate::value::compare_doubles(left.into(), right.into());
    f64: |&left, &right| crate::value::compare_doubles(left, right);
}

pub type KeptText = Option<String>;

impl Keep for KeptText {
    #[inline]
    fn is_null(&self) -> bool {
        self.is_none()
    }

    fn set(&mut self, value: Value) {
        match value.get::<&str>() {
            Some(text) => text.clone_into(self.get_or_insert_default()),
            None => *self = None,
        }
    }

    #[inline]
    fn get<'a>(&'a self, _: &'a Arena) -> Value<'a> {
        Value::or_null(self.as_deref())
    }

    #[inline]
    fn with<R>(&self, look: impl FnOnce(Value) -> R) -> R {
        look(Value::or_null(self.as_deref()))
    }

    #[inline]
    fn compare(&self, value: Value) -> Ordering {
        value.get::<&str>().cmp(&self.as_deref())
    }
}

saved!(
    pub struct KeptValue {
        /// Empty for null.
        encoded: Writer,
    }
);

impl Keep for KeptValue {
    #[inline]
    fn is_null(&self) -> bool {
        self.encoded.bytes.is_empty()
    }

    fn set(&mut self, value: Value) {
        self.encoded.bytes.clear();
        if !value.is_null() {
            self.encoded.put(value);
        }
    }

    fn get<'a>(&'a self, arena: &'a Arena) -> Value<'a> {
        if self.is_null() { Value::Null } else { Reader::new(&self.encoded.bytes).get(arena) }
    }

    fn with<R>(&self, look: impl FnOnce(Value) -> R) -> R {
        // Comparing two kept values has two in use at once.
        thread_local!(static SPARE: RefCell<Vec<Arena>> = const { RefCell::new(Vec::new()) });
        let mut arena = SPARE.with_borrow_mut(Vec::pop).unwrap_or_default();
        let seen = look(self.get(&arena));
        arena.reset();
        SPARE.with_borrow_mut(|spare| spare.push(arena));
        seen
    }

    fn copy(&mut self, other: &Self) {
        self.encoded.bytes.clone_from(&other.encoded.bytes);
    }
}
