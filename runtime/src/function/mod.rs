//! The SQL functions, a family a module. [`declare`] says how to add one.

pub mod aggregate;
pub mod arithmetic;
pub mod array;
mod boxed;
pub mod conditional;
pub mod csv;
pub mod datetime;
pub mod declare;
mod distinct;
pub mod format;
pub mod from_json;
pub mod hash;
pub mod json;
pub mod lambda;
pub mod map;
pub mod math;
pub mod sequence;
pub mod session;
pub mod string;
pub mod variant;
pub mod vector;

pub(crate) use declare::functions;
pub use declare::{Argument, Declaration, NotNull, Prepare, Prepared, Rule, prepare};

/// The scalar functions, under the heading that the reference gives them.
#[rustfmt::skip]
pub const FAMILIES: &[(&str, &[Declaration])] = &[
    ("Conditions", conditional::DECLARATIONS),
    ("Arithmetic", arithmetic::int::DECLARATIONS),
    ("Arithmetic", arithmetic::bigint::DECLARATIONS),
    ("Arithmetic", arithmetic::smallint::DECLARATIONS),
    ("Arithmetic", arithmetic::tinyint::DECLARATIONS),
    ("Arithmetic", arithmetic::double::DECLARATIONS),
    ("Arithmetic", arithmetic::float::DECLARATIONS),
    ("Arithmetic", arithmetic::decimal::DECLARATIONS),
    ("Arithmetic", arithmetic::DECLARATIONS),
    ("Math", math::round::DECLARATIONS),
    ("Math", math::real::unary::DECLARATIONS),
    ("Math", math::real::DECLARATIONS),
    ("Math", math::integer::DECLARATIONS),
    ("Math", math::random::DECLARATIONS),
    ("Strings", string::cut::DECLARATIONS),
    ("Strings", string::case::DECLARATIONS),
    ("Strings", string::search::DECLARATIONS),
    ("Strings", string::words::DECLARATIONS),
    ("Patterns", string::like::DECLARATIONS),
    ("Patterns", string::regex::DECLARATIONS),
    ("Formats", format::printf::DECLARATIONS),
    ("Formats", format::decimal_format::DECLARATIONS),
    ("Formats", format::picture::DECLARATIONS),
    ("Encodings", string::encode::DECLARATIONS),
    ("URLs", string::url::DECLARATIONS),
    ("Hashes", hash::DECLARATIONS),
    ("The run", session::DECLARATIONS),
    ("Dates and times", datetime::field::DECLARATIONS),
    ("Dates and times", datetime::truncate::DECLARATIONS),
    ("Dates and times", datetime::shift::DECLARATIONS),
    ("Dates and times", datetime::operator::DECLARATIONS),
    ("Dates and times", datetime::text::DECLARATIONS),
    ("Dates and times", datetime::epoch::DECLARATIONS),
    ("Dates and times", datetime::make::DECLARATIONS),
    ("Intervals", datetime::interval::DECLARATIONS),
    ("Arrays", array::DECLARATIONS),
    ("Arrays", sequence::DECLARATIONS),
    ("Vectors", vector::DECLARATIONS),
    ("Maps", map::DECLARATIONS),
    ("Lambdas", lambda::DECLARATIONS),
    ("JSON", json::DECLARATIONS),
    ("JSON", from_json::DECLARATIONS),
    ("CSV", csv::DECLARATIONS),
    ("Variants", variant::DECLARATIONS),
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
    aggregate::schema::DECLARATIONS,
];
