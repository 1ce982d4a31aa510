//! Asks a store for text before the threads want it, since a request takes far longer than a piece.

use std::{
    collections::{BTreeMap, HashMap},
    io,
    sync::{Arc, LazyLock, Mutex},
};

use super::{Contents, File, compression::seems_compressed};
use crate::{Context, exec::locked};

/// The most objects that are asked for before their turn.
const OBJECTS_AHEAD: usize = 64;
/// The chunks that keep one thread busy.
const CHUNKS_A_THREAD: u64 = 4;

/// The objects of one scan that are on their way.
pub(super) struct Upcoming {
    sizes: Sizes,
    queue: Mutex<Queue>,
}

#[derive(Clone, Copy)]
struct Sizes {
    /// The bytes in one request.
    chunk: u64,
    /// The chunks that keep all threads busy.
    ahead: u64,
    /// The chunks by which one thread may lag behind another.
    behind: u64,
}

#[derive(Default)]
struct Queue {
    /// By their positions among the files.
    started: HashMap<usize, Chunks>,
    bytes: u64,
    next: usize,
}

impl Upcoming {
    pub fn new(context: &Context) -> Upcoming {
        let (threads, piece) = (context.settings().threads.max(1) as u64, context.settings().piece_size as u64);
        let chunk = (context.working_memory() as u64 / (4 * CHUNKS_A_THREAD)).clamp(256 << 10, 4 << 20);
        let (ahead, behind) = (CHUNKS_A_THREAD * threads.clamp(2, 16), (threads * piece).div_ceil(chunk));
        Upcoming { sizes: Sizes { chunk, ahead, behind }, queue: Mutex::default() }
    }

    /// The object at `position`. Those after it are started.
    pub fn take(&self, files: &[File], position: usize) -> io::Result<Chunks> {
        let (queue, Sizes { chunk, ahead, .. }) = (&mut *locked(&self.queue), self.sizes);
        let first_bytes = |file: &File| file.size.unwrap_or(0).min(CHUNKS_A_THREAD * chunk);
        let started = queue.started.remove(&position).inspect(|_| queue.bytes -= first_bytes(&files[position]));
        let taken = started.map_or_else(|| Chunks::start(&files[position], self.sizes), Ok)?;
        queue.next = queue.next.max(position + 1);
        while let Some(file) = files.get(queue.next)
            && queue.started.len() < OBJECTS_AHEAD
            && queue.bytes + first_bytes(file) <= ahead * chunk
        {
            queue.started.insert(queue.next, Chunks::start(file, self.sizes)?);
            queue.bytes += first_bytes(file);
            queue.next += 1;
        }
        Ok(taken)
    }
}

/// The part of an object around where it is being read.
pub(super) struct Chunks {
    contents: Contents,
    sizes: Sizes,
    held: Mutex<BTreeMap<u64, Arc<Chunk>>>,
}

/// The first thread to want it waits for the answer, and the others for that thread.
type Chunk = LazyLock<io::Result<Vec<u8>>, crate::store::Pending<Vec<u8>>>;

impl Chunks {
    fn start(file: &File, sizes: Sizes) -> io::Result<Chunks> {
        let sizes = if seems_compressed(file) { Sizes { ahead: CHUNKS_A_THREAD, behind: 0, ..sizes } } else { sizes };
        let chunks = Chunks { contents: file.open()?, sizes, held: Mutex::default() };
        chunks.ask(0, CHUNKS_A_THREAD);
        Ok(chunks)
    }

    pub fn size(&self) -> u64 {
        self.contents.size()
    }

    /// Sees that `count` chunks from `first` have been asked for, lets go of those far from it, and gives that one.
    fn ask(&self, first: u64, count: u64) -> Option<Arc<Chunk>> {
        let (mut held, Sizes { chunk, ahead, behind }) = (locked(&self.held), self.sizes);
        held.retain(|&number, _| number + behind >= first && number <= first + ahead + behind);
        for number in first..(first + count).min(self.size().div_ceil(chunk)) {
            let range = number * chunk..self.size().min((number + 1) * chunk);
            held.entry(number).or_insert_with(|| Arc::new(LazyLock::new(self.contents.start(range))));
        }
        held.get(&first).cloned()
    }

    pub fn read_exact_at(&self, mut into: &mut [u8], mut offset: u64) -> io::Result<()> {
        while !into.is_empty() {
            let chunk = self.ask(offset / self.sizes.chunk, self.sizes.ahead).ok_or(io::ErrorKind::UnexpectedEof)?;
            let bytes =
                LazyLock::force(&chunk).as_ref().map_err(|error| io::Error::new(error.kind(), error.to_string()))?;
            let count = io::Write::write(&mut into, &bytes[(offset % self.sizes.chunk) as usize..])?;
            offset += count as u64;
        }
        Ok(())
    }
}
