//! Hidden folders for output that is not yet published. One that a killed run left is removed by the next.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard},
};

use tempfile::TempDir;

use crate::exec::locked;

const PREFIX: &str = ".sparkql-stage-";

static FOLDERS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// The folders of this process. Making a file in one, or publishing one, holds this lock.
pub fn hold() -> MutexGuard<'static, Vec<PathBuf>> {
    locked(&FOLDERS)
}

pub struct Scratch {
    folder: TempDir,
    /// Tells other runs that this folder is not one that a killed run left.
    _lock: File,
}

impl Scratch {
    pub fn within(parent: &Path) -> io::Result<Scratch> {
        let _one_at_a_time = lock(parent)?;
        remove_stale(parent);
        let mut folders = hold();
        let folder = tempfile::Builder::new().prefix(PREFIX).rand_bytes(8).tempdir_in(parent)?;
        folders.push(folder.path().to_owned());
        Ok(Scratch { _lock: lock(folder.path())?, folder })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Letters and digits that no other write has.
    pub fn id(&self) -> &str {
        self.path().file_name().and_then(|name| name.to_str()).unwrap_or_default().trim_start_matches(PREFIX)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        hold().retain(|folder| folder != self.path());
    }
}

pub fn lock(folder: &Path) -> io::Result<File> {
    let file = File::open(folder)?;
    file.lock().map(|()| file)
}

fn remove_stale(parent: &Path) {
    let entries = fs::read_dir(parent).into_iter().flatten().flatten();
    for stage in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(PREFIX)) {
        if File::open(stage.path()).is_ok_and(|file| file.try_lock().is_ok()) {
            // One that cannot be removed is hidden, and does no harm.
            let _ = fs::remove_dir_all(stage.path());
        }
    }
}

/// A file that is open only while it is written to, since there may be more partitions than a process may have open.
pub struct Appender<P>(pub P);

impl<P: AsRef<Path>> Write for Appender<P> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        File::options().append(true).open(&self.0)?.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
