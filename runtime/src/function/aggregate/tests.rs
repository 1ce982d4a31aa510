//! However rows are shared among states, saved and merged, the result is that of one state that saw them all.

use fastrand::Rng;

use super::{
    collect::*, count::*, elementwise::*, estimate::*, percentile::*, pick::*, statistics::*, sum::*, tally::*, *,
};
use crate::{
    Arena,
    operator::{Saved, State},
    row::{Reader, Writer},
    testing::check,
};

/// `update` takes two small numbers and a position, and `agree` compares two states that have seen the same rows.
fn merges<S: State>(update: impl Fn(&mut S, i64, i64, Position), agree: impl Fn(&S, &S, &Call) -> bool) {
    check(60, |rng: &mut Rng| {
        let (mut whole, mut merged, mut parts) = (S::EMPTY, S::EMPTY, [S::EMPTY, S::EMPTY, S::EMPTY]);
        for at in 0..[rng.u64(..4), rng.u64(..90)][rng.usize(..2)] {
            let (x, y) = (rng.i64(-9..9), rng.i64(-3..3));
            update(&mut whole, x, y, at);
            update(&mut parts[rng.usize(..3)], x, y, at);
        }
        for part in parts {
            let mut saved = Writer::default();
            part.save(&mut saved);
            merged.merge(&S::load(&mut Reader::new(&saved.bytes)));
        }
        let arguments = &[double(0.0), double(0.3)];
        assert!(agree(&whole, &merged, &Call { arena: &Arena::new(), ty: Type::Double, arguments }));
    });
}

fn double(value: f64) -> Typed<'static> {
    Typed { value: Value::F64(value), ty: Type::Double }
}

macro_rules! same {
    ($($result:ident),+) => { |left, right, call| $(left.$result(call) == right.$result(call))&&+ };
}

macro_rules! close {
    ($($result:ident),+) => { |left, right, call| $(is_close(left.$result(call), right.$result(call)))&&+ };
}

fn is_close(left: Option<f64>, right: Option<f64>) -> bool {
    left.zip(right).map_or(left == right, |(left, right)| (left - right).abs() < 1e-9)
}

#[test]
fn sums_overflow_only_if_the_total_does() {
    merges::<IntegerSum>(|state, _, y, _| state.update(y * (i64::MAX / 3)), same!(sum));
    let mut sum = IntegerSum::EMPTY;
    [i64::MAX, 5, -6].into_iter().for_each(|value| sum.update(value));
    assert_eq!(sum.sum(&Call { arena: &Arena::new(), ty: Type::BigInt, arguments: &[] }), Ok(Some(i64::MAX - 1)));
    merges::<WideSum>(
        |state, _, y, _| state.update(i128::from(y) * (i128::MAX / 3)),
        |left, right, call| {
            let call = &Call { ty: Type::Decimal(38, 0), ..*call };
            left.sum(call) == right.sum(call)
        },
    );
}

#[test]
fn statistics_merge() {
    merges::<Spread>(|state, x, _, _| state.update(x as f64), close!(var_samp, stddev_pop));
    merges::<Shape>(|state, x, _, _| state.update(x as f64), close!(skewness, kurtosis));
    merges::<Pairs>(|state, x, y, _| state.update(double(y as f64), double(x as f64)), close!(corr, regr_intercept));
    merges::<Numbers>(|state, x, _, _| state.update(double(x as f64)), same!(median, percentile, percentile_disc));
    merges::<Weighted>(|state, x, y, _| state.update(double(x as f64), Value::Null, y + 3), same!(percentile));
    merges::<Registers>(|state, x, _, _| state.update(double(x as f64), 0.2), same!(approx_count_distinct));
}

#[test]
fn picks_follow_positions() {
    let or_null = |x: i64| Value::or_null((x > 0).then_some(x));
    merges::<Least<KeptText>>(|state, x, _, _| state.update(Value::Str(&x.to_string())), same!(min));
    merges::<Greatest<KeptValue>>(|state, x, y, _| state.update(Value::List(&[or_null(y), or_null(x)])), same!(max));
    merges::<First<KeptNumber<i64>>>(|state, x, _, at| state.update(or_null(x), true, at), same!(first));
    merges::<Last<KeptValue>>(|state, x, _, at| state.update(or_null(x), false, at), same!(last));
    merges::<LeastBy<KeptValue, KeptValue>>(
        |state, x, y, at| state.update(or_null(x), Value::I64(y), at),
        same!(min_by),
    );
    merges::<GreatestFew>(|state, x, y, at| state.update(or_null(x), Value::I64(y), 4, at), same!(max_by));
}

#[test]
fn collections_follow_positions() {
    merges::<Collected>(|state, x, y, at| state.update(Value::I64(x), at, &[y as u8]), same!(collect_list));
    merges::<Tally>(|state, x, _, at| state.update(Value::I64(x), at), same!(collect_set, mode));
    merges::<Union>(|state, x, y, at| state.update(&[Value::I64(x), Value::I64(y)], at), same!(collect_union));
}

#[test]
fn bits_and_vectors_merge() {
    merges::<Bits>(|state, x, _, _| state.update(x), same!(bit_and, bit_or, bit_xor));
    merges::<Positions>(|state, x, _, _| state.update(x * x + x - 1), same!(bitmap_construct_agg));
    merges::<Intersection>(|state, x, y, _| state.update(&[x as u8; 6][(y + 3) as usize..]), same!(bitmap_and_agg));
    merges::<Vectors>(|state, x, y, _| state.update(&[x, y].map(|each| Value::F32(each as f32))), same!(vector_avg));
}
