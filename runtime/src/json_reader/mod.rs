//! Reads JSON by a schema: files of records, and the text that `from_json` is given.
//!
//! [`json`](crate::json) knows the syntax, and [`scan`](crate::scan) the files and the modes. This module finds the
//! records, turns their values into typed ones, and infers schemas.

mod convert;
mod infer;
mod layout;
mod names;
mod options;
mod records;
mod rescue;
mod scalar;
mod scan;
mod shape;
#[cfg(test)]
mod tests;
mod text;
mod values;

pub use infer::infer_schema;
pub use options::{JsonOptions, OPTIONS};
pub use scan::Scan;
pub use text::{TextReader, check_type, type_of_text};

/// How much text is indexed at once. It stays in the cache with its index, and is short enough for the skeleton.
const CHUNK: usize = 60 << 10;

/// As much of `bytes` as is UTF-8.
fn valid_prefix(bytes: &[u8]) -> &str {
    simdutf8::compat::from_utf8(bytes).unwrap_or_else(|error| valid_prefix(&bytes[..error.valid_up_to()]))
}
