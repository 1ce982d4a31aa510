//! What the compiler asks of its caller.

use std::path::{Path, PathBuf};

use sparkql_runtime::{Options, Result, Settings};

use crate::plan::{Connector, Script};

/// A front end's knowledge of the world. The defaults suit one that fixes everything at compile time.
pub trait Host {
    /// The text of a parameter, if the script is about to run with it. A schema can then be inferred through it.
    fn parameter(&self, _name: &str) -> Option<&str> {
        None
    }

    /// The folder against which relative paths are looked at while compiling.
    fn base(&self) -> PathBuf {
        PathBuf::new()
    }

    /// Tells that the compiled code depends on what this file holds.
    fn depends_on(&mut self, _file: PathBuf) {}

    /// How much of the machine the inference of a schema may use.
    fn settings(&self) -> Settings {
        Settings::default()
    }

    /// The schema that was [remembered](Self::remember_schema) under this key, which is hexadecimal.
    fn remembered_schema(&mut self, _key: &str) -> Option<String> {
        None
    }

    /// Offers an inferred schema to keep. The key stands for the options, and for the files' names, sizes and times.
    fn remember_schema(&mut self, _key: &str, _schema: &str) {}

    /// Calls the function `survey` of `connector` with these options, and gives its answer as text. `None` if this
    /// front end cannot.
    fn survey(&mut self, _connector: Connector, _options: &Options) -> Option<Result<String>> {
        None
    }

    /// Saves what a pipe holds, so that it can be read for its schema and then again, and gives the copy. The copy must
    /// then be the program's standard input. `pipe` is `-` for standard input, and may be asked for more than once.
    /// `None` if this front end cannot, or has given standard input to another pipe.
    fn spool(&mut self, _pipe: &Path) -> Option<std::io::Result<PathBuf>> {
        None
    }

    /// Whether [`run`](Self::run) may be given statements that write files.
    fn may_write(&self) -> bool {
        false
    }

    /// Runs a stage now, because what follows depends on it: statements whose files are read with no schema, or the
    /// query for a pivot's values. Gives the result's cells, which are strings. `None` if this front end cannot.
    fn run(&mut self, _stage: Script) -> Option<Result<Vec<Vec<Option<String>>>>> {
        None
    }
}
