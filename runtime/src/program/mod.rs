//! The `main` of a built program. This alone in the runtime prints and exits.

mod flags;
mod parameters;
mod progress;
mod result;
mod survey;

use std::{
    fs,
    io::{self, Write},
    os::fd::AsFd,
    process::ExitCode,
};

use clap::{Args, Command, FromArgMatches};
pub use flags::{Format, RunFlags, name_and_value, size};
/// It asks for huge pages, which take most of the cost out of first touching a large table.
pub use mimalloc::MiMalloc as Allocator;
pub use parameters::match_up;
pub use result::Writers;
pub use survey::survey;

use crate::{
    Arena, Column, Context, Error, Program, Settings, cluster, datetime::Zone, error::Printable, function::Prepare,
    write,
};

/// Why a program, or the command line, gives up.
pub enum Failure {
    /// An error in the query or the data, as it is shown.
    Run(String),
    /// A mistake in the arguments.
    Call(String),
    /// All that a stage's program said, and its status.
    Told { said: String, status: u8 },
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure::Run(error.to_string())
    }
}

impl Failure {
    /// Says what went wrong, and gives the status for it.
    pub fn tell(self) -> ExitCode {
        let (message, status) = match self {
            Failure::Run(message) => (format!("error: {message}\n"), 1),
            Failure::Call(message) => (format!("error: {}\n", Printable(&message)), 2),
            Failure::Told { said, status } => (said, status),
        };
        let _ = io::stderr().write_all(message.as_bytes());
        ExitCode::from(status)
    }
}

/// Runs `program` as its command line says.
pub fn main(program: &'static Program, writers: Writers) -> ExitCode {
    let command = RunFlags::augment_args(Command::new("query")).about("A query compiled by sparkql");
    let matches = command.after_help(parameter_help(program)).get_matches();
    let flags = RunFlags::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    run(program, &flags, writers).map_or_else(Failure::tell, |()| ExitCode::SUCCESS)
}

/// Runs one task of a cluster, if that is what this process was started for.
pub fn task(job: &cluster::Job) -> Option<ExitCode> {
    /// Asks the carrier for another attempt. It is `EX_TEMPFAIL`.
    const MAY_PASS: u8 = 75;
    std::env::args_os().nth(1).filter(|first| first == "--task")?;
    // Rust's own standard output would search each cell for line breaks.
    let output = fs::File::from(io::stdout().as_fd().try_clone_to_owned().ok()?);
    Some(match cluster::work(job, &mut io::stdin().lock(), Box::new(output)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => Failure::Told { said: error.to_string(), status: MAY_PASS }.tell(),
    })
}

fn parameter_help(program: &Program) -> String {
    let lines = program.parameters.iter().map(|each| format!("\n      --param {}=<{}>", each.name, each.ty.sql()));
    let lines: String = lines.collect();
    if lines.is_empty() { lines } else { format!("Parameters:{lines}") }
}

/// The allocator keeps what is freed for a while, which can be more than a small limit allows.
fn free_promptly_if_short(context: &Context) {
    if context.memory().limit() < 1 << 30 {
        mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 0);
    }
}

/// A partitioned write would else peak at a third more.
fn free_soon(context: &Context) {
    const MILLISECONDS: std::ffi::c_long = 5;
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, MILLISECONDS);
    free_promptly_if_short(context);
}

fn run(program: &'static Program, flags: &RunFlags, writers: Writers) -> Result<(), Failure> {
    let (arena, zone) = (Arena::new(), Zone::prepare(program.zone)?);
    let parameters = parameters::bind(program.parameters, &flags.parameters, &zone, &arena).map_err(Failure::Call)?;
    let context = Context::new(Settings { before_churn: free_soon, ..flags.settings() });
    free_promptly_if_short(&context);
    let destination = result::Destination::choose(program.columns, flags, writers)?;
    clean_up_on_signals();
    let outcome = progress::watching(&context, |bar| {
        let result = program.prepare(&context, &parameters, &arena)?;
        destination.fill(&context, &result.columns(Column::new), &zone, bar, |sink| result.deliver_to(sink))
    });
    let report = context.report();
    if !report.is_empty() {
        let _ = writeln!(io::stderr(), "{report}");
    }
    let saved = flags.report.as_ref().map_or(Ok(()), |path| {
        fs::write(path, report.to_json() + "\n").map_err(|error| {
            Error::new("TASK_WRITE_FAILED", format!("the report could not be written to {}: {error}", path.display()))
        })
    });
    // Only a closed pipe cancels a program, and that is a quiet end.
    Ok(outcome.or_else(|error| if error.is_cancelled() { Ok(()) } else { Err(error) }).and(saved)?)
}

/// Makes Ctrl-C and `kill` remove the output that is not yet published, and then end the program as they would have.
fn clean_up_on_signals() {
    use signal_hook::{consts, iterator::Signals, low_level::emulate_default_handler};
    // Without a handler, the next write to the same place cleans up.
    if let Ok(mut signals) = Signals::new([consts::SIGINT, consts::SIGTERM]) {
        std::thread::spawn(move || {
            signals.forever().next().map(|signal| write::abandon(|| emulate_default_handler(signal)))
        });
    }
}
