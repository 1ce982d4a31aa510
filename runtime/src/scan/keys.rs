//! Finds the objects that a URL names. A store has no folders, so they are read from the keys.

use std::{
    collections::{BTreeMap, BTreeSet},
    io::{self, ErrorKind::PermissionDenied},
    path::Path,
};

use super::{
    File, Listing, ReadOptions,
    file::unreadable,
    glob::{self, Part},
    listing::{PLAIN_FOLDER, keys_above, keys_within, not_found},
    table_log::{self, LOG},
};
use crate::{
    Result,
    store::{self, Object, Service, Store, Url},
};

pub(super) fn list(url: &Url, options: &ReadOptions) -> Result<Listing> {
    let (files, roots, skipped, listed, logs) = Default::default();
    let mut search = Search { store: store::of(url)?, options, files, roots, skipped, listed, logs };
    let is_glob = url.service() != Service::Web && glob::is_glob(url.key());
    // With only `*` and `?`, a glob matches the key that is spelled like it.
    if !is_glob || url.key().contains(['[', '{', '\\']) {
        search.named(url)?;
    }
    if is_glob && search.roots.is_empty() {
        search.matching(url)?;
    }
    let Search { files, roots, skipped, listed, logs, .. } = search;
    if roots.is_empty() {
        return Err(not_found(&url.to_string()));
    }
    let roots = roots.into_iter().map(|root| url.with_key(root).to_string().into()).collect();
    let notes = skipped.into_iter().map(|folder| format!("skipped {}: {PLAIN_FOLDER}", url.with_key(folder))).collect();
    let has_log = |folder: &Path| {
        let log = format!("{}/{LOG}/", folder.display());
        let is_listed = listed.iter().any(|prefix| log.starts_with(prefix));
        if is_listed { logs.contains(&log) } else { table_log::has_log(folder) }
    };
    let listing = Listing { files, roots, notes };
    table_log::check_read(&listing, is_glob, &has_log).map(|()| listing)
}

struct Search<'a> {
    store: &'static dyn Store,
    options: &'a ReadOptions,
    files: Vec<File>,
    roots: BTreeSet<String>,
    skipped: BTreeSet<String>,
    /// The URLs of the prefixes that were listed, and of the Delta logs under them.
    listed: Vec<String>,
    logs: BTreeSet<String>,
}

impl Search<'_> {
    fn each_under(
        &mut self,
        prefix: &Url,
        visit: &mut dyn FnMut(&mut Self, io::Result<Object>) -> Result<()>,
    ) -> Result<()> {
        self.listed.push(prefix.to_string());
        for object in self.store.list(prefix) {
            if let Ok(Object { url, .. }) = &object
                && let Some((table, _)) = url.key().split_once(LOG)
            {
                self.logs.insert(url.with_key(format!("{table}{LOG}/")).to_string());
            }
            visit(self, object)?;
        }
        Ok(())
    }

    /// Adds the folder with this key, or else the object.
    fn named(&mut self, url: &Url) -> Result<()> {
        let failed = |error| unreadable(&url.to_string(), &error);
        let (folder, root) = (url.join(""), url.key().trim_end_matches('/'));
        // Some keys may read, and not list.
        let mut refusal = None;
        if url.service() != Service::Web {
            self.each_under(&folder, &mut |search, object| match object {
                Ok(object) => search.add(object, root.len()),
                Err(error) if error.kind() == PermissionDenied && search.roots.is_empty() => {
                    refusal = Some(error);
                    Ok(())
                }
                Err(error) => Err(failed(error)),
            })?;
            if root.is_empty() && refusal.is_none() {
                self.roots.insert(String::new());
            }
            if !self.roots.is_empty() || folder == *url {
                return refusal.map(failed).map_or(Ok(()), Err);
            }
        }
        match (self.store.find(url), refusal) {
            (Ok(Some(object)), _) => self.add(object, url.key().len()),
            // A listing tells why it is refused, which the answer about one object does not.
            (_, Some(error)) | (Err(error), _) => Err(failed(error)),
            (Ok(None), None) => Ok(()),
        }
    }

    fn matching(&mut self, url: &Url) -> Result<()> {
        let mut by_prefix = BTreeMap::<String, Vec<Vec<Part>>>::new();
        for choice in glob::choices(url.key().trim_end_matches('/'))? {
            let parts = choice.split('/').map(Part::new).collect::<Result<_>>()?;
            by_prefix.entry(glob::fixed_prefix(&choice).to_owned()).or_default().push(parts);
        }
        for (prefix, patterns) in by_prefix {
            self.each_under(&url.with_key(prefix), &mut |search, object| {
                let object = object.map_err(|error| unreadable(&url.to_string(), &error))?;
                let root = patterns.iter().find_map(|parts| matched_length(parts, object.url.key()));
                root.map_or(Ok(()), |root| search.add(object, root))
            })?;
        }
        Ok(())
    }

    /// The first `root` bytes of the object's key are what the path named.
    fn add(&mut self, object: Object, root: usize) -> Result<()> {
        let key = object.url.key();
        let Some((root, below)) = key.split_at_checked(root) else { return Ok(()) };
        if !self.roots.contains(root) {
            self.roots.insert(root.to_owned());
        }
        // An object of no bytes has no records, and may be a folder's marker.
        if object.size == 0 {
            return Ok(());
        }
        let folder = if below.is_empty() { root.rsplit_once('/').map_or("", |(folder, _)| folder) } else { root };
        let mut keys = keys_above(self.options, object.url.with_key(folder).to_string().as_ref())?;
        let mut end = root.len();
        for name in below.split_inclusive('/') {
            end += name.len();
            let (name, is_folder) = name.strip_suffix('/').map_or((name, false), |name| (name, !name.is_empty()));
            match keys_within(self.options, &keys, name) {
                _ if glob::is_hidden(name) => return Ok(()),
                _ if !is_folder => {}
                Some(within) => keys = within,
                None => {
                    self.skipped.insert(key[..end - 1].to_owned());
                    return Ok(());
                }
            }
        }
        let file = File::remote(self.store, object, keys);
        self.files.extend(Some(file).filter(|file| self.options.admits(file)));
        Ok(())
    }
}

/// The length of the start of `key` that `parts` match, which is all of it or a folder.
fn matched_length(parts: &[Part], key: &str) -> Option<usize> {
    let mut names = key.split('/');
    let lengths = parts.iter().map(|part| names.next().filter(|name| part.matches(name)).map(|name| name.len() + 1));
    lengths.sum::<Option<usize>>().map(|length| length - 1)
}
