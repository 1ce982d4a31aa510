//! From text to the tree.

mod call;
mod data_type;
mod expr;
mod literal;
mod mistake;
mod node;
mod query;
mod relation;
mod statement;

use pest::{Parser, Token, iterators::Pairs};
use sparkql_runtime::{Column, Type};

use self::{
    grammar::{Grammar, Rule},
    node::Node,
};
use super::{Expr, MAX_NESTING, Name, Script, too_deep, with_large_stack};
use crate::{Diagnostic, Result, Span};

#[allow(clippy::upper_case_acronyms)]
mod grammar {
    #[derive(pest_derive::Parser)]
    #[grammar = "syntax/parse/sql.pest"]
    #[grammar = "syntax/parse/keywords.pest"]
    pub struct Grammar;
}

/// Parses statements that are separated by semicolons.
pub fn parse(text: &str) -> Result<Script> {
    read(Rule::script, text, |node| {
        let statements = node.each(Rule::statement, statement::statements)?;
        Ok(Script { statements: statements.into_iter().flatten().collect() })
    })
}

/// Parses one expression: `price * 1.2`.
pub fn parse_expression(text: &str) -> Result<Expr> {
    read(Rule::only_expression, text, |node| expr::expr(node.get(Rule::expr)))
}

/// Parses a name, in which dots separate parts unless they are in backquotes.
pub fn parse_name(text: &str) -> Result<Name> {
    read(Rule::only_name, text, |node| Ok(node.get(Rule::name).name()))
}

/// Parses a type: `ARRAY<DECIMAL(10, 2)>`.
pub fn parse_type(text: &str) -> Result<Type> {
    read(Rule::only_type, text, |node| data_type::data_type(node.get(Rule::data_type)))
}

/// Parses columns: `id INT NOT NULL, tags ARRAY<STRING>`, or the same inside `STRUCT<..>`.
pub fn parse_schema(text: &str) -> Result<Vec<Column>> {
    read(Rule::only_schema, text, |node| {
        let columns = data_type::columns(node.find(Rule::struct_type).unwrap_or(node))?;
        Ok(columns.iter().map(|column| Column::new(&column.name.text, column.ty, column.nullable)).collect())
    })
}

fn read<T>(rule: Rule, text: &str, build: impl FnOnce(Node) -> Result<T>) -> Result<T> {
    with_large_stack(|| {
        let tokens = tokens(text)?;
        let mut pairs = Grammar::parse(rule, text).map_err(|error| mistake::describe(&error, text, &tokens))?;
        check_limits(pairs.clone())?;
        build(Node::root(pairs.next().expect("the entry rule has matched"), &tokens))
    })
}

/// Where each word, literal and symbol is.
fn tokens(text: &str) -> Result<Vec<Span>> {
    let pairs = Grammar::parse(Rule::tokens, text).map_err(|error| mistake::describe(&error, text, &[]))?;
    let tokens = pairs.flatten().filter(|pair| pair.as_rule() == Rule::token);
    Ok(tokens.map(|pair| Span::new(pair.as_span().start(), pair.as_span().end())).collect())
}

/// Refuses deep nesting, and the syntax that is read only so that it can be refused by name.
fn check_limits(pairs: Pairs<Rule>) -> Result<()> {
    let mut nesting = 0;
    for token in pairs.tokens() {
        match token {
            Token::Start { rule, pos } => {
                let span = Span::new(pos.pos(), pos.pos() + 1);
                nesting += usize::from(nests(rule));
                if nesting > MAX_NESTING {
                    return Err(too_deep(span));
                }
                if let Some(what) = unsupported(rule) {
                    return Err(Diagnostic::unsupported(what, span));
                }
            }
            Token::End { rule, .. } => nesting -= usize::from(nests(rule)),
        }
    }
    Ok(())
}

/// Every cycle in the grammar passes through one of these rules.
fn nests(rule: Rule) -> bool {
    use Rule::*;
    matches!(rule, group | source_group | nested_query | grouping_sets | array_type | map_type | struct_type)
        || matches!(rule, call | case | cast | structure | lambda | subscript)
}

fn unsupported(rule: Rule) -> Option<&'static str> {
    Some(match rule {
        Rule::unnamed_parameter => "a parameter written `?` rather than `:name`",
        Rule::interval_parameter => "a parameter inside an INTERVAL literal",
        Rule::column_default => "a column's DEFAULT",
        Rule::bucketing => "a bucketed or clustered table",
        Rule::row_format => "ROW FORMAT",
        Rule::table_like => "CREATE TABLE LIKE",
        Rule::nearest => "a NEAREST join",
        Rule::asof_join => "an ASOF join",
        Rule::bin_by => "BIN BY",
        Rule::block_sample => "TABLESAMPLE SYSTEM",
        Rule::script_transform => "SELECT TRANSFORM, which runs a script",
        Rule::computed_name => "IDENTIFIER of anything but a string literal, to name a function or a new view",
        Rule::java_class => "a function written in Java",
        _ => return None,
    })
}
