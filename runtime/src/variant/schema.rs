//! The type that some variants share, as `schema_of_variant` tells it.

use std::{collections::BTreeMap, fmt};

use super::{Variant, View, key_order};
use crate::{
    Arena, Type, decimal,
    types::{quote_if_needed, same_name},
};

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Schema {
    /// Nothing but nulls.
    #[default]
    Void,
    Scalar(Type),
    Uuid,
    Array(Box<Schema>),
    Object(BTreeMap<String, Schema>),
    /// Values that have no type in common.
    Mixed,
}

impl Schema {
    /// Widens the schema to hold `variant` too. It allocates only where it grows.
    pub fn add<'a>(&mut self, variant: Variant<'a>, arena: &'a Arena) {
        match variant.view(arena) {
            View::Null => {}
            View::Scalar(scalar) => self.merge(&Schema::Scalar(scalar.ty)),
            View::Uuid(_) => self.merge(&Schema::Uuid),
            View::Array => self.widen_array(|schema| variant.elements().for_each(|element| schema.add(element, arena))),
            View::Object => {
                self.widen_object(variant.members(arena).iter().copied(), |schema, value| schema.add(value, arena))
            }
        }
    }

    /// Widens the schema to hold all that `other` does.
    pub fn merge(&mut self, other: &Schema) {
        match (&*self, other) {
            (_, Schema::Void) | (Schema::Uuid, Schema::Uuid) => {}
            (Schema::Void, _) => self.clone_from(other),
            (Schema::Scalar(left), Schema::Scalar(right)) => {
                *self = common_type(*left, *right).map_or(Schema::Mixed, Schema::Scalar);
            }
            (_, Schema::Array(element)) => self.widen_array(|schema| schema.merge(element)),
            (_, Schema::Object(members)) => {
                self.widen_object(members.iter().map(|(key, schema)| (key.as_str(), schema)), Schema::merge)
            }
            _ => *self = Schema::Mixed,
        }
    }

    fn widen_array(&mut self, widen: impl FnOnce(&mut Schema)) {
        if let Schema::Void = self {
            *self = Schema::Array(Box::default());
        }
        if let Schema::Array(element) = self { widen(element) } else { *self = Schema::Mixed }
    }

    fn widen_object<'k, T>(
        &mut self,
        members: impl ExactSizeIterator<Item = (&'k str, T)> + Clone,
        mut widen: impl FnMut(&mut Schema, T),
    ) {
        if let Schema::Void = self {
            *self = Schema::Object(BTreeMap::new());
        }
        let Schema::Object(known) = self else { return *self = Schema::Mixed };
        // Spark overlooks letter case, but only between objects that have all the same keys.
        let alike = |known: &str, new: &str| known == new || same_name(known, new);
        if known.len() == members.len() && known.keys().zip(members.clone()).all(|(known, new)| alike(known, new.0)) {
            for (schema, (_, value)) in known.values_mut().zip(members) {
                widen(schema, value);
            }
            return;
        }
        for (key, value) in members {
            match known.get_mut(key) {
                Some(schema) => widen(schema, value),
                None => widen(known.entry(key.to_owned()).or_default(), value),
            }
        }
    }
}

fn common_type(left: Type, right: Type) -> Option<Type> {
    use Type::{BigInt, Date, Decimal, Double, Float, Timestamp, TimestampNtz};
    Some(match (left, right) {
        _ if left == right => left,
        (BigInt, Float) | (Float, BigInt) => Float,
        (BigInt | Decimal(..), BigInt | Decimal(..)) => {
            let (left, right) = (decimal::shape(left), decimal::shape(right));
            let scale = left.1.max(right.1);
            let precision = (left.0 - left.1).max(right.0 - right.1) + scale;
            if precision > decimal::MAX_PRECISION { Double } else { Decimal(precision, scale) }
        }
        _ if left.is_numeric() && right.is_numeric() => Double,
        (Date, TimestampNtz) | (TimestampNtz, Date) => TimestampNtz,
        (Date | Timestamp | TimestampNtz, Date | Timestamp | TimestampNtz) => Timestamp,
        _ => return None,
    })
}

impl fmt::Display for Schema {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Schema::Void => out.write_str("VOID"),
            Schema::Scalar(ty) => out.write_str(&ty.sql()),
            Schema::Uuid => out.write_str("UUID"),
            Schema::Array(element) => write!(out, "ARRAY<{element}>"),
            Schema::Object(members) => {
                let mut members: Vec<_> = members.iter().collect();
                members.sort_by(|left, right| key_order(left.0, right.0));
                out.write_str("OBJECT<")?;
                for (position, (key, schema)) in members.iter().enumerate() {
                    write!(out, "{}{}: {schema}", if position > 0 { ", " } else { "" }, quote_if_needed(key))?;
                }
                out.write_str(">")
            }
            Schema::Mixed => out.write_str("VARIANT"),
        }
    }
}
