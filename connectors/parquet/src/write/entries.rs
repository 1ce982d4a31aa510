//! A run of one leaf's entries. An entry is a value, or stands for a null or an empty collection at or above the leaf.

use sparkql_runtime::Value;

use super::schema::{Kind, Leaf};

#[derive(Clone, Copy)]
pub struct Entries<'a> {
    pub count: usize,
    /// The definition levels, up to the last entry that is no value. So a column with no nulls pays nothing for them.
    pub definitions: &'a [u8],
    /// Empty if the leaf is in no collection.
    pub repetitions: &'a [u8],
    /// The values, in Parquet's plain encoding.
    pub plain: &'a [u8],
}

impl Entries<'_> {
    pub fn size(&self) -> usize {
        self.definitions.len() + self.repetitions.len() + self.plain.len()
    }

    pub fn nulls(&self, leaf: Leaf) -> usize {
        self.definitions.iter().filter(|&&level| level != leaf.levels.definition).count()
    }
}

/// [`Entries`] that are being gathered.
pub struct Buffer {
    leaf: Leaf,
    count: usize,
    definitions: Vec<u8>,
    repetitions: Vec<u8>,
    plain: Vec<u8>,
}

impl Buffer {
    pub fn new(leaf: Leaf) -> Buffer {
        Buffer { leaf, count: 0, definitions: Vec::new(), repetitions: Vec::new(), plain: Vec::with_capacity(128) }
    }

    pub fn entries(&self) -> Entries<'_> {
        Entries {
            count: self.count,
            definitions: &self.definitions,
            repetitions: &self.repetitions,
            plain: &self.plain,
        }
    }

    pub fn clear(&mut self) {
        self.count = 0;
        self.definitions.clear();
        self.repetitions.clear();
        self.plain.clear();
    }

    /// Gives the next entry its repetition level.
    #[inline]
    pub fn repeating(&mut self, level: u8) -> &mut Buffer {
        if self.leaf.levels.repetition > 0 {
            self.repetitions.push(level);
        }
        self
    }

    /// Adds a scalar or a null, and tells how many bytes of text it has.
    #[inline(always)]
    pub fn push(&mut self, value: &Value) -> usize {
        match *value {
            Value::Str(text) => return self.push_bytes(text.as_bytes()),
            Value::Bytes(bytes) => return self.push_bytes(bytes),
            Value::Bool(value) => self.push_fixed([value.into()]),
            Value::I8(value) => self.push_fixed(i32::from(value).to_le_bytes()),
            Value::I16(value) => self.push_fixed(i32::from(value).to_le_bytes()),
            Value::I32(value) => self.push_fixed(value.to_le_bytes()),
            Value::I64(value) => self.push_fixed(value.to_le_bytes()),
            Value::F32(value) => self.push_fixed(value.to_le_bytes()),
            Value::F64(value) => self.push_fixed(value.to_le_bytes()),
            Value::I128(digits) => match self.leaf.kind {
                Kind::Decimal(width) => {
                    self.count += 1;
                    self.plain.extend_from_slice(&digits.to_be_bytes()[16 - width..]);
                }
                Kind::Int32 => self.push_fixed((digits as i32).to_le_bytes()),
                _ => self.push_fixed((digits as i64).to_le_bytes()),
            },
            _ => self.push_absent(self.leaf.levels.definition - 1),
        }
        0
    }

    #[inline(always)]
    fn push_fixed<const WIDTH: usize>(&mut self, bytes: [u8; WIDTH]) {
        self.count += 1;
        self.plain.extend_from_slice(&bytes);
    }

    #[inline(always)]
    pub fn push_bytes(&mut self, bytes: &[u8]) -> usize {
        self.push_fixed((bytes.len() as u32).to_le_bytes());
        self.plain.extend_from_slice(bytes);
        bytes.len()
    }

    #[inline]
    pub fn push_absent(&mut self, definition: u8) {
        if self.definitions.len() < self.count {
            self.spell_out_definitions();
        }
        self.definitions.push(definition);
        self.count += 1;
    }

    fn spell_out_definitions(&mut self) {
        self.definitions.resize(self.count, self.leaf.levels.definition);
    }

    pub fn append(&mut self, more: Entries) {
        if !more.definitions.is_empty() {
            self.spell_out_definitions();
            self.definitions.extend_from_slice(more.definitions);
        }
        self.count += more.count;
        self.repetitions.extend_from_slice(more.repetitions);
        self.plain.extend_from_slice(more.plain);
    }
}

/// The values in the plain encoding of byte arrays, each of which follows its length.
pub fn byte_arrays(mut plain: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let (length, rest) = plain.split_first_chunk()?;
        let value;
        (value, plain) = rest.split_at(u32::from_le_bytes(*length) as usize);
        Some(value)
    })
}

pub fn put_byte_array(plain: &mut Vec<u8>, value: &[u8]) {
    plain.extend_from_slice(&(value.len() as u32).to_le_bytes());
    plain.extend_from_slice(value);
}
