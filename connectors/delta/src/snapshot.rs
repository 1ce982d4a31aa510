//! One version of a table.

use std::{io::ErrorKind, sync::Arc};

use delta_kernel::{
    Engine, KernelResult, SnapshotRef,
    history_manager::{HistoryCommitType, latest_version_as_of},
    object_store::{ObjectStore, local::LocalFileSystem},
    scan::state::{DvInfo, ScanFile},
    table_configuration::TableConfiguration,
};
use delta_kernel_default_engine::DefaultEngine;
use percent_encoding::percent_decode_str;
use sparkql_runtime::{
    Context, Error, Options, Result,
    datetime::{self, Zone},
    function::Prepare,
    scan::File,
    store::{self, Location, Object, Service},
};
use url::Url;

use crate::failure::{NO_TABLE, NO_VERSION, calling, no_table, no_version, unreadable, unsupported};

/// The features that a reader must heed, and that this one does. The kernel may come to know others.
const HONOURED: [&str; 11] = [
    "columnMapping",
    "deletionVectors",
    "timestampNtz",
    "typeWidening",
    "typeWidening-preview",
    "v2Checkpoint",
    "vacuumProtocolCheck",
    "variantType",
    "variantType-preview",
    "variantShredding",
    "variantShredding-preview",
];

pub struct Snapshot {
    pub root: Location,
    pub engine: Box<dyn Engine>,
    pub kernel: SnapshotRef,
}

impl Snapshot {
    /// All scans of a table in one run see the same version of it.
    pub fn pinned(context: &Context, options: &Options) -> Result<Arc<Snapshot>> {
        let root = match Location::of(options.get("path").unwrap_or_default())? {
            Location::Local(path) => Location::Local(path.canonicalize().map_err(|error| match error.kind() {
                ErrorKind::NotFound => {
                    Error::new("PATH_NOT_FOUND", format!("the path '{}' does not exist", path.display()))
                }
                _ => unreadable(&Location::Local(path), error),
            })?),
            Location::Remote(url) => Location::Remote(url.with_key(url.key().trim_end_matches('/'))),
        };
        let zone = options.get("timeZone").map_or_else(|| Ok(Zone::UTC.clone()), Zone::prepare)?;
        let version = options.read("versionAsOf", "the number of a version", |text| text.trim().parse().ok())?;
        let time = options.read("timestampAsOf", "a timestamp", |text| datetime::parse_timestamp(text, &zone))?;
        let name = format!("{:?}", (&root, version, time));
        if let Some(known) = context.inputs().object(&name) {
            return Ok(known);
        }
        let snapshot = Arc::new(Snapshot::load(root, version, time)?);
        context.inputs().bind_object(&name, snapshot.clone(), "it is a Delta table");
        Ok(snapshot)
    }

    fn load(root: Location, version: Option<u64>, time: Option<i64>) -> Result<Snapshot> {
        let (url, store) = address_of(&root)?;
        let engine: Box<dyn Engine> = Box::new(DefaultEngine::builder(store).build());
        let at = |version: Option<u64>| {
            let builder = delta_kernel::Snapshot::builder_for(&url);
            calling(&root, || version.into_iter().fold(builder, |it, version| it.at_version(version)).build(&*engine))
        };
        let kernel = match (version, time) {
            (None, None) => at(None)?,
            (Some(version), None) => at(Some(version)).or_else(|error| {
                let (is_lacking, latest) = ([NO_TABLE, NO_VERSION].contains(&error.condition()), at(None)?.version());
                let help = format!("the latest is {latest}, and DESCRIBE HISTORY lists the others");
                Err(if is_lacking { no_version(&root, version).with_help(help) } else { error })
            })?,
            (None, Some(time)) => {
                let (latest, time) = (at(None)?, time.div_euclid(1000));
                let find = || latest_version_as_of(&latest, &*engine, time, HistoryCommitType::Recreatable);
                let commit = calling(&root, find)?;
                // A later commit would give the same query another answer.
                if commit.version == latest.version() && commit.timestamp < time {
                    let message = format!("that time is after the last commit to {}", root.shown().display());
                    let help = format!("write VERSION AS OF {}, or neither", commit.version);
                    return Err(Error::new("DELTA_TIMESTAMP_GREATER_THAN_COMMIT", message).with_help(help));
                }
                at(Some(commit.version))?
            }
            (Some(_), Some(_)) => {
                return Err(Error::new("INVALID_TIME_TRAVEL_SPEC", "a version and a timestamp cannot both be given"));
            }
        };
        Ok(Snapshot { root, engine, kernel })
    }

    pub fn configuration(&self) -> &TableConfiguration {
        self.kernel.table_configuration()
    }

    pub fn call<T>(&self, call: impl FnOnce(&dyn Engine) -> KernelResult<T>) -> Result<T> {
        calling(&self.root, || call(&*self.engine))
    }

    /// The data files.
    pub fn added(&self) -> Result<Vec<ScanFile>> {
        let features = self.configuration().protocol().reader_features().unwrap_or_default();
        if let Some(name) = features.iter().map(ToString::to_string).find(|name| !HONOURED.contains(&name.as_str())) {
            return Err(unsupported(&self.root, format_args!("the feature {name}")));
        }
        self.call(|engine| {
            let scan = self.kernel.clone().scan_builder().without_row_transforms().build()?;
            let mut batches = scan.scan_metadata(engine)?;
            batches.try_fold(Vec::new(), |files, batch| batch?.visit_scan_files(files, |files, file| files.push(file)))
        })
    }

    /// `keys` are its partition columns and their values.
    pub fn file(&self, added: &ScanFile, keys: Vec<(String, Option<String>)>) -> Result<File> {
        let invalid = || unreadable(&self.root, format_args!("its log names the file {}", added.path));
        let url = self.kernel.table_root().join(&added.path).map_err(|_| invalid())?;
        let (size, modified) =
            (added.size.try_into().map_err(|_| invalid())?, added.modification_time.saturating_mul(1000));
        if url.scheme() == "file" && matches!(self.root, Location::Local(_)) {
            return Ok(File::known(&url.to_file_path().map_err(|()| invalid())?, size, modified, keys));
        }
        let key = percent_decode_str(url.path().trim_start_matches('/')).decode_utf8().map_err(|_| invalid())?;
        match Location::of(&url[..url::Position::BeforePath])? {
            Location::Remote(bucket) if bucket.service() != Service::Web => {
                let object =
                    Object { url: bucket.with_key(key), size, modified, version: Default::default(), copy: None };
                Ok(File::remote(store::of(&bucket)?, object, keys))
            }
            _ => Err(invalid()),
        }
    }

    pub fn deleted_rows(&self, vector: &DvInfo) -> Result<Vec<u64>> {
        self.call(|engine| vector.get_row_indexes(engine, self.kernel.table_root())).map(Option::unwrap_or_default)
    }
}

/// The table's folder as the kernel spells it, and the store that it is on.
fn address_of(root: &Location) -> Result<(Url, Arc<dyn ObjectStore>)> {
    // The kernel would undo such an escape in what it lists, and so read another folder's log.
    let shown = root.shown().to_string_lossy().into_owned();
    if percent_decode_str(&shown).decode_utf8_lossy() != shown {
        return Err(unsupported(root, "a % before two hexadecimal digits in a path"));
    }
    match root {
        Location::Local(path) => {
            let url = Url::from_directory_path(path).ok().filter(|_| path.join("_delta_log").is_dir());
            Ok((url.ok_or_else(|| no_table(root))?, Arc::new(LocalFileSystem::new())))
        }
        Location::Remote(url) if url.service() == Service::Web => Err(Error::unsupported("Delta tables on the web")),
        Location::Remote(url) => {
            store::of(url)?;
            let mut address = Url::parse(&url.with_key("").to_string()).map_err(|error| unreadable(root, error))?;
            if let Ok(mut segments) = address.path_segments_mut() {
                segments.pop_if_empty().extend(url.join("").key().split('/'));
            }
            Ok((address, sparkql_stores::client(url).map_err(|error| unreadable(root, error))?))
        }
    }
}
