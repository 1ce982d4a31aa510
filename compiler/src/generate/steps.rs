//! Operations that a null operand makes null. However deep they are nested in SQL, they become one flat block: rustc
//! recurses on nesting, and people lose their way in it.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::Lifetime;

use super::{Generator, code::Code};
use crate::Result;

/// What comes before the last operation of such a block.
#[derive(Clone)]
pub struct Steps {
    steps: Vec<Step>,
    /// Whether the last operation itself gives an `Option`.
    ends_nullable: bool,
}

#[derive(Clone)]
enum Step {
    Let(Ident, TokenStream),
    /// Takes the second variable out of its `Option` as the first, or ends the block with `None`.
    Guard(Ident, Ident),
}

impl Steps {
    /// The expression that takes the steps, and then gives `last`.
    pub fn around(&self, last: TokenStream) -> TokenStream {
        // rustc warns of a label that shadows another, and the names of variables are unique.
        let guarded =
            self.steps.iter().find_map(|step| if let Step::Guard(name, _) = step { Some(name) } else { None });
        let label = guarded.map(|name| Lifetime::new(&format!("'null_{name}"), Span::call_site()));
        let steps = self.steps.iter().map(|step| match step {
            Step::Let(name, value) => quote!(let #name = #value;),
            Step::Guard(name, option) => quote!(let Some(#name) = #option else { break #label None };),
        });
        let optional = if self.ends_nullable { last.clone() } else { quote!(Some(#last)) };
        match self.steps.as_slice() {
            [] => last,
            [Step::Guard(name, option)] => quote!(if let Some(#name) = #option { #optional } else { None }),
            _ if self.can_end_early() => quote!(#label: { #(#steps)* #optional }),
            _ => quote!({ #(#steps)* #last }),
        }
    }

    fn can_end_early(&self) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::Guard(..)))
    }
}

impl Generator<'_> {
    /// What `apply` makes of the values, which it sees without their `Option`s; or null at the first that is null.
    pub(super) fn unless_null(
        &mut self,
        values: Vec<Code>,
        apply: impl FnOnce(&mut Self, &[Code]) -> Result<Code>,
    ) -> Result<Code> {
        let mut steps = Vec::new();
        let values: Vec<_> = values.into_iter().map(|value| self.operand(value, &mut steps)).collect();
        let last = apply(self, &values)?;
        let steps = Steps { steps, ends_nullable: last.nullable };
        let nullable = last.nullable || steps.can_end_early();
        Ok(Code::new(last.to_token_stream(), last.ty, nullable).after(steps))
    }

    /// Adds the steps that give `value` and rule out its null. What is left needs no step of its own.
    fn operand(&mut self, mut value: Code, steps: &mut Vec<Step>) -> Code {
        let own = value.steps.take();
        if own.is_none() && !value.nullable {
            return value;
        }
        if let Some(mut own) = own {
            // A chain of operators is not copied at each link.
            if steps.is_empty() {
                std::mem::swap(steps, &mut own.steps);
            }
            steps.append(&mut own.steps);
            value.nullable = own.ends_nullable;
        }
        let name = self.names.fresh("value");
        let source = value.variable.clone().unwrap_or_else(|| {
            steps.push(Step::Let(name.clone(), value.to_token_stream()));
            name.clone()
        });
        if value.nullable {
            steps.push(Step::Guard(name.clone(), source));
        }
        Code::variable(&name, value.ty, false)
    }
}
