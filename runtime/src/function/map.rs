//! Functions on maps.

use super::{Argument, NotNull, distinct::Distinct, functions};
use crate::{Arena, Error, List, Map, Result, Type, Value, cast, value::canonical_double};

#[cold]
pub(crate) fn null_key() -> Error {
    Error::new("NULL_MAP_KEY", "a map's key cannot be null")
}

/// A map of the type `ty`, unless a key is null or repeated.
pub fn checked<'a>(entries: &'a mut [(Value<'a>, Value<'a>)], ty: Type, arena: &'a Arena) -> Result<Map<'a>> {
    let mut keys = Distinct::of([], arena);
    for (key, _) in entries.iter_mut() {
        match key {
            Value::Null => return Err(null_key()),
            Value::F64(number) => *number = canonical_double(*number),
            Value::F32(number) => *number = canonical_double((*number).into()) as f32,
            _ => {}
        }
        if !keys.insert(*key) {
            let shown = cast::shown(*key, if let Type::Map(keys, _) = ty { *keys } else { ty });
            return Err(Error::new("DUPLICATED_MAP_KEY", format!("the map would have the key {shown} twice")));
        }
    }
    Ok(entries)
}

/// Refuses keys that hold a map or a variant.
pub(super) fn check_keys(keys: Type) -> Result<Type> {
    if keys.contains(&|ty| matches!(ty, Type::Map(..) | Type::Variant)) {
        let message = format!("a map's keys cannot be {}", keys.sql());
        return Err(Error::new("DATATYPE_MISMATCH.INVALID_MAP_KEY_TYPE", message));
    }
    Ok(keys)
}

fn check_entries(args: &[Argument]) -> Result<Type> {
    check_keys(if let Type::Array(Type::Struct([key, _])) = args[0].ty { key.ty } else { Type::Void })
}

fn lookup<'a>(map: Map<'a>, key: Value<'a>) -> Option<Value<'a>> {
    map.iter().find(|(known, _)| *known == key).map(|&(_, value)| value)
}

functions!(
    /// The value for a key, or null if the map lacks it. Also `map[key]`.
    #[sql("element_at(MAP<ORDERED K, V>, K) -> V")]
    #[sql("try_element_at(MAP<ORDERED K, V>, K) -> V")]
    #[example("element_at(map('a', 1), 'a')", "1")]
    pub fn element_at<'a>(map: Map<'a>, key: NotNull<Value<'a>>) -> Value<'a> {
        lookup(map, key).unwrap_or_default()
    }

    /// Whether the map has the key.
    #[sql("map_contains_key(MAP<ORDERED K, V>, K) -> BOOLEAN")]
    #[example("map_contains_key(map('a', NULL), 'a')", "true")]
    pub fn map_contains_key<'a>(map: Map<'a>, key: NotNull<Value<'a>>) -> bool {
        lookup(map, key).is_some()
    }

    /// The number of entries.
    #[sql("size(MAP<K, V>) -> INT")]
    #[sql("cardinality(MAP<K, V>) -> INT")]
    #[example("size(map('a', 1))", "1")]
    #[inline]
    pub fn size(map: Map) -> i32 {
        map.len() as i32
    }

    /// The keys, in the order they were given.
    #[sql("map_keys(MAP<K, V>) -> ARRAY<K>")]
    #[example("map_keys(map('b', 1, 'a', 2))", "[b, a]")]
    pub fn map_keys<'a>(map: Map<'a>, arena: &'a Arena) -> List<'a> {
        arena.collect(map.iter().map(|&(key, _)| key))
    }

    /// The values, in the order they were given.
    #[sql("map_values(MAP<K, V>) -> ARRAY<V>")]
    #[example("map_values(map('b', 1, 'a', 2))", "[1, 2]")]
    pub fn map_values<'a>(map: Map<'a>, arena: &'a Arena) -> List<'a> {
        arena.collect(map.iter().map(|&(_, value)| value))
    }

    /// A struct for each entry.
    #[sql("map_entries(MAP<K, V>) -> ARRAY<STRUCT<key: K, value: V>>")]
    #[example("map_entries(map('a', 1))", "[{a, 1}]")]
    pub fn map_entries<'a>(map: Map<'a>, arena: &'a Arena) -> List<'a> {
        arena.collect(map.iter().map(|&(key, value)| Value::List(arena.list(&[key, value]))))
    }

    /// A map from its keys and its values, in two arrays of one length.
    #[sql("map_from_arrays(ARRAY<K>, ARRAY<V>) -> MAP<K, V>")]
    #[typed(|args| check_keys(args[0].ty))]
    #[example("map_from_arrays(array('a', 'b'), array(1, 2))", "{a -> 1, b -> 2}")]
    pub fn map_from_arrays<'a>(keys: List<'a>, values: List<'a>, ty: Type, arena: &'a Arena) -> Result<Map<'a>> {
        if keys.len() != values.len() {
            let message = format!("a map cannot be made of {} keys and {} values", keys.len(), values.len());
            return Err(Error::new("INVALID_PARAMETER_VALUE.LENGTH", message));
        }
        checked(arena.collect(keys.iter().copied().zip(values.iter().copied())), ty, arena)
    }

    /// A map from structs of a key and a value, or null if one of them is null.
    #[sql("map_from_entries(ARRAY<STRUCT<key: K, value: V>>) -> MAP<K, V>")]
    #[typed(check_entries)]
    #[example("map_from_entries(array(('a', 1)))", "{a -> 1}")]
    pub fn map_from_entries<'a>(entries: List<'a>, ty: Type, arena: &'a Arena) -> Result<Option<Map<'a>>> {
        let pairs = arena.collect(entries.iter().map_while(|entry| entry.get::<List>().map(|pair| (pair[0], pair[1]))));
        (pairs.len() == entries.len()).then(|| checked(pairs, ty, arena)).transpose()
    }

    #[sql("map_concat(MAP<K, V>...) -> MAP<K, V>")]
    pub fn map_concat<'a>(maps: &[Map<'a>], ty: Type, arena: &'a Arena) -> Result<Map<'a>> {
        checked(arena.collect(maps.iter().copied().flatten().copied()), ty, arena)
    }
);
