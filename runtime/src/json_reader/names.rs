//! Finds a struct's field by a JSON key.

use std::hint::{black_box, select_unpredictable};

use foldhash::fast::RandomState;
use hashbrown::HashMap;

use crate::{
    Arena,
    json::{Key, Node, pack},
};

/// So few names are found soonest by comparing a key with each.
pub(super) const FEW: usize = 3;

pub(super) struct Names {
    /// All the names, the last first, if they are few. The first fills the places that are left.
    few: Option<Box<[Likeness; FEW]>>,
    /// The short names. Those that may differ only in letter case hash alike, so one probe tells that a key is not
    /// wanted in any case, which is the most common answer.
    short: Box<[Entry]>,
    hash: Hash,
    exact: HashMap<&'static str, usize, RandomState>,
    lower_case: HashMap<String, usize, RandomState>,
    /// A bit for each length that some name has, in any letter case. The last stands for all further ones.
    lengths: u64,
    /// Whether no name has a letter outside ASCII that has another case.
    folds_simply: bool,
}

/// What the first eight bytes of a key have if it is a name in any letter case.
struct Likeness {
    mask: u64,
    bits: u64,
    key: Key<'static>,
    position: usize,
}

#[derive(Clone, Copy)]
struct Entry {
    packed: u128,
    position: u32,
    /// A key that differs from this name in these bits of a word is no other name either. None, if names share the entry.
    telling: u64,
}

#[derive(Clone, Copy)]
struct Hash {
    factor: u64,
    shift: u32,
}

/// The bit of each byte that tells an ASCII letter's case.
const CASE: u64 = u64::from_le_bytes([0x20; 8]);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Match {
    Exact(usize),
    OtherCase(usize),
    None,
}

impl Names {
    /// Of two fields with one name, the later counts, as in Spark.
    pub fn new(names: &[&'static str]) -> Names {
        let size = (8 * names.len()).next_power_of_two().max(8);
        let folds_simply = names.iter().all(|name| name.to_lowercase() == name.to_ascii_lowercase())
            && names.iter().all(|name| name.to_uppercase() == name.to_ascii_uppercase());
        // No key is a byte that UTF-8 lacks.
        let empty = Entry { packed: 0xff, position: 0, telling: if folds_simply { !CASE } else { 0 } };
        let (mut short, mut hash) = (Vec::new(), Hash { factor: 1, shift: 64 - size.ilog2() });
        // A name that has no entry of its own is slow to find, and a few tries most often give each one.
        for _ in 0..8 {
            hash.factor = hash.factor.wrapping_mul(0x9e37_79b9_7f4a_7c15);
            short = vec![empty; size];
            for (packed, position) in names.iter().zip(0..).filter_map(|(name, at)| Some((pack(name)?, at))) {
                let entry = &mut short[hash.of(packed)];
                *entry =
                    Entry { packed, position, telling: if entry.packed == empty.packed { entry.telling } else { 0 } };
            }
            if short.iter().all(|entry| entry.telling != 0) {
                break;
            }
        }
        let likeness = |place: usize| {
            let position = names.len().saturating_sub(place + 1);
            Likeness::of(names[position], position)
        };
        Names {
            few: ((1..=FEW).contains(&names.len()) && folds_simply).then(|| Box::new(std::array::from_fn(likeness))),
            short: short.into(),
            hash,
            exact: names.iter().copied().zip(0..).collect(),
            lower_case: names.iter().map(|name| name.to_lowercase()).zip(0..).collect(),
            lengths: names.iter().fold(if folds_simply { 0 } else { u64::MAX }, |all, name| all | length_bit(name)),
            folds_simply,
        }
    }

    #[inline(always)]
    pub fn find<'a>(&self, key: Node<'a>, arena: &'a Arena) -> Match {
        match key.packed().and_then(|packed| self.find_short(packed, usize::MAX)) {
            Some(usize::MAX) => Match::None,
            Some(position) => Match::Exact(position),
            None => self.find_text(key, arena),
        }
    }

    /// As [`find`](Self::find), for a key that may have the `head` which [`Node::each_member`] gives.
    #[inline(always)]
    pub fn find_by_head<'a>(&self, head: Option<u64>, key: Node<'a>, arena: &'a Arena) -> Match {
        let (Some(head), Some(few)) = (head, &self.few) else { return self.find(key, arena) };
        match few.iter().find(|name| head & name.mask == name.bits) {
            Some(name) if key.is(&name.key) => Match::Exact(name.position),
            Some(_) => self.find_text(key, arena),
            None => Match::None,
        }
    }

    /// As [`find`](Self::find), with numbers for the other answers. No branch tells a name that is wanted from one that
    /// is not.
    #[inline(always)]
    pub fn position<'a>(
        &self,
        key: Node<'a>,
        packed: Option<u128>,
        arena: &'a Arena,
        other_case: usize,
        none: usize,
    ) -> usize {
        packed.and_then(|packed| self.find_short(packed, none)).unwrap_or_else(|| match self.find_text(key, arena) {
            Match::Exact(position) => position,
            Match::OtherCase(_) => other_case,
            Match::None => none,
        })
    }

    /// `None` if the table cannot tell.
    #[inline(always)]
    fn find_short(&self, packed: u128, none: usize) -> Option<usize> {
        let entry = &self.short[self.hash.of(packed)];
        let difference = (entry.packed as u64 ^ packed as u64) | ((entry.packed >> 64) as u64 ^ (packed >> 64) as u64);
        let (position, sure) =
            select_unpredictable(difference == 0, (entry.position as usize, 1), (none, difference & entry.telling));
        // Left to itself, the compiler would branch on whether the key is this name.
        (black_box(sure) != 0).then_some(position)
    }

    #[inline(never)]
    fn find_text<'a>(&self, key: Node<'a>, arena: &'a Arena) -> Match {
        let key = key.string(arena).unwrap_or_default();
        if self.lengths & length_bit(key) == 0 {
            return Match::None;
        }
        if let Some(&position) = self.exact.get(key) {
            return Match::Exact(position);
        }
        let lower_case = arena.text(|out| match self.folds_simply {
            true => {
                out.push_str(key);
                out.make_ascii_lowercase();
            }
            false => out.push_str(&key.to_lowercase()),
        });
        self.lower_case.get(lower_case).map_or(Match::None, |&position| Match::OtherCase(position))
    }
}

impl Likeness {
    fn of(name: &'static str, position: usize) -> Likeness {
        let (mut mask, mut bits) = ([0; 8], [0; 8]);
        for (at, byte) in name.bytes().chain([b'"']).enumerate().take(8) {
            (mask[at], bits[at]) = (!0x20, byte & !0x20);
        }
        Likeness { mask: u64::from_le_bytes(mask), bits: u64::from_le_bytes(bits), key: Key::new(name), position }
    }
}

impl Hash {
    #[inline]
    fn of(self, packed: u128) -> usize {
        let folded = (packed as u64 ^ (packed >> 64) as u64) | CASE;
        (folded.wrapping_mul(self.factor) >> self.shift) as usize
    }
}

fn length_bit(name: &str) -> u64 {
    1 << name.len().min(63)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{json, testing::check};

    #[test]
    fn each_way_finds_what_comparing_the_texts_does() {
        const NAMES: &[&str] = &[
            "",
            "a",
            "A",
            "a\"",
            "a\":1",
            "@",
            "`",
            "é",
            "É",
            "7 bytes",
            "8 bytes.",
            "8 Bytes.",
            "8 bytes. And many more",
        ];
        check(2000, |rng| {
            let names: Vec<_> = (0..rng.usize(..7)).map(|_| NAMES[rng.usize(..NAMES.len())]).collect();
            let members: Vec<_> = (0..6)
                .map(|_| format!("{:?}{}:1", NAMES[rng.usize(..NAMES.len())], [" ", ""][rng.usize(..2)]))
                .collect();
            let text = format!("{{{}}}", members.join(",")).replacen('a', ["a", r"\u0061"][rng.usize(..2)], 1);
            let (table, arena) = (Names::new(&names), Arena::new());
            json::parse(&text, json::Dialect::STRICT, &arena).unwrap().each_member(|head, key, _| {
                let text = key.string(&arena).unwrap();
                let exact = names.iter().rposition(|&name| name == text).map(Match::Exact);
                let other = names.iter().rposition(|name| name.to_lowercase() == text.to_lowercase());
                let expected = exact.or(other.map(Match::OtherCase)).unwrap_or(Match::None);
                assert_eq!(
                    [table.find(key, &arena), table.find_by_head(head, key, &arena)],
                    [expected; 2],
                    "{text} in {names:?}"
                );
            });
        });
    }
}
