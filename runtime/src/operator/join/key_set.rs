//! The integers that a join's right rows have in one key, for a scan to leave out left rows before it decodes them.

use std::{ops::RangeInclusive, sync::Arc};

use super::scatter::split_key;
use crate::{
    Context, Result,
    exec::Reservation,
    operator::{Block, Stored},
};

/// Of the integers that are not in a set, about one in this many seems to be.
const BITS_FOR_A_ROW: u64 = 32;
const LEAST_BYTES: usize = 8 << 10;
/// A look-up in a larger set would cost as much as one in the join's table.
const MOST_BYTES: usize = 4 << 20;

/// A bit for each remainder of a key. Keys that lie close together never share one, and sorted keys are found in order.
pub struct KeySet {
    /// A power of two of them.
    words: Vec<u64>,
    range: RangeInclusive<i64>,
    _held: Reservation,
}

impl KeySet {
    /// A set for each of the `keys` integers that make the key of each row. There are none if they would be too large,
    /// or if null can match.
    pub(super) fn of_each(keys: usize, rows: &Stored, context: &Context) -> Result<Vec<Arc<KeySet>>> {
        let bytes = ((rows.rows() * BITS_FOR_A_ROW / 8) as usize).next_power_of_two().max(LEAST_BYTES);
        if keys == 0 || bytes > MOST_BYTES || bytes * keys > LEAST_BYTES.max(context.memory().limit() / 32) {
            return Ok(Vec::new());
        }
        let range = RangeInclusive::new(i64::MAX, i64::MIN);
        let empty =
            |_| KeySet { words: vec![0; bytes / 8], range: range.clone(), _held: context.memory().reserve(bytes) };
        let (mut sets, mut buffer) = (Vec::from_iter((0..keys).map(empty)), Vec::new());
        for part in &rows.parts {
            for words in Block::new(rows.spill.read(&part.chunk, &mut buffer)?).filter_map(|row| split_key(row).0) {
                for (set, &word) in sets.iter_mut().zip(words) {
                    match i64::from_le_bytes(word) {
                        // This is how a key spells null.
                        i64::MIN => return Ok(Vec::new()),
                        key => set.add(key),
                    }
                }
            }
        }
        Ok(sets.into_iter().map(Arc::new).collect())
    }

    fn add(&mut self, key: i64) {
        let word = self.word(key);
        self.words[word] |= 1 << (key & 63);
        self.range = key.min(*self.range.start())..=key.max(*self.range.end());
    }

    #[inline]
    pub fn may_have(&self, key: i64) -> bool {
        self.words[self.word(key)] >> (key & 63) & 1 != 0
    }

    /// From the least key to the greatest.
    pub fn range(&self) -> &RangeInclusive<i64> {
        &self.range
    }

    #[inline]
    fn word(&self, key: i64) -> usize {
        (key >> 6) as usize & (self.words.len() - 1)
    }
}
