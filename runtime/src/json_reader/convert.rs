//! Turns JSON values into typed ones, keeping what can be kept of those that do not fit.
//!
//! As in Spark, a field that does not fit is null and its struct stays, but an element that does not fit takes its
//! whole array or map with it.

use super::{
    names::Match,
    scalar,
    shape::{Fields, Inside, Member, Shape},
};
use crate::{
    Arena, Type, Value,
    field::{Cause, Flaw, Origin, Rules},
    json::{Kind, Node},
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
    #[inline]
    pub fn value(&mut self, value: Node<'a>, shape: &Shape) -> Option<Value<'a>> {
        if value.is_null() && !matches!(shape.ty, Type::Variant) {
            return Some(Value::Null);
        }
        match shape.inside {
            Inside::Nothing => match scalar::read(value, shape.ty, self) {
                Ok(value) => Some(value),
                Err(flaw) => self.refuse(value, shape.ty, flaw),
            },
            _ => self.nested(value, shape),
        }
    }

    fn nested(&mut self, value: Node<'a>, shape: &Shape) -> Option<Value<'a>> {
        match (value.kind(), shape.ty, &shape.inside) {
            (Kind::Object, Type::Struct(all), Inside::Fields(fields)) => {
                let values = self.arena.collect(std::iter::repeat_n(Value::Null, all.len()));
                self.object(value, fields, values);
                Some(Value::List(values))
            }
            (Kind::Array, Type::Array(_), Inside::Each(each)) => {
                let mut elements = self.arena.vec(value.elements().count());
                for element in value.elements() {
                    elements.push(self.value(element, each)?);
                }
                Some(Value::List(elements.into_bump_slice()))
            }
            (Kind::Object, Type::Map(..), Inside::Each(each)) => {
                let mut entries = self.arena.vec(value.members().count());
                for (key, value) in value.members() {
                    entries.push((Value::or_null(key.string(self.arena)), self.value(value, each)?));
                }
                Some(Value::Map(entries.into_bump_slice()))
            }
            _ => self.refuse(value, shape.ty, Flaw::Spelling),
        }
    }

    /// Puts the members of `object` in their places.
    pub fn object(&mut self, object: Node<'a>, fields: &Fields, places: &mut [Value<'a>]) {
        let mut saw_other_case = false;
        for (key, value) in object.members() {
            match self.find(key, fields) {
                Match::Exact(member) => self.member(value, &fields.members[member], places),
                stray => {
                    self.saw_stray_key = true;
                    saw_other_case |= stray != Match::None;
                }
            }
        }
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
        let found = self.arena.collect(object.members().map(|(key, _)| self.find(key, fields)));
        let has_exact = self.arena.collect(fields.members.iter().map(|_| false));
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

    #[inline]
    fn find(&self, key: Node<'a>, fields: &Fields) -> Match {
        fields.names.find(key.string(self.arena).unwrap_or_default())
    }

    #[inline]
    fn member(&mut self, value: Node<'a>, member: &Member, places: &mut [Value<'a>]) {
        let was_sound = self.misfit.is_none();
        match (member.place, member.shape.ty) {
            (None, Type::String | Type::Variant) => {}
            (None, _) => drop(self.value(value, &member.shape)),
            (Some(place), _) => {
                if let Some(value) = self.value(value, &member.shape) {
                    places[place] = value;
                }
            }
        }
        if was_sound && let Some(misfit) = &mut self.misfit {
            misfit.column = Some(member.name);
        }
    }

    #[cold]
    pub fn refuse(&mut self, value: Node<'a>, ty: Type, flaw: Flaw) -> Option<Value<'a>> {
        self.misfit.get_or_insert(Misfit { value, cause: Cause { ty, flaw }, column: None });
        None
    }
}
