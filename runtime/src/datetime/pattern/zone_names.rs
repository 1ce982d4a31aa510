//! The English names of the times that zones keep.

/// A region that keeps the time, then the short and full names of its standard time and of its summer time.
#[rustfmt::skip]
const NAMES: &[(&str, [&str; 4])] = &[
    ("UTC", ["UTC", "Coordinated Universal Time", "UTC", "Coordinated Universal Time"]),
    ("GMT", ["GMT", "Greenwich Mean Time", "GMT", "Greenwich Mean Time"]),
    ("Europe/London", ["GMT", "Greenwich Mean Time", "BST", "British Summer Time"]),
    ("Europe/Lisbon", ["WET", "Western European Standard Time", "WEST", "Western European Summer Time"]),
    ("Europe/Paris", ["CET", "Central European Standard Time", "CEST", "Central European Summer Time"]),
    ("Europe/Bucharest", ["EET", "Eastern European Standard Time", "EEST", "Eastern European Summer Time"]),
    ("Europe/Moscow", ["MSK", "Moscow Standard Time", "MSD", "Moscow Summer Time"]),
    ("America/St_Johns", ["NST", "Newfoundland Standard Time", "NDT", "Newfoundland Daylight Time"]),
    ("America/Halifax", ["AST", "Atlantic Standard Time", "ADT", "Atlantic Daylight Time"]),
    ("America/New_York", ["EST", "Eastern Standard Time", "EDT", "Eastern Daylight Time"]),
    ("America/Chicago", ["CST", "Central Standard Time", "CDT", "Central Daylight Time"]),
    ("America/Denver", ["MST", "Mountain Standard Time", "MDT", "Mountain Daylight Time"]),
    ("America/Los_Angeles", ["PST", "Pacific Standard Time", "PDT", "Pacific Daylight Time"]),
    ("America/Anchorage", ["AKST", "Alaska Standard Time", "AKDT", "Alaska Daylight Time"]),
    ("America/Sao_Paulo", ["BRT", "Brasilia Standard Time", "BRST", "Brasilia Summer Time"]),
    ("Pacific/Honolulu", ["HST", "Hawaii-Aleutian Standard Time", "HDT", "Hawaii-Aleutian Daylight Time"]),
    ("Pacific/Auckland", ["NZST", "New Zealand Standard Time", "NZDT", "New Zealand Daylight Time"]),
    ("Africa/Johannesburg", ["SAST", "South Africa Standard Time", "SAST", "South Africa Standard Time"]),
    ("Asia/Dubai", ["GST", "Gulf Standard Time", "GST", "Gulf Standard Time"]),
    ("Asia/Kolkata", ["IST", "India Standard Time", "IDT", "India Daylight Time"]),
    ("Asia/Singapore", ["SGT", "Singapore Standard Time", "SGST", "Singapore Summer Time"]),
    ("Asia/Shanghai", ["CST", "China Standard Time", "CDT", "China Daylight Time"]),
    ("Asia/Hong_Kong", ["HKT", "Hong Kong Standard Time", "HKST", "Hong Kong Summer Time"]),
    ("Asia/Seoul", ["KST", "Korean Standard Time", "KDT", "Korean Daylight Time"]),
    ("Asia/Tokyo", ["JST", "Japan Standard Time", "JDT", "Japan Daylight Time"]),
    ("Australia/Perth", ["AWST", "Australian Western Standard Time", "AWDT", "Australian Western Daylight Time"]),
    ("Australia/Adelaide", ["ACST", "Australian Central Standard Time", "ACDT", "Australian Central Daylight Time"]),
    ("Australia/Sydney", ["AEST", "Australian Eastern Standard Time", "AEDT", "Australian Eastern Daylight Time"]),
];

/// The name of the time that the zone `id` keeps, given the letters that the zone database has for it.
pub(super) fn name_of(id: &str, letters: Option<&str>, summer: bool, full: bool) -> Option<&'static str> {
    let own = NAMES.iter().find(|(region, _)| *region == id);
    let Some(letters) = letters else {
        return own.map(|(_, names)| names[2 * usize::from(summer) + usize::from(full)]);
    };
    let mut pairs = own.into_iter().chain(NAMES).flat_map(|(_, names)| names.chunks(2));
    pairs.find(|pair| pair[0] == letters).map(|pair| pair[usize::from(full)])
}

/// The region that a name stands for, with the length of the name, if `text` starts with one.
pub(super) fn region_named(text: &[u8], full: bool) -> Option<(&'static str, usize)> {
    let names = NAMES.iter().flat_map(|(region, names)| names.chunks(2).map(|pair| (*region, pair[usize::from(full)])));
    let fits = |name: &str| text.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name.as_bytes()));
    names.filter(|(_, name)| fits(name)).map(|(region, name)| (region, name.len())).rev().max_by_key(|found| found.1)
}
