//! The distinct values of a column chunk, and the place of each value among them.

use std::{hash::BuildHasher, ops::Range};

use foldhash::fast::RandomState;
use sparkql_runtime::simd::bits;

use super::{
    entries::{byte_arrays, put_byte_array},
    pack::width_of,
    places::Places,
    schema::Kind,
};

pub struct Dictionary {
    kind: Kind,
    /// By the value itself if it fits in a key, and else by its hash.
    known: Places,
    hasher: RandomState,
    /// The distinct values, in the plain encoding.
    pub plain: Vec<u8>,
    /// Where each of them is in that, if they are bytes.
    spans: Vec<Range<u32>>,
    pub places: Vec<u32>,
}

impl Dictionary {
    /// `None` unless a dictionary may pay for the `count` values in `runs`, which have the plain encoding.
    pub fn build<'a>(kind: Kind, count: usize, runs: impl Iterator<Item = &'a [u8]>) -> Option<Dictionary> {
        const FAIR_SAMPLE: usize = 2048;
        let (hasher, plain, spans) = Default::default();
        let mut dictionary =
            Dictionary { kind, known: Places::new(), hasher, plain, spans, places: Vec::with_capacity(count) };
        for run in runs {
            match kind {
                Kind::Boolean => return None,
                Kind::Int32 | Kind::Float => dictionary.add_words::<4>(run),
                Kind::Int64 | Kind::Double => dictionary.add_words::<8>(run),
                Kind::Decimal(width) => dictionary.add_bytes(run.chunks(width), Vec::extend_from_slice)?,
                _ => dictionary.add_bytes(byte_arrays(run), put_byte_array)?,
            }
            if dictionary.places.len() >= FAIR_SAMPLE.min(count) && !dictionary.is_promising(count) {
                return None;
            }
        }
        Some(dictionary).filter(|dictionary| dictionary.len() > 0)
    }

    pub fn len(&self) -> usize {
        self.known.len()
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
        let mut keys = [0; Places::BATCH];
        for values in plain.as_chunks::<WIDTH>().0.chunks(Places::BATCH) {
            for (key, value) in keys.iter_mut().zip(values) {
                let mut word = [0; 8];
                word[..WIDTH].copy_from_slice(value);
                *key = u64::from_le_bytes(word);
            }
            let new = self.known.find(&keys[..values.len()], &mut self.places);
            bits(new).for_each(|at| self.plain.extend_from_slice(&values[at]));
        }
    }

    /// `None` if two values have one hash. That is so rare that the chunk can go without a dictionary.
    fn add_bytes<'a>(
        &mut self,
        mut values: impl Iterator<Item = &'a [u8]>,
        put: impl Fn(&mut Vec<u8>, &[u8]),
    ) -> Option<()> {
        let (mut batch, mut keys) = ([&[][..]; Places::BATCH], [0; Places::BATCH]);
        loop {
            let (mut count, mut hashed) = (0, 0u64);
            for value in values.by_ref().take(Places::BATCH) {
                let is_hashed = value.len() >= 8;
                keys[count] = if is_hashed { self.hasher.hash_one(value) | 1 << 63 } else { short_key(value) };
                batch[count] = value;
                hashed |= u64::from(is_hashed) << count;
                count += 1;
            }
            if count == 0 {
                return Some(());
            }
            let new = self.known.find(&keys[..count], &mut self.places);
            for value in bits(new).map(|at| batch[at]) {
                put(&mut self.plain, value);
                self.spans.push((self.plain.len() - value.len()) as u32..self.plain.len() as u32);
            }
            let places = &self.places[self.places.len() - count..];
            let stored = |at: usize| {
                let Range { start, end } = self.spans[places[at] as usize];
                &self.plain[start as usize..end as usize]
            };
            // Touching them all first lets the cache misses overlap.
            std::hint::black_box(bits(hashed & !new).fold(0, |all, at| all ^ stored(at).last().unwrap_or(&0)));
            bits(hashed & !new).all(|at| stored(at) == batch[at]).then_some(())?;
        }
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
