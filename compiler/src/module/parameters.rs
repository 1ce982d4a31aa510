//! A script's parameters, as Rust code passes them.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use sparkql_runtime::Type;

use super::{identifier, not_a_field, rows::scalar_type};
use crate::{
    Diagnostic, Result,
    plan::{Comparison, Expr, Op, Plan, Script, Target, path_among},
};

pub struct Parameter {
    pub name: String,
    pub field: Ident,
    pub kind: Kind,
    /// The Rust type of a value that is not null.
    pub ty: TokenStream,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Value,
    /// The script tests it for null, so its field is an `Option`.
    Optional,
    /// It is only ever the whole path of files that are read, so a reader can stand for it.
    Source,
}

pub(super) fn of(script: &Script) -> Result<Vec<Parameter>> {
    let (mut paths, mut others) = (Vec::new(), Vec::new());
    for statement in &script.statements {
        if let Target::Files(write) = &statement.target {
            others.extend(write.options.iter().map(|(_, value)| value));
        }
        statement.query.plan.visit(&mut |plan| {
            others.extend(plan.exprs());
            let Plan::Scan(scan) = plan else { return };
            let path = path_among(&scan.source.options).filter(|path| path.args.is_empty());
            paths.extend(path);
            others.extend(
                scan.source
                    .options
                    .iter()
                    .map(|(_, value)| value)
                    .filter(|&value| !path.is_some_and(|path| std::ptr::eq(path, value))),
            );
        });
    }
    let parameter = |(at, parameter): (usize, &crate::plan::Parameter)| {
        let is_it = |expr: &Expr| expr.op == Op::Parameter(at);
        let anywhere = |test: &dyn Fn(&Expr) -> bool| others.iter().any(|expr| expr.any(test));
        let kind = if paths.iter().any(|path| is_it(path)) && !anywhere(&is_it) {
            Kind::Source
        } else if anywhere(&|expr| tested_for_null(expr).iter().any(|tested| is_it(without_casts(tested)))) {
            Kind::Optional
        } else {
            Kind::Value
        };
        let unsupported =
            || Diagnostic::unsupported(format_args!("a parameter of the type {}", parameter.ty.sql()), parameter.span);
        let ty = if kind == Kind::Source {
            quote!(::sparkql::Source)
        } else {
            rust_type(parameter.ty).ok_or_else(unsupported)?
        };
        let field =
            identifier(&parameter.name).ok_or_else(|| not_a_field("parameter", &parameter.name, parameter.span))?;
        Ok(Parameter { name: parameter.name.clone(), field, kind, ty })
    };
    script.parameters.iter().enumerate().map(parameter).collect()
}

fn tested_for_null(expr: &Expr) -> &[Expr] {
    match expr.op {
        Op::IsNull | Op::Compare(Comparison::Same) => &expr.args,
        Op::Coalesce => expr.args.split_last().map_or(&[], |(_, tested)| tested),
        _ => &[],
    }
}

fn without_casts(expr: &Expr) -> &Expr {
    if let Op::Cast(_) = expr.op { without_casts(&expr.args[0]) } else { expr }
}

fn rust_type(ty: Type) -> Option<TokenStream> {
    match ty {
        Type::Array(element) => rust_type(*element).map(|element| quote!(::std::vec::Vec<#element>)),
        _ => scalar_type(ty).filter(|_| !matches!(ty, Type::Void | Type::YearMonth(..))),
    }
}

/// `Params` and `query`.
pub(super) fn declare(parameters: &[Parameter]) -> TokenStream {
    let fields = parameters.iter().map(|Parameter { name, field, kind, ty }| {
        let doc = format!(" The value of `:{name}`.");
        if *kind == Kind::Optional {
            quote!(#[doc = #doc] pub #field: Option<#ty>)
        } else {
            quote!(#[doc = #doc] pub #field: #ty)
        }
    });
    let arguments = parameters.iter().map(|Parameter { name, field, kind, ty }| match kind {
        Kind::Source => quote!(::sparkql::private::source(#name, params.#field)),
        _ => quote!(::sparkql::Argument::<#ty>::bound(&params.#field)),
    });
    quote! {
        /// The query's parameters.
        #[derive(Debug)]
        #[allow(warnings, unused, clippy::all, clippy::pedantic, clippy::nursery)]
        pub struct Params { #(#fields,)* }

        /// The query, ready to run with these parameters.
        #[allow(warnings, unused, clippy::all, clippy::pedantic, clippy::nursery)]
        pub fn query(params: Params) -> ::sparkql::Query<Row> {
            bound(Vec::from([#(#arguments),*]))
        }
    }
}
