//! The special forms that read JSON by a schema, which is a constant.

use sparkql_runtime::{
    Arena, Field, Options, Type,
    json::{self, Dialect, Key, Node},
    json_reader::{TextReader, check_type, type_of_text},
};

use super::Form;
use crate::{
    Diagnostic, Result,
    plan::Expr,
    syntax::{parse_schema, parse_type},
    typing::constant::{constant_options, constant_text},
};

pub fn from_json(mut form: Form) -> Result<Expr> {
    let options = options_after(&mut form, 2)?;
    let [text, schema] = form.exactly()?;
    let ty = schema_argument(&schema)?;
    if !ty.is_nested() && ty != Type::Variant {
        let message = format!("from_json gives a struct, an array, a map or a variant, not {}", ty.sql());
        return Err(Diagnostic::new("DATATYPE_MISMATCH.INVALID_JSON_SCHEMA", message, schema.span));
    }
    check_type(ty).map_err(Diagnostic::at(schema.span))?;
    let reader = TextReader::describe(ty, &options).map_err(Diagnostic::at(form.span))?;
    let call = form.declared(vec![text, Expr::string(reader, schema.span)])?;
    Ok(Expr { ty, ..call })
}

pub fn schema_of_json(mut form: Form) -> Result<Expr> {
    let options = options_after(&mut form, 1)?;
    let [text] = form.exactly()?;
    let Some(json) = constant_text(&text)?.filter(|_| text.ty == Type::String) else {
        let message = "schema_of_json takes a constant string that is not null";
        return Err(Diagnostic::new("DATATYPE_MISMATCH.NON_FOLDABLE_INPUT", message, text.span));
    };
    Ok(Expr::string(type_of_text(&json, &options).map_err(Diagnostic::at(text.span))?.sql(), form.span))
}

/// Takes the map of options that may follow `count` arguments.
pub(super) fn options_after(form: &mut Form, count: usize) -> Result<Options> {
    let mut options = Options::default();
    if form.args.len() == count + 1 {
        constant_options(&form.args.remove(count))?.iter().for_each(|(name, value)| options.set(name, value));
    }
    Ok(options)
}

/// The type that a constant spells: as columns, as a type, or in Spark's JSON for types.
pub(super) fn schema_argument(schema: &Expr) -> Result<Type> {
    let Some(text) = constant_text(schema)?.filter(|_| schema.ty == Type::String) else {
        let message = "the schema must be a constant string, such as 'id INT, name STRING'";
        return Err(Diagnostic::new("INVALID_SCHEMA.NON_STRING_LITERAL", message, schema.span));
    };
    let columns = parse_schema(&text).map(|columns| Type::structure(columns.iter().map(|column| column.field())));
    columns.or_else(|error| {
        let arena = Arena::new();
        let in_json = || described_type(json::parse(&text, Dialect::STRICT, &arena).ok()?, &arena);
        parse_type(&text).ok().or_else(in_json).ok_or(Diagnostic { span: schema.span, ..error })
    })
}

fn described_type<'a>(description: Node<'a>, arena: &'a Arena) -> Option<Type> {
    if let Some(name) = description.string(arena) {
        return parse_type(name).ok();
    }
    let part = |name| description.field(&Key::new(name));
    let inner = |name| described_type(part(name)?, arena);
    let field = |field: Node<'a>| {
        let ty = described_type(field.field(&Key::new("type"))?, arena)?;
        Some(Field::new(field.field(&Key::new("name"))?.string(arena)?, ty))
    };
    match part("type")?.string(arena)? {
        "array" => Some(Type::array(inner("elementType")?)),
        "map" => Some(Type::map(inner("keyType")?, inner("valueType")?)),
        "struct" => Some(Type::structure(part("fields")?.elements().map(field).collect::<Option<Vec<_>>>()?)),
        _ => None,
    }
}
