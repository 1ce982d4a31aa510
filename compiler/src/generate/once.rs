//! Constant parts of expressions, such as `:day - INTERVAL 1 MONTH`. Each thread computes one for the first row that
//! reaches it, so it still fails only if a row does.

use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::{Generator, code::Code, flow::mentioned};
use crate::{
    Result,
    plan::{Expr, Op},
};

#[derive(Default)]
pub struct Once {
    /// Whether the expression around the current one differs from row to row.
    is_within_varying: bool,
    /// Each variable that keeps a value, and the value's type.
    cells: Vec<(Ident, TokenStream)>,
}

impl Once {
    /// `body`, after the cells that it uses.
    pub fn declared_before(&self, body: TokenStream) -> TokenStream {
        let used = mentioned(&body);
        let cells = self.cells.iter().filter(|(name, _)| used.contains(&name.to_string()));
        let cells = cells.map(|(name, ty)| quote!(let #name = &std::sync::OnceLock::<#ty>::new();));
        quote!(#(#cells)* #body)
    }
}

impl Generator<'_> {
    pub(super) fn expr(&mut self, expr: &Expr) -> Result<Code> {
        let varies = expr.any(&|part| matches!(part.op, Op::Column(_))) || expr.is_volatile();
        let is_within_varying = std::mem::replace(&mut self.once.is_within_varying, varies);
        let code = self.operation(expr);
        self.once.is_within_varying = is_within_varying;
        let code = code?;
        if varies || !is_within_varying || !is_worth_keeping(expr) {
            return Ok(code);
        }
        let cell = self.names.fresh("constant");
        self.once.cells.push((cell.clone(), code.rust_type()));
        let kept = quote!(match #cell.get() {
            Some(&value) => value,
            None => {
                let value = #code;
                *#cell.get_or_init(|| value)
            }
        });
        Ok(Code::new(kept, code.ty, code.nullable))
    }
}

/// A value that borrows from a row's arena cannot be kept, and rustc does plain arithmetic by itself.
fn is_worth_keeping(expr: &Expr) -> bool {
    matches!(expr.op, Op::Call(_) | Op::Cast(_))
        && !expr.ty.borrows()
        && expr.any(&|part| !part.ty.is_integer() && !part.ty.is_floating())
}
