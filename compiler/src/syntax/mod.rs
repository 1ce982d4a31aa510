//! The syntax tree of a script.
//!
//! This stage knows how SQL is spelled and nothing else: never which tables, columns or functions exist, and never
//! the type of an expression. Parentheses and hints leave no trace in the tree, and special spellings of functions
//! are ordinary calls.

mod expr;
mod query;
mod statement;

pub use self::{expr::*, query::*, statement::*};
