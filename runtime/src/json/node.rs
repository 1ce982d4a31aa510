//! A value within a checked text. Nothing is decoded until it is asked for.

use std::{fmt, ops::Range};

use super::{
    escape, number,
    tokens::{ESCAPED, Tokens},
};
use crate::Arena;

/// A text and its tokens. A member of an object is a key, a colon and a value, with a comma before the next.
#[derive(Clone, Copy)]
pub(super) struct Tape<'a> {
    pub text: &'a str,
    pub marks: &'a [u8],
    pub starts: &'a [u32],
    pub links: &'a [u32],
}

impl<'a> Tape<'a> {
    pub fn new(text: &'a str, tokens: &'a Tokens) -> Tape<'a> {
        let Tokens { count, marks, starts, links, .. } = tokens;
        Tape { text, marks: &marks[..*count], starts: &starts[..*count], links: &links[..*count] }
    }

    /// The first value, with the tokens copied to `arena` and `text` for the same text where it will last.
    pub fn keep<'b>(&self, text: &'b str, arena: &'b Arena) -> Node<'b> {
        let (marks, starts, links) = (arena.slice(self.marks), arena.slice(self.starts), arena.slice(self.links));
        arena.one(Tape { text, marks, starts, links }).node(1)
    }

    #[inline]
    pub fn node(&'a self, token: usize) -> Node<'a> {
        Node { tape: self, token }
    }

    /// The token that closes this one, in a text that may be faulty, where only a pair of links can be trusted.
    pub fn closing_bracket(&self, token: usize) -> Option<usize> {
        let last = *self.links.get(token)? as usize;
        let is_pair = is_opening(self.marks[token]) && is_closing(*self.marks.get(last)?);
        (is_pair && self.links[last] as usize == token).then_some(last)
    }
}

#[inline]
pub(super) fn is_opening(mark: u8) -> bool {
    mark | 0x20 == b'{'
}

#[inline]
pub(super) fn is_closing(mark: u8) -> bool {
    mark | 0x20 == b'}'
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Null,
    Bool,
    /// Where the dialect allows them, also `NaN`, `Infinity` and `-Infinity`.
    Number,
    String,
    Array,
    Object,
}

/// The kind of value that each mark opens.
static KINDS: [Kind; 256] = {
    let mut kinds = [Kind::Number; 256];
    kinds[b'n' as usize] = Kind::Null;
    (kinds[b't' as usize], kinds[b'f' as usize]) = (Kind::Bool, Kind::Bool);
    (kinds[b'"' as usize], kinds[ESCAPED as usize]) = (Kind::String, Kind::String);
    (kinds[b'[' as usize], kinds[b'{' as usize]) = (Kind::Array, Kind::Object);
    kinds
};

/// A name to look for, ready to be compared with a key in one step.
#[derive(Clone, Copy, Debug)]
pub struct Key<'a> {
    name: &'a str,
    /// The first 16 bytes of the name and a closing quote, and a mask of as many bytes as there are.
    head: u128,
    mask: u128,
}

impl<'a> Key<'a> {
    pub const fn new(name: &'a str) -> Key<'a> {
        let (bytes, mut head, mut at) = (name.as_bytes(), [b'"'; 16], 0);
        while at < bytes.len() && at < 16 {
            // A name with a quote could match across the end of a key. No key without escapes has that, or a zero.
            head[at] = if bytes[at] == b'"' { 0 } else { bytes[at] };
            at += 1;
        }
        let mask = u128::MAX >> (8 * 15usize.saturating_sub(at));
        Key { name, head: u128::from_le_bytes(head) & mask, mask }
    }

    #[inline]
    pub fn name(&self) -> &'a str {
        self.name
    }
}

/// A name of under 16 bytes as a number that no other name gives.
pub fn pack(name: &str) -> Option<u128> {
    let fits = name.len() < 16 && !name.contains('\0');
    fits.then(|| name.bytes().rev().fold(0, |packed, byte| packed << 8 | u128::from(byte)))
}

/// For each length, a mask of so many bytes in two words. A shift of 128 bits takes longer than a load.
static FIRST_BYTES: [[u64; 2]; 16] = {
    let (mut masks, mut length) = ([[0; 2]; 16], 0);
    while length < 16 {
        let mask = (1u128 << (8 * length)) - 1;
        masks[length] = [mask as u64, (mask >> 64) as u64];
        length += 1;
    }
    masks
};

/// See [`Node::packed`]. The key's token starts at `start`, and its colon at `next`.
#[inline(always)]
fn packed_between(text: &str, mark: u8, start: usize, next: usize) -> Option<u128> {
    let (head, length) = (text.as_bytes().get(start + 1..start + 17)?, next.wrapping_sub(start + 2));
    let masks = FIRST_BYTES.get(length).filter(|_| mark == b'"' && head[length] == b'"')?;
    let word = |half: usize| u128::from(u64::from_le_bytes(head.as_chunks().0[half]) & masks[half]);
    Some(word(0) | word(1) << 64)
}

/// A JSON value whose syntax has been checked.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    tape: &'a Tape<'a>,
    token: usize,
}

impl<'a> Node<'a> {
    #[inline]
    pub fn kind(self) -> Kind {
        KINDS[usize::from(self.mark())]
    }

    #[inline]
    pub fn is_null(self) -> bool {
        self.mark() == b'n'
    }

    #[inline]
    pub fn boolean(self) -> Option<bool> {
        matches!(self.mark(), b't' | b'f').then(|| self.mark() == b't')
    }

    /// A number that has no point or exponent, and fits.
    #[inline]
    pub fn integer(self) -> Option<i64> {
        number::integer(&self.tape.text.as_bytes()[self.start()..])
    }

    /// Any number, as the nearest double.
    #[inline]
    pub fn double(self) -> Option<f64> {
        number::double(&self.tape.text.as_bytes()[self.start()..])
    }

    /// A string's text. It is copied to `arena` only if it has escapes.
    #[inline]
    pub fn string(self, arena: &'a Arena) -> Option<&'a str> {
        match self.mark() {
            b'"' => Some(self.between_quotes()),
            ESCAPED => Some(self.unescaped(arena)),
            _ => None,
        }
    }

    /// A string's text, if it has no escapes.
    #[inline]
    pub fn plain_string(self) -> Option<&'a str> {
        (self.mark() == b'"').then(|| self.between_quotes())
    }

    /// A short key as [`pack`] gives it, if it has no escapes and no space after it.
    #[inline]
    pub fn packed(self) -> Option<u128> {
        packed_between(self.tape.text, self.mark(), self.start(), self.tape.starts[self.token + 1] as usize)
    }

    /// Whether this is a string whose text is the key's name.
    #[inline]
    pub fn is(self, key: &Key) -> bool {
        match (self.mark(), self.tape.text.as_bytes()[self.start() + 1..].first_chunk()) {
            (b'"', Some(&head)) => {
                u128::from_le_bytes(head) & key.mask == key.head && (key.name.len() < 16 || self.spells(key.name))
            }
            _ => self.spells(key.name),
        }
    }

    /// The value as it is written. One from the plain parser has been respelled as strict JSON.
    #[inline]
    pub fn raw(self) -> &'a str {
        &self.tape.text[self.span()]
    }

    /// Where [`Node::raw`] is in the text that was indexed.
    #[inline]
    pub fn span(self) -> Range<usize> {
        self.start()..self.end_before(self.after())
    }

    /// The value of an object's member. Of several with this name, the last counts.
    #[inline(always)]
    pub fn field(self, key: &Key) -> Option<Node<'a>> {
        let Tape { text, marks, starts, links } = *self.tape;
        // With one length for all three, one check serves them all.
        let (starts, links) = (starts.get(..marks.len())?, links.get(..marks.len())?);
        if *marks.get(self.token)? != b'{' {
            return None;
        }
        // The loop makes no call, so that it needs no stack. It goes backwards, and leaves odd keys to another.
        let mut last = (links[self.token] as usize).wrapping_sub(1);
        while last > self.token {
            let mut value = last;
            if is_closing(*marks.get(last)?) {
                // Records repeat their shapes, so a branch here is quicker than waiting for the link.
                std::hint::black_box(());
                value = links[last] as usize;
            }
            let name = value.wrapping_sub(2);
            let (mark, start) = (*marks.get(name)?, starts[name] as usize + 1);
            let (b'"', Some(head)) = (mark, text.as_bytes().get(start..start + 16)) else {
                return self.field_from(last, key);
            };
            let head = u128::from_le_bytes(head.try_into().ok()?);
            if (head & key.mask) as u64 == key.head as u64 && head & key.mask == key.head {
                let is_whole = key.name.len() < 16;
                return if is_whole { Some(self.tape.node(value)) } else { self.field_from(last, key) };
            }
            last = name - 2;
        }
        None
    }

    /// Goes on with [`Node::field`] from the member that ends in the token `last`, for keys that are long or escaped.
    #[inline(never)]
    fn field_from(self, mut last: usize, key: &Key) -> Option<Node<'a>> {
        let tape = self.tape;
        while last > self.token {
            let value = if is_closing(tape.marks[last]) { tape.links[last] as usize } else { last };
            if tape.node(value - 2).is(key) {
                return Some(tape.node(value));
            }
            last = value - 4;
        }
        None
    }

    pub fn element(self, position: usize) -> Option<Node<'a>> {
        self.elements().nth(position)
    }

    /// An array's elements. Any other value has none.
    #[inline]
    pub fn elements(self) -> Elements<'a> {
        Elements(self.inside(b'['))
    }

    /// An object's keys, which are strings, and values, as they are written: repeats too. Any other value has none.
    #[inline]
    pub fn members(self) -> Members<'a> {
        Members(self.inside(b'{'))
    }

    /// Gives `visit` an object's members, each with the eight bytes after its key's opening quote if the key has no escapes.
    #[inline(always)]
    pub fn each_member(self, mut visit: impl FnMut(Option<u64>, Node<'a>, Node<'a>)) {
        let text = self.tape.text.as_bytes();
        for (key, mark, [start, _]) in self.key_tokens() {
            let head = text.get(start + 1..start + 9).and_then(<[u8]>::first_chunk).filter(|_| mark == b'"');
            visit(head.map(|&head| u64::from_le_bytes(head)), self.tape.node(key), self.tape.node(key + 2));
        }
    }

    /// For each of an object's keys: its token, its mark, and where it and its colon start.
    #[inline(always)]
    fn key_tokens(self) -> impl Iterator<Item = (usize, u8, [usize; 2])> {
        let Cursor { tape, mut next, end } = self.inside(b'{');
        // With one length for all three, one check serves them all.
        let (marks, starts, links) = (&tape.marks[..end], &tape.starts[..end], &tape.links[..end]);
        std::iter::from_fn(move || {
            let (key, value) = (next, next.checked_add(2).filter(|&value| value < end)?);
            next = 2 + if is_opening(marks[value]) { links[value] as usize } else { value };
            Some((key, marks[key], [starts[key] as usize, starts[key + 1] as usize]))
        })
    }

    /// Sorts an object's values into the slots that their keys give, with no branch that depends on their order.
    /// `slot_of` takes a key, and it [packed](Node::packed).
    #[inline(always)]
    pub fn gather(self, mut slot_of: impl FnMut(Node<'a>, Option<u128>) -> usize) -> Gathered<'a> {
        let mut gathered = Gathered { tape: self.tape, tokens: [0; _], filled: 0, refilled: 0 };
        let (text, mut keys, mut listed) = (self.tape.text, self.key_tokens(), [(0, 0); 16]);
        loop {
            // A store to a place that waits for a hash would hold up the loads for the next key, so the stores come after.
            let mut count = 0;
            for (place, (key, mark, [start, colon])) in listed.iter_mut().zip(&mut keys) {
                let slot = slot_of(self.tape.node(key), packed_between(text, mark, start, colon));
                (*place, count) = ((slot as u32, key as u32 + 2), count + 1);
            }
            for &(slot, token) in &listed[..count] {
                let slot = slot as usize % Gathered::SLOTS;
                gathered.tokens[slot] = token;
                gathered.refilled |= gathered.filled & 1 << slot;
                gathered.filled |= 1 << slot;
            }
            if count < listed.len() {
                return gathered;
            }
        }
    }

    /// This value and each object within it, if they are objects.
    pub fn objects(self) -> impl Iterator<Item = Node<'a>> {
        let marks = &self.tape.marks[self.token..self.after()];
        memchr::memchr_iter(b'{', marks).map(move |offset| self.tape.node(self.token + offset))
    }

    #[inline]
    fn inside(self, opening: u8) -> Cursor<'a> {
        let end = if self.mark() == opening { self.tape.links[self.token] as usize } else { 0 };
        Cursor { tape: self.tape, next: self.token + 1, end }
    }

    #[inline]
    fn mark(self) -> u8 {
        self.tape.marks[self.token]
    }

    #[inline]
    fn start(self) -> usize {
        self.tape.starts[self.token] as usize
    }

    /// The token that follows the whole value.
    #[inline]
    pub(super) fn after(self) -> usize {
        let link = self.tape.links[self.token] as usize;
        1 + if is_opening(self.mark()) { link } else { self.token }
    }

    /// Where the token before this one ends.
    #[inline]
    fn end_before(self, token: usize) -> usize {
        let mut end = self.tape.starts[token] as usize;
        while self.tape.text.as_bytes()[end - 1] <= b' ' {
            end -= 1;
        }
        end
    }

    #[inline(always)]
    fn between_quotes(self) -> &'a str {
        &self.tape.text[self.start() + 1..self.end_before(self.token + 1) - 1]
    }

    fn unescaped(self, arena: &'a Arena) -> &'a str {
        escape::unescape(&self.tape.text.as_bytes()[self.start() + 1..], self.between_quotes().len(), arena)
    }

    #[cold]
    fn spells(self, name: &str) -> bool {
        match self.mark() {
            ESCAPED => escape::spells(self.between_quotes().as_bytes(), name),
            _ => self.plain_string() == Some(name),
        }
    }
}

impl fmt::Debug for Node<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.raw())
    }
}

/// The values of an object, by slot.
pub struct Gathered<'a> {
    tape: &'a Tape<'a>,
    tokens: [u32; Gathered::SLOTS],
    /// A bit for each slot that has a value, and for each that has had several.
    pub filled: u32,
    pub refilled: u32,
}

impl<'a> Gathered<'a> {
    pub const SLOTS: usize = 32;

    /// The last value of a slot that is filled.
    #[inline]
    pub fn get(&self, slot: usize) -> Node<'a> {
        self.tape.node(self.tokens[slot % Gathered::SLOTS] as usize)
    }
}

/// A place among the tokens of an object or an array.
#[derive(Clone)]
struct Cursor<'a> {
    tape: &'a Tape<'a>,
    next: usize,
    end: usize,
}

impl<'a> Cursor<'a> {
    /// The next value, which stands `lead` tokens ahead.
    #[inline]
    fn take(&mut self, lead: usize) -> Option<Node<'a>> {
        let value = (self.next < self.end).then(|| self.tape.node(self.next + lead))?;
        self.next = value.after() + 1;
        Some(value)
    }
}

#[derive(Clone)]
pub struct Elements<'a>(Cursor<'a>);

impl<'a> Iterator for Elements<'a> {
    type Item = Node<'a>;

    #[inline]
    fn next(&mut self) -> Option<Node<'a>> {
        self.0.take(0)
    }
}

#[derive(Clone)]
pub struct Members<'a>(Cursor<'a>);

impl<'a> Iterator for Members<'a> {
    type Item = (Node<'a>, Node<'a>);

    #[inline]
    fn next(&mut self) -> Option<(Node<'a>, Node<'a>)> {
        self.0.take(2).map(|value| (value.tape.node(value.token - 2), value))
    }
}
