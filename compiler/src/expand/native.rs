//! Macros written in Rust.

use std::collections::HashMap;

use crate::{
    Result, Span,
    syntax::{Call, Expr, ExprKind, Query, Relation, RelationKind, Tree},
};

/// Macros written in Rust. Each is given its call, with the arguments already expanded, and returns the tree that takes
/// the call's place. That tree may call other macros.
///
/// ```
/// use sparkql_compiler::{expand::{Macros, expand}, syntax::{self, Expr}};
///
/// let mut macros = Macros::default();
/// macros.scalar("first_filled", |call| {
///     let blank = Expr::string("", call.name.span);
///     let filled = |value: &Expr| Expr::call("nullif", vec![value.clone(), blank.clone()], value.span);
///     Ok(Expr::call("coalesce", call.args.iter().map(filled).collect(), call.name.span))
/// });
/// let script = expand(syntax::parse("SELECT first_filled(nick, name)")?, &macros)?;
/// assert_eq!(script.to_string(), "SELECT coalesce(nullif(nick, ''), nullif(name, ''));\n");
/// # Ok::<(), sparkql_compiler::Diagnostic>(())
/// ```
#[derive(Default)]
pub struct Macros {
    /// By name, in lower case.
    by_name: HashMap<String, Native>,
}

type Make<T> = Box<dyn Fn(&Call) -> Result<T> + Send + Sync>;

pub(super) enum Native {
    Scalar(Make<Expr>),
    Table(Make<Query>),
}

impl Macros {
    /// Adds a macro that stands where an expression does.
    pub fn scalar(&mut self, name: &str, make: impl Fn(&Call) -> Result<Expr> + Send + Sync + 'static) -> &mut Macros {
        self.by_name.insert(name.to_lowercase(), Native::Scalar(Box::new(make)));
        self
    }

    /// Adds a macro that stands in `FROM`.
    pub fn table(&mut self, name: &str, make: impl Fn(&Call) -> Result<Query> + Send + Sync + 'static) -> &mut Macros {
        self.by_name.insert(name.to_lowercase(), Native::Table(Box::new(make)));
        self
    }

    pub(super) fn get(&self, name: &str) -> Option<&Native> {
        self.by_name.get(name)
    }
}

/// Makes errors in `tree` point into the call at `call`, even if the macro parsed the tree from a text of its own.
pub(super) fn placed<T: Tree>(mut tree: T, call: Span) -> T {
    let place = |span: &mut Span| {
        if span.start < call.start || span.end > call.end {
            *span = call;
        }
    };
    tree.rewrite(|expr: &mut Expr| {
        place(&mut expr.span);
        match &mut expr.kind {
            ExprKind::Name(name) => name.parts.iter_mut().for_each(|part| place(&mut part.span)),
            ExprKind::Call(call) => place(&mut call.name.span),
            _ => {}
        }
    });
    tree.rewrite(|relation: &mut Relation| {
        place(&mut relation.span);
        if let RelationKind::Table { name, .. } = &mut relation.kind {
            name.parts.iter_mut().for_each(|part| place(&mut part.span));
        }
    });
    tree.rewrite(|query: &mut Query| place(&mut query.span));
    tree
}
