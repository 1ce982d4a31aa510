//! What the compiler asks of its caller.

use std::path::PathBuf;

use sparkql_runtime::Result;

use crate::plan::Script;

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

    /// Whether [`run`](Self::run) may be given statements that write files.
    fn may_write(&self) -> bool {
        false
    }

    /// Runs a stage now, because what follows depends on it: statements whose files are read with no schema, or the
    /// query for a pivot's values. Gives the result's cells, cast to strings. `None` if this front end cannot.
    fn run(&mut self, _stage: Script) -> Option<Result<Vec<Vec<Option<String>>>>> {
        None
    }
}
