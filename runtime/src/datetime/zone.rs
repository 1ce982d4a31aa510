//! Time zones, by the names and rules of Java's `ZoneId`.

use std::borrow::Cow;

use jiff::tz::{AmbiguousOffset, Offset, TimeZone};

use super::{
    civil::{DAYS_PER_CYCLE, MICROS_PER_SECOND, days_of, midnight},
    cursor::Cursor,
    write::{OffsetStyle, write_offset},
};
use crate::{Error, Result, error::quoted, function::Prepare};

/// A region, or a fixed offset from UTC.
#[derive(Clone, Debug)]
pub struct Zone {
    id: Cow<'static, str>,
    region: Option<TimeZone>,
    /// Seconds east of UTC, if there is no region.
    fixed: i32,
}

/// The three-letter names that Java takes for zones.
#[rustfmt::skip]
const SHORT_IDS: &[(&str, &str)] = &[
    ("ACT", "Australia/Darwin"), ("AET", "Australia/Sydney"), ("AGT", "America/Argentina/Buenos_Aires"),
    ("ART", "Africa/Cairo"), ("AST", "America/Anchorage"), ("BET", "America/Sao_Paulo"), ("BST", "Asia/Dhaka"),
    ("CAT", "Africa/Harare"), ("CNT", "America/St_Johns"), ("CST", "America/Chicago"), ("CTT", "Asia/Shanghai"),
    ("EAT", "Africa/Addis_Ababa"), ("ECT", "Europe/Paris"), ("EST", "-05:00"), ("HST", "-10:00"),
    ("IET", "America/Indiana/Indianapolis"), ("IST", "Asia/Kolkata"), ("JST", "Asia/Tokyo"), ("MIT", "Pacific/Apia"),
    ("MST", "-07:00"), ("NET", "Asia/Yerevan"), ("NST", "Pacific/Auckland"), ("PLT", "Asia/Karachi"),
    ("PNT", "America/Phoenix"), ("PRT", "America/Puerto_Rico"), ("PST", "America/Los_Angeles"),
    ("SST", "Pacific/Guadalcanal"), ("VST", "Asia/Ho_Chi_Minh"),
];

impl Prepare for Zone {
    fn prepare(text: &str) -> Result<Zone> {
        let id = SHORT_IDS.iter().find(|(short, _)| *short == text).map_or(text, |(_, id)| id);
        Zone::of_offset(id).or_else(|| Zone::of_region(id)).ok_or_else(|| {
            Error::new("INVALID_TIMEZONE", format!("{} is not a time zone", quoted(text)))
                .with_help("name a region, as in 'Europe/Berlin', or an offset of up to 18 hours, as in '+01:00'")
        })
    }
}

impl Zone {
    pub const UTC: &'static Zone = &Zone { id: Cow::Borrowed("UTC"), region: None, fixed: 0 };

    fn of_offset(id: &str) -> Option<Zone> {
        let (prefix, fixed) = prefixed_offset(id.as_bytes())?;
        let mut id = prefix.to_owned();
        if fixed != 0 || prefix.is_empty() {
            write_offset(&mut id, fixed, OffsetStyle::ID);
        }
        Some(Zone { id: id.into(), region: None, fixed })
    }

    fn of_region(id: &str) -> Option<Zone> {
        let region = TimeZone::get(id).ok().filter(|region| region.iana_name() == Some(id))?;
        Some(Zone { id: id.to_owned().into(), region: Some(region), fixed: 0 })
    }

    /// Seconds east of UTC, unless the zone is a region.
    pub fn fixed_offset(&self) -> Option<i32> {
        self.region.is_none().then_some(self.fixed)
    }

    /// The name that Java gives the zone.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The seconds that the zone's clocks are ahead of UTC at an instant.
    #[inline]
    pub fn offset_at(&self, instant: i64) -> i32 {
        self.region.as_ref().map_or(self.fixed, |region| offset_in(region, instant))
    }

    /// What the zone's clocks show at an instant.
    #[inline]
    pub fn wall(&self, instant: i64) -> i64 {
        instant.saturating_add(i64::from(self.offset_at(instant)) * MICROS_PER_SECOND)
    }

    /// The day that an instant falls on.
    #[inline]
    pub fn date(&self, instant: i64) -> i32 {
        days_of(self.wall(instant))
    }

    /// When the clocks show `wall`, unless that is out of range. A time that they skip is moved on by the length of
    /// the gap, and of a time that they repeat the first counts.
    #[inline]
    pub fn instant(&self, wall: i64) -> Option<i64> {
        at_offset(wall, self.region.as_ref().map_or(self.fixed, |region| offsets_of(region, wall).0))
    }

    /// As [`instant`](Self::instant), but a repeated time stays on the same side of the change as the instant `near`.
    pub fn instant_near(&self, wall: i64, near: i64) -> Option<i64> {
        let Some(region) = &self.region else { return at_offset(wall, self.fixed) };
        let (first, second) = offsets_of(region, wall);
        at_offset(wall, second.filter(|&second| second == offset_in(region, near)).unwrap_or(first))
    }

    /// The first instant of a day, unless that is out of range.
    #[inline]
    pub fn start_of_day(&self, days: i32) -> Option<i64> {
        self.instant(midnight(days)?)
    }

    /// The letters by which a region's time goes at an instant, as `CEST`, if it has any.
    pub(super) fn abbreviation(&self, instant: i64) -> Option<String> {
        let info = self.region.as_ref()?.to_offset_info(within_rules(instant));
        info.abbreviation().starts_with(char::is_alphabetic).then(|| info.abbreviation().to_owned())
    }

    pub(super) fn is_summer_time(&self, instant: i64) -> bool {
        self.region.as_ref().is_some_and(|region| region.to_offset_info(within_rules(instant)).dst().is_dst())
    }

    pub(super) fn is_region(&self) -> bool {
        self.region.is_some()
    }
}

/// When a clock that is `offset` seconds ahead of UTC shows `wall`.
#[inline]
pub(super) fn at_offset(wall: i64, offset: i32) -> Option<i64> {
    wall.checked_sub(i64::from(offset) * MICROS_PER_SECOND)
}

fn offset_in(region: &TimeZone, instant: i64) -> i32 {
    region.to_offset(within_rules(instant)).seconds()
}

/// The offset at which a wall time is first seen, and the one at which it is seen again.
fn offsets_of(region: &TimeZone, wall: i64) -> (i32, Option<i32>) {
    match region.to_ambiguous_timestamp(Offset::UTC.to_datetime(within_rules(wall))).offset() {
        AmbiguousOffset::Unambiguous { offset } | AmbiguousOffset::Gap { before: offset, .. } => {
            (offset.seconds(), None)
        }
        AmbiguousOffset::Fold { before, after } => (before.seconds(), Some(after.seconds())),
    }
}

/// A time that jiff can hold, and at which every zone has the same offset as at `micros`.
fn within_rules(micros: i64) -> jiff::Timestamp {
    const CYCLE: i64 = DAYS_PER_CYCLE * 86_400;
    let seconds = match micros.div_euclid(MICROS_PER_SECOND) {
        seconds if seconds > 2 * CYCLE => CYCLE + seconds % CYCLE,
        seconds => seconds.max(-CYCLE),
    };
    jiff::Timestamp::from_second(seconds).unwrap_or_default()
}

/// Reads `Z`, `+01:00`, `UTC` or `GMT-5` as the prefix and the seconds.
pub(super) fn prefixed_offset(id: &[u8]) -> Option<(&'static str, i32)> {
    if id == b"Z" {
        return Some(("", 0));
    }
    let prefix = ["UTC", "GMT", "UT", ""].into_iter().find(|prefix| id.starts_with(prefix.as_bytes()))?;
    let mut text = Cursor(&id[prefix.len()..]);
    if text.is_empty() {
        return (!prefix.is_empty()).then_some((prefix, 0));
    }
    let sign = text.sign()?;
    let compact = text.count(u8::is_ascii_digit) > 2;
    let (hours, mut minutes, mut seconds) = (text.number(1, 2)?, 0, 0);
    if compact || text.eat(b':') {
        minutes = text.number(if !compact && text.0.len() == 1 { 1 } else { 2 }, 2)?;
        if if compact { !text.is_empty() } else { text.eat(b':') } {
            seconds = text.number(2, 2)?;
        }
    }
    Some((prefix, offset_of(sign, hours, minutes, seconds).filter(|_| text.is_empty())?))
}

/// The seconds of an offset, if it is one that Java allows.
pub(super) fn offset_of(sign: i32, hours: u32, minutes: u32, seconds: u32) -> Option<i32> {
    let total = hours * 3600 + minutes * 60 + seconds;
    (minutes < 60 && seconds < 60 && total <= 18 * 3600).then_some(sign * total as i32)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::datetime::{MICROS_PER_HOUR, parse_timestamp_ntz};

    #[test]
    fn zones_have_javas_names() {
        let id = |text| Zone::prepare(text).ok().map(|zone| zone.id().to_owned());
        for (text, name) in [("+1", "+01:00"), ("-0330", "-03:30"), ("GMT+2:5", "GMT+02:05"), ("+00", "Z")] {
            assert_eq!(id(text).as_deref(), Some(name));
        }
        assert_eq!(id("PST").as_deref(), Some("America/Los_Angeles"));
        for text in ["", "utc", "europe/berlin", "+19", "+123", "+01:", "GMT+", "Mars/Olympus"] {
            assert_eq!(id(text), None, "{text}");
        }
    }

    #[test]
    fn gaps_and_overlaps_take_the_earlier_offset() {
        let berlin = Zone::prepare("Europe/Berlin").unwrap();
        let hours_ahead = |text| {
            let wall = parse_timestamp_ntz(text).unwrap();
            (wall - berlin.instant(wall).unwrap()) / MICROS_PER_HOUR
        };
        assert_eq!(["2024-03-31 02:30", "2024-10-27 02:30", "+20240-07-01"].map(hours_ahead), [1, 2, 2]);
    }
}
