//! Reads Delta tables for sparkql's queries.
//!
//! `delta_kernel` replays the log, and says which files and rows make up a version. The Parquet connector reads them.
//! This crate never decodes a data file, and never writes.

mod describe;
mod failure;
mod schema;
mod snapshot;

use std::collections::HashMap;

use delta_kernel::scan::state::ScanFile;
pub use describe::{detail, history};
pub use sparkql_arrow::Scan;
use sparkql_runtime::{
    Context, Options, Result,
    scan::{self, File, Files, Listing, ReadOptions, Survey, Table},
};

use crate::{failure::unreadable, snapshot::Snapshot};

/// Under this name, which no column has, each file notes its version, and then its path in the log if it has a deletion
/// vector. So a cluster's tasks read the driver's version, and most need not go through the log's files.
const NOTE: &str = "";

fn notes(file: &File) -> impl Iterator<Item = &str> {
    file.keys.iter().filter(|(name, _)| name == NOTE).filter_map(|(_, note)| note.as_deref())
}

/// A scan of the table that the option `path` names, as of `versionAsOf` or `timestampAsOf` if one is set.
pub fn open(context: &Context, table: &Table, options: &Options) -> Result<Scan> {
    let (read_options, assigned) = (ReadOptions::new(options)?, scan::assigned().transpose()?);
    let snapshot = match assigned.iter().flat_map(|listing| &listing.files).flat_map(notes).next() {
        Some(version) => {
            Snapshot::pinned(context, &Options::new(&[("path", &read_options.path), ("versionAsOf", version)]))?
        }
        None => Snapshot::pinned(context, options)?,
    };
    let needs_log = assigned.as_ref().is_none_or(|own| own.files.iter().any(|file| notes(file).count() > 1));
    let mut added = if needs_log { snapshot.added()? } else { Vec::new() };
    let listing = assigned.map_or_else(|| list(&snapshot, table, &mut added), Ok)?;
    // A file may hold columns that have since been dropped, so none is reported as unknown.
    let mut scan = sparkql_parquet::scan(Files::new(context, table, read_options, listing)?, &Options::default())?;
    schema::map_columns(&snapshot, table, scan.shapes_mut())?;
    let vectors: HashMap<_, _> =
        added.into_iter().filter(|it| it.dv_info.has_vector()).map(|it| (it.path, it.dv_info)).collect();
    Ok(scan.without_rows(Box::new(move |file| match notes(file).nth(1).map(|path| vectors.get(path)) {
        None => Ok(Vec::new()),
        Some(Some(vector)) => snapshot.deleted_rows(vector),
        Some(None) => Err(unreadable(&snapshot.root, "its log is not the one that the driver read")),
    })))
}

fn list(snapshot: &Snapshot, table: &Table, added: &mut [ScanFile]) -> Result<Listing> {
    let partitions = schema::partition_keys(snapshot, table)?;
    // The log is read from its end, and in an order that a checkpoint changes.
    added.sort_by(|left, right| (left.modification_time, &left.path).cmp(&(right.modification_time, &right.path)));
    let file = |added: &ScanFile| {
        let value = |key: &str| added.partition_values.get(key).filter(|value| !value.is_empty()).cloned();
        let keys = partitions.iter().map(|(name, key)| (name.clone(), value(key)));
        let notes =
            [Some(snapshot.kernel.version().to_string()), added.dv_info.has_vector().then(|| added.path.clone())];
        snapshot.file(added, keys.chain(notes.map(|note| (NOTE.to_owned(), note))).collect())
    };
    Ok(Listing {
        files: added.iter().map(file).collect::<Result<_>>()?,
        roots: vec![snapshot.root.shown()],
        notes: Vec::new(),
    })
}

/// The table's columns include its partition columns, each in its place.
pub fn survey(context: &Context, options: &Options) -> Result<Survey> {
    let snapshot = Snapshot::pinned(context, options)?;
    let (columns, added) = (schema::columns(&snapshot)?, snapshot.added()?);
    let named = |name: &String| columns.iter().copied().find(|column| column.name == name);
    Ok(Survey {
        partitions: snapshot.configuration().logical_partition_columns().iter().filter_map(named).collect(),
        bytes: Some(added.iter().fold(0, |bytes, file| file.size.unsigned_abs().saturating_add(bytes))),
        rows: added.iter().try_fold(0, |rows, file| file.stats.as_ref()?.num_records.checked_add(rows)),
        columns,
        ..Survey::default()
    })
}
