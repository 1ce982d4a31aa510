//! A type, laid out for reading JSON into it.

use super::names::Names;
use crate::{Field, Type};

pub(super) struct Shape {
    pub ty: Type,
    pub inside: Inside,
}

pub(super) enum Inside {
    Nothing,
    /// An array's elements, or a map's values.
    Each(Box<Shape>),
    Fields(Fields),
}

/// The fields of a struct or a record that are looked at.
pub(super) struct Fields {
    pub names: Names,
    pub members: Vec<Member>,
}

pub(super) struct Member {
    pub name: &'static str,
    pub shape: Shape,
    /// Where its value goes. `None` if it is only checked.
    pub place: Option<usize>,
}

/// The parts of a value that a query reads: each is the positions of the fields that lead to it, through any arrays and
/// maps. None at all is the whole value.
pub(super) type Paths<'a> = [&'a [usize]];

impl Shape {
    pub fn whole(ty: Type) -> Shape {
        Shape::new(ty, &[], true)
    }

    /// Fields off the `paths` are left null, and looked at only if it `checks` them.
    pub fn new(ty: Type, paths: &Paths, checks: bool) -> Shape {
        let inside = match ty {
            Type::Array(each) | Type::Map(_, each) => Inside::Each(Box::new(Shape::new(*each, paths, checks))),
            Type::Struct(fields) => {
                let is_whole = paths.is_empty() || paths.iter().any(|path| path.is_empty());
                let member = |(position, &Field { name, ty }): (usize, &Field)| {
                    let paths = paths.iter().filter(|_| !is_whole);
                    let within: Vec<_> = paths.filter_map(|path| path.strip_prefix(&[position])).collect();
                    let place = (is_whole || !within.is_empty()).then_some(position);
                    (checks || place.is_some()).then(|| Member { name, shape: Shape::new(ty, &within, checks), place })
                };
                Inside::Fields(Fields::new(fields.iter().enumerate().filter_map(member).collect()))
            }
            _ => Inside::Nothing,
        };
        Shape { ty, inside }
    }
}

impl Fields {
    pub fn new(members: Vec<Member>) -> Fields {
        Fields { names: Names::new(&Vec::from_iter(members.iter().map(|member| member.name))), members }
    }
}
