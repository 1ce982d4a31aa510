//! Cuts an optimised plan into stages for a cluster. It knows nothing of Spark, of SQL's syntax or of Rust's.
//!
//! A stage is an ordinary plan, so the generator and the operators are those of one machine. Rows stay in the tasks that
//! read them until an operator needs some of them together. An exchange then brings those to one task, in the order of
//! the tasks that sent them, which is the input's order until rows have been regrouped.

mod aggregate;
mod join;
mod order;
mod size;

use std::{collections::HashMap, mem};

use crate::plan::{
    Column, Columns, Connector, Exchange, Expr, Ids, Plan, Query, Route, Script, Stage, Stages, Statement, Target,
};

/// `task_size` is about how many bytes of input one task takes.
pub fn script(script: &mut Script, task_size: u64) {
    for statement in &mut script.statements {
        let (exchanges, sizes) = Default::default();
        Cutter { ids: &script.ids, task_size: task_size as f64, exchanges, sizes }.statement(statement);
    }
    script.task_size = Some(task_size);
    script.with.insert(Connector::Arrow);
}

struct Cutter<'a> {
    ids: &'a Ids,
    task_size: f64,
    exchanges: Vec<Exchange>,
    /// The bytes of each store that has become an exchange.
    sizes: HashMap<u32, f64>,
}

/// The rows of some operator, and where they are.
#[allow(clippy::large_enum_variant, reason = "few exist at once")]
enum Placed {
    /// In one task, or in the driver if no exchange follows.
    One(Plan),
    /// In many tasks. There is a part for each branch of a union.
    Spread(Vec<Part>),
}

struct Part {
    plan: Plan,
    /// The columns by which its rows were last sent, if they are still as that left them.
    by: Vec<Column>,
}

impl Placed {
    fn spread(plan: Plan, by: Vec<Column>) -> Placed {
        Placed::Spread(vec![Part { plan, by }])
    }

    /// Adds operators that each task applies to its own rows.
    fn map(self, add: impl Fn(Plan) -> Plan) -> Placed {
        match self {
            Placed::One(plan) => Placed::One(add(plan)),
            Placed::Spread(parts) => {
                Placed::Spread(parts.into_iter().map(|part| Part { plan: add(part.plan), ..part }).collect())
            }
        }
    }

    /// Makes the rows the first input of `operator`.
    fn under(self, operator: &Plan) -> Placed {
        self.map(|input| {
            let mut operator = operator.clone();
            *operator.inputs_mut()[0] = input;
            operator
        })
    }

    /// Says which of the columns the next operator stores.
    fn keeping(self, columns: &[Column]) -> Placed {
        self.map(|input| Plan::Keep { input: Box::new(input), columns: columns.iter().map(|it| it.id).collect() })
    }

    /// The columns by which all the rows were sent.
    fn by(&self) -> &[Column] {
        match self {
            Placed::Spread(parts) if parts.len() == 1 => &parts[0].by,
            _ => &[],
        }
    }

    /// Whether rows that are equal in `keys` are in one task.
    fn is_grouped_by<'e>(&self, keys: impl Iterator<Item = &'e Expr>) -> bool {
        let keys: Vec<_> = keys.filter_map(Expr::as_column).collect();
        matches!(self, Placed::One(_)) || (!self.by().is_empty() && self.by().iter().all(|by| keys.contains(by)))
    }

    /// Those of the columns that are in `stored`, or that `exprs` read.
    fn needed<'e>(&self, stored: &[Column], exprs: impl IntoIterator<Item = &'e Expr>) -> Vec<Column> {
        let plan = match self {
            Placed::One(plan) => plan,
            Placed::Spread(parts) => &parts[0].plan,
        };
        let mut needed: Columns = exprs.into_iter().flat_map(Expr::columns).collect();
        needed.extend(stored.iter().map(|&column| (column.id, column)));
        plan.columns().into_iter().filter(|column| needed.remove(&column.id).is_some()).collect()
    }
}

impl Cutter<'_> {
    fn statement(mut self, statement: &mut Statement) {
        let Query { plan, columns } = &mut statement.query;
        let last = match (self.cut(plan.take()), &statement.target) {
            (Placed::One(plan), _) => plan,
            (rows, Target::Result | Target::Headings) => self.send(rows, columns.clone(), Route::ToAll),
            (rows, Target::Files(_)) => {
                self.send(rows, columns.clone(), Route::ToFiles);
                Plan::Values { columns: columns.clone(), rows: Vec::new() }
            }
        };
        let collected = last.outer_stores();
        for exchange in self.exchanges.iter_mut().filter(|exchange| collected.contains(&exchange.id)) {
            exchange.route = Route::ToAll;
        }
        *plan = Plan::Stages(Box::new(Stages { exchanges: self.exchanges, last }));
    }

    fn cut(&mut self, mut plan: Plan) -> Placed {
        if !self.has_spread_input(&plan) {
            return Placed::One(plan);
        }
        // The rounds of a recursive query, and what is stored from them, cannot leave their task.
        if matches!(plan, Plan::Recursive(_)) || plan.outer_stores().iter().any(|id| !self.sizes.contains_key(id)) {
            return self.in_one_task(plan, "a recursive query");
        }
        match plan {
            Plan::Scan(_) | Plan::Range { .. } | Plan::Stored { .. } => Placed::spread(plan, Vec::new()),
            Plan::Project { .. } | Plan::Filter { .. } | Plan::Generate(_) | Plan::Expand { .. } => {
                let input = plan.inputs_mut()[0].take();
                self.cut(input).under(&plan)
            }
            Plan::With { id, stored, body } => {
                self.sizes.insert(id, self.size(&stored.plan));
                let rows = self.cut(stored.plan);
                let route = if let Placed::One(_) = rows { Route::ToOne } else { Route::InOrder };
                self.send_as(id, rows, stored.columns, route);
                self.cut(*body)
            }
            Plan::Union { inputs, columns } => self.union(inputs, columns),
            Plan::Aggregate(aggregate) => self.aggregate(*aggregate),
            Plan::Join(join) => self.join(*join),
            Plan::Window(window) => self.window(*window),
            Plan::Sort { input, keys, limit } => self.sort(*input, keys, limit),
            Plan::Limit { input, count, offset } => self.limit(*input, count, offset),
            _ => self.in_one_task(plan, "this query"),
        }
    }

    fn has_spread_input(&self, plan: &Plan) -> bool {
        match plan {
            Plan::Scan(_) => true,
            Plan::Range { .. } => !self.is_small(plan),
            Plan::Stored { id, .. } => self.exchanges.iter().any(|it| it.id == *id && it.route == Route::InOrder),
            _ => plan.inputs().into_iter().any(|input| self.has_spread_input(input)),
        }
    }

    /// The input of an operator that holds rows, and the columns that it stores. Its keys may read others.
    fn cut_stored(&mut self, input: Plan) -> (Placed, Vec<Column>) {
        let stored = input.columns();
        (self.cut(if let Plan::Keep { input, .. } = input { *input } else { input }), stored)
    }

    /// Runs one operator on all the rows of its inputs.
    fn in_one_task(&mut self, mut plan: Plan, step: &'static str) -> Placed {
        let exprs: Vec<_> = plan.exprs().into_iter().cloned().collect();
        for input in plan.inputs_mut() {
            let step = (!self.is_small(input)).then_some(step);
            let (rows, stored) = self.cut_stored(input.take());
            let needed = rows.needed(&stored, &exprs);
            let columns = stored.iter().map(|column| column.id).collect();
            *input = Plan::Keep { input: Box::new(self.gather(rows, needed, step)), columns };
        }
        Placed::One(plan)
    }

    fn union(&mut self, inputs: Vec<Query>, columns: Vec<Column>) -> Placed {
        let united = |inputs| Plan::Union { inputs, columns: columns.clone() };
        let cut: Vec<_> = inputs.into_iter().map(|input| (self.cut(input.plan), input.columns)).collect();
        if cut.iter().all(|(rows, _)| matches!(rows, Placed::One(_))) {
            let inputs =
                cut.into_iter().map(|(rows, own)| Query { plan: self.gather(rows, Vec::new(), None), columns: own });
            return Placed::One(united(inputs.collect()));
        }
        let mut parts = Vec::new();
        for (rows, own) in cut {
            let plans = match rows {
                Placed::Spread(parts) => parts.into_iter().map(|part| part.plan).collect(),
                one => vec![self.send(one, own.clone(), Route::InOrder)],
            };
            let renamed = plans.into_iter().map(|plan| united(vec![Query { plan, columns: own.clone() }]));
            parts.extend(renamed.map(|plan| Part { plan, by: Vec::new() }));
        }
        Placed::Spread(parts)
    }

    /// Computes `exprs` where the rows are, and puts their columns in their place. So only the values travel, and
    /// none is drawn twice.
    fn compute<'e>(&self, rows: Placed, exprs: impl IntoIterator<Item = &'e mut Expr>) -> Placed {
        let mut columns = Vec::new();
        for expr in exprs.into_iter().filter(|expr| expr.as_column().is_none()) {
            let column = self.ids.column_for("key", expr);
            columns.push((column, mem::replace(expr, Expr::column(column, expr.span))));
        }
        rows.map(|plan| plan.project(columns.clone()))
    }

    /// Brings the rows that are equal in `keys` to one task. The keys are among `columns`.
    fn regroup(&mut self, rows: Placed, columns: Vec<Column>, keys: Vec<Column>) -> Placed {
        let positions = keys.iter().filter_map(|key| columns.iter().position(|column| column == key)).collect();
        Placed::spread(self.send(rows, columns, Route::ByKey(positions)), keys)
    }

    /// Brings all the rows to one task. `bottleneck` names the step that needs this, unless they are few.
    fn gather(&mut self, rows: Placed, columns: Vec<Column>, bottleneck: Option<&'static str>) -> Plan {
        if let Placed::One(plan) = rows {
            return plan;
        }
        let id = self.ids.fresh();
        self.send_as(id, rows, columns.clone(), Route::ToOne).bottleneck = bottleneck;
        received(id, columns)
    }

    /// Ends the stages of `rows` in an exchange, and gives what the next stage reads.
    fn send(&mut self, rows: Placed, columns: Vec<Column>, route: Route) -> Plan {
        let id = self.ids.fresh();
        self.send_as(id, rows, columns.clone(), route);
        received(id, columns)
    }

    fn send_as(&mut self, id: u32, rows: Placed, columns: Vec<Column>, route: Route) -> &mut Exchange {
        let stage = |plan, is_spread| Stage { query: Query { plan, columns: columns.clone() }, is_spread };
        let stages = match rows {
            Placed::One(plan) => vec![stage(plan, false)],
            Placed::Spread(parts) => parts.into_iter().map(|part| stage(part.plan, true)).collect(),
        };
        let at = self.exchanges.len();
        self.exchanges.push(Exchange { id, stages, route, first: Vec::new(), bottleneck: None });
        &mut self.exchanges[at]
    }
}

fn received(id: u32, columns: Vec<Column>) -> Plan {
    Plan::Stored { id, columns, rows: None }
}
