//! The rules by which the text of a field becomes a typed value, and by which a type is inferred from it.
//!
//! Nothing here knows a format: how a field is quoted, and which text stands for null, is the reader's business.

mod guess;
mod locale;
#[cfg(test)]
mod tests;
mod time;

use std::fmt;

pub use guess::Guess;
use locale::Locale;

use crate::{
    Options, Result, Type, Value,
    datetime::{self, Pattern, Zone},
    decimal::{self, ParseError},
    function::Prepare,
    number::{self, trim},
};

/// Whose rules hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// A reader's, which refuse what Spark misreads and take a few more spellings.
    File,
    /// Exactly Spark's, for `from_csv` and its like.
    Function,
}

#[derive(Clone, Debug)]
pub struct Rules {
    pub zone: Zone,
    pub date_format: Option<Pattern>,
    pub timestamp_format: Option<Pattern>,
    pub timestamp_ntz_format: Option<Pattern>,
    /// The byte before a number's fraction, unless some plain number is a word for NaN or infinity.
    pub point: Option<u8>,
    origin: Origin,
    /// `None` if the option is not given.
    locale: Option<Locale>,
    /// Whether a text that does not fit its format is tried without one.
    falls_back: Option<bool>,
    prefers_date: bool,
    /// The words for NaN and the two infinities, besides Java's.
    specials: [(String, f64); 3],
}

/// Why a text is not a value of its type. It is shown as a phrase such as `not an INT`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cause {
    pub ty: Type,
    pub flaw: Flaw,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    Spelling,
    OutOfRange,
    /// Its points and grouping marks are not the locale's.
    Marks,
    /// It does not fit the format that an option gives.
    Format,
}

impl fmt::Display for Cause {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let ty = self.ty.sql();
        let article = if ty.starts_with(['A', 'I']) { "an" } else { "a" };
        let format = match self.ty {
            Type::Date => Some("dateFormat"),
            Type::Timestamp => Some("timestampFormat"),
            Type::TimestampNtz => Some("timestampNTZFormat"),
            _ => None,
        };
        match (self.flaw, format) {
            (Flaw::OutOfRange, _) => write!(out, "out of range for {ty}"),
            (Flaw::Marks, _) if self.ty.is_integer() => {
                write!(out, "not {article} {ty} (DECIMAL and DOUBLE take a point and grouping marks, by locale)")
            }
            (Flaw::Marks, _) => write!(out, "not {article} {ty} (the option locale sets the point and grouping mark)"),
            (Flaw::Format, Some(format)) => write!(out, "not {article} {ty} in the given {format}"),
            (_, Some(format)) => write!(out, "not {article} {ty} (the option {format} takes other spellings)"),
            (_, None) => write!(out, "not {article} {ty}"),
        }
    }
}

impl Rules {
    /// `zone` holds unless there is a `timeZone` option. Also obeys `nanValue`, `positiveInf`, `negativeInf` and
    /// `preferDate`, which only CSV has.
    pub fn new(options: &Options, zone: &Zone, origin: Origin) -> Result<Rules> {
        let format = |name| {
            let pattern = options.get(name).map(Pattern::prepare).transpose()?;
            pattern.iter().try_for_each(Pattern::check_parsable).map(|()| pattern)
        };
        let special = |name, default, value| (options.get(name).unwrap_or(default).to_owned(), value);
        let specials = [
            special("nanValue", "NaN", f64::NAN),
            special("positiveInf", "Inf", f64::INFINITY),
            special("negativeInf", "-Inf", f64::NEG_INFINITY),
        ];
        let is_word = |(word, _): &(String, f64)| !word.bytes().any(|byte| byte.is_ascii_digit());
        let locale = options.read("locale", "a language tag such as en-US or de-DE", Locale::named)?;
        Ok(Rules {
            zone: options.get("timeZone").map_or_else(|| Ok(zone.clone()), Zone::prepare)?,
            date_format: format("dateFormat")?,
            timestamp_format: format("timestampFormat")?,
            timestamp_ntz_format: format("timestampNTZFormat")?,
            origin,
            point: (specials.iter().all(is_word)).then_some(locale.unwrap_or(Locale::ENGLISH).point),
            locale,
            falls_back: options.flag("enableDateTimeParsingFallback")?,
            prefers_date: options.flag("preferDate")?.unwrap_or(true),
            specials,
        })
    }

    /// The value that `text` spells. No text spells a variant or a nested type.
    #[inline]
    pub fn read<'a>(&self, text: &'a str, ty: Type) -> Result<Value<'a>, Cause> {
        let spelled = |value: Option<Value<'a>>| value.ok_or(Flaw::Spelling);
        let value = match ty {
            Type::String => Ok(Value::Str(text)),
            Type::Binary => Ok(Value::Bytes(text.as_bytes())),
            Type::Void => Ok(Value::Null),
            Type::Boolean => spelled(self.boolean(text).map(Value::Bool)),
            Type::TinyInt => self.integer(text).map(Value::I8),
            Type::SmallInt => self.integer(text).map(Value::I16),
            Type::Int => self.integer(text).map(Value::I32),
            Type::BigInt => self.integer(text).map(Value::I64),
            Type::Float => {
                let parse = |text: &str| number::parse_float(text).map(f64::from);
                self.floating(text, parse).map(|value| Value::F32(value as f32))
            }
            Type::Double => self.floating(text, number::parse_double).map(Value::F64),
            Type::Decimal(precision, scale) => self.decimal(text, precision, scale).map(Value::I128),
            Type::Date => self.date(text).map(Value::I32),
            Type::Timestamp => self.timestamp(text).map(Value::I64),
            Type::TimestampNtz => self.timestamp_ntz(text).map(Value::I64),
            Type::YearMonth(from, to) => spelled(datetime::parse_year_month(text, from, to).ok().map(Value::I32)),
            Type::DayTime(from, to) => spelled(datetime::parse_day_time(text, from, to).ok().map(Value::I64)),
            Type::Interval => spelled(datetime::parse_interval(text).ok().map(Value::Interval)),
            Type::Variant | Type::Array(_) | Type::Map(..) | Type::Struct(_) => Err(Flaw::Spelling),
        };
        value.map_err(|flaw| Cause { ty, flaw })
    }

    /// Whether no locale is given, and `text` is a number only in one that has a decimal comma.
    pub fn hints_at_locale(&self, text: &str) -> bool {
        let is_marked = matches!(self.floating(text, number::parse_double), Err(Flaw::Marks));
        let fraction = text.split_once(',').map(|(_, fraction)| fraction);
        self.locale.is_none()
            && is_marked
            && fraction.is_some_and(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()))
    }

    fn locale(&self) -> Locale {
        self.locale.unwrap_or(Locale::ENGLISH)
    }

    /// A file may have spaces around a number, a boolean or a date.
    fn bare<'a>(&self, text: &'a str) -> &'a str {
        if self.origin == Origin::File { trim(text) } else { text }
    }

    fn boolean(&self, text: &str) -> Option<bool> {
        let text = self.bare(text);
        let is_true = text.eq_ignore_ascii_case("true");
        (is_true || text.eq_ignore_ascii_case("false")).then_some(is_true)
    }

    fn integer<T: TryFrom<i64>>(&self, text: &str) -> Result<T, Flaw> {
        let text = self.bare(text);
        number::parse_integer(text).ok_or_else(|| match number::split_sign(text.as_bytes()).1 {
            digits @ [_, ..] if digits.iter().all(u8::is_ascii_digit) => Flaw::OutOfRange,
            _ => locale::flaw_of(text),
        })
    }

    #[inline]
    fn floating(&self, text: &str, parse: fn(&str) -> Option<f64>) -> Result<f64, Flaw> {
        let plain = (self.point == Some(b'.')).then(|| parse(text)).flatten();
        plain.filter(|value| value.is_finite()).map_or_else(|| self.any_floating(text, parse), Ok)
    }

    fn any_floating(&self, text: &str, parse: fn(&str) -> Option<f64>) -> Result<f64, Flaw> {
        let text = self.bare(text);
        if let Some(&(_, value)) = self.specials.iter().find(|(word, _)| word == text) {
            return Ok(value);
        }
        if self.origin == Origin::Function {
            return parse(text).ok_or(Flaw::Spelling);
        }
        match self.locale().read(text, |plain| parse(plain).ok_or(Flaw::Spelling))? {
            value if value.is_infinite() && !text.ends_with("Infinity") => Err(Flaw::OutOfRange),
            value => Ok(value),
        }
    }

    fn decimal(&self, text: &str, precision: u8, scale: u8) -> Result<i128, Flaw> {
        let parse = |plain: &str| {
            decimal::parse(plain, precision, scale).map_err(|error| match error {
                ParseError::NotANumber => Flaw::Spelling,
                ParseError::OutOfRange => Flaw::OutOfRange,
            })
        };
        match self.origin {
            Origin::File => self.locale().read(trim(text), parse),
            Origin::Function => parse(&self.locale().without_marks(text)),
        }
    }
}
