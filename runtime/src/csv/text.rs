//! Reads one record that is held as a string, by exactly Spark's rules.

use std::cell::RefCell;

use super::{
    format::Csv,
    header::unnamed,
    plain::{Form, Parsed},
    record::Cause,
};
use crate::{
    Arena, Error, Field, List, Options, Result, Type, Value,
    datetime::Zone,
    error::quoted,
    field::{Guess, Origin},
    scan::{Mode, check_corrupt_column, corrupt_column},
};

/// What `from_csv` and `schema_of_csv` do for some options.
pub struct TextReader {
    csv: Csv,
    fails_fast: bool,
    corrupt_column: String,
    parsed: RefCell<Parsed>,
}

impl TextReader {
    pub fn new(options: &Options, zone: &Zone) -> Result<TextReader> {
        let mode = Mode::of_function("from_csv", options)?;
        Ok(TextReader {
            csv: Csv::with_origin(options, zone, Origin::Function)?,
            fails_fast: mode == Mode::FailFast,
            corrupt_column: corrupt_column(options),
            parsed: RefCell::default(),
        })
    }

    /// Refuses fields that cannot be read.
    pub fn check(&self, fields: &[Field]) -> Result<()> {
        fields.iter().try_for_each(|&Field { name, ty }| match ty {
            _ if name == self.corrupt_column => check_corrupt_column(name, ty),
            Type::Array(_) | Type::Map(..) | Type::Struct(_) | Type::Interval => {
                Err(Error::new("UNSUPPORTED_DATATYPE", format!("CSV cannot hold a value of type {}", ty.sql())))
            }
            _ => Ok(()),
        })
    }

    pub fn read<'a>(&self, text: &'a str, fields: &[Field], arena: &'a Arena) -> Result<List<'a>> {
        let parsed = &mut *self.parsed.borrow_mut();
        parsed.whole(&self.csv.dialect, text.as_bytes(), fields.len());
        let values = arena.collect(fields.iter().map(|_| Value::Null));
        let (mut corrupt, mut cause, mut wanted) = (None, None, 0);
        for (value, field) in values.iter_mut().zip(fields) {
            if field.name == self.corrupt_column {
                corrupt = Some(value);
                continue;
            }
            let read = self.text_at(parsed, wanted).map(|text| self.csv.value_of(arena.str(text), field.ty, arena));
            match read.transpose() {
                Ok(read) => *value = read.unwrap_or_default(),
                Err(failure) => cause = cause.or(Some(Cause::Field(failure))),
            }
            wanted += 1;
        }
        let found = if text.is_empty() { 0 } else { parsed.count };
        let stray = (parsed.damage.is_some_and(|(_, form)| form == Form::Stray)).then_some(Cause::Stray);
        match stray.or((found != wanted).then_some(Cause::Width { found, wanted })).or(cause) {
            Some(cause) if self.fails_fast => {
                let message = format!("the CSV record {} is malformed: {cause}", quoted(text));
                return Err(Error::new("MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION", message)
                    .with_help("the mode PERMISSIVE gives nulls instead"));
            }
            Some(_) if !text.is_empty() => corrupt.into_iter().for_each(|value| *value = Value::Str(text)),
            _ => {}
        }
        Ok(values)
    }

    /// The struct that is inferred for a record.
    pub fn type_of(&self, text: &str) -> Type {
        let (parsed, rules) = (&mut *self.parsed.borrow_mut(), &self.csv.rules);
        parsed.whole(&self.csv.dialect, text.as_bytes(), usize::MAX);
        let guess = |place| self.text_at(parsed, place).map_or(Guess::Nothing, |text| rules.guess(text));
        Type::structure((0..parsed.count).map(|place| Field::new(&unnamed(place), rules.type_of(guess(place)))))
    }

    /// Spark takes a field whose quote is not closed as it is.
    fn text_at<'a>(&'a self, parsed: &'a Parsed, place: usize) -> Option<&'a str> {
        let (bytes, form) = parsed.field(place)?;
        self.csv.text_of(str::from_utf8(bytes).ok()?, form)
    }
}
