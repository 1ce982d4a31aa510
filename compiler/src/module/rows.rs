//! The Rust types of a result's rows.

use std::collections::HashSet;

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use sparkql_runtime::{Column, Type};

use super::{identifier, not_a_field};
use crate::{Diagnostic, Result, Span, plan::Statement};

/// `Row`, and a struct for each one nested in it.
pub(super) fn declare(result: Option<&Statement>, attributes: &TokenStream) -> Result<TokenStream> {
    let columns: Vec<_> = result.iter().flat_map(|result| &result.query.columns).map(|it| it.described()).collect();
    let (span, named) = (result.map(|result| result.span).unwrap_or_default(), attributes.to_string());
    let named: HashSet<_> = named.split(|c: char| !c.is_alphanumeric()).collect();
    let derives = ["Clone", "Debug", "PartialEq"]
        .into_iter()
        .filter(|name| !named.contains(name))
        .map(|name| format_ident!("{name}"));
    let attributes = quote!(#[derive(#(#derives),*)] #attributes);
    let mut structs = Structs { attributes, span, names: HashSet::new(), items: Vec::new() };
    structs.declare("Row", " One row of the result.", &columns)?;
    Ok(structs.items.into_iter().rev().collect())
}

/// The Rust type for a type that is not nested.
pub(super) fn scalar_type(ty: Type) -> Option<TokenStream> {
    Some(match ty {
        Type::Void => quote!(()),
        Type::Boolean => quote!(bool),
        Type::TinyInt => quote!(i8),
        Type::SmallInt => quote!(i16),
        Type::Int => quote!(i32),
        Type::BigInt => quote!(i64),
        Type::Float => quote!(f32),
        Type::Double => quote!(f64),
        Type::Decimal(..) => quote!(::sparkql::Decimal),
        Type::String => quote!(::std::string::String),
        Type::Binary => quote!(::std::vec::Vec<u8>),
        Type::Date => quote!(::sparkql::jiff::civil::Date),
        Type::Timestamp => quote!(::sparkql::jiff::Timestamp),
        Type::TimestampNtz => quote!(::sparkql::jiff::civil::DateTime),
        Type::DayTime(..) => quote!(::sparkql::jiff::SignedDuration),
        Type::YearMonth(..) | Type::Interval => quote!(::sparkql::Interval),
        Type::Variant => quote!(::sparkql::Variant),
        Type::Array(_) | Type::Map(..) | Type::Struct(_) => return None,
    })
}

struct Structs {
    attributes: TokenStream,
    span: Span,
    names: HashSet<String>,
    items: Vec<TokenStream>,
}

impl Structs {
    fn declare(&mut self, name: &str, doc: &str, columns: &[Column]) -> Result<Ident> {
        let numbered = (2..).map(|number| format!("{name}{number}"));
        let name = std::iter::once(name.to_owned())
            .chain(numbered)
            .find(|name| self.names.insert(name.clone()))
            .unwrap_or_default();
        let (mut fields, mut types, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
        for column in columns {
            let help = "give it another with AS";
            let field =
                identifier(column.name).ok_or_else(|| not_a_field("column", column.name, self.span).with_help(help))?;
            if !seen.insert(field.to_string()) {
                let message = format!("two columns have the name `{}`, and a Rust struct cannot", column.name);
                return Err(Diagnostic::new("COLUMN_ALREADY_EXISTS", message, self.span).with_help(help));
            }
            let ty = self.rust_type(&format!("{name}{}", camel_case(column.name)), column.ty)?;
            types.push(if column.nullable { quote!(Option<#ty>) } else { ty });
            fields.push(field);
        }
        let docs = columns.iter().map(|column| format!(" `{}`", sparkql_runtime::error::Printable(&column.ty.sql())));
        let (name, attributes, positions) =
            (format_ident!("{name}"), &self.attributes, (0..fields.len()).map(syn::Index::from));
        // Filling in place leaves rustc one value to drop, however many fields can fail.
        self.items.push(quote! {
            #[doc = #doc]
            #attributes
            #[allow(warnings, unused, nonstandard_style, clippy::all, clippy::pedantic, clippy::nursery)]
            pub struct #name { #(#[doc = #docs] pub #fields: #types,)* }

            #[allow(warnings, unused, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
            impl ::sparkql::private::Struct for #name {
                fn blank() -> Self {
                    Self { #(#fields: ::sparkql::private::FromValue::blank(),)* }
                }

                fn fill(&mut self, cells: &mut ::sparkql::private::Cells<'_>) {
                    #(cells.read(#positions, &mut self.#fields);)*
                }
            }
        });
        Ok(name)
    }

    /// A struct in `ty` is called `name`.
    fn rust_type(&mut self, name: &str, ty: Type) -> Result<TokenStream> {
        Ok(match ty {
            Type::Array(element) => {
                let element = self.rust_type(name, *element)?;
                quote!(Vec<Option<#element>>)
            }
            Type::Map(keys, values) => {
                let (key, value) = (self.rust_type(&format!("{name}Key"), *keys)?, self.rust_type(name, *values)?);
                if keys.is_nested() || keys.is_floating() || *keys == Type::Variant {
                    quote!(Vec<(#key, Option<#value>)>)
                } else {
                    quote!(::std::collections::BTreeMap<#key, Option<#value>>)
                }
            }
            Type::Struct(fields) => {
                let fields = fields.iter().map(|field| Column { name: field.name, ty: field.ty, nullable: true });
                let name = self.declare(name, " A struct in the result.", &fields.collect::<Vec<_>>())?;
                quote!(#name)
            }
            _ => scalar_type(ty).unwrap_or_default(),
        })
    }
}

fn camel_case(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter_map(|word| word.split_at_checked(1));
    words.map(|(first, rest)| first.to_ascii_uppercase() + rest).collect()
}
