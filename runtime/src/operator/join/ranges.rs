//! Narrows a key's many matches by a condition on a range, such as `at BETWEEN opened AND closed`.
//!
//! The condition has two parts: a right row's *low* is at most some value of the left's, and its *high* is at least
//! another. Rows that surely fail either are left out. The caller still tests those that stay.

use std::sync::{Arc, Mutex, OnceLock};

use foldhash::fast::RandomState;
use hashbrown::HashMap;

use super::probe::Matches;
use crate::{
    Arena, Result, Value,
    exec::{Memory, Reservation},
    operator::{Block, locked},
    row::{Reader, ordered_bits},
    simd::padded_with,
};

/// So few rows are tested sooner than they are looked up.
const FEW: usize = 32;
/// How many highs one entry of the next level stands for.
const FAN: usize = 8;

/// Two values in the order of the condition's parts. `None` is null, which nothing is at most or at least.
pub type Ranks = [Option<i128>; 2];

/// Computes a right row's low and high.
type Ends<'f> = dyn for<'a> FnMut(Reader<'a>, &'a Arena) -> Result<Ranks> + 'f;

/// Numbers that are never in another order than the values, though different values may share one.
#[inline]
pub fn ranks(values: [Value; 2]) -> Ranks {
    values.map(|value| match value {
        Value::Null => None,
        Value::I8(value) => Some(value.into()),
        Value::I16(value) => Some(value.into()),
        Value::I32(value) => Some(value.into()),
        Value::I64(value) => Some(value.into()),
        Value::I128(value) => Some(value),
        Value::F32(value) => Some(ordered_bits(value.into()).into()),
        Value::F64(value) => Some(ordered_bits(value).into()),
        Value::Str(text) => Some(i128::from_be_bytes(padded_with(text.as_bytes(), 0)) ^ i128::MIN),
        _ => Some(0),
    })
}

/// By the address of a key's rows, which stay where they are for as long as their table. The first thread that needs an
/// index makes it, if there is room.
type ByRows<T> = HashMap<usize, T, RandomState>;
type Made = Arc<OnceLock<Option<Index>>>;

#[derive(Default)]
pub(super) struct Indexes(Mutex<ByRows<Made>>);

/// Each row is known by its offset among those of its key.
struct Index {
    /// In order.
    lows: Vec<i128>,
    rows: Vec<usize>,
    /// The same rows' highs, and then levels that each have the greatest of every [`FAN`] in the last.
    highs: Vec<Vec<i128>>,
    _held: Reservation,
}

/// One thread's way to narrow matches.
pub struct Ranges<'a> {
    /// `None` if the join has spilled.
    indexes: Option<&'a Indexes>,
    known: ByRows<Made>,
    memory: &'a Memory,
    wants_all: bool,
    /// The rows that stay.
    found: Vec<usize>,
}

impl<'a> Ranges<'a> {
    pub(super) fn new(indexes: Option<&'a Indexes>, memory: &'a Memory, wants_all: bool) -> Ranges<'a> {
        Ranges { indexes, known: ByRows::default(), memory, wants_all, found: Vec::new() }
    }

    /// `limits` gives the left's values. If it or `ends` fails, the rows stay, so that the condition fails only if it is
    /// reached.
    pub fn narrow<'m, 'r: 'm>(
        &'m mut self,
        matches: Matches<'r>,
        limits: &mut dyn FnMut() -> Result<Ranks>,
        ends: &mut Ends,
    ) -> Matches<'m> {
        let matches = matches.shortened();
        let (rows, Some(indexes)) = (matches.at_hand(), self.indexes) else { return matches };
        let address = rows.as_ptr().addr();
        if rows.len() <= FEW * size_of::<u32>()
            || !self.known.contains_key(&address) && Block::new(rows).nth(FEW).is_none()
        {
            return matches;
        }
        let made = self.known.entry(address).or_insert_with(|| locked(&indexes.0).entry(address).or_default().clone());
        let (Some(index), Ok(limits)) = (made.get_or_init(|| Index::new(rows, ends, self.memory)), limits()) else {
            return matches;
        };
        let [Some(most_low), Some(least_high)] = limits else { return Matches::near(&[]) };
        // To sort more than this would take longer than to test them all. If one match will do, it comes soon among so many.
        let most = FEW + if self.wants_all { index.lows.len() / 8 } else { 0 };
        self.found.clear();
        self.found.extend(index.find(most_low, least_high).take(most));
        if self.found.len() == most {
            return matches;
        }
        self.found.sort_unstable();
        Matches::picked(rows, &self.found)
    }
}

impl Index {
    fn new(rows: &[u8], ends: &mut Ends, memory: &Memory) -> Option<Index> {
        let size = Block::new(rows).count() * 2 * size_of::<(i128, usize, i128)>();
        let held = memory.has_room_for(size).then(|| memory.reserve(size))?;
        let (mut arena, mut entries, mut offset) = (Arena::new(), Vec::new(), 0);
        for row in Block::new(rows) {
            arena.reset();
            if let [Some(low), Some(high)] =
                ends(Reader::new(row), &arena).unwrap_or([Some(i128::MIN), Some(i128::MAX)])
            {
                entries.push((low, offset, high));
            }
            offset += size_of::<u32>() + row.len();
        }
        entries.sort_unstable();
        let (lows, rows, highs): (_, _, Vec<_>) = entries.into_iter().collect();
        let greatest = |level: &Vec<i128>| {
            let groups = level.as_chunks::<FAN>().0;
            (!groups.is_empty()).then(|| groups.iter().filter_map(|group| group.iter().max().copied()).collect())
        };
        Some(Index { lows, rows, highs: std::iter::successors(Some(highs), greatest).collect(), _held: held })
    }

    fn find(&self, most_low: i128, least_high: i128) -> impl Iterator<Item = usize> {
        let mut end = self.lows.partition_point(|&low| low <= most_low);
        std::iter::from_fn(move || {
            end = self.last_reaching(0, end, least_high)?;
            Some(self.rows[end])
        })
    }

    /// The last place before `end` in a level whose high is at least `least`.
    fn last_reaching(&self, level: usize, end: usize, least: i128) -> Option<usize> {
        let highs = self.highs.get(level)?;
        let last_of =
            |start: usize, end: usize| Some(start + highs[start..end].iter().rposition(|&high| high >= least)?);
        last_of(end / FAN * FAN, end).or_else(|| {
            let group = self.last_reaching(level + 1, end / FAN, least)?;
            last_of(group * FAN, (group + 1) * FAN)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Context, Error, Settings, operator::Rows, testing::check};

    #[test]
    fn the_rows_that_pass_stay_in_their_order() {
        /// Stands for a value that cannot be computed.
        const FAILS: i64 = 13;
        let computed = |values: [Option<i64>; 2]| match values.contains(&Some(FAILS)) {
            true => Err(Error::new("FAILED", "")),
            false => Ok(ranks(values.map(Value::or_null))),
        };
        let (context, arena) = (Context::new(Settings::default()), Arena::new());
        let mut narrowed = 0;
        check(100, |rng| {
            let (indexes, mut rows, width) = (Indexes::default(), Rows::default(), 1 << rng.u32(..11));
            let mut ranges = Ranges::new(Some(&indexes), context.memory(), rng.bool());
            let count = rng.usize(..700);
            let mut any_pair = || {
                let start = rng.i64(-500..500);
                [start, start + rng.i64(-1..width)].map(|end| (rng.u8(..30) > 0).then_some(end))
            };
            for [low, high] in Vec::from_iter((0..count).map(|_| any_pair())) {
                let row = rows.begin();
                [low, high].into_iter().for_each(|end| row.put(end));
                rows.end().unwrap();
            }
            for [least_high, most_low] in (0..30).map(|_| any_pair()) {
                let passing = |mut matches: Matches| {
                    let (mut passed, mut seen) = (Vec::new(), 0);
                    while let Some(mut row) = matches.next_row().unwrap() {
                        let ends: [Option<i64>; 2] = [row.get(&arena), row.get(&arena)];
                        let holds = |lesser: Option<i64>, greater| lesser.zip(greater).is_some_and(|(a, b)| a <= b);
                        passed.extend((holds(ends[0], most_low) && holds(least_high, ends[1])).then_some(ends));
                        seen += 1;
                    }
                    (passed, seen)
                };
                let (passed, seen) = passing(ranges.narrow(
                    Matches::near(rows.bytes()),
                    &mut || computed([most_low, least_high]),
                    &mut |mut row, arena| computed([row.get(arena), row.get(arena)]),
                ));
                assert_eq!(passed, passing(Matches::near(rows.bytes())).0);
                narrowed += usize::from(seen < count / 4);
            }
        });
        assert!(narrowed > 1000);
    }
}
