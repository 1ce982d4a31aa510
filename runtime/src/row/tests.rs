use fastrand::Rng;

use super::*;
use crate::{Arena, Interval, Native, Type, Value, testing::check};

fn any_type(rng: &mut Rng, depth: u32) -> Type {
    use Type::{BigInt, Binary, Boolean, Decimal, Double, Float, Int, Interval, SmallInt, String, TinyInt};
    match rng.usize(..if depth == 0 { 11 } else { 13 }) {
        11 => Type::array(any_type(rng, depth - 1)),
        12 => Type::map(Int, any_type(rng, depth - 1)),
        n => [Boolean, TinyInt, SmallInt, Int, BigInt, Float, Double, Decimal(38, 0), String, Binary, Interval][n],
    }
}

/// A value from few enough that two are often equal, or nearly so.
fn any_value<'a>(rng: &mut Rng, ty: Type, arena: &'a Arena) -> Value<'a> {
    let integer = [i128::MIN, -1 << 120, -1, 0, 1 << 120, i128::MAX][rng.usize(..6)];
    let double = [f64::NAN, -f64::NAN, f64::NEG_INFINITY, -1.5, -0.0, 0.0, 2.5, f64::INFINITY][rng.usize(..8)];
    let length = [rng.usize(..4), rng.usize(..26), rng.usize(250..260)][rng.usize(..3)];
    match ty {
        _ if rng.u8(..8) == 0 => Value::Null,
        Type::Boolean => Value::Bool(rng.bool()),
        Type::TinyInt => Value::I8((integer >> 120) as i8),
        Type::SmallInt => Value::I16((integer >> 112) as i16),
        Type::Int => Value::I32((integer >> 96) as i32),
        Type::BigInt => Value::I64((integer >> 64) as i64),
        Type::Decimal(..) => Value::I128(integer),
        Type::Float => Value::F32(double as f32),
        Type::Double => Value::F64(double),
        Type::String => {
            Value::Str(arena.text(|text| text.extend((0..length).map(|_| ['\0', 'a', 'é'][rng.usize(..3)]))))
        }
        Type::Binary => Value::Bytes(arena.collect((0..length).map(|_| [0, 1, 2, 255][rng.usize(..4)]))),
        Type::Array(element) => Value::List(arena.collect((0..rng.u8(..3)).map(|_| any_value(rng, *element, arena)))),
        Type::Map(_, values) => {
            let keys = [&[][..], &[1], &[1, 2], &[2, 1]][rng.usize(..4)];
            Value::Map(arena.collect(keys.iter().map(|&key| (Value::I32(key), any_value(rng, *values, arena)))))
        }
        _ => Value::Interval(Interval { months: rng.i32(-1..2), days: rng.i32(-1..2), micros: rng.i64(-1..2) }),
    }
}

fn spellings_agree<'a, T>(rng: &mut Rng, values: [Value<'a>; 2], arena: &'a Arena)
where
    T: Native<'a> + Codec<'a> + KeyPart<'a> + SortPart,
{
    let order = Order { descending: rng.bool(), nulls_first: rng.bool() };
    let [left, right] = values.map(|value| {
        let (mut row, mut key, mut sort_key) = (Writer::default(), Key::default(), SortKey::default());
        for _ in 0..2 {
            row.put(value.get::<T>());
            key.put(value.get::<T>());
            sort_key.put_nullable(value.get::<T>(), order);
        }
        let (mut row, mut key_back) = (Reader::new(arena.slice(&row.bytes)), KeyReader::new(arena.slice(key.words())));
        for _ in 0..2 {
            assert_eq!(format!("{:?}", Value::or_null(row.get::<Option<T>>(arena))), format!("{value:?}"));
            assert_eq!(Value::or_null(key_back.get::<Option<T>>(arena)), value);
        }
        assert!(Key::word(value.get::<T>()).is_none_or(|word| key.words() == [word; 2]));
        (key, sort_key)
    });
    assert_eq!(same_words(left.0.words(), right.0.words()), values[0] == values[1], "{values:?}");
    let reversed = if values.iter().any(Value::is_null) { !order.nulls_first } else { order.descending };
    let expected = if reversed { values[1].cmp(&values[0]) } else { values[0].cmp(&values[1]) };
    assert_eq!(left.1.bytes().cmp(right.1.bytes()), expected, "{values:?} {order:?}");
}

#[test]
fn bytes_read_back_and_compare_as_their_values_do() {
    check(5000, |rng| {
        let (arena, ty) = (&Arena::new(), any_type(rng, 2));
        let values = [any_value(rng, ty, arena), any_value(rng, ty, arena)];
        spellings_agree::<Value>(rng, values, arena);
        let native = match ty {
            Type::Boolean => spellings_agree::<bool>,
            Type::TinyInt => spellings_agree::<i8>,
            Type::SmallInt => spellings_agree::<i16>,
            Type::Int => spellings_agree::<i32>,
            Type::BigInt => spellings_agree::<i64>,
            Type::Decimal(..) => spellings_agree::<i128>,
            Type::Float => spellings_agree::<f32>,
            Type::Double => spellings_agree::<f64>,
            Type::String => spellings_agree::<&str>,
            Type::Binary => spellings_agree::<&[u8]>,
            Type::Array(_) => spellings_agree::<crate::List>,
            Type::Map(..) => spellings_agree::<crate::Map>,
            _ => spellings_agree::<Interval>,
        };
        native(rng, values, arena);
    });
}
