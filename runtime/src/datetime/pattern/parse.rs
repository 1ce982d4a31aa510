//! Reading a time by a pattern, as strictly as Java does but in any letter case.

use std::rc::Rc;

use super::{Field, Item, Number, Pattern, UNBOUNDED, zone_names};
use crate::{
    datetime::{
        Clock, Date, Moment, Zone,
        cursor::Cursor,
        wall_time,
        write::OffsetStyle,
        zone::{at_offset, offset_of},
    },
    function::prepare,
};

/// What has been read so far.
#[derive(Clone)]
struct Reading<'a> {
    text: Cursor<'a>,
    fields: [Option<i32>; Field::Second as usize + 1],
    micro: u32,
    offset: Option<i32>,
    zone: Option<Rc<Zone>>,
}

impl Pattern {
    /// Reads a text that fits the whole pattern. What it does not say is as at the start of 1970.
    pub fn parse(&self, text: &str) -> Option<Moment> {
        let quick = self.fixed.as_ref().and_then(|fixed| fixed.parse(text.as_bytes()));
        quick.map(|wall| Moment { wall, zoned: None }).or_else(|| self.parse_items(text))
    }

    fn parse_items(&self, text: &str) -> Option<Moment> {
        let text = Cursor(text.as_bytes());
        let mut reading = Reading { text, fields: Default::default(), micro: 0, offset: None, zone: None };
        // For each optional section that is open: where it ends, and what to go back to if the text lacks it.
        let mut sections: Vec<(usize, Reading)> = Vec::new();
        let mut at = 0;
        while let Some(item) = self.items.get(at) {
            at += 1;
            if let Item::Optional(length) = item {
                sections.push((at + length, reading.clone()));
            } else if reading.item(item).is_none() {
                (at, reading) = sections.pop()?;
            }
            sections.pop_if(|(end, _)| *end == at);
        }
        let wall = wall_time(reading.date().filter(|_| reading.text.is_empty())?, reading.time()?)?;
        let zoned = match (reading.offset, reading.zone) {
            (Some(offset), _) => Some(at_offset(wall, offset)?),
            (None, Some(zone)) => Some(zone.instant(wall)?),
            (None, None) => None,
        };
        Some(Moment { wall, zoned })
    }

    /// The instant that a text names, in `zone` unless it has its own.
    pub fn parse_timestamp(&self, text: &str, zone: &Zone) -> Option<i64> {
        self.parse(text)?.instant(zone)
    }

    /// The wall time that a text names, unless it has a zone.
    pub fn parse_timestamp_ntz(&self, text: &str) -> Option<i64> {
        self.parse(text).filter(|moment| moment.zoned.is_none()).map(|moment| moment.wall)
    }

    /// The day that a text names, whatever its time and zone.
    pub fn parse_date(&self, text: &str) -> Option<i32> {
        self.parse(text).map(Moment::date)
    }
}

impl Reading<'_> {
    fn item(&mut self, item: &Item) -> Option<()> {
        match *item {
            Item::Literal(ref literal) => self.text.eat_word(literal).then_some(())?,
            Item::Number(number) => {
                let value = self.number(number)?;
                self.set(number.field, value)?;
            }
            Item::ShortYear => {
                let year = 2000 + self.text.number(2, 2)? as i32;
                self.set(Field::Year, year)?;
            }
            Item::Fraction(most) => {
                self.micro = (self.text.count(u8::is_ascii_digit) > 0).then(|| self.text.fraction(most))?;
            }
            Item::Name { field, full } => {
                let (mut names, first) = field.names(full);
                let index = names.position(|name| self.text.eat_word(name))?;
                self.set(field, first as i32 + index as i32)?;
            }
            Item::Offset(style) => self.offset = Some(self.offset(style)?),
            Item::GmtOffset { full } => self.offset = Some(self.gmt_offset(full)?),
            Item::ZoneId => self.zone_id()?,
            Item::ZoneName { full } => self.zone_name(full)?,
            Item::Optional(_) => {}
        }
        Some(())
    }

    /// A field may be given twice, but not with two values.
    fn set(&mut self, field: Field, value: i32) -> Option<()> {
        (*self.fields[field as usize].get_or_insert(value) == value).then_some(())
    }

    fn get(&self, field: Field) -> Option<i32> {
        self.fields[field as usize]
    }

    fn number(&mut self, Number { least, most, reserved, .. }: Number) -> Option<i32> {
        if least == most {
            return self.text.number(least, most).map(|value| value as i32);
        }
        let sign = if most == UNBOUNDED { self.text.sign() } else { None };
        let available = self.text.count(u8::is_ascii_digit).min(most + reserved);
        let digits = available.saturating_sub(reserved).max(least);
        // A year that outgrows four or more letters must have a sign, and nothing else may have a plus.
        let needs_sign = least >= 4 && digits > least;
        if available < least || sign != Some(-1) && needs_sign != sign.is_some() {
            return None;
        }
        let mut digits = self.text.take(digits).iter();
        let value = digits.try_fold(0_i32, |sum, digit| sum.checked_mul(10)?.checked_add(i32::from(digit - b'0')))?;
        (value != 0 || sign != Some(-1)).then_some(sign.unwrap_or(1) * value)
    }

    fn offset(&mut self, style: OffsetStyle) -> Option<i32> {
        if style.zero.is_some_and(|zero| self.text.eat_word(zero)) {
            return Some(0);
        }
        let (sign, hours) = (self.text.sign()?, self.text.number(2, 2)?);
        let minutes = self.offset_part(style.colons).or((!style.minutes).then_some(0))?;
        let seconds = if style.seconds { self.offset_part(style.colons) } else { None };
        offset_of(sign, hours, minutes, seconds.unwrap_or(0))
    }

    fn offset_part(&mut self, colon: bool) -> Option<u32> {
        let mut ahead = self.text;
        let value = (!colon || ahead.eat(b':')).then(|| ahead.number(2, 2))??;
        self.text = ahead;
        Some(value)
    }

    fn gmt_offset(&mut self, full: bool) -> Option<i32> {
        let Some(sign) = self.text.eat_word("GMT").then(|| self.text.sign())? else { return Some(0) };
        let hours = self.text.number(if full { 2 } else { 1 }, 2)?;
        let minutes = self.offset_part(true).or((!full).then_some(0))?;
        offset_of(sign, hours, minutes, self.offset_part(true).unwrap_or(0))
    }

    fn zone_id(&mut self) -> Option<()> {
        let start = self.text;
        let prefixed = ["UTC", "GMT", "UT"].iter().any(|prefix| self.text.eat_word(prefix));
        if matches!(self.text.0.first(), Some(b'+' | b'-')) {
            self.offset = Some(self.offset(OffsetStyle::ID)?);
        } else if prefixed {
            self.offset.get_or_insert(0);
        } else {
            self.text = start;
            let id = self.text.take_while(|byte| byte.is_ascii_alphanumeric() || b"/_+-".contains(byte));
            self.zone = Some(prepare(str::from_utf8(id).ok()?).ok()?);
        }
        Some(())
    }

    fn zone_name(&mut self, full: bool) -> Option<()> {
        let goes_on = |length| self.text.0.get(length).is_some_and(|byte| b"+-/".contains(byte));
        match zone_names::region_named(self.text.0, full).filter(|&(_, length)| !goes_on(length)) {
            Some((region, length)) => {
                self.text.take(length);
                self.zone = Some(prepare(region).ok()?);
                Some(())
            }
            None => self.zone_id(),
        }
    }

    fn date(&self) -> Option<i32> {
        let year = match (self.get(Field::Era), self.get(Field::Year)) {
            (Some(_), Some(..=0)) => return None,
            (Some(0), Some(year)) => 1 - year,
            (_, year) => year.unwrap_or(1970),
        };
        let [month, day] = [Field::Month, Field::Day].map(|field| self.get(field).map(i32::cast_unsigned));
        let Some(day_of_year) = self.get(Field::DayOfYear) else {
            return Date { year, month: month.unwrap_or(1), day: day.unwrap_or(1) }.days();
        };
        let days = Date { year, month: 1, day: 1 }.days()?.checked_add(day_of_year - 1)?;
        let date = Date::of(days);
        (date == Date { year, month: month.unwrap_or(date.month), day: day.unwrap_or(date.day) }).then_some(days)
    }

    fn time(&mut self) -> Option<i64> {
        for (from_one, from_zero, hours) in
            [(Field::HourFromOne, Field::Hour, 24), (Field::HalfDayHourFromOne, Field::HalfDayHour, 12)]
        {
            if let Some(hour) = self.get(from_one) {
                self.set(from_zero, (1..=hours).contains(&hour).then_some(hour % hours)?)?;
            }
        }
        if let Some(hour) = self.get(Field::Hour) {
            self.set(Field::HalfDay, hour / 12)?;
            self.set(Field::HalfDayHour, hour % 12)?;
        }
        let [half, hour, minute, second] = [Field::HalfDay, Field::HalfDayHour, Field::Minute, Field::Second]
            .map(|field| self.get(field).unwrap_or(0).cast_unsigned());
        let hour = (half < 2 && hour < 12).then(|| half * 12 + hour)?;
        Clock { hour, minute, second, micro: self.micro }.micros()
    }
}
