//! The SQL functions, a family a module. [`declare`] says how to add one.

pub mod declare;

pub(crate) use declare::functions;
pub use declare::{Argument, Declaration, NotNull, Prepare, Prepared, Rule, prepare};

/// The scalar functions, under the heading that the reference gives them.
#[rustfmt::skip]
pub const FAMILIES: &[(&str, &[Declaration])] = &[
];
