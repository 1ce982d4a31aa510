//! The flags that `submit` has beside those of `run`.

use std::ffi::OsString;

use clap::{Arg, ArgAction, ArgMatches, Args, FromArgMatches};
use sparkql_runtime::program::size;

/// The options of spark-submit that need not come after `--`.
const SPARK_OPTIONS: [(&str, &str); 11] = [
    ("conf", "NAME=VALUE"),
    ("driver-memory", "SIZE"),
    ("executor-cores", "N"),
    ("executor-memory", "SIZE"),
    ("keytab", "FILE"),
    ("name", "NAME"),
    ("num-executors", "N"),
    ("principal", "NAME"),
    ("properties-file", "FILE"),
    ("queue", "NAME"),
    ("total-executor-cores", "N"),
];

#[derive(Args)]
pub struct ClusterFlags {
    /// The cluster: spark://HOST:PORT, yarn, k8s://URL, or local-cluster[2,1,1024] to try it on this machine
    #[arg(long, value_name = "URL")]
    master: String,
    #[command(flatten)]
    pub task_size: TaskSize,
    /// The machine to build the executors' program for, such as x86_64-unknown-linux-musl
    #[arg(long)]
    pub target: Option<String>,
    /// Shows Spark's own output
    #[arg(long)]
    pub verbose: bool,
    #[command(flatten)]
    options: SparkOptions,
    /// Any other options for spark-submit
    #[arg(last = true, value_name = "SPARK OPTIONS")]
    rest: Vec<OsString>,
}

#[derive(Args)]
pub struct TaskSize {
    /// The input that one task takes, at most. A join copies a side of an eighth of this to every task
    #[arg(long = "task-size", value_name = "SIZE", value_parser = size, default_value = "256MB")]
    pub bytes: u64,
}

struct SparkOptions(Vec<OsString>);

impl ClusterFlags {
    pub fn for_spark(&self) -> impl Iterator<Item = OsString> {
        ["--master".into(), self.master.as_str().into()]
            .into_iter()
            .chain(self.options.0.clone())
            .chain(self.rest.clone())
    }
}

impl Args for SparkOptions {
    fn augment_args(command: clap::Command) -> clap::Command {
        command.args(SPARK_OPTIONS.map(|(name, value)| {
            Arg::new(name)
                .long(name)
                .value_name(value)
                .action(ArgAction::Append)
                .help_heading("Passed on to spark-submit")
        }))
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for SparkOptions {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = SPARK_OPTIONS.iter().flat_map(|(name, _)| {
            matches
                .get_raw(name)
                .into_iter()
                .flatten()
                .flat_map(move |value| [format!("--{name}").into(), value.into()])
        });
        Ok(SparkOptions(given.collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|options| *self = options)
    }
}
