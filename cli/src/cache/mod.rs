//! The user's cache folder: the built runtime, and the programs of recent queries. Any number of runs may share it.

mod carried;
mod runtime;
mod tool;

use std::{
    cmp::Reverse,
    env, fs, io,
    path::{Path, PathBuf},
    process::Command,
    time::{Duration, SystemTime},
};

use sha2::{Digest, Sha256};
use sparkql_compiler::plan::Connectors;
use sparkql_runtime::program::Failure;

use self::runtime::{Libraries, on_panic};

/// Past this the programs that were used longest ago go.
const MOST_PROGRAM_BYTES: u64 = 1 << 30;

pub struct Cache {
    root: PathBuf,
}

/// How a program is built.
#[derive(Clone, Copy, Debug)]
pub struct Build<'a> {
    /// A small input is done sooner without.
    pub optimised: bool,
    pub target: Option<&'a str>,
    pub connectors: &'a Connectors,
}

impl Cache {
    pub fn open() -> Result<Cache, Failure> {
        let chosen = env::var_os("SPARKQL_CACHE").filter(|folder| !folder.is_empty()).map(PathBuf::from);
        let root = chosen.or_else(|| Some(dirs::cache_dir()?.join("sparkql")));
        let root = root.ok_or_else(|| Failure::Run("there is no cache folder; name one in SPARKQL_CACHE".into()))?;
        Ok(Cache { root: std::path::absolute(&root).map_err(trouble(&root))? })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The bytes in the cache.
    pub fn size(&self) -> u64 {
        size_of(&self.root)
    }

    pub fn clear(&self) -> Result<(), Failure> {
        let folders = ["programs", "runtimes", "schemas"].map(|name| self.root.join(name));
        folders.iter().filter(|folder| folder.exists()).try_for_each(|it| fs::remove_dir_all(it).map_err(trouble(it)))
    }

    /// The program for this Rust source, built if it is not there. A program that is there starts no tool.
    pub fn program(&self, rust: &str, build: Build) -> Result<PathBuf, Failure> {
        let (folder, runtime) = (self.folder("programs")?, Libraries::identity());
        let path = |optimised: bool| {
            let name = digest(&[rust, &runtime, &format!("{:?}", Build { optimised, ..build })]);
            folder.join(name).with_extension(env::consts::EXE_EXTENSION)
        };
        if let Some(known) = [true, build.optimised].map(path).into_iter().find(|path| mark_used(path)) {
            return Ok(known);
        }
        let libraries = Libraries::find_or_build(self, build.target, build.connectors)?;
        let work = tempfile::tempdir_in(&folder).map_err(trouble(&folder))?;
        let (source, built) = (work.path().join("query.rs"), work.path().join("query"));
        fs::write(&source, rust).map_err(trouble(&source))?;
        let mut rustc = Command::new(tool::rustc());
        rustc.args(["--edition=2024", "--cap-lints=allow", "-Cembed-bitcode=no"]);
        rustc.arg(format!("-Cpanic={}", on_panic(build.connectors)));
        rustc.args(if build.optimised {
            ["-Copt-level=3", "-Ccodegen-units=1"]
        } else {
            ["-Copt-level=0", "-Cdebug-assertions=no"]
        });
        rustc.args(build.target.map(|target| format!("--target={target}")));
        rustc.arg("--remap-path-prefix").arg(format!("{}=.", work.path().display()));
        rustc.args(libraries.link_flags()).arg(&source).arg("-o").arg(&built);
        tool::run(&mut rustc, "the query's program", build.target)?;
        let program = path(build.optimised);
        fs::rename(&built, &program).map_err(trouble(&program))?;
        trim(&folder, MOST_PROGRAM_BYTES);
        Ok(program)
    }

    /// Where the schema with this key is kept. Another version of sparkql may infer another.
    pub fn schema(&self, key: &str) -> Result<PathBuf, Failure> {
        Ok(self.folder("schemas")?.join(digest(&[key, &Libraries::identity()])))
    }

    /// A folder in the cache. It is private, since a program holds its query's text.
    fn folder(&self, name: &str) -> Result<PathBuf, Failure> {
        let (folder, mut builder) = (self.root.join(name), fs::DirBuilder::new());
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&folder).map_err(trouble(&folder))?;
        Ok(folder)
    }
}

fn digest(parts: &[&str]) -> String {
    let hasher = parts.iter().fold(Sha256::new(), |hasher, part| hasher.chain_update(part).chain_update([0xff]));
    format!("{:.32x}", hasher.finalize())
}

/// Whether `path` is there. If so, it is now the last that [`trim`] would remove.
fn mark_used(path: &Path) -> bool {
    fs::File::open(path).map(|file| file.set_modified(SystemTime::now())).is_ok()
}

/// Removes what was used longest ago, until `folder` holds at most `most` bytes.
pub fn trim(folder: &Path, most: u64) {
    /// Another run may be about to start what it found or built this recently.
    const IN_USE: Duration = Duration::from_secs(60);
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut entries: Vec<_> =
        entries.filter_map(|it| Some((it.metadata().ok()?.modified().ok()?, it.path()))).collect();
    entries.sort_by_key(|&(used, _)| Reverse(used));
    let mut kept = 0;
    for (used, path) in entries {
        kept += size_of(&path);
        if kept > most && used.elapsed().is_ok_and(|age| age > IN_USE) {
            // Another run may have removed it first.
            let _ = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
        }
    }
}

fn size_of(path: &Path) -> u64 {
    let entries = walkdir::WalkDir::new(path).into_iter().flatten();
    entries.filter_map(|entry| entry.metadata().ok()).filter(fs::Metadata::is_file).map(|file| file.len()).sum()
}

fn trouble(path: &Path) -> impl FnOnce(io::Error) -> Failure {
    move |error| {
        Failure::Run(format!(
            "the cache cannot use {}: {error}\n  = help: SPARKQL_CACHE names another folder",
            path.display()
        ))
    }
}
