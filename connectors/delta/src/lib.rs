//! Reads Delta tables for sparkql's queries.
//!
//! `delta_kernel` replays the log, and says which files and rows make up a version. The Parquet connector reads them.
//! This crate never decodes a data file, and never writes.

mod describe;
mod failure;
mod schema;
mod snapshot;

use std::{collections::HashMap, sync::Arc};

pub use describe::{detail, history};
pub use sparkql_arrow::Scan;
use sparkql_runtime::{
    Context, Options, Result,
    scan::{Files, Listing, ReadOptions, Survey, Table},
};

use crate::snapshot::Snapshot;

/// A scan of the table that the option `path` names, as of `versionAsOf` or `timestampAsOf` if one is set.
pub fn open(context: &Context, table: &Table, options: &Options) -> Result<Scan> {
    let snapshot = Snapshot::pinned(context, options)?;
    let mut added = snapshot.added()?;
    // The log is read from its end, and in an order that a checkpoint changes.
    added.sort_by(|left, right| (left.modification_time, &left.path).cmp(&(right.modification_time, &right.path)));
    let (mut listing, mut vectors) =
        (Listing { roots: vec![snapshot.root.shown()], ..Listing::default() }, HashMap::new());
    let partitions = schema::partition_keys(&snapshot, table)?;
    for added in added {
        let value = |key: &str| added.partition_values.get(key).filter(|value| !value.is_empty()).cloned();
        let file = snapshot.file(&added, partitions.iter().map(|(name, key)| (name.clone(), value(key))).collect())?;
        if added.dv_info.has_vector() {
            vectors.insert(file.name.clone(), added.dv_info);
        }
        listing.files.push(file);
    }
    let files = Files::new(context, table, ReadOptions::new(options)?, listing)?;
    // A file may hold columns that have since been dropped, so none is reported as unknown.
    let mut scan = sparkql_parquet::scan(files, &Options::default())?;
    schema::map_columns(&snapshot, table, scan.shapes_mut())?;
    let snapshot = Arc::clone(&snapshot);
    Ok(scan.without_rows(Box::new(move |file| {
        vectors.get(&file.name).map_or(Ok(Vec::new()), |vector| snapshot.deleted_rows(vector))
    })))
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
