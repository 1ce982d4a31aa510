//! Functions of whole numbers: their bits, and their digits in other bases.

use crate::{
    Arena, Error, Result, Type, Typed, Value,
    error::quoted,
    function::{NotNull, functions},
};

const BITMAP_BITS: i64 = 32_768;

fn write_digits(out: &mut String, value: u64, base: u32) {
    let base = u64::from(base);
    let places = (0..=value.checked_ilog(base).unwrap_or(0)).rev();
    let digits = places.filter_map(|place| char::from_digit((value / base.pow(place) % base) as u32, 36));
    out.extend(digits.map(|digit| digit.to_ascii_uppercase()));
}

/// The width of an integer type.
pub(crate) fn bits(ty: Type) -> i32 {
    match ty {
        Type::TinyInt => 8,
        Type::SmallInt => 16,
        Type::Int => 32,
        _ => 64,
    }
}

functions!(
    /// The product of the numbers from 1 to this one, or null unless it is from 0 to 20.
    #[sql("factorial(INT) -> BIGINT")]
    #[example("factorial(5)", "120")]
    pub fn factorial(number: i32) -> Option<i64> {
        (0..=20).contains(&number).then(|| (1..=i64::from(number)).product())
    }

    /// The binary digits of a number's 64 bits.
    #[sql("bin(BIGINT) -> STRING")]
    #[example("bin(13)", "1101")]
    pub fn bin(number: i64, arena: &Arena) -> &str {
        arena.text(|out| write_digits(out, number as u64, 2))
    }

    /// The hexadecimal digits of a number's 64 bits.
    #[sql("hex(BIGINT) -> STRING")]
    #[example("hex(255)", "FF")]
    pub fn hex(number: i64, arena: &Arena) -> &str {
        arena.text(|out| write_digits(out, number as u64, 16))
    }

    /// A number's digits in another base, from 2 to 36. The result has a sign only if that base is given as negative.
    #[sql("conv(STRING, INT, INT) -> STRING")]
    #[example("conv('ff', 16, 2)", "11111111")]
    pub fn conv<'a>(number: &str, from: i32, to: i32, arena: &'a Arena) -> Result<Option<&'a str>> {
        let (number, base) = (number.trim_matches(' '), to.unsigned_abs());
        if !(2..=36).contains(&from) || !(2..=36).contains(&base) || number.is_empty() {
            return Ok(None);
        }
        let mut digits =
            number.strip_prefix('-').unwrap_or(number).chars().map_while(|digit| digit.to_digit(from as u32));
        let size = digits.try_fold(0_u64, |sum, digit| sum.checked_mul(from as u64)?.checked_add(digit.into()));
        let size =
            size.ok_or_else(|| Error::new("ARITHMETIC_OVERFLOW", format!("{} overflows 64 bits", quoted(number))))?;
        let (negative, high) = (number.starts_with('-'), size.cast_signed() < 0);
        let size = match (to > 0, negative, high) {
            (true, true, true) => u64::MAX,
            (true, true, false) | (false, _, true) => size.wrapping_neg(),
            _ => size,
        };
        Ok(Some(arena.text(|out| {
            out.extend((to < 0 && (negative || high)).then_some('-'));
            write_digits(out, size, base);
        })))
    }

    /// The number of bits that are set, of 64.
    #[sql("bit_count(INTEGRAL) -> INT")]
    #[sql("bit_count(STRICT BOOLEAN) -> INT")]
    #[example("bit_count(13)", "3")]
    pub fn bit_count(number: NotNull<Value>) -> i32 {
        number.integer().unwrap_or((number == Value::Bool(true)).into()).count_ones() as i32
    }

    /// The number of bits that are set in a bitmap.
    #[sql("bitmap_count(STRICT BINARY) -> BIGINT")]
    #[example("bitmap_count(x'1010')", "2")]
    pub fn bitmap_count(bitmap: &[u8]) -> i64 {
        bitmap.iter().map(|byte| i64::from(byte.count_ones())).sum()
    }

    /// Which bitmap of 32,768 bits stands for a number.
    #[sql("bitmap_bucket_number(BIGINT) -> BIGINT")]
    #[example("bitmap_bucket_number(32769)", "2")]
    pub fn bitmap_bucket_number(number: i64) -> i64 {
        if number > 0 { (number - 1) / BITMAP_BITS + 1 } else { number / BITMAP_BITS }
    }

    /// Which bit of its bitmap stands for a number.
    #[sql("bitmap_bit_position(BIGINT) -> BIGINT")]
    #[example("bitmap_bit_position(32769)", "0")]
    pub fn bitmap_bit_position(number: i64) -> i64 {
        (if number > 0 { number - 1 } else { number.wrapping_neg() }) % BITMAP_BITS
    }

    /// The bit at a position, from 0 for the lowest.
    #[sql("bit_get(INTEGRAL, INT) -> TINYINT")]
    #[sql("getbit(INTEGRAL, INT) -> TINYINT")]
    #[example("bit_get(13, 2)", "1")]
    pub fn bit_get(number: NotNull<Typed>, position: i32) -> Result<i8> {
        if !(0..bits(number.ty)).contains(&position) {
            let message = format!("{} has no bit {position}", number.ty.sql());
            return Err(Error::new("INVALID_PARAMETER_VALUE.BIT_POSITION_RANGE", message));
        }
        Ok((number.value.integer().unwrap_or(0) >> position & 1) as i8)
    }
);
