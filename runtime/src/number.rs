//! Integers and floating-point numbers as text, spelled as Java spells them.

use std::ops::Neg;

use crate::ascii;

/// `text` without the spaces and control characters around it.
#[inline]
pub fn trim(text: &str) -> &str {
    let printed = |byte: &u8| *byte > b' ';
    let start = text.as_bytes().iter().position(printed).unwrap_or(text.len());
    let end = text.as_bytes().iter().rposition(printed).map_or(start, |last| last + 1);
    &text[start..end]
}

/// Whether `text` starts with a minus sign, and what follows its sign.
#[inline]
pub fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] => (false, rest),
        _ => (false, text),
    }
}

/// An optional sign and digits, with nothing around them. `None` if that is not the text, or `T` cannot hold it.
#[inline]
pub fn parse_integer<T: TryFrom<i64>>(text: impl AsRef<[u8]>) -> Option<T> {
    parse_long(text.as_ref()).and_then(|value| T::try_from(value).ok())
}

#[inline]
fn parse_long(text: &[u8]) -> Option<i64> {
    let (negative, digits) = split_sign(text);
    if !(1..=18).contains(&digits.len()) {
        return str::from_utf8(text).ok()?.parse().ok();
    }
    let mut value = 0;
    for byte in digits {
        let digit = byte.wrapping_sub(b'0');
        if digit > 9 {
            return None;
        }
        value = value * 10 + i64::from(digit);
    }
    Some(if negative { -value } else { value })
}

/// Java's `Double.parseDouble`. Besides plain numbers it takes spaces around them, a `d` or `f` after them, `NaN`,
/// `Infinity` and hexadecimal.
#[inline]
pub fn parse_double(text: &str) -> Option<f64> {
    parse_floating(text, |value| value)
}

/// Java's `Float.parseFloat`.
#[inline]
pub fn parse_float(text: &str) -> Option<f32> {
    parse_floating(text, |value| value as f32)
}

#[inline]
fn parse_floating<F: fast_float2::FastFloat + Neg<Output = F>>(text: &str, narrow: fn(f64) -> F) -> Option<F> {
    // The library also takes `inf` and `nan`, which do not end in a digit.
    if text.as_bytes().last().is_some_and(u8::is_ascii_digit)
        && let Ok(value) = fast_float2::parse(text)
    {
        return Some(value);
    }
    parse_unusual(text, narrow)
}

#[cold]
fn parse_unusual<F: fast_float2::FastFloat + Neg<Output = F>>(text: &str, narrow: fn(f64) -> F) -> Option<F> {
    let (negative, unsigned) = split_sign(trim(text).as_bytes());
    let number = match unsigned {
        [number @ .., b'd' | b'D' | b'f' | b'F'] => number,
        _ => unsigned,
    };
    let value = match (unsigned, number) {
        (b"NaN", _) => narrow(f64::NAN),
        (b"Infinity", _) => narrow(f64::INFINITY),
        (_, [b'0', b'x' | b'X', rest @ ..]) => narrow(parse_hexadecimal(str::from_utf8(rest).ok()?)?),
        (_, [b'0'..=b'9' | b'.', ..]) => fast_float2::parse(number).ok()?,
        _ => return None,
    };
    Some(if negative { -value } else { value })
}

/// `1.8p3`, after the `0x`.
fn parse_hexadecimal(text: &str) -> Option<f64> {
    let (mantissa, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    let mut exponent = i64::from(parse_integer::<i32>(exponent)?) - 4 * fraction.len() as i64;
    let mut bits = 0_u64;
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = u64::from(digit.to_digit(16)?);
        if bits >> 60 == 0 {
            bits = bits << 4 | digit;
        } else {
            // Past a double's precision, it only matters whether anything follows.
            bits |= u64::from(digit != 0);
            exponent += 4;
        }
    }
    let exponent = exponent.clamp(-2000, 2000) as i32;
    Some(bits as f64 * 2_f64.powi(exponent / 2) * 2_f64.powi(exponent - exponent / 2))
}

/// The further spellings that Spark's casts take, in any letter case: `inf`, `-infinity`, `nan`.
pub fn parse_special(text: &str) -> Option<f64> {
    let text = trim(text).as_bytes();
    let (negative, word) = split_sign(text);
    if word.eq_ignore_ascii_case(b"inf") || word.eq_ignore_ascii_case(b"infinity") {
        Some(if negative { f64::NEG_INFINITY } else { f64::INFINITY })
    } else {
        text.eq_ignore_ascii_case(b"nan").then_some(f64::NAN)
    }
}

#[inline]
pub fn write_integer(out: &mut String, value: i64) {
    match value {
        0..100_000_000 => {
            let digits = ascii::eight_digits(value as u32);
            let zeros = (digits | 1 << 56).trailing_zeros() / 8;
            ascii::push(out, ascii::spelled(digits >> (8 * zeros)), 8 - zeros as usize);
        }
        _ => out.push_str(itoa::Buffer::new().format(value)),
    }
}

/// Java's `Double.toString`: the fewest digits that read back as `value`; `1.0E7` from ten million up and below 0.001.
pub fn write_double(out: &mut String, value: f64) {
    // Much data has at most four places. No two numbers of so few digits are the same double, so these are the fewest.
    let scaled = (value.abs() * 1e4 + 0.5) as i64;
    if !(10..100_000_000_000).contains(&scaled) || scaled as f64 / 1e4 != value.abs() {
        return write_floating(out, value, zmij::Buffer::new().format(value), value.is_subnormal());
    }
    out.extend((value < 0.0).then_some('-'));
    write_integer(out, scaled / 10_000);
    let places = ascii::eight_digits((scaled % 10_000) as u32) >> 24;
    let mut fraction = ascii::spelled(places);
    fraction[0] = b'.';
    ascii::push(out, fraction, 8 - (places | 1 << 8).leading_zeros() as usize / 8);
}

/// Java's `Float.toString`.
pub fn write_float(out: &mut String, value: f32) {
    write_floating(out, value.into(), zmij::Buffer::new().format(value), value.is_subnormal());
}

/// The digits that a finite double prints with, and the power of ten that they are to be multiplied by.
pub fn shortest_digits(value: f64) -> (i64, i32) {
    let mut buffer = zmij::Buffer::new();
    let text = buffer.format_finite(value);
    let (mantissa, exponent) = text.split_once('e').unwrap_or((text, "0"));
    let size = mantissa.bytes().filter(u8::is_ascii_digit).fold(0, |sum, digit| sum * 10 + i64::from(digit - b'0'));
    let places = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len());
    (if value < 0.0 { -size } else { size }, parse_integer(exponent).unwrap_or(0) - places as i32)
}

fn write_floating(out: &mut String, value: f64, shortest: &str, subnormal: bool) {
    if value == 0.0 || (1e-3..1e7).contains(&value.abs()) {
        out.push_str(shortest);
    } else if value.is_nan() {
        out.push_str("NaN");
    } else if value.is_infinite() {
        out.push_str(if value < 0.0 { "-Infinity" } else { "Infinity" });
    } else if subnormal && !shortest.contains('.') {
        // Java shows two digits at least, and only here can the second be other than zero.
        out.push_str(&format!("{value:.1E}"));
    } else {
        write_scientific(out, shortest);
    }
}

/// Respells a number that is not zero with one digit before the point and at least one after it.
fn write_scientific(out: &mut String, number: &str) {
    let (mantissa, exponent) = number.split_once('e').unwrap_or((number, "0"));
    let unsigned = mantissa.trim_start_matches('-');
    let point = unsigned.find('.').unwrap_or(unsigned.len());
    let zeros = unsigned.bytes().filter(u8::is_ascii_digit).take_while(|&digit| digit == b'0').count();
    let mut digits = unsigned.trim_matches(['0', '.']).chars().filter(char::is_ascii_digit);
    out.push_str(&mantissa[..mantissa.len() - unsigned.len()]);
    out.extend(digits.next());
    out.extend(['.', digits.next().unwrap_or('0')]);
    out.extend(digits);
    out.push('E');
    write_integer(out, parse_integer(exponent).unwrap_or(0) + point as i64 - zeros as i64 - 1);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{check, damage};

    fn shown(value: f64) -> String {
        let mut out = String::new();
        write_double(&mut out, value);
        out
    }

    #[test]
    fn short_numbers_are_spelled_as_any_other() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let integer = rng.i64(-9..2_000_000_000_000) / 10i64.pow(rng.u32(..13));
            let double = integer as f64 / 10f64.powi(rng.i32(0..7)) * if rng.bool() { -1.0 } else { 1.0 };
            let (mut quick, mut plain) = (String::new(), integer.to_string());
            write_integer(&mut quick, integer);
            write_double(&mut quick, double);
            write_floating(&mut plain, double, zmij::Buffer::new().format(double), false);
            assert_eq!(quick, plain);
        }
    }

    #[test]
    fn doubles_print_as_in_java() {
        let texts = "0.0 -0.0 0.001 9.99E-4 9999999.0 1.0E7 -1.2345678E7 2.0E23 1.0E-5 4.9E-324 NaN -Infinity";
        for text in texts.split(' ') {
            assert_eq!(shown(parse_double(text).unwrap()), text);
        }
        for text in ["1.4E-45", "0.001", "3.4028235E38", "1.1", "1.0E10", "9999999.0"] {
            let mut out = String::new();
            write_float(&mut out, parse_float(text).unwrap());
            assert_eq!(out, text);
        }
    }

    #[test]
    fn printed_doubles_read_back() {
        check(2000, |rng| {
            let value = if rng.bool() { f64::from_bits(rng.u64(..)) } else { rng.f64() * 10_f64.powi(rng.i32(-8..20)) };
            assert!(value.is_nan() || parse_double(&shown(value)) == Some(value), "{value}");
        });
    }

    #[test]
    fn doubles_parse_as_in_java() {
        for (text, value) in [(" 1.5d\n", 1.5), ("+.5", 0.5), ("1.", 1.0), ("-0x1.8p1", -3.0), ("1e2F", 100.0)] {
            assert_eq!(parse_double(text), Some(value), "{text}");
        }
        for text in ["", ".", "inf", "nan", "1e", "1,5", "--1", "NaNd", "0x1", "1 2"] {
            assert_eq!(parse_double(text), None, "{text}");
        }
    }

    #[test]
    fn integers_parse_as_in_the_standard_library() {
        check(2000, |rng| {
            let mut text = (rng.i64(..) >> rng.u32(..64)).to_string().into_bytes();
            damage(rng, &mut text, b"0099+-. ");
            let text = String::from_utf8(text).unwrap();
            assert_eq!(parse_integer::<i64>(&text), text.parse().ok(), "{text}");
        });
    }
}
