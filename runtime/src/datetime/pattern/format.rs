//! Writing a time by a pattern.

use super::{Field, Item, Number, Pattern, zone_names};
use crate::datetime::{
    Clock, Date, Zone, days_of, weekday,
    write::{OffsetStyle, write_micros, write_offset, write_padded},
};

impl Pattern {
    /// Writes an instant as the clocks of `zone` show it.
    pub fn format(&self, out: &mut String, instant: i64, zone: &Zone) {
        let wall = zone.wall(instant);
        self.write(out, days_of(wall), Clock::of(wall), Some((instant, zone)));
    }

    /// Writes a wall time. It has no zone, so the optional sections that show one are left out.
    pub fn format_ntz(&self, out: &mut String, wall: i64) {
        self.write(out, days_of(wall), Clock::of(wall), None);
    }

    /// Writes the start of a day, as [`format_ntz`](Self::format_ntz) does.
    pub fn format_date(&self, out: &mut String, days: i32) {
        self.write(out, days, Clock::default(), None);
    }

    fn write(&self, out: &mut String, days: i32, clock: Clock, zoned: Option<(i64, &Zone)>) {
        let date = Date::of(days);
        if self.fixed.as_ref().and_then(|fixed| fixed.write(out, date, clock)).is_some() {
            return;
        }
        let value = |field| match field {
            Field::Year if self.has_era && date.year < 1 => 1 - i64::from(date.year),
            Field::Year => date.year.into(),
            Field::Era => (date.year > 0).into(),
            Field::Quarter => date.quarter().into(),
            Field::Month => date.month.into(),
            Field::Day => date.day.into(),
            Field::DayOfYear => date.day_of_year().into(),
            Field::Weekday => weekday(days).into(),
            Field::AlignedWeekday => ((date.day - 1) % 7 + 1).into(),
            Field::HalfDay => (clock.hour / 12).into(),
            Field::Hour => clock.hour.into(),
            Field::HourFromOne => ((clock.hour + 23) % 24 + 1).into(),
            Field::HalfDayHour => (clock.hour % 12).into(),
            Field::HalfDayHourFromOne => ((clock.hour + 11) % 12 + 1).into(),
            Field::Minute => clock.minute.into(),
            Field::Second => clock.second.into(),
        };
        let (instant, zone) = zoned.unwrap_or((0, Zone::UTC));
        let mut items = self.items.iter();
        while let Some(item) = items.next() {
            match *item {
                Item::Literal(ref text) => out.push_str(text),
                Item::Number(Number { field, least, .. }) => {
                    let value = value(field);
                    if value < 0 || least >= 4 && value >= 10_i64.pow(least as u32) {
                        out.push(if value < 0 { '-' } else { '+' });
                    }
                    write_padded(out, value.unsigned_abs(), least);
                }
                Item::ShortYear => write_padded(out, value(Field::Year).unsigned_abs() % 100, 2),
                Item::Fraction(digits) => write_micros(out, clock.micro, digits),
                Item::Name { field, full } => {
                    let (mut names, first) = field.names(full);
                    out.extend(names.nth((value(field) - first) as usize));
                }
                Item::Offset(style) => write_offset(out, zone.offset_at(instant), style),
                Item::GmtOffset { full } => write_gmt_offset(out, zone.offset_at(instant), full),
                Item::ZoneId => out.push_str(zone.id()),
                Item::ZoneName { full } => write_zone_name(out, zone, instant, full),
                Item::Optional(length) => {
                    if zoned.is_none() && items.as_slice()[..length].iter().any(Item::shows_zone) {
                        items.nth(length - 1);
                    }
                }
            }
        }
    }
}

impl Item {
    fn shows_zone(&self) -> bool {
        matches!(self, Item::Offset(_) | Item::GmtOffset { .. } | Item::ZoneId | Item::ZoneName { .. })
    }
}

fn write_gmt_offset(out: &mut String, offset: i32, full: bool) {
    out.push_str("GMT");
    let first_digit = out.len() + 1;
    write_offset(out, offset, OffsetStyle { zero: Some(""), minutes: full || offset % 3600 != 0, ..OffsetStyle::ID });
    if !full && out.as_bytes().get(first_digit) == Some(&b'0') {
        out.remove(first_digit);
    }
}

fn write_zone_name(out: &mut String, zone: &Zone, instant: i64, full: bool) {
    let letters = zone.abbreviation(instant);
    match zone_names::name_of(zone.id(), letters.as_deref(), zone.is_summer_time(instant), full)
        .or(letters.as_deref().filter(|_| !full))
    {
        Some(name) => out.push_str(name),
        None if zone.is_region() => write_gmt_offset(out, zone.offset_at(instant), true),
        None => out.push_str(zone.id()),
    }
}
