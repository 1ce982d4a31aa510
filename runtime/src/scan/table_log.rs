//! Tells a Delta table's folder from a plain one. Its files hold rows that have been deleted, and a file that is put
//! there is no part of the table, so the plain readers and the writers keep out.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use super::{Listing, partition};
use crate::{
    Error, Result,
    store::{self, Location, Service},
};

pub(super) const LOG: &str = "_delta_log";

/// The folder and those above it that could be its table's: partitions, and the two random letters that a table may
/// use in their place, lie between.
fn candidates(folder: &Path) -> impl Iterator<Item = &Path> {
    let is_inner = |name: &str| partition::key_in(name).is_some() || name.len() == 2;
    std::iter::successors(Some(folder), move |folder| {
        folder.parent().filter(|_| folder.file_name().is_some_and(|name| is_inner(&name.to_string_lossy())))
    })
}

/// A store that will not say is taken to have none.
pub(super) fn has_log(folder: &Path) -> bool {
    match Location::of(&folder.to_string_lossy()) {
        Ok(Location::Local(folder)) => folder.join(LOG).is_dir(),
        // A log loses its first commit only once it has a checkpoint.
        Ok(Location::Remote(url)) if url.service() != Service::Web => {
            ["00000000000000000000.json", "_last_checkpoint"].iter().any(|name| {
                store::of(&url).is_ok_and(|store| matches!(store.find(&url.join(LOG).join(name)), Ok(Some(_))))
            })
        }
        _ => false,
    }
}

/// Refuses Parquet files of a table, unless one is named outright, and a table's folder in which nothing was found.
pub(super) fn check_read(listing: &Listing, is_glob: bool, has_log: &dyn Fn(&Path) -> bool) -> Result<()> {
    let found = listing.files.iter().filter(|file| is_glob || listing.roots.first() != Some(&file.path));
    let folders = found.filter(|file| file.extension() == "parquet").filter_map(|file| file.path.parent());
    let roots = listing.roots.iter().map(PathBuf::as_path).filter(|_| listing.files.is_empty());
    let folders: BTreeSet<_> = folders.chain(roots).flat_map(candidates).collect();
    let Some(table) = folders.into_iter().find(|folder| has_log(folder)) else { return Ok(()) };
    let table = Path::new(if table == "" { "." } else { "" }).join(table);
    let message = format!("{} is a Delta table, whose files also hold the rows that were removed", table.display());
    Err(Error::new("DELTA_INVALID_FORMAT", message).with_help(format!("read it as delta.`{}`", table.display())))
}

pub(crate) fn check_write(folder: &Location) -> Result<()> {
    match candidates(&folder.shown()).find(|folder| has_log(folder)) {
        Some(table) => Err(Error::unsupported(format_args!("writing to a Delta table, which {} is", table.display()))),
        None => Ok(()),
    }
}
