//! Writes Spark's binary encoding.

use std::cell::Cell;

use smallvec::SmallVec;

use super::{
    Variant, View,
    binary::{ARRAY, OBJECT, PRIMITIVE, SHORT_STRING, VERSION, id, too_deep},
    key_order,
    keys::Keys,
};
use crate::{
    Arena, Error, Result, Type, Typed, Value, decimal,
    error::quoted,
    json::{Kind, MAX_DEPTH, Node},
};

/// The most bytes that Spark lets a variant's value have.
pub(super) const MAX_SIZE: usize = 128 << 20;

#[derive(Default)]
pub(super) struct Builder {
    value: Vec<u8>,
    keys: Keys,
    /// For each value of the containers that are open: its key's number, and where it starts.
    entries: Vec<(usize, usize)>,
    /// A container's header, or the metadata.
    header: Vec<u8>,
    depth: usize,
    greatest_depth: usize,
}

/// A container whose values are being written.
pub(super) struct Open {
    start: usize,
    first_entry: usize,
}

thread_local!(static SPARE: Cell<Option<Box<(Builder, Arena)>>> = const { Cell::new(None) });

impl Builder {
    /// The variant that `write` writes.
    pub fn build(arena: &Arena, write: impl FnOnce(&mut Builder) -> Result<()>) -> Result<Variant<'_>> {
        Builder::lend(|builder, _| {
            write(builder)?;
            builder.check_limits(0)?;
            builder.write_metadata();
            builder.header.extend_from_slice(&builder.value);
            Ok(Variant::decode(arena.slice(&builder.header)))
        })
    }

    /// Gives the metadata and the value to `take`.
    pub fn encode<T>(variant: Variant, take: impl FnOnce(&[u8], &[u8]) -> T) -> T {
        Builder::lend(|builder, arena| {
            builder.variant(variant, arena);
            builder.write_metadata();
            take(&builder.header, &builder.value)
        })
    }

    fn lend<T>(work: impl FnOnce(&mut Builder, &Arena) -> T) -> T {
        let mut spare = SPARE.take().unwrap_or_default();
        let (builder, arena) = &mut *spare;
        builder.value.clear();
        builder.keys.clear();
        builder.entries.clear();
        (builder.depth, builder.greatest_depth) = (0, 0);
        arena.reset();
        let outcome = work(builder, arena);
        SPARE.set(Some(spare));
        outcome
    }

    /// Refuses a variant that is too deep, or would be too large with `more` bytes.
    pub fn check_limits(&self, more: usize) -> Result<()> {
        if self.value.len() + more > MAX_SIZE {
            return Err(too_large());
        }
        if self.greatest_depth > MAX_DEPTH { Err(too_deep()) } else { Ok(()) }
    }

    pub fn variant<'a>(&mut self, variant: Variant<'a>, arena: &'a Arena) {
        match variant.json() {
            Some(node) => self.json(node, arena),
            None => self.viewed(variant, arena),
        }
    }

    /// Writes what [`viewed`](Self::viewed) would, with shortcuts for what JSON has most of.
    #[inline(always)]
    fn json<'a>(&mut self, node: Node<'a>, arena: &'a Arena) {
        match node.plain_string() {
            Some(text) => self.text(text),
            None if node.kind() == Kind::Object => self.json_object(node, arena),
            None => self.viewed(node.into(), arena),
        }
    }

    /// Keys that are short and in ASCII are sorted and numbered as integers.
    fn json_object<'a>(&mut self, node: Node<'a>, arena: &'a Arena) {
        const BEYOND_ASCII: u128 = u128::from_le_bytes([0x80; 16]);
        let mut members = SmallVec::<[(u128, Node); 8]>::new();
        for (key, value) in node.members() {
            match key.packed().filter(|packed| packed & BEYOND_ASCII == 0) {
                Some(packed) => members.push((packed.swap_bytes(), value)),
                None => return self.viewed(node.into(), arena),
            }
        }
        members.sort_unstable_by_key(|&(rank, _)| rank);
        if members.windows(2).any(|pair| pair[0].0 == pair[1].0) {
            return self.viewed(node.into(), arena);
        }
        let object = self.open();
        for &(rank, value) in &members {
            self.entries.push((self.keys.number_packed(rank.swap_bytes()), self.value.len()));
            self.json(value, arena);
        }
        self.close_object(object);
    }

    fn viewed<'a>(&mut self, variant: Variant<'a>, arena: &'a Arena) {
        match variant.exact_view(arena) {
            View::Null => self.null(),
            View::Scalar(scalar) => self.scalar(scalar),
            View::Uuid(uuid) => self.uuid(uuid),
            View::Array => {
                let array = self.open();
                for element in variant.elements() {
                    self.element().variant(element, arena);
                }
                self.close_array(array);
            }
            View::Object => {
                let object = self.open();
                for &(key, value) in variant.members(arena) {
                    self.member(key).variant(value, arena);
                }
                self.close_object(object);
            }
        }
    }

    pub fn typed<'a>(&mut self, Typed { value, ty }: Typed<'a>, arena: &'a Arena) -> Result<()> {
        match (value, ty) {
            (Value::Variant(variant), _) => self.variant(variant, arena),
            (Value::List(elements), Type::Array(&ty)) => {
                let array = self.open();
                elements.iter().try_for_each(|&value| self.element().typed(Typed { value, ty }, arena))?;
                self.close_array(array);
            }
            (Value::List(values), Type::Struct(fields)) => {
                let members =
                    fields.iter().zip(values).map(|(field, &value)| (field.name, Typed { value, ty: field.ty }));
                self.typed_object(arena.collect(members), arena)?;
            }
            (Value::Map(entries), Type::Map(_, &ty)) => {
                let members = entries.iter().filter_map(|&(key, value)| Some((key.get()?, Typed { value, ty })));
                self.typed_object(arena.collect(members), arena)?;
            }
            _ => self.scalar(Typed { value, ty }),
        }
        Ok(())
    }

    fn typed_object<'a>(&mut self, members: &mut [(&str, Typed<'a>)], arena: &'a Arena) -> Result<()> {
        members.sort_unstable_by(|left, right| key_order(left.0, right.0));
        if let Some(pair) = members.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(repeated_key(pair[0].0));
        }
        let object = self.open();
        members.iter().try_for_each(|&(key, value)| self.member(key).typed(value, arena))?;
        self.close_object(object);
        Ok(())
    }

    pub fn null(&mut self) {
        self.primitive(id::NULL, &[]);
    }

    pub fn uuid(&mut self, uuid: u128) {
        self.primitive(id::UUID, &uuid.to_be_bytes());
    }

    fn scalar(&mut self, Typed { value, ty }: Typed) {
        match (value, ty) {
            (Value::Bool(value), _) => self.primitive(if value { id::TRUE } else { id::FALSE }, &[]),
            (Value::I32(days), Type::Date) => self.primitive(id::DATE, &days.to_le_bytes()),
            (Value::I64(micros), Type::Timestamp) => self.primitive(id::TIMESTAMP, &micros.to_le_bytes()),
            (Value::I64(micros), Type::TimestampNtz) => self.primitive(id::TIMESTAMP_NTZ, &micros.to_le_bytes()),
            (Value::I8(value), _) => self.integer(value.into()),
            (Value::I16(value), _) => self.integer(value.into()),
            (Value::I32(value), _) => self.integer(value.into()),
            (Value::I64(value), _) => self.integer(value),
            (Value::I128(digits), Type::Decimal(_, scale)) => {
                let (kind, width) = match decimal::count_digits(digits).max(scale) {
                    ..=9 => (id::DECIMAL4, 4),
                    10..=18 => (id::DECIMAL8, 8),
                    _ => (id::DECIMAL16, 16),
                };
                self.primitive(kind, &[scale]);
                self.value.extend_from_slice(&digits.to_le_bytes()[..width]);
            }
            (Value::F32(value), _) => self.primitive(id::FLOAT, &value.to_le_bytes()),
            (Value::F64(value), _) => self.primitive(id::DOUBLE, &value.to_le_bytes()),
            (Value::Str(text), _) => self.text(text),
            (Value::Bytes(bytes), _) => self.sized(id::BINARY, bytes),
            _ => self.null(),
        }
    }

    #[inline]
    fn text(&mut self, text: &str) {
        if text.len() >= 64 {
            return self.sized(id::STRING, text.as_bytes());
        }
        self.value.push((text.len() as u8) << 2 | SHORT_STRING);
        self.value.extend_from_slice(text.as_bytes());
    }

    fn integer(&mut self, value: i64) {
        let (kind, width) = match value {
            -0x80..0x80 => (id::INT8, 1),
            -0x8000..0x8000 => (id::INT16, 2),
            -0x8000_0000..0x8000_0000 => (id::INT32, 4),
            _ => (id::INT64, 8),
        };
        self.primitive(kind, &value.to_le_bytes()[..width]);
    }

    fn sized(&mut self, kind: u8, bytes: &[u8]) {
        self.primitive(kind, &(bytes.len() as u32).to_le_bytes());
        self.value.extend_from_slice(bytes);
    }

    fn primitive(&mut self, kind: u8, body: &[u8]) {
        self.value.push(kind << 2 | PRIMITIVE);
        self.value.extend_from_slice(body);
    }

    pub fn open(&mut self) -> Open {
        self.depth += 1;
        self.greatest_depth = self.greatest_depth.max(self.depth);
        Open { start: self.value.len(), first_entry: self.entries.len() }
    }

    /// Makes the next value an element of the open array.
    pub fn element(&mut self) -> &mut Builder {
        self.entries.push((0, self.value.len()));
        self
    }

    /// Makes the next value a member of the open object. Keys must come in order, each once.
    pub fn member(&mut self, key: &str) -> &mut Builder {
        self.entries.push((self.keys.number(key), self.value.len()));
        self
    }

    pub fn close_array(&mut self, open: Open) {
        self.close(open, ARRAY);
    }

    pub fn close_object(&mut self, open: Open) {
        self.close(open, OBJECT);
    }

    /// Puts a container's header before its values, now that their sizes are known.
    fn close(&mut self, Open { start, first_entry }: Open, kind: u8) {
        let (entries, size, header) = (&self.entries[first_entry..], self.value.len() - start, &mut self.header);
        let (is_large, offset_width) = (entries.len() > 255, width_of(size));
        let key_width = width_of(entries.iter().map(|&(key, _)| key).max().unwrap_or(0));
        let flags = if kind == OBJECT { u8::from(is_large) << 2 | (key_width - 1) } else { u8::from(is_large) };
        header.clear();
        header.push(flags << 4 | (offset_width - 1) << 2 | kind);
        put(header, entries.len(), if is_large { 4 } else { 1 });
        if kind == OBJECT {
            entries.iter().for_each(|&(key, _)| put(header, key, key_width));
        }
        entries.iter().for_each(|&(_, at)| put(header, at - start, offset_width));
        put(header, size, offset_width);

        self.value.extend_from_slice(header);
        self.value.copy_within(start..start + size, start + header.len());
        self.value[start..][..header.len()].copy_from_slice(header);
        self.entries.truncate(first_entry);
        self.depth -= 1;
    }

    fn write_metadata(&mut self) {
        let (Keys { text, ends, .. }, header) = (&self.keys, &mut self.header);
        let width = width_of(text.len().max(ends.len()));
        header.clear();
        header.push((width - 1) << 6 | VERSION);
        [ends.len(), 0].iter().chain(ends).for_each(|&number| put(header, number, width));
        header.extend_from_slice(text);
    }
}

/// How many bytes `number` needs.
fn width_of(number: usize) -> u8 {
    (number | 1).ilog2() as u8 / 8 + 1
}

fn put(out: &mut Vec<u8>, number: usize, width: u8) {
    out.extend((number as u32).to_le_bytes());
    out.truncate(out.len() - 4 + usize::from(width));
}

pub(super) fn too_large() -> Error {
    Error::new("VARIANT_SIZE_LIMIT", format!("a variant is larger than the limit of {} MiB", MAX_SIZE >> 20))
}

pub(super) fn repeated_key(key: &str) -> Error {
    Error::new("VARIANT_DUPLICATE_KEY", format!("an object in a variant would have the key {} twice", quoted(key)))
}
