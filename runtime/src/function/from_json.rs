//! Reads JSON by a schema. The compiler types the call, and spells its schema and options as one constant.

use super::functions;
use crate::{Arena, Result, Type, Value, datetime::Zone};

functions!(
    #[sql("from_json(STRICT STRING, CONST STRING) -> ?")]
    #[typed(|_| Ok(Type::Variant))]
    pub fn from_json<'a>(
        text: &'a str,
        reader: &crate::json_reader::TextReader,
        ty: Type,
        zone: &Zone,
        arena: &'a Arena,
    ) -> Result<Option<Value<'a>>> {
        reader.read(text, ty, zone, arena).map(Value::get)
    }
);
