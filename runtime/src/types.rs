//! SQL types, shared by the compiler and by generated code.
//!
//! A [`Type`] is `Copy`, and can be written as a constant. The nested types that are made while compiling are
//! interned, so a long-lived compiler keeps each distinct one once.

use std::{
    collections::HashSet,
    fmt,
    hash::Hash,
    sync::{LazyLock, Mutex, PoisonError},
};

/// A SQL type. Each variant names the Rust type that holds its values. Whatever is nested may be null.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// `()`: the type of a bare `NULL`.
    Void,
    /// `bool`
    Boolean,
    /// `i8`
    TinyInt,
    /// `i16`
    SmallInt,
    /// `i32`
    Int,
    /// `i64`
    BigInt,
    /// `f32`
    Float,
    /// `f64`
    Double,
    /// `i128`: the digits without the point, for this precision and scale.
    Decimal(u8, u8),
    /// `&str`
    String,
    /// `&[u8]`
    Binary,
    /// `i32`: days since 1970-01-01.
    Date,
    /// `i64`: microseconds since 1970-01-01 in UTC.
    Timestamp,
    /// `i64`: microseconds since 1970-01-01 on a wall clock.
    TimestampNtz,
    /// `i32`: months, shown from the first unit to the second.
    YearMonth(Unit, Unit),
    /// `i64`: microseconds, shown from the first unit to the second.
    DayTime(Unit, Unit),
    /// [`Interval`](crate::Interval): months, days and microseconds.
    Interval,
    /// [`Variant`](crate::Variant)
    Variant,
    /// [`List`](crate::List)
    Array(&'static Type),
    /// [`Map`](crate::Map)
    Map(&'static Type, &'static Type),
    /// [`List`](crate::List), with one value a field.
    Struct(&'static [Field]),
}

/// A unit that bounds an interval type, largest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Unit {
    Year,
    Month,
    Day,
    Hour,
    Minute,
    Second,
}

/// A field of a struct.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    pub name: &'static str,
    pub ty: Type,
}

/// A column of a file or of a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Column {
    pub name: &'static str,
    pub ty: Type,
    pub nullable: bool,
}

impl Type {
    pub fn array(element: Type) -> Type {
        Type::Array(element.interned())
    }

    pub fn map(key: Type, value: Type) -> Type {
        Type::Map(key.interned(), value.interned())
    }

    pub fn structure(fields: impl IntoIterator<Item = Field>) -> Type {
        static FIELDS: Interner<[Field]> = LazyLock::new(Mutex::default);
        Type::Struct(intern(&FIELDS, &fields.into_iter().collect::<Vec<_>>(), |fields| fields.into()))
    }

    fn interned(self) -> &'static Type {
        static TYPES: Interner<Type> = LazyLock::new(Mutex::default);
        intern(&TYPES, &self, |ty| Box::new(*ty))
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Type::TinyInt | Type::SmallInt | Type::Int | Type::BigInt)
    }

    pub fn is_floating(self) -> bool {
        matches!(self, Type::Float | Type::Double)
    }

    pub fn is_numeric(self) -> bool {
        self.is_integer() || self.is_floating() || matches!(self, Type::Decimal(..))
    }

    pub fn is_nested(self) -> bool {
        matches!(self, Type::Array(_) | Type::Map(..) | Type::Struct(_))
    }

    /// Whether its values have no fixed size, and so borrow from the input or from an arena.
    pub fn borrows(self) -> bool {
        self.is_nested() || matches!(self, Type::String | Type::Binary | Type::Variant)
    }

    /// Whether `test` holds for this type or for one nested in it.
    pub fn contains(self, test: &dyn Fn(Type) -> bool) -> bool {
        test(self)
            || match self {
                Type::Array(element) => element.contains(test),
                Type::Map(key, value) => key.contains(test) || value.contains(test),
                Type::Struct(fields) => fields.iter().any(|field| field.ty.contains(test)),
                _ => false,
            }
    }

    /// The type as messages and DDL spell it: `STRUCT<id: INT>`.
    pub fn sql(self) -> String {
        match self {
            Type::Array(element) => format!("ARRAY<{}>", element.sql()),
            Type::Map(key, value) => format!("MAP<{}, {}>", key.sql(), value.sql()),
            Type::Struct(fields) => {
                let fields: Vec<_> =
                    fields.iter().map(|field| format!("{}: {}", quote_if_needed(field.name), field.ty.sql())).collect();
                format!("STRUCT<{}>", fields.join(", "))
            }
            _ => self.to_string().to_uppercase(),
        }
    }
}

/// The type as Spark's catalog spells it: `struct<id:int>`.
impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Void => out.write_str("void"),
            Type::Boolean => out.write_str("boolean"),
            Type::TinyInt => out.write_str("tinyint"),
            Type::SmallInt => out.write_str("smallint"),
            Type::Int => out.write_str("int"),
            Type::BigInt => out.write_str("bigint"),
            Type::Float => out.write_str("float"),
            Type::Double => out.write_str("double"),
            Type::Decimal(precision, scale) => write!(out, "decimal({precision},{scale})"),
            Type::String => out.write_str("string"),
            Type::Binary => out.write_str("binary"),
            Type::Date => out.write_str("date"),
            Type::Timestamp => out.write_str("timestamp"),
            Type::TimestampNtz => out.write_str("timestamp_ntz"),
            Type::YearMonth(from, to) | Type::DayTime(from, to) if from == to => write!(out, "interval {}", to.name()),
            Type::YearMonth(from, to) | Type::DayTime(from, to) => {
                write!(out, "interval {} to {}", from.name(), to.name())
            }
            Type::Interval => out.write_str("interval"),
            Type::Variant => out.write_str("variant"),
            Type::Array(element) => write!(out, "array<{element}>"),
            Type::Map(key, value) => write!(out, "map<{key},{value}>"),
            Type::Struct(fields) => {
                let fields: Vec<_> = fields.iter().map(|field| format!("{}:{}", field.name, field.ty)).collect();
                write!(out, "struct<{}>", fields.join(","))
            }
        }
    }
}

impl Unit {
    pub fn name(self) -> &'static str {
        ["year", "month", "day", "hour", "minute", "second"][self as usize]
    }
}

impl Field {
    pub fn new(name: &str, ty: Type) -> Field {
        Field { name: intern_name(name), ty }
    }
}

impl Column {
    pub fn new(name: &str, ty: Type, nullable: bool) -> Column {
        Column { name: intern_name(name), ty, nullable }
    }

    pub fn field(self) -> Field {
        Field { name: self.name, ty: self.ty }
    }
}

/// `name` as SQL must spell it: in backquotes, unless it is a plain identifier.
pub fn quote_if_needed(name: &str) -> String {
    let plain = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if plain { name.to_owned() } else { format!("`{}`", name.replace('`', "``")) }
}

/// Whether SQL takes two names for the same: letter case does not count.
pub fn same_name(left: &str, right: &str) -> bool {
    left.chars().flat_map(char::to_lowercase).eq(right.chars().flat_map(char::to_lowercase))
}

/// A name that lives as long as the process. Each distinct one is kept once.
pub fn intern_name(name: &str) -> &'static str {
    static NAMES: Interner<str> = LazyLock::new(Mutex::default);
    intern(&NAMES, name, |name| name.into())
}

type Interner<T> = LazyLock<Mutex<HashSet<&'static T>>>;

fn intern<T: ?Sized + Eq + Hash>(interner: &Interner<T>, value: &T, copy: fn(&T) -> Box<T>) -> &'static T {
    let mut known = interner.lock().unwrap_or_else(PoisonError::into_inner);
    known.get(value).copied().unwrap_or_else(|| {
        let kept = &*Box::leak(copy(value));
        known.insert(kept);
        kept
    })
}
