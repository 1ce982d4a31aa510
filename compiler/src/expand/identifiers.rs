//! `IDENTIFIER(text)`, where the text is known from the script alone: literals and variables, perhaps joined.

use std::collections::HashMap;

use sparkql_runtime::Type;

use crate::{
    Diagnostic, Result, Span,
    syntax::{
        BinaryOp, Call, Expr, ExprKind, Name, Object, Part, Relation, RelationKind, Rewriter, Statement, StatementKind,
        Tree, parse_name,
    },
};

#[derive(Default)]
pub struct Identifiers {
    /// The variables that hold strings, by name in lower case, each with its text if that is known.
    variables: HashMap<String, Option<String>>,
}

impl Identifiers {
    /// Puts names in the place of the clauses in `statement`, and notes what it does to variables.
    pub fn expand(&mut self, statement: &mut Statement) -> Result<()> {
        if let StatementKind::CreateRoutine(_) = statement.kind {
            // A name in a routine may be one of its parameters.
            return statement.walk_mut(&mut Identifiers::default());
        }
        statement.walk_mut(self)?;
        let mut changes = Vec::new();
        match &statement.kind {
            StatementKind::Declare { name, ty, value, .. } => {
                let text = value.as_ref().and_then(|value| self.text(value));
                let is_string = ty.map_or(text.is_some(), |ty| ty == Type::String);
                let key = name.text.to_lowercase();
                if is_string {
                    self.variables.insert(key, text)
                } else {
                    self.variables.remove(&key)
                };
            }
            StatementKind::SetVariables(set) => {
                changes.extend(set.iter().map(|(name, value)| (name, self.text(value))))
            }
            StatementKind::SetVariablesFrom { names, .. } => changes.extend(names.iter().map(|name| (name, None))),
            StatementKind::Drop { object: Object::Variable, name, .. } => changes.push((name, None)),
            _ => {}
        }
        for (name, text) in changes {
            if let Some(known) = variable(name).and_then(|key| self.variables.get_mut(&key)) {
                *known = text;
            }
        }
        Ok(())
    }

    fn text(&self, expr: &Expr) -> Option<String> {
        match &expr.kind {
            ExprKind::Name(name) => self.variables.get(&variable(name)?)?.clone(),
            ExprKind::Binary(BinaryOp::Concat, left, right) => Some(self.text(left)? + &self.text(right)?),
            ExprKind::Call(call) if call.name.is("concat") => call.args.iter().map(|arg| self.text(arg)).collect(),
            ExprKind::Cast { value, ty: Type::String, .. } => self.text(value),
            _ => expr.as_string().map(str::to_owned),
        }
    }

    /// The name that `call` stands for, if it is a clause.
    fn name(&self, call: &Call) -> Result<Option<Name>> {
        let (true, [argument]) = (call.name.is("identifier"), call.args.as_slice()) else { return Ok(None) };
        let span = argument.span;
        let text = self.text(argument).ok_or_else(|| unknown(span))?;
        let mut name = parse_name(&text).map_err(|error| Diagnostic { span, ..error })?;
        name.parts.iter_mut().for_each(|part| part.span = span);
        Ok(Some(name))
    }
}

impl Rewriter for Identifiers {
    type Error = Diagnostic;

    fn expr(&mut self, expr: &mut Expr) -> Result<()> {
        if let ExprKind::Call(call) = &expr.kind
            && let Some(name) = self.name(call)?
        {
            expr.kind = ExprKind::Name(name);
        }
        expr.walk_children_mut(self)
    }

    fn relation(&mut self, relation: &mut Relation) -> Result<()> {
        if let RelationKind::Function { call, .. } = &relation.kind
            && let Some(name) = self.name(call)?
        {
            relation.kind = RelationKind::Table { name, as_of: None, options: Vec::new() };
        }
        relation.walk_children_mut(self)
    }
}

/// The last part of `name` in lower case, if a variable could have that name.
fn variable(name: &Name) -> Option<String> {
    let (last, homes) = name.parts.split_last()?;
    homes.iter().all(|home| home.is("system") || home.is("session")).then(|| last.text.to_lowercase())
}

fn unknown(span: Span) -> Diagnostic {
    Diagnostic::unsupported("IDENTIFIER of a parameter or a computed value", span)
        .with_help("give it string literals, or variables that are set to them, joined by ||")
}
