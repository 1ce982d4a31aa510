//! The options that every reader of files takes.

use std::path::PathBuf;

use encoding_rs::Encoding;

use super::{File, Role, encoding::encoding_named, glob};
use crate::{
    Column, Error, Options, Result, Type,
    datetime::{self, Zone},
    function::Prepare,
    json,
    options::parse_size,
    report::MaxMalformed,
    store::Location,
    types::same_name,
};

pub const OPTIONS: &[&str] = &[
    "path",
    "mode",
    "maxMalformed",
    "compression",
    "timeZone",
    "basePath",
    "recursiveFileLookup",
    "pathGlobFilter",
    "modifiedBefore",
    "modifiedAfter",
    "ignoreMissingFiles",
    "ignoreCorruptFiles",
];

/// Those that only the readers of CSV, JSON and text take.
pub const TEXT_OPTIONS: &[&str] =
    &["columnNameOfCorruptRecord", "rescuedDataColumn", "badRecordsPath", "maxRecordSize", "encoding", "charset"];

/// The option in which the compiler notes that the path is a table's, and so may not be there before its first write.
pub const TABLE_LOCATION: &str = "isTableLocation";

/// What becomes of a malformed record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    Permissive,
    DropMalformed,
    FailFast,
}

impl Mode {
    pub fn of(options: &Options) -> Result<Option<Mode>> {
        let modes =
            [("PERMISSIVE", Mode::Permissive), ("DROPMALFORMED", Mode::DropMalformed), ("FAILFAST", Mode::FailFast)];
        options.choice("mode", &modes)
    }

    /// The mode of a `function` such as `from_csv`, which has no row to leave out.
    pub(crate) fn of_function(function: &str, options: &Options) -> Result<Mode> {
        // Spark takes a mode that it does not know for the default.
        match Mode::of(options).ok().flatten().unwrap_or_default() {
            Mode::DropMalformed => {
                let message = format!("{function} takes the modes PERMISSIVE and FAILFAST, but not DROPMALFORMED");
                Err(Error::new("PARSE_MODE_UNSUPPORTED", message))
            }
            mode => Ok(mode),
        }
    }
}

#[derive(Clone, Debug)]
pub struct ReadOptions {
    pub path: String,
    /// With a `badRecordsPath`, this is `DropMalformed` unless it is `FailFast`.
    pub mode: Mode,
    pub corrupt_column: String,
    pub rescued_column: Option<String>,
    pub variant_column: Option<String>,
    pub bad_records_path: Option<Location>,
    pub max_malformed: Option<MaxMalformed>,
    /// The most bytes that a record may have.
    pub record_limit: usize,
    pub(super) zone: Zone,
    pub(super) encoding: &'static Encoding,
    pub(super) base_path: Option<PathBuf>,
    pub(super) recursive: bool,
    pub(super) is_table: bool,
    pub(super) name_filter: Option<glob::Matcher>,
    /// Timestamps, in microseconds.
    pub(super) modified_before: Option<i64>,
    pub(super) modified_after: Option<i64>,
    pub(super) ignore_missing_files: bool,
    pub(super) ignore_corrupt_files: bool,
}

impl ReadOptions {
    /// `options` has `timeZone` set to the session's, unless the user set it or it is UTC.
    pub fn new(options: &Options) -> Result<ReadOptions> {
        let text = |name| options.get(name).map(str::to_owned);
        let location = |name| options.get(name).map(Location::of).transpose();
        let encoding = |name| options.read(name, "a label such as UTF-8, UTF-16LE or windows-1252", encoding_named);
        let zone = options.get("timeZone").map_or_else(|| Ok(Zone::UTC.clone()), Zone::prepare)?;
        let moment = |name| {
            options.read(name, "a time such as 2024-03-05T13:00:00", |text| datetime::parse_timestamp(text, &zone))
        };
        let bad_records_path = location("badRecordsPath")?;
        let mode = match Mode::of(options)?.unwrap_or_default() {
            Mode::Permissive if bad_records_path.is_some() => Mode::DropMalformed,
            mode => mode,
        };
        let record_limit = options.read("maxRecordSize", "a size such as 256MiB, of at most 512MiB", |size| {
            usize::try_from(parse_size(size)?).ok().filter(|&bytes| bytes <= json::MAX_LENGTH / 2)
        })?;
        Ok(ReadOptions {
            path: text("path").unwrap_or_default(),
            mode,
            corrupt_column: corrupt_column(options),
            rescued_column: text("rescuedDataColumn"),
            variant_column: text("singleVariantColumn"),
            bad_records_path,
            max_malformed: options.get("maxMalformed").map(str::parse).transpose()?,
            record_limit: record_limit.unwrap_or(128 << 20),
            encoding: encoding("encoding")?.or(encoding("charset")?).unwrap_or(encoding_rs::UTF_8),
            is_table: options.flag(TABLE_LOCATION)?.unwrap_or(false),
            base_path: location("basePath")?.as_ref().map(Location::shown),
            recursive: options.flag("recursiveFileLookup")?.unwrap_or(false),
            name_filter: options.get("pathGlobFilter").map(glob::Matcher::new).transpose()?,
            modified_before: moment("modifiedBefore")?,
            modified_after: moment("modifiedAfter")?,
            ignore_missing_files: options.flag("ignoreMissingFiles")?.unwrap_or(false),
            ignore_corrupt_files: options.flag("ignoreCorruptFiles")?.unwrap_or(false),
            zone,
        })
    }

    /// What these options make of a column of the schema.
    pub fn role_of(&self, column: &Column) -> Role {
        let is = |name: &Option<String>| name.as_ref().is_some_and(|name| same_name(name, column.name));
        if is(&self.variant_column) {
            Role::Whole
        } else if is(&self.rescued_column) {
            Role::Rescued
        } else if same_name(&self.corrupt_column, column.name) {
            Role::Corrupt
        } else {
            Role::Field
        }
    }

    /// Whether a file passes the filters on names and times.
    pub(super) fn admits(&self, file: &File) -> bool {
        self.name_filter
            .as_ref()
            .is_none_or(|glob| glob.matches(&file.path.file_name().unwrap_or_default().to_string_lossy()))
            && self.modified_before.is_none_or(|before| file.modified < before)
            && self.modified_after.is_none_or(|after| file.modified > after)
    }

    pub(super) fn too_long(&self) -> Error {
        let limit = match self.record_limit {
            bytes if bytes % (1 << 20) == 0 => format!("{} MiB", bytes >> 20),
            bytes => format!("{bytes} bytes"),
        };
        Error::new("RECORD_TOO_LARGE", format!("a record is longer than the limit of {limit}"))
            .with_help("the option maxRecordSize sets the limit")
    }
}

/// The name of the column for the text of malformed records.
pub(crate) fn corrupt_column(options: &Options) -> String {
    options.get("columnNameOfCorruptRecord").unwrap_or("_corrupt_record").to_owned()
}

/// The corrupt-record column and the rescued column hold text.
pub fn check_corrupt_column(name: &str, ty: Type) -> Result<()> {
    let message = || format!("the column {name} holds the text of records, so it must be a STRING, not {}", ty.sql());
    if ty == Type::String { Ok(()) } else { Err(Error::new("INVALID_CORRUPT_RECORD_TYPE", message())) }
}
