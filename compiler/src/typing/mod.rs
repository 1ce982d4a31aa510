//! Gives each expression its type, by Spark's ANSI rules, and makes every cast explicit.
//!
//! Typing never knows what a query is. Whatever depends on the place of an expression, it asks of a [`Scope`].

mod access;
mod bind;
mod coerce;
mod constant;
mod functions;
mod literal;
mod moment;
mod operator;
pub mod passing;
mod pattern;
mod signature;
mod special;
mod walk;

pub use access::{field, subscript};
pub use bind::{Bound, bind, bind_named};
pub use coerce::{cast, common_type, implicit_cast, is_orderable, plain_common_type, same_shape, store_cast};
pub use constant::{constant, constant_integer, constant_options, constant_text, small_constant};
pub use functions::{call, called, declares, is_built_in, is_function};
pub use operator::compare;
pub use signature::Signature;
use sparkql_runtime::Type;
pub use special::{SPECIAL_FORMS, SpecialForm};
pub use walk::{arguments, condition, expr, expr_expecting};

use crate::{
    Result, Span,
    plan::{Expr, Ids, Query},
    syntax::{self, Ident, Name},
};

/// The place where an expression stands.
pub trait Scope {
    fn ids(&self) -> &Ids;

    /// The session's time zone, as `SET TIME ZONE` named it.
    fn zone(&self) -> &str;

    /// A first look at each node but a lambda's variable: `Some` for what the scope types itself, such as an aggregate,
    /// a window function or a generator.
    fn intercept(&mut self, expr: &syntax::Expr) -> Result<Option<Expr>>;

    /// Tells the type that a node has been given.
    fn note_type(&mut self, _expr: &syntax::Expr, _ty: Type) {}

    /// A column or a variable, with any fields after it (see [`field`]). If the error is `UNRESOLVED_COLUMN`, typing
    /// tries `current_date` and its like.
    fn column(&mut self, name: &Name) -> Result<Expr>;

    /// `expected` is the type that a cast or the context asks for: an array in `IN (:ids)`. The result may have another
    /// type, which is then cast as any value would be.
    fn parameter(&mut self, name: &Ident, expected: Option<Type>) -> Result<Expr>;

    /// The plan of a subquery. Typing checks its columns, and for `IN` casts them in a projection above it.
    fn subquery(&mut self, query: &syntax::Query) -> Result<Query>;

    /// The columns that a star among arguments stands for, with their names.
    fn star(&mut self, qualifier: &[Ident], except: &[Name], span: Span) -> Result<Vec<(&'static str, Expr)>>;
}
