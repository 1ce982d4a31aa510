//! Turns the syntax tree into a plan: finds what each name means, and which operators each clause stands for.
//!
//! This stage never knows how a scalar expression is typed, how a file is read, or which plan would be fastest. It
//! leaves subqueries and lateral joins as they are written, reading the columns around them by id.

mod aggregate;
mod block;
mod cte;
mod derived;
mod files;
mod from;
mod generator;
mod group;
mod join;
mod json_table;
mod label;
mod late_pivot;
mod namespace;
mod pipe;
mod query;
mod regroup;
mod reshape;
mod select;
mod session_window;
mod set;
mod settings;
mod star;
mod statement;
mod time_window;
mod variable;
mod view;
mod window;
mod write;

use std::collections::{HashMap, HashSet};

use sparkql_runtime::error::nearest;

use self::{files::Opened, settings::Settings, variable::Variable, view::Entry};
use crate::{
    Diagnostic, Host, Result, Span,
    plan::{Ids, Parameter, Pivot, Script, Statement},
    syntax::{self, ExprKind, Ident, Literal, Tree},
};

/// The plan of a script whose macros are expanded and whose statements are routed.
pub fn script(script: &syntax::Script, host: &mut dyn Host) -> Result<Script> {
    let mut resolver = Resolver::new(host);
    script.statements.iter().try_for_each(|statement| resolver.statement(statement))?;
    let Resolver { parameters, writes: mut statements, result, result_pivot, ids, .. } = resolver;
    let (pivot, finders) = result_pivot.unzip();
    statements.extend(finders.into_iter().flatten());
    statements.extend(result.transpose()?);
    Ok(Script { parameters, statements, ids, pivot, ..Script::default() })
}

/// Every mistake that does not follow from another, in the script's order.
///
/// Resolution stops at a statement's first mistake. So a `NULL`, which fits almost anywhere, takes the place of each
/// faulty expression, and the script is resolved again.
pub fn check(script: &syntax::Script, host: &mut dyn Host) -> Vec<Diagnostic> {
    const MOST_ROUNDS: usize = 100;
    let covers = |outer: Span, inner: Span| outer.start <= inner.start && inner.end <= outer.end;
    let (mut script, mut mistakes, mut blanked) = (script.clone(), Vec::<Diagnostic>::new(), Vec::new());
    for _ in 0..MOST_ROUNDS {
        let before = blanked.len();
        for mistake in first_mistakes(&script, host) {
            let mut pending = true;
            let follows = blanked.iter().any(|&span| covers(mistake.span, span));
            script.rewrite(|expr: &mut syntax::Expr| {
                let is_null = expr.kind == ExprKind::Literal(Literal::Null);
                if covers(expr.span, mistake.span) && !is_null && std::mem::take(&mut pending) {
                    expr.kind = ExprKind::Literal(Literal::Null);
                    blanked.push(expr.span);
                }
            });
            if !follows && !mistakes.iter().any(|known| known.error.message() == mistake.error.message()) {
                mistakes.push(mistake);
            }
        }
        if blanked.len() == before {
            break;
        }
    }
    mistakes.sort_by_key(|mistake| mistake.span.start);
    mistakes
}

/// The first mistake of each statement. A statement that only reads a faulty view adds none.
fn first_mistakes(script: &syntax::Script, host: &mut dyn Host) -> Vec<Diagnostic> {
    let mut resolver = Resolver::new(host);
    let mut mistakes = Vec::<Diagnostic>::new();
    for statement in &script.statements {
        let Err(mistake) = resolver.statement(statement) else { continue };
        resolver.remember_failure(statement, &mistake);
        if !mistakes.iter().any(|known| known.span.start == mistake.span.start && known.error == mistake.error) {
            mistakes.push(mistake);
        }
    }
    mistakes.extend(resolver.result.and_then(Result::err));
    mistakes
}

/// The columns of the view or table `name`, as it stands at the end of the script.
pub fn view_columns(script: &syntax::Script, host: &mut dyn Host, name: &str) -> Result<Vec<sparkql_runtime::Column>> {
    let mut resolver = Resolver::new(host);
    script.statements.iter().try_for_each(|statement| resolver.statement(statement))?;
    let parts = name.split('.').map(|part| Ident::new(part, Span::default())).collect();
    let table = resolver.stored(&syntax::Name { parts })?;
    Ok(table.names.outputs().map(|output| output.column.described()).collect())
}

/// What the statements so far have left behind.
struct Resolver<'a> {
    host: &'a mut dyn Host,
    ids: Ids,
    /// The first id of the current statement.
    first_id: u32,
    parameters: Vec<Parameter>,
    session: Session<'a>,
    /// The views that are being read, outermost first.
    reading: Vec<String>,
    opened: Vec<Opened>,
    pivot_values: reshape::FoundValues,
    /// Aggregates in a subquery that read only the columns of a query around it, and so belong to that query.
    outer_aggregates: Vec<aggregate::Aggregated>,
    /// The writes that have not run yet.
    writes: Vec<Statement>,
    /// The latest query, or why it cannot be the result.
    result: Option<Result<Statement>>,
    /// Its pivot, if the data decides its columns, and the statements that find those.
    result_pivot: Option<(Pivot, Vec<Statement>)>,
    late_pivots: Vec<late_pivot::LatePivot>,
}

/// What names mean outside any query. The keys are [`folded`].
#[derive(Clone, Default)]
struct Session<'a> {
    tables: HashMap<String, Entry<'a>>,
    variables: HashMap<String, Variable<'a>>,
    settings: Settings,
}

impl<'a> Resolver<'a> {
    fn new(host: &'a mut dyn Host) -> Self {
        Resolver {
            host,
            ids: Ids::default(),
            first_id: 0,
            parameters: Vec::new(),
            session: Session::default(),
            reading: Vec::new(),
            opened: Vec::new(),
            pivot_values: HashMap::new(),
            outer_aggregates: Vec::new(),
            writes: Vec::new(),
            result: None,
            result_pivot: None,
            late_pivots: Vec::new(),
        }
    }
}

/// A name in the one spelling that stands for all its letter cases.
fn folded(name: &str) -> String {
    name.chars().flat_map(char::to_lowercase).collect()
}

/// The first of `names` that comes a second time.
fn repeated<'n>(names: impl IntoIterator<Item = (&'n str, Span)>) -> Option<(&'n str, Span)> {
    let mut seen = HashSet::new();
    names.into_iter().find(|(name, _)| !seen.insert(folded(name)))
}

/// Adds the one of `known` that `name` most likely misspells, or else the first few of them.
fn with_suggestion(mistake: Diagnostic, name: &str, known: &[&str]) -> Diagnostic {
    const SHOWN: usize = 12;
    if let Some(near) = nearest(name, known.iter().copied()).filter(|&near| near != name) {
        return mistake.with_help(format!("did you mean `{near}`?"));
    }
    if known.is_empty() {
        return mistake;
    }
    let shown: Vec<_> = known.iter().take(SHOWN).map(|name| format!("`{name}`")).collect();
    let more = if known.len() > SHOWN { format!(" and {} more", known.len() - SHOWN) } else { String::new() };
    mistake.with_note(format!("the names here are {}{more}", shown.join(", ")))
}
