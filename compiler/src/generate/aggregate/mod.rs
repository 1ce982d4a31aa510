//! Code for aggregation.
//!
//! `DISTINCT` calls take two steps. Their inputs first become keys of a table of their own, which drops the repeats and
//! spills as any other does. A second pipeline then feeds what is left to the groups.

mod layout;

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use sparkql_runtime::Type;

use self::layout::{Feed, Field, Layout, Place};
use super::{
    Generator,
    carry::hash_key,
    code::{Code, number},
    flow::Flow,
    state::inputs,
};
use crate::{Result, plan::Aggregate};

impl Generator<'_> {
    pub(super) fn aggregate(&mut self, aggregate: &Aggregate) -> Result<Flow> {
        let mut flow = self.flow(&aggregate.input)?;
        let mut keys = Vec::new();
        for (column, key) in &aggregate.keys {
            let value = self.expr(key)?;
            flow.push(self.bind(*column, &value));
            keys.push(self.column(*column));
        }
        let layout = Layout::of(aggregate);
        let state = self.state_struct(&layout);
        let table = if keys.is_empty() { quote!(rt::operator::Total) } else { quote!(rt::operator::Groups) };
        let groups = self.resource("groups", quote!(#table<#state>), quote!(#table::new(context)));

        let (distinct, plain): (Vec<_>, Vec<_>) = layout.feeds.iter().partition(|feed| feed.call.distinct);
        // An unfiltered distinct call reaches every group later.
        if !plain.is_empty() || distinct.iter().all(|feed| feed.call.filter.is_some()) {
            self.find_state(&mut flow, &groups, &keys);
        }
        for feed in plain {
            let update =
                |this: &mut Self, inputs: &[Code]| this.updates(&layout, feed, inputs, &quote!(worker.next_position()));
            self.feed(&mut flow, feed, update)?;
        }
        if !distinct.is_empty() {
            flow = self.distinct(flow, &layout, &distinct, &groups, &keys)?;
        }
        flow.describe(if keys.is_empty() { "aggregate" } else { "group" });
        self.run(flow);

        let grouped = self.resource("grouped", quote!(rt::operator::Grouped<#state>), quote!(#groups.finish()?));
        let mut flow = Flow::draining(&grouped, "Take the groups");
        flow.push(read_group(&keys));
        for ((column, call), &(feed, place, choice)) in aggregate.calls.iter().zip(&layout.calls) {
            let Place { field, start, .. } = layout.feeds[feed].states[place];
            let (field, index) = (&layout.fields[field].name, number(start + choice));
            let result = self.state_result(call, column.ty, &quote!(state.#field[#index]));
            flow.push(self.bind(*column, &result));
        }
        Ok(flow)
    }

    fn state_struct(&mut self, layout: &Layout) -> TokenStream {
        if layout.fields.is_empty() {
            return quote!(());
        }
        let name = format_ident!("{}", self.names.fresh("state").to_string().replace("state_", "State"));
        let fields = layout.fields.iter().map(|Field { name, ty, length }| {
            let length = number(*length);
            quote!(#name: [#ty; #length])
        });
        self.functions.push(quote!(rt::states! { struct #name { #(#fields),* } }));
        quote!(#name)
    }

    /// Binds `state` to that of the row's group.
    pub(super) fn find_state(&mut self, flow: &mut Flow, groups: &Ident, keys: &[Code]) {
        let lane = self.names.fresh("lane");
        flow.lane(&lane, quote!(#groups.lane(worker)));
        let state = if keys.is_empty() { quote!(#lane.state()) } else { state_for(&lane, keys) };
        flow.push(quote!(let state = #state;));
    }

    /// Runs what `take` makes of the feed's inputs, on the rows that pass its filter. A selector binds `choice`.
    fn feed(
        &mut self,
        flow: &mut Flow,
        feed: &Feed,
        take: impl FnOnce(&mut Self, &[Code]) -> TokenStream,
    ) -> Result<()> {
        let mut body = TokenStream::new();
        let mut values = self.exprs(inputs(feed.call))?;
        for (value, input) in values.iter_mut().zip(inputs(feed.call)) {
            if value.variable.is_none() && input.as_literal().is_none() {
                let name = self.names.fresh("input");
                body.extend(quote!(let #name = #value;));
                *value = Code::variable(&name, value.ty, value.nullable);
            }
        }
        body.extend(take(self, &values));
        let code = match (feed.selector, &feed.call.filter) {
            (Some(selector), _) => {
                let mut choices: Vec<_> = feed.choices.iter().collect();
                choices.sort_by_key(|&(_, choice)| choice);
                let constants = choices.iter().map(|(constant, _)| Code::literal(constant, selector.ty));
                let ty = quote!(rt::operator::Choices);
                let choices = self.resource("choices", ty.clone(), quote!(#ty::new(&[#(#constants),*])));
                let (selector, scratch) = (self.expr(selector)?, self.names.fresh("key"));
                flow.start(quote!(let mut #scratch = rt::row::Key::default();));
                quote!(if let Some(choice) = #choices.find(#selector, &mut #scratch) { #body })
            }
            (None, Some(filter)) => {
                let passes = self.condition(filter)?;
                quote!(if #passes { #body })
            }
            (None, None) => body,
        };
        flow.push(code);
        Ok(())
    }

    fn updates(&mut self, layout: &Layout, feed: &Feed, inputs: &[Code], position: &TokenStream) -> TokenStream {
        let updates = feed.states.iter().map(|place| {
            let (field, start) = (&layout.fields[place.field].name, number(place.start));
            let index = match feed.selector {
                Some(_) if place.start == 0 => quote!(choice),
                Some(_) => quote!(#start + choice),
                None => quote!(#start),
            };
            self.update_state(place.call, &quote!(state.#field[#index]), inputs, position)
        });
        updates.collect()
    }

    /// Ends `flow` in a table of the distinct inputs of `feeds`, and gives the flow from that table to `groups`.
    fn distinct(
        &mut self,
        mut flow: Flow,
        layout: &Layout,
        feeds: &[&Feed],
        groups: &Ident,
        keys: &[Code],
    ) -> Result<Flow> {
        let ordered = feeds.iter().flat_map(|feed| &feed.states).any(|place| place.call.takes_position());
        let state = if ordered { quote!(rt::function::aggregate::pick::Earliest) } else { quote!(()) };
        let seen =
            self.resource("seen", quote!(rt::operator::Groups<#state>), quote!(rt::operator::Groups::new(context)));
        let lane = self.names.fresh("lane");
        flow.lane(&lane, quote!(#seen.lane(worker)));
        let note_position = ordered.then(|| quote!(.update(worker.next_position())));

        let mut arms = Vec::new();
        for (tag, feed) in (0_i32..).zip(feeds) {
            self.feed(&mut flow, feed, |this, inputs| {
                let variables: Vec<_> = inputs.iter().filter(|input| input.variable.is_some()).cloned().collect();
                let (reads, updates) =
                    (read_keys(&variables), this.updates(layout, feed, inputs, &quote!(seen.position())));
                let read_choice = feed.selector.map(|_| quote!(let choice = key.get::<i32>(arena) as usize;));
                arms.push(quote!(#read_choice #reads #updates));
                let numbers = [(feeds.len() > 1).then(|| quote!(#tag)), feed.selector.map(|_| quote!(choice as i32))];
                let numbers = numbers.into_iter().flatten().map(|number| Code::new(number, Type::Int, false));
                let state = state_for(&lane, &[keys, &Vec::from_iter(numbers), &variables].concat());
                quote!(#state #note_position;)
            })?;
        }
        flow.describe("note the distinct arguments");
        self.run(flow);

        let distinct = self.resource("distinct", quote!(rt::operator::Grouped<#state>), quote!(#seen.finish()?));
        let mut flow = Flow::draining(&distinct, "Take the distinct arguments");
        flow.push(read_group(keys));
        flow.push(quote!(let (rest, seen) = (key, state);));
        self.find_state(&mut flow, groups, keys);
        flow.push(quote!(let mut key = rest;));
        let (last, tags) = (arms.pop(), 0_i32..);
        let arms: Vec<_> = tags.zip(arms).map(|(tag, arm)| quote!(#tag => { #arm })).collect();
        flow.push(if arms.is_empty() {
            quote!(#last)
        } else {
            quote!(match key.get::<i32>(arena) { #(#arms)* _ => { #last } })
        });
        Ok(flow)
    }
}

/// The state that `lane` has for these values.
fn state_for(lane: &Ident, key: &[Code]) -> TokenStream {
    if let [only] = key
        && (only.ty.is_integer() || only.ty == Type::Date)
    {
        let only = only.optional();
        return quote!(#lane.state_of_integer(#only)?);
    }
    let key = hash_key(key);
    quote!(#lane.state(#key)?)
}

/// Binds `state` and the variables of `keys` from a group's record. The rest of its key stays in `key`.
fn read_group(keys: &[Code]) -> TokenStream {
    let keys = read_keys(keys);
    quote!(let (mut key, state) = record; #keys)
}

fn read_keys(variables: &[Code]) -> TokenStream {
    let (names, types) = (variables.iter().map(|value| &value.variable), variables.iter().map(Code::rust_type));
    quote!(#(let #names = key.get::<#types>(arena);)*)
}
