//! Code for a cluster: a function for each stage, which tasks run, and the driver's steps that have them run.

use std::mem;

use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::{
    Generator,
    code::number,
    flow::{Flow, Resource, mentioned},
    names::fixed,
    store::Store,
};
use crate::{
    Result,
    plan::{Exchange, Expr, Plan, Route, Stage, Stages, Statement, Target},
};

impl Generator<'_> {
    /// The `rt::cluster::Job`, if the script was distributed.
    pub(super) fn job(&self, task_size: Option<u64>) -> Option<TokenStream> {
        let (stages, task_size) = (&self.stages, task_size?);
        Some(quote! {
            static JOB: rt::cluster::Job =
                rt::cluster::Job { stages: &[#(#stages),*], task_size: #task_size, framing: &sparkql_arrow::CellStream };
        })
    }

    /// Has the cluster run the stages, and gives the flow of the driver's own last step.
    pub(super) fn stages(&mut self, stages: &Stages) -> Result<Flow> {
        self.run_exchanges(stages, None)?;
        self.receive(&stages.last, &stages.exchanges, "driver");
        self.flow(&stages.last)
    }

    /// `writing` is the statement whose rows the tasks write, with the driver's `rt::write::Files` for it.
    pub(super) fn run_exchanges(&mut self, stages: &Stages, writing: Option<(&Statement, &Ident)>) -> Result<()> {
        self.steps.push(quote!(let mut driver = rt::cluster::Driver::begin(context, &JOB, parameters)?;));
        self.steps.extend(writing.map(|(_, files)| quote!(driver.delegate(&#files);)));
        for exchange in &stages.exchanges {
            if !exchange.first.is_empty() {
                let counts = exchange.first.iter().map(|count| self.row_count(count)).collect::<Result<Vec<_>>>()?;
                let id = exchange.id;
                self.steps.push(quote!(driver.limit(#id, &[#(#counts),*]);));
            }
            for stage in &exchange.stages {
                let number = number(self.stages.len());
                self.stage(stage, exchange, &stages.exchanges, writing.map(|(statement, _)| statement))?;
                let mut scan = None;
                stage
                    .query
                    .plan
                    .visit(&mut |plan| scan = if let Plan::Scan(found) = plan { Some(found) } else { scan });
                let step = match scan.map(|scan| self.open_scan(scan)).transpose()? {
                    Some(scan) => quote!(driver.run(#number, Some(#scan.divisible()))?; drop(#scan);),
                    None => quote!(driver.run(#number, None)?;),
                };
                self.steps.push(step);
            }
        }
        Ok(())
    }

    /// Writes the function for a stage, and its entry in the job.
    fn stage(
        &mut self,
        stage: &Stage,
        exchange: &Exchange,
        all: &[Exchange],
        writing: Option<&Statement>,
    ) -> Result<()> {
        let outer = (mem::take(&mut self.steps), mem::replace(&mut self.resources, Resource::given_to_stage()));
        let (first_pipeline, plan) = (self.functions.len(), &stage.query.plan);
        self.is_in_task = true;
        self.receive(plan, all, "task");
        match (&exchange.route, writing.map(|statement| (statement, &statement.target))) {
            (Route::ToFiles, Some((statement, Target::Files(write)))) => {
                self.write_rows(statement, write, &stage.query)?
            }
            _ => self.send(stage, exchange)?,
        }
        self.is_in_task = false;
        let (name, steps) = (self.names.fresh("stage"), TokenStream::from_iter(self.steps.drain(..)));
        let body = self.once.declared_before(body(&steps));
        let function = quote! {
            fn #name(context: &rt::Context, parameters: &[rt::Value], task: &rt::cluster::Task) -> rt::Result<()> {
                #body
            }
        };
        self.functions.insert(first_pipeline, function);
        (self.steps, self.resources) = outer;

        let route = fixed(match exchange.route {
            Route::ByKey(_) => "ByKey",
            Route::InOrder => "InOrder",
            Route::ToOne => "ToOne",
            Route::ToAll => "ToAll",
            Route::ToFiles => "ToFiles",
        });
        let (id, reads, is_spread, numbers_rows) = (exchange.id, reads(plan), stage.is_spread, numbers_rows(plan));
        self.stages.push(quote! {
            rt::cluster::Stage {
                run: #name, exchange: #id, route: rt::cluster::Route::#route, reads: &[#(#reads),*],
                is_spread: #is_spread, numbers_rows: #numbers_rows
            }
        });
        Ok(())
    }

    /// Makes a store of each exchange that `plan` reads. `from` is the task or the driver.
    fn receive(&mut self, plan: &Plan, exchanges: &[Exchange], from: &str) {
        let (reads, from) = (reads(plan), fixed(from));
        for exchange in exchanges.iter().filter(|exchange| reads.contains(&exchange.id)) {
            let id = exchange.id;
            let source = self.resource("received", quote!(rt::operator::Stored), quote!(#from.received(#id)));
            exchange.columns().iter().for_each(|&column| drop(self.declare(column, true)));
            self.stores.insert(id, Store { source, carried: self.carry(exchange.columns()) });
        }
    }

    /// Every stage sends each column as one that can be null, so that all can be read in one way.
    fn send(&mut self, stage: &Stage, exchange: &Exchange) -> Result<()> {
        let (mut flow, lane) = (self.flow(&stage.query.plan)?, self.names.fresh("lane"));
        if !exchange.first.is_empty() {
            let ty = quote!(rt::exec::Limit);
            flow.limit(&self.resource("limit", ty.clone(), quote!(#ty::new(task.rows_wanted(), 0))));
        }
        flow.lane(&lane, quote!(task.lane()));
        let columns = &stage.query.columns;
        for &column in columns {
            flow.push(self.bind(column, &self.column(column).optional()));
        }
        if let Route::ByKey(positions) = &exchange.route {
            let keys = positions.iter().map(|&at| self.column(columns[at]));
            flow.push(quote!(let key = #lane.key(); #(key.put(#keys);)*));
        }
        let row = self.carry(columns).write(&quote!(row));
        flow.push(quote!(let row = #lane.row(); #row #lane.push()?;));
        flow.describe("send");
        self.run(flow);
        Ok(())
    }
}

/// The body of a statement's function, or of a stage's.
pub fn body(steps: &TokenStream) -> TokenStream {
    let used = mentioned(steps);
    let arena = used.contains("arena").then(|| quote!(let arena = &rt::Arena::new();));
    let worker = used.contains("worker").then(|| quote!(let worker = &rt::Worker::alone(context);));
    quote!(#arena #worker #steps Ok(()))
}

fn reads(plan: &Plan) -> Vec<u32> {
    let mut reads = plan.outer_stores();
    reads.sort_unstable();
    reads.dedup();
    reads
}

fn numbers_rows(plan: &Plan) -> bool {
    let mut found = plan.any_expr(&Expr::is_volatile);
    plan.visit(&mut |plan| {
        if let Plan::Aggregate(aggregate) = plan {
            found |= aggregate.calls.iter().any(|(_, call)| call.partial.saves && call.takes_position());
        }
    });
    found
}
