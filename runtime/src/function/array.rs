//! Functions on arrays.

use bumpalo::collections::Vec;

use super::{Argument, NotNull, distinct::Distinct, functions};
use crate::{Arena, Error, Field, List, Result, Type, Value, Worker};

/// Room for a list that a function is about to make, unless it is longer than Spark allows or memory holds.
pub(super) fn reserve<'a>(length: u128, function: &str, arena: &'a Arena) -> Result<Vec<'a, Value<'a>>> {
    const LONGEST: u128 = i32::MAX as u128 - 15;
    let mut list = arena.vec(0);
    if length > LONGEST || list.try_reserve_exact(length as usize).is_err() {
        let message = format!("`{function}` would make an array of {length} elements, which is too many");
        return Err(Error::new("COLLECTION_SIZE_LIMIT_EXCEEDED.PARAMETER", message));
    }
    Ok(list)
}

fn joined<'a>(parts: impl Iterator<Item = List<'a>> + Clone, function: &str, arena: &'a Arena) -> Result<List<'a>> {
    let mut all = reserve(parts.clone().map(|part| part.len() as u128).sum(), function, arena)?;
    parts.for_each(|part| all.extend_from_slice_copy(part));
    Ok(all.into_bump_slice())
}

fn kept<'a>(array: List<'a>, arena: &'a Arena, keep: impl Fn(&Value<'a>) -> bool) -> List<'a> {
    arena.collect(array.iter().copied().filter(keep))
}

fn has_null(array: List) -> bool {
    array.iter().any(Value::is_null)
}

/// Where a position points that counts from 1, or back from -1. `None` is before the start.
fn offset(position: i32, length: usize) -> Option<usize> {
    if position > 0 { Some(position as usize - 1) } else { length.checked_sub(position.unsigned_abs() as usize) }
}

#[cold]
fn position_zero() -> Error {
    Error::new("INVALID_INDEX_OF_ZERO", "there is no position 0: the first element is at 1, and the last at -1")
}

#[cold]
fn out_of_bounds(condition: &'static str, index: i64, array: List, instead: &str) -> Error {
    Error::new(condition, format!("the index {index} is outside an array of {} elements", array.len()))
        .with_help(format!("{instead} gives NULL instead"))
}

fn field_of_each_type(args: &[Argument]) -> Result<Type> {
    match (args[0].ty, args[1].constant) {
        (Type::Array(Type::Struct(fields)), Some(Value::I32(at))) => Ok(Type::array(fields[at as usize].ty)),
        (other, _) => Ok(other),
    }
}

fn zipped_type(args: &[Argument]) -> Result<Type> {
    let field = |(at, arg): (usize, &Argument)| match arg.ty {
        Type::Array(&element) => Ok(Field::new(arg.name.unwrap_or(&at.to_string()), element)),
        Type::Void => Ok(Field::new(arg.name.unwrap_or(&at.to_string()), Type::Void)),
        other => {
            let message = format!("`arrays_zip` takes arrays, not {}", other.sql());
            Err(Error::new("DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE", message))
        }
    };
    let fields = args.iter().enumerate().map(field).collect::<Result<std::vec::Vec<_>>>()?;
    Ok(Type::array(Type::structure(fields)))
}

functions!(
    /// `array[index]`
    #[sql("[](ARRAY<T>, BIGINT) -> T")]
    #[inline]
    pub fn subscript<'a>(array: List<'a>, index: i64) -> Result<Value<'a>> {
        let element = usize::try_from(index).ok().and_then(|index| array.get(index).copied());
        element.ok_or_else(|| out_of_bounds("INVALID_ARRAY_INDEX", index, array, "get(array, index)"))
    }

    /// `array.field`, by the field's position.
    #[sql("[].(ANY, CONST INT) -> ?")]
    #[typed(field_of_each_type)]
    pub fn field_of_each<'a>(array: List<'a>, at: i32, arena: &'a Arena) -> List<'a> {
        arena.collect(array.iter().map(|each| each.get::<List>().map_or(Value::Null, |fields| fields[at as usize])))
    }

    /// The element at an index that counts from 0, or null if there is none.
    #[sql("get(ARRAY<T>, INT) -> T")]
    #[example("get(array(4, 5), 2)", "NULL")]
    #[inline]
    pub fn get<'a>(array: List<'a>, index: i32) -> Value<'a> {
        usize::try_from(index).ok().and_then(|index| array.get(index).copied()).unwrap_or_default()
    }

    /// The element at a position that counts from 1, or back from -1. It is an error if there is none.
    #[sql("element_at(ARRAY<T>, STRICT INT) -> T")]
    #[example("element_at(array(4, 5), -1)", "5")]
    #[inline]
    pub fn element_at<'a>(array: List<'a>, position: i32) -> Result<Value<'a>> {
        let missing = || out_of_bounds("INVALID_ARRAY_INDEX_IN_ELEMENT_AT", position.into(), array, "try_element_at");
        try_element_at(array, position)?.ok_or_else(missing)
    }

    /// As `element_at`, but null if there is no such element.
    #[sql("try_element_at(ARRAY<T>, STRICT INT) -> T")]
    #[example("try_element_at(array(4, 5), 3)", "NULL")]
    #[inline]
    pub fn try_element_at<'a>(array: List<'a>, position: i32) -> Result<Option<Value<'a>>> {
        if position == 0 {
            return Err(position_zero());
        }
        Ok(offset(position, array.len()).and_then(|at| array.get(at).copied()))
    }

    /// The number of elements.
    #[sql("size(ARRAY<T>) -> INT")]
    #[sql("cardinality(ARRAY<T>) -> INT")]
    #[sql("array_size(ARRAY<T>) -> INT")]
    #[example("size(array(1, NULL))", "2")]
    #[inline]
    pub fn size(array: List) -> i32 {
        array.len() as i32
    }

    /// Whether the value is an element. If it is not and an element is null, the answer is null.
    #[sql("array_contains(ARRAY<ORDERED T>, T) -> BOOLEAN")]
    #[example("array_contains(array(1, 2), 2)", "true")]
    pub fn array_contains<'a>(array: List<'a>, value: NotNull<Value<'a>>) -> Option<bool> {
        let found = array.contains(&value);
        (found || !has_null(array)).then_some(found)
    }

    /// The position of the first element that equals the value, from 1, or 0 if none does.
    #[sql("array_position(ARRAY<ORDERED T>, T) -> BIGINT")]
    #[example("array_position(array('a', 'b'), 'b')", "2")]
    pub fn array_position<'a>(array: List<'a>, value: NotNull<Value<'a>>) -> i64 {
        array.iter().position(|element| *element == value).map_or(0, |at| at as i64 + 1)
    }

    /// The greatest element. Nulls are passed over.
    #[sql("array_max(ARRAY<ORDERED T>) -> T")]
    #[example("array_max(array(1, NULL, 3))", "3")]
    pub fn array_max<'a>(array: List<'a>) -> Value<'a> {
        super::conditional::greatest(array)
    }

    /// The least element. Nulls are passed over.
    #[sql("array_min(ARRAY<ORDERED T>) -> T")]
    #[example("array_min(array(1, NULL, 3))", "1")]
    pub fn array_min<'a>(array: List<'a>) -> Value<'a> {
        super::conditional::least(array)
    }

    /// The array with one more element at its end.
    #[sql("array_append(ARRAY<T>, T) -> ARRAY<T>")]
    #[example("array_append(array(1), NULL)", "[1, null]")]
    pub fn array_append<'a>(array: List<'a>, element: Value<'a>, arena: &'a Arena) -> List<'a> {
        arena.collect(array.iter().copied().chain([element]))
    }

    /// The array with one more element at its start.
    #[sql("array_prepend(ARRAY<T>, T) -> ARRAY<T>")]
    #[example("array_prepend(array(1), 0)", "[0, 1]")]
    pub fn array_prepend<'a>(array: List<'a>, element: Value<'a>, arena: &'a Arena) -> List<'a> {
        arena.collect([element].iter().chain(array).copied())
    }

    /// The array with a new element at a position that counts from 1, or back from -1. Nulls fill any gap.
    #[sql("array_insert(ARRAY<T>, STRICT INT, T) -> ARRAY<T>")]
    #[example("array_insert(array(1, 2), 4, 9)", "[1, 2, null, 9]")]
    pub fn array_insert<'a>(array: List<'a>, position: i32, element: Value<'a>, arena: &'a Arena) -> Result<List<'a>> {
        if position == 0 {
            return Err(position_zero());
        }
        let length = (array.len() + 1).max(position.unsigned_abs() as usize);
        let at = offset(position, length).unwrap_or(0);
        let (before, after) = array.split_at(at.min(array.len()));
        let mut longer = reserve(length as u128, "array_insert", arena)?;
        longer.extend_from_slice_copy(before);
        longer.resize(at, Value::Null);
        longer.push(element);
        longer.resize(length - after.len(), Value::Null);
        longer.extend_from_slice_copy(after);
        Ok(longer.into_bump_slice())
    }

    /// The elements that do not equal the value.
    #[sql("array_remove(ARRAY<ORDERED T>, T) -> ARRAY<T>")]
    #[example("array_remove(array(1, NULL, 1, 2), 1)", "[null, 2]")]
    pub fn array_remove<'a>(array: List<'a>, value: NotNull<Value<'a>>, arena: &'a Arena) -> List<'a> {
        kept(array, arena, |element| *element != value)
    }

    /// The elements that are not null.
    #[sql("array_compact(ARRAY<T>) -> ARRAY<T>")]
    #[example("array_compact(array(1, NULL, 2))", "[1, 2]")]
    pub fn array_compact<'a>(array: List<'a>, arena: &'a Arena) -> List<'a> {
        kept(array, arena, |element| !element.is_null())
    }

    /// The first of each distinct element.
    #[sql("array_distinct(ARRAY<ORDERED T>) -> ARRAY<T>")]
    #[example("array_distinct(array(2, 1, 2))", "[2, 1]")]
    pub fn array_distinct<'a>(array: List<'a>, arena: &'a Arena) -> List<'a> {
        Distinct::of(array.iter().copied(), arena).into_list()
    }

    /// The distinct elements of both arrays.
    #[sql("array_union(ARRAY<ORDERED T>, ARRAY<T>) -> ARRAY<T>")]
    #[example("array_union(array(2, 1), array(1, 3))", "[2, 1, 3]")]
    pub fn array_union<'a>(left: List<'a>, right: List<'a>, arena: &'a Arena) -> List<'a> {
        Distinct::of(left.iter().chain(right).copied(), arena).into_list()
    }

    /// The distinct elements of the first array that are in the second.
    #[sql("array_intersect(ARRAY<ORDERED T>, ARRAY<T>) -> ARRAY<T>")]
    #[example("array_intersect(array(2, 1, 1), array(1, 3))", "[1]")]
    pub fn array_intersect<'a>(left: List<'a>, right: List<'a>, arena: &'a Arena) -> List<'a> {
        let right = Distinct::of(right.iter().copied(), arena);
        Distinct::of(left.iter().copied().filter(|element| right.contains(element)), arena).into_list()
    }

    /// The distinct elements of the first array that are not in the second.
    #[sql("array_except(ARRAY<ORDERED T>, ARRAY<T>) -> ARRAY<T>")]
    #[example("array_except(array(2, 1, 2), array(1, 3))", "[2]")]
    pub fn array_except<'a>(left: List<'a>, right: List<'a>, arena: &'a Arena) -> List<'a> {
        let right = Distinct::of(right.iter().copied(), arena);
        Distinct::of(left.iter().copied().filter(|element| !right.contains(element)), arena).into_list()
    }

    /// Whether the arrays share an element. If they do not, but neither is empty and one has a null, the answer is null.
    #[sql("arrays_overlap(ARRAY<ORDERED T>, ARRAY<T>) -> BOOLEAN")]
    #[example("arrays_overlap(array(1, 2), array(2, NULL))", "true")]
    pub fn arrays_overlap<'a>(left: List<'a>, right: List<'a>, arena: &'a Arena) -> Option<bool> {
        let known = Distinct::of(right.iter().copied(), arena);
        let found = left.iter().any(|element| !element.is_null() && known.contains(element));
        (found || left.is_empty() || right.is_empty() || !(has_null(left) || has_null(right))).then_some(found)
    }

    /// The elements in ascending order with nulls first, or else in descending order with nulls last.
    #[sql("sort_array(ARRAY<ORDERED T>, STRICT BOOLEAN = true) -> ARRAY<T>")]
    #[example("sort_array(array(1, NULL, 2), false)", "[2, 1, null]")]
    pub fn sort_array<'a>(array: List<'a>, ascending: bool, arena: &'a Arena) -> List<'a> {
        let sorted = arena.slice(array);
        sorted.sort_by(|left, right| if ascending { left.cmp(right) } else { right.cmp(left) });
        sorted
    }

    /// The elements in ascending order, with nulls last.
    #[sql("array_sort(ARRAY<ORDERED T>) -> ARRAY<T>")]
    #[example("array_sort(array(2, NULL, 1))", "[1, 2, null]")]
    pub fn array_sort<'a>(array: List<'a>, arena: &'a Arena) -> List<'a> {
        let sorted = arena.slice(array);
        sorted.sort_by_key(|&element| (element.is_null(), element));
        sorted
    }

    /// The elements from last to first.
    #[sql("reverse(STRICT ARRAY<T>) -> ARRAY<T>")]
    #[example("reverse(array(1, 2))", "[2, 1]")]
    pub fn reverse<'a>(array: List<'a>, arena: &'a Arena) -> List<'a> {
        arena.collect(array.iter().rev().copied())
    }

    /// The elements in a random order.
    #[sql("shuffle(ARRAY<T>) -> ARRAY<T>")]
    #[example("array_sort(shuffle(array(1, 2, 3)))", "[1, 2, 3]")]
    pub fn shuffle<'a>(array: List<'a>, _anew_for_each_row: &Worker, arena: &'a Arena) -> List<'a> {
        let shuffled = arena.slice(array);
        for at in 1..shuffled.len() {
            shuffled.swap(at, super::math::random::entropy() as usize % (at + 1));
        }
        shuffled
    }

    /// Up to `length` elements, from a position that counts from 1, or back from -1.
    #[sql("slice(ARRAY<T>, INT, INT) -> ARRAY<T>")]
    #[example("slice(array(1, 2, 3), -2, 5)", "[2, 3]")]
    pub fn slice<'a>(array: List<'a>, start: i32, length: i32) -> Result<List<'a>> {
        if start == 0 {
            return Err(Error::new("INVALID_PARAMETER_VALUE.START", "`slice` counts from 1, so it cannot start at 0"));
        }
        let Ok(length) = usize::try_from(length) else {
            return Err(Error::new("INVALID_PARAMETER_VALUE.LENGTH", format!("`slice` cannot take {length} elements")));
        };
        let rest = offset(start, array.len()).and_then(|at| array.get(at..)).unwrap_or_default();
        Ok(&rest[..length.min(rest.len())])
    }

    /// An array that has the value `count` times.
    #[sql("array_repeat(T, INT) -> ARRAY<T>")]
    #[example("array_repeat('a', 2)", "[a, a]")]
    pub fn array_repeat<'a>(element: Value<'a>, count: i32, arena: &'a Arena) -> Result<List<'a>> {
        let mut repeated = reserve(count.max(0) as u128, "array_repeat", arena)?;
        repeated.resize(count.max(0) as usize, element);
        Ok(repeated.into_bump_slice())
    }

    /// The elements of all the arrays in an array, or null if one of those is null.
    #[sql("flatten(ARRAY<ARRAY<T>>) -> ARRAY<T>")]
    #[example("flatten(array(array(1), array(2, 3)))", "[1, 2, 3]")]
    pub fn flatten<'a>(arrays: List<'a>, arena: &'a Arena) -> Result<Option<List<'a>>> {
        (!has_null(arrays)).then(|| joined(arrays.iter().filter_map(|array| array.get()), "flatten", arena)).transpose()
    }

    /// A struct for each position, with the element of each array there. Nulls fill up the shorter arrays.
    #[sql("arrays_zip(ANY...) -> ?")]
    #[typed(zipped_type)]
    #[example("arrays_zip(array(1, 2), array('a'))", "[{1, a}, {2, null}]")]
    pub fn arrays_zip<'a>(arrays: &[NotNull<Value<'a>>], arena: &'a Arena) -> List<'a> {
        let arrays = || arrays.iter().filter_map(|array| array.get::<List>());
        let length = arrays().map(<[_]>::len).max().unwrap_or(0);
        let row = |at| arena.collect(arrays().map(|array| array.get(at).copied().unwrap_or_default()));
        arena.collect((0..length).map(|at| Value::List(row(at))))
    }

    /// The elements with a separator between them. Nulls are left out.
    #[sql("array_join(ARRAY<STRING>, STRICT STRING) -> STRING")]
    #[example("array_join(array(1, NULL, 2), '-')", "1-2")]
    pub fn array_join<'a>(array: List, separator: &str, arena: &'a Arena) -> &'a str {
        separated(array.iter().filter_map(|element| element.get()), separator, arena)
    }

    /// The elements with a separator between them, and the last argument in place of each null.
    #[sql("array_join(ARRAY<STRING>, STRICT STRING, STRICT STRING) -> STRING")]
    #[example("array_join(array(1, NULL), '-', '?')", "1-?")]
    pub fn array_join_with_nulls<'a>(array: List, separator: &str, null: &str, arena: &'a Arena) -> &'a str {
        separated(array.iter().map(|element| element.get().unwrap_or(null)), separator, arena)
    }

    #[sql("concat(STRING...) -> STRING")]
    #[inline]
    pub fn concat<'a>(parts: &[&str], arena: &'a Arena) -> &'a str {
        arena.text(|out| out.extend(parts.iter().copied()))
    }

    #[sql("concat(BINARY...) -> BINARY")]
    pub fn concat_binaries<'a>(parts: &[&[u8]], arena: &'a Arena) -> &'a [u8] {
        arena.bytes(|out| parts.iter().for_each(|part| out.extend_from_slice(part)))
    }

    #[sql("concat(ARRAY<T>...) -> ARRAY<T>")]
    pub fn concat_arrays<'a>(parts: &[List<'a>], arena: &'a Arena) -> Result<List<'a>> {
        joined(parts.iter().copied(), "concat", arena)
    }
);

pub(super) fn separated<'a, 'p>(parts: impl Iterator<Item = &'p str>, separator: &str, arena: &'a Arena) -> &'a str {
    arena.text(|out| parts.enumerate().for_each(|(at, part)| out.extend([if at == 0 { "" } else { separator }, part])))
}
