//! The `sparkql` program.

#![forbid(unsafe_code)]

mod arguments;
mod cache;
mod commands;
mod pipes;
mod print;
mod runner;
mod schema;
mod snapshot;
mod submit;

use std::process::ExitCode;

use sparkql_compiler::syntax::with_large_stack;
use sparkql_runtime::program::Failure;

fn main() -> ExitCode {
    let (command, run_flags) = arguments::parse();
    with_large_stack(|| commands::obey(command, run_flags)).unwrap_or_else(Failure::tell)
}
