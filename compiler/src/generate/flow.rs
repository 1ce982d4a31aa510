//! Pipelines while they are being put together, and the function that each becomes.

use std::collections::HashSet;

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::quote;
use sparkql_runtime::error::Printable;

use super::{Generator, names::fixed};

/// The rows at some operator: one pipeline, or several that run in turn, as under a union. Each column has the same
/// variable in all of them, so an operator writes its code once.
#[must_use]
#[derive(Default)]
pub struct Flow(Vec<Pipeline>);

struct Pipeline {
    /// A resource with `pieces` and `each_block`.
    source: Ident,
    story: Vec<String>,
    /// What each thread does before its first block.
    start: Vec<TokenStream>,
    /// What is done with each `record`. `continue` leaves a row out.
    body: Vec<Step>,
    lanes: Vec<Ident>,
    /// Each is an `rt::exec::Limit`.
    limits: Vec<Ident>,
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
        let given = |name, ty| Resource { argument: TokenTree::from(fixed(name)).into(), name: fixed(name), ty };
        vec![given("parameters", quote!([rt::Value])), given("result", quote!(dyn rt::Sink))]
    }
}

impl Flow {
    /// The records of the resource `source`, each in turn as `record`.
    pub fn over(source: &Ident, story: impl Into<String>) -> Flow {
        let (start, body, lanes, limits) = Default::default();
        Flow(vec![Pipeline { source: source.clone(), story: vec![story.into()], start, body, lanes, limits }])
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
        self.0.iter_mut().for_each(|pipeline| pipeline.body.push(Step::Statements(statements.clone())));
    }

    /// Opens a loop, such as `for item in items`. Each turn of it is a row from here on.
    pub fn nest(&mut self, head: TokenStream) {
        self.0.iter_mut().for_each(|pipeline| pipeline.body.push(Step::Loop(head.clone())));
    }

    /// Adds statements that each thread runs once, before its first block.
    pub fn start(&mut self, statements: TokenStream) {
        self.0.iter_mut().for_each(|pipeline| pipeline.start.push(statements.clone()));
    }

    /// Gives each thread a lane, and calls its `end_block` and `finish`.
    pub fn lane(&mut self, name: &Ident, open: TokenStream) {
        self.start(quote!(let mut #name = #open;));
        self.0.iter_mut().for_each(|pipeline| pipeline.lanes.push(name.clone()));
    }

    /// Lets through the rows that `limit` admits, and ends all the loops so far when it is full.
    pub fn limit(&mut self, limit: &Ident) {
        for pipeline in &mut self.0 {
            let leave = || Step::Statements(quote!(if #limit.is_full() { break; }));
            let guarded = pipeline.body.drain(..).flat_map(|step| {
                let guard = matches!(step, Step::Loop(_)).then(leave);
                [step].into_iter().chain(guard)
            });
            pipeline.body = guarded.collect();
            pipeline.limits.push(limit.clone());
        }
        self.push(quote!(if !#limit.admit() { continue; }));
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
        for pipeline in flow.0 {
            let (name, source, body) = (self.names.fresh("pipeline"), &pipeline.source, pipeline.code());
            let used = mentioned(&body);
            let lent = self.resources.iter().filter(|resource| used.contains(&resource.name.to_string()));
            let (parameters, arguments): (Vec<_>, Vec<_>) =
                lent.map(|Resource { name, ty, argument }| (quote!(#name: &#ty), argument)).unzip();
            // A doc comment can hold any text, but the printer would turn a line break into a block comment.
            let story = format!(" {}.", Printable(&pipeline.story.join(", ")));
            self.functions.push(quote! {
                #[doc = #story]
                fn #name(worker: &rt::Worker, #(#parameters),*) -> rt::Result<()> {
                    #body
                }
            });
            let pieces = if pipeline.limits.is_empty() { quote!(#source.pieces()) } else { quote!(1) };
            self.steps.push(quote!(context.pipeline(#pieces, &|thread| #name(thread, #(#arguments),*))?;));
        }
    }
}

impl Pipeline {
    fn code(&self) -> TokenStream {
        let Pipeline { source, start, lanes, limits, .. } = self;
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
        let row: TokenStream = inner_first.into_iter().rev().collect();
        let (open_arena, reset_arena) = mentioned(&row)
            .contains("arena")
            .then(|| (quote!(let mut scratch = rt::Arena::new();), quote!(scratch.reset(); let arena = &scratch;)))
            .unzip();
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
        quote! {
            #skip
            #(#start)*
            #open_arena
            #source.each_block(worker, &mut |block| {
                #records
                #stop
                #(#lanes.end_block()?;)*
                Ok(())
            })?;
            #(#lanes.finish()?;)*
            Ok(())
        }
    }
}

/// The identifiers in `code`.
pub fn mentioned(code: &TokenStream) -> HashSet<String> {
    let (mut found, mut pending) = (HashSet::new(), vec![code.clone()]);
    while let Some(tokens) = pending.pop() {
        for token in tokens {
            match token {
                TokenTree::Ident(name) => drop(found.insert(name.to_string())),
                TokenTree::Group(group) => pending.push(group.stream()),
                TokenTree::Punct(_) | TokenTree::Literal(_) => {}
            }
        }
    }
    found
}
