//! A hidden folder beside the target, in which output is made and from which one rename publishes it.

use std::{
    fs::{self, File},
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
    sync::Mutex,
};

use tempfile::TempDir;

use super::{guard::SUCCESS, trouble};
use crate::{Result, exec::locked};

const PREFIX: &str = ".sparkql-stage-";

/// The stages of this process. Making a file in one, or publishing one, holds this lock.
static STAGES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Removes all that has been written and not published, and then calls `exit`.
pub fn abandon<T>(exit: impl FnOnce() -> T) -> T {
    let stages = locked(&STAGES);
    stages.iter().for_each(|stage| drop(fs::remove_dir_all(stage)));
    exit()
}

pub struct Stage {
    /// Absolute, with no link in it.
    target: PathBuf,
    /// Whether the target is one file, not a folder of them.
    single: bool,
    /// `None` for a device or a pipe, which is written to as it is.
    folder: Option<Held>,
}

struct Held {
    folder: TempDir,
    /// Tells other runs that this stage is not one that a killed run left.
    _lock: File,
}

impl Stage {
    pub fn beside(path: &Path, single: bool) -> Result<Stage> {
        Stage::open(path, single).map_err(trouble(path))
    }

    fn open(path: &Path, single: bool) -> io::Result<Stage> {
        match fs::metadata(path) {
            Ok(found) if found.is_dir() == single => {
                return Err(if single { ErrorKind::IsADirectory } else { ErrorKind::NotADirectory }.into());
            }
            Ok(found) if single && !found.is_file() => {
                return Ok(Stage { target: path.to_owned(), single, folder: None });
            }
            _ => {}
        }
        let absolute = std::path::absolute(path)?;
        let (parent, name) = absolute.parent().zip(absolute.components().next_back()).ok_or(ErrorKind::InvalidInput)?;
        fs::create_dir_all(parent)?;
        let target = absolute.canonicalize().or_else(|_| parent.canonicalize().map(|parent| parent.join(name)))?;
        // The old folder is removed, and would take with it the place that relative paths start from.
        if std::env::current_dir().is_ok_and(|here| here.starts_with(&target)) {
            return Err(io::Error::other("it is, or holds, the current folder"));
        }
        let mut stage = Stage { target, single, folder: None };
        let _one_at_a_time = lock(stage.parent())?;
        remove_stale_stages(stage.parent());
        let mut stages = locked(&STAGES);
        let folder = tempfile::Builder::new().prefix(PREFIX).rand_bytes(8).tempdir_in(stage.parent())?;
        stages.push(folder.path().to_owned());
        stage.folder = Some(Held { _lock: lock(folder.path())?, folder });
        Ok(stage)
    }

    pub fn target(&self) -> &Path {
        &self.target
    }

    fn parent(&self) -> &Path {
        self.target.parent().unwrap_or(&self.target)
    }

    /// Letters and digits that no other write has.
    pub fn id(&self) -> &str {
        let name = self.folder.as_ref().and_then(|held| held.folder.path().file_name()?.to_str());
        name.unwrap_or_default().trim_start_matches(PREFIX)
    }

    /// What will take the target's place.
    fn new_version(&self) -> Option<PathBuf> {
        self.folder.as_ref().map(|held| held.folder.path().join("new"))
    }

    /// A new file at this path below the target, or the target itself if that is one file.
    pub fn create(&self, relative: &Path) -> Result<Box<dyn Write + Send>> {
        let Some(new) = self.new_version() else {
            return Ok(Box::new(File::options().write(true).open(&self.target).map_err(trouble(&self.target))?));
        };
        let (path, _stages) = (if self.single { new } else { new.join(relative) }, locked(&STAGES));
        let made = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| File::create_new(&path));
        made.map_err(trouble(&self.target.join(relative)))?;
        Ok(Box::new(Appender(path)))
    }

    /// Keeps other runs from publishing here until it is dropped, so that none loses another's new files.
    pub fn lock_target(&self) -> Result<Option<File>> {
        self.folder.as_ref().map(|_| lock(self.parent())).transpose().map_err(trouble(&self.target))
    }

    /// Makes the target hold the new files, and those of its own that are not in the folders `replaced`.
    pub fn publish(&self, replaced: &[PathBuf]) -> Result<()> {
        let _stages = locked(&STAGES);
        self.new_version().map_or(Ok(()), |new| self.put_in_place(&new, replaced)).map_err(trouble(&self.target))
    }

    fn put_in_place(&self, new: &Path, replaced: &[PathBuf]) -> io::Result<()> {
        if !self.single {
            fs::create_dir_all(new)?;
            File::create(new.join(SUCCESS))?;
        }
        let Ok(old) = fs::metadata(&self.target) else { return fs::rename(new, &self.target) };
        // The old rows go only once the new ones would outlast a power cut.
        for entry in walkdir::WalkDir::new(new) {
            File::open(entry?.path())?.sync_all()?;
        }
        if !self.single {
            self.carry_over(new, replaced)?;
        }
        fs::set_permissions(new, old.permissions())?;
        if self.single { fs::rename(new, &self.target) } else { exchange(new, &self.target) }
    }

    /// Links the files that stay into the new folder.
    fn carry_over(&self, new: &Path, replaced: &[PathBuf]) -> io::Result<()> {
        let replaced: std::collections::HashSet<_> = replaced.iter().map(PathBuf::as_path).collect();
        let (mut folders, old_mark) = (Vec::new(), self.target.join(SUCCESS));
        for entry in walkdir::WalkDir::new(&self.target).min_depth(1) {
            let entry = entry?;
            let copy = new.join(entry.path().strip_prefix(&self.target).map_err(io::Error::other)?);
            if entry.file_type().is_dir() {
                fs::create_dir_all(&copy)?;
                folders.push((copy, entry.metadata()?.permissions()));
            } else if entry.path() != old_mark && !entry.path().parent().is_some_and(|folder| replaced.contains(folder))
            {
                fs::hard_link(entry.path(), copy)?;
            }
        }
        folders.into_iter().try_for_each(|(folder, permissions)| fs::set_permissions(folder, permissions))
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        locked(&STAGES).retain(|stage| stage != self.folder.path());
    }
}

/// Swaps two folders in one step.
#[cfg(unix)]
fn exchange(one: &Path, other: &Path) -> io::Result<()> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    renameat_with(CWD, one, CWD, other, RenameFlags::EXCHANGE).map_err(|error| match error {
        rustix::io::Errno::INVAL => io::Error::other("its file system cannot replace a folder in one step"),
        _ => error.into(),
    })
}

#[cfg(not(unix))]
fn exchange(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::Error::other("this system cannot replace a folder in one step"))
}

fn lock(folder: &Path) -> io::Result<File> {
    let file = File::open(folder)?;
    file.lock().map(|()| file)
}

fn remove_stale_stages(parent: &Path) {
    let entries = fs::read_dir(parent).into_iter().flatten().flatten();
    for stage in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(PREFIX)) {
        if File::open(stage.path()).is_ok_and(|file| file.try_lock().is_ok()) {
            // One that cannot be removed is hidden, and does no harm.
            let _ = fs::remove_dir_all(stage.path());
        }
    }
}

/// A file that is open only while it is written to, since there may be more partitions than a process may have open.
struct Appender(PathBuf);

impl Write for Appender {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        File::options().append(true).open(&self.0)?.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
