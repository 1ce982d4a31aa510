//! Spark's hashes of SQL values, which are the same on every machine.

use crate::{Type, Typed, Value, value::canonical_double};

/// Spark's `xxhash64` of one value.
#[inline]
pub fn xxhash64(value: Typed, seed: u64) -> u64 {
    fold(value, seed, xxhash_rust::xxh64::xxh64)
}

/// Spark's `hash` of one value.
#[inline]
pub fn murmur3(value: Typed, seed: u32) -> u32 {
    fold(value, seed, murmur3_of_bytes)
}

/// Murmur3, but for the last bytes: Spark mixes each as a signed word of its own.
#[inline]
pub(crate) fn murmur3_of_bytes(bytes: &[u8], seed: u32) -> u32 {
    let (words, rest) = bytes.as_chunks();
    let words = words.iter().map(|&word| u32::from_le_bytes(word)).chain(rest.iter().map(|&byte| byte as i8 as u32));
    let mixed = words.fold(seed, |hash, word| {
        let word = word.wrapping_mul(0xcc9e_2d51).rotate_left(15).wrapping_mul(0x1b87_3593);
        (hash ^ word).rotate_left(13).wrapping_mul(5).wrapping_add(0xe654_6b64)
    });
    let spread = |hash: u32, (shift, factor): (u32, u32)| (hash ^ hash >> shift).wrapping_mul(factor);
    [(16, 0x85eb_ca6b), (13, 0xc2b2_ae35), (16, 1)].into_iter().fold(mixed ^ bytes.len() as u32, spread)
}

/// Passes the bytes of each part of `typed` to `hash`, with the hash so far as its seed. A null changes nothing.
#[inline]
pub fn fold<H: Copy>(typed: Typed, seed: H, hash: impl Fn(&[u8], H) -> H + Copy) -> H {
    let int = |value: i32, seed| hash(&value.to_le_bytes(), seed);
    let long = |value: i64| hash(&value.to_le_bytes(), seed);
    let part = |seed, value, ty| fold(Typed { value, ty }, seed, hash);
    match (typed.value, typed.ty) {
        (Value::Bool(value), _) => int(value.into(), seed),
        (Value::I8(value), _) => int(value.into(), seed),
        (Value::I16(value), _) => int(value.into(), seed),
        (Value::I32(value), _) => int(value, seed),
        (Value::I64(value), _) => long(value),
        (Value::I128(digits), Type::Decimal(..=18, _)) => long(digits as i64),
        (Value::I128(digits), _) => {
            // The fewest bytes that hold it with its sign, as Java's `BigInteger` gives them.
            let spare = (digits ^ digits >> 127).leading_zeros() as usize - 1;
            hash(&digits.to_be_bytes()[spare / 8..], seed)
        }
        (Value::F32(value), _) => int((canonical_double(value.into()) as f32).to_bits() as i32, seed),
        (Value::F64(value), _) => long(canonical_double(value).to_bits() as i64),
        (Value::Str(text), _) => hash(text.as_bytes(), seed),
        (Value::Bytes(bytes), _) => hash(bytes, seed),
        (Value::Interval(interval), _) => int(interval.months, int(interval.days, long(interval.micros))),
        (Value::List(values), Type::Struct(fields)) => {
            values.iter().zip(fields).fold(seed, |seed, (&value, field)| part(seed, value, field.ty))
        }
        (Value::List(values), Type::Array(&ty)) => values.iter().fold(seed, |seed, &value| part(seed, value, ty)),
        (Value::Map(entries), Type::Map(&keys, &values)) => {
            entries.iter().fold(seed, |seed, &(key, value)| part(part(seed, key, keys), value, values))
        }
        _ => seed,
    }
}
