//! Values as bytes. Both ends are the same program, so the bytes hold no names or versions.

use std::{collections::BTreeMap, sync::Arc};

use crate::{
    operator::Saved,
    row::{Reader, Writer},
    types::intern_name,
};

pub trait Wire: Sized {
    fn write(&self, out: &mut Writer);

    fn read(input: &mut Reader) -> Self;

    fn to_bytes(&self) -> Vec<u8> {
        let mut out = Writer::default();
        self.write(&mut out);
        out.bytes
    }

    fn from_bytes(bytes: &[u8]) -> Self {
        Self::read(&mut Reader::new(bytes))
    }
}

/// Makes structs [`Wire`], field by field.
macro_rules! by_fields {
    ($($ty:ty { $($field:tt),* })*) => {$(
        impl Wire for $ty {
            fn write(&self, out: &mut crate::row::Writer) {
                $(self.$field.write(out);)*
            }

            fn read(input: &mut crate::row::Reader) -> Self {
                Self { $($field: Wire::read(input)),* }
            }
        }
    )*};
}
pub(super) use by_fields;

/// Makes each type [`Wire`] as another is.
macro_rules! by_way_of {
    ($($ty:ty: $other:ty, $to:expr, $from:expr;)*) => {$(
        impl Wire for $ty {
            fn write(&self, out: &mut crate::row::Writer) {
                let to: fn(&$ty) -> $other = $to;
                to(self).write(out);
            }

            fn read(input: &mut crate::row::Reader) -> Self {
                let from: fn($other) -> $ty = $from;
                from(Wire::read(input))
            }
        }
    )*};
}
pub(super) use by_way_of;

macro_rules! as_saved {
    ($($ty:ty),*) => {$(
        impl Wire for $ty {
            fn write(&self, out: &mut Writer) {
                self.save(out);
            }

            fn read(input: &mut Reader) -> Self {
                Self::load(input)
            }
        }
    )*};
}

as_saved!(bool, u8, i64, u64, String, Writer);

by_way_of! {
    u32: u64, |&number| number.into(), |number| number as u32;
    usize: u64, |&number| number as u64, |number| number as usize;
    f64: u64, |number| number.to_bits(), f64::from_bits;
    Arc<str>: String, ToString::to_string, Arc::from;
    &'static str: String, ToString::to_string, |text| intern_name(&text);
    BTreeMap<&'static str, u64>: Vec<(&'static str, u64)>, |map| map.clone().into_iter().collect(), BTreeMap::from_iter;
}

impl<T: Wire> Wire for Option<T> {
    fn write(&self, out: &mut Writer) {
        self.is_some().write(out);
        self.iter().for_each(|value| value.write(out));
    }

    fn read(input: &mut Reader) -> Self {
        bool::read(input).then(|| T::read(input))
    }
}

impl<T: Wire> Wire for Vec<T> {
    fn write(&self, out: &mut Writer) {
        out.put_length(self.len());
        self.iter().for_each(|item| item.write(out));
    }

    fn read(input: &mut Reader) -> Self {
        (0..input.length()).map(|_| T::read(input)).collect()
    }
}

impl<A: Wire, B: Wire> Wire for (A, B) {
    fn write(&self, out: &mut Writer) {
        self.0.write(out);
        self.1.write(out);
    }

    fn read(input: &mut Reader) -> Self {
        (A::read(input), B::read(input))
    }
}
