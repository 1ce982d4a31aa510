//! A block's rows in one column, as a format hands them over.

use arrow_array::{Array, ArrayRef};
use sparkql_runtime::{Arena, Result};

use super::{
    Reading,
    nested::{Indirect, indirect},
    vector::{Rows, Vector},
};

pub enum Decoded {
    Array(ArrayRef),
    /// Each row's place in a dictionary that has no null, unless the row is among `nulls`. Those may be left empty.
    Keyed {
        dictionary: ArrayRef,
        keys: Vec<usize>,
        nulls: Vec<bool>,
    },
}

impl Decoded {
    pub(super) fn indirect<'a>(&'a self, rows: Rows, arena: &'a Arena) -> Option<Indirect<'a>> {
        match self {
            Decoded::Array(array) => indirect(array, rows, arena),
            Decoded::Keyed { dictionary, keys, nulls } => {
                let nulls = if nulls.is_empty() { nulls } else { rows.of(nulls, arena) };
                Some(Indirect { values: dictionary, positions: rows.of(keys, arena), nulls })
            }
        }
    }

    pub(super) fn vector<'a>(&'a self, reading: &Reading, rows: Rows<'a>, arena: &'a Arena) -> Result<Vector<'a>> {
        let (Decoded::Array(array) | Decoded::Keyed { dictionary: array, .. }) = self;
        match self.indirect(rows, arena) {
            Some(indirect) => reading.looked_up(indirect, arena),
            None => reading.vector(array, rows, arena),
        }
    }

    /// Whether each of `rows` has a value, unless all have.
    pub(super) fn has_values<'a>(&self, rows: Rows, arena: &'a Arena) -> Option<&'a [bool]> {
        match self {
            Decoded::Array(array) => {
                let nulls = array.logical_nulls().filter(|nulls| nulls.null_count() > 0)?;
                Some(rows.map(arena, |row| nulls.is_valid(row)))
            }
            Decoded::Keyed { nulls, .. } => (!nulls.is_empty()).then(|| rows.map(arena, |row| !nulls[row])),
        }
    }
}
