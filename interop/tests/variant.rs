//! Holds our variant encoding to the parquet-variant crate, in both directions.

use parquet_variant::{self as theirs, VariantBuilder, VariantDecimal4, VariantDecimal8, VariantDecimal16};
use sparkql_runtime::{Arena, Type, Typed, Value, Variant, datetime::Zone};

/// The metadata and the value.
type Parts = (Vec<u8>, Vec<u8>);

fn parts(variant: Variant) -> Parts {
    variant.with_parts(|metadata, value| (metadata.to_vec(), value.to_vec()))
}

/// Checks that each side reads what the other wrote as what it wrote itself.
#[track_caller]
fn assert_agreement(ours: Variant, (metadata, value): Parts) {
    let (arena, our_parts) = (Arena::new(), parts(ours));
    let read_by_them = theirs::Variant::try_new(&our_parts.0, &our_parts.1).unwrap();
    assert_eq!(read_by_them, theirs::Variant::try_new(&metadata, &value).unwrap());
    let read_by_us = Variant::from_parts(&metadata, &value, &arena).unwrap();
    assert_eq!(read_by_us.to_json(Zone::UTC, &arena), ours.to_json(Zone::UTC, &arena));
}

fn alone<'a>(value: impl Into<theirs::Variant<'a, 'a>>) -> Parts {
    VariantBuilder::new().with_value(value).finish()
}

#[test]
fn json_scalars_agree() {
    let (arena, long) = (Arena::new(), "é".repeat(32));
    for (text, expected) in [
        ("null", alone(())),
        ("true", alone(true)),
        ("false", alone(false)),
        ("-128", alone(-128i8)),
        ("128", alone(128i16)),
        ("-32769", alone(-32769i32)),
        ("2147483648", alone(2_147_483_648i64)),
        ("1.50", alone(VariantDecimal4::try_new(150, 2).unwrap())),
        ("-0.0000000001", alone(VariantDecimal8::try_new(-1, 10).unwrap())),
        ("9223372036854775808", alone(VariantDecimal16::try_new(1 << 63, 0).unwrap())),
        ("25e-1", alone(2.5f64)),
        (r#""a\tb""#, alone("a\tb")),
        (&format!("\"{long}\""), alone(long.as_str())),
    ] {
        assert_agreement(Variant::parse(text, &arena).unwrap(), expected);
    }
}

#[test]
fn sql_scalars_agree() {
    let arena = Arena::new();
    let ours = |value, ty| Variant::of(Typed { value, ty }, &arena).unwrap();
    let (micros, wall) = (Value::I64(86_400_000_001), "1970-01-02T00:00:00.000001");
    assert_agreement(ours(Value::F32(0.1), Type::Float), alone(0.1f32));
    assert_agreement(ours(Value::Bytes(b"\0\xff"), Type::Binary), alone(&b"\0\xff"[..]));
    assert_agreement(ours(Value::I32(-1), Type::Date), alone(theirs::Variant::Date("1969-12-31".parse().unwrap())));
    assert_agreement(
        ours(micros, Type::TimestampNtz),
        alone(theirs::Variant::TimestampNtzMicros(wall.parse().unwrap())),
    );
    let instant = format!("{wall}Z").parse().unwrap();
    assert_agreement(ours(micros, Type::Timestamp), alone(theirs::Variant::TimestampMicros(instant)));
}

#[test]
fn a_uuid_reads_as_its_text() {
    let (arena, text) = (Arena::new(), "00112233-4455-6677-8899-aabbccddeeff");
    let (metadata, value) = alone(theirs::Variant::Uuid(text.parse().unwrap()));
    let ours = Variant::from_parts(&metadata, &value, &arena).unwrap();
    assert_eq!(ours.to_json(Zone::UTC, &arena), format!("\"{text}\""));
}

/// The sizes call for each width of count, key number and offset, but four bytes.
#[test]
fn containers_of_each_size_agree() {
    for size in [0, 1, 40, 255, 256, 700] {
        let (arena, mut builder, mut members) = (Arena::new(), VariantBuilder::new(), Vec::new());
        let mut object = builder.new_object();
        for number in (0..size).rev() {
            let key = format!("key {number}");
            let mut list = object.new_list(&key);
            (0..number % 300).for_each(|_| list.append_value(true));
            list.finish();
            members.push(format!(r#""{key}":[{}]"#, vec!["true"; number % 300].join(",")));
        }
        object.finish();
        let text = format!("{{{}}}", members.join(","));
        assert_agreement(Variant::parse(&text, &arena).unwrap(), builder.finish());
    }
}
