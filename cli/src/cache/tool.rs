//! Calls rustc and cargo, and explains their failures.

use std::{
    env,
    ffi::OsString,
    process::{Command, Stdio},
    time::Duration,
};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use sparkql_runtime::program::Failure;

pub fn rustc() -> OsString {
    env::var_os("RUSTC").unwrap_or_else(|| "rustc".into())
}

/// Shows on a terminal, until it is dropped, that a long build is going on.
pub fn spinner() -> ProgressBar {
    let style =
        ProgressStyle::with_template("{spinner} {elapsed}").unwrap_or_else(|_| ProgressStyle::default_spinner());
    let spinner = ProgressBar::new_spinner().with_style(style).with_finish(ProgressFinish::AndClear);
    spinner.enable_steady_tick(Duration::from_millis(200));
    spinner
}

/// Runs a tool that is building `what`, and gives its standard output.
pub fn run(command: &mut Command, what: &str, target: Option<&str>) -> Result<String, Failure> {
    let output = command.stdin(Stdio::null()).output().map_err(|error| {
        let tool = command.get_program().display();
        Failure::Run(format!(
            "sparkql needs Rust to build a query, and could not start {tool}: {error}\n  = help: install Rust from https://rustup.rs"
        ))
    })?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    let said = String::from_utf8_lossy(&output.stderr);
    let no_c_tools = said.contains("failed to find tool") || said.contains("linker `") && said.contains("not found");
    Err(Failure::Run(match target {
        Some(target) if said.contains("target may not be installed") => {
            format!("Rust has no library for {target}\n  = help: run `rustup target add {target}`")
        }
        Some(target) if no_c_tools => {
            format!(
                "building for {target} needs a C compiler and a linker for it\n  = help: for musl on Debian, install musl-tools"
            )
        }
        None if no_c_tools => {
            "sparkql needs a C compiler and a linker, and found none\n  = help: on Debian, install build-essential"
                .into()
        }
        _ => format!("{what} could not be built:\n{}", said.trim_end()),
    }))
}
