//! The second pass: links each bracket to its match, and finds which tokens stand in an object.

use fearless_simd::{prelude::*, u8x64};
use fearless_simd_macros::simd;

use super::{MAX_DEPTH, places, tokens::Tokens};

/// After this bracket the innermost container is an object.
pub(super) const INTO_OBJECT: u8 = 1;
/// A bracket that closes nothing or goes too deep, or a line break that leaves one open.
pub(super) const WRONG: u8 = 2;

pub(super) struct Nesting {
    /// For each bracket and line break, by its token's number: [`INTO_OBJECT`], [`WRONG`] or neither.
    pub notes: Vec<u8>,
    /// The open brackets, from 1 up: twice the token's number, plus one for an object. Its size spares a bounds check.
    stack: [u32; (MAX_DEPTH + 2).next_power_of_two()],
    masks: Vec<u64>,
    steps: Vec<u32>,
}

impl Default for Nesting {
    fn default() -> Nesting {
        Nesting { notes: Vec::new(), stack: [0; _], masks: Vec::new(), steps: Vec::new() }
    }
}

#[simd]
pub(super) fn link<S: Simd>(simd: S, tokens: &mut Tokens, nesting: &mut Nesting) {
    let Nesting { notes, stack, masks, steps } = nesting;
    masks.clear();
    for first in (1..tokens.count).step_by(64) {
        let bytes = u8x64::from_slice(simd, &tokens.marks[first..][..64]);
        let steps = (bytes | 0x20).simd_eq(b'{') | (bytes | 0x20).simd_eq(b'}') | bytes.simd_eq(b'\n');
        masks.push(steps.to_bitmask() & tokens.live_from(first));
    }
    let size = tokens.marks.len();
    notes.resize(size, 0);
    // With one length for all three, one check serves them all.
    let (marks, links, notes) = (&tokens.marks[..size], &mut tokens.links[..size], &mut notes[..size]);
    let (mut depth, mut innermost) = (0, 0);
    let steps = places::listed(simd, masks, 1, steps);
    for &token in steps {
        let mark = marks[token as usize];
        // The low two bits are 1 in a closing bracket, 2 in a line break and 3 in an opening bracket.
        let (change, limit) = (isize::from(mark & 3) - 2, usize::from(mark & 1) * MAX_DEPTH);
        // Every token does the same, to save a branch. An opening bracket thus links itself to its container, and both
        // links are written over when the two close.
        stack[(depth + 1) % stack.len()] = token << 1 | u32::from(mark >> 5 & 1);
        links[token as usize] = innermost >> 1;
        depth = depth.wrapping_add_signed(change);
        if depth > limit {
            rarely();
            (depth, innermost, notes[token as usize]) = (0, 0, WRONG);
            continue;
        }
        innermost = stack[depth % stack.len()];
        notes[token as usize] = innermost as u8 & INTO_OBJECT;
    }
    // In the loop above, a store whose place comes from the stack would hold up each load after it.
    for &token in steps {
        links[links[token as usize] as usize] = token;
    }
}

/// Keeps the path that calls it a branch. As conditional moves it would delay every token.
#[cold]
#[inline(always)]
fn rarely() {}
