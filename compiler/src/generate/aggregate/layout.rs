//! Arranges an aggregation's calls so that rows and rustc do the least work.

use std::collections::HashMap;

use proc_macro2::{Ident, TokenStream};
use quote::format_ident;

use crate::{
    generate::state::{state_name, state_type},
    plan::{Aggregate, AggregateCall, Comparison, Expr, Literal, Op},
};

/// The calls that take the same inputs from the same rows.
pub struct Feed<'a> {
    /// One of them.
    pub call: &'a AggregateCall,
    /// Set if their filters compare this with constants, as a pivot's do. Each constant then has its own states, and a
    /// row looks its states up instead of trying each filter.
    pub selector: Option<&'a Expr>,
    /// The constants, numbered.
    pub choices: HashMap<&'a Literal, usize>,
    pub states: Vec<Place<'a>>,
}

/// The states of one type in a feed. Calls such as `sum(x)` and `avg(x)` share them.
pub struct Place<'a> {
    pub call: &'a AggregateCall,
    pub field: usize,
    /// Where in the field's array the state for the first choice is.
    pub start: usize,
}

/// An array of all the states of one type.
pub struct Field {
    pub name: Ident,
    pub ty: TokenStream,
    pub length: usize,
}

/// Where each call's state lies in the struct for a group.
pub struct Layout<'a> {
    pub feeds: Vec<Feed<'a>>,
    pub fields: Vec<Field>,
    /// For each call: its feed, its place in that, and its choice.
    pub calls: Vec<(usize, usize, usize)>,
}

impl<'a> Layout<'a> {
    pub fn of(aggregate: &'a Aggregate) -> Layout<'a> {
        let mut layout = Layout { feeds: Vec::new(), fields: Vec::new(), calls: Vec::new() };
        aggregate.calls.iter().for_each(|(_, call)| layout.add(call));
        for feed in &mut layout.feeds {
            for place in &mut feed.states {
                place.start = layout.fields[place.field].length;
                layout.fields[place.field].length += feed.choices.len().max(1);
            }
        }
        layout
    }

    fn add(&mut self, call: &'a AggregateCall) {
        let (ty, number) = (state_type(call), self.fields.len() + 1);
        let field = find_or_add(
            &mut self.fields,
            |field| field.ty.to_string() == ty.to_string(),
            || Field { name: format_ident!("{}_{number}", state_name(call).to_lowercase()), ty: ty.clone(), length: 0 },
        );
        let (selector, constant) = call.filter.as_ref().and_then(selection).unzip();
        let shares = |feed: &Feed| {
            let same_rows = feed.selector == selector && (selector.is_some() || feed.call.filter == call.filter);
            let volatile = || call.exprs().into_iter().any(Expr::is_volatile);
            let first = feed.call;
            same_rows
                && (first.distinct, &first.args, &first.order) == (call.distinct, &call.args, &call.order)
                && first.partial.merges == call.partial.merges
                && !volatile()
        };
        let new = || Feed { call, selector, choices: HashMap::new(), states: Vec::new() };
        let feed = find_or_add(&mut self.feeds, shares, new);
        let Feed { choices, states, .. } = &mut self.feeds[feed];
        let place = find_or_add(states, |place| place.field == field, || Place { call, field, start: 0 });
        let next = choices.len();
        self.calls.push((feed, place, constant.map_or(0, |constant| *choices.entry(constant).or_insert(next))));
    }
}

fn find_or_add<T>(items: &mut Vec<T>, is_it: impl Fn(&T) -> bool, new: impl FnOnce() -> T) -> usize {
    items.iter().position(is_it).unwrap_or_else(|| {
        items.push(new());
        items.len() - 1
    })
}

/// The two sides of `selector = constant`, if the constant can be a pattern.
fn selection(filter: &Expr) -> Option<(&Expr, &Literal)> {
    let (Op::Compare(Comparison::Equal | Comparison::Same), [selector, constant]) = (&filter.op, &filter.args[..])
    else {
        return None;
    };
    let constant =
        constant.as_literal().filter(|constant| matches!(constant, Literal::Integer(_) | Literal::Str(_)))?;
    Some((selector, constant))
}
