//! The aggregate that tells the type of variants.

use std::cell::RefCell;

use super::{Call, aggregates};
use crate::{
    Arena, Type, Variant,
    operator::{Saved, State},
    row::{Reader, Writer},
    variant::Schema,
};

pub struct CommonSchema(Schema);

aggregates!(
    CommonSchema {
        fn update(&mut self, variant: Variant) {
            thread_local!(static SCRATCH: RefCell<Arena> = RefCell::default());
            SCRATCH.with_borrow_mut(|arena| {
                arena.reset();
                self.0.add(variant, arena);
            });
        }

        /// The type that holds all the variants, as text. Where they have none in common it says `VARIANT`.
        #[sql("schema_of_variant_agg(VARIANT) -> STRING")]
        #[example("schema_of_variant_agg(parse_json(x)) FROM VALUES '[1]', '[0.5]' AS t(x)", "ARRAY<DECIMAL(21,1)>")]
        pub fn schema_of_variant_agg<'a>(&self, call: &Call<'a>) -> &'a str {
            call.arena.str(&self.0.to_string())
        }
    }
);

impl State for CommonSchema {
    fn merge(&mut self, other: &Self) {
        self.0.merge(&other.0);
    }
}

impl Saved for CommonSchema {
    const EMPTY: Self = CommonSchema(Schema::Void);
    const GROWS: bool = true;

    fn save(&self, out: &mut Writer) {
        save(&self.0, out);
    }

    fn load(input: &mut Reader) -> Self {
        CommonSchema(load(input))
    }

    /// A guess from the outermost keys, since counting all would take time.
    fn heap_size(&self) -> usize {
        if let Schema::Object(members) = &self.0 { 128 * members.len() } else { 0 }
    }
}

/// The schemas that are saved as their place in this list.
const SIMPLE: [Schema; 12] = {
    use Schema::Scalar;
    [
        Schema::Void,
        Schema::Mixed,
        Schema::Uuid,
        Scalar(Type::Boolean),
        Scalar(Type::BigInt),
        Scalar(Type::Float),
        Scalar(Type::Double),
        Scalar(Type::String),
        Scalar(Type::Binary),
        Scalar(Type::Date),
        Scalar(Type::Timestamp),
        Scalar(Type::TimestampNtz),
    ]
};
const DECIMAL: u8 = 0x80;
const ARRAY: u8 = 0x81;
const OBJECT: u8 = 0x82;

fn save(schema: &Schema, out: &mut Writer) {
    match schema {
        Schema::Scalar(Type::Decimal(precision, scale)) => out.bytes.extend([DECIMAL, *precision, *scale]),
        Schema::Array(element) => {
            out.bytes.push(ARRAY);
            save(element, out);
        }
        Schema::Object(members) => {
            out.bytes.push(OBJECT);
            out.put_length(members.len());
            for (key, member) in members {
                out.put(key.as_str());
                save(member, out);
            }
        }
        _ => out.bytes.extend(SIMPLE.iter().position(|simple| simple == schema).map(|place| place as u8)),
    }
}

fn load(input: &mut Reader) -> Schema {
    match input.array() {
        [DECIMAL] => {
            let [precision, scale] = input.array();
            Schema::Scalar(Type::Decimal(precision, scale))
        }
        [ARRAY] => Schema::Array(Box::new(load(input))),
        [OBJECT] => {
            let members = (0..input.length()).map(|_| (input.text().to_owned(), load(input)));
            Schema::Object(members.collect())
        }
        [place] => SIMPLE[usize::from(place)].clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{json, testing};

    #[test]
    fn saved_states_merge_to_the_schema_of_all_rows() {
        testing::check(200, |rng| {
            let arena = Arena::new();
            let (mut whole, mut merged) = (CommonSchema::EMPTY, CommonSchema::EMPTY);
            for _ in 0..3 {
                let text = arena.text(|text| json::tests::random_json(rng, 2, &[""], text));
                let variant = json::parse(text, json::Dialect::STRICT, &arena).unwrap().into();
                let (mut part, mut saved) = (CommonSchema::EMPTY, Writer::default());
                [&mut whole, &mut part].into_iter().for_each(|state| state.update(variant));
                part.save(&mut saved);
                merged.merge(&CommonSchema::load(&mut Reader::new(&saved.bytes)));
            }
            assert_eq!(whole.0, merged.0);
        });
    }
}
