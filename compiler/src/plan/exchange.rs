//! A statement as it runs on a cluster: stages, and the exchanges that carry rows between them.

use super::{Column, Expr, Plan, Query, Script};

/// The root of a distributed plan. It has the rows of `last`, which the driver runs after all the exchanges.
#[derive(Clone, Debug)]
pub struct Stages {
    /// Each reads only those before it.
    pub exchanges: Vec<Exchange>,
    pub last: Plan,
}

/// Rows that leave the tasks that made them. Later stages read them as `Stored` operators of this `id`.
#[derive(Clone, Debug)]
pub struct Exchange {
    pub id: u32,
    /// Several under a union. Their rows come in this order, and then in the order of their tasks.
    pub stages: Vec<Stage>,
    pub route: Route,
    /// Bigints without columns. If there are any, no more rows are wanted than they add up to.
    pub first: Vec<Expr>,
    /// The step that takes all of these rows in one place, since it cannot be spread.
    pub bottleneck: Option<&'static str>,
}

/// A plan that each of some tasks runs on its own share. It has at most one scan.
#[derive(Clone, Debug)]
pub struct Stage {
    pub query: Query,
    /// False if there is one task.
    pub is_spread: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Route {
    /// Rows that are equal in the columns at these positions go to one task.
    ByKey(Vec<usize>),
    /// The tasks that read the rows have them in order: the first task the first ones.
    InOrder,
    ToOne,
    /// The driver collects the rows, and gives all of them to any task that reads them.
    ToAll,
    /// The tasks write the statement's files.
    ToFiles,
}

/// How an aggregate call is split among stages. The default is a call that is not.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Partial {
    /// The call takes in states that were saved, and not rows. Only the types of its arguments count, and its constants.
    pub merges: Option<Expr>,
    /// The call gives its state as a binary, and not its result.
    pub saves: bool,
}

impl Exchange {
    pub fn columns(&self) -> &[Column] {
        &self.stages[0].query.columns
    }
}

impl Stages {
    /// The exchange in which tasks write the statement's files, unless the driver has the last rows.
    pub fn writing(&self) -> Option<&Exchange> {
        self.exchanges.last().filter(|exchange| exchange.route == Route::ToFiles)
    }
}

impl Script {
    /// The steps that take many rows and cannot be spread.
    pub fn bottlenecks(&self) -> impl Iterator<Item = &'static str> {
        let exchanges = self.statements.iter().flat_map(|statement| match &statement.query.plan {
            Plan::Stages(stages) => &stages.exchanges[..],
            _ => &[],
        });
        exchanges.filter_map(|exchange| exchange.bottleneck)
    }
}
