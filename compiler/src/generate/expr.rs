//! Code for expressions. Each part is evaluated only if the row reaches it.

use proc_macro2::TokenStream;
use quote::quote;
use sparkql_runtime::Type;

use super::{
    Generator,
    code::{Code, grouped, number},
};
use crate::{
    Diagnostic, Result,
    plan::{Comparison, Expr, Literal, Op},
};

impl Generator<'_> {
    /// What [`expr`](Self::expr) gives, if it has no value to keep.
    pub(super) fn operation(&mut self, expr: &Expr) -> Result<Code> {
        let (ty, args) = (expr.ty, expr.args.as_slice());
        Ok(match &expr.op {
            Op::Column(column) => self.column(*column),
            Op::Literal(literal) => Code::literal(literal, ty),
            Op::Parameter(index) => {
                let index = number(*index);
                Code::unboxed(quote!(parameters[#index]), ty)
            }

            Op::Call(declaration) => self.call(declaration, expr)?,
            Op::Cast(on_failure) => self.cast(expr, *on_failure)?,

            Op::VariantPath(steps) => self.variant_path(&args[0], steps)?,

            Op::Compare(comparison) => self.compare(*comparison, args)?,
            Op::And => self.connect(args, false)?,
            Op::Or => self.connect(args, true)?,
            Op::Not => {
                let value = self.exprs(args)?;
                self.unless_null(value, |_, value| Ok(boolean(quote!(!#(#value)*))))?
            }
            Op::IsNull => boolean(self.expr(&args[0])?.is_null()),
            Op::In => self.among(&args[0], &args[1..])?,
            Op::Case => self.case(args, ty)?,
            Op::Coalesce => self.coalesce(args, ty)?,
            Op::Let(column) => {
                let value = self.expr(&args[0])?;
                let (binding, body) = (self.bind(*column, &value), self.expr(&args[1])?);
                Code::new(quote!({ #binding #body }), ty, body.nullable)
            }
            Op::List => {
                let values = self.exprs(args)?.iter().map(Code::boxed).collect::<Vec<_>>();
                Code::new(quote!(arena.list(&[#(#values),*])), ty, false)
            }
            Op::Field(index) => {
                let (fields, index) = (self.exprs(args)?, number(*index));
                self.unless_null(fields, |_, fields| Ok(Code::unboxed(quote!(#(#fields)*[#index]), ty)))?
            }
            Op::Lambda(_) => unreachable!("a lambda is only ever an argument of a call"),
            Op::Subquery(_) => return Err(Diagnostic::unsupported("a subquery in this place", expr.span)),
        })
    }

    pub(super) fn exprs<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Result<Vec<Code>> {
        exprs.into_iter().map(|expr| self.expr(expr)).collect()
    }

    /// A `bool`: whether `expr` is true, and so neither false nor null.
    pub(super) fn condition(&mut self, expr: &Expr) -> Result<TokenStream> {
        self.is(expr, true)
    }

    /// A `bool`: whether `expr` is `wanted`.
    fn is(&mut self, expr: &Expr, wanted: bool) -> Result<TokenStream> {
        Ok(grouped(match &expr.op {
            Op::Not => self.is(&expr.args[0], !wanted)?,
            Op::And | Op::Or => {
                let tests = expr.args.iter().map(|arg| self.is(arg, wanted)).collect::<Result<Vec<_>>>()?;
                joined(&tests, &if (expr.op == Op::And) == wanted { quote!(&&) } else { quote!(||) })
            }
            _ => match self.expr(expr)? {
                value if value.nullable => quote!(#value == Some(#wanted)),
                value if wanted => quote!(#value),
                value => quote!(!#value),
            },
        }))
    }

    fn compare(&mut self, comparison: Comparison, args: &[Expr]) -> Result<Code> {
        let sides = self.exprs(args)?;
        if comparison != Comparison::Same {
            return self.unless_null(sides, |_, sides| Ok(boolean(compared(comparison, &sides[0], &sides[1]))));
        }
        let (left, right) = if sides[0].ty.is_floating() {
            (sides[0].boxed(), sides[1].boxed())
        } else {
            let [left, right] = [0, 1].map(|side| sides[side].optional());
            (quote!(#left), quote!(#right))
        };
        Ok(boolean(quote!(#left == #right)))
    }

    /// `OR` if `decisive`, else `AND`.
    fn connect(&mut self, args: &[Expr], decisive: bool) -> Result<Code> {
        let values = self.exprs(args)?;
        Ok(first_decisive(&values, decisive))
    }

    fn among(&mut self, value: &Expr, candidates: &[Expr]) -> Result<Code> {
        let value = self.expr(value)?;
        self.unless_null(vec![value], |generator, value| {
            let (value, name) = (&value[0], generator.names.fresh("needle"));
            let as_pattern = |candidate: &Expr| match candidate.as_literal()? {
                literal @ (Literal::Integer(_) | Literal::Str(_)) => Some(Code::literal(literal, candidate.ty)),
                _ => None,
            };
            let patterns: Vec<_> = candidates.iter().filter_map(as_pattern).collect();
            let mut tests = Vec::new();
            if !patterns.is_empty() {
                tests.push(boolean(quote!(match #name { #(#patterns)|* => true, _ => false })));
            }
            let needle = Code::variable(&name, value.ty, false);
            for candidate in generator.exprs(candidates.iter().filter(|each| as_pattern(each).is_none()))? {
                let equal = |_: &mut _, other: &[Code]| Ok(boolean(compared(Comparison::Equal, &needle, &other[0])));
                tests.push(generator.unless_null(vec![candidate], equal)?);
            }
            let found = first_decisive(&tests, true);
            Ok(Code::new(quote!({ let #name = #value; #found }), Type::Boolean, found.nullable))
        })
    }

    fn case(&mut self, args: &[Expr], ty: Type) -> Result<Code> {
        let (branches, otherwise) = args.as_chunks::<2>();
        let tests = branches.iter().map(|[test, _]| self.condition(test)).collect::<Result<Vec<_>>>()?;
        let results = self.exprs(branches.iter().map(|[_, result]| result).chain(otherwise))?;
        let nullable = results.iter().any(|result| result.nullable);
        let mut results: Vec<_> = results.iter().map(|result| result.widened(nullable)).collect();
        let otherwise = results.pop();
        Ok(Code::new(quote!(#(if #tests { #results } else)* { #otherwise }), ty, nullable))
    }

    fn coalesce(&mut self, args: &[Expr], ty: Type) -> Result<Code> {
        let mut values = self.exprs(args)?;
        values.truncate(values.iter().position(|value| !value.nullable).map_or(usize::MAX, |sure| sure + 1));
        let last = values.pop().unwrap_or_else(|| Code::null(ty));
        let found = if last.nullable { quote!(Some(found)) } else { quote!(found) };
        // rustc takes twice as long for each `if let` that is nested in what another one tests.
        let tries = values.iter().map(|value| match value.variable {
            Some(_) => quote!(if let Some(found) = #value { break 'found #found; }),
            None => quote!(let found = #value; if let Some(found) = found { break 'found #found; }),
        });
        Ok(Code::new(quote!('found: { #(#tries)* #last }), ty, last.nullable))
    }
}

fn boolean(tokens: TokenStream) -> Code {
    Code::new(tokens, Type::Boolean, false)
}

/// `decisive` at the first value that is; else null if one was null; else its opposite.
fn first_decisive(values: &[Code], decisive: bool) -> Code {
    if let [only] = values {
        return only.clone();
    }
    let other = !decisive;
    if values.iter().all(|value| !value.nullable) {
        let values: Vec<_> =
            values.iter().map(|value| quote!(#value)).chain(values.is_empty().then(|| quote!(#other))).collect();
        return boolean(joined(&values, &if decisive { quote!(||) } else { quote!(&&) }));
    }
    let values = values.iter().map(Code::optional);
    let tests: Vec<_> = values.map(|value| quote!(rt::value::decides(#value, #decisive, &mut unknown))).collect();
    let decided = joined(&tests, &quote!(||));
    let tokens = quote!({
        let mut unknown = false;
        if #decided { Some(#decisive) } else if unknown { None } else { Some(#other) }
    });
    Code::new(tokens, Type::Boolean, true)
}

/// The operands with `operator` between them. A long chain is halved, since compilers recurse on its length.
fn joined(operands: &[TokenStream], operator: &TokenStream) -> TokenStream {
    const LONGEST: usize = 32;
    if operands.len() > LONGEST {
        let (first, second) = operands.split_at(operands.len() / 2);
        let (first, second) = (joined(first, operator), joined(second, operator));
        return quote!((#first) #operator (#second));
    }
    let (first, rest) = (&operands[0], &operands[1..]);
    quote!(#first #(#operator #rest)*)
}

/// A `bool` from two values that are not null.
fn compared(comparison: Comparison, left: &Code, right: &Code) -> TokenStream {
    let (operator, method) = match comparison {
        Comparison::Equal | Comparison::Same => (quote!(==), quote!(is_eq)),
        Comparison::NotEqual => (quote!(!=), quote!(is_ne)),
        Comparison::Less => (quote!(<), quote!(is_lt)),
        Comparison::LessOrEqual => (quote!(<=), quote!(is_le)),
        Comparison::Greater => (quote!(>), quote!(is_gt)),
        Comparison::GreaterOrEqual => (quote!(>=), quote!(is_ge)),
    };
    match left.ty {
        Type::Float => quote!(rt::value::compare_doubles(f64::from(#left), f64::from(#right)).#method()),
        Type::Double => quote!(rt::value::compare_doubles(#left, #right).#method()),
        ty if ty.is_nested() => {
            let (left, right) = (left.boxed(), right.boxed());
            quote!(#left #operator #right)
        }
        _ => quote!(#left #operator #right),
    }
}
