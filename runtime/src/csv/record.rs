//! Checks and converts a record that the plain parser has read.

use std::fmt;

use super::{
    cells::{Batch, LONG},
    format::Csv,
    head::Layout,
    header::unnamed,
    plain::{Form, Parsed},
    tasks::Tasks,
};
use crate::{Arena, Type, Typed, Value, Variant, field, json};

/// What is wrong with a record.
#[derive(Clone, Copy)]
pub struct Wrong<'a> {
    pub column: Option<&'static str>,
    pub value: &'a [u8],
    pub cause: Cause,
}

#[derive(Clone, Copy)]
pub enum Cause {
    NotUtf8,
    Unclosed,
    Stray,
    Width { found: usize, wanted: usize },
    TooLong(usize),
    Null,
    Field(field::Cause),
}

impl fmt::Display for Cause {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Cause::NotUtf8 => json::Cause::NotUtf8.fmt(out),
            Cause::Unclosed => out.write_str("a quote is not closed"),
            Cause::Stray => out.write_str("a field goes on after its closing quote"),
            Cause::Width { found: 1, wanted } => {
                write!(out, "1 field in place of {wanted} (the option sep names the separator)")
            }
            Cause::Width { found, wanted } => write!(out, "{found} fields in place of {wanted}"),
            Cause::TooLong(most) => write!(out, "longer than the {most} characters of maxCharsPerColumn"),
            Cause::Null => out.write_str("null in a NOT NULL column"),
            Cause::Field(cause) => cause.fmt(out),
        }
    }
}

/// The faults that a record has whatever the types of its columns.
pub fn check<'a>(csv: &Csv, layout: &Layout, parsed: &'a Parsed, line: &'a [u8]) -> Option<Wrong<'a>> {
    let in_field = |place: Option<usize>, cause| {
        let column =
            || Some(csv.columns.as_ref()?.get(layout.places.iter().position(|&each| Some(each) == place)?)?.name);
        let value = place.and_then(|place| parsed.field(place)).map_or(line, |(value, _)| value);
        Some(Wrong { column: column(), value, cause })
    };
    let find = |is_wrong: &dyn Fn(&[u8]) -> bool| parsed.fields().position(|(value, _)| is_wrong(value));
    if simdutf8::basic::from_utf8(line).is_err() {
        return in_field(find(&|value| !value.is_ascii() && str::from_utf8(value).is_err()), Cause::NotUtf8);
    }
    if let Some((place, form)) = parsed.damage {
        return in_field(Some(place), if form == Form::Unclosed { Cause::Unclosed } else { Cause::Stray });
    }
    if parsed.count != layout.names.len() {
        return in_field(None, Cause::Width { found: parsed.count, wanted: layout.names.len() });
    }
    let most = csv.max_chars?;
    in_field(Some(find(&|value| is_too_long(csv, value))?), Cause::TooLong(most))
}

fn is_too_long(csv: &Csv, value: &[u8]) -> bool {
    csv.max_chars.is_some_and(|most| value.len() > most && String::from_utf8_lossy(value).chars().count() > most)
}

/// The text of a field, unless it is missing, null or damaged.
#[inline]
pub fn text_at<'a>(csv: &'a Csv, parsed: &'a Parsed, place: usize) -> Option<&'a str> {
    let (bytes, form) = parsed
        .field(place)
        .filter(|&(bytes, form)| matches!(form, Form::Bare | Form::Quoted) && !is_too_long(csv, bytes))?;
    csv.text_of(str::from_utf8(bytes).ok()?, form)
}

/// The faults that converting a record found.
pub struct Misfit<'a> {
    pub first: Option<Wrong<'a>>,
    /// Whether a `NOT NULL` column has no value.
    pub lacks: bool,
}

/// Puts the record's values in the first row of `batch`.
pub fn convert<'a>(
    csv: &'a Csv,
    tasks: &Tasks,
    layout: &Layout,
    parsed: &'a Parsed,
    batch: &mut Batch,
    arena: &'a Arena,
) -> Misfit<'a> {
    let mut misfit = Misfit { first: None, lacks: false };
    let mut failed = arena.vec(0);
    for task in &tasks.fields {
        let (place, column) = (layout.places[task.field], Some(task.column.name));
        let text = text_at(csv, parsed, place);
        let mut fail =
            |cause| _ = misfit.first.get_or_insert(Wrong { column, value: text.unwrap_or_default().as_bytes(), cause });
        let value =
            text.map_or(Ok(Value::Null), |text| csv.value_of(text, task.column.ty, arena)).unwrap_or_else(|cause| {
                fail(Cause::Field(cause));
                failed.push(place);
                Value::Null
            });
        if value.is_null() && !task.column.nullable {
            fail(Cause::Null);
            misfit.lacks = true;
        }
        match value {
            Value::Str(text) if text.len() > LONG && text.len() == parsed.range(place).len() => {
                batch.set_long(task.cells, parsed.range(place));
            }
            _ => batch.set(task.cells, 0, value),
        }
    }
    if let Some(column) = tasks.rescued {
        batch.set(column, 0, Value::or_null(rescued(csv, layout, parsed, &failed, arena)));
    }
    if let Some(column) = tasks.whole {
        let variant = whole(csv, layout, parsed, arena);
        misfit.first = variant.err().map(|cause| Wrong { column: None, value: &[], cause: Cause::Field(cause) });
        batch.set(column, 0, variant.unwrap_or_default());
    }
    misfit
}

/// An object of the fields that the schema lacks, and of those at the `failed` places.
fn rescued<'a>(csv: &Csv, layout: &Layout, parsed: &Parsed, failed: &[usize], arena: &'a Arena) -> Option<&'a str> {
    let is_known = arena.collect(std::iter::repeat_n(false, layout.names.len()));
    layout.places.iter().for_each(|&place| is_known[place] = true);
    failed.iter().for_each(|&place| is_known[place] = false);
    let object = arena.text(|out| {
        for (place, (bytes, form)) in parsed.fields().enumerate() {
            let is_taken = is_known.get(place) == Some(&true) && text_at(csv, parsed, place).is_some();
            if !is_taken && let Some(text) = csv.text_of(&String::from_utf8_lossy(bytes), form) {
                out.push(if out.is_empty() { '{' } else { ',' });
                match layout.names.get(place) {
                    Some(name) => json::write_string(out, name),
                    None => json::write_string(out, &unnamed(place)),
                }
                out.push(':');
                json::write_string(out, text);
            }
        }
        out.push('}');
    });
    (object != "}").then_some(object)
}

/// The record as an object, for `singleVariantColumn`.
fn whole<'a>(csv: &'a Csv, layout: &Layout, parsed: &'a Parsed, arena: &'a Arena) -> Result<Value<'a>, field::Cause> {
    let mut members = arena.vec(layout.names.len());
    for (place, name) in layout.names.iter().enumerate().take(parsed.count) {
        let value = text_at(csv, parsed, place).map(|text| csv.value_of(text, Type::Variant, arena)).transpose()?;
        members.push((Value::Str(arena.str(name)), value.unwrap_or_default()));
    }
    let object = Typed { value: Value::Map(members.into_bump_slice()), ty: Type::Map(&Type::String, &Type::Variant) };
    let too_large = field::Cause { ty: Type::Variant, flaw: field::Flaw::OutOfRange };
    Variant::of(object, arena).map(Value::Variant).map_err(|_| too_large)
}
