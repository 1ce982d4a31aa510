//! The pipes that a script reads. Each gives its bytes once, though inference and every stage may want them.

use std::{
    fs, io,
    os::unix::fs::FileTypeExt,
    path::{Path, PathBuf},
};

use sparkql_runtime::{Error, scan::STANDARD_INPUT};
use tempfile::NamedTempFile;

#[derive(Default)]
pub struct Pipes {
    /// The one pipe whose copy is the standard input of each program.
    saved: Option<(PathBuf, NamedTempFile)>,
    /// The named pipes that have been read to their end.
    drained: Vec<PathBuf>,
}

impl Pipes {
    /// See [`Host::spool`](sparkql_compiler::Host::spool). The copy is made in `folder`.
    pub fn save(&mut self, pipe: &Path, folder: &Path) -> Option<io::Result<PathBuf>> {
        if let Some((known, copy)) = &self.saved {
            return (known == pipe).then(|| Ok(copy.path().to_owned()));
        }
        if self.drained.iter().any(|drained| drained == pipe) {
            return None;
        }
        Some(NamedTempFile::new_in(folder).and_then(|mut copy| {
            if pipe == STANDARD_INPUT {
                io::copy(&mut io::stdin().lock(), copy.as_file_mut())?;
            } else {
                io::copy(&mut fs::File::open(pipe)?, copy.as_file_mut())?;
                self.drained.push(pipe.to_owned());
            }
            Ok(self.saved.insert((pipe.to_owned(), copy)).1.path().to_owned())
        }))
    }

    /// The standard input for a program, if a pipe has been saved.
    pub fn copy(&self) -> io::Result<Option<fs::File>> {
        self.saved.as_ref().map(|(_, copy)| copy.reopen()).transpose()
    }

    /// Leaves the named pipes among `paths` to a program. One that is drained would seem empty, or keep it waiting.
    pub fn hand_over(&mut self, mut paths: Vec<PathBuf>) -> Result<(), Error> {
        if let Some((pipe, _)) = self.saved.as_ref().filter(|(pipe, _)| !is_standard_input(pipe))
            && paths.iter().any(|path| is_standard_input(path))
        {
            let what = format_args!("inferring the schema of the pipe {} beside standard input", pipe.display());
            return Err(Error::unsupported(what).with_help("write that pipe's schema, or save it to a file"));
        }
        paths.retain(|path| !is_standard_input(path) && fs::metadata(path).is_ok_and(|it| it.file_type().is_fifo()));
        if let Some(pipe) = paths.iter().find(|path| self.drained.contains(path)) {
            let message = format!("cannot read {}: it can be read only once", pipe.display());
            return Err(Error::new("FAILED_READ_FILE.NO_HINT", message)
                .with_help("save it to a file, or give it as standard input with the path '-'"));
        }
        self.drained.append(&mut paths);
        Ok(())
    }
}

pub fn is_standard_input(path: &Path) -> bool {
    path == STANDARD_INPUT || path == "/dev/stdin"
}
