//! The variant type: a value that carries its own type.
//!
//! A [`Variant`] is a place in checked JSON, or in Spark's binary encoding. Only this module knows which. So a path or
//! an explode over JSON builds nothing, and a variant is encoded only if it is stored, edited or written.

mod binary;
mod builder;
mod draft;
mod edit;
mod keys;
mod names;
mod path;
mod schema;
#[cfg(test)]
mod tests;
mod text;

use std::cmp::Ordering;

use binary::{Container, Encoded};
use builder::Builder;
pub use draft::Draft;
pub use edit::{Edit, Target, strip_nulls};
pub use names::Names;
pub use path::{Path, Step};
pub use schema::Schema;
pub use text::write_uuid;

use crate::{
    Arena, Decimal, Error, Result, Type, Typed, Value,
    error::quoted,
    json::{self, Key, Kind, Node},
};

/// A variant. Its nesting is at most [`json::MAX_DEPTH`].
#[derive(Clone, Copy, Debug)]
pub struct Variant<'a>(Form<'a>);

#[derive(Clone, Copy, Debug)]
enum Form<'a> {
    Json(Node<'a>),
    Binary(Encoded<'a>),
}

/// What a variant holds.
#[derive(Clone, Copy, Debug)]
pub enum View<'a> {
    Null,
    /// Every integer is a `BIGINT`, and a decimal has the narrowest type that holds it.
    Scalar(Typed<'a>),
    Uuid(u128),
    Array,
    Object,
}

/// A key of an object, and its value.
pub type Member<'a> = (&'a str, Variant<'a>);

impl<'a> From<Node<'a>> for Variant<'a> {
    #[inline]
    fn from(node: Node<'a>) -> Self {
        Variant(Form::Json(node))
    }
}

impl<'a> From<Encoded<'a>> for Variant<'a> {
    #[inline]
    fn from(encoded: Encoded<'a>) -> Self {
        Variant(Form::Binary(encoded))
    }
}

impl<'a> Variant<'a> {
    /// The variant that JSON's `null` is, which is not SQL's null.
    pub const NULL: Variant<'static> = Variant(Form::Binary(Encoded::NULL));

    /// Reads text as Spark's `parse_json` does: strictly, with no key repeated, and no further than the first value.
    pub fn parse(text: &'a str, arena: &'a Arena) -> Result<Variant<'a>, Refusal<'a>> {
        let root = json::parse_leading(text, json::Dialect::STRICT, arena).map_err(Refusal::Syntax)?;
        if let Some(key) = json::repeated_key(root, arena) {
            return Err(Refusal::RepeatedKey(key));
        }
        // The limit is on the encoding, which is less than eight times as long as the text.
        if text.len() > builder::MAX_SIZE / 8
            && Variant::from(root).with_parts(|_, value| value.len()) > builder::MAX_SIZE
        {
            return Err(Refusal::TooLarge);
        }
        Ok(root.into())
    }

    /// A SQL value as a variant. Structs, and maps whose keys are strings, become objects.
    pub fn of(value: Typed<'a>, arena: &'a Arena) -> Result<Variant<'a>> {
        match value.value {
            Value::Variant(variant) => Ok(variant),
            _ => Builder::build(arena, |builder| builder.typed(value, arena)),
        }
    }

    /// The JSON that this variant is, if it has not been encoded. For shortcuts: [`Variant::view`] is always right.
    #[inline]
    pub fn json(self) -> Option<Node<'a>> {
        if let Form::Json(node) = self.0 { Some(node) } else { None }
    }

    #[inline]
    pub fn is_null(self) -> bool {
        match self.0 {
            Form::Json(node) => node.is_null(),
            Form::Binary(encoded) => encoded.is_null(),
        }
    }

    /// What the variant holds. As in Spark, a decimal has no zeros at the end of its fraction.
    pub fn view(self, arena: &'a Arena) -> View<'a> {
        match self.exact_view(arena) {
            View::Scalar(Typed { value: Value::I128(mut digits), ty: Type::Decimal(_, mut scale) }) => {
                while scale > 0 && digits % 10 == 0 {
                    (digits, scale) = (digits / 10, scale - 1);
                }
                View::decimal(Decimal::narrowest(digits, scale))
            }
            view => view,
        }
    }

    fn exact_view(self, arena: &'a Arena) -> View<'a> {
        let node = match self.0 {
            Form::Json(node) => node,
            Form::Binary(encoded) => return encoded.view().unwrap_or(View::Null),
        };
        match node.kind() {
            Kind::Null => View::Null,
            Kind::Bool => View::scalar(Value::or_null(node.boolean()), Type::Boolean),
            Kind::String => View::scalar(Value::or_null(node.string(arena)), Type::String),
            Kind::Number => number(node),
            Kind::Array => View::Array,
            Kind::Object => View::Object,
        }
    }

    /// The value of an object's member.
    #[inline(always)]
    pub fn field(self, key: &Key) -> Option<Variant<'a>> {
        match self.0 {
            Form::Json(node) => node.field(key).map(Variant::from),
            Form::Binary(encoded) => encoded.field(key.name()).map(Variant::from),
        }
    }

    /// An array's element, from 0.
    pub fn element(self, position: usize) -> Option<Variant<'a>> {
        match self.0 {
            Form::Json(node) => node.element(position).map(Variant::from),
            Form::Binary(encoded) => encoded.array()?.value(position).map(Variant::from),
        }
    }

    /// An array's elements. Any other variant has none.
    #[inline]
    pub fn elements(self) -> Elements<'a> {
        Elements(match self.0 {
            Form::Json(node) => Cursor::Json(node.elements()),
            Form::Binary(encoded) => Cursor::Binary(encoded.array(), 0),
        })
    }

    /// An object's members, in the order of their keys. Of a repeated key the last counts. Any other variant has none.
    pub fn members(self, arena: &'a Arena) -> &'a [Member<'a>] {
        let mut members = arena.vec(8);
        match self.0 {
            Form::Json(node) => {
                members.extend(node.members().filter_map(|(key, value)| Some((key.string(arena)?, value.into()))));
            }
            Form::Binary(encoded) => members.extend(encoded.members().map(|(key, value)| (key, value.into()))),
        }
        members.sort_by(|left: &Member, right| key_order(left.0, right.0));
        members.dedup_by(|later, kept| (later.0 == kept.0).then(|| *kept = *later).is_some());
        members.into_bump_slice()
    }

    /// The rows of `variant_explode`: a key if this is an object, and a value.
    #[inline(always)]
    pub fn explode(self, arena: &'a Arena) -> Explode<'a> {
        let has_members = self.json().is_none_or(|node| node.kind() == Kind::Object);
        let members = if has_members { self.members(arena) } else { &[] };
        Explode { elements: self.elements(), members: members.iter() }
    }

    /// Gives Spark's binary encoding to `take`: the metadata, then the value.
    pub fn with_parts<T>(self, take: impl FnOnce(&[u8], &[u8]) -> T) -> T {
        if let Form::Binary(encoded) = self.0
            && let Some((metadata, value)) = encoded.parts()
        {
            return take(metadata, value);
        }
        Builder::encode(self, take)
    }

    /// Appends the metadata and then the value.
    pub fn encode(self, out: &mut Vec<u8>) {
        self.with_parts(|metadata, value| [metadata, value].into_iter().for_each(|part| out.extend_from_slice(part)));
    }

    /// The variant that [`Variant::encode`] wrote as `bytes`.
    #[inline]
    pub fn decode(bytes: &'a [u8]) -> Variant<'a> {
        Encoded::root(bytes).map_or(Variant::NULL, Variant::from)
    }

    /// A variant that another program encoded. All of it is checked.
    pub fn from_parts(metadata: &[u8], value: &[u8], arena: &'a Arena) -> Result<Variant<'a>> {
        let (encoded, is_in_order) = Encoded::checked(metadata, value, arena)?;
        if is_in_order {
            return Ok(encoded.into());
        }
        Builder::build(arena, |builder| {
            builder.variant(encoded.into(), arena);
            Ok(())
        })
    }
}

impl<'a> View<'a> {
    fn scalar(value: Value<'a>, ty: Type) -> View<'a> {
        View::Scalar(Typed { value, ty })
    }

    fn decimal(decimal: Decimal) -> View<'a> {
        View::scalar(Value::I128(decimal.digits), decimal.ty())
    }
}

/// Spark's rule: an integer if it fits, a decimal if it fits and has no exponent, and else a double.
fn number(node: Node) -> View<'static> {
    if let Some(integer) = node.integer() {
        return View::scalar(Value::I64(integer), Type::BigInt);
    }
    let plain = Some(node.raw()).filter(|text| text.bytes().all(|byte| byte <= b'9'));
    match plain.and_then(|text| Decimal::parse(text).ok()) {
        Some(decimal) => View::decimal(decimal),
        None => View::scalar(Value::or_null(node.double()), Type::Double),
    }
}

/// The order of Java's strings, which is by UTF-16 units.
#[inline]
fn key_order(left: &str, right: &str) -> Ordering {
    // It differs from the order of UTF-8 only in that U+E000 to U+FFFF, which start with these bytes, come last.
    let rank = |byte: u8| if matches!(byte, 0xee | 0xef) { byte + 0x10 } else { byte };
    let differing = left.bytes().zip(right.bytes()).find(|(left, right)| left != right);
    differing.map_or_else(|| left.len().cmp(&right.len()), |(left, right)| rank(left).cmp(&rank(right)))
}

/// Why text is no variant.
#[derive(Clone, Copy, Debug)]
pub enum Refusal<'a> {
    Syntax(json::Fault),
    RepeatedKey(&'a str),
    TooLarge,
}

impl Refusal<'_> {
    /// The error for `text`, which was refused.
    #[cold]
    pub fn error(self, text: &str) -> Error {
        let cause = match self {
            Refusal::Syntax(json::Fault { cause: json::Cause::NotAllowed(what, _), offset }) => {
                format!("{what} at byte {} is not JSON", offset + 1)
            }
            Refusal::Syntax(fault) => format!("{}, at byte {}", fault.cause, fault.offset + 1),
            Refusal::RepeatedKey(key) => format!("the key {} is repeated", quoted(key)),
            Refusal::TooLarge => return builder::too_large(),
        };
        Error::new("MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION", format!("cannot parse {}: {cause}", quoted(text)))
            .with_help("try_parse_json gives NULL instead")
    }
}

pub struct Elements<'a>(Cursor<'a>);

enum Cursor<'a> {
    Json(json::Elements<'a>),
    Binary(Option<Container<'a>>, usize),
}

impl<'a> Iterator for Elements<'a> {
    type Item = Variant<'a>;

    #[inline]
    fn next(&mut self) -> Option<Variant<'a>> {
        match &mut self.0 {
            Cursor::Json(elements) => elements.next().map(Variant::from),
            Cursor::Binary(array, next) => {
                *next += 1;
                array.as_ref()?.value(*next - 1).map(Variant::from)
            }
        }
    }
}

pub struct Explode<'a> {
    elements: Elements<'a>,
    members: std::slice::Iter<'a, Member<'a>>,
}

impl<'a> Iterator for Explode<'a> {
    type Item = (Option<&'a str>, Variant<'a>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        match self.members.next() {
            Some(&(key, value)) => Some((Some(key), value)),
            None => self.elements.next().map(|value| (None, value)),
        }
    }
}
