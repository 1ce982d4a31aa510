//! Sorts wide integers by their highest bits that differ, and then each bucket in the same way.

/// No more than this many are quicker to compare.
const FEW: usize = 64;

/// The buckets that are filled at once must fit in the nearest caches.
const MOST_BITS: u32 = 11;

/// `spare` is only room to work in.
pub(super) fn sort(numbers: &mut [u128], spare: &mut Vec<u128>) {
    if numbers.len() <= FEW {
        return numbers.sort_unstable();
    }
    if numbers.is_sorted() {
        return;
    }
    let differing = numbers.iter().fold(0, |bits, number| bits | number ^ numbers[0]);
    let bits = MOST_BITS.min(numbers.len().ilog2() - 1);
    let shift = differing.ilog2().saturating_sub(bits - 1);
    let bucket = |number: u128| (number >> shift) as usize & ((1 << bits) - 1);

    // Counts become starts, and filling moves each to its bucket's end.
    let mut ends = vec![0_u32; 1 << bits];
    numbers.iter().for_each(|&number| ends[bucket(number)] += 1);
    ends.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    spare.clear();
    spare.extend_from_slice(numbers);
    for &number in &*spare {
        let end = &mut ends[bucket(number)];
        numbers[*end as usize] = number;
        *end += 1;
    }
    let mut start = 0;
    for end in ends.into_iter().map(|end| end as usize) {
        if end - start > 1 {
            sort(&mut numbers[start..end], spare);
        }
        start = end;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::check;

    #[test]
    fn sorts_as_comparing_does() {
        check(200, |rng| {
            let (mask, most) = (rng.u128(..) >> rng.u32(..128), rng.u32(1..128));
            let mut numbers = Vec::from_iter((0..rng.usize(..3000)).map(|_| rng.u128(..) >> rng.u32(..most) & mask));
            let mut expected = numbers.clone();
            expected.sort_unstable();
            sort(&mut numbers, &mut Vec::new());
            assert_eq!(numbers, expected);
        });
    }
}
