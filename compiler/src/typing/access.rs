//! Fields, subscripts and paths: what takes a value out of a nested one.

use sparkql_runtime::{Field, Type, error::nearest, types::same_name};

use super::{
    coerce::{convert, implicit_cast, unexpected_type},
    constant::constant,
    functions::{called, declared},
};
use crate::{
    Diagnostic, Result, Span,
    plan::{Expr, Literal, Op, PathStep},
};

/// The internal function that takes a field from each struct of an array.
const FIELD_OF_EACH: &str = "[].";

/// `base.name`, on a struct, an array of structs or a map.
pub fn field(base: Expr, name: &str, span: Span) -> Result<Expr> {
    match base.ty {
        Type::Void => Ok(Expr::null(Type::Void, span)),
        Type::Struct(fields) => {
            let at = position(fields, name, span)?;
            Ok(Expr::new(Op::Field(at), vec![base], fields[at].ty, span).nullable(true))
        }
        Type::Array(&Type::Struct(fields)) => {
            let at = Expr::integer(position(fields, name, span)? as i128, Type::Int, span);
            declared(FIELD_OF_EACH, vec![base, at], span)
        }
        Type::Array(_) | Type::Map(..) => subscript(base, Expr::string(name, span), span),
        _ => Err(not_nested(&base, span)),
    }
}

/// `base[index]`
pub fn subscript(base: Expr, index: Expr, span: Span) -> Result<Expr> {
    match (base.ty, index.as_str()) {
        (Type::Void, _) => Ok(Expr::null(Type::Void, span)),
        (Type::Struct(_) | Type::Array(Type::Struct(_)), Some(name)) => field(base, name, span),
        (Type::Struct(_), None) => {
            let message = "a struct's field must be named by a string literal";
            Err(Diagnostic::new("INVALID_EXTRACT_FIELD_TYPE", message, index.span))
        }
        (Type::Array(_), _) if index.ty.is_integer() || index.ty == Type::Void => {
            declared("[]", vec![base, index], span)
        }
        (Type::Array(_), _) => Err(unexpected_type(&index, "an integer, to index an array")),
        (Type::Map(key, _), _) => {
            let index = if *key == Type::Void { index } else { implicit_cast(index, *key)? };
            declared("element_at", vec![base, index], span)
        }
        _ => Err(not_nested(&base, span)),
    }
}

/// `base:a.b`, on a variant or on JSON text.
pub(super) fn path(base: Expr, steps: Vec<PathStep>, span: Span) -> Result<Expr> {
    let base = match base.ty {
        Type::Variant | Type::Void => convert(base, Type::Variant),
        Type::String => declared("parse_json", vec![base], span)?,
        other => {
            let message = format!("a path reads a VARIANT or a STRING, but this is {}", other.sql());
            return Err(Diagnostic::new("COLUMN_IS_NOT_VARIANT_TYPE", message, base.span));
        }
    };
    let (steps, args) = match base.op {
        _ if steps.is_empty() => return Ok(base),
        Op::VariantPath(first) => ([first, steps].concat(), base.args),
        _ => (steps, vec![base]),
    };
    Ok(Expr::new(Op::VariantPath(steps), args, Type::Variant, span).nullable(true))
}

/// The name of the column or field that `expr` is.
pub(super) fn name_of(expr: &Expr) -> Option<&'static str> {
    match (&expr.op, expr.args.first().map(|base| base.ty)) {
        (Op::Column(column), _) => Some(column.name),
        (Op::Field(at), Some(Type::Struct(fields))) => Some(fields[*at].name),
        (_, Some(Type::Array(Type::Struct(fields)))) if called(expr) == Some(FIELD_OF_EACH) => {
            let Ok(Some(Literal::Integer(at))) = constant(&expr.args[1]) else { return None };
            Some(fields[at as usize].name)
        }
        _ => None,
    }
}

fn position(fields: &[Field], name: &str, span: Span) -> Result<usize> {
    let mut matches = (0..fields.len()).filter(|&at| same_name(fields[at].name, name));
    match (matches.next(), matches.next()) {
        (Some(at), None) => Ok(at),
        (Some(_), Some(_)) => {
            let message = format!("the struct has more than one field named `{name}`");
            Err(Diagnostic::new("AMBIGUOUS_REFERENCE_TO_FIELDS", message, span))
        }
        (None, _) => {
            let error = Diagnostic::new("FIELD_NOT_FOUND", format!("the struct has no field `{name}`"), span);
            let names = fields.iter().map(|field| field.name);
            Err(error.with_help(match nearest(name, names.clone()) {
                Some(near) => format!("did you mean `{near}`?"),
                None => format!("its fields are: {}", names.collect::<Vec<_>>().join(", ")),
            }))
        }
    }
}

fn not_nested(base: &Expr, span: Span) -> Diagnostic {
    let message = format!("only a struct, an array or a map has parts, but this is {}", base.ty.sql());
    let error = Diagnostic::new("INVALID_EXTRACT_BASE_FIELD_TYPE", message, span);
    if base.ty == Type::Variant {
        error.with_help("a path into a variant starts with a colon: `v:name`")
    } else {
        error
    }
}
