//! Numbers and other values, written by the patterns of Java and of SQL.

pub mod decimal_format;
pub mod picture;
pub mod printf;

use super::math::round::{Mode, shorten};
use crate::{Typed, Value, decimal, number};

/// A finite number's size, as `digits * 10^exponent`.
#[derive(Clone, Copy)]
struct Size {
    digits: i128,
    exponent: i32,
}

impl Size {
    /// The size of a number, and whether it is negative. A double that has none is the error.
    fn of(number: Typed) -> Result<(Size, bool), f64> {
        let double = match number.value {
            Value::F32(float) => float.into(),
            Value::F64(double) => double,
            Value::I128(digits) => {
                return Ok((
                    Size { digits: digits.abs(), exponent: -i32::from(decimal::shape(number.ty).1) },
                    digits < 0,
                ));
            }
            whole => {
                let whole = i128::from(whole.integer().unwrap_or(0));
                return Ok((Size { digits: whole.abs(), exponent: 0 }, whole < 0));
            }
        };
        let (digits, exponent) =
            number::shortest_digits(Some(double.abs()).filter(|size| size.is_finite()).ok_or(double)?);
        Ok((Size { digits: digits.into(), exponent }, double.is_sign_negative()))
    }

    fn rounded(self, places: i32, mode: Mode) -> Size {
        let dropped = (-self.exponent - places).max(0);
        Size { digits: shorten(self.digits, dropped as u32, mode), exponent: self.exponent + dropped }
    }

    /// The power of ten of the first digit.
    fn magnitude(self) -> i32 {
        self.digits.checked_ilog10().map_or(0, |log| log as i32 + self.exponent)
    }

    /// Writes at least `whole` digits before the point, with a comma between each `group` of them, and just `places`
    /// after it.
    fn write(self, out: &mut String, whole: i32, group: Option<i32>, places: i32) {
        let mut buffer = itoa::Buffer::new();
        let digits = buffer.format(self.digits).as_bytes();
        let needed = if self.digits == 0 { 0 } else { self.magnitude() + 1 };
        for power in (-places..needed.max(whole)).rev() {
            out.extend((power == -1).then_some('.'));
            let digit =
                usize::try_from(digits.len() as i32 - 1 - power + self.exponent).ok().and_then(|at| digits.get(at));
            out.push(digit.map_or('0', |&digit| digit.into()));
            out.extend(group.filter(|group| power > 0 && power % group == 0).map(|_| ','));
        }
    }

    /// The places up to the last digit that is not zero.
    fn places(self) -> i32 {
        let zeros =
            std::iter::successors(Some(self.digits), |digits| Some(digits / 10)).take_while(|digits| digits % 10 == 0);
        if self.digits == 0 { 0 } else { (-self.exponent - zeros.count() as i32).max(0) }
    }
}
