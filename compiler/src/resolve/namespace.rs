//! The columns that names can reach.

use std::{
    cell::OnceCell,
    collections::{HashMap, HashSet},
    rc::Rc,
};

use sparkql_runtime::types::intern_name;

use super::{folded, with_suggestion};
use crate::{
    Diagnostic, Result, Span,
    plan::{Column, Expr, Ids, Plan, Query},
    syntax::Ident,
};

/// A column under the name that it has at this point of the query.
#[derive(Clone, Copy, Debug)]
pub struct Attribute {
    pub column: Column,
    pub qualifier: Option<&'static str>,
    pub reach: Reach,
}

/// What can name a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// Its name, and `*`.
    Output,
    /// Only `t.name` and `t.*`: a key that `USING` merged with another.
    Qualified,
    /// Its name, unless an output has it, but no star: `_metadata`.
    Metadata,
    /// Only `input_file_name()`.
    FileName,
}

impl From<Column> for Attribute {
    fn from(column: Column) -> Attribute {
        Attribute { column, qualifier: None, reach: Reach::Output }
    }
}

impl Attribute {
    pub fn is_output(&self) -> bool {
        self.reach == Reach::Output
    }

    pub fn is_in(&self, table: &Ident) -> bool {
        self.qualifier.is_some_and(|qualifier| table.is(qualifier))
    }

    #[must_use]
    pub fn named(self, name: &str) -> Attribute {
        Attribute { column: Column { name: intern_name(name), ..self.column }, ..self }
    }

    #[must_use]
    pub fn nullable(self) -> Attribute {
        Attribute { column: Column { nullable: true, ..self.column }, ..self }
    }

    fn spelled(&self) -> String {
        let name = self.column.name;
        self.qualifier.map_or_else(|| format!("`{name}`"), |qualifier| format!("`{qualifier}.{name}`"))
    }
}

/// Attributes in order. A clone shares them.
#[derive(Clone, Debug, Default)]
pub struct Namespace(Rc<Indexed>);

#[derive(Debug, Default)]
struct Indexed {
    attributes: Vec<Attribute>,
    by_name: OnceCell<HashMap<String, Vec<Attribute>>>,
}

/// What the first parts of a name stand for.
#[derive(Clone, Copy)]
pub struct Found {
    /// Named as it was spelled.
    pub attribute: Attribute,
    /// How many parts that took. The rest are fields.
    pub parts: usize,
}

impl<A: Into<Attribute>> FromIterator<A> for Namespace {
    fn from_iter<I: IntoIterator<Item = A>>(attributes: I) -> Namespace {
        let attributes = attributes.into_iter().map(Into::into).collect();
        Namespace(Rc::new(Indexed { attributes, by_name: OnceCell::new() }))
    }
}

impl Namespace {
    pub fn all(&self) -> impl Iterator<Item = Attribute> {
        self.0.attributes.iter().copied()
    }

    pub fn outputs(&self) -> impl Iterator<Item = Attribute> {
        self.all().filter(Attribute::is_output)
    }

    /// The columns that describe the file that a row came from.
    pub fn file_columns(&self) -> impl Iterator<Item = Attribute> {
        self.all().filter(|attribute| matches!(attribute.reach, Reach::Metadata | Reach::FileName))
    }

    pub fn named(&self, name: &str) -> &[Attribute] {
        let by_name = self.0.by_name.get_or_init(|| {
            let mut by_name = HashMap::<_, Vec<_>>::new();
            self.all().for_each(|attribute| by_name.entry(folded(attribute.column.name)).or_default().push(attribute));
            by_name
        });
        by_name.get(&folded(name)).map_or(&[], Vec::as_slice)
    }

    /// `a.b` is the column `b` of the table `a` if there is one, and else a field of the column `a`.
    pub fn find(&self, name: &[Ident]) -> Result<Option<Found>> {
        let qualified = databases(name, 2) + 2;
        let readings = [
            (Reach::Output, qualified),
            (Reach::Qualified, qualified),
            (Reach::Output, 2),
            (Reach::Output, 1),
            (Reach::Metadata, qualified),
            (Reach::Metadata, 1),
        ];
        for (reach, parts) in readings {
            let Some(column) = name.get(parts - 1) else { continue };
            let fits = |each: &&Attribute| each.reach == reach && (parts == 1 || each.is_in(&name[parts - 2]));
            let matches: Vec<_> = self.named(&column.text).iter().filter(fits).collect();
            let Some(&&first) = matches.first() else { continue };
            if matches.iter().any(|other| other.column != first.column) {
                let choices: Vec<_> = matches.iter().map(|attribute| attribute.spelled()).collect();
                let message = format!("`{}` could be {}", dotted(&name[..parts]), choices.join(" or "));
                return Err(Diagnostic::new("AMBIGUOUS_REFERENCE", message, name[0].span.to(column.span))
                    .with_help("put the table's name before it, or give the columns different names"));
            }
            return Ok(Some(Found { attribute: first.named(&column.text), parts }));
        }
        Ok(None)
    }

    /// As [`find`](Self::find), where the name can mean nothing else.
    pub fn require(&self, name: &[Ident]) -> Result<Found> {
        self.find(name)?.ok_or_else(|| unresolved(name, &[self]))
    }
}

/// How many parts at the start of `name` only say where tables are kept, with `after` parts left.
pub fn databases(name: &[Ident], after: usize) -> usize {
    const NAMES: [&str; 5] = ["spark_catalog", "default", "system", "session", "global_temp"];
    name[..name.len().saturating_sub(after)].iter().take_while(|part| NAMES.iter().any(|known| part.is(known))).count()
}

pub fn dotted(parts: &[Ident]) -> String {
    parts.iter().map(|part| part.text.as_str()).collect::<Vec<_>>().join(".")
}

/// The error for a name that is in none of `namespaces`.
pub fn unresolved(name: &[Ident], namespaces: &[&Namespace]) -> Diagnostic {
    let span = name.iter().map(|part| part.span).reduce(Span::to).unwrap_or_default();
    let outputs: Vec<_> = namespaces.iter().flat_map(|namespace| namespace.outputs()).collect();
    let message = format!("there is no column named `{}`", dotted(name));
    if outputs.is_empty() {
        return Diagnostic::new("UNRESOLVED_COLUMN.WITHOUT_SUGGESTION", message, span);
    }
    let mistake = Diagnostic::new("UNRESOLVED_COLUMN.WITH_SUGGESTION", message, span);
    let mut seen = HashSet::new();
    let mut names = |table: Option<&Ident>| -> Vec<_> {
        let inside = outputs.iter().filter(|output| table.is_none_or(|table| output.is_in(table)));
        inside.map(|output| output.column.name).filter(|name| seen.insert(*name)).collect()
    };
    match name {
        [table, column, ..] if outputs.iter().any(|output| output.is_in(table)) => {
            with_suggestion(mistake, &column.text, &names(Some(table)))
        }
        [table, column, ..] => match outputs.iter().find(|output| column.is(output.column.name)) {
            Some(output) => mistake.with_help(format!("did you mean {}?", output.spelled())),
            None => with_suggestion(mistake, &table.text, &names(None)),
        },
        _ => with_suggestion(mistake, &dotted(name), &names(None)),
    }
}

/// A plan, and what its columns are called.
#[derive(Debug)]
pub struct Table {
    pub plan: Plan,
    pub names: Namespace,
}

impl From<Query> for Table {
    fn from(query: Query) -> Table {
        Table { plan: query.plan, names: query.columns.into_iter().collect() }
    }
}

impl From<Table> for Query {
    fn from(table: Table) -> Query {
        Query { columns: table.columns(), plan: table.plan }
    }
}

impl Table {
    /// What a `SELECT` without `FROM` reads.
    pub fn unit() -> Table {
        Table { plan: Plan::unit(), names: Namespace::default() }
    }

    pub fn columns(&self) -> Vec<Column> {
        self.names.outputs().map(|output| output.column).collect()
    }

    /// The table under a new name, which hides the names of the tables inside it.
    #[must_use]
    pub fn qualified(self, name: Option<&Ident>) -> Table {
        let qualifier = name.map(|name| intern_name(&name.text));
        let kept = self.names.all().filter(|attribute| attribute.reach != Reach::Qualified);
        Table { names: kept.map(|attribute| Attribute { qualifier, ..attribute }).collect(), plan: self.plan }
    }

    /// Gives the columns these names, if there are any. `mismatch` is the condition for a wrong number of them.
    pub fn renamed(self, ids: &Ids, names: &[Ident], mismatch: &'static str) -> Result<Table> {
        let Some(span) = names.iter().map(|name| name.span).reduce(Span::to) else { return Ok(self) };
        let width = self.names.outputs().count();
        if names.len() != width {
            let message = format!("the number of names is {}, but the number of columns is {width}", names.len());
            return Err(Diagnostic::new(mismatch, message, span));
        }
        let (mut seen, mut copies, mut renamed) = (HashSet::new(), Vec::new(), Vec::new());
        for (output, name) in self.names.outputs().zip(names) {
            let mut attribute = output.named(&name.text);
            // Two names for one column would be one grouping key.
            if !seen.insert(output.column.id) {
                let value = Expr::column(output.column, name.span);
                attribute.column = ids.column_for(&name.text, &value);
                copies.push((attribute.column, value));
            }
            renamed.push(attribute);
        }
        let names = renamed.into_iter().chain(self.names.file_columns()).collect();
        Ok(Table { plan: self.plan.project(copies), names })
    }
}
