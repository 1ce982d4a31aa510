//! How the columns of one file give those of the schema.

use arrow_schema::{DataType, Field, FieldRef};
use sparkql_runtime::{Error, Result, Type, types::same_name};

use super::{
    Calendar, Failure, Scan, Shape,
    schema::{decoded, inner_fields, is_variant, may_be_read_as, sql_type},
};

/// Where Parquet's field ids are among a field's metadata.
const FIELD_ID: &str = "PARQUET:field_id";

pub struct Binding {
    /// For each column of the schema. `None` if it is not read, or the file lacks it.
    pub columns: Vec<Option<Bound>>,
    /// What the file has and an inferred schema lacks.
    pub(super) unknown: Vec<String>,
}

pub struct Bound {
    /// Among the file's columns.
    pub position: usize,
    pub field: FieldRef,
    pub reading: Reading,
}

/// How the values of an Arrow field become those of a SQL type.
#[derive(Debug)]
pub enum Reading {
    Nulls,
    Scalar {
        stored: Type,
        declared: Type,
        calendar: Calendar,
    },
    Array(Box<Reading>),
    Map(Box<[Reading; 2]>),
    /// For each declared field that is read and is there, its exact name.
    Struct(Vec<Option<(String, Reading)>>),
    Variant,
}

impl Binding {
    /// For a file whose columns have these names and ids. `field` describes one, and is asked only where that is needed.
    pub fn new(
        scan: &Scan,
        names: &[(&str, Option<i32>)],
        field: &dyn Fn(usize) -> Result<FieldRef, Failure>,
    ) -> Result<Binding, Failure> {
        let bind = |shape: &Shape| {
            let position = if shape.is_read { shape.find(names.iter().copied()) } else { Ok(None) };
            let Some(position) = position.map_err(Failure::Unfit)? else { return Ok(None) };
            let field = field(position)?;
            let reading = Reading::new(&field, shape, &shape.name).map_err(Failure::Unfit)?;
            Ok(Some(Bound { position, field, reading }))
        };
        let columns = scan.shapes().iter().map(bind).collect::<Result<Vec<_>, Failure>>()?;
        let mut unknown = Vec::new();
        if scan.has_inferred_schema() {
            let is_partition = |name| scan.files().table().partitions.iter().any(|it| same_name(it.name, name));
            let is_known = |name, id| scan.shapes().iter().any(|shape| shape.is(name, id)) || is_partition(name);
            unknown.extend(names.iter().filter(|&&(name, id)| !is_known(name, id)).map(|&(name, _)| name.to_owned()));
            for (shape, bound) in scan.shapes().iter().zip(&columns) {
                bound.iter().for_each(|bound| note_unknown(&bound.field, shape, &shape.name, &mut unknown));
            }
        }
        Ok(Binding { columns, unknown })
    }

    pub(super) fn of_fields(scan: &Scan, fields: &[FieldRef]) -> Result<Binding, Failure> {
        Binding::new(scan, &Vec::from_iter(fields.iter().map(name_and_id)), &|position| Ok(fields[position].clone()))
    }

    /// Where the columns that are read are in the file.
    pub(super) fn positions(&self) -> Vec<usize> {
        self.columns.iter().flatten().map(|bound| bound.position).collect()
    }
}

fn name_and_id(field: &FieldRef) -> (&str, Option<i32>) {
    (field.name(), field.metadata().get(FIELD_ID).and_then(|id| id.parse().ok()))
}

fn note_unknown(field: &Field, shape: &Shape, path: &str, unknown: &mut Vec<String>) {
    let fields = inner_fields(field.data_type());
    if !matches!(shape.ty, Type::Struct(_)) {
        return fields.iter().zip(&shape.inner).for_each(|(field, shape)| note_unknown(field, shape, path, unknown));
    }
    for field in fields {
        let ((name, id), path) = (name_and_id(field), format!("{path}.{}", field.name()));
        match shape.inner.iter().find(|shape| shape.is(name, id)) {
            Some(shape) => note_unknown(field, shape, &path, unknown),
            None => unknown.push(path),
        }
    }
}

impl Reading {
    fn new(field: &Field, shape: &Shape, path: &str) -> Result<Reading> {
        let ty = decoded(field.data_type());
        let is_struct = matches!(ty, DataType::Struct(_));
        let has = |name: &str| inner_fields(ty).iter().any(|field| field.name() == name);
        Ok(match (shape.ty, inner_fields(ty), &shape.inner[..]) {
            _ if *ty == DataType::Null => Reading::Nulls,
            // Spark 4.0 does not mark the groups that hold variants.
            (Type::Variant, ..) if is_struct && has("metadata") && (has("value") || has("typed_value")) => {
                Reading::Variant
            }
            (Type::Struct(_), fields, shapes) if is_struct && !is_variant(field) => {
                let read = |shape: &Shape| {
                    let found = if shape.is_read { shape.find(fields.iter().map(name_and_id))? } else { None };
                    let Some(field) = found.map(|position| &fields[position]) else { return Ok(None) };
                    Ok(Some((field.name().clone(), Reading::new(field, shape, &format!("{path}.{}", shape.name))?)))
                };
                Reading::Struct(shapes.iter().map(read).collect::<Result<_>>()?)
            }
            (Type::Array(_), [field], [shape]) if !is_struct => {
                Reading::Array(Reading::new(field, shape, path)?.into())
            }
            (Type::Map(..), [keys, values], [key, value]) if !is_struct => {
                Reading::Map([Reading::new(keys, key, path)?, Reading::new(values, value, path)?].into())
            }
            (declared, ..) => match sql_type(field)? {
                stored if shape.inner.is_empty() && may_be_read_as(stored, declared) => {
                    Reading::Scalar { stored, declared, calendar: Calendar::of(field) }
                }
                stored => {
                    let message =
                        format!("{path} is {} there, which cannot be read as {}", stored.sql(), declared.sql());
                    return Err(Error::new("FAILED_READ_FILE.PARQUET_COLUMN_DATA_TYPE_MISMATCH", message)
                        .with_help("write a schema with a type that fits all the files, and cast in the query"));
                }
            },
        })
    }
}
