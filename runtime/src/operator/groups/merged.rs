//! Reads the groups back, each once and whole.

use super::table::{Incoming, NewStates, Table};
use crate::{
    Result, Worker,
    operator::{
        each_piece,
        rows::Rows,
        spill::{Chunk, Spill},
    },
};

/// The lowest bits of a hash pick its partition.
pub(super) const PARTITION_BITS: u32 = 6;

/// The next bits split a partition that is too large, this many at a time.
const SPLIT_BITS: u32 = 4;

pub(super) enum Merged {
    /// A piece is a block of a table.
    InMemory { tables: Vec<Table>, pieces: Vec<(usize, usize)> },
    /// A piece is a partition.
    Spilled(Spilled),
}

pub(super) struct Spilled {
    pub new_states: NewStates,
    pub spill: Spill,
    pub partitions: Vec<Vec<Chunk>>,
}

/// Takes a table and the number of one of its blocks.
type Visit<'a> = dyn FnMut(&Table, usize) -> Result<()> + 'a;

impl Merged {
    pub fn in_memory(tables: Vec<Table>) -> Merged {
        let blocks = |(number, table): (usize, &Table)| (0..table.blocks()).map(move |block| (number, block));
        Merged::InMemory { pieces: tables.iter().enumerate().flat_map(blocks).collect(), tables }
    }

    pub fn pieces(&self) -> usize {
        match self {
            Merged::InMemory { pieces, .. } => pieces.len(),
            Merged::Spilled(spilled) => spilled.partitions.len(),
        }
    }

    pub fn each_block(&self, worker: &Worker, visit: &mut Visit) -> Result<()> {
        match self {
            Merged::InMemory { tables, pieces } => {
                each_piece(worker, pieces.len(), &mut |piece| visit(&tables[pieces[piece].0], pieces[piece].1))
            }
            Merged::Spilled(spilled) => {
                let mut table = Table::new(worker.context(), (spilled.new_states)());
                each_piece(worker, spilled.partitions.len(), &mut |piece| {
                    spilled.read(worker, &mut table, &spilled.partitions[piece], PARTITION_BITS, visit)
                })
            }
        }
    }
}

impl Spilled {
    /// Merges chunks whose hashes agree in their lowest `bits`. If they do not fit, splits them by the next bits.
    fn read(&self, worker: &Worker, table: &mut Table, chunks: &[Chunk], bits: u32, visit: &mut Visit) -> Result<()> {
        let (mut incoming, mut buffer) = (Incoming::new((self.new_states)()), Vec::new());
        table.clear();
        let mut parts: [Vec<Chunk>; 1 << SPLIT_BITS] = Default::default();
        let (context, mut buffers) = (worker.context(), <[Rows; 1 << SPLIT_BITS]>::default());
        for chunk in chunks {
            // No split makes one group smaller.
            let can_split = table.index.len() > 1 && bits + SPLIT_BITS <= 32;
            let is_too_large = table.size() > context.working_memory() && !context.memory().has_room_for(0);
            if can_split && (is_too_large || table.index.is_full()) {
                table.write(&self.spill, &mut parts, &mut buffers, bits)?;
                table.clear();
            }
            table.merge_chunk(self.spill.read(chunk, &mut buffer)?, &mut incoming);
        }
        drop((buffer, incoming));
        if parts.iter().all(Vec::is_empty) {
            return (0..table.blocks()).try_for_each(|block| visit(table, block));
        }
        table.write(&self.spill, &mut parts, &mut buffers, bits)?;
        drop(buffers);
        for part in &parts {
            if worker.wants_more()? {
                self.read(worker, table, part, bits + SPLIT_BITS, visit)?;
            }
        }
        Ok(())
    }
}
