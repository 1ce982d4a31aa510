//! The Arrow field to which each column is decoded.
//!
//! As in Spark, a schema that an Arrow writer left in the file is not looked at.

use std::sync::Arc;

use arrow_schema::{DataType, Field, FieldRef, TimeUnit, extension::EXTENSION_TYPE_NAME_KEY};
use parquet::{
    arrow::parquet_to_arrow_schema,
    basic::{ConvertedType, LogicalType, Type as Physical},
    schema::types::{ColumnDescPtr, ColumnDescriptor, SchemaDescriptor, Type},
};
use sparkql_arrow::read::{Failure, UUID, VARIANT, damaged};
use sparkql_runtime::Error;

use super::{spark::Calendars, undecodable};

pub(super) fn all(schema: &SchemaDescriptor) -> Result<Vec<FieldRef>, Failure> {
    let columns = 0..schema.root_schema().get_fields().len();
    columns.map(|position| field(&alone(schema, position)?, Calendars::GREGORIAN)).collect()
}

/// A schema of just one of the columns, so that the work for each does not grow with their number.
pub(super) fn alone(schema: &SchemaDescriptor, position: usize) -> Result<SchemaDescriptor, Failure> {
    let column = schema.root_schema().get_fields()[position].clone();
    let root = Type::group_type_builder(schema.name()).with_fields(vec![column]).build().map_err(undecodable)?;
    Ok(SchemaDescriptor::new(Arc::new(root)))
}

/// The field of a column that is [`alone`].
pub(super) fn field(column: &SchemaDescriptor, calendars: Calendars) -> Result<FieldRef, Failure> {
    // The library would drop the months.
    if let Some(leaf) = column.columns().iter().find(|leaf| leaf.converted_type() == ConvertedType::INTERVAL) {
        let error = Error::unsupported(format_args!("Parquet's type INTERVAL, which {} has", leaf.path().string()));
        return Err(Failure::Unfit(error.with_help("write a schema that leaves it out")));
    }
    let plain = parquet_to_arrow_schema(column, None).map_err(undecodable)?;
    let plain = plain.fields().first().ok_or_else(|| damaged("a column is a group of nothing"))?;
    let mut parents = Vec::new();
    add_parents(column.root_schema(), &mut parents);
    Ok(chosen(plain, &mut &Vec::from_iter(column.columns().iter().zip(parents))[..], calendars))
}

/// Adds the group that each leaf is in.
fn add_parents<'a>(group: &'a Type, parents: &mut Vec<&'a Type>) {
    for field in group.get_fields() {
        if field.is_group() { add_parents(field, parents) } else { parents.push(group) }
    }
}

/// Takes the field's own from the start of `leaves`, which come with their parents.
fn chosen(field: &Field, leaves: &mut &[(&ColumnDescPtr, &Type)], calendars: Calendars) -> FieldRef {
    let (mut field, mut is_variant) = (field.clone(), false);
    let mut inner = |field: &FieldRef| {
        let marks = leaves.first().and_then(|(_, parent)| parent.get_basic_info().logical_type_ref());
        is_variant |= !field.data_type().is_nested() && matches!(marks, Some(LogicalType::Variant(_)));
        chosen(field, leaves, calendars)
    };
    let nested = match field.data_type() {
        DataType::Struct(fields) => DataType::Struct(fields.iter().map(inner).collect()),
        DataType::List(element) => DataType::List(inner(element)),
        DataType::Map(entries, is_sorted) => DataType::Map(inner(entries), *is_sorted),
        _ => match leaves.split_off_first() {
            Some((stored, _)) => return leaf(field, stored, calendars).into(),
            None => return field.into(),
        },
    };
    if is_variant {
        field.metadata_mut().insert(EXTENSION_TYPE_NAME_KEY.to_owned(), VARIANT.to_owned());
    }
    field.with_data_type(nested).into()
}

/// The layout that costs least to decode to, and loses nothing.
fn leaf(mut field: Field, stored: &ColumnDescriptor, calendars: Calendars) -> Field {
    let ty = match (field.data_type().clone(), stored.physical_type()) {
        (_, Physical::INT96) => {
            calendars.int96.mark(&mut field);
            DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into()))
        }
        (ty @ DataType::Timestamp(_, Some(_)), _) => {
            calendars.timestamps.mark(&mut field);
            ty
        }
        (ty @ DataType::Date32, _) => {
            calendars.dates.mark(&mut field);
            ty
        }
        (ty, _) if stored.logical_type_ref() == Some(&LogicalType::Uuid) => {
            field.metadata_mut().insert(EXTENSION_TYPE_NAME_KEY.to_owned(), UUID.to_owned());
            ty
        }
        (DataType::Binary, _) if stored.converted_type() != ConvertedType::ENUM => DataType::BinaryView,
        (DataType::Utf8 | DataType::Binary, _) => DataType::Utf8View,
        (DataType::Decimal128(precision, scale), Physical::INT32) => DataType::Decimal32(precision, scale),
        (DataType::Decimal128(precision, scale), Physical::INT64) => DataType::Decimal64(precision, scale),
        (ty, _) => ty,
    };
    field.with_data_type(ty)
}
