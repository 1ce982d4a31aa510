//! Gathers the blocks of each file's next row group, within one budget for all the files of a write.
//!
//! With many partitions, blocks wait in a temporary file. To write them at once would make tiny row groups, whose
//! footers would themselves fill the memory.

use std::{mem, sync::Arc};

use bytes::Bytes;
use sparkql_runtime::{
    Context, Result,
    operator::spill::{Chunk, Spill},
};

/// A row group is full at this many bytes of blocks, or this many rows.
const GROUP_SIZE: usize = 16 << 20;
const GROUP_ROWS: usize = 1 << 20;

/// The bytes of blocks that several files may hold in memory.
const MOST_HELD: usize = 12 << 20;

/// When memory is short, a row group of this size is ended rather than spilled.
const FAIR_GROUP_SIZE: usize = 4 << 20;

/// Blocks are joined in buffers whose sizes double up to this. An allocator wastes up to half on blocks of odd sizes.
const LARGEST_BUFFER: usize = 1 << 20;

/// The rows of one row group.
#[derive(Default)]
pub struct Gathered {
    pub file: usize,
    /// Its place among the file's row groups.
    pub number: usize,
    pub rows: usize,
    pub size: usize,
    /// The first blocks.
    spilled: Vec<(Arc<Spill>, Chunk)>,
    blocks: Vec<Vec<u8>>,
    /// The memory that `blocks` take.
    held: usize,
}

impl Gathered {
    /// Gives the memory that this took.
    fn hold(&mut self, mut block: Vec<u8>) -> usize {
        if let Some(last) = self.blocks.last_mut().filter(|last| last.capacity() - last.len() >= block.len()) {
            last.extend_from_slice(&block);
            return 0;
        }
        let size = (self.held / 4).next_power_of_two().min(LARGEST_BUFFER);
        if size >= 4 * block.len() {
            block.reserve_exact(size - block.len());
        }
        let taken = block.capacity();
        self.blocks.push(block);
        self.held += taken;
        taken
    }

    pub fn into_blocks(self) -> Result<Vec<Bytes>> {
        let read = self.spilled.iter().map(|(spill, chunk)| {
            let mut bytes = Vec::new();
            spill.read(chunk, &mut bytes)?;
            Ok(bytes.into())
        });
        read.chain(self.blocks.into_iter().map(|bytes| Ok(bytes.into()))).collect()
    }
}

#[derive(Default)]
pub struct Gatherer {
    /// By the file's number.
    open: Vec<Gathered>,
    held: usize,
    spill: Option<Arc<Spill>>,
}

impl Gatherer {
    /// Gives the file's number.
    pub fn add_file(&mut self) -> usize {
        self.open.push(Gathered { file: self.open.len(), ..Gathered::default() });
        self.open.len() - 1
    }

    /// Adds a block to a file. Gives a row group, of any file, if it is time to write one.
    pub fn add(&mut self, context: &Context, file: usize, rows: usize, block: Vec<u8>) -> Result<Option<Gathered>> {
        let group = &mut self.open[file];
        group.rows += rows;
        group.size += block.len();
        self.held += group.hold(block);
        // The blocks that come back from the disk need memory beside all that the other files hold.
        let full_size = if group.spilled.is_empty() { GROUP_SIZE } else { FAIR_GROUP_SIZE };
        if group.size >= full_size || group.rows >= GROUP_ROWS {
            return Ok(Some(self.take(file)));
        }
        if self.held <= MOST_HELD || self.open.len() == 1 {
            return Ok(None);
        }
        match self.open.iter().max_by_key(|group| group.held).filter(|largest| largest.held >= FAIR_GROUP_SIZE) {
            Some(largest) => Ok(Some(self.take(largest.file))),
            None => self.spill_all(context).map(|()| None),
        }
    }

    /// Ends a file's row group, which may have no rows.
    pub fn take(&mut self, file: usize) -> Gathered {
        let group = &mut self.open[file];
        self.held -= group.held;
        mem::replace(group, Gathered { file, number: group.number + 1, ..Gathered::default() })
    }

    fn spill_all(&mut self, context: &Context) -> Result<()> {
        let spill = self.spill.get_or_insert_with(|| Arc::new(Spill::new(context)));
        for group in self.open.iter_mut().filter(|group| group.held > 0) {
            group.spilled.push((spill.clone(), spill.write(&mem::take(&mut group.blocks).concat())?));
            self.held -= mem::take(&mut group.held);
        }
        Ok(())
    }
}
