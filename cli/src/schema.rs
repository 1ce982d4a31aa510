//! A result's type, as Spark prints it.

use sparkql_runtime::{Column, Type, error::Printable};

/// `struct<id:int>`
pub fn line(columns: &[Column]) -> String {
    format!("{}\n", Printable(&Type::structure(columns.iter().map(|column| column.field())).to_string()))
}

/// The tree of `printSchema`.
pub fn tree(columns: &[Column]) -> String {
    let mut out = "root\n".to_owned();
    for column in columns {
        branch(&mut out, " |", column.name, column.ty, &format!(" (nullable = {})", column.nullable));
    }
    out
}

fn branch(out: &mut String, indent: &str, name: &str, ty: Type, nulls: &str) {
    let kind = match ty {
        Type::TinyInt => "byte".to_owned(),
        Type::SmallInt => "short".to_owned(),
        Type::Int => "integer".to_owned(),
        Type::BigInt => "long".to_owned(),
        Type::Array(_) => "array".to_owned(),
        Type::Map(..) => "map".to_owned(),
        Type::Struct(_) => "struct".to_owned(),
        _ => ty.to_string(),
    };
    *out += &format!("{indent}-- {}: {kind}{nulls}\n", Printable(name));
    let indent = &format!("{indent}    |");
    match ty {
        Type::Array(element) => branch(out, indent, "element", *element, " (containsNull = true)"),
        Type::Map(key, value) => {
            branch(out, indent, "key", *key, "");
            branch(out, indent, "value", *value, " (valueContainsNull = true)");
        }
        Type::Struct(fields) => fields.iter().for_each(|it| branch(out, indent, it.name, it.ty, " (nullable = true)")),
        _ => {}
    }
}
