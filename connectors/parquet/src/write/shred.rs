//! Takes rows apart into their leaves.

use sparkql_runtime::Value;

use super::{
    entries::Buffer,
    schema::{Node, Schema, Shape},
};

/// What an entry is reckoned to take, apart from text.
const ENTRY_SIZE: usize = 8;

pub struct Shredder {
    pub buffers: Vec<Buffer>,
    pub rows: usize,
    /// About how many bytes the buffers hold.
    pub size: usize,
    is_flat: bool,
}

impl Shredder {
    pub fn new(schema: &Schema) -> Shredder {
        let is_flat = schema.columns.iter().all(|column| matches!(column.shape, Shape::Scalar));
        Shredder { buffers: schema.leaves.iter().copied().map(Buffer::new).collect(), rows: 0, size: 0, is_flat }
    }

    pub fn clear(&mut self) {
        self.buffers.iter_mut().for_each(Buffer::clear);
        (self.rows, self.size) = (0, 0);
    }

    #[inline(always)]
    pub fn push(&mut self, schema: &Schema, row: &[Value]) {
        self.rows += 1;
        if self.is_flat {
            let mut size = row.len() * ENTRY_SIZE;
            for (buffer, value) in self.buffers.iter_mut().zip(row) {
                size += buffer.push(value);
            }
            self.size += size;
        } else {
            self.fields(&schema.columns, row, 0);
        }
    }

    fn fields(&mut self, nodes: &[Node], values: &[Value], repetition: u8) {
        nodes.iter().zip(values).for_each(|(node, value)| self.value(node, value, repetition));
    }

    /// `repetition` is the level of the innermost collection in which this is not the first element.
    #[inline(always)]
    fn value(&mut self, node: &Node, value: &Value, repetition: u8) {
        match node.shape {
            Shape::Scalar => {
                self.size += ENTRY_SIZE + self.buffers[node.leaves.start].repeating(repetition).push(value)
            }
            _ => self.nested(node, value, repetition),
        }
    }

    fn nested(&mut self, node: &Node, value: &Value, repetition: u8) {
        let repetition_at = |position| if position == 0 { repetition } else { node.levels.repetition + 1 };
        match (&node.shape, *value) {
            (_, Value::Variant(variant)) => variant.with_parts(|metadata, value| {
                for (buffer, part) in self.buffers[node.leaves.clone()].iter_mut().zip([metadata, value]) {
                    self.size += ENTRY_SIZE + buffer.repeating(repetition).push_bytes(part);
                }
            }),
            (_, Value::List([]) | Value::Map([])) => self.absent(node, node.levels.definition, repetition),
            (Shape::Struct(fields), Value::List(values)) => self.fields(fields, values, repetition),
            (Shape::Array(element), Value::List(values)) => {
                for (position, value) in values.iter().enumerate() {
                    self.value(element, value, repetition_at(position));
                }
            }
            (Shape::Map(nodes), Value::Map(entries)) => {
                for (position, &(key, value)) in entries.iter().enumerate() {
                    self.fields(&nodes[..], &[key, value], repetition_at(position));
                }
            }
            _ => self.absent(node, node.levels.definition - 1, repetition),
        }
    }

    fn absent(&mut self, node: &Node, definition: u8, repetition: u8) {
        self.size += node.leaves.len();
        for buffer in &mut self.buffers[node.leaves.clone()] {
            buffer.repeating(repetition).push_absent(definition);
        }
    }
}
