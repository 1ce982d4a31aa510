//! Rows as bytes, so that operators are compiled once for all queries. There are three spellings:
//!
//! | written by | read by | for |
//! | --- | --- | --- |
//! | [`Writer`] | [`Reader`] | values that are only carried |
//! | [`Key`] | [`KeyReader`] | hash tables: equal values give equal bytes |
//! | [`SortKey`] | nothing | sorting: the bytes compare as the values do |
//!
//! The bytes hold no types, so they must be read as the Rust types that were written, `Option` included. This module
//! knows nothing of operators, threads or files.

mod codec;
mod key;
mod packed;
mod sort_key;
#[cfg(test)]
mod tests;

pub use codec::{Codec, Reader, Writer};
pub use key::{Key, KeyPart, KeyReader, Word};
pub(crate) use key::{hash_words, same_words, seed_hashes};
pub use packed::Packed;
pub(crate) use sort_key::ordered_bits;
pub use sort_key::{Order, SortKey, SortPart};
