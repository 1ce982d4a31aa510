//! Holds the window calls to their definitions, with any number of threads and any budget.

use std::sync::Mutex;

use fastrand::Rng;

use super::*;
use crate::{
    Arena, Context, Worker,
    operator::{Saved, Sort, State, each_piece, locked, tests::any_context, unlocked},
    row::{Order, SortKey},
    saved,
    testing::check,
};

#[derive(Clone, Copy, Debug, PartialEq)]
struct Trip {
    rider: i32,
    day: i64,
    km: Option<i64>,
}

saved!(
    struct Sum {
        sum: i64,
    }
);

impl State for Sum {
    fn merge(&mut self, other: &Sum) {
        self.sum += other.sum;
    }
}

/// A frame's end: a kind of [`Bound`], and a number of rows or of days.
type End = (u8, i64);

#[derive(Clone, Copy)]
struct Calls {
    frame: [End; 2],
    offset: i64,
    nth: u64,
    ignore_nulls: bool,
}

/// The row; its number, rank and dense rank; and its sum, its offset value and its nth value.
type Answer = (Trip, [i32; 3], i64, [Option<Option<i64>>; 2]);

fn any_trips(rng: &mut Rng) -> Vec<Trip> {
    let (riders, days) = ([1, 3, 2000][rng.usize(..3)], [2, 50, 5000][rng.usize(..3)]);
    let trip = |rng: &mut Rng| Trip {
        rider: if rng.bool() { 0 } else { rng.i32(-riders..riders) / 2 },
        day: rng.i64(0..days),
        km: (rng.u8(..3) > 0).then(|| rng.i64(0..1 << 30)),
    };
    (0..rng.usize(..[5, 300, 12_000][rng.clone().usize(..3)])).map(|_| trip(rng)).collect()
}

fn partitions(context: &Context, trips: &[Trip], calls: Calls) -> Partitions {
    let (sort, pieces) = (Sort::new(context, None), Vec::from_iter(trips.chunks(500)));
    let fill = |worker: &Worker| {
        let (mut lane, arena) = (sort.lane(worker), Arena::new());
        each_piece(worker, pieces.len(), &mut |piece| {
            for trip in pieces[piece] {
                let key = lane.key();
                key.put(trip.rider, Order::ASCENDING);
                key.put(trip.day, Order::ASCENDING);
                let mut fields = Fields::new(lane.row().unwrap(), 4);
                let carried = fields.add();
                carried.put(trip.rider);
                carried.put(trip.day);
                carried.put(trip.km);
                fields.add().put(trip.km);
                for days in [0, calls.frame[0].1, calls.frame[1].1] {
                    fields.add().put(SortKey::in_arena(&arena, |key| key.put(trip.day + days, Order::ASCENDING)));
                }
                fields.end();
                lane.push()?;
            }
            Ok(())
        })?;
        lane.finish()
    };
    context.pipeline(pieces.len(), &fill).unwrap();
    Partitions::new(context, sort.finish().unwrap()).unwrap()
}

fn compute(context: &Context, partitions: &Partitions, calls: Calls) -> Vec<Answer> {
    let bound = |side: usize| match calls.frame[side] {
        (0, _) => Bound::Unbounded,
        (1, rows) => Bound::Rows(rows),
        (2, _) => Bound::Peers,
        _ => Bound::Value { key: 2, limit: 3 + side },
    };
    let (frame, answers) = (|| Frame::new(bound(0), bound(1)), Mutex::new(Vec::new()));
    let read = |worker: &Worker| {
        let (arena, mut sums) = (Arena::new(), Sliding::<Sum>::new(1, frame()));
        let mut picks =
            [Pick::offset(1, calls.offset, calls.ignore_nulls), Pick::nth(1, calls.nth, calls.ignore_nulls, frame())];
        partitions.each_block(worker, &mut |block| {
            worker.wait_for_turn()?;
            while let Some(record) = block.next_record()? {
                let mut row = record.carried();
                let trip = Trip { rider: row.get(&arena), day: row.get(&arena), km: row.get(&arena) };
                let mut sum = sums.get(
                    &record,
                    &mut |state, mut row, arena, _| {
                        state.sum += row.get::<Option<i64>>(arena).unwrap_or(0);
                        Ok(())
                    },
                    &mut |state, out, _| {
                        out.put(state.sum);
                        Ok(())
                    },
                )?;
                let picked = picks.each_mut().map(|pick| pick.get(&record).unwrap().map(|mut row| row.get(&arena)));
                let ranks = [record.row_number(), record.rank(), record.dense_rank()];
                locked(&answers).push((trip, ranks, sum.get(&arena), picked));
            }
            Ok(())
        })
    };
    context.pipeline(partitions.pieces(), &read).unwrap();
    unlocked(answers)
}

/// The answer for one row of a sorted partition.
fn define(trips: &[Trip], at: usize, calls: Calls) -> Answer {
    let (trip, day) = (trips[at], trips[at].day);
    let beyond = |other: usize, (kind, distance): End| match kind {
        0 => 0,
        1 => other as i64 - (at as i64 + distance),
        2 => trips[other].day - day,
        _ => trips[other].day - (day + distance),
    };
    let frame =
        (0..trips.len()).filter(|&other| beyond(other, calls.frame[0]) >= 0 && beyond(other, calls.frame[1]) <= 0);
    let frame: Vec<_> = frame.map(|other| trips[other].km).collect();
    let counts = |km: &Option<i64>| km.is_some() || !calls.ignore_nulls;
    let offset = match calls.offset {
        0 => Some(trip.km),
        ..0 => trips[..at].iter().rev().map(|trip| trip.km).filter(counts).nth(-calls.offset as usize - 1),
        _ => trips[at + 1..].iter().map(|trip| trip.km).filter(counts).nth(calls.offset as usize - 1),
    };
    let nth = frame.iter().copied().filter(counts).nth(calls.nth as usize - 1);
    let days = trips[..=at].chunk_by(|left, right| left.day == right.day).count();
    let ranks = [at + 1, trips.partition_point(|other| other.day < day) + 1, days].map(|rank| rank as i32);
    (trip, ranks, frame.iter().flatten().sum(), [offset, nth])
}

#[test]
fn calls_give_what_their_definitions_do() {
    check(90, |rng| {
        let (context, mut trips) = (any_context(rng), any_trips(rng));
        let reach = [3, 40, 3000][rng.usize(..3)];
        let calls = Calls {
            frame: [(rng.u8(..4), rng.i64(-reach..reach / 2)), (rng.u8(..4), rng.i64(-reach / 2..reach))],
            offset: rng.i64(-3..=3),
            nth: rng.u64(1..4),
            ignore_nulls: rng.bool(),
        };
        let answers = compute(&context, &partitions(&context, &trips, calls), calls);
        assert_eq!(answers.len(), trips.len());
        trips.sort_by_key(|trip| (trip.rider, trip.day));
        let mut answers = answers.into_iter();
        for trips in trips.chunk_by(|left, right| left.rider == right.rider) {
            for (at, answer) in (0..trips.len()).zip(&mut answers).filter(|_| rng.usize(..trips.len()) < 30) {
                assert_eq!(answer, define(trips, at, calls));
            }
        }
    });
}

#[test]
fn the_best_rows_are_the_first_of_a_stable_sort() {
    check(200, |rng| {
        let (context, arena) = (any_context(rng), Arena::new());
        let (worker, mut candidate, mut parts) = (Worker::alone(&context), Candidate::default(), <[Best<3>; 3]>::EMPTY);
        let mut rows = Vec::from_iter((0..rng.usize(..20)).map(|_| (rng.i32(0..6), "x".repeat(rng.usize(..60)))));
        for (rank, text) in &rows {
            candidate.key().put(*rank, Order::ASCENDING);
            candidate.row(&worker).put(text.as_str());
            parts[rng.usize(..3)].offer(&mut candidate).unwrap();
        }
        let (mut best, mut saved) = (Best::<3>::EMPTY, Writer::default());
        parts.save(&mut saved);
        <[Best<3>; 3]>::load(&mut Reader::new(&saved.bytes)).iter().for_each(|part| best.merge(part));
        rows.sort_by_key(|&(rank, _)| rank);
        let found: Vec<&str> = best.rows().map(|(mut row, _)| row.get(&arena)).collect();
        assert_eq!(found, Vec::from_iter(rows.iter().take(3).map(|(_, text)| text)));
    });
}
