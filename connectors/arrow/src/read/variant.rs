//! Variants, from their `metadata` and `value`, and from the `typed_value` into which a writer may have shredded them.

use arrow_array::{Array, StructArray, cast::AsArray};
use arrow_schema::{DataType, Field};
use sparkql_runtime::{
    Arena, Error, Result, Type, Typed, Variant,
    variant::{Draft, View},
};

use super::{
    Calendar, Column, Reading, UUID,
    nested::Lists,
    scalar::uuid,
    schema::{inner_fields, sql_type},
    vector::Rows,
};

/// Some rows of a group that has a `value`, a `typed_value` or both, and the metadata of each.
#[derive(Clone, Copy)]
struct Shreds<'a> {
    rows: Rows<'a>,
    metadata: &'a [&'a [u8]],
    arena: &'a Arena,
}

/// None of `rows` is null.
pub(super) fn variants<'a>(group: &'a StructArray, rows: Rows<'a>, arena: &'a Arena) -> Result<&'a [Variant<'a>]> {
    let metadata = bytes(group, "metadata", rows, arena)?;
    let metadata = Rows::all(rows.len()).map(arena, |row| metadata.get(row).unwrap_or_default());
    let drafts = Shreds { rows, metadata, arena }.drafts(group)?;
    Ok(arena.try_collect(drafts.iter().map(|draft| draft.map_or(Ok(Variant::NULL), |draft| draft.finish(arena))))?)
}

fn bytes<'a>(group: &'a StructArray, name: &str, rows: Rows<'a>, arena: &'a Arena) -> Result<Column<'a, &'a [u8]>> {
    let Some(array) = group.column_by_name(name) else { return Ok(Column { values: &[], nulls: &[] }) };
    Ok(plain(Type::Binary).vector(array, rows, arena)?.column())
}

fn plain(ty: Type) -> Reading {
    Reading::Scalar { stored: ty, declared: ty, calendar: Calendar::Gregorian }
}

fn malformed(why: &str) -> Error {
    Error::new("MALFORMED_VARIANT", format!("a shredded variant {why}"))
}

impl<'a> Shreds<'a> {
    /// `None` where there is no value, as for a key that an object lacks.
    fn drafts(self, group: &'a dyn Array) -> Result<&'a mut [Option<Draft<'a>>]> {
        let Shreds { rows, metadata, arena } = self;
        let group = group.as_struct_opt().ok_or_else(|| malformed("has a part that is no group"))?;
        let drafts = match group.fields().find("typed_value") {
            Some((position, field)) => self.typed(group.column(position), field)?,
            None => arena.filled(rows.len(), None),
        };
        let values = bytes(group, "value", rows, arena)?;
        for (row, draft) in drafts.iter_mut().enumerate() {
            match (values.get(row), *draft) {
                _ if group.is_null(rows.at(row)) => *draft = None,
                (Some(value), None) => *draft = Some(Variant::from_parts(metadata[row], value, arena)?.into()),
                (Some(rest), Some(Draft::Object(shredded))) => {
                    let rest = Variant::from_parts(metadata[row], rest, arena)?;
                    if !matches!(rest.view(arena), View::Object) {
                        return Err(malformed("has fields, and yet is no object"));
                    }
                    let rest = rest.members(arena).iter().map(|&(key, value)| (key, value.into()));
                    *draft = Some(Draft::Object(arena.collect(shredded.iter().copied().chain(rest))));
                }
                _ => {}
            }
        }
        Ok(drafts)
    }

    fn typed(self, array: &'a dyn Array, field: &'a Field) -> Result<&'a mut [Option<Draft<'a>>]> {
        let arena = self.arena;
        let nulls = self.rows.nulls(array, arena);
        let (rows, positions) = (self.rows.present(nulls, arena), Rows::all(self.rows.len()).present(nulls, arena));
        let present = Shreds { rows, metadata: positions.of(self.metadata, arena), arena };
        let drafts = arena.filled(self.rows.len(), None);
        let mut put = |row: usize, draft| drafts[positions.at(row)] = Some(draft);
        match (array.data_type(), inner_fields(array.data_type())) {
            (DataType::Struct(_), fields) => {
                let columns = array.as_struct().columns().iter().map(|column| present.drafts(column));
                let columns = columns.collect::<Result<Vec<_>>>()?;
                for row in 0..rows.len() {
                    let members = fields.iter().zip(&columns).filter_map(|(key, all)| Some((&**key.name(), all[row]?)));
                    put(row, Draft::Object(arena.collect(members)));
                }
            }
            (_, [_]) => present.arrays(array)?.iter().enumerate().for_each(|(row, &it)| put(row, Draft::Array(it))),
            (DataType::FixedSizeBinary(16), _) if field.extension_type_name() == Some(UUID) => {
                let array = array.as_fixed_size_binary();
                (0..rows.len()).for_each(|row| put(row, Draft::Uuid(uuid(array.value(rows.at(row))))));
            }
            _ => {
                let ty = sql_type(field)?;
                let values = plain(ty).vector(array, rows, arena)?.values(rows.len(), arena).iter().enumerate();
                values
                    .filter(|(_, it)| !it.is_null())
                    .for_each(|(row, &value)| put(row, Draft::Of(Typed { value, ty })));
            }
        }
        Ok(drafts)
    }

    fn arrays(self, array: &'a dyn Array) -> Result<&'a [&'a [Draft<'a>]]> {
        let (arena, lists) = (self.arena, Lists::of(array, self.rows, self.arena));
        let lengths = lists.lengths();
        let metadata = arena.collect(self.metadata.iter().zip(lengths).flat_map(|(&it, n)| std::iter::repeat_n(it, n)));
        let elements = Shreds { rows: lists.rows, metadata, arena }.drafts(lists.elements)?;
        Ok(lists.cut(arena.exactly(elements.iter().map(|it| it.unwrap_or(Variant::NULL.into()))), arena))
    }
}
