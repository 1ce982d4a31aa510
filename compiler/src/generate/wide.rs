//! Wide rows. Their columns travel as one list, which rustc compiles much faster than code for each.

use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use quote::quote;

use super::{
    Generator,
    code::{Code, number},
    flow::mentions,
};
use crate::plan::Column;

/// A row with more columns than this is wide.
pub const MOST_UNBOXED: usize = 32;

/// Where a value stands in a variable that holds an `rt::List`.
#[derive(Clone, PartialEq)]
pub struct Listed {
    pub list: Ident,
    pub at: usize,
}

impl Generator<'_> {
    /// The statement that makes an element of `list` the value of `column`.
    pub(super) fn bind_listed(&mut self, column: Column, list: &Ident, at: usize) -> TokenStream {
        let index = number(at);
        let mut value = Code::unboxed(quote!(#list[#index]), column.ty);
        value.listed = Some(Listed { list: list.clone(), at });
        self.bind(column, &value)
    }

    /// Drops the variables for elements that nothing reads. A thousand of them would cost LLVM seconds.
    pub(super) fn without_unread(&self, mut code: TokenStream) -> TokenStream {
        while !self.names.elements.is_empty() {
            let mut unread = mentions(&code);
            unread.retain(|name, count| *count == 1 && self.names.elements.contains(name));
            let mut has_dropped = false;
            code = without_bindings(code, &|name| unread.contains_key(&name.to_string()), &mut has_dropped);
            if !has_dropped {
                break;
            }
        }
        code
    }
}

fn without_bindings(code: TokenStream, is_unread: &dyn Fn(&Ident) -> bool, has_dropped: &mut bool) -> TokenStream {
    let (mut tokens, mut kept) = (code.into_iter().peekable(), Vec::new());
    while let Some(token) = tokens.next() {
        match (token, tokens.peek()) {
            (TokenTree::Ident(word), Some(TokenTree::Ident(name))) if word == "let" && is_unread(name) => {
                *has_dropped = tokens.any(|token| matches!(token, TokenTree::Punct(end) if end.as_char() == ';'));
            }
            (TokenTree::Group(group), _) => {
                kept.push(
                    Group::new(group.delimiter(), without_bindings(group.stream(), is_unread, has_dropped)).into(),
                );
            }
            (token, _) => kept.push(token),
        }
    }
    kept.into_iter().collect()
}

/// An `rt::List` of `values`. Those that already stand together in a list are copied as one.
pub fn list_of(values: &[Code]) -> TokenStream {
    let follows = |first: &Code, second: &Code| {
        first.listed.as_ref().is_some_and(|first| second.listed == Some(Listed { at: first.at + 1, ..first.clone() }))
    };
    let runs =
        values.chunk_by(|first, second| follows(first, second) || first.listed.is_none() && second.listed.is_none());
    let runs: Vec<_> = runs
        .map(|run| match &run[0].listed {
            Some(Listed { list, at }) => {
                let (start, end) = (number(*at), number(at + run.len()));
                quote!(&#list[#start..#end])
            }
            None => {
                let values = run.iter().map(Code::boxed);
                quote!(&[#(#values),*])
            }
        })
        .collect();
    match &runs[..] {
        [] => quote!(&[]),
        [only] => only.clone(),
        _ => quote!(arena.joined(&[#(#runs),*])),
    }
}
