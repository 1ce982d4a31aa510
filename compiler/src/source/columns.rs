//! Sorts a source's columns into those of its records and those of its folders, and checks them.

use std::collections::HashSet;

use sparkql_runtime::{
    Column, Error, Result, Type,
    scan::{ReadOptions, Role, check_corrupt_column},
    types::same_name,
};

use super::format;
use crate::plan::Format;

/// The schema and the partition columns. `found` are those that the folders give, and `named` those that the script says
/// they do. A declared column gives its type to the partition column of its name, and an inferred one gives way to it.
pub(super) fn settle(
    format: Format,
    mut schema: Vec<Column>,
    is_declared: bool,
    found: Vec<Column>,
    named: &[String],
    options: &ReadOptions,
) -> Result<(Vec<Column>, Vec<Column>)> {
    check_distinct(&schema, is_declared)?;
    let names: Vec<&str> = match named {
        [] => found.iter().map(|column| column.name).collect(),
        _ => named.iter().map(String::as_str).collect(),
    };
    let mut partitions = Vec::new();
    for name in names {
        let declared = schema.extract_if(.., |column| same_name(column.name, name)).last().filter(|_| is_declared);
        let column = declared.or(found.iter().copied().find(|column| same_name(column.name, name)));
        let missing =
            || Error::new("COLUMN_NOT_DEFINED_IN_TABLE", format!("there is no partition column named {name}"));
        partitions.push(Column { nullable: true, ..column.ok_or_else(missing)? });
    }
    for (name, ty) in [(&options.variant_column, Type::Variant), (&options.rescued_column, Type::String)] {
        if let Some(name) = name.as_ref().filter(|name| !schema.iter().any(|column| same_name(column.name, name))) {
            schema.push(Column::new(name, ty, true));
        }
    }
    check_distinct(&[&schema[..], &partitions].concat(), true)?;
    schema.iter_mut().try_for_each(|column| check(format, column, options))?;
    if format == Format::Text && schema.len() != 1 {
        let message = format!("a text file has one column, not {}", schema.len());
        return Err(Error::new("UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE", message));
    }
    Ok((schema, partitions))
}

fn check(format: Format, column: &mut Column, options: &ReadOptions) -> Result<()> {
    match (options.role_of(column), &options.variant_column) {
        (Role::Corrupt | Role::Rescued, _) => {
            column.nullable = true;
            check_corrupt_column(column.name, column.ty)
        }
        (Role::Whole, _) if column.ty == Type::Variant => Ok(()),
        (_, Some(name)) => Err(Error::new(
            "INVALID_SINGLE_VARIANT_COLUMN",
            format!("with singleVariantColumn, the schema is {name} VARIANT and perhaps a corrupt-record column"),
        )),
        (_, None) => format::check_type(format, column),
    }
}

fn check_distinct(columns: &[Column], is_declared: bool) -> Result<()> {
    let whole = Type::structure(columns.iter().map(|column| column.field()));
    let Some(name) = repeated_name(whole) else { return Ok(()) };
    let error =
        Error::new("COLUMN_ALREADY_EXISTS", format!("more than one column is named {name}, in some letter case"));
    Err(if is_declared { error } else { error.with_help("write the schema, or use the option singleVariantColumn") })
}

fn repeated_name(ty: Type) -> Option<&'static str> {
    match ty {
        Type::Array(inner) | Type::Map(_, inner) => repeated_name(*inner),
        Type::Struct(fields) => {
            let mut names = HashSet::new();
            let repeated = fields.iter().find(|field| !names.insert(field.name.to_lowercase()));
            repeated.map(|field| field.name).or_else(|| fields.iter().find_map(|field| repeated_name(field.ty)))
        }
        _ => None,
    }
}
