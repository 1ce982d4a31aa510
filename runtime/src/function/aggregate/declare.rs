//! How an aggregate function is declared: as a method that gives the result of a [`State`](crate::operator::State),
//! below the one that updates it. Functions that need to remember the same share a state.
//!
//! ```text
//! aggregates!(
//!     CountIf {
//!         fn update(&mut self, condition: bool) { ... }
//!
//!         /// The number of rows for which `condition` is true.
//!         #[sql("count_if(BOOLEAN) -> BIGINT")]
//!         #[example("count_if(x > 1) FROM VALUES 1, 2, 3 AS t(x)", "2")]
//!         pub fn count_if(&self, _: &Call) -> i64 { ... }
//!     }
//! );
//! ```
//!
//! The SQL signature, and the parameters of `update`, are [as for any function](crate::function::declare): a null that
//! its parameter cannot hold leaves the row out. `update` may leave out the last arguments if they are constants, and
//! may end with a [`Position`] and a [`WithinGroup`]. It cannot fail, since what fails must not depend on how rows are
//! shared among threads. A state has a type parameter for each of the first arguments that it must
//! [`Keep`](super::Keep).
//!
//! A declaration's `path` is that of the result's method, with the type parameters: `...::Greatest<A>::max`.

use crate::{Arena, Native, Type, Typed};

/// Grows with the input's order. Rows may reach a state in any order, so a function that cares must use this.
pub type Position = u64;

/// The row's [`SortKey`](crate::row::SortKey) for `WITHIN GROUP (ORDER BY ...)`. Empty if the call has none.
pub type WithinGroup<'a> = &'a [u8];

/// What a result may need beside its state.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub arena: &'a Arena,
    /// The result's type.
    pub ty: Type,
    /// Those that are not constants are null.
    pub arguments: &'a [Typed<'a>],
}

impl<'a> Call<'a> {
    /// The constant argument at `index`, unless it is null or missing.
    pub fn constant<T: Native<'a>>(&self, index: usize) -> Option<T> {
        self.arguments.get(index)?.value.get()
    }
}

/// Declares the aggregate functions of a module, and lists them in its `DECLARATIONS`.
macro_rules! aggregates {
    (@parameters (&mut $this:ident $(, $parameter:ident: $ty:ty)* $(,)?)) => {
        &[$((stringify!($parameter), stringify!($ty))),*]
    };
    ($(
        $state:ty $(where $($kept:ident: Keep),+)? {
            $(#[$inline:meta])?
            fn update $inputs:tt $update:block
            $(
                $(#[doc = $doc:literal])*
                $(#[sql($sql:literal)])+
                $(#[typed($rule:expr)])?
                $(#[example($call:literal, $answer:literal)])*
                $(#[inline $(($how:ident))?])?
                pub fn $name:ident $(<$life:lifetime>)? ($($takes:tt)*) -> $returns:ty $body:block
            )+
        }
    )*) => {
        $(impl $(<$($kept: $crate::function::aggregate::Keep),+>)? $state {
            $(#[$inline])?
            pub fn update $inputs $update
            $(
                $(#[doc = $doc])*
                $(#[inline $(($how))?])?
                pub fn $name $(<$life>)? ($($takes)*) -> $returns $body
            )+
        })*

        pub const DECLARATIONS: &[$crate::function::Declaration] = &[$($($crate::function::Declaration {
            sql: &[$($sql),+],
            rule: [$(Some($rule as $crate::function::Rule),)? None][0],
            doc: concat!($($doc, "\n"),*),
            examples: &[$(($call, $answer)),*],
            path: concat!(module_path!(), "::", stringify!($state), "::", stringify!($name)),
            parameters: $crate::function::aggregate::aggregates!(@parameters $inputs),
            returns: stringify!($returns),
            boxed: None,
        }),+),*];
    };
}
pub(crate) use aggregates;
