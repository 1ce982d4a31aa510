//! Arithmetic on decimals. Precisions and scales are constants where these are inlined, so an operation that cannot
//! overflow comes down to the machine's own. Only what outgrows 128 bits on the way takes 256.

use ethnum::I256;

use super::{Decimal, MAX_PRECISION, divide_rounded, fit, pow10};

/// The sum in `DECIMAL(precision, scale)`, or `None` if it does not fit.
#[inline(always)]
pub fn add(left: Decimal, right: Decimal, precision: u8, scale: u8) -> Option<i128> {
    let exact = left.scale.max(right.scale);
    let (left_zeros, right_zeros) = (exact - left.scale, exact - right.scale);
    if (left.precision + left_zeros).max(right.precision + right_zeros) < precision && exact == scale {
        return Some(left.digits * pow10(left_zeros) + right.digits * pow10(right_zeros));
    }
    match aligned(left, right).and_then(|(left, right)| left.checked_add(right)) {
        Some(sum) => Decimal::new(sum, MAX_PRECISION, exact).rescale(precision, scale),
        None => narrowed(widened(left, exact) + widened(right, exact), exact - scale, precision),
    }
}

/// The product in `DECIMAL(precision, scale)`, or `None` if it does not fit.
#[inline(always)]
pub fn multiply(left: Decimal, right: Decimal, precision: u8, scale: u8) -> Option<i128> {
    let dropped = left.scale + right.scale - scale;
    if left.precision + right.precision <= precision && dropped == 0 {
        return Some(left.digits * right.digits);
    }
    match product(left.digits, right.digits) {
        Some(digits) if dropped == 0 => fit(digits, precision),
        Some(digits) if dropped <= MAX_PRECISION => fit(divide_rounded(digits, pow10(dropped)), precision),
        _ => narrowed(wide_product(left.digits, right.digits), dropped, precision),
    }
}

/// The quotient in `DECIMAL(precision, scale)`, or `None` if it does not fit. `right` is not zero.
#[inline]
pub fn divide(left: Decimal, right: Decimal, precision: u8, scale: u8) -> Option<i128> {
    let zeros = (scale + right.scale).saturating_sub(left.scale);
    let extra = left.scale.saturating_sub(scale + right.scale);
    let narrow = (zeros <= MAX_PRECISION && extra == 0).then(|| product(left.digits, pow10(zeros))).flatten();
    match narrow {
        Some(dividend) => fit(divide_rounded(dividend, right.digits), precision),
        None => {
            // A dividend past 256 bits would leave a quotient past 38 digits.
            let dividend = I256::from(left.digits).checked_mul(wide_pow10(zeros))?;
            fit(divide_wide(dividend, wide_pow10(extra) * right.digits).try_into().ok()?, precision)
        }
    }
}

/// The whole part of the quotient, if a bigint holds it. `right` is not zero.
pub fn quotient(left: Decimal, right: Decimal) -> Option<i64> {
    let scale = left.scale.max(right.scale);
    match aligned(left, right) {
        Some((left, right)) => (left / right).try_into().ok(),
        None => (widened(left, scale) / widened(right, scale)).try_into().ok(),
    }
}

/// The remainder, at the greater of the two scales. `right` is not zero.
pub fn remainder(left: Decimal, right: Decimal) -> Decimal {
    let scale = left.scale.max(right.scale);
    let digits = match aligned(left, right) {
        Some((left, right)) => left % right,
        // It is no larger than either operand, and one of those has this scale already.
        None => (widened(left, scale) % widened(right, scale)).as_i128(),
    };
    Decimal::new(digits, MAX_PRECISION, scale)
}

/// The quotient, with a half rounded away from zero. `divisor` is not zero.
pub fn divide_wide(dividend: I256, divisor: I256) -> I256 {
    let (size, rest) = (dividend / divisor, (dividend % divisor).abs());
    if rest >= divisor.abs() - rest { size + dividend.signum() * divisor.signum() } else { size }
}

/// The product, unless it overflows. Most digits fit in 64 bits, where no check is needed.
#[inline]
fn product(left: i128, right: i128) -> Option<i128> {
    match (i64::try_from(left), i64::try_from(right)) {
        (Ok(left), Ok(right)) => Some(i128::from(left) * i128::from(right)),
        _ => left.checked_mul(right),
    }
}

/// The digits of both at the greater scale, if 128 bits hold them.
#[inline(always)]
fn aligned(left: Decimal, right: Decimal) -> Option<(i128, i128)> {
    let raised = |value: Decimal, other: Decimal| match other.scale.saturating_sub(value.scale) {
        0 => Some(value.digits),
        zeros => product(value.digits, pow10(zeros)),
    };
    raised(left, right).zip(raised(right, left))
}

fn wide_pow10(exponent: u8) -> I256 {
    I256::from(pow10(exponent / 2)) * pow10(exponent - exponent / 2)
}

#[inline(always)]
fn widened(value: Decimal, scale: u8) -> I256 {
    wide_product(value.digits, pow10(scale - value.scale))
}

#[cold]
fn wide_product(left: i128, right: i128) -> I256 {
    I256::from(left) * right
}

#[cold]
fn narrowed(digits: I256, dropped: u8, precision: u8) -> Option<i128> {
    fit(divide_wide(digits, wide_pow10(dropped)).try_into().ok()?, precision)
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;
    use crate::{
        decimal::{adjusted, shape},
        testing::check,
    };

    fn random(rng: &mut Rng) -> Decimal {
        let precision = rng.u8(1..=38);
        Decimal::new(rng.i128(..) % pow10(rng.u8(1..=precision)), precision, rng.u8(..=precision))
    }

    #[test]
    fn the_narrow_paths_agree_with_256_bits() {
        check(5000, |rng| {
            let (left, right) = (random(rng), random(rng));
            let exact = left.scale.max(right.scale);
            let whole = (left.precision - left.scale).max(right.precision - right.scale);
            let (precision, scale) = shape(adjusted(whole + exact + 1, exact));
            let sum = narrowed(widened(left, exact) + widened(right, exact), exact - scale, precision);
            assert_eq!(add(left, right, precision, scale), sum);

            let (precision, scale) = shape(adjusted(left.precision + right.precision + 1, left.scale + right.scale));
            let product = narrowed(I256::from(left.digits) * right.digits, left.scale + right.scale - scale, precision);
            assert_eq!(multiply(left, right, precision, scale), product);

            if right.digits != 0 {
                let quotient = divide_wide(widened(left, exact), widened(right, exact));
                assert_eq!(divide(left, right, 38, 0), narrowed(quotient, 0, 38));
            }
        });
    }
}
