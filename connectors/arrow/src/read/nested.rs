//! Arrays of any layout, as SQL's values. What is nested is converted a column at a time, and then cut into rows.

use arrow_array::{Array, cast::AsArray, downcast_dictionary_array, downcast_run_array};
use arrow_buffer::ArrowNativeType;
use arrow_schema::DataType;
use sparkql_runtime::{Arena, Result, Value};

use super::{
    Reading, scalar, variant,
    vector::{Rows, Vector},
};

impl Reading {
    pub(super) fn vector<'a>(&self, array: &'a dyn Array, rows: Rows<'a>, arena: &'a Arena) -> Result<Vector<'a>> {
        if let Some(indirect) = indirect(array, rows, arena) {
            return self.looked_up(indirect, arena);
        }
        if let Reading::Scalar { stored, declared, calendar } = *self {
            let vector = scalar::rebased(scalar::vector(array, stored, rows, arena)?, calendar, arena)?;
            return scalar::widened(vector, stored, declared, arena);
        }
        let nulls = rows.nulls(array, arena);
        let rows = rows.present(nulls, arena);
        Ok(match self {
            Reading::Nulls | Reading::Scalar { .. } => Vector::NULLS,
            Reading::Variant => Vector::around(variant::variants(array.as_struct(), rows, arena)?, nulls, arena),
            Reading::Array(element) => {
                let lists = Lists::of(array, rows, arena);
                Vector::around(lists.cut(element.values(lists.elements, lists.rows, arena)?, arena), nulls, arena)
            }
            Reading::Map(readings) => {
                let (lists, map, [key, value]) = (Lists::of(array, rows, arena), array.as_map(), &**readings);
                let keys = key.values(map.keys(), lists.rows, arena)?.iter().copied();
                let values = value.values(map.values(), lists.rows, arena)?.iter().copied();
                Vector::around(lists.cut(arena.exactly(keys.zip(values)), arena), nulls, arena)
            }
            Reading::Struct(fields) => {
                let (width, values) = (fields.len(), arena.filled(fields.len() * rows.len(), Value::Null));
                for (position, field) in fields.iter().enumerate() {
                    if let Some((name, reading)) = field
                        && let Some(column) = array.as_struct().column_by_name(name)
                    {
                        reading.vector(column, rows, arena)?.spread(values.iter_mut().skip(position).step_by(width));
                    }
                }
                let values = &*values;
                Vector::around(Rows::all(rows.len()).map(arena, |row| &values[row * width..][..width]), nulls, arena)
            }
        })
    }

    fn values<'a>(&self, array: &'a dyn Array, rows: Rows<'a>, arena: &'a Arena) -> Result<&'a [Value<'a>]> {
        Ok(self.vector(array, rows, arena)?.values(rows.len(), arena))
    }

    pub(super) fn looked_up<'a>(&self, indirect: Indirect<'a>, arena: &'a Arena) -> Result<Vector<'a>> {
        let Indirect { values, mut positions, nulls } = indirect;
        let rows = Rows::all(positions.len());
        if !nulls.is_empty() {
            let Some(present) = nulls.iter().position(|&is_null| !is_null) else { return Ok(Vector::NULLS) };
            positions = rows.map(arena, |row| positions[if nulls[row] { present } else { row }]);
        }
        let vector = match self.few_values(indirect, arena) {
            Some(vector) => vector.picked(positions, arena),
            None => self.vector(values, Rows::Picked(positions), arena)?,
        };
        let nulls = match (nulls, vector.nulls) {
            ([], nulls) | (nulls, []) => nulls,
            (nulls, others) => rows.map(arena, |row| nulls[row] || others[row]),
        };
        Ok(Vector { nulls, ..vector })
    }

    /// All the values, if they are far fewer than the rows. One that no row has may be unfit, which is no error.
    pub(super) fn few_values<'a>(&self, indirect: Indirect<'a>, arena: &'a Arena) -> Option<Vector<'a>> {
        let count = Some(indirect.values.len()).filter(|count| count * 4 <= indirect.positions.len())?;
        self.vector(indirect.values, Rows::all(count), arena).ok()
    }
}

/// Some rows of a dictionary, or of runs.
#[derive(Clone, Copy)]
pub(super) struct Indirect<'a> {
    pub values: &'a dyn Array,
    /// Where each row is among the values. For those among `nulls` that means nothing.
    pub positions: &'a [usize],
    pub nulls: &'a [bool],
}

pub(super) fn indirect<'a>(array: &'a dyn Array, rows: Rows, arena: &'a Arena) -> Option<Indirect<'a>> {
    let (values, positions) = downcast_dictionary_array! {
        array => (array.values(), rows.converted(array.keys().values(), arena, ArrowNativeType::as_usize)),
        _ => downcast_run_array! {
            array => (array.values(), rows.map(arena, |row| array.get_physical_index(row))),
            _ => return None,
        }
    };
    Some(Indirect { values, positions, nulls: rows.nulls(array, arena) })
}

/// The elements of some lists or maps, none of them null.
pub(super) struct Lists<'a> {
    pub elements: &'a dyn Array,
    pub rows: Rows<'a>,
    /// Where each list starts and ends in `elements`.
    bounds: &'a [(usize, usize)],
}

impl<'a> Lists<'a> {
    pub fn of(array: &'a dyn Array, rows: Rows, arena: &'a Arena) -> Lists<'a> {
        fn between<'a, O: ArrowNativeType>(offsets: &[O], rows: Rows, arena: &'a Arena) -> &'a [(usize, usize)] {
            rows.map(arena, |row| (offsets[row].as_usize(), offsets[row + 1].as_usize()))
        }
        fn sized<'a, O: ArrowNativeType>(
            starts: &[O],
            sizes: &[O],
            rows: Rows,
            arena: &'a Arena,
        ) -> &'a [(usize, usize)] {
            rows.map(arena, |row| (starts[row].as_usize(), starts[row].as_usize() + sizes[row].as_usize()))
        }
        let (elements, bounds): (&dyn Array, _) = match array.data_type() {
            DataType::Map(..) => (array.as_map().entries(), between(array.as_map().value_offsets(), rows, arena)),
            DataType::LargeList(_) => {
                let list = array.as_list::<i64>();
                (list.values(), between(list.value_offsets(), rows, arena))
            }
            DataType::ListView(_) => {
                let list = array.as_list_view::<i32>();
                (list.values(), sized(list.value_offsets(), list.value_sizes(), rows, arena))
            }
            DataType::LargeListView(_) => {
                let list = array.as_list_view::<i64>();
                (list.values(), sized(list.value_offsets(), list.value_sizes(), rows, arena))
            }
            DataType::FixedSizeList(_, size) => {
                let size = size.as_usize();
                (array.as_fixed_size_list().values(), rows.map(arena, |row| (row * size, (row + 1) * size)))
            }
            _ => {
                let list = array.as_list::<i32>();
                (list.values(), between(list.value_offsets(), rows, arena))
            }
        };
        let rows = match (bounds.first(), bounds.last()) {
            (Some(&(start, _)), Some(&(_, end))) if bounds.array_windows().all(|[one, next]| one.1 == next.0) => {
                Rows::Run { start, count: end - start }
            }
            _ => Rows::Picked(arena.collect(bounds.iter().flat_map(|&(start, end)| start..end))),
        };
        Lists { elements, rows, bounds }
    }

    pub fn lengths(&self) -> impl Iterator<Item = usize> {
        self.bounds.iter().map(|&(start, end)| end - start)
    }

    /// The lists, given a value for each of [`rows`](Self::rows).
    pub fn cut<T>(&self, mut values: &'a [T], arena: &'a Arena) -> &'a [&'a [T]] {
        arena.exactly(self.bounds.iter().map(|&(start, end)| values.split_off(..end - start).unwrap_or_default()))
    }
}
