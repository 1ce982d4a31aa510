//! The text of intervals, in both directions.

use std::fmt::Write;

use super::{
    civil::{MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND},
    cursor::Cursor,
    write::{write_fraction, write_padded},
};
use crate::{Error, Interval, Result, Type, Unit, Value, error::quoted};

const UNITS: [Unit; 6] = [Unit::Year, Unit::Month, Unit::Day, Unit::Hour, Unit::Minute, Unit::Second];

/// The months in a year or month, or the microseconds in a shorter unit.
pub fn unit_size(unit: Unit) -> i64 {
    [12, 1, MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND][unit as usize]
}

/// What stands between a unit's digits and those of the unit before it.
fn mark_before(unit: Unit) -> u8 {
    b" -  ::"[unit as usize]
}

/// Reads `1-6` or `INTERVAL '1-6' YEAR TO MONTH`, with just the fields from `from` to `to`, as months.
pub fn parse_year_month(text: &str, from: Unit, to: Unit) -> Result<i32> {
    parse_fields(text, from, to)
}

/// Reads `1 02:03` or `INTERVAL '1 02:03' DAY TO MINUTE`, with just the fields from `from` to `to`, as microseconds.
pub fn parse_day_time(text: &str, from: Unit, to: Unit) -> Result<i64> {
    parse_fields(text, from, to)
}

fn parse_fields<T: TryFrom<i128>>(text: &str, from: Unit, to: Unit) -> Result<T> {
    let name = || Type::DayTime(from, to).sql();
    let Some(total) = fields_or_literal(Cursor::trimmed(text.as_bytes()), from, to) else {
        let mut shape = String::new();
        write_fields(&mut shape, if to <= Unit::Month { 18 } else { 93_784_500_000 }, from, to);
        let message = format!("{} is not an {}", quoted(text), name());
        let help = format!("write it like '{shape}'");
        return Err(Error::new("INVALID_INTERVAL_FORMAT.UNMATCHED_FORMAT_STRING", message).with_help(help));
    };
    total.try_into().map_err(|_| {
        let message = format!("{} is out of range for {}", quoted(text), name());
        Error::new("INVALID_INTERVAL_FORMAT.INTERVAL_PARSING", message)
    })
}

fn fields_or_literal(mut text: Cursor, from: Unit, to: Unit) -> Option<i128> {
    if !text.eat_word("interval") {
        return fields(&mut text, from, to).filter(|_| text.is_empty());
    }
    let sign = text.eat_spaces().then(|| text.sign().unwrap_or(1))?;
    let total = text.eat(b'\'').then(|| fields(&mut text, from, to))??;
    let words: &[&str] = if from == to { &[from.name()] } else { &[from.name(), "to", to.name()] };
    let closed = text.eat(b'\'') && words.iter().all(|word| text.eat_spaces() && text.eat_word(word));
    (closed && text.is_empty()).then_some(i128::from(sign) * total)
}

fn fields(text: &mut Cursor, from: Unit, to: Unit) -> Option<i128> {
    let sign = text.sign().unwrap_or(1);
    let mut total = long_number(text)? * i128::from(unit_size(from));
    for pair in UNITS[from as usize..=to as usize].windows(2) {
        let value = text.eat(mark_before(pair[1])).then(|| text.number(1, if to == Unit::Month { 9 } else { 2 }))??;
        let part = i64::from(value) * unit_size(pair[1]);
        total += i128::from((part < unit_size(pair[0])).then_some(part)?);
    }
    if to == Unit::Second && text.eat(b'.') {
        total += i128::from((text.count(u8::is_ascii_digit) > 0).then(|| text.fraction(9))?);
    }
    Some(i128::from(sign) * total)
}

/// A run of digits, held down to a number that is too large for any interval but safe to scale.
fn long_number(text: &mut Cursor) -> Option<i128> {
    let digits = text.take_while(u8::is_ascii_digit);
    (!digits.is_empty()).then(|| digits.iter().fold(0, |sum, digit| (sum * 10 + i128::from(digit - b'0')).min(1 << 64)))
}

/// Reads amounts with their units, as in `interval 1 year -2 days 1.5 seconds`.
pub fn parse_interval(text: &str) -> Result<Interval> {
    amounts(text).map(|(interval, ..)| interval)
}

/// The type and value of the literal `INTERVAL '1 day 2 hours'`, from its text.
pub fn interval_literal(text: &str) -> Result<(Type, Value<'static>)> {
    let (Interval { months, days, micros }, from, to) = amounts(text)?;
    if to <= Unit::Month {
        Ok((Type::YearMonth(from, to), Value::I32(months)))
    } else if from >= Unit::Day {
        let total = super::wall_time(days, micros).ok_or_else(|| too_long(text))?;
        Ok((Type::DayTime(from, to), Value::I64(total)))
    } else {
        let message = format!("{} mixes years or months with shorter units", quoted(text));
        Err(Error::new("INVALID_INTERVAL_FORMAT.MIXED_UNITS", message)
            .with_help("add the two parts one after the other, or use make_interval"))
    }
}

/// The interval, with the longest and the shortest unit that the text names.
fn amounts(whole: &str) -> Result<(Interval, Unit, Unit)> {
    const NAMES: [(&str, Unit, i64); 9] = [
        ("year", Unit::Year, 12),
        ("month", Unit::Month, 1),
        ("week", Unit::Day, 7),
        ("day", Unit::Day, 1),
        ("hour", Unit::Hour, MICROS_PER_HOUR),
        ("minute", Unit::Minute, MICROS_PER_MINUTE),
        ("second", Unit::Second, MICROS_PER_SECOND),
        ("millisecond", Unit::Second, 1000),
        ("microsecond", Unit::Second, 1),
    ];
    let invalid = |condition, why: &str| Error::new(condition, format!("{} is not an interval: {why}", quoted(whole)));
    let bad_number = || invalid("INVALID_INTERVAL_FORMAT.INVALID_VALUE", "a number and a space must precede each unit");
    let mut text = Cursor::trimmed(whole.as_bytes());
    if text.eat_word("interval") && !text.eat_spaces() {
        return Err(bad_number());
    }
    let ([mut months, mut days, mut micros], mut from, mut to) = ([0; 3], Unit::Second, Unit::Year);
    loop {
        let sign = text.sign().unwrap_or(1);
        text.eat_spaces();
        let number = long_number(&mut text);
        let fraction = text.eat(b'.').then(|| text.fraction(9));
        if number.is_none() && fraction.is_none() || !text.eat_spaces() {
            return Err(bad_number());
        }
        let name = NAMES.iter().find(|(name, ..)| text.eat_word(name));
        text.eat_word("s");
        let Some(&(name, unit, size)) = name.filter(|_| text.is_empty() || text.eat_spaces()) else {
            return Err(invalid("INVALID_INTERVAL_FORMAT.INVALID_UNIT", "it has an unknown unit"));
        };
        if fraction.is_some_and(|fraction| fraction != 0) && name != "second" {
            return Err(invalid("INVALID_INTERVAL_FORMAT.INVALID_FRACTION", "only seconds can have a fraction"));
        }
        *match unit {
            Unit::Year | Unit::Month => &mut months,
            Unit::Day => &mut days,
            _ => &mut micros,
        } += i128::from(sign) * (number.unwrap_or(0) * i128::from(size) + i128::from(fraction.unwrap_or(0)));
        (from, to) = (from.min(unit), to.max(unit));
        if text.is_empty() {
            let (Ok(months), Ok(days), Ok(micros)) = (months.try_into(), days.try_into(), micros.try_into()) else {
                return Err(too_long(whole));
            };
            return Ok((Interval { months, days, micros }, from, to));
        }
    }
}

fn too_long(text: &str) -> Error {
    Error::new("INVALID_INTERVAL_FORMAT.ARITHMETIC_EXCEPTION", format!("the interval {} is too long", quoted(text)))
}

/// `INTERVAL '1-6' YEAR TO MONTH`
pub fn write_year_month(out: &mut String, months: i32, from: Unit, to: Unit) {
    write_literal(out, months.into(), from, to);
}

/// `INTERVAL '1 02:03:04.5' DAY TO SECOND`
pub fn write_day_time(out: &mut String, micros: i64, from: Unit, to: Unit) {
    write_literal(out, micros, from, to);
}

fn write_literal(out: &mut String, amount: i64, from: Unit, to: Unit) {
    out.push_str("INTERVAL '");
    write_fields(out, amount, from, to);
    let start = out.len();
    out.extend(["' ", from.name()]);
    if from != to {
        out.extend([" to ", to.name()]);
    }
    out[start..].make_ascii_uppercase();
}

fn write_fields(out: &mut String, amount: i64, from: Unit, to: Unit) {
    out.extend((amount < 0).then_some('-'));
    let mut rest = amount.unsigned_abs();
    for &unit in &UNITS[from as usize..=to as usize] {
        out.extend((unit != from).then_some(char::from(mark_before(unit))));
        write_padded(out, rest / unit_size(unit) as u64, if unit > Unit::Day { 2 } else { 1 });
        rest %= unit_size(unit) as u64;
    }
    if to == Unit::Second {
        write_fraction(out, rest as u32);
    }
}

/// `1 years 2 days 3.5 seconds`
pub fn write_interval(out: &mut String, interval: Interval) {
    let Interval { months, days, micros } = interval;
    let (hours, minutes) = (micros / MICROS_PER_HOUR, micros % MICROS_PER_HOUR / MICROS_PER_MINUTE);
    let amounts = [(months / 12).into(), (months % 12).into(), days.into(), hours, minutes];
    for (amount, unit) in amounts.into_iter().zip(UNITS).filter(|&(amount, _)| amount != 0) {
        let _ = write!(out, "{amount} {}s ", unit.name());
    }
    let rest = micros % MICROS_PER_MINUTE;
    if rest == 0 && interval != Interval::default() {
        out.pop();
    } else {
        out.extend((rest < 0).then_some('-'));
        write_padded(out, (rest / MICROS_PER_SECOND).unsigned_abs(), 1);
        write_fraction(out, (rest % MICROS_PER_SECOND).unsigned_abs() as u32);
        out.push_str(" seconds");
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::check;

    #[test]
    fn what_is_written_reads_back() {
        check(1000, |rng| {
            let (from, mut text) = (UNITS[rng.usize(2..6)], String::new());
            let to = UNITS[rng.usize(from as usize..6)];
            let micros = rng.i64(..) >> rng.u32(..64);
            let micros = if to == Unit::Second { micros } else { micros - micros % unit_size(to) };
            write_day_time(&mut text, micros, from, to);
            assert_eq!(parse_day_time(&text, from, to), Ok(micros), "{text}");

            let interval = Interval { months: rng.i32(-30..30), days: rng.i32(-1..=1), micros };
            text.clear();
            write_interval(&mut text, interval);
            assert_eq!(parse_interval(&text), Ok(interval), "{text}");
        });
    }
}
