//! The runtime library, built once from the source that this program carries.

use std::{
    env,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use sparkql_runtime::program::Failure;

use super::{Cache, digest, mark_used, tool, trim, trouble};

include!(concat!(env!("OUT_DIR"), "/carried.rs"));

/// Room for a few: other versions of sparkql or of Rust, and other targets.
const MOST_RUNTIME_BYTES: u64 = 1 << 30;
const LIBRARY: &str = "libsparkql_runtime.rlib";

const WORKSPACE: &str = concat!(
    "[workspace]\nmembers = ['runtime']\nresolver = '3'\n",
    "[workspace.package]\nedition = '2024'\n",
    "version = '",
    env!("CARGO_PKG_VERSION"),
    "'\n",
    "rust-version = '",
    env!("CARGO_PKG_RUST_VERSION"),
    "'\n",
    "license = '",
    env!("CARGO_PKG_LICENSE"),
    "'\n",
);

pub struct Runtime {
    library: PathBuf,
    /// The folders of the libraries that it uses.
    dependencies: Vec<PathBuf>,
    /// Symbols stay for those who work on the runtime.
    strip: bool,
}

/// A library that cargo has built already, among its dependencies. Tests use this, to build nothing twice.
fn prebuilt() -> Option<PathBuf> {
    env::var_os("SPARKQL_RUNTIME").map(PathBuf::from)
}

impl Runtime {
    /// Text that changes whenever the runtime does.
    pub fn identity() -> String {
        let changed = |library: PathBuf| format!("{library:?} {:?}", library.metadata().and_then(|it| it.modified()));
        prebuilt().map_or(FINGERPRINT.to_owned(), changed)
    }

    pub fn find_or_build(cache: &Cache, target: Option<&str>) -> Result<Runtime, Failure> {
        if let Some(library) = prebuilt() {
            let folder = library.parent().unwrap_or(&library);
            return Ok(Runtime { dependencies: vec![folder.to_owned(), folder.join("deps")], library, strip: false });
        }
        let version = tool::run(Command::new(tool::rustc()).arg("-vV"), "the runtime", None)?;
        let runtimes = cache.folder("runtimes")?;
        let home = runtimes.join(digest(&[FINGERPRINT, &version, target.unwrap_or_default()]));
        let (host, ready) = (home.join("target/release"), home.join("ready"));
        let built = target.map_or(host.clone(), |target| home.join("target").join(target).join("release"));
        if !ready.exists() {
            fs::create_dir_all(&home).map_err(trouble(&home))?;
            // The system drops the lock if this run is killed, and the next one carries on from what was built.
            let lock = fs::File::create(home.join("lock")).map_err(trouble(&home))?;
            eprintln!("sparkql: building its runtime into {}; this takes a few minutes, once", cache.root().display());
            lock.lock().map_err(trouble(&home))?;
            if !ready.exists() {
                build(&home, target)?;
                fs::write(&ready, "").map_err(trouble(&ready))?;
                trim(&runtimes, MOST_RUNTIME_BYTES);
            }
        }
        mark_used(&home);
        Ok(Runtime {
            library: built.join(LIBRARY),
            dependencies: vec![built.join("deps"), host.join("deps")],
            strip: true,
        })
    }

    pub fn link_flags(&self) -> Vec<OsString> {
        let flag = |start: &str, path: &Path| OsString::from_iter([start.as_ref(), path.as_os_str()]);
        let mut flags = vec![flag("--extern=sparkql_runtime=", &self.library)];
        flags.extend(self.dependencies.iter().map(|folder| flag("-Ldependency=", folder)));
        flags.push(if self.strip { "-Cstrip=symbols" } else { "-Cstrip=debuginfo" }.into());
        flags
    }
}

fn build(home: &Path, target: Option<&str>) -> Result<(), Failure> {
    for &(name, content) in FILES.iter().chain(&[("Cargo.toml", WORKSPACE.as_bytes())]) {
        let path = home.join(name);
        path.parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| fs::write(&path, content))
            .map_err(trouble(&path))?;
    }
    // Run from the user's folder, so that rustup picks the toolchain that it picks for rustc.
    let mut cargo = Command::new("cargo");
    cargo
        .args(["build", "--quiet", "--release", "--features=program", "--manifest-path"])
        .arg(home.join("runtime/Cargo.toml"));
    cargo.arg("--target-dir").arg(home.join("target")).args(target.map(|target| format!("--target={target}")));
    // Flags meant for the user's own project would leave a library that later runs cannot link.
    cargo.env("CARGO_ENCODED_RUSTFLAGS", "").env_remove("CARGO_BUILD_TARGET").env("CARGO_PROFILE_RELEASE_LTO", "false");
    tool::run(&mut cargo, "the runtime", target).map(drop)
}
