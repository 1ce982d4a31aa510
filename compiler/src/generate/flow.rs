//! Pipelines while they are being put together, and the function that each becomes.

use std::collections::{BTreeSet, HashMap, HashSet};

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::quote;
use sparkql_runtime::error::Printable;

use super::{Generator, code::number, names::fixed};

/// The rows at some operator: one pipeline, or several that run in turn, as under a union. Each column has the same
/// variable in all of them, so an operator writes its code once.
#[must_use]
#[derive(Default)]
pub struct Flow(Vec<Pipeline>);

struct Pipeline {
    /// A resource with `pieces` and `each_block`.
    source: Ident,
    /// Whether the source's memory is freed once the pipeline has run.
    drains: bool,
    story: Vec<String>,
    /// What each thread does before its first block.
    start: Vec<TokenStream>,
    /// What it does before each block's first row.
    before_rows: TokenStream,
    /// The stages before `last`, each with the join that ends it.
    earlier: Vec<(Stage, Handover)>,
    last: Stage,
    /// Each is an `rt::exec::Limit`.
    limits: Vec<Ident>,
}

/// The steps from a source or a join to a join or a sink.
#[derive(Default)]
struct Stage {
    /// What is done with each row. `continue` leaves it out.
    body: Vec<Step>,
    lanes: Vec<Ident>,
}

/// Makes all the later steps the body of a closure. A join can then call it for a row at once, or later in the block,
/// or in another run of the pipeline after a spill.
#[derive(Clone)]
pub struct Handover {
    /// An `rt::operator::join::JoinTable`.
    pub table: Ident,
    pub closure: Ident,
    /// The closure's `rt::operator::join::Probed`.
    pub argument: TokenStream,
    /// The arms of a `match` that take a row out of the argument, and the pattern that binds it.
    pub arms: TokenStream,
    pub pattern: TokenStream,
    /// Passes on the end of a block.
    pub end_block: TokenStream,
}

enum Step {
    Statements(TokenStream),
    /// The head of a loop around all the later steps.
    Loop(TokenStream),
}

/// A value that a statement makes, and lends to each pipeline that names it.
pub struct Resource {
    name: Ident,
    ty: TokenStream,
    argument: TokenStream,
}

impl Resource {
    /// The arguments of a statement's function.
    pub fn given() -> Vec<Resource> {
        Resource::parameters_and("result", quote!(dyn rt::Sink))
    }

    pub fn given_to_stage() -> Vec<Resource> {
        Resource::parameters_and("task", quote!(rt::cluster::Task))
    }

    fn parameters_and(name: &str, ty: TokenStream) -> Vec<Resource> {
        let given = |name, ty| Resource { argument: TokenTree::from(fixed(name)).into(), name: fixed(name), ty };
        vec![given("parameters", quote!([rt::Value])), given(name, ty)]
    }
}

impl Flow {
    /// The records of the resource `source`, each in turn as `record`.
    pub fn over(source: &Ident, story: impl Into<String>) -> Flow {
        let (start, before_rows, earlier, last, limits) = Default::default();
        Flow(vec![Pipeline {
            source: source.clone(),
            drains: false,
            story: vec![story.into()],
            start,
            before_rows,
            earlier,
            last,
            limits,
        }])
    }

    /// As [`over`](Self::over), for a source that holds rows and that nothing else reads.
    pub fn draining(source: &Ident, story: impl Into<String>) -> Flow {
        let mut flow = Flow::over(source, story);
        flow.0[0].drains = true;
        flow
    }

    /// Adds the rows of `other`, after these.
    pub fn extend(&mut self, other: Flow) {
        self.0.extend(other.0);
    }

    /// Adds to the comment that says what the pipeline does.
    pub fn describe(&mut self, story: &str) {
        self.0.iter_mut().for_each(|pipeline| pipeline.story.push(story.to_owned()));
    }

    /// Adds statements for each row.
    pub fn push(&mut self, statements: TokenStream) {
        self.0.iter_mut().for_each(|pipeline| pipeline.last.body.push(Step::Statements(statements.clone())));
    }

    /// Opens a loop, such as `for item in items`. Each turn of it is a row from here on.
    pub fn nest(&mut self, head: TokenStream) {
        self.0.iter_mut().for_each(|pipeline| pipeline.last.body.push(Step::Loop(head.clone())));
    }

    /// Adds statements that each thread runs once, before its first block.
    pub fn start(&mut self, statements: TokenStream) {
        self.0.iter_mut().for_each(|pipeline| pipeline.start.push(statements.clone()));
    }

    /// Adds statements that look at the source's `block`, before its rows.
    pub fn before_rows(&mut self, statements: TokenStream) {
        self.0.iter_mut().for_each(|pipeline| pipeline.before_rows.extend(statements.clone()));
    }

    /// Gives each thread a lane, and calls its `end_block` and `finish`.
    pub fn lane(&mut self, name: &Ident, open: TokenStream) {
        self.start(quote!(let mut #name = #open;));
        self.0.iter_mut().for_each(|pipeline| pipeline.last.lanes.push(name.clone()));
    }

    /// Ends a stage, whose last statement calls the closure.
    pub fn hand_over(&mut self, handover: Handover) {
        for pipeline in &mut self.0 {
            pipeline.earlier.push((std::mem::take(&mut pipeline.last), handover.clone()));
        }
    }

    /// Lets through the rows that `limit` admits, and ends all the loops so far when it is full.
    pub fn limit(&mut self, limit: &Ident) {
        for pipeline in &mut self.0 {
            let leave = || Step::Statements(quote!(if #limit.is_full() { break; }));
            for stage in pipeline.earlier.iter_mut().map(|(stage, _)| stage).chain([&mut pipeline.last]) {
                let guarded = stage.body.drain(..).flat_map(|step| {
                    let guard = matches!(step, Step::Loop(_)).then(leave);
                    [step].into_iter().chain(guard)
                });
                stage.body = guarded.collect();
            }
            pipeline.limits.push(limit.clone());
        }
        self.push(quote!(if !#limit.admit(worker)? { continue; }));
    }
}

impl Generator<'_> {
    /// Makes `value`, of type `ty`, at this point of the statement. A pipeline that names it has it as a `&ty`.
    pub(super) fn resource(&mut self, hint: &str, ty: TokenStream, value: TokenStream) -> Ident {
        let name = self.names.fresh(hint);
        self.steps.push(quote!(let #name: #ty = #value;));
        self.resources.push(Resource { name: name.clone(), ty, argument: quote!(&#name) });
        name
    }

    /// Runs the pipelines of `flow` at this point of the statement.
    pub(super) fn run(&mut self, flow: Flow) {
        self.names.end_lists();
        let mut spent = BTreeSet::new();
        for (at, pipeline) in flow.0.iter().enumerate() {
            let (name, source, body) = (self.names.fresh("pipeline"), &pipeline.source, pipeline.code());
            let body = self.once.declared_before(self.without_unread(body));
            let used = mentioned(&body);
            let lent = self.resources.iter().filter(|resource| used.contains(&resource.name.to_string()));
            let (parameters, arguments): (Vec<_>, Vec<_>) =
                lent.map(|Resource { name, ty, argument }| (quote!(#name: &#ty), argument)).unzip();
            let (resumed, afresh) = (!pipeline.earlier.is_empty())
                .then(|| (quote!(resumed: Option<(usize, &rt::operator::join::Deferred)>,), quote!(None,)))
                .unzip();
            // A doc comment can hold any text, but the printer would turn a line break into a block comment.
            let story = format!(" {}.", Printable(&pipeline.story.join(", ")));
            self.functions.push(quote! {
                #[doc = #story]
                fn #name(worker: &rt::Worker, #resumed #(#parameters),*) -> rt::Result<()> {
                    #body
                }
            });
            let run = |source: &Ident, from| {
                let pieces = quote!(#source.pieces());
                let pieces =
                    if pipeline.limits.is_empty() { pieces } else { quote!(rt::exec::Limit::at_once(#pieces)) };
                quote!(context.pipeline(#pieces, &|thread| #name(thread, #from #(#arguments),*))?;)
            };
            self.steps.push(run(source, afresh));
            for (join, (_, Handover { table, .. })) in (0..).map(number).zip(&pipeline.earlier) {
                let resume = run(&fixed("rows"), Some(quote!(Some((#join, &rows)),)));
                let mut later = flow.0[at + 1..].iter().flat_map(|later| &later.earlier);
                let is_last = !later.any(|(_, handover)| handover.table == *table);
                self.steps.push(quote!(if let Some(rows) = #table.deferred(#is_last)? { #resume }));
                spent.insert(table.clone());
            }
            spent.extend(pipeline.drains.then(|| source.clone()));
        }
        self.steps.extend(spent.iter().map(|resource| quote!(drop(#resource);)));
    }
}

impl Stage {
    fn row(&self) -> TokenStream {
        let mut inner_first = Vec::new();
        for step in self.body.iter().rev() {
            let code = match step {
                Step::Statements(statements) => statements.clone(),
                Step::Loop(head) => {
                    let inside = inner_first.drain(..).rev();
                    quote!(#head { #(#inside)* })
                }
            };
            inner_first.push(code);
        }
        inner_first.into_iter().rev().collect()
    }
}

impl Pipeline {
    /// What the stage with this number does with each row, and at the end of each block.
    fn stage(&self, number: usize) -> (TokenStream, TokenStream) {
        let (stage, handover) = self.earlier.get(number).map(|(stage, handover)| (stage, &handover.end_block)).unzip();
        let stage = stage.unwrap_or(&self.last);
        let lanes = &stage.lanes;
        (stage.row(), quote!(#(#lanes.end_block()?;)* #handover))
    }

    fn code(&self) -> TokenStream {
        let (start, mut rows) = (&self.start, self.scan());
        // Each stage calls the next, so it is declared after it.
        for (join, (_, Handover { closure, argument, arms, pattern, .. })) in self.earlier.iter().enumerate() {
            let ((row, end_block), join) = (self.stage(join + 1), number(join));
            rows = quote! {
                let mut #closure = |probed: #argument| -> rt::Result<()> {
                    let #pattern = match probed {
                        #arms
                        _ => {
                            #end_block
                            return Ok(());
                        }
                    };
                    #row
                    Ok(())
                };
                if let Some((#join, rows)) = resumed {
                    rows.each_row(worker, &mut |later| #closure(later.into()))?;
                } else {
                    #rows
                }
            };
        }
        let lanes = self.earlier.iter().map(|(stage, _)| stage).chain([&self.last]).flat_map(|stage| &stage.lanes);
        quote! {
            #(#start)*
            #rows
            #(#lanes.finish()?;)*
            Ok(())
        }
    }

    /// Takes the source's records through the first stage.
    fn scan(&self) -> TokenStream {
        let (Pipeline { source, before_rows, limits, .. }, (row, end_block)) = (self, self.stage(0));
        let (open_arena, reset_arena) = mentioned(&row)
            .contains("arena")
            .then(|| (quote!(let mut scratch = rt::Arena::new();), quote!(scratch.reset(); let arena = &scratch;)))
            .unzip();
        let file = mentioned(&row).contains("file").then(|| quote!(let file = block.file();));
        let full = (!limits.is_empty()).then(|| quote!(#(#limits.is_full())||*));
        let (skip, stop) = full
            .as_ref()
            .map(|full| (quote!(if #full { return Ok(()); }), quote!(if #full { worker.stop(); })))
            .unzip();
        let records = match &full {
            None => quote!(while let Some(record) = block.next_record()? { #reset_arena #row }),
            Some(full) => quote! {
                while !(#full) {
                    let Some(record) = block.next_record()? else { break };
                    #reset_arena
                    #row
                }
            },
        };
        let read = quote! {
            #source.each_block(worker, &mut |block| {
                #file
                #before_rows
                #records
                #end_block
                #stop
                Ok(())
            })
        };
        let read = if full.is_some() { quote!(worker.until_stopped(&mut || #read)) } else { read };
        quote!(#skip #open_arena #read?;)
    }
}

/// The identifiers in `code`.
pub fn mentioned(code: &TokenStream) -> HashSet<String> {
    mentions(code).into_keys().collect()
}

/// How often each name stands in `code`.
pub fn mentions(code: &TokenStream) -> HashMap<String, usize> {
    let (mut found, mut pending) = (HashMap::new(), vec![code.clone()]);
    while let Some(tokens) = pending.pop() {
        for token in tokens {
            match token {
                TokenTree::Ident(name) => *found.entry(name.to_string()).or_default() += 1,
                TokenTree::Group(group) => pending.push(group.stream()),
                TokenTree::Punct(_) | TokenTree::Literal(_) => {}
            }
        }
    }
    found
}
