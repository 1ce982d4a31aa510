use std::{
    cmp::Ordering,
    fmt,
    hash::{Hash, Hasher},
    str::FromStr,
};

use sparkql_runtime::{self as rt, Error, decimal::MAX_PRECISION, error::quoted};

/// An exact number of up to 38 digits. Decimals compare by value, and show all the places of their scale.
///
/// ```
/// use sparkql::Decimal;
///
/// let total = sparkql::sparkql!("SELECT 0.10 + 0.20 AS total").collect()?[0].total;
/// assert_eq!(total.to_string(), "0.30");
/// assert_eq!((total.digits(), total.scale(), total.to_f64()), (30, 2, 0.3));
/// assert_eq!(total, "0.3".parse::<Decimal>()?);
/// assert_eq!(Some(total), Decimal::new(3, 1));
/// # Ok::<(), sparkql::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Decimal(pub(crate) rt::Decimal);

impl Decimal {
    /// `digits / 10^scale`, or `None` if either is past 38 digits.
    pub fn new(digits: i128, scale: u8) -> Option<Decimal> {
        let digits = rt::decimal::fit(digits, MAX_PRECISION).filter(|_| scale <= MAX_PRECISION)?;
        Some(Decimal(rt::Decimal::narrowest(digits, scale)))
    }

    /// The number without its point.
    pub fn digits(self) -> i128 {
        self.0.digits
    }

    /// How many of the digits are after the point.
    pub fn scale(self) -> u8 {
        self.0.scale
    }

    /// The nearest double.
    pub fn to_f64(self) -> f64 {
        self.0.to_f64()
    }

    /// The whole part, and the fraction in 38 places: the same for equal numbers of any scale.
    fn parts(self) -> (i128, i128) {
        let unit = 10i128.pow(self.scale().into());
        (self.digits() / unit, self.digits() % unit * 10i128.pow((MAX_PRECISION - self.scale()).into()))
    }
}

impl Default for Decimal {
    fn default() -> Decimal {
        Decimal::from(0)
    }
}

macro_rules! from_integers {
    ($($ty:ty),*) => {$(
        impl From<$ty> for Decimal {
            fn from(value: $ty) -> Decimal {
                Decimal(rt::Decimal::narrowest(value.into(), 0))
            }
        }
    )*};
}

from_integers!(i32, u32, i64, u64);

impl FromStr for Decimal {
    type Err = Error;

    fn from_str(text: &str) -> Result<Decimal, Error> {
        let invalid =
            |_| Error::new("CAST_INVALID_INPUT", format!("{} is not a decimal of up to 38 digits", quoted(text)));
        rt::Decimal::parse(text).map(Decimal).map_err(invalid)
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad_integral(self.digits() >= 0, "", self.0.to_string().trim_start_matches('-'))
    }
}

impl fmt::Debug for Decimal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl Ord for Decimal {
    fn cmp(&self, other: &Decimal) -> Ordering {
        self.parts().cmp(&other.parts())
    }
}

impl PartialOrd for Decimal {
    fn partial_cmp(&self, other: &Decimal) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Decimal {
    fn eq(&self, other: &Decimal) -> bool {
        self.parts() == other.parts()
    }
}

impl Eq for Decimal {}

impl Hash for Decimal {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.parts().hash(state);
    }
}

/// As a string, which loses no digit.
#[cfg(feature = "serde")]
impl serde_core::Serialize for Decimal {
    fn serialize<S: serde_core::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
