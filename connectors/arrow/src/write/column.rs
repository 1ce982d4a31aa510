//! Builds one Arrow array from values.

use std::{mem, sync::Arc};

use arrow_array::{
    ArrayRef, ArrowPrimitiveType, BooleanArray, GenericByteArray, ListArray, MapArray, NullArray, PrimitiveArray,
    StructArray, downcast_primitive,
    types::{BinaryType, ByteArrayType, Utf8Type},
};
use arrow_buffer::{
    BooleanBufferBuilder, IntervalMonthDayNano, MutableBuffer, NullBuffer, NullBufferBuilder, OffsetBuffer,
    ScalarBuffer,
};
use arrow_schema::{ArrowError, DataType, Fields};
use sparkql_runtime::{Interval, Value};

/// What a value is reckoned to take, apart from text.
const VALUE_SIZE: usize = 8;

pub struct ColumnBuilder {
    ty: DataType,
    nulls: NullBufferBuilder,
    /// Values of a fixed width, or the bytes of those that have none.
    bytes: MutableBuffer,
    /// Zero, and then where each string, list or map ends.
    offsets: Vec<i32>,
    flags: BooleanBufferBuilder,
    children: Vec<ColumnBuilder>,
    /// Why Arrow could not hold one of the values.
    misfit: Option<&'static str>,
}

impl ColumnBuilder {
    pub fn new(ty: &DataType) -> ColumnBuilder {
        let children = match ty {
            DataType::List(inner) | DataType::Map(inner, _) => vec![ColumnBuilder::new(inner.data_type())],
            DataType::Struct(fields) => fields.iter().map(|field| ColumnBuilder::new(field.data_type())).collect(),
            _ => Vec::new(),
        };
        let (nulls, bytes, flags) = (NullBufferBuilder::new(0), MutableBuffer::new(0), BooleanBufferBuilder::new(0));
        ColumnBuilder { ty: ty.clone(), nulls, bytes, offsets: vec![0], flags, children, misfit: None }
    }

    /// Tells about how many bytes the value takes.
    #[inline(always)]
    pub fn push(&mut self, value: &Value) -> usize {
        match *value {
            Value::Str(text) => return self.push_bytes(text.as_bytes()),
            Value::Bytes(bytes) => return self.push_bytes(bytes),
            Value::Bool(value) => self.flags.append(value),
            Value::I8(value) => self.bytes.push(value),
            Value::I16(value) => self.bytes.push(value),
            Value::I32(value) => self.bytes.push(value),
            Value::I64(value) => self.bytes.push(value),
            Value::I128(value) => self.bytes.push(value),
            Value::F32(value) => self.bytes.push(value),
            Value::F64(value) => self.bytes.push(value),
            Value::Interval(interval) => self.push_interval(interval),
            Value::Null => return self.push_null(),
            Value::Variant(_) | Value::List(_) | Value::Map(_) => return self.push_nested(value),
        }
        self.nulls.append_non_null();
        VALUE_SIZE
    }

    #[inline(always)]
    fn push_bytes(&mut self, bytes: &[u8]) -> usize {
        self.nulls.append_non_null();
        self.bytes.extend_from_slice(bytes);
        self.end_at(self.bytes.len());
        VALUE_SIZE + bytes.len()
    }

    #[inline(always)]
    fn end_at(&mut self, offset: usize) {
        match offset.try_into() {
            Ok(offset) => self.offsets.push(offset),
            Err(_) => self.misfit = Some("one row has 2 GiB or more in one column"),
        }
    }

    fn push_interval(&mut self, Interval { months, days, micros }: Interval) {
        match micros.checked_mul(1000) {
            Some(nanoseconds) => self.bytes.push(IntervalMonthDayNano { months, days, nanoseconds }),
            None => self.misfit = Some("an interval has over 292 years of hours, minutes and seconds"),
        }
    }

    fn push_null(&mut self) -> usize {
        self.nulls.append_null();
        match self.ty {
            DataType::Boolean => self.flags.append(false),
            DataType::Utf8 | DataType::Binary => self.end_at(self.bytes.len()),
            DataType::List(_) | DataType::Map(..) => self.end_at(self.children[0].nulls.len()),
            DataType::Struct(ref fields) => {
                // Only a variant's parts may not be null. Not every reader allows that below a null.
                let filler = |nullable| if nullable { Value::Null } else { Value::Bytes(&[]) };
                let children = self.children.iter_mut().zip(fields);
                return children.map(|(child, field)| child.push(&filler(field.is_nullable()))).sum();
            }
            _ => self.bytes.extend_zeros(self.ty.primitive_width().unwrap_or(0)),
        }
        VALUE_SIZE
    }

    fn push_nested(&mut self, value: &Value) -> usize {
        let size = match (*value, &self.ty) {
            (Value::Variant(variant), _) => {
                return variant
                    .with_parts(|metadata, value| self.push_fields(&[Value::Bytes(metadata), Value::Bytes(value)]));
            }
            (Value::List(fields), DataType::Struct(_)) => return self.push_fields(fields),
            (Value::List(elements), _) => elements.iter().map(|element| self.children[0].push(element)).sum(),
            (Value::Map(entries), _) => {
                entries.iter().map(|&(key, value)| self.children[0].push_fields(&[key, value])).sum()
            }
            _ => 0,
        };
        self.nulls.append_non_null();
        self.end_at(self.children[0].nulls.len());
        VALUE_SIZE + size
    }

    /// Adds a struct.
    #[inline]
    pub fn push_fields(&mut self, values: &[Value]) -> usize {
        self.nulls.append_non_null();
        self.children.iter_mut().zip(values).map(|(child, value)| child.push(value)).sum::<usize>() + 1
    }

    pub fn len(&self) -> usize {
        self.nulls.len()
    }

    /// The array of the values so far. Room is made for about as many more.
    pub fn finish(&mut self) -> Result<ArrayRef, ArrowError> {
        if let Some(cause) = self.misfit.take() {
            return Err(ArrowError::InvalidArgumentError(cause.to_owned()));
        }
        let (length, nulls, ty) = (self.len(), self.nulls.finish(), self.ty.clone());
        macro_rules! primitive {
            ($of:ty) => {
                self.primitive::<$of>(nulls)?
            };
        }
        Ok(downcast_primitive! {
            &ty => (primitive),
            DataType::Boolean => Arc::new(BooleanArray::new(self.flags.finish(), nulls)),
            DataType::Utf8 => self.strings::<Utf8Type>(nulls)?,
            DataType::Binary => self.strings::<BinaryType>(nulls)?,
            DataType::Struct(fields) => Arc::new(self.structs(fields, length, nulls)?),
            DataType::List(element) => {
                Arc::new(ListArray::try_new(element.clone(), self.take_offsets(), self.children[0].finish()?, nulls)?)
            }
            DataType::Map(entry, _) => {
                let entries = StructArray::from(self.children[0].finish()?.to_data());
                Arc::new(MapArray::try_new(entry.clone(), self.take_offsets(), entries, nulls, false)?)
            }
            _ => Arc::new(NullArray::new(length)),
        })
    }

    fn primitive<T: ArrowPrimitiveType>(&mut self, nulls: Option<NullBuffer>) -> Result<ArrayRef, ArrowError> {
        let array = PrimitiveArray::<T>::try_new(ScalarBuffer::from(self.take_bytes()), nulls)?;
        Ok(Arc::new(array.with_data_type(self.ty.clone())))
    }

    fn strings<T: ByteArrayType<Offset = i32>>(&mut self, nulls: Option<NullBuffer>) -> Result<ArrayRef, ArrowError> {
        Ok(Arc::new(GenericByteArray::<T>::try_new(self.take_offsets(), self.take_bytes().into(), nulls)?))
    }

    fn structs(
        &mut self,
        fields: &Fields,
        length: usize,
        nulls: Option<NullBuffer>,
    ) -> Result<StructArray, ArrowError> {
        StructArray::try_new_with_length(fields.clone(), self.finish_fields()?, nulls, length)
    }

    fn finish_fields(&mut self) -> Result<Vec<ArrayRef>, ArrowError> {
        self.children.iter_mut().map(ColumnBuilder::finish).collect()
    }

    /// For a builder of structs, none of which is null: an array for each field.
    pub fn finish_apart(&mut self) -> Result<Vec<ArrayRef>, ArrowError> {
        self.nulls.finish();
        self.finish_fields()
    }

    fn take_bytes(&mut self) -> MutableBuffer {
        let next = MutableBuffer::new(room_after(self.bytes.len()));
        mem::replace(&mut self.bytes, next)
    }

    fn take_offsets(&mut self) -> OffsetBuffer<i32> {
        let mut next = Vec::with_capacity(room_after(self.offsets.len()));
        next.push(0);
        OffsetBuffer::new(mem::replace(&mut self.offsets, next).into())
    }
}

fn room_after(length: usize) -> usize {
    length.min(1 << 20) * 9 / 8
}
