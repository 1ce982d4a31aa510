//! Code for casts. The common ones between scalars are calls on plain values; the rest go through `rt::Value`.

use proc_macro2::TokenStream;
use quote::quote;
use sparkql_runtime::{Type, decimal};

use super::{
    Generator,
    call::{as_decimal, decimal_shape},
    code::{Code, grouped, native},
};
use crate::{
    Result, Span,
    plan::{Expr, OnFailure},
};

impl Generator<'_> {
    pub(super) fn cast(&mut self, cast: &Expr, on_failure: OnFailure) -> Result<Code> {
        let (value, to) = (self.expr(&cast.args[0])?, cast.ty);
        self.unless_null(vec![value], |generator, value| Ok(generator.converted(&value[0], to, on_failure, cast.span)))
    }

    /// `value`, which is not null, as a `to`.
    fn converted(&mut self, value: &Code, to: Type, on_failure: OnFailure, span: Span) -> Code {
        if value.ty == Type::Void {
            return Code::null(to);
        }
        if value.ty == Type::Variant
            && let Some(shortcut) = self.variant_cast(value, to, on_failure, span)
        {
            return shortcut;
        }
        if let Some(tokens) = self.infallible(value, to) {
            return Code::new(tokens, to, false);
        }
        // The error quotes the value, so it needs a name.
        let name = value.variable.clone().unwrap_or_else(|| self.names.fresh("value"));
        let named = Code::variable(&name, value.ty, false);
        let Some(attempt) = self.fallible(&named, to).map(grouped) else {
            return self.dynamic(value, to, on_failure, span);
        };
        let result = if on_failure == OnFailure::Null {
            attempt
        } else {
            let (boxed, from, to) = (named.boxed(), self.sql_type(value.ty), self.sql_type(to));
            self.attempt(quote!(#attempt.ok_or_else(|| rt::cast::failure(#boxed, #from, #to))), span)
        };
        let tokens = if value.variable.is_some() { result } else { quote!({ let #name = #value; #result }) };
        Code::new(tokens, to, on_failure == OnFailure::Null)
    }

    fn infallible(&mut self, value: &Code, to: Type) -> Option<TokenStream> {
        use Type::*;
        let (from, target) = (value.ty, native(to));
        let ((from_precision, from_scale), (precision, scale)) = (decimal::shape(from), decimal::shape(to));
        let widens = from_scale <= scale && from_precision - from_scale <= precision - scale;
        Some(match (from, to) {
            _ if from == to => quote!(#value),
            (Boolean, _) if to.is_integer() => quote!(#target::from(#value)),
            _ if from.is_integer() && to.is_integer() && widens => quote!(#target::from(#value)),
            (_, Float | Double) if from.is_integer() || from.is_floating() => quote!(#value as #target),
            (Decimal(..), Decimal(..)) if widens && from_scale == scale => quote!(#value),
            (TinyInt | SmallInt | Int | BigInt | Decimal(..), Decimal(..)) if widens => {
                let factor = decimal::pow10(scale - from_scale);
                if factor == 1 { quote!(i128::from(#value)) } else { quote!(i128::from(#value) * #factor) }
            }
            (Decimal(..), Double) => {
                let decimal = as_decimal(value);
                quote!(#decimal.to_f64())
            }
            (String, Binary) => quote!(#value.as_bytes()),
            (Timestamp, Date) => {
                let zone = self.zone();
                quote!(#zone.date(#value))
            }
            (Variant, _) => return None,
            (_, String) => {
                let (boxed, from, zone) = (value.boxed(), self.sql_type(from), self.zone_for([from, to]));
                quote!(rt::cast::to_text(#boxed, #from, #zone, arena))
            }
            _ => return None,
        })
    }

    /// An `Option` that is `None` where the cast fails.
    fn fallible(&mut self, value: &Code, to: Type) -> Option<TokenStream> {
        use Type::*;
        let (from, target, (precision, scale)) = (value.ty, native(to), decimal_shape(to));
        Some(match (from, to) {
            (String, _) if to.is_integer() => quote!(rt::cast::text_to_integer::<#target>(#value)),
            (String, Double) => quote!(rt::cast::text_to_double(#value)),
            (String, Float) => quote!(rt::cast::text_to_float(#value)),
            (String, Decimal(..)) => quote!(rt::cast::text_to_decimal(#value, #precision, #scale)),
            (String, Boolean) => quote!(rt::cast::text_to_boolean(#value)),
            (String, Date) => quote!(rt::datetime::parse_date(#value)),
            (String, Timestamp) => {
                let zone = self.zone();
                quote!(rt::datetime::parse_timestamp(#value, #zone))
            }
            (Date, Timestamp) => {
                let zone = self.zone();
                quote!(#zone.start_of_day(#value))
            }
            _ if from.is_integer() && to.is_integer() => quote!(#target::try_from(#value).ok()),
            (Float | Double, _) if to.is_integer() => quote!(rt::cast::double_to_integer::<#target>(f64::from(#value))),
            (Decimal(..), Decimal(..)) => {
                let decimal = as_decimal(value);
                quote!(#decimal.rescale(#precision, #scale))
            }
            _ => return None,
        })
    }

    fn dynamic(&mut self, value: &Code, to: Type, on_failure: OnFailure, span: Span) -> Code {
        let (boxed, zone) = (value.boxed(), self.zone_for([value.ty, to]));
        let (source, target) = (self.sql_type(value.ty), self.sql_type(to));
        let result = match on_failure {
            OnFailure::Error => self.attempt(quote!(rt::cast::value(#boxed, #source, #target, #zone, arena)), span),
            OnFailure::Null => quote!(rt::cast::try_value(#boxed, #source, #target, #zone, arena)),
        };
        Code::unboxed(result, to)
    }

    /// The session's zone if a cast between the types can need it. Any other will do if not, and costs nothing.
    fn zone_for(&mut self, types: [Type; 2]) -> TokenStream {
        let zoned = types.iter().any(|ty| ty.contains(&|ty| matches!(ty, Type::Timestamp | Type::Variant)));
        if zoned { self.zone() } else { quote!(rt::datetime::Zone::UTC) }
    }
}
