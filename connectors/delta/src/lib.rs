//! Reads Delta tables for sparkql's queries.
//!
//! `delta_kernel` replays the log, and says which files and rows make up a version. The Parquet connector reads them.
//! This crate never decodes a data file, and never writes.

mod describe;
mod failure;
mod schema;
mod snapshot;

use std::{collections::HashMap, sync::Arc};

use delta_kernel::scan::state::DvInfo;
pub use describe::{detail, history};
pub use sparkql_arrow::Scan;
use sparkql_runtime::{
    Context, Options, Result,
    scan::{self, Files, Listing, ReadOptions, Survey, Table},
};

use crate::snapshot::Snapshot;

/// Under this name, which no column has, each file notes its version. A cluster's tasks then read the driver's.
const VERSION: &str = "";

/// A scan of the table that the option `path` names, as of `versionAsOf` or `timestampAsOf` if one is set.
pub fn open(context: &Context, table: &Table, options: &Options) -> Result<Scan> {
    let read_options = ReadOptions::new(options)?;
    let assigned = scan::assigned(&read_options).transpose()?;
    let noted = assigned.iter().flat_map(|listing| &listing.files).flat_map(|file| &file.keys);
    let snapshot = match noted.filter(|(name, _)| name == VERSION).find_map(|(_, version)| version.as_deref()) {
        Some(version) => {
            Snapshot::pinned(context, &Options::new(&[("path", &read_options.path), ("versionAsOf", version)]))?
        }
        None => Snapshot::pinned(context, options)?,
    };
    let (listing, vectors) = list(&snapshot, table)?;
    let files = Files::new(context, table, read_options, assigned.unwrap_or(listing))?;
    // A file may hold columns that have since been dropped, so none is reported as unknown.
    let mut scan = sparkql_parquet::scan(files, &Options::default())?;
    schema::map_columns(&snapshot, table, scan.shapes_mut())?;
    Ok(scan.without_rows(Box::new(move |file| {
        vectors.get(&file.name).map_or(Ok(Vec::new()), |vector| snapshot.deleted_rows(vector))
    })))
}

/// The data files, and by their names the deletion vectors of those that have one.
fn list(snapshot: &Snapshot, table: &Table) -> Result<(Listing, HashMap<Arc<str>, DvInfo>)> {
    let (mut added, partitions) = (snapshot.added()?, schema::partition_keys(snapshot, table)?);
    // The log is read from its end, and in an order that a checkpoint changes.
    added.sort_by(|left, right| (left.modification_time, &left.path).cmp(&(right.modification_time, &right.path)));
    let (mut files, mut vectors) = (Vec::new(), HashMap::new());
    for added in added {
        let value = |key: &str| added.partition_values.get(key).filter(|value| !value.is_empty()).cloned();
        let keys = partitions.iter().map(|(name, key)| (name.clone(), value(key)));
        let version = (VERSION.to_owned(), Some(snapshot.kernel.version().to_string()));
        let file = snapshot.file(&added, keys.chain([version]).collect())?;
        if added.dv_info.has_vector() {
            vectors.insert(file.name.clone(), added.dv_info);
        }
        files.push(file);
    }
    Ok((Listing { files, roots: vec![snapshot.root.shown()], notes: Vec::new() }, vectors))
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
