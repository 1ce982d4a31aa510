//! The columns that `name=value` folders give.

use super::{
    File, Role, Table,
    file::{Key, Partition},
};
use crate::{
    Column, Error, Result, Type, Value,
    datetime::{self, Zone},
    decimal,
    error::quoted,
    number,
    types::same_name,
};

/// The folder's value for a null.
pub const NULL_PARTITION: &str = "__HIVE_DEFAULT_PARTITION__";

/// The name and the value that a folder's name holds.
pub(super) fn key_in(folder: &str) -> Option<Key> {
    let (name, value) = folder.split_once('=').filter(|(name, _)| !name.is_empty())?;
    Some((unescape(name), (value != NULL_PARTITION && !value.is_empty()).then(|| unescape(value))))
}

fn unescape(text: &str) -> String {
    let mut parts = text.split('%');
    let mut bytes = parts.next().unwrap_or_default().as_bytes().to_vec();
    for part in parts {
        let digits = part.get(..2).filter(|digits| digits.bytes().all(|digit| digit.is_ascii_hexdigit()));
        match digits.and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) => bytes.extend([&[byte], &part.as_bytes()[2..]].concat()),
            None => bytes.extend([b"%", part.as_bytes()].concat()),
        }
    }
    String::from_utf8(bytes).unwrap_or_else(|_| text.to_owned())
}

/// Sees that all files have the same partition columns. As in Spark, those that lie beside the partitions are not read.
pub(super) fn settle(files: &mut Vec<File>, notes: &mut Vec<String>) -> Result<()> {
    if files.iter().all(|file| file.keys.is_empty()) {
        return Ok(());
    }
    let strays = files.extract_if(.., |file| file.keys.is_empty());
    notes.extend(strays.map(|file| format!("skipped {}: it is in no partition's folder", file.name)));
    let agree = |pair: &&[File; 2]| {
        let [left, right] = pair.each_ref().map(|file| &file.keys);
        left.len() == right.len() && left.iter().zip(right).all(|(left, right)| same_name(&left.0, &right.0))
    };
    match files.array_windows().find(|pair| !agree(pair)) {
        Some([left, right]) => Err(Error::new(
            "CONFLICTING_PARTITION_COLUMN_NAMES",
            format!("the folders of {} and {} name different partition columns", left.name, right.name),
        )),
        None => Ok(()),
    }
}

/// The partition columns of a listing's files, with the types that Spark infers for them.
pub fn infer_partitions(files: &[File]) -> Vec<Column> {
    let names = files.first().map_or(&[][..], |file| &file.keys).iter().map(|(name, _)| name);
    let column = |(position, name): (usize, &String)| {
        let types = files.iter().filter_map(|file| file.keys[position].1.as_deref()).map(type_of);
        Column::new(name, types.reduce(wider).unwrap_or(Type::String), true)
    };
    names.enumerate().map(column).collect()
}

fn type_of(text: &str) -> Type {
    let digits = number::split_sign(text.as_bytes()).1;
    let is_whole = !digits.is_empty() && digits.iter().all(u8::is_ascii_digit);
    let looks_like = |shape: &str| {
        let fits = |(byte, mark): (u8, u8)| if mark == b'0' { byte.is_ascii_digit() } else { byte == mark };
        text.len() >= shape.len() && text.bytes().zip(shape.bytes()).all(fits)
    };
    let candidates: &[Type] = match text.len() {
        _ if is_whole => &[Type::Int, Type::BigInt, Type::Decimal(digits.len().min(38) as u8, 0)],
        10 if looks_like("0000-00-00") => &[Type::Date],
        19.. if looks_like("0000-00-00 00:00:00") => &[Type::Timestamp],
        _ if text.bytes().all(|byte| byte.is_ascii_digit() || b"+-.eE".contains(&byte)) => &[Type::Double],
        _ => &[],
    };
    candidates.iter().copied().find(|&ty| typed(text, ty, Zone::UTC).is_some()).unwrap_or(Type::String)
}

fn wider(left: Type, right: Type) -> Type {
    let either_way = |left, right| match (left, right) {
        _ if left == right => Some(left),
        (Type::Int, Type::BigInt | Type::Double) | (Type::Date, Type::Timestamp) => Some(right),
        (Type::Int | Type::BigInt, Type::Decimal(digits, _)) => Some(Type::Decimal(digits.max(20), 0)),
        (Type::Decimal(left, _), Type::Decimal(right, _)) => Some(Type::Decimal(left.max(right), 0)),
        _ => None,
    };
    either_way(left, right).or_else(|| either_way(right, left)).unwrap_or(Type::String)
}

fn typed(text: &str, ty: Type, zone: &Zone) -> Option<Partition> {
    Some(Partition::Other(match ty {
        Type::String => return Some(Partition::Text(text.to_owned())),
        Type::Boolean => Value::Bool(text.to_ascii_lowercase().parse().ok()?),
        Type::TinyInt => Value::I8(number::parse_integer(text)?),
        Type::SmallInt => Value::I16(number::parse_integer(text)?),
        Type::Int => Value::I32(number::parse_integer(text)?),
        Type::BigInt => Value::I64(number::parse_integer(text)?),
        Type::Float => Value::F32(number::parse_float(text)?),
        Type::Double => Value::F64(number::parse_double(text)?),
        Type::Decimal(precision, scale) => Value::I128(decimal::parse(text, precision, scale).ok()?),
        Type::Date => Value::I32(datetime::parse_date(text)?),
        Type::Timestamp => Value::I64(datetime::parse_timestamp(text, zone)?),
        Type::TimestampNtz => Value::I64(datetime::parse_timestamp_ntz(text)?),
        _ => return None,
    }))
}

/// Gives each file its values of the table's partition columns.
pub(super) fn assign(files: &mut [File], table: &Table, zone: &Zone) -> Result<()> {
    if let Some(file) = files.first() {
        refuse_unforeseen(file, table)?;
    }
    for file in files {
        let value = |column: &Column| match file.keys.iter().find(|(name, _)| same_name(name, column.name)) {
            Some((_, Some(text))) => typed(text, column.ty, zone).ok_or_else(|| {
                let (value, ty) = (quoted(text), column.ty.sql());
                let message = format!("{value}, the value of {} for {}, is not of type {ty}", column.name, file.name);
                Error::new("INVALID_PARTITION_VALUE", message)
            }),
            Some((_, None)) => Ok(Partition::Other(Value::Null)),
            None => Err(Error::new(
                "INVALID_PARTITION_VALUE",
                format!("no folder above {} gives the partition column {}", file.name, column.name),
            )),
        };
        file.partitions = table.partitions.iter().map(value).collect::<Result<_>>()?;
    }
    Ok(())
}

/// A program that was built without seeing its files would look for such a column in them, and find only nulls.
fn refuse_unforeseen(file: &File, table: &Table) -> Result<()> {
    let fields = table.columns.iter().filter(|slot| slot.role == Role::Field);
    match fields.map(|slot| slot.column.name).find(|field| file.keys.iter().any(|(name, _)| same_name(name, field))) {
        Some(name) => {
            let message = format!("a folder above {} gives {name}, which is no partition column here", file.name);
            Err(Error::new("INVALID_PARTITION_VALUE", message).with_help(format!(
                "declare it with PARTITIONED BY ({name}), or name such a folder in the option sample"
            )))
        }
        None => Ok(()),
    }
}
