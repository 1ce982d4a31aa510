//! Keys with their states, whatever the states' type.

use std::{any::Any, ops::Range};

use crate::{
    Context, Result,
    exec::Reservation,
    operator::{
        State,
        index::{KeyIndex, Place},
        prefetch::prefetch,
        rows::{Block, Rows},
        spill::{Chunk, Spill},
    },
    row::{Reader, Word, Writer, hash_words},
};

/// A `Vec` of states. This is all that is compiled for each query.
pub(super) trait States: Any + Send + Sync {
    fn clear(&mut self);

    /// Merges `other[from]` into `self[to]` for each pair. A `to` just past the end adds a state. Gives the change in
    /// [`heap_size`](Self::heap_size).
    fn merge(&mut self, other: &dyn States, pairs: &[(u32, u32)]) -> isize;

    fn save(&self, group: usize, out: &mut Writer);

    /// Adds a state that was saved.
    fn load(&mut self, input: &mut Reader);

    /// The bytes of one state, and how many there is room for.
    fn capacity(&self) -> (usize, usize);

    fn heap_size(&self) -> usize;
}

pub(super) type NewStates = fn() -> Box<dyn States>;

impl dyn States {
    pub fn typed<S: State>(&self) -> &[S] {
        (self as &dyn Any).downcast_ref::<Vec<S>>().expect("an aggregation has one type of state")
    }
}

impl<S: State> States for Vec<S> {
    fn clear(&mut self) {
        self.clear();
    }

    fn merge(&mut self, other: &dyn States, pairs: &[(u32, u32)]) -> isize {
        let (other, mut change) = (other.typed::<S>(), 0);
        pairs.iter().take(AHEAD).for_each(|&(_, to)| prefetch(self, to as usize, 1));
        for (at, &(from, to)) in pairs.iter().enumerate() {
            if let Some(&(from, to)) = pairs.get(at + AHEAD) {
                prefetch(other, from as usize, 1);
                prefetch(self, to as usize, 1);
            }
            match self.get(to as usize) {
                Some(state) => change -= state.heap_size() as isize,
                None => self.push(S::EMPTY),
            }
            let state = &mut self[to as usize];
            state.merge(&other[from as usize]);
            change += state.heap_size() as isize;
        }
        change
    }

    fn save(&self, group: usize, out: &mut Writer) {
        self[group].save(out);
    }

    fn load(&mut self, input: &mut Reader) {
        self.push(S::load(input));
    }

    fn capacity(&self) -> (usize, usize) {
        (size_of::<S>(), self.capacity())
    }

    fn heap_size(&self) -> usize {
        if S::GROWS { self.iter().map(S::heap_size).sum() } else { 0 }
    }
}

/// A group on its way into a table.
#[derive(Clone, Copy)]
pub(super) struct Arrival {
    pub hash: u64,
    /// In the index that comes with it.
    pub place: Place,
    pub words: u32,
}

/// A chunk's groups on their way into a table. Its memory serves one chunk after another.
pub(super) struct Incoming {
    keys: KeyIndex,
    arrivals: Vec<Arrival>,
    states: Box<dyn States>,
}

impl Incoming {
    pub fn new(states: Box<dyn States>) -> Incoming {
        Incoming { keys: KeyIndex::new(), arrivals: Vec::new(), states }
    }
}

pub(super) struct Table {
    pub index: KeyIndex,
    pub states: Box<dyn States>,
    /// Where each block of keys starts.
    blocks: Vec<Place>,
    /// Scratch: the groups to merge, and those they merge into.
    pairs: Vec<(u32, u32)>,
    heap_size: usize,
    held: Reservation,
}

const GROUPS_IN_BLOCK: usize = 4096;

/// How many groups before its use memory is asked for.
const AHEAD: usize = 16;

const CHUNK_SIZE: usize = 64 << 10;

impl Table {
    pub fn new(context: &Context, states: Box<dyn States>) -> Table {
        Table {
            index: KeyIndex::new(),
            states,
            blocks: Vec::new(),
            pairs: Vec::new(),
            heap_size: 0,
            held: context.memory().reserve(0),
        }
    }

    /// The one state of `states`, under an empty key.
    pub fn of_one(context: &Context, states: Box<dyn States>) -> Table {
        let mut table = Table::new(context, states);
        table.number(0, &[]);
        table
    }

    /// The bytes that its groups fill.
    pub fn size(&self) -> usize {
        self.index.key_bytes() + self.index.len() * (self.states.capacity().0 + 12) + self.heap_size
    }

    /// Keeps its memory for the next groups.
    pub fn clear(&mut self) {
        self.index.clear();
        self.states.clear();
        self.blocks.clear();
        self.heap_size = 0;
        self.account();
    }

    fn account(&mut self) {
        let (state_size, states) = self.states.capacity();
        // Small blocks that grow leave gaps in the allocator.
        self.held.resize(self.index.size() + states * state_size + self.heap_size * 3 / 2);
    }

    pub fn blocks(&self) -> usize {
        self.blocks.len()
    }

    /// Where the keys of a block start, and its groups.
    pub fn block(&self, block: usize) -> (Place, Range<usize>) {
        (self.blocks[block], block * GROUPS_IN_BLOCK..self.index.len().min((block + 1) * GROUPS_IN_BLOCK))
    }

    pub fn merge(&mut self, arrivals: &[Arrival], keys: &KeyIndex, states: &dyn States) {
        self.pairs.clear();
        for step in 0..arrivals.len() + 2 * AHEAD {
            if let Some(arrival) = arrivals.get(step) {
                self.index.prefetch_bucket(arrival.hash);
                keys.prefetch_entry(arrival.place, arrival.words as usize);
            }
            if let Some(arrival) = arrivals.get(step.wrapping_sub(AHEAD)) {
                self.index.prefetch_key(arrival.hash, arrival.words as usize);
            }
            if let Some(arrival) = arrivals.get(step.wrapping_sub(2 * AHEAD)) {
                let (from, key) = keys.entry(arrival.place);
                let to = self.number(arrival.hash, key);
                self.pairs.push((from as u32, to as u32));
            }
        }
        self.heap_size = self.heap_size.saturating_add_signed(self.states.merge(states, &self.pairs));
        self.account();
    }

    /// Merges a chunk that [`write`](Self::write) wrote.
    pub fn merge_chunk(&mut self, chunk: &[u8], Incoming { keys, arrivals, states }: &mut Incoming) {
        for mut row in Block::new(chunk).map(Reader::new) {
            let (key, _) = row.bytes().as_chunks();
            arrivals.push(Arrival { hash: hash_words(key), place: keys.end(), words: key.len() as u32 });
            keys.append(key);
            states.load(&mut row);
        }
        self.merge(arrivals, keys, &**states);
        arrivals.clear();
        keys.clear();
        states.clear();
    }

    /// Writes each group to the one of `parts` that its hash picks, after a shift to the right. Each part has a
    /// buffer, which is left empty.
    pub fn write(&self, spill: &Spill, parts: &mut [Vec<Chunk>], buffers: &mut [Rows], shift: u32) -> Result<()> {
        let mut place = Place::default();
        for group in 0..self.index.len() {
            let key = self.index.next_key(&mut place);
            let part = if parts.len() == 1 { 0 } else { (hash_words(key) >> shift) as usize % parts.len() };
            let rows = &mut buffers[part];
            let row = rows.begin();
            row.put(key.as_flattened());
            self.states.save(group, row);
            rows.end()?;
            if rows.len() >= CHUNK_SIZE {
                parts[part].push(spill.write(rows.bytes())?);
                rows.clear();
            }
        }
        for (chunks, rows) in parts.iter_mut().zip(buffers).filter(|(_, rows)| rows.len() > 0) {
            chunks.push(spill.write(rows.bytes())?);
            rows.clear();
        }
        Ok(())
    }

    #[inline(always)]
    fn number(&mut self, hash: u64, key: &[Word]) -> usize {
        if let Some(known) = self.index.find(hash, key) {
            return known;
        }
        if self.index.len().is_multiple_of(GROUPS_IN_BLOCK) {
            self.blocks.push(self.index.end());
        }
        self.index.add(hash, key)
    }
}
