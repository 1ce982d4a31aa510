//! What the code that sparkql generates calls: readers, functions, operators and writers.
//!
//! The runtime never sees SQL text or a plan. It owns files, threads, order and memory, and calls generated code
//! once a block.

#![deny(unsafe_code)]

mod arena;
mod ascii;
pub mod cast;
pub mod cluster;
pub mod csv;
pub mod datetime;
pub mod decimal;
pub mod digest;
pub mod error;
pub mod exec;
pub mod field;
pub mod function;
pub mod json;
pub mod json_reader;
pub mod number;
pub mod operator;
pub mod options;
pub mod output;
#[cfg(feature = "program")]
pub mod program;
pub mod regex;
pub mod report;
pub mod row;
pub mod scan;
pub mod simd;
pub mod store;
#[cfg(test)]
mod testing;
pub mod types;
pub mod value;
pub mod variant;

pub use arena::Arena;
pub use decimal::Decimal;
pub use error::{At, Error, Result};
pub use exec::{Context, Lane, Parameter, Program, Settings, Sink, Worker};
pub use options::Options;
pub use report::Report;
pub use types::{Column, Field, Type, Unit};
pub use value::{Interval, List, Map, Native, Typed, Value};
pub use variant::Variant;
pub mod write;
