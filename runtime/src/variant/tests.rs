//! Holds the binary form of a variant to the JSON form.

use super::*;
use crate::{datetime::Zone, json::tests::random_json, testing};

fn random_variant<'a>(rng: &mut fastrand::Rng, arena: &'a Arena) -> Variant<'a> {
    let text = arena.text(|text| random_json(rng, 3, &["", " "], text));
    json::parse(text, json::Dialect::STRICT, arena).unwrap().into()
}

fn encoded<'a>(variant: Variant<'a>, arena: &'a Arena) -> Variant<'a> {
    Variant::decode(arena.bytes(|bytes| variant.encode(bytes)))
}

fn assert_alike<'a>(left: Variant<'a>, right: Variant<'a>, arena: &'a Arena) {
    assert_eq!(left.to_json(Zone::UTC, arena), right.to_json(Zone::UTC, arena));
    assert_eq!(left.is_null(), right.is_null());
    assert_eq!(format!("{:?}", left.view(arena)), format!("{:?}", right.view(arena)));
    for (position, (key, value)) in left.explode(arena).enumerate() {
        let find = |whole: Variant<'a>| key.map_or(whole.element(position), |key| whole.field(&Key::new(key)));
        assert_alike(find(left).unwrap(), encoded(find(right).unwrap(), arena), arena);
        assert_eq!(value.json().map(Node::span), find(left).unwrap().json().map(Node::span));
    }
    assert!(right.field(&Key::new("absent")).is_none() && right.element(1000).is_none());
}

#[test]
fn both_forms_read_alike() {
    testing::check(300, |rng| {
        let arena = Arena::new();
        let variant = random_variant(rng, &arena);
        assert_alike(variant, encoded(variant, &arena), &arena);
        let checked = variant.with_parts(|metadata, value| Variant::from_parts(metadata, value, &arena));
        assert_alike(variant, checked.unwrap(), &arena);
    });
}

#[test]
fn json_is_encoded_as_any_other_variant() {
    testing::check(100, |rng| {
        // Far more keys than have seats, of which some are long or repeated.
        let object = |rng: &mut fastrand::Rng| {
            let members = (0..rng.usize(..9)).map(|_| format!(r#""{}":"x""#, rng.u64(..400).pow(rng.u32(1..8))));
            format!("{{{}}}", Vec::from_iter(members).join(","))
        };
        let (text, arena) = (format!("[{}]", Vec::from_iter((0..60).map(|_| object(rng))).join(",")), Arena::new());
        for variant in [json::parse(&text, json::Dialect::STRICT, &arena).unwrap().into(), random_variant(rng, &arena)]
        {
            let parts = |variant| Builder::encode(variant, |metadata, value| [metadata.to_vec(), value.to_vec()]);
            assert_eq!(parts(variant), parts(encoded(variant, &arena)));
            assert_eq!(variant.to_json(Zone::UTC, &arena), encoded(variant, &arena).to_json(Zone::UTC, &arena));
        }
    });
}

#[test]
fn wide_containers_take_wider_numbers() {
    let arena = Arena::new();
    let members: Vec<_> = (0..300).map(|key| format!(r#""key {key}":["{}"]"#, "x".repeat(key))).collect();
    let text = format!("[{{{}}}{}]", members.join(","), ",1e0".repeat(3000));
    let variant = Variant::parse(&text, &arena).unwrap();
    assert_eq!(variant.to_json(Zone::UTC, &arena), encoded(variant, &arena).to_json(Zone::UTC, &arena));
}

#[test]
fn damaged_bytes_are_refused_or_read_whole() {
    let marks: Vec<u8> = (0..=255).collect();
    testing::check(2000, |rng| {
        let arena = Arena::new();
        let mut parts = random_variant(rng, &arena).with_parts(|metadata, value| [metadata.to_vec(), value.to_vec()]);
        let part = rng.usize(..2);
        testing::damage(rng, &mut parts[part], &marks);
        if let Ok(variant) = Variant::from_parts(&parts[0], &parts[1], &arena) {
            assert_alike(variant, encoded(variant, &arena), &arena);
        }
    });
}

#[test]
fn keys_are_in_utf16_order() {
    let keys = ["", "a", "ab", "é", "\u{d7ff}", "\u{e000}", "ｚ", "🍰", "\u{10ffff}"];
    for (left, right) in keys.iter().flat_map(|left| keys.map(|right| (left, right))) {
        assert_eq!(key_order(left, right), left.encode_utf16().cmp(right.encode_utf16()), "{left} {right}");
    }
}

#[test]
fn the_deepest_variant_works_and_cannot_deepen() {
    use crate::function::Prepare;
    let arena = Arena::new();
    let text = r#"{"a":"#.repeat(json::MAX_DEPTH) + "1" + &"}".repeat(json::MAX_DEPTH);
    let variant = Variant::parse(&text, &arena).unwrap();
    let variant = variant.with_parts(|metadata, value| Variant::from_parts(metadata, value, &arena)).unwrap();
    assert_eq!(strip_nulls(variant, true, &arena).unwrap().to_json(Zone::UTC, &arena), text);
    let mut schema = Schema::default();
    schema.add(variant, &arena);
    assert_eq!(schema.to_string().matches("OBJECT").count(), json::MAX_DEPTH);
    let inside = Target::prepare("$.a").unwrap();
    assert_eq!(Edit::Set(variant).apply(variant, &inside, &arena).unwrap_err().condition(), "VARIANT_SIZE_LIMIT");
}

#[test]
fn parsed_text_is_held_to_the_size_limit() {
    let (arena, text) = (Arena::new(), format!("\"{}\"", "a".repeat(builder::MAX_SIZE)));
    let refusal = Variant::parse(&text, &arena).err().unwrap();
    assert_eq!(refusal.error(&text).condition(), "VARIANT_SIZE_LIMIT");
}
