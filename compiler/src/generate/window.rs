//! Code for window calls: a sort that also carries what each call needs, and a pipeline over its partitions.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::quote;
use sparkql_runtime::Type;

use super::{
    Generator,
    code::{Code, number},
    flow::Flow,
    names::fixed,
    sort::sort_key,
    state::{inputs, state_type},
};
use crate::{
    Diagnostic, Result,
    plan::{AggregateCall, Bound, Column, Expr, Frame, SortKey, Window, WindowCall},
};

/// Up to this many rows for each partition are quicker to keep in a hash table than to sort for.
const MOST_KEPT: u64 = 64;

/// What the calls store with each row.
struct Fields<'a> {
    order: &'a [SortKey],
    /// The values of `order`.
    keys: Vec<Code>,
    /// For each field, the statements that fill the writer `row`.
    writes: Vec<TokenStream>,
}

/// How a call is computed from the fields. The code for the result is written once the columns are read again.
struct Planned<'a> {
    call: &'a WindowCall,
    /// Makes what each thread keeps for the call.
    helper: Option<TokenStream>,
    /// The values that were stored, and the constants that were not.
    inputs: Vec<Code>,
}

impl Fields<'_> {
    /// The number of the field that `write` fills.
    fn add(&mut self, write: TokenStream) -> Literal {
        let text = write.to_string();
        number(self.writes.iter().position(|known| known.to_string() == text).unwrap_or_else(|| {
            self.writes.push(write);
            self.writes.len() - 1
        }))
    }

    /// A field that compares as `value` would in the window's order.
    fn add_key(&mut self, value: &Code) -> Literal {
        let key = sort_key(self.order, &[Code::variable(&fixed("value"), value.ty, true)]);
        let value = value.optional();
        self.add(quote! {
            let value = #value;
            row.put(rt::row::SortKey::in_arena(arena, |key| { #key }));
        })
    }
}

impl Generator<'_> {
    pub(super) fn window(&mut self, window: &Window) -> Result<Flow> {
        let mut flow = self.flow(&window.input)?;
        let partition = self.evaluate(&mut flow, &window.partition)?;
        let keys = self.evaluate(&mut flow, window.order.iter().map(|key| &key.expr))?;
        if let Some(limit @ ..=MOST_KEPT) = window.limit.filter(|_| !partition.is_empty()) {
            return Ok(self.keep_best(flow, window, &partition, &keys, limit));
        }

        let carried = self.carry(&window.input.columns());
        let mut fields = Fields { order: &window.order, keys, writes: vec![carried.write(&quote!(row))] };
        let calls = window.calls.iter().map(|(_, call)| self.plan_call(call, &mut fields));
        let calls = calls.collect::<Result<Vec<_>>>()?;
        let sort = self.sort_partitions(flow, window, &partition, &fields);

        let ty = quote!(rt::operator::window::Partitions);
        let partitions = self.resource("partitions", ty.clone(), quote!(#ty::new(context, #sort.finish()?)?));
        let mut flow = Flow::draining(&partitions, "Compute window calls");
        flow.push(quote!(let mut row = record.carried();));
        flow.push(self.read_carried(&carried, &quote!(row)));
        for (&(column, _), planned) in window.calls.iter().zip(calls) {
            let helper = self.names.fresh("call");
            if let Some(new) = &planned.helper {
                flow.start(quote!(let mut #helper = #new;));
            }
            let value = self.call_result(column, &planned, &helper)?;
            flow.push(self.bind(column, &value));
        }
        Ok(flow)
    }

    /// Ends `flow` in a sort, and gives its name.
    fn sort_partitions(&mut self, mut flow: Flow, window: &Window, partition: &[Code], fields: &Fields) -> Ident {
        let limit = window.limit.filter(|_| partition.is_empty()).map_or(quote!(None), |limit| quote!(Some(#limit)));
        let sort = self.resource("sort", quote!(rt::operator::Sort), quote!(rt::operator::Sort::new(context, #limit)));
        let lane = self.names.fresh("lane");
        flow.lane(&lane, quote!(#sort.lane(worker)));
        let ascending = |expr: &Expr| SortKey { expr: expr.clone(), descending: false, nulls_first: true };
        let partition = sort_key(&Vec::from_iter(window.partition.iter().map(ascending)), partition);
        let (order, writes) = (sort_key(&window.order, &fields.keys), &fields.writes);
        flow.push(quote! {
            let key = #lane.key();
            #partition
            let partition = key.bytes().len();
            #order
            if let Some(row) = #lane.row() {
                let mut fields = rt::operator::window::Fields::new(row, partition);
                #(let row = fields.add(); #writes)*
                fields.end();
                #lane.push()?;
            }
        });
        flow.describe("sort for a window");
        self.run(flow);
        sort
    }

    fn plan_call<'a>(&mut self, call: &'a WindowCall, fields: &mut Fields) -> Result<Planned<'a>> {
        let (helper, inputs) = match call {
            WindowCall::CumeDist => {
                (Some(self.frame(&Frame { start: Bound::Unbounded, end: Bound::Peers }, fields)?), Vec::new())
            }
            WindowCall::Offset { value, offset, ignore_nulls, .. } => {
                let value = self.expr(value)?.optional();
                let field = fields.add(quote!(row.put(#value);));
                (Some(quote!(rt::operator::window::Pick::offset(#field, #offset, #ignore_nulls))), vec![value])
            }
            WindowCall::Nth { value, nth, ignore_nulls, frame } => {
                let value = self.expr(value)?.optional();
                let (field, frame) = (fields.add(quote!(row.put(#value);)), self.frame(frame, fields)?);
                (Some(quote!(rt::operator::window::Pick::nth(#field, #nth, #ignore_nulls, #frame))), vec![value])
            }
            WindowCall::Aggregate { call, .. } if call.distinct => {
                return Err(Diagnostic::unsupported("DISTINCT in a window call", call.span));
            }
            WindowCall::Aggregate { call, frame } => {
                let values = self.exprs(inputs(call))?;
                let stored = values.iter().zip(inputs(call)).filter(|(_, input)| input.as_literal().is_none());
                let mut write = TokenStream::from_iter(stored.map(|(value, _)| quote!(row.put(#value);)));
                if let Some(filter) = &call.filter {
                    let passes = self.condition(filter)?;
                    write = quote!(let passes = #passes; row.put(passes); if passes { #write });
                }
                let (state, field, frame) = (state_type(call), fields.add(write), self.frame(frame, fields)?);
                (Some(quote!(rt::operator::window::Sliding::<#state>::new(#field, #frame))), values)
            }
            _ => (None, Vec::new()),
        };
        Ok(Planned { call, helper, inputs })
    }

    /// An `rt::operator::window::Frame`.
    fn frame(&mut self, frame: &Frame, fields: &mut Fields) -> Result<TokenStream> {
        let mut bounds = Vec::new();
        for bound in [&frame.start, &frame.end] {
            bounds.push(match bound {
                Bound::Unbounded => quote!(Unbounded),
                Bound::Rows(rows) => quote!(Rows(#rows)),
                Bound::Peers => quote!(Peers),
                Bound::Value(limit) => {
                    let (key, limit) = (fields.add_key(&fields.keys[0].clone()), fields.add_key(&self.expr(limit)?));
                    quote!(Value { key: #key, limit: #limit })
                }
            });
        }
        Ok(quote!(rt::operator::window::Frame::new(#(rt::operator::window::Bound::#bounds),*)))
    }

    fn call_result(&mut self, column: Column, planned: &Planned, helper: &Ident) -> Result<Code> {
        let sure = |value| Code::new(value, column.ty, false);
        let picked = |otherwise: Code| {
            let (ty, otherwise) = (planned.inputs[0].rust_type(), otherwise.optional());
            let value =
                quote!(match #helper.get(&record)? { Some(mut row) => row.get::<#ty>(arena), None => #otherwise });
            Code::new(value, column.ty, true)
        };
        Ok(match planned.call {
            WindowCall::RowNumber => sure(quote!(record.row_number())),
            WindowCall::Rank => sure(quote!(record.rank())),
            WindowCall::DenseRank => sure(quote!(record.dense_rank())),
            WindowCall::PercentRank => sure(quote!(record.percent_rank())),
            WindowCall::CumeDist => sure(quote!(record.share_in(&mut #helper)?)),
            WindowCall::Ntile(tiles) => sure(quote!(record.ntile(#tiles))),
            WindowCall::Offset { default, .. } => picked(self.expr(default)?),
            WindowCall::Nth { .. } => picked(Code::null(column.ty)),
            WindowCall::Aggregate { call, .. } => self.aggregate_result(call, column.ty, &planned.inputs, helper),
        })
    }

    fn aggregate_result(&mut self, call: &AggregateCall, ty: Type, values: &[Code], helper: &Ident) -> Code {
        let (mut values, mut reads) = (values.to_vec(), TokenStream::new());
        for (value, _) in values.iter_mut().zip(inputs(call)).filter(|(_, input)| input.as_literal().is_none()) {
            let (name, ty) = (self.names.fresh("input"), value.rust_type());
            reads.extend(quote!(let #name = row.get::<#ty>(arena);));
            *value = Code::variable(&name, value.ty, value.nullable);
        }
        let skip = call.filter.is_some().then(|| {
            quote!(if !row.get::<bool>(arena) {
                return Ok(());
            })
        });
        let update = self.update_state(call, &quote!(state), &values, &quote!(position));
        let result = self.state_result(call, ty, &quote!(state));
        let result_type = result.rust_type();
        let value = quote! {
            #helper
                .get(
                    &record,
                    &mut |state, mut row, arena, position| { #skip #reads #update Ok(()) },
                    &mut |state, out, arena| { out.put(#result); Ok(()) },
                )?
                .get::<#result_type>(arena)
        };
        Code::new(value, ty, result.nullable)
    }

    /// A window whose only call is `row_number()`, of which only the first `limit` are read.
    fn keep_best(&mut self, mut flow: Flow, window: &Window, partition: &[Code], keys: &[Code], limit: u64) -> Flow {
        let limit = number(limit as usize);
        let state = quote!(rt::operator::window::Best<#limit>);
        let groups = quote!(rt::operator::Groups::new(context));
        let (groups, candidate) =
            (self.resource("best", quote!(rt::operator::Groups<#state>), groups), self.names.fresh("candidate"));
        flow.start(quote!(let mut #candidate = rt::operator::window::Candidate::default();));
        let carried = self.carry(&window.input.columns());
        let (key, row) = (sort_key(&window.order, keys), carried.write(&quote!(row)));
        flow.push(quote! {
            let key = #candidate.key();
            #key
            let row = #candidate.row(worker);
            #row
        });
        self.find_state(&mut flow, &groups, partition);
        flow.push(quote!(state.offer(&mut #candidate)?;));
        flow.describe("keep the first rows of each partition");
        self.run(flow);

        let kept = self.resource("kept", quote!(rt::operator::Grouped<#state>), quote!(#groups.finish()?));
        let mut flow = Flow::draining(&kept, "Take the first rows of each partition");
        flow.nest(quote!(for (mut row, row_number) in record.1.rows()));
        flow.push(self.read_carried(&carried, &quote!(row)));
        for &(column, _) in &window.calls {
            flow.push(self.bind(column, &Code::new(quote!(row_number), Type::Int, false)));
        }
        flow
    }
}
