//! Casts from a variant. Each is the cast from the type that the variant holds, with one error for all that can fail.

use super::{Cast, scalar, to_text};
use crate::{
    Arena, Error, Native, Result, Type, Typed, Value, Variant,
    datetime::{MICROS_PER_SECOND, Zone},
    error::quoted,
    json::{Key, Node},
    variant::{View, write_uuid},
};

/// The cast to a string, which cannot fail. `None` for a null.
#[inline]
pub fn variant_to_text<'a>(variant: Variant<'a>, zone: &Zone, arena: &'a Arena) -> Option<&'a str> {
    variant.json().and_then(Node::plain_string).or_else(|| spelled(variant, zone, arena))
}

fn spelled<'a>(variant: Variant<'a>, zone: &Zone, arena: &'a Arena) -> Option<&'a str> {
    Some(match variant.view(arena) {
        View::Null => return None,
        View::Scalar(Typed { value, ty }) => to_text(value, ty, zone, arena),
        View::Uuid(uuid) => arena.text(|out| write_uuid(out, uuid)),
        View::Array | View::Object => variant.to_json(zone, arena),
    })
}

/// A type that JSON spells directly, so that most casts to it take one step.
pub trait Direct: for<'a> Native<'a> {
    const TYPE: Type;

    /// `None` leaves the cast to the general rules.
    fn read(node: Node) -> Option<Self>;
}

macro_rules! direct {
    ($($native:ty: $ty:ident = $read:expr;)*) => {$(
        impl Direct for $native {
            const TYPE: Type = Type::$ty;

            #[inline]
            fn read(node: Node) -> Option<Self> {
                $read(node)
            }
        }
    )*};
}

direct! {
    bool: Boolean = Node::boolean;
    i32: Int = |node: Node| node.integer()?.try_into().ok();
    i64: BigInt = Node::integer;
    // `-0.0` is a decimal, which has no negative zero.
    f64: Double = |node: Node| node.double().filter(|number| number.to_bits() != (-0f64).to_bits());
}

/// `CAST(variant AS T)`
#[inline]
pub fn variant_to<'a, T: Direct>(variant: Variant<'a>, arena: &'a Arena) -> Result<Option<T>> {
    match variant.json().and_then(T::read) {
        None => super::value(Value::Variant(variant), Type::Variant, T::TYPE, Zone::UTC, arena).map(Value::get),
        direct => Ok(direct),
    }
}

/// `TRY_CAST(variant AS T)`
#[inline]
pub fn try_variant_to<'a, T: Direct>(variant: Variant<'a>, arena: &'a Arena) -> Option<T> {
    let general = || super::try_value(Value::Variant(variant), Type::Variant, T::TYPE, Zone::UTC, arena).get();
    variant.json().and_then(T::read).or_else(general)
}

impl<'a> Cast<'a, '_> {
    pub(super) fn variant(&self, variant: Variant<'a>, to: Type) -> Result<Value<'a>> {
        let Cast { zone, arena, .. } = *self;
        match to {
            Type::Variant => return Ok(Value::Variant(variant)),
            _ if variant.is_null() => return Ok(Value::Null),
            Type::String => return Ok(Value::or_null(variant_to_text(variant, zone, arena))),
            _ => {}
        }
        let converted = match (variant.view(arena), to) {
            (View::Scalar(held), _) => convert(held, to, zone),
            (View::Array, Type::Array(&ty)) => {
                Some(Value::List(arena.try_collect(variant.elements().map(|element| self.variant(element, ty)))?))
            }
            (View::Object, Type::Map(_, &ty)) => {
                let entry = |&(key, value)| Ok((Value::Str(key), self.variant(value, ty)?));
                Some(Value::Map(arena.try_collect(variant.members(arena).iter().map(entry))?))
            }
            (View::Object, Type::Struct(fields)) => {
                let values = fields.iter().map(|field| match variant.field(&Key::new(field.name)) {
                    Some(value) => self.variant(value, field.ty),
                    None => Ok(Value::Null),
                });
                Some(Value::List(arena.try_collect(values)?))
            }
            _ => None,
        };
        match converted {
            Some(value) => Ok(value),
            None if self.or_null => Ok(Value::Null),
            None => Err(failure(variant.to_json(zone, arena), to)),
        }
    }
}

fn convert<'a>(Typed { value, ty }: Typed<'a>, to: Type, zone: &Zone) -> Option<Value<'a>> {
    use Type::{Binary, Boolean, Date, String, Timestamp, TimestampNtz};
    let is_time = |ty| matches!(ty, Date | Timestamp | TimestampNtz);
    let is_castable = match (ty, to) {
        _ if ty == to => return Some(value),
        (String, _) => !to.is_nested(),
        (Binary, _) => false,
        (Boolean | Timestamp, other) | (other, Boolean | Timestamp) if other.is_numeric() => true,
        _ => (ty.is_numeric() && to.is_numeric()) || (is_time(ty) && is_time(to)),
    };
    match (value, ty, to) {
        // The plain cast saturates.
        (Value::I64(seconds), Type::BigInt, Timestamp) => seconds.checked_mul(MICROS_PER_SECOND).map(Value::I64),
        _ if is_castable => scalar::convert(value, ty, to, zone).filter(|converted| !converted.is_null()),
        _ => None,
    }
}

#[cold]
fn failure(json: &str, to: Type) -> Error {
    Error::new("INVALID_VARIANT_CAST", format!("the variant {} cannot be cast to {}", quoted(json), to.sql()))
        .with_help(format!("try_cast(... AS {}) and try_variant_get give NULL instead", to.sql()))
}
