//! Random values. With a seed they depend on it and on the row's place in the input, so a run can be repeated, but they
//! are not the numbers that Spark draws.

use std::{
    f64::consts::TAU,
    hash::{BuildHasher, RandomState},
};

use xxhash_rust::xxh64::xxh64;

use crate::{
    Arena, Error, Result, Type, Typed, Value, Worker, cast,
    datetime::Zone,
    function::{Argument, NotNull, functions, string::encode::write_hex},
};

/// The random bits for one call on one row.
fn draws(seed: Option<i64>, worker: &Worker) -> impl FnMut() -> u64 {
    let mut state = match seed {
        Some(seed) => xxh64(&worker.next_position().to_le_bytes(), seed as u64),
        None => RandomState::new().hash_one(()),
    };
    move || {
        state = state.wrapping_add(1);
        xxh64(&state.to_le_bytes(), 0)
    }
}

/// From 0 up to, but not including, 1.
fn fraction(bits: u64) -> f64 {
    (bits >> 11) as f64 / (1_u64 << 53) as f64
}

fn widest(arguments: &[Argument]) -> Result<Type> {
    let rank = |ty: &Type| match ty {
        Type::Double => 41,
        Type::Float => 40,
        Type::Decimal(..) => 39,
        _ => crate::decimal::shape(*ty).0,
    };
    Ok(std::cmp::max_by_key(arguments[1].ty, arguments[0].ty, rank))
}

functions!(
    /// A random number from 0 up to 1. A seed makes the run repeatable.
    #[sql("rand() -> DOUBLE")]
    #[sql("rand(CONST STRICT BIGINT) -> DOUBLE")]
    #[sql("random() -> DOUBLE")]
    #[sql("random(CONST STRICT BIGINT) -> DOUBLE")]
    #[example("rand() < 1", "true")]
    pub fn rand(seed: Option<i64>, worker: &Worker) -> f64 {
        fraction(draws(seed, worker)())
    }

    /// A random number from the standard normal distribution.
    #[sql("randn() -> DOUBLE")]
    #[sql("randn(CONST STRICT BIGINT) -> DOUBLE")]
    #[example("abs(randn(7)) < 10", "true")]
    pub fn randn(seed: Option<i64>, worker: &Worker) -> f64 {
        let mut draw = draws(seed, worker);
        (-2.0 * (1.0 - fraction(draw())).ln()).sqrt() * (TAU * fraction(draw())).cos()
    }

    /// A random number from one bound up to another, in the wider of their types.
    #[sql("uniform(CONST NUMERIC, CONST NUMERIC) -> ?")]
    #[sql("uniform(CONST NUMERIC, CONST NUMERIC, CONST STRICT BIGINT) -> ?")]
    #[typed(widest)]
    #[example("uniform(10, 20) BETWEEN 10 AND 19", "true")]
    pub fn uniform<'a>(
        from: NotNull<Typed<'a>>,
        to: NotNull<Typed<'a>>,
        seed: Option<i64>,
        ty: Type,
        worker: &Worker,
        arena: &'a Arena,
    ) -> Result<Value<'a>> {
        let double =
            |bound: Typed| cast::try_value(bound.value, bound.ty, Type::Double, Zone::UTC, arena).get().unwrap_or(0.0);
        let drawn = double(from) + (double(to) - double(from)) * rand(seed, worker);
        cast::value(Value::F64(drawn), Type::Double, ty, Zone::UTC, arena)
    }

    /// A random string of letters and digits.
    #[sql("randstr(CONST STRICT INT) -> STRING")]
    #[sql("randstr(CONST STRICT INT, CONST STRICT BIGINT) -> STRING")]
    #[example("length(randstr(8))", "8")]
    pub fn randstr<'a>(length: i32, seed: Option<i64>, worker: &Worker, arena: &'a Arena) -> Result<&'a str> {
        const SYMBOLS: &[u8; 62] = b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
        if length < 0 {
            return Err(Error::new("INVALID_PARAMETER_VALUE.LENGTH", "a string's length cannot be negative"));
        }
        let mut draw = draws(seed, worker);
        Ok(arena.text(|out| out.extend((0..length).map(|_| char::from(SYMBOLS[(draw() % 62) as usize])))))
    }

    /// A random UUID, of version 4.
    #[sql("uuid() -> STRING")]
    #[sql("uuid(CONST STRICT BIGINT) -> STRING")]
    #[example("length(uuid())", "36")]
    pub fn uuid<'a>(seed: Option<i64>, worker: &Worker, arena: &'a Arena) -> &'a str {
        let [high, low] = [(); 2].map(|()| u128::from(draws(seed, worker)()));
        let bytes = ((high & !0xf000 | 0x4000) << 64 | low >> 2 | 1 << 63).to_be_bytes();
        arena.text(|out| {
            for group in [0..4, 4..6, 6..8, 8..10, 10..16] {
                out.extend((group.start > 0).then_some('-'));
                write_hex(out, &bytes[group], b"0123456789abcdef");
            }
        })
    }
);
