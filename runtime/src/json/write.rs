//! SQL values as JSON text, spelled as Spark's `to_json` spells them.

use std::fmt::Write;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::write_string;
use crate::{
    Arena, Options, Result, Type, Value,
    datetime::{self, Digits, Pattern, Zone},
    decimal,
    function::Prepare,
    number,
};

/// How values are written.
pub struct Style {
    /// Whether a struct leaves out its null fields.
    pub ignore_null_fields: bool,
    /// How much of a second a timestamp shows, if it has no format.
    pub digits: Digits,
    pub zone: Zone,
    date_format: Option<Pattern>,
    timestamp_format: Option<Pattern>,
    timestamp_ntz_format: Option<Pattern>,
    pretty: bool,
    sort_keys: bool,
    only_ascii: bool,
}

impl Style {
    /// The options that [`Style::with_options`] reads.
    pub const OPTIONS: &[&str] = &[
        "ignoreNullFields",
        "timeZone",
        "dateFormat",
        "timestampFormat",
        "timestampNTZFormat",
        "pretty",
        "sortKeys",
        "writeNonAsciiCharacterAsCodePoint",
    ];

    /// One line, with null fields written out.
    pub fn new(zone: &Zone, digits: Digits) -> Style {
        Style {
            ignore_null_fields: false,
            digits,
            zone: zone.clone(),
            date_format: None,
            timestamp_format: None,
            timestamp_ntz_format: None,
            pretty: false,
            sort_keys: false,
            only_ascii: false,
        }
    }

    /// The style that Spark's options give. By default it leaves out null fields.
    pub fn with_options(options: &Options, zone: &Zone, digits: Digits) -> Result<Style> {
        let pattern = |name| options.get(name).map(Pattern::prepare).transpose();
        Ok(Style {
            ignore_null_fields: options.flag("ignoreNullFields")?.unwrap_or(true),
            digits,
            zone: options.get("timeZone").map_or_else(|| Ok(zone.clone()), Zone::prepare)?,
            date_format: pattern("dateFormat")?,
            timestamp_format: pattern("timestampFormat")?,
            timestamp_ntz_format: pattern("timestampNTZFormat")?,
            pretty: options.flag("pretty")?.unwrap_or(false),
            sort_keys: options.flag("sortKeys")?.unwrap_or(false),
            only_ascii: options.flag("writeNonAsciiCharacterAsCodePoint")?.unwrap_or(false),
        })
    }

    /// Whether keys keep their order, and nothing is spaced.
    pub(super) fn is_compact(&self) -> bool {
        !self.pretty && !self.sort_keys
    }

    /// Appends a value. A row is a `Value::List` of a `Type::Struct`.
    #[inline]
    pub fn write<'a>(&self, out: &mut String, value: Value<'a>, ty: Type, arena: &'a Arena) {
        match (value, ty) {
            (Value::Str(text), _) if !self.only_ascii => write_string(out, text),
            (Value::I32(value), Type::Int) => number::write_integer(out, value.into()),
            (Value::I64(value), Type::BigInt) => number::write_integer(out, value),
            (Value::F64(value), _) if value.is_finite() => number::write_double(out, value),
            _ => Writer { style: self, out, arena, depth: 0 }.value(value, ty),
        }
    }

    /// Appends an object with these names, values and types.
    pub fn write_object<'a, 'n>(
        &self,
        out: &mut String,
        fields: impl IntoIterator<Item = (&'n str, Value<'a>, Type)>,
        arena: &'a Arena,
    ) {
        Writer { style: self, out, arena, depth: 0 }.fields(fields.into_iter());
    }
}

struct Writer<'a, 'b> {
    style: &'b Style,
    out: &'b mut String,
    arena: &'a Arena,
    /// How many objects are open.
    depth: usize,
}

impl<'a> Writer<'a, '_> {
    fn value(&mut self, value: Value<'a>, ty: Type) {
        let Style { zone, digits, .. } = self.style;
        match (value, ty) {
            (Value::Str(text), _) => self.string(text),
            (Value::I128(digits), Type::Decimal(_, scale)) => decimal::write_scientific(self.out, digits, scale),
            (Value::I32(days), Type::Date) => match &self.style.date_format {
                Some(format) => self.formatted(|out| format.format_date(out, days)),
                None => in_quotes(self.out, |out| datetime::write_date(out, days)),
            },
            (Value::I64(instant), Type::Timestamp) => match &self.style.timestamp_format {
                Some(format) => self.formatted(|out| format.format(out, instant, zone)),
                None => in_quotes(self.out, |out| datetime::write_iso_timestamp(out, instant, zone, *digits)),
            },
            (Value::I64(wall), Type::TimestampNtz) => match &self.style.timestamp_ntz_format {
                Some(format) => self.formatted(|out| format.format_ntz(out, wall)),
                None => in_quotes(self.out, |out| datetime::write_iso_timestamp_ntz(out, wall, *digits)),
            },
            (Value::I32(months), Type::YearMonth(from, to)) => {
                in_quotes(self.out, |out| datetime::write_year_month(out, months, from, to));
            }
            (Value::I64(micros), Type::DayTime(from, to)) => {
                in_quotes(self.out, |out| datetime::write_day_time(out, micros, from, to));
            }
            (Value::Variant(variant), _) => variant.write_json(self.out, zone, self.arena),
            (Value::List(elements), Type::Array(&ty)) => self.array(elements, ty),
            (Value::List(values), Type::Struct(fields)) => {
                self.fields(fields.iter().zip(values).map(|(field, &value)| (field.name, value, field.ty)));
            }
            (Value::Map(entries), Type::Map(&keys, &ty)) => {
                let arena = self.arena;
                self.object(entries.iter().map(|&(key, value)| (key_text(key, keys, zone, arena), value, ty)));
            }
            _ => write_plain(self.out, value),
        }
    }

    fn string(&mut self, text: &str) {
        let start = self.out.len();
        write_string(self.out, text);
        if self.style.only_ascii && !text.is_ascii() {
            for unit in self.out.split_off(start).encode_utf16() {
                match u8::try_from(unit) {
                    Ok(byte @ ..0x80) => self.out.push(byte.into()),
                    _ => drop(write!(self.out, "\\u{unit:04X}")),
                }
            }
        }
    }

    fn formatted(&mut self, write: impl FnOnce(&mut String)) {
        self.string(self.arena.text(write));
    }

    fn array(&mut self, elements: &[Value<'a>], ty: Type) {
        let space = self.style.pretty.then_some(' ');
        self.out.push('[');
        for (position, &element) in elements.iter().enumerate() {
            self.out.extend((position > 0).then_some(','));
            self.out.extend(space);
            self.value(element, ty);
        }
        self.out.extend(space);
        self.out.push(']');
    }

    fn fields<'n>(&mut self, fields: impl Iterator<Item = (&'n str, Value<'a>, Type)>) {
        let keeps_nulls = !self.style.ignore_null_fields;
        self.object(fields.filter(|(_, value, _)| keeps_nulls || !value.is_null()));
    }

    fn object<'n>(&mut self, members: impl Iterator<Item = (&'n str, Value<'a>, Type)>) {
        if self.style.sort_keys {
            let mut members: Vec<_> = members.collect();
            members.sort_by(|left, right| left.0.encode_utf16().cmp(right.0.encode_utf16()));
            self.members(members.into_iter());
        } else {
            self.members(members);
        }
    }

    fn members<'n>(&mut self, members: impl Iterator<Item = (&'n str, Value<'a>, Type)>) {
        let (pretty, mut is_empty) = (self.style.pretty, true);
        self.out.push('{');
        self.depth += 1;
        for (name, value, ty) in members {
            if !std::mem::take(&mut is_empty) {
                self.out.push(',');
            }
            if pretty {
                self.new_line();
            }
            self.string(name);
            if pretty {
                self.out.push_str(" : ")
            } else {
                self.out.push(':')
            }
            self.value(value, ty);
        }
        self.depth -= 1;
        match (pretty, is_empty) {
            (true, true) => self.out.push(' '),
            (true, false) => self.new_line(),
            (false, _) => {}
        }
        self.out.push('}');
    }

    fn new_line(&mut self) {
        self.out.push('\n');
        self.out.extend(std::iter::repeat_n("  ", self.depth));
    }
}

/// A map's key as Spark shows it, which is as it is held: a date is a count of days.
fn key_text<'a>(key: Value<'a>, ty: Type, zone: &Zone, arena: &'a Arena) -> &'a str {
    let listed = |parts: Vec<&str>| arena.str(&format!("[{}]", parts.join(",")));
    match (key, ty) {
        (Value::Str(text), _) => text,
        (Value::List(values), Type::Array(&ty)) => {
            listed(values.iter().map(|&value| key_text(value, ty, zone, arena)).collect())
        }
        (Value::List(values), Type::Struct(fields)) => {
            listed(values.iter().zip(fields).map(|(&value, field)| key_text(value, field.ty, zone, arena)).collect())
        }
        (Value::I128(digits), Type::Decimal(_, scale)) => {
            arena.text(|out| decimal::write_scientific(out, digits, scale))
        }
        (Value::Variant(variant), _) => variant.to_json(zone, arena),
        _ => arena.text(|out| write_plain(out, key)).trim_matches('"'),
    }
}

/// Appends a value whose spelling does not depend on its type. Any other is `null`.
#[inline]
pub fn write_plain(out: &mut String, value: Value) {
    match value {
        Value::Bool(value) => out.push_str(if value { "true" } else { "false" }),
        Value::I8(value) => number::write_integer(out, value.into()),
        Value::I16(value) => number::write_integer(out, value.into()),
        Value::I32(value) => number::write_integer(out, value.into()),
        Value::I64(value) => number::write_integer(out, value),
        Value::F32(value) if value.is_finite() => number::write_float(out, value),
        Value::F64(value) if value.is_finite() => number::write_double(out, value),
        Value::F32(value) => in_quotes(out, |out| number::write_float(out, value)),
        Value::F64(value) => in_quotes(out, |out| number::write_double(out, value)),
        Value::Str(text) => write_string(out, text),
        Value::Bytes(bytes) => in_quotes(out, |out| BASE64_STANDARD.encode_string(bytes, out)),
        Value::Interval(interval) => in_quotes(out, |out| datetime::write_interval(out, interval)),
        Value::Null | Value::I128(_) | Value::Variant(_) | Value::List(_) | Value::Map(_) => out.push_str("null"),
    }
}

/// Appends a string that needs no escapes.
#[inline]
pub fn in_quotes(out: &mut String, write: impl FnOnce(&mut String)) {
    out.push('"');
    write(out);
    out.push('"');
}
