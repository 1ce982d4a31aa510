//! The columns that a select list and the clauses after it add, and the order in which they are made.

use std::collections::{HashMap, HashSet};

use super::generator::graft;
use crate::plan::{Column, ColumnId, Expr, Plan, SortKey, Window, WindowCall};

/// How some columns are made.
pub enum Definition {
    Value(Column, Expr),
    Window(Column, Box<Over>),
    /// Operators over [`Plan::unit`], and the columns that they give.
    Generator(Vec<Column>, Plan),
}

pub struct Over {
    pub call: WindowCall,
    pub partition: Vec<Expr>,
    pub order: Vec<SortKey>,
}

impl Over {
    pub fn exprs_mut(&mut self) -> Vec<&mut Expr> {
        let order = self.order.iter_mut().map(|key| &mut key.expr);
        self.call.exprs_mut().into_iter().chain(&mut self.partition).chain(order).collect()
    }
}

impl Definition {
    pub fn columns(&self) -> &[Column] {
        match self {
            Definition::Value(column, _) | Definition::Window(column, _) => std::slice::from_ref(column),
            Definition::Generator(columns, _) => columns,
        }
    }

    pub fn reads(&self) -> Vec<ColumnId> {
        match self {
            Definition::Value(_, value) => reads([value]),
            Definition::Window(_, over) => {
                let order = over.order.iter().map(|key| &key.expr);
                reads(over.call.exprs().into_iter().chain(&over.partition).chain(order))
            }
            Definition::Generator(_, plan) => plan.outer_columns().into_keys().collect(),
        }
    }

    pub fn is_window(&self) -> bool {
        matches!(self, Definition::Window(..))
    }

    pub fn is_generator(&self) -> bool {
        matches!(self, Definition::Generator(..))
    }
}

pub fn reads<'e>(exprs: impl IntoIterator<Item = &'e Expr>) -> Vec<ColumnId> {
    exprs.into_iter().flat_map(|expr| expr.columns().into_keys()).collect()
}

/// The definitions that are not in the plan yet. Each reads only those before it. One is made as late as it can be,
/// so that it fails only on rows that `HAVING` and `QUALIFY` keep.
#[derive(Default)]
pub struct Derived(pub Vec<Definition>);

impl Derived {
    /// The columns that are made by a definition for which `test` holds, or from such a column, or from one of `roots`.
    pub fn tainted(
        &self,
        roots: impl IntoIterator<Item = ColumnId>,
        test: fn(&Definition) -> bool,
    ) -> HashSet<ColumnId> {
        let mut tainted: HashSet<_> = roots.into_iter().collect();
        for definition in &self.0 {
            if test(definition) || definition.reads().iter().any(|id| tainted.contains(id)) {
                tainted.extend(definition.columns().iter().map(|column| column.id));
            }
        }
        tainted
    }

    /// Adds to `plan` every definition for which `test` holds.
    pub fn supply_all(&mut self, plan: Plan, test: fn(&Definition) -> bool) -> Plan {
        let wanted = self.0.iter().filter(|definition| test(definition)).flat_map(Definition::columns);
        let wanted = wanted.map(|column| column.id).collect();
        self.supply(plan, wanted)
    }

    /// Adds to `plan` what it takes to read `wanted`.
    pub fn supply(&mut self, mut plan: Plan, wanted: Vec<ColumnId>) -> Plan {
        let mut wanted: HashSet<_> = wanted.into_iter().collect();
        let (mut needed, mut later) = (Vec::new(), Vec::new());
        while let Some(definition) = self.0.pop() {
            if definition.columns().iter().any(|column| wanted.contains(&column.id)) {
                let reads = definition.reads();
                wanted.extend(&reads);
                needed.push((definition, reads));
            } else {
                later.push(definition);
            }
        }
        self.0.extend(later.into_iter().rev());

        // A stage is some windows and generators that need nothing of each other, and then the values that they allow.
        let mut stage_of = HashMap::new();
        let mut stages = Vec::<Stage>::new();
        let mut last_generator = 0;
        for (definition, reads) in needed.into_iter().rev() {
            let after = reads.iter().filter_map(|id| stage_of.get(id)).copied().max().unwrap_or(0);
            let stage = match definition {
                Definition::Value(..) => after,
                Definition::Window(..) => after + 1,
                Definition::Generator(..) => {
                    last_generator = last_generator.max(after + 1);
                    last_generator
                }
            };
            stage_of.extend(definition.columns().iter().map(|column| (column.id, stage)));
            stages.resize_with(stages.len().max(stage + 1), Stage::default);
            stages[stage].add(definition);
        }
        for stage in stages {
            plan = stage
                .windows
                .into_iter()
                .fold(plan, |input, window| Plan::Window(Box::new(Window { input, ..window })));
            plan = stage.generators.into_iter().fold(plan, graft).project(stage.values);
        }
        plan
    }
}

#[derive(Default)]
struct Stage {
    windows: Vec<Window>,
    generators: Vec<Plan>,
    values: Vec<(Column, Expr)>,
}

impl Stage {
    fn add(&mut self, definition: Definition) {
        match definition {
            Definition::Value(column, value) => self.values.push((column, value)),
            Definition::Generator(_, plan) => self.generators.push(plan),
            Definition::Window(column, over) => {
                let Over { call, partition, order } = *over;
                match self.windows.iter_mut().find(|window| window.partition == partition && window.order == order) {
                    Some(window) => window.calls.push((column, call)),
                    None => {
                        let calls = vec![(column, call)];
                        self.windows.push(Window { input: Plan::unit(), partition, order, calls, limit: None });
                    }
                }
            }
        }
    }
}
