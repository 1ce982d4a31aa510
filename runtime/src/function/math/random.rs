//! Random values. With a seed, each piece of the input draws the numbers that Spark draws for a partition.

use std::{
    cell::{Cell, RefCell},
    hash::{BuildHasher, RandomState},
};

use xxhash_rust::xxh64::xxh64;

use crate::{
    Arena, Error, Result, Type, Typed, Value, Worker, cast,
    datetime::Zone,
    digest::murmur3_of_bytes,
    function::{Argument, NotNull, functions, string::encode::write_hex},
};

/// Spark's xorshift generator.
struct Generator {
    state: u64,
    /// Normal numbers come in pairs.
    spare_normal: Option<f64>,
}

impl Generator {
    fn seeded(seed: i64) -> Generator {
        let low = murmur3_of_bytes(&seed.to_be_bytes(), 0x3c07_4a61);
        let high = murmur3_of_bytes(&seed.to_be_bytes(), low);
        Generator { state: u64::from(high) << 32 | u64::from(low), spare_normal: None }
    }

    fn bits(&mut self, count: u32) -> u64 {
        self.state ^= self.state << 21;
        self.state ^= self.state >> 35;
        self.state ^= self.state << 4;
        self.state & u64::MAX >> (64 - count)
    }

    /// From 0 up to, but not including, 1.
    fn fraction(&mut self) -> f64 {
        (self.bits(26) << 27 | self.bits(27)) as f64 / (1_u64 << 53) as f64
    }

    /// By Marsaglia's polar method.
    fn normal(&mut self) -> f64 {
        if let Some(spare) = self.spare_normal.take() {
            return spare;
        }
        loop {
            let [x, y] = [(); 2].map(|()| 2.0 * self.fraction() - 1.0);
            let square = x * x + y * y;
            if square > 0.0 && square < 1.0 {
                let factor = (-2.0 * square.ln() / square).sqrt();
                self.spare_normal = Some(y * factor);
                return x * factor;
            }
        }
    }
}

thread_local!(static DRAWS: Cell<u64> = Cell::new(RandomState::new().hash_one(())));

/// Makes this thread draw the same numbers each time, so that a task which is run again gives the same rows.
pub(crate) fn seed_draws(seed: u64) {
    DRAWS.set(xxh64(&seed.to_le_bytes(), 0));
}

/// 64 new random bits.
pub(crate) fn entropy() -> u64 {
    xxh64(&DRAWS.replace(DRAWS.get().wrapping_add(1)).to_le_bytes(), 1)
}

/// Draws from the generator that `function` has for `seed` in the current piece. With no seed, each call has a new one.
fn draw<T>(function: &'static str, seed: Option<i64>, worker: &Worker, with: impl FnOnce(&mut Generator) -> T) -> T {
    /// The run and the piece, with the generator of each function and seed.
    type Streams = ((i64, u64), Vec<((&'static str, i64), Generator)>);
    thread_local!(static STREAMS: RefCell<Streams> = const { RefCell::new(((0, 0), Vec::new())) });
    let Some(seed) = seed else {
        return with(&mut Generator { state: entropy(), spare_normal: None });
    };
    let (run, piece) = (worker.context().started(), worker.next_position() >> 32);
    STREAMS.with_borrow_mut(|(place, streams)| {
        if std::mem::replace(place, (run, piece)) != (run, piece) {
            streams.clear();
        }
        let at = streams.iter().position(|(owner, _)| *owner == (function, seed)).unwrap_or_else(|| {
            streams.push(((function, seed), Generator::seeded(seed.wrapping_add_unsigned(piece))));
            streams.len() - 1
        });
        with(&mut streams[at].1)
    })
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
        draw("rand", seed, worker, Generator::fraction)
    }

    /// A random number from the standard normal distribution.
    #[sql("randn() -> DOUBLE")]
    #[sql("randn(CONST STRICT BIGINT) -> DOUBLE")]
    #[example("abs(randn(7)) < 10", "true")]
    pub fn randn(seed: Option<i64>, worker: &Worker) -> f64 {
        draw("randn", seed, worker, Generator::normal)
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
        let drawn = double(from) + (double(to) - double(from)) * draw("uniform", seed, worker, Generator::fraction);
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
        let symbol =
            |random: &mut Generator| char::from(SYMBOLS[(random.bits(32) as i32 % 62).unsigned_abs() as usize]);
        Ok(draw("randstr", seed, worker, |random| arena.text(|out| out.extend((0..length).map(|_| symbol(random))))))
    }

    /// A random UUID, of version 4.
    #[sql("uuid() -> STRING")]
    #[sql("uuid(CONST STRICT BIGINT) -> STRING")]
    #[example("length(uuid())", "36")]
    pub fn uuid<'a>(seed: Option<i64>, worker: &Worker, arena: &'a Arena) -> &'a str {
        let [high, low] = [(); 2].map(|()| u128::from(draw("uuid", seed, worker, |random| random.bits(64))));
        let bytes = ((high & !0xf000 | 0x4000) << 64 | low >> 2 | 1 << 63).to_be_bytes();
        arena.text(|out| {
            for group in [0..4, 4..6, 6..8, 8..10, 10..16] {
                out.extend((group.start > 0).then_some('-'));
                write_hex(out, &bytes[group], b"0123456789abcdef");
            }
        })
    }
);
