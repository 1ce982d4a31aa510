//! What an aggregate remembers of the rows of one group.

use std::cell::RefCell;

use crate::{
    Arena,
    row::{Reader, Writer},
};

/// A value that outlives the rows it came from, and can be spelled as bytes.
pub trait Saved: Send + Sync + 'static {
    /// The value before any row.
    const EMPTY: Self;

    /// Whether it may own memory.
    const GROWS: bool = false;

    fn save(&self, out: &mut Writer);

    fn load(input: &mut Reader) -> Self;

    /// The bytes that it owns, in time that does not depend on them.
    #[inline]
    fn heap_size(&self) -> usize {
        0
    }
}

pub trait State: Saved {
    /// Takes in the rows that `other` has seen. The order of merges may change only the rounding of the result.
    fn merge(&mut self, other: &Self);
}

/// A state as a binary, for another machine to merge.
pub fn saved_in<'a, S: Saved>(arena: &'a Arena, state: &S) -> &'a [u8] {
    written_in(arena, &|out| state.save(out))
}

fn written_in<'a>(arena: &'a Arena, write: &dyn Fn(&mut Writer)) -> &'a [u8] {
    thread_local!(static SCRATCH: RefCell<Writer> = const { RefCell::new(Writer::EMPTY) });
    SCRATCH.with_borrow_mut(|out| {
        out.bytes.clear();
        write(out);
        arena.slice(&out.bytes)
    })
}

/// Takes in what [`saved_in`] gave for a state of the same type.
pub fn merge_saved<S: State>(state: &mut S, saved: Option<&[u8]>) {
    if let Some(saved) = saved {
        state.merge(&S::load(&mut Reader::new(saved)));
    }
}

/// Defines a struct that is [`Saved`] field by field.
#[macro_export]
#[doc(hidden)]
macro_rules! saved {
    (
        $(#[$meta:meta])*
        $vis:vis struct $name:ident $(<$($kept:ident),+>)? { $($(#[$note:meta])* $field:ident: $ty:ty),* $(,)? }
    ) => {
        $(#[$meta])*
        $vis struct $name $(<$($kept),+>)? { $($(#[$note])* $field: $ty),* }

        impl $(<$($kept: $crate::operator::Saved),+>)? $crate::operator::Saved for $name $(<$($kept),+>)? {
            const EMPTY: Self = Self { $($field: $crate::operator::Saved::EMPTY),* };
            const GROWS: bool = false $(|| <$ty as $crate::operator::Saved>::GROWS)*;

            fn save(&self, out: &mut $crate::row::Writer) {
                $($crate::operator::Saved::save(&self.$field, out);)*
            }

            fn load(input: &mut $crate::row::Reader) -> Self {
                Self { $($field: $crate::operator::Saved::load(input)),* }
            }

            #[inline]
            fn heap_size(&self) -> usize {
                0 $(+ $crate::operator::Saved::heap_size(&self.$field))*
            }
        }
    };
}

/// Defines a struct of [`State`]s that is itself one.
#[macro_export]
#[doc(hidden)]
macro_rules! states {
    ($(#[$meta:meta])* $vis:vis struct $name:ident { $($field:ident: $ty:ty),* $(,)? }) => {
        $crate::saved!($(#[$meta])* $vis struct $name { $($field: $ty),* });

        impl $crate::operator::State for $name {
            #[inline]
            fn merge(&mut self, other: &Self) {
                $($crate::operator::State::merge(&mut self.$field, &other.$field);)*
            }
        }
    };
}

macro_rules! numbers {
    ($($ty:ty),*) => {$(
        impl Saved for $ty {
            const EMPTY: $ty = 0 as $ty;

            #[inline]
            fn save(&self, out: &mut Writer) {
                out.bytes.extend_from_slice(&self.to_le_bytes());
            }

            #[inline]
            fn load(input: &mut Reader) -> $ty {
                <$ty>::from_le_bytes(input.array())
            }
        }
    )*};
}

numbers!(i8, i16, i32, i64, i128, u8, u64, f32, f64);

impl Saved for bool {
    const EMPTY: bool = false;

    #[inline]
    fn save(&self, out: &mut Writer) {
        out.put(*self);
    }

    #[inline]
    fn load(input: &mut Reader) -> bool {
        u8::load(input) != 0
    }
}

impl<T: Saved> Saved for Option<T> {
    const EMPTY: Self = None;
    const GROWS: bool = T::GROWS;

    #[inline]
    fn save(&self, out: &mut Writer) {
        out.put(self.is_some());
        if let Some(value) = self {
            value.save(out);
        }
    }

    #[inline]
    fn load(input: &mut Reader) -> Self {
        bool::load(input).then(|| T::load(input))
    }

    #[inline]
    fn heap_size(&self) -> usize {
        self.as_ref().map_or(0, T::heap_size)
    }
}

/// What the allocator keeps beside a block, roughly.
const OVERHEAD: usize = 16;

/// For elements that own nothing.
impl<T: Saved + Copy> Saved for Vec<T> {
    const EMPTY: Self = Vec::new();
    const GROWS: bool = true;

    fn save(&self, out: &mut Writer) {
        out.put_length(self.len());
        self.iter().for_each(|item| item.save(out));
    }

    fn load(input: &mut Reader) -> Self {
        (0..input.length()).map(|_| T::load(input)).collect()
    }

    #[inline]
    fn heap_size(&self) -> usize {
        self.capacity() * size_of::<T>() + OVERHEAD
    }
}

impl Saved for Writer {
    const EMPTY: Writer = Writer { bytes: Vec::new() };
    const GROWS: bool = true;

    fn save(&self, out: &mut Writer) {
        out.put(&self.bytes[..]);
    }

    fn load(input: &mut Reader) -> Writer {
        Writer { bytes: input.bytes().to_vec() }
    }

    #[inline]
    fn heap_size(&self) -> usize {
        self.bytes.heap_size()
    }
}

impl Saved for String {
    const EMPTY: String = String::new();
    const GROWS: bool = true;

    fn save(&self, out: &mut Writer) {
        out.put(self.as_str());
    }

    fn load(input: &mut Reader) -> String {
        input.text().to_owned()
    }

    #[inline]
    fn heap_size(&self) -> usize {
        self.capacity() + OVERHEAD
    }
}

/// The state of a group that has only a key.
impl Saved for () {
    const EMPTY: () = ();

    fn save(&self, _: &mut Writer) {}

    fn load(_: &mut Reader) {}
}

impl State for () {
    fn merge(&mut self, (): &()) {}
}

/// Calls with states of one type share an array, so that hundreds cost rustc no more than one.
impl<S: Saved, const N: usize> Saved for [S; N] {
    const EMPTY: Self = [const { S::EMPTY }; N];
    const GROWS: bool = S::GROWS;

    fn save(&self, out: &mut Writer) {
        for state in self {
            state.save(out);
        }
    }

    fn load(input: &mut Reader) -> Self {
        let mut states = Self::EMPTY;
        for state in &mut states {
            *state = S::load(input);
        }
        states
    }

    #[inline]
    fn heap_size(&self) -> usize {
        if S::GROWS { self.iter().map(S::heap_size).sum() } else { 0 }
    }
}

impl<S: State, const N: usize> State for [S; N] {
    #[inline]
    fn merge(&mut self, other: &Self) {
        for (state, other) in self.iter_mut().zip(other) {
            state.merge(other);
        }
    }
}
