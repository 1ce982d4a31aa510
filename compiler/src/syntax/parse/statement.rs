//! Statements.

use super::{Node, Rule, call, data_type, expr, query, relation};
use crate::{
    Diagnostic, Result,
    syntax::{
        CreateTable, Describe, Description, Expr, ExprKind, Ident, IfExists, Insert, Object, Parameter, Property,
        Query, Routine, RoutineBody, Statement, StatementKind, Storage, Target, Verb,
    },
};

/// One statement, or one for each variable of a `DECLARE`.
pub fn statements(node: Node) -> Result<Vec<Statement>> {
    let (span, node) = (node.span(), node.first());
    let kinds = if node.rule() == Rule::declare { declare(&node)? } else { vec![statement(node)?] };
    Ok(kinds.into_iter().map(|kind| Statement { kind, span }).collect())
}

fn statement(node: Node) -> Result<StatementKind> {
    Ok(match node.rule() {
        Rule::query => StatementKind::Query(Box::new(query::query(node)?)),
        Rule::create_view if node.has(Rule::format) => {
            let columns = node.maybe(Rule::columns, data_type::columns)?.unwrap_or_default();
            StatementKind::CreateSource { target: target(&node)?, columns, storage: storage(&node)? }
        }
        Rule::create_view | Rule::cache_query => {
            let columns = node.find(Rule::view_columns).map(|columns| columns.idents()).unwrap_or_default();
            StatementKind::CreateView { target: target(&node)?, columns, query: Box::new(inner_query(&node)?) }
        }
        Rule::create_table => StatementKind::CreateTable(Box::new(create_table(&node)?)),
        Rule::create_routine => StatementKind::CreateRoutine(Box::new(routine(&node)?)),
        Rule::insert => StatementKind::Insert(Box::new(insert(&node)?)),
        Rule::insert_directory => {
            StatementKind::InsertDirectory { storage: storage(&node)?, query: Box::new(inner_query(&node)?) }
        }
        Rule::set_variables => match node.maybe(Rule::nested_query, query::term)? {
            Some(query) => StatementKind::SetVariablesFrom { names: node.names(), query: Box::new(query) },
            None => StatementKind::SetVariables(
                node.each(Rule::assignment, |each| Ok((each.first().name(), expr::inner(each)?)))?,
            ),
        },
        Rule::set_time_zone => StatementKind::SetTimeZone(node.maybe(Rule::value, expr::value)?),
        Rule::set => {
            let value = node.get(Rule::setting_value).ident().text;
            StatementKind::Set { key: node.get(Rule::setting).ident().text, value }
        }
        Rule::reset => StatementKind::Reset(node.find(Rule::setting).map(|key| key.ident().text)),
        Rule::drop => {
            let object = node.parts().find_map(|word| match word.rule() {
                Rule::VIEW => Some(Object::View),
                Rule::FUNCTION | Rule::MACRO => Some(Object::Routine),
                _ => None,
            });
            let object = object.unwrap_or(Object::Variable);
            StatementKind::Drop { object, name: node.get(Rule::name).name(), if_exists: node.has(Rule::IF) }
        }
        Rule::describe => StatementKind::Describe(Box::new(Describe {
            what: if node.has(Rule::HISTORY) { Description::History } else { Description::Detail },
            table: node.maybe(Rule::value, expr::value)?.unwrap_or_else(|| Expr::name(node.get(Rule::name).name())),
            limit: node.maybe(Rule::limit, |limit| limit.maybe(Rule::expr, expr::expr))?.flatten(),
        })),
        _ => StatementKind::Command { verb: verb(&node.first()), text: node.trimmed_text().to_owned() },
    })
}

fn verb(node: &Node) -> Verb {
    match node.rule() {
        Rule::tuning => Verb::Tuning,
        Rule::destructive => Verb::Destructive(node.text().to_uppercase()),
        _ => {
            let word =
                |word: Node| if word.rule() == Rule::DESC { "DESCRIBE".into() } else { word.text().to_uppercase() };
            Verb::Other(node.parts().map(word).collect::<Vec<_>>().join(" "))
        }
    }
}

/// The query among the parts of `node`, under any `WITH` that the statement starts with.
fn inner_query(node: &Node) -> Result<Query> {
    query::with(node, query::query(node.get(Rule::query))?)
}

fn target(node: &Node) -> Result<Target> {
    let if_exists = match (node.has(Rule::REPLACE), node.find(Rule::IF)) {
        (true, Some(word)) => {
            return Err(word.unexpected().with_note("OR REPLACE and IF NOT EXISTS contradict each other"));
        }
        (true, None) => IfExists::Replace,
        (false, Some(_)) => IfExists::Keep,
        (false, None) => IfExists::Fail,
    };
    Ok(Target { name: node.get(Rule::name).name(), global: node.has(Rule::GLOBAL), if_exists })
}

/// A clause that may be written once.
fn clause<'a>(node: &Node<'a>, rule: Rule) -> Result<Option<Node<'a>>> {
    match node.all(rule).nth(1) {
        Some(again) => Err(Diagnostic::new("DUPLICATE_CLAUSES", "this clause is given twice", again.span())),
        None => Ok(node.find(rule)),
    }
}

fn storage(node: &Node) -> Result<Storage> {
    let format = clause(node, Rule::format)?.map(|format| relation::dotted(&format.get(Rule::name)));
    let mut options = clause(node, Rule::options)?.map_or(Ok(Vec::new()), |options| relation::properties(&options))?;
    if let Some(path) = clause(node, Rule::location)?.as_ref().unwrap_or(node).maybe(Rule::value, expr::value)? {
        if let Some(again) = options.iter().find(|option| option.key.is("path")) {
            return Err(Diagnostic::new("DUPLICATE_CLAUSES", "the path is given twice", again.key.span));
        }
        options.push(Property { key: Ident::new("path", path.span), value: path });
    }
    Ok(Storage { format: format.unwrap_or_else(|| Ident::new("parquet", node.span())), options })
}

fn create_table(node: &Node) -> Result<CreateTable> {
    let mut columns = node.maybe(Rule::columns, data_type::columns)?.unwrap_or_default();
    let mut partitioned_by = Vec::new();
    if let Some(clause) = clause(node, Rule::partitioned_by)? {
        let names = clause.parts().map(|part| part.find(Rule::identifier).unwrap_or(part));
        partitioned_by.extend(names.filter(|name| name.rule() == Rule::identifier).map(|name| name.ident()));
        columns.extend(data_type::columns(clause)?);
    }
    let query = node.maybe(Rule::query, query::query)?;
    Ok(CreateTable { target: target(node)?, columns, storage: storage(node)?, partitioned_by, query })
}

fn insert(node: &Node) -> Result<Insert> {
    let value = |each: Node| Ok((each.first().ident(), each.maybe(Rule::value, expr::value)?));
    Ok(Insert {
        table: node.get(Rule::name).name(),
        overwrite: node.has(Rule::OVERWRITE),
        partition: node.maybe(Rule::partition, |list| list.each(Rule::partition_value, value))?.unwrap_or_default(),
        columns: node.listed_idents(),
        by_name: node.has(Rule::BY),
        query: inner_query(node)?,
    })
}

fn routine(node: &Node) -> Result<Routine> {
    let Target { name, if_exists, .. } = target(node)?;
    let parameters = node.each(Rule::routine_parameter, |parameter| {
        let ty = parameter.maybe(Rule::data_type, data_type::data_type)?;
        Ok(Parameter { name: parameter.first().ident(), ty, default: parameter.maybe(Rule::expr, expr::expr)? })
    })?;
    let body = match routine_value(node)? {
        value if !node.has(Rule::TABLE) => {
            RoutineBody::Scalar { value, returns: node.maybe(Rule::data_type, data_type::data_type)? }
        }
        Expr { kind: ExprKind::Subquery(query), .. } => {
            RoutineBody::Table { query, returns: node.maybe(Rule::columns, data_type::columns)?.unwrap_or_default() }
        }
        _ => return Err(node.get(Rule::routine_value).unexpected().with_note("a table must be given by a query")),
    };
    Ok(Routine { name: call::function_name(name)?, is_macro: node.has(Rule::MACRO), if_exists, parameters, body })
}

/// A routine's body, with a query as a subquery.
fn routine_value(node: &Node) -> Result<Expr> {
    let query = match node.find(Rule::routine_value) {
        None => inner_query(node)?,
        Some(body) => match (expr::inner(body.clone())?, query::tail_start(&body)) {
            (value, None) => return Ok(value),
            (Expr { kind: ExprKind::Subquery(first), .. }, _) => query::tail(*first, &body)?,
            (_, Some(tail)) => return Err(tail.unexpected()),
        },
    };
    Ok(Expr { span: query.span, kind: ExprKind::Subquery(Box::new(query)) })
}

fn declare(node: &Node) -> Result<Vec<StatementKind>> {
    let (ty, value) = (node.maybe(Rule::data_type, data_type::data_type)?, node.maybe(Rule::expr, expr::expr)?);
    if ty.is_none() && value.is_none() {
        let message = "a variable needs a type or a DEFAULT";
        return Err(Diagnostic::new("INVALID_SQL_SYNTAX.VARIABLE_TYPE_OR_DEFAULT_REQUIRED", message, node.span()));
    }
    let replace = node.has(Rule::REPLACE);
    let names = node.names().into_iter().filter_map(|mut name| name.parts.pop());
    Ok(names.map(|name| StatementKind::Declare { name, replace, ty, value: value.clone() }).collect())
}
