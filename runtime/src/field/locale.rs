//! How a locale marks a number's fraction and its groups of digits.

use super::Flaw;

#[derive(Clone, Copy, Debug)]
pub(super) struct Locale {
    pub point: u8,
    /// Each way to spell the grouping mark.
    groups: &'static [char],
}

const SPACES: &[char] = &[' ', '\u{a0}', '\u{202f}'];

/// A tag is looked for whole, and then by its language.
const LOCALES: &[(&str, Locale)] = &[
    ("en ja zh ko th he hi ms ar bn ta te ur fil ga mt cy sw es-mx es-us es-419 es-pe es-pr", Locale::ENGLISH),
    ("de es it nl pt id tr da el ro hr sl sr bs mk is ca eu gl az vi", Locale { point: b',', groups: &['.'] }),
    ("fr ru pl cs sk sv fi nb nn no uk be hu bg lt lv et sq kk ka hy af", Locale { point: b',', groups: SPACES }),
    ("pt-pt en-za de-at", Locale { point: b',', groups: &[' ', '\u{a0}', '\u{202f}', '.'] }),
    ("de-ch de-li it-ch", Locale { point: b'.', groups: &['\'', '’'] }),
];

impl Locale {
    pub const ENGLISH: Locale = Locale { point: b'.', groups: &[','] };

    pub fn named(tag: &str) -> Option<Locale> {
        let tag = tag.trim().to_ascii_lowercase().replace('_', "-");
        let find = |tag| LOCALES.iter().find(|(tags, _)| tags.split(' ').any(|each| each == tag));
        find(&*tag).or_else(|| find(tag.split('-').next()?)).map(|&(_, locale)| locale)
    }

    /// Gives `parse` the number with a `.` and no grouping marks, if those stand between groups of three.
    pub fn read<T>(self, text: &str, parse: impl Fn(&str) -> Result<T, Flaw>) -> Result<T, Flaw> {
        if self.point == b'.' {
            match parse(text) {
                Err(Flaw::Spelling) if text.contains(self.groups) => {}
                Err(Flaw::Spelling) => return Err(flaw_of(text)),
                outcome => return outcome,
            }
        }
        let (whole, fraction) = text.split_once(char::from(self.point)).unwrap_or((text, ""));
        let mut groups = whole.strip_prefix(['-', '+']).unwrap_or(whole).split(self.groups);
        let first = groups.next().unwrap_or_default();
        let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
        let may_lead = (1..=3).contains(&first.len()) && is_digits(first) && !first.starts_with('0');
        let is_grouped = groups.all(|group| may_lead && group.len() == 3 && is_digits(group));
        if !is_grouped || first.contains('.') || fraction.contains(self.groups) {
            return Err(flaw_of(text));
        }
        parse(&self.without_marks(text)).map_err(|flaw| if flaw == Flaw::Spelling { flaw_of(text) } else { flaw })
    }

    /// The number with a `.`, and without grouping marks wherever they stand.
    pub fn without_marks(self, text: &str) -> String {
        let kept = text.chars().filter(|c| !self.groups.contains(c));
        kept.map(|c| if c == char::from(self.point) { '.' } else { c }).collect()
    }
}

/// What is wrong with a text that is no number here: it may be one in another locale.
pub(super) fn flaw_of(text: &str) -> Flaw {
    let digits = text.strip_prefix(['-', '+']).unwrap_or(text);
    let is_marked = digits.chars().all(|c| c.is_ascii_digit() || ".,'’".contains(c) || SPACES.contains(&c));
    if is_marked && digits.ends_with(|c: char| c.is_ascii_digit()) { Flaw::Marks } else { Flaw::Spelling }
}
