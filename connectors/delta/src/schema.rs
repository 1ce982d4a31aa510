//! A table's columns: their SQL types, and what its files call them.

use delta_kernel::{
    schema::{DataType, MetadataValue, PrimitiveType, StructField, StructType},
    table_features::ColumnMappingMode,
};
use serde_json::Value;
use sparkql_arrow::read::{Shape, may_be_read_as};
use sparkql_runtime::{Column, Error, Field, Result, Type, scan::Table, types::same_name};

use crate::{failure::unsupported, snapshot::Snapshot};

pub fn columns(snapshot: &Snapshot) -> Result<Vec<Column>> {
    let schema = snapshot.kernel.schema();
    let column = |field| field_of(field).map(|Field { name, ty }| Column::new(name, ty, true));
    schema.fields().map(column).collect::<Result<_, _>>().map_err(|what| unsupported(&snapshot.root, what))
}

/// An error says what sparkql lacks.
fn field_of(field: &StructField) -> Result<Field, String> {
    // Such strings would be compared as bytes.
    if field.metadata().contains_key("__COLLATIONS") {
        return Err(format!("a collation (of {})", field.name()));
    }
    Ok(Field::new(field.name(), type_of(field.data_type())?))
}

fn type_of(ty: &DataType) -> Result<Type, String> {
    Ok(match ty {
        DataType::Array(array) => Type::array(type_of(array.element_type())?),
        DataType::Map(map) => Type::map(type_of(map.key_type())?, type_of(map.value_type())?),
        DataType::Struct(fields) => Type::structure(fields.fields().map(field_of).collect::<Result<Vec<_>, _>>()?),
        DataType::Variant(_) => Type::Variant,
        DataType::Primitive(primitive) => match primitive {
            PrimitiveType::Void => Type::Void,
            PrimitiveType::Boolean => Type::Boolean,
            PrimitiveType::Byte => Type::TinyInt,
            PrimitiveType::Short => Type::SmallInt,
            PrimitiveType::Integer => Type::Int,
            PrimitiveType::Long => Type::BigInt,
            PrimitiveType::Float => Type::Float,
            PrimitiveType::Double => Type::Double,
            PrimitiveType::Decimal(decimal) => Type::Decimal(decimal.precision(), decimal.scale()),
            PrimitiveType::String => Type::String,
            PrimitiveType::Binary => Type::Binary,
            PrimitiveType::Date => Type::Date,
            PrimitiveType::Timestamp => Type::Timestamp,
            PrimitiveType::TimestampNtz => Type::TimestampNtz,
            other => return Err(format!("the type {other}")),
        },
    })
}

/// The table has changed since the query was compiled, or the schema that the script writes is wrong.
fn mismatch(snapshot: &Snapshot, what: String) -> Error {
    let (version, table) = (snapshot.kernel.version(), snapshot.root.shown());
    Error::new("DELTA_SCHEMA_MISMATCH", format!("in version {version} of {}, {what}", table.display()))
}

fn named<'a>(snapshot: &Snapshot, fields: &'a StructType, name: &str) -> Result<&'a StructField> {
    let found = fields.field(name).or_else(|| fields.fields().find(|field| same_name(field.name(), name)));
    found.ok_or_else(|| mismatch(snapshot, format!("there is no column or field {name}")))
}

/// The name of each partition column of the query, and the key of its value in the log.
pub fn partition_keys(snapshot: &Snapshot, table: &Table) -> Result<Vec<(String, String)>> {
    let (schema, names) = (snapshot.kernel.schema(), snapshot.configuration().logical_partition_columns());
    let is_partition = |name| names.iter().any(|each| same_name(each, name));
    if let Some(slot) = table.columns.iter().find(|slot| is_partition(slot.column.name)) {
        let error = mismatch(snapshot, format!("{} is a partition column", slot.column.name));
        return Err(error.with_help(format!("declare it with PARTITIONED BY ({})", slot.column.name)));
    }
    let key = |column: &Column| match named(snapshot, &schema, column.name)? {
        _ if !is_partition(column.name) => Err(mismatch(snapshot, format!("{} is no partition column", column.name))),
        _ if column.ty == Type::Binary => Err(unsupported(&snapshot.root, "a partition column of type BINARY")),
        field => {
            let key = field.physical_name(snapshot.configuration().column_mapping_mode());
            Ok((column.name.to_owned(), key.to_owned()))
        }
    };
    table.partitions.iter().map(key).collect()
}

/// Gives each column that the query reads, and each field in it, the name or the id that it has in the files.
pub fn map_columns(snapshot: &Snapshot, table: &Table, shapes: &mut [Shape]) -> Result<()> {
    let schema = snapshot.kernel.schema();
    let mut read = table.columns.iter().zip(shapes).filter(|(slot, _)| slot.is_read || !slot.column.nullable);
    read.try_for_each(|(_, shape)| map_field(snapshot, &schema, shape))
}

fn map_field(snapshot: &Snapshot, fields: &StructType, shape: &mut Shape) -> Result<()> {
    let (field, mode) = (named(snapshot, fields, &shape.name)?, snapshot.configuration().column_mapping_mode());
    if let Some(MetadataValue::Other(Value::Array(changes))) = field.metadata().get("delta.typeChanges")
        && let Some(change) = changes.iter().find(|change| !is_widening(change))
    {
        let what = format_args!("a change of {} from {} to {}", field.name(), change["fromType"], change["toType"]);
        return Err(unsupported(&snapshot.root, what));
    }
    field.physical_name(mode).clone_into(&mut shape.name);
    shape.id = field.column_mapping_id().filter(|_| mode == ColumnMappingMode::Id).and_then(|id| id.try_into().ok());
    map_inner(snapshot, field.data_type(), shape)
}

/// Whether the protocol lists this change of type. The Parquet reader would take some others, with another meaning.
fn is_widening(change: &Value) -> bool {
    use Type::*;
    let ty = |end: &str| type_of(&serde_json::from_value(change[end].clone()).ok()?).ok();
    match ty("fromType").zip(ty("toType")) {
        Some((TinyInt, SmallInt) | (TinyInt | SmallInt, Int) | (TinyInt | SmallInt | Int, BigInt | Double)) => true,
        Some((Float, Double) | (Date, TimestampNtz)) => true,
        Some((from, to @ Decimal(..))) => may_be_read_as(from, to),
        _ => false,
    }
}

fn map_inner(snapshot: &Snapshot, ty: &DataType, shape: &mut Shape) -> Result<()> {
    match (ty, shape.ty, &mut shape.inner[..]) {
        (DataType::Struct(fields), Type::Struct(_), inner) => {
            inner.iter_mut().try_for_each(|shape| map_field(snapshot, fields, shape))
        }
        (DataType::Array(array), Type::Array(_), [element]) => map_inner(snapshot, array.element_type(), element),
        (DataType::Map(map), Type::Map(..), [key, value]) => {
            map_inner(snapshot, map.key_type(), key).and_then(|()| map_inner(snapshot, map.value_type(), value))
        }
        // The Parquet reader refuses a type that the files do not fit.
        _ => Ok(()),
    }
}
