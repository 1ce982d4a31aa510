//! The rows and the columns of `JSON_TABLE`. A row is JSON text, which each column reads by its path.

use sparkql_runtime::{Type, error::quoted, json::Selector};

use super::block::Block;
use crate::{
    Diagnostic, Result, Span,
    plan::Expr,
    syntax::{self, Ident, JsonColumn},
    typing,
};

impl Block<'_, '_> {
    /// The array of the rows.
    pub fn json_rows(&mut self, text: &syntax::Expr, path: &str, fails: bool, span: Span) -> Result<Expr> {
        let text = typing::expr_expecting(self, text, Type::String)?;
        let array = path.trim_end().strip_suffix("[*]");
        let [is_array, fails] = [array.is_some(), fails].map(|flag| Expr::boolean(flag, span));
        self.call("json_table_rows", vec![text, simple_path(array.unwrap_or(path), span)?, is_array, fails], span)
    }

    pub fn json_columns(
        &self,
        columns: &[(Ident, JsonColumn)],
        ordinality: &Expr,
        row: &Expr,
    ) -> Result<Vec<(String, Expr)>> {
        let mut values: Vec<(String, Expr)> = Vec::new();
        for (name, column) in columns {
            if values.iter().any(|(earlier, _)| name.is(earlier)) {
                let message = format!("JSON_TABLE has two columns named `{}`", name.text);
                return Err(Diagnostic::new("INVALID_SQL_SYNTAX.DUPLICATE_JSON_TABLE_COLUMN", message, name.span));
            }
            let value = match column {
                JsonColumn::Ordinality => ordinality.clone(),
                JsonColumn::Path { ty, exists, path } => {
                    let path = simple_path(path.as_ref().unwrap_or(&format!("$['{}']", name.text)), name.span)?;
                    let function = if *exists { "json_table_exists" } else { "json_table_value" };
                    typing::cast(self.call(function, vec![row.clone(), path], name.span)?, *ty)?
                }
            };
            values.push((name.text.clone(), value));
        }
        Ok(values)
    }
}

fn simple_path(path: &str, span: Span) -> Result<Expr> {
    if Selector::is_simple(path) {
        return Ok(Expr::string(path, span));
    }
    let message = format!("JSON_TABLE cannot follow the path {}", quoted(path));
    Err(Diagnostic::new("DATATYPE_MISMATCH.INVALID_JSON_TABLE_PATH", message, span)
        .with_help("write a path such as `$.rows[0].id`. Only that of the rows may end in `[*]`"))
}
