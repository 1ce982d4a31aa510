//! The special forms that build, join and take apart nested values.

use sparkql_runtime::{Field, Type, variant::Path};

use super::{Form, json::schema_argument};
use crate::{
    Diagnostic, Result, Span,
    plan::{Expr, Literal, Op},
    typing::{
        access,
        coerce::{cast, implicit_cast, is_interval, try_cast, unify},
        constant::{constant_text, folded},
        functions::{called, declared},
        operator::unzip_pairs,
    },
};

pub fn structure(fields: Vec<(Field, Expr)>, span: Span) -> Expr {
    let (fields, values): (Vec<_>, _) = fields.into_iter().unzip();
    Expr::new(Op::List, values, Type::structure(fields), span).nullable(false)
}

pub fn numbered_struct(form: Form) -> Result<Expr> {
    let field = |(value, number): (Expr, usize)| (Field::new(&format!("col{number}"), value.ty), value);
    Ok(structure(form.args.into_iter().zip(1..).map(field).collect(), form.span))
}

pub fn named_struct(mut form: Form) -> Result<Expr> {
    let (names, values) = pairs(&mut form)?;
    let field = |(name, value): (Expr, Expr)| match constant_text(&name)? {
        Some(text) if name.ty == Type::String => Ok((Field::new(&text, value.ty), value)),
        _ => {
            let condition = "DATATYPE_MISMATCH.CREATE_NAMED_STRUCT_WITHOUT_FOLDABLE_STRING";
            Err(Diagnostic::new(condition, "a field's name must be a constant string", name.span))
        }
    };
    Ok(structure(names.into_iter().zip(values).map(field).collect::<Result<_>>()?, form.span))
}

fn pairs(form: &mut Form) -> Result<(Vec<Expr>, Vec<Expr>)> {
    if !form.args.len().is_multiple_of(2) {
        return Err(form.wrong_count().with_help("its arguments come in pairs"));
    }
    form.at_least(0).map(unzip_pairs)
}

pub fn array(mut form: Form) -> Result<Expr> {
    let elements = form.at_least(0)?;
    array_of(&form, elements)
}

/// One of constants becomes a literal, so that no row has to build it.
fn array_of(form: &Form, elements: Vec<Expr>) -> Result<Expr> {
    let elements = form.unify(elements)?;
    let ty = Type::array(elements.first().map_or(Type::Void, |element| element.ty));
    let array = Expr::new(Op::List, elements, ty, form.span).nullable(false);
    Ok(folded(&array, None).unwrap_or(array))
}

pub fn map(mut form: Form) -> Result<Expr> {
    let (keys, values) = pairs(&mut form)?;
    let map = declared("map_from_arrays", vec![array_of(&form, keys)?, array_of(&form, values)?], form.span)?;
    Ok(folded(&map, None).unwrap_or(map))
}

pub fn map_concat(mut form: Form) -> Result<Expr> {
    let maps = form.at_least(0)?;
    if maps.is_empty() {
        return Ok(Expr::literal(Literal::Map(Vec::new()), Type::map(Type::String, Type::String), form.span));
    }
    form.declared(form.unify(maps)?)
}

pub fn sequence(mut form: Form) -> Result<Expr> {
    let mut bounds = form.at_least(2)?;
    let interval = bounds.pop_if(|step| is_interval(step.ty));
    let mut args = form.unify(bounds)?;
    args.extend(interval);
    form.declared(args)
}

pub fn concat(form: Form) -> Result<Expr> {
    let all = |test: fn(Type) -> bool| !form.args.is_empty() && form.args.iter().all(|arg| test(arg.ty));
    let parts = if all(|ty| matches!(ty, Type::Array(_) | Type::Binary)) && !all(|ty| !ty.is_nested()) {
        unify(form.args, "the arrays", form.span)?
    } else if all(|ty| ty == Type::Binary) {
        form.args
    } else {
        form.args.into_iter().map(|part| implicit_cast(part, Type::String)).collect::<Result<_>>()?
    };
    // `a || b || c` is one call, so that `a` is copied once.
    let parts = parts.into_iter().flat_map(|part| if called(&part) == Some("concat") { part.args } else { vec![part] });
    declared("concat", parts.collect(), form.span)
}

pub fn variant_get(mut form: Form) -> Result<Expr> {
    let ty = if form.args.len() == 3 { form.args.pop().map(|name| schema_argument(&name)) } else { None };
    let [variant, path] = form.exactly()?;
    let (variant, path) = (implicit_cast(variant, Type::Variant)?, implicit_cast(path, Type::String)?);
    let found = match path.as_str().and_then(Path::parse) {
        Some(known) => access::path(variant, known.steps, form.span)?.nullable(true),
        None => declared("variant_get", vec![variant, path], form.span)?,
    };
    let ty = ty.transpose()?.unwrap_or(Type::Variant);
    if form.name == "variant_get" { cast(found, ty) } else { try_cast(found, ty) }
}
