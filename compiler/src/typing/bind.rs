//! Chooses the declaration that a call means, and casts the arguments to what it takes.

use sparkql_runtime::{
    Arena, Type,
    error::nearest,
    function::{Argument, Declaration},
};

use super::{
    access::name_of,
    coerce::{Widening, convert, implicit_cost, listed_types, same_shape, unexpected_type, wider},
    constant::{constant, small_constant},
    literal,
    pattern::Letters,
    signature::{Parameter, Pattern, Signature},
};
use crate::{
    Diagnostic, Result, Span,
    plan::{Expr, Op},
    syntax::Ident,
};

/// A call whose arguments have just the types that its declaration takes. Defaults are filled in, and `CONST`
/// arguments are literals.
#[derive(Clone, Debug)]
pub struct Bound {
    pub declaration: &'static Declaration,
    pub args: Vec<Expr>,
    pub ty: Type,
}

/// Types the lambda at a position among the arguments, given the types of its parameters. Until then it stands there as
/// an [`Op::Lambda`] with no body.
pub(super) type TypeLambda<'a> = &'a mut dyn FnMut(usize, &[Type]) -> Result<Expr>;

/// Binds a call of `name`, in any letter case, to one of `declarations`.
pub fn bind(
    declarations: impl IntoIterator<Item = &'static Declaration>,
    name: &str,
    args: Vec<Expr>,
    span: Span,
) -> Result<Bound> {
    bind_named(declarations, name, args, Vec::new(), span)
}

/// As [`bind`], with `name => value` arguments after the others.
pub fn bind_named(
    declarations: impl IntoIterator<Item = &'static Declaration>,
    name: &str,
    mut args: Vec<Expr>,
    named: Vec<(Ident, Expr)>,
    span: Span,
) -> Result<Bound> {
    let (labels, values): (Vec<_>, Vec<_>) = named.into_iter().unzip();
    args.extend(values);
    Call { name, args, labels: &labels, span }.bind(declarations, &mut |_, _| Err(misplaced_lambda(span)))
}

pub(super) fn misplaced_lambda(span: Span) -> Diagnostic {
    let message = "a lambda can only be an argument of a function that takes one, such as `transform`";
    Diagnostic::new("INVALID_LAMBDA_FUNCTION_CALL.NON_HIGHER_ORDER_FUNCTION", message, span)
}

pub(super) fn wrong_count(name: &str, given: usize, span: Span) -> Diagnostic {
    let message = format!("`{name}` cannot take {given} argument{}", if given == 1 { "" } else { "s" });
    Diagnostic::new("WRONG_NUM_ARGS.WITHOUT_SUGGESTION", message, span)
}

pub(super) struct Call<'a> {
    pub name: &'a str,
    pub args: Vec<Expr>,
    /// The names of the last arguments.
    pub labels: &'a [Ident],
    pub span: Span,
}

/// A parameter, and the position of its argument unless it takes its default.
type Slot<'a> = (&'a Parameter, Option<usize>);

/// An overload that can take the call.
struct Candidate<'a> {
    declaration: &'static Declaration,
    signature: &'a Signature,
    slots: Vec<Slot<'a>>,
    letters: Letters,
    cost: u32,
}

impl Call<'_> {
    pub fn bind(
        self,
        declarations: impl IntoIterator<Item = &'static Declaration>,
        type_lambda: TypeLambda,
    ) -> Result<Bound> {
        let overloads: Vec<_> = (declarations.into_iter())
            .flat_map(|declaration| declaration.sql.iter().map(move |&text| (declaration, text)))
            .filter(|(_, text)| Signature::name_in(text).eq_ignore_ascii_case(self.name))
            .map(|(declaration, text)| (declaration, Signature::of(text)))
            .collect();
        let candidates = overloads.iter().filter_map(|(declaration, signature)| {
            let slots = self.arrange(signature).ok()?;
            let (letters, cost) = self.weigh(&slots)?;
            Some(Candidate { declaration, signature, slots, letters, cost })
        });
        match candidates.min_by_key(|candidate| candidate.cost) {
            Some(best) => self.finish(best, type_lambda),
            None => Err(self.refusal(&overloads)),
        }
    }

    /// Pairs each parameter with its argument.
    fn arrange<'s>(&self, signature: &'s Signature) -> Result<Vec<Slot<'s>>> {
        let (fixed, repeated) = match signature.parameters.split_last() {
            Some((last, others)) if last.repeats => (others, Some(last)),
            _ => (&signature.parameters[..], None),
        };
        let wrong_count = || wrong_count(self.name, self.args.len(), self.span);
        let positional = self.args.len() - self.labels.len();
        let mut slots: Vec<Slot> =
            fixed.iter().zip(0..).map(|(each, at)| (each, (at < positional).then_some(at))).collect();
        for at in fixed.len()..positional {
            slots.push((repeated.ok_or_else(wrong_count)?, Some(at)));
        }
        for (label, at) in self.labels.iter().zip(positional..) {
            let slot = slots.iter_mut().find(|(each, _)| each.name.is_some_and(|name| label.is(name)));
            if slot.ok_or_else(|| self.unknown_label(label, signature))?.1.replace(at).is_some() {
                let message = format!("the argument `{}` of `{}` is given twice", label.text, self.name);
                return Err(Diagnostic::new("DUPLICATE_ROUTINE_PARAMETER_ASSIGNMENT", message, label.span));
            }
        }
        match slots.iter().find(|(parameter, at)| at.is_none() && parameter.default.is_none()) {
            None => Ok(slots),
            Some((Parameter { name: Some(name), .. }, _)) if !self.labels.is_empty() => {
                let message = format!("`{}` needs its argument `{name}`", self.name);
                Err(Diagnostic::new("REQUIRED_PARAMETER_NOT_FOUND", message, self.span))
            }
            Some(_) => Err(wrong_count()),
        }
    }

    fn unknown_label(&self, label: &Ident, signature: &Signature) -> Diagnostic {
        let names: Vec<_> = signature.parameters.iter().filter_map(|parameter| parameter.name).collect();
        if names.is_empty() {
            return no_named_arguments(self.name, label.span);
        }
        let message = format!("`{}` has no parameter `{}`", self.name, label.text);
        let error = Diagnostic::new("UNRECOGNIZED_PARAMETER_NAME", message, label.span);
        match nearest(&label.text, names) {
            Some(name) => error.with_help(format!("did you mean `{name}`?")),
            None => error,
        }
    }

    /// What the letters stand for, and how harsh the casts are. `None` if an argument does not suit its parameter.
    fn weigh(&self, slots: &[Slot]) -> Option<(Letters, u32)> {
        let given = || slots.iter().filter_map(|&(parameter, at)| Some((parameter, &self.args[at?])));
        let mut letters = Letters::default();
        let is_on_array =
            matches!(slots.first(), Some((Parameter { pattern: Pattern::Array(_), repeats: false, .. }, _)));
        let rules = if is_on_array { Widening::Plain } else { Widening::KeepStrings };
        given().try_for_each(|(parameter, arg)| letters.widen(&parameter.pattern, arg.ty, rules))?;
        let cost = given().map(|(parameter, arg)| match (&parameter.pattern, &arg.op) {
            (Pattern::Lambda(..), Op::Lambda(_)) => Some(0),
            (_, Op::Lambda(_)) => None,
            (pattern, _) => {
                let target = letters.target(pattern, arg.ty)?;
                let allowed = !parameter.strict || only_widens(arg.ty, target);
                implicit_cost(arg.ty, target).filter(|_| allowed)
            }
        });
        let cost = cost.sum::<Option<u32>>()?;
        Some((letters, cost))
    }

    fn finish(self, candidate: Candidate, type_lambda: TypeLambda) -> Result<Bound> {
        let Candidate { declaration, signature, slots, mut letters, .. } = candidate;
        let mut given: Vec<_> = self.args.into_iter().map(Some).collect();
        let mut args = Vec::with_capacity(slots.len());
        for (parameter, at) in slots {
            let arg = match at.and_then(|at| given[at].take()) {
                Some(arg) => arg,
                None => literal::default(parameter.default.as_ref(), self.span)?,
            };
            args.push(match (&parameter.pattern, at) {
                (Pattern::Lambda(takes, gives), Some(at)) => {
                    check_variables(&arg, takes)?;
                    let types: Vec<_> = takes.iter().map(|pattern| letters.fill(pattern)).collect();
                    lambda_giving(type_lambda(at, &types)?, gives, &mut letters)?
                }
                (pattern, _) => {
                    let target = letters.target(pattern, arg.ty).unwrap_or(arg.ty);
                    let arg = convert(arg, target);
                    if parameter.constant { as_constant(arg, self.name)? } else { arg }
                }
            });
        }
        let ruled = declaration.rule.map(|rule| apply(rule, &args, self.span)).transpose()?;
        let ty = signature.result.as_ref().map(|result| letters.fill(result)).or(ruled).unwrap_or(Type::Void);
        Ok(Bound { declaration, args, ty })
    }

    fn refusal(&self, overloads: &[(&Declaration, Signature)]) -> Diagnostic {
        let is_lambda = |parameter: &Parameter| matches!(parameter.pattern, Pattern::Lambda(..));
        if let Some(lambda) = self.args.iter().find(|arg| matches!(arg.op, Op::Lambda(_)))
            && !overloads.iter().any(|(_, signature)| signature.parameters.iter().any(is_lambda))
        {
            return misplaced_lambda(lambda.span);
        }
        let (fitting, misfits): (Vec<_>, Vec<_>) =
            overloads.iter().map(|(_, signature)| self.arrange(signature)).partition(Result::is_ok);
        let error = match misfits.into_iter().find_map(Result::err) {
            Some(error) if fitting.is_empty() => error,
            _ => {
                let message = format!("`{}` cannot take {}", self.name, listed_types(&self.args));
                Diagnostic::new("DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE", message, self.span)
            }
        };
        // An operator has more overloads than anyone would read.
        let shown = if overloads.len() <= 6 { overloads } else { &[] };
        shown.iter().fold(error, |error, (_, signature)| error.with_note(format!("there is {}", signature.text)))
    }
}

pub(super) fn no_named_arguments(name: &str, span: Span) -> Diagnostic {
    Diagnostic::new("NAMED_PARAMETERS_NOT_SUPPORTED", format!("`{name}` takes no named arguments"), span)
}

fn only_widens(from: Type, to: Type) -> bool {
    wider(from, to, Widening::KeepStrings) == Some(to)
}

/// A lambda names each of its parameters, but may leave out a last `INT`, which is an element's position. A bare
/// expression in its place names none.
fn check_variables(lambda: &Expr, takes: &[Pattern]) -> Result<()> {
    let named = if let Op::Lambda(variables) = &lambda.op { variables.len() } else { 0 };
    if named == 0 || matches!(takes.get(named..), Some([] | [Pattern::Exact(Type::Int)])) {
        return Ok(());
    }
    let message = format!("this lambda has {named} parameters, where the function gives it {}", takes.len());
    Err(Diagnostic::new("INVALID_LAMBDA_FUNCTION_CALL.NUM_ARGS_MISMATCH", message, lambda.span))
}

/// Makes the body of `lambda` give what the signature says, or learns a letter from it.
fn lambda_giving(mut lambda: Expr, gives: &Pattern, letters: &mut Letters) -> Result<Expr> {
    if matches!(*gives, Pattern::Letter { letter, .. } if letters.get(letter).is_none()) {
        letters.widen(gives, lambda.ty, Widening::KeepStrings);
        return Ok(lambda);
    }
    let wanted = letters.fill(gives);
    if lambda.ty != Type::Void && !same_shape(lambda.ty, wanted) {
        return Err(unexpected_type(&lambda.args[0], &wanted.sql()));
    }
    lambda.args = lambda.args.into_iter().map(|body| convert(body, wanted)).collect();
    Ok(Expr::new(lambda.op, lambda.args, wanted, lambda.span))
}

fn as_constant(arg: Expr, function: &str) -> Result<Expr> {
    let Some(literal) = constant(&arg)? else {
        let message = format!("this argument of `{function}` must be a constant");
        return Err(Diagnostic::new("DATATYPE_MISMATCH.NON_FOLDABLE_INPUT", message, arg.span));
    };
    Ok(Expr::literal(literal, arg.ty, arg.span))
}

fn apply(rule: sparkql_runtime::function::Rule, args: &[Expr], span: Span) -> Result<Type> {
    let arena = Arena::new();
    // A constant that fails is left to fail on the rows that reach it.
    let constants: Vec<_> = args.iter().map(|arg| small_constant(arg).ok().flatten()).collect();
    let arguments: Vec<_> = (args.iter().zip(&constants))
        .map(|(arg, literal)| Argument {
            ty: arg.ty,
            constant: literal.as_ref().map(|literal| literal.to_value(arg.ty, &arena)),
            name: name_of(arg),
        })
        .collect();
    rule(&arguments).map_err(Diagnostic::at(span))
}
