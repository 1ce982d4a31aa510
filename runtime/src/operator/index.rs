//! A hash index that numbers distinct keys: 0, 1, 2 and so on, as they are added.

use std::hint::select_unpredictable;

use super::prefetch::prefetch;
use crate::row::{Word, same_words};

/// Open addressing over one heap of keys. A look-up touches a slot and then a key, and growing touches no key.
pub(super) struct KeyIndex {
    /// A power of two of them.
    slots: Vec<Slot>,
    /// Each key, after a word that holds its length and its number.
    heap: Vec<Word>,
    len: usize,
    /// The quarters of the slots that may be taken.
    load: usize,
}

#[derive(Clone, Copy, Default)]
struct Slot {
    /// The high half of the hash. The low half is left for choosing a partition.
    tag: u32,
    /// Where the key's words start. No key starts at 0.
    start: u32,
}

/// Where a key lies in an index.
#[derive(Clone, Copy, Default)]
pub(super) struct Place(u32);

impl KeyIndex {
    pub fn new() -> KeyIndex {
        KeyIndex { slots: vec![Slot::default(); 16], heap: Vec::new(), len: 0, load: 1 }
    }

    /// For keys that will not fit in a cache, where memory costs more than collisions.
    pub fn dense() -> KeyIndex {
        KeyIndex { load: 3, ..KeyIndex::new() }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn size(&self) -> usize {
        (self.slots.len() + self.heap.capacity()) * size_of::<Word>()
    }

    pub fn key_bytes(&self) -> usize {
        size_of_val(&self.heap[..])
    }

    /// Whether places are about to run out.
    pub fn is_full(&self) -> bool {
        self.heap.len() >= 1 << 31
    }

    pub fn clear(&mut self) {
        self.slots.fill(Slot::default());
        self.heap.clear();
        self.len = 0;
    }

    /// For an index that will not grow again.
    pub fn shrink_to_fit(&mut self) {
        self.heap.shrink_to_fit();
    }

    /// The number of `key`.
    #[inline(always)]
    pub fn find(&self, hash: u64, key: &[Word]) -> Option<usize> {
        let (tag, mask) = ((hash >> 32) as u32, self.slots.len() - 1);
        let mut at = tag as usize;
        loop {
            let slot = self.slots[at & mask];
            let place = Place(slot.start.checked_sub(1)?);
            if slot.tag == tag {
                let (number, known) = self.entry(place);
                if same_words(known, key) {
                    return Some(number);
                }
            }
            at += 1;
        }
    }

    /// Adds a key that [`find`](Self::find) did not find, and gives its number.
    #[inline]
    pub fn add(&mut self, hash: u64, key: &[Word]) -> usize {
        // A small index is kept sparse, since a collision there is a mispredicted branch on many rows.
        if self.len * if self.len < 256 && self.load == 1 { 64 } else { 4 } >= self.slots.len() * self.load {
            self.grow();
        }
        occupy(&mut self.slots, Slot { tag: (hash >> 32) as u32, start: self.heap.len() as u32 + 1 });
        self.append(key)
    }

    /// Numbers a key, but leaves it where [`find`](Self::find) does not look.
    #[inline]
    pub fn append(&mut self, key: &[Word]) -> usize {
        self.heap.push(((self.len as u64) << 32 | key.len() as u64).to_le_bytes());
        for &word in key {
            self.heap.push(word);
        }
        self.len += 1;
        self.len - 1
    }

    /// The first step of fetching what a look-up will touch.
    #[inline]
    pub fn prefetch_slot(&self, hash: u64) {
        prefetch(&self.slots, (hash >> 32) as usize & (self.slots.len() - 1), 2);
    }

    /// The second step, once the slot has had time to come.
    #[inline]
    pub fn prefetch_key(&self, hash: u64, words: usize) {
        let tag = (hash >> 32) as u32;
        let [first, second] = [0, 1].map(|step| self.slots[(tag as usize + step) & (self.slots.len() - 1)]);
        let start = |slot: Slot, otherwise| select_unpredictable(slot.tag == tag, slot.start, otherwise);
        let start = start(first, start(second, 1)) as usize;
        prefetch(&self.heap, start.wrapping_sub(1), words + 1);
    }

    #[inline]
    pub fn prefetch_entry(&self, place: Place, words: usize) {
        prefetch(&self.heap, place.0 as usize, words + 1);
    }

    /// The place of the next key to be added.
    #[inline]
    pub fn end(&self) -> Place {
        Place(self.heap.len() as u32)
    }

    /// The number and the words of the key at `place`.
    #[inline]
    pub fn entry(&self, place: Place) -> (usize, &[Word]) {
        let (header, rest) = self.heap[place.0 as usize..].split_first().expect("a place has a key");
        let header = u64::from_le_bytes(*header);
        ((header >> 32) as usize, &rest[..header as u32 as usize])
    }

    /// The key at `place`, which moves on to the key with the next number.
    #[inline]
    pub fn next_key(&self, place: &mut Place) -> &[Word] {
        let (_, key) = self.entry(*place);
        place.0 += key.len() as u32 + 1;
        key
    }

    #[cold]
    fn grow(&mut self) {
        let mut slots = vec![Slot::default(); self.slots.len() * 2];
        self.slots.iter().filter(|slot| slot.start != 0).for_each(|&slot| occupy(&mut slots, slot));
        self.slots = slots;
    }
}

#[inline]
fn occupy(slots: &mut [Slot], slot: Slot) {
    let (mut at, mask) = (slot.tag as usize, slots.len() - 1);
    while slots[at & mask].start != 0 {
        at += 1;
    }
    slots[at & mask] = slot;
}
