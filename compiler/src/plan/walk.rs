//! The parts of each operator: its inputs, its expressions and its columns.

use std::collections::BTreeMap;

use super::{AggregateCall, Bound, Column, ColumnId, Expr, Frame, JoinKind, Op, Plan, Query, WindowCall};

/// Writes a traversal once, for shared and for mutable references.
macro_rules! parts {
    ($inputs:ident, $exprs:ident, $added:ident, $queries:ident, $iter:ident $(, $mut:tt)?) => {
        impl Plan {
            pub fn $inputs(&$($mut)? self) -> Vec<&$($mut)? Plan> {
                match self {
                    Plan::Scan(_) | Plan::Values { .. } | Plan::Range { .. } => Vec::new(),
                    Plan::Stored { .. } | Plan::LastRound { .. } => Vec::new(),
                    Plan::Project { input, .. }
                    | Plan::Filter { input, .. }
                    | Plan::Expand { input, .. }
                    | Plan::Sort { input, .. }
                    | Plan::Keep { input, .. }
                    | Plan::Limit { input, .. } => vec![input],
                    Plan::Generate(node) => vec![&$($mut)? node.input],
                    Plan::Aggregate(node) => vec![&$($mut)? node.input],
                    Plan::Window(node) => vec![&$($mut)? node.input],
                    Plan::Join(node) => vec![&$($mut)? node.left, &$($mut)? node.right],
                    Plan::Union { inputs, .. } => inputs.$iter().map(|input| &$($mut)? input.plan).collect(),
                    Plan::With { stored, body, .. } => vec![&$($mut)? stored.plan, body],
                    Plan::Recursive(node) => vec![&$($mut)? node.seed.plan, &$($mut)? node.step.plan],
                    Plan::Stages(node) => {
                        let stages = node.exchanges.$iter().flat_map(|exchange| &$($mut)? exchange.stages);
                        [&$($mut)? node.last].into_iter().chain(stages.map(|stage| &$($mut)? stage.query.plan)).collect()
                    }
                }
            }

            /// The inputs whose columns this operator takes by position.
            pub fn $queries(&$($mut)? self) -> Vec<&$($mut)? Query> {
                match self {
                    Plan::Union { inputs, .. } => inputs.$iter().collect(),
                    Plan::With { stored, .. } => vec![stored],
                    Plan::Recursive(node) => vec![&$($mut)? node.seed, &$($mut)? node.step],
                    Plan::Stages(node) => {
                        let stages = node.exchanges.$iter().flat_map(|exchange| &$($mut)? exchange.stages);
                        stages.map(|stage| &$($mut)? stage.query).collect()
                    }
                    _ => Vec::new(),
                }
            }

            pub(crate) fn $added(&$($mut)? self) -> Vec<&$($mut)? Column> {
                fn firsts<T>(pairs: &$($mut)? [(Column, T)]) -> Vec<&$($mut)? Column> {
                    pairs.$iter().map(|(column, _)| column).collect()
                }
                match self {
                    Plan::Filter { .. } | Plan::Sort { .. } | Plan::Limit { .. } => Vec::new(),
                    Plan::Keep { .. } | Plan::With { .. } | Plan::Stages(_) => Vec::new(),
                    Plan::Scan(scan) => firsts(&$($mut)? scan.columns),
                    Plan::Values { columns, .. }
                    | Plan::Expand { columns, .. }
                    | Plan::Union { columns, .. }
                    | Plan::Stored { columns, .. }
                    | Plan::LastRound { columns, .. } => columns.$iter().collect(),
                    Plan::Range { column, .. } => vec![column],
                    Plan::Project { columns, .. } => firsts(columns),
                    Plan::Generate(node) => {
                        node.position.$iter().chain(&$($mut)? node.key).chain(&$($mut)? node.value).collect()
                    }
                    Plan::Aggregate(node) => {
                        firsts(&$($mut)? node.keys).into_iter().chain(firsts(&$($mut)? node.calls)).collect()
                    }
                    Plan::Window(node) => firsts(&$($mut)? node.calls),
                    Plan::Join(node) => match &$($mut)? node.kind {
                        JoinKind::Mark(mark) => vec![mark],
                        _ => Vec::new(),
                    },
                    Plan::Recursive(node) => node.columns.$iter().collect(),
                }
            }

            /// This operator's own expressions.
            pub fn $exprs(&$($mut)? self) -> Vec<&$($mut)? Expr> {
                match self {
                    Plan::Keep { .. } | Plan::Union { .. } | Plan::With { .. } => Vec::new(),
                    Plan::Recursive(_) | Plan::Stored { .. } | Plan::LastRound { .. } => Vec::new(),
                    Plan::Stages(node) => node.exchanges.$iter().flat_map(|exchange| &$($mut)? exchange.first).collect(),
                    Plan::Scan(scan) => scan.file_filters.$iter().collect(),
                    Plan::Values { rows, .. } | Plan::Expand { rows, .. } => rows.$iter().flatten().collect(),
                    Plan::Range { start, end, step, .. } => vec![start, end, step],
                    Plan::Project { columns, .. } => columns.$iter().map(|(_, expr)| expr).collect(),
                    Plan::Filter { condition, .. } => vec![condition],
                    Plan::Generate(node) => vec![&$($mut)? node.collection],
                    Plan::Aggregate(node) => {
                        let calls = node.calls.$iter().flat_map(|(_, call)| call.$exprs());
                        node.keys.$iter().map(|(_, key)| key).chain(calls).collect()
                    }
                    Plan::Window(node) => {
                        let order = node.order.$iter().map(|key| &$($mut)? key.expr);
                        let calls = node.calls.$iter().flat_map(|(_, call)| call.$exprs());
                        node.partition.$iter().chain(order).chain(calls).collect()
                    }
                    Plan::Sort { keys, limit, .. } => keys.$iter().map(|key| &$($mut)? key.expr).chain(limit).collect(),
                    Plan::Limit { count, offset, .. } => count.$iter().chain(offset).collect(),
                    Plan::Join(node) => {
                        let keys = node.keys.$iter().flat_map(|key| [&$($mut)? key.left, &$($mut)? key.right]);
                        keys.chain(&$($mut)? node.condition).collect()
                    }
                }
            }
        }

        impl AggregateCall {
            pub fn $exprs(&$($mut)? self) -> Vec<&$($mut)? Expr> {
                let order = self.order.$iter().map(|key| &$($mut)? key.expr);
                self.args.$iter().chain(&$($mut)? self.filter).chain(order).chain(&$($mut)? self.partial.merges).collect()
            }
        }

        impl WindowCall {
            pub fn $exprs(&$($mut)? self) -> Vec<&$($mut)? Expr> {
                match self {
                    WindowCall::Offset { value, default, .. } => vec![value, default],
                    WindowCall::Nth { value, frame, .. } => [value].into_iter().chain(frame.$exprs()).collect(),
                    WindowCall::Aggregate { call, frame } => call.$exprs().into_iter().chain(frame.$exprs()).collect(),
                    _ => Vec::new(),
                }
            }
        }

        impl Frame {
            fn $exprs(&$($mut)? self) -> impl Iterator<Item = &$($mut)? Expr> {
                [&$($mut)? self.start, &$($mut)? self.end].into_iter().filter_map(|bound| match bound {
                    Bound::Value(value) => Some(&$($mut)? **value),
                    _ => None,
                })
            }
        }
    };
}

parts!(inputs, exprs, added, queries, iter);
parts!(inputs_mut, exprs_mut, added_mut, queries_mut, iter_mut, mut);

/// Columns in the order of their ids.
pub type Columns = BTreeMap<ColumnId, Column>;

impl Plan {
    /// The columns that this operator adds.
    pub fn own_columns(&self) -> Vec<Column> {
        self.added().into_iter().copied().collect()
    }

    /// All the columns that an operator above this one may read.
    pub fn columns(&self) -> Vec<Column> {
        let nullable =
            |plan: &Plan| plan.columns().into_iter().map(|column| Column { nullable: true, ..column }).collect();
        let mut columns = match self {
            Plan::Aggregate(_) | Plan::Union { .. } | Plan::Recursive(_) => Vec::new(),
            Plan::With { body, .. } => body.columns(),
            Plan::Keep { input, columns } => {
                input.columns().into_iter().filter(|column| columns.contains(&column.id)).collect()
            }
            Plan::Join(join) => match join.kind {
                JoinKind::Inner => [join.left.columns(), join.right.columns()].concat(),
                JoinKind::Left | JoinKind::Single(_) => [join.left.columns(), nullable(&join.right)].concat(),
                JoinKind::Right => [nullable(&join.left), join.right.columns()].concat(),
                JoinKind::Full => [nullable(&join.left), nullable(&join.right)].concat(),
                JoinKind::Semi | JoinKind::Anti | JoinKind::Mark(_) => join.left.columns(),
            },
            _ => self.inputs().first().map_or_else(Vec::new, |input| input.columns()),
        };
        columns.extend(self.own_columns());
        columns
    }

    /// The columns that this plan reads from the query around it.
    pub fn outer_columns(&self) -> Columns {
        let (mut read, mut made) = (Columns::new(), Vec::new());
        self.visit(&mut |plan| {
            plan.exprs().into_iter().for_each(|expr| read.extend(expr.columns()));
            made.extend(plan.own_columns());
        });
        for column in made {
            read.remove(&column.id);
        }
        read
    }

    /// The ids of the stores and the rounds that this plan reads from the query around it.
    pub fn outer_stores(&self) -> Vec<u32> {
        let (mut read, mut made) = (Vec::new(), Vec::new());
        self.visit(&mut |plan| match plan {
            Plan::Stored { id, .. } | Plan::LastRound { id, .. } => read.push(*id),
            Plan::With { id, .. } => made.push(*id),
            Plan::Recursive(recursive) => made.push(recursive.id),
            _ => {}
        });
        read.retain(|id| !made.contains(id));
        read
    }

    /// Whether `test` holds for an expression of this operator or of one below it, also in a subquery.
    pub fn any_expr(&self, test: &dyn Fn(&Expr) -> bool) -> bool {
        let nested = |part: &Expr| matches!(&part.op, Op::Subquery(subquery) if subquery.query.plan.any_expr(test));
        let mut found = false;
        self.visit(&mut |plan| found |= plan.exprs().into_iter().any(|expr| test(expr) || expr.any(&nested)));
        found
    }

    /// Calls `visit` on this operator and then on those below it, but not on those of subqueries.
    pub fn visit<'a>(&'a self, visit: &mut dyn FnMut(&'a Plan)) {
        visit(self);
        self.inputs().into_iter().for_each(|input| input.visit(visit));
    }

    /// Calls `change` on the operators below this one and then on it, but not on those of subqueries.
    pub fn rewrite(&mut self, change: &mut dyn FnMut(&mut Plan)) {
        self.inputs_mut().into_iter().for_each(|input| input.rewrite(change));
        change(self);
    }

    /// Takes the plan out of its place.
    #[must_use]
    pub fn take(&mut self) -> Plan {
        std::mem::replace(self, Plan::unit())
    }
}

impl Expr {
    pub fn has_subquery(&self) -> bool {
        self.any(&|part| matches!(part.op, Op::Subquery(_)))
    }

    /// The columns that it reads from outside itself.
    pub fn columns(&self) -> Columns {
        let (mut read, mut bound) = (Columns::new(), Vec::new());
        self.visit(&mut |expr| match &expr.op {
            Op::Column(column) => read.extend([(column.id, *column)]),
            Op::Subquery(subquery) => read.extend(subquery.query.plan.outer_columns()),
            Op::Let(column) => bound.push(*column),
            Op::Lambda(columns) => bound.extend(columns),
            _ => {}
        });
        for column in bound {
            read.remove(&column.id);
        }
        read
    }
}
