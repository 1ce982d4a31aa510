//! Code that carries columns through an operator that holds rows as bytes.

use proc_macro2::TokenStream;
use quote::quote;

use super::{
    Generator,
    code::Code,
    flow::Flow,
    wide::{MOST_UNBOXED, list_of},
};
use crate::{
    Result,
    plan::{Column, Expr},
};

/// Columns, each with the value that it had when its row was written.
#[derive(Clone)]
pub struct Carried(Vec<(Column, Code)>);

/// The two arguments that give `values` to a hash table: each as a word, and a closure that fills an `rt::row::Key`.
pub fn hash_key(values: &[Code]) -> TokenStream {
    const MOST_WORDS: usize = 6;
    let words = if values.len() <= MOST_WORDS { quote!(#(rt::row::Key::word(#values)),*) } else { quote!(None) };
    quote!([#words], |key| { #(key.put(#values);)* })
}

impl Generator<'_> {
    /// Puts the value of each expression in a variable.
    pub(super) fn evaluate<'e>(
        &mut self,
        flow: &mut Flow,
        exprs: impl IntoIterator<Item = &'e Expr>,
    ) -> Result<Vec<Code>> {
        let mut values = self.exprs(exprs)?;
        for value in values.iter_mut().filter(|value| value.variable.is_none()) {
            let name = self.names.fresh("key");
            flow.push(quote!(let #name = #value;));
            *value = Code::variable(&name, value.ty, value.nullable);
        }
        Ok(values)
    }

    pub(super) fn carry(&self, columns: &[Column]) -> Carried {
        Carried(columns.iter().map(|&column| (column, self.column(column))).collect())
    }

    /// Binds the columns again, from `reader`: a variable that holds an `rt::row::Reader`.
    pub(super) fn read_carried(&mut self, carried: &Carried, reader: &TokenStream) -> TokenStream {
        let list = (carried.0.len() > MOST_UNBOXED).then(|| self.names.fresh("values"));
        let mut code = match &list {
            Some(list) => quote!(let #list = #reader.get::<rt::List>(arena);),
            None => TokenStream::new(),
        };
        for (at, (column, written)) in carried.0.iter().enumerate() {
            let ty = written.rust_type();
            code.extend(match &list {
                Some(list) => self.bind_listed(*column, list, at),
                None => self.bind(*column, &Code::new(quote!(#reader.get::<#ty>(arena)), written.ty, written.nullable)),
            });
        }
        code
    }
}

impl Carried {
    /// The same values, to be read as `columns`.
    pub fn renamed(self, columns: &[Column]) -> Carried {
        Carried(columns.iter().zip(self.0).map(|(&column, (_, written))| (column, written)).collect())
    }

    /// Puts the columns in `writer`, an `rt::row::Writer`.
    pub fn write(&self, writer: &TokenStream) -> TokenStream {
        let values = self.0.iter().map(|(_, value)| value);
        if self.0.len() > MOST_UNBOXED {
            let list = list_of(&Vec::from_iter(values.cloned()));
            quote!(#writer.put::<rt::List>(#list);)
        } else {
            quote!(#(#writer.put(#values);)*)
        }
    }
}
