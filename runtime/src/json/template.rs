//! Writes many values of one type, with the keys of its structs spelled beforehand.

use super::Style;
use crate::{Arena, Type, Value};

pub enum Template {
    /// Each field's name, with its colon and the comma before it.
    Struct(Vec<(String, Template)>),
    Array(Box<Template>),
    Other(Type),
}

impl Template {
    pub fn new(ty: Type, style: &Style) -> Template {
        let key = |name| {
            let mut key = String::from(",");
            style.write(&mut key, Value::Str(name), Type::String, &Arena::new());
            key + ":"
        };
        match ty {
            _ if !style.is_compact() => Template::Other(ty),
            Type::Struct(fields) => {
                Template::Struct(fields.iter().map(|field| (key(field.name), Template::new(field.ty, style))).collect())
            }
            Type::Array(&element) => Template::Array(Box::new(Template::new(element, style))),
            _ => Template::Other(ty),
        }
    }

    /// Appends what [`Style::write`] does, for the style that this was made with.
    #[inline(always)]
    pub fn write<'a>(&self, out: &mut String, value: &Value<'a>, style: &Style, arena: &'a Arena) {
        match (self, value) {
            (_, Value::Null) => out.push_str("null"),
            (Template::Other(ty), _) => style.write(out, *value, *ty, arena),
            _ => self.write_nested(out, value.get().unwrap_or_default(), style, arena),
        }
    }

    fn write_nested<'a>(&self, out: &mut String, values: &[Value<'a>], style: &Style, arena: &'a Arena) {
        match self {
            Template::Struct(fields) => {
                out.push('{');
                let empty = out.len();
                for ((key, template), value) in fields.iter().zip(values) {
                    if !(style.ignore_null_fields && value.is_null()) {
                        out.push_str(if out.len() == empty { &key[1..] } else { key });
                        template.write(out, value, style, arena);
                    }
                }
                out.push('}');
            }
            Template::Array(element) => {
                out.push('[');
                for (position, value) in values.iter().enumerate() {
                    out.extend((position > 0).then_some(','));
                    element.write(out, value, style, arena);
                }
                out.push(']');
            }
            Template::Other(ty) => style.write(out, Value::List(values), *ty, arena),
        }
    }
}
