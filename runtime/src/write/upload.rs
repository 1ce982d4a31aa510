//! Output on a store. It is sent in parts as it is made, and nobody sees it before it is published.

use std::{
    collections::HashSet,
    fmt::Display,
    fs,
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use super::{
    Rename, Replaced, Stage,
    copies::{Copies, HIDDEN},
    guard::{self, SUCCESS},
    scratch::{self, Appender, Scratch},
    trouble,
};
use crate::{
    Error, Result,
    exec::locked,
    store::{self, Location, Object, Pending, Service, Store, Unfinished, Url},
};

pub struct Uploads {
    store: &'static dyn Store,
    target: Url,
    /// Whether the target is one object, not a folder of them.
    single: bool,
    drafts: Mutex<Vec<SharedDraft>>,
    scratch: Scratch,
    /// Set if tasks write the objects.
    copies: Mutex<Option<Copies>>,
}

/// An object that is being written. Its next part grows on disk, since there may be a great many partitions.
struct Draft {
    url: Url,
    upload: Unfinished,
    part: PathBuf,
    filled: usize,
}

#[derive(Clone)]
struct SharedDraft(Arc<Mutex<Draft>>);

impl Uploads {
    pub fn to(target: Url, single: bool, temp_dir: &Path) -> Result<Uploads> {
        if target.service() == Service::Web {
            return Err(Error::unsupported("writing to a web address"));
        }
        let store = store::of(&target)?;
        let scratch = Scratch::within(temp_dir).map_err(trouble(temp_dir))?;
        let uploads = Uploads { store, target, single, drafts: Mutex::default(), scratch, copies: Mutex::default() };
        uploads.check_kind().map_err(uploads.trouble())?;
        Ok(uploads)
    }

    fn trouble(&self) -> impl FnOnce(io::Error) -> Error {
        |error| trouble(self.target.to_string().as_ref())(error)
    }

    /// A store would let an object and a folder have one name, and readers would then see only one of them.
    fn check_kind(&self) -> io::Result<()> {
        let folder = self.target.join("");
        let object = self.target.with_key(self.target.key().trim_end_matches('/'));
        let first = |prefix| self.store.list(prefix).next().transpose();
        let is_object = |found: &Object| found.url == object && found.size > 0;
        let (clash, kind) = match self.single {
            true if folder == self.target => return Err(ErrorKind::IsADirectory.into()),
            true => (first(&folder), ErrorKind::IsADirectory),
            false => (first(&object).map(|found| found.filter(is_object)), ErrorKind::NotADirectory),
        };
        match clash {
            Ok(Some(_)) => Err(kind.into()),
            // Some keys may write, and not look.
            Err(error) if error.kind() != ErrorKind::PermissionDenied => Err(error),
            _ => Ok(()),
        }
    }

    /// The objects that publishing would delete, if it may.
    fn old_objects(&self, replaced: &Replaced) -> Result<Vec<Url>> {
        let is_read = |path: &PathBuf| matches!(Location::of(&path.to_string_lossy()), Ok(Location::Remote(url)) if self.target.holds(&url));
        if replaced.read.iter().any(is_read) {
            return Err(guard::is_read(&self.target));
        }
        let (root, mut old) = (self.target.join(""), Vec::new());
        let folders: HashSet<_> = replaced.folders.iter().map(|folder| root.join(folder).key().to_owned()).collect();
        let Some(prefix) = folders.iter().map(String::as_str).reduce(common_start) else { return Ok(old) };
        for object in self.store.list(&root.with_key(prefix)) {
            let object = object.map_err(self.trouble())?;
            let key = object.url.key();
            let mut ends = std::iter::once(0).chain(key.match_indices('/').map(|(at, _)| at + 1));
            let Some((folder, name)) = ends.find(|&end| folders.contains(&key[..end])).map(|end| key.split_at(end))
            else {
                continue;
            };
            if !name.contains('/') && guard::is_written(name) {
                old.push(object.url);
            } else if object.size > 0 && !name.starts_with(HIDDEN) {
                return Err(guard::is_foreign(&root.with_key(folder), &name));
            }
        }
        Ok(old)
    }

    fn finish_drafts(&self) -> io::Result<()> {
        let pending: Vec<_> = locked(&self.drafts).iter().map(|draft| locked(&draft.0).finish()).collect();
        // Each is waited for, or it could appear after the others were taken back.
        let outcomes: Vec<_> = pending.into_iter().map(|pending| pending?()).collect();
        outcomes.into_iter().collect()
    }

    fn replace(&self, mut old: Vec<Url>) -> io::Result<()> {
        let mark = self.target.join(SUCCESS);
        let set_mark = || self.store.create(&mark)?.finish(Vec::new())();
        old.retain(|url| *url != mark);
        // While old and new files lie side by side, the folder is not marked as whole.
        let takes_mark = !old.is_empty() && self.store.find(&mark)?.is_some();
        if takes_mark {
            self.store.delete(std::slice::from_ref(&mark))?;
        }
        let copy = |()| locked(&self.copies).as_ref().map_or(Ok(()), Copies::make);
        if let Err(error) = self.finish_drafts().and_then(copy) {
            let new: Vec<_> = locked(&self.drafts).iter().map(|draft| locked(&draft.0).url.clone()).collect();
            return Err(match self.store.delete(&new) {
                Ok(()) if !takes_mark || set_mark().is_ok() => error,
                Ok(()) => extended(&error, format_args!("the old files are there, without {SUCCESS}")),
                Err(_) => extended(&error, format_args!("new files named *-{}.* may be left", self.id())),
            });
        }
        let outcome = self.store.delete(&old);
        outcome.map_err(|error| extended(&error, "the new files are complete, and old ones are still beside them"))?;
        set_mark().map_err(|error| extended(&error, format_args!("all is complete but {SUCCESS}")))
    }
}

fn extended(error: &io::Error, more: impl Display) -> io::Error {
    io::Error::new(error.kind(), format!("{error}; {more}"))
}

impl Stage for Uploads {
    fn id(&self) -> &str {
        self.scratch.id()
    }

    fn create(&self, relative: &str) -> Result<Box<dyn Write + Send>> {
        let url = if self.single { self.target.clone() } else { self.target.join(relative) };
        let upload = Unfinished::begin(self.store, &url).map_err(self.trouble())?;
        let _held = scratch::hold();
        let mut drafts = locked(&self.drafts);
        let part = self.scratch.path().join(drafts.len().to_string());
        fs::File::create_new(&part).map_err(trouble(&part))?;
        let draft = SharedDraft(Arc::new(Mutex::new(Draft { url, upload, part, filled: 0 })));
        drafts.push(draft.clone());
        Ok(Box::new(draft))
    }

    fn attempts(&self) -> String {
        locked(&self.copies).get_or_insert_with(|| Copies::new(self.store, &self.target, self.id())).folder.to_string()
    }

    fn adopt(&self, folders: &[String], rename: &mut Rename) -> Result<()> {
        let planned = locked(&self.copies).as_mut().map(|copies| copies.plan(folders, &self.target, rename));
        planned.unwrap_or(Ok(())).map_err(self.trouble())
    }

    fn check(&self, replaced: &Replaced) -> Result<()> {
        self.old_objects(replaced).map(drop)
    }

    fn publish(&self, replaced: &Replaced) -> Result<()> {
        let old = self.old_objects(replaced)?;
        let _held = scratch::hold();
        if self.single { self.finish_drafts() } else { self.replace(old) }.map_err(self.trouble())
    }
}

impl Drop for Uploads {
    fn drop(&mut self) {
        locked(&self.drafts).iter().for_each(|draft| locked(&draft.0).upload.discard());
    }
}

impl Draft {
    fn finish(&self) -> io::Result<Pending<()>> {
        self.upload.finish(fs::read(&self.part)?)
    }
}

impl Write for SharedDraft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let Draft { url, upload, part, filled } = &mut *locked(&self.0);
        let part_size = upload.part_size()?;
        let count = Appender(&part).write(&bytes[..bytes.len().min(part_size - *filled)])?;
        *filled += count;
        if *filled == part_size {
            *filled = 0;
            let sent = upload.add(fs::read(&part)?);
            sent.map_err(|error| io::Error::new(error.kind(), format!("{url}: {error}")))?;
            fs::File::create(part)?;
        }
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn common_start<'a>(one: &'a str, other: &'a str) -> &'a str {
    let same = one.chars().zip(other.chars()).take_while(|(one, other)| one == other);
    &one[..same.map(|(c, _)| c.len_utf8()).sum()]
}
