//! Runs the `sparkql` program against the runtime that cargo has built for it, so that no test builds another.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

/// The program, with a cache in cargo's folder for tests.
pub fn sparkql() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_sparkql"));
    command
        .env("SPARKQL_RUNTIME", runtime())
        .env("SPARKQL_CACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
    command
}

/// The rows of a script that must succeed, as JSON Lines.
pub fn run(sql: &str) -> String {
    let output = sparkql().args(["run", "--format", "json", "-e", sql]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The newest build of the runtime whose sources include the `program` feature's.
fn runtime() -> PathBuf {
    let folder = env::current_exe().unwrap().parent().unwrap().to_owned();
    let libraries = fs::read_dir(&folder).unwrap().filter_map(|entry| {
        let name = entry.ok()?.file_name().into_string().ok()?;
        let build = name.strip_prefix("libsparkql_runtime-")?.strip_suffix(".rlib")?;
        let sources = fs::read_to_string(folder.join(format!("sparkql_runtime-{build}.d"))).ok()?;
        sources.contains("flags.rs").then(|| folder.join(&name))
    });
    libraries.max_by_key(|library| library.metadata().and_then(|it| it.modified()).ok()).expect("a built runtime")
}
