//! Code for one aggregate call: its state's type, its update and its result. Groups and window frames share it.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use sparkql_runtime::{Arena, Type, Value};

use super::{
    Generator,
    call::returned,
    code::{Code, boxed_constant, grouped, native},
    names::fixed,
    sort::sort_key,
};
use crate::{
    plan::{AggregateCall, Expr},
    typing::passing::{Form, Passing, RustSignature},
};

/// The parts of a declaration's path: `sparkql_runtime::function::aggregate::pick::Greatest<A>::max`.
struct Path {
    /// From the runtime's root on, ending with the state's name.
    state: Vec<Ident>,
    /// How many arguments the state keeps.
    kept: usize,
    result: Ident,
}

impl Path {
    fn of(call: &AggregateCall) -> Path {
        let (state, result) = call.function.path.rsplit_once("::").expect("a path has a module");
        let (state, kept) = state.split_once('<').map_or((state, 0), |(state, kept)| (state, kept.split(',').count()));
        Path { state: state.split("::").skip(1).map(|name| fixed(name.trim())).collect(), kept, result: fixed(result) }
    }
}

/// The type that implements `rt::operator::State` for `call`.
pub fn state_type(call: &AggregateCall) -> TokenStream {
    let Path { state, kept, .. } = Path::of(call);
    let kept = call.args[..kept].iter().map(|arg| match arg.ty {
        Type::String => quote!(rt::function::aggregate::KeptText),
        ty if ty.is_nested() || matches!(ty, Type::Void | Type::Binary | Type::Interval | Type::Variant) => {
            quote!(rt::function::aggregate::KeptValue)
        }
        ty => {
            let native = native(ty);
            quote!(rt::function::aggregate::KeptNumber<#native>)
        }
    });
    let kept = (kept.len() > 0).then(|| quote!(<#(#kept),*>));
    quote!(rt #(::#state)* #kept)
}

pub fn state_name(call: &AggregateCall) -> String {
    Path::of(call).state.last().map_or_else(String::new, Ident::to_string)
}

/// What `call` takes from each row: its arguments, and then its `WITHIN GROUP` keys. Or else a saved state.
pub fn inputs(call: &AggregateCall) -> impl Iterator<Item = &Expr> {
    let args = call.partial.merges.as_ref().map_or(&call.args[..], std::slice::from_ref);
    args.iter().chain(call.order.iter().map(|key| &key.expr))
}

impl Generator<'_> {
    /// A statement that adds a row to `state`. `inputs` are the values of [`inputs`], and `position` is a `u64` that
    /// grows with the rows' order. The call's filter and `DISTINCT` are the caller's to apply.
    pub(super) fn update_state(
        &mut self,
        call: &AggregateCall,
        state: &TokenStream,
        inputs: &[Code],
        position: &TokenStream,
    ) -> TokenStream {
        if call.partial.merges.is_some() {
            let saved = inputs[0].optional();
            return quote!(rt::operator::merge_saved(&mut #state, #saved););
        }
        let (args, order) = inputs.split_at(call.args.len());
        let mut args = args.iter().zip(&call.args);
        let (mut guards, mut passed) = (Vec::new(), Vec::new());
        let mut pass = |form: &Form, (value, arg): (&Code, &Expr)| {
            if form.nullable || !value.nullable {
                return self.passed(form, value, arg);
            }
            let name = self.names.fresh("value");
            guards.push(quote!(Some(#name) = #value));
            self.passed(form, &Code::variable(&name, value.ty, false), arg)
        };
        for (&(_, ty), passing) in call.function.parameters.iter().zip(RustSignature::of(call.function).parameters) {
            passed.push(match (ty, passing) {
                ("Position", _) => position.clone(),
                ("WithinGroup", _) if order.is_empty() => quote!(&[]),
                ("WithinGroup", _) => {
                    let key = sort_key(&call.order, order);
                    quote!(rt::row::SortKey::in_arena(arena, |key| { #key }))
                }
                (_, Passing::One(form)) => pass(&form, args.next().expect("each parameter has an argument")),
                (_, Passing::Rest(form)) => {
                    let rest = args.by_ref().map(|arg| pass(&form, arg));
                    quote!(&[#(#rest),*])
                }
                (_, other) => unreachable!("an aggregate's update takes no {other:?}"),
            });
        }
        let update = quote!(#state.update(#(#passed),*););
        guards.iter().rev().fold(update, |update, guard| quote!(if let #guard { #update }))
    }

    /// The result of `call`, of type `ty`, from `state`.
    pub(super) fn state_result(&mut self, call: &AggregateCall, ty: Type, state: &TokenStream) -> Code {
        if call.partial.saves {
            return Code::new(quote!(rt::operator::saved_in(arena, &#state)), Type::Binary, false);
        }
        let arena = Arena::new();
        let arguments = call.args.iter().map(|arg| {
            let value = boxed_constant(arg.as_literal().map_or(Value::Null, |each| each.to_value(arg.ty, &arena)));
            let ty = self.sql_type(arg.ty);
            quote!(rt::Typed { value: #value, ty: #ty })
        });
        let arguments: Vec<_> = arguments.collect();
        let arguments = self.constant("arguments", quote!(&[rt::Typed]), quote!(&[#(#arguments),*]));
        let (method, sql_type) = (Path::of(call).result, self.sql_type(ty));
        let mut result =
            quote!(#state.#method(&rt::function::aggregate::Call { arena, ty: #sql_type, arguments: #arguments }));
        let signature = RustSignature::of(call.function);
        if signature.fallible {
            result = self.attempt(result, call.span);
        }
        returned(grouped(result), &signature.result, ty)
    }
}
