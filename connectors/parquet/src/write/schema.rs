//! SQL types as Parquet's, as Spark maps them, but with timestamps in microseconds and not in INT96.

use std::{collections::HashSet, ops::Range, sync::Arc};

use parquet::{
    basic::{LogicalType, Repetition, TimeUnit, Type as Physical},
    schema::types::{SchemaDescPtr, SchemaDescriptor, Type as ParquetType, TypePtr},
};
use sparkql_runtime::{Column, Error, Result, Type};

use super::failure;

/// How a leaf's values are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A byte each, until they are put in a page.
    Boolean,
    Int32,
    Int64,
    Float,
    Double,
    /// Two's complement in this many bytes, the highest first.
    Decimal(usize),
    Text,
    Binary,
    /// A part of a variant, which has no order.
    Opaque,
}

/// One of the file's columns: a scalar, wherever it is nested.
#[derive(Clone, Copy)]
pub struct Leaf {
    pub kind: Kind,
    pub levels: Levels,
}

/// Parquet's measures of a place in a nested value.
#[derive(Clone, Copy, Default)]
pub struct Levels {
    /// How many of the fields on the way to it could have been null or empty.
    pub definition: u8,
    /// How many of them are repeated.
    pub repetition: u8,
}

/// A column of the query, or a part of one.
pub struct Node {
    pub shape: Shape,
    pub leaves: Range<usize>,
    /// For a value that is there.
    pub levels: Levels,
}

pub enum Shape {
    Scalar,
    Variant,
    Array(Box<Node>),
    Map(Box<[Node; 2]>),
    Struct(Vec<Node>),
}

pub struct Schema {
    pub columns: Vec<Node>,
    pub leaves: Vec<Leaf>,
    pub described: SchemaDescPtr,
}

impl Schema {
    pub fn new(columns: &[Column]) -> Result<Schema> {
        check(columns)?;
        let mut mapper = Mapper { leaves: Vec::new() };
        let (columns, fields) =
            mapper.fields(columns.iter().map(|column| (column.name, column.ty)), Levels::default())?;
        let root = ParquetType::group_type_builder("schema").with_fields(fields).build().map_err(failure)?;
        Ok(Schema { columns, leaves: mapper.leaves, described: Arc::new(SchemaDescriptor::new(Arc::new(root))) })
    }
}

fn check(columns: &[Column]) -> Result<()> {
    if columns.is_empty() || columns.iter().any(|column| column.ty.contains(&|ty| matches!(ty, Type::Struct([])))) {
        let message = "a Parquet file needs a column, and each struct in it a field";
        return Err(Error::new("EMPTY_SCHEMA_NOT_SUPPORTED_FOR_DATASOURCE", message));
    }
    if let Some(Column { name, ty, .. }) = columns.iter().find(|column| column.ty.contains(&|ty| ty == Type::Interval))
    {
        let message = format!("a Parquet file cannot hold the column {name} of type {}", ty.sql());
        return Err(Error::new("UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE", message));
    }
    Ok(())
}

impl Levels {
    fn within(self, repetition: Repetition) -> Result<Levels> {
        let definition = self.definition.checked_add(u8::from(repetition != Repetition::REQUIRED));
        Ok(Levels {
            definition: definition
                .ok_or_else(|| Error::unsupported("writing Parquet that is nested over 255 levels deep"))?,
            repetition: self.repetition + u8::from(repetition == Repetition::REPEATED),
        })
    }
}

struct Mapper {
    leaves: Vec<Leaf>,
}

impl Mapper {
    fn fields<'a>(
        &mut self,
        fields: impl Iterator<Item = (&'a str, Type)> + Clone,
        outer: Levels,
    ) -> Result<(Vec<Node>, Vec<TypePtr>)> {
        let mut seen = HashSet::new();
        if let Some((name, _)) = fields.clone().find(|(name, _)| !seen.insert(*name)) {
            let message = format!("two columns are named `{name}`, which a Parquet file could not tell apart");
            return Err(Error::new("COLUMN_ALREADY_EXISTS", message));
        }
        fields.map(|(name, ty)| self.node(name, ty, Repetition::OPTIONAL, outer)).collect()
    }

    fn node(&mut self, name: &str, ty: Type, repetition: Repetition, outer: Levels) -> Result<(Node, TypePtr)> {
        let (first_leaf, levels) = (self.leaves.len(), outer.within(repetition)?);
        let (shape, field) = match ty {
            Type::Array(&element) => {
                let inner = levels.within(Repetition::REPEATED)?;
                let (element, field) = self.node("element", element, Repetition::OPTIONAL, inner)?;
                let list = group("list", Repetition::REPEATED, None, vec![field])?;
                (Shape::Array(Box::new(element)), group(name, repetition, Some(LogicalType::List), vec![list])?)
            }
            Type::Map(&key, &value) => {
                let inner = levels.within(Repetition::REPEATED)?;
                let (key, key_field) = self.node("key", key, Repetition::REQUIRED, inner)?;
                let (value, value_field) = self.node("value", value, Repetition::OPTIONAL, inner)?;
                let entries = group("key_value", Repetition::REPEATED, None, vec![key_field, value_field])?;
                (Shape::Map(Box::new([key, value])), group(name, repetition, Some(LogicalType::Map), vec![entries])?)
            }
            Type::Struct(fields) => {
                let (nodes, fields) = self.fields(fields.iter().map(|field| (field.name, field.ty)), levels)?;
                (Shape::Struct(nodes), group(name, repetition, None, fields)?)
            }
            Type::Variant => {
                let parts = ["metadata", "value"].map(|part| self.leaf(part, ty, Repetition::REQUIRED, levels));
                let parts = parts.into_iter().collect::<Result<_>>()?;
                (Shape::Variant, group(name, repetition, Some(LogicalType::variant(Some(1))), parts)?)
            }
            _ => (Shape::Scalar, self.leaf(name, ty, repetition, levels)?),
        };
        Ok((Node { shape, leaves: first_leaf..self.leaves.len(), levels }, field))
    }

    fn leaf(&mut self, name: &str, ty: Type, repetition: Repetition, levels: Levels) -> Result<TypePtr> {
        let (kind, logical) = stored(ty);
        self.leaves.push(Leaf { kind, levels });
        let physical = match kind {
            Kind::Boolean => Physical::BOOLEAN,
            Kind::Int32 => Physical::INT32,
            Kind::Int64 => Physical::INT64,
            Kind::Float => Physical::FLOAT,
            Kind::Double => Physical::DOUBLE,
            Kind::Decimal(_) => Physical::FIXED_LEN_BYTE_ARRAY,
            Kind::Text | Kind::Binary | Kind::Opaque => Physical::BYTE_ARRAY,
        };
        let mut field =
            ParquetType::primitive_type_builder(name, physical).with_repetition(repetition).with_logical_type(logical);
        if let Type::Decimal(precision, scale) = ty {
            field = field.with_precision(precision.into()).with_scale(scale.into());
        }
        if let Kind::Decimal(width) = kind {
            field = field.with_length(width as i32);
        }
        field.build().map(Arc::new).map_err(failure)
    }
}

fn group(name: &str, repetition: Repetition, logical: Option<LogicalType>, fields: Vec<TypePtr>) -> Result<TypePtr> {
    let group = ParquetType::group_type_builder(name).with_repetition(repetition).with_logical_type(logical);
    group.with_fields(fields).build().map(Arc::new).map_err(failure)
}

fn stored(ty: Type) -> (Kind, Option<LogicalType>) {
    match ty {
        Type::Void => (Kind::Boolean, Some(LogicalType::Unknown)),
        Type::Boolean => (Kind::Boolean, None),
        Type::TinyInt => (Kind::Int32, Some(LogicalType::integer(8, true))),
        Type::SmallInt => (Kind::Int32, Some(LogicalType::integer(16, true))),
        Type::Int | Type::YearMonth(..) => (Kind::Int32, None),
        Type::BigInt | Type::DayTime(..) => (Kind::Int64, None),
        Type::Float => (Kind::Float, None),
        Type::Double => (Kind::Double, None),
        Type::Decimal(precision, scale) => {
            let kind = match precision {
                ..=9 => Kind::Int32,
                10..=18 => Kind::Int64,
                _ => Kind::Decimal((10u128.pow(precision.into()).ilog2() as usize + 2).div_ceil(8)),
            };
            (kind, Some(LogicalType::decimal(scale.into(), precision.into())))
        }
        Type::String => (Kind::Text, Some(LogicalType::String)),
        Type::Binary => (Kind::Binary, None),
        Type::Date => (Kind::Int32, Some(LogicalType::Date)),
        Type::Timestamp | Type::TimestampNtz => {
            (Kind::Int64, Some(LogicalType::timestamp(ty == Type::Timestamp, TimeUnit::MICROS)))
        }
        _ => (Kind::Opaque, None),
    }
}
