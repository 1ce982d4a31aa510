//! Sorts, limits and windows. Where only the first rows are read, each task sends only its own first rows.

use sparkql_runtime::Type;

use super::{Cutter, Placed, received};
use crate::{
    Span,
    plan::{Comparison, Expr, Plan, Route, SortKey, Window, WindowCall},
};

impl Cutter<'_> {
    pub(super) fn sort(&mut self, input: Plan, mut keys: Vec<SortKey>, limit: Option<Expr>) -> Placed {
        let is_reduced = limit.is_some() || self.is_small(&input);
        let (mut rows, stored) = self.cut_stored(input);
        let sort =
            |keys: &[SortKey]| Plan::Sort { input: Box::new(Plan::unit()), keys: keys.to_vec(), limit: limit.clone() };
        if let Placed::Spread(_) = rows {
            rows = self.compute(rows, keys.iter_mut().map(|key| &mut key.expr));
            let needed = rows.needed(&stored, keys.iter().map(|key| &key.expr));
            if limit.is_some() {
                rows = rows.keeping(&needed).under(&sort(&keys));
            }
            rows = Placed::One(self.gather(rows, needed, (!is_reduced).then_some("a sort with no limit")));
        }
        rows.keeping(&stored).under(&sort(&keys))
    }

    pub(super) fn limit(&mut self, input: Plan, count: Option<Expr>, offset: Option<Expr>) -> Placed {
        let (columns, is_small) = (input.columns(), self.is_small(&input));
        let input = match (self.cut(input), &count) {
            (rows @ Placed::Spread(_), Some(count)) => {
                let (id, first) = (self.ids.fresh(), [count].into_iter().chain(&offset).cloned().collect());
                self.send_as(id, rows, columns.clone(), Route::ToOne).first = first;
                received(id, columns)
            }
            (rows, _) => self.gather(rows, columns, (!is_small).then_some("an offset with no limit")),
        };
        Placed::One(Plan::Limit { input: Box::new(input), count, offset })
    }

    pub(super) fn window(&mut self, mut window: Window) -> Placed {
        let is_reduced = window.limit.is_some() || self.is_small(&window.input);
        let (mut rows, stored) = self.cut_stored(window.input.take());
        if !rows.is_grouped_by(window.partition.iter()) {
            let order = window.order.iter_mut().map(|key| &mut key.expr);
            rows = self.compute(rows, window.partition.iter_mut().chain(order));
            let needed = rows.needed(&stored, Plan::Window(Box::new(window.clone())).exprs());
            if let Some(limit) = window.limit {
                rows = self.first_of_partitions(rows.keeping(&needed), &window, limit);
            }
            let keys: Vec<_> = window.partition.iter().filter_map(Expr::as_column).collect();
            rows = match keys.is_empty() {
                true => Placed::One(self.gather(rows, needed, (!is_reduced).then_some("a window with no partitions"))),
                false => self.regroup(rows, needed, keys),
            };
        }
        rows.keeping(&stored).under(&Plan::Window(Box::new(window)))
    }

    fn first_of_partitions(&self, rows: Placed, window: &Window, limit: u64) -> Placed {
        let number = self.ids.column("row_number", Type::Int, false);
        let numbered = Window { calls: vec![(number, WindowCall::RowNumber)], ..window.clone() };
        let limit = Expr::integer(limit.min(i32::MAX as u64).into(), Type::Int, Span::default());
        let is_early = Expr::compare(Comparison::LessOrEqual, number.read(), limit);
        rows.under(&Plan::Window(Box::new(numbered))).map(|plan| plan.filter([is_early.clone()]))
    }
}
