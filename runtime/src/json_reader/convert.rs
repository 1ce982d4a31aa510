//! Turns JSON values into typed ones, keeping what can be kept of those that do not fit.
//!
//! As in Spark, a field that does not fit is null and its struct stays, but an element that does not fit takes its
//! whole array or map with it.

use super::{
    names::{FEW, Match},
    scalar,
    shape::{Fields, Inside, Member, Shape},
};
use crate::{
    Arena, Type, Value,
    field::{Cause, Origin, Rules},
    json::{Gathered, Kind, Node},
};

pub(super) struct Converter<'a, 'r> {
    pub arena: &'a Arena,
    pub rules: &'r Rules,
    pub origin: Origin,
    /// The first value that did not fit.
    pub misfit: Option<Misfit<'a>>,
    /// Whether some key has had no field of just its name.
    pub saw_stray_key: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Misfit<'a> {
    pub value: Node<'a>,
    pub cause: Cause,
    /// The outermost field that holds it.
    pub column: Option<&'static str>,
}

impl<'a, 'r> Converter<'a, 'r> {
    pub fn new(arena: &'a Arena, rules: &'r Rules, origin: Origin) -> Self {
        Converter { arena, rules, origin, misfit: None, saw_stray_key: false }
    }

    /// `None` if nothing of the value fits.
    pub fn value(&mut self, value: Node<'a>, shape: &Shape) -> Option<Value<'a>> {
        let mut place = Value::Null;
        self.put(value, shape, &mut place).then_some(place)
    }

    /// Tells whether anything of the value fits. If not, `place` keeps what it had.
    #[inline(always)]
    fn put(&mut self, value: Node<'a>, shape: &Shape, place: &mut Value<'a>) -> bool {
        self.put_common(value, shape.ty, place) || self.put_other(value, shape, place)
    }

    /// The most common cases are written straight to their place, since a `Value` is large to pass around.
    #[inline(always)]
    fn put_common(&self, value: Node<'a>, ty: Type, place: &mut Value<'a>) -> bool {
        let is_put = match ty {
            Type::String => value.string(self.arena).map(|text| *place = Value::Str(text)),
            Type::BigInt => value.integer().map(|integer| *place = Value::I64(integer)),
            Type::Int => value.integer().and_then(|long| long.try_into().ok()).map(|int| *place = Value::I32(int)),
            Type::Double => {
                value.double().filter(|number| number.is_finite()).map(|number| *place = Value::F64(number))
            }
            Type::Boolean => value.boolean().map(|truth| *place = Value::Bool(truth)),
            _ => None,
        };
        is_put.is_some()
    }

    #[inline(always)]
    fn put_struct(&mut self, object: Node<'a>, width: usize, fields: &Fields, place: &mut Value<'a>) {
        let values = self.arena.filled(width, Value::Null);
        self.object(object, fields, values);
        *place = Value::List(values);
    }

    fn put_other(&mut self, value: Node<'a>, shape: &Shape, place: &mut Value<'a>) -> bool {
        match (value.kind(), shape.ty, &shape.inside) {
            (Kind::Null, ty, _) if !matches!(ty, Type::Variant) => *place = Value::Null,
            (Kind::Object, Type::Struct(all), Inside::Fields(fields)) => {
                self.put_struct(value, all.len(), fields, place)
            }
            (Kind::Array, Type::Array(_), Inside::Each(each)) => {
                let values = self.arena.filled(value.elements().count(), Value::Null);
                if !value.elements().zip(&mut *values).all(|(element, place)| self.put(element, each, place)) {
                    return false;
                }
                *place = Value::List(values);
            }
            (Kind::Object, Type::Map(..), Inside::Each(each)) => {
                let entries = self.arena.filled(value.members().count(), (Value::Null, Value::Null));
                for ((key, value), entry) in value.members().zip(&mut *entries) {
                    entry.0 = Value::or_null(key.string(self.arena));
                    if !self.put(value, each, &mut entry.1) {
                        return false;
                    }
                }
                *place = Value::Map(entries);
            }
            (_, ty, _) => match scalar::read(value, ty, self.origin, self.rules, self.arena) {
                Ok(value) => *place = value,
                Err(flaw) => {
                    self.misfit.get_or_insert(Misfit { value, cause: Cause { ty, flaw }, column: None });
                    return false;
                }
            },
        }
        true
    }

    /// Puts the members of `object` in their places.
    #[inline]
    pub fn object(&mut self, object: Node<'a>, fields: &Fields, places: &mut [Value<'a>]) {
        if (FEW + 1..Gathered::SLOTS - 1).contains(&fields.members.len()) {
            self.object_by_fields(object, fields, places)
        } else {
            self.object_in_order(object, fields, places)
        }
    }

    fn object_by_fields(&mut self, object: Node<'a>, fields: &Fields, places: &mut [Value<'a>]) {
        const OTHER_CASE: usize = Gathered::SLOTS - 2;
        const STRAY: usize = Gathered::SLOTS - 1;
        // In the order of the fields, the types come in a sequence that the CPU learns, however the keys are ordered.
        let values = object.gather(|key, packed| fields.names.position(key, packed, self.arena, OTHER_CASE, STRAY));
        if values.refilled & !(1 << STRAY) | values.filled & 1 << OTHER_CASE != 0 {
            return self.object_in_order(object, fields, places);
        }
        self.saw_stray_key |= values.filled >> STRAY == 1;
        for (slot, member) in fields.members.iter().enumerate() {
            if values.filled >> slot & 1 == 1 {
                self.member(values.get(slot), member, places);
            }
        }
    }

    /// Does the same for any number of fields, and for keys that repeat or are in another letter case.
    fn object_in_order(&mut self, object: Node<'a>, fields: &Fields, places: &mut [Value<'a>]) {
        let mut saw_other_case = false;
        object.each_member(|head, key, value| match fields.names.find_by_head(head, key, self.arena) {
            Match::Exact(member) => self.member(value, &fields.members[member], places),
            stray => {
                self.saw_stray_key = true;
                saw_other_case |= stray != Match::None;
            }
        });
        if saw_other_case && self.origin == Origin::File {
            for (key, value, member) in self.matches(object, fields) {
                if let Some(member) = member.filter(|member| key.string(self.arena) != Some(member.name)) {
                    self.member(value, member, places);
                }
            }
        }
    }

    /// Each key and value of `object`, with its field. A key in another letter case counts if there is no exact one.
    pub fn matches<'f>(
        &self,
        object: Node<'a>,
        fields: &'f Fields,
    ) -> impl Iterator<Item = (Node<'a>, Node<'a>, Option<&'f Member>)> + use<'a, 'f> {
        let found = self.arena.collect(object.members().map(|(key, _)| fields.names.find(key, self.arena)));
        let has_exact = self.arena.filled(fields.members.len(), false);
        for found in &*found {
            if let Match::Exact(member) = *found {
                has_exact[member] = true;
            }
        }
        object.members().zip(found).map(move |((key, value), found)| match *found {
            Match::OtherCase(member) if has_exact[member] => (key, value, None),
            Match::Exact(member) | Match::OtherCase(member) => (key, value, Some(&fields.members[member])),
            Match::None => (key, value, None),
        })
    }

    #[inline(always)]
    fn member(&mut self, value: Node<'a>, member: &Member, places: &mut [Value<'a>]) {
        let place = match member.place {
            Some(place) => &mut places[place],
            None if matches!(member.shape.ty, Type::String | Type::Variant) => return,
            None => &mut Value::Null,
        };
        if self.put_common(value, member.shape.ty, place) {
            return;
        }
        let was_sound = self.misfit.is_none();
        match &member.shape {
            Shape { ty: Type::Struct(all), inside: Inside::Fields(fields) } if value.kind() == Kind::Object => {
                self.put_struct(value, all.len(), fields, place)
            }
            shape => _ = self.put_other(value, shape, place),
        }
        if was_sound && let Some(misfit) = &mut self.misfit {
            misfit.column = Some(member.name);
        }
    }
}
