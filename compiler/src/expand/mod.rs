//! Replaces each call of a macro or SQL function with what it stands for.
//!
//! Expansion works on the syntax tree alone. It never knows a table's columns or an expression's type, so where the
//! meaning of a name depends on them it arranges the query such that resolving the name gives the right answer.

mod arguments;
mod columns;
mod identifiers;
mod native;
mod ordinals;
mod substitute;
mod views;

use std::{collections::HashMap, rc::Rc};

pub use self::native::Macros;
use self::{identifiers::Identifiers, native::Native, views::Views};
use crate::{
    Diagnostic, Result,
    syntax::{
        Alias, Body, Call, Expr, ExprKind, Ident, IfExists, Item, MAX_CHAIN, MAX_NESTING, Name, Object, Part, Query,
        Relation, RelationKind, Rewriter, Routine, RoutineBody, Script, Statement, StatementKind, Tree,
        with_large_stack,
    },
    typing::is_built_in,
};

/// How many expressions the macros of one script can make. Each level of macros can double the number.
const MAX_SIZE: usize = 1_000_000;

/// As deep as the parser lets a tree be.
const MAX_DEPTH: usize = MAX_CHAIN + 4 * MAX_NESTING;

/// Expands the script's own macros and functions, those in `macros`, `all_columns_except` and `IDENTIFIER`. No
/// definition is left.
pub fn expand(script: Script, macros: &Macros) -> Result<Script> {
    with_large_stack(|| {
        let mut expander = Expander { macros, routines: HashMap::new(), active: Vec::new(), depth: 0, room: MAX_SIZE };
        let (mut statements, mut identifiers, mut views) = (Vec::new(), Identifiers::default(), Views::default());
        for mut statement in script.statements {
            identifiers.expand(&mut statement)?;
            match statement.kind {
                StatementKind::CreateRoutine(routine) => {
                    let is_function = !routine.is_macro;
                    expander.define(*routine)?;
                    if is_function {
                        statements.extend(views.replacements(|view| expander.statement(view).ok()));
                    }
                }
                StatementKind::Drop { object: Object::Routine, name, if_exists } => {
                    expander.forget(&name, if_exists)?
                }
                _ => {
                    let expanded = expander.statement(&statement)?;
                    views.note(statement, &expanded);
                    statements.push(expanded);
                }
            }
        }
        Ok(Script { statements })
    })
}

struct Expander<'m> {
    macros: &'m Macros,
    /// By name, in lower case.
    routines: HashMap<String, Rc<Routine>>,
    /// The calls whose expansions are being walked, outermost first.
    active: Vec<Ident>,
    depth: usize,
    /// What is left of [`MAX_SIZE`].
    room: usize,
}

enum Definition<'m> {
    Sql(Rc<Routine>),
    Native(&'m Native),
}

impl Definition<'_> {
    fn is_function(&self) -> bool {
        matches!(self, Definition::Sql(routine) if !routine.is_macro)
    }
}

impl<'m> Expander<'m> {
    fn statement(&mut self, written: &Statement) -> Result<Statement> {
        let mut statement = written.clone();
        // An expansion that failed may have left these behind.
        (self.active, self.depth) = (Vec::new(), 0);
        statement.walk_mut(self)?;
        columns::expand(&mut statement)?;
        Ok(statement)
    }

    fn define(&mut self, routine: Routine) -> Result<()> {
        arguments::check_parameters(&routine)?;
        let name = &routine.name;
        match (self.find(name), routine.if_exists) {
            (Some(_), IfExists::Keep) => {}
            (Some(_), IfExists::Fail) => {
                let error = Diagnostic::new("ROUTINE_ALREADY_EXISTS", format!("{name} is already defined"), name.span);
                return Err(error.with_help("CREATE OR REPLACE takes its place"));
            }
            _ => _ = self.routines.insert(name.text.to_lowercase(), Rc::new(routine)),
        }
        Ok(())
    }

    fn forget(&mut self, name: &Name, if_exists: bool) -> Result<()> {
        let removed = name.parts.last().and_then(|name| self.routines.remove(&name.text.to_lowercase()));
        if removed.is_none() && !if_exists {
            let message = format!("this script has not defined {name}");
            return Err(Diagnostic::new("ROUTINE_NOT_FOUND", message, name.span()));
        }
        Ok(())
    }

    fn find(&self, name: &Ident) -> Option<Definition<'m>> {
        let name = name.text.to_lowercase();
        self.routines
            .get(&name)
            .cloned()
            .map(Definition::Sql)
            .or_else(|| self.macros.get(&name).map(Definition::Native))
    }

    /// A macro hides one of Spark's functions, but a SQL function is hidden by it unless the call says `session.`.
    fn called(&self, call: &Call) -> Option<Definition<'m>> {
        let is_hidden = || !call.in_session && is_built_in(&call.name.text);
        self.find(&call.name).filter(|definition| !(definition.is_function() && is_hidden()))
    }

    /// Starts on the expansion of `call`, whose arguments have been expanded.
    fn enter(&mut self, call: &Call) -> Result<()> {
        let name = &call.name;
        if !call.is_plain() {
            let message = format!("{name} cannot take DISTINCT, FILTER, WITHIN GROUP, IGNORE NULLS or OVER");
            return Err(Diagnostic::new("INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX", message, name.span));
        }
        if let Some(first) = self.active.iter().position(|active| active.is(&name.text)) {
            let cycle: Vec<_> = self.active[first..].iter().chain([name]).map(Ident::to_string).collect();
            let message = format!("{name} calls itself: {}", cycle.join(" -> "));
            return Err(Diagnostic::new("RECURSIVE_MACRO", message, name.span));
        }
        self.active.push(name.clone());
        Ok(())
    }

    /// Expands the macros in `expansion`, which the last [`Expander::enter`] led to. It is `None` if it has no room.
    fn finish<T: Tree>(&mut self, expansion: Option<T>) -> Result<T> {
        let fitted = expansion.and_then(|tree| Some((self.room.checked_sub(size(&tree))?, tree)));
        let Some((room, mut expansion)) = fitted else {
            return Err(self.too_big(&format!("more than {MAX_SIZE} expressions")));
        };
        self.room = room;
        expansion.walk_mut(self)?;
        self.active.pop();
        Ok(expansion)
    }

    fn too_big(&self, what: &str) -> Diagnostic {
        let name = &self.active[0];
        Diagnostic::new("MACRO_TOO_LARGE", format!("{name} expands to {what}"), name.span)
    }

    /// Runs `walk` one level further down the tree.
    fn deeper(&mut self, walk: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if self.depth > MAX_DEPTH && !self.active.is_empty() {
            return Err(self.too_big(&format!("SQL that is more than {MAX_DEPTH} levels deep")));
        }
        self.depth += 1;
        walk(self)?;
        self.depth -= 1;
        Ok(())
    }

    fn expand_expr(&mut self, expr: &mut Expr) -> Result<()> {
        expr.walk_children_mut(self)?;
        let ExprKind::Call(call) = &expr.kind else { return Ok(()) };
        let Some(definition) = self.called(call) else { return Ok(()) };
        self.enter(call)?;
        let expansion = match definition {
            Definition::Native(Native::Scalar(make)) => Some(native::placed(make(call)?, expr.span)),
            Definition::Sql(routine) => match &routine.body {
                RoutineBody::Scalar { value, returns } => {
                    let values = arguments::assign(&routine, call)?;
                    substitute::scalar(&routine, value, &values, self.room)
                        .map(|value| arguments::cast(value, *returns))
                }
                RoutineBody::Table { .. } => return Err(not_scalar(&call.name)),
            },
            Definition::Native(Native::Table(_)) => return Err(not_scalar(&call.name)),
        };
        expr.kind = self.finish(expansion)?.kind;
        Ok(())
    }

    fn expand_relation(&mut self, relation: &mut Relation) -> Result<()> {
        relation.walk_children_mut(self)?;
        let RelationKind::Function { call, lateral } = &relation.kind else { return Ok(()) };
        let Some(definition) = self.called(call) else { return Ok(()) };
        self.enter(call)?;
        let expansion = match definition {
            Definition::Native(Native::Table(make)) => Some(native::placed(make(call)?, relation.span)),
            Definition::Sql(routine) => match &routine.body {
                RoutineBody::Table { query, returns } => {
                    let values = arguments::assign(&routine, call)?;
                    let query = substitute::table(&routine, query, &values, self.room);
                    query.map(|query| arguments::cast_columns(query, &routine.name, returns))
                }
                RoutineBody::Scalar { .. } => return Err(not_table(&call.name)),
            },
            Definition::Native(Native::Scalar(_)) => return Err(not_table(&call.name)),
        };
        let query = Box::new(self.finish(expansion)?);
        relation.alias.get_or_insert_with(|| Alias { name: call.name.clone(), columns: Vec::new() });
        relation.kind = RelationKind::Subquery { query, lateral: *lateral };
        Ok(())
    }

    fn keep_unexpanded(&self, item: &mut Item) {
        let is_function = |expr: &Expr| match &expr.kind {
            ExprKind::Call(call) => self.called(call).is_some_and(|definition| definition.is_function()),
            _ => false,
        };
        if item.aliases.is_empty() && item.expr.exists(is_function) {
            item.unexpanded = Some(Box::new(item.expr.clone()));
        }
    }
}

impl Rewriter for Expander<'_> {
    type Error = Diagnostic;

    fn expr(&mut self, expr: &mut Expr) -> Result<()> {
        self.deeper(|expander| expander.expand_expr(expr))
    }

    fn relation(&mut self, relation: &mut Relation) -> Result<()> {
        self.deeper(|expander| expander.expand_relation(relation))
    }

    fn query(&mut self, query: &mut Query) -> Result<()> {
        if let Body::Select(select) = &mut query.body {
            select.items.iter_mut().for_each(|item| self.keep_unexpanded(item));
        }
        self.deeper(|expander| ordinals::keeping_values(query, |query| query.walk_children_mut(expander)))
    }
}

/// One more than the number of expressions in `tree`.
fn size(tree: &impl Tree) -> usize {
    let mut size = 1;
    tree.visit(|_: &Expr| size += 1);
    size
}

fn not_scalar(name: &Ident) -> Diagnostic {
    Diagnostic::new("NOT_A_SCALAR_FUNCTION", format!("{name} gives a table, so it belongs in FROM"), name.span)
}

fn not_table(name: &Ident) -> Diagnostic {
    Diagnostic::new("NOT_A_TABLE_FUNCTION", format!("{name} gives a value, so it cannot stand in FROM"), name.span)
}
