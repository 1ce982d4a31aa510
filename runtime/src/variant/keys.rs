//! The distinct keys of one variant, numbered as they come.

use std::hash::BuildHasher;

use hashbrown::HashTable;

use crate::json::pack;

const SEATS: usize = 256;

#[derive(Default)]
pub(super) struct Keys {
    pub text: Vec<u8>,
    pub ends: Vec<usize>,
    /// Each goes to the first short key that asks for it. So most keys need no search, and no table to be emptied.
    seats: Vec<Seat>,
    /// The numbers of the keys that have no seat.
    others: HashTable<usize>,
    hasher: foldhash::fast::RandomState,
    /// How many variants there have been. The seats of those before this one are free.
    round: u64,
}

#[derive(Clone, Copy, Default)]
struct Seat {
    packed: u128,
    round: u64,
    number: usize,
}

impl Keys {
    /// Starts a variant, the first too.
    pub fn clear(&mut self) {
        // Clearing a table takes time for its capacity, so one large variant must not slow all that follow.
        self.others.clear();
        self.others.shrink_to(256, |_| 0);
        self.seats.resize(SEATS, Seat::default());
        self.round += 1;
        self.text.clear();
        self.ends.clear();
    }

    pub fn number(&mut self, key: &str) -> usize {
        match pack(key) {
            Some(packed) => self.number_packed(packed),
            None => self.number_unseated(key.as_bytes()),
        }
    }

    /// For a key as [`pack`] gives it.
    #[inline]
    pub fn number_packed(&mut self, packed: u128) -> usize {
        let hash = (packed as u64 ^ ((packed >> 64) as u64).rotate_left(5)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let seat = &mut self.seats[(hash >> (u64::BITS - SEATS.ilog2())) as usize];
        let (bytes, length) = (packed.to_le_bytes(), 16 - packed.leading_zeros() as usize / 8);
        if seat.round != self.round {
            *seat = Seat { packed, round: self.round, number: self.ends.len() };
            let end = self.text.len() + length;
            self.text.extend_from_slice(&bytes);
            self.text.truncate(end);
            self.ends.push(end);
        }
        if seat.packed == packed { seat.number } else { self.number_unseated(&bytes[..length]) }
    }

    fn number_unseated(&mut self, key: &[u8]) -> usize {
        let Keys { text, ends, others, hasher, .. } = self;
        let known = |&number: &usize| &text[number.checked_sub(1).map_or(0, |before| ends[before])..ends[number]];
        let entry = others.entry(hasher.hash_one(key), |number| known(number) == key, |n| hasher.hash_one(known(n)));
        let number = *entry.or_insert(ends.len()).get();
        if number == ends.len() {
            text.extend_from_slice(key);
            ends.push(text.len());
        }
        number
    }
}
