//! Code for sorting, and for top-N.

use proc_macro2::TokenStream;
use quote::quote;

use super::{Generator, code::Code, flow::Flow};
use crate::{
    Result,
    plan::{Expr, Plan, SortKey},
};

impl Generator<'_> {
    pub(super) fn sort(&mut self, input: &Plan, keys: &[SortKey], limit: Option<&Expr>) -> Result<Flow> {
        let mut flow = self.flow(input)?;
        let limit = limit.map(|limit| self.row_count(limit)).transpose()?;
        flow.describe(if limit.is_some() { "keep the first in order" } else { "sort" });
        let limit = limit.map_or(quote!(None), |limit| quote!(Some(#limit)));
        let sort = self.resource("sort", quote!(rt::operator::Sort), quote!(rt::operator::Sort::new(context, #limit)));
        let lane = self.names.fresh("lane");
        flow.lane(&lane, quote!(#sort.lane(worker)));

        let carried = self.carry(&input.columns());
        let key = sort_key(keys, &self.exprs(keys.iter().map(|key| &key.expr))?);
        let row = carried.write(&quote!(row));
        flow.push(quote! {
            let key = #lane.key();
            #key
            if let Some(row) = #lane.row() {
                #row
                #lane.push()?;
            }
        });
        self.run(flow);
        self.forget(&input.columns());

        let sorted = self.resource("sorted", quote!(rt::operator::Sorted), quote!(#sort.finish()?));
        let mut flow = Flow::draining(&sorted, "Take the sorted rows");
        flow.push(quote!(let mut row = record;));
        flow.push(self.read_carried(&carried, &quote!(row)));
        Ok(flow)
    }
}

/// Puts the values of `keys` in the variable `key`, an `rt::row::SortKey`.
pub fn sort_key(keys: &[SortKey], values: &[Code]) -> TokenStream {
    let parts = keys.iter().zip(values).map(|(&SortKey { descending, nulls_first, .. }, value)| {
        let order = match (descending, nulls_first) {
            (false, true) => quote!(rt::row::Order::ASCENDING),
            (true, false) => quote!(rt::row::Order::DESCENDING),
            _ => quote!(rt::row::Order { descending: #descending, nulls_first: #nulls_first }),
        };
        if value.nullable { quote!(key.put_nullable(#value, #order);) } else { quote!(key.put(#value, #order);) }
    });
    parts.collect()
}
