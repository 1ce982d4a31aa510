//! What each command does.

use std::{fs, path::Path, process::ExitCode};

use clap::CommandFactory;
use sparkql_compiler::{
    Host, Source, distribute,
    expand::Macros,
    plan::{Connector, Target},
    resolve,
};
use sparkql_runtime::{Column, Options, program::Failure, store::Service};

use crate::{
    arguments::{Command, Given, Inspected},
    cache::{Build, Cache},
    print::print,
    runner::{Runner, failure},
    schema, snapshot,
    submit::Spark,
};

pub fn obey(command: Command, run_flags: Vec<Given>) -> Result<ExitCode, Failure> {
    let text = match command {
        Command::Run { script, flags } => {
            let (settings, format) = (flags.settings(), flags.result_format());
            return Runner::looking(&script.read()?, flags.parameters)?.running(run_flags, settings).run_last(format);
        }
        Command::Submit { script, flags, cluster } => {
            let (source, settings, format) = (script.read()?, flags.settings(), flags.result_format());
            let spark = Spark::find(cluster, &source.name)?;
            return Runner::looking(&source, flags.parameters)?.running(run_flags, settings).on(spark).run_last(format);
        }
        Command::Build { script, output, target, with } => {
            build(&script.read()?, &output, target.as_deref(), with)?;
            String::new()
        }
        Command::Schema { input, ddl, view } => {
            let columns = inspect(input, |runner, source| result_columns(runner, source, view.as_deref()))?;
            if ddl { schema::line(&columns) } else { schema::tree(&columns) }
        }
        Command::Check(input) => inspect(input, check)?,
        Command::Explain { input, stages, task_size } => inspect(input, |runner, _| {
            let mut plan = runner.plan()?;
            if stages {
                distribute::script(&mut plan, task_size.bytes);
            }
            Ok(plan.to_string())
        })?,
        Command::Expand { input, rust } => inspect(input, |runner, source| {
            if rust {
                sparkql_compiler::program_source(&runner.plan()?, source).map_err(failure(source))
            } else {
                Ok(format!("{}\n", sparkql_compiler::expanded(source, &Macros::default()).map_err(failure(source))?))
            }
        })?,
        Command::Test { folder, accept } => return snapshot::test(&folder, accept),
        Command::Cache { clear } => {
            let cache = Cache::open()?;
            if clear {
                cache.clear()?;
            }
            format!("{}: {} MB\n", cache.root().display(), cache.size() / 1_000_000)
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "sparkql", &mut script);
            String::from_utf8_lossy(&script).into_owned()
        }
    };
    print(&text).map(|()| ExitCode::SUCCESS)
}

fn inspect<T>(input: Inspected, look: impl FnOnce(&mut Runner, &Source) -> Result<T, Failure>) -> Result<T, Failure> {
    let source = input.script.read()?;
    look(&mut Runner::looking(&source, input.parameters)?, &source)
}

/// A built program has no stages, and is compiled without the network. Only connectors are asked, about local files.
struct Fixed<'a>(&'a mut dyn Host);

impl Host for Fixed<'_> {
    fn survey(&mut self, connector: Connector, options: &Options) -> Option<sparkql_runtime::Result<String>> {
        if options.get("path").and_then(Service::of).is_some() { None } else { self.0.survey(connector, options) }
    }
}

fn build(source: &Source, output: &Path, target: Option<&str>, with: Vec<Connector>) -> Result<(), Failure> {
    let mut script = Runner::looking(source, Vec::new())?
        .compile(|runner| sparkql_compiler::planned(source, &Macros::default(), &mut Fixed(runner)))?;
    script.with.extend(with);
    let rust = sparkql_compiler::program_source(&script, source).map_err(failure(source))?;
    let program = Cache::open()?.program(&rust, Build { optimised: true, target, connectors: &script.connectors() })?;
    // A new file takes the old one's place, since a program that is running cannot be written to.
    let placed = tempfile::NamedTempFile::new_in(output.parent().unwrap_or(output)).and_then(|new| {
        fs::copy(&program, &new)?;
        Ok(new.persist(output).map(drop)?)
    });
    placed.map_err(|error| Failure::Run(format!("{} could not be written: {error}", output.display())))
}

fn result_columns(runner: &mut Runner, source: &Source, view: Option<&str>) -> Result<Vec<Column>, Failure> {
    let script = sparkql_compiler::expanded(source, &Macros::default()).map_err(failure(source))?;
    runner.compile(|host| match view {
        Some(view) => resolve::view_columns(&script, host, view),
        None => {
            let plan = resolve::script(&script, host)?;
            let result = plan.statements.last().filter(|last| matches!(last.target, Target::Result));
            Ok(result.iter().flat_map(|result| &result.query.columns).map(|column| column.described()).collect())
        }
    })
}

fn check(runner: &mut Runner, source: &Source) -> Result<String, Failure> {
    let script = sparkql_compiler::expanded(source, &Macros::default()).map_err(failure(source))?;
    let mistakes: Vec<_> = resolve::check(&script, runner).iter().map(|mistake| mistake.render(source)).collect();
    if !mistakes.is_empty() {
        return Err(Failure::Run(mistakes.join("\n\nerror: ")));
    }
    // The later stages refuse a few things too.
    sparkql_compiler::program_source(&runner.plan()?, source).map_err(failure(source))?;
    Ok(String::new())
}
