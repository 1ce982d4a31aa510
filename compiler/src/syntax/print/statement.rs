//! Statements.

use std::fmt::{self, Display, Formatter};

use super::{clause, data_type, expr::value, list, optional, query::subquery, word};
use crate::syntax::{
    ColumnDefinition, CreateTable, Description, IfExists, Insert, Object, Parameter, Routine, RoutineBody, Script,
    Statement, StatementKind, Storage, Target,
};

impl Display for Script {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let mut statements = self.statements.iter().enumerate();
        statements.try_for_each(|(index, statement)| writeln!(out, "{}{statement};", word(index > 0, "\n")))
    }
}

/// `CREATE what`, with the words for `if_exists` on either side.
fn create(what: &str, if_exists: IfExists) -> String {
    let replace = word(if_exists == IfExists::Replace, "OR REPLACE ");
    format!("CREATE {replace}{what}{}", word(if_exists == IfExists::Keep, " IF NOT EXISTS"))
}

fn create_view(target: &Target) -> String {
    let what = if target.global { "GLOBAL TEMP VIEW" } else { "TEMP VIEW" };
    format!("{} {}", create(what, target.if_exists), target.name)
}

/// The key or value of a `SET`, in backquotes unless it is plain.
fn setting(text: &str) -> String {
    let is_plain = text.chars().all(|character| character.is_ascii_alphanumeric() || "._".contains(character));
    if is_plain && !text.is_empty() { text.to_owned() } else { format!("`{}`", text.replace('`', "``")) }
}

impl Display for Statement {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match &self.kind {
            StatementKind::Query(query) => query.fmt(out),
            StatementKind::CreateView { target, columns, query } => {
                write!(out, "{}{} AS\n{query}", create_view(target), clause(" (", columns, ")"))
            }
            StatementKind::CreateSource { target, columns, storage } => {
                write!(out, "{}{}\n{storage}", create_view(target), clause(" (", columns, ")"))
            }
            StatementKind::CreateTable(table) => table.fmt(out),
            StatementKind::Insert(insert) => insert.fmt(out),
            StatementKind::InsertDirectory { storage, query } => {
                write!(out, "INSERT OVERWRITE DIRECTORY {storage}\n{query}")
            }
            StatementKind::CreateRoutine(routine) => routine.fmt(out),
            StatementKind::Declare { name, replace, ty, value } => {
                write!(out, "DECLARE {}VARIABLE {name}", word(*replace, "OR REPLACE "))?;
                write!(out, "{}{}", optional(" ", &data_type(ty)), optional(" DEFAULT ", value))
            }
            StatementKind::SetVariables(assignments) => {
                write!(out, "SET VAR {}", list(assignments.iter().map(|(name, value)| format!("{name} = {value}"))))
            }
            StatementKind::SetVariablesFrom { names, query } => {
                write!(out, "SET VAR ({}) = {}", list(names), subquery(query))
            }
            StatementKind::SetTimeZone(Some(zone)) => write!(out, "SET TIME ZONE {}", value(zone)),
            StatementKind::SetTimeZone(None) => out.write_str("SET TIME ZONE LOCAL"),
            StatementKind::Set { key, value } => write!(out, "SET {} = {}", setting(key), setting(value)),
            StatementKind::Reset(key) => write!(out, "RESET{}", optional(" ", &key.as_deref().map(setting))),
            StatementKind::Drop { object, name, if_exists } => {
                let object = match object {
                    Object::View => "VIEW",
                    Object::Routine => "TEMPORARY FUNCTION",
                    Object::Variable => "TEMPORARY VARIABLE",
                };
                write!(out, "DROP {object} {}{name}", word(*if_exists, "IF EXISTS "))
            }
            StatementKind::Describe(describe) => {
                write!(
                    out,
                    "DESCRIBE {} {}{}",
                    describe.what,
                    value(&describe.table),
                    optional(" LIMIT ", &describe.limit)
                )
            }
            StatementKind::Command { text, .. } => out.write_str(text),
        }
    }
}

impl Display for Description {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_str(if *self == Description::History { "HISTORY" } else { "DETAIL" })
    }
}

impl Display for ColumnDefinition {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{} {}{}", self.name, self.ty.sql(), word(!self.nullable, " NOT NULL"))
    }
}

impl Display for Storage {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "USING {}{}", self.format, clause(" OPTIONS (", &self.options, ")"))
    }
}

impl Display for CreateTable {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let CreateTable { target, columns, storage, partitioned_by, query } = self;
        write!(out, "{} {}{}\n{storage}", create("TABLE", target.if_exists), target.name, clause(" (", columns, ")"))?;
        write!(out, "{}{}", clause("\nPARTITIONED BY (", partitioned_by, ")"), optional(" AS\n", query))
    }
}

impl Display for Insert {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "INSERT {} {}", if self.overwrite { "OVERWRITE" } else { "INTO" }, self.table)?;
        let partition = self.partition.iter();
        let partition: Vec<_> =
            partition.map(|(name, fixed)| format!("{name}{}", optional(" = ", &fixed.as_ref().map(value)))).collect();
        write!(out, "{}{}", clause(" PARTITION (", &partition, ")"), clause(" (", &self.columns, ")"))?;
        write!(out, "{}\n{}", word(self.by_name, " BY NAME"), self.query)
    }
}

impl Display for Routine {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let (what, body_word) = if self.is_macro { ("MACRO", "AS") } else { ("TEMPORARY FUNCTION", "RETURN") };
        write!(out, "{} {}({})", create(what, self.if_exists), self.name, list(&self.parameters))?;
        match &self.body {
            RoutineBody::Scalar { value, returns } => {
                write!(out, "{} {body_word} {value}", optional(" RETURNS ", &data_type(returns)))
            }
            RoutineBody::Table { query, returns } if self.is_macro && returns.is_empty() => {
                write!(out, " AS TABLE\n{query}")
            }
            RoutineBody::Table { query, returns } => {
                write!(out, " RETURNS TABLE{} {body_word}\n{query}", clause(" (", returns, ")"))
            }
        }
    }
}

impl Display for Parameter {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{}{}{}", self.name, optional(" ", &data_type(&self.ty)), optional(" DEFAULT ", &self.default))
    }
}
