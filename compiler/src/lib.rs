//! Compiles Spark SQL to Rust.
//!
//! `text -> syntax -> expand -> route -> resolve -> optimise -> generate -> Rust`

#![forbid(unsafe_code)]

mod diagnostic;
pub mod syntax;

pub use diagnostic::{Diagnostic, Result, Source, Span};
