//! `format_string`, with the conversions of Java's `Formatter`.

use std::fmt::Write;

use super::{Mode, Size};
use crate::{
    Arena, Error, Result, Type, Typed, Value, cast,
    datetime::Zone,
    error::quoted,
    function::{Prepare, functions, string::cut::left},
};

/// A format: some text, and more after each conversion.
pub struct Template {
    start: String,
    rest: Vec<(Conversion, String)>,
}

/// `%[index$][flags][width][.precision]letter`
struct Conversion {
    argument: usize,
    flags: String,
    width: usize,
    precision: Option<i32>,
    letter: char,
}

#[cold]
fn invalid(why: String) -> Error {
    Error::new("INVALID_PARAMETER_VALUE.FORMAT", why)
}

/// Takes the digits that `text` starts with.
fn number(text: &mut &str) -> Option<u16> {
    let digits;
    (digits, *text) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).take(4).count());
    digits.parse().ok()
}

impl Prepare for Template {
    fn prepare(source: &str) -> Result<Template> {
        let mut template = Template { start: String::new(), rest: Vec::new() };
        let (mut text, mut next) = (source, 0..);
        while let Some((plain, mut rest)) = text.split_once('%') {
            template.push(plain);
            let mut ahead = rest;
            let index = number(&mut ahead).zip(ahead.strip_prefix('$')).map(|(index, after)| {
                rest = after;
                usize::from(index)
            });
            let flags;
            (flags, rest) = rest.split_at(rest.bytes().take_while(|byte| b"-#+ 0,(<".contains(byte)).count());
            let width = number(&mut rest).map_or(0, usize::from);
            let precision = rest.strip_prefix('.').and_then(|after| {
                rest = after;
                number(&mut rest).map(i32::from)
            });
            let letter = rest.chars().next().filter(|&letter| "bBsScCdoxXeEfgG%n".contains(letter));
            let letter = letter.ok_or_else(|| invalid(format!("{} has an unknown conversion", quoted(source))))?;
            text = &rest[1..];
            if matches!(letter, '%' | 'n') {
                template.push(if letter == 'n' { "\n" } else { "%" });
                continue;
            }
            let argument = match index {
                _ if flags.contains('<') => template.rest.last().map(|(last, _)| last.argument),
                Some(index) => index.checked_sub(1),
                None => next.next(),
            };
            let argument =
                argument.ok_or_else(|| invalid(format!("{} must count arguments from 1", quoted(source))))?;
            template
                .rest
                .push((Conversion { argument, flags: flags.to_owned(), width, precision, letter }, String::new()));
        }
        template.push(text);
        Ok(template)
    }
}

impl Template {
    fn push(&mut self, text: &str) {
        self.rest.last_mut().map_or(&mut self.start, |(_, after)| after).push_str(text);
    }
}

impl Conversion {
    fn has(&self, flag: char) -> bool {
        self.flags.contains(flag)
    }

    fn write(&self, out: &mut String, argument: Typed, zone: &Zone) -> Result<()> {
        let start = out.len();
        let zeros_at = self.write_bare(out, argument, zone)?.filter(|_| self.has('0'));
        if self.letter.is_uppercase() {
            let capitals = out.split_off(start).to_uppercase();
            out.push_str(&capitals);
        }
        let at = zeros_at.unwrap_or(if self.has('-') { out.len() } else { start });
        for _ in out[start..].chars().count()..self.width {
            out.insert(at, if zeros_at.is_some() { '0' } else { ' ' });
        }
        Ok(())
    }

    /// Returns where the digits start, if it wrote a number.
    fn write_bare(&self, out: &mut String, argument: Typed, zone: &Zone) -> Result<Option<usize>> {
        let (start, Typed { value, ty }) = (out.len(), argument);
        match (self.letter.to_ascii_lowercase(), value, value.integer()) {
            ('b', ..) => out.push_str(if matches!(value, Value::Null | Value::Bool(false)) { "false" } else { "true" }),
            // Spark gives Java the count by which it holds a date, a time or an interval.
            ('s' | 'd', _, Some(_)) if !ty.is_integer() => {
                return self.write_bare(out, Typed { value, ty: Type::BigInt }, zone);
            }
            ('s', ..) | (_, Value::Null, _) => cast::write_text(out, value, ty, zone),
            ('c', _, Some(code)) => out.extend(code.try_into().ok().and_then(char::from_u32)),
            ('d', _, Some(_)) | ('e' | 'f' | 'g', Value::F32(_) | Value::F64(_), _) => {
                return Ok(self.write_number(out, argument));
            }
            (letter @ ('o' | 'x'), _, Some(whole)) => {
                let bits = whole as u64 & u64::MAX >> (64 - crate::function::math::integer::bits(ty));
                out.extend(self.has('#').then_some(if letter == 'o' { "0" } else { "0x" }));
                let digits = out.len();
                let _ = if letter == 'o' { write!(out, "{bits:o}") } else { write!(out, "{bits:x}") };
                return Ok(Some(digits));
            }
            _ => return Err(invalid(format!("%{} cannot format {}", self.letter, ty.sql()))),
        }
        out.truncate(start + left(&out[start..], self.precision.unwrap_or(i32::MAX)).len());
        Ok(None)
    }

    fn write_number(&self, out: &mut String, number: Typed) -> Option<usize> {
        let size = Size::of(number);
        if size.is_err_and(f64::is_nan) {
            out.push_str("NaN");
            return None;
        }
        let negative = size.map_or_else(f64::is_sign_negative, |(_, negative)| negative);
        let signs: &[char] = if negative { &['('] } else { &['+', ' '] };
        out.extend(signs.iter().copied().find(|&sign| self.has(sign)).or(negative.then_some('-')));
        let digits = out.len();
        match size {
            Ok((size, _)) => self.write_size(out, size),
            Err(_) => out.push_str("Infinity"),
        }
        out.extend((negative && self.has('(')).then_some(')'));
        size.is_ok().then_some(digits)
    }

    fn write_size(&self, out: &mut String, size: Size) {
        let (letter, precision) = (self.letter.to_ascii_lowercase(), self.precision.unwrap_or(6));
        let after_first = if letter == 'g' { precision.max(1) - 1 } else { precision };
        let significant = size.rounded(after_first - size.magnitude(), Mode::HalfUp);
        let power = significant.magnitude();
        let places = match letter {
            'd' => 0,
            'f' => precision,
            'g' if (-4..=after_first).contains(&power) => after_first - power,
            _ => {
                Size { exponent: significant.exponent - power, ..significant }.write(out, 1, None, after_first);
                let _ = write!(out, "e{power:+03}");
                return;
            }
        };
        size.rounded(places, Mode::HalfUp).write(out, 1, self.has(',').then_some(3), places);
    }
}

functions!(
    /// The arguments, put into a format as by Java's `String.format`.
    #[sql("format_string(STRING, ANY...) -> STRING")]
    #[sql("printf(STRING, ANY...) -> STRING")]
    #[example("format_string('%s: %05.1f', 'load', 2.25D)", "load: 002.3")]
    pub fn format_string<'a>(
        template: &crate::function::format::printf::Template,
        arguments: &[Typed],
        zone: &Zone,
        arena: &'a Arena,
    ) -> Result<&'a str> {
        arena.try_text(|out| {
            out.push_str(&template.start);
            for (conversion, after) in &template.rest {
                let missing = || invalid(format!("the format needs an argument {}", conversion.argument + 1));
                conversion.write(out, *arguments.get(conversion.argument).ok_or_else(missing)?, zone)?;
                out.push_str(after);
            }
            Ok(())
        })
    }
);
