//! What Spark looks for in a footer.

use parquet::file::metadata::KeyValue;
use sparkql_runtime::{Column, Type, json::write_string};

pub fn footer_entries(columns: &[Column]) -> Vec<KeyValue> {
    let mut schema = String::new();
    write_type(&mut schema, Type::structure(columns.iter().map(|column| column.field())));
    vec![
        // Only this tells an interval from an integer.
        KeyValue::new("org.apache.spark.sql.parquet.row.metadata".to_owned(), schema),
        // A version from 3.0 on says that days before 1582 are of the Gregorian calendar too.
        KeyValue::new("org.apache.spark.version".to_owned(), "4.3.0".to_owned()),
    ]
}

/// A type as Spark's `DataType.json` spells it.
fn write_type(out: &mut String, ty: Type) {
    match ty {
        Type::TinyInt => write_string(out, "byte"),
        Type::SmallInt => write_string(out, "short"),
        Type::Int => write_string(out, "integer"),
        Type::BigInt => write_string(out, "long"),
        Type::Array(&element) => {
            out.push_str(r#"{"type":"array","elementType":"#);
            write_type(out, element);
            out.push_str(r#","containsNull":true}"#);
        }
        Type::Map(&key, &value) => {
            out.push_str(r#"{"type":"map","keyType":"#);
            write_type(out, key);
            out.push_str(r#","valueType":"#);
            write_type(out, value);
            out.push_str(r#","valueContainsNull":true}"#);
        }
        Type::Struct(fields) => {
            out.push_str(r#"{"type":"struct","fields":["#);
            for (position, field) in fields.iter().enumerate() {
                out.extend((position > 0).then_some(','));
                out.push_str(r#"{"name":"#);
                write_string(out, field.name);
                out.push_str(r#","type":"#);
                write_type(out, field.ty);
                out.push_str(r#","nullable":true,"metadata":{}}"#);
            }
            out.push_str("]}");
        }
        _ => write_string(out, &ty.to_string()),
    }
}
