//! A hash index that numbers distinct keys: 0, 1, 2 and so on, as they are added.

use std::hint::black_box;

use crate::row::{Word, same_words};

/// Open addressing over one heap of keys. A look-up touches a slot and then a key, and growing touches no key.
pub(super) struct KeyIndex {
    /// A power of two of them, never more than half taken.
    slots: Vec<Slot>,
    /// Each key, after a word that holds its length and its number.
    heap: Vec<Word>,
    len: usize,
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
        KeyIndex { slots: vec![Slot::default(); 16], heap: Vec::new(), len: 0 }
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

    /// The number of `key`.
    #[inline]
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
        if self.len * if self.len < 512 { 16 } else { 2 } >= self.slots.len() {
            self.grow();
        }
        let start = u32::try_from(self.heap.len() + 1).expect("a full index is spilled");
        self.heap.reserve(key.len() + 1);
        self.heap.push(((self.len as u64) << 32 | key.len() as u64).to_le_bytes());
        for &word in key {
            self.heap.push(word);
        }
        occupy(&mut self.slots, Slot { tag: (hash >> 32) as u32, start });
        self.len += 1;
        self.len - 1
    }

    /// Brings what finding these hashes will touch into the cache. These loads do not wait on each other, so the
    /// processor runs many at once.
    #[inline]
    pub fn warm(&self, hashes: impl Iterator<Item = u64> + Clone) {
        let slot = |hash: u64| self.slots[(hash >> 32) as usize & (self.slots.len() - 1)];
        black_box(hashes.clone().fold(0, |all, hash| all ^ slot(hash).start));
        if !self.heap.is_empty() {
            let key = |hash: u64| (slot(hash).start as usize).saturating_sub(1);
            black_box(hashes.fold(0, |all, hash| all ^ self.heap[key(hash)][0]));
        }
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
