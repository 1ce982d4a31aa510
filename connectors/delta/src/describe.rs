//! `DESCRIBE HISTORY` and `DESCRIBE DETAIL`. A log is JSON, so their rows are made as JSON and given to its reader.

use std::{
    io::Cursor,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

use serde_json::Value;
use sparkql_runtime::{
    Context, Options, Result,
    datetime::{self, Zone},
    json_reader::Scan,
    scan::Table,
};

use crate::snapshot::Snapshot;

fn scan_of(context: &Context, table: &Table, rows: impl IntoIterator<Item = Value>) -> Result<Scan> {
    static SCANS: AtomicU64 = AtomicU64::new(0);
    let name = format!("description {} of a Delta table", SCANS.fetch_add(1, Relaxed) + 1);
    context.inputs().bind(&name, Cursor::new(rows.into_iter().map(|row| format!("{row}\n")).collect::<String>()));
    Scan::open(context, table, &Options::new(&[("path", &name)]))
}

fn timestamp(milliseconds: i64) -> String {
    let mut text = String::new();
    datetime::write_timestamp(&mut text, milliseconds.saturating_mul(1000), Zone::UTC);
    text
}

/// A row for each commit that the log still has, the newest first.
pub mod history {
    use delta_kernel::{Engine, KernelResult};
    use serde_json::Map;
    pub use sparkql_runtime::json_reader::Scan;

    use super::*;

    pub fn open(context: &Context, table: &Table, options: &Options) -> Result<Scan> {
        let snapshot = Snapshot::pinned(context, options)?;
        scan_of(context, table, snapshot.call(|engine| commits(&snapshot, engine))?.into_iter().rev())
    }

    fn commits(snapshot: &Snapshot, engine: &dyn Engine) -> KernelResult<Vec<Value>> {
        let (storage, log) = (engine.storage_handler(), snapshot.kernel.table_root().join("_delta_log/")?);
        let mut files = Vec::new();
        for file in storage.list_from(&log.join("0")?)? {
            let file = file?;
            let name =
                file.location.path().rsplit_once("/_delta_log/").and_then(|(_, name)| name.strip_suffix(".json"));
            let version = name.and_then(|name| name.parse::<u64>().ok());
            files.extend(version.filter(|&it| it <= snapshot.kernel.version()).map(|it| (it, file.last_modified)));
        }
        let whole = |&(version, _): &(u64, i64)| Ok((log.join(&format!("{version:020}.json"))?, None));
        let contents = storage.read_files(files.iter().map(whole).collect::<KernelResult<_>>()?)?;
        let (mut rows, mut time) = (Vec::new(), i64::MIN);
        for ((version, modified), content) in files.into_iter().zip(contents) {
            let mut row = commit_info(&String::from_utf8_lossy(&content?))?;
            // These are the times that TIMESTAMP AS OF goes by.
            let stated = row.get("inCommitTimestamp").and_then(Value::as_i64);
            time = stated.unwrap_or(modified.max(time.saturating_add(1)));
            row.extend([("version".into(), version.into()), ("timestamp".into(), timestamp(time).into())]);
            rows.push(row.into());
        }
        Ok(rows)
    }

    fn commit_info(commit: &str) -> KernelResult<Map<String, Value>> {
        for line in commit.lines().filter(|line| line.contains("\"commitInfo\"")) {
            if let Some(Value::Object(info)) = serde_json::from_str::<Map<_, _>>(line)?.remove("commitInfo") {
                return Ok(info);
            }
        }
        Ok(Map::new())
    }
}

/// One row about the table as a whole.
pub mod detail {
    use std::collections::{BTreeMap, BTreeSet};

    use delta_kernel::table_features::TableFeature::{self, *};
    use serde_json::json;
    pub use sparkql_runtime::json_reader::Scan;
    use sparkql_runtime::store::Location;

    use super::*;

    /// A protocol from before features had names has these by its version numbers alone.
    const IMPLIED: [TableFeature; 7] =
        [AppendOnly, Invariants, CheckConstraints, ChangeDataFeed, GeneratedColumns, ColumnMapping, IdentityColumns];

    pub fn open(context: &Context, table: &Table, options: &Options) -> Result<Scan> {
        let snapshot = Snapshot::pinned(context, options)?;
        let (configuration, added) = (snapshot.configuration(), snapshot.added()?);
        let (metadata, protocol) = (configuration.metadata(), configuration.protocol());
        let implied = IMPLIED.into_iter().filter(|feature| configuration.is_feature_supported(feature));
        let features = protocol.writer_features().unwrap_or_default().iter().cloned().chain(implied);
        let clustering = snapshot.call(|engine| snapshot.kernel.get_clustering_column_infos(engine))?;
        let row = json!({
            "format": "delta",
            "id": metadata.id(),
            "name": metadata.name(),
            "description": metadata.description(),
            "location": match &snapshot.root {
                Location::Local(path) => format!("file:{}", path.display()),
                Location::Remote(url) => url.to_string(),
            },
            "createdAt": metadata.created_time().map(timestamp),
            "lastModified": timestamp(snapshot.call(|engine| snapshot.kernel.get_timestamp(engine))?),
            "partitionColumns": metadata.partition_columns(),
            "clusteringColumns": Vec::from_iter(clustering.iter().flatten().map(|it| it.logical_column.to_string())),
            "numFiles": added.len(),
            "sizeInBytes": added.iter().fold(0, |bytes, file| file.size.saturating_add(bytes)),
            "properties": BTreeMap::from_iter(metadata.configuration()),
            "minReaderVersion": protocol.min_reader_version(),
            "minWriterVersion": protocol.min_writer_version(),
            "tableFeatures": BTreeSet::from_iter(features.map(|feature| feature.to_string())),
        });
        scan_of(context, table, [row])
    }
}
