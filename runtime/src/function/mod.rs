//! The SQL functions, a family a module. [`declare`] says how to add one.

pub mod aggregate;
pub mod declare;

pub(crate) use declare::functions;
pub use declare::{Argument, Declaration, NotNull, Prepare, Prepared, Rule, prepare};

/// The scalar functions, under the heading that the reference gives them.
#[rustfmt::skip]
pub const FAMILIES: &[(&str, &[Declaration])] = &[
];

/// The aggregate functions, a module at a time.
pub const AGGREGATES: &[&[Declaration]] = &[
    aggregate::count::DECLARATIONS,
    aggregate::sum::DECLARATIONS,
    aggregate::pick::DECLARATIONS,
    aggregate::collect::DECLARATIONS,
    aggregate::tally::DECLARATIONS,
    aggregate::statistics::DECLARATIONS,
    aggregate::percentile::DECLARATIONS,
    aggregate::estimate::DECLARATIONS,
    aggregate::elementwise::DECLARATIONS,
];
