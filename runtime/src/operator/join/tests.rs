//! Holds the join to nested loops, with any number of threads and any budget.

use std::collections::HashMap;

use fastrand::Rng;

use super::*;
use crate::{
    Arena,
    operator::tests::{Row, any_context, any_pieces, feed, read_rows},
    testing::check,
};

/// A left row's text, with a digest of its matches in order and their number.
type Joined = (String, u64, usize);

fn digest(so_far: u64, text: &str) -> u64 {
    so_far.wrapping_mul(31).wrapping_add(text.len() as u64)
}

/// Stands for a residual condition.
fn accepts(text: &str) -> bool {
    !text.ends_with('b')
}

fn build(context: &Context, shape: Shape, right: &[Vec<Row>], null_matches: bool) -> JoinTable {
    let join = Join::new(context, shape);
    feed(context, right, |worker, pieces| {
        let mut lane = join.lane(worker);
        each_piece(worker, pieces.len(), &mut |piece| {
            for (key, text) in &pieces[piece] {
                lane.key().put(*key);
                let row = lane.row(null_matches || key.is_some());
                if !shape.keys_only {
                    row.put(*key);
                    row.put(text.as_str());
                }
                lane.push()?;
            }
            lane.end_block()
        })?;
        lane.finish()
    });
    join.finish().unwrap()
}

fn probe(context: &Context, table: &JoinTable, left: &[Vec<Row>]) -> Vec<Joined> {
    let (shape, joined) = (table.shape, Mutex::new(Vec::new()));
    let take = |worker: &Worker, text: &str, mut matches: Matches| {
        let (arena, mut seen, mut count) = (Arena::new(), 0, 0);
        while let Some(mut row) = matches.next_row()? {
            count += 1;
            if shape.keys_only {
                break;
            }
            let (_, text): (Option<i64>, &str) = (row.get(&arena), row.get(&arena));
            seen = digest(seen, text);
            if shape.keeps_right && accepts(text) {
                table.mark(row);
            }
        }
        if count > 0 || shape.keeps_left {
            worker.wait_for_turn()?;
            locked(&joined).push((text.to_owned(), seen, count));
        }
        Ok(())
    };
    let resume = |worker: &Worker, mut later: Later| take(worker, later.row.get(later.arena), later.matches);
    for (pieces, is_last) in <[_; 2]>::from(left.split_at(left.len() / 2)).into_iter().zip([false, true]) {
        let look_up = |worker: &Worker| {
            let mut lane = table.probe(worker);
            each_piece(worker, pieces.len(), &mut |piece| {
                for (key, text) in &pieces[piece] {
                    let found = match piece % 2 {
                        0 => lane.find([Key::word(*key)], |words| words.put(*key)),
                        _ => lane.find([None], |words| words.put(*key)).and(None),
                    };
                    match found {
                        Some(matches) => take(worker, text, matches)?,
                        None => {
                            lane.row().put(text.as_str());
                            lane.push(&mut |later| resume(worker, later))?;
                        }
                    }
                }
                lane.end_block(&mut |later| resume(worker, later))
            })
        };
        context.pipeline(pieces.len(), &look_up).unwrap();
        if let Some(deferred) = table.deferred(is_last).unwrap() {
            let read = |worker: &Worker| {
                deferred.each_row(worker, &mut |later| later.map_or(Ok(()), |later| resume(worker, later)))
            };
            context.pipeline(deferred.pieces(), &read).unwrap();
        }
    }
    unlocked(joined)
}

/// A few rows, most of them with keys that `right` has.
fn any_left(rng: &mut Rng, right: &[Row]) -> Vec<Vec<Row>> {
    let row = |rng: &mut Rng| {
        let known = rng.choice(right).filter(|_| rng.u8(..4) > 0).map(|(key, _)| *key);
        (known.unwrap_or_else(|| Some(rng.i64(-4000..4000))), rng.u32(..).to_string())
    };
    (0..rng.usize(..8)).map(|_| (0..rng.usize(..40)).map(|_| row(rng)).collect()).collect()
}

#[test]
fn joins_as_nested_loops_do() {
    let (mut spills, mut key_sets) = (0, 0);
    check(120, |rng| {
        let (context, right, null_matches) = (any_context(rng), any_pieces(rng), rng.bool());
        let (left, keys_only) = (any_left(rng, &right.concat()), rng.u8(..4) == 0);
        let shape = Shape { keeps_left: rng.bool(), keeps_right: !keys_only && rng.bool(), keys_only, key_sets: 1 };
        let table = build(&context, shape, &right, null_matches);
        spills += usize::from(matches!(table.place, Place::Spilled(_)));

        let (mut by_key, mut right) = (HashMap::<_, Vec<_>>::new(), right.concat());
        for (key, text) in right.iter().filter(|(key, _)| null_matches || key.is_some()) {
            by_key.entry(*key).or_default().push(text.clone());
        }
        if let Some(set) = table.key_set(0) {
            assert!(by_key.keys().all(|key| key.is_some_and(|key| set.may_have(key) && set.range().contains(&key))));
            key_sets += 1;
        }
        let expected = left.concat().into_iter().filter_map(|(key, text)| match by_key.get(&key) {
            None => shape.keeps_left.then_some((text, 0, 0)),
            Some(_) if keys_only => Some((text, 0, 1)),
            Some(texts) => Some((text, texts.iter().fold(0, |seen, text| digest(seen, text)), texts.len())),
        });
        assert_eq!(probe(&context, &table, &left), Vec::from_iter(expected));

        let asked: Vec<_> = left.iter().flatten().map(|(key, _)| key).filter(|key| by_key.contains_key(key)).collect();
        right.retain(|(key, text)| shape.keeps_right && !(accepts(text) && asked.contains(&key)));
        assert_eq!(
            read_rows(&context, table.pieces(), &|worker, visit| table.each_block(worker, &mut |block| visit(block))),
            right
        );
    });
    assert!(spills > 5 && key_sets > 5);
}
