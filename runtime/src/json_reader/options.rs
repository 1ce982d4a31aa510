//! The options of the JSON reader, and of the functions that read JSON by a schema.

use crate::{Options, Result, json::Dialect, scan::text::Separator};

/// Those that a file's reader takes beside [`scan::OPTIONS`](crate::scan::OPTIONS).
pub const OPTIONS: &[&str] = &[
    "singleVariantColumn",
    "multiLine",
    "lineSep",
    "allowComments",
    "allowUnquotedFieldNames",
    "allowSingleQuotes",
    "allowNumericLeadingZeros",
    "allowNonNumericNumbers",
    "allowBackslashEscapingAnyCharacter",
    "allowUnquotedControlChars",
    "dateFormat",
    "timestampFormat",
    "timestampNTZFormat",
    "locale",
    "enableDateTimeParsingFallback",
    "primitivesAsString",
    "prefersDecimal",
    "inferTimestamp",
    "dropFieldIfAllNull",
    // These change nothing: inference reads all of the input, and the rest are for writing.
    "samplingRatio",
    "inferSchema",
    "useUnsafeRow",
    "ignoreNullFields",
    "pretty",
    "writeNonAsciiCharacterAsCodePoint",
];

#[derive(Clone, Debug)]
pub struct JsonOptions {
    pub dialect: Dialect,
    pub multi_line: Option<bool>,
    pub separator: Option<Separator>,
    pub primitives_as_string: bool,
    pub prefers_decimal: bool,
    pub infers_timestamp: bool,
    pub drops_null_fields: bool,
}

impl JsonOptions {
    pub fn new(options: &Options) -> Result<JsonOptions> {
        let flag = |name, default| options.flag(name).map(|given| given.unwrap_or(default));
        let spark = Dialect::SPARK;
        Ok(JsonOptions {
            dialect: Dialect {
                single_quotes: flag("allowSingleQuotes", spark.single_quotes)?,
                comments: flag("allowComments", spark.comments)?,
                unquoted_keys: flag("allowUnquotedFieldNames", spark.unquoted_keys)?,
                leading_zeros: flag("allowNumericLeadingZeros", spark.leading_zeros)?,
                non_numeric_numbers: flag("allowNonNumericNumbers", spark.non_numeric_numbers)?,
                any_escape: flag("allowBackslashEscapingAnyCharacter", spark.any_escape)?,
                control_characters: flag("allowUnquotedControlChars", spark.control_characters)?,
                lone_surrogates: options.get("singleVariantColumn").is_none(),
            },
            multi_line: options.flag("multiLine")?,
            separator: Separator::of(options)?,
            primitives_as_string: flag("primitivesAsString", false)?,
            prefers_decimal: flag("prefersDecimal", false)?,
            infers_timestamp: flag("inferTimestamp", false)?,
            drops_null_fields: flag("dropFieldIfAllNull", false)?,
        })
    }
}
