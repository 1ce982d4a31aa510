//! Code for rows that are computed once and read several times.

use proc_macro2::Ident;
use quote::quote;

use super::{Generator, carry::Carried, flow::Flow};
use crate::{
    Result,
    plan::{Column, Plan, Query},
};

/// Rows that later pipelines read.
#[derive(Clone)]
pub struct Store {
    /// A resource that is a source of rows as bytes.
    pub source: Ident,
    pub carried: Carried,
}

impl Generator<'_> {
    pub(super) fn with(&mut self, id: u32, stored: &Query, body: &Plan) -> Result<Flow> {
        let flow = self.flow(&stored.plan)?;
        let store = self.resource("store", quote!(rt::operator::Store), quote!(rt::operator::Store::new(context)));
        let carried = self.keep_rows(flow, &store, &stored.columns, "store");
        let source = self.resource("stored", quote!(rt::operator::Stored), quote!(#store.finish()));
        self.stores.insert(id, Store { source, carried });
        self.flow(body)
    }

    /// Ends `flow` in `sink`, whose lanes are `rt::operator::StoreLane`s.
    pub(super) fn keep_rows(&mut self, mut flow: Flow, sink: &Ident, columns: &[Column], story: &str) -> Carried {
        let (lane, carried) = (self.names.fresh("lane"), self.carry(columns));
        flow.lane(&lane, quote!(#sink.lane(worker)));
        let row = carried.write(&quote!(row));
        flow.push(quote!(let row = #lane.row(); #row #lane.push()?;));
        flow.describe(story);
        self.run(flow);
        carried
    }

    /// The rows of the store `id`, as `columns`.
    pub(super) fn read_store(&mut self, id: u32, columns: &[Column], story: &str) -> Flow {
        let Store { source, carried } = self.stores[&id].clone();
        let mut flow = Flow::over(&source, story);
        flow.push(quote!(let mut row = record;));
        flow.push(self.read_carried(&carried.renamed(columns), &quote!(row)));
        flow
    }
}
