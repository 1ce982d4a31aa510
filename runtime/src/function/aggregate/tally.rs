//! The aggregates that tell values apart.

use std::{hash::BuildHasher, sync::LazyLock};

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::{Call, Position, aggregates};
use crate::{
    Error, List, Result, Type, Value,
    function::{Argument, NotNull},
    operator::{Saved, State},
    row::{Reader, Writer},
    states,
};

/// Each distinct value, with how often it came and where first.
pub struct Tally {
    /// For each value a [`Head`], and then its canonical spelling.
    entries: Writer,
    /// Most groups have too few entries to need it.
    starts: Option<Box<Starts>>,
}

/// The hash of each entry's value, and where the entry starts.
type Starts = HashTable<(u64, usize)>;

/// The count, the row and the place in that row's array where the value first came, and the value's length.
type Head = [[u8; 8]; 4];

/// So many bytes of entries are searched sooner than they are hashed.
const FEW_BYTES: usize = 400;

#[derive(Clone, Copy)]
struct Entry<'a> {
    count: u64,
    first: (Position, u64),
    value: &'a [u8],
}

states!(
    pub struct TallyWithNulls {
        all: Tally,
    }
);

states!(
    pub struct Union {
        elements: Tally,
    }
);

aggregates!(
    Tally {
        fn update(&mut self, value: NotNull<Value>, at: Position) {
            self.add(1, (at, 0), |out| out.put_canonical(value));
        }

        /// The distinct values that are not null, in the order they first came. `RESPECT NULLS` keeps a null too.
        #[sql("collect_set(T) -> ARRAY<T>")]
        #[typed(|arguments| comparable(Type::array(arguments[0].ty)))]
        #[example("collect_set(x) FROM VALUES 1, NULL, 2, 1 AS t(x)", "[1, 2]")]
        pub fn collect_set<'a>(&'a self, call: &Call<'a>) -> List<'a> {
            let entries = call.arena.collect(self.entries());
            entries.sort_unstable_by_key(|entry| entry.first);
            call.arena.collect(entries.iter().map(|entry| entry.read(call)))
        }

        /// The most frequent value. Of several, the least, or the first by `mode() WITHIN GROUP (ORDER BY value)`.
        #[sql("mode(T, CONST STRICT BOOLEAN = false, CONST BOOLEAN = false) -> T")]
        #[typed(mode_type)]
        #[example("mode(x) FROM VALUES 1, 2, 2 AS t(x)", "2")]
        pub fn mode<'a>(&'a self, call: &Call<'a>) -> Value<'a> {
            let most = self.entries().map(|entry| entry.count).max();
            let ties = self.entries().filter(|entry| Some(entry.count) == most);
            let ties = ties.map(|entry| entry.read(call));
            if call.constant(2) == Some(true) { ties.max() } else { ties.min() }.unwrap_or_default()
        }
    }

    TallyWithNulls {
        fn update(&mut self, value: Value, at: Position) {
            self.all.update(value, at);
        }

        #[sql("collect_set(T, CONST BOOLEAN) -> ARRAY<T>")]
        #[typed(|arguments| comparable(Type::array(arguments[0].ty)))]
        pub fn collect_set<'a>(&'a self, call: &Call<'a>) -> List<'a> {
            self.all.collect_set(call)
        }
    }

    Union {
        fn update(&mut self, array: List, at: Position) {
            for (&element, place) in array.iter().zip(0..).filter(|(element, _)| !element.is_null()) {
                self.elements.add(1, (at, place), |out| out.put_canonical(element));
            }
        }

        /// The distinct elements of all the arrays, without null, in the order they first came.
        #[sql("collect_union(ARRAY<T>) -> ARRAY<T>")]
        #[typed(|arguments| comparable(arguments[0].ty))]
        #[example("collect_union(x) FROM VALUES array(1, 2), array(2, 3) AS t(x)", "[1, 2, 3]")]
        pub fn collect_union<'a>(&'a self, call: &Call<'a>) -> List<'a> {
            self.elements.collect_set(call)
        }
    }
);

impl<'a> Entry<'a> {
    fn at(entries: &'a [u8], start: usize) -> Entry<'a> {
        let (head, rest) = entries[start..].split_at(size_of::<Head>());
        let [count, at, place, length] = std::array::from_fn(|word| u64::from_le_bytes(head.as_chunks().0[word]));
        Entry { count, first: (at, place), value: &rest[..length as usize] }
    }

    /// Each with its start.
    fn all(entries: &'a [u8]) -> impl Iterator<Item = (usize, Entry<'a>)> {
        let from = move |start: usize| (start < entries.len()).then(|| (start, Entry::at(entries, start)));
        std::iter::successors(from(0), move |(start, entry)| from(start + size_of::<Head>() + entry.value.len()))
    }

    fn head(self) -> Head {
        [self.count, self.first.0, self.first.1, self.value.len() as u64].map(u64::to_le_bytes)
    }

    fn read(self, call: &Call<'a>) -> Value<'a> {
        Reader::new(self.value).get(call.arena)
    }
}

impl Tally {
    /// Counts the value that `write` spells.
    fn add(&mut self, count: u64, first: (Position, u64), write: impl FnOnce(&mut Writer)) {
        let end = self.entries.bytes.len();
        self.entries.bytes.reserve(2 * size_of::<Head>());
        self.entries.bytes.extend_from_slice(Head::default().as_flattened());
        write(&mut self.entries);
        let (known, new) = self.entries.bytes.split_at(end);
        let new = Entry { count, first, value: &new[size_of::<Head>()..] };
        let (start, head) = match find_or_note(&mut self.starts, known, new.value) {
            Some(start) => {
                let old = Entry::at(known, start);
                let head = Entry { count: old.count + count, first: old.first.min(first), ..old }.head();
                self.entries.bytes.truncate(end);
                (start, head)
            }
            None => (end, new.head()),
        };
        self.entries.bytes[start..][..size_of::<Head>()].copy_from_slice(head.as_flattened());
    }

    fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        Entry::all(&self.entries.bytes).map(|(_, entry)| entry)
    }
}

/// Where the entry of `value` starts. If it has none, its entry must be the next.
fn find_or_note(starts: &mut Option<Box<Starts>>, entries: &[u8], value: &[u8]) -> Option<usize> {
    static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::default);
    if entries.len() <= FEW_BYTES {
        return Entry::all(entries).find(|(_, entry)| entry.value == value).map(|(start, _)| start);
    }
    let hash_of = |&(hash, _): &(u64, usize)| hash;
    let starts = starts.get_or_insert_with(|| {
        let mut starts = HashTable::with_capacity(Entry::all(entries).count() + 1);
        for (start, entry) in Entry::all(entries) {
            let hash = HASHER.hash_one(entry.value);
            starts.insert_unique(hash, (hash, start), hash_of);
        }
        Box::new(starts)
    });
    let hash = HASHER.hash_one(value);
    let is_it = |&(known, start): &(u64, usize)| known == hash && Entry::at(entries, start).value == value;
    let (_, start) = *starts.entry(hash, is_it, hash_of).or_insert((hash, entries.len())).get();
    (start < entries.len()).then_some(start)
}

fn comparable(ty: Type) -> Result<Type> {
    if ty.contains(&|ty| matches!(ty, Type::Map(..) | Type::Variant)) {
        return Err(Error::new("DATATYPE_MISMATCH.UNSUPPORTED_INPUT_TYPE", "a set cannot hold maps or variants"));
    }
    Ok(ty)
}

fn mode_type(arguments: &[Argument]) -> Result<Type> {
    let ty = arguments[0].ty;
    if ty.contains(&|ty| ty == Type::Variant) { Err(Error::unsupported("the mode of variants")) } else { Ok(ty) }
}

impl Saved for Tally {
    const EMPTY: Tally = Tally { entries: Writer::EMPTY, starts: None };
    const GROWS: bool = true;

    fn save(&self, out: &mut Writer) {
        self.entries.save(out);
    }

    fn load(input: &mut Reader) -> Tally {
        Tally { entries: Writer::load(input), starts: None }
    }

    fn heap_size(&self) -> usize {
        self.entries.heap_size() + self.starts.as_ref().map_or(0, |starts| starts.allocation_size())
    }
}

impl State for Tally {
    fn merge(&mut self, other: &Self) {
        if self.entries.bytes.is_empty() {
            return self.entries.bytes.extend_from_slice(&other.entries.bytes);
        }
        for entry in other.entries() {
            self.add(entry.count, entry.first, |out| out.bytes.extend_from_slice(entry.value));
        }
    }
}
