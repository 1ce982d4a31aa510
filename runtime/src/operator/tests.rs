//! Holds the operators to plain references, with any number of threads and any budget.

use std::collections::HashMap;

use fastrand::Rng;

use super::*;
use crate::{
    Arena, Context, Settings, Type, Value,
    function::aggregate::{
        Call, KeptText, collect::Collected, count::Count, pick::Last, sum::IntegerSum, tally::Tally,
    },
    row::{Order, Reader},
    states,
    testing::check,
};

pub(super) type Row = (Option<i64>, String);

/// Rows in pieces. Their numbers may be all different, few, or mostly the same.
pub(super) fn any_pieces(rng: &mut Rng) -> Vec<Vec<Row>> {
    let (spread, skewed, longest) =
        ([1, 20, 3000, 100_000, i64::MAX][rng.usize(..5)], rng.bool(), [3, 40, 300][rng.usize(..3)]);
    let size = [2, 30, 1200][rng.usize(..3)];
    let row = |rng: &mut Rng| {
        let number = (rng.u8(..20) > 0).then(|| if skewed && rng.bool() { 7 } else { rng.i64(-spread..spread) });
        (number, "a".repeat(rng.usize(..longest)) + ["", "b"][rng.usize(..2)])
    };
    (0..rng.usize(..12)).map(|_| (0..rng.usize(..size)).map(|_| row(rng)).collect()).collect()
}

pub(super) fn any_context(rng: &mut Rng) -> Context {
    let memory_limit = [Some(0), Some(300_000), None][rng.usize(..3)];
    Context::new(Settings { threads: rng.usize(1..=4), memory_limit, ..Settings::default() })
}

/// Runs `fill` as two pipelines, each over a part of `pieces`.
pub(super) fn feed(context: &Context, pieces: &[Vec<Row>], fill: impl Fn(&Worker, &[Vec<Row>]) -> Result<()> + Sync) {
    for part in <[_; 2]>::from(pieces.split_at(pieces.len() / 3)) {
        context.pipeline(part.len(), &|worker| fill(worker, part)).unwrap();
    }
}

type Visit<'a> = dyn FnMut(&mut dyn Iterator<Item = &[u8]>) -> Result<()> + 'a;
type EachBlock<'a> = &'a (dyn Fn(&Worker, &mut Visit) -> Result<()> + Sync);

pub(super) fn read_rows(context: &Context, pieces: usize, each_block: EachBlock) -> Vec<Row> {
    let rows = Mutex::new(Vec::new());
    let read = |worker: &Worker| {
        each_block(worker, &mut |block| {
            worker.wait_for_turn()?;
            let arena = Arena::new();
            for mut row in block.map(Reader::new) {
                locked(&rows).push((row.get(&arena), row.get::<&str>(&arena).to_owned()));
            }
            Ok(())
        })
    };
    context.pipeline(pieces, &read).unwrap();
    unlocked(rows)
}

#[test]
fn a_store_gives_back_its_rows_in_order() {
    check(30, |rng| {
        let (context, pieces) = (any_context(rng), any_pieces(rng));
        let store = Store::new(&context);
        feed(&context, &pieces, |worker, pieces| {
            let mut lane = store.lane(worker);
            each_piece(worker, pieces.len(), &mut |piece| {
                for (number, text) in &pieces[piece] {
                    let row = lane.row();
                    row.put(*number);
                    row.put(text.as_str());
                    lane.push()?;
                }
                lane.end_block()
            })?;
            lane.finish()
        });
        let stored = store.finish();
        assert_eq!(
            read_rows(&context, stored.pieces(), &|worker, visit| stored.each_block(worker, &mut |block| visit(block))),
            pieces.concat()
        );
    });
}

fn sorts_as_a_plain_stable_sort(context: &Context, pieces: &[Vec<Row>], by_text: bool, limit: Option<u64>) {
    let sort = Sort::new(context, limit);
    feed(context, pieces, |worker, pieces| {
        let mut lane = sort.lane(worker);
        each_piece(worker, pieces.len(), &mut |piece| {
            for (number, text) in &pieces[piece] {
                match by_text {
                    true => lane.key().put(text.as_str(), Order::DESCENDING),
                    false => lane.key().put_nullable(*number, Order::ASCENDING),
                }
                if let Some(row) = lane.row() {
                    row.put(*number);
                    row.put(text.as_str());
                    lane.push()?;
                }
            }
            lane.end_block()
        })?;
        lane.finish()
    });
    let sorted = sort.finish().unwrap();
    let mut rows =
        read_rows(context, sorted.pieces(), &|worker, visit| sorted.each_block(worker, &mut |block| visit(block)));
    let mut expected = pieces.concat();
    expected.sort_by(|left, right| if by_text { right.1.cmp(&left.1) } else { left.0.cmp(&right.0) });
    if let Some(limit) = limit {
        rows.truncate(limit as usize);
        expected.truncate(limit as usize);
    }
    assert!(rows == expected);
}

#[test]
fn a_sort_is_stable_and_a_limit_keeps_its_start() {
    check(60, |rng| {
        let limit = [None, None, Some(0), Some(rng.u64(..40)), Some(rng.u64(..3000))][rng.usize(..5)];
        sorts_as_a_plain_stable_sort(&any_context(rng), &any_pieces(rng), rng.bool(), limit);
    });
}

#[test]
fn a_sort_merges_very_many_runs_in_several_passes() {
    let mut rng = Rng::with_seed(1);
    let context = Context::new(Settings { threads: 3, memory_limit: Some(0), ..Settings::default() });
    let pieces: Vec<Vec<Row>> =
        (0..50).map(|_| (0..100).map(|_| (Some(rng.i64(..) % 999), "x".repeat(1000))).collect()).collect();
    sorts_as_a_plain_stable_sort(&context, &pieces, false, None);
}

states!(
    struct Summary {
        count: Count,
        sum: IntegerSum,
        last: Last<KeptText>,
        list: Collected,
        set: Tally,
    }
);

#[test]
fn groups_see_each_of_their_rows_once_and_in_order() {
    check(40, |rng| {
        let (context, pieces) = (any_context(rng), any_pieces(rng));
        let groups = Groups::<Summary>::new(&context);
        feed(&context, &pieces, |worker, pieces| {
            let mut lane = groups.lane(worker);
            each_piece(worker, pieces.len(), &mut |piece| {
                for (number, text) in &pieces[piece] {
                    let (state, value) = (lane.state_of_integer(*number)?, Value::Str(text));
                    state.count.update(value, &[]);
                    state.sum.update(text.len() as i32);
                    state.last.update(value, false, worker.next_position());
                    state.list.update(value, worker.next_position(), &[]);
                    state.set.update(value, worker.next_position());
                }
                lane.end_block()
            })?;
            lane.finish()
        });
        let (rows, mut expected) = (pieces.concat(), HashMap::<_, Vec<_>>::new());
        rows.iter().for_each(|(number, text)| expected.entry(*number).or_default().push(text.as_str()));

        let (grouped, keys) = (groups.finish().unwrap(), Mutex::new(Vec::new()));
        let read = |worker: &Worker| {
            grouped.each_block(worker, &mut |block| {
                while let Some((mut key, state)) = block.next_record()? {
                    let call = &Call { arena: &Arena::new(), ty: Type::Void, arguments: &[] };
                    let number: Option<i64> = key.get(call.arena);
                    let texts = &expected[&number];
                    let values = Vec::from_iter(texts.iter().map(|text| Value::Str(text)));
                    assert_eq!(state.count.count(call), texts.len() as i64);
                    assert_eq!(state.sum.sum(call)?, Some(texts.concat().len() as i64));
                    assert_eq!(Some(&state.last.last(call)), values.last());
                    assert_eq!(state.list.collect_list(call), values);
                    assert_eq!(state.set.collect_set(call), first_of_each(values));
                    locked(&keys).push(number);
                }
                Ok(())
            })
        };
        context.pipeline(grouped.pieces(), &read).unwrap();
        let keys = unlocked(keys);
        assert_eq!((keys.len(), first_of_each(keys.clone()).len()), (expected.len(), expected.len()));
        if rows.len() < 400 && context.settings().memory_limit.is_none() {
            assert_eq!(keys, first_of_each(rows.iter().map(|row| row.0).collect()));
        }
    });
}

fn first_of_each<T: Copy + Eq + std::hash::Hash>(mut items: Vec<T>) -> Vec<T> {
    let mut seen = std::collections::HashSet::new();
    items.retain(|&item| seen.insert(item));
    items
}

#[test]
fn a_partition_that_does_not_fit_is_split() {
    let context = Context::new(Settings { threads: 2, memory_limit: Some(0), ..Settings::default() });
    let (groups, total) = (Groups::<Count>::new(&context), Mutex::new(0));
    let fill = |worker: &Worker| {
        let mut lane = groups.lane(worker);
        for number in 0..70_000 {
            lane.state([None], |key| key.put(number))?.update(Value::Null, &[]);
        }
        lane.finish()
    };
    (0..2).for_each(|_| context.pipeline(1, &fill).unwrap());
    let grouped = groups.finish().unwrap();
    let read = |worker: &Worker| {
        grouped.each_block(worker, &mut |block| {
            let call = &Call { arena: &Arena::new(), ty: Type::BigInt, arguments: &[] };
            while let Some((_, state)) = block.next_record()? {
                assert_eq!(state.count(call), 2);
                *locked(&total) += 1;
            }
            Ok(())
        })
    };
    context.pipeline(grouped.pieces(), &read).unwrap();
    assert_eq!(unlocked(total), 70_000);
}
