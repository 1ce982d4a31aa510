//! The objects that a cluster's tasks have written to a store. A store cannot rename, so publishing copies them.

use std::{collections::HashMap, io, sync::Arc};

use super::Rename;
use crate::store::{Object, Pending, Store, Url};

/// How the name of the hidden folder starts. It lies in the target, where the keys are sure to allow writing.
pub const HIDDEN: &str = "_sparkql-attempts-";

const COPIED_TOGETHER: usize = 64;
/// S3 copies no larger object in one request.
const LARGEST_COPY: u64 = 5 << 30;

/// Dropping this deletes the hidden folder.
pub struct Copies {
    store: &'static dyn Store,
    pub folder: Url,
    planned: Vec<(Arc<Object>, Url)>,
}

impl Copies {
    pub fn new(store: &'static dyn Store, target: &Url, id: &str) -> Copies {
        Copies { store, folder: target.join(&format!("{HIDDEN}{id}")), planned: Vec::new() }
    }

    /// Notes which objects of `folders` are to go where below `target`.
    pub fn plan(&mut self, folders: &[String], target: &Url, rename: &mut Rename) -> io::Result<()> {
        let positions: HashMap<_, _> = folders.iter().map(String::as_str).zip(0..).collect();
        for object in self.store.list(&self.folder.join("")) {
            let object = object?;
            let url = object.url.to_string();
            let found = url.match_indices('/').find_map(|(at, _)| Some((*positions.get(&url[..at])?, &url[at + 1..])));
            // A folder's marker has no bytes, and not a file's name.
            let is_file = |path: &str| object.size > 0 || path.rsplit('/').next().is_some_and(super::guard::is_written);
            if let Some(path) = found.filter(|(_, path)| is_file(path)).and_then(|(at, path)| rename(at, path)) {
                self.planned.push((Arc::new(object), target.join(&path)));
            }
        }
        Ok(())
    }

    /// Makes all the planned objects appear, or else takes back those that did.
    pub fn make(&self) -> io::Result<()> {
        let outcome = self.planned.chunks(COPIED_TOGETHER).try_for_each(|copies| {
            let pending: Vec<_> = copies.iter().map(|(object, to)| self.start(object, to)).collect();
            // Each is waited for, or it could appear after the others were taken back.
            let outcomes: Vec<_> = pending.into_iter().map(|pending| pending?()).collect();
            outcomes.into_iter().collect::<io::Result<()>>()
        });
        outcome.map_err(|error| match self.store.delete(&Vec::from_iter(self.planned.iter().map(|it| it.1.clone()))) {
            Ok(()) => error,
            Err(_) => io::Error::new(error.kind(), format!("{error}; some of the new files may be left")),
        })
    }

    fn start(&self, object: &Arc<Object>, to: &Url) -> io::Result<Pending<()>> {
        if object.size <= LARGEST_COPY {
            return Ok(self.store.copy(&object.url, to));
        }
        let (mut upload, mut done) = (self.store.create(to)?, 0);
        while let Some(end) = Some(done + upload.part_size() as u64).filter(|&end| end <= object.size) {
            upload.add(self.store.read(object, done..end)()?)?;
            done = end;
        }
        Ok(upload.finish(if done < object.size { self.store.read(object, done..object.size)()? } else { Vec::new() }))
    }
}

impl Drop for Copies {
    fn drop(&mut self) {
        let left: Vec<_> = self.store.list(&self.folder.join("")).map_while(Result::ok).map(|it| it.url).collect();
        // What cannot be deleted is hidden from readers, and does no harm.
        let _ = self.store.delete(&left);
    }
}
