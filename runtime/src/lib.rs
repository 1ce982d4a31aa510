//! What the code that sparkql generates calls: readers, functions, operators and writers.
//!
//! The runtime never sees SQL text or a plan. It owns files, threads, order and memory, and calls generated code
//! once a block.

#![deny(unsafe_code)]

pub mod error;
pub mod types;

pub use error::{At, Error, Result};
pub use types::{Column, Field, Type, Unit};
