//! Some rows of a column, as plain slices.

use arrow_array::Array;
use sparkql_runtime::{Arena, Error, Interval, List, Map, Native, Result, Value, Variant};

/// Which rows of an array are wanted.
#[derive(Clone, Copy)]
pub(super) enum Rows<'a> {
    Run { start: usize, count: usize },
    Picked(&'a [usize]),
}

impl Rows<'_> {
    pub fn all(count: usize) -> Rows<'static> {
        Rows::Run { start: 0, count }
    }

    pub fn len(self) -> usize {
        match self {
            Rows::Run { count, .. } => count,
            Rows::Picked(rows) => rows.len(),
        }
    }

    #[inline]
    pub fn at(self, position: usize) -> usize {
        match self {
            Rows::Run { start, .. } => start + position,
            Rows::Picked(rows) => rows[position],
        }
    }

    #[inline]
    pub fn map<T: Copy>(self, arena: &Arena, mut value: impl FnMut(usize) -> T) -> &[T] {
        match self {
            Rows::Run { start, count } => arena.exactly((start..start + count).map(value)),
            Rows::Picked(rows) => arena.exactly(rows.iter().map(|&row| value(row))),
        }
    }

    /// A run is not copied.
    pub fn of<'a, T: Copy>(self, values: &'a [T], arena: &'a Arena) -> &'a [T] {
        match self {
            Rows::Run { start, count } => &values[start..][..count],
            Rows::Picked(_) => self.map(arena, |row| values[row]),
        }
    }

    #[inline]
    pub fn converted<'a, S: Copy, T: Copy>(self, values: &[S], arena: &'a Arena, convert: impl Fn(S) -> T) -> &'a [T] {
        match self {
            Rows::Run { start, count } => arena.exactly(values[start..][..count].iter().map(|&value| convert(value))),
            Rows::Picked(_) => self.map(arena, |row| convert(values[row])),
        }
    }

    /// Whether each is null in `array`. Empty if none of the array is.
    pub fn nulls<'a>(self, array: &dyn Array, arena: &'a Arena) -> &'a [bool] {
        let nulls = array.nulls().filter(|nulls| nulls.null_count() > 0);
        nulls.map_or(&[], |nulls| self.map(arena, |row| nulls.is_null(row)))
    }

    /// Those that are not among `nulls`. What lies beneath a null may be anything, and is not to be looked at.
    pub fn present<'a>(self, nulls: &[bool], arena: &'a Arena) -> Rows<'a>
    where
        Self: 'a,
    {
        let present = (0..nulls.len()).filter(|&position| !nulls[position]).map(|position| self.at(position));
        if nulls.is_empty() { self } else { Rows::Picked(arena.collect(present)) }
    }
}

/// The values of a block's rows in one column.
#[derive(Clone, Copy)]
pub struct Column<'a, T> {
    pub(super) values: &'a [T],
    /// Empty if there are none.
    pub(super) nulls: &'a [bool],
}

impl<'a, T: Copy> Column<'a, T> {
    /// Nothing here can panic, so the optimiser may put off the load until the value is needed.
    #[inline]
    pub fn get(self, row: usize) -> Option<T> {
        if self.nulls.get(row) == Some(&true) { None } else { self.values.get(row).copied() }
    }

    /// For a `NOT NULL` column, in which the scan leaves no null.
    #[inline]
    pub fn required(self, row: usize) -> T {
        self.values[row]
    }

    pub(super) fn map<U: Cell<'a>>(self, arena: &'a Arena, convert: impl Fn(T) -> U) -> Vector<'a> {
        Vector::new(arena.exactly(self.values.iter().map(|&value| convert(value))), self.nulls)
    }

    pub(super) fn try_map<U: Cell<'a> + Default>(
        self,
        arena: &'a Arena,
        convert: impl Fn(T) -> Result<U>,
    ) -> Result<Vector<'a>> {
        let converted = arena.filled(self.values.len(), U::default());
        for (row, converted) in converted.iter_mut().enumerate() {
            if let Some(value) = self.get(row) {
                *converted = convert(value)?;
            }
        }
        Ok(Vector::new(converted, self.nulls))
    }
}

/// A [`Column`] of any type.
#[derive(Clone, Copy)]
pub(super) struct Vector<'a> {
    pub cells: Cells<'a>,
    pub nulls: &'a [bool],
}

/// A Rust type that holds SQL values, and that a block has slices of.
pub trait Cell<'a>: Native<'a> + 'a {
    #[doc(hidden)]
    fn wrapped(values: &'a [Self]) -> Cells<'a>;

    /// Empty for a column of nulls.
    #[doc(hidden)]
    fn among(cells: Cells<'a>) -> &'a [Self];
}

macro_rules! cells {
    ($($variant:ident($ty:ty)),*) => {
        #[derive(Clone, Copy)]
        pub enum Cells<'a> {
            $($variant(&'a [$ty])),*
        }

        $(impl<'a> Cell<'a> for $ty {
            fn wrapped(values: &'a [Self]) -> Cells<'a> {
                Cells::$variant(values)
            }

            #[inline]
            fn among(cells: Cells<'a>) -> &'a [Self] {
                if let Cells::$variant(values) = cells { values } else { &[] }
            }
        })*

        impl<'a> Vector<'a> {
            pub fn picked(self, rows: &[usize], arena: &'a Arena) -> Vector<'a> {
                let rows = Rows::Picked(rows);
                let nulls = if self.nulls.is_empty() { self.nulls } else { rows.of(self.nulls, arena) };
                match self.cells {
                    $(Cells::$variant([]) => Vector::NULLS,
                    Cells::$variant(values) => Vector::new(rows.of(values, arena), nulls),)*
                }
            }

            /// Puts each row's value into the next of `places`.
            pub fn spread<'p>(self, places: impl Iterator<Item = &'p mut Value<'a>>)
            where
                'a: 'p,
            {
                match self.cells {
                    $(Cells::$variant(values) => {
                        let column = Column { values, nulls: self.nulls };
                        places.enumerate().for_each(|(row, place)| *place = Value::or_null(column.get(row)));
                    })*
                }
            }
        }
    };
}

cells! {
    Null(()), Bool(bool), I8(i8), I16(i16), I32(i32), I64(i64), I128(i128), F32(f32), F64(f64), Str(&'a str),
    Bytes(&'a [u8]), Interval(Interval), Variant(Variant<'a>), List(List<'a>), Map(Map<'a>)
}

impl<'a> Vector<'a> {
    /// Any number of nulls.
    pub const NULLS: Vector<'static> = Vector { cells: Cells::Null(&[]), nulls: &[] };

    pub fn new<T: Cell<'a>>(values: &'a [T], nulls: &'a [bool]) -> Vector<'a> {
        Vector { cells: T::wrapped(values), nulls }
    }

    /// The rows that are not among `nulls` have the `present` values, in order.
    pub fn around<T: Cell<'a>>(present: &'a [T], nulls: &'a [bool], arena: &'a Arena) -> Vector<'a> {
        let Some(&any) = present.first() else { return Vector::NULLS };
        let mut rest = present.iter().copied();
        let values = nulls.iter().map(|&is_null| if is_null { any } else { rest.next().unwrap_or(any) });
        Vector::new(if nulls.is_empty() { present } else { arena.exactly(values) }, nulls)
    }

    #[inline]
    pub fn column<T: Cell<'a>>(self) -> Column<'a, T> {
        Column { values: T::among(self.cells), nulls: self.nulls }
    }

    pub fn is_null(self, row: usize) -> bool {
        matches!(self.cells, Cells::Null(_)) || self.nulls.get(row) == Some(&true)
    }

    pub fn values(self, count: usize, arena: &'a Arena) -> List<'a> {
        let values = arena.filled(count, Value::Null);
        self.spread(values.iter_mut());
        values
    }
}

pub(super) fn out_of_range(value: impl std::fmt::Display, ty: &str) -> Error {
    Error::new("FAILED_READ_FILE.NO_HINT", format!("the value {value} is out of the range of {ty}"))
}

impl<'a, T: Cell<'a>> From<Column<'a, T>> for Vector<'a> {
    fn from(column: Column<'a, T>) -> Vector<'a> {
        Vector::new(column.values, column.nulls)
    }
}
