//! Where rows can be left out early, for the value that they have in one column.

use super::{Column, Expr, JoinKind, Plan};

impl Plan {
    /// The position of the input that `column` comes from, and the column there. Leaving out the input's rows that have
    /// some value in it must leave out only this operator's rows with that value, and change no other.
    pub fn origin_of(&self, column: Column) -> Option<(usize, Column)> {
        if self.exprs().into_iter().any(Expr::is_volatile) {
            return None;
        }
        let inputs: &[usize] = match self {
            Plan::Filter { .. } | Plan::Project { .. } | Plan::Keep { .. } | Plan::Sort { limit: None, .. } => &[0],
            Plan::Window(window) if window.partition.iter().any(|key| key.as_column() == Some(column)) => &[0],
            Plan::Aggregate(aggregate) => {
                let (_, value) = aggregate.keys.iter().find(|(key, _)| *key == column)?;
                return Some((0, value.as_column()?));
            }
            Plan::Join(join) => match join.kind {
                JoinKind::Inner => &[0, 1],
                JoinKind::Right => &[1],
                JoinKind::Full => &[],
                _ => &[0],
            },
            _ => &[],
        };
        let has_it = |input: &&usize| match self.inputs()[**input] {
            // A join's keys may read what it does not store.
            Plan::Keep { input, .. } => input.columns().contains(&column),
            input => input.columns().contains(&column),
        };
        inputs.iter().find(has_it).map(|&input| (input, column))
    }
}
