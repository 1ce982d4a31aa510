//! Code for the operators that hold no rows back.

use proc_macro2::TokenStream;
use quote::quote;
use sparkql_runtime::{Arena, Type};

use super::{
    Generator,
    code::{Code, boxed_constant, number},
    flow::Flow,
};
use crate::{
    Result,
    plan::{Column, Expr, Generate, Plan, Query},
};

impl Generator<'_> {
    pub(super) fn values(&mut self, columns: &[Column], rows: &[Vec<Expr>]) -> Result<Flow> {
        let count = number(rows.len());
        let source = self.resource("values", quote!(rt::exec::Range), quote!(rt::exec::Range::of(#count)));
        let mut flow = Flow::over(&source, "Take the listed rows");
        flow.push(self.choose_row(columns, rows, &quote!(record))?);
        Ok(flow)
    }

    pub(super) fn range(&mut self, column: Column, bounds: [&Expr; 3]) -> Result<Flow> {
        let values = self.exprs(bounds)?.iter().map(Code::optional).collect::<Vec<_>>();
        let range = self.attempt(quote!(rt::exec::Range::new(#(#values),*)), bounds[1].span);
        let range = if self.is_in_task { quote!(task.share_of(#range)) } else { range };
        let mut flow = Flow::over(&self.resource("range", quote!(rt::exec::Range), range), "Count through a range");
        flow.push(self.bind(column, &Code::new(quote!(record), Type::BigInt, false)));
        Ok(flow)
    }

    pub(super) fn project(&mut self, input: &Plan, columns: &[(Column, Expr)]) -> Result<Flow> {
        let mut flow = self.flow(input)?;
        for (column, expr) in columns {
            let value = self.expr(expr)?;
            flow.push(self.bind(*column, &value));
        }
        Ok(flow)
    }

    pub(super) fn filter(&mut self, input: &Plan, condition: &Expr) -> Result<Flow> {
        let mut flow = self.flow(input)?;
        for condition in condition.clone().conjuncts() {
            let holds = self.condition(&condition)?;
            flow.push(quote!(if !#holds { continue; }));
        }
        flow.describe("filter");
        Ok(flow)
    }

    pub(super) fn generate(&mut self, generate: &Generate) -> Result<Flow> {
        let mut flow = self.flow(&generate.input)?;
        let collection = self.expr(&generate.collection)?.optional();
        let (name, element) = (self.names.fresh("collection"), self.names.fresh("element"));
        flow.push(quote!(let #name = #collection;));
        let (items, key, value) = match collection.ty {
            Type::Array(ty) => (quote!(#name.unwrap_or_default().iter()), None, Code::unboxed(quote!(item), *ty)),
            Type::Map(keys, values) => (
                quote!(#name.unwrap_or_default().iter()),
                Some(Code::unboxed(quote!(item.0), *keys)),
                Code::unboxed(quote!(item.1), *values),
            ),
            _ => (
                quote!(#name.unwrap_or(rt::Variant::NULL).explode(arena)),
                Some(Code::new(quote!(item.0), Type::String, true)),
                Code::new(quote!(item.1), Type::Variant, false),
            ),
        };
        // rustc does not inline `enumerate` around a large iterator, so it is used only where it must be.
        let numbered = generate.position.is_some();
        let (items, pattern) =
            if numbered { (quote!(#items.enumerate()), quote!((at, item))) } else { (items, quote!(item)) };
        let items = if generate.outer { quote!(rt::exec::or_none(#items)) } else { items };
        flow.nest(quote!(for #element in #items));
        let position = Code::new(quote!(at as i32), Type::Int, false);
        for (column, part) in [(generate.position, Some(position)), (generate.key, key), (generate.value, Some(value))]
        {
            let (Some(column), Some(part)) = (column, part) else { continue };
            let optional = part.optional();
            let value = if generate.outer {
                Code::new(quote!(#element.and_then(|#pattern| #optional)), part.ty, true)
            } else {
                Code::new(quote!({ let #pattern = #element; #part }), part.ty, part.nullable)
            };
            flow.push(self.bind(column, &value));
        }
        flow.describe("explode");
        Ok(flow)
    }

    pub(super) fn expand(&mut self, input: &Plan, columns: &[Column], rows: &[Vec<Expr>]) -> Result<Flow> {
        let mut flow = self.flow(input)?;
        let (row, count) = (self.names.fresh("row"), number(rows.len()));
        flow.nest(quote!(for #row in 0..#count));
        flow.push(self.choose_row(columns, rows, &quote!(#row))?);
        flow.describe("repeat each row");
        Ok(flow)
    }

    /// Binds `columns` to the one of `rows` that `index` numbers.
    fn choose_row(&mut self, columns: &[Column], rows: &[Vec<Expr>], index: &TokenStream) -> Result<TokenStream> {
        // rustc reads a table of constants much faster than code, but a short `match` runs faster.
        const LONGEST_MATCH: usize = 32;
        let mut bindings = TokenStream::new();
        for (at, &column) in columns.iter().enumerate() {
            let cells = rows.iter().map(|row| &row[at]);
            let value = match cells.clone().map(Expr::as_literal).collect::<Option<Vec<_>>>() {
                Some(literals) if rows.len() > LONGEST_MATCH => {
                    let arena = Arena::new();
                    let values = literals.iter().map(|literal| boxed_constant(literal.to_value(column.ty, &arena)));
                    let table = self.constant(column.name, quote!(&[rt::Value]), quote!(&[#(#values),*]));
                    Code::unboxed(quote!(#table[#index as usize]), column.ty)
                }
                _ => {
                    let values = self.exprs(cells)?;
                    let nullable = values.is_empty() || values.iter().any(|value| value.nullable);
                    let mut values: Vec<_> = values.iter().map(|value| value.widened(nullable)).collect();
                    let last = values.pop().unwrap_or_else(|| Code::null(column.ty));
                    let numbers = (0..values.len()).map(number);
                    let chosen = quote!(match #index { #(#numbers => #values,)* _ => #last });
                    if values.is_empty() { last } else { Code::new(chosen, column.ty, nullable) }
                }
            };
            bindings.extend(self.bind(column, &value));
        }
        Ok(bindings)
    }

    pub(super) fn limit(&mut self, input: &Plan, count: Option<&Expr>, offset: Option<&Expr>) -> Result<Flow> {
        let count = count.map_or(Ok(quote!(u64::MAX)), |count| self.row_count(count))?;
        let offset = offset.map_or(Ok(quote!(0)), |offset| self.row_count(offset))?;
        let limit = self.resource("limit", quote!(rt::exec::Limit), quote!(rt::exec::Limit::new(#count, #offset)));
        let mut flow = self.flow(input)?;
        flow.limit(&limit);
        flow.describe("limit");
        Ok(flow)
    }

    /// A `u64` for a limit or an offset.
    pub(super) fn row_count(&mut self, count: &Expr) -> Result<TokenStream> {
        let value = self.expr(count)?.optional();
        Ok(self.attempt(quote!(rt::exec::Limit::rows(#value)), count.span))
    }

    pub(super) fn union(&mut self, inputs: &[Query], columns: &[Column]) -> Result<Flow> {
        let mut branches = Vec::new();
        for input in inputs {
            let flow = self.flow(&input.plan)?;
            branches.push((flow, input.columns.iter().map(|&column| self.column(column)).collect()));
        }
        Ok(self.merge(branches, columns))
    }

    /// One flow of all the branches, in which each branch's values are `columns`.
    pub(super) fn merge(&mut self, branches: Vec<(Flow, Vec<Code>)>, columns: &[Column]) -> Flow {
        let nullable = |at: usize| branches.iter().any(|(_, values)| values[at].nullable);
        let nullable: Vec<_> = (0..columns.len()).map(nullable).collect();
        let mut merged = Flow::default();
        for (mut flow, values) in branches {
            for ((&column, value), &nullable) in columns.iter().zip(values).zip(&nullable) {
                flow.push(self.bind(column, &value.widened(nullable)));
            }
            merged.extend(flow);
        }
        merged
    }
}
