//! The distinct values of a column chunk, and the place of each value among them.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::{
    entries::{byte_arrays, put_byte_array},
    pack::width_of,
    schema::Kind,
};

#[derive(Clone, Copy)]
struct Slot {
    /// The value itself if it fits, and else its hash with the top bit set.
    key: u64,
    place: u32,
    /// Where the value is in the plain encoding.
    start: u32,
}

pub struct Dictionary {
    kind: Kind,
    slots: HashTable<Slot>,
    hasher: RandomState,
    /// The distinct values, in the plain encoding.
    pub plain: Vec<u8>,
    pub places: Vec<u32>,
}

impl Dictionary {
    /// `None` unless a dictionary may pay for the `count` values in `runs`, which have the plain encoding.
    pub fn build<'a>(kind: Kind, count: usize, runs: impl Iterator<Item = &'a [u8]>) -> Option<Dictionary> {
        const FAIR_SAMPLE: usize = 2048;
        let (slots, hasher, plain) = (HashTable::with_capacity(256), RandomState::default(), Vec::new());
        let mut dictionary = Dictionary { kind, slots, hasher, plain, places: Vec::with_capacity(count) };
        for run in runs {
            match kind {
                Kind::Boolean => return None,
                Kind::Int32 | Kind::Float => dictionary.add_words::<4>(run),
                Kind::Int64 | Kind::Double => dictionary.add_words::<8>(run),
                Kind::Decimal(width) => {
                    run.chunks(width).for_each(|value| dictionary.add_bytes(value, Vec::extend_from_slice))
                }
                _ => byte_arrays(run).for_each(|value| dictionary.add_bytes(value, put_byte_array)),
            }
            if dictionary.places.len() >= FAIR_SAMPLE.min(count) && !dictionary.is_promising(count) {
                return None;
            }
        }
        Some(dictionary).filter(|dictionary| dictionary.len() > 0)
    }

    pub fn len(&self) -> usize {
        self.slots.len()
    }

    /// The bits that a place takes.
    pub fn width(&self) -> usize {
        width_of(self.len() as u64 - 1).max(1)
    }

    /// The bytes of the dictionary and the places, but for what runs and compression save.
    pub fn size(&self) -> usize {
        self.plain.len() + self.places.len() * self.width() / 8
    }

    /// Whether enough of `count` values will be repeats. While they are few, repeats grow as the square of the values.
    fn is_promising(&self, count: usize) -> bool {
        let one_in = if matches!(self.kind, Kind::Text | Kind::Binary | Kind::Opaque) { 4 } else { 2 };
        let (seen, repeats) = (self.places.len() as u64, (self.places.len() - self.len()) as u64);
        repeats * one_in * count as u64 >= seen * seen
    }

    fn add_words<const WIDTH: usize>(&mut self, plain: &[u8]) {
        let mut places = std::mem::take(&mut self.places);
        places.extend(plain.as_chunks::<WIDTH>().0.iter().map(|value| {
            let mut word = [0; 8];
            word[..WIDTH].copy_from_slice(value);
            let key = u64::from_le_bytes(word);
            match self.slots.find(self.hasher.hash_one(key), |slot| slot.key == key) {
                Some(slot) => slot.place,
                None => self.insert(key, value, Vec::extend_from_slice),
            }
        }));
        self.places = places;
    }

    #[inline(always)]
    fn add_bytes(&mut self, value: &[u8], put: fn(&mut Vec<u8>, &[u8])) {
        let is_short = value.len() < 8;
        let key = if is_short { short_key(value) } else { self.hasher.hash_one(value) >> 8 | 1 << 63 };
        let is_same = |slot: &Slot| {
            slot.key == key && (is_short || self.stored(slot, value.len()).is_some_and(|stored| stored == value))
        };
        let place = match self.slots.find(self.hasher.hash_one(key), is_same) {
            Some(slot) => slot.place,
            None => self.insert(key, value, put),
        };
        self.places.push(place);
    }

    #[inline(always)]
    fn stored(&self, slot: &Slot, width: usize) -> Option<&[u8]> {
        let plain = &self.plain[slot.start as usize..];
        if let Kind::Decimal(_) = self.kind { plain.get(..width) } else { byte_arrays(plain).next() }
    }

    #[inline(never)]
    fn insert(&mut self, key: u64, value: &[u8], put: fn(&mut Vec<u8>, &[u8])) -> u32 {
        let slot = Slot { key, place: self.len() as u32, start: self.plain.len() as u32 };
        put(&mut self.plain, value);
        self.slots.insert_unique(self.hasher.hash_one(key), slot, |slot| self.hasher.hash_one(slot.key));
        slot.place
    }
}

/// Under eight bytes as a number that no others give.
#[inline(always)]
fn short_key(value: &[u8]) -> u64 {
    let length = value.len();
    let bytes = match (value.first_chunk(), value.last_chunk()) {
        (Some(&first), Some(&last)) => {
            u64::from(u32::from_le_bytes(first)) | u64::from(u32::from_le_bytes(last)) << (8 * (length - 4))
        }
        _ if length == 0 => 0,
        _ => u64::from(value[0]) | u64::from(value[length / 2]) << 8 | u64::from(value[length - 1]) << 16,
    };
    bytes | (length as u64) << 56
}
