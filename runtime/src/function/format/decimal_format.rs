//! `format_number`, with the patterns of Java's `DecimalFormat`.

use super::{Mode, Size};
use crate::{
    Arena, Error, Result, Typed, Value,
    error::quoted,
    function::{NotNull, Prepare, functions},
};

/// A pattern such as `$#,##0.00;(#)`.
#[derive(Default)]
pub struct DecimalFormat {
    positive: Affixes,
    negative: Option<Affixes>,
    least_whole: i32,
    group: Option<i32>,
    least_places: i32,
    most_places: i32,
    /// The digits of the exponent, if the pattern has one.
    exponent: Option<i32>,
    /// The power of ten that a percent or per mille sign multiplies by.
    shift: i32,
}

#[derive(Default)]
struct Affixes {
    prefix: String,
    suffix: String,
}

/// The text around a pattern's number, and the number.
fn affixes(pattern: &str) -> (Affixes, String) {
    let (mut around, mut number, mut in_quotes) = (Affixes::default(), String::new(), false);
    let mut chars = pattern.chars().peekable();
    while let Some(char) = chars.next() {
        match char {
            '\'' if chars.next_if_eq(&'\'').is_none() => in_quotes = !in_quotes,
            '#' | '0' | ',' | '.' if !in_quotes => number.push(char),
            'E' if !in_quotes && !number.is_empty() && around.suffix.is_empty() => number.push(char),
            _ => {
                let affix = if number.is_empty() { &mut around.prefix } else { &mut around.suffix };
                affix.push(if char == '¤' { '$' } else { char });
            }
        }
    }
    (around, number)
}

impl Prepare for DecimalFormat {
    fn prepare(text: &str) -> Result<DecimalFormat> {
        let text = if text.is_empty() { "#,###" } else { text };
        let (positive, negative) = text.split_once(';').map_or((text, None), |(first, second)| (first, Some(second)));
        let (positive, number) = affixes(positive);
        let (number, exponent) =
            number.split_once('E').map_or((&*number, None), |(number, zeros)| (number, Some(zeros)));
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        if fraction.contains(['.', ',']) || fraction.contains("#0") || whole.contains("0#") || whole.ends_with(',') {
            return Err(Error::new(
                "INVALID_FORMAT.UNEXPECTED_TOKEN",
                format!("{} is not a number format", quoted(text)),
            ));
        }
        if exponent.is_some() && whole.contains('#') {
            return Err(Error::unsupported("engineering notation in `format_number`"));
        }
        let has = |sign| positive.prefix.contains(sign) || positive.suffix.contains(sign);
        let zeros = |part: &str| part.matches('0').count() as i32;
        // Java reads `#.##` as `0.##` and `.##` as `.0#`.
        let implied = number.contains('.') && !number.contains('0');
        Ok(DecimalFormat {
            least_whole: zeros(whole).max((implied && !whole.is_empty()).into()),
            group: whole.rsplit_once(',').map(|(_, last)| last.len() as i32),
            least_places: zeros(fraction).max((implied && whole.is_empty()).into()).min(fraction.len() as i32),
            most_places: fraction.len() as i32,
            exponent: exponent.map(zeros),
            shift: if has('%') { 2 } else { 3 * i32::from(has('‰')) },
            negative: negative.map(|pattern| affixes(pattern).0),
            positive,
        })
    }
}

impl DecimalFormat {
    fn write(&self, out: &mut String, number: Typed) {
        let size = Size::of(number);
        if size.is_err_and(f64::is_nan) {
            return out.push_str("NaN");
        }
        let negative = size.map_or_else(f64::is_sign_negative, |(_, negative)| negative);
        let around = self.negative.as_ref().filter(|_| negative).unwrap_or(&self.positive);
        out.extend((negative && self.negative.is_none()).then_some('-'));
        out.push_str(&around.prefix);
        match size {
            Ok((size, _)) => self.write_size(out, size, number.value),
            Err(_) => out.push('∞'),
        }
        out.push_str(&around.suffix);
    }

    fn write_size(&self, out: &mut String, size: Size, number: Value) {
        let power_of = |size: Size| self.exponent.map_or(0, |_| size.magnitude() + 1 - self.least_whole);
        let places = self.most_places + self.shift - power_of(Size { exponent: size.exponent + self.shift, ..size });
        let size = match number {
            // A double that prints as a half is rounded by the exact value that it holds.
            Value::F64(double) if size.places() == places + 1 && places >= 0 => {
                let digits = format!("{:.*}", places as usize, double.abs()).replace('.', "");
                Size { digits: digits.parse().unwrap_or(0), exponent: -places }
            }
            _ => size.rounded(places, Mode::HalfEven),
        };
        let power = power_of(Size { exponent: size.exponent + self.shift, ..size });
        let size = Size { exponent: size.exponent + self.shift - power, ..size };
        let places = size.places().max(self.least_places);
        size.write(out, self.least_whole.max((places == 0).into()), self.group, places);
        if let Some(digits) = self.exponent {
            out.push_str(if power < 0 { "E-" } else { "E" });
            Size { digits: power.abs().into(), exponent: 0 }.write(out, digits, None, 0);
        }
    }
}

functions!(
    /// A number with commas between its thousands, rounded to some places. Halves go to the even digit.
    #[sql("format_number(STRICT NUMERIC, STRICT INT) -> STRING")]
    #[example("format_number(1234567.125, 2)", "1,234,567.12")]
    pub fn format_number<'a>(number: NotNull<Typed>, places: i32, arena: &'a Arena) -> Option<&'a str> {
        const MOST_PLACES: i32 = 340;
        let places = (places >= 0).then_some(places.min(MOST_PLACES))?;
        let format = DecimalFormat {
            least_whole: 1,
            group: Some(3),
            least_places: places,
            most_places: places,
            ..Default::default()
        };
        Some(arena.text(|out| format.write(out, number)))
    }

    /// A number, written by a pattern of Java's `DecimalFormat`.
    #[sql("format_number(STRICT NUMERIC, STRICT STRING) -> STRING")]
    #[example("format_number(0.256, '0.0%')", "25.6%")]
    pub fn format_by_pattern<'a>(
        number: NotNull<Typed>,
        format: &crate::function::format::decimal_format::DecimalFormat,
        arena: &'a Arena,
    ) -> &'a str {
        arena.text(|out| format.write(out, number))
    }
);
