//! Code for paths into variants, and for the casts from them that have a shortcut.

use quote::quote;
use sparkql_runtime::Type;

use super::{
    Generator,
    code::{Code, number},
};
use crate::{
    Result,
    plan::{Expr, PathStep},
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
}
