//! A hash index that numbers distinct keys: 0, 1, 2 and so on, as they are added.

use std::hint::select_unpredictable;

use super::prefetch::prefetch;
use crate::row::{Word, hash_words, same_words};

/// Open addressing over one heap of keys. A look-up touches a bucket and then a key. A bucket's tags are compared all
/// at once, so the processor seldom guesses wrong, and can be told early which key to fetch.
pub(super) struct KeyIndex {
    /// A power of two of them.
    buckets: Vec<Bucket>,
    /// Each key, after a word that holds its length and its number.
    heap: Vec<Word>,
    len: usize,
}

#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Bucket {
    /// A byte for each key: its tag. Then a byte with a bit for the tags that found no room here, and a count.
    marks: u64,
    places: [Place; KEYS_IN_BUCKET],
}

const KEYS_IN_BUCKET: usize = 6;
const OVERFLOW_SHIFT: u64 = 48;
const COUNT_SHIFT: u64 = 56;

/// Where a key lies in an index.
#[derive(Clone, Copy, Default)]
pub(super) struct Place(u32);

/// It is never zero. The lowest half of a hash is left for choosing a partition.
#[inline(always)]
fn tag(hash: u64) -> u64 {
    (hash >> 56).max(1)
}

#[inline(always)]
fn overflow_bit(hash: u64) -> u64 {
    1 << (OVERFLOW_SHIFT + (hash >> 61))
}

impl Bucket {
    /// The highest bit in the byte of each key that has the tag of `hash`, and perhaps in a few bytes after those.
    #[inline(always)]
    fn candidates(&self, hash: u64) -> u64 {
        const ONES: u64 = 0x0101_0101_0101;
        let differences = self.marks ^ (tag(hash) * ONES);
        differences.wrapping_sub(ONES) & !differences & ONES << 7
    }

    /// The key of the first of `candidates`, or any key if there is none.
    #[inline(always)]
    fn place(&self, candidates: u64) -> Place {
        self.places[(candidates.trailing_zeros() as usize / 8).min(KEYS_IN_BUCKET - 1)]
    }
}

impl KeyIndex {
    pub fn new() -> KeyIndex {
        KeyIndex { buckets: vec![Bucket::default(); 8], heap: Vec::new(), len: 0 }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn size(&self) -> usize {
        size_of_val(&self.buckets[..]) + self.heap.capacity() * size_of::<Word>()
    }

    pub fn key_bytes(&self) -> usize {
        size_of_val(&self.heap[..])
    }

    /// Whether places are about to run out.
    pub fn is_full(&self) -> bool {
        self.heap.len() >= 1 << 31
    }

    pub fn clear(&mut self) {
        self.buckets.fill(Bucket::default());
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
        let mut at = self.home(hash);
        loop {
            let bucket = &self.buckets[at];
            let mut candidates = bucket.candidates(hash);
            while candidates != 0 {
                let (number, known) = self.entry(bucket.place(candidates));
                if same_words(known, key) {
                    return Some(number);
                }
                candidates &= candidates - 1;
            }
            if bucket.marks & overflow_bit(hash) == 0 {
                return None;
            }
            at = (at + 1) & (self.buckets.len() - 1);
        }
    }

    /// Adds a key that [`find`](Self::find) did not find, and gives its number.
    #[inline(always)]
    pub fn add(&mut self, hash: u64, key: &[Word]) -> usize {
        if self.len * 4 >= self.buckets.len() * KEYS_IN_BUCKET * 3 {
            self.rehash(self.buckets.len() * 2);
        }
        self.occupy(hash, self.end());
        self.append(key)
    }

    /// Makes room for about this many keys in all.
    pub fn reserve(&mut self, keys: usize) {
        self.rehash((keys / 4).next_power_of_two().max(self.buckets.len()));
    }

    /// Numbers a key, but leaves it where [`find`](Self::find) does not look.
    #[inline(always)]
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
    pub fn prefetch_bucket(&self, hash: u64) {
        prefetch(&self.buckets, self.home(hash), 2);
    }

    /// The second step, once the bucket has had time to come.
    #[inline]
    pub fn prefetch_key(&self, hash: u64, words: usize) {
        let [home, next] = [0, 1].map(|step| &self.buckets[(self.home(hash) + step) & (self.buckets.len() - 1)]);
        let bucket = select_unpredictable(home.candidates(hash) == 0, next, home);
        let candidates = bucket.candidates(hash);
        self.prefetch_entry(select_unpredictable(candidates == 0, Place(0), bucket.place(candidates)), words);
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

    #[inline(always)]
    fn home(&self, hash: u64) -> usize {
        (hash >> 32) as usize & (self.buckets.len() - 1)
    }

    #[inline(always)]
    fn occupy(&mut self, hash: u64, place: Place) {
        let (mut at, mask) = (self.home(hash), self.buckets.len() - 1);
        loop {
            let bucket = &mut self.buckets[at];
            let count = bucket.marks >> COUNT_SHIFT;
            if let Some(free) = bucket.places.get_mut(count as usize) {
                *free = place;
                bucket.marks += tag(hash) << (count * 8) | 1 << COUNT_SHIFT;
                return;
            }
            bucket.marks |= overflow_bit(hash);
            at = (at + 1) & mask;
        }
    }

    #[cold]
    fn rehash(&mut self, buckets: usize) {
        // Freed first, so that the allocator can use it for the next.
        self.buckets = Vec::new();
        self.buckets.resize(buckets, Bucket::default());
        let mut next = Place::default();
        for _ in 0..self.len {
            let place = next;
            self.occupy(hash_words(self.next_key(&mut next)), place);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;
    use crate::testing::check;

    #[test]
    fn numbers_keys_as_a_map_does() {
        check(60, |rng| {
            let (mut index, mut numbers, spread) = (KeyIndex::new(), HashMap::new(), 1 << rng.u32(..12));
            for _ in 0..4000 {
                let key = Vec::from_iter((0..rng.usize(..3)).map(|_| rng.u64(..spread).to_le_bytes()));
                let hash = hash_words(&key);
                assert_eq!(index.find(hash, &key), numbers.get(&key).copied());
                numbers.entry(key).or_insert_with_key(|key| index.add(hash, key));
            }
            assert_eq!(index.len(), numbers.len());
        });
    }
}
