//! Code for `WITH RECURSIVE`: a loop around the pipelines of its step.

use proc_macro2::Ident;
use quote::quote;

use super::{Generator, carry::Carried, flow::Flow, store::Store};
use crate::{
    Result,
    plan::{Column, Query, Recursive},
};

impl Generator<'_> {
    pub(super) fn recursive(&mut self, recursive: &Recursive) -> Result<Flow> {
        let Recursive { id, seed, step, columns, most_rounds, limit, span } = recursive;
        let limit = limit.as_ref().map(|limit| self.row_count(limit)).transpose()?;
        let (ty, limit) = (quote!(rt::operator::Recursion), limit.map_or(quote!(None), |limit| quote!(Some(#limit))));
        let recursion = self.resource("recursion", ty.clone(), quote!(#ty::new(context, #most_rounds, #limit)));
        let carried = self.round(seed, &recursion, columns)?;
        self.stores.insert(*id, Store { source: recursion.clone(), carried });

        let first_step = self.steps.len();
        let carried = self.round(step, &recursion, columns)?;
        let (steps, more) = (self.steps.split_off(first_step), self.attempt(quote!(#recursion.next_round()), *span));
        self.steps.push(quote! {
            let mut #recursion = #recursion;
            while #more { #(#steps)* }
        });
        let source = self.resource("rounds", quote!(rt::operator::Stored), quote!(#recursion.finish()));
        self.stores.insert(*id, Store { source, carried });
        Ok(self.read_store(*id, columns, "Take the rows of all the rounds"))
    }

    /// Every round writes each column as one that can be null, so that all can be read in one way.
    fn round(&mut self, query: &Query, recursion: &Ident, columns: &[Column]) -> Result<Carried> {
        let mut flow = self.flow(&query.plan)?;
        for (&column, &given) in columns.iter().zip(&query.columns) {
            flow.push(self.bind(column, &self.column(given).optional()));
        }
        Ok(self.keep_rows(flow, recursion, columns, "keep as a round"))
    }
}
