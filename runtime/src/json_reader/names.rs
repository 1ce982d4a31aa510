//! Finds a struct's field by a JSON key.

use crate::types::same_name;

/// A hash table that puts names which differ only in the case of ASCII letters together. One probe thus tells that a
/// key is not wanted in any case, which is the most common answer.
pub(super) struct Names {
    names: Vec<&'static str>,
    /// Positions among `names`, or `EMPTY`. At most a quarter are taken.
    slots: Vec<u32>,
    shift: u32,
    /// The names that have other letters with a case.
    accented: Vec<usize>,
}

const EMPTY: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Match {
    Exact(usize),
    OtherCase(usize),
    None,
}

impl Names {
    pub fn new(names: Vec<&'static str>) -> Names {
        let size = (4 * names.len()).next_power_of_two().max(64);
        let (mut slots, shift) = (vec![EMPTY; size], 64 - size.ilog2());
        // Of two fields with one name, Spark fills the later.
        for (position, name) in names.iter().enumerate().rev() {
            let mut slot = (hash(name.as_bytes()) >> shift) as usize;
            while slots[slot] != EMPTY {
                slot = (slot + 1) % size;
            }
            slots[slot] = position as u32;
        }
        let has_case = |c: char| !c.is_ascii() && (c.is_lowercase() || c.is_uppercase());
        let accented = (0..names.len()).filter(|&position| names[position].contains(has_case)).collect();
        Names { names, slots, shift, accented }
    }

    #[inline]
    pub fn find(&self, key: &str) -> Match {
        let (mut slot, mut found) = ((hash(key.as_bytes()) >> self.shift) as usize, Match::None);
        while let position = self.slots[slot] as usize
            && let Some(&name) = self.names.get(position)
        {
            if name == key {
                return Match::Exact(position);
            }
            if name.eq_ignore_ascii_case(key) {
                found = Match::OtherCase(position);
            }
            slot = (slot + 1) & (self.slots.len() - 1);
        }
        if self.accented.is_empty() || key.is_ascii() {
            return found;
        }
        self.accented
            .iter()
            .find(|&&position| same_name(self.names[position], key))
            .map_or(found, |&at| Match::OtherCase(at))
    }
}

#[inline]
fn hash(name: &[u8]) -> u64 {
    let mix = |hash: u64, word: u64| {
        (hash.rotate_left(26) ^ (word | 0x2020_2020_2020_2020)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    };
    let length = name.len() as u64;
    if let Some(&last) = name.last_chunk() {
        let words = name.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word));
        mix(words.fold(length, mix), u64::from_le_bytes(last))
    } else if let (Some(&first), Some(&last)) = (name.first_chunk(), name.last_chunk()) {
        mix(length, u64::from(u32::from_le_bytes(first)) << 32 | u64::from(u32::from_le_bytes(last)))
    } else {
        mix(length, name.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)))
    }
}
