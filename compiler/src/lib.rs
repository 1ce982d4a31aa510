//! Compiles Spark SQL to Rust.
//!
//! `text -> syntax -> expand -> route -> resolve -> optimise -> generate -> Rust`

#![forbid(unsafe_code)]

mod diagnostic;
pub mod distribute;
pub mod expand;
pub mod generate;
mod host;
pub mod module;
pub mod optimise;
pub mod plan;
pub mod resolve;
pub mod route;
pub mod source;
mod stages;
pub mod syntax;
pub mod typing;

pub use diagnostic::{Diagnostic, Result, Source, Span};
pub use host::Host;
pub use stages::{expanded, planned, program_source, surveyor_source};
