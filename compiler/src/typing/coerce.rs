//! Which types meet in which, and which casts are allowed: written, implicit, or on the way into a table.

use sparkql_runtime::{
    Field, Type,
    decimal::{self, MAX_PRECISION},
    types::same_name,
};

use super::constant::folded_cast;
use crate::{
    Diagnostic, Result, Span,
    plan::{Expr, OnFailure, Op},
};

/// Spark has several sets of rules for the type in which two others meet.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Widening {
    /// A string gives way to the other type, as in `coalesce`.
    Full,
    /// It does not, as in `greatest`.
    KeepStrings,
    /// Nor do an integer and a `FLOAT` make a `DOUBLE`. These rules are from before ANSI mode. `VALUES` and the
    /// functions on arrays still have them.
    Plain,
}

/// The type that all of `types` widen to, as in `coalesce` or `UNION`.
pub fn common_type(types: impl IntoIterator<Item = Type>) -> Option<Type> {
    types.into_iter().try_fold(Type::Void, |so_far, ty| wider(so_far, ty, Widening::Full))
}

/// The type in which two cells of `VALUES` or of `UNPIVOT` meet.
pub fn plain_common_type(left: Type, right: Type) -> Option<Type> {
    wider(left, right, Widening::Plain)
}

pub(super) fn wider(left: Type, right: Type, rules: Widening) -> Option<Type> {
    use Type::*;
    Some(match (left, right) {
        _ if left == right => left,
        (Void, other) | (other, Void) => other,
        (String, other) | (other, String) if rules == Widening::Full => match other {
            _ if other.is_integer() => BigInt,
            _ if other.is_numeric() => Double,
            Boolean | Binary | Date | Timestamp | TimestampNtz | Variant => other,
            _ => return None,
        },
        _ if left.is_integer() && right.is_integer() => std::cmp::max_by_key(left, right, |&ty| decimal::shape(ty)),
        (Float, other) | (other, Float) if other.is_integer() && rules == Widening::Plain => Float,
        (Float | Double, other) | (other, Float | Double) if other.is_numeric() => Double,
        _ if left.is_numeric() && right.is_numeric() => {
            let ((p1, s1), (p2, s2)) = (decimal::shape(left), decimal::shape(right));
            let whole = (p1 - s1).max(p2 - s2);
            let scale = s1.max(s2).min(MAX_PRECISION - whole);
            Decimal(whole + scale, scale)
        }
        (Date, TimestampNtz) | (TimestampNtz, Date) => TimestampNtz,
        _ if is_datetime(left) && is_datetime(right) => Timestamp,
        (YearMonth(a, b), YearMonth(c, d)) => YearMonth(a.min(c), b.max(d)),
        (DayTime(a, b), DayTime(c, d)) => DayTime(a.min(c), b.max(d)),
        (Array(left), Array(right)) => Type::array(wider(*left, *right, rules)?),
        // A key must not be read from a string, since no key may be null.
        (Map(k1, v1), Map(k2, v2)) => {
            let of_keys = if rules == Widening::Full { Widening::KeepStrings } else { rules };
            Type::map(wider(*k1, *k2, of_keys)?, wider(*v1, *v2, rules)?)
        }
        (Struct(left), Struct(right)) if left.len() == right.len() => {
            let field = |(left, right): (&Field, &Field)| {
                let ty = wider(left.ty, right.ty, rules)?;
                same_name(left.name, right.name).then_some(Field { ty, ..*left })
            };
            Type::structure(left.iter().zip(right).map(field).collect::<Option<Vec<_>>>()?)
        }
        _ => return None,
    })
}

/// Casts all of `exprs` to their common type. `what` names them in the error: "the arguments of `coalesce`".
pub fn unify(exprs: Vec<Expr>, what: &str, span: Span) -> Result<Vec<Expr>> {
    let Some(ty) = common_type(exprs.iter().map(|expr| expr.ty)) else {
        let message = format!("{what} have no type in common: {}", listed_types(&exprs));
        return Err(Diagnostic::new("DATATYPE_MISMATCH.DATA_DIFF_TYPES", message, span));
    };
    Ok(exprs.into_iter().map(|expr| convert(expr, ty)).collect())
}

pub(super) fn listed_types(exprs: &[Expr]) -> String {
    let name = |expr: &Expr| if matches!(expr.op, Op::Lambda(_)) { "a lambda".to_owned() } else { expr.ty.sql() };
    exprs.iter().map(name).collect::<Vec<_>>().join(", ")
}

pub(super) fn is_datetime(ty: Type) -> bool {
    matches!(ty, Type::Date | Type::Timestamp | Type::TimestampNtz)
}

pub(super) fn is_interval(ty: Type) -> bool {
    matches!(ty, Type::YearMonth(..) | Type::DayTime(..) | Type::Interval)
}

/// Whether values of the type can be sorted and compared.
pub fn is_orderable(ty: Type) -> bool {
    !ty.contains(&|ty| matches!(ty, Type::Map(..) | Type::Variant | Type::Interval))
}

/// Whether the types are nested alike, with `leaves` holding for each pair of types in them that are not.
fn pairwise(from: Type, to: Type, leaves: &dyn Fn(Type, Type) -> bool) -> bool {
    match (from, to) {
        (Type::Array(from), Type::Array(to)) => pairwise(*from, *to, leaves),
        (Type::Map(k1, v1), Type::Map(k2, v2)) => pairwise(*k1, *k2, leaves) && pairwise(*v1, *v2, leaves),
        (Type::Struct(from), Type::Struct(to)) => {
            from.len() == to.len() && from.iter().zip(to).all(|(from, to)| pairwise(from.ty, to.ty, leaves))
        }
        _ => from == to || leaves(from, to),
    }
}

/// Whether the types differ only in the names of fields.
pub fn same_shape(left: Type, right: Type) -> bool {
    pairwise(left, right, &|_, _| false)
}

fn can_cast(from: Type, to: Type) -> bool {
    use Type::*;
    let exact = |ty: Type| ty.is_numeric() && !ty.is_floating();
    pairwise(from, to, &|from, to| match (from, to) {
        (_, String) => true,
        (Variant, _) => {
            !to.contains(&|ty| is_interval(ty) || ty == Void || matches!(ty, Map(key, _) if *key != String))
        }
        (_, Variant) => !from.contains(&|ty| is_interval(ty) || matches!(ty, Map(..) | Struct(_))),
        (String, _) => !to.is_nested() && to != Void,
        (Boolean | Timestamp, other) | (other, Boolean | Timestamp) if other.is_numeric() => true,
        (YearMonth(..), YearMonth(..)) | (DayTime(..), DayTime(..)) => true,
        (YearMonth(..) | DayTime(..), other) | (other, YearMonth(..) | DayTime(..)) if exact(other) => true,
        _ => can_store(from, to),
    })
}

fn can_store(from: Type, to: Type) -> bool {
    pairwise(from, to, &|from, to| match (from, to) {
        (Type::Void, _) | (Type::YearMonth(..), Type::YearMonth(..)) | (Type::DayTime(..), Type::DayTime(..)) => true,
        (_, Type::String) => !from.is_nested(),
        _ => from.is_numeric() && to.is_numeric() || is_datetime(from) && is_datetime(to),
    })
}

/// How harsh the implicit cast is, or `None` if there is none. A call takes the overload with the least in total.
pub(super) fn implicit_cost(from: Type, to: Type) -> Option<u32> {
    use Type::*;
    let digits = |ty| u32::from(decimal::shape(ty).0);
    Some(match (from, to) {
        _ if from == to => 0,
        // Where any number will do, Spark makes a null or a string a double.
        (Void, Double) => 1,
        (Void, _) => 2 + u32::from(to.is_nested()),
        (String, Double) => 200,
        (String, _) if !to.is_nested() && to != Void => 201,
        (Array(from), Array(to)) => implicit_cost(*from, *to)?,
        _ if !can_store(from, to) => return None,
        (_, String) => 300,
        _ if from.is_integer() && to.is_integer() && digits(from) < digits(to) => digits(to),
        (_, Decimal(..)) if !from.is_floating() => 30,
        (_, Double) | (Date | TimestampNtz, Timestamp) => 31,
        (Date, TimestampNtz) => 32,
        (_, BigInt) => 100,
        _ => 101,
    })
}

/// `CAST(expr AS to)`, or `expr` itself if it has that type.
pub fn cast(expr: Expr, to: Type) -> Result<Expr> {
    checked_cast(expr, to, OnFailure::Error)
}

/// `TRY_CAST(expr AS to)`
pub fn try_cast(expr: Expr, to: Type) -> Result<Expr> {
    checked_cast(expr, to, OnFailure::Null)
}

fn checked_cast(expr: Expr, to: Type, on_failure: OnFailure) -> Result<Expr> {
    check_cast(expr.ty, to, expr.span)?;
    Ok(converted(expr, to, on_failure))
}

pub(super) fn check_cast(from: Type, to: Type, span: Span) -> Result<()> {
    if can_cast(from, to) {
        return Ok(());
    }
    let message = format!("{} cannot be cast to {}", from.sql(), to.sql());
    let instead = match (from, to) {
        (Type::Date, _) if to.is_numeric() => Some("unix_date"),
        (_, Type::Date) if from.is_numeric() => Some("date_from_unix_date"),
        (Type::String, _) if to.is_nested() => Some("from_json"),
        (Type::Struct(_) | Type::Map(..), Type::Variant) => Some("to_variant_object"),
        _ => None,
    };
    Err(match instead {
        Some(function) => Diagnostic::new("DATATYPE_MISMATCH.CAST_WITH_FUNC_SUGGESTION", message, span)
            .with_help(format!("use the function `{function}`")),
        None => Diagnostic::new("DATATYPE_MISMATCH.CAST_WITHOUT_SUGGESTION", message, span),
    })
}

/// The cast that Spark makes unasked, where a function wants `to`.
pub fn implicit_cast(expr: Expr, to: Type) -> Result<Expr> {
    match implicit_cost(expr.ty, to) {
        Some(_) => Ok(convert(expr, to)),
        None => Err(unexpected_type(&expr, &to.sql())),
    }
}

pub(super) fn unexpected_type(expr: &Expr, wanted: &str) -> Diagnostic {
    let message = format!("this must be {wanted}, but it is {}", expr.ty.sql());
    Diagnostic::new("DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE", message, expr.span)
}

/// The cast of a value on its way into a table's `column`.
pub fn store_cast(expr: Expr, to: Type, column: &str) -> Result<Expr> {
    if can_store(expr.ty, to) {
        return Ok(convert(expr, to));
    }
    let message = format!("the column `{column}` is {}, and cannot safely take {}", to.sql(), expr.ty.sql());
    Err(Diagnostic::new("INCOMPATIBLE_DATA_FOR_TABLE.CANNOT_SAFELY_CAST", message, expr.span))
}

/// A cast that is known to be allowed.
pub(super) fn convert(expr: Expr, to: Type) -> Expr {
    converted(expr, to, OnFailure::Error)
}

fn converted(expr: Expr, to: Type, on_failure: OnFailure) -> Expr {
    if expr.ty == to {
        return expr;
    }
    let cast = cast_node(expr, to, on_failure);
    folded_cast(&cast, None).unwrap_or(cast)
}

pub(super) fn cast_node(expr: Expr, to: Type, on_failure: OnFailure) -> Expr {
    // A variant may hold a null, and a decimal has no NaN.
    let gives_null = expr.ty == Type::Variant || expr.ty.is_floating() && matches!(to, Type::Decimal(..));
    let (nullable, span) = (expr.nullable || gives_null || on_failure == OnFailure::Null, expr.span);
    Expr::new(Op::Cast(on_failure), vec![expr], to, span).nullable(nullable)
}
