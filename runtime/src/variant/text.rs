//! A variant as JSON text.

use std::fmt::Write;

use super::{Variant, View};
use crate::{
    Arena, Type, Typed, Value,
    datetime::{self, Zone},
    decimal, json,
};

impl<'a> Variant<'a> {
    /// Appends the variant as Spark spells it: keys in order, numbers respelled, timestamps in `zone`.
    pub fn write_json(self, out: &mut String, zone: &Zone, arena: &'a Arena) {
        if let Some(node) = self.json().filter(|node| node.plain_string().is_some()) {
            return out.push_str(node.raw());
        }
        match self.view(arena) {
            View::Null => out.push_str("null"),
            View::Scalar(scalar) => write_scalar(out, scalar, zone),
            View::Uuid(uuid) => json::in_quotes(out, |out| write_uuid(out, uuid)),
            View::Array => {
                out.push('[');
                for (position, element) in self.elements().enumerate() {
                    out.extend((position > 0).then_some(','));
                    element.write_json(out, zone, arena);
                }
                out.push(']');
            }
            View::Object => {
                out.push('{');
                for (position, (key, value)) in self.members(arena).iter().enumerate() {
                    out.extend((position > 0).then_some(','));
                    json::write_string(out, key);
                    out.push(':');
                    value.write_json(out, zone, arena);
                }
                out.push('}');
            }
        }
    }

    pub fn to_json(self, zone: &Zone, arena: &'a Arena) -> &'a str {
        arena.text(|out| self.write_json(out, zone, arena))
    }
}

fn write_scalar(out: &mut String, Typed { value, ty }: Typed, zone: &Zone) {
    match (value, ty) {
        (Value::I128(digits), Type::Decimal(_, scale)) => decimal::write(out, digits, scale),
        (Value::I32(days), Type::Date) => json::in_quotes(out, |out| datetime::write_date(out, days)),
        (Value::I64(wall), Type::TimestampNtz) => json::in_quotes(out, |out| datetime::write_timestamp_ntz(out, wall)),
        (Value::I64(instant), Type::Timestamp) => json::in_quotes(out, |out| {
            datetime::write_timestamp(out, instant, zone);
            let offset = zone.offset_at(instant);
            let (sign, minutes) = (if offset < 0 { '-' } else { '+' }, offset.abs() / 60);
            let _ = write!(out, "{sign}{:02}:{:02}", minutes / 60, minutes % 60);
        }),
        _ => json::write_plain(out, value),
    }
}

pub fn write_uuid(out: &mut String, uuid: u128) {
    let hex = format!("{uuid:032x}");
    out.push_str(&[&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-"));
}
