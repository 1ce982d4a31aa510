//! Turns an optimised plan into pipelines, and those into Rust. It knows nothing of SQL's syntax, or of the front end
//! that asked.
//!
//! Each operator takes the [`Flow`](flow::Flow) of its input and adds statements to it. One that needs all its input
//! ends that flow in a sink, and starts another over what the sink made. Each column is a local variable.
//!
//! The code calls the runtime as `rt`, which the front end imports. It must build in any edition from 2021 on, and
//! where `unsafe` is forbidden.

mod aggregate;
mod call;
mod carry;
mod cast;
mod code;
mod exchange;
mod expr;
mod flow;
mod join;
mod names;
mod once;
mod print;
mod ranges;
mod recursive;
mod scan;
mod sort;
mod state;
mod steps;
mod store;
mod stream;
mod variant;
mod wide;
mod window;
mod write;

use std::collections::HashMap;

use proc_macro2::{Ident, TokenStream};
use quote::quote;

use self::{
    flow::{Flow, Resource},
    names::Names,
    once::Once,
    scan::Uses,
    store::Store,
};
pub use self::{print::pretty, write::writers};
use crate::{
    Result, Source,
    plan::{ColumnId, Pivot, Plan, Query, Script, Statement, Target},
};

/// The items that run `script`. `PROGRAM` is the only public one.
pub fn program(script: &Script, source: &Source) -> Result<TokenStream> {
    let mut generator = Generator::new(source);
    generator.uses = Uses::of(script);
    let mut calls = script.statements.iter().map(|each| generator.statement(each)).collect::<Result<Vec<_>>>()?;
    let parameters = script.parameters.iter().map(|parameter| {
        let (name, ty) = (&parameter.name, generator.sql_type(parameter.ty));
        quote!(rt::Parameter { name: #name, ty: #ty })
    });
    let parameters: Vec<_> = parameters.collect();
    let last = script.statements.last().filter(|last| matches!(last.target, Target::Result));
    let zone = last.map_or("UTC", |last| &last.zone);
    let columns = last.map_or(quote!(None), |last| {
        let columns = generator.result_columns(&last.query);
        quote!(Some(#columns))
    });
    let job = generator.job(script.task_size);
    let mut pivot = quote!(None);
    if let Some(Pivot { position, measures }) = &script.pivot {
        let find = in_order(quote!(find_headings), calls.drain(..calls.len() - 1));
        generator.functions.insert(0, find);
        let (position, measures) = (code::number(*position), generator.sql_columns(measures.iter().copied()));
        pivot = quote!(Some(rt::exec::Pivot { position: #position, measures: #measures, find: find_headings }));
    }
    let (run, Generator { functions, constants, .. }) = (in_order(quote!(run), calls), generator);
    Ok(quote! {
        pub static PROGRAM: rt::Program =
            rt::Program { parameters: &[#(#parameters),*], columns: #columns, pivot: #pivot, zone: #zone, run };

        #run
        #job
        #(#functions)*
        #(#constants)*
    })
}

/// A function that runs these statements.
fn in_order(name: TokenStream, statements: impl IntoIterator<Item = Ident>) -> TokenStream {
    let statements = statements.into_iter();
    quote! {
        fn #name(context: &rt::Context, parameters: &[rt::Value], result: &dyn rt::Sink) -> rt::Result<()> {
            #(#statements(context, parameters, result)?;)*
            Ok(())
        }
    }
}

struct Generator<'a> {
    source: &'a Source,
    /// The time zone of the current statement.
    zone: &'a str,
    names: Names,
    once: Once,
    uses: Uses,
    /// What the current statement does, so far.
    steps: Vec<TokenStream>,
    /// What those steps have made for pipelines to share.
    resources: Vec<Resource>,
    /// The rows of each store and each recursive query, by its id.
    stores: HashMap<u32, Store>,
    /// For scans yet to be opened: a column, and the `Option` of an `rt::operator::join::KeySet` that it must be among.
    key_sets: Vec<(ColumnId, TokenStream)>,
    /// An `rt::cluster::Stage` for each stage so far.
    stages: Vec<TokenStream>,
    /// Whether the current steps are a stage's, which has a `task`.
    is_in_task: bool,
    functions: Vec<TokenStream>,
    constants: Vec<TokenStream>,
}

impl<'a> Generator<'a> {
    fn new(source: &'a Source) -> Self {
        let (names, uses, steps, resources, stores, stages, is_in_task, functions, constants) = Default::default();
        Generator {
            source,
            zone: "UTC",
            names,
            once: Once::default(),
            key_sets: Vec::new(),
            uses,
            steps,
            resources,
            stores,
            stages,
            is_in_task,
            functions,
            constants,
        }
    }

    /// Writes the function that runs `statement`, and gives its name.
    fn statement(&mut self, statement: &'a Statement) -> Result<Ident> {
        self.zone = &statement.zone;
        self.resources = Resource::given();
        let first_pipeline = self.functions.len();
        match &statement.target {
            Target::Result => self.deliver(&statement.query, &names::fixed("result"), "give the result")?,
            Target::Headings => self.deliver(&statement.query, &names::fixed("result"), "give the headings")?,
            Target::Files(write) => self.write(statement, write)?,
        }
        let (name, steps) = (self.names.fresh("statement"), TokenStream::from_iter(self.steps.drain(..)));
        let body = self.once.declared_before(exchange::body(&steps));
        let function = quote! {
            fn #name(context: &rt::Context, parameters: &[rt::Value], result: &dyn rt::Sink) -> rt::Result<()> {
                #body
            }
        };
        self.functions.insert(first_pipeline, function);
        Ok(name)
    }

    /// Sends the rows of `query` to the resource `sink`, which is an `rt::Sink`.
    fn deliver(&mut self, query: &Query, sink: &Ident, purpose: &str) -> Result<()> {
        let mut flow = self.flow(&query.plan)?;
        let lane = self.names.fresh("rows");
        flow.lane(&lane, quote!(rt::Sink::lane(#sink, worker)));
        let row = wide::list_of(&Vec::from_iter(query.columns.iter().map(|&column| self.column(column))));
        flow.push(quote!(#lane.push(#row)?;));
        if self.is_in_task {
            flow.push(quote!(task.count_row();));
        }
        flow.describe(purpose);
        self.run(flow);
        Ok(())
    }

    /// A `&[rt::Column]` for the columns of `query`.
    fn result_columns(&mut self, query: &Query) -> TokenStream {
        self.sql_columns(query.columns.iter().map(|column| column.described()))
    }

    /// The pipelines that give the rows of `plan`, still open for what is done with them.
    fn flow(&mut self, plan: &Plan) -> Result<Flow> {
        match plan {
            Plan::Scan(scan) => self.scan(scan),
            Plan::Values { columns, rows } => self.values(columns, rows),
            Plan::Range { column, start, end, step } => self.range(*column, [start, end, step]),
            Plan::Project { input, columns } => self.project(input, columns),
            Plan::Filter { input, condition } => self.filter(input, condition),
            Plan::Generate(generate) => self.generate(generate),
            Plan::Expand { input, columns, rows } => self.expand(input, columns, rows),
            Plan::Limit { input, count, offset } => self.limit(input, count.as_ref(), offset.as_ref()),
            Plan::Union { inputs, columns } => self.union(inputs, columns),
            Plan::Keep { input, .. } => self.flow(input),
            Plan::Aggregate(aggregate) => self.aggregate(aggregate),
            Plan::Sort { input, keys, limit } => self.sort(input, keys, limit.as_ref()),
            Plan::Join(join) => self.join(join),
            Plan::Window(window) => self.window(window),
            Plan::Recursive(recursive) => self.recursive(recursive),
            Plan::With { id, stored, body } => self.with(*id, stored, body),
            Plan::LastRound { id, columns } => Ok(self.read_store(*id, columns, "Take the rows of the last round")),
            Plan::Stored { id, columns, .. } => Ok(self.read_store(*id, columns, "Take the stored rows")),
            Plan::Stages(stages) => self.stages(stages),
        }
    }
}
