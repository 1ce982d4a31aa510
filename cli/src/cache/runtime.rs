//! The runtime and the connectors as libraries, built once from the source that this program carries.

use std::{
    env,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use sparkql_compiler::plan::{Connector, Connectors};
use sparkql_runtime::program::Failure;

use super::{Cache, carried, digest, mark_used, tool, trim, trouble};

/// Room for a few: other versions of sparkql or of Rust, and other targets.
const MOST_RUNTIME_BYTES: u64 = 4 << 30;
const RUNTIME: &str = "runtime";

/// Libraries that one call of cargo has made. Those of two calls do not mix, since their dependencies' features differ.
pub struct Libraries {
    files: Vec<PathBuf>,
    /// Where the procedural macros that they use are, when they are for another machine.
    host: Option<PathBuf>,
    /// Symbols stay for those who work on the runtime.
    strip: bool,
}

/// Libraries that cargo has built already, among their dependencies. Tests use this, to build nothing twice.
fn prebuilt() -> Option<Vec<PathBuf>> {
    env::var_os("SPARKQL_RUNTIME").map(|list| env::split_paths(&list).collect())
}

/// A connector catches the panics with which its library meets a damaged file. Any other program is a tenth smaller
/// without the code for that.
pub fn on_panic(connectors: &Connectors) -> &'static str {
    if connectors.is_empty() { "abort" } else { "unwind" }
}

impl Libraries {
    /// Text that changes whenever the runtime or a connector does.
    pub fn identity() -> String {
        let changed = |library: &PathBuf| format!("{library:?} {:?}", library.metadata().and_then(|it| it.modified()));
        prebuilt().map_or(carried::FINGERPRINT.to_owned(), |files| files.iter().map(changed).collect())
    }

    pub fn find_or_build(cache: &Cache, target: Option<&str>, connectors: &Connectors) -> Result<Libraries, Failure> {
        if let Some(files) = prebuilt() {
            return match connectors.iter().find(|connector| library(&files, connector.name()).is_none()) {
                Some(missing) => Err(Failure::Run(format!("SPARKQL_RUNTIME names no library for {missing}"))),
                None => Ok(Libraries { files, host: None, strip: false }),
            };
        }
        let version = tool::run(Command::new(tool::rustc()).arg("-vV"), "the runtime", None)?;
        let runtimes = cache.folder("runtimes")?;
        let home = runtimes.join(digest(&[carried::FINGERPRINT, &version, target.unwrap_or_default()]));
        let files = match built(&home, connectors) {
            Some(files) => files,
            None => {
                fs::create_dir_all(&home).map_err(trouble(&home))?;
                // The system drops the lock if this run is killed, and the next one carries on from what was built.
                let lock = fs::File::create(home.join("lock")).map_err(trouble(&home))?;
                let what = described(connectors);
                // In one write, so that the lines of two runs do not mix.
                let news = format!(
                    "sparkql: building {what} into {}; this takes a few minutes, once\n",
                    cache.root().display()
                );
                eprint!("{news}");
                let _waiting = tool::spinner();
                lock.lock().map_err(trouble(&home))?;
                let files = built(&home, connectors).map_or_else(|| build(&home, target, connectors), Ok)?;
                mark_used(&home);
                trim(&runtimes, MOST_RUNTIME_BYTES);
                files
            }
        };
        mark_used(&home);
        Ok(Libraries { files, host: Some(home.join("target/release/deps")), strip: true })
    }

    pub fn link_flags(&self) -> Vec<OsString> {
        let flag = |start: &str, path: &Path| OsString::from_iter([start.as_ref(), path.as_os_str()]);
        let names = Connector::ALL.map(Connector::name).into_iter().chain([RUNTIME]);
        // rustc links only those that the code names.
        let externs =
            names.filter_map(|name| Some(flag(&format!("--extern=sparkql_{name}="), library(&self.files, name)?)));
        let folders = self.files.iter().filter_map(|file| file.parent());
        let mut folders: Vec<_> =
            folders.map(|it| if it.ends_with("deps") { it.into() } else { it.join("deps") }).collect();
        folders.extend(self.host.clone());
        folders.dedup();
        let strip = if self.strip { "-Cstrip=symbols" } else { "-Cstrip=debuginfo" };
        externs.chain(folders.iter().map(|folder| flag("-Ldependency=", folder))).chain([strip.into()]).collect()
    }
}

fn library<'a>(files: &'a [PathBuf], name: &str) -> Option<&'a PathBuf> {
    let start = format!("libsparkql_{name}");
    files.iter().find(|file| file.file_name().is_some_and(|it| it.to_string_lossy().starts_with(&start)))
}

fn described(connectors: &Connectors) -> String {
    let names: Vec<_> = connectors.iter().map(|connector| connector.name()).collect();
    match names.len() {
        0 => "its runtime".to_owned(),
        1 => format!("its connector for {}", names[0]),
        _ => format!("its connectors for {}", names.join(" and ")),
    }
}

/// The smallest finished build that has these connectors. Each file in `ready` lists the libraries of one.
fn built(home: &Path, connectors: &Connectors) -> Option<Vec<PathBuf>> {
    let lists =
        fs::read_dir(home.join("ready")).ok()?.flatten().filter_map(|list| fs::read_to_string(list.path()).ok());
    let builds = lists.map(|list| list.lines().map(|file| home.join(file)).collect::<Vec<_>>());
    let serves = |files: &Vec<PathBuf>| {
        let has: Connectors = Connector::ALL.into_iter().filter(|it| library(files, it.name()).is_some()).collect();
        has.is_superset(connectors) && on_panic(&has) == on_panic(connectors)
    };
    builds.filter(serves).min_by_key(Vec::len)
}

fn build(home: &Path, target: Option<&str>, connectors: &Connectors) -> Result<Vec<PathBuf>, Failure> {
    carried::unpack(home)?;
    // Run from the user's folder, so that rustup picks the toolchain that it picks for rustc.
    let mut cargo = Command::new("cargo");
    cargo.args(["build", "--quiet", "--release", "--message-format=json-render-diagnostics"]);
    // As dependencies of another package, the libraries keep names that tell one build from another.
    cargo.arg("--manifest-path").arg(home.join("Cargo.toml"));
    cargo.args(connectors.iter().map(|connector| format!("--features={connector}")));
    cargo.arg("--target-dir").arg(home.join("target")).args(target.map(|target| format!("--target={target}")));
    // Flags meant for the user's own project would leave a library that later runs cannot link.
    cargo.env("CARGO_ENCODED_RUSTFLAGS", "").env_remove("CARGO_BUILD_TARGET").env("CARGO_PROFILE_RELEASE_LTO", "false");
    cargo.env("CARGO_BUILD_BUILD_DIR", home.join("target")).env("CARGO_PROFILE_RELEASE_PANIC", on_panic(connectors));
    let messages = tool::run(&mut cargo, &described(connectors), target)?;
    let messages = serde_json::Deserializer::from_str(&messages).into_iter::<serde_json::Value>().flatten();
    let ours = messages.filter(|it| it["target"]["name"].as_str().is_some_and(|name| name.starts_with("sparkql_")));
    let files: Vec<PathBuf> = ours.filter_map(|it| Some(it["filenames"][0].as_str()?.into())).collect();
    let list: Vec<_> = files.iter().map(|file| file.strip_prefix(home).unwrap_or(file).to_string_lossy()).collect();
    let (list, ready, partial) = (list.join("\n"), home.join("ready"), home.join("partial"));
    let kept = fs::create_dir_all(&ready).and_then(|()| fs::write(&partial, &list));
    kept.and_then(|()| fs::rename(&partial, ready.join(digest(&[&list])))).map_err(trouble(&ready))?;
    Ok(files)
}
