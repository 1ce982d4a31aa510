use std::{fmt, str::FromStr};

use sparkql_runtime::{self as rt, Arena, Error, datetime::Zone, function::variant::parse_json};

/// A JSON-like value in Spark's binary encoding. It shows as JSON, and parses from it.
///
/// ```
/// use serde_json::{Value, json};
/// use sparkql::Variant;
///
/// let order = Variant::try_from(&json!({"items": [{"sku": "B1"}]}))?;
/// let first = sparkql::sparkql!("SELECT cast(:order AS variant):items[0] AS first", order).collect()?.remove(0).first;
/// assert_eq!(Value::from(first.unwrap()), json!({"sku": "B1"}));
/// # Ok::<(), sparkql::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Variant(
    /// The metadata and then the value. Empty stands for JSON's null.
    Vec<u8>,
);

impl Variant {
    pub(crate) fn copy_of(variant: rt::Variant) -> Variant {
        let mut bytes = Vec::new();
        variant.encode(&mut bytes);
        Variant(bytes)
    }

    pub(crate) fn borrowed(&self) -> rt::Variant<'_> {
        rt::Variant::decode(&self.0)
    }

    /// Whether it is JSON's null, which is not SQL's.
    ///
    /// ```
    /// assert!("null".parse::<sparkql::Variant>()?.is_null());
    /// # Ok::<(), sparkql::Error>(())
    /// ```
    pub fn is_null(&self) -> bool {
        self.borrowed().is_null()
    }
}

impl FromStr for Variant {
    type Err = Error;

    fn from_str(json: &str) -> Result<Variant, Error> {
        parse_json(json, &Arena::new()).map(Variant::copy_of)
    }
}

impl fmt::Display for Variant {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.borrowed().to_json(Zone::UTC, &Arena::new()))
    }
}

impl fmt::Debug for Variant {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

/// Two variants are equal if they show as the same JSON.
impl PartialEq for Variant {
    fn eq(&self, other: &Variant) -> bool {
        self.to_string() == other.to_string()
    }
}

#[cfg(feature = "serde")]
mod json {
    use serde_json::Value;
    use sparkql_runtime::variant::View;

    use super::*;

    /// Fails past the limits of a variant: its size, and 1,000 levels.
    impl TryFrom<&Value> for Variant {
        type Error = Error;

        fn try_from(value: &Value) -> Result<Variant, Error> {
            value.to_string().parse()
        }
    }

    impl TryFrom<Value> for Variant {
        type Error = Error;

        fn try_from(value: Value) -> Result<Variant, Error> {
            Variant::try_from(&value)
        }
    }

    /// Dates, times and bytes become the strings that `to_json` writes.
    impl From<&Variant> for Value {
        fn from(variant: &Variant) -> Value {
            converted(variant.borrowed(), &Arena::new())
        }
    }

    impl From<Variant> for Value {
        fn from(variant: Variant) -> Value {
            Value::from(&variant)
        }
    }

    /// A level at a time, since serde_json parses only 128 of them.
    fn converted<'a>(variant: rt::Variant<'a>, arena: &'a Arena) -> Value {
        match variant.view(arena) {
            View::Array => variant.elements().map(|element| converted(element, arena)).collect(),
            View::Object => variant.members(arena).iter().map(|&(key, value)| (key, converted(value, arena))).collect(),
            _ => {
                let text = variant.to_json(Zone::UTC, arena);
                serde_json::from_str(text).unwrap_or_else(|_| text.into())
            }
        }
    }

    impl serde_core::Serialize for Variant {
        fn serialize<S: serde_core::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            Value::from(self).serialize(serializer)
        }
    }
}
