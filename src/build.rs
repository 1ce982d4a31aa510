//! Compiles query files from a build script. [`include_queries!`](crate::include_queries) brings them in.
//!
//! ```no_run
//! // build.rs
//! sparkql::build::compile_dir("queries")?;
//! # Ok::<(), sparkql::build::Error>(())
//! ```
//!
//! Each `.sql` file becomes a module with `Params`, `Row` and `query`, and each subfolder a module of those.

use std::{
    env, fmt, fs,
    path::{Path, PathBuf},
};

pub use sparkql_compiler::{Diagnostic, Span, expand::Macros, syntax};
use sparkql_compiler::{
    Source,
    module::{self, Setting},
    plan::Connector,
};
use sparkql_runtime::scan::Surveyor;

const SURVEYORS: &[(Connector, Surveyor)] = &[
    #[cfg(feature = "arrow")]
    (Connector::Arrow, sparkql_arrow::survey),
    #[cfg(feature = "parquet")]
    (Connector::Parquet, sparkql_parquet::survey),
    #[cfg(feature = "delta")]
    (Connector::Delta, sparkql_delta::survey),
];

/// Compiles the query files in `folder`, with no derives or macros added.
pub fn compile_dir(folder: impl AsRef<Path>) -> Result<(), Error> {
    Config::new().compile_dir(folder)
}

/// What a build script adds to its queries.
///
/// ```no_run
/// use sparkql::build::{Config, Macros, syntax::Expr};
///
/// let mut macros = Macros::default();
/// macros.scalar("shout", |call| Ok(Expr::call("upper", call.args.clone(), call.name.span)));
/// Config::new().derive("serde::Serialize").macros(macros).compile_dir("queries")?;
/// # Ok::<(), sparkql::build::Error>(())
/// ```
#[derive(Default)]
#[must_use]
pub struct Config {
    attributes: String,
    macros: Macros,
}

impl Config {
    /// Adds nothing.
    pub fn new() -> Config {
        Config::default()
    }

    /// Derives this trait for each row, and each struct in one.
    pub fn derive(self, path: &str) -> Config {
        self.attribute(&format!("#[derive({path})]"))
    }

    /// Puts this attribute on each row, and each struct in one.
    pub fn attribute(mut self, attribute: &str) -> Config {
        self.attributes += attribute;
        self
    }

    /// Lets the queries call these macros.
    pub fn macros(self, macros: Macros) -> Config {
        Config { macros, ..self }
    }

    /// Compiles the query files in `folder`. Cargo runs the script again only when one of them changes, or a file that
    /// a schema was inferred from.
    pub fn compile_dir(&self, folder: impl AsRef<Path>) -> Result<(), Error> {
        let out =
            env::var_os("OUT_DIR").ok_or_else(|| Error("OUT_DIR is not set: call this from a build script".into()))?;
        let (out, mut mistakes) = (PathBuf::from(out).join("sparkql_queries.rs"), Vec::new());
        watch(folder.as_ref());
        let rust = self.modules(folder.as_ref(), &mut mistakes)?;
        if !mistakes.is_empty() {
            return Err(Error(mistakes.join("\n\nerror: ")));
        }
        // A file that is left alone does not make cargo compile the crate again.
        if fs::read_to_string(&out).is_ok_and(|before| before == rust) {
            Ok(())
        } else {
            fs::write(&out, rust).map_err(trouble(&out))
        }
    }

    fn modules(&self, folder: &Path, mistakes: &mut Vec<String>) -> Result<String, Error> {
        let entries = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let (mut paths, mut rust): (Vec<PathBuf>, _) = (entries.map_err(trouble(folder))?, String::new());
        paths.sort();
        for path in paths.iter().filter(|path| !path.file_name().unwrap_or_default().to_string_lossy().starts_with('.'))
        {
            let items = match path.extension() {
                _ if path.is_dir() => self.modules(path, mistakes)?,
                Some(extension) if extension == "sql" => self.items(path)?.unwrap_or_else(|mistake| {
                    mistakes.push(mistake);
                    String::new()
                }),
                _ => continue,
            };
            if !items.is_empty() {
                let name =
                    module::identifier(&path.file_stem().unwrap_or_default().to_string_lossy().replace('-', "_"));
                let name =
                    name.ok_or_else(|| Error(format!("{} needs a name that a Rust module can have", path.display())))?;
                rust += &format!("/// Compiled by sparkql.\n#[allow(non_snake_case)]\npub mod {name} {{\n{items}}}\n");
            }
        }
        Ok(rust)
    }

    /// The items of a query's module, or the mistake in it.
    fn items(&self, file: &Path) -> Result<Result<String, String>, Error> {
        let attributes =
            self.attributes.parse().map_err(|error| Error(format!("{} is not Rust: {error}", self.attributes)))?;
        let source = Source::read(file).map_err(trouble(file))?;
        let module = module::compile(
            &source,
            Setting { macros: &self.macros, attributes, base: PathBuf::new(), surveyors: SURVEYORS },
        );
        Ok(module.map_err(|mistake| mistake.render(&source)).map(|module| {
            module.depends_on.iter().for_each(|path| watch(path));
            module.items
        }))
    }
}

fn watch(path: &Path) {
    // A line break in a name would start another instruction to cargo.
    println!("cargo::rerun-if-changed={}", path.display().to_string().replace(['\n', '\r'], "?"));
}

fn trouble(path: &Path) -> impl FnOnce(std::io::Error) -> Error {
    move |error| Error(format!("{}: {error}", path.display()))
}

/// The mistakes in the query files, or why they could not be read. `Debug` shows the same text as `Display`, so that
/// `?` in a build script's `main` reads well.
pub struct Error(String);

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl std::error::Error for Error {}
