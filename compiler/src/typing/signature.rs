//! The SQL signature of a declaration, read from its text. `sparkql_runtime::function::declare` gives the language.

use sparkql_runtime::{Type, Unit};

use crate::syntax::Literal;

/// `left(STRING, INT) -> STRING`
#[derive(Clone, Debug)]
pub struct Signature {
    pub text: &'static str,
    pub(super) parameters: Vec<Parameter>,
    /// `None` where the declaration's rule gives the type.
    pub(super) result: Option<Pattern>,
}

#[derive(Clone, Debug)]
pub(super) struct Parameter {
    pub name: Option<&'static str>,
    pub pattern: Pattern,
    pub constant: bool,
    /// Takes no cast that could fail or lose anything.
    pub strict: bool,
    pub default: Option<Literal>,
    pub repeats: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Pattern {
    Exact(Type),
    Kind(Kind),
    Letter { letter: char, ordered: bool },
    Array(Box<Pattern>),
    Map(Box<Pattern>, Box<Pattern>),
    Struct(Vec<(&'static str, Pattern)>),
    Lambda(Vec<Pattern>, Box<Pattern>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Any,
    Numeric,
    Integral,
    Decimal,
    Struct,
    YearMonth,
    DayTime,
}

impl Signature {
    /// The function's name in the signature `text`.
    pub fn name_in(text: &str) -> &str {
        text.split_once('(').map_or(text, |(name, _)| name)
    }

    /// # Panics
    /// If `text` is no signature. A test reads every declaration's.
    pub fn of(text: &'static str) -> Signature {
        let mut reader = Reader(&text[Signature::name_in(text).len()..]);
        reader.signature(text).unwrap_or_else(|| panic!("the signature `{text}` is malformed at `{}`", reader.0))
    }
}

/// The text that is still to be read.
struct Reader(&'static str);

impl Reader {
    fn signature(&mut self, text: &'static str) -> Option<Signature> {
        let parameters = self.list("(", ")", Reader::parameter)?;
        self.expect("->")?;
        let result = if self.take("?") { None } else { Some(self.pattern()?) };
        self.0.is_empty().then_some(Signature { text, parameters, result })
    }

    fn parameter(&mut self) -> Option<Parameter> {
        let name = self.label();
        let (constant, strict) = (self.take("CONST "), self.take("STRICT "));
        let pattern = self.pattern()?;
        let default = if self.take("=") { Some(self.literal()?) } else { None };
        Some(Parameter { name, pattern, constant, strict, default, repeats: self.take("...") })
    }

    /// `name:`
    fn label(&mut self) -> Option<&'static str> {
        let mut ahead = Reader(self.0);
        let name = ahead.word();
        ahead.expect(":")?;
        *self = ahead;
        Some(name)
    }

    fn pattern(&mut self) -> Option<Pattern> {
        use Type::*;
        if self.sees("(") {
            let parameters = self.list("(", ")", Reader::pattern)?;
            self.expect("->")?;
            return Some(Pattern::Lambda(parameters, Box::new(self.pattern()?)));
        }
        let ordered = self.take("ORDERED ");
        Some(match self.word() {
            "ARRAY" => Pattern::Array(Box::new(self.list("<", ">", Reader::pattern)?.pop()?)),
            "MAP" => {
                let [key, value] = self.list("<", ">", Reader::pattern)?.try_into().ok()?;
                Pattern::Map(Box::new(key), Box::new(value))
            }
            "STRUCT" if self.sees("<") => {
                Pattern::Struct(self.list("<", ">", |each| each.label().zip(each.pattern()))?)
            }
            "DECIMAL" if self.sees("(") => {
                let [precision, scale] = self.list("(", ")", |each| each.word().parse().ok())?.try_into().ok()?;
                Pattern::Exact(Decimal(precision, scale))
            }
            "INTERVAL" => Pattern::Exact(self.interval()?),
            "ANY" => Pattern::Kind(Kind::Any),
            "NUMERIC" => Pattern::Kind(Kind::Numeric),
            "INTEGRAL" => Pattern::Kind(Kind::Integral),
            "DECIMAL" => Pattern::Kind(Kind::Decimal),
            "STRUCT" => Pattern::Kind(Kind::Struct),
            "YEAR_MONTH" => Pattern::Kind(Kind::YearMonth),
            "DAY_TIME" => Pattern::Kind(Kind::DayTime),
            word if word.len() == 1 => Pattern::Letter { letter: word.chars().next()?, ordered },
            word => {
                let numbers = [TinyInt, SmallInt, Int, BigInt, Float, Double];
                let others = [Void, Boolean, String, Binary, Date, Timestamp, TimestampNtz, Variant];
                Pattern::Exact(numbers.into_iter().chain(others).find(|ty| ty.sql() == word)?)
            }
        })
    }

    /// What follows `INTERVAL`.
    fn interval(&mut self) -> Option<Type> {
        let Some(from) = self.unit() else { return Some(Type::Interval) };
        let to = if self.take("TO ") { self.unit()? } else { from };
        Some(if from <= Unit::Month { Type::YearMonth(from, to) } else { Type::DayTime(from, to) })
    }

    fn unit(&mut self) -> Option<Unit> {
        let word = self.word();
        let units = [Unit::Year, Unit::Month, Unit::Day, Unit::Hour, Unit::Minute, Unit::Second];
        units.into_iter().find(|unit| unit.name().eq_ignore_ascii_case(word))
    }

    /// A string has no escapes, and `map()` stands for no options.
    fn literal(&mut self) -> Option<Literal> {
        if self.take("'") {
            let (text, rest) = self.0.split_once('\'')?;
            self.0 = rest;
            return Some(Literal::String(text.to_owned()));
        }
        if self.take("map()") {
            return Some(Literal::Null);
        }
        let (word, rest) = self.0.split_at(self.0.find([',', ')'])?);
        self.0 = rest;
        Some(match word.to_uppercase().as_str() {
            "NULL" => Literal::Null,
            "TRUE" => Literal::Boolean(true),
            "FALSE" => Literal::Boolean(false),
            bytes if bytes.starts_with("X'") => Literal::Typed(Type::Binary, bytes[1..].replace('\'', "")),
            number => Literal::Number(number.to_owned()),
        })
    }

    fn list<T>(&mut self, open: &str, close: &str, item: fn(&mut Reader) -> Option<T>) -> Option<Vec<T>> {
        self.expect(open)?;
        let mut items = Vec::new();
        while !self.take(close) {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Some(items)
    }

    fn word(&mut self) -> &'static str {
        let text = self.0.trim_start();
        self.0 = text.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
        &text[..text.len() - self.0.len()]
    }

    fn sees(&mut self, token: &str) -> bool {
        self.0 = self.0.trim_start();
        self.0.starts_with(token)
    }

    fn take(&mut self, token: &str) -> bool {
        self.expect(token).is_some()
    }

    fn expect(&mut self, token: &str) -> Option<()> {
        self.sees(token).then(|| self.0 = &self.0[token.len()..])
    }
}
