//! Reads the encoding of levels and of a dictionary's keys: runs of one number, and runs of numbers in a few bits each.

use bytes::Bytes;

pub(super) struct Runs {
    bytes: Bytes,
    /// In bits.
    width: usize,
    /// Where the next run starts.
    next: usize,
    /// The numbers that are left of this one.
    left: usize,
    run: Run,
}

enum Run {
    Repeated(usize),
    /// The bit at which the next number starts.
    Packed(usize),
}

/// Takes a number that has seven bits in each byte.
fn varint(bytes: &mut &[u8]) -> Option<usize> {
    let number = bytes.split_off(..=bytes.iter().take(5).position(|&byte| byte < 0x80)?)?;
    Some(number.iter().rev().fold(0, |number, &byte| number << 7 | usize::from(byte & 0x7f)))
}

impl Runs {
    pub fn new(bytes: Bytes, width: u8) -> Option<Runs> {
        (width <= 32).then_some(Runs { bytes, width: width.into(), next: 0, left: 0, run: Run::Repeated(0) })
    }

    /// Passes over the next `count` numbers if it is quick to see that each is `number`.
    pub fn pass_repeated(&mut self, number: usize, count: usize) -> Option<bool> {
        self.start_run()?;
        let passes = matches!(self.run, Run::Repeated(repeated) if repeated == number) && self.left >= count;
        self.left -= if passes { count } else { 0 };
        Some(passes)
    }

    /// `None` if there are too few.
    pub fn read(&mut self, mut out: &mut [usize]) -> Option<()> {
        while !out.is_empty() {
            self.start_run()?;
            let numbers = out.split_off_mut(..self.left.min(out.len()))?;
            self.left -= numbers.len();
            match &mut self.run {
                Run::Repeated(number) => numbers.fill(*number),
                Run::Packed(bit) => {
                    unpack(&self.bytes, *bit, self.width, numbers)?;
                    *bit += numbers.len() * self.width;
                }
            }
        }
        Some(())
    }

    fn start_run(&mut self) -> Option<()> {
        while self.left == 0 {
            let mut rest = self.bytes.get(self.next..)?;
            let header = varint(&mut rest)?;
            let (start, count) = (self.bytes.len() - rest.len(), header / 2);
            (self.run, self.left, self.next) = match header % 2 {
                0 => (Run::Repeated(number_at(rest, 0, self.width)?), count, start + self.width.div_ceil(8)),
                _ => (Run::Packed(start * 8), count * 8, start + count * self.width),
            };
        }
        Some(())
    }
}

fn number_at(bytes: &[u8], bit: usize, width: usize) -> Option<usize> {
    let word =
        bytes.get(bit / 8..(bit + width).div_ceil(8))?.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
    Some((word >> (bit % 8) & !(!0 << width)) as usize)
}

fn unpack(bytes: &[u8], mut bit: usize, width: usize, mut out: &mut [usize]) -> Option<()> {
    macro_rules! eights_by_width {
        ($rest:expr, $($width:literal)*) => {
            match width {
                $($width => eights::<$width>($rest, out),)*
                _ => 0,
            }
        };
    }
    while !out.is_empty() {
        if bit.is_multiple_of(8) {
            let done = eights_by_width!(bytes.get(bit / 8..)?, 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20);
            (bit, out) = (bit + done * width, &mut out[done..]);
        }
        if let Some(number) = out.split_off_first_mut() {
            *number = number_at(bytes, bit, width)?;
            bit += width;
        }
    }
    Some(())
}

/// Unpacks eight numbers at a time, as long as whole words can be loaded, and tells how many there were.
fn eights<const WIDTH: usize>(mut bytes: &[u8], out: &mut [usize]) -> usize {
    let mut done = 0;
    for eight in out.as_chunks_mut::<8>().0 {
        let Some(window) = bytes.get(..WIDTH + 4) else { break };
        for (at, number) in eight.iter_mut().enumerate() {
            let word = window[at * WIDTH / 8..].first_chunk().map_or(0, |&word| u32::from_le_bytes(word));
            *number = (word >> (at * WIDTH % 8) & !(!0 << WIDTH)) as usize;
        }
        (bytes, done) = (&bytes[WIDTH..], done + 8);
    }
    done
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    #[test]
    fn gives_the_numbers_that_were_written_a_bit_at_a_time() {
        let rng = &mut Rng::with_seed(6);
        for width in (0..=32).cycle().take(200) {
            let (mut bytes, mut numbers) = (Vec::new(), Vec::new());
            for _ in 0..rng.usize(..8) {
                let (count, is_packed) = (rng.usize(..20), rng.bool());
                let run = Vec::from_iter((0..if is_packed { count * 8 } else { 1 }).map(|_| rng.usize(..1 << width)));
                let bits = Vec::from_iter(run.iter().flat_map(|number| (0..width).map(move |bit| number >> bit & 1)));
                bytes.push(count as u8 * 2 + u8::from(is_packed));
                bytes.extend(bits.chunks(8).map(|bits| bits.iter().rev().fold(0, |byte, &bit| byte << 1 | bit as u8)));
                numbers.extend(run.repeat(if is_packed { 1 } else { count }));
            }
            let (mut runs, mut rest) = (Runs::new(bytes.into(), width).unwrap(), &numbers[..]);
            while let Some(&first) = rest.first() {
                let expected = rest.split_off(..rng.usize(1..=rest.len().min(70))).unwrap();
                let mut found = vec![first; expected.len()];
                if !runs.pass_repeated(first, found.len()).unwrap() {
                    runs.read(&mut found).unwrap();
                }
                assert_eq!(found, expected);
            }
            assert_eq!(runs.read(&mut [0]), None);
        }
    }
}
