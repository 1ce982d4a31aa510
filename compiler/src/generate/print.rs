//! Generated items as text, laid out as a person would.

use proc_macro2::TokenStream;
use syn::{
    Expr, ExprUnary, UnOp,
    visit_mut::{self, VisitMut},
};

use crate::{Diagnostic, Result, Span};

pub fn pretty(items: TokenStream) -> Result<String> {
    let mut file = syn::parse2(items).map_err(|error| {
        Diagnostic::new("INTERNAL_ERROR", format!("sparkql made code that is not Rust: {error}"), Span::default())
    })?;
    Simplify.visit_file_mut(&mut file);
    Ok(prettyplease::unparse(&file).replace("\n}\n", "\n}\n\n"))
}

/// Removes double negations, and the invisible groups that kept operands together until they were parsed. The printer
/// would leave out parentheses that such a group needs, as in `!(a >= b) || c`.
struct Simplify;

impl VisitMut for Simplify {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        let inner = match expr {
            Expr::Group(group) => Some(&mut *group.expr),
            _ => negated(expr).and_then(negated),
        };
        if let Some(inner) = inner {
            *expr = std::mem::replace(inner, Expr::PLACEHOLDER);
        }
    }
}

fn negated(expr: &mut Expr) -> Option<&mut Expr> {
    if let Expr::Unary(ExprUnary { op: UnOp::Not(_), expr, .. }) = expr { Some(expr) } else { None }
}

#[cfg(test)]
mod tests {
    use quote::quote;

    use super::*;
    use crate::generate::code::grouped;

    #[test]
    fn a_group_stays_one_operand() {
        let (test, sum) = (grouped(quote!(a >= b)), grouped(quote!(a + b)));
        let printed = pretty(quote!(const A: bool = !#test || c * #sum && !!#test;)).unwrap();
        assert_eq!(printed, "const A: bool = !(a >= b) || c * (a + b) && a >= b;\n");
    }
}
