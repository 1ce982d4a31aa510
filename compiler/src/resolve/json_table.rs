//! The rows and the columns of `JSON_TABLE`. A row is JSON text, which each column reads by its path.

use sparkql_runtime::{Type, error::quoted, function::json::Selectors, json::Selector};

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
        let path = Expr::string(simple_path(array.unwrap_or(path), span)?, span);
        self.call("json_table_rows", vec![text, path, is_array, fails], span)
    }

    /// All that the columns read from `row`, so that it is parsed once.
    pub fn json_cells(&self, columns: &[(Ident, JsonColumn)], row: Expr) -> Result<Expr> {
        let (mut paths, span) = (String::new(), row.span);
        for (name, column) in columns {
            if let JsonColumn::Path { path, .. } = column {
                paths += simple_path(path.as_ref().unwrap_or(&format!("$['{}']", name.text)), name.span)?;
                paths.push(Selectors::END);
            }
        }
        self.call("json_table_cells", vec![row, Expr::string(paths, span)], span)
    }

    pub fn json_columns(
        &self,
        columns: &[(Ident, JsonColumn)],
        ordinality: &Expr,
        cells: &Expr,
    ) -> Result<Vec<(String, Expr)>> {
        let mut position = 0;
        let mut values: Vec<(String, Expr)> = Vec::new();
        for (name, column) in columns {
            if values.iter().any(|(earlier, _)| name.is(earlier)) {
                let message = format!("JSON_TABLE has two columns named `{}`", name.text);
                return Err(Diagnostic::new("INVALID_SQL_SYNTAX.DUPLICATE_JSON_TABLE_COLUMN", message, name.span));
            }
            let value = match column {
                JsonColumn::Ordinality => ordinality.clone(),
                JsonColumn::Path { ty, exists, .. } => {
                    let span = name.span;
                    let cell = typing::subscript(cells.clone(), Expr::integer(position, Type::Int, span), span)?;
                    position += 1;
                    let value = if *exists {
                        self.call(
                            "nvl2",
                            vec![cells.clone(), cell.null_test().negated(), Expr::null(Type::Boolean, span)],
                            span,
                        )?
                    } else {
                        typing::field(cell, "text", span)?
                    };
                    typing::cast(value, *ty)?
                }
            };
            values.push((name.text.clone(), value));
        }
        Ok(values)
    }
}

fn simple_path(path: &str, span: Span) -> Result<&str> {
    if Selector::is_simple(path) && !path.contains(Selectors::END) {
        return Ok(path);
    }
    let message = format!("JSON_TABLE cannot follow the path {}", quoted(path));
    Err(Diagnostic::new("DATATYPE_MISMATCH.INVALID_JSON_TABLE_PATH", message, span)
        .with_help("write a path such as `$.rows[0].id`. Only that of the rows may end in `[*]`"))
}
