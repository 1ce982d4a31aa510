//! Reads JSON that is held in a column, by exactly Spark's rules.

use std::{cell::OnceCell, sync::OnceLock};

use super::{
    JsonOptions,
    convert::Converter,
    infer::{Inference, Seen},
    shape::{Fields, Inside, Shape},
};
use crate::{
    Arena, Error, Options, Result, Type, Value,
    datetime::Zone,
    error::quoted,
    field::{Origin, Rules},
    function::Prepare,
    json::{self, Dialect, Kind, Node},
    scan::{Mode, check_corrupt_column, corrupt_column},
};

/// What `from_json` does for one call in a query.
pub struct TextReader {
    dialect: Dialect,
    options: Options,
    /// The name of the session's time zone, and the rules for it.
    rules: OnceLock<Result<(String, Rules)>>,
    fails_fast: bool,
    corrupt_column: String,
    /// The call's type, and the position of its corrupt-record field.
    shape: OnceLock<(Shape, Option<usize>)>,
}

/// The text is what [`TextReader::describe`] gives.
impl Prepare for TextReader {
    fn prepare(text: &str) -> Result<TextReader> {
        let (arena, mut options) = (Arena::new(), Options::default());
        for (name, value) in json::parse(text, Dialect::STRICT, &arena).into_iter().flat_map(Node::members) {
            options.set(name.string(&arena).unwrap_or_default(), value.string(&arena).unwrap_or_default());
        }
        TextReader::new(&options)
    }
}

impl TextReader {
    /// A constant that stands for a reader of this type with these options.
    pub fn describe(ty: Type, options: &Options) -> Result<String> {
        let corrupt_column = TextReader::new(options)?.corrupt_column;
        if let Type::Struct(fields) = ty
            && let Some(field) = fields.iter().find(|field| field.name == corrupt_column)
        {
            check_corrupt_column(field.name, field.ty)?;
        }
        let mut text = String::from("{");
        for (name, value) in options.iter().chain([("schema", ty.sql().as_str())]) {
            json::write_string(&mut text, name);
            text.push(':');
            json::write_string(&mut text, value);
            text.push(',');
        }
        text.pop();
        Ok(text + "}")
    }

    fn new(options: &Options) -> Result<TextReader> {
        let mode = Mode::of_function("from_json", options)?;
        Ok(TextReader {
            dialect: JsonOptions::new(options)?.dialect,
            options: options.clone(),
            rules: OnceLock::new(),
            fails_fast: mode == Mode::FailFast,
            corrupt_column: corrupt_column(options),
            shape: OnceLock::new(),
        })
    }

    /// `ty` is the one that this reader was described with.
    pub fn read<'a>(&self, text: &'a str, ty: Type, zone: &Zone, arena: &'a Arena) -> Result<Value<'a>> {
        let (shape, corrupt) = self.shape.get_or_init(|| self.shape_of(ty));
        if json::blank_length(text.as_bytes(), self.dialect) == text.len() {
            return Ok(Value::Null);
        }
        let in_zone = || Rules::new(&self.options, zone, Origin::Function).map(|rules| (zone.id().to_owned(), rules));
        // One constant serves all statements of a script, and each may have its own time zone.
        let (first, other) = (self.rules.get_or_init(in_zone).as_ref().map_err(Error::clone)?, OnceCell::new());
        let (_, rules) =
            if first.0 == zone.id() { first } else { other.get_or_init(in_zone).as_ref().map_err(Error::clone)? };
        let mut converter = Converter::new(arena, rules, Origin::Function);
        let parsed = json::parse_leading(text, self.dialect, arena);
        let value = parsed.ok().and_then(|root| match (root.kind(), &shape.inside) {
            (Kind::Object, Inside::Each(each)) if matches!(ty, Type::Array(Type::Struct(_))) => {
                converter.value(root, each).map(|only| Value::List(arena.list(&[only])))
            }
            _ => converter.value(root, shape).filter(|value| !value.is_null()),
        });
        if let (Some(value), None) = (value, converter.misfit) {
            return Ok(value);
        }
        if self.fails_fast {
            let cause = match (parsed, converter.misfit) {
                (Err(fault), _) => fault.cause.to_string(),
                (_, Some(misfit)) => format!("{} is {}", quoted(misfit.value.raw()), misfit.cause),
                _ => "it is null".to_owned(),
            };
            let message = format!("the JSON {} is malformed: {cause}", quoted(text));
            return Err(Error::new("MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION", message)
                .with_help("the mode PERMISSIVE gives nulls instead"));
        }
        let Type::Struct(fields) = ty else { return Ok(value.unwrap_or_default()) };
        let values = match value {
            Some(Value::List(values)) => arena.slice(values),
            _ => arena.collect(fields.iter().map(|_| Value::Null)),
        };
        corrupt.iter().for_each(|&place| values[place] = Value::Str(text));
        Ok(Value::List(values))
    }

    fn shape_of(&self, ty: Type) -> (Shape, Option<usize>) {
        match Shape::whole(ty) {
            Shape { inside: Inside::Fields(Fields { mut members, .. }), .. } => {
                let corrupt = members.extract_if(.., |member| member.name == self.corrupt_column).last();
                (Shape { ty, inside: Inside::Fields(Fields::new(members)) }, corrupt.and_then(|member| member.place))
            }
            shape => (shape, None),
        }
    }
}

/// Whether JSON can be read as `ty`.
pub fn check_type(ty: Type) -> Result<()> {
    if ty.contains(&|part| matches!(part, Type::Map(key, _) if *key != Type::String)) {
        let message = format!("the keys of a map that is read from JSON are strings, so {} cannot be", ty.sql());
        return Err(Error::new("DATATYPE_MISMATCH.INVALID_JSON_MAP_KEY_TYPE", message));
    }
    Ok(())
}

/// The type that `schema_of_json` gives.
pub fn type_of_text(text: &str, options: &Options) -> Result<Type> {
    let (json, arena) = (JsonOptions::new(options)?, Arena::new());
    if json::blank_length(text.as_bytes(), json.dialect) == text.len() {
        return Ok(Type::String);
    }
    let root = json::parse_leading(text, json.dialect, &arena).map_err(|fault| {
        let message = format!("the JSON {} is malformed: {}", quoted(text), fault.cause);
        Error::new("MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION", message)
    })?;
    let rules = Rules::new(options, Zone::UTC, Origin::Function)?;
    let (inference, mut seen) =
        (Inference { options: &json, rules: &rules, origin: Origin::Function }, Seen::default());
    inference.note(&mut seen, root, &arena);
    Ok(inference.type_of(&seen).unwrap_or_else(|| match root.kind() {
        Kind::Object => Type::Struct(&[]),
        Kind::Array if root.elements().any(|element| element.kind() == Kind::Object) => Type::Array(&Type::Struct(&[])),
        _ => Type::String,
    }))
}
