//! A short cut for texts that repeat their shapes, as logs do.
//!
//! The skeleton of a text is all but its strings, numbers and words: the keys, the punctuation and the space. Once the
//! kernels have accepted a stretch of it at some nesting, the same bytes at the same nesting need only be recognised.
//! The stretches make an automaton, and following it gives the tokens that the kernels would.

mod follow;
mod learn;
#[cfg(test)]
mod tests;

use fearless_simd::Level;

use super::tokens::Tokens;
use crate::simd::dispatch;

/// The most bytes and tokens in a step. A longer stretch takes several.
const STEP_BYTES: usize = 32;
const STEP_TOKENS: usize = 8;
/// Stands just after a text. UTF-8 has no such byte.
const END: u8 = 0xff;
/// A state is the number of its first step.
const START: u16 = 0;
/// Neither is the number of a step.
const DONE: u16 = u16::MAX - 1;
const NO_STEP: u16 = u16::MAX;

/// Small inputs end before learning would pay.
const FIRST_PAUSE: usize = 1 << 16;
const MOST_CREDIT: usize = 1 << 20;
/// What a text that fails costs, in texts that succeed.
const FAILURE: usize = 3;
/// With fewer bytes than this for each step that is tried in vain, the kernels are quicker.
const BYTES_PER_MISS: usize = 24;

/// What follows a step's bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Then {
    Step,
    /// The bytes end in its opening quote.
    String,
    /// A number or a word. It is the step's last token.
    Atom,
}

#[derive(Clone, Copy)]
#[repr(align(32))]
struct Step {
    bytes: [u8; STEP_BYTES],
    /// From the first of the bytes.
    starts: [u32; STEP_TOKENS],
    marks: [u8; STEP_TOKENS],
    /// For each bracket, how many others are around it.
    depths: [u8; STEP_TOKENS],
    /// A bit for each of the bytes.
    mask: u32,
    length: u8,
    tokens: u16,
    /// A bit for each token that is a bracket.
    brackets: u8,
    then: Then,
    /// The state that it leads to.
    next: u16,
    /// The step to try if this one does not fit.
    other: u16,
}

pub(super) struct Skeleton {
    automaton: learn::Automaton,
    room: Option<Box<follow::Room>>,
    /// In bytes: texts that succeed add to it, and those that fail use it up.
    credit: usize,
    /// The bytes to leave to the kernels before trying again, and how many that was at first.
    pause: usize,
    last_pause: usize,
}

impl Default for Skeleton {
    fn default() -> Skeleton {
        Skeleton::after(FIRST_PAUSE)
    }
}

/// Why a text is left to the kernels.
pub(super) enum Declined {
    /// Or the text is too long.
    Paused,
    /// No step fits after so many tokens.
    Unknown(usize),
}

impl Skeleton {
    pub fn after(pause: usize) -> Skeleton {
        Skeleton {
            automaton: Default::default(),
            room: Default::default(),
            credit: MOST_CREDIT,
            pause,
            last_pause: pause,
        }
    }

    /// Lists and links the tokens of a text that has only known stretches and sound values.
    pub fn follow(&mut self, level: Level, text: &[u8], tokens: &mut Tokens) -> Result<(), Declined> {
        if self.pause > 0 || text.len() > follow::LONGEST_TEXT {
            self.pause = self.pause.saturating_sub(text.len());
            return Err(Declined::Paused);
        }
        let (steps, room) = (&self.automaton.steps[..], self.room.get_or_insert_default());
        let misses = dispatch!(level, simd => follow::follow(simd, steps, text, room, tokens));
        if misses.is_some_and(|misses| misses * BYTES_PER_MISS <= text.len()) {
            self.credit = MOST_CREDIT.min(self.credit + text.len());
        } else if let Some(left) = self.credit.checked_sub(FAILURE * text.len()) {
            self.credit = left;
        } else {
            // The input may yet change, but each trial costs less of the whole.
            *self = Skeleton::after(self.last_pause.saturating_mul(2).max(16 * MOST_CREDIT));
            return Err(Declined::Paused);
        }
        misses.map(drop).ok_or(Declined::Unknown(tokens.count))
    }
}
