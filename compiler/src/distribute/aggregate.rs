//! Aggregates: each task groups its own rows and sends their states, which the next stage merges.
//!
//! `DISTINCT` calls take a step more. Their arguments are first keys too, so that each value reaches one task, once from
//! each sender. States of different values can then be merged as any others.

use sparkql_runtime::Type;

use super::{Cutter, Placed};
use crate::{
    Span,
    plan::{Aggregate, AggregateCall, Column, Comparison, Expr, Op, Partial, Plan},
};

type Keys = Vec<(Column, Expr)>;
type Calls = Vec<(Column, AggregateCall)>;

impl Cutter<'_> {
    pub(super) fn aggregate(&mut self, Aggregate { input, mut keys, mut calls }: Aggregate) -> Placed {
        let is_small = self.is_small(&input);
        let mut rows = self.cut(input);
        if rows.is_grouped_by(keys.iter().map(|(_, key)| key)) {
            return grouped(rows, &keys, &calls);
        }
        // Which of its values came first is lost when they are regrouped.
        let needs_rows = |call: &AggregateCall| {
            call.distinct && (call.takes_position() || call.exprs().into_iter().any(Expr::is_volatile))
        };
        if calls.iter().any(|(_, call)| needs_rows(call)) {
            rows = self.compute(rows, keys.iter_mut().map(|(_, key)| key));
            let exprs = keys.iter().map(|(_, key)| key).chain(calls.iter().flat_map(|(_, call)| call.exprs()));
            let (needed, by) = (rows.needed(&[], exprs), keys.iter().filter_map(|(_, key)| key.as_column()).collect());
            let bottleneck = (!is_small).then_some("a DISTINCT call that keeps its values' order, with no groups");
            return grouped(self.meet(rows, needed, by, bottleneck), &keys, &calls);
        }
        if calls.iter().any(|(_, call)| call.distinct) {
            rows = self.distinct_values(rows, &mut keys, &mut calls);
        }
        let (rows, states) = self.save_states(rows, &mut keys, calls.iter_mut().map(|(_, call)| call));
        let by: Vec<_> = keys.iter().filter_map(|(_, key)| key.as_column()).collect();
        grouped(self.meet(rows, [&by[..], &states].concat(), by, None), &keys, &calls)
    }

    fn meet(&mut self, rows: Placed, columns: Vec<Column>, by: Vec<Column>, step: Option<&'static str>) -> Placed {
        if by.is_empty() { Placed::One(self.gather(rows, columns, step)) } else { self.regroup(rows, columns, by) }
    }

    /// Groups each task's rows, and gives the columns of the calls' states. `keys` and `calls` then read that result.
    fn save_states<'c>(
        &self,
        rows: Placed,
        keys: &mut Keys,
        calls: impl Iterator<Item = &'c mut AggregateCall>,
    ) -> (Placed, Vec<Column>) {
        let own_keys = keys.iter_mut().map(|(column, key)| {
            let own = self.ids.column_for(column.name, key);
            (own, std::mem::replace(key, own.read()))
        });
        let own_keys: Keys = own_keys.collect();
        let own_calls = calls.map(|call| {
            let (state, mut own) = (self.ids.column("state", Type::Binary, false), call.clone());
            own.partial.saves = true;
            for arg in call.args.iter_mut().filter(|arg| arg.as_literal().is_none()) {
                *arg = Expr::null(arg.ty, arg.span);
            }
            (call.distinct, call.filter, call.order) = (false, None, Vec::new());
            call.partial = Partial { merges: Some(state.read()), saves: false };
            (state, own)
        });
        let own_calls: Calls = own_calls.collect();
        (grouped(rows, &own_keys, &own_calls), own_calls.iter().map(|&(state, _)| state).collect())
    }

    /// Leaves each group's rows for one value of a `DISTINCT` call's arguments in one task.
    fn distinct_values(&mut self, rows: Placed, keys: &mut Keys, calls: &mut Calls) -> Placed {
        let rows = self.compute(rows, keys.iter_mut().map(|(_, key)| key));
        let (mut distinct, mut plain): (Vec<_>, Vec<_>) =
            calls.iter_mut().map(|(_, call)| call).partition(|call| call.distinct);
        let Repeats { values, filters, rows: cells } = self.repeats(&mut distinct, &mut plain);
        let columns = [&values[..], &filters].concat();
        let rows =
            rows.map(|input| Plan::Expand { input: Box::new(input), columns: columns.clone(), rows: cells.clone() });

        let groups = keys.len();
        keys.extend(columns.iter().map(|&column| (column, column.read())));
        let (rows, states) = self.save_states(rows, keys, plain.into_iter());
        let sent: Vec<_> = keys.iter().filter_map(|(_, key)| key.as_column()).collect();
        let added = keys.split_off(groups);
        for expr in distinct.into_iter().flat_map(AggregateCall::exprs_mut) {
            expr.rewrite(&mut |part| {
                if let Some((_, key)) = added.iter().find(|(column, _)| part.as_column() == Some(*column)) {
                    *part = key.clone();
                }
            });
        }
        self.regroup(rows, [&sent[..], &states].concat(), sent[..groups + values.len()].to_vec())
    }

    /// Repeats each row for each list of arguments that `distinct` calls have, and makes each call take its own repeats.
    fn repeats(&self, distinct: &mut [&mut AggregateCall], plain: &mut [&mut AggregateCall]) -> Repeats {
        let span = Span::default();
        let mut lists: Vec<Vec<Expr>> = Vec::new();
        for call in distinct.iter().map(|call| &call.args) {
            lists.extend((!lists.contains(call)).then(|| call.clone()));
        }
        let number = |list: usize| Expr::integer(list as i128, Type::Int, span);
        // A column, the list whose repeats have it, and its value there.
        let (mut values, mut filters) = (Vec::new(), Vec::new());
        let add = |cells: &mut Vec<(Column, usize, Expr)>, name, list, value: Expr| {
            let column = self.ids.column(name, value.ty, true);
            cells.push((column, list, value));
            column.read()
        };
        let tag = (lists.len() > 1).then(|| self.ids.column("arguments", Type::Int, false));
        let is_list = |list| tag.map(|tag| Expr::compare(Comparison::Equal, tag.read(), number(list)));
        let list_of: Vec<_> = distinct.iter().map(|call| lists.iter().position(|list| *list == call.args)).collect();
        for (list, mut args) in lists.iter().cloned().enumerate() {
            let mut calls: Vec<_> = distinct.iter_mut().zip(&list_of).filter(|(_, of)| **of == Some(list)).collect();
            // The arguments are evaluated only for rows that some call takes.
            let taken: Option<Vec<_>> = calls.iter().map(|(call, _)| call.filter.clone()).collect();
            for arg in args.iter_mut().filter(|arg| arg.as_literal().is_none()) {
                let guarded = taken.clone().map_or(arg.clone(), |taken| {
                    let cases =
                        vec![Expr::new(Op::Or, taken, Type::Boolean, span), arg.clone(), Expr::null(arg.ty, span)];
                    Expr::new(Op::Case, cases, arg.ty, span)
                });
                *arg = add(&mut values, "value", list, guarded);
            }
            for (call, _) in &mut calls {
                call.args = args.clone();
                call.filter = call.filter.take().map(|test| add(&mut filters, "taken", list, test)).or(is_list(list));
            }
        }
        for call in plain {
            call.filter = Expr::all(is_list(0).into_iter().chain(call.filter.take()).collect());
        }
        let row = |list: usize| {
            let cells = values.iter().chain(&filters);
            let cells =
                cells.map(|(_, of, value)| if *of == list { value.clone() } else { Expr::null(value.ty, span) });
            tag.map(|_| number(list)).into_iter().chain(cells).collect()
        };
        let columns = |cells: &[(Column, usize, Expr)]| cells.iter().map(|&(column, ..)| column).collect::<Vec<_>>();
        Repeats {
            rows: (0..lists.len()).map(row).collect(),
            values: tag.into_iter().chain(columns(&values)).collect(),
            filters: columns(&filters),
        }
    }
}

/// The columns of an `Expand`, and its rows.
struct Repeats {
    values: Vec<Column>,
    /// Whether each filtered call takes the row. These must not part rows of one value.
    filters: Vec<Column>,
    rows: Vec<Vec<Expr>>,
}

/// Aggregates the rows of each task.
fn grouped(rows: Placed, keys: &Keys, calls: &Calls) -> Placed {
    let mut rows = rows.map(|input| input.aggregate(keys.clone(), calls.clone()));
    if let Placed::Spread(parts) = &mut rows {
        let key_for = |by: &Column| keys.iter().find(|(_, key)| key.as_column() == Some(*by)).map(|&(key, _)| key);
        parts
            .iter_mut()
            .for_each(|part| part.by = part.by.iter().map(key_for).collect::<Option<_>>().unwrap_or_default());
    }
    rows
}
