//! Finds a struct's field by a JSON key.

use foldhash::fast::RandomState;
use hashbrown::HashMap;

use crate::{
    Arena,
    json::{Node, pack},
};

pub(super) struct Names {
    /// The short names, packed, with their positions. Those that may differ only in letter case hash alike, so one probe
    /// tells that a key is not wanted in any case, which is the most common answer.
    short: Box<[(u128, u32)]>,
    shift: u32,
    exact: HashMap<&'static str, usize, RandomState>,
    lower_case: HashMap<String, usize, RandomState>,
    /// A bit for each length that some name has, in any letter case. The last stands for all further ones.
    lengths: u64,
    /// Whether no name has a letter outside ASCII that has another case.
    folds_simply: bool,
}

const EMPTY: u32 = u32::MAX;
/// The bit of each byte that tells an ASCII letter's case.
const CASE: u128 = u128::from_le_bytes([0x20; 16]);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Match {
    Exact(usize),
    OtherCase(usize),
    None,
}

impl Names {
    /// Of two fields with one name, the later counts, as in Spark.
    pub fn new(names: &[&'static str]) -> Names {
        let size = (4 * names.len()).next_power_of_two().max(64);
        let folds_simply = names.iter().all(|name| name.to_lowercase() == name.to_ascii_lowercase())
            && names.iter().all(|name| name.to_uppercase() == name.to_ascii_uppercase());
        let mut table = Names {
            short: vec![(0, EMPTY); size].into(),
            shift: 64 - size.ilog2(),
            exact: names.iter().copied().zip(0..).collect(),
            lower_case: names.iter().map(|name| name.to_lowercase()).zip(0..).collect(),
            lengths: names.iter().fold(if folds_simply { 0 } else { u64::MAX }, |all, name| all | length_bit(name)),
            folds_simply,
        };
        for (position, name) in names.iter().enumerate().rev() {
            let Some(packed) = pack(name) else { continue };
            let mut slot = table.first_slot(packed);
            while table.short[slot].1 != EMPTY {
                slot = (slot + 1) % size;
            }
            table.short[slot] = (packed, position as u32);
        }
        table
    }

    #[inline(always)]
    pub fn find<'a>(&self, key: Node<'a>, arena: &'a Arena) -> Match {
        if let Some(packed) = key.packed() {
            let mut slot = self.first_slot(packed);
            loop {
                match self.short[slot] {
                    (_, EMPTY) if self.folds_simply => return Match::None,
                    (_, EMPTY) => break,
                    (name, position) if name == packed => return Match::Exact(position as usize),
                    (name, _) if name | CASE == packed | CASE => break,
                    _ => slot = (slot + 1) & (self.short.len() - 1),
                }
            }
        }
        self.find_text(key, arena)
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

    #[inline]
    fn first_slot(&self, packed: u128) -> usize {
        let (low, high) = ((packed | CASE) as u64, ((packed | CASE) >> 64) as u64);
        let mixed = low.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(high.wrapping_mul(0xd6e8_feb8_6659_fd93));
        (mixed >> self.shift) as usize
    }
}

fn length_bit(name: &str) -> u64 {
    1 << name.len().min(63)
}
