//! The options of the reader, and what they make of a field.

use super::{
    dialect::{self, Dialect},
    plain::{Bounds, Form},
};
use crate::{
    Arena, Column, Options, Result, Type, Typed, Value, Variant,
    datetime::Zone,
    decimal::Decimal,
    field::{Cause, Flaw, Guess, Origin, Rules},
    scan::ReadOptions,
};

/// Those that a file's reader and writer take beside [`scan::OPTIONS`](crate::scan::OPTIONS).
pub const OPTIONS: &[&str] = &[
    "sep",
    "delimiter",
    "quote",
    "escape",
    "charToEscapeQuoteEscaping",
    "unescapedQuoteHandling",
    "comment",
    "lineSep",
    "multiLine",
    "header",
    "enforceSchema",
    "inferSchema",
    "preferDate",
    "ignoreLeadingWhiteSpace",
    "ignoreTrailingWhiteSpace",
    "nullValue",
    "emptyValue",
    "locale",
    "dateFormat",
    "timestampFormat",
    "timestampNTZFormat",
    "enableDateTimeParsingFallback",
    "nanValue",
    "positiveInf",
    "negativeInf",
    "maxColumns",
    "maxCharsPerColumn",
    "singleVariantColumn",
    // These change nothing in reading: inference reads all of the input, and the rest are for writing or tune Spark's parser.
    "samplingRatio",
    "quoteAll",
    "escapeQuotes",
    "extension",
    "inputBufferSize",
    "columnPruning",
];

/// What the options say about reading CSV.
pub struct Csv {
    pub(super) dialect: Dialect,
    pub(super) rules: Rules,
    pub(super) finds_separator: bool,
    pub(super) has_header: bool,
    pub(super) enforces_schema: Option<bool>,
    pub(super) infers_types: bool,
    pub(super) null_value: String,
    pub(super) empty_value: String,
    pub(super) max_columns: usize,
    pub(super) max_chars: Option<usize>,
    pub(super) record_limit: usize,
    /// The fields that the schema names. `None` takes each file's own.
    pub(super) columns: Option<Vec<Column>>,
}

impl Csv {
    /// Checks the options of the format.
    pub fn new(options: &Options) -> Result<Csv> {
        let record_limit = ReadOptions::new(options)?.record_limit;
        Ok(Csv { record_limit, ..Csv::with_origin(options, Zone::UTC, Origin::File)? })
    }

    pub(super) fn with_origin(options: &Options, zone: &Zone, origin: Origin) -> Result<Csv> {
        Ok(Csv {
            dialect: Dialect::new(options, origin)?,
            rules: Rules::new(options, zone, origin)?,
            finds_separator: dialect::separator(options)?.is_none(),
            has_header: options.flag("header")?.unwrap_or(false),
            enforces_schema: options.flag("enforceSchema")?,
            infers_types: options.flag("inferSchema")?.unwrap_or(false),
            null_value: options.get("nullValue").unwrap_or_default().to_owned(),
            empty_value: options.get("emptyValue").unwrap_or_default().to_owned(),
            max_columns: options.number::<u32>("maxColumns")?.map_or(20_480, |most| most as usize),
            max_chars: options.number::<i32>("maxCharsPerColumn")?.and_then(|most| most.try_into().ok()),
            record_limit: usize::MAX,
            columns: None,
        })
    }

    /// What a field says, or `None` for null.
    #[inline]
    pub(super) fn text_of<'a>(&'a self, text: &'a str, form: Form) -> Option<&'a str> {
        let text = match (text, form) {
            ("", Form::Bare) => return None,
            ("", _) => &self.empty_value,
            _ => text,
        };
        // An empty `String` points nowhere, and AVX-512's `memcmp` is slow on that even for no bytes.
        let is_null = if self.null_value.is_empty() { text.is_empty() } else { text == self.null_value };
        (!is_null).then_some(text)
    }

    /// The value of a field that is not null. A variant holds the narrowest scalar that its text spells.
    #[inline]
    pub(super) fn value_of<'a>(&self, text: &'a str, ty: Type, arena: &'a Arena) -> Result<Value<'a>, Cause> {
        if matches!(ty, Type::Variant) { self.variant_of(text, arena) } else { self.rules.read(text, ty) }
    }

    fn variant_of<'a>(&self, text: &'a str, arena: &'a Arena) -> Result<Value<'a>, Cause> {
        let scalar = match (self.rules.guess(text), Decimal::parse(text)) {
            (Guess::Int, _) => Type::BigInt,
            (Guess::Double, decimal) => decimal.map_or(Type::String, Decimal::ty),
            (guess, _) => self.rules.type_of(guess),
        };
        let typed = |ty| self.rules.read(text, ty).map(|value| Typed { value, ty });
        let variant = Variant::of(typed(scalar).or_else(|_| typed(Type::String))?, arena);
        variant.map(Value::Variant).map_err(|_| Cause { ty: Type::Variant, flaw: Flaw::OutOfRange })
    }

    pub(super) fn bounds(&self, width: Option<usize>) -> Bounds {
        Bounds { width, fields: self.max_columns.max(width.unwrap_or(0)), bytes: self.record_limit }
    }
}
