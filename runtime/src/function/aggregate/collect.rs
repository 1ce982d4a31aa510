//! The aggregates that gather values in order.

use super::{Call, Position, WithinGroup, aggregates, out_of_range};
use crate::{
    Arena, List, Result, Type, Value,
    function::{Argument, NotNull},
    operator::{Saved, State},
    row::{Order, Reader, SortKey, Writer},
    saved, states,
};

saved!(
    pub struct Collected {
        /// For each item: its sort key, its position, and its value.
        items: Writer,
        count: u64,
    }
);

states!(
    pub struct CollectedWithNulls {
        all: Collected,
    }
);

saved!(
    pub struct LeastFew {
        few: Few,
    }
);

saved!(
    pub struct GreatestFew {
        few: Few,
    }
);

saved!(
    /// The first `wanted` items in the order of their keys, and perhaps as many more.
    struct Few {
        candidates: Collected,
        wanted: u64,
    }
);

aggregates!(
    Collected {
        fn update(&mut self, value: NotNull<Value>, at: Position, order: WithinGroup) {
            self.push(Item { order, at, value });
        }

        /// The values that are not null, in the input's order. `RESPECT NULLS` keeps the nulls too.
        #[sql("collect_list(T) -> ARRAY<T>")]
        #[sql("array_agg(T) -> ARRAY<T>")]
        #[example("collect_list(x) FROM VALUES 2, NULL, 1, 2 AS t(x)", "[2, 1, 2]")]
        pub fn collect_list<'a>(&'a self, call: &Call<'a>) -> List<'a> {
            call.arena.collect(self.sorted(call.arena).iter().map(|item| item.value))
        }

        /// The values that are not null, joined by a delimiter. `WITHIN GROUP (ORDER BY ...)` gives their order.
        #[sql("listagg(STRING, CONST STRING = '') -> STRING")]
        #[sql("string_agg(STRING, CONST STRING = '') -> STRING")]
        #[example("listagg(x, '-') WITHIN GROUP (ORDER BY x) FROM VALUES 'b', NULL, 'a' AS t(x)", "a-b")]
        pub fn listagg<'a>(&'a self, call: &Call<'a>) -> Option<&'a str> {
            let parts: Vec<&str> = self.collect_list(call).iter().filter_map(|part| part.get()).collect();
            (self.count > 0).then(|| call.arena.str(&parts.join(call.constant(1).unwrap_or(""))))
        }

        #[sql("listagg(STRICT BINARY, CONST STRICT BINARY = NULL) -> BINARY")]
        #[sql("string_agg(STRICT BINARY, CONST STRICT BINARY = NULL) -> BINARY")]
        pub fn listagg_binary<'a>(&'a self, call: &Call<'a>) -> Option<&'a [u8]> {
            let parts: Vec<&[u8]> = self.collect_list(call).iter().filter_map(|part| part.get()).collect();
            (self.count > 0).then(|| &*call.arena.slice(&parts.join(call.constant::<&[u8]>(1).unwrap_or_default())))
        }
    }

    CollectedWithNulls {
        fn update(&mut self, value: Value, at: Position) {
            self.all.update(value, at, &[]);
        }

        #[sql("collect_list(T, CONST BOOLEAN) -> ARRAY<T>")]
        #[sql("array_agg(T, CONST BOOLEAN) -> ARRAY<T>")]
        pub fn collect_list<'a>(&'a self, call: &Call<'a>) -> List<'a> {
            self.all.collect_list(call)
        }
    }

    LeastFew {
        fn update(&mut self, value: Value, rank: NotNull<Value>, wanted: i32, at: Position) {
            self.few.update(value, rank, Order::ASCENDING, wanted, at);
        }

        /// With a third argument, an array of that many values, from the least on.
        #[sql("min_by(T, ORDERED U, CONST INT) -> ARRAY<T>")]
        #[typed(few_type)]
        #[example("min_by(x, y, 2) FROM VALUES ('a', 2), ('b', 1), ('c', 3) AS t(x, y)", "[b, a]")]
        pub fn min_by<'a>(&'a self, call: &Call<'a>) -> Option<List<'a>> {
            self.few.result(call)
        }
    }

    GreatestFew {
        fn update(&mut self, value: Value, rank: NotNull<Value>, wanted: i32, at: Position) {
            self.few.update(value, rank, Order::DESCENDING, wanted, at);
        }

        /// With a third argument, an array of that many values, from the greatest on.
        #[sql("max_by(T, ORDERED U, CONST INT) -> ARRAY<T>")]
        #[typed(few_type)]
        #[example("max_by(x, y, 2) FROM VALUES ('a', 2), ('b', 1), ('c', 3) AS t(x, y)", "[c, a]")]
        pub fn max_by<'a>(&'a self, call: &Call<'a>) -> Option<List<'a>> {
            self.few.result(call)
        }
    }
);

#[derive(Clone, Copy)]
struct Item<'a> {
    order: &'a [u8],
    at: Position,
    value: Value<'a>,
}

impl Collected {
    fn push(&mut self, item: Item) {
        // Spares a new list its first few doublings.
        self.items.bytes.reserve(if self.count == 0 { 64 } else { 0 });
        self.items.put(item.order);
        self.items.put(item.at);
        self.items.put(item.value);
        self.count += 1;
    }

    fn sorted<'a>(&'a self, arena: &'a Arena) -> &'a [Item<'a>] {
        let mut input = Reader::new(&self.items.bytes);
        let read = |_| Item { order: input.get(arena), at: input.get(arena), value: input.get(arena) };
        let items = arena.collect((0..self.count as usize).map(read));
        items.sort_by_key(|item| (item.order, item.at));
        items
    }
}

impl Few {
    fn update(&mut self, value: Value, rank: Value, order: Order, wanted: i32, at: Position) {
        thread_local!(static KEY: std::cell::RefCell<SortKey> = Default::default());
        KEY.with_borrow_mut(|key| {
            key.clear();
            key.put(rank, order);
            self.candidates.push(Item { order: key.bytes(), at, value });
        });
        self.prune(wanted as u64);
    }

    fn merge(&mut self, other: &Few) {
        self.candidates.merge(&other.candidates);
        self.prune(self.wanted.max(other.wanted));
    }

    fn prune(&mut self, wanted: u64) {
        self.wanted = wanted;
        if self.candidates.count > 2 * wanted + 16 {
            let all = std::mem::replace(&mut self.candidates, Collected::EMPTY);
            all.sorted(&Arena::new())[..wanted as usize].iter().for_each(|&item| self.candidates.push(item));
        }
    }

    fn result<'a>(&'a self, call: &Call<'a>) -> Option<List<'a>> {
        let all = self.candidates.collect_list(call);
        (!all.is_empty()).then(|| &all[..all.len().min(self.wanted as usize)])
    }
}

fn few_type(arguments: &[Argument]) -> Result<Type> {
    match arguments[2].constant {
        Some(Value::I32(1..=100_000)) => Ok(Type::array(arguments[0].ty)),
        _ => Err(out_of_range("the number of values must be from 1 to 100000")),
    }
}

impl State for Collected {
    fn merge(&mut self, other: &Self) {
        self.items.bytes.extend_from_slice(&other.items.bytes);
        self.count += other.count;
    }
}

impl State for LeastFew {
    fn merge(&mut self, other: &Self) {
        self.few.merge(&other.few);
    }
}

impl State for GreatestFew {
    fn merge(&mut self, other: &Self) {
        self.few.merge(&other.few);
    }
}
