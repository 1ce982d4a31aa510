//! What stands for several columns: `*`, with or without `EXCEPT`, and a regular expression in backquotes.

use std::collections::HashMap;

use sparkql_runtime::{Field, Type, regex::Regex, types::same_name};

use super::{
    block::Block,
    namespace::{Attribute, Namespace, Reach, databases, dotted},
    with_suggestion,
};
use crate::{
    Diagnostic, Result, Span,
    plan::{Expr, Op},
    syntax::{Ident, Name},
    typing::Scope,
};

/// One column of a select list.
pub struct Selected {
    pub name: &'static str,
    pub value: Expr,
    pub qualifier: Option<&'static str>,
}

impl Selected {
    pub fn of(attribute: Attribute, span: Span) -> Selected {
        let Attribute { column, qualifier, .. } = attribute;
        Selected { name: column.name, value: Expr::column(column, span), qualifier }
    }
}

impl Block<'_, '_> {
    pub fn expand_star(&self, qualifier: &[Ident], except: &[Name], span: Span) -> Result<Vec<Selected>> {
        let all = self.starred(qualifier, span)?;
        if except.is_empty() { Ok(all) } else { self.leave_out(all, except) }
    }

    /// `all` without the columns and fields that `except` names.
    fn leave_out(&self, all: Vec<Selected>, except: &[Name]) -> Result<Vec<Selected>> {
        let attribute = |each: &Selected| {
            let column = each.value.as_column().unwrap_or_else(|| self.ids().column_for(each.name, &each.value));
            Attribute { column, qualifier: each.qualifier, reach: Reach::Output }
        };
        let names: Namespace = all.iter().map(attribute).collect();
        let mut paths = HashMap::<_, Vec<_>>::new();
        for name in except {
            let found = names.require(&name.parts)?;
            found.value(&name.parts)?;
            let fields = &name.parts[found.parts..];
            let known = paths.entry(found.attribute.column.id).or_default();
            if known.iter().any(|other: &&[Ident]| other.iter().zip(fields).all(|(a, b)| a.is(&b.text))) {
                let message = format!("`{}` overlaps a name that is left out already", dotted(&name.parts));
                return Err(Diagnostic::new("EXCEPT_OVERLAPPING_COLUMNS", message, name.span()));
            }
            known.push(fields);
        }
        let mut kept = Vec::new();
        for (each, attribute) in all.into_iter().zip(names.all()) {
            let paths = paths.get(&attribute.column.id).map_or(&[][..], Vec::as_slice);
            kept.extend(without(each.value, paths)?.map(|value| Selected { value, ..each }));
        }
        Ok(kept)
    }

    fn starred(&self, qualifier: &[Ident], span: Span) -> Result<Vec<Selected>> {
        let select = |attribute| Selected::of(attribute, span);
        let in_table = |layer: &Namespace| -> Vec<_> {
            let starred = layer.all().filter(|each| matches!(each.reach, Reach::Output | Reach::Qualified));
            starred
                .filter(|each| matches!(&qualifier[databases(qualifier, 1)..], [table] if each.is_in(table)))
                .map(select)
                .collect()
        };
        if qualifier.is_empty() {
            return Ok(self.input.outputs().map(select).collect());
        }
        for layer in [&self.input].into_iter().chain(self.outer_layers()) {
            let columns = in_table(layer);
            if !columns.is_empty() {
                return Ok(columns);
            }
            if let Some(found) = layer.find(qualifier)? {
                return fields(&found.value(qualifier)?, span);
            }
        }
        let message = format!("there is no table or struct named `{}`", dotted(qualifier));
        let mut tables: Vec<_> = self.input.all().filter_map(|attribute| attribute.qualifier).collect();
        tables.sort_unstable();
        tables.dedup();
        Err(with_suggestion(Diagnostic::new("CANNOT_RESOLVE_STAR_EXPAND", message, span), &dotted(qualifier), &tables))
    }

    /// The columns whose whole names match, if `name` is a regular expression.
    pub fn expand_pattern(&self, name: &Name) -> Result<Option<Vec<Selected>>> {
        let Some((last, qualifier)) = name.parts.split_last() else { return Ok(None) };
        let plain = last.text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if !self.resolver.session.settings.regex_names || !last.quoted || plain {
            return Ok(None);
        }
        let pattern = Regex::whole(&format!("(?i){}", last.text)).map_err(Diagnostic::at(last.span))?;
        let mut matching = Vec::new();
        for each in self.starred(qualifier, name.span())? {
            if pattern.is_match(each.name).map_err(Diagnostic::at(last.span))? {
                matching.push(each);
            }
        }
        Ok(Some(matching))
    }
}

/// The fields of a struct.
pub fn fields(value: &Expr, span: Span) -> Result<Vec<Selected>> {
    let Type::Struct(fields) = value.ty else {
        let message = format!("this needs a struct, and the type here is {}", value.ty.sql());
        return Err(Diagnostic::new("INVALID_EXTRACT_BASE_FIELD_TYPE", message, span));
    };
    let select = |(position, field): (usize, &Field)| {
        let value = Expr::new(Op::Field(position), vec![value.clone()], field.ty, span).nullable(true);
        Selected { name: field.name, value, qualifier: None }
    };
    Ok(fields.iter().enumerate().map(select).collect())
}

/// `value` without the fields at the end of `paths`. An empty path leaves nothing.
fn without(value: Expr, paths: &[&[Ident]]) -> Result<Option<Expr>> {
    let Some(first) = paths.first() else { return Ok(Some(value)) };
    let Some(&Ident { span, .. }) = first.first() else { return Ok(None) };
    if !matches!(value.ty, Type::Struct(_)) {
        let message = format!("EXCEPT can leave out the fields of a struct, but not parts of {}", value.ty.sql());
        return Err(Diagnostic::new("EXCEPT_NESTED_COLUMN_INVALID_TYPE", message, span));
    }
    let (mut names, mut values) = (Vec::new(), Vec::new());
    for field in fields(&value, span)? {
        let inside = paths.iter().filter_map(|path| path.split_first());
        let inside: Vec<_> =
            inside.filter(|(name, _)| same_name(&name.text, field.name)).map(|(_, rest)| rest).collect();
        if let Some(value) = without(field.value, &inside)? {
            names.push(Field { name: field.name, ty: value.ty });
            values.push(value);
        }
    }
    Ok(Some(Expr::new(Op::List, values, Type::structure(names), span).nullable(false)))
}
