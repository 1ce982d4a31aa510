//! A Bloom filter of hashes. It turns most absent keys away with one load, and a branch that is easy to predict.

pub(super) struct Sieve {
    /// A power of two of them.
    words: Vec<u64>,
}

impl Sieve {
    /// With at least 16 bits for each of `keys`, it lets through about one in fifty of the others.
    pub fn new(keys: usize) -> Sieve {
        Sieve { words: vec![0; (keys / 4).next_power_of_two()] }
    }

    pub fn size(&self) -> usize {
        size_of_val(&self.words[..])
    }

    #[inline]
    pub fn add(&mut self, hash: u64) {
        let (word, bits) = self.place(hash);
        self.words[word] |= bits;
    }

    #[inline(always)]
    pub fn may_have(&self, hash: u64) -> bool {
        let (word, bits) = self.place(hash);
        self.words[word] & bits == bits
    }

    /// The lowest bits of a hash are the same throughout a shard.
    #[inline(always)]
    fn place(&self, hash: u64) -> (usize, u64) {
        ((hash >> 20) as usize & (self.words.len() - 1), 1 << (hash >> 58) | 1 << (hash >> 52 & 63))
    }
}
