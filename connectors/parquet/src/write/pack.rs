//! Parquet's encodings of integers in few bits.

/// How many bits `number` needs.
pub fn width_of(number: u64) -> usize {
    (u64::BITS - number.leading_zeros()) as usize
}

fn put_varint(out: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

fn put_zigzag(out: &mut Vec<u8>, number: i64) {
    put_varint(out, (number << 1 ^ number >> 63) as u64);
}

/// Appends `width` bits of each value, the lowest first. Zeros make the values up to a multiple of eight.
pub fn put_packed<T: Copy + Default + Into<u64>>(out: &mut Vec<u8>, values: &[T], width: usize) {
    let (groups, rest) = values.as_chunks::<8>();
    let start = out.len();
    // Whole words are stored, so the last reaches past the end.
    out.resize(start + groups.len() * width + 8, 0);
    let (mut bits, whole) = (Bits { out: &mut out[start..], at: 0, word: 0, filled: 0 }, groups.as_flattened());
    match width {
        ..=7 => bits.put_each::<_, 8>(whole, width),
        8..=14 => bits.put_each::<_, 4>(whole, width),
        15..=28 => bits.put_each::<_, 2>(whole, width),
        29..=56 => bits.put_each::<_, 1>(whole, width),
        _ => whole.iter().map(|&value| value.into()).for_each(|value: u64| {
            bits.put(value & 0xffff_ffff, 32);
            bits.put(value >> 32, width - 32);
        }),
    }
    out.truncate(start + groups.len() * width);
    if !rest.is_empty() {
        put_packed(out, &std::array::from_fn::<_, 8, _>(|at| rest.get(at).copied().unwrap_or_default()), width);
    }
}

struct Bits<'a> {
    out: &'a mut [u8],
    at: usize,
    /// The bits of the byte that is not yet full.
    word: u64,
    filled: usize,
}

impl Bits<'_> {
    /// `width` is at most 56.
    #[inline(always)]
    fn put(&mut self, value: u64, width: usize) {
        self.word |= value << self.filled;
        self.filled += width;
        self.out[self.at..self.at + 8].copy_from_slice(&self.word.to_le_bytes());
        self.at += self.filled / 8;
        self.word >>= self.filled & !7;
        self.filled &= 7;
    }

    #[inline(always)]
    fn put_each<T: Copy + Into<u64>, const AT_ONCE: usize>(&mut self, values: &[T], width: usize) {
        for some in values.as_chunks::<AT_ONCE>().0 {
            self.put(some.iter().rev().fold(0, |word, &value| word << width | value.into()), AT_ONCE * width);
        }
    }
}

/// A run of the hybrid encoding: `count` times `value`.
pub fn put_run(out: &mut Vec<u8>, value: u64, count: usize, width: usize) {
    put_varint(out, (count as u64) << 1);
    out.extend_from_slice(&value.to_le_bytes()[..width.div_ceil(8)]);
}

/// The hybrid encoding, of runs and packed groups of eight. Only a multiple of eight values may have more after them.
pub fn put_hybrid<T: Copy + Default + Eq + Into<u64>>(out: &mut Vec<u8>, mut values: &[T], width: usize) {
    // A shorter run saves less than it costs to write and to read.
    let shortest_run = if width < 4 { 32 } else { 16 };
    while !values.is_empty() {
        let is_run = |some: &[T]| some.iter().fold(true, |same, value| same & (*value == some[0]));
        let mixed = values.chunks(shortest_run).take_while(|some| !is_run(some)).map(<[T]>::len).sum::<usize>();
        // Old readers take a group's header for one byte.
        for groups in values[..mixed].chunks(63 * 8) {
            put_varint(out, (groups.len().div_ceil(8) as u64) << 1 | 1);
            put_packed(out, groups, width);
        }
        values = &values[mixed..];
        if let Some(&first) = values.first() {
            let count = values.iter().take_while(|&&value| value == first).count();
            put_run(out, first.into(), count, width);
            values = &values[count..];
        }
    }
}

/// `DELTA_BINARY_PACKED`, of integers of four or eight bytes in the plain encoding. There must be at least one.
pub fn put_deltas<const WIDTH: usize>(out: &mut Vec<u8>, plain: &[u8]) {
    const BLOCK: usize = 128;
    const PARTS: usize = 4;
    let values = plain.as_chunks::<WIDTH>().0;
    // Differences wrap around at the integers' own width.
    let wrapped = |number: i64| number << (64 - 8 * WIDTH) >> (64 - 8 * WIDTH);
    let integer = |bytes: &[u8; WIDTH]| {
        let mut word = [0; 8];
        word[..WIDTH].copy_from_slice(bytes);
        i64::from_le_bytes(word)
    };
    [BLOCK, PARTS, values.len()].iter().for_each(|&number| put_varint(out, number as u64));
    put_zigzag(out, wrapped(integer(&values[0])));
    for (after, before) in values[1..].chunks(BLOCK).zip(values.chunks(BLOCK)) {
        let (mut deltas, mut least) = ([0u64; BLOCK], i64::MAX);
        for ((delta, after), before) in deltas.iter_mut().zip(after).zip(before) {
            *delta = wrapped(integer(after).wrapping_sub(integer(before))) as u64;
            least = least.min(*delta as i64);
        }
        deltas[..after.len()].iter_mut().for_each(|delta| *delta = delta.wrapping_sub(least as u64));
        let parts = deltas.as_chunks::<{ BLOCK / PARTS }>().0;
        let widths: [u8; PARTS] =
            std::array::from_fn(|part| width_of(parts[part].iter().fold(0, |all, delta| all | delta)) as u8);
        put_zigzag(out, least);
        out.extend_from_slice(&widths);
        for (part, width) in parts.iter().zip(widths).filter(|&(_, width)| width > 0) {
            put_packed(out, part, width.into());
        }
    }
}
