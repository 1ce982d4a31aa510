//! Decimals as text, as Java's `BigDecimal` reads and writes them.

use super::{MAX_PRECISION, count_digits, fit, pow10};
use crate::{
    ascii,
    number::{parse_integer, split_sign, write_integer},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParseError {
    NotANumber,
    OutOfRange,
}

/// A number as written: `whole.fraction` times ten to the `exponent`.
struct Written<'a> {
    negative: bool,
    whole: &'a [u8],
    fraction: &'a [u8],
    exponent: i32,
}

impl Written<'_> {
    #[inline]
    fn split(text: &[u8]) -> Result<Written<'_>, ParseError> {
        fn split_digits(text: &[u8]) -> (&[u8], &[u8]) {
            text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count())
        }
        let (negative, rest) = split_sign(text);
        let (whole, rest) = split_digits(rest);
        let (fraction, rest) = rest.strip_prefix(b".").map_or((&rest[..0], rest), split_digits);
        let exponent = match rest {
            _ if whole.is_empty() && fraction.is_empty() => None,
            [] => Some(0),
            [b'e' | b'E', exponent @ ..] => parse_integer(exponent),
            _ => None,
        };
        Ok(Written { negative, whole, fraction, exponent: exponent.ok_or(ParseError::NotANumber)? })
    }

    fn scale(&self) -> i64 {
        self.fraction.len() as i64 - i64::from(self.exponent)
    }
}

/// The digits of `-1.5`, `.5` or `1e3` in `DECIMAL(precision, scale)`, rounded. Nothing may stand around the number.
#[inline]
pub fn parse(text: impl AsRef<[u8]>, precision: u8, scale: u8) -> Result<i128, ParseError> {
    parse_bytes(text.as_ref(), precision, scale)
}

fn parse_bytes(text: &[u8], precision: u8, scale: u8) -> Result<i128, ParseError> {
    let written = Written::split(text)?;
    let mut digits = written.whole.iter().chain(written.fraction).map(|byte| byte - b'0');
    let count = (written.whole.len() + written.fraction.len()) as i64;
    let zeros = i64::from(scale) - written.scale();
    let kept = count + zeros.min(0);
    let head = digits.by_ref().take(kept.max(0) as usize);
    let size = if kept <= 19 {
        Some(head.fold(0, |size, digit| size * 10 + u64::from(digit)).into())
    } else {
        { head }.try_fold(0, |size, digit| fit(size, MAX_PRECISION - 1).map(|size| size * 10 + i128::from(digit)))
    };
    let round_up = kept >= 0 && digits.next().is_some_and(|digit| digit >= 5);
    let size = size.ok_or(ParseError::OutOfRange)? + i128::from(round_up);
    let zeros = zeros.clamp(0, precision.into()) as u8;
    let size = fit(size, precision - zeros).ok_or(ParseError::OutOfRange)? * pow10(zeros);
    Ok(if written.negative { -size } else { size })
}

/// The scale that keeps every digit of `text`.
pub(super) fn written_scale(text: &str) -> Result<u8, ParseError> {
    let scale = Written::split(text.as_bytes())?.scale().max(0);
    if scale > MAX_PRECISION.into() { Err(ParseError::OutOfRange) } else { Ok(scale as u8) }
}

/// Without an exponent, as a cast to a string gives it.
pub fn write(out: &mut String, digits: i128, scale: u8) {
    ascii::push(out, [b'-'], usize::from(digits < 0));
    if let (Ok(size), 1..8) = (i64::try_from(digits.unsigned_abs()), scale) {
        let unit = pow10(scale) as i64;
        write_integer(out, size / unit);
        let mut fraction = ascii::spelled(ascii::eight_digits((size % unit) as u32) >> (8 * (7 - scale)));
        fraction[0] = b'.';
        return ascii::push(out, fraction, usize::from(scale) + 1);
    }
    let mut buffer = itoa::Buffer::new();
    let text = buffer.format(digits.unsigned_abs());
    let (whole, fraction) = text.split_at(text.len().saturating_sub(scale.into()));
    out.push_str(if whole.is_empty() { "0" } else { whole });
    if scale > 0 {
        out.push('.');
        out.extend(std::iter::repeat_n('0', usize::from(scale) - fraction.len()));
        out.push_str(fraction);
    }
}

/// `BigDecimal.toString`, which JSON has: with an exponent below 0.000001, as in `1.5E-7` and `0E-10`.
pub fn write_scientific(out: &mut String, digits: i128, scale: u8) {
    let after_first = count_digits(digits) - 1;
    if scale <= after_first + 6 {
        write(out, digits, scale);
    } else {
        write(out, digits, after_first);
        out.push('E');
        write_integer(out, i64::from(after_first) - i64::from(scale));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{decimal::Decimal, testing::check};

    #[test]
    fn parsing_rounds_halves_away_from_zero() {
        let cases =
            [("1.005", 101), ("-.005", -1), ("0.0049", 0), ("1e2", 10000), ("5e-9", 0), ("0e99", 0), ("1.", 100)];
        for (text, digits) in cases {
            assert_eq!(parse(text, 5, 2), Ok(digits), "{text}");
        }
        for text in ["999.995", "1e3", "1e2000000000", &"9".repeat(60)] {
            assert_eq!(parse(text, 5, 2), Err(ParseError::OutOfRange), "{text}");
        }
        for text in ["", ".", "-", "1e", "1,5", " 1", "1.2.3", "NaN"] {
            assert_eq!(parse(text, 5, 2), Err(ParseError::NotANumber), "{text}");
        }
    }

    #[test]
    fn parsing_to_a_type_is_rescaling_what_was_written() {
        check(2000, |rng| {
            let value = Decimal::narrowest(rng.i128(..) % pow10(rng.u8(1..=38)), rng.u8(..=38));
            let mut text = String::new();
            [write, write_scientific][rng.usize(..2)](&mut text, value.digits, value.scale);
            assert_eq!(Decimal::parse(&text), Ok(value));
            assert_eq!(Ok(value.to_f64()), text.parse());
            let precision = rng.u8(1..=38);
            let scale = rng.u8(..=precision);
            assert_eq!(parse(&text, precision, scale).ok(), value.rescale(precision, scale), "{text}");
        });
    }
}
