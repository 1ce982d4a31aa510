//! The special forms of logic, nulls, arithmetic and casts.

use sparkql_runtime::Type;

use super::Form;
use crate::{
    Result,
    plan::{Comparison, Expr, Op},
    syntax,
    typing::{
        coerce::{cast, convert, implicit_cast},
        functions::{declared, declared_around},
        operator::{self, arithmetic, case, compare, once},
    },
};

pub fn logic(mut form: Form) -> Result<Expr> {
    let (op, args) = match form.name {
        "not" => (Op::Not, form.exactly::<1>()?.into()),
        "and" => (Op::And, form.at_least(2)?),
        _ => (Op::Or, form.at_least(2)?),
    };
    let args = args.into_iter().map(|arg| implicit_cast(arg, Type::Boolean)).collect::<Result<_>>()?;
    Ok(Expr::new(op, args, Type::Boolean, form.span))
}

pub fn between(mut form: Form) -> Result<Expr> {
    let [value, low, high] = form.exactly()?;
    operator::between(form.ids, value, low, high, form.span)
}

pub fn in_list(mut form: Form) -> Result<Expr> {
    operator::in_list(form.at_least(2)?, form.span)
}

pub fn equal_null(mut form: Form) -> Result<Expr> {
    let [left, right] = form.exactly()?;
    compare(Comparison::Same, left, right)
}

pub fn null_test(mut form: Form) -> Result<Expr> {
    let [value] = form.exactly()?;
    Ok(if form.name == "isnull" { value.null_test() } else { value.null_test().negated() })
}

pub fn branch(mut form: Form) -> Result<Expr> {
    let [test, then, otherwise] = form.exactly()?;
    let test = if form.name == "nvl2" { test.null_test().negated() } else { test };
    case(vec![test, then, otherwise], form.span)
}

pub fn coalesce(mut form: Form) -> Result<Expr> {
    let args = match form.name {
        "coalesce" => form.at_least(1)?,
        "zeroifnull" => with_zero(&mut form)?.into(),
        _ => form.exactly::<2>()?.into(),
    };
    let args = form.unify(args)?;
    let (ty, nullable) = (args[0].ty, args.iter().all(|arg| arg.nullable));
    Ok(Expr::new(Op::Coalesce, args, ty, form.span).nullable(nullable))
}

pub fn nullif(mut form: Form) -> Result<Expr> {
    let [value, other] = if form.name == "nullif" { form.exactly()? } else { with_zero(&mut form)? };
    once(form.ids, value, |value| {
        let equal = compare(Comparison::Equal, value.clone(), other)?;
        case(vec![equal, Expr::null(value.ty, form.span), value], form.span)
    })
}

fn with_zero(form: &mut Form) -> Result<[Expr; 2]> {
    let [value] = form.exactly()?;
    Ok([value, Expr::integer(0, Type::Int, form.span)])
}

pub fn decode(mut form: Form) -> Result<Expr> {
    let mut args = form.at_least(2)?;
    if args.len() == 2 {
        return form.declared(args);
    }
    once(form.ids, args.remove(0), |value| {
        if args.len().is_multiple_of(2) {
            args.push(Expr::null(Type::String, form.span));
        }
        let last = args.len() - 1;
        let args = args.into_iter().enumerate().map(|(at, arg)| {
            if at.is_multiple_of(2) && at < last { compare(Comparison::Same, value.clone(), arg) } else { Ok(arg) }
        });
        case(args.collect::<Result<_>>()?, form.span)
    })
}

pub fn assert_true(mut form: Form) -> Result<Expr> {
    if form.args.len() == 1 {
        form.args.push(Expr::string("the condition of assert_true is not true", form.span));
    }
    let [condition, message] = form.exactly()?;
    let raise = declared("raise_error", vec![message], form.span)?;
    case(vec![condition, Expr::null(Type::Void, form.span), raise], form.span)
}

pub fn operate(mut form: Form) -> Result<Expr> {
    let [left, right] = form.exactly()?;
    arithmetic(if form.name == "mod" { "%" } else { form.name }, left, right, form.span)
}

/// An error in an operand is not caught, so the operands are evaluated outside the attempt.
pub fn try_operate(mut form: Form) -> Result<Expr> {
    let symbol = match form.name {
        "try_add" => "+",
        "try_subtract" => "-",
        "try_multiply" => "*",
        "try_divide" => "/",
        _ => "%",
    };
    let [left, right] = form.exactly()?;
    once(form.ids, left, |left| {
        once(form.ids, right, |right| declared_around("try?", arithmetic(symbol, left, right, form.span)?))
    })
}

pub fn positive(mut form: Form) -> Result<Expr> {
    let [value] = form.exactly()?;
    let ty = declared("negative", vec![value.clone()], form.span)?.ty;
    Ok(convert(value, ty))
}

pub fn cast_to_name(mut form: Form) -> Result<Expr> {
    let [value] = form.exactly()?;
    cast(Expr { span: form.span, ..value }, syntax::parse_type(form.name)?)
}

pub fn type_of(mut form: Form) -> Result<Expr> {
    let [value] = form.exactly()?;
    Ok(Expr::string(value.ty.to_string(), form.span))
}

pub fn catalog(mut form: Form) -> Result<Expr> {
    let [] = form.exactly()?;
    Ok(Expr::string(if form.name == "current_catalog" { "spark_catalog" } else { "default" }, form.span))
}
