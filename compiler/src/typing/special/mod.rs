//! Special forms: the calls that no signature can describe, because they evaluate lazily, take their type from a
//! value, or choose their own casts. Each is typed here, mostly in terms of declared functions.

mod csv;
mod json;
mod nested;
mod scalar;
mod table;

pub(super) use nested::structure;
pub use table::SPECIAL_FORMS;

use super::{bind::wrong_count, coerce::unify, functions::declared, signature::Signature};
use crate::{
    Diagnostic, Result, Span,
    plan::{Expr, Ids},
};

pub struct SpecialForm {
    /// The reference's heading for it.
    pub family: &'static str,
    /// For the reference. Only the names in them have a meaning here.
    pub sql: &'static [&'static str],
    pub doc: &'static str,
    pub example: (&'static str, &'static str),
    pub(super) build: fn(Form) -> Result<Expr>,
}

impl SpecialForm {
    pub(super) fn named(name: &str) -> Option<&'static SpecialForm> {
        SPECIAL_FORMS
            .iter()
            .find(|form| form.sql.iter().any(|text| Signature::name_in(text).eq_ignore_ascii_case(name)))
    }
}

/// One call of a special form.
pub(super) struct Form<'a> {
    pub ids: &'a Ids,
    /// In lower case.
    pub name: &'a str,
    pub args: Vec<Expr>,
    pub span: Span,
}

impl Form<'_> {
    fn wrong_count(&self) -> Diagnostic {
        wrong_count(self.name, self.args.len(), self.span)
    }

    /// The arguments, if there are just `N`.
    fn exactly<const N: usize>(&mut self) -> Result<[Expr; N]> {
        let error = self.wrong_count();
        std::mem::take(&mut self.args).try_into().map_err(|_| error)
    }

    /// The arguments, if there are `least` or more.
    fn at_least(&mut self, least: usize) -> Result<Vec<Expr>> {
        if self.args.len() < least { Err(self.wrong_count()) } else { Ok(std::mem::take(&mut self.args)) }
    }

    fn unify(&self, args: Vec<Expr>) -> Result<Vec<Expr>> {
        unify(args, &format!("the arguments of `{}`", self.name), self.span)
    }

    /// A call of the declared function that has the form's name.
    fn declared(&self, args: Vec<Expr>) -> Result<Expr> {
        declared(self.name, args, self.span)
    }
}
