//! Rust expressions that stand for SQL values, and the spelling of types and constants.

use proc_macro2::{Delimiter, Group, Ident, Literal as Token, TokenStream};
use quote::{ToTokens, format_ident, quote};
use sparkql_runtime::{Arena, Column, Interval, Type, Unit, Value};

use super::{Generator, steps::Steps, wide::Listed};
use crate::plan::Literal;

/// An expression of the Rust type for `ty`, in an `Option` if `nullable`. It needs no parentheses wherever it is put.
#[derive(Clone)]
pub struct Code {
    tokens: TokenStream,
    pub ty: Type,
    pub nullable: bool,
    /// Set if the expression is just this variable.
    pub variable: Option<Ident>,
    /// Set if the tokens are only the last of several steps.
    pub steps: Option<Steps>,
    /// Set if a list has the same value.
    pub listed: Option<Listed>,
}

impl ToTokens for Code {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let last = self.tokens.clone();
        tokens.extend(grouped(match &self.steps {
            Some(steps) => steps.around(last),
            None => last,
        }));
    }
}

/// `expression` as one operand. The printer adds parentheses if they are needed.
pub fn grouped(expression: TokenStream) -> TokenStream {
    Group::new(Delimiter::None, expression).into_token_stream()
}

pub fn number(number: usize) -> Token {
    Token::usize_unsuffixed(number)
}

impl Code {
    pub fn new(tokens: TokenStream, ty: Type, nullable: bool) -> Code {
        Code { tokens, ty, nullable, variable: None, steps: None, listed: None }
    }

    pub fn after(self, steps: Steps) -> Code {
        Code { steps: Some(steps), ..self }
    }

    pub fn variable(name: &Ident, ty: Type, nullable: bool) -> Code {
        Code { variable: Some(name.clone()), ..Code::new(quote!(#name), ty, nullable) }
    }

    pub fn null(ty: Type) -> Code {
        let native = native(ty);
        Code::new(quote!(None::<#native>), ty, true)
    }

    /// What `value`, an `rt::Value`, holds.
    pub fn unboxed(value: TokenStream, ty: Type) -> Code {
        let (value, native) = (grouped(value), native(ty));
        Code::new(quote!(#value.get::<#native>()), ty, true)
    }

    /// As an `rt::Value`.
    pub fn boxed(&self) -> TokenStream {
        if self.nullable { quote!(rt::Value::or_null(#self)) } else { quote!(rt::Value::of(#self)) }
    }

    /// In an `Option`.
    pub fn optional(&self) -> Code {
        self.widened(true)
    }

    /// In an `Option` if `nullable`, or if it is in one already.
    pub fn widened(&self, nullable: bool) -> Code {
        if nullable && !self.nullable { Code::new(quote!(Some(#self)), self.ty, true) } else { self.clone() }
    }

    pub fn is_null(&self) -> TokenStream {
        if self.nullable { quote!(#self.is_none()) } else { quote!(false) }
    }

    pub fn rust_type(&self) -> TokenStream {
        let native = native(self.ty);
        if self.nullable { quote!(Option<#native>) } else { native }
    }

    pub fn literal(literal: &Literal, ty: Type) -> Code {
        match spelled(literal.to_value(ty, &Arena::new())) {
            Some((_, tokens)) if ty.is_nested() => {
                let native = native(ty);
                Code::new(quote!(#tokens as #native), ty, false)
            }
            Some((_, tokens)) => Code::new(tokens, ty, false),
            None => Code::null(ty),
        }
    }
}

/// The Rust type that holds the values of `ty`.
pub fn native(ty: Type) -> TokenStream {
    match ty {
        Type::Void => quote!(()),
        Type::Boolean => quote!(bool),
        Type::TinyInt => quote!(i8),
        Type::SmallInt => quote!(i16),
        Type::Int | Type::Date | Type::YearMonth(..) => quote!(i32),
        Type::BigInt | Type::Timestamp | Type::TimestampNtz | Type::DayTime(..) => quote!(i64),
        Type::Float => quote!(f32),
        Type::Double => quote!(f64),
        Type::Decimal(..) => quote!(i128),
        Type::String => quote!(&str),
        Type::Binary => quote!(&[u8]),
        Type::Interval => quote!(rt::Interval),
        Type::Variant => quote!(rt::Variant),
        Type::Array(_) | Type::Struct(_) => quote!(rt::List),
        Type::Map(..) => quote!(rt::Map),
    }
}

/// A constant `rt::Value`.
pub fn boxed_constant(value: Value) -> TokenStream {
    spelled(value).map_or(quote!(rt::Value::Null), |(variant, held)| {
        let variant = format_ident!("{variant}");
        quote!(rt::Value::#variant(#held))
    })
}

/// The variant of `rt::Value` for a constant, and what it holds.
fn spelled(value: Value) -> Option<(&'static str, TokenStream)> {
    Some(match value {
        Value::Null | Value::Variant(_) => return None,
        Value::Bool(value) => ("Bool", quote!(#value)),
        Value::I8(value) => ("I8", quote!(#value)),
        Value::I16(value) => ("I16", quote!(#value)),
        Value::I32(value) => ("I32", quote!(#value)),
        Value::I64(value) => ("I64", quote!(#value)),
        Value::I128(value) => ("I128", quote!(#value)),
        Value::F32(value) => {
            ("F32", not_finite(value.into()).map_or_else(|| quote!(#value), |name| quote!(f32::#name)))
        }
        Value::F64(value) => ("F64", not_finite(value).map_or_else(|| quote!(#value), |name| quote!(f64::#name))),
        Value::Str(value) => ("Str", quote!(#value)),
        Value::Bytes(value) => {
            let bytes = Token::byte_string(value);
            ("Bytes", quote!(#bytes.as_slice()))
        }
        Value::Interval(Interval { months, days, micros }) => {
            ("Interval", quote!(rt::Interval { months: #months, days: #days, micros: #micros }))
        }
        Value::List(values) => {
            let values = values.iter().map(|&value| boxed_constant(value));
            ("List", quote!(const { &[#(#values),*] }))
        }
        Value::Map(entries) => {
            let (keys, values): (Vec<_>, Vec<_>) =
                entries.iter().map(|&(key, value)| (boxed_constant(key), boxed_constant(value))).unzip();
            ("Map", quote!(const { &[#((#keys, #values)),*] }))
        }
    })
}

fn not_finite(value: f64) -> Option<TokenStream> {
    match value {
        f64::INFINITY => Some(quote!(INFINITY)),
        f64::NEG_INFINITY => Some(quote!(NEG_INFINITY)),
        _ => value.is_nan().then(|| quote!(NAN)),
    }
}

impl Generator<'_> {
    /// A constant `rt::Type`.
    pub(super) fn sql_type(&mut self, ty: Type) -> TokenStream {
        self.type_at_depth(ty, 0)
    }

    /// rustc follows only a short chain of statics, so most nested types are written inside the one around them.
    fn type_at_depth(&mut self, ty: Type, depth: usize) -> TokenStream {
        const LEVELS_IN_A_STATIC: usize = 48;
        let mut inner = |ty| self.type_at_depth(ty, (depth + 1) % LEVELS_IN_A_STATIC);
        let unit = |unit: Unit| format_ident!("{}", format!("{unit:?}"));
        let nested = match ty {
            Type::Decimal(precision, scale) => {
                let (precision, scale) = (number(precision.into()), number(scale.into()));
                return quote!(rt::Type::Decimal(#precision, #scale));
            }
            Type::YearMonth(from, to) | Type::DayTime(from, to) => {
                let kind = if from <= Unit::Month { quote!(YearMonth) } else { quote!(DayTime) };
                let (from, to) = (unit(from), unit(to));
                return quote!(rt::Type::#kind(rt::Unit::#from, rt::Unit::#to));
            }
            Type::Array(element) => {
                let element = inner(*element);
                quote!(Array(&#element))
            }
            Type::Map(key, value) => {
                let (key, value) = (inner(*key), inner(*value));
                quote!(Map(&#key, &#value))
            }
            Type::Struct(fields) => {
                let (names, types): (Vec<_>, Vec<_>) = fields.iter().map(|field| (field.name, inner(field.ty))).unzip();
                quote!(Struct(&[#(rt::Field { name: #names, ty: #types }),*]))
            }
            _ => {
                let name = format_ident!("{}", format!("{ty:?}"));
                return quote!(rt::Type::#name);
            }
        };
        let nested = quote!(rt::Type::#nested);
        if depth > 0 { nested } else { self.constant("type", quote!(rt::Type), nested).into_token_stream() }
    }

    /// A constant `&[rt::Column]`.
    pub(super) fn sql_columns(&mut self, columns: impl IntoIterator<Item = Column>) -> TokenStream {
        let columns = columns.into_iter().map(|Column { name, ty, nullable }| {
            let ty = self.sql_type(ty);
            quote!(rt::Column { name: #name, ty: #ty, nullable: #nullable })
        });
        let columns: Vec<_> = columns.collect();
        self.constant("columns", quote!(&[rt::Column]), quote!(&[#(#columns),*])).into_token_stream()
    }
}
