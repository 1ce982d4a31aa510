//! Adds the stretches of sound lines to the automaton.

use std::{hash::BuildHasher, ops::Range};

use foldhash::fast::{FixedState, RandomState};
use hashbrown::HashMap;

use super::{DONE, END, NO_STEP, START, STEP_BYTES, STEP_TOKENS, Skeleton, Step, Then};
use crate::json::{
    node::{Tape, is_closing, is_opening},
    tokens::ESCAPED,
};

/// More would not stay in the cache. Such input most often has its data in its keys.
const MOST_STEPS: usize = 2048;
/// How many tokens are learnt from at a time, but for the rest of a line.
const LESSON: usize = 2048;

/// Holds a state's place until it has a step, and fits nowhere.
const VACANT: Step = Step {
    bytes: [END - 1; _],
    starts: [0; _],
    marks: [0; _],
    depths: [0; _],
    mask: 1,
    length: 1,
    tokens: 0,
    brackets: 0,
    then: Then::Step,
    next: NO_STEP,
    other: NO_STEP,
};

#[derive(Default)]
pub(super) struct Automaton {
    pub steps: Vec<Step>,
    states: HashMap<Place, u16, RandomState>,
    /// How many brackets are open in the line that is being learnt.
    depth: u8,
}

/// Where a value stands.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Place {
    /// A one, and then a bit for each open bracket, set for an object. This alone decides what may follow the value.
    nesting: u64,
    /// The hash of the last key, which tells what is likely to.
    key: u64,
}

impl Skeleton {
    /// Learns some lines that the kernels found no fault in, from the one that holds `token`.
    pub fn learn(&mut self, tape: &Tape, faults: &[u32], token: usize) {
        let mut first = memchr::memrchr(b'\n', &tape.marks[..token.min(tape.marks.len() - 1)]).unwrap_or(0) + 1;
        while first < token + LESSON
            && let Some(length) = memchr::memchr(b'\n', &tape.marks[first..])
        {
            let line = first..first + length + 1;
            let next_fault = faults.get(faults.partition_point(|&fault| (fault as usize) < first));
            first = line.end;
            if next_fault.is_none_or(|&fault| fault as usize >= line.end) {
                self.automaton.line(tape, line);
            }
        }
    }
}

impl Automaton {
    /// Gives up at what it cannot hold. The steps so far are sound all the same.
    fn line(&mut self, tape: &Tape, line: Range<usize>) -> Option<()> {
        if self.steps.is_empty() {
            self.steps.push(VACANT);
        }
        self.depth = 0;
        let start_of = |token: usize| tape.starts[token] as usize;
        let (mut state, mut place) = (START, Place { nesting: 1, key: 0 });
        let (mut first, mut at) = (line.start, if line.start == 1 { 0 } else { start_of(line.start - 1) + 1 });
        for token in line {
            let (mark, start) = (tape.marks[token], start_of(token));
            let (then, end) = match mark {
                b'\n' => {
                    let next = if start == tape.text.len() { DONE } else { START };
                    return self.stretch(tape, state, first..token + 1, at..start + 1, Then::Step, next);
                }
                b'"' | ESCAPED if tape.marks[token + 1] == b':' => {
                    // The mark of a key that is cut into steps would depend on a later one.
                    (mark != ESCAPED).then_some(())?;
                    place.key = FixedState::default().hash_one(tape.node(token).raw());
                    continue;
                }
                b'"' | ESCAPED => (Then::String, start + 1),
                b':' | b',' => continue,
                _ if is_opening(mark) => {
                    place.nesting = place.nesting.checked_mul(2)? | u64::from(mark == b'{');
                    continue;
                }
                _ if is_closing(mark) => {
                    place.nesting /= 2;
                    continue;
                }
                _ => (Then::Atom, start),
            };
            let next = match self.states.get(&place) {
                Some(&known) => known,
                None => self.vacancy().inspect(|&new| _ = self.states.insert(place, new))?,
            };
            self.stretch(tape, state, first..token + 1, at..end, then, next)?;
            (state, first, at) = (next, token + 1, tape.node(token).span().end);
        }
        None
    }

    /// Makes the `bytes`, which hold the starts of `tokens`, lead from `state` to `next`.
    fn stretch(
        &mut self,
        tape: &Tape,
        mut state: u16,
        mut tokens: Range<usize>,
        mut bytes: Range<usize>,
        then: Then,
        next: u16,
    ) -> Option<()> {
        loop {
            let too_many = tokens.clone().nth(STEP_TOKENS).map(|token| tape.starts[token] as usize);
            let end = too_many.unwrap_or(bytes.end).min(bytes.start + STEP_BYTES);
            let is_last = end == bytes.end && too_many.is_none();
            let length = end - bytes.start;
            let mut step = Step { length: length as u8, mask: ((1u64 << length) - 1) as u32, ..VACANT };
            for (byte, at) in step.bytes.iter_mut().zip(bytes.start..end) {
                *byte = tape.text.as_bytes().get(at).copied().unwrap_or(END);
            }
            for (lane, token) in
                tokens.clone().take_while(|&token| is_last || (tape.starts[token] as usize) < end).enumerate()
            {
                let mark = tape.marks[token];
                step.marks[lane] = if mark == ESCAPED { b'"' } else { mark };
                step.starts[lane] = tape.starts[token] - bytes.start as u32;
                step.brackets |= u8::from(is_opening(mark) || is_closing(mark)) << lane;
                self.depth -= u8::from(is_closing(mark));
                step.depths[lane] = self.depth;
                self.depth += u8::from(is_opening(mark));
                step.tokens += 1;
            }
            if is_last {
                return self.add(state, Step { then, next, ..step }).map(drop);
            }
            state = self.add(state, step)?;
            (tokens.start, bytes.start) = (tokens.start + step.tokens as usize, end);
        }
    }

    /// Gives the state that `step` leads to. If it names none, that is a state which nothing else leads to.
    fn add(&mut self, state: u16, mut step: Step) -> Option<u16> {
        let mut last = state as usize;
        loop {
            let known = &self.steps[last];
            if (known.bytes, known.then) == (step.bytes, step.then) {
                return Some(known.next);
            }
            if known.other == NO_STEP {
                break;
            }
            last = known.other as usize;
        }
        if step.next == NO_STEP {
            step.next = self.vacancy()?;
        }
        if self.steps[last].next != NO_STEP {
            self.steps[last].other = self.vacancy()?;
            last = self.steps[last].other as usize;
        }
        self.steps[last] = step;
        Some(step.next)
    }

    fn vacancy(&mut self) -> Option<u16> {
        let number = self.steps.len();
        (number < MOST_STEPS).then(|| self.steps.push(VACANT)).map(|()| number as u16)
    }
}
