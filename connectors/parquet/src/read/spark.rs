//! What Spark notes in the files that it writes: its own schema, and how it counted days.

use parquet::file::metadata::FileMetaData;
use serde_json::Value as Json;
use sparkql_arrow::read::Calendar;
use sparkql_runtime::{Field, Options, Result, Type, Unit};

/// The calendars for files that do not tell theirs.
pub(super) struct Rebase {
    datetime: Calendar,
    int96: Calendar,
    zone: String,
}

impl Rebase {
    pub fn new(options: &Options) -> Result<Rebase> {
        let modes =
            [("CORRECTED", Calendar::Gregorian), ("LEGACY", Calendar::Julian), ("EXCEPTION", Calendar::Uncertain)];
        let mode = |name| options.choice(name, &modes).map(|mode| mode.unwrap_or(Calendar::Gregorian));
        let zone = options.get("timeZone").unwrap_or("UTC").to_owned();
        Ok(Rebase { datetime: mode("datetimeRebaseMode")?, int96: mode("int96RebaseMode")?, zone })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Calendars {
    pub dates: Calendar,
    pub timestamps: Calendar,
    pub int96: Calendar,
}

impl Calendars {
    pub const GREGORIAN: Calendars =
        Calendars { dates: Calendar::Gregorian, timestamps: Calendar::Gregorian, int96: Calendar::Gregorian };

    pub fn of(file: &FileMetaData, rebase: &Rebase) -> Calendars {
        let version = noted(file, "org.apache.spark.version").map(|version| {
            let mut numbers = version.split('.').map(|number| number.parse().unwrap_or(u32::MAX));
            (numbers.next().unwrap_or_default(), numbers.next().unwrap_or_default())
        });
        let calendar = |since: (u32, u32), legacy, otherwise| match version {
            Some(version) if version < since || noted(file, legacy).is_some() => Calendar::Julian,
            Some(_) => Calendar::Gregorian,
            None => otherwise,
        };
        // In any other zone, the offsets of Java's old calendar would be needed.
        let zone = noted(file, "org.apache.spark.timeZone").unwrap_or(&rebase.zone);
        let is_utc = ["UTC", "Etc/UTC", "GMT", "Etc/GMT", "Z", "+00:00"].contains(&zone);
        let zoned = |calendar| if calendar == Calendar::Julian && !is_utc { Calendar::Uncertain } else { calendar };
        let dates = calendar((3, 0), "org.apache.spark.legacyDateTime", rebase.datetime);
        let int96 = calendar((3, 1), "org.apache.spark.legacyINT96", rebase.int96);
        Calendars { dates, timestamps: zoned(dates), int96: zoned(int96) }
    }
}

fn noted<'a>(file: &'a FileMetaData, key: &str) -> Option<&'a str> {
    Some(file.key_value_metadata()?.iter().find(|pair| pair.key == key)?.value.as_deref().unwrap_or_default())
}

/// `ty` as Spark would infer it. Parquet has no mark for an interval, and Spark 4.0 put none on a variant.
pub(super) fn restored(ty: Type, file: &FileMetaData) -> Type {
    let schema = noted(file, "org.apache.spark.sql.parquet.row.metadata");
    restore(ty, &schema.and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default())
}

fn restore(ty: Type, spark: &Json) -> Type {
    match (ty, spark.as_str()) {
        (Type::Struct(_), Some("variant")) => Type::Variant,
        (Type::Binary, Some("string")) => Type::String,
        (Type::Void, name) if name != Some("void") => Type::Int,
        (Type::Int, Some(name)) => units(name).map_or(ty, |(from, to)| Type::YearMonth(from, to)),
        (Type::BigInt, Some(name)) => units(name).map_or(ty, |(from, to)| Type::DayTime(from, to)),
        (Type::Array(&element), _) => Type::array(restore(element, &spark["elementType"])),
        (Type::Map(&key, &value), _) => Type::map(restore(key, &spark["keyType"]), restore(value, &spark["valueType"])),
        (Type::Struct(fields), _) => Type::structure(fields.iter().enumerate().map(|(position, &field)| {
            let noted = Some(&spark["fields"][position]).filter(|noted| noted["name"] == field.name);
            Field { ty: restore(field.ty, noted.map_or(&Json::Null, |noted| &noted["type"])), ..field }
        })),
        _ => ty,
    }
}

/// The two ends of a type such as `interval day to second`.
fn units(name: &str) -> Option<(Unit, Unit)> {
    let all = [Unit::Year, Unit::Month, Unit::Day, Unit::Hour, Unit::Minute, Unit::Second];
    let unit = |name| all.into_iter().find(|unit| unit.name() == name);
    let range = name.strip_prefix("interval ")?;
    let (from, to) = range.split_once(" to ").unwrap_or((range, range));
    unit(from).zip(unit(to))
}
