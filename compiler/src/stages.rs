//! The stages, in the order that a script goes through them. Each front end calls these.

use crate::{
    Host, Result, Source,
    expand::{self, Macros},
    generate, optimise, plan, resolve, route, syntax,
    syntax::with_large_stack,
};

/// The syntax tree, with macros expanded and statements routed.
pub fn expanded(source: &Source, macros: &Macros) -> Result<syntax::Script> {
    with_large_stack(|| route::route(expand::expand(syntax::parse(&source.text)?, macros)?))
}

/// The optimised plan.
pub fn planned(source: &Source, macros: &Macros, host: &mut dyn Host) -> Result<plan::Script> {
    with_large_stack(|| optimise::script(resolve::script(&expanded(source, macros)?, host)?))
}

/// The source of a stand-alone program.
pub fn program_source(script: &plan::Script, source: &Source) -> Result<String> {
    with_large_stack(|| {
        let (items, writers) = (generate::program(script, source)?, generate::writers(&script.connectors()));
        let stores = script.connectors().contains(&plan::Connector::Stores);
        let supply = stores.then(|| quote::quote!(sparkql_stores::supply();));
        let task = script.task_size.map(|_| {
            quote::quote!(if let Some(status) = rt::program::task(&JOB) {
                return status;
            })
        });
        generate::pretty(quote::quote! {
            use sparkql_runtime as rt;

            #[global_allocator]
            static ALLOCATOR: rt::program::Allocator = rt::program::Allocator;

            fn main() -> std::process::ExitCode {
                #supply
                #task
                rt::program::main(&PROGRAM, #writers)
            }

            #items
        })
    })
}

/// The source of the program that puts a question to `connector`, and links `linked`.
pub fn surveyor_source(connector: plan::Connector, linked: &plan::Connectors) -> String {
    let supply = if linked.contains(&plan::Connector::Stores) { "sparkql_stores::supply();" } else { "" };
    format!(
        "fn main() -> std::process::ExitCode {{ {supply} sparkql_runtime::program::survey(sparkql_{connector}::survey) }}"
    )
}
