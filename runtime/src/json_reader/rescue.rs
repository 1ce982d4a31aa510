//! The column that `rescuedDataColumn` names.

use super::{
    convert::Converter,
    shape::{Fields, Inside, Shape},
};
use crate::{
    Type,
    json::{Kind, Node},
};

/// An object of the members that `fields` lacks or could not take, as they were written. `None` if there are none.
pub(super) fn rescued<'a>(object: Node<'a>, fields: &Fields, converter: &Converter<'a, '_>) -> Option<&'a str> {
    let text = converter.arena.text(|out| _ = write_rest(out, object, fields, converter));
    (text != "{}").then_some(text)
}

/// Tells whether the object that it wrote has a member. Of a struct, only the fields in question are written.
fn write_rest<'a>(out: &mut String, object: Node<'a>, fields: &Fields, converter: &Converter<'a, '_>) -> bool {
    out.push('{');
    let empty = out.len();
    for (key, value, member) in converter.matches(object, fields) {
        let before = out.len();
        out.extend([if before == empty { "" } else { "," }, key.raw(), ":"]);
        let is_written = match member.map(|member| &member.shape) {
            Some(Shape { inside: Inside::Fields(fields), .. }) if value.kind() == Kind::Object => {
                write_rest(out, value, fields, converter)
            }
            Some(shape) if fits(value, shape, converter) => false,
            _ => {
                out.push_str(value.raw());
                true
            }
        };
        if !is_written {
            out.truncate(before);
        }
    }
    out.push('}');
    out.len() > empty + 1
}

fn fits<'a>(value: Node<'a>, shape: &Shape, converter: &Converter<'a, '_>) -> bool {
    match (&shape.inside, value.kind()) {
        (Inside::Fields(fields), Kind::Object) => converter
            .matches(value, fields)
            .all(|(_, value, member)| member.is_some_and(|member| fits(value, &member.shape, converter))),
        (Inside::Each(each), kind @ (Kind::Array | Kind::Object))
            if (kind == Kind::Array) == matches!(shape.ty, Type::Array(_)) =>
        {
            value.elements().chain(value.members().map(|(_, value)| value)).all(|value| fits(value, each, converter))
        }
        _ => Converter::new(converter.arena, converter.rules, converter.origin).value(value, shape).is_some(),
    }
}
