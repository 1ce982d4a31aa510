//! Functions that take a lambda.

use super::{distinct::Distinct, functions, map};
use crate::{Arena, Error, List, Map, Result, Type, Value};

fn is_true(answer: Value) -> bool {
    matches!(answer, Value::Bool(true))
}

/// `decisive` at the first element for which `test` gives that; else null if it gave null; else the opposite.
fn first_decisive<'a>(
    array: List<'a>,
    decisive: bool,
    test: &mut dyn FnMut(Value<'a>) -> Result<Value<'a>>,
) -> Result<Option<bool>> {
    let mut unknown = false;
    for &element in array {
        if crate::value::decides(test(element)?.get(), decisive, &mut unknown) {
            return Ok(Some(decisive));
        }
    }
    Ok((!unknown).then_some(!decisive))
}

/// A stable sort. The standard library's cannot fail, and may panic on a comparison that is no order.
fn merge_sort<'a>(
    values: &mut [Value<'a>],
    spare: &mut [Value<'a>],
    precedes: &mut dyn FnMut(Value<'a>, Value<'a>) -> Result<bool>,
) -> Result<()> {
    let middle = values.len() / 2;
    if middle == 0 {
        return Ok(());
    }
    merge_sort(&mut values[..middle], spare, precedes)?;
    merge_sort(&mut values[middle..], spare, precedes)?;
    spare[..middle].copy_from_slice(&values[..middle]);
    let (mut left, mut right) = (0, middle);
    while left < middle {
        let out = left + right - middle;
        if right < values.len() && precedes(values[right], spare[left])? {
            values[out] = values[right];
            right += 1;
        } else {
            values[out] = spare[left];
            left += 1;
        }
    }
    Ok(())
}

functions!(
    /// What the lambda makes of each element. Its second parameter, if it has one, is the index from 0.
    #[sql("transform(ARRAY<T>, (T, INT) -> U) -> ARRAY<U>")]
    #[example("transform(array(5, 6), (x, i) -> x * i)", "[0, 6]")]
    pub fn transform<'a>(
        array: List<'a>,
        change: &mut dyn FnMut(Value<'a>, Value<'a>) -> Result<Value<'a>>,
        arena: &'a Arena,
    ) -> Result<List<'a>> {
        Ok(arena.try_collect(array.iter().zip(0..).map(|(&element, index)| change(element, Value::I32(index))))?)
    }

    /// The elements for which the lambda is true. Its second parameter, if it has one, is the index from 0.
    #[sql("filter(ARRAY<T>, (T, INT) -> BOOLEAN) -> ARRAY<T>")]
    #[example("filter(array(1, NULL, 3), x -> x > 1)", "[3]")]
    pub fn filter<'a>(
        array: List<'a>,
        test: &mut dyn FnMut(Value<'a>, Value<'a>) -> Result<Value<'a>>,
        arena: &'a Arena,
    ) -> Result<List<'a>> {
        let mut kept = arena.vec(array.len());
        for (&element, index) in array.iter().zip(0..) {
            kept.extend(is_true(test(element, Value::I32(index))?).then_some(element));
        }
        Ok(kept.into_bump_slice())
    }

    /// Whether the lambda is true for some element. If it is not, and is null for one, the answer is null.
    #[sql("exists(ARRAY<T>, (T) -> BOOLEAN) -> BOOLEAN")]
    #[example("exists(array(1, NULL), x -> x > 1)", "NULL")]
    pub fn exists<'a>(array: List<'a>, test: &mut dyn FnMut(Value<'a>) -> Result<Value<'a>>) -> Result<Option<bool>> {
        first_decisive(array, true, test)
    }

    /// Whether the lambda is true for every element. If it is false for none, and null for one, the answer is null.
    #[sql("forall(ARRAY<T>, (T) -> BOOLEAN) -> BOOLEAN")]
    #[example("forall(array(1, 2), x -> x > 0)", "true")]
    pub fn forall<'a>(array: List<'a>, test: &mut dyn FnMut(Value<'a>) -> Result<Value<'a>>) -> Result<Option<bool>> {
        first_decisive(array, false, test)
    }

    /// Folds the elements into a starting value, from the first on. The lambda must keep that value's type.
    #[sql("aggregate(ARRAY<T>, U, (U, T) -> U) -> U")]
    #[sql("reduce(ARRAY<T>, U, (U, T) -> U) -> U")]
    #[example("aggregate(array(1, 2, 3), 0, (sum, x) -> sum + x)", "6")]
    pub fn aggregate<'a>(
        array: List<'a>,
        start: Value<'a>,
        merge: &mut dyn FnMut(Value<'a>, Value<'a>) -> Result<Value<'a>>,
    ) -> Result<Value<'a>> {
        array.iter().try_fold(start, |so_far, &element| merge(so_far, element))
    }

    /// The same, with a second lambda that makes the result from the folded value.
    #[sql("aggregate(ARRAY<T>, U, (U, T) -> U, (U) -> V) -> V")]
    #[sql("reduce(ARRAY<T>, U, (U, T) -> U, (U) -> V) -> V")]
    #[example("reduce(array(1, 2), 0, (sum, x) -> sum + x, sum -> sum / 2)", "1.5")]
    pub fn aggregate_and_finish<'a>(
        array: List<'a>,
        start: Value<'a>,
        merge: &mut dyn FnMut(Value<'a>, Value<'a>) -> Result<Value<'a>>,
        finish: &mut dyn FnMut(Value<'a>) -> Result<Value<'a>>,
    ) -> Result<Value<'a>> {
        finish(aggregate(array, start, merge)?)
    }

    /// What the lambda makes of the two elements at each position. Nulls fill up the shorter array.
    #[sql("zip_with(ARRAY<T>, ARRAY<U>, (T, U) -> V) -> ARRAY<V>")]
    #[example("zip_with(array(1, 2), array(10), (a, b) -> a + b)", "[11, null]")]
    pub fn zip_with<'a>(
        left: List<'a>,
        right: List<'a>,
        merge: &mut dyn FnMut(Value<'a>, Value<'a>) -> Result<Value<'a>>,
        arena: &'a Arena,
    ) -> Result<List<'a>> {
        let at = |array: List<'a>, index| array.get(index).copied().unwrap_or_default();
        Ok(arena.try_collect((0..left.len().max(right.len())).map(|index| merge(at(left, index), at(right, index))))?)
    }

    /// The elements in the order of the lambda, which is negative if its first parameter comes first. Ties keep their order.
    #[sql("array_sort(ARRAY<T>, (T, T) -> INT) -> ARRAY<T>")]
    #[example("array_sort(array(1, 3, 2), (a, b) -> b - a)", "[3, 2, 1]")]
    pub fn array_sort<'a>(
        array: List<'a>,
        compare: &mut dyn FnMut(Value<'a>, Value<'a>) -> Result<Value<'a>>,
        arena: &'a Arena,
    ) -> Result<List<'a>> {
        let sorted = arena.slice(array);
        merge_sort(sorted, arena.slice(&array[..array.len() / 2]), &mut |left, right| {
            let order = compare(left, right)?.get::<i32>().map(i32::is_negative);
            order.ok_or_else(|| Error::new("COMPARATOR_RETURNS_NULL", "the lambda of `array_sort` gave null"))
        })?;
        Ok(sorted)
    }

    /// The entries for which the lambda is true.
    #[sql("map_filter(MAP<K, V>, (K, V) -> BOOLEAN) -> MAP<K, V>")]
    #[example("map_filter(map('a', 1, 'b', 2), (k, v) -> v > 1)", "{b -> 2}")]
    pub fn map_filter<'a>(
        map: Map<'a>,
        test: &mut dyn FnMut(Value<'a>, Value<'a>) -> Result<Value<'a>>,
        arena: &'a Arena,
    ) -> Result<Map<'a>> {
        let mut kept = arena.vec(map.len());
        for &(key, value) in map {
            kept.extend(is_true(test(key, value)?).then_some((key, value)));
        }
        Ok(kept.into_bump_slice())
    }

    /// The map with the keys that the lambda gives. A null or repeated key is an error.
    #[sql("transform_keys(MAP<K, V>, (K, V) -> U) -> MAP<U, V>")]
    #[typed(|args| map::check_keys(args[1].ty))]
    #[example("transform_keys(map(1, 'a'), (k, v) -> k + 1)", "{2 -> a}")]
    pub fn transform_keys<'a>(
        map: Map<'a>,
        change: &mut dyn FnMut(Value<'a>, Value<'a>) -> Result<Value<'a>>,
        ty: Type,
        arena: &'a Arena,
    ) -> Result<Map<'a>> {
        map::checked(arena.try_collect(map.iter().map(|&(key, value)| Ok((change(key, value)?, value))))?, ty, arena)
    }

    /// The map with the values that the lambda gives.
    #[sql("transform_values(MAP<K, V>, (K, V) -> U) -> MAP<K, U>")]
    #[example("transform_values(map('a', 1), (k, v) -> k || v)", "{a -> a1}")]
    pub fn transform_values<'a>(
        map: Map<'a>,
        change: &mut dyn FnMut(Value<'a>, Value<'a>) -> Result<Value<'a>>,
        arena: &'a Arena,
    ) -> Result<Map<'a>> {
        Ok(arena.try_collect(map.iter().map(|&(key, value)| Ok((key, change(key, value)?))))?)
    }

    /// The keys of both maps, each with what the lambda makes of its two values. A missing value is null.
    #[sql("map_zip_with(MAP<ORDERED K, T>, MAP<K, U>, (K, T, U) -> V) -> MAP<K, V>")]
    #[example("map_zip_with(map('a', 1), map('a', 2, 'b', 3), (k, x, y) -> x + y)", "{a -> 3, b -> null}")]
    pub fn map_zip_with<'a>(
        left: Map<'a>,
        right: Map<'a>,
        merge: &mut dyn FnMut(Value<'a>, Value<'a>, Value<'a>) -> Result<Value<'a>>,
        arena: &'a Arena,
    ) -> Result<Map<'a>> {
        let keys = Distinct::of(left.iter().chain(right).map(|&(key, _)| key), arena);
        let values = arena.collect(std::iter::repeat_n([Value::Null; 2], left.len() + right.len()));
        for (side, map) in [left, right].into_iter().enumerate() {
            for (at, value) in map.iter().filter_map(|(key, value)| keys.position(key).zip(Some(*value))) {
                values[at][side] = value;
            }
        }
        let entries = keys.into_list().iter().zip(values);
        Ok(arena.try_collect(entries.map(|(&key, [left, right])| Ok((key, merge(key, *left, *right)?))))?)
    }
);
