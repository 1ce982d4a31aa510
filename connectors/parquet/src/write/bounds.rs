//! The least and the greatest of a chunk's values, by which readers skip row groups.

use parquet::{
    data_type::{ByteArray, FixedLenByteArray},
    file::statistics::{Statistics, ValueStatistics},
};

use super::{
    entries::{byte_arrays, put_byte_array},
    schema::Kind,
};

/// The most bytes that a bound has in the footer.
const LONGEST: usize = 64;

/// Appends those of the values that bound the rest. Both have the plain encoding, so this also merges its own results.
pub fn put_extremes(out: &mut Vec<u8>, kind: Kind, plain: &[u8]) {
    match kind {
        Kind::Boolean => out.extend(extremes(plain.iter().copied()).into_iter().flatten()),
        Kind::Int32 => out.extend(numbers(plain, i32::from_le_bytes).into_iter().flatten().flat_map(i32::to_le_bytes)),
        Kind::Int64 => out.extend(numbers(plain, i64::from_le_bytes).into_iter().flatten().flat_map(i64::to_le_bytes)),
        Kind::Float => out.extend(floats(plain).into_iter().flatten().flat_map(f32::to_le_bytes)),
        Kind::Double => out.extend(doubles(plain).into_iter().flatten().flat_map(f64::to_le_bytes)),
        Kind::Decimal(width) => {
            decimals(plain, width).into_iter().flatten().for_each(|value| out.extend_from_slice(value))
        }
        Kind::Text | Kind::Binary => {
            // One byte too many shows that a value was longer.
            let cut = texts(plain).into_iter().flatten().map(|value| &value[..value.len().min(LONGEST + 1)]);
            cut.for_each(|value| put_byte_array(out, value));
        }
        Kind::Opaque => {}
    }
}

/// The statistics of a chunk, from what [`put_extremes`] gave for its parts.
pub fn statistics(kind: Kind, plain: &[u8], nulls: usize) -> Statistics {
    fn of<T>(bounds: Option<[T; 2]>, nulls: usize) -> ValueStatistics<T> {
        let (least, greatest) = bounds.map(|[least, greatest]| (least, greatest)).unzip();
        ValueStatistics::new(least, greatest, None, Some(nulls as u64), false)
    }

    /// Readers disagree on where NaN belongs, so a chunk that has one gets no bounds. A bound of zero takes in both zeros.
    fn of_reals<T: Copy + From<f32> + Into<f64>>(bounds: Option<[T; 2]>, nulls: usize) -> ValueStatistics<T> {
        let or_zero = |bound: T, zero: f32| if bound.into() == 0.0 { zero.into() } else { bound };
        match bounds.filter(|bounds| bounds.iter().all(|&bound| !bound.into().is_nan())) {
            Some([least, greatest]) => {
                of(Some([or_zero(least, -0.0), or_zero(greatest, 0.0)]), nulls).with_nan_count(Some(0))
            }
            None => of(None, nulls),
        }
    }

    match kind {
        Kind::Boolean => of(extremes(plain.iter().map(|&byte| byte != 0)), nulls).into(),
        Kind::Int32 => of(numbers(plain, i32::from_le_bytes), nulls).into(),
        Kind::Int64 => of(numbers(plain, i64::from_le_bytes), nulls).into(),
        Kind::Float => of_reals(floats(plain), nulls).into(),
        Kind::Double => of_reals(doubles(plain), nulls).into(),
        Kind::Decimal(width) => {
            of(decimals(plain, width).map(|both| both.map(|value| FixedLenByteArray::from(value.to_vec()))), nulls)
                .into()
        }
        Kind::Text | Kind::Binary | Kind::Opaque => {
            let whole = texts(plain);
            let cut =
                whole.and_then(|[least, greatest]| Some([start_of(least, kind).to_vec(), at_least(greatest, kind)?]));
            let [least_is_exact, greatest_is_exact] =
                whole.filter(|_| cut.is_some()).map_or([false; 2], |both| both.map(|value| value.len() <= LONGEST));
            let statistics = of(cut.map(|both| both.map(ByteArray::from)), nulls);
            statistics.with_min_is_exact(least_is_exact).with_max_is_exact(greatest_is_exact).into()
        }
    }
}

#[inline(always)]
fn extremes<T: Copy + Ord>(mut values: impl Iterator<Item = T>) -> Option<[T; 2]> {
    let first = values.next()?;
    Some(values.fold([first; 2], |[least, greatest], value| [least.min(value), greatest.max(value)]))
}

fn numbers<T: Copy + Ord, const WIDTH: usize>(plain: &[u8], read: impl Fn([u8; WIDTH]) -> T) -> Option<[T; 2]> {
    extremes(plain.as_chunks().0.iter().copied().map(read))
}

/// In the total order of IEEE 754, so a NaN is one of the two. With all but the sign flipped in negative numbers, it is
/// the order of integers.
fn doubles(plain: &[u8]) -> Option<[f64; 2]> {
    let flip = |bits: i64| bits ^ (bits >> 63 & i64::MAX);
    Some(numbers(plain, |bytes| flip(i64::from_le_bytes(bytes)))?.map(|rank| f64::from_bits(flip(rank) as u64)))
}

fn floats(plain: &[u8]) -> Option<[f32; 2]> {
    let flip = |bits: i32| bits ^ (bits >> 31 & i32::MAX);
    Some(numbers(plain, |bytes| flip(i32::from_le_bytes(bytes)))?.map(|rank| f32::from_bits(flip(rank) as u32)))
}

fn decimals(plain: &[u8], width: usize) -> Option<[&[u8]; 2]> {
    Some(extremes(plain.chunks(width).map(|value| (value[0] as i8, value)))?.map(|(_, value)| value))
}

fn texts(plain: &[u8]) -> Option<[&[u8]; 2]> {
    // The first sixteen bytes settle most comparisons with no call.
    let ranked = byte_arrays(plain).map(|value| {
        let head =
            value.first_chunk().copied().unwrap_or_else(|| std::array::from_fn(|at| *value.get(at).unwrap_or(&0)));
        (u128::from_be_bytes(head), value)
    });
    Some(extremes(ranked)?.map(|(_, value)| value))
}

/// As much of `value` as a bound may have, in whole characters.
fn start_of(value: &[u8], kind: Kind) -> &[u8] {
    let start = &value[..value.len().min(LONGEST)];
    match std::str::from_utf8(start) {
        Err(error) if kind == Kind::Text => &start[..error.valid_up_to()],
        _ => start,
    }
}

/// A bound that is no less than any value that starts with `value`, or `value` itself if it is short.
fn at_least(value: &[u8], kind: Kind) -> Option<Vec<u8>> {
    let start = start_of(value, kind);
    if value.len() <= LONGEST {
        Some(value.to_vec())
    } else if kind == Kind::Text {
        let text = std::str::from_utf8(start).ok()?;
        let (at, next) =
            text.char_indices().rev().find_map(|(at, last)| Some((at, char::from_u32(last as u32 + 1)?)))?;
        Some(format!("{}{next}", &text[..at]).into_bytes())
    } else {
        let at = start.iter().rposition(|&byte| byte < u8::MAX)?;
        Some([&start[..at], &[start[at] + 1]].concat())
    }
}
