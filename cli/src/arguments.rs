//! What can be said on the command line.

use std::{ffi::OsString, path::PathBuf};

use clap::{ArgMatches, Args, CommandFactory, FromArgMatches, Parser};
use sparkql_compiler::{Source, plan::Connector};
use sparkql_runtime::program::{Failure, RunFlags, name_and_value};

use crate::submit::{ClusterFlags, TaskSize};

/// Runs Spark SQL over CSV, JSON and Parquet files as native code
#[derive(Parser)]
#[command(name = "sparkql", version)]
pub enum Command {
    /// Compiles a script, runs it and prints its result
    Run {
        #[command(flatten)]
        script: Script,
        #[command(flatten)]
        flags: RunFlags,
    },
    /// Runs a script on a Spark cluster, and prints its result
    Submit {
        #[command(flatten)]
        script: Script,
        #[command(flatten)]
        flags: RunFlags,
        #[command(flatten)]
        cluster: ClusterFlags,
    },
    /// Compiles a script into a program that needs no sparkql, Rust or JVM
    Build {
        #[command(flatten)]
        script: Script,
        /// The program to write
        #[arg(short, long, value_name = "PROGRAM")]
        output: PathBuf,
        /// The machine to build for, such as x86_64-unknown-linux-musl
        #[arg(long)]
        target: Option<String>,
        /// Links connectors that only a flag or a parameter will need: arrow, parquet, stores
        #[arg(long, value_name = "CONNECTORS", value_delimiter = ',')]
        with: Vec<Connector>,
    },
    /// Prints the type of a script's result
    Schema {
        #[command(flatten)]
        input: Inspected,
        /// Prints it on one line
        #[arg(long)]
        ddl: bool,
        /// Prints the type of this view instead
        #[arg(long, value_name = "NAME")]
        view: Option<String>,
    },
    /// Lists a script's mistakes, and runs nothing
    Check(Inspected),
    /// Prints a script's plan
    Explain {
        #[command(flatten)]
        input: Inspected,
        /// Prints the stages that `submit` would run
        #[arg(long)]
        stages: bool,
        #[command(flatten)]
        task_size: TaskSize,
    },
    /// Prints a script after its macros are expanded
    Expand {
        #[command(flatten)]
        input: Inspected,
        /// Prints the generated Rust instead
        #[arg(long)]
        rust: bool,
    },
    /// Runs the query files in a folder, and compares what they give with their snapshots
    Test {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// Makes what they give now their snapshots
        #[arg(long)]
        accept: bool,
    },
    /// Shows where the cache is and how large
    Cache {
        /// Empties it
        #[arg(long)]
        clear: bool,
    },
    /// Prints a shell's completions
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
#[group(required = true, multiple = false)]
pub struct Script {
    /// A file of SQL statements
    #[arg(value_name = "FILE.sql")]
    file: Option<PathBuf>,
    /// The statements themselves
    #[arg(short = 'e', value_name = "SQL", allow_hyphen_values = true)]
    sql: Option<String>,
}

/// A script that is looked at and not run.
#[derive(Args)]
pub struct Inspected {
    #[command(flatten)]
    pub script: Script,
    /// Binds :NAME, so that a schema can be inferred through a path that has it
    #[arg(long = "param", value_name = "NAME=VALUE", value_parser = name_and_value)]
    pub parameters: Vec<(String, String)>,
}

/// A run flag as it was given: its long name and its value.
pub type Given = (String, OsString);

/// The command, and the run flags to pass on to the query's program.
pub fn parse() -> (Command, Vec<Given>) {
    let matches = Command::command().get_matches();
    let command = Command::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let running = matches.subcommand_matches("run").or(matches.subcommand_matches("submit"));
    (command, running.map(run_flags).unwrap_or_default())
}

fn run_flags(matches: &ArgMatches) -> Vec<Given> {
    let known = RunFlags::augment_args(clap::Command::default());
    let given = known.get_arguments().flat_map(|flag| {
        let values = matches.get_raw(flag.get_id().as_str()).into_iter().flatten();
        values.map(|value| (flag.get_long().unwrap_or_default().to_owned(), value.to_owned()))
    });
    given.collect()
}

impl Script {
    pub fn read(self) -> Result<Source, Failure> {
        let Some(file) = self.file else { return Ok(Source::new("query", self.sql.unwrap_or_default())) };
        Source::read(&file)
            .map_err(|error| Failure::Call(format!("the script {} cannot be read: {error}", file.display())))
    }
}
