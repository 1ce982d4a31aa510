//! Runs the `sparkql` program against the runtime that cargo has built for it, so that no test builds another.

use std::{
    env,
    ffi::OsString,
    fs, iter,
    path::{Path, PathBuf},
    process::Command,
    sync::LazyLock,
};

use sparkql_compiler::plan::Connector;

/// The program, with a cache in cargo's folder for tests.
pub fn sparkql() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_sparkql"));
    command
        .env("SPARKQL_RUNTIME", &*LIBRARIES)
        .env("SPARKQL_CACHE", Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
    command
}

/// The rows of a script that must succeed, as JSON Lines.
pub fn run(sql: &str) -> String {
    let output = sparkql().args(["run", "--format", "json", "-e", sql]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The newest build of the runtime that has the `program` feature, and the builds of the connectors that use it.
static LIBRARIES: LazyLock<OsString> = LazyLock::new(|| {
    let mentions =
        |file: PathBuf, text: &str| fs::read(file).is_ok_and(|it| String::from_utf8_lossy(&it).contains(text));
    let (runtime, build) = newest("runtime", |library, build| {
        mentions(library.with_file_name(format!("sparkql_runtime-{build}.d")), "flags.rs")
    });
    let uses_it = |library: &Path, _: &str| mentions(library.with_extension("rmeta"), &build);
    let connectors = Connector::ALL.map(|connector| newest(connector.name(), uses_it).0);
    env::join_paths(iter::once(runtime).chain(connectors)).unwrap()
});

/// A library that fits, and the hash that tells its build from others.
fn newest(name: &str, fits: impl Fn(&Path, &str) -> bool) -> (PathBuf, String) {
    let folder = env::current_exe().unwrap().parent().unwrap().to_owned();
    let libraries = fs::read_dir(&folder).unwrap().filter_map(|entry| {
        let file = entry.ok()?.file_name().into_string().ok()?;
        let build = file.strip_prefix(&format!("libsparkql_{name}-"))?.strip_suffix(".rlib")?;
        Some((folder.join(&file), build.to_owned())).filter(|(library, build)| fits(library, build))
    });
    libraries.max_by_key(|(library, _)| library.metadata().and_then(|it| it.modified()).ok()).expect("a built library")
}
