//! The aggregates of bitmaps and of vectors, which combine their inputs place by place.

use super::{Call, aggregates};
use crate::{Error, List, Result, Value, operator::State, saved};

const BITMAP_BYTES: usize = 4096;

saved!(
    pub struct Positions {
        bitmap: Bitmap,
        /// The greatest position that no bitmap has.
        outside: Option<i64>,
    }
);

saved!(
    pub struct Bitmap {
        /// Zeros follow.
        bytes: Vec<u8>,
    }
);

saved!(
    pub struct Intersection {
        /// Zeros follow. `None` has all bits set.
        bytes: Option<Vec<u8>>,
    }
);

saved!(
    pub struct Vectors {
        sums: Vec<f32>,
        count: i64,
        /// A length that differs from that of `sums`.
        other_length: Option<u64>,
    }
);

aggregates!(
    Positions {
        fn update(&mut self, position: i64) {
            match usize::try_from(position) {
                Ok(bit) if bit < BITMAP_BYTES * 8 => self.bitmap.at_least(bit / 8 + 1)[bit / 8] |= 1 << (bit % 8),
                _ => self.outside = self.outside.max(Some(position)),
            }
        }

        /// A bitmap of 4,096 bytes, with the bits at these positions set.
        #[sql("bitmap_construct_agg(BIGINT) -> BINARY")]
        #[example("substr(hex(bitmap_construct_agg(x)), 1, 6) FROM VALUES 1, 9 AS t(x)", "020200")]
        pub fn bitmap_construct_agg<'a>(&self, call: &Call<'a>) -> Result<&'a [u8]> {
            match self.outside {
                None => Ok(self.bitmap.bitmap_or_agg(call)),
                Some(bit) => Err(Error::new("INVALID_BITMAP_POSITION", format!("a bitmap has no position {bit}"))),
            }
        }
    }

    Bitmap {
        fn update(&mut self, bitmap: &[u8]) {
            let bytes = self.at_least(bitmap.len().min(BITMAP_BYTES));
            bytes.iter_mut().zip(bitmap).for_each(|(byte, other)| *byte |= other);
        }

        /// The bits that are set in any of the bitmaps.
        #[sql("bitmap_or_agg(STRICT BINARY) -> BINARY")]
        #[example("substr(hex(bitmap_or_agg(x)), 1, 6) FROM VALUES X'0103', X'02' AS t(x)", "030300")]
        pub fn bitmap_or_agg<'a>(&self, call: &Call<'a>) -> &'a [u8] {
            whole_bitmap(&self.bytes, call)
        }
    }

    Intersection {
        fn update(&mut self, bitmap: &[u8]) {
            let bytes = self.bytes.get_or_insert_with(|| vec![!0; BITMAP_BYTES]);
            bytes.truncate(bitmap.len());
            bytes.iter_mut().zip(bitmap).for_each(|(byte, other)| *byte &= other);
        }

        /// The bits that are set in all the bitmaps.
        #[sql("bitmap_and_agg(STRICT BINARY) -> BINARY")]
        #[example("substr(hex(bitmap_and_agg(x)), 1, 6) FROM VALUES X'0103', X'03' AS t(x)", "010000")]
        pub fn bitmap_and_agg<'a>(&self, call: &Call<'a>) -> &'a [u8] {
            whole_bitmap(self.bytes.as_deref().unwrap_or(&[!0; BITMAP_BYTES]), call)
        }
    }

    Vectors {
        fn update(&mut self, vector: List) {
            if !vector.iter().any(Value::is_null) {
                self.add(1, vector.iter().map(|element| element.get().unwrap_or_default()));
            }
        }

        /// The sum of the vectors, which must have one length. A vector that holds a null is left out.
        #[sql("vector_sum(STRICT ARRAY<FLOAT>) -> ARRAY<FLOAT>")]
        #[example("vector_sum(x) FROM VALUES array(1F, 2F), array(3F, 5F) AS t(x)", "[4.0, 7.0]")]
        pub fn vector_sum<'a>(&self, call: &Call<'a>) -> Result<Option<List<'a>>> {
            self.divided_by(1.0, call)
        }

        /// The mean of the vectors, which must have one length. A vector that holds a null is left out.
        #[sql("vector_avg(STRICT ARRAY<FLOAT>) -> ARRAY<FLOAT>")]
        #[example("vector_avg(x) FROM VALUES array(1F, 2F), array(3F, 5F) AS t(x)", "[2.0, 3.5]")]
        pub fn vector_avg<'a>(&self, call: &Call<'a>) -> Result<Option<List<'a>>> {
            self.divided_by(self.count as f32, call)
        }
    }
);

impl Bitmap {
    fn at_least(&mut self, length: usize) -> &mut [u8] {
        self.bytes.resize(self.bytes.len().max(length), 0);
        &mut self.bytes
    }
}

fn whole_bitmap<'a>(start: &[u8], call: &Call<'a>) -> &'a [u8] {
    let bitmap = call.arena.slice(&[0; BITMAP_BYTES]);
    bitmap[..start.len()].copy_from_slice(start);
    bitmap
}

impl Vectors {
    fn add(&mut self, count: i64, elements: impl ExactSizeIterator<Item = f32>) {
        if self.count == 0 {
            self.sums.extend(elements);
        } else if elements.len() == self.sums.len() {
            self.sums.iter_mut().zip(elements).for_each(|(sum, element)| *sum += element);
        } else {
            self.other_length = Some(elements.len() as u64);
        }
        self.count += count;
    }

    fn divided_by<'a>(&self, divisor: f32, call: &Call<'a>) -> Result<Option<List<'a>>> {
        if let Some(other) = self.other_length {
            let message = format!("vectors of {} and {other} elements cannot be added", self.sums.len());
            return Err(Error::new("VECTOR_DIMENSION_MISMATCH", message));
        }
        Ok((self.count > 0).then(|| &*call.arena.collect(self.sums.iter().map(|sum| Value::F32(sum / divisor)))))
    }
}

impl State for Positions {
    fn merge(&mut self, other: &Self) {
        self.bitmap.merge(&other.bitmap);
        self.outside = self.outside.max(other.outside);
    }
}

impl State for Bitmap {
    fn merge(&mut self, other: &Self) {
        self.update(&other.bytes);
    }
}

impl State for Intersection {
    fn merge(&mut self, other: &Self) {
        if let Some(bytes) = &other.bytes {
            self.update(bytes);
        }
    }
}

impl State for Vectors {
    fn merge(&mut self, other: &Self) {
        if other.count > 0 {
            self.other_length = self.other_length.or(other.other_length);
            self.add(other.count, other.sums.iter().copied());
        }
    }
}
