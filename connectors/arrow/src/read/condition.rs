//! What a query's filters and joins say about single columns. Those are still applied, so a condition is only ever a
//! way to do less: to leave out a part of a file unread, or some rows before their other columns are converted.

use std::{cmp::Ordering, sync::Arc};

use arrow_array::Array;
use sparkql_runtime::{Arena, Result, Value, operator::join::KeySet, scan::Test, value::compare_doubles};

use super::{
    Decoded, Reading,
    vector::{Cells, Rows, Vector},
};

/// Holds for every row that the query keeps.
pub struct Condition {
    /// Among the schema's columns.
    pub column: usize,
    /// The positions of the struct fields that lead from there to the value.
    pub fields: &'static [usize],
    test: Test,
    operands: Operands,
}

/// In order, without nulls. A narrower number compares as the wider one that it equals.
enum Operands {
    Integers(Vec<i128>),
    Doubles(Vec<f64>),
    Texts(Vec<Vec<u8>>),
    Keys(Arc<KeySet>),
}

/// What a file tells about a column in some of its rows.
pub struct Summary<'a> {
    /// Each is an array of one value that no other is beyond, unless that is not known.
    pub least: Option<&'a dyn Array>,
    pub greatest: Option<&'a dyn Array>,
    pub may_have_nulls: bool,
    pub may_have_values: bool,
}

fn integer(value: Value) -> Option<i128> {
    match value {
        Value::Bool(value) => Some(value.into()),
        Value::I128(value) => Some(value),
        _ => value.integer().map(i128::from),
    }
}

fn double(value: Value) -> Option<f64> {
    match value {
        Value::F32(value) => Some(value.into()),
        Value::F64(value) => Some(value),
        _ => None,
    }
}

fn text(value: Value<'_>) -> Option<&[u8]> {
    match value {
        Value::Str(value) => Some(value.as_bytes()),
        Value::Bytes(value) => Some(value),
        _ => None,
    }
}

impl Condition {
    /// A comparison has one operand, and `Among` any number, or a list of them.
    pub(super) fn new(column: usize, fields: &'static [usize], test: Test, operands: &[Value]) -> Condition {
        let mut values = if let [Value::List(all)] = operands { all.to_vec() } else { operands.to_vec() };
        values.retain(|value| !value.is_null());
        values.sort_unstable();
        let values = values.into_iter();
        let operands = match values.as_slice() {
            [Value::F32(_) | Value::F64(_), ..] => Operands::Doubles(values.filter_map(double).collect()),
            [Value::Str(_) | Value::Bytes(_), ..] => Operands::Texts(values.filter_map(text).map(Vec::from).collect()),
            _ => Operands::Integers(values.filter_map(integer).collect()),
        };
        Condition { column, fields, test, operands }
    }

    pub(super) fn among(column: usize, keys: Arc<KeySet>) -> Condition {
        Condition { column, fields: &[], test: Test::Among, operands: Operands::Keys(keys) }
    }

    /// Whether it comes from a join. Many of those hold for every row.
    pub fn is_for_join(&self) -> bool {
        matches!(self.operands, Operands::Keys(_))
    }

    /// Whether it may hold for any of the rows that `summary` is about.
    pub fn may_hold(&self, summary: &Summary, reading: &Reading) -> bool {
        let arena = &Arena::new();
        let [least, greatest] = [summary.least, summary.greatest].map(|array| {
            let vector = array.and_then(|array| reading.vector(array, Rows::all(1), arena).ok());
            vector.map_or(Value::Null, |vector| vector.values(1, arena)[0])
        });
        let ends = [least, greatest];
        match (self.test, &self.operands) {
            (Test::Null, _) => summary.may_have_nulls,
            _ if !summary.may_have_values => false,
            (Test::NotNull, _) => true,
            (test, Operands::Integers(all)) => overlaps(test, all, ends.map(integer), |end, it| end.cmp(it)),
            (test, Operands::Texts(all)) => overlaps(test, all, ends.map(text), |end, it| end.cmp(it)),
            (_, Operands::Keys(keys)) => {
                let ([least, greatest], range) = (ends.map(Value::integer), keys.range());
                least.unwrap_or(i64::MIN).max(*range.start()) <= greatest.unwrap_or(i64::MAX).min(*range.end())
            }
            (test, Operands::Doubles(all)) => {
                // Writers disagree on where NaN belongs.
                let ends = ends.map(|end| double(end).filter(|end| !end.is_nan()));
                overlaps(test, all, ends, |end, &it| compare_doubles(end, it))
            }
        }
    }

    /// Clears each of `verdicts` whose row it does not hold for.
    fn narrow(&self, vector: Vector, verdicts: &mut [bool]) {
        if let Test::Null | Test::NotNull = self.test {
            (0..).zip(verdicts).for_each(|(row, holds)| *holds &= vector.is_null(row) == (self.test == Test::Null));
        } else {
            self.compare(vector, verdicts);
            each(vector.nulls, verdicts, |is_null| !is_null);
        }
    }

    fn compare(&self, vector: Vector, verdicts: &mut [bool]) {
        let test = self.test;
        match (vector.cells, &self.operands) {
            (Cells::Null(_), _) => verdicts.fill(false),
            (Cells::I32(values), Operands::Keys(keys)) => each(values, verdicts, |value| keys.may_have(value.into())),
            (Cells::I64(values), Operands::Keys(keys)) => each(values, verdicts, |value| keys.may_have(value)),
            (Cells::I8(values), Operands::Integers(all)) => integers(test, all, values, verdicts),
            (Cells::I16(values), Operands::Integers(all)) => integers(test, all, values, verdicts),
            (Cells::I32(values), Operands::Integers(all)) => integers(test, all, values, verdicts),
            (Cells::I64(values), Operands::Integers(all)) => integers(test, all, values, verdicts),
            (Cells::I128(values), Operands::Integers(all)) => integers(test, all, values, verdicts),
            (Cells::F64(values), Operands::Doubles(all)) => {
                judge(test, all, values, verdicts, |value, &it| compare_doubles(value, it));
            }
            (Cells::Str(values), Operands::Texts(all)) => {
                judge(test, all, values, verdicts, |value, it| value.as_bytes().cmp(it));
            }
            _ => {}
        }
    }
}

/// Clears the verdict for each of `rows` that fails any of the `conditions` on one column.
pub(super) fn narrow(
    conditions: &[Condition],
    (column, reading): (&Decoded, &Reading),
    rows: Rows,
    verdicts: &mut [bool],
    arena: &Arena,
) -> Result<()> {
    let narrow = |vector, verdicts: &mut [bool]| conditions.iter().for_each(|it| it.narrow(vector, verdicts));
    match column.indirect(rows, arena) {
        Some(indirect) => match reading.few_values(indirect, arena).filter(|_| indirect.nulls.is_empty()) {
            Some(values) => {
                let holds = arena.filled(indirect.values.len(), true);
                narrow(values, holds);
                each(indirect.positions, verdicts, |position| holds[position]);
            }
            None => narrow(reading.looked_up(indirect, arena)?, verdicts),
        },
        None => narrow(column.vector(reading, rows, arena)?, verdicts),
    }
    Ok(())
}

fn each<T: Copy>(values: &[T], verdicts: &mut [bool], holds: impl Fn(T) -> bool) {
    verdicts.iter_mut().zip(values).for_each(|(verdict, &value)| *verdict &= holds(value));
}

/// Compares in the column's own width, which the processor does many at a time.
fn integers<T: Copy + Ord + TryFrom<i128>>(test: Test, operands: &[i128], values: &[T], verdicts: &mut [bool]) {
    if let Ok(operands) = operands.iter().map(|&operand| T::try_from(operand)).collect::<Result<Vec<_>, _>>() {
        judge(test, &operands, values, verdicts, |value, operand| value.cmp(operand));
    }
}

fn judge<T: Copy, O>(
    test: Test,
    operands: &[O],
    values: &[T],
    verdicts: &mut [bool],
    order: impl Fn(T, &O) -> Ordering,
) {
    match (test, operands) {
        (Test::Less, [operand]) => each(values, verdicts, |value| order(value, operand).is_lt()),
        (Test::AtMost, [operand]) => each(values, verdicts, |value| order(value, operand).is_le()),
        (Test::AtLeast, [operand]) => each(values, verdicts, |value| order(value, operand).is_ge()),
        (Test::Greater, [operand]) => each(values, verdicts, |value| order(value, operand).is_gt()),
        (_, [operand]) => each(values, verdicts, |value| order(value, operand).is_eq()),
        _ => each(values, verdicts, |value| operands.binary_search_by(|it| order(value, it).reverse()).is_ok()),
    }
}

/// Whether a value between the two ends could pass.
fn overlaps<T: Copy, O>(
    test: Test,
    operands: &[O],
    [least, greatest]: [Option<T>; 2],
    order: impl Fn(T, &O) -> Ordering,
) -> bool {
    operands.iter().any(|operand| {
        let least = least.map_or(Ordering::Less, |least| order(least, operand));
        let greatest = greatest.map_or(Ordering::Greater, |greatest| order(greatest, operand));
        match test {
            Test::Less => least.is_lt(),
            Test::AtMost => least.is_le(),
            Test::AtLeast => greatest.is_ge(),
            Test::Greater => greatest.is_gt(),
            _ => least.is_le() && greatest.is_ge(),
        }
    })
}
