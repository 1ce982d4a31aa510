//! Calls by name: of a special form, of a declared function, or of neither.

use sparkql_runtime::{
    error::nearest,
    function::{Declaration, FAMILIES},
};

use super::{
    bind::{Bound, Call, TypeLambda, bind, bind_named, misplaced_lambda, no_named_arguments},
    constant::constant_options,
    passing::{Passing, RustSignature},
    signature::{Pattern, Signature},
    special::{Form, SpecialForm},
};
use crate::{
    Diagnostic, Result, Span,
    plan::{Expr, Ids, Op},
    syntax,
};

/// The names of all of Spark's functions, so that one that is not built can be told from a misspelling.
const SPARK_FUNCTIONS: &str = include_str!("spark_functions.txt");

fn scalars() -> impl Iterator<Item = &'static Declaration> {
    FAMILIES.iter().flat_map(|(_, declarations)| *declarations)
}

/// Whether one of `declarations` has the name, in any letter case.
pub fn declares<'a>(declarations: impl IntoIterator<Item = &'a Declaration>, name: &str) -> bool {
    let mut signatures = declarations.into_iter().flat_map(|declaration| declaration.sql);
    signatures.any(|text| Signature::name_in(text).eq_ignore_ascii_case(name))
}

/// The positions at which the function `name` takes a lambda.
pub(super) fn lambda_positions(name: &str) -> Vec<usize> {
    let texts = scalars().flat_map(|declaration| declaration.sql);
    let mut positions = Vec::new();
    for text in texts.filter(|text| Signature::name_in(text).eq_ignore_ascii_case(name)) {
        let signature = Signature::of(text);
        let parameters = signature.parameters.iter().enumerate();
        positions.extend(parameters.filter(|(_, each)| matches!(each.pattern, Pattern::Lambda(..))).map(|(at, _)| at));
    }
    positions
}

/// Whether `name` is a scalar function or a special form.
pub fn is_function(name: &str) -> bool {
    SpecialForm::named(name).is_some() || declares(scalars(), name)
}

/// Whether Spark has a function of this name.
pub fn is_built_in(name: &str) -> bool {
    SPARK_FUNCTIONS.split_whitespace().any(|known| known.eq_ignore_ascii_case(name))
}

pub(super) fn check_known(name: &str, span: Span) -> Result<()> {
    if is_function(name) {
        return Ok(());
    }
    if is_built_in(name) {
        return Err(Diagnostic::unsupported(format!("the function `{}`", name.to_lowercase()), span));
    }
    let error = Diagnostic::new("UNRESOLVED_ROUTINE", format!("there is no function `{name}`"), span);
    Err(match nearest(name, SPARK_FUNCTIONS.split_whitespace()) {
        Some(near) => error.with_help(format!("did you mean `{near}`?")),
        None => error,
    })
}

pub(super) fn not_an_aggregate(call: &syntax::Call, span: Span) -> Diagnostic {
    let name = &call.name.text;
    if call.over.is_some() {
        let message = format!("`{name}` is neither a window function nor an aggregate, so it takes no OVER");
        return Diagnostic::new("UNSUPPORTED_EXPR_FOR_WINDOW", message, span);
    }
    let clauses = [(call.distinct, "DISTINCT"), (call.ignore_nulls, "IGNORE NULLS"), (call.filter.is_some(), "FILTER")];
    let clause = clauses.into_iter().find(|&(given, _)| given).map_or("WITHIN GROUP", |(_, clause)| clause);
    let message = format!("`{name}` is not an aggregate, so it takes no {clause}");
    Diagnostic::new("INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX", message, span)
}

/// A call of any scalar function, special form or operator, on typed arguments.
pub fn call(ids: &Ids, name: &str, args: Vec<Expr>, span: Span) -> Result<Expr> {
    check_known(name, span)?;
    invoke(ids, Call { name, args, labels: &[], span })
}

pub(super) fn invoke(ids: &Ids, call: Call) -> Result<Expr> {
    let Call { name, mut args, labels, span } = call;
    match (SpecialForm::named(name), labels.first()) {
        (Some(form), None) => (form.build)(Form { ids, name: &name.to_lowercase(), args, span }),
        (Some(_), Some(label)) => Err(no_named_arguments(name, label.span)),
        (None, _) => {
            let named = labels.iter().cloned().zip(args.split_off(args.len() - labels.len())).collect();
            expression(bind_named(scalars(), name, args, named, span)?, span)
        }
    }
}

pub(super) fn invoke_with_lambdas(call: Call, type_lambda: TypeLambda) -> Result<Expr> {
    let span = call.span;
    if SpecialForm::named(call.name).is_some() {
        return Err(misplaced_lambda(span));
    }
    expression(call.bind(scalars(), type_lambda)?, span)
}

/// A call of a declared function, past any special form of that name.
pub(super) fn declared(name: &str, args: Vec<Expr>, span: Span) -> Result<Expr> {
    if !declares(scalars(), name) {
        return Err(Diagnostic::unsupported(format!("the function `{name}`"), span));
    }
    expression(bind(scalars(), name, args, span)?, span)
}

/// As [`declared`], for a function whose only argument is `body`, as a lambda without parameters.
pub(super) fn declared_around(name: &str, body: Expr) -> Result<Expr> {
    let (ty, span) = (body.ty, body.span);
    let lambda = Expr::new(Op::Lambda(Vec::new()), vec![body], ty, span);
    let call = Call { name, args: vec![lambda.clone()], labels: &[], span };
    expression(call.bind(scalars(), &mut |_, _| Ok(lambda.clone()))?, span)
}

fn expression(Bound { declaration, args, ty }: Bound, span: Span) -> Result<Expr> {
    let signature = RustSignature::of(declaration);
    for (passing, args) in signature.pair(&args) {
        if let (Passing::Options, [options]) = (passing, args) {
            constant_options(options)?;
        }
    }
    let nullable = signature.gives_null(&args);
    Ok(Expr::new(Op::Call(declaration), args, ty, span).nullable(nullable))
}

/// The first name of the declared function that `expr` calls.
pub fn called(expr: &Expr) -> Option<&'static str> {
    if let Op::Call(declaration) = expr.op { Some(Signature::name_in(declaration.sql[0])) } else { None }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_signature_agrees_with_its_rust_function() {
        for declaration in scalars() {
            let rust = RustSignature::of(declaration);
            let takes_argument = |passing: &&Passing| {
                matches!(passing, Passing::One(_) | Passing::Rest(_) | Passing::Lambda | Passing::Options)
            };
            let arguments = rust.parameters.iter().filter(takes_argument).count();
            let repeats = rust.parameters.iter().any(|passing| matches!(passing, Passing::Rest(_)));
            for text in declaration.sql {
                let signature = Signature::of(text);
                assert!(signature.result.is_some() || declaration.rule.is_some(), "`{text}` has no type");
                assert!(repeats || signature.parameters.len() <= arguments, "`{text}` has too many parameters");
            }
        }
    }
}
