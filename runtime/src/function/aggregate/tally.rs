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
    /// The values, each in its canonical spelling.
    values: Writer,
    entries: HashTable<Entry>,
}

#[derive(Clone, Copy)]
struct Entry {
    start: usize,
    end: usize,
    count: u64,
    /// The row, and the place in that row's array.
    first: (Position, u64),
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
            let entries = call.arena.collect(self.entries.iter());
            entries.sort_unstable_by_key(|entry| entry.first);
            call.arena.collect(entries.iter().map(|entry| self.value(entry, call)))
        }

        /// The most frequent value. Of several, the least, or the first by `mode() WITHIN GROUP (ORDER BY value)`.
        #[sql("mode(T, CONST STRICT BOOLEAN = false, CONST BOOLEAN = false) -> T")]
        #[typed(mode_type)]
        #[example("mode(x) FROM VALUES 1, 2, 2 AS t(x)", "2")]
        pub fn mode<'a>(&'a self, call: &Call<'a>) -> Value<'a> {
            let most = self.entries.iter().map(|entry| entry.count).max();
            let ties = self.entries.iter().filter(|entry| Some(entry.count) == most);
            let ties = ties.map(|entry| self.value(entry, call));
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

impl Tally {
    /// Counts the value that `write` spells.
    fn add(&mut self, count: u64, first: (Position, u64), write: impl FnOnce(&mut Writer)) {
        static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::default);
        let start = self.values.bytes.len();
        write(&mut self.values);
        let new = Entry { start, end: self.values.bytes.len(), count, first };
        let bytes = |entry: &Entry| &self.values.bytes[entry.start..entry.end];
        let hash = |entry: &Entry| HASHER.hash_one(bytes(entry));
        match self.entries.find_mut(hash(&new), |known| bytes(known) == bytes(&new)) {
            Some(known) => {
                known.count += count;
                known.first = known.first.min(first);
                self.values.bytes.truncate(start);
            }
            None => drop(self.entries.insert_unique(hash(&new), new, hash)),
        }
    }

    fn bytes(&self, entry: &Entry) -> &[u8] {
        &self.values.bytes[entry.start..entry.end]
    }

    fn value<'a>(&'a self, entry: &Entry, call: &Call<'a>) -> Value<'a> {
        Reader::new(self.bytes(entry)).get(call.arena)
    }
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
    const EMPTY: Tally = Tally { values: Writer::EMPTY, entries: HashTable::new() };
    const GROWS: bool = true;

    fn save(&self, out: &mut Writer) {
        out.put_length(self.entries.len());
        for entry in &self.entries {
            [entry.count, entry.first.0, entry.first.1].save(out);
            out.put(self.bytes(entry));
        }
    }

    fn load(input: &mut Reader) -> Tally {
        let mut tally = Tally::EMPTY;
        for _ in 0..input.length() {
            let [count, at, place] = Saved::load(input);
            tally.add(count, (at, place), |out| out.bytes.extend_from_slice(input.bytes()));
        }
        tally
    }

    fn heap_size(&self) -> usize {
        self.values.heap_size() + self.entries.allocation_size()
    }
}

impl State for Tally {
    fn merge(&mut self, other: &Self) {
        for entry in &other.entries {
            self.add(entry.count, entry.first, |out| out.bytes.extend_from_slice(other.bytes(entry)));
        }
    }
}
