//! The third pass: checks the order of the tokens, 64 at a time, and the spelling of numbers and words.
//!
//! Once it is known which tokens stand in an object, JSON's grammar is a rule about neighbours, which masks can check.

use fearless_simd::{prelude::*, u8x64};
use fearless_simd_macros::simd;

use super::{
    atom,
    nesting::{INTO_OBJECT, WRONG},
    tokens::{ESCAPED, Tokens},
};
use crate::simd::bits;

/// A bit for each of 64 tokens.
struct Kinds {
    open_object: u64,
    open_array: u64,
    close_object: u64,
    close_array: u64,
    colon: u64,
    comma: u64,
    line_end: u64,
    string: u64,
    number: u64,
    /// `true`, `false`, `null`, or something that is not JSON.
    word: u64,
}

/// Whether the token before a group had each property: 1 or 0.
#[derive(Default)]
struct Carry {
    in_object: u64,
    opens_object: u64,
    opens_array: u64,
    ends_line: u64,
    before_key: u64,
    is_key: u64,
    before_value: u64,
    ends_value: u64,
}

/// Lists the tokens that cannot stand where they do, in order. A comma between whole values is not among them.
#[simd]
pub(super) fn check<S: Simd>(simd: S, text: &[u8], tokens: &Tokens, notes: &[u8], faults: &mut Vec<u32>) {
    faults.clear();
    let mut carry = Carry { ends_line: 1, before_value: 1, ..Carry::default() };
    for first in (1..tokens.count).step_by(64) {
        let live = tokens.live_from(first);
        let (kinds, notes) =
            (Kinds::of(simd, &tokens.marks[first..][..64]), u8x64::from_slice(simd, &notes[first..][..64]));
        let into_object = notes.simd_eq(INTO_OBJECT).to_bitmask() & kinds.changes_depth();
        let badly_nested = notes.simd_eq(WRONG).to_bitmask() & kinds.changes_depth();
        let mut wrong = live & (badly_nested | out_of_order(&kinds, into_object, &mut carry));

        let starts = &tokens.starts[first..][..65];
        // Only space may stand between an atom and the next token.
        let fills = |bit: usize, length: usize| {
            let (end, next) = (starts[bit] as usize + length, starts[bit + 1] as usize);
            end == next || text[end..next].iter().all(|&byte| atom::is_space(byte))
        };
        for bit in bits(kinds.number & live) {
            if !atom::number_length(simd, &text[starts[bit] as usize..]).is_some_and(|length| fills(bit, length)) {
                wrong |= 1 << bit;
            }
        }
        for bit in bits(kinds.word & live) {
            if !atom::word_length(&text[starts[bit] as usize..]).is_some_and(|length| fills(bit, length)) {
                wrong |= 1 << bit;
            }
        }
        if wrong != 0 {
            faults.extend(bits(wrong).map(|bit| (first + bit) as u32));
        }
    }
}

impl Kinds {
    #[inline(always)]
    fn of<S: Simd>(simd: S, marks: &[u8]) -> Kinds {
        let marks = u8x64::from_slice(simd, marks);
        let mut kinds = Kinds {
            open_object: marks.simd_eq(b'{').to_bitmask(),
            open_array: marks.simd_eq(b'[').to_bitmask(),
            close_object: marks.simd_eq(b'}').to_bitmask(),
            close_array: marks.simd_eq(b']').to_bitmask(),
            colon: marks.simd_eq(b':').to_bitmask(),
            comma: marks.simd_eq(b',').to_bitmask(),
            line_end: marks.simd_eq(b'\n').to_bitmask(),
            string: (marks.simd_eq(b'"') | marks.simd_eq(ESCAPED)).to_bitmask(),
            number: (marks - b'-').simd_le(b'9' - b'-').to_bitmask(),
            word: 0,
        };
        kinds.word = !(kinds.changes_depth() | kinds.colon | kinds.comma | kinds.string | kinds.number);
        kinds
    }

    #[inline(always)]
    fn changes_depth(&self) -> u64 {
        self.open_object | self.open_array | self.close_object | self.close_array | self.line_end
    }
}

/// The tokens that may not follow the one before them.
#[inline(always)]
fn out_of_order(kinds: &Kinds, into_object: u64, carry: &mut Carry) -> u64 {
    let after = |mask: u64, carry: &mut u64| mask << 1 | std::mem::replace(carry, mask >> 63);

    // Adding one just after a bracket flips every bit up to the next bracket.
    let level = !kinds.changes_depth();
    let in_object = into_object | (level & !level.wrapping_add(into_object << 1 | carry.in_object));
    let was_in_object = after(in_object, &mut carry.in_object);

    let wants_key = after(kinds.open_object | (kinds.comma & in_object), &mut carry.before_key);
    let key = wants_key & kinds.string;
    let wants_colon = after(key, &mut carry.is_key);
    let before_value = kinds.colon | kinds.open_array | (kinds.comma & !in_object) | kinds.line_end;
    let wants_value = after(before_value, &mut carry.before_value);
    let scalar = (kinds.string & !key) | kinds.number | kinds.word;
    let wants_end = after(scalar | kinds.close_object | kinds.close_array, &mut carry.ends_value);

    let empty = (kinds.close_object & after(kinds.open_object, &mut carry.opens_object))
        | (kinds.close_array & after(kinds.open_array, &mut carry.opens_array))
        | (kinds.line_end & after(kinds.line_end, &mut carry.ends_line));
    let value = scalar | kinds.open_object | kinds.open_array;
    let end =
        kinds.comma | kinds.line_end | (kinds.close_object & was_in_object) | (kinds.close_array & !was_in_object);
    !(key | empty | (wants_colon & kinds.colon) | (wants_value & value) | (wants_end & end))
}
