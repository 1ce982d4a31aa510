//! `all_columns_except('t', 'a', 'b')`, which is `t.* EXCEPT (a, b)`.

use crate::{
    Diagnostic, Result,
    syntax::{
        Body, Call, Expr, ExprKind, Ident, Name, Part, Query, Relation, RelationKind, Rewriter, Statement, Step, Tree,
    },
};

pub fn expand(statement: &mut Statement) -> Result<()> {
    statement.walk_mut(&mut Stars { tables: Vec::new() })
}

struct Stars {
    /// For each table in the nearest `FROM`: its own name, and the one that qualifies its columns.
    tables: Vec<(Ident, Ident)>,
}

impl Rewriter for Stars {
    type Error = Diagnostic;

    fn expr(&mut self, expr: &mut Expr) -> Result<()> {
        match &expr.kind {
            ExprKind::Call(call) if call.name.is("all_columns_except") => expr.kind = self.star(call)?,
            _ => expr.walk_children_mut(self)?,
        }
        Ok(())
    }

    fn query(&mut self, query: &mut Query) -> Result<()> {
        let outer = std::mem::take(&mut self.tables);
        if let Body::Select(select) = &query.body {
            select.from.iter().for_each(|from| self.add_tables(from));
        }
        query.walk_children_mut(self)?;
        self.tables = outer;
        Ok(())
    }
}

impl Stars {
    fn add_tables(&mut self, relation: &Relation) {
        let alias = relation.alias.as_ref().map(|alias| &alias.name);
        let own = match &relation.kind {
            RelationKind::Table { name, .. } => name.parts.last(),
            RelationKind::Step { input, step } if alias.is_none() => {
                self.add_tables(input);
                if let Step::Join(join) = &**step {
                    self.add_tables(&join.right);
                }
                None
            }
            _ => None,
        };
        self.tables.extend(own.or(alias).cloned().zip(alias.or(own).cloned()));
    }

    fn star(&self, call: &Call) -> Result<ExprKind> {
        let misuse = |span| {
            let message = "all_columns_except takes a table's name and then its columns' names, each in quotes";
            Diagnostic::new("INVALID_PARAMETER_VALUE", message, span)
                .with_help("for example: all_columns_except('users', 'email')")
        };
        let name =
            |text: &Expr| text.as_string().map(|name| Ident::new(name, text.span)).ok_or_else(|| misuse(text.span));
        let ([table, columns @ ..], true) = (call.args.as_slice(), call.is_plain() && call.named.is_empty()) else {
            return Err(misuse(call.name.span));
        };
        let mut except: Vec<Name> = Vec::new();
        for column in columns {
            let column = name(column)?;
            if !except.iter().any(|listed| listed.parts[0].is(&column.text)) {
                except.push(column.into());
            }
        }
        Ok(ExprKind::Star { qualifier: self.qualifier(name(table)?)?, except })
    }

    /// What qualifies the columns of `table`: its alias, if it has one.
    fn qualifier(&self, table: Ident) -> Result<Vec<Ident>> {
        if self.tables.iter().any(|(_, qualifier)| qualifier.is(&table.text)) {
            return Ok(vec![table]);
        }
        let mut aliases = self.tables.iter().filter(|(own, _)| own.is(&table.text)).map(|(_, alias)| alias);
        match (aliases.next(), aliases.next()) {
            (Some(alias), None) => Ok(vec![Ident { span: table.span, ..alias.clone() }]),
            (Some(first), Some(second)) => {
                let message = format!("{table} is in FROM twice, as {first} and as {second}");
                Err(Diagnostic::new("AMBIGUOUS_REFERENCE", message, table.span).with_help("name one of the aliases"))
            }
            _ => Ok(table.text.split('.').map(|part| Ident::new(part, table.span)).collect()),
        }
    }
}
