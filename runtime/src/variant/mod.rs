//! The variant type.

/// A variant in Spark's binary encoding.
#[derive(Clone, Copy, Debug)]
pub struct Variant<'a> {
    pub metadata: &'a [u8],
    pub value: &'a [u8],
}
