//! Numbers distinct keys in the order that they come.
//!
//! A general hash table would do, but this one can fetch the slots for many keys at once. Once it has outgrown the cache,
//! that makes it several times as fast.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;

const VACANT: u32 = u32::MAX;

/// So many slots stay in the cache.
const CACHED_SLOTS: usize = 16 << 10;

#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct Slot {
    key: u64,
    place: u32,
}

pub struct Places {
    /// A power of two of them. A key is in the first that is not another's, from where its hash points.
    slots: Vec<Slot>,
    count: usize,
    hasher: RandomState,
}

impl Places {
    /// The most keys to give to [`find`](Self::find) at once.
    pub const BATCH: usize = 64;

    pub fn new() -> Places {
        Places { slots: Vec::new(), count: 0, hasher: RandomState::default() }
    }

    pub fn len(&self) -> usize {
        self.count
    }

    /// Appends each key's place, and gives a bit for each key that is new.
    pub fn find(&mut self, keys: &[u64], places: &mut Vec<u32>) -> u64 {
        // While it costs no cache misses, a sparser table saves wrong guesses at branches.
        let slots_a_key = if self.slots.len() <= CACHED_SLOTS { 8 } else { 2 };
        if (self.count + keys.len()) * slots_a_key > self.slots.len() {
            self.grow(keys.len());
        }
        let (slots, hasher, mut count, mut new) = (&mut self.slots[..], self.hasher.clone(), self.count as u32, 0);
        let mask = slots.len() - 1;
        if slots.len() > CACHED_SLOTS {
            std::hint::black_box(
                keys.iter().fold(0, |all, key| all ^ slots[hasher.hash_one(key) as usize & mask].place),
            );
        }
        let start = places.len();
        places.resize(start + keys.len(), 0);
        for (position, (&key, place)) in keys.iter().zip(&mut places[start..]).enumerate() {
            let mut at = hasher.hash_one(key) as usize;
            *place = loop {
                let slot = &mut slots[at & mask];
                if slot.place == VACANT {
                    *slot = Slot { key, place: count };
                    count += 1;
                    new |= 1 << position;
                }
                if slot.key == key {
                    break slot.place;
                }
                at = at.wrapping_add(1);
            };
        }
        self.count = count as usize;
        new
    }

    fn grow(&mut self, coming: usize) {
        let size = (self.slots.len() * if self.slots.len() > 4 * CACHED_SLOTS { 2 } else { 4 }).max(8 * coming);
        let old = std::mem::replace(&mut self.slots, vec![Slot { key: 0, place: VACANT }; size.next_power_of_two()]);
        let mask = self.slots.len() - 1;
        for slot in old.into_iter().filter(|slot| slot.place != VACANT) {
            let mut at = self.hasher.hash_one(slot.key) as usize & mask;
            while self.slots[at].place != VACANT {
                at = (at + 1) & mask;
            }
            self.slots[at] = slot;
        }
    }
}
