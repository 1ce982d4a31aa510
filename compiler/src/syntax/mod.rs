//! The syntax tree of a script: parsing it, walking it, and printing it back.
//!
//! This stage knows how SQL is spelled and nothing else: never which tables, columns or functions exist, and never
//! the type of an expression. Parentheses and hints leave no trace in the tree, and special spellings of functions
//! are ordinary calls.
//!
//! ```
//! use sparkql_compiler::syntax::{self, Expr, ExprKind, Tree};
//!
//! let mut script = syntax::parse("select nvl(price, 0) * 2 from orders")?;
//! script.rewrite(|expr: &mut Expr| {
//!     if let ExprKind::Call(call) = &mut expr.kind && call.name.is("nvl") {
//!         call.name.text = "coalesce".into();
//!     }
//! });
//! assert_eq!(script.to_string(), "SELECT coalesce(price, 0) * 2\nFROM orders;\n");
//! # Ok::<(), sparkql_compiler::Diagnostic>(())
//! ```

mod expr;
mod parse;
mod print;
mod query;
mod statement;
mod walk;

pub use self::{
    expr::*,
    parse::{parse, parse_expression, parse_name, parse_schema, parse_type},
    query::*,
    statement::*,
    walk::{Part, Rewriter, Tree, Visitor},
};
use crate::{Diagnostic, Span};

/// How deep parentheses, calls, `CASE` and types can be nested.
pub const MAX_NESTING: usize = 256;

/// How many operators or joins can apply one to the result of the next. `AND`, `OR`, set operators and pipe operators
/// are flat lists, and have no limit. With [`MAX_NESTING`], this bounds the recursion of every later stage.
pub const MAX_CHAIN: usize = 1000;

fn too_deep(span: Span) -> Diagnostic {
    let message = format!("the SQL is nested more than {MAX_NESTING} deep");
    Diagnostic::new("FAILED_TO_PARSE_TOO_COMPLEX", message, span)
}

fn too_long(span: Span) -> Diagnostic {
    let message = format!("more than {MAX_CHAIN} operators or joins are applied one after another");
    Diagnostic::new("FAILED_TO_PARSE_TOO_COMPLEX", message, span).with_help("group them in parentheses")
}

/// Runs one level of a recursion, on a new stack if this one is nearly full.
pub(crate) fn with_stack<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(1 << 20, 16 << 20, level)
}

/// Runs `work` with room to recurse through the deepest tree, even in an unoptimised build.
pub fn with_large_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(32 << 20, 64 << 20, work)
}
