//! A script as a Rust module with `Params`, `Row` and `query`: what the macros and the build step share.

mod parameters;
mod rows;

use std::path::PathBuf;

pub use parameters::{Kind, Parameter};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use sparkql_runtime::{Context, Error, Options, scan::Surveyor, store::Service};

use crate::{
    Diagnostic, Host, Result, Source, Span,
    expand::Macros,
    generate,
    plan::{Connector, Op, Plan, Script, Target, path_among},
    syntax::with_large_stack,
};

pub struct Module {
    /// The module's items, as Rust source.
    pub items: String,
    /// In the order that `bound` takes them.
    pub parameters: Vec<Parameter>,
    /// The files and folders that the schemas came from.
    pub depends_on: Vec<PathBuf>,
}

/// What a front end adds to a script.
pub struct Setting<'a> {
    pub macros: &'a Macros,
    /// Attributes for `Row` and the structs in it.
    pub attributes: TokenStream,
    /// The folder against which relative paths are looked at while compiling.
    pub base: PathBuf,
    /// The connectors that the front end links, to ask them about local files.
    pub surveyors: &'a [(Connector, Surveyor)],
}

struct Files<'a> {
    surveyors: &'a [(Connector, Surveyor)],
    base: PathBuf,
    seen: Vec<PathBuf>,
}

impl Host for Files<'_> {
    fn base(&self) -> PathBuf {
        self.base.clone()
    }

    fn depends_on(&mut self, file: PathBuf) {
        self.seen.push(file);
    }

    fn survey(&mut self, connector: Connector, options: &Options) -> Option<Result<String, Error>> {
        let is_local = options.get("path").and_then(Service::of).is_none();
        let (_, survey) = self.surveyors.iter().find(|&&(linked, _)| linked == connector && is_local)?;
        Some(survey(&Context::new(self.settings()), options).map(|survey| survey.to_text()))
    }
}

pub fn compile(source: &Source, Setting { macros, attributes, base, surveyors }: Setting) -> Result<Module> {
    with_large_stack(|| {
        let mut files = Files { surveyors, base, seen: Vec::new() };
        let script = crate::planned(source, macros, &mut files)?;
        let parameters = parameters::of(&script)?;
        let result = script.statements.last().filter(|last| matches!(last.target, Target::Result));
        let row = match script.pivot {
            Some(_) => quote! {
                /// The data decides the result's columns, so it has no typed rows.
                pub type Row = ::sparkql::Pivoted;
            },
            None => rows::declare(result, &attributes)?,
        };
        let (params, program) = (parameters::declare(&parameters), generate::program(&script, source)?);
        let inputs = inputs(&script, &parameters).map_or(quote!(None), |inputs| quote!(Some(&[#(#inputs),*])));
        let links = script
            .connectors()
            .into_iter()
            .map(|connector| format_ident!("link_{connector}", connector = connector.name()));
        let items = generate::pretty(quote! {
            #params
            #row

            #[doc(hidden)]
            #[allow(warnings, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
            pub fn bound(arguments: Vec<::sparkql::private::Bound>) -> ::sparkql::Query<Row> {
                ::sparkql::private::query(&compiled::PROGRAM, #inputs, arguments)
            }

            #[allow(warnings, unused, text_direction_codepoint_in_literal, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
            mod compiled {
                use ::sparkql::private::runtime as rt;
                #(::sparkql::#links!();)*
                #program
            }
        })?;
        Ok(Module { items, parameters, depends_on: files.seen })
    })
}

/// The paths that the script reads, but for those that are parameters. `None` if small inputs would not show that its
/// result is small.
fn inputs<'a>(script: &'a Script, parameters: &[Parameter]) -> Option<Vec<&'a str>> {
    let mut paths = Some(Vec::new());
    for statement in &script.statements {
        statement.query.plan.visit(&mut |plan| match plan {
            Plan::Scan(scan) if scan.source.format.is_columnar() => paths = None,
            Plan::Scan(scan) => match path_among(&scan.source.options).map(|path| (&path.op, path.as_str())) {
                Some((&Op::Parameter(at), _)) if parameters[at].kind == Kind::Source => {}
                Some((_, Some(path))) => paths.iter_mut().for_each(|paths| paths.push(path)),
                _ => paths = None,
            },
            Plan::Generate(generate) if !generate.collection.any(&|part| matches!(part.op, Op::Call(_))) => {}
            Plan::Range { .. } | Plan::Recursive(_) | Plan::Join(_) | Plan::Generate(_) => paths = None,
            _ => {}
        });
    }
    paths
}

/// `name` as a field or a module, if it can be one.
pub fn identifier(name: &str) -> Option<Ident> {
    // These four cannot be raw identifiers.
    let name = if matches!(name, "self" | "Self" | "super" | "crate") { format!("{name}_") } else { name.to_owned() };
    let raw = syn::parse_str::<Ident>(&format!("r#{name}")).ok().filter(|raw| *raw == format!("r#{name}"))?;
    // `gen` is a keyword only in the newest edition.
    Some(syn::parse_str(&name).ok().filter(|_| name != "gen").unwrap_or(raw))
}

fn not_a_field(what: &str, name: &str, span: Span) -> Diagnostic {
    Diagnostic::new("INVALID_RUST_NAME", format!("the {what} `{name}` cannot be the name of a Rust field"), span)
}
