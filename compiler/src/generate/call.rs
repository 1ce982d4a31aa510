//! Code for the call of a declared function, from its Rust signature.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use sparkql_runtime::{Type, decimal, function::Declaration};

use super::{
    Generator,
    code::{Code, grouped, native, number},
};
use crate::{
    Result,
    plan::{Expr, Op},
    typing::{
        constant_options,
        passing::{Form, Held, Passing, RustSignature},
    },
};

impl Generator<'_> {
    pub(super) fn call(&mut self, declaration: &Declaration, call: &Expr) -> Result<Code> {
        let signature = RustSignature::of(declaration);
        let sure = signature.pair(&call.args).flat_map(|(passing, args)| match passing {
            Passing::One(form) | Passing::Rest(form) if !form.nullable => args,
            _ => &[],
        });
        let sure = self.exprs(sure)?;
        self.unless_null(sure, |generator, sure| {
            let mut sure = sure.iter().cloned();
            let arguments = signature
                .pair(&call.args)
                .map(|(passing, args)| generator.parameter(passing, args, call.ty, &mut sure));
            let arguments = arguments.collect::<Result<Vec<_>>>()?;
            let function = runtime_path(declaration.path.split_once("::").map_or(declaration.path, |(_, path)| path));
            let result = quote!(#function(#(#arguments),*));
            let result = if signature.fallible { generator.attempt(result, call.span) } else { result };
            Ok(returned(grouped(result), &signature.result, call.ty))
        })
    }

    /// What one Rust parameter receives. `sure` gives, in order, the arguments that are known not to be null.
    fn parameter(
        &mut self,
        passing: &Passing,
        args: &[Expr],
        result: Type,
        sure: &mut dyn Iterator<Item = Code>,
    ) -> Result<TokenStream> {
        let mut pass = |form: &Form, arg: &Expr| {
            let value = match (!form.nullable).then(|| sure.next()).flatten() {
                Some(value) => value,
                None => self.expr(arg)?,
            };
            Ok(self.passed(form, &value, arg))
        };
        Ok(match (passing, args.first()) {
            (Passing::One(form), Some(arg)) => pass(form, arg)?,
            (Passing::Rest(form), _) => {
                let values = args.iter().map(|arg| pass(form, arg)).collect::<Result<Vec<_>>>()?;
                quote!(&[#(#values),*])
            }
            (Passing::Lambda, Some(lambda)) => self.lambda(lambda)?,
            (Passing::Options, options) => {
                let options = options.map(constant_options).transpose()?.unwrap_or_default();
                let (keys, values): (Vec<_>, Vec<_>) = options.into_iter().unzip();
                quote!(&[#((#keys, #values)),*])
            }
            // One of the function's shapes has fewer arguments than the others.
            (Passing::One(Form { held: Held::Value, optional: false, .. }), None) => quote!(rt::Value::Null),
            (Passing::One(_) | Passing::Lambda, None) => quote!(None),
            (Passing::Arena, _) => quote!(arena),
            (Passing::Worker, _) => quote!(worker),
            (Passing::Zone, _) => self.zone(),
            (Passing::ResultType, _) => self.sql_type(result),
        })
    }

    /// `value`, which is the code for `arg`, in the form that a parameter takes.
    pub(super) fn passed(&mut self, form: &Form, value: &Code, arg: &Expr) -> TokenStream {
        if form.optional && value.nullable && form.held != Held::Native {
            let held = Code::variable(&format_ident!("held"), value.ty, false);
            if let Held::Prepared(path) = &form.held {
                let path = runtime_path(path);
                let made = self.attempt(quote!(#value.map(rt::function::prepare::<#path>).transpose()), arg.span);
                return quote!(#made.as_deref());
            }
            let inner = self.passed(&Form { optional: false, ..form.clone() }, &held, arg);
            return quote!(#value.map(|held| #inner));
        }
        let bare = match &form.held {
            Held::Native if form.optional => return value.optional().to_token_stream(),
            Held::Native => quote!(#value),
            Held::Decimal => as_decimal(value),
            Held::Value => value.boxed(),
            Held::Typed => {
                let (boxed, ty) = (value.boxed(), self.sql_type(value.ty));
                quote!(rt::Typed { value: #boxed, ty: #ty })
            }
            Held::Prepared(path) => self.prepared(&runtime_path(path), value, arg),
        };
        if form.optional { quote!(Some(#bare)) } else { bare }
    }

    /// A reference to what the type `path` makes of the string `value`.
    fn prepared(&mut self, path: &TokenStream, value: &Code, arg: &Expr) -> TokenStream {
        let Some(text) = arg.as_str() else {
            let made = self.attempt(quote!(rt::function::prepare::<#path>(#value)), arg.span);
            return quote!(&*#made);
        };
        let ty = quote!(rt::function::Prepared<#path>);
        let prepared = self.constant("prepared", ty, quote!(rt::function::Prepared::new(#text)));
        self.attempt(quote!(#prepared.get()), arg.span)
    }

    fn lambda(&mut self, lambda: &Expr) -> Result<TokenStream> {
        let variables = if let Op::Lambda(variables) = &lambda.op { variables.as_slice() } else { &[] };
        let names: Vec<_> = variables.iter().map(|&variable| self.declare(variable, true)).collect();
        let types = variables.iter().map(|variable| native(variable.ty));
        let body = self.expr(&lambda.args[0])?.boxed();
        Ok(quote!(&mut |#(#names),*| {
            #(let #names = #names.get::<#types>();)*
            Ok(#body)
        }))
    }
}

/// `function::array::size` as generated code must spell it.
fn runtime_path(path: &str) -> TokenStream {
    let parts = path.split("::").map(|part| format_ident!("{part}"));
    quote!(rt #(::#parts)*)
}

/// An `rt::Decimal` from the digits of a decimal that is not null.
pub(super) fn as_decimal(digits: &Code) -> TokenStream {
    let (precision, scale) = decimal_shape(digits.ty);
    quote!(rt::Decimal::new(#digits, #precision, #scale))
}

pub(super) fn decimal_shape(ty: Type) -> (proc_macro2::Literal, proc_macro2::Literal) {
    let (precision, scale) = decimal::shape(ty);
    (number(precision.into()), number(scale.into()))
}

/// The value of type `ty` in what a function gave.
pub(super) fn returned(result: TokenStream, form: &Form, ty: Type) -> Code {
    match (&form.held, form.optional) {
        (Held::Value, false) => Code::unboxed(result, ty),
        (Held::Value, true) => Code::unboxed(quote!(#result.unwrap_or_default()), ty),
        (Held::Decimal, false) => Code::new(quote!(#result.digits), ty, false),
        (Held::Decimal, true) => Code::new(quote!(#result.map(|decimal| decimal.digits)), ty, true),
        (_, optional) => Code::new(result, ty, optional),
    }
}
