//! Arithmetic, comparison and logic.

use sparkql_runtime::{Decimal, Type, Unit, decimal};

use super::{
    coerce::{Widening, common_type, convert, is_datetime, is_interval, is_orderable, same_shape, unify, wider},
    functions::declared,
};
use crate::{
    Diagnostic, Result, Span,
    plan::{Comparison, Expr, Ids, Literal, Op},
};

/// `left = right` and its like.
pub fn compare(comparison: Comparison, left: Expr, right: Expr) -> Result<Expr> {
    let span = left.span.to(right.span);
    let (left, right) = comparable(left, right)?;
    Ok(Expr { span, ..Expr::compare(comparison, left, right) })
}

/// Both sides of a comparison, cast to one type that has an order.
pub fn comparable(left: Expr, right: Expr) -> Result<(Expr, Expr)> {
    let (left, right) = narrow_literals(left, right);
    let span = left.span.to(right.span);
    // Strings give way only at the top: two arrays must agree without that.
    let rules = if left.ty.is_nested() { Widening::KeepStrings } else { Widening::Full };
    let ty = if same_shape(left.ty, right.ty) { Some(left.ty) } else { wider(left.ty, right.ty, rules) };
    let Some(ty) = ty else {
        let message = format!("{} cannot be compared with {}", left.ty.sql(), right.ty.sql());
        let error = Diagnostic::new("DATATYPE_MISMATCH.BINARY_OP_DIFF_TYPES", message, span);
        return Err(with_variant_help(error, [left.ty, right.ty]));
    };
    check_orderable(ty, span)?;
    Ok((convert(left, ty), convert(right, ty)))
}

fn check_orderable(ty: Type, span: Span) -> Result<()> {
    if is_orderable(ty) {
        return Ok(());
    }
    let message = format!("values of {} cannot be compared", ty.sql());
    Err(with_variant_help(Diagnostic::new("DATATYPE_MISMATCH.INVALID_ORDERING_TYPE", message, span), [ty; 2]))
}

fn with_variant_help(error: Diagnostic, types: [Type; 2]) -> Diagnostic {
    if types.contains(&Type::Variant) {
        error.with_help("cast the variant first, as in `v:name::string`")
    } else {
        error
    }
}

/// `args[0] IN (args[1..])`
pub(super) fn in_list(args: Vec<Expr>, span: Span) -> Result<Expr> {
    let first = args[0].ty;
    let args = if args.iter().all(|arg| same_shape(arg.ty, first)) {
        args.into_iter().map(|arg| convert(arg, first)).collect()
    } else {
        unify(args, "the value and the list of `IN`", span)?
    };
    check_orderable(args[0].ty, span)?;
    Ok(Expr::new(Op::In, args, Type::Boolean, span))
}

pub(super) fn between(ids: &Ids, value: Expr, low: Expr, high: Expr, span: Span) -> Result<Expr> {
    once(ids, value, |value| {
        let above = compare(Comparison::GreaterOrEqual, value.clone(), low)?;
        let below = compare(Comparison::LessOrEqual, value, high)?;
        Ok(Expr::new(Op::And, vec![above, below], Type::Boolean, span))
    })
}

/// `CASE`, from `[condition, result, condition, result, ..., otherwise]`.
pub(super) fn case(mut args: Vec<Expr>, span: Span) -> Result<Expr> {
    let otherwise = args.pop();
    let (conditions, mut results) = unzip_pairs(args);
    results.extend(otherwise);
    let results = unify(results, "the branches", span)?;
    let (ty, nullable) = (results[0].ty, results.iter().any(|result| result.nullable));
    let mut conditions = conditions.into_iter();
    let mut args = Vec::new();
    for result in results {
        args.extend(
            conditions.next().map(|each| boolean(each, "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE")).transpose()?,
        );
        args.push(result);
    }
    Ok(Expr::new(Op::Case, args, ty, span).nullable(nullable))
}

/// The first, third, ... and the second, fourth, ... of `args`.
pub(super) fn unzip_pairs(args: Vec<Expr>) -> (Vec<Expr>, Vec<Expr>) {
    let mut odd = false;
    args.into_iter().partition(|_| {
        odd = !odd;
        odd
    })
}

/// A condition, which takes no implicit cast.
pub(super) fn boolean(expr: Expr, mismatch: &'static str) -> Result<Expr> {
    if matches!(expr.ty, Type::Boolean | Type::Void) {
        return Ok(convert(expr, Type::Boolean));
    }
    let message = format!("a condition must be BOOLEAN, but this is {}", expr.ty.sql());
    Err(with_variant_help(Diagnostic::new(mismatch, message, expr.span), [expr.ty; 2]))
}

/// Lets `body` use `value` many times, though it is evaluated once.
pub(super) fn once(ids: &Ids, value: Expr, body: impl FnOnce(Expr) -> Result<Expr>) -> Result<Expr> {
    if matches!(value.op, Op::Column(_) | Op::Literal(_) | Op::Parameter(_)) {
        return body(value);
    }
    let variable = ids.column_for("value", &value);
    let body = body(Expr::column(variable, value.span))?;
    let (ty, nullable, span) = (body.ty, body.nullable, body.span);
    Ok(Expr::new(Op::Let(variable), vec![value, body], ty, span).nullable(nullable))
}

/// `left + right` and its like, by the operator's symbol.
pub(super) fn arithmetic(symbol: &str, left: Expr, right: Expr, span: Span) -> Result<Expr> {
    let types = [left.ty, right.ty];
    if types.iter().any(|&ty| is_datetime(ty) || is_interval(ty)) {
        return temporal(symbol, left, right, span);
    }
    let (left, right) = narrow_literals(left, right);
    let common = common_type(types).filter(|ty| ty.is_numeric() || *ty == Type::Void);
    let operand = match (symbol, common) {
        ("&" | "|" | "^", Some(Type::Void)) => Some(Type::Int),
        ("&" | "|" | "^", _) => common.filter(|ty| ty.is_integer()),
        ("/", Some(_)) if left.ty == Type::Void => Some(Type::Double),
        (_, Some(Type::Decimal(..)) | None) => common,
        ("div", Some(ty)) => (!ty.is_floating()).then_some(Type::BigInt),
        ("/", _) | (_, Some(Type::Void)) => Some(Type::Double),
        _ => common,
    };
    let Some(operand) = operand else {
        let message = format!("`{symbol}` cannot take {} and {}", types[0].sql(), types[1].sql());
        let condition = if types[0] == types[1] {
            "DATATYPE_MISMATCH.BINARY_OP_WRONG_TYPE"
        } else {
            "DATATYPE_MISMATCH.BINARY_OP_DIFF_TYPES"
        };
        return Err(with_variant_help(Diagnostic::new(condition, message, span), types));
    };
    // Each decimal operand keeps its own precision and scale: the result's come from both.
    let own = |side: Expr| match (operand, side.ty) {
        (Type::Decimal(..), ty) if ty != Type::Void => {
            let (precision, scale) = decimal::shape(ty);
            convert(side, Type::Decimal(precision, scale))
        }
        _ => convert(side, operand),
    };
    declared(symbol, vec![own(left), own(right)], span)
}

/// Arithmetic on a date, a timestamp or an interval. The declarations decide, once strings and nulls have a type.
fn temporal(symbol: &str, left: Expr, right: Expr, span: Span) -> Result<Expr> {
    let adds = matches!(symbol, "+" | "-");
    let reading = |own: &Expr, other: Type| match own.ty {
        // `day - :days`
        Type::Void if adds && other == Type::Date && matches!(own.op, Op::Parameter(_)) => Type::Int,
        Type::Void | Type::String if symbol == "-" && is_datetime(other) => other,
        Type::Void if symbol == "+" && is_datetime(other) => Type::DayTime(Unit::Day, Unit::Second),
        Type::Void if adds && is_interval(other) => other,
        Type::String if adds && matches!(other, Type::DayTime(..) | Type::Interval) => Type::Timestamp,
        ty => ty,
    };
    let types = [left.ty, right.ty];
    let (first, second) = (reading(&left, right.ty), reading(&right, left.ty));
    let not_days = |ty: Type| {
        !is_datetime(ty) && !is_interval(ty) && wider(ty, Type::Int, Widening::KeepStrings) != Some(Type::Int)
    };
    if adds && (not_days(first) || not_days(second)) {
        let message = format!("`{symbol}` cannot take {} and {}", types[0].sql(), types[1].sql());
        return Err(Diagnostic::new("DATATYPE_MISMATCH.BINARY_OP_DIFF_TYPES", message, span));
    }
    let result = declared(symbol, vec![convert(left, first), convert(right, second)], span)?;
    // A string that an interval moves stays a string.
    Ok(if types.contains(&Type::String) && is_datetime(result.ty) { convert(result, Type::String) } else { result })
}

/// Beside a decimal, an integer literal counts with only the digits that it has.
fn narrow_literals(left: Expr, right: Expr) -> (Expr, Expr) {
    let narrow = |side: Expr, other: Type| match (side.as_literal(), side.ty, other) {
        (Some(&Literal::Integer(value)), Type::SmallInt | Type::Int | Type::BigInt, Type::Decimal(..)) => {
            Expr::integer(value, Decimal::narrowest(value, 0).ty(), side.span)
        }
        _ => side,
    };
    let (first, second) = (left.ty, right.ty);
    (narrow(left, second), narrow(right, first))
}
