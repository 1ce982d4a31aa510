//! Rows as CSV text.

use super::dialect::{Dialect, Escape};
use crate::{
    Options, Result, Type, Value, cast,
    datetime::{self, Digits, Zone},
    decimal,
    field::{Origin, Rules},
    number::{self, trim},
};

/// Writes rows of values. For a file that is RFC 4180 with all spaces and microseconds kept, unless the options say
/// otherwise.
#[derive(Clone, Debug)]
pub struct Writer {
    types: Vec<Type>,
    dialect: Dialect,
    rules: Rules,
    origin: Origin,
    line_end: String,
    has_header: bool,
    null_value: String,
    /// `None` is a pair of quotes.
    empty_value: Option<String>,
    quotes_all: bool,
    /// The bytes for which a field may need quotes.
    is_special: [bool; 256],
    /// Whether only a string can hold such a byte.
    is_plain: bool,
}

impl Writer {
    /// A writer of files. `zone` holds unless there is a `timeZone` option.
    pub fn new(types: impl IntoIterator<Item = Type>, options: &Options, zone: &Zone) -> Result<Writer> {
        Writer::with_origin(types.into_iter().collect(), options, zone, Origin::File)
    }

    pub(crate) fn with_origin(types: Vec<Type>, options: &Options, zone: &Zone, origin: Origin) -> Result<Writer> {
        let trims = |name| options.flag(name).map(|given| given.unwrap_or(origin == Origin::Function));
        let dialect = Dialect {
            trims_start: trims("ignoreLeadingWhiteSpace")?,
            trims_end: trims("ignoreTrailingWhiteSpace")?,
            ..Dialect::new(options, origin)?
        };
        let rules = Rules::new(options, zone, origin)?;
        let quote = options.flag("escapeQuotes")?.unwrap_or(true).then_some(dialect.quote).flatten();
        let mut is_special = [false; 256];
        for byte in [b'\n', b'\r', dialect.separator.as_bytes()[0]].into_iter().chain(dialect.line_end).chain(quote) {
            is_special[usize::from(byte)] = true;
        }
        let has_format = [&rules.date_format, &rules.timestamp_format, &rules.timestamp_ntz_format]
            .iter()
            .any(|format| format.is_some());
        let is_in_scalars = |byte: u8| byte.is_ascii_alphanumeric() || b"+-.:".contains(&byte);
        let quotes_all = options.flag("quoteAll")?.unwrap_or(false);
        Ok(Writer {
            types,
            origin,
            line_end: options.get("lineSep").unwrap_or("\n").to_owned(),
            has_header: options.flag("header")?.unwrap_or(false),
            null_value: options.get("nullValue").unwrap_or_default().to_owned(),
            empty_value: options.get("emptyValue").map(str::to_owned),
            quotes_all,
            is_special,
            is_plain: !(has_format
                || quotes_all
                || (0..128).any(|byte| is_special[usize::from(byte)] && is_in_scalars(byte))),
            dialect,
            rules,
        })
    }

    /// Appends the line that starts each file, if the option `header` asks for one.
    pub fn header<'a>(&self, out: &mut String, names: impl IntoIterator<Item = &'a str>) {
        if self.has_header {
            self.row(out, &Vec::from_iter(names.into_iter().map(Value::Str)));
        }
    }

    /// Appends a row and its line break.
    pub fn row(&self, out: &mut String, row: &[Value]) {
        let start = out.len();
        self.fields(out, row.iter().zip(&self.types));
        // A reader passes over a blank line, and one with nothing but separators.
        let is_blank = out[start..].bytes().all(|byte| byte <= b' ');
        if is_blank || row.iter().all(Value::is_null) && self.null_value.is_empty() && !self.quotes_all {
            let length = out[start..].find(&self.dialect.separator).unwrap_or(out.len() - start);
            let rest = out.split_off(start + length);
            self.enclose(out, start);
            out.push_str(&rest);
        }
        out.push_str(&self.line_end);
    }

    /// Appends a row without a line break. Copies of the values would wait for the narrow stores that have just made them.
    pub(crate) fn fields<'a>(&self, out: &mut String, row: impl Iterator<Item = (&'a Value<'a>, &'a Type)>) {
        let is_bare = self.is_plain && self.dialect.comment.is_none();
        for (place, (value, ty)) in row.enumerate() {
            match self.dialect.separator.as_bytes() {
                _ if place == 0 => {}
                &[byte] => out.push(char::from(byte & 0x7F)),
                _ => out.push_str(&self.dialect.separator),
            }
            let start = out.len();
            match *value {
                Value::Null => out.push_str(&self.null_value),
                Value::I32(value) if is_bare && matches!(ty, Type::Int) => {
                    number::write_integer(out, value.into());
                    continue;
                }
                Value::I64(value) if is_bare && matches!(ty, Type::BigInt) => {
                    number::write_integer(out, value);
                    continue;
                }
                Value::F64(value) if is_bare => {
                    number::write_double(out, value);
                    continue;
                }
                Value::I32(days) if is_bare && matches!(ty, Type::Date) => {
                    datetime::write_date(out, days);
                    continue;
                }
                Value::Str(text) => {
                    let text = Some(self.trimmed(text)).filter(|text| !text.is_empty()).or(self.empty_value.as_deref());
                    match text.filter(|text| !self.needs_quotes(text, place)) {
                        Some(text) => out.push_str(text),
                        None => self.write_quoted(out, text.unwrap_or_default()),
                    }
                    continue;
                }
                _ => {
                    self.spell(out, *value, *ty);
                    if is_bare && is_scalar(*ty) {
                        continue;
                    }
                }
            }
            if self.needs_quotes(&out[start..], place) {
                self.enclose(out, start);
            }
        }
    }

    #[inline]
    fn trimmed<'a>(&self, text: &'a str) -> &'a str {
        match (self.dialect.trims_start, self.dialect.trims_end) {
            (false, false) => text,
            (true, false) => text.trim_start_matches(|c| c <= ' '),
            (false, true) => text.trim_end_matches(|c| c <= ' '),
            (true, true) => trim(text),
        }
    }

    fn needs_quotes(&self, text: &str, place: usize) -> bool {
        let comment = self.dialect.comment.as_deref().or((self.origin == Origin::Function).then_some("#"));
        let first = text.bytes().next();
        self.quotes_all
            || text.bytes().fold(false, |any, byte| any | self.is_special[usize::from(byte)])
            || first.is_some() && first == self.dialect.quote
            || place == 0 && comment.is_some_and(|comment| text.starts_with(comment))
    }

    /// Puts quotes around the text from `start` on.
    fn enclose(&self, out: &mut String, start: usize) {
        let text = out.split_off(start);
        self.write_quoted(out, &text);
    }

    fn write_quoted(&self, out: &mut String, mut text: &str) {
        let Some(quote) = self.dialect.quote else { return out.push_str(text) };
        let escape = if let Some(Escape::After(escape)) = self.dialect.escape { escape } else { quote };
        let escape_escape = self.dialect.escape_escape.unwrap_or(escape);
        out.push(quote.into());
        while let Some(at) = memchr::memchr2(quote, escape, text.as_bytes()) {
            let mark = text.as_bytes()[at];
            out.push_str(&text[..at]);
            out.extend([if mark == quote { escape } else { escape_escape }, mark].map(char::from));
            text = &text[at + 1..];
        }
        out.push_str(text);
        out.push(quote.into());
    }

    fn spell(&self, out: &mut String, value: Value, ty: Type) {
        let Rules { zone, date_format, timestamp_format, timestamp_ntz_format, .. } = &self.rules;
        let digits = if self.origin == Origin::File { Digits::Micros } else { Digits::Millis };
        match (value, ty) {
            (Value::I32(days), Type::Date) => match date_format {
                Some(format) => format.format_date(out, days),
                None => datetime::write_date(out, days),
            },
            (Value::I64(instant), Type::Timestamp) => match timestamp_format {
                Some(format) => format.format(out, instant, zone),
                None => datetime::write_iso_timestamp(out, instant, zone, digits),
            },
            (Value::I64(wall), Type::TimestampNtz) => match timestamp_ntz_format {
                Some(format) => format.format_ntz(out, wall),
                None => datetime::write_iso_timestamp_ntz(out, wall, digits),
            },
            (Value::I128(digits), Type::Decimal(_, scale)) => decimal::write_scientific(out, digits, scale),
            (Value::Bytes(bytes), _) => write_bytes(out, bytes),
            (Value::List(items), Type::Array(element)) => {
                self.nested(out, "[]", items.iter().map(|&item| (None, item, *element)))
            }
            (Value::List(items), Type::Struct(fields)) => {
                self.nested(out, "{}", items.iter().zip(fields).map(|(&item, field)| (None, item, field.ty)));
            }
            (Value::Map(entries), Type::Map(keys, values)) => {
                self.nested(out, "{}", entries.iter().map(|&(key, value)| (Some((key, *keys)), value, *values)));
            }
            _ => cast::write_text(out, value, ty, zone),
        }
    }

    /// Writes items, each perhaps with a key, between two brackets. A null is left out unless it has a spelling,
    /// before which Spark always puts a space.
    fn nested<'a>(
        &self,
        out: &mut String,
        brackets: &str,
        items: impl Iterator<Item = (Option<(Value<'a>, Type)>, Value<'a>, Type)>,
    ) {
        out.push_str(&brackets[..1]);
        for (place, (key, value, ty)) in items.enumerate() {
            let mut gap = if place == 0 { "" } else { " " };
            out.push_str(if place == 0 { "" } else { "," });
            if let Some((key, ty)) = key {
                out.push_str(std::mem::replace(&mut gap, " "));
                self.spell(out, key, ty);
                out.push_str(" ->");
            }
            if !value.is_null() {
                out.push_str(gap);
                self.spell(out, value, ty);
            } else if !self.null_value.is_empty() {
                out.extend([" ", &self.null_value]);
            }
        }
        out.push_str(&brackets[1..]);
    }
}

/// Spark's spelling of a binary value, in CSV and in a table: `[41 FF]`.
pub(crate) fn write_bytes(out: &mut String, bytes: &[u8]) {
    let pairs: Vec<_> = bytes.iter().map(|byte| format!("{byte:02X}")).collect();
    out.extend(["[", &pairs.join(" "), "]"]);
}

/// Whether values of `ty` are written with nothing but letters, digits and `+-.:`.
fn is_scalar(ty: Type) -> bool {
    ty.is_numeric() || matches!(ty, Type::Boolean | Type::Date | Type::Timestamp | Type::TimestampNtz)
}
