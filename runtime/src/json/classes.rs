//! Finds which bytes are in strings and which start a token, as a bit for each byte.
//!
//! Each step is a loop of its own over many blocks. Those that carry nothing from block to block thus become vector
//! code, and the one that does stays short.

use fearless_simd::{prelude::*, u8x16, u8x64};

use crate::simd::{bits, prefix_xor};

/// How many blocks of 64 bytes are classified at once.
pub(super) const STRIDE: usize = 64;

/// Whether a line break ends a value, or is space like any other.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Layout {
    Lines,
    Free,
}

/// A mask for each block of a stride.
type Masks = [u64; STRIDE];

pub(super) struct Classes {
    pub tokens: Masks,
    /// The backslashes that open an escape within a string.
    pub escapes: Masks,
    /// The blocks with a control character in a string, each with those characters.
    pub controls_in_strings: Vec<(usize, u64)>,
    spaces_or_quotes: Masks,
    punctuation_or_quotes: Masks,
    controls: Masks,
    backslashes: Masks,
    /// Those that are not escaped.
    quotes: Masks,
    in_string: Masks,
    /// The bytes of numbers and words, from the block before the stride on.
    atoms: [u64; STRIDE + 1],
    /// All ones if the last stride ended within a string.
    still_in_string: u64,
    /// 1 if it ended in a backslash that opens an escape.
    still_escaping: u64,
}

impl Default for Classes {
    fn default() -> Classes {
        Classes {
            tokens: [0; _],
            escapes: [0; _],
            controls_in_strings: Vec::new(),
            spaces_or_quotes: [0; _],
            punctuation_or_quotes: [0; _],
            controls: [0; _],
            backslashes: [0; _],
            quotes: [0; _],
            in_string: [0; _],
            atoms: [0; _],
            still_in_string: 0,
            still_escaping: 0,
        }
    }
}

/// A table that gives back each of `bytes` for its low four bits, and matches no other byte.
const fn by_low_bits(mut bytes: &[u8]) -> [u8; 16] {
    let mut table = [0; 16];
    table[0] = 1;
    while let [byte, rest @ ..] = bytes {
        table[(*byte & 15) as usize] = *byte;
        bytes = rest;
    }
    table
}

impl Classes {
    /// Makes the next stride the start of a text.
    pub fn restart(&mut self) {
        (self.atoms[0], self.still_in_string, self.still_escaping) = (0, 0, 0);
    }

    pub fn ends_in_string(&self) -> bool {
        self.still_in_string != 0
    }

    /// Whether a string in a stride of `count` blocks has an escape or a control character.
    #[inline(always)]
    pub fn has_unusual_strings(&self, count: usize) -> bool {
        self.escapes[..count].iter().fold(0, |any, escapes| any | escapes) != 0 || !self.controls_in_strings.is_empty()
    }

    /// Classifies the next stride of the text: `blocks`, and then any `last` one. Gives the number of them.
    #[inline(always)]
    pub fn fill<S: Simd>(&mut self, simd: S, blocks: &[[u8; 64]], last: Option<&[u8; 64]>, layout: Layout) -> usize {
        let spaces = match layout {
            Layout::Lines => const { by_low_bits(b"\" \t\r") },
            Layout::Free => const { by_low_bits(b"\" \t\r\n") },
        };
        let spaces = u8x64::block_splat(u8x16::load_array(simd, spaces));
        for (at, block) in blocks.iter().enumerate().take(STRIDE) {
            self.compare(simd, at, block, spaces);
        }
        if let Some(last) = last {
            self.compare(simd, blocks.len(), last, spaces);
        }
        let count = STRIDE.min(blocks.len() + usize::from(last.is_some()));
        for at in 0..count {
            self.find_strings(at, 0);
        }
        self.join_strings(count, layout, |at| blocks.get(at).or(last).map_or(&[], |block| &block[..]));
        for at in 0..count {
            let outside = !(self.in_string[at] | self.spaces_or_quotes[at]);
            self.atoms[at + 1] = outside & !(self.punctuation_or_quotes[at] | self.controls[at]);
            self.tokens[at] = self.quotes[at] & self.in_string[at] | outside;
            self.escapes[at] &= self.in_string[at];
        }
        for at in 0..count {
            self.tokens[at] &= !(self.atoms[at + 1] & (self.atoms[at + 1] << 1 | self.atoms[at] >> 63));
        }
        self.atoms[0] = self.atoms[count];
        count
    }

    #[inline(always)]
    fn compare<S: Simd>(&mut self, simd: S, at: usize, block: &[u8; 64], spaces: u8x64<S>) {
        let bytes = u8x64::load_array_ref(simd, block);
        // Setting 0x20 makes square brackets curly. It lets in three control characters, which end an atom in any case.
        let punctuation = u8x64::block_splat(u8x16::load_array(simd, const { by_low_bits(b"\"{}:,") }));
        self.punctuation_or_quotes[at] =
            punctuation.swizzle_dyn_within_blocks(bytes & 15).simd_eq(bytes | 0x20).to_bitmask();
        self.spaces_or_quotes[at] = spaces.swizzle_dyn_within_blocks(bytes & 15).simd_eq(bytes).to_bitmask();
        self.controls[at] = bytes.simd_le(0x1f).to_bitmask();
        self.backslashes[at] = bytes.simd_eq(b'\\').to_bitmask();
    }

    /// Takes a block to start outside strings. `escaping` is 1 if its first byte is escaped.
    #[inline(always)]
    fn find_strings(&mut self, at: usize, escaping: u64) {
        self.escapes[at] = opening_backslashes(self.backslashes[at] & !escaping);
        let quotes = self.spaces_or_quotes[at] & self.punctuation_or_quotes[at];
        self.quotes[at] = quotes & !(self.escapes[at] << 1 | escaping);
        self.in_string[at] = prefix_xor(self.quotes[at]);
    }

    /// Carries strings and escapes from each block into the next.
    #[inline(always)]
    fn join_strings<'a>(&mut self, count: usize, layout: Layout, block: impl Fn(usize) -> &'a [u8]) {
        let (mut in_string, mut escaping) = (self.still_in_string, self.still_escaping);
        self.controls_in_strings.clear();
        for at in 0..count {
            if (self.in_string[at] ^ in_string) & self.controls[at] | escaping != 0 {
                self.mend(at, in_string, escaping, layout, block(at));
            }
            self.in_string[at] ^= in_string;
            (in_string, escaping) = ((self.in_string[at] as i64 >> 63) as u64, self.escapes[at] >> 63);
        }
        (self.still_in_string, self.still_escaping) = (in_string, escaping);
    }

    /// Sees to a block that starts with an escaped byte, or has a control character in a string.
    #[cold]
    fn mend(&mut self, at: usize, starts_in_string: u64, escaping: u64, layout: Layout, block: &[u8]) {
        self.find_strings(at, escaping);
        let mut controls = 0;
        for bit in bits(self.controls[at]) {
            if (self.in_string[at] ^ starts_in_string) >> bit & 1 == 1 {
                controls |= 1 << bit;
                // A string that is never closed must not take the lines after it.
                if block[bit] == b'\n' && layout == Layout::Lines {
                    self.in_string[at] ^= u64::MAX << bit;
                }
            }
        }
        self.controls_in_strings.push((at, controls));
    }
}

/// The first, third, fifth... of each run of backslashes.
#[inline(always)]
fn opening_backslashes(backslashes: u64) -> u64 {
    const EVEN: u64 = 0x5555_5555_5555_5555;
    let run_starts = backslashes & !(backslashes << 1);
    // Adding one to the start of a run clears it.
    let odd_runs = backslashes & backslashes.wrapping_add(run_starts & EVEN);
    backslashes & (EVEN ^ odd_runs)
}
