//! The tables that all threads merge their groups into.

use std::{
    slice,
    sync::{
        Mutex, OnceLock,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use super::{
    merged::{Merged, PARTITION_BITS, Spilled},
    table::{Arrival, NewStates, States, Table},
};
use crate::{
    Context, Result,
    operator::{
        each_piece,
        index::KeyIndex,
        locked,
        prefetch::prefetch_one,
        rows::Rows,
        spill::{Chunk, Spill},
        unlocked,
    },
};

const PARTITIONS: usize = 1 << PARTITION_BITS;

pub(super) struct Shared {
    pub state_size: usize,
    context: Context,
    new_states: NewStates,
    few: Mutex<Vec<Few>>,
    /// Made when a thread's table first fills.
    partitions: OnceLock<Vec<Mutex<Partition>>>,
    merges: AtomicUsize,
    spill: Spill,
}

/// All the groups of a thread that saw few.
pub(super) struct Few {
    pub arrivals: Arrivals,
    pub index: KeyIndex,
    pub states: Box<dyn States>,
    pub first_seen: Vec<u64>,
}

/// The groups of a thread's table, by partition.
pub(super) struct Arrivals([Vec<Arrival>; PARTITIONS]);

struct Partition {
    table: Table,
    /// Earlier tables of this partition.
    written: Vec<Chunk>,
    /// The size at which the table was first written. It keeps the memory for that.
    room: Option<usize>,
}

impl Shared {
    pub fn new(context: &Context, new_states: NewStates, state_size: usize) -> Shared {
        Shared {
            state_size,
            context: context.clone(),
            new_states,
            few: Mutex::default(),
            partitions: OnceLock::new(),
            merges: AtomicUsize::new(0),
            spill: Spill::new(context),
        }
    }

    pub fn keep(&self, few: Few) {
        locked(&self.few).push(few);
    }

    /// Leaves no `arrivals`.
    pub fn merge(&self, Arrivals(parts): &mut Arrivals, index: &KeyIndex, states: &dyn States) -> Result<()> {
        let partitions = self.partitions.get_or_init(|| {
            (0..PARTITIONS)
                .map(|_| Mutex::new(Partition { table: self.new_table(), written: Vec::new(), room: None }))
                .collect()
        });
        // Threads start far apart, so that they seldom want the same lock.
        let start = self.merges.fetch_add(PARTITIONS * 5 / 8 - 1, Relaxed) % PARTITIONS;
        let (memory, mut buffer) = (self.context.memory(), Rows::default());
        for part in (start..PARTITIONS).chain(0..start).filter(|&part| !parts[part].is_empty()) {
            let partition = &mut *locked(&partitions[part]);
            partition.table.merge(&parts[part], index, states);
            let size = partition.table.size();
            let is_full = match partition.room {
                Some(room) => size > room,
                None => size > memory.limit() / PARTITIONS / 8 && !memory.has_room_for(0),
            };
            if is_full || partition.table.index.is_full() {
                partition.room.get_or_insert(size.min(memory.limit() / PARTITIONS / 2));
                self.write(partition, &mut buffer)?;
            }
        }
        parts.iter_mut().for_each(Vec::clear);
        Ok(())
    }

    pub fn finish(self) -> Result<Merged> {
        let few = std::mem::take(&mut *locked(&self.few));
        let Some(partitions) = self.partitions.get() else { return Ok(Merged::in_memory(vec![self.in_order(&few)])) };
        few.into_iter().try_for_each(|mut few| self.merge(&mut few.arrivals, &few.index, &*few.states))?;

        // Merging what was written needs the memory that the other partitions hold.
        let spilled = partitions.iter().any(|partition| !locked(partition).written.is_empty());
        if spilled {
            self.context.pipeline(PARTITIONS, &|worker| {
                each_piece(worker, PARTITIONS, &mut |part| {
                    self.write(&mut locked(&partitions[part]), &mut Rows::default())
                })
            })?;
        }
        let partitions = self.partitions.into_inner().into_iter().flatten().map(unlocked);
        Ok(if spilled {
            let partitions = partitions.map(|partition| partition.written).collect();
            Merged::Spilled(Spilled { new_states: self.new_states, spill: self.spill, partitions })
        } else {
            Merged::in_memory(partitions.map(|partition| partition.table).collect())
        })
    }

    /// One table, with its groups in the order they were first seen.
    fn in_order(&self, tables: &[Few]) -> Table {
        let mut groups = Vec::new();
        for few in tables {
            let position = |arrival: &Arrival| few.first_seen[few.index.entry(arrival.place).0];
            groups.extend(few.arrivals.0.iter().flatten().map(|arrival| (position(arrival), *arrival, few)));
        }
        groups.sort_by_key(|&(position, ..)| position);
        let mut table = self.new_table();
        groups.into_iter().for_each(|(_, arrival, few)| table.merge(&[arrival], &few.index, &*few.states));
        table
    }

    fn write(&self, partition: &mut Partition, buffer: &mut Rows) -> Result<()> {
        partition.table.write(&self.spill, slice::from_mut(&mut partition.written), slice::from_mut(buffer), 0)?;
        partition.table.clear();
        Ok(())
    }

    fn new_table(&self) -> Table {
        Table::new(&self.context, (self.new_states)())
    }
}

impl Default for Arrivals {
    fn default() -> Arrivals {
        Arrivals([const { Vec::new() }; PARTITIONS])
    }
}

impl Arrivals {
    #[inline]
    pub fn push(&mut self, arrival: Arrival) {
        let part = &mut self.0[arrival.hash as usize % PARTITIONS];
        // The processor does not follow this many streams by itself.
        prefetch_one(part, part.len() + 8);
        part.push(arrival);
    }
}
