//! `approx_count_distinct`: HyperLogLog++ with Spark's hash, so that the estimate is Spark's too.

use std::sync::LazyLock;

use super::{Call, aggregates};
use crate::{
    Error, Result, Type, Typed, Value, digest,
    function::{Argument, NotNull},
    operator::State,
    saved,
};

saved!(
    pub struct Registers {
        /// For each value of a hash's first bits, the latest place of the next set bit. Empty before the first row.
        places: Vec<u8>,
    }
);

aggregates!(
    Registers {
        #[inline]
        fn update(&mut self, value: NotNull<Typed>, error: f64) {
            self.add(digest::xxhash64(value, 42), error);
        }

        /// An estimate of the number of distinct values, with this relative standard error.
        #[sql("approx_count_distinct(ANY, CONST DOUBLE = 0.05) -> BIGINT")]
        #[typed(check_arguments)]
        #[example("approx_count_distinct(id % 1000) FROM range(3000)", "1026")]
        pub fn approx_count_distinct(&self, _: &Call) -> i64 {
            if self.places.is_empty() { 0 } else { self.estimate().round() as i64 }
        }
    }
);

/// The bits of a hash that choose a register.
fn precision(error: f64) -> u32 {
    (2.0 * (1.106 / error).ln() / 2_f64.ln()).ceil() as u32
}

const LEAST_PRECISION: u32 = 4;

fn check_arguments(arguments: &[Argument]) -> Result<Type> {
    match arguments[1].constant {
        _ if arguments[0].ty.contains(&|ty| ty == Type::Variant) => {
            Err(Error::unsupported("counting distinct variants"))
        }
        Some(Value::F64(error)) if (LEAST_PRECISION..=24).contains(&precision(error)) => Ok(Type::BigInt),
        _ => Err(Error::new("FAILED_FUNCTION_CALL", "the error of an estimate must be from 0.0003 to 0.39")),
    }
}

impl Registers {
    #[inline]
    fn add(&mut self, hash: u64, error: f64) {
        if self.places.is_empty() {
            self.places = vec![0; 1 << precision(error)];
        }
        let bits = self.places.len().trailing_zeros();
        let place = &mut self.places[(hash >> (64 - bits)) as usize];
        *place = (*place).max((hash << bits | 1 << (bits - 1)).leading_zeros() as u8 + 1);
    }

    fn estimate(&self) -> f64 {
        let size = self.places.len() as f64;
        let alpha = match self.places.len() {
            16 => 0.673,
            32 => 0.697,
            64 => 0.709,
            _ => 0.7213 / (1.0 + 1.079 / size),
        };
        let raw = alpha * size * size / self.places.iter().map(|&place| 1.0 / (1_u64 << place) as f64).sum::<f64>();
        let unused = self.places.iter().filter(|&&place| place == 0).count() as f64;
        let linear = size * (size / unused).ln();
        let measured = MEASURED.get((self.places.len().trailing_zeros() - LEAST_PRECISION) as usize);
        match measured.and_then(|line| line.split_first()) {
            _ if unused > 0.0 && raw <= 2.5 * size => linear,
            Some((&threshold, _)) if linear <= threshold => linear,
            Some((_, points)) if raw < 5.0 * size => raw - bias(raw, points.as_chunks().0),
            _ => raw,
        }
    }
}

/// The measurements in the appendix to "HyperLogLog in Practice" (Heule, Nunkesser and Hall, 2013). A line for each
/// precision has the count up to which linear counting is better, and then pairs of a raw estimate and its bias.
static MEASURED: LazyLock<Vec<Vec<f64>>> = LazyLock::new(|| {
    let numbers = |line: &str| line.split(' ').filter_map(|number| fast_float2::parse(number).ok()).collect();
    include_str!("hll_bias.txt").lines().map(numbers).collect()
});

/// The mean bias of the six points around `raw`.
fn bias(raw: f64, points: &[[f64; 2]]) -> f64 {
    const NEIGHBOURS: usize = 6;
    let distance = |at: usize| (points[at][0] - raw).abs();
    let mut start = points.partition_point(|&[estimate, _]| estimate < raw).saturating_sub(NEIGHBOURS - 1);
    while start + NEIGHBOURS < points.len() && distance(start + NEIGHBOURS) < distance(start) {
        start += 1;
    }
    let nearest = &points[start..points.len().min(start + NEIGHBOURS)];
    nearest.iter().map(|&[_, bias]| bias).sum::<f64>() / nearest.len() as f64
}

impl State for Registers {
    fn merge(&mut self, other: &Self) {
        self.places.resize(self.places.len().max(other.places.len()), 0);
        self.places.iter_mut().zip(&other.places).for_each(|(place, &other)| *place = other.max(*place));
    }
}
