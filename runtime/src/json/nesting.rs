//! The second pass: links each bracket to its match, and finds which tokens stand in an object.

use fearless_simd::{prelude::*, u8x64};
use fearless_simd_macros::simd;

use super::{MAX_DEPTH, tokens::Tokens};

/// The open brackets, from 1 up: twice the token's number, plus one for an object. Its size spares a bounds check.
pub(super) type Stack = [u32; (MAX_DEPTH + 2).next_power_of_two()];

/// A bit for each of 64 tokens.
pub(super) struct Nesting {
    /// The brackets after which the innermost container is an object.
    pub into_object: u64,
    /// Brackets that close nothing or go too deep, and line breaks that leave one open.
    pub wrong: u64,
}

#[simd]
pub(super) fn link<S: Simd>(simd: S, tokens: &mut Tokens, stack: &mut Stack, groups: &mut Vec<Nesting>) {
    groups.clear();
    let (links, mut depth) = (&mut tokens.links[..], 0);
    for first in (1..tokens.count).step_by(64) {
        let marks = &tokens.marks[first..][..64];
        let bytes = u8x64::from_slice(simd, marks);
        let steps = (bytes | 0x20).simd_eq(b'{') | (bytes | 0x20).simd_eq(b'}') | bytes.simd_eq(b'\n');
        let mut steps = steps.to_bitmask() & u64::MAX >> (first + 64).saturating_sub(tokens.count);
        let (mut into_object, mut wrong, mut previous) = (0, 0, 0);
        while steps != 0 {
            let bit = steps.trailing_zeros() as usize;
            let (token, mark) = (first + bit, marks[bit]);
            // The low two bits are 1 in a closing bracket, 2 in a line break and 3 in an opening bracket.
            let (change, limit) = (isize::from(mark & 3) - 2, usize::from(mark & 1) * MAX_DEPTH);
            let innermost = stack[depth % stack.len()];
            into_object |= previous * u64::from(innermost & 1);
            previous = 1 << bit;
            steps &= steps - 1;

            // Every token does the same, to save a branch. An opening bracket thus links itself to its container, and
            // both links are written over when the two close.
            stack[(depth + 1) % stack.len()] = (token as u32) << 1 | u32::from(mark >> 5 & 1);
            links[token] = innermost >> 1;
            links[innermost as usize >> 1] = token as u32;
            depth = depth.wrapping_add_signed(change);
            if depth > limit {
                rarely();
                wrong |= previous;
                depth = 0;
            }
        }
        into_object |= previous * u64::from(stack[depth] & 1);
        groups.push(Nesting { into_object, wrong });
    }
}

/// Keeps the path that calls it a branch. As conditional moves it would delay every token.
#[cold]
#[inline(always)]
fn rarely() {}
