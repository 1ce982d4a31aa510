//! The manual's Rust examples are this crate's doctests, since it has every connector. `cli/tests/manual.rs` runs the rest.

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
mod readme {}

#[cfg(doctest)]
#[doc = include_str!("../../docs/parquet.md")]
mod parquet {}

#[cfg(doctest)]
#[doc = include_str!("../../docs/rust.md")]
mod rust {}
