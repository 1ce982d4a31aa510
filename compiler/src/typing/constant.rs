//! The values of the few constant expressions that typing needs, by the runtime's own functions.

use sparkql_runtime::{
    Arena, Decimal, Error, Type, Value, cast,
    datetime::Zone,
    function::{
        arithmetic, array, map,
        string::{case, cut, search},
    },
};

use super::{coerce::convert, functions::called};
use crate::{
    Diagnostic, Result,
    plan::{Expr, Literal, OnFailure, Op},
};

/// The value of `expr` if it is made of literals by casts, `array`, `struct`, `map`, signs, arithmetic and a few
/// functions of strings.
pub fn constant(expr: &Expr) -> Result<Option<Literal>> {
    Ok(evaluate(expr, None, &Arena::new())?.and_then(Literal::from_value))
}

/// The value of a constant of an integer type. `None` for null too.
pub fn constant_integer(expr: &Expr) -> Result<Option<i64>> {
    Ok(match constant(expr)? {
        Some(Literal::Integer(value)) if expr.ty.is_integer() => value.try_into().ok(),
        _ => None,
    })
}

/// The value of a constant, cast to a string. `None` for null too.
pub fn constant_text(expr: &Expr) -> Result<Option<String>> {
    Ok(match constant(&convert(expr.clone(), Type::String))? {
        Some(Literal::Str(text)) => Some(text),
        _ => None,
    })
}

/// The entries of `map('key', 'value', ...)`.
pub fn constant_options(expr: &Expr) -> Result<Vec<(String, String)>> {
    let entry = |entry| match entry {
        (Literal::Str(key), Literal::Str(value)) => Some((key, value)),
        _ => None,
    };
    let options = match constant(expr)? {
        Some(Literal::Null) => Some(Vec::new()),
        Some(Literal::Map(entries)) => entries.into_iter().map(entry).collect(),
        _ => None,
    };
    let message = "options must be a constant map of strings, as in map('mode', 'FAILFAST')";
    options.ok_or_else(|| Diagnostic::new("INVALID_OPTIONS.NON_MAP_FUNCTION", message, expr.span))
}

/// The literal that a cast of a literal gives. A cast that fails stays, to fail on the rows that reach it.
pub(super) fn folded_cast(expr: &Expr, zone: Option<&Zone>) -> Option<Expr> {
    if matches!(expr.op, Op::Cast(_)) && expr.args[0].as_literal().is_some() { folded(expr, zone) } else { None }
}

pub(super) fn folded(expr: &Expr, zone: Option<&Zone>) -> Option<Expr> {
    let literal = Literal::from_value(evaluate(expr, zone, &Arena::new()).ok()??)?;
    Some(Expr::literal(literal, expr.ty, expr.span))
}

fn evaluate<'a>(expr: &'a Expr, zone: Option<&Zone>, arena: &'a Arena) -> Result<Option<Value<'a>>> {
    let args = stacker::maybe_grow(64 << 10, 1 << 20, || {
        expr.args.iter().map(|arg| evaluate(arg, zone, arena).transpose()).collect::<Option<Result<Vec<_>>>>()
    });
    let Some(args) = args.transpose()? else { return Ok(None) };
    let value = match (&expr.op, called(expr)) {
        (Op::Literal(literal), _) => Some(Ok(literal.to_value(expr.ty, arena))),
        (Op::List, _) => Some(Ok(Value::List(arena.list(&args)))),
        (Op::Cast(on_failure), _) => {
            let (from, to) = (expr.args[0].ty, expr.ty);
            let zoned = !args[0].is_null() && [from, to].iter().any(|ty| ty.contains(&|ty| ty == Type::Timestamp));
            zone.or((!zoned).then_some(Zone::UTC)).map(|zone| match on_failure {
                OnFailure::Error => cast::value(args[0], from, to, zone, arena),
                OnFailure::Null => Ok(cast::try_value(args[0], from, to, zone, arena)),
            })
        }
        (_, Some(name)) => call(name, expr, &args, arena),
        _ => None,
    };
    value.transpose().map_err(Diagnostic::at(expr.span))
}

fn call<'a>(name: &str, call: &Expr, args: &[Value<'a>], arena: &'a Arena) -> Option<Result<Value<'a>, Error>> {
    use Value::*;
    use arithmetic::{bigint, decimal, double, int};
    let ty = call.ty;
    Some(match (name, args, ty) {
        ("+", &[I32(left), I32(right)], Type::Int) => int::add(left, right).map(I32),
        ("-", &[I32(left), I32(right)], Type::Int) => int::subtract(left, right).map(I32),
        ("*", &[I32(left), I32(right)], Type::Int) => int::multiply(left, right).map(I32),
        ("%", &[I32(left), I32(right)], Type::Int) => int::remainder(left, right).map(I32),
        ("+", &[I64(left), I64(right)], Type::BigInt) => bigint::add(left, right).map(I64),
        ("-", &[I64(left), I64(right)], Type::BigInt) => bigint::subtract(left, right).map(I64),
        ("*", &[I64(left), I64(right)], Type::BigInt) => bigint::multiply(left, right).map(I64),
        ("%", &[I64(left), I64(right)], Type::BigInt) => bigint::remainder(left, right).map(I64),
        ("div", &[I64(left), I64(right)], _) if ty == Type::BigInt => arithmetic::quotient(left, right).map(I64),
        ("/", &[F64(left), F64(right)], _) => arithmetic::divide(left, right).map(F64),
        ("+", &[F64(left), F64(right)], _) => Ok(F64(double::add(left, right))),
        ("-", &[F64(left), F64(right)], _) => Ok(F64(double::subtract(left, right))),
        ("*", &[F64(left), F64(right)], _) => Ok(F64(double::multiply(left, right))),
        ("+" | "-" | "*" | "/", &[I128(left), I128(right)], _) => {
            let operate = match name {
                "+" => decimal::add,
                "-" => decimal::subtract,
                "*" => decimal::multiply,
                _ => decimal::divide,
            };
            operate(Decimal::of(left, call.args[0].ty), Decimal::of(right, call.args[1].ty), ty).map(I128)
        }
        // An interval is held as an integer, and negated as one.
        ("negative", &[I32(value)], _) => int::negative(value).map(I32),
        ("negative", &[I64(value)], _) => bigint::negative(value).map(I64),
        ("negative", &[I128(digits)], _) => Ok(I128(-digits)),
        ("negative", &[F64(value)], _) => Ok(F64(double::negative(value))),
        ("concat", _, Type::String) => {
            let parts = args.iter().map(|part| part.get()).collect::<Option<Vec<_>>>();
            Ok(Value::or_null(parts.map(|parts| array::concat(&parts, arena))))
        }
        ("upper" | "ucase", &[Str(text)], _) => Ok(Str(case::upper(text, arena))),
        ("lower" | "lcase", &[Str(text)], _) => Ok(Str(case::lower(text, arena))),
        ("trim", &[Str(text)], _) => Ok(Str(cut::trim(text))),
        ("length", &[Str(text)], _) => Ok(I32(cut::length(text))),
        ("replace", &[Str(text), Str(old), Str(new)], _) => search::replace(text, old, new, arena).map(Str),
        ("map_from_arrays", &[List(keys), List(values)], _) => map::map_from_arrays(keys, values, ty, arena).map(Map),
        _ => return None,
    })
}
