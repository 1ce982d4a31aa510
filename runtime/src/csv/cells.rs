//! The converted values of a batch of records, and how generated code reads them.

use std::ops::Range;

use super::kernel::{Kernel, ROWS};
use crate::{
    Arena, List, Type, Value, Variant,
    datetime::{Pattern, Zone},
    field::Rules,
    scan::Table,
};

/// One column's values, each in a word.
pub struct Cells {
    pub words: [u64; ROWS],
    /// A bit for each row that is not null.
    pub present: u64,
}

/// The values that do not fit in a word, and that are not in the input as they stand.
#[derive(Default)]
pub struct Spare {
    text: String,
    bytes: Vec<u8>,
    decimals: Vec<i128>,
    /// The fields of the last record that was [`LONG`], as the plain parser left them.
    pub long: Vec<u8>,
}

/// The columns of a batch that the query reads.
pub struct Batch<'a> {
    pub columns: Vec<Cells>,
    /// The word of a string is a range of this text, which goes on in `spare`.
    pub text: &'a str,
    pub spare: Spare,
}

/// Words below this stand for decimals in [`Spare`].
const LEAST_DECIMAL: i64 = i64::MIN + (1 << 32);

/// A string of more bytes than this is not copied again.
pub const LONG: usize = 1 << 20;
/// Ranges from here on lie in [`Spare::long`].
const LONG_START: usize = 1 << 31;

fn pack(range: Range<usize>) -> u64 {
    range.start as u64 | (range.end as u64) << 32
}

#[inline]
fn unpack(word: u64) -> Range<usize> {
    word as u32 as usize..(word >> 32) as usize
}

impl Cells {
    pub const NULLS: Cells = Cells { words: [0; ROWS], present: 0 };
}

impl Spare {
    pub fn starting_with(text: String) -> Spare {
        Spare { text, ..Spare::default() }
    }

    /// Where each kind of value ends so far.
    pub fn mark(&self) -> [usize; 3] {
        [self.text.len(), self.bytes.len(), self.decimals.len()]
    }

    /// Forgets the values since `mark`.
    pub fn rewind(&mut self, [text, bytes, decimals]: [usize; 3]) {
        self.text.truncate(text);
        self.bytes.truncate(bytes);
        self.decimals.truncate(decimals);
    }
}

impl Batch<'_> {
    /// `value` is of a type that CSV can hold.
    #[inline]
    pub fn set(&mut self, column: usize, row: usize, value: Value) {
        let Spare { text, bytes, decimals, .. } = &mut self.spare;
        let mut add_text = |added: &str| {
            let start = self.text.len() + text.len();
            text.push_str(added);
            pack(start..start + added.len())
        };
        let cells = &mut self.columns[column];
        cells.present = cells.present & !(1 << row) | u64::from(!value.is_null()) << row;
        cells.words[row] = match value {
            Value::Bool(value) => value.into(),
            Value::I8(value) => value as u64,
            Value::I16(value) => value as u64,
            Value::I32(value) => value as u64,
            Value::I64(value) => value as u64,
            Value::F32(value) => f64::from(value).to_bits(),
            Value::F64(value) => value.to_bits(),
            Value::I128(digits) => {
                i64::try_from(digits).ok().filter(|&digits| digits >= LEAST_DECIMAL).unwrap_or_else(|| {
                    decimals.push(digits);
                    i64::MIN + decimals.len() as i64 - 1
                }) as u64
            }
            Value::Str(added) => add_text(added),
            Value::Bytes(added) => add_text(&String::from_utf8_lossy(added)),
            Value::Variant(variant) => {
                let start = bytes.len();
                variant.encode(bytes);
                pack(start..bytes.len())
            }
            Value::Null | Value::Interval(_) | Value::List(_) | Value::Map(_) => 0,
        };
    }

    /// Gives the first row a string that is about to be at `range` in [`Spare::long`].
    pub fn set_long(&mut self, column: usize, range: Range<usize>) {
        let cells = &mut self.columns[column];
        (cells.present, cells.words[0]) = (cells.present | 1, pack(LONG_START + range.start..LONG_START + range.end));
    }

    #[inline(never)]
    fn spare_text(&self, range: Range<usize>) -> &str {
        if let Some(start) = range.start.checked_sub(LONG_START) {
            return simdutf8::basic::from_utf8(&self.spare.long[start..][..range.len()]).expect("it was read as text");
        }
        &self.spare.text[range.start - self.text.len()..range.end - self.text.len()]
    }
}

/// The kernel whose words for a column of `ty` are what `rules` would give.
pub fn kernel_for(ty: Type, rules: &Rules) -> Kernel {
    let integer = |largest: i64| Kernel::Integer { largest: largest as u64 };
    let timestamp = |format: &Option<Pattern>, zoned| match format.as_ref().map(Pattern::text) {
        None => Kernel::Timestamp { zoned },
        Some("yyyy-MM-dd HH:mm:ss") => Kernel::Seconds { between: b' ' },
        Some("yyyy-MM-dd'T'HH:mm:ss") => Kernel::Seconds { between: b'T' },
        Some(_) => Kernel::Decline,
    };
    match (ty, rules.point) {
        (Type::String | Type::Binary, _) => Kernel::Text,
        (Type::Boolean, _) => Kernel::Boolean,
        (Type::TinyInt, _) => integer(i8::MAX.into()),
        (Type::SmallInt, _) => integer(i16::MAX.into()),
        (Type::Int, _) => integer(i32::MAX.into()),
        (Type::BigInt, _) => integer(i64::MAX),
        (Type::Float, Some(point)) => Kernel::Float { point },
        (Type::Double, Some(point)) => Kernel::Double { point },
        (Type::Decimal(precision, scale), Some(point)) => Kernel::Decimal { point, precision, scale },
        (Type::Date, _) if rules.date_format.as_ref().is_none_or(|format| format.text() == "yyyy-MM-dd") => {
            Kernel::Date
        }
        (Type::Timestamp, _) => timestamp(&rules.timestamp_format, is_utc(&rules.zone)),
        (Type::TimestampNtz, _) => timestamp(&rules.timestamp_ntz_format, false),
        _ => Kernel::Decline,
    }
}

pub fn is_utc(zone: &Zone) -> bool {
    matches!(zone.id(), "UTC" | "Z" | "Etc/UTC" | "GMT")
}

/// The columns that the query reads, in the schema's order.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub(super) batch: &'a Batch<'a>,
    pub(super) row: usize,
}

impl<'a> Record<'a> {
    #[inline(always)]
    pub fn get<T: Stored<'a>>(self, column: usize) -> Option<T> {
        let (cells, row) = (&self.batch.columns[column], self.row % ROWS);
        if cells.present >> row & 1 == 0 { None } else { Some(T::load(cells.words[row], self)) }
    }

    /// All the columns that the query reads of `table`.
    pub fn values(self, table: &Table, arena: &'a Arena) -> List<'a> {
        let values = arena.filled(self.batch.columns.len() - 1, Value::Null);
        for ((column, value), slot) in
            values.iter_mut().enumerate().zip(table.columns.iter().filter(|slot| slot.is_read))
        {
            *value = match slot.column.ty {
                Type::Boolean => Value::or_null(self.get::<bool>(column)),
                Type::TinyInt => Value::or_null(self.get::<i8>(column)),
                Type::SmallInt => Value::or_null(self.get::<i16>(column)),
                Type::Int | Type::Date | Type::YearMonth(..) => Value::or_null(self.get::<i32>(column)),
                Type::BigInt | Type::Timestamp | Type::TimestampNtz | Type::DayTime(..) => {
                    Value::or_null(self.get::<i64>(column))
                }
                Type::Float => Value::or_null(self.get::<f32>(column)),
                Type::Double => Value::or_null(self.get::<f64>(column)),
                Type::Decimal(..) => Value::or_null(self.get::<i128>(column)),
                Type::String => Value::or_null(self.get::<&str>(column)),
                Type::Binary => Value::or_null(self.get::<&[u8]>(column)),
                Type::Variant => Value::or_null(self.get::<Variant>(column)),
                Type::Void | Type::Interval | Type::Array(_) | Type::Struct(_) | Type::Map(..) => Value::Null,
            };
        }
        values
    }

    /// The value of a `NOT NULL` column.
    #[inline(always)]
    pub fn required<T: Stored<'a>>(self, column: usize) -> T {
        T::load(self.batch.columns[column].words[self.row % ROWS], self)
    }
}

/// A Rust type that holds the values of a CSV column.
pub trait Stored<'a> {
    fn load(word: u64, record: Record<'a>) -> Self;
}

macro_rules! stored_in_the_word {
    ($($ty:ty: $load:expr),*) => {$(
        impl Stored<'_> for $ty {
            #[inline(always)]
            fn load(word: u64, _: Record) -> $ty {
                $load(word)
            }
        }
    )*};
}

stored_in_the_word! {
    (): |_| (), bool: |word| word != 0, i8: |word| word as i8, i16: |word| word as i16, i32: |word| word as i32,
    i64: u64::cast_signed, f32: |word| f64::from_bits(word) as f32, f64: f64::from_bits
}

impl Stored<'_> for i128 {
    #[inline]
    fn load(word: u64, record: Record) -> i128 {
        match word as i64 {
            ..LEAST_DECIMAL => record.batch.spare.decimals[word as u32 as usize],
            digits => digits.into(),
        }
    }
}

impl<'a> Stored<'a> for &'a str {
    #[inline]
    fn load(word: u64, Record { batch, .. }: Record<'a>) -> &'a str {
        batch.text.get(unpack(word)).unwrap_or_else(|| batch.spare_text(unpack(word)))
    }
}

impl<'a> Stored<'a> for &'a [u8] {
    #[inline]
    fn load(word: u64, record: Record<'a>) -> &'a [u8] {
        <&str>::load(word, record).as_bytes()
    }
}

impl<'a> Stored<'a> for Variant<'a> {
    fn load(word: u64, record: Record<'a>) -> Variant<'a> {
        Variant::decode(&record.batch.spare.bytes[unpack(word)])
    }
}
