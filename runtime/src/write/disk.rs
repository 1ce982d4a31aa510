//! A hidden folder beside the target, in which output is made and from which one rename publishes it.

use std::{
    fs::{self, File},
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
};

use super::{
    Rename, Replaced, Stage,
    guard::{self, SUCCESS},
    scratch::{self, Appender, Scratch},
    trouble,
};
use crate::Result;

pub struct Disk {
    /// Absolute, with no link in it.
    target: PathBuf,
    /// Whether the target is one file, not a folder of them.
    single: bool,
    /// `None` for a device or a pipe, which is written to as it is.
    folder: Option<Scratch>,
}

impl Disk {
    pub fn beside(path: &Path, single: bool) -> Result<Disk> {
        Disk::open(path, single).map_err(trouble(path))
    }

    fn open(path: &Path, single: bool) -> io::Result<Disk> {
        match fs::metadata(path) {
            Ok(found) if found.is_dir() == single => {
                return Err(if single { ErrorKind::IsADirectory } else { ErrorKind::NotADirectory }.into());
            }
            Ok(found) if single && !found.is_file() => {
                return Ok(Disk { target: path.to_owned(), single, folder: None });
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
        let stage = Disk { target, single, folder: None };
        Ok(Disk { folder: Some(Scratch::within(stage.parent())?), ..stage })
    }

    fn parent(&self) -> &Path {
        self.target.parent().unwrap_or(&self.target)
    }

    /// What will take the target's place.
    fn new_version(&self) -> Option<PathBuf> {
        self.folder.as_ref().map(|folder| folder.path().join("new"))
    }

    /// The folders whose files publishing would replace, if it may.
    fn old_folders(&self, replaced: &Replaced) -> Result<Vec<PathBuf>> {
        guard::not_read(&self.target, &replaced.read)?;
        let folders: Vec<_> = replaced.folders.iter().map(|folder| self.target.join(folder)).collect();
        folders.iter().try_for_each(|folder| guard::only_written_files(folder))?;
        Ok(folders)
    }

    /// Makes the target hold the new files, and those of its own that are not in the folders `replaced`.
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

impl Stage for Disk {
    fn id(&self) -> &str {
        self.folder.as_ref().map_or("", Scratch::id)
    }

    fn create(&self, relative: &str) -> Result<Box<dyn Write + Send>> {
        let Some(new) = self.new_version() else {
            return Ok(Box::new(File::options().write(true).open(&self.target).map_err(trouble(&self.target))?));
        };
        let (path, _held) = (if self.single { new } else { new.join(relative) }, scratch::hold());
        let made = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| File::create_new(&path));
        made.map_err(trouble(&self.target.join(relative)))?;
        Ok(Box::new(Appender(path)))
    }

    fn attempts(&self) -> String {
        self.folder.as_ref().map_or(String::new(), |folder| folder.path().join("attempts").display().to_string())
    }

    fn adopt(&self, folders: &[String], rename: &mut Rename) -> Result<()> {
        let new = self.new_version().unwrap_or_default();
        let adopt = |(at, folder): (usize, &String)| {
            for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
                let entry = entry?;
                let relative = entry.path().strip_prefix(folder).map_err(io::Error::other)?.to_string_lossy();
                if let Some(path) = entry.file_type().is_file().then(|| rename(at, &relative)).flatten() {
                    let (path, _held) = (new.join(path), scratch::hold());
                    path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::rename(entry.path(), &path))?;
                }
            }
            Ok(())
        };
        let mut there = folders.iter().enumerate().filter(|(_, folder)| Path::new(folder).exists());
        there.try_for_each(adopt).map_err(trouble(&self.target))
    }

    fn check(&self, replaced: &Replaced) -> Result<()> {
        self.old_folders(replaced).map(drop)
    }

    fn publish(&self, replaced: &Replaced) -> Result<()> {
        let Some(new) = self.new_version() else { return Ok(()) };
        // Other runs wait to publish here, so that none loses another's new files.
        let _one_at_a_time = scratch::lock(self.parent()).map_err(trouble(&self.target))?;
        let folders = self.old_folders(replaced)?;
        let _held = scratch::hold();
        self.put_in_place(&new, &folders).map_err(trouble(&self.target))
    }
}

/// Swaps two folders in one step.
fn exchange(one: &Path, other: &Path) -> io::Result<()> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    renameat_with(CWD, one, CWD, other, RenameFlags::EXCHANGE).map_err(|error| match error {
        rustix::io::Errno::INVAL => io::Error::other("its file system cannot replace a folder in one step"),
        _ => error.into(),
    })
}
