//! Code for `WITH RECURSIVE`: a loop around the pipelines of its step.

use proc_macro2::Ident;
use quote::quote;

use super::{Generator, flow::Flow};
use crate::{
    Result,
    plan::{Column, Plan, Query, Recursive},
};

impl Generator<'_> {
    pub(super) fn recursive(&mut self, recursive: &Recursive) -> Result<Flow> {
        let Recursive { id, seed, step, columns, most_rounds, limit, span } = recursive;
        let limit = limit.as_ref().map(|limit| self.row_count(limit)).transpose()?;
        let (ty, limit) = (quote!(rt::operator::Recursion), limit.map_or(quote!(None), |limit| quote!(Some(#limit))));
        let recursion = self.resource("recursion", ty.clone(), quote!(#ty::new(context, #most_rounds, #limit)));
        self.recursions.insert(*id, recursion.clone());
        self.round(seed, &recursion, columns)?;

        let first_step = self.steps.len();
        self.round(step, &recursion, columns)?;
        let (steps, more) = (self.steps.split_off(first_step), self.attempt(quote!(#recursion.next_round()), *span));
        self.steps.push(quote! {
            let mut #recursion = #recursion;
            while #more { #(#steps)* }
        });
        let rounds = self.resource("rounds", quote!(rt::operator::Stored), quote!(#recursion.finish()));
        Ok(self.read_rounds(&rounds, columns, "Take the rows of all the rounds"))
    }

    pub(super) fn with(&mut self, id: u32, stored: &Query, body: &Plan) -> Result<Flow> {
        let ty = quote!(rt::operator::Recursion);
        let rounds = self.resource("stored", ty.clone(), quote!(#ty::new(context, u64::MAX, None)));
        self.round(stored, &rounds, &stored.columns)?;
        self.steps.push(quote!(let mut #rounds = #rounds; #rounds.next_round()?;));
        self.recursions.insert(id, rounds);
        self.flow(body)
    }

    pub(super) fn last_round(&mut self, id: u32, columns: &[Column]) -> Flow {
        self.read_rounds(&self.recursions[&id].clone(), columns, "Take the rows of the last round")
    }

    /// Every round writes each column as one that can be null, so that all can be read in one way.
    fn round(&mut self, query: &Query, recursion: &Ident, columns: &[Column]) -> Result<()> {
        let (mut flow, lane) = (self.flow(&query.plan)?, self.names.fresh("lane"));
        flow.lane(&lane, quote!(#recursion.lane(worker)));
        for (&column, &given) in columns.iter().zip(&query.columns) {
            flow.push(self.bind(column, &self.column(given).optional()));
        }
        let row = self.carry(columns).write(&quote!(row));
        flow.push(quote!(let row = #lane.row(); #row #lane.push()?;));
        flow.describe("keep as a round");
        self.run(flow);
        Ok(())
    }

    fn read_rounds(&mut self, source: &Ident, columns: &[Column], story: &str) -> Flow {
        for &column in columns {
            self.declare(column, true);
        }
        let mut flow = Flow::over(source, story);
        flow.push(quote!(let mut row = record;));
        flow.push(self.read_carried(&self.carry(columns), &quote!(row)));
        flow
    }
}
