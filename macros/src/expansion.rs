//! What the macros stand for.

use std::{env, fs, path::PathBuf};

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use sparkql_compiler::{
    Source,
    expand::Macros,
    module::{self, Kind, Parameter, Setting},
    plan::Connector,
};
use sparkql_runtime::{error::nearest, scan::Surveyor};
use syn::{Error, Expr, ExprLit, Lit, LitStr, Result, ext::IdentExt, spanned::Spanned};

use crate::input::{Argument, Module};

/// A macro can tell cargo of a file only by including it, and rustc then reads all of it.
const LARGEST_WATCHED: u64 = 16 << 20;

const SURVEYORS: &[(Connector, Surveyor)] = &[
    #[cfg(feature = "arrow")]
    (Connector::Arrow, sparkql_arrow::survey),
    #[cfg(feature = "parquet")]
    (Connector::Parquet, sparkql_parquet::survey),
];

pub struct Script {
    source: Source,
    file: Option<PathBuf>,
    span: Span,
}

fn package_folder() -> PathBuf {
    env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from).unwrap_or_default()
}

impl Script {
    pub fn inline(literal: &LitStr) -> Result<Script> {
        // Blank lines in front make the SQL's line numbers those of the Rust file.
        let place = literal.span().unwrap();
        let text = "\n".repeat(place.line().saturating_sub(1)) + &literal.value();
        Ok(Script { source: Source::new(place.file(), text), file: None, span: literal.span() })
    }

    pub fn in_file(literal: &LitStr) -> Result<Script> {
        let (file, span) = (package_folder().join(literal.value()), literal.span());
        let source = Source::read(&file)
            .map_err(|error| Error::new(span, format!("{} cannot be read: {error}", literal.value())))?;
        Ok(Script { source: Source { name: literal.value(), ..source }, file: Some(file), span })
    }

    /// The items of the script's module, and its parameters.
    fn compile(&self, attributes: TokenStream) -> Result<(TokenStream, Vec<Parameter>)> {
        let setting = Setting { macros: &Macros::default(), attributes, base: package_folder(), surveyors: SURVEYORS };
        let module = module::compile(&self.source, setting)
            .map_err(|mistake| Error::new(self.span, mistake.render(&self.source)))?;
        let items: TokenStream = module.items.parse()?;
        let watched = self.file.iter().chain(&module.depends_on);
        let watched =
            watched.filter(|file| file.metadata().is_ok_and(|it| it.is_file() && it.len() <= LARGEST_WATCHED));
        let watched = watched.filter_map(|file| fs::canonicalize(file).ok()?.into_os_string().into_string().ok());
        Ok((quote!(#items #(const _: &[u8] = ::core::include_bytes!(#watched);)*), module.parameters))
    }

    pub fn module(&self, Module { attributes, visibility, name, .. }: &Module) -> Result<TokenStream> {
        let of_module = |attribute: &&syn::Attribute| ["doc", "cfg"].iter().any(|name| attribute.path().is_ident(name));
        let (outer, of_rows): (Vec<_>, Vec<_>) = attributes.iter().partition(of_module);
        let (items, _) = self.compile(quote!(#(#of_rows)*))?;
        // A derive may be named as the code around the macro has imported it.
        Ok(
            quote!(#(#outer)* #visibility mod #name { #[allow(unused_imports, clippy::wildcard_imports)] use super::*; #items }),
        )
    }

    pub fn call(&self, arguments: &[Argument]) -> Result<TokenStream> {
        let (items, parameters) = self.compile(TokenStream::new())?;
        let variable = |parameter: &Parameter| format_ident!("argument_{}", parameter.name, span = Span::mixed_site());
        let (mut errors, mut bindings) = (Vec::new(), Vec::new());
        for (at, Argument { name, value }) in arguments.iter().enumerate() {
            match parameters.iter().find(|parameter| name.unraw() == parameter.name) {
                Some(_) if arguments[..at].iter().any(|earlier| earlier.name == *name) => {
                    errors.push(Error::new(name.span(), format!("`{name}` is given twice")));
                }
                Some(parameter) => {
                    let (variable, bound) = (variable(parameter), bound(parameter, value));
                    bindings.push(quote!(let #variable = #bound;));
                }
                None => {
                    let near = nearest(&name.to_string(), parameters.iter().map(|parameter| parameter.name.as_str()));
                    let hint = near.map(|near| format!("; did you mean `{near}`?")).unwrap_or_default();
                    errors.push(Error::new(name.span(), format!("the query has no parameter :{}{hint}", name.unraw())));
                }
            }
        }
        for Parameter { name, .. } in
            parameters.iter().filter(|it| !arguments.iter().any(|given| given.name.unraw() == it.name))
        {
            errors.push(Error::new(
                self.span,
                format!("[UNBOUND_SQL_PARAMETER] :{name} has no value; add `{name} = ...`"),
            ));
        }
        if let Some(mut first) = errors.pop() {
            first.extend(errors);
            return Err(first);
        }
        let variables = parameters.iter().map(variable);
        // The module has a block of its own, so that the arguments cannot see its name.
        Ok(quote!({
            #(#bindings)*
            {
                mod query { #items }
                query::bound(::std::vec::Vec::from([#(#variables),*]))
            }
        }))
    }
}

/// `value` as the query takes it. If its type is wrong, the error is at its own span.
fn bound(Parameter { name, kind, ty, .. }: &Parameter, value: &Expr) -> TokenStream {
    let span = value.span();
    if *kind == Kind::Source {
        return quote_spanned!(span=> {
            #[allow(unused_imports)]
            use ::sparkql::private::{FromBytes as _, FromPath as _, FromReader as _};
            #[allow(unused_parens, clippy::needless_borrow)]
            let source = (#value).path_or_reader();
            ::sparkql::private::source(#name, source)
        });
    }
    // These have no type of their own, and take the parameter's.
    let is_integer = ["i8", "i16", "i32", "i64"].contains(&ty.to_string().as_str());
    let own_type = match value {
        Expr::Lit(ExprLit { lit: Lit::Int(number), .. }) if is_integer && number.suffix().is_empty() => ty.clone(),
        Expr::Lit(ExprLit { lit: Lit::Float(number), .. }) if ty.to_string() == "f32" && number.suffix().is_empty() => {
            ty.clone()
        }
        _ if value.to_token_stream().to_string() == "None" => quote!(::core::option::Option<#ty>),
        _ => quote_spanned!(span=> _),
    };
    quote_spanned!(span=> {
        #[allow(unused_parens, clippy::needless_borrows_for_generic_args, clippy::borrow_deref_ref)]
        let bound = ::sparkql::private::argument::<#ty, #own_type>(&(#value));
        bound
    })
}
