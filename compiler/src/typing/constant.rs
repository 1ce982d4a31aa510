//! The values of the constant expressions that typing needs, by the runtime's own functions.

use sparkql_runtime::{Arena, Field, Type, Typed, Value, cast, datetime::Zone, function::Declaration};

use super::{
    coerce::convert,
    functions::called,
    passing::{Passing, RustSignature},
};
use crate::{
    Diagnostic, Result,
    plan::{Column, Comparison, Expr, Literal, OnFailure, Op},
};

/// The value of `expr`, unless it needs a column, a parameter, a lambda, the run or the session's time zone.
pub fn constant(expr: &Expr) -> Result<Option<Literal>> {
    Folder::literal(expr, None, Sizes::Any)
}

/// As [`constant`], where the value is welcome but not needed.
pub fn small_constant(expr: &Expr) -> Result<Option<Literal>> {
    Folder::literal(expr, None, Sizes::AsWritten)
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
    let literal = Folder::literal(expr, zone, Sizes::AsWritten).ok()??;
    Some(Expr::literal(literal, expr.ty, expr.span))
}

/// How large a value may get.
#[derive(Clone, Copy, PartialEq)]
enum Sizes {
    Any,
    /// About as large as its SQL. The value of `sequence(1, 1000000)` would take rustc minutes to read.
    AsWritten,
}

/// Why an expression has no value.
enum Stop {
    NotConstant,
    Failed(Diagnostic),
}

struct Folder<'a> {
    zone: Option<&'a Zone>,
    sizes: Sizes,
    arena: &'a Arena,
    /// What the `Let`s so far have named.
    named: Vec<(Column, Value<'a>)>,
}

impl<'a> Folder<'a> {
    fn literal(expr: &Expr, zone: Option<&Zone>, sizes: Sizes) -> Result<Option<Literal>> {
        match (Folder { zone, sizes, arena: &Arena::new(), named: Vec::new() }).value(expr) {
            Ok(value) => Ok(Literal::from_value(value)),
            Err(Stop::NotConstant) => Ok(None),
            Err(Stop::Failed(error)) => Err(error),
        }
    }

    fn value(&mut self, expr: &'a Expr) -> Result<Value<'a>, Stop> {
        stacker::maybe_grow(256 << 10, 1 << 20, || self.operation(expr))
    }

    fn values(&mut self, exprs: &'a [Expr]) -> Result<Vec<Value<'a>>, Stop> {
        exprs.iter().map(|expr| self.value(expr)).collect()
    }

    fn operation(&mut self, expr: &'a Expr) -> Result<Value<'a>, Stop> {
        let args = expr.args.as_slice();
        Ok(match &expr.op {
            Op::Literal(literal) => literal.to_value(expr.ty, self.arena),
            Op::Column(column) => self.named.iter().find(|(name, _)| name == column).ok_or(Stop::NotConstant)?.1,
            Op::Let(column) => {
                let value = self.value(&args[0])?;
                self.named.push((*column, value));
                self.value(&args[1])?
            }
            Op::Call(declaration) => self.call(declaration, expr)?,
            Op::Cast(on_failure) => self.cast(expr, *on_failure)?,
            Op::List => Value::List(self.arena.list(&self.values(args)?)),
            Op::Field(at) => self.value(&args[0])?.get::<&[Value]>().map_or(Value::Null, |fields| fields[*at]),
            Op::Compare(comparison) => compared(*comparison, self.value(&args[0])?, self.value(&args[1])?),
            Op::IsNull => Value::Bool(self.value(&args[0])?.is_null()),
            Op::Not => Value::or_null(self.value(&args[0])?.get::<bool>().map(|value| !value)),
            Op::And | Op::Or => first_decisive(args, expr.op == Op::Or, |arg| self.value(arg))?,
            Op::In => {
                let needle = self.value(&args[0])?;
                first_decisive(&args[1..], true, |arg| Ok(compared(Comparison::Equal, needle, self.value(arg)?)))?
            }
            Op::Case => {
                let (branches, otherwise) = args.as_chunks::<2>();
                for [test, result] in branches {
                    if self.value(test)?.get() == Some(true) {
                        return self.value(result);
                    }
                }
                self.value(&otherwise[0])?
            }
            Op::Coalesce => {
                let mut values = args.iter().map(|arg| self.value(arg));
                values.find(|value| !matches!(value, Ok(Value::Null))).transpose()?.unwrap_or_default()
            }
            Op::Parameter(_) | Op::Lambda(_) | Op::VariantPath(_) | Op::Subquery(_) => return Err(Stop::NotConstant),
        })
    }

    fn cast(&mut self, expr: &'a Expr, on_failure: OnFailure) -> Result<Value<'a>, Stop> {
        let (value, from, to) = (self.value(&expr.args[0])?, expr.args[0].ty, expr.ty);
        let has_instants = |ty: &Type| ty.contains(&|ty| ty == Type::Timestamp);
        let zoned = [from, to].iter().any(has_instants) || from.contains(&|ty| ty == Type::Variant);
        let zone = self.zone.or((value.is_null() || !zoned).then_some(Zone::UTC)).ok_or(Stop::NotConstant)?;
        match on_failure {
            OnFailure::Error => cast::value(value, from, to, zone, self.arena).map_err(failed_at(expr)),
            OnFailure::Null => Ok(cast::try_value(value, from, to, zone, self.arena)),
        }
    }

    fn call(&mut self, declaration: &Declaration, call: &'a Expr) -> Result<Value<'a>, Stop> {
        let may_grow = call.ty.borrows() && !matches!(called(call), Some("concat" | "map_from_arrays"));
        let boxed = declaration.boxed.filter(|_| !may_grow || self.sizes == Sizes::Any).ok_or(Stop::NotConstant)?;
        let (mut values, mut given, mut ends_null) = (self.values(&call.args)?.into_iter(), Vec::new(), false);
        for (passing, args) in RustSignature::of(declaration).pair(&call.args) {
            let own = self.arena.collect(values.by_ref().take(args.len()));
            if let Passing::One(form) | Passing::Rest(form) = passing {
                ends_null |= !form.nullable && own.iter().any(|value| value.is_null());
            }
            let (value, ty) = match (passing, args.first()) {
                (Passing::Worker, _) => return Err(Stop::NotConstant),
                (Passing::Zone, _) => (Value::Str(self.zone.ok_or(Stop::NotConstant)?.id()), Type::String),
                (Passing::ResultType, _) => (Value::Null, call.ty),
                (Passing::Rest(_), _) => {
                    (Value::List(own), Type::structure(args.iter().map(|arg| Field::new("", arg.ty))))
                }
                (_, Some(arg)) => (own[0], arg.ty),
                (_, None) => (Value::Null, Type::Void),
            };
            given.push(Typed { value, ty });
        }
        if ends_null { Ok(Value::Null) } else { boxed(&given, self.arena).map_err(failed_at(call)) }
    }
}

fn failed_at(expr: &Expr) -> impl FnOnce(sparkql_runtime::Error) -> Stop {
    |error| Stop::Failed(Diagnostic::at(expr.span)(error))
}

fn compared<'a>(comparison: Comparison, left: Value<'a>, right: Value<'a>) -> Value<'a> {
    Value::Bool(match comparison {
        Comparison::Same => left == right,
        _ if left.is_null() || right.is_null() => return Value::Null,
        Comparison::Equal => left == right,
        Comparison::NotEqual => left != right,
        Comparison::Less => left < right,
        Comparison::LessOrEqual => left <= right,
        Comparison::Greater => left > right,
        Comparison::GreaterOrEqual => left >= right,
    })
}

/// `OR` of the tests if `decisive`, else `AND`.
fn first_decisive<'a>(
    args: &'a [Expr],
    decisive: bool,
    mut test: impl FnMut(&'a Expr) -> Result<Value<'a>, Stop>,
) -> Result<Value<'a>, Stop> {
    let mut unknown = false;
    for arg in args {
        if sparkql_runtime::value::decides(test(arg)?.get(), decisive, &mut unknown) {
            return Ok(Value::Bool(decisive));
        }
    }
    Ok(Value::or_null((!unknown).then_some(!decisive)))
}
