//! `to_number` and `to_char`, whose formats picture the number: `$9,990.00MI`.

use super::Size;
use crate::{
    Arena, Decimal, Error, Result, Type, Value,
    decimal::{MAX_PRECISION, pow10},
    error::quoted,
    function::{Argument, Prepare, functions},
};

/// `[MI | S] [$] digits [. digits] [PR | MI | S]`
pub struct Picture {
    source: String,
    before: Option<Sign>,
    dollar: bool,
    /// The runs of digits that commas part: how long each is, and whether it must be filled.
    groups: Vec<(usize, bool)>,
    point: bool,
    scale: usize,
    after: Option<Sign>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sign {
    Minus,
    Either,
    Brackets,
}

fn eat(text: &mut &str, start: &str) -> bool {
    text.strip_prefix(start).map(|rest| *text = rest).is_some()
}

fn take<'t>(text: &mut &'t str, test: impl Fn(char) -> bool) -> &'t str {
    let taken;
    (taken, *text) = text.split_at(text.len() - text.trim_start_matches(test).len());
    taken
}

impl Prepare for Picture {
    fn prepare(source: &str) -> Result<Picture> {
        const SIGNS: [(&str, Sign); 3] = [("MI", Sign::Minus), ("S", Sign::Either), ("PR", Sign::Brackets)];
        let plain = source.to_uppercase().replace('G', ",").replace('D', ".");
        let rest = &mut plain.as_str();
        let before = SIGNS[..2].iter().find(|(name, _)| eat(rest, name)).map(|&(_, sign)| sign);
        let (dollar, whole) = (eat(rest, "$"), take(rest, |char| "09,".contains(char)));
        let (point, scale) = (eat(rest, "."), take(rest, |char| "09".contains(char)).len());
        let after = SIGNS.iter().find(|(name, _)| eat(rest, name)).map(|&(_, sign)| sign);
        let groups: Vec<_> = whole.split(',').map(|group| (group.len(), group.starts_with('0'))).collect();
        let picture = Picture { source: source.to_owned(), before, dollar, groups, point, scale, after };
        let stray_comma = whole.contains(',') && picture.groups.iter().any(|group| group.0 == 0);
        let fits = (1..=MAX_PRECISION.into()).contains(&(picture.whole() + scale));
        if !rest.is_empty() || stray_comma || !fits || before.is_some() && before == after {
            return Err(Error::new(
                "INVALID_FORMAT.UNEXPECTED_TOKEN",
                format!("{} is not a number format", quoted(source)),
            )
            .with_help("its parts, in order: MI or S; $; up to 38 of 0 and 9, with commas and a point; PR, MI or S"));
        }
        Ok(picture)
    }
}

impl Picture {
    fn whole(&self) -> usize {
        self.groups.iter().map(|group| group.0).sum()
    }

    fn read(&self, text: &str) -> Option<i128> {
        let rest = &mut text.trim();
        let minus = |rest: &mut &str, sign| match sign {
            Some(Sign::Either) if eat(rest, "+") => false,
            Some(Sign::Either | Sign::Minus) => eat(rest, "-"),
            _ => false,
        };
        let bracketed = self.after == Some(Sign::Brackets) && eat(rest, "<");
        let mut negative = bracketed ^ minus(rest, self.before);
        (!self.dollar || eat(rest, "$")).then_some(())?;
        let whole = take(rest, |char| matches!(char, '0'..='9' | ',' | ' '));
        let fraction =
            if self.point && eat(rest, ".") { take(rest, |char| matches!(char, '0'..='9' | ' ')) } else { "" };
        negative ^= minus(rest, self.after);
        let count = |part: &str| part.bytes().filter(u8::is_ascii_digit).count();
        let mut given = whole.rsplit(',').map(count);
        let groups_fit =
            self.groups.iter().rev().all(|&(length, filled)| {
                (if filled { length } else { 0 }..=length).contains(&given.next().unwrap_or(0))
            });
        let complete = (!bracketed || eat(rest, ">")) && rest.is_empty() && given.next().is_none();
        let missing = self.scale.checked_sub(count(fraction))?;
        (groups_fit && complete && count(whole) + count(fraction) > 0).then(|| {
            let digits = whole.bytes().chain(fraction.bytes()).filter(u8::is_ascii_digit);
            let size = digits.fold(0, |sum, digit| sum * 10 + i128::from(digit - b'0')) * pow10(missing as u8);
            if negative { -size } else { size }
        })
    }

    fn write(&self, out: &mut String, number: Decimal, arena: &Arena) {
        let (size, negative) =
            (Size { digits: number.digits.abs(), exponent: -i32::from(number.scale) }, number.digits < 0);
        let text = arena.text(|text| size.write(text, 0, None, self.scale as i32));
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        let fits = whole.len() <= self.whole() && size.places() as usize <= self.scale;
        let shown = |digit| if fits { digit } else { '#' };
        let blanks = std::iter::repeat_n(' ', self.whole().saturating_sub(whole.len()));
        let mut digits = blanks.chain(whole.chars()).map(shown);
        let sign = |sign| match (sign, negative) {
            (None, _) => "",
            (Some(Sign::Minus | Sign::Either), true) => "-",
            (Some(Sign::Minus), false) => " ",
            (Some(Sign::Either), false) => "+",
            (Some(Sign::Brackets), true) => ">",
            (Some(Sign::Brackets), false) => "  ",
        };
        // A sign stays next to the digits.
        let blank = |out: &mut String| out.insert(out.trim_end_matches(['+', '-', '<']).len(), ' ');
        out.extend((negative && self.after == Some(Sign::Brackets)).then_some('<'));
        out.extend([sign(self.before), if self.dollar { "$" } else { "" }]);
        for (at, &(length, filled)) in self.groups.iter().enumerate() {
            match at {
                0 => {}
                _ if out.ends_with(|last: char| last.is_ascii_digit()) => out.push(','),
                _ => blank(out),
            }
            for digit in digits.by_ref().take(length) {
                match digit {
                    ' ' if filled => out.push('0'),
                    ' ' => blank(out),
                    _ => out.push(digit),
                }
            }
        }
        if self.point {
            if out.ends_with(' ') {
                out.replace_range(out.len() - 1.., "0");
            }
            out.push(if self.scale == 0 { ' ' } else { '.' });
            out.extend(fraction.chars().map(shown));
        }
        out.push_str(sign(self.after));
    }
}

fn pictured_type(arguments: &[Argument]) -> Result<Type> {
    let Some(Value::Str(format)) = arguments[1].constant else { return Ok(Type::Decimal(10, 0)) };
    let picture = Picture::prepare(format)?;
    Ok(Type::Decimal((picture.whole() + picture.scale) as u8, picture.scale as u8))
}

functions!(
    /// The decimal in a text. In the format `9` is a digit and `0` one that must be there; `,`, `.` and `$` are
    /// themselves; `S` is a sign, `MI` a minus, and `PR` angle brackets for a negative number.
    #[sql("to_number(STRING, CONST STRING) -> ?")]
    #[typed(pictured_type)]
    #[example("to_number('$1,234.5', '$9,999.99')", "1234.50")]
    pub fn to_number(text: &str, picture: &crate::function::format::picture::Picture) -> Result<i128> {
        picture.read(text).ok_or_else(|| {
            let message = format!("{} does not fit the format {}", quoted(text), quoted(&picture.source));
            Error::new("INVALID_FORMAT.MISMATCH_INPUT", message).with_help("try_to_number gives NULL instead")
        })
    }

    /// As `to_number`, but null if the text does not fit the format.
    #[sql("try_to_number(STRING, CONST STRING) -> ?")]
    #[typed(pictured_type)]
    #[example("try_to_number('1,2', '999')", "NULL")]
    pub fn try_to_number(text: &str, picture: &crate::function::format::picture::Picture) -> Option<i128> {
        picture.read(text)
    }

    /// A number in one of `to_number`'s formats. If it does not fit, each digit is `#`.
    #[sql("to_char(DECIMAL, CONST STRING) -> STRING")]
    #[sql("to_varchar(DECIMAL, CONST STRING) -> STRING")]
    #[example("to_char(1234.5, '$9,999.00')", "$1,234.50")]
    pub fn to_char<'a>(
        number: Decimal,
        picture: &crate::function::format::picture::Picture,
        arena: &'a Arena,
    ) -> &'a str {
        arena.text(|out| picture.write(out, number, arena))
    }
);
