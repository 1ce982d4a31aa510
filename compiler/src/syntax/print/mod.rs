//! From the tree back to text that parses to the same tree.

mod expr;
mod query;
mod statement;

use std::fmt::{self, Display, Formatter, Write};

use sparkql_runtime::{Type, types::quote_if_needed};

use super::{Ident, Name};

/// The words that could be taken for keywords where a name stands.
const KEYWORDS: [&str; 36] = [
    "all", "and", "anti", "any", "as", "between", "both", "case", "cross", "distinct", "false", "for", "from", "full",
    "having", "inner", "interval", "is", "join", "lateral", "leading", "limit", "not", "null", "offset", "on", "or",
    "qualify", "select", "table", "then", "trailing", "true", "values", "when", "where",
];

impl Display for Ident {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        // `ALL` in capitals stays bare, for `GROUP BY ALL` and `ORDER BY ALL`.
        let is_keyword = self.text != "ALL" && KEYWORDS.iter().any(|keyword| self.is(keyword));
        if self.quoted || is_keyword {
            write!(out, "`{}`", self.text.replace('`', "``"))
        } else {
            out.write_str(&quote_if_needed(&self.text))
        }
    }
}

impl Display for Name {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        separated(&self.parts, ".").fmt(out)
    }
}

fn separated<I: IntoIterator<Item: Display> + Clone>(items: I, separator: &str) -> impl Display {
    fmt::from_fn(move |out| {
        for (index, item) in items.clone().into_iter().enumerate() {
            write!(out, "{}{item}", if index == 0 { "" } else { separator })?;
        }
        Ok(())
    })
}

fn list<I: IntoIterator<Item: Display> + Clone>(items: I) -> impl Display {
    separated(items, ", ")
}

/// The items between `before` and `after`, or nothing at all if there are none.
fn clause<T: Display>(before: &str, items: &[T], after: &str) -> impl Display {
    fmt::from_fn(move |out| if items.is_empty() { Ok(()) } else { write!(out, "{before}{}{after}", list(items)) })
}

/// `before` and the value, or nothing.
fn optional<T: Display>(before: &str, value: &Option<T>) -> impl Display {
    clause(before, value.as_slice(), "")
}

/// One item alone, or any other number in parentheses.
fn tuple<T: Display>(items: &[T]) -> impl Display {
    fmt::from_fn(move |out| match items {
        [only] => only.fmt(out),
        _ => write!(out, "({})", list(items)),
    })
}

fn word(present: bool, text: &'static str) -> &'static str {
    if present { text } else { "" }
}

fn string(text: &str) -> impl Display {
    fmt::from_fn(move |out| {
        out.write_char('\'')?;
        for character in text.chars() {
            match character {
                '\'' | '\\' => write!(out, "\\{character}")?,
                '\n' => out.write_str("\\n")?,
                '\t' => out.write_str("\\t")?,
                _ if character.is_control() => write!(out, "\\u{:04x}", u32::from(character))?,
                _ => out.write_char(character)?,
            }
        }
        out.write_char('\'')
    })
}

fn data_type(ty: &Option<Type>) -> Option<String> {
    ty.map(Type::sql)
}
