//! The procedural macros of [sparkql](https://docs.rs/sparkql), which documents them.

#![forbid(unsafe_code)]

mod expansion;
mod input;

use proc_macro::TokenStream;

use crate::{expansion::Script, input::Input};

#[proc_macro]
pub fn sparkql(input: TokenStream) -> TokenStream {
    expand(input, Script::inline)
}

#[proc_macro]
pub fn sparkql_file(input: TokenStream) -> TokenStream {
    expand(input, Script::in_file)
}

fn expand(input: TokenStream, read: fn(&syn::LitStr) -> syn::Result<Script>) -> TokenStream {
    let expanded = syn::parse(input).and_then(|input| match input {
        Input::Call(call) => read(&call.script)?.call(&call.arguments).or_else(|error| {
            // In a block, so that several errors are one expression.
            let errors = error.into_compile_error();
            Ok(quote::quote!({ #errors }))
        }),
        Input::Modules(modules) => modules.iter().map(|module| read(&module.script)?.module(module)).collect(),
    });
    expanded.unwrap_or_else(syn::Error::into_compile_error).into()
}
