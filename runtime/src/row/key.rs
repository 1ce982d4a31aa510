//! Keys for hash tables: values that SQL takes for equal give equal bytes.
//!
//! A key is made of whole words, each put together in a register and stored once. So building, hashing and comparing it
//! call nothing, and each load matches a store that the processor can forward. A value gives the same words whether or
//! not it is in an `Option`.

use std::{
    hash::BuildHasher,
    hint::select_unpredictable,
    sync::{LazyLock, OnceLock},
};

use super::{Reader, Writer, codec::written_text};
use crate::{Arena, Interval, List, Map, Native, Value, value::canonical_double};

pub type Word = [u8; 8];

/// A key under construction.
pub struct Key {
    words: Vec<Word>,
    seed: u64,
    nested: Writer,
}

/// Reads the values of a key, in the order they were put.
#[derive(Clone, Copy)]
pub struct KeyReader<'a> {
    rest: &'a [Word],
}

/// A Rust type that holds SQL values which can be compared, or an `Option` of one.
pub trait KeyPart<'a>: Copy {
    fn write(value: Option<Self>, key: &mut Key);

    /// What `write` writes, if that is one word.
    #[inline(always)]
    fn word(_: Option<Self>) -> Option<u64> {
        None
    }

    fn read(input: &mut KeyReader<'a>, arena: &'a Arena) -> Option<Self>;
}

/// Differs from run to run, so that no input is slow by design.
static SEED: LazyLock<u64> =
    LazyLock::new(|| *GIVEN_SEED.get_or_init(|| foldhash::quality::RandomState::default().hash_one(0_u8)));
static GIVEN_SEED: OnceLock<u64> = OnceLock::new();

/// Makes groups come in the same order in each process that has this seed. It must be called before any key is made.
pub(crate) fn seed_hashes(seed: u64) {
    GIVEN_SEED.get_or_init(|| seed);
}

impl Default for Key {
    fn default() -> Key {
        Key { words: Vec::new(), seed: *SEED, nested: Writer::default() }
    }
}

impl Key {
    #[inline]
    pub fn clear(&mut self) {
        self.words.clear();
    }

    /// The one word that [`put`](Self::put) would add for `value`, unless it would add more.
    #[inline(always)]
    pub fn word<'a>(value: impl KeyPart<'a>) -> Option<Word> {
        KeyPart::word(Some(value)).map(u64::to_le_bytes)
    }

    #[inline]
    pub fn put<'a>(&mut self, value: impl KeyPart<'a>) {
        KeyPart::write(Some(value), self);
    }

    #[inline]
    pub fn words(&self) -> &[Word] {
        &self.words
    }

    /// All 64 bits are well mixed. The same key has another hash in another process.
    #[inline]
    pub fn hash(&self) -> u64 {
        mix(self.seed, &self.words)
    }

    /// The hash of a key that has these words.
    #[inline(always)]
    pub(crate) fn hash_of(&self, words: &[Word]) -> u64 {
        mix(self.seed, words)
    }

    #[inline]
    fn push(&mut self, word: u64) {
        self.words.push(word.to_le_bytes());
    }

    /// The first byte is the length, and the rest follow it, so that they can be borrowed.
    #[inline(always)]
    fn push_bytes(&mut self, bytes: &[u8]) {
        let length = bytes.len();
        let (Some(first), Some(last)) = (bytes.first_chunk(), bytes.last_chunk()) else {
            return self.push(short_word(bytes));
        };
        let rest = if length < usize::from(LONG) {
            self.push(u64::from_le_bytes(*first) << 8 | length as u64);
            &bytes[7..]
        } else {
            self.push((length as u64) << 8 | u64::from(LONG));
            bytes
        };
        let (whole, _) = rest[..rest.len() - 1].as_chunks();
        for &word in whole {
            self.push(u64::from_le_bytes(word));
        }
        self.push(u64::from_le_bytes(*last) >> (rest.len().wrapping_neg() % 8 * 8));
    }
}

/// First bytes that are not lengths.
const LONG: u8 = 254;
const NO_BYTES: u8 = 255;

/// A word that is followed by another, which says whether it stands for itself or for null.
const ESCAPE: u64 = 1 << 63;

/// The length and then up to seven bytes, with no branch on how many.
#[inline(always)]
fn short_word(bytes: &[u8]) -> u64 {
    let Some(last) = bytes.len().checked_sub(1) else { return 0 };
    let byte = |at: usize| u64::from(bytes[at]) << (at * 8);
    let wide = select_unpredictable(bytes.len() >= 4, bytes, &[0; 4]);
    let half = |half: Option<&[u8; 4]>| half.map_or(0, |half| u64::from(u32::from_le_bytes(*half)));
    let halves = half(wide.first_chunk()) | half(wide.last_chunk()) << ((wide.len() - 4) * 8);
    (byte(0) | byte(last / 2) | byte(last) | halves) << 8 | bytes.len() as u64
}

#[inline(always)]
fn mix(seed: u64, words: &[Word]) -> u64 {
    let fold = |left: u64, right: u64| {
        let product = u128::from(left) * u128::from(right);
        product as u64 ^ (product >> 64) as u64
    };
    const FACTOR: u64 = 0x9e37_79b9_7f4a_7c15;
    // Each product waits for the last, so it takes two words. The seed hides which word would make it zero.
    let (pairs, last) = words.as_chunks();
    let state = pairs.iter().fold(seed, |state, &[left, right]| {
        fold(state ^ u64::from_le_bytes(left), seed.wrapping_mul(FACTOR) ^ u64::from_le_bytes(right))
    });
    let state = last.iter().fold(state, |state, &word| fold(state ^ u64::from_le_bytes(word), FACTOR));
    state.wrapping_mul(0xd6e8_feb8_6659_fd93)
}

/// What [`Key::hash`] gave for these words.
#[inline]
pub(crate) fn hash_words(words: &[Word]) -> u64 {
    mix(*SEED, words)
}

/// As `==`, which would call `memcmp`.
#[inline(always)]
pub(crate) fn same_words(left: &[Word], right: &[Word]) -> bool {
    left.len() == right.len() && left.iter().zip(right).all(|(left, right)| left == right)
}

impl<'a> KeyReader<'a> {
    /// `words` come from a [`Key`] of this program.
    #[inline]
    pub(crate) fn new(words: &'a [Word]) -> KeyReader<'a> {
        KeyReader { rest: words }
    }

    #[inline]
    pub fn get<T: KeyPart<'a>>(&mut self, arena: &'a Arena) -> T {
        T::read(self, arena).expect("a key is read as it was written")
    }

    #[inline]
    fn take(&mut self, words: usize) -> &'a [u8] {
        let (taken, rest) = self.rest.split_at(words);
        self.rest = rest;
        taken.as_flattened()
    }

    #[inline]
    fn word(&mut self) -> u64 {
        let word = self.rest[0];
        self.take(1);
        u64::from_le_bytes(word)
    }
}

impl<'a, T: KeyPart<'a>> KeyPart<'a> for Option<T> {
    #[inline]
    fn write(value: Option<Self>, key: &mut Key) {
        T::write(value.flatten(), key);
    }

    #[inline(always)]
    fn word(value: Option<Self>) -> Option<u64> {
        T::word(value.flatten())
    }

    #[inline]
    fn read(input: &mut KeyReader<'a>, arena: &'a Arena) -> Option<Self> {
        Some(T::read(input, arena))
    }
}

impl<'a> KeyPart<'a> for () {
    fn write(_: Option<()>, _: &mut Key) {}

    fn read(_: &mut KeyReader<'a>, _: &'a Arena) -> Option<()> {
        None
    }
}

/// Types that leave a word free to stand for null.
macro_rules! one_word {
    ($($ty:ty: $to_word:expr, $from_word:expr;)*) => {$(
        impl<'a> KeyPart<'a> for $ty {
            #[inline]
            fn write(value: Option<Self>, key: &mut Key) {
                key.push(value.map_or(ESCAPE, $to_word));
            }

            #[inline(always)]
            fn word(value: Option<Self>) -> Option<u64> {
                Some(value.map_or(ESCAPE, $to_word))
            }

            #[inline]
            fn read(input: &mut KeyReader<'a>, _: &'a Arena) -> Option<Self> {
                Some(input.word()).filter(|&word| word != ESCAPE).map($from_word)
            }
        }
    )*};
}

one_word! {
    bool: u64::from, |word| word != 0;
    i8: |value| value as u64, |word| word as i8;
    i16: |value| value as u64, |word| word as i16;
    i32: |value| value as u64, |word| word as i32;
    f32: |value| canonical_double(value.into()).to_bits(), |word| f64::from_bits(word) as f32;
    f64: |value| canonical_double(value).to_bits(), f64::from_bits;
}

impl<'a> KeyPart<'a> for i64 {
    #[inline(always)]
    fn word(value: Option<i64>) -> Option<u64> {
        value.map(|value| value as u64).filter(|&word| word != ESCAPE)
    }

    #[inline]
    fn write(value: Option<i64>, key: &mut Key) {
        let word = value.map_or(ESCAPE, |value| value as u64);
        key.push(word);
        if word == ESCAPE {
            key.push(value.is_some().into());
        }
    }

    #[inline]
    fn read(input: &mut KeyReader<'a>, _: &'a Arena) -> Option<i64> {
        let word = input.word();
        (word != ESCAPE || input.word() != 0).then_some(word as i64)
    }
}

impl<'a> KeyPart<'a> for i128 {
    #[inline]
    fn write(value: Option<i128>, key: &mut Key) {
        key.put(value.map(|value| (value >> 64) as i64));
        key.push(value.unwrap_or(0) as u64);
    }

    #[inline]
    fn read(input: &mut KeyReader<'a>, arena: &'a Arena) -> Option<i128> {
        let (high, low) = (i64::read(input, arena), input.word());
        high.map(|high| i128::from(high) << 64 | i128::from(low))
    }
}

impl<'a> KeyPart<'a> for &'a [u8] {
    #[inline(always)]
    fn word(value: Option<Self>) -> Option<u64> {
        value.map_or(Some(NO_BYTES.into()), |bytes| (bytes.len() < 8).then(|| short_word(bytes)))
    }

    #[inline]
    fn write(value: Option<Self>, key: &mut Key) {
        match value {
            Some(bytes) => key.push_bytes(bytes),
            None => key.push(NO_BYTES.into()),
        }
    }

    #[inline]
    fn read(input: &mut KeyReader<'a>, _: &'a Arena) -> Option<Self> {
        match input.rest[0][0] {
            length @ ..LONG => Some(&input.take(usize::from(length) / 8 + 1)[1..=length.into()]),
            first => {
                let length = (input.word() >> 8) as usize;
                (first == LONG).then(|| &input.take(length.div_ceil(8))[..length])
            }
        }
    }
}

impl<'a> KeyPart<'a> for &'a str {
    #[inline(always)]
    fn word(value: Option<Self>) -> Option<u64> {
        KeyPart::word(value.map(str::as_bytes))
    }

    #[inline]
    fn write(value: Option<Self>, key: &mut Key) {
        key.put(value.map(str::as_bytes));
    }

    #[inline]
    fn read(input: &mut KeyReader<'a>, arena: &'a Arena) -> Option<Self> {
        <&[u8]>::read(input, arena).map(written_text)
    }
}

macro_rules! by_value {
    ($($ty:ty),*) => {$(
        impl<'a> KeyPart<'a> for $ty {
            fn write(value: Option<Self>, key: &mut Key) {
                let mut nested = std::mem::take(&mut key.nested);
                nested.bytes.clear();
                nested.put_canonical(Value::or_null(value));
                key.push_bytes(&nested.bytes);
                key.nested = nested;
            }

            fn read(input: &mut KeyReader<'a>, arena: &'a Arena) -> Option<Self> {
                Self::from_value(Reader::new(input.get(arena)).get(arena))
            }
        }
    )*};
}

by_value!(Interval, List<'a>, Map<'a>, Value<'a>, crate::Variant<'a>);
