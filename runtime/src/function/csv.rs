//! Functions on a CSV record that is held as text. The compiler types `from_csv` from its schema.

use super::{Argument, NotNull, declare::configured, functions};
use crate::{
    Arena, Error, Field, List, Result, Type, Typed, Value,
    csv::{TextReader, Writer},
    datetime::Zone,
    field::Origin,
};

functions!(
    #[sql("from_csv(STRICT STRING) -> ?")]
    #[sql("from_csv(STRICT STRING, CONST ANY) -> ?")]
    #[typed(|_| Ok(Type::Struct(&[])))]
    pub fn from_csv<'a>(
        text: &'a str,
        options: &[(&str, &str)],
        ty: Type,
        zone: &Zone,
        arena: &'a Arena,
    ) -> Result<List<'a>> {
        configured(options, zone, TextReader::new)?.read(text, fields_of(ty), arena)
    }

    /// A struct as one CSV record, or null if that would be empty. The options are those of the CSV writer. As in
    /// Spark, a quote is written `\"` and the spaces around a string are dropped, unless they say otherwise.
    #[sql("to_csv(ANY) -> ?")]
    #[sql("to_csv(ANY, CONST ANY) -> ?")]
    #[typed(text_type)]
    #[example("to_csv(named_struct('a', 1, 'b', 'x,y'))", r#"1,"x,y""#)]
    pub fn to_csv<'a>(
        record: NotNull<Typed<'a>>,
        options: &[(&str, &str)],
        zone: &Zone,
        arena: &'a Arena,
    ) -> Result<Option<&'a str>> {
        let writer = configured(options, zone, |options, zone| {
            Writer::with_origin(Vec::new(), options, zone, Origin::Function)
        })?;
        let (values, fields) = (record.value.get::<&[Value]>().unwrap_or_default(), fields_of(record.ty));
        let text =
            arena.text(|out| writer.fields(out, values.iter().zip(fields).map(|(value, field)| (value, &field.ty))));
        Ok((!text.is_empty()).then_some(text))
    }
);

fn fields_of(ty: Type) -> &'static [Field] {
    if let Type::Struct(fields) = ty { fields } else { &[] }
}

fn text_type(arguments: &[Argument]) -> Result<Type> {
    let ty = arguments[0].ty;
    if matches!(ty, Type::Struct(_)) && !ty.contains(&|ty| ty == Type::Variant) {
        return Ok(Type::String);
    }
    let message = format!("to_csv takes a struct without variants, not {}", ty.sql());
    Err(Error::new("DATATYPE_MISMATCH.UNSUPPORTED_INPUT_TYPE", message))
}
