//! Functions on JSON that is held as text.

use super::{Argument, NotNull, Prepare, declare::configured, functions};
use crate::{
    Arena, Error, List, Result, Type, Typed, Value,
    datetime::{Digits, Zone},
    error::quoted,
    json::{self, Dialect, Kind, Node, Style},
};

functions!(
    /// A struct, an array, a map or a variant as JSON text. A struct leaves out its null fields. The options are those
    /// of the JSON writer.
    #[sql("to_json(ANY) -> ?")]
    #[sql("to_json(ANY, CONST ANY) -> ?")]
    #[typed(text_type)]
    #[example("to_json(named_struct('a', array(1, 2), 'b', NULL))", r#"{"a":[1,2]}"#)]
    pub fn to_json<'a>(
        value: NotNull<Typed<'a>>,
        options: &[(&str, &str)],
        zone: &Zone,
        arena: &'a Arena,
    ) -> Result<&'a str> {
        let style = configured(options, zone, |options, zone| Style::with_options(options, zone, Digits::Millis))?;
        Ok(arena.text(|out| style.write(out, value.value, value.ty, arena)))
    }

    /// The part of JSON text at a path such as `$.rows[0].id` or `$.rows[*].id`: a string as its text, and anything
    /// else as JSON. Null if nothing is there, or if the text or the path is wrong.
    #[sql("get_json_object(STRICT STRING, STRICT STRING) -> STRING")]
    #[example(r#"get_json_object('{"a": [{"b": "x"}]}', '$.a[0].b')"#, "x")]
    pub fn get_json_object<'a>(text: &'a str, path: &crate::json::Selector, arena: &'a Arena) -> Option<&'a str> {
        path.select(parse(text, arena)?, arena)
    }

    /// The number of elements in a JSON array. Null for any other text.
    #[sql("json_array_length(STRICT STRING) -> INT")]
    #[example("json_array_length('[1, [2, 3]]')", "2")]
    pub fn json_array_length<'a>(text: &'a str, arena: &'a Arena) -> Option<i32> {
        parse(text, arena).filter(|root| root.kind() == Kind::Array).map(|array| array.elements().count() as i32)
    }

    /// The keys of a JSON object, as they are written. Null for any other text.
    #[sql("json_object_keys(STRICT STRING) -> ARRAY<STRING>")]
    #[example(r#"json_object_keys('{"b": 1, "a": {"c": 2}}')"#, "[b, a]")]
    pub fn json_object_keys<'a>(text: &'a str, arena: &'a Arena) -> Option<List<'a>> {
        let object = parse(text, arena).filter(|root| root.kind() == Kind::Object)?;
        Some(arena.collect(object.members().map(|(key, _)| Value::or_null(key.string(arena)))))
    }

    /// The one row of the generator `json_tuple`.
    #[sql("json_tuple(STRICT STRING, STRICT STRING...) -> ARRAY<STRING>")]
    pub fn json_tuple<'a>(text: Option<&'a str>, names: &[Option<&str>], arena: &'a Arena) -> List<'a> {
        let object = text.and_then(|text| parse(text, arena));
        let text_of = |name: Option<&str>| Some(json::to_text(json::values_named(object?, name?).last()?, arena));
        arena.collect(names.iter().map(|&name| Value::or_null(text_of(name))))
    }

    /// The rows of `JSON_TABLE`, each as JSON text: the elements at `path` if `is_array`, or else the one value there.
    #[sql("json_table_rows(STRING, STRING, BOOLEAN, BOOLEAN) -> ARRAY<STRING>")]
    pub fn json_table_rows<'a>(
        text: Option<&'a str>,
        path: &crate::json::Selector,
        is_array: bool,
        fails: bool,
        arena: &'a Arena,
    ) -> Result<List<'a>> {
        let problem = match text.and_then(|text| json::parse(text, HIVE, arena).ok()).map(|root| path.first(root)) {
            None => "is not JSON",
            Some(Some(found)) if is_array && found.kind() != Kind::Array => "has no array at the path of the rows",
            Some(Some(found)) if is_array => {
                return Ok(arena.collect(found.elements().map(|row| Value::Str(row.raw()))));
            }
            Some(found) => return Ok(arena.collect(found.into_iter().map(|row| Value::Str(row.raw())))),
        };
        if !fails {
            return Ok(&[]);
        }
        let message = format!("the input of JSON_TABLE {problem}: {}", text.map_or("NULL".to_owned(), quoted));
        Err(Error::new("MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION", message))
    }

    /// What a row of `JSON_TABLE` has at each of the paths, before any cast. An element is null if nothing is there.
    #[sql("json_table_cells(STRING, STRING) -> ARRAY<STRUCT<text: STRING>>")]
    pub fn json_table_cells<'a>(row: &'a str, paths: &crate::function::json::Selectors, arena: &'a Arena) -> List<'a> {
        let row = parse(row, arena);
        let cell = |found: Node<'a>| {
            arena.list(&[Value::or_null((!found.is_null()).then(|| json::to_exact_text(found, arena)))])
        };
        arena.collect(paths.0.iter().map(|path| Value::or_null(row.and_then(|row| path.first(row)).map(cell))))
    }
);

/// Paths, each ended by [`Selectors::END`].
pub struct Selectors(Vec<json::Selector>);

impl Selectors {
    pub const END: char = '\0';
}

impl Prepare for Selectors {
    fn prepare(text: &str) -> Result<Selectors> {
        text.split_terminator(Selectors::END).map(Prepare::prepare).collect::<Result<_>>().map(Selectors)
    }
}

/// How the functions that came from Hive read text.
const HIVE: Dialect = Dialect { control_characters: true, non_numeric_numbers: false, ..Dialect::SPARK };

fn parse<'a>(text: &'a str, arena: &'a Arena) -> Option<Node<'a>> {
    json::parse_leading(text, HIVE, arena).ok()
}

fn text_type(arguments: &[Argument]) -> Result<Type> {
    let ty = arguments[0].ty;
    if ty.is_nested() || ty == Type::Variant {
        return Ok(Type::String);
    }
    let message = format!("to_json takes a struct, an array, a map or a variant, not {}", ty.sql());
    Err(Error::new("DATATYPE_MISMATCH.INVALID_JSON_SCHEMA", message))
}
