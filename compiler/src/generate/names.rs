//! The names in generated code: variables for columns, and constants.

use std::collections::{HashMap, HashSet};

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};

use super::{Generator, code::Code, wide::Listed};
use crate::plan::{Column, ColumnId};

/// Every name given out ends in a number of its own. So it is no keyword, and none of the names that the generator
/// writes itself, whatever the user called a column.
#[derive(Default)]
pub struct Names {
    counts: HashMap<String, u32>,
    variables: HashMap<ColumnId, Variable>,
    constants: HashMap<String, Ident>,
    /// The variables that only repeat an element of a list.
    pub elements: HashSet<String>,
}

struct Variable {
    name: Ident,
    /// Whether it is an `Option` here. That can differ from what the plan expects.
    nullable: bool,
    listed: Option<Listed>,
}

pub fn fixed(name: &str) -> Ident {
    Ident::new(name, Span::call_site())
}

impl Names {
    /// A new name that recalls `hint`.
    pub fn fresh(&mut self, hint: &str) -> Ident {
        let words = hint.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let mut stem = words.take(4).collect::<Vec<_>>().join("_").to_ascii_lowercase();
        if !stem.starts_with(|c: char| c.is_ascii_alphabetic()) {
            stem.insert(0, 'c');
        }
        let count = self.counts.entry(stem.clone()).or_default();
        *count += 1;
        fixed(&format!("{stem}_{count}"))
    }

    /// A list lasts only as long as its pipeline, where a variable's name may be bound again in the next.
    pub fn end_lists(&mut self) {
        self.variables.values_mut().for_each(|variable| variable.listed = None);
    }
}

impl Generator<'_> {
    /// The variable for `column`, which the caller binds: to an `Option` if `nullable`.
    pub(super) fn declare(&mut self, column: Column, nullable: bool) -> Ident {
        let known = self.names.variables.remove(&column.id);
        let name = known.map_or_else(|| self.names.fresh(column.name), |known| known.name);
        self.names.elements.remove(&name.to_string());
        self.names.variables.insert(column.id, Variable { name: name.clone(), nullable, listed: None });
        name
    }

    /// The statement that makes `value` the value of `column`.
    pub(super) fn bind(&mut self, column: Column, value: &Code) -> TokenStream {
        // A column that is bound again may come from either of two branches, of which only one has the list.
        let listed = value.listed.clone().filter(|_| !self.names.variables.contains_key(&column.id));
        let name = self.declare(column, value.nullable);
        self.names.elements.extend(listed.as_ref().map(|_| name.to_string()));
        self.names.variables.entry(column.id).and_modify(|variable| variable.listed = listed);
        quote!(let #name = #value;)
    }

    /// Says that no code from here on can see these columns as they were bound.
    pub(super) fn forget(&mut self, columns: &[Column]) {
        columns.iter().for_each(|column| drop(self.names.variables.remove(&column.id)));
    }

    /// The current value of `column`.
    pub(super) fn column(&self, column: Column) -> Code {
        let Some(Variable { name, nullable, listed }) = self.names.variables.get(&column.id) else {
            unreachable!("{column:?} is read before any operator gives it")
        };
        let mut value = Code::variable(name, column.ty, *nullable);
        value.listed.clone_from(listed);
        value
    }

    /// A `static` of this type and value. Asking for the same again gives the same one.
    pub(super) fn constant(&mut self, hint: &str, ty: TokenStream, value: impl ToTokens) -> Ident {
        let key = quote!(#ty = #value).to_string();
        if let Some(known) = self.names.constants.get(&key) {
            return known.clone();
        }
        let name = fixed(&self.names.fresh(hint).to_string().to_ascii_uppercase());
        self.constants.push(quote!(static #name: #ty = #value;));
        self.names.constants.insert(key, name.clone());
        name
    }

    /// Passes on the error of `attempt`, an `rt::Result`, with the SQL at `span`.
    pub(super) fn attempt(&mut self, attempt: TokenStream, span: crate::Span) -> TokenStream {
        let excerpt = self.constant("sql", quote!(&str), self.source.excerpt(span));
        quote!(rt::At::at(#attempt, #excerpt)?)
    }

    /// The session's time zone, as a `&Zone`.
    pub(super) fn zone(&mut self) -> TokenStream {
        let name = self.zone;
        let ty = quote!(rt::function::Prepared<rt::datetime::Zone>);
        let zone = self.constant("zone", ty, quote!(rt::function::Prepared::new(#name)));
        quote!(#zone.get()?)
    }
}
