//! The Rust values that a parameter takes.

use std::{
    borrow::Cow,
    collections::{BTreeSet, HashSet},
    io::Cursor,
    path::{Path, PathBuf},
};

use jiff::{SignedDuration, Timestamp, civil};
use sparkql_runtime::{self as rt, Arena, Context, Error, Result, Type, Value};

use crate::{
    Decimal, Interval, Source, Variant,
    source::Origin,
    values::{EPOCH, EPOCH_DAY},
};

/// A value for a parameter whose Rust type is `T`: a `T`, one that widens to it without loss, a reference to one, or an
/// `Option` for null. A list is a `Vec`, a slice, an array or a set.
///
/// ```
/// let (small, nothing): (i16, Option<&str>) = (2, None);
/// let row = &sparkql::sparkql!("SELECT :small::bigint AS a, :nothing::string AS b", small, nothing).collect()?[0];
/// assert_eq!((row.a, &row.b), (Some(2), &None));
/// # Ok::<(), sparkql::Error>(())
/// ```
#[diagnostic::on_unimplemented(message = "this parameter takes `{T}`, not `{Self}`", label = "not a `{T}`")]
pub trait Argument<T> {
    #[doc(hidden)]
    fn bound(&self) -> Bound;
}

pub fn argument<T, A: Argument<T> + ?Sized>(value: &A) -> Bound {
    value.bound()
}

/// An argument that a query owns.
pub enum Bound {
    Plain(Value<'static>),
    Text(String),
    Path(PathBuf),
    Bytes(Vec<u8>),
    Decimal(Decimal),
    Duration(SignedDuration),
    Variant(Variant),
    List(Vec<Bound>),
    /// With its parameter's name.
    Source(&'static str, Source),
}

impl Bound {
    /// Hands a reader over to the run, and keeps the path that stands for it.
    pub(crate) fn lend_to(self, context: &Context) -> Bound {
        let Bound::Source(name, Source(origin)) = self else { return self };
        let name = format!(":{name}");
        match origin {
            Origin::Path(path) => return Bound::Path(path),
            Origin::Bytes(bytes) => context.inputs().bind(&name, Cursor::new(bytes)),
            Origin::Reader(reader) => context.inputs().bind(&name, reader),
            #[cfg(feature = "arrow")]
            Origin::Batches(batches) => batches.bind(context, &name),
        }
        Bound::Text(name)
    }

    pub(crate) fn value<'a>(&'a self, ty: Type, arena: &'a Arena) -> Result<Value<'a>> {
        let invalid = |what: &str| Error::new("INVALID_PARAMETER_VALUE", what);
        Ok(match (self, ty) {
            (Bound::Plain(value), _) => *value,
            (Bound::Text(text), _) => Value::Str(text),
            (Bound::Path(path), _) => Value::Str(path.to_str().ok_or_else(|| invalid("a path must be UTF-8"))?),
            (Bound::Bytes(bytes), _) => Value::Bytes(bytes),
            (Bound::Decimal(decimal), _) => Value::I128(decimal.0.exactly(ty)?),
            (Bound::Duration(length), _) => Value::I64(
                length.as_micros().try_into().map_err(|_| invalid("the duration is too long for an interval"))?,
            ),
            (Bound::Variant(variant), _) => Value::Variant(variant.borrowed()),
            (Bound::List(items), Type::Array(element)) => {
                Value::List(arena.try_collect(items.iter().map(|item| item.value(*element, arena)))?)
            }
            (Bound::List(_) | Bound::Source(..), _) => Value::Null,
        })
    }
}

macro_rules! arguments {
    ($($wanted:ty: $given:tt => |$value:ident| $bound:expr;)*) => {$(arguments!(@each $wanted, $given, $value, $bound);)*};
    (@each $wanted:ty, [$($given:ty),*], $value:ident, $bound:expr) => {$(
        #[allow(clippy::useless_conversion)]
        impl Argument<$wanted> for $given {
            fn bound(&self) -> Bound {
                let $value = self;
                $bound
            }
        }
    )*};
}

arguments! {
    bool: [bool] => |value| Bound::Plain(Value::Bool(*value));
    i8: [i8] => |value| Bound::Plain(Value::I8(*value));
    i16: [i8, u8, i16] => |value| Bound::Plain(Value::I16(i16::from(*value)));
    i32: [i8, u8, i16, u16, i32] => |value| Bound::Plain(Value::I32(i32::from(*value)));
    i64: [i8, u8, i16, u16, i32, u32, i64] => |value| Bound::Plain(Value::I64(i64::from(*value)));
    f32: [f32] => |value| Bound::Plain(Value::F32(*value));
    f64: [i32, u32, f32, f64] => |value| Bound::Plain(Value::F64(f64::from(*value)));
    Decimal: [i32, u32, i64, Decimal] => |value| Bound::Decimal(Decimal::from(*value));
    String: [str, String, Box<str>, Cow<'_, str>] => |value| Bound::Text(str::to_owned(value));
    String: [Path, PathBuf] => |value| Bound::Path(Path::to_owned(value));
    Vec<u8>: [[u8], Vec<u8>] => |value| Bound::Bytes(value.to_vec());
    civil::Date: [civil::Date] => |value| Bound::Plain(Value::I32((value.duration_since(EPOCH_DAY).as_hours() / 24) as i32));
    Timestamp: [Timestamp] => |value| Bound::Plain(Value::I64(value.as_microsecond()));
    civil::DateTime: [civil::DateTime] => |value| Bound::Plain(Value::I64(value.duration_since(EPOCH).as_micros() as i64));
    SignedDuration: [SignedDuration] => |value| Bound::Duration(*value);
    Interval: [Interval] => |value| {
        Bound::Plain(Value::Interval(rt::Interval { months: value.months, days: value.days, micros: value.micros }))
    };
    Variant: [Variant] => |value| Bound::Variant(value.clone());
}

impl<T, A: Argument<T> + ?Sized> Argument<T> for &A {
    fn bound(&self) -> Bound {
        (*self).bound()
    }
}

impl<T, A: Argument<T>> Argument<T> for Option<A> {
    fn bound(&self) -> Bound {
        self.as_ref().map_or(Bound::Plain(Value::Null), A::bound)
    }
}

macro_rules! lists {
    ($([$($generic:tt)*] $list:ty),*) => {$(
        impl<T, A: Argument<T>, $($generic)*> Argument<Vec<T>> for $list {
            fn bound(&self) -> Bound {
                Bound::List(self.iter().map(A::bound).collect())
            }
        }
    )*};
}

lists!([] [A], [] Vec<A>, [const N: usize] [A; N], [] BTreeSet<A>, [S] HashSet<A, S>);
