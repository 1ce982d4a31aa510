//! Code for paths into variants, and for the casts from them that have a shortcut.

use quote::quote;
use sparkql_runtime::Type;

use super::{
    Generator,
    code::{Code, native, number},
};
use crate::{
    Result, Span,
    plan::{Expr, OnFailure, PathStep},
};

impl Generator<'_> {
    pub(super) fn variant_path(&mut self, variant: &Expr, steps: &[PathStep]) -> Result<Code> {
        let mut found = self.expr(variant)?;
        for step in steps {
            let step = match step {
                PathStep::Key(name) => quote!(field(const { &rt::json::Key::new(#name) })),
                PathStep::Index(position) => {
                    let position = number(*position);
                    quote!(element(#position))
                }
            };
            let next = if found.nullable { quote!(#found.and_then(|part| part.#step)) } else { quote!(#found.#step) };
            found = Code::new(next, Type::Variant, true);
        }
        Ok(found)
    }

    /// `variant`, which is not null, as a `to`. `None` leaves the cast to the general code.
    pub(super) fn variant_cast(&mut self, variant: &Code, to: Type, on_failure: OnFailure, span: Span) -> Option<Code> {
        let target = native(to);
        let tokens = match (to, on_failure) {
            (Type::String, _) => {
                let zone = self.zone();
                quote!(rt::cast::variant_to_text(#variant, #zone, arena))
            }
            (Type::Boolean | Type::Int | Type::BigInt | Type::Double, OnFailure::Error) => {
                self.attempt(quote!(rt::cast::variant_to::<#target>(#variant, arena)), span)
            }
            (Type::Boolean | Type::Int | Type::BigInt | Type::Double, OnFailure::Null) => {
                quote!(rt::cast::try_variant_to::<#target>(#variant, arena))
            }
            _ => return None,
        };
        Some(Code::new(tokens, to, true))
    }
}
