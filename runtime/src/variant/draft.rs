//! A variant that is put together from parts, and encoded once.

use super::{Builder, Variant, key_order};
use crate::{Arena, Error, Result, Type, Typed, Value, error::quoted};

#[derive(Clone, Copy, Debug)]
pub enum Draft<'a> {
    /// Any SQL value that a variant can hold.
    Of(Typed<'a>),
    Uuid(u128),
    Array(&'a [Draft<'a>]),
    /// The members may be in any order.
    Object(&'a [(&'a str, Draft<'a>)]),
}

impl<'a> From<Variant<'a>> for Draft<'a> {
    fn from(variant: Variant<'a>) -> Self {
        Draft::Of(Typed { value: Value::Variant(variant), ty: Type::Variant })
    }
}

impl<'a> Draft<'a> {
    pub fn finish(self, arena: &'a Arena) -> Result<Variant<'a>> {
        match self {
            Draft::Of(value) => Variant::of(value, arena),
            _ => Builder::build(arena, |builder| self.write(builder, arena)),
        }
    }

    fn write(self, builder: &mut Builder, arena: &'a Arena) -> Result<()> {
        match self {
            Draft::Of(value) => builder.typed(value, arena)?,
            Draft::Uuid(uuid) => builder.uuid(uuid),
            Draft::Array(elements) => {
                let array = builder.open();
                elements.iter().try_for_each(|element| element.write(builder.element(), arena))?;
                builder.close_array(array);
            }
            Draft::Object(members) => {
                let object = builder.open();
                in_order(members, arena)?
                    .iter()
                    .try_for_each(|(key, value)| value.write(builder.member(key), arena))?;
                builder.close_object(object);
            }
        }
        Ok(())
    }
}

fn in_order<'a>(members: &'a [(&'a str, Draft<'a>)], arena: &'a Arena) -> Result<&'a [(&'a str, Draft<'a>)]> {
    if members.is_sorted_by(|left, right| key_order(left.0, right.0).is_lt()) {
        return Ok(members);
    }
    let members = arena.slice(members);
    members.sort_unstable_by(|left, right| key_order(left.0, right.0));
    match members.array_windows().find(|[left, right]| left.0 == right.0) {
        Some([(key, _), _]) => {
            Err(Error::new("MALFORMED_VARIANT", format!("a variant has the key {} twice", quoted(key))))
        }
        None => Ok(members),
    }
}
