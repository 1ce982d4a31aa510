//! Code that spares a join the matches which a condition on a range rules out. See `rt::operator::join::Ranges`.

use proc_macro2::Ident;
use quote::quote;
use sparkql_runtime::Type;

use super::{Generator, carry::Carried, code::Code, flow::Flow};
use crate::{
    Result,
    plan::{Comparison, Expr, Join, JoinKind, Op, Plan},
};

/// The pairs of a lesser and a greater value that `condition` needs to be in order.
fn inequalities(condition: &Expr) -> Vec<[Expr; 2]> {
    match (&condition.op, &condition.args[..]) {
        (Op::And, parts) => parts.iter().flat_map(inequalities).collect(),
        (Op::Compare(Comparison::Less | Comparison::LessOrEqual), [lesser, greater])
        | (Op::Compare(Comparison::Greater | Comparison::GreaterOrEqual), [greater, lesser])
            if !lesser.ty.is_nested() && !matches!(lesser.ty, Type::Boolean | Type::Binary) =>
        {
            vec![[lesser.clone(), greater.clone()]]
        }
        (Op::Let(variable), [value, body]) => {
            let mut pairs = inequalities(body);
            let mut put_value = |expr: &mut Expr| {
                if expr.as_column() == Some(*variable) {
                    *expr = value.clone();
                }
            };
            pairs.iter_mut().flatten().for_each(|expr| expr.rewrite(&mut put_value));
            pairs
        }
        _ => Vec::new(),
    }
}

fn is_of(side: &Plan, expr: &Expr) -> bool {
    let (has, reads) = (side.columns(), expr.columns());
    !expr.is_volatile() && !reads.is_empty() && reads.keys().all(|&id| has.iter().any(|column| column.id == id))
}

impl Generator<'_> {
    /// Narrows `matches`, if the join's condition bounds the right's rows from both sides.
    pub(super) fn narrow(&mut self, flow: &mut Flow, join: &Join, table: &Ident, right: &Carried) -> Result<()> {
        let pairs = join.condition.as_ref().map_or_else(Vec::new, inequalities);
        let between = |lesser, greater| pairs.iter().find(|pair| is_of(lesser, &pair[0]) && is_of(greater, &pair[1]));
        let (Some([low, most_low]), Some([least_high, high])) =
            (between(&join.right, &join.left), between(&join.left, &join.right))
        else {
            return Ok(());
        };
        let ranks = |values: Vec<Code>| {
            let values = values.iter().map(Code::boxed);
            quote!(Ok(rt::operator::join::ranks([#(#values),*])))
        };
        let (ranges, limits) = (self.names.fresh("ranges"), ranks(self.exprs([most_low, least_high])?));
        let (read, ends) = (self.read_carried(right, &quote!(row)), ranks(self.exprs([low, high])?));
        let wants_all = !matches!(join.kind, JoinKind::Semi | JoinKind::Anti | JoinKind::Mark(_));
        let scratch = self.names.fresh("scratch");
        flow.start(quote!(let (mut #ranges, mut #scratch) = (#table.ranges(#wants_all), rt::Arena::new());));
        flow.push(quote! {
            #scratch.reset();
            let arena = &#scratch;
            let mut matches = #ranges.narrow(matches, &mut || #limits, &mut |mut row, arena| { #read #ends });
        });
        Ok(())
    }
}
