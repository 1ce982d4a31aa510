//! The values of `--param`, as the types that the script gives them.

use crate::{Arena, Decimal, Parameter, Result, Type, Value, cast, datetime::Zone, error::nearest, function::variant};

/// The text that is given for each of `wanted`, or what is wrong with the call.
pub fn match_up<'a>(wanted: &[&str], given: &'a [(String, String)]) -> Result<Vec<&'a str>, String> {
    if let Some((name, _)) = given.iter().find(|(name, _)| !wanted.contains(&name.as_str())) {
        let hint = nearest(name, wanted.iter().copied()).map(|near| format!("; did you mean :{near}?"));
        return Err(format!("the script has no parameter :{name}{}", hint.unwrap_or_default()));
    }
    let text = |&name: &&str| match given.iter().rfind(|(given, _)| given == name) {
        Some((_, text)) => Ok(text.as_str()),
        None => Err(format!("[UNBOUND_SQL_PARAMETER] :{name} has no value; give one with --param {name}=VALUE")),
    };
    wanted.iter().map(text).collect()
}

pub fn bind<'a>(
    wanted: &[Parameter],
    given: &'a [(String, String)],
    zone: &Zone,
    arena: &'a Arena,
) -> Result<Vec<Value<'a>>, String> {
    let texts = match_up(&wanted.iter().map(|parameter| parameter.name).collect::<Vec<_>>(), given)?;
    let bound = wanted.iter().zip(texts).map(|(Parameter { name, ty }, text)| {
        read(text, *ty, zone, arena).map_err(|error| {
            format!("[{}] the parameter :{name} must be {}: {}", error.condition(), ty.sql(), error.message())
        })
    });
    bound.collect()
}

fn read<'a>(text: &'a str, ty: Type, zone: &Zone, arena: &'a Arena) -> Result<Value<'a>> {
    match ty {
        Type::Array(element) if !text.starts_with('[') => {
            let items = text.split_terminator(',').map(|item| read(item, *element, zone, arena));
            Ok(Value::List(arena.try_collect(items)?))
        }
        Type::Decimal(..) => match Decimal::parse(text.trim()) {
            Ok(given) => given.exactly(ty).map(Value::I128),
            Err(_) => Err(cast::failure(Value::Str(text), Type::String, ty)),
        },
        _ if ty.is_nested() || ty == Type::Variant => {
            cast::value(Value::Variant(variant::parse_json(text, arena)?), Type::Variant, ty, zone, arena)
        }
        _ => cast::value(Value::Str(text), Type::String, ty, zone, arena),
    }
}
